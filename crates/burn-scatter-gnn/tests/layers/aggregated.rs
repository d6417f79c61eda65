//! Features that are aggregated once give what a layer would make of them.

use burn::tensor::{DType, Tensor};
use burn_scatter::Edges;
use burn_scatter_gnn::{Aggregated, Aggregation, GcnConvConfig, GcnGraph, SageConvConfig};

use crate::{assert_close, assert_refused, device, edges, varied};

fn graph() -> Edges {
    edges(&[(0, 1), (2, 1), (1, 0), (3, 2), (2, 1)], 5)
}

fn assert_same_training([actual, expected]: [Tensor<2>; 2], weight: Tensor<2>) {
    assert_close(actual.clone(), expected.clone(), 1e-5);
    let [actual, expected] = [actual, expected].map(|out| weight.grad(&out.square().sum().backward()).unwrap());
    assert_close(actual, expected, 1e-5);
}

#[test]
fn a_gcn_gives_the_same_on_either_side_of_its_weight() {
    let (x, graph) = (varied([5, 4], DType::F32), GcnGraph::new(&graph()).unwrap());
    let input = Aggregated::gcn(x.clone(), &graph).unwrap();
    for d_output in [1, 9] {
        let layer = GcnConvConfig::new(4, d_output).init(&device());
        assert_same_training([layer.forward_aggregated(&input), layer.forward(x.clone(), &graph)], layer.weight.val());
    }
}

#[test]
fn graphsage_gives_the_same_on_either_side_of_its_weight() {
    let (x, edges) = (varied([5, 4], DType::F32), graph());
    for aggregation in [Aggregation::Sum, Aggregation::Mean, Aggregation::Max] {
        let input = Aggregated::sage(x.clone(), &edges, aggregation).unwrap();
        for d_output in [1, 9] {
            let layer = SageConvConfig::new(4, d_output).with_aggregation(aggregation).init(&device());
            let outputs = [layer.forward_aggregated(&input), layer.forward(x.clone(), &edges)];
            assert_same_training(outputs, layer.neighbor_weight.val());
        }
    }
}

#[test]
fn features_that_need_a_gradient_are_refused() {
    let x = varied([5, 4], DType::F32).require_grad();
    assert_refused(Aggregated::sage(x.clone() * 2.0, &graph(), Aggregation::Mean), "Aggregated::sage");
    assert_refused(Aggregated::gcn(x, &GcnGraph::new(&graph()).unwrap()), "Aggregated::gcn");
}

#[test]
#[should_panic(expected = "aggregated for GraphSAGE with Sum")]
fn another_aggregation_is_refused() {
    let input = Aggregated::sage(varied([5, 4], DType::F32), &graph(), Aggregation::Sum).unwrap();
    SageConvConfig::new(4, 2).init(&device()).forward_aggregated(&input);
}
