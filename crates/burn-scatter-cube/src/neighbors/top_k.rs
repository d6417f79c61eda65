//! The items with the largest inner products for each query, in f32.

use burn_cubecl::ops::numeric::mul_scalar;
use burn_scatter_core::Search;

use super::brute_force::{self, Ranking};
use crate::bits::magnitude;
use crate::prelude::*;

/// The values that one thread measures.
const RUN: usize = 64;

/// Returns each query's `k` best items, their scores, and the bits of the largest magnitude among the queries and among
/// the items. `known` has where each query's barred items start, and those items, ascending for each query.
pub fn top_k([queries, items]: [&CubeTensor; 2], k: usize, known: Option<[&CubeTensor; 2]>) -> [CubeTensor; 3] {
    let ([rows, width], count) = (queries.meta.shape().dims(), items.meta.shape()[0]);
    let [out, negated] = [DType::I32, DType::F32].map(|dtype| allocate(queries, [rows, k], dtype));
    let search = Search { width, k, max_squared_distance: f64::INFINITY, skips_self: false };
    let offsets = [&[0, rows as u32][..], &[0, count as u32]];
    brute_force::search(search, Ranking::NegatedProduct(known), [queries, items], offsets, [&negated, &out]);

    let largest = upload(queries, &[0, 0]);
    for (place, values) in [queries, items].into_iter().enumerate() {
        let (threads, values_in) = (len(values).div_ceil(RUN), input(values, 1));
        let grid = cube_count(values, threads);
        find_largest::launch(&out.client, grid, cube_dim(), values_in, buffer(&largest), place, len(values), threads);
    }
    [out, mul_scalar(negated, factor(queries, -1.0)), largest]
}

#[cube(launch)]
fn find_largest(values: &Input<f32>, largest: &mut [Atomic<u32>], place: usize, len: usize, threads: usize) {
    if ABSOLUTE_POS < threads {
        let mut bits = 0u32;
        for at in range_stepped(ABSOLUTE_POS, len, threads) {
            bits = bits.max(magnitude(Vector::<f32, Const<1>>::new(values.at(at))).extract(0usize));
        }
        // Few threads have a new record, and the others spare the queue at this one address.
        if bits > largest[place].load() {
            largest[place].fetch_max(bits);
        }
    }
}
