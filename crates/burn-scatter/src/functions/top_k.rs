//! The best items for each query, by inner product.

use burn::tensor::{DType, Int, Tensor, TensorData};

use super::call::Call;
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

/// For each row of `queries`, the `k` rows of `items` with the largest inner products. Equal scores go to the lowest row.
///
/// `known` has an edge from a query to each item that it must not get, such as those that a user has bought already.
///
/// Every pair is scored, in f32, so the result is exact up to the rounding of those sums. Memory follows the inputs and
/// the result, and not queries × items. The work is done on the CPU's cores, so a GPU's inputs are read back first.
///
/// # Errors
///
/// Different widths or devices, f64, a value that is not finite or so large that a score could overflow, or `known` edges
/// between other numbers of nodes than the queries and the items.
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
    call.require(width > 0, "queries", "without columns", "at least one")?;
    call.check_device("items", &items.device())?;
    call.check_positions(&"the set of items", &[count])?;
    call.check_positions(&"the list of items", &[rows, k])?;
    call.check_fits(&"the list of items", &[rows, k], call.position_dtype().size())?;
    let (offsets, known) = known_items(&call, known, [rows, count])?;
    let [(queries, longest), (items, other)] =
        [read_rows(&call, "queries", queries)?, read_rows(&call, "items", items)?];
    let is_small = longest * other * (width as f64) < f64::from(f32::MAX);
    call.require(is_small, "items", "too large for these `queries`", "values whose inner products f32 can hold")?;

    let mut best = vec![(u32::MAX, f32::NEG_INFINITY); rows * k];
    if !best.is_empty() {
        burn_scatter_cpu::dense::top_k([&queries, &items], width, (&offsets, &known), &mut best);
    }
    let (index, scores): (Vec<_>, Vec<_>) = best.into_iter().map(|(item, score)| (item as i32, score)).unzip();
    Ok(TopK {
        index: Tensor::from_data(TensorData::new(index, [rows, k]), (&device, call.position_dtype())),
        scores: Tensor::from_data(TensorData::new(scores, [rows, k]), (&device, DType::F32)),
    })
}

/// The values, and their largest magnitude.
fn read_rows(call: &Call, argument: &'static str, rows: Tensor<2>) -> Result<(Vec<f32>, f64)> {
    if rows.dtype() == DType::F64 || !rows.dtype().is_float() {
        return Err(call.dtype_error(argument, rows.dtype(), "f32, f16 or bf16"));
    }
    let [count, width] = rows.dims();
    let values: Vec<f32> = if count == 0 { Vec::new() } else { call.read(rows)?.iter().collect() };
    if let Some(at) = values.iter().position(|value| !value.is_finite()) {
        return Err(call.value_error(argument, format_args!("{} in row {}", values[at], at / width), "finite values"));
    }
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    Ok((values, largest.into()))
}

/// Where each query's known items start, and those items in ascending order.
fn known_items(call: &Call, known: Option<&Edges>, sizes: [usize; 2]) -> Result<(Vec<usize>, Vec<u32>)> {
    let mut pairs = Vec::new();
    if let Some(known) = known {
        let ends = [known.senders(), known.receivers()];
        call.check_shape("known", &ends.map(|end| end.num_slots()), &sizes, "from the queries to the items")?;
        let [queries, items] = [call.read_positions(&ends[0].index())?, call.read_positions(&ends[1].index())?];
        pairs.extend(queries.into_iter().zip(items));
        pairs.sort_unstable();
    }
    let offsets = (0..=sizes[0]).map(|query| pairs.partition_point(|pair| (pair.0 as usize) < query));
    Ok((offsets.collect(), pairs.iter().map(|pair| pair.1 as u32).collect()))
}
