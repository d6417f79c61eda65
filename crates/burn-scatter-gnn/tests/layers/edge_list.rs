use burn::tensor::Tensor;
use burn_scatter::Edges;
use burn_scatter_gnn::{Aggregation, EdgeList};

use crate::stored::{self, tensor};
use crate::{assert_close, assert_refused, device, edges, ids, pairs};

fn changes(list: &EdgeList) -> [(&'static str, EdgeList); 4] {
    [
        ("without_self_loops", list.without_self_loops().unwrap()),
        ("with_self_loops", list.with_self_loops().unwrap()),
        ("merged", list.merged(Aggregation::Sum).unwrap()),
        ("undirected", list.undirected(Aggregation::Mean).unwrap()),
    ]
}

#[test]
fn changes_and_degrees_are_those_of_pyg() {
    let plain = EdgeList::new(stored::edges("edges", 6));
    let weighted = EdgeList::weighted(stored::edges("edges", 6), tensor("weights")).unwrap();
    for ((name, plain), (_, weighted)) in changes(&plain).into_iter().zip(changes(&weighted)) {
        let expected = pairs(&stored::edges(&format!("{name}.edges"), 6));
        assert_eq!([pairs(plain.edges()), pairs(weighted.edges())], [expected.clone(), expected], "{name}");
        assert!(plain.weights().is_none());
        assert_close(weighted.weights().unwrap(), tensor(&format!("{name}.weights")), 1e-6);
    }
    assert_close(plain.in_degrees().unwrap(), tensor("in_degrees"), 0.0);
    assert_close(plain.out_degrees().unwrap(), tensor("out_degrees"), 0.0);
}

#[test]
fn a_self_loop_counts_once_and_gradients_reach_the_weights() {
    let weights = Tensor::from_data([2.0, 5.0], &device()).require_grad();
    let list = EdgeList::weighted(edges(&[(1, 0), (1, 1)], 3), weights.clone()).unwrap();
    let degrees = list.undirected(Aggregation::Sum).unwrap().with_self_loops().unwrap().in_degrees().unwrap();
    assert_close(degrees.clone(), Tensor::from_data([3.0, 7.0, 1.0], &device()), 0.0);
    assert_close(weights.grad(&degrees.sum().backward()).unwrap(), Tensor::from_data([2.0, 1.0], &device()), 0.0);
}

#[test]
fn there_may_be_no_edges() {
    let list = EdgeList::weighted(edges(&[], 2), Tensor::zeros([0], &device())).unwrap();
    let lengths = changes(&list).map(|(_, list)| (list.edges().len(), list.weights().unwrap().dims()[0]));
    assert_eq!(lengths, [(0, 0), (2, 2), (0, 0), (0, 0)]);
}

#[test]
fn bipartite_edges_can_only_be_merged() {
    let list = EdgeList::new(Edges::bipartite(ids([0, 0]), ids([2, 2]), 1, 3).unwrap());
    assert_eq!(pairs(list.merged(Aggregation::Sum).unwrap().edges()), [(0, 2)]);
    assert_refused(list.undirected(Aggregation::Sum), "EdgeList::undirected: `edges` is from 1 nodes to 3");
    assert_refused(list.with_self_loops(), "EdgeList::with_self_loops: `edges` is from 1 nodes to 3");
}

#[test]
fn features_go_where_weights_do_and_the_origin_tells_where() {
    let given = EdgeList::weighted(stored::edges("edges", 6), tensor("weights")).unwrap();
    let column = |weights: Option<Tensor<1>>| weights.unwrap().unsqueeze_dim::<2>(1);
    let list = given.clone().with_features(column(given.weights()).repeat_dim(1, 2)).unwrap();
    for (_, changed) in changes(&list) {
        assert_close(changed.features().unwrap(), column(changed.weights()).repeat_dim(1, 2), 1e-6);
    }

    let list = EdgeList::new(edges(&[(1, 0), (1, 1), (0, 1), (1, 0)], 2));
    let origin = |changed: burn_scatter::Result<(EdgeList, Edges)>| pairs(&changed.unwrap().1);
    assert_eq!(origin(list.without_self_loops_with_origin()), [(0, 0), (2, 1), (3, 2)]);
    assert_eq!(origin(list.with_self_loops_with_origin()), [(0, 0), (2, 1), (3, 2), (1, 4)]);
    assert_eq!(origin(list.merged_with_origin(Aggregation::Sum)), [(2, 0), (0, 1), (3, 1), (1, 2)]);
    let both_ways = [(0, 0), (2, 0), (3, 0), (0, 1), (2, 1), (3, 1), (1, 2)];
    assert_eq!(origin(list.undirected_with_origin(Aggregation::Sum)), both_ways);
    assert_refused(
        list.with_features(Tensor::ones([3, 1], &device())),
        "EdgeList::with_features: `features` has shape [3, 1]",
    );
}
