use burn::module::{Module, Param};
use burn::tensor::DType::{BF16, F16, F32, F64};
use burn::tensor::{DType, Device, Tensor};
use burn_scatter_gnn::{GcnConv, GcnConvConfig, GcnGraph};

use crate::{assert_close, device, edges, varied};

const NODES: usize = 5;
/// Directed, with a repeated edge, a self-loop on node 1, two on node 3, and node 4 isolated.
const PAIRS: [(usize, usize); 9] = [(0, 1), (3, 3), (1, 0), (2, 1), (1, 1), (2, 1), (3, 0), (3, 3), (0, 2)];

pub fn layer(d_input: usize, d_output: usize, dtype: DType) -> GcnConv {
    let mut layer = GcnConvConfig::new(d_input, d_output).init(&device());
    layer.weight = Param::from_tensor(varied([d_input, d_output], dtype));
    layer.bias = Some(Param::from_tensor(varied([d_output], dtype)));
    layer
}

/// `D^-½ Â D^-½ X W + b` for `PAIRS`, in stock Burn.
fn dense_formula(layer: &GcnConv, x: Tensor<2>, weights: Tensor<1>) -> Tensor<2> {
    let dtype = x.dtype();
    let mut adjacency = Tensor::<2>::eye(NODES, &device()).cast(dtype);
    for (edge, (sender, receiver)) in PAIRS.into_iter().enumerate() {
        let at = [receiver..receiver + 1, sender..sender + 1];
        let weight = weights.clone().narrow(0, edge, 1).reshape([1, 1]);
        let entry = if sender == receiver { weight } else { adjacency.clone().slice(at.clone()) + weight };
        adjacency = adjacency.slice_assign(at, entry);
    }
    let roots = adjacency.clone().sum_dim(1).sqrt();
    let normalized = adjacency / roots.clone() / roots.transpose();
    normalized.matmul(x).matmul(layer.weight.val()) + layer.bias.as_ref().unwrap().val().unsqueeze()
}

/// The matrix that a graph stands for.
fn matrix(graph: &GcnGraph, dtype: DType) -> Tensor<2> {
    let identity = Tensor::<2>::eye(graph.num_nodes(), &device()).cast(dtype);
    let mut layer = GcnConvConfig::new(graph.num_nodes(), graph.num_nodes()).with_bias(false).init(&device());
    layer.weight = Param::from_tensor(identity.clone());
    layer.forward(identity, graph)
}

#[test]
fn outputs_match_the_dense_formula_in_every_float_type() {
    let graph = GcnGraph::new(&edges(&PAIRS, NODES)).unwrap();
    let ones = Tensor::ones([PAIRS.len()], (&device(), F64));
    let expected = dense_formula(&layer(3, 2, F64), varied([NODES, 3], F64), ones);
    for (dtype, tolerance) in [(F64, 1e-13), (F32, 1e-5), (F16, 4e-3), (BF16, 3e-2)] {
        let output = layer(3, 2, dtype).forward(varied([NODES, 3], dtype), &graph);
        assert_eq!(output.dtype(), dtype);
        assert_close(output, expected.clone(), tolerance);
    }
}

#[test]
fn weighted_outputs_and_gradients_match_the_dense_formula() {
    let evaluate = |forward: fn(&GcnConv, Tensor<2>, Tensor<1>) -> Tensor<2>| {
        let layer = layer(3, 2, F64);
        let (x, weights) = (varied([NODES, 3], F64).require_grad(), varied([PAIRS.len()], F64).require_grad());
        let output = forward(&layer, x.clone(), weights.clone());
        let gradients = (output.clone() * varied([NODES, 2], F64)).sum().backward();
        [
            output.flatten(0, 1),
            x.grad(&gradients).unwrap().flatten(0, 1),
            weights.grad(&gradients).unwrap(),
            layer.weight.grad(&gradients).unwrap().flatten(0, 1),
            layer.bias.unwrap().grad(&gradients).unwrap(),
        ]
    };
    let actual =
        evaluate(|layer, x, weights| layer.forward(x, &GcnGraph::weighted(&edges(&PAIRS, NODES), weights).unwrap()));
    for (actual, expected) in actual.into_iter().zip(evaluate(dense_formula)) {
        assert_close(actual, expected, 1e-12);
    }
}

#[test]
fn a_given_self_loop_is_not_doubled() {
    let graph = GcnGraph::new(&edges(&[(0, 0), (0, 1), (1, 0)], 2)).unwrap();
    assert_close(matrix(&graph, F32), Tensor::full([2, 2], 0.5, &device()), 1e-6);
}

#[test]
fn isolated_nodes_keep_their_features() {
    let graph = GcnGraph::new(&edges(&[], 3)).unwrap();
    assert_close(matrix(&graph, F32), Tensor::eye(3, &device()), 1e-6);
}

#[test]
fn a_graph_may_have_no_nodes() {
    let graph = GcnGraph::new(&edges(&[], 0)).unwrap();
    assert_eq!(layer(3, 2, F32).forward(varied([0, 3], F32), &graph).dims(), [0, 2]);
}

#[test]
fn a_degree_of_zero_gives_zeros_and_finite_gradients() {
    let weights = Tensor::from_data([0.0, 3.0], &device()).require_grad();
    let graph = GcnGraph::weighted(&edges(&[(0, 0), (0, 1)], 2), weights.clone()).unwrap();
    let matrix = matrix(&graph, F32);
    assert_close(matrix.clone(), Tensor::from_data([[0.0, 0.0], [0.0, 0.25]], &device()), 1e-6);
    let gradient = weights.grad(&matrix.sum().backward()).unwrap();
    assert_close(gradient, Tensor::from_data([0.0, -1.0 / 16.0], &device()), 1e-6);
}

#[test]
fn half_weights_may_sum_past_their_range() {
    let weights = Tensor::from_data([40_000.0, 40_000.0], (&device(), F16));
    let graph = GcnGraph::weighted(&edges(&[(0, 1), (1, 1)], 2), weights).unwrap();
    let expected = [[1.0, 0.0], [40_000.0 / 80_000_f64.sqrt(), 0.5]];
    assert_close(matrix(&graph, F16), Tensor::from_data(expected, &device()), 1e-3);
}

#[test]
fn one_graph_serves_many_steps_and_validation() {
    let graph = GcnGraph::weighted(&edges(&PAIRS, NODES), varied([PAIRS.len()], F32)).unwrap();
    let (layer, x) = (layer(3, 2, F32), varied([NODES, 3], F32));
    let gradient = || layer.weight.grad(&layer.forward(x.clone(), &graph).sum().backward()).unwrap();
    assert_close(gradient(), gradient(), 0.0);

    let validated = layer.valid().forward(x.clone().without_autodiff(), &graph.to_device(&Device::flex()).unwrap());
    assert!(!validated.device().is_autodiff());
    assert_close(validated, layer.forward(x, &graph), 0.0);
}

#[test]
fn a_new_layer_has_glorot_weights_and_a_zero_bias() {
    let layer = GcnConvConfig::new(100, 50).init(&device());
    let largest: f32 = layer.weight.val().abs().max().into_scalar();
    assert!((0.19..=0.2).contains(&largest), "{largest}");
    assert_close(layer.bias.unwrap().val(), Tensor::zeros([50], &device()), 0.0);
}
