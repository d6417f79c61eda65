use burn::tensor::DType::{F32, F64};
use burn_scatter::{Edges, Result};
use burn_scatter_gnn::{
    EdgeConvConfig, Features, GatConvConfig, GatGraph, GcnGraph, GinConvConfig, MlpConfig, SageConvConfig,
    SparseFeatures,
};

use crate::gcn::layer;
use crate::{assert_refused, device, edges, ids, varied};

fn sparse(rows: &[usize], columns: &[usize]) -> Result<SparseFeatures> {
    SparseFeatures::new(ids(rows.to_vec()), ids(columns.to_vec()), varied([2], F32), [2, 3])
}

fn graph() -> GcnGraph {
    GcnGraph::new(&edges(&[(0, 1)], 2)).unwrap()
}

#[test]
fn sparse_features_name_the_bad_argument() {
    assert_refused(sparse(&[0, 2], &[0, 2]), "SparseFeatures::new: `row_ids` holds 2 at position 1");
    assert_refused(sparse(&[0, 1], &[3, 2]), "SparseFeatures::new: `column_ids` holds 3 at position 0");
    assert_refused(sparse(&[0], &[0, 2]), "SparseFeatures::new: `row_ids` has shape [1]");

    let features = sparse(&[0, 1], &[0, 2]).unwrap();
    assert_refused(features.matmul(varied([2, 4], F32)), "SparseFeatures::matmul: `weight` has shape [2, 4]");
    assert_refused(features.matmul(varied([3, 4], F64)), "SparseFeatures::matmul: `weight` has dtype f64");
    assert_refused(Features::from(features).dropout(1.5), "dropout: `probability` is 1.5");
}

#[test]
fn graphs_name_the_bad_argument() {
    let bipartite = Edges::bipartite(ids([0]), ids([2]), 1, 3).unwrap();
    assert_refused(GcnGraph::new(&bipartite), "GcnGraph::new: `edges` is from 1 nodes to 3");
    assert_refused(GatGraph::new(&bipartite), "GatGraph::new: `edges` is from 1 nodes to 3");
    let weighted = GcnGraph::weighted(&edges(&[(0, 1)], 2), varied([2], F32));
    assert_refused(weighted, "GcnGraph::weighted: `weights` has shape [2]; expected [1]");
}

#[test]
#[should_panic(expected = "GcnConv::forward: `features` has shape [3, 3]; expected [2, 3]")]
fn the_layer_refuses_another_number_of_nodes() {
    layer(3, 1, F32).forward(varied([3, 3], F32), &graph());
}

#[test]
#[should_panic(expected = "GcnConv::forward: `features` has shape [2, 3]; expected [2, 4]")]
fn the_layer_refuses_another_width() {
    layer(4, 1, F32).forward(sparse(&[0, 1], &[0, 2]).unwrap(), &graph());
}

#[test]
#[should_panic(expected = "GcnConv::forward: `features` has dtype f64; expected f32")]
fn the_layer_refuses_another_dtype() {
    layer(3, 1, F32).forward(varied([2, 3], F64), &graph());
}

#[test]
#[should_panic(expected = "SageConv::forward_bipartite: `receivers` has shape [2, 3]; expected [2, 5]")]
fn sage_names_the_bad_side() {
    let layer = SageConvConfig::new(3, 4).with_d_receiver(Some(5)).init(&device());
    layer.forward_bipartite(varied([2, 3], F32), varied([2, 3], F32), &edges(&[(0, 1)], 2));
}

#[test]
#[should_panic(expected = "GatConv::forward: `graph` is from 2 nodes to 3")]
fn gat_refuses_one_set_of_features_for_two_sets_of_nodes() {
    let graph = GatGraph::as_given(&Edges::bipartite(ids([0]), ids([2]), 2, 3).unwrap());
    GatConvConfig::new(3, 4).init(&device()).forward(varied([2, 3], F32), &graph);
}

#[test]
#[should_panic(expected = "GinConv::forward: `features` has shape [1, 3]; expected [2, 3]")]
fn gin_does_not_broadcast_one_node() {
    let layer = GinConvConfig::new().init(MlpConfig::new(vec![3, 2]).init(&device()), &device());
    layer.forward(varied([1, 3], F32), &edges(&[(0, 1)], 2));
}

#[test]
#[should_panic(expected = "EdgeConv::forward_bipartite: `receivers` has shape [2, 1]; expected [2, 3]")]
fn edge_conv_does_not_broadcast_one_feature() {
    let layer = EdgeConvConfig::new().init(MlpConfig::new(vec![6, 2]).init(&device()));
    layer.forward_bipartite(varied([2, 3], F32), varied([2, 1], F32), &edges(&[(0, 1)], 2));
}
