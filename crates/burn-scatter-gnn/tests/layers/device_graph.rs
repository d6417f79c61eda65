//! From a graph in main memory to one on a device.

use burn::tensor::DType::F32;
use burn::tensor::Tensor;
use burn_scatter_gnn::*;

use crate::{assert_close, assert_refused, device, pairs, varied};

#[test]
fn edges_keep_their_order_and_what_they_carry() {
    for receivers in [[0, 1, 1], [1, 0, 1]] {
        let mut entries = SparseRows::default();
        [vec![(2, 7.0)], vec![]].into_iter().for_each(|row| entries.push(row));
        let graph = Graph::new(vec![1, 0, 1], &receivers, 2).unwrap().with_weights(vec![1.0, 2.0, 3.0]).unwrap();
        let graph = graph.with_edge_features(Table::dense(vec![4.0, 5.0, 6.0], 1).unwrap()).unwrap();
        let graph =
            DeviceGraph::new(graph.with_features(Table::sparse(entries, 3).unwrap()).unwrap(), &device()).unwrap();

        let ends = [1, 0, 1].into_iter().zip(receivers.map(|node| node as i32));
        assert_eq!(pairs(graph.edges().edges()), Vec::from_iter(ends));
        assert_eq!(graph.edges().weights().unwrap().try_into_vec_as::<f32>().unwrap(), [1.0, 2.0, 3.0]);
        assert_eq!(graph.edges().features().unwrap().try_into_vec_as::<f32>().unwrap(), [4.0, 5.0, 6.0]);
        assert!(matches!(graph.features(), Features::Sparse(_)));
        let expected = Tensor::from_data([[0.0, 0.0, 7.0], [0.0; 3]], &device());
        assert_close(graph.features().into_dense().unwrap(), expected, 0.0);
    }
}

#[test]
fn two_kinds_of_node_are_not_taken_for_one_though_they_are_as_many() {
    let features = |width| Table::dense(varied([2, width], F32).try_into_vec_as().unwrap(), width).unwrap();
    let [users, items] =
        [("user", 3), ("item", 5)].map(|(name, width)| NodeSet::new(name, 2).with_features(features(width)).unwrap());
    let bought = EdgeSet::new("bought", (&users, vec![0]), (&items, &[0])).unwrap();
    let graph = DeviceGraph::new(Graph::from_sets(vec![users, items], vec![bought]).unwrap(), &device()).unwrap();
    let ([users, items], bought) = (["user", "item"].map(|name| graph.node_set(name).unwrap()), graph.edges());

    let layer = GatConvConfig::new(3, 4).with_d_receiver(Some(5)).init(&device());
    let expected = layer.forward_bipartite(users.clone(), items.clone(), &GatGraph::as_given(bought.edges())).0;
    assert_close(layer.convolve(users.clone(), Some(items), bought).unwrap(), expected, 0.0);
    assert_refused(layer.convolve(users, None, bought), "GatConv::convolve: `receivers` is missing");
    assert_refused(bought.with_self_loops(), "EdgeList::with_self_loops: `edges` is between two sets");
    assert_refused(graph.edge_set("sold"), r#"DeviceGraph::edge_set: `name` is "sold"; expected one of ["bought"]"#);
}
