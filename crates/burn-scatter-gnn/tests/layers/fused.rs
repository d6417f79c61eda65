//! f32 takes the fused CPU kernels, and f64 takes Burn's operations.

use burn::module::{Param, RunningState};
use burn::tensor::{DType, Device, Tensor};
use burn_scatter_gnn::{Mlp, MlpConfig, Network, elu, leaky_relu};

use crate::{assert_close, device, varied};

/// The output, the running statistics and every gradient of one training step, flattened.
fn step(rows: usize, sizes: [usize; 3], dtype: DType, device: &Device) -> Vec<Tensor<1>> {
    fn signed<const D: usize>(shape: [usize; D], dtype: DType, device: &Device) -> Tensor<D> {
        // Both types start from the values that f32 holds.
        let values = (varied(shape, DType::F32) - 1.5).into_data();
        Tensor::from_data(values, (device, dtype))
    }
    let mut network: Mlp = MlpConfig::new(sizes.into()).with_batch_norm(true).init(device);
    for (linear, sizes) in network.lins.iter_mut().zip(sizes.windows(2)) {
        linear.weight = Param::from_tensor(signed([sizes[0], sizes[1]], dtype, device) / sizes[0] as f64);
        linear.bias = Some(Param::from_tensor(signed([sizes[1]], dtype, device)));
    }
    let (norm, hidden) = (&mut network.norms[0], || signed([sizes[1]], dtype, device));
    (norm.gamma, norm.beta) = (Param::from_tensor(hidden() + 0.25), Param::from_tensor(hidden() / 3.0));
    (norm.running_mean, norm.running_var) = (RunningState::new(hidden()), RunningState::new(hidden() + 2.0));

    let x = signed([rows, sizes[0]], dtype, device).require_grad();
    // The activation gets a view that is not in row-major order.
    let out = elu(network.forward(x.clone()).transpose()).transpose();
    let out = leaky_relu(out, 0.2);
    let gradients = (out.clone() * signed([rows, sizes[2]], dtype, device)).mean().backward();

    let norm = &network.norms[0];
    let matrices = [x, network.lins[0].weight.val(), network.lins[1].weight.val()];
    let vectors = [&norm.gamma, &norm.beta].into_iter().chain(network.lins.iter().flat_map(|linear| &linear.bias));
    [out.flatten(0, 1), norm.running_mean.value_sync(), norm.running_var.value_sync()]
        .into_iter()
        .chain(matrices.iter().map(|matrix| matrix.grad(&gradients).unwrap().flatten(0, 1)))
        .chain(vectors.map(|vector| vector.val().grad(&gradients).unwrap()))
        .collect()
}

#[test]
fn a_step_in_f32_equals_one_in_f64() {
    let recomputing = device().gradient_checkpointing();
    // With one input, normalisation would cancel all but the last digits of the first weight's gradient.
    let shapes = [(9, [2, 1, 1]), (13, [3, 7, 2]), (257, [16, 33, 17]), (600, [70, 64, 65]), (5000, [3, 32, 32])];
    for ((rows, sizes), device) in
        shapes.into_iter().flat_map(|shape| [(shape, device()), (shape, recomputing.clone())])
    {
        let [narrow, wide] = [DType::F32, DType::F64].map(|dtype| step(rows, sizes, dtype, &device));
        assert_eq!(narrow.len(), 10);
        let largest = |tensor: &Tensor<1>| tensor.clone().abs().max().into_scalar::<f64>();
        // Normalisation cancels the first bias, whose gradient is a sum of terms like those of beta's.
        let [beta, first_bias] = [7, 8];
        assert!(largest(&wide[first_bias]) < 1e-12 * largest(&wide[beta]));
        for (at, narrow) in narrow.into_iter().enumerate() {
            let unit = largest(&wide[if at == first_bias { beta } else { at }]);
            assert_close(narrow.cast(DType::F64) / unit, wide[at].clone() / unit, 1e-4);
        }
    }
}

#[test]
fn the_threads_do_not_change_a_bit() {
    let bits = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let tensors = pool.install(|| step(5000, [8, 32, 16], DType::F32, &device()));
        tensors.into_iter().map(|tensor| tensor.into_data().as_bytes().to_vec()).collect::<Vec<_>>()
    };
    assert!(bits(1) == bits(3));
}

#[test]
fn nan_passes_every_activation() {
    let nan = || Tensor::<1>::from_data([f32::NAN], &device());
    for out in [elu(nan()), leaky_relu(nan(), 0.2), leaky_relu(nan(), 0.0)] {
        assert!(out.into_scalar::<f32>().is_nan());
    }
}
