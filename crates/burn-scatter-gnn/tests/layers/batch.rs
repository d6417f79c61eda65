use burn::tensor::DType::F32;
use burn::tensor::Tensor;
use burn_scatter_gnn::{Aggregation, GlobalPoolConfig, Graph, GraphBatch, NodeSet, Table};

use crate::{assert_close, assert_refused, device, edges, host_graph, pairs, varied};

#[test]
fn both_ways_of_batching_renumber_nodes_and_keep_empty_graphs() {
    let (empty, pair, triple) = (edges(&[], 0), edges(&[(0, 1)], 2), edges(&[(2, 0), (1, 1)], 3));
    let column = |values: &[f32]| Tensor::<1>::from_data(values, &device()).unsqueeze_dim(1);
    let (no_rows, two, three) = (Tensor::zeros([0, 1], &device()), [1.0, 2.0], [3.0, 4.0, 5.0]);
    let on_device = [(no_rows.clone(), &empty), (column(&two), &pair), (column(&three), &triple), (no_rows, &empty)];
    let none = host_graph(&[], &[], &[]);
    let on_host = [none.clone(), host_graph(&two, &[0], &[1]), host_graph(&three, &[2, 1], &[0, 1]), none];

    for batch in [GraphBatch::new(on_device).unwrap(), GraphBatch::from_host(&on_host, &device()).unwrap()] {
        assert_eq!(pairs(&batch.edges), [(0, 1), (4, 2), (3, 3)]);
        let sums = GlobalPoolConfig::new(Aggregation::Sum).init().forward(batch.features, &batch.graphs);
        assert_close(sums, column(&[0.0, 3.0, 12.0, 0.0]), 0.0);
    }
}

#[test]
fn bad_graphs_are_named() {
    let (fine, start) = (host_graph(&[1.0; 2], &[0], &[1]), "GraphBatch::from_host: `graphs` is a list in which");
    let wide = fine.clone().with_features(Table::dense(vec![1.0; 4], 2).unwrap()).unwrap();
    for bad in [wide, fine.clone().with_weights(vec![1.0]).unwrap()] {
        assert_refused(GraphBatch::from_host([&fine, &bad, &fine], &device()), &format!("{start} graph 1 has"));
    }
    let typed = Graph::from_sets(vec![NodeSet::new("a", 1), NodeSet::new("b", 1)], Vec::new()).unwrap();
    assert_refused(GraphBatch::from_host([&typed], &device()), &format!("{start} the graph has 2 sets of nodes"));
    assert_refused(GraphBatch::from_host([], &device()), &format!("{start} there are no graphs"));
    let pair = edges(&[], 2);
    assert_refused(GraphBatch::new([]), "GraphBatch::new: `graphs` is empty");
    let widths = [(varied([2, 3], F32), &pair), (varied([2, 4], F32), &pair)];
    assert_refused(GraphBatch::new(widths), "GraphBatch::new: `graphs` has shape [2, 4]; expected [2, 3]");
}

#[test]
fn edge_features_stay_with_their_edges() {
    let with_rows =
        |graph: Graph, rows: &[f32]| graph.with_edge_features(Table::dense(rows.into(), 2).unwrap()).unwrap();
    let path = &with_rows(host_graph(&[0.0; 3], &[2, 0], &[1, 1]), &[21.0, -21.0, 1.0, -1.0]);
    let single = &with_rows(host_graph(&[0.0], &[], &[]), &[]);
    let batch = |graphs: &[&Graph]| GraphBatch::from_host(graphs.iter().copied(), &device());
    let parts = [path, single, path].map(|graph| batch(&[graph]).unwrap());
    let parts = parts.iter().map(|part| (part.features.clone(), &part.edges, part.edge_features.clone().unwrap()));
    for joined in [batch(&[path, single, path]).unwrap(), GraphBatch::with_edge_features(parts).unwrap()] {
        assert_eq!(crate::pairs(&joined.edges), [(2, 1), (0, 1), (6, 5), (4, 5)]);
        assert_eq!(joined.edge_features.unwrap().try_into_vec_as::<f32>().unwrap(), [21.0, -21.0, 1.0, -1.0].repeat(2));
    }
    let without = host_graph(&[0.0], &[], &[]);
    assert_refused(batch(&[path, &without]), "GraphBatch::from_host: `graphs` is a list in which graph 1 has");
}

#[test]
fn weights_reach_the_list_of_edges() {
    let weighted = |weight| host_graph(&[0.0; 2], &[0], &[1]).with_weights(vec![weight]).unwrap();
    let batch = GraphBatch::from_host(&[weighted(2.0), weighted(3.0)], &device()).unwrap();
    assert_eq!(batch.edge_list().in_degrees().unwrap().try_into_vec_as::<f32>().unwrap(), [0.0, 2.0, 0.0, 3.0]);
}
