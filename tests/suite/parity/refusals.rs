//! Bad arguments that the case format cannot express.

use anyhow::Result;
use burn::tensor::{DType, Device, Int, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;

use crate::skips::has;
use crate::support::{ids, refuses};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        mixed_dtypes,
        mixed_devices,
        wide_indices,
        sizes_past_a_limit,
        plain_arguments,
        shapes_on_edges,
        searches
    );
}

fn ones<const D: usize>(shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::ones(shape, device)
}

fn mixed_dtypes(_: Target, device: &Device) -> Result<()> {
    let of = |dtype| Tensor::<1, Int>::from_data([1], (device, dtype));
    refuses(index_add(of(DType::I32), 0, ids(&[0], device), of(DType::U32), 1.0), "like the other values");
    refuses(index_select(of(DType::U32), 0, ids(&[0], device)), "i32 or i64");
    Ok(())
}

fn mixed_devices(target: Target, device: &Device) -> Result<()> {
    let other = if target == Target::Flex { Target::Ndarray } else { Target::Flex }.device()?;
    let (index, x) = (ids(&[0], device), ones([1, 1], device));
    let edges = Edges::new(index.clone(), index.clone(), 1)?;
    refuses(scatter_reduce(x.clone(), 0, ids(&[0], &other), 1, Reduce::Sum), "`index` is on device");
    refuses(index_add(x.clone(), 0, index.clone(), ones([1, 1], &other), 1.0), "`src` is on device");
    refuses(sparse_cross_entropy(x, ids(&[0], &other)), "`labels` is on device");
    refuses(edges.propagate(ones([1, 1], &other), Reduce::Sum), "`x` is on device");
    refuses(Edges::concat([&edges, &edges.to_device(&other)?]), "`parts` is on device");

    let plain = device.clone().autodiff();
    let checkpointed = plain.clone().gradient_checkpointing();
    refuses(index_add(ones([1], &plain), 0, index, ones([1], &checkpointed), 1.0), "checkpointing");
    Ok(())
}

fn wide_indices(_: Target, device: &Device) -> Result<()> {
    let select = |index| index_select(ones([3], device), 0, index);
    refuses(select(Tensor::from_data([1, u32::MAX], (device, DType::U32))), "4294967295 at position 1");
    let mut long = vec![0; 200_000];
    (long[70_001], long[150_000]) = (3, 4);
    refuses(select(ids(&long, device)), "3 at position 70001");
    if has(device, DType::U64) {
        refuses(select(Tensor::from_data([(1i64 << 32) + 1], (device, DType::I64))), "4294967297");
        refuses(select(Tensor::from_data([u64::MAX], (device, DType::U64))), "18446744073709551615");
    }
    Ok(())
}

fn sizes_past_a_limit(target: Target, device: &Device) -> Result<()> {
    let scatter = |width, size| scatter_reduce(ones([1, width], device), 0, ids(&[0], device), size, Reduce::Sum);
    refuses(scatter(2, usize::MAX), &usize::MAX.to_string());
    refuses(scatter(1, 1 << 31), "2147483646 positions");
    refuses(Segments::from_offsets(&[0, 1 << 40], device), "limit");
    match target {
        // A client cannot know its server's memory.
        Target::Remote | Target::Tile => {}
        // Under WebGPU's limits, more slots would be refused for their own sake.
        Target::Wgpu => refuses(scatter(1 << 22, 1 << 22), "bytes in one buffer"),
        // 256 TiB.
        _ => refuses(scatter(1 << 22, 1 << 24), "memory"),
    }
    Ok(())
}

fn plain_arguments(_: Target, device: &Device) -> Result<()> {
    let index = ids(&[0], device);
    for alpha in [0.5, f64::NAN, 1e30] {
        refuses(index_add(index.clone(), 0, index.clone(), index.clone(), alpha), "whole");
    }
    for probability in [-0.1, 1.5, f64::NAN] {
        refuses(dropout(ones([1], device), probability), &probability.to_string());
    }
    refuses(index_select(ones([1], device), -2, index.clone()), "dim -2");
    refuses(Segments::from_offsets(&[], device), "first entry of 0");
    refuses(Segments::from_offsets(&[1, 2], device), "[1]");
    refuses(Segments::from_offsets(&[0, 7, 5], device), "sorted");
    refuses(Edges::concat([]), "at least one");
    refuses(Edges::new(index.clone(), index, 1)?.propagate(ones([1, 1], device), Reduce::Prod), "Prod");
    Ok(())
}

fn shapes_on_edges(_: Target, device: &Device) -> Result<()> {
    let edges = Edges::bipartite(ids(&[0, 1], device), ids(&[2, 2], device), 2, 3)?;
    refuses(edges.propagate(ones([3, 4], device), Reduce::Sum), "[2, 4]");
    refuses(edges.propagate(ones([2], device), Reduce::Sum), "rank 1");
    refuses(edges.propagate_weighted(ones([2, 4], device), ones([5], device), Reduce::Sum), "[5]");
    refuses(edges.propagate_weighted(ones([2, 4], device), ones([2, 4], device), Reduce::Sum), "rank 2");
    refuses(edges.propagate_weighted(ones([2, 4, 1], device), ones([2, 3], device), Reduce::Sum), "[2, 4]");
    refuses(edges.edge_dot::<2, 1>(ones([2, 4], device), ones([3, 5], device)), "[3, 4]");
    refuses(edges.edge_dot::<2, 2>(ones([2, 4], device), ones([3, 4], device)), "rank 2");
    refuses(edges.receivers().select(ones([2], device), 0), "[3]");
    refuses(edges.receivers().add(ones([4], device), 0, ones([2], device), 1.0), "`base`");
    Ok(())
}

fn searches(target: Target, device: &Device) -> Result<()> {
    let x = ones([2, 3], device);
    refuses(nearest((x.clone(), [0]), x.clone()), "`batch_x` has shape [1]");
    refuses(knn(x.clone(), ones([0, 3], device), 1), "`y` is empty");
    refuses(chamfer_loss(ones([0, 3], device), x.clone()), "`x` is empty");
    refuses(knn(x.clone(), x.clone(), usize::MAX), "limit");
    refuses(radius(x.clone(), x.clone(), -0.5, 1), "-0.5");
    refuses(radius_graph(x.clone(), f64::NAN, 1, SelfLoops::Exclude), "NaN");
    refuses(farthest_points(x, Sample::Ratio(1.5), Start::First), "1.5");
    refuses(
        farthest_points(Tensor::<1>::from_data([0.0, f32::NEG_INFINITY], device), 1, Start::First),
        "-inf in row 1",
    );
    if has(device, DType::F64) {
        let points = |far: f64| Tensor::<1>::from_data([far, 0.0], (device, DType::F64));
        assert_eq!(nearest(points(1e308), points(1e308))?.try_into_vec_as::<i64>()?, [0, 1]);
        refuses(nearest(points(0.0), points(f64::INFINITY)), "finite");
    }
    if target == Target::Wgpu {
        refuses(nearest(ones([1, 40_000], device), ones([1, 40_000], device)), "32768 coordinates");
    }
    Ok(())
}
