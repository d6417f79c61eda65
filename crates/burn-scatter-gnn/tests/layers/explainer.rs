//! The explainer against PyTorch Geometric's, and on a planted motif.

use burn::module::{Module, ModuleMapper, Param};
use burn::nn::{Linear, LinearConfig};
use burn::optim::GradientsParams;
use burn::tensor::{Tensor, TensorData};
use burn_scatter::optim::AdamConfig;
use burn_scatter::{Error, sparse_cross_entropy};
use burn_scatter_gnn::*;

use crate::parts::{Layers, RECORDED};
use crate::{assert_close, assert_refused, device, edges, ids, stored};

#[test]
fn masks_are_those_of_pyg() {
    let (layer, list) = (Layers::stored().gcn_sum.valid(), EdgeList::new(stored::edges("edges", 6)));
    let explainer = Explainer::new().with_epochs(30).with_learning_rate(0.05);
    for (name, explained) in [("class", Explained::Class), ("numbers", Explained::Numbers)] {
        let model = |x, edges: &EdgeList| layer.convolve(x, None, edges).map(|rows| rows.narrow(0, 0, 1));
        let found = explainer.explain(RECORDED.matrix("x"), &list, explained, model).unwrap();
        for (part, mask) in [("edges", found.edges), ("columns", found.columns)] {
            let mask = Tensor::<1>::from_data(&mask[..], &device()).unsqueeze_dim(1);
            assert_close(mask, RECORDED.matrix(&format!("explained_{name}.{part}")), 1e-4);
        }
    }
}

#[test]
fn what_cannot_be_explained_is_refused() {
    let (list, x) = (EdgeList::new(edges(&[(0, 1)], 2)), Tensor::<2>::ones([2, 2], &device()));
    let run = |model: &dyn Fn(Tensor<2>) -> Tensor<2>| {
        Explainer::new().explain::<Error>(x.clone(), &list, Explained::Class, |x, _| x.into_dense().map(model))
    };
    assert_refused(run(&|x| x), "Explainer::explain: `model` has shape [2, 2]");
    assert_refused(run(&|x| x.slice([0..1, 0..1])), "Explainer::explain: `model` has shape [1, 1]");
    assert_refused(run(&|x| x.narrow(0, 0, 1) / 0), "Explainer::explain: `model` is one with inf");
    assert_refused(run(&|_| x.clone().narrow(0, 0, 1)), "Explainer::explain: `model` is independent of the masks");
}

/// A generator of its own, since the tests share the device's.
struct Draws(u64);

impl Draws {
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    fn below(&mut self, count: usize) -> usize {
        (self.next() * count as f64) as usize
    }
}

impl ModuleMapper for Draws {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let (id, shape) = (parameter.id, parameter.lazy_shape());
        let bound = (shape[0] as f64).sqrt().recip();
        let values = Vec::from_iter((0..shape.num_elements()).map(|_| ((2.0 * self.next() - 1.0) * bound) as f32));
        parameter.transform_for_load(Tensor::from_data(TensorData::new(values, shape), &device()), id)
    }
}

const BASE: usize = 150;
const HOUSES: usize = 40;
const NODES: usize = BASE + 5 * HOUSES;
const HOUSE: [(usize, usize); 6] = [(0, 1), (1, 2), (2, 3), (3, 0), (4, 0), (4, 1)];

/// BA-Shapes of Ying et al.: houses of five nodes that hang from a graph with preferential attachment, and some random edges.
/// A node's class is its place in a house, or 0.
fn houses(draws: &mut Draws) -> (Vec<(usize, usize)>, Vec<usize>) {
    let mut pairs = vec![(1, 0)];
    for node in 2..BASE {
        let earlier = pairs.len();
        for _ in 0..5 {
            let (a, b) = pairs[draws.below(earlier)];
            pairs.push((node, [a, b][draws.below(2)]));
        }
    }
    for first in (BASE..NODES).step_by(5) {
        pairs.extend(HOUSE.map(|(a, b)| (first + a, first + b)));
        pairs.push((first, draws.below(BASE)));
    }
    pairs.extend((0..10).map(|_| (draws.below(NODES), draws.below(BASE))));
    let mut both: Vec<_> = pairs.into_iter().filter(|(a, b)| a != b).flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    both.sort_unstable();
    both.dedup();
    (both, (0..NODES).map(|node| node.checked_sub(BASE).map_or(0, |at| [1, 1, 2, 2, 3][at % 5])).collect())
}

#[derive(Module, Debug)]
struct Gcn {
    layers: Vec<GcnConv>,
    output: Linear,
}

impl Gcn {
    fn forward(&self, x: Features, edges: &EdgeList) -> Result<Tensor<2>, Error> {
        let (mut rows, mut all) = (x, Vec::new());
        for layer in &self.layers {
            all.push(leaky_relu(layer.convolve(rows, None, edges)?, 0.0));
            rows = all[all.len() - 1].clone().into();
        }
        Ok(Network::forward(&self.output, Tensor::cat(all, 1)))
    }
}

fn motif_auc(seed: u64, explainers: &[Explainer]) -> Vec<f64> {
    let mut draws = Draws(seed);
    let (pairs, classes) = houses(&mut draws);
    let (list, x) = (EdgeList::new(edges(&pairs, NODES)), Tensor::<2>::ones([NODES, 4], &device()));
    let layers = [4, 20, 20].map(|inputs| GcnConvConfig::new(inputs, 20).init(&device())).into();
    let mut model = Gcn { layers, output: LinearConfig::new(60, 4).init(&device()) }.map(&mut draws);
    let mut optimizer = AdamConfig::new().init().unwrap();
    for _ in 0..1000 {
        let loss = sparse_cross_entropy(model.forward(x.clone().into(), &list).unwrap(), ids(classes.clone())).unwrap();
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.01, model, gradients);
    }
    let model = model.valid();
    let predicted: Vec<u32> = model.forward(x.clone().into(), &list).unwrap().argmax(1).try_into_vec_as().unwrap();
    println!(
        "accuracy {}",
        predicted.iter().zip(&classes).filter(|(a, b)| **a as usize == **b).count() as f64 / NODES as f64
    );
    let auc = |explainer: &Explainer, node: usize| {
        let run = |x, edges: &EdgeList| model.forward(x, edges).map(|rows| rows.narrow(0, node, 1));
        let found = explainer.explain(x.clone(), &list, Explained::Class, run).unwrap();
        let house = node - (node - BASE) % 5..node - (node - BASE) % 5 + 5;
        // Edges that cannot reach the node would only flatter the score.
        let reaching = pairs.iter().zip(found.edges).filter(|(_, mask)| *mask > 0.0);
        let (inside, outside): (Vec<_>, Vec<_>) =
            reaching.partition(|((a, b), _)| house.contains(a) && house.contains(b));
        let wins = inside.iter().flat_map(|a| outside.iter().map(move |b| a.1.total_cmp(&b.1) as i32 + 1)).sum::<i32>();
        f64::from(wins) / (2 * inside.len() * outside.len()) as f64
    };
    let nodes = || (BASE..NODES).step_by(11);
    explainers
        .iter()
        .map(|explainer| nodes().map(|node| auc(explainer, node)).sum::<f64>() / nodes().count() as f64)
        .collect()
}

#[test]
fn tune() {
    let new = Explainer::new;
    let all = [
        new(),
        new().with_edge_entropy(0.0),
        new().with_learning_rate(0.1),
        new().with_learning_rate(0.1).with_edge_entropy(0.1),
        new().with_learning_rate(0.1).with_edge_entropy(0.0),
        new().with_learning_rate(0.1).with_edge_entropy(0.0).with_column_size(0.05).with_column_entropy(0.0),
        new().with_learning_rate(0.03).with_edge_size(0.05),
    ];
    for seed in 101..104 {
        println!("{:.3?}", motif_auc(seed, &all));
    }
}
