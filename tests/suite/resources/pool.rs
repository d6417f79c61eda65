//! The pool of outputs.

use burn::nn::BatchNormConfig;
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_scatter::dense::{Epilogue, activate, batch_norm, layer_norm, linear};
use burn_scatter::memory::{empty_pool, pooled_bytes, set_pool_limit};
use burn_scatter::prelude::*;

const NODES: usize = 3_000;
const WIDTH: usize = 20;

/// The bytes of many outputs and gradients, in which most slots are empty and some rows are masked.
fn results(scale: f32) -> Result<Vec<Vec<u8>>, burn_scatter::Error> {
    let device = Device::flex().autodiff();
    device.seed(1);
    let cycle = |period: usize, first: i32| {
        let ids = (0..NODES).map(|at| (at * 7 % period) as i32 + first).collect();
        Tensor::<1, Int>::from_data(TensorData::new(ids, [NODES]), &device)
    };
    let values = (0..NODES * WIDTH).map(|at| (at as f32).sin() * scale).collect();
    let x = Tensor::<2>::from_data(TensorData::new(values, [NODES, WIDTH]), &device).require_grad();
    let (edges, rows) = (Edges::new(cycle(900, 0), cycle(50, 5), NODES)?, || x.clone());
    let mut outputs = vec![
        scatter_softmax(rows(), 0, cycle(50, 5), NODES)?,
        index_add(rows(), 0, cycle(50, 5), rows(), 2.0)?,
        edges.senders().select(rows(), 0)?,
        dropout(rows(), 0.5)?,
        activate(rows(), Epilogue::ELU.with_dropout(0.5))?,
        linear(rows(), rows().narrow(0, 0, WIDTH), None, Epilogue::RELU)?,
        batch_norm(rows(), &BatchNormConfig::new(WIDTH).init(&device), Epilogue::RELU.with_dropout(0.5))?,
        layer_norm(rows(), Tensor::ones([WIDTH], &device), None, 1e-5, Epilogue::NONE)?,
        sparse_cross_entropy(rows(), cycle(WIDTH, MASKED_LABEL as i32))?.unsqueeze(),
    ];
    for reduce in [Reduce::Sum, Reduce::Mean, Reduce::Min, Reduce::Max, Reduce::Prod, Reduce::Assign] {
        outputs.push(scatter_reduce(rows(), 0, cycle(50, 5), NODES, reduce)?);
    }
    for reduce in [Reduce::Sum, Reduce::Mean, Reduce::Max] {
        outputs.push(edges.propagate(rows(), reduce)?);
        outputs.push(edges.propagate_weighted(rows(), edges.edge_dot::<2, 1>(rows(), rows())?, reduce)?);
    }
    let total = outputs.iter().map(|out| out.clone().square().sum()).reduce(Tensor::add).unwrap();
    outputs.push(x.grad(&total.backward()).unwrap());
    Ok(outputs.into_iter().map(|out| out.into_data().as_bytes().to_vec()).collect())
}

#[test]
fn buffers_are_reused_and_leak_no_old_values() -> Result<(), burn_scatter::Error> {
    crate::on_threads(2, reuse_buffers)
}

fn reuse_buffers() -> Result<(), burn_scatter::Error> {
    let fresh = results(1.0)?;
    assert_eq!(pooled_bytes(), 0);
    // In a debug build a buffer starts as NaN, whether it is fresh or not.
    assert!(fresh.iter().flat_map(|bytes| bytes.as_chunks().0).all(|&word| f32::from_ne_bytes(word).is_finite()));

    set_pool_limit(usize::MAX);
    results(-3.0)?;
    let kept = pooled_bytes();
    assert!(kept >= 20 * NODES * WIDTH * size_of::<f32>(), "{kept} bytes");
    assert!(results(1.0)? == fresh);
    assert_eq!(pooled_bytes(), kept);

    let out = activate(Tensor::<1>::ones([NODES * WIDTH], &Device::flex()).clone() * 2.0, Epilogue::RELU)?;
    let index = Tensor::<1, Int>::zeros([NODES * WIDTH], &out.device());
    let data = scatter_reduce(out, 0, index, NODES * WIDTH, Reduce::Max)?.into_data();
    assert_eq!(data.as_bytes().as_ptr().addr() % 64, 0);
    assert_eq!(data.try_into_vec::<f32>().unwrap()[..2], [2.0, 0.0]);

    set_pool_limit(kept / 2);
    assert!((1..=kept / 2).contains(&pooled_bytes()));
    empty_pool();
    assert_eq!(pooled_bytes(), 0);
    Ok(())
}
