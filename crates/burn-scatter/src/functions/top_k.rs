//! The best items for each query, by inner product.

use burn::backend::Dispatch;
use burn::tensor::kind::Basic;
use burn::tensor::{DType, Device, Int, Tensor, TensorData};

use super::call::Call;
use super::positions::{Sorted, gather, sort};
use crate::backends::limits::passed_width_limit;
use crate::backends::portable::is_gpu;
use crate::primitives::{BestItems, Known};
use crate::{Edges, Result};

/// The result of [`top_k_by_inner_product`]. Each row has the best item first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TopK {
    /// `[queries, k]`: rows of the items, padded with −1 where fewer than `k` are left.
    pub index: Tensor<2, Int>,
    /// `[queries, k]`: their inner products with the query in f32, padded with −∞. They have no gradient.
    pub scores: Tensor<2>,
}

/// For each row of `queries`, the `k` rows of `items` with the largest inner products. Ties go to the lowest row.
///
/// `known` has an edge from a query to each item that it must not get, such as those that a user has bought already.
///
/// Every pair is scored in f32, so the result is exact apart from rounding. The memory depends on the sizes of the
/// inputs and the result, not on queries × items.
///
/// A GPU computes the result itself if the inputs, in f32, are within its limits. Otherwise, and for every other
/// device, the inputs are copied to the local CPU.
///
/// # Errors
///
/// - Different widths or devices, or inputs in f64.
/// - A value that is not finite, or so large that a score could overflow.
/// - `known` edges whose numbers of senders and receivers differ from those of the queries and the items.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let users = Tensor::<2>::from_data([[1.0, 0.0], [0.0, 1.0]], &device);
/// let films = Tensor::<2>::from_data([[3.0, 1.0], [2.0, 2.0], [1.0, 3.0]], &device);
/// // User 0 has seen film 0.
/// let seen = Edges::bipartite(Tensor::from_data([0], &device), Tensor::from_data([0], &device), 2, 3)?;
/// let top = top_k_by_inner_product(users, films, 2, Some(&seen))?;
/// assert_eq!(top.index.try_into_vec_as::<i32>()?, [1, 2, 2, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn top_k_by_inner_product(queries: Tensor<2>, items: Tensor<2>, k: usize, known: Option<&Edges>) -> Result<TopK> {
    let (device, [rows, width], [count, _]) = (queries.device().without_autodiff(), queries.dims(), items.dims());
    let call = Call::new("top_k_by_inner_product", &device)?;
    call.check_shape("items", &items.dims(), &[count, width], "as wide as `queries`")?;
    call.require(width > 0, "queries", "without columns", "at least one column")?;
    call.check_device("items", &items.device())?;
    call.check_positions(&"the set of items", &[count])?;
    call.check_positions(&"the list of items", &[rows, k])?;
    call.check_fits(&"the list of items", &[rows, k], call.position_dtype().size())?;
    for (argument, rows) in [("queries", &queries), ("items", &items)] {
        if rows.dtype() == DType::F64 || !rows.dtype().is_float() {
            return Err(call.dtype_error(argument, rows.dtype(), "f32, f16 or bf16"));
        }
    }
    if let Some(known) = known {
        let sizes = [known.senders().num_slots(), known.receivers().num_slots()];
        call.check_shape("known", &sizes, &[rows, count], "from the queries to the items")?;
    }

    let fits = |rows| call.check_fits_widened("", rows).is_ok() && passed_width_limit(&device, width).is_none();
    let worker = if is_gpu(&device) && fits(&queries) && fits(&items) { &device } else { &Device::flex() };
    let widened =
        |rows: Tensor<2>| if rows.device() == *worker && rows.dims()[0] > 0 { rows.cast(DType::F32) } else { rows };
    let [queries, items] =
        [queries, items].map(|rows| moved(&call, widened(rows.without_autodiff()), worker, DType::F32));
    let (queries, items) = (queries?, items?);
    let check_finite = || check_finite(&call, "queries", &queries).and_then(|()| check_finite(&call, "items", &items));
    if [rows, count, k].contains(&0) {
        check_finite()?;
        return Ok(TopK {
            index: Tensor::from_data(TensorData::full([rows, k], -1), (&device, call.position_dtype())),
            scores: Tensor::from_data(TensorData::full([rows, k], f32::NEG_INFINITY), (&device, DType::F32)),
        });
    }
    let known = known.filter(|known| !known.is_empty()).map(|known| known_items(&call, known, worker)).transpose()?;
    let [queries_in, items_in] = [&queries, &items].map(|rows| rows.clone().into_dispatch());
    let ranked = BestItems::<Dispatch> { k, queries: queries_in, items: items_in, known }.run();
    let largest = call.read_positions(&Tensor::from_dispatch(ranked.largest))?;
    let bound = largest.iter().map(|&bits| f64::from(f32::from_bits(bits as u32))).product::<f64>() * width as f64;
    let is_small = bound < f64::from(f32::MAX);
    if !is_small {
        check_finite()?;
    }
    call.require(is_small, "items", "too large for these `queries`", "values whose inner products fit in f32")?;
    Ok(TopK {
        index: moved(&call, Tensor::from_dispatch(ranked.index), &device, call.position_dtype())?,
        scores: moved(&call, Tensor::from_dispatch(ranked.scores), &device, DType::F32)?,
    })
}

/// The same values in this dtype on this device.
fn moved<const D: usize, K: Basic>(
    call: &Call,
    tensor: Tensor<D, K>,
    device: &Device,
    dtype: DType,
) -> Result<Tensor<D, K>> {
    Ok(match tensor.shape() {
        _ if tensor.device() == *device && tensor.dtype() == dtype => tensor,
        shape if shape.num_elements() == 0 => Tensor::empty(shape, (device, dtype)),
        _ => Tensor::from_data(call.read(tensor)?, (device, dtype)),
    })
}

/// It reads all values, to name the first that is not finite.
fn check_finite(call: &Call, argument: &'static str, rows: &Tensor<2>) -> Result<()> {
    let [count, width] = rows.dims();
    let values: Vec<f32> = if count == 0 { Vec::new() } else { call.read(rows.clone())?.iter().collect() };
    let Some(at) = values.iter().position(|value| !value.is_finite()) else { return Ok(()) };
    Err(call.value_error(argument, format_args!("{} in row {}", values[at], at / width), "finite values"))
}

/// The edges, sorted by item and then, stably, by query.
fn known_items(call: &Call, known: &Edges, worker: &Device) -> Result<Known<Dispatch>> {
    let by_item = known.receivers().sorted().order.clone();
    let lists = [known.senders().slots(), known.receivers().slots(), &by_item];
    let [queries, items, by_item] = lists.map(|list| moved(call, list.clone(), worker, DType::I32));
    let by_item = by_item?;
    let Sorted { order, offsets } = sort(gather(queries?, by_item.clone()), known.senders().num_slots());
    Ok(Known { offsets: offsets.into_dispatch(), items: gather(items?, gather(by_item, order)).into_dispatch() })
}
