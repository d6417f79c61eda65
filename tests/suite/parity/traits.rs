//! The backend-extension traits, called by code that is generic over a backend.

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::backend::Dispatch;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use burn_scatter::ops::{
    AccumulateOps, EdgeLists, Formula, Grouping, LabelOps, Scatter, ScatterBackend, ScatterOps, Span, Statistic, Values,
};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;

use crate::skips::has;
use crate::support::{floats, ids, panics, read};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        every_method_has_its_gradient_for_any_index_type,
        the_loss_has_its_gradient,
        prepared_indices_serve_the_traits,
        halves_are_widened
    );
}

/// A name, and the output and gradient for `x = [[5], [5], [1]]` and the index `[0, 0, 1]`.
const EXPECTED: [(&str, &[f64], [f64; 3]); 14] = [
    ("sum", &[10.0, 1.0], [1.0, 1.0, 1.0]),
    ("sorted_max", &[5.0, 1.0], [0.5, 0.5, 1.0]),
    ("arg", &[5.0, 1.0], [1.0, 0.0, 1.0]),
    ("index_add", &[25.0, 7.0, 1.0], [3.0, 3.0, 3.0]),
    ("index_select", &[5.0, 5.0, 5.0], [2.0, 1.0, 0.0]),
    ("propagate", &[10.0, 5.0, 0.0], [2.0, 1.0, 0.0]),
    ("sorted_propagate", &[5.0, 5.0, 0.0], [1.0, 1.0, 0.0]),
    ("edge_dot", &[25.0, 25.0, 25.0], [20.0, 10.0, 0.0]),
    ("softmax", &[0.5, 0.5, 1.0], [0.0, 0.0, 0.0]),
    ("nearest", &[9.0, 9.0, 1.0], [6.0, 6.0, -2.0]),
    ("squared_distances", &[0.0, 0.0, 16.0], [0.0, 8.0, -8.0]),
    ("select_label", &[5.0, 5.0, 2.0], [1.0, 1.0, 2.0]),
    ("update_label", &[4.0, 10.0, 4.0, 10.0, 1.0, 1.0], [3.0, 3.0, 3.0]),
    ("sparse_accumulate", &[25.0, 7.0, 1.0], [3.0, 3.0, 3.0]),
];

fn call<B: ScatterBackend>(name: &str, x: FloatTensor<B>, index: IntTensor<B>) -> FloatTensor<B> {
    let (src, rows) = (Values::Float(x.clone()), Grouping::unsorted(index.clone()));
    let into_two = |reduce| Scatter::new(Span::along(0), 2, reduce);
    let loops = EdgeLists { senders: rows.clone(), receivers: rows.clone() };
    let doubled = B::float_mul_scalar(x.clone(), 2.0.into());
    match name {
        "sum" => B::scatter_reduce(src, rows, None, into_two(Reduce::Sum)).float(),
        "sorted_max" => B::scatter_reduce(src, B::group_rows(index, 2), None, into_two(Reduce::Max)).float(),
        "arg" => B::scatter_arg(src, rows, into_two(Reduce::Max)).0.float(),
        "index_add" => B::index_add(src.clone(), 0, index, src, 2.0).float(),
        "index_select" => B::index_select(src, rows, 0).float(),
        "propagate" => B::propagate(x, None, loops, 3, Reduce::Sum),
        "sorted_propagate" => B::propagate(x, None, B::group_edges(index.clone(), index, 3, 3), 3, Reduce::Mean),
        "edge_dot" => B::edge_dot(x.clone(), x, loops),
        "softmax" => B::scatter_statistic(x, rows, Span::along(0), 2, Statistic::Softmax),
        "nearest" => B::nearest(x, B::float_detach(doubled), None).1,
        "squared_distances" => B::squared_distances(x.clone(), x, B::int_reshape(index, [3, 1].into())),
        "select_label" => B::select_scalar_from_rows(B::float_cat(vec![x, doubled], 1), index),
        "update_label" => B::update_scalar_in_rows(B::float_cat(vec![x, doubled], 1), index),
        "sparse_accumulate" => B::sparse_accumulate(src.clone(), src, None, 2.0, index, 0).float(),
        _ => unreachable!(),
    }
}

fn every_method_has_its_gradient_for_any_index_type(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    for dtype in [DType::I32, DType::I64, DType::U32] {
        for (name, values, gradient) in EXPECTED {
            let x = floats(vec![5.0, 5.0, 1.0], [3, 1], DType::F32, &device).require_grad();
            let index = Tensor::<1, Int>::from_data(TensorData::from([0, 0, 1]).convert_dtype(dtype), (&device, dtype));
            let out = call::<Dispatch>(name, x.clone().into_dispatch(), index.into_dispatch());
            let out = Tensor::<1>::from_dispatch(flat::<Dispatch>(out, values.len()));
            let found = read(x.grad(&out.clone().sum().backward()).expect("x is tracked"));
            assert_eq!((&read(out)[..], &found[..]), (values, &gradient[..]), "{name} with {dtype:?}");
        }
    }
    Ok(())
}

fn the_loss_has_its_gradient(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let logits = floats(vec![3.0, 3.0, 9.0, 1.0], [2, 2], DType::F32, &device).require_grad();
    let labels = Tensor::<1, Int>::from_data([1, MASKED_LABEL], (&device, DType::I64)).into_dispatch();
    let loss = Tensor::<1>::from_dispatch(Dispatch::sparse_cross_entropy(logits.clone().into_dispatch(), labels));
    assert_abs_diff_eq!(read(logits.grad(&loss.backward()).unwrap())[..], [0.5, -0.5, 0.0, 0.0], epsilon = 1e-6);
    assert_abs_diff_eq!(read(loss)[0], 2f64.ln(), epsilon = 1e-6);
    Ok(())
}

fn flat<B: ScatterBackend>(x: FloatTensor<B>, len: usize) -> FloatTensor<B> {
    B::float_reshape(x, [len].into())
}

fn prepared_indices_serve_the_traits(target: Target, device: &Device) -> Result<()> {
    // A device without kernels keeps its prepared indices on Flex.
    let worker = if target == Target::Portable { Device::flex() } else { device.clone() };
    let x = floats(vec![5.0, 5.0, 1.0], [3, 1], DType::F32, &worker).into_dispatch();
    let edges = Edges::new(ids(&[2, 1, 0], device), ids(&[0, 0, 1], device), 3)?;
    let scatter = Scatter::new(Span::along(0), 3, Reduce::Sum);
    let sums = Dispatch::scatter_reduce(Values::Float(x.clone()), edges.receivers().grouping(), None, scatter);
    assert_eq!(read(Tensor::<2>::from_dispatch(sums.float())), [10.0, 1.0, 0.0]);
    let sums = Dispatch::propagate(x, None, edges.edge_lists(), 3, Reduce::Sum);
    assert_eq!(read(Tensor::<2>::from_dispatch(sums)), [6.0, 5.0, 0.0]);
    Ok(())
}

fn halves_are_widened(_: Target, device: &Device) -> Result<()> {
    let dtype = if has(device, DType::F16) { DType::F16 } else { DType::F32 };
    let device = device.clone().autodiff();
    for (name, values, gradient) in EXPECTED.into_iter().filter(|(name, ..)| ["softmax", "nearest"].contains(name)) {
        let x = floats(vec![5.0, 5.0, 1.0], [3, 1], dtype, &device).require_grad();
        let out = call::<Dispatch>(name, x.clone().into_dispatch(), ids(&[0, 0, 1], &device).into_dispatch());
        let out = Tensor::<1>::from_dispatch(flat::<Dispatch>(out, 3));
        let found = x.grad(&out.clone().sum().backward()).expect("x is tracked");
        assert_eq!((out.dtype(), found.dtype()), (dtype, dtype));
        assert_eq!((&read(out)[..], &read(found)[..]), (values, &gradient[..]), "{name}");
    }
    Ok(())
}

pub fn values_of_two_dtypes_are_refused() -> Result<()> {
    let device = Device::flex();
    let ones = |dtype| Values::Float(Tensor::<2>::ones([2, 2], (&device, dtype)).into_dispatch());
    let index = || ids(&[0, 1], &device).into_dispatch();
    let loops = || Dispatch::group_edges(index(), index(), 2, 2);
    let mention = "got values of both f32 and f64";
    panics(|| Dispatch::index_add(ones(DType::F64), 0, index(), ones(DType::F32), 1.0), mention);
    panics(|| Dispatch::edge_dot(ones(DType::F32).float(), ones(DType::F64).float(), loops()), mention);
    let weight = Some(Tensor::<1>::ones([2], (&device, DType::F64)).into_dispatch());
    panics(|| Dispatch::propagate(ones(DType::F32).float(), weight, loops(), 2, Reduce::Sum), mention);

    let integers = |dtype| Values::Int(Tensor::<1, Int>::ones([2], (&device, dtype)).into_dispatch());
    let update = Some(integers(DType::I64));
    panics(|| Dispatch::accumulate(integers(DType::I32), update, None, 1.0, Formula::Add), "i32 and i64");
    Ok(())
}
