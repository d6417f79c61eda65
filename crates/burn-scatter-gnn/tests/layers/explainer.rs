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
    let explainer = Explainer::like_pyg().with_epochs(30).with_learning_rate(0.05);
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

type Pair = (usize, usize);

/// A graph with features and classes, and for some nodes the edges of the motif that gives them their class.
struct Planted {
    pairs: Vec<Pair>,
    features: Tensor<2>,
    classes: Vec<usize>,
    motifs: Vec<(usize, Vec<Pair>)>,
}

fn both_ways(pairs: impl IntoIterator<Item = Pair>) -> Vec<Pair> {
    let mut both: Vec<_> = pairs.into_iter().filter(|(a, b)| a != b).flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    both.sort_unstable();
    both.dedup();
    both
}

/// Chains from a red node over a green one to a third, in a random graph of four colours. The third node has class 1.
fn chains(draws: &mut Draws) -> Planted {
    const NODES: usize = 400;
    let mut colours = Vec::from_iter((0..NODES).map(|_| [0, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3][draws.below(12)]));
    let mut pairs = Vec::from_iter((0..700).map(|_| (draws.below(NODES), draws.below(NODES))));
    for first in (0..45).step_by(3) {
        colours[first..first + 3].copy_from_slice(&[0, 1, 2]);
        pairs.extend([(first, first + 1), (first + 1, first + 2)]);
    }
    let pairs = both_ways(pairs);
    let into = |node, colour| {
        Vec::from_iter(pairs.iter().copied().filter(|&(from, to)| to == node && colours[from] == colour))
    };
    // Chance makes more chains.
    let motif = |node| {
        let chains =
            into(node, 1).into_iter().flat_map(|last| into(last.0, 0).into_iter().flat_map(move |first| [first, last]));
        Vec::from_iter(chains.filter(|_| colours[node] > 1))
    };
    let classes = (0..NODES).map(|node| usize::from(!motif(node).is_empty())).collect();
    let motifs = (2..45).step_by(3).map(|node| (node, motif(node))).collect();
    Planted { features: Tensor::eye(4, &device()).select(0, ids(colours.clone())), classes, motifs, pairs }
}

/// BA-Shapes of Ying et al.: houses of five nodes that hang from a graph with preferential attachment. A node's class is its
/// place in a house, or 0. There are no features, so a model also leans on the degrees of nodes outside the house.
fn houses(draws: &mut Draws) -> Planted {
    const BASE: usize = 100;
    const NODES: usize = BASE + 5 * 25;
    let house = |first: usize| [(0, 1), (1, 2), (2, 3), (3, 0), (4, 0), (4, 1)].map(|(a, b)| (first + a, first + b));
    let mut pairs = vec![(1, 0)];
    for node in 2..BASE {
        let earlier = pairs.len();
        for _ in 0..5 {
            let (a, b) = pairs[draws.below(earlier)];
            pairs.push((node, [a, b][draws.below(2)]));
        }
    }
    (BASE..NODES)
        .step_by(5)
        .for_each(|first| pairs.extend(house(first).into_iter().chain([(first, draws.below(BASE))])));
    pairs.extend((0..6).map(|_| (draws.below(NODES), draws.below(BASE))));
    Planted {
        pairs: both_ways(pairs),
        features: Tensor::ones([NODES, 4], &device()),
        classes: (0..NODES).map(|node| node.checked_sub(BASE).map_or(0, |at| [1, 1, 2, 2, 3][at % 5])).collect(),
        motifs: (BASE..NODES).step_by(13).map(|node| (node, both_ways(house(node - node % 5)))).collect(),
    }
}

/// Three layers, whose outputs side by side give the class.
#[derive(Module, Debug)]
struct Model {
    layers: Vec<AnyConv>,
    output: Linear,
}

impl Model {
    fn forward(&self, x: Features, edges: &EdgeList) -> Result<Tensor<2>, Error> {
        let (mut rows, mut all) = (x, Vec::new());
        for layer in &self.layers {
            all.push(leaky_relu(layer.convolve(rows, None, edges)?, 0.0));
            rows = all[all.len() - 1].clone().into();
        }
        Ok(Network::forward(&self.output, Tensor::cat(all, 1)))
    }
}

/// Trains a model, and gives the mean AUC of our defaults and of PyG's for the motifs' edges.
fn scores(plant: fn(&mut Draws) -> Planted, layer: fn(usize) -> AnyConv, epochs: usize) -> [f64; 2] {
    let mut draws = Draws(1);
    let Planted { pairs, features, classes, motifs } = plant(&mut draws);
    let (list, classes) = (EdgeList::new(edges(&pairs, classes.len())), ids(classes));
    let mut model = Model { layers: [4, 20, 20].map(layer).into(), output: LinearConfig::new(60, 4).init(&device()) }
        .map(&mut draws);
    let mut optimizer = AdamConfig::new().init().unwrap();
    for _ in 0..epochs {
        let loss =
            sparse_cross_entropy(model.forward(features.clone().into(), &list).unwrap(), classes.clone()).unwrap();
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.01, model, gradients);
    }
    let model = model.valid();
    let auc = |explainer: &Explainer, (node, motif): &(usize, Vec<Pair>)| {
        let run = |x, edges: &EdgeList| model.forward(x, edges).map(|rows| rows.narrow(0, *node, 1));
        let found = explainer.explain(features.clone(), &list, Explained::Class, run).unwrap();
        // Edges that cannot reach the node would only flatter the score.
        let reaching = pairs.iter().zip(found.edges).filter(|(_, mask)| *mask > 0.0);
        let (inside, outside): (Vec<_>, Vec<_>) = reaching.partition(|(pair, _)| motif.contains(pair));
        let wins = inside.iter().flat_map(|a| outside.iter().map(move |b| a.1.total_cmp(&b.1) as i32 + 1)).sum::<i32>();
        f64::from(wins) / (2 * inside.len() * outside.len()) as f64
    };
    let mean = |explainer| motifs.iter().map(|motif| auc(&explainer, motif)).sum::<f64>() / motifs.len() as f64;
    let found = [Explainer::new(), Explainer::like_pyg()].map(mean);
    println!("AUC with our defaults and with PyG's: {found:.3?}");
    found
}

#[test]
fn the_edges_of_a_planted_chain_come_first() {
    let layer = |inputs| SageConvConfig::new(inputs, 20).with_aggregation(Aggregation::Sum).init(&device()).into();
    assert!(scores(chains, layer, 200)[0] >= 0.9);
}

#[test]
fn houses_are_found_better_than_with_pygs_defaults() {
    let [ours, theirs] = scores(houses, |inputs| GcnConvConfig::new(inputs, 20).init(&device()).into(), 800);
    assert!(ours > theirs + 0.2);
}
