//! What a graph keeps through each change.

use burn_scatter_graph::{EdgeSet, Graph, NodeSet, Table};

use crate::assert_error;

/// A sender, a receiver and a number, which is the edge's weight, its feature, and minus its time.
type Edge = (u32, u32, u8);

const EDGES: [Edge; 6] = [(4, 3, 1), (3, 2, 2), (2, 1, 3), (1, 0, 4), (0, 2, 5), (3, 2, 6)];

fn column(values: impl IntoIterator<Item = u8>) -> Table {
    Table::dense(values.into_iter().map(f32::from).collect(), 1).unwrap()
}

fn graph(nodes: &[u8], edges: &[Edge]) -> Graph {
    let (senders, receivers): (_, Vec<_>) = edges.iter().map(|edge| (edge.0, edge.1)).unzip();
    let numbers = || edges.iter().map(|edge| edge.2);
    let times = Vec::from_iter(nodes.iter().map(|&node| i64::from(node)));
    let set = NodeSet::new("atom", nodes.len()).with_features(column(nodes.to_vec())).unwrap().with_times(&times);
    let bonds = EdgeSet::new("bond", (set.as_ref().unwrap(), senders), (set.as_ref().unwrap(), &receivers)).unwrap();
    let graph = Graph::from_sets(vec![set.unwrap()], vec![bonds]).unwrap();
    let graph = graph.with_weights(numbers().map(f32::from).collect()).unwrap().with_edge_features(column(numbers()));
    graph.unwrap().with_times(&Vec::from_iter(numbers().map(|number| -i64::from(number)))).unwrap()
}

#[test]
fn edges_come_back_in_the_order_in_which_they_were_given() {
    let graph = graph(&[0; 6], &EDGES);
    let edges = graph.edges();
    assert_eq!([edges.senders(), edges.receivers()], [[4, 3, 2, 1, 0, 3], [3, 2, 1, 0, 2, 2]]);
    assert_eq!(edges.weights().unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(edges.times().unwrap(), [-1, -2, -3, -4, -5, -6]);
    assert_eq!(edges.csr().ids.as_deref().unwrap(), [3, 2, 5, 4, 1, 0]);
}

#[test]
fn chosen_edges_keep_what_they_carry() {
    let chosen = graph(&[7; 6], &EDGES).select_edges(&[5, 0, 1, 0]).unwrap();
    assert_eq!(chosen, graph(&[7; 6], &[EDGES[5], EDGES[0], EDGES[1], EDGES[0]]));
}

#[test]
fn subgraphs_have_every_edge_between_their_nodes() {
    let whole = graph(&[10, 11, 12, 13, 14, 15], &EDGES);
    let induced = whole.induced(&[2, 5, 3, 2]).unwrap();
    assert_eq!((induced.nodes, induced.edges), (vec![2, 5, 3], vec![5, 1]));
    assert_eq!(induced.graph, graph(&[12, 15, 13], &[(2, 0, 6), (2, 0, 2)]));
    let near = whole.k_hop(&[0], 2).unwrap();
    assert_eq!(near.graph, graph(&[10, 11, 12], &[(1, 0, 4), (2, 1, 3), (0, 2, 5)]));
    assert_eq!(whole.k_hop(&[1], usize::MAX).unwrap().nodes, [1, 2, 3, 0, 4]);
}

#[test]
fn joined_graphs_are_numbered_one_after_another() {
    let parts = [graph(&[1, 2], &[(0, 1, 1), (1, 0, 2)]), graph(&[], &[]), graph(&[3, 4], &[(0, 1, 3), (1, 1, 4)])];
    assert_eq!(Graph::join(&parts).unwrap(), graph(&[1, 2, 3, 4], &[(0, 1, 1), (1, 0, 2), (2, 3, 3), (3, 3, 4)]));
    assert_error(Graph::join([&parts[0], &parts[2].clone().without_weights()]), "graph 1 has");
    assert_error(Graph::join([]), "there are no graphs");
}

fn purchases(users: usize, items: usize, ends: [Vec<u32>; 2]) -> Graph {
    let (users, items, [senders, receivers]) = (NodeSet::new("user", users), NodeSet::new("item", items), ends);
    let bought = EdgeSet::new("bought", (&users, senders), (&items, &receivers)).unwrap();
    Graph::from_sets(vec![users, items], vec![bought]).unwrap()
}

#[test]
fn each_kind_of_node_is_numbered_by_itself() {
    let part = purchases(1, 3, [vec![0, 0], vec![0, 2]]);
    assert_eq!(Graph::join([&part, &part]).unwrap(), purchases(2, 6, [vec![0, 0, 1, 1], vec![0, 2, 3, 5]]));
    assert_eq!(part.edge_set("bought").unwrap().degrees()[0].own, None);
    assert_error(part.node_set("shop"), r#"no set is named "shop"; the sets are ["user", "item"]"#);
    assert_error(part.with_weights(vec![1.0; 2]), "has 2 sets of nodes and 1 of edges");
}

#[test]
fn degrees_sum_the_neighbours_and_keep_the_last_loop() {
    let graph = graph(&[0; 2], &[(0, 0, 5), (1, 0, 1), (0, 0, 7), (1, 0, 2)]);
    let degrees = graph.edges().degrees().iter().map(|degree| (degree.neighbors, degree.own));
    assert_eq!(Vec::from_iter(degrees), [(3.0, Some(7.0)), (0.0, None)]);
}

#[test]
fn what_does_not_fit_is_refused() {
    let pair = || Graph::new(vec![0, 1], &[1, 0], 2).unwrap();
    assert_error(Graph::new(vec![0, 3], &[0, 0], 3), "Graph::new: `senders` holds 3 at position 1, outside 0..3");
    assert_error(Graph::new(vec![0], &[], 3), "`receivers` has 0 entries; expected 1");
    assert_error(Graph::new(vec![], &[], usize::MAX), "past the limit");
    assert_error(pair().with_weights(vec![1.0, f32::NAN]), "Graph::with_weights: `weights` holds NaN at position 1");
    assert_error(pair().with_times(&[1]), "one for each edge");
    assert_error(pair().with_edge_features(column([1])), "one for each edge");
    assert_error(pair().with_features(column([1])), "one for each node");
    assert_error(pair().map_features(|_| column([1])), "expected 2");
    assert_error(pair().k_hop(&[5], 1), "`seeds` holds 5");
    assert_error(pair().select_edges(&[2]), "`ids` holds 2");
    let (nodes, edges) = (pair().node_sets().to_vec(), pair().edge_sets().to_vec());
    assert_error(Graph::from_sets(vec![NodeSet::new("nodes", 3)], edges), "need a set of 2 nodes named `nodes`");
    assert_error(Graph::from_sets([nodes.clone(), nodes].concat(), Vec::new()), "two sets are named `nodes`");
}
