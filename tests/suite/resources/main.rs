//! What the CPU path allocates, and when it starts threads.

#![allow(unsafe_code)]

mod pool;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use burn::module::{Initializer, Param};
use burn::optim::GradientsParams;
use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use burn_scatter::memory::set_pool_limit;
use burn_scatter::optim::{AdamConfig, SparseAdagradConfig, SparseAdamConfig, SparseEmbeddingConfig};
use burn_scatter::prelude::*;
use burn_scatter_gnn::*;
use burn_scatter_sample::{Sampler, Seeds};
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

thread_local! {
    static LARGEST: Cell<usize> = const { Cell::new(0) };
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

/// Notes each thread's largest allocation, and the most that it has held.
struct Watcher;

// SAFETY: both methods pass their arguments on to the system allocator.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        HELD.set(HELD.get() + layout.size() as isize);
        PEAK.set(PEAK.get().max(HELD.get()));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watcher = Watcher;

/// Runs `test` while no other does, since the pool of outputs belongs to the whole process. That starts with no room,
/// since a buffer that is reused would hide its size.
fn alone<T>(test: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    set_pool_limit(0);
    test()
}

/// The same on threads of its own, which leaves rayon's global ones unstarted.
fn on_threads<T: Send>(threads: usize, test: impl FnOnce() -> T + Send) -> T {
    alone(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(test))
}

/// Runs `test` for both CPU backends, on one thread, which then makes every allocation.
fn on_the_cpu(test: impl Fn(&Device) + Sync) {
    for target in [Target::Flex, Target::Ndarray] {
        on_threads(1, || test(&target.device().unwrap()));
    }
}

fn largest_allocation<T>(work: impl FnOnce() -> T) -> usize {
    LARGEST.set(0);
    work();
    LARGEST.get()
}

fn ones(rows: usize, width: usize, device: &Device) -> Tensor<2> {
    Tensor::from_data(TensorData::new(vec![1f32; rows * width], [rows, width]), device)
}

fn cycle(len: usize, period: usize, device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(TensorData::new((0..len).map(|at| (at % period) as i32).collect(), [len]), (device, DType::I32))
}

#[test]
fn contiguous_inputs_are_not_copied() {
    on_the_cpu(|device| {
        let (src, index) = (ones(4_001, 256, device), cycle(4_000, 10, device));
        let slice = src.clone().narrow(0, 1, 4_000);
        assert!(largest_allocation(|| scatter_reduce(slice, 0, index, 10, Reduce::Max).unwrap()) < 100_000);
    });
}

#[test]
fn a_unique_base_is_updated_in_place() {
    on_the_cpu(|device| {
        let (base, src, index) = (ones(4_000, 256, device), ones(8, 256, device), cycle(8, 3, device));
        assert!(largest_allocation(|| index_add(base, 0, index, src, 2.0).unwrap()) < 100_000);
        let (x, labels) = (ones(4_000, 256, device), cycle(4_000, 256, device));
        assert!(largest_allocation(|| update_scalar_in_rows(x, labels).unwrap()) < 100_000);
    });
}

#[test]
fn accumulators_allocate_no_second_buffer() {
    on_the_cpu(|plain| {
        for device in [plain, &plain.clone().autodiff()] {
            let (mut state, update) = (ones(1_000, 256, device), ones(1_000, 256, device));
            let (factor, rows) = (Tensor::<1>::from_data([0.5], device), ones(8, 256, device));
            let largest = largest_allocation(|| {
                accumulate(&mut state, update.clone(), Accumulation::MovingAverageSquare(factor.into())).unwrap();
                accumulator_zero(&mut state).unwrap();
                accumulate(&mut state, update, Accumulation::Mean(1.into())).unwrap();
                accumulator_scale(&mut state, 4).unwrap();
                sparse_accumulate(&mut state, 0, cycle(8, 3, device), rows, 2).unwrap();
            });
            assert!(largest < 100_000, "{largest} bytes");
            assert_eq!(state.sum().into_scalar::<f32>(), 2.0 * 256.0 * 1_008.0);
        }
    });
}

#[test]
fn only_the_first_step_of_adam_allocates() {
    on_the_cpu(|device| {
        let mut weights = Param::from_tensor(ones(1_000, 256, &device.clone().autodiff()));
        let mut optimizer = AdamConfig::new().init().unwrap();
        for step in 0..3 {
            let gradients = GradientsParams::from_grads(weights.val().square().sum().backward(), &weights);
            LARGEST.set(0);
            weights = optimizer.step(0.1, weights, gradients);
            assert_eq!(LARGEST.get() < 100_000, step > 0, "step {step} allocated {} bytes", LARGEST.get());
        }
    });
}

#[test]
fn a_sparse_step_allocates_nothing_that_follows_the_table() {
    const ROWS: usize = 1_000_000;
    on_the_cpu(|device| {
        let device = device.clone().autodiff();
        let config = SparseEmbeddingConfig::new(ROWS, 2).with_padding(Some(0)).with_initializer(Initializer::Ones);
        for mut optimizer in [SparseAdamConfig::new().init().unwrap(), SparseAdagradConfig::new().init().unwrap()] {
            let mut table = config.init(&device).unwrap();
            let mut step = || {
                let (vectors, lookup) = table.lookup::<1, 2>(cycle(64, 50, &device) * 20_000).unwrap();
                optimizer.step(0.1, &mut table, lookup.gradient(&vectors.square().sum().backward())).unwrap();
            };
            step();
            assert!(largest_allocation(step) < ROWS / 50);
        }
    });
}

#[test]
fn message_passing_makes_nothing_of_edges_times_features() {
    const EDGES: usize = 50_000;
    on_the_cpu(|device| {
        let device = device.clone().autodiff();
        let edges = Edges::new(cycle(EDGES, 97, &device), cycle(EDGES, 89, &device), 100).unwrap();
        for reduce in [Reduce::Sum, Reduce::Mean, Reduce::Min, Reduce::Max] {
            let (x, weight) =
                (ones(100, 128, &device).require_grad(), Tensor::<1>::ones([EDGES], &device).require_grad());
            let largest = largest_allocation(|| edges.propagate_weighted(x, weight, reduce).unwrap().backward());
            // One column, whose size the pool rounds up by at most an eighth.
            assert!(largest <= EDGES * size_of::<f32>() * 9 / 8, "{reduce:?} allocated {largest} bytes");
        }
    });
}

/// The graph has the degree and the width of the benchmarks'.
#[test]
fn attention_within_segments_holds_memory_for_its_rows_and_not_their_pairs() {
    on_threads(1, || {
        let on = &Device::flex().autodiff();
        let peak = |graphs: usize, rows: usize| {
            let segments = Segments::from_offsets(&Vec::from_iter((0..=graphs).map(|at| at * rows)), on).unwrap();
            HELD.set(0);
            PEAK.set(0);
            let [query, key, value] =
                [(); 3].map(|()| ones(graphs * rows, 64, on).reshape([-1, 4, 16]).detach().require_grad());
            segments.attend(query, key, value).unwrap().backward();
            PEAK.get() as f64 / (graphs * rows * 64 * size_of::<f32>()) as f64
        };
        // In tensors of the inputs' size. The inputs, the output and their gradients are eight.
        let peaks = [peak(8, 1_000), peak(1, 5_000)];
        println!("attention within segments: {peaks:.1?}");
        assert!(peaks[0] < 12.0 && peaks[1] < 16.0, "{peaks:?}");
    });
}

#[test]
fn layers_hold_less_than_one_tensor_of_edges_times_width() {
    const NODES: usize = 1_500;
    const EDGES: usize = 20 * NODES;
    on_threads(1, || {
        let on = &Device::flex().autodiff();
        let drawn = |seed, count| {
            Tensor::from_data(
                TensorData::new(
                    Vec::from_iter(Random::new(seed).slots(EDGES, count, 0).into_iter().map(|at| at as i32)),
                    [EDGES],
                ),
                on,
            )
        };
        let edges = Edges::new(drawn(1, NODES), drawn(2, NODES), NODES).unwrap();
        let (graph, relations) = (GatGraph::new(&edges).unwrap(), Relations::new(&edges, drawn(3, 16), 16).unwrap());
        let [x, rows, features] =
            [(NODES, 64), (EDGES, 64), (EDGES, 16)].map(|(rows, width)| ones(rows, width, on).require_grad());
        let check = |name: &str, limit: f64, edge_inputs: usize, forward: &dyn Fn(Tensor<2>) -> Tensor<2>| {
            // The first pass draws the weights and sorts the edges.
            let peaks = [(); 2].map(|()| {
                HELD.set(0);
                PEAK.set(0);
                forward(x.clone()).backward();
                PEAK.get() as f64 / size_of::<f32>() as f64
            });
            let tensors = (peaks[1] - (NODES * 64 + EDGES * edge_inputs) as f64) / (EDGES * 64) as f64;
            println!("{name}: {tensors:.2}");
            assert!(tensors < limit, "{name} held {tensors} tensors beyond its inputs and their gradients");
        };
        let gatv2 = Gatv2ConvConfig::new(64, 16).with_heads(4).init(on);
        check("GATv2", 1.0, 0, &|x| gatv2.forward(x, &graph, None));
        let transformer = TransformerConvConfig::new(64, 16).with_heads(4).with_d_edge(Some(16)).init(on);
        check("the transformer", 1.0, 16, &|x| transformer.forward(x, &edges, Some(features.clone())));
        let rgcn = RgcnConvConfig::new(64, 64, 16).init(on);
        check("R-GCN", 1.0, 0, &|x| rgcn.forward(x, &relations));
        let edge_conv = EdgeConvConfig::new().init(MlpConfig::new(vec![128, 64]).init(on));
        check("EdgeConv", 1.0, 0, &|x| edge_conv.forward(x, &edges));
        let pna = PnaConvConfig::new(64, 64, vec![0, 1]).init(on);
        check("PNA", 1.0, 0, &|x| pna.forward(x, &edges, None));
        // What these two hold is all of the nodes.
        let gine = GineConvConfig::new(64).init(MlpConfig::new(vec![64, 64, 64]).init(on), on);
        check("GINE", 0.5, 64, &|x| gine.forward(x, &edges, rows.clone()));
        check("SchNet's message", 0.5, 64, &|x| {
            edges.propagate_with(x, rows.clone(), Combine::Mul, Reduce::Sum).unwrap()
        });
    });
}

#[test]
fn a_sampled_block_is_on_the_device_only_in_the_form_that_its_layer_takes() {
    const EDGES: usize = 100_000;
    on_the_cpu(|device| {
        let ends = |step: usize| Vec::from_iter((0..EDGES).map(|edge| (edge / step % 100) as u32));
        let sampler = Sampler::new(Graph::new(ends(1), &ends(100), 100).unwrap(), &[Sampler::ALL]);
        let sample = sampler.sample(Seeds::new(&Vec::from_iter(0..100), 0)).unwrap();
        let (gcn, gat) = (GcnConvConfig::new(1, 1).init(device), GatConvConfig::new(1, 1).init(device));
        for layer in [&gcn as &dyn Conv, &gat] {
            let list = EdgeList::from_block(&sample.blocks().next().unwrap(), None, device).unwrap();
            layer.convolve(ones(100, 1, device).into(), None, &list).unwrap();
            // Edges that were there already would take no more room.
            let before = HELD.get();
            assert_eq!(list.edges().len(), EDGES);
            assert!(HELD.get() - before >= (EDGES * size_of::<u32>()) as isize);
        }
    });
}

#[test]
fn a_radius_graph_takes_memory_for_its_edges_and_not_its_cap() {
    const POINTS: usize = 5_000;
    on_the_cpu(|device| {
        // One dense spot, on a line of points that have two neighbours each.
        let places = (0..POINTS).map(|at| at.saturating_sub(300) as f32).collect();
        let x = Tensor::<1>::from_data(TensorData::new(places, [POINTS]), device);
        let largest = largest_allocation(|| radius_graph(x, 1.0, 2_000, SelfLoops::Exclude).unwrap());
        assert!(largest <= POINTS * 100 * size_of::<i32>(), "{largest} bytes");
    });
}

#[test]
fn small_inputs_start_no_thread() {
    alone(|| {
        let device = Device::flex().autodiff();
        let sums = scatter_reduce(ones(256, 32, &device).require_grad(), 0, cycle(256, 64, &device), 64, Reduce::Max);
        sums.unwrap().backward();
    });
    assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok(), "the global pool exists already");
}
