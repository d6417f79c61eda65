//! Random-walk encodings against those of PyG 2.8.1.

use burn_scatter_sample::{Graph, random_walk_encoding};

use crate::{assert_error, typed};

/// The first edge is repeated, node 2 has a self-loop, node 4 has no way out and node 5 no edge.
const SENDERS: [u32; 9] = [0, 0, 0, 1, 1, 2, 2, 3, 3];
const RECEIVERS: [u32; 9] = [1, 1, 2, 0, 2, 2, 3, 0, 4];

/// `AddRandomWalkPE(5)` of these edges with `num_nodes=2001`, for which it takes its sparse path.
const WITH_REPEAT: [[f32; 5]; 6] = [
    [0.0, 0.333333, 0.083333, 0.236111, 0.118056],
    [0.0, 0.333333, 0.0, 0.194444, 0.069444],
    [0.5, 0.25, 0.208333, 0.229167, 0.204861],
    [0.0, 0.0, 0.083333, 0.125, 0.090278],
    [0.0; 5],
    [0.0; 5],
];
/// The same without the first edge, from either path.
const WITHOUT_REPEAT: [[f32; 5]; 6] = [
    [0.0, 0.25, 0.125, 0.1875, 0.125],
    [0.0, 0.25, 0.0, 0.125, 0.0625],
    [0.5, 0.25, 0.25, 0.25, 0.21875],
    [0.0, 0.0, 0.125, 0.125, 0.09375],
    [0.0; 5],
    [0.0; 5],
];

fn from_edge(first: usize) -> Graph {
    Graph::new(SENDERS[first..].to_vec(), &RECEIVERS[first..], 6).unwrap()
}

#[track_caller]
fn assert_encoding(graph: &Graph, expected: &[[f32; 5]]) {
    let table = random_walk_encoding(graph, 5).unwrap();
    assert_eq!([table.rows(), table.width()], [expected.len(), 5]);
    for (at, (found, expected)) in table.into_dense().iter().zip(expected.as_flattened()).enumerate() {
        assert!((found - expected).abs() < 1e-6, "value {at} is {found}, not {expected}");
    }
}

#[test]
fn encodings_are_those_of_pyg() {
    assert_encoding(&from_edge(0), &WITH_REPEAT);
    assert_encoding(&from_edge(1), &WITHOUT_REPEAT);
}

#[test]
fn a_weight_counts_as_so_many_repeats() {
    let weighted = from_edge(1).with_weights(vec![0.2, 0.1, 1.0, 1.0, 5.0, 5.0, 1.0, 1.0]).unwrap();
    assert_encoding(&weighted, &WITH_REPEAT);
    assert_encoding(&Graph::new(vec![0], &[0], 1).unwrap().with_weights(vec![0.0]).unwrap(), &[[0.0; 5]]);
}

#[test]
fn joined_graphs_keep_their_encodings() {
    let joined = Graph::join([from_edge(0), from_edge(1)].iter().cycle().take(20_000)).unwrap();
    assert_encoding(&joined, &[WITH_REPEAT, WITHOUT_REPEAT].concat().repeat(10_000));
    assert_encoding(&Graph::default(), &[]);
}

#[test]
fn arguments_are_checked() {
    assert_error(random_walk_encoding(&from_edge(0), 0), "`steps` is 0");
    assert_error(random_walk_encoding(&from_edge(0), usize::MAX), "does not fit in memory");
    assert_error(random_walk_encoding(&typed(), 1), "expected one of each");
}
