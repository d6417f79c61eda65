//! Compares every operation and its gradient on wgpu with the same on Flex.
//!
//! `scripts/check-features` builds this in other feature sets, and passes the path that they should
//! take: `GPU` or `portable`.

use burn::tensor::{Device, DeviceKind, Int, Tensor, TensorData, Tolerance};
use burn_scatter::Result;
use burn_scatter::internal::portable_calls;
use burn_scatter::prelude::*;

const ROWS: usize = 300;

fn results(device: Device) -> Result<Vec<TensorData>> {
    let device = device.autodiff();
    let values = (0..ROWS * 4).map(|at| 1.0 + (at * 37 % 101) as f32 / 4096.0);
    let data = TensorData::new(values.collect(), [ROWS, 4]);
    let index = |step: usize, slots: usize| {
        let index = (0..ROWS).map(|row| (row * row * step % slots) as i32);
        Tensor::<1, Int>::from_data(TensorData::new(index.collect(), [ROWS]), &device)
    };
    let edges = Edges::new(index(7, ROWS), index(1, 3), ROWS)?;

    let mut results = Vec::new();
    let mut run = |operation: &dyn Fn(Tensor<2>) -> Result<Tensor<2>>| -> Result<()> {
        let x = Tensor::<2>::from_data(data.clone(), &device).require_grad();
        let out = operation(x.clone())?;
        let gradient = x.grad(&out.clone().backward()).expect("x is tracked");
        results.extend([out.into_data(), gradient.into_data()]);
        Ok(())
    };
    for reduce in [Reduce::Sum, Reduce::Mean, Reduce::Prod, Reduce::Min, Reduce::Max, Reduce::Assign] {
        run(&|x| scatter_reduce(x, 0, index(1, 3), 3, reduce))?;
        run(&|x| scatter_reduce_into(x.clone() * 2.0, 0, index(1, 3), x, reduce, Base::Include))?;
    }
    for reduce in [Reduce::Sum, Reduce::Mean, Reduce::Min, Reduce::Max] {
        run(&|x| edges.propagate_weighted(x.clone(), edges.edge_dot::<2, 1>(x.clone(), x)?, reduce))?;
    }
    run(&|x| Ok(scatter_arg(x, 0, index(1, 3), 3, Extremum::Max)?.0))?;
    run(&|x| index_add(x.clone(), 0, index(1, 3), index_select(x, 0, index(7, ROWS))?, 0.5))?;
    run(&|x| Ok(sparse_cross_entropy(update_scalar_in_rows(x, index(1, 4))?, index(3, 4))?.unsqueeze()))?;
    run(&|x| {
        knn(x.clone(), index_select(x.clone(), 0, farthest_points(x, 9, Start::First)?)?, 2)?.squared_distances()
    })?;
    run(&|x| dropout(x, 1.0))?;
    Ok(results)
}

fn main() -> Result<()> {
    let (actual, expected) = (results(Device::wgpu(DeviceKind::DefaultDevice))?, results(Device::flex())?);
    for (actual, expected) in actual.iter().zip(&expected) {
        actual.assert_approx_eq::<f32>(expected, Tolerance::rel_abs(1e-4, 1e-5));
    }
    let path = if portable_calls() > 0 { "portable" } else { "GPU" };
    assert_eq!(path, std::env::args().nth(1).as_deref().unwrap_or("GPU"));
    println!("{} tensors agree with Flex, on the {path} path", actual.len());
    Ok(())
}
