//! The limits of a GPU adapter: few bindings, small buffers, loops that it ends in silence, and fusion.

use std::sync::LazyLock;

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::tensor::wgpu::wgpu::Limits;
use burn::tensor::{DType, Device, Int, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::gpu::Api;
use burn_scatter_tests::reference::{Graph, Grid, Random, Scatter};
use burn_scatter_tests::{Outcome, Target, Variants, gpu, run_case};

use crate::support::{floats, ids, read, refuses};
use crate::{Suite, tests};

const BUFFER: u64 = 1 << 20;

/// WebGPU's guarantees, but for a smaller buffer.
static SMALL: LazyLock<Device> = LazyLock::new(|| {
    gpu::limited(Limits { max_storage_buffer_binding_size: BUFFER, ..Limits::default() }).expect("there is an adapter")
});

pub fn add(suite: &mut Suite) {
    tests!(suite, the_device_is_described, a_slot_of_four_levels, a_large_cloud_is_searched);
    let reason = (Api::chosen().unlimited() != Api::Wgpu).then_some("limits can be lowered only for WGSL");
    suite.unless(reason, |suite| {
        tests!(
            suite,
            the_kernels_with_most_inputs_fit_eight_bindings,
            a_tree_larger_than_a_buffer_is_built_in_parts,
            inputs_that_cannot_share_a_buffer_are_refused,
            items_that_fit_only_in_f16_are_ranked,
        );
    });
    // Burn's fusion misreads a transposed tensor with a dim of one, in a kernel that has two results.
    for reduction in ["prod", "max", "mean", "softmax", "log_softmax", "logsumexp", "var", "std"] {
        for dtype in ["f16", "f32"] {
            let rows = Scatter::rows(reduction, 4, 0, 4);
            let scatter = Scatter { dtype, shape: vec![1, 4, 4], dim: 1, base: Some(true), ..rows };
            let is_statistic = !["prod", "max", "mean"].contains(&reduction);
            suite.case(format!("adapters::transposed_with_a_dim_of_one::{reduction}::{dtype}"), move || {
                if is_statistic { scatter.statistic_case() } else { scatter.case() }
            });
        }
    }
}

/// So that a report says what it was made on.
fn the_device_is_described(_: Target, device: &Device) -> Result<()> {
    println!("\n{}", Api::chosen().describe()?);
    assert_eq!(read(Tensor::<1>::ones([1], device) * 2.0), [2.0]);
    Ok(())
}

fn the_kernels_with_most_inputs_fit_eight_bindings(_: Target, _: &Device) -> Result<()> {
    let graph = Graph { dtype: "f32", nodes: [50, 40], edges: 600, features: vec![2, 4], hub_percent: 50, seed: 2 };
    let grid = Grid { dtype: "f32", clouds: vec![[9, 2_100]], width: 3, steps: 9, centre: 0.0, seed: 1 };
    for case in [graph.propagate("max", 2), grid.knn(3, None), grid.farthest_points(3)] {
        assert_eq!(run_case(&case, "f32", Variants::All, &SMALL)?, Outcome::Passed);
    }
    let attend = |device: &Device| -> Result<Vec<f64>> {
        let [senders, receivers] = [1, 2].map(|seed| ids(&Random::new(seed).slots(200, 9, 0), device));
        let (on, mut random) = (device.clone().autodiff(), Random::new(3));
        let mut draw = |rows| floats(random.multiples(rows * 8, 100, 0.01), [rows, 2, 4], DType::F32, &on);
        let (x, options) = (draw(9).require_grad(), Attention::additive(draw(1).squeeze_dim(0), 0.2));
        let edges = Edges::new(senders, receivers, 9)?;
        let out = edges.attend(draw(9), x.clone(), draw(9), options.with_edge_rows(draw(200)))?;
        Ok([read(x.grad(&out.clone().backward()).unwrap()), read(out)].concat())
    };
    assert_abs_diff_eq!(attend(&SMALL)?[..], attend(&Device::flex())?[..], epsilon = 1e-5);
    Ok(())
}

/// The tree's 475 nodes of 1,000 columns are nearly two buffers.
fn a_tree_larger_than_a_buffer_is_built_in_parts(_: Target, _: &Device) -> Result<()> {
    let sums = |device: &Device| -> Result<Vec<f64>> {
        let [senders, receivers] = [1, 2].map(|seed| ids(&Random::new(seed).slots(30_000, 20, 50), device));
        let x = floats(Random::new(3).multiples(20_000, 9, 1.0), [20, 1_000], DType::F32, device);
        Ok(read(Edges::new(senders, receivers, 20)?.propagate(x, Reduce::Sum)?))
    };
    assert!(sums(&SMALL)? == sums(&Device::flex())?);
    Ok(())
}

fn inputs_that_cannot_share_a_buffer_are_refused(_: Target, _: &Device) -> Result<()> {
    let edges = Edges::new(ids(&[0], &SMALL), ids(&[0], &SMALL), 1)?;
    let x = Tensor::<2>::zeros([1, BUFFER as usize / 8], &*SMALL);
    refuses(edges.propagate(x, Reduce::Sum), "binds so few buffers");
    Ok(())
}

fn items_that_fit_only_in_f16_are_ranked(_: Target, _: &Device) -> Result<()> {
    let mut values = vec![0.0; BUFFER as usize / 2];
    values[16 * 5_000 + 1] = 3.0;
    let items = floats(values, [BUFFER as usize / 32, 16], DType::F16, &SMALL);
    let top = top_k_by_inner_product(floats(vec![2.0; 16], [1, 16], DType::F16, &SMALL), items, 2, None)?;
    assert_eq!([read(top.index), read(top.scores)], [[5_000.0, 0.0], [6.0, 0.0]]);
    Ok(())
}

/// No batch vector is read first, so these kernels are reached even with the driver of `scripts/check-nvrtc`.
fn a_large_cloud_is_searched(_: Target, device: &Device) -> Result<()> {
    let search = |device: &Device| -> Result<_> {
        let points = floats(Random::new(1).multiples(3 * 9_000, 99, 1.0), [9_000, 3], DType::F32, device);
        let top = top_k_by_inner_product(points.clone().narrow(0, 0, 9), points.clone(), 4, None)?;
        let picks = farthest_points(points.clone(), 40, Start::First)?;
        Ok([read(top.index), read(picks), read(knn(points.clone().narrow(0, 0, 9), points, 4)?.index())])
    };
    assert_eq!(search(device)?, search(&Device::flex())?);
    Ok(())
}

fn a_slot_of_four_levels(_: Target, _: &Device) -> Result<()> {
    let (device, rows) = (Api::chosen().unlimited().device()?, (1 << 24) + (1 << 18) + 4_200);
    let segments = Segments::from_offsets(&[0, rows - 3, rows], &device)?;
    assert_eq!(
        read(segments.reduce(Tensor::<1, Int>::ones([rows], &device), 0, Reduce::Sum)?),
        [rows as f64 - 3.0, 3.0]
    );
    Ok(())
}
