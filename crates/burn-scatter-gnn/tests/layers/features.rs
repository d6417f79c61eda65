use burn::tensor::DType::F32;
use burn::tensor::{Device, Tensor};
use burn_scatter_gnn::{Features, GcnGraph, SparseFeatures};

use crate::gcn::layer;
use crate::{assert_close, device, edges, ids, varied};

#[test]
fn sparse_features_give_the_outputs_and_gradients_of_dense_ones() {
    let (layer, graph) = (layer(4, 2, F32), GcnGraph::new(&edges(&[(0, 1), (2, 1), (1, 0)], 3)).unwrap());
    let evaluate = |features: Features| {
        let output = layer.forward(features, &graph);
        (output.clone(), (output * varied([3, 2], F32)).sum().backward())
    };
    // Unsorted, with an empty row, an empty column and a repeated position.
    let values = Tensor::from_data([1.0, 2.0, 3.0, 4.0], &device()).require_grad();
    let sparse = SparseFeatures::new(ids([2, 0, 2, 0]), ids([3, 1, 3, 0]), values.clone(), [3, 4]).unwrap();
    let dense = Tensor::from_data([[4.0, 2.0, 0.0, 0.0], [0.0; 4], [0.0, 0.0, 0.0, 4.0]], &device()).require_grad();

    let (output, gradients) = evaluate(sparse.to_device(&Device::flex()).unwrap().into());
    let (expected, dense_gradients) = evaluate(dense.clone().into());
    assert_close(output, expected, 1e-5);
    assert_close(layer.weight.grad(&gradients).unwrap(), layer.weight.grad(&dense_gradients).unwrap(), 1e-5);
    let at_entries = dense.grad(&dense_gradients).unwrap().flatten::<1>(0, 1).select(0, ids([11, 1, 11, 0]));
    assert_close(values.grad(&gradients).unwrap(), at_entries, 1e-5);
}

#[test]
fn dropout_zeroes_some_stored_values_and_scales_the_rest() {
    const ROWS: usize = 2000;
    let ones = Tensor::<1>::ones([ROWS], &device());
    let sparse = SparseFeatures::new(ids(0..ROWS), ids([0; ROWS]), ones.clone(), [ROWS, 1]).unwrap();
    for features in [Features::from(sparse), Features::from(ones.reshape([ROWS, 1]))] {
        let column = match features.dropout(0.75).unwrap() {
            Features::Dense(dense) => dense,
            Features::Sparse(sparse) => sparse.matmul(Tensor::ones([1, 1], &device())).unwrap(),
            other => panic!("{other:?}"),
        };
        let values = column.try_into_vec_as::<f32>().unwrap();
        assert!(values.iter().all(|value| [0.0, 4.0].contains(value)));
        let kept = values.iter().filter(|&&value| value != 0.0).count();
        assert!((350..650).contains(&kept), "{kept}");
    }
}
