use burn::tensor::DType::F32;
use burn::tensor::Tensor;
use burn_scatter_gnn::{Aggregation, GlobalPoolConfig, GraphBatch, HostGraph};

use crate::{assert_close, assert_refused, device, edges, pairs, varied};

#[test]
fn both_ways_of_batching_renumber_nodes_and_keep_empty_graphs() {
    let (empty, pair, triple) = (edges(&[], 0), edges(&[(0, 1)], 2), edges(&[(2, 0), (1, 1)], 3));
    let column = |values: &[f32]| Tensor::<1>::from_data(values, &device()).unsqueeze_dim(1);
    let (no_rows, two, three) = (Tensor::zeros([0, 1], &device()), [1.0, 2.0], [3.0, 4.0, 5.0]);
    let on_device = [(no_rows.clone(), &empty), (column(&two), &pair), (column(&three), &triple), (no_rows, &empty)];
    let none = HostGraph::new(&[], &[], &[]);
    let on_host = [none, HostGraph::new(&two, &[0], &[1]), HostGraph::new(&three, &[2, 1], &[0, 1]), none];

    for batch in [GraphBatch::new(on_device).unwrap(), GraphBatch::from_host(on_host, 1, &device()).unwrap()] {
        assert_eq!(pairs(&batch.edges), [(0, 1), (4, 2), (3, 3)]);
        let sums = GlobalPoolConfig::new(Aggregation::Sum).init().forward(batch.features, &batch.graphs);
        assert_close(sums, column(&[0.0, 3.0, 12.0, 0.0]), 0.0);
    }
}

#[test]
fn bad_graphs_are_named() {
    let fine = HostGraph::new(&[1.0; 4], &[0], &[1]);
    for (bad, found) in [
        (HostGraph::new(&[1.0; 3], &[], &[]), "3 feature values"),
        (HostGraph::new(&[1.0; 2], &[0], &[]), "1 senders and 0 receivers"),
        // In the batch, this would be a node of the next graph.
        (HostGraph::new(&[1.0; 2], &[0], &[1]), "an edge at node 1"),
    ] {
        let start = format!("GraphBatch::from_host: `graphs` is a list whose graph 1 has {found}");
        assert_refused(GraphBatch::from_host([fine, bad, fine], 2, &device()), &start);
    }
    let pair = edges(&[], 2);
    assert_refused(GraphBatch::new([]), "GraphBatch::new: `graphs` is empty");
    let widths = [(varied([2, 3], F32), &pair), (varied([2, 4], F32), &pair)];
    assert_refused(GraphBatch::new(widths), "GraphBatch::new: `graphs` has shape [2, 4]; expected [2, 3]");
}

#[test]
fn edge_features_stay_with_their_edges() {
    let path = HostGraph::new(&[0.0; 3], &[2, 0], &[1, 1]).with_edge_features(&[21.0, -21.0, 1.0, -1.0], 2);
    let single = HostGraph::new(&[0.0], &[], &[]).with_edge_features(&[], 2);
    let batch = |graphs: &[HostGraph]| GraphBatch::from_host(graphs.iter().copied(), 1, &device());
    let parts = [path, single, path].map(|graph| batch(&[graph]).unwrap());
    let parts = parts.iter().map(|part| (part.features.clone(), &part.edges, part.edge_features.clone().unwrap()));
    for joined in [batch(&[path, single, path]).unwrap(), GraphBatch::with_edge_features(parts).unwrap()] {
        assert_eq!(crate::pairs(&joined.edges), [(2, 1), (0, 1), (6, 5), (4, 5)]);
        assert_eq!(joined.edge_features.unwrap().try_into_vec_as::<f32>().unwrap(), [21.0, -21.0, 1.0, -1.0].repeat(2));
    }
    let start = "GraphBatch::from_host: `graphs` is a list whose graph 1 has";
    assert_refused(batch(&[path, HostGraph::new(&[0.0], &[], &[])]), &format!("{start} no edge features; expected 2"));
    assert_refused(batch(&[path, path.with_edge_features(&[1.0], 2)]), &format!("{start} 1 edge feature values"));
}
