//! Sizes that reach the threaded paths, the splitting of hubs and the limits of a GPU's grid.

use anyhow::Result;
use burn::backend::Dispatch;
use burn::tensor::{DType, Device, Int, Tensor};
use burn_scatter::ops::NeighborOps;
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::{Graph, Labelled, Scatter};

use crate::support::{ids, read};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    for reduction in ["sum", "mean", "prod", "min", "max", "assign", "argmin", "argmax"] {
        let one_slot = Scatter { hub_percent: 100, ..Scatter::rows(reduction, 300_000, 1, 3) };
        suite.case(format!("sizes::one_slot_of_300000::{reduction}"), move || one_slot.case());
        let hub = Scatter { hub_percent: 50, base: Some(true), ..Scatter::rows(reduction, 9_000, 20, 700) };
        suite.case(format!("sizes::hub_among_wide_rows::{reduction}"), move || hub.case());
    }
    for reduction in ["sum", "mean", "min", "max"] {
        let graph =
            Graph { dtype: "f32", nodes: [500, 400], edges: 10_000, features: vec![2, 8], hub_percent: 50, seed: 2 };
        suite.case(format!("sizes::hub_of_messages::{reduction}"), move || graph.propagate(reduction, 2));
    }
    for statistic in ["softmax", "std"] {
        let hub = Scatter { hub_percent: 50, ..Scatter::rows(statistic, 17_000, 8, 700) };
        suite.case(format!("sizes::hub_among_wide_rows::{statistic}"), move || hub.statistic_case());
    }
    suite.case("sizes::threaded_sparse_rows", || Scatter::rows("sum", 9_000, 20, 20_000).sparse_case());
    suite.case("sizes::few_sparse_rows", || Scatter::rows("sum", 300, 1, 70_000).sparse_case());
    suite.case("sizes::long_integer_mean", || Scatter { dtype: "i32", ..Scatter::rows("mean", 20_000, 4, 2) }.case());
    suite.case("sizes::three_radix_passes", || Scatter::rows("assign", 30_000, 1, 70_000).case());
    suite.case("sizes::threaded_sort", || Scatter::rows("argmax", 140_000, 1, 1_000).case());
    suite.case("sizes::few_rows_into_many_slots", || Scatter::rows("index_add", 5, 2, 70_000).case());
    for (reduction, base) in [("max", false), ("mean", true)] {
        let few = Scatter {
            shape: vec![2, 30, 5],
            dim: 1,
            base: Some(base),
            hub_percent: 30,
            ..Scatter::rows(reduction, 30, 0, 900)
        };
        suite.case(format!("sizes::few_rows_into_planes::{reduction}"), move || few.case());
    }
    suite.case("sizes::long_select", || Scatter::rows("sum", 9_000, 20, 300).select_case());
    suite.case("sizes::per_element_index", || {
        Scatter { index_shape: vec![5_000, 28], ..Scatter::rows("max", 5_000, 28, 9) }.case()
    });
    suite.case("sizes::many_planes", || {
        Scatter { shape: vec![1_500, 100], index_shape: vec![100], dim: 1, ..Scatter::rows("mean", 0, 0, 7) }.case()
    });
    for (edges, width) in [(3_000, 50), (4, 70_001)] {
        let graph = Graph { dtype: "f32", nodes: [2, 3], edges, features: vec![width], hub_percent: 0, seed: 3 };
        suite.case(format!("sizes::dot_of_width_{width}"), move || graph.edge_dot());
    }
    for op in ["update_scalar_in_rows", "select_scalar_from_rows", "sparse_cross_entropy"] {
        for shape in [[140_000, 2], [2, 70_001]] {
            suite.case(format!("sizes::{op}::{}_rows", shape[0]), move || {
                Labelled { op, dtype: "f32", shape, seed: 4 }.case()
            });
        }
    }
    tests!(suite, more_than_65535_workgroups, gradient_of_70000_distances);
}

/// Rows of an odd width take one thread for each element, and a workgroup has 256 threads.
fn more_than_65535_workgroups(_: Target, device: &Device) -> Result<()> {
    const ROWS: usize = 66_000;
    const WIDTH: usize = 257;
    let table = Tensor::<1>::from_data([1.0, 2.0, 3.0], device).reshape([3, 1]).expand([3, WIDTH]);
    let all_rows_are = |tensor: Tensor<2>, value: &dyn Fn(usize) -> f32| -> Result<bool> {
        let values = tensor.try_into_vec_as::<f32>()?;
        Ok(values.len() == ROWS * WIDTH && values.chunks(WIDTH).enumerate().all(|(at, row)| row == [value(at); WIDTH]))
    };

    let slots = [0, 65_600, ROWS - 1];
    let sums = scatter_reduce(table.clone(), 0, ids(&slots, device), ROWS, Reduce::Prod)?;
    assert!(all_rows_are(sums, &|row| slots.iter().position(|&slot| slot == row).map_or(1.0, |at| at as f32 + 1.0))?);

    let index: Vec<_> = (0..ROWS).map(|row| row % 3).collect();
    assert!(all_rows_are(index_select(table, 0, ids(&index, device))?, &|row| (row % 3) as f32 + 1.0)?);
    Ok(())
}

/// A search for so many neighbours would take minutes on a software adapter, so the index is given.
fn gradient_of_70000_distances(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let (x, y) = (Tensor::<2>::ones([1, 1], &device).require_grad(), Tensor::<2>::zeros([1, 1], &device));
    let index = Tensor::<2, Int>::zeros([1, 70_000], (&device, DType::I32));
    let distances = Dispatch::squared_distances(x.clone().into_dispatch(), y.into_dispatch(), index.into_dispatch());
    let gradients = Tensor::<2>::from_dispatch(distances).backward();
    assert_eq!(x.grad(&gradients).map(read), Some(vec![140_000.0]));
    Ok(())
}
