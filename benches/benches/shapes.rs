//! How our time on Flex varies with the width, the pattern of the index and the dtype.

use std::fmt::{self, Display};

use burn::tensor::{DType, Device, Distribution, Tensor, TensorData};
use burn_scatter_benches::workloads::{self, Workload};
use burn_scatter_benches::{Inputs, Library};
use divan::Bencher;
use divan::counter::ItemsCount;

/// Few enough for the widest source to take 410 MB. `comparison/cells.py` has the same sizes and patterns.
const EDGES: usize = 200_000;
const NODES: usize = 20_000;
const WIDTHS: [usize; 6] = [1, 7, 16, 64, 100, 512];

#[derive(Clone, Copy, Debug)]
enum Pattern {
    Uniform,
    Sorted,
    /// A power law, in which the first node has 8% of the edges.
    Skewed,
}

impl Pattern {
    fn index(self, device: &Device) -> TensorData {
        let power = if matches!(self, Self::Skewed) { 4 } else { 1 };
        let draws = Tensor::<1>::random([EDGES], Distribution::Default, device).into_data();
        let node = |draw: f64| (draw.powi(power) * NODES as f64) as i32 % NODES as i32;
        let mut index: Vec<_> = draws.iter().map(node).collect();
        if matches!(self, Self::Sorted) {
            index.sort_unstable();
        }
        TensorData::new(index, [EDGES])
    }
}

#[derive(Clone, Copy)]
struct Case {
    dtype: DType,
    pattern: Pattern,
    width: usize,
}

impl Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?} {}", self.dtype.name(), self.pattern, self.width)
    }
}

impl Case {
    fn scatter_inputs(self) -> Inputs {
        let mut inputs = seeded_inputs();
        inputs.arrays.insert("src".into(), self.values(EDGES, &inputs.device));
        inputs.arrays.insert("index".into(), self.pattern.index(&inputs.device));
        inputs.settings.insert("slots".into(), NODES.into());
        inputs
    }

    fn graph_inputs(self) -> Inputs {
        let mut inputs = seeded_inputs();
        inputs.arrays.insert("x".into(), self.values(NODES, &inputs.device));
        inputs.arrays.insert("senders".into(), Pattern::Uniform.index(&inputs.device));
        inputs.arrays.insert("receivers".into(), self.pattern.index(&inputs.device));
        inputs
    }

    fn update_inputs(self) -> Inputs {
        let mut inputs = seeded_inputs();
        let mut values = |name: &str, shape: &[usize]| {
            let data = self.values(EDGES, &inputs.device);
            inputs.arrays.insert(name.into(), TensorData::from_bytes(data.into_bytes(), shape.to_vec(), self.dtype));
        };
        let len = EDGES * self.width;
        values("state", &[len]);
        values("update", &[len]);
        values("gradients", &[1, len]);
        inputs.settings.extend([("decay".into(), 0.9.into()), ("rate".into(), 0.001.into())]);
        inputs
    }

    /// Each step looks up one id for each edge, in a table with a row for each node.
    fn table_inputs(self) -> Inputs {
        let mut inputs = seeded_inputs();
        let ids = self.pattern.index(&inputs.device);
        inputs.arrays.insert("batches".into(), TensorData::new(ids.iter::<i32>().collect(), [1, EDGES]));
        inputs.arrays.insert("watched".into(), ids);
        inputs.arrays.insert("block".into(), self.values(NODES, &inputs.device));
        inputs.arrays.insert("weights".into(), self.values(EDGES, &inputs.device));
        inputs.settings.extend([("copies".into(), 1.into()), ("rate".into(), 0.001.into())]);
        inputs
    }

    /// The base has a row for each node.
    fn in_place_inputs(self) -> Inputs {
        let mut inputs = self.scatter_inputs();
        inputs.arrays.insert("base".into(), self.values(NODES, &inputs.device));
        inputs
    }

    fn values(self, rows: usize, device: &Device) -> TensorData {
        Tensor::<2>::random([rows, self.width], Distribution::Uniform(-1.0, 1.0), (device, self.dtype)).into_data()
    }

    fn bench(self, bencher: Bencher, workload: Workload, inputs: Inputs) {
        let device = inputs.device.clone();
        let mut forms = workload(inputs).expect("the inputs fit the workload");
        let ours = forms.iter_mut().find(|form| form.library == Library::Ours).expect("every workload has our form");
        let mut run = || ours.run(&device).expect("the workload runs");
        // The first call builds the orders that prepared edges keep.
        run();
        // Divan would keep the outputs of many calls, and a state that they share could not change in place.
        bencher.counter(ItemsCount::new(EDGES * self.width)).bench_local(|| drop(run()));
    }
}

fn seeded_inputs() -> Inputs {
    let device = Device::flex();
    device.seed(0);
    Inputs::new(&device)
}

fn cases() -> Vec<Case> {
    use Pattern::{Skewed, Sorted, Uniform};
    let kinds = [(DType::F32, Uniform), (DType::F32, Sorted), (DType::F32, Skewed), (DType::F16, Uniform)];
    kinds.into_iter().flat_map(|(dtype, pattern)| WIDTHS.map(|width| Case { dtype, pattern, width })).collect()
}

/// Dense updates have no index, and only the number of their elements matters.
fn dense_cases() -> Vec<Case> {
    cases().into_iter().filter(|case| matches!(case.pattern, Pattern::Uniform) && case.width <= 64).collect()
}

macro_rules! benchmarks {
    ($($name:ident: $workload:expr, $inputs:ident, $cases:ident;)*) => {$(
        #[divan::bench(args = $cases(), sample_count = 20)]
        fn $name(bencher: Bencher, case: Case) {
            case.bench(bencher, $workload, case.$inputs());
        }
    )*};
}

benchmarks! {
    scatter_sum: workloads::scatter_sum::<2>, scatter_inputs, cases;
    scatter_max: workloads::scatter_max, scatter_inputs, cases;
    scatter_max_train: workloads::scatter_max_train, scatter_inputs, cases;
    segments_sum: workloads::segments_sum, scatter_inputs, cases;
    edge_softmax: workloads::edge_softmax, scatter_inputs, cases;
    add_in_place: workloads::add_in_place, in_place_inputs, cases;
    propagate_sum: workloads::propagate_sum, graph_inputs, cases;
    propagate_sum_train: workloads::propagate_sum_train, graph_inputs, cases;
    propagate_max_train: workloads::propagate_max_train, graph_inputs, cases;
    moving_average_square: workloads::moving_average_square, update_inputs, dense_cases;
    adam: workloads::adam, update_inputs, dense_cases;
    sparse_adam: workloads::sparse_adam, table_inputs, cases;
}

/// Uniform queries in the unit cube, against points that are made from three uniform numbers each.
#[divan::bench(args = ["uniform", "axis", "diagonal", "slanted_plane", "equal"], sample_count = 20)]
fn nearest(bencher: Bencher, shape: &str) {
    let device = Device::flex();
    let uniform = || Tensor::<2>::random([EDGES, 3], Distribution::Default, &device);
    let map = match shape {
        "uniform" => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        "axis" => [[1.0, 0.0, 0.0], [0.0; 3], [0.0; 3]],
        "diagonal" => [[1.0; 3], [0.0; 3], [0.0; 3]],
        "slanted_plane" => [[1.0, 0.0, 0.5], [0.0, 1.0, 0.5], [0.0; 3]],
        _ => [[0.0; 3]; 3],
    };
    let (queries, points) = (uniform(), uniform().matmul(Tensor::from_data(map, &device)));
    bencher.bench(|| burn_scatter::nearest(queries.clone(), points.clone()));
}

fn main() {
    divan::main();
}
