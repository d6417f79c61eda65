//! Attention among all rows of each segment, a tile of scores at a time.
//!
//! A tile has a row for each key and a column for each query. A softmax then runs down the columns, in whole vectors.
//!
//! Each query keeps a running maximum and sum. In the backward pass, a task handles one head of one segment.

use std::ops::Range;

use super::matmul::{Matrix, multiply};
use crate::elementary::decay;
use crate::parallel;
use crate::simd::vectorized;

/// The shape of a tile. The backward pass's two stay in the second-level cache.
const KEYS: usize = 256;
const QUERIES: usize = 128;
/// A tile has a multiple of so many columns.
const LANES: usize = 16;
/// The backward pass cuts a long segment's keys into parts, each with its own copy of the queries' gradient.
const KEYS_IN_PART: usize = 1024;
const MOST_PARTS: usize = 8;

/// `softmax(scale · query · keyᵀ) · value` for each segment and head.
#[derive(Clone, Copy, Debug)]
pub struct SegmentAttention<'a> {
    /// Where each segment's rows start, and where the last's end.
    pub offsets: &'a [u32],
    /// The heads of a row.
    pub heads: usize,
    /// The factor of the scores.
    pub scale: f32,
    /// `[rows, heads, width]`.
    pub query: &'a [f32],
    /// Of the same shape.
    pub key: &'a [f32],
    /// `[rows, heads, any width]`.
    pub value: &'a [f32],
}

/// One head's columns of a tensor.
#[derive(Clone, Copy)]
struct Head<'a> {
    values: &'a [f32],
    stride: usize,
    width: usize,
}

impl<'a> Head<'a> {
    fn row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.stride..][..self.width]
    }

    fn from(self, row: usize) -> Matrix<'a> {
        Matrix::row_major(&self.values[row * self.stride..], self.stride)
    }

    /// Fills `out` with the transpose of these rows times a factor, and pads its columns with zeros.
    fn transpose(self, rows: Range<usize>, factor: f32, out: &mut Vec<f32>) {
        let columns = rows.len().next_multiple_of(LANES);
        clear(out, self.width * columns);
        for (column, row) in rows.enumerate() {
            self.row(row).iter().zip(out[column..].iter_mut().step_by(columns)).for_each(|(x, out)| *out = x * factor);
        }
    }
}

/// The gradients of one head of a segment, through some of its keys.
struct Part {
    head: usize,
    rows: Range<usize>,
    keys: Range<usize>,
    /// Of all the queries, and of these keys and their values.
    gradients: [Vec<f32>; 3],
}

impl<'a> SegmentAttention<'a> {
    /// Fills `out`, and for each row and head the largest score and the sum of the exponentials from there.
    pub fn forward(self, out: &mut [f32], moments: &mut [f32]) {
        let (heads, width) = (self.heads, self.head(self.value, 0).width);
        let (mut out, mut moments) = (out, moments);
        let tiles = self.segments().flat_map(|rows| cut(rows.clone(), QUERIES).map(move |own| (rows.clone(), own)));
        let tasks = tiles.map(|(rows, own)| {
            let [out, moments] = [(&mut out, width), (&mut moments, 2)]
                .map(|(rest, width)| rest.split_off_mut(..own.len() * heads * width).expect("there is a row for each"));
            (rows, own, out, moments)
        });
        parallel::for_each(tasks, self.work(), &|(rows, own, out, moments)| {
            let columns = own.len().next_multiple_of(LANES);
            let (mut queries, mut sums, mut tile) = (Vec::new(), Vec::new(), vec![0.0; KEYS.min(rows.len()) * columns]);
            for head in 0..heads {
                let [query, key, value] = [self.query, self.key, self.value].map(|tensor| self.head(tensor, head));
                let (mut peaks, mut totals) = (vec![f32::MIN; columns], vec![0.0; columns]);
                query.transpose(own.clone(), self.scale, &mut queries);
                clear(&mut sums, width * columns);
                for keys in cut(rows.clone(), KEYS) {
                    let tile = &mut tile[..keys.len() * columns];
                    multiply(
                        [key.from(keys.start), Matrix::row_major(&queries, columns)],
                        key.width,
                        tile,
                        columns,
                        false,
                    );
                    vectorized!(weigh(tile, &mut peaks, &mut totals, &mut sums));
                    let factors = [value.from(keys.start).transposed(), Matrix::row_major(tile, columns)];
                    multiply(factors, keys.len(), &mut sums, columns, true);
                }
                for column in 0..own.len() {
                    let (at, sums) = (column * heads + head, sums[column..].iter().step_by(columns));
                    out[at * width..][..width].iter_mut().zip(sums).for_each(|(out, sum)| *out = sum / totals[column]);
                    moments[2 * at..][..2].copy_from_slice(&[peaks[column], totals[column]]);
                }
            }
        })
    }

    /// Fills the gradients of the queries, keys and values, from what [`Self::forward`] gave and the gradient of its `out`.
    pub fn backward(self, [out, moments, upstream]: [&'a [f32]; 3], mut gradients: [&mut [f32]; 3]) {
        let mut parts = Vec::new();
        for rows in self.segments() {
            let len = rows.len().div_ceil((rows.len() / KEYS_IN_PART).clamp(1, MOST_PARTS));
            for (keys, head) in cut(rows.clone(), len).flat_map(|keys| std::iter::repeat(keys).zip(0..self.heads)) {
                parts.push(Part { head, rows: rows.clone(), keys, gradients: Default::default() });
            }
        }
        parallel::for_each(parts.iter_mut(), 2 * self.work(), &|part| self.pass_back([out, moments, upstream], part));
        gradients.iter_mut().for_each(|gradient| gradient.fill(0.0));
        for Part { head, rows, keys, gradients: found } in parts {
            for ((gradient, found), rows) in gradients.iter_mut().zip(found).zip([rows, keys.clone(), keys]) {
                let width = found.len() / rows.len();
                for (row, found) in rows.zip(found.chunks_exact(width)) {
                    let sums = &mut gradient[(row * self.heads + head) * width..];
                    sums.iter_mut().zip(found).for_each(|(sum, term)| *sum += term);
                }
            }
        }
    }

    fn pass_back(self, [out, moments, upstream]: [&'a [f32]; 3], part: &mut Part) {
        let [query, key, value, out, moments, upstream] =
            [self.query, self.key, self.value, out, moments, upstream].map(|tensor| self.head(tensor, part.head));
        let [of_queries, of_keys, of_values] = &mut part.gradients;
        of_queries.reserve_exact(part.rows.len() * query.width);
        clear(of_keys, part.keys.len() * key.width);
        clear(of_values, part.keys.len() * value.width);
        let [mut queries, mut upstreams, mut sums] = Default::default();
        let len = KEYS.min(part.keys.len()) * QUERIES.min(part.rows.len().next_multiple_of(LANES));
        let [mut weights, mut slopes] = [vec![0.0; len], vec![0.0; len]];
        for own in cut(part.rows.clone(), QUERIES) {
            let columns = own.len().next_multiple_of(LANES);
            query.transpose(own.clone(), self.scale, &mut queries);
            upstream.transpose(own.clone(), 1.0, &mut upstreams);
            clear(&mut sums, key.width * columns);
            let [mut peaks, mut shares, mut means] = [[0.0; QUERIES]; 3];
            for (at, row) in own.clone().enumerate() {
                (peaks[at], shares[at]) = (moments.row(row)[0], 1.0 / moments.row(row)[1]);
                means[at] = out.row(row).iter().zip(upstream.row(row)).map(|(out, upstream)| out * upstream).sum();
            }
            for keys in cut(part.keys.clone(), KEYS) {
                let [weights, slopes] = [&mut weights, &mut slopes].map(|tile| &mut tile[..keys.len() * columns]);
                for (left, right, tile) in [(key, &queries, &mut *weights), (value, &upstreams, &mut *slopes)] {
                    multiply(
                        [left.from(keys.start), Matrix::row_major(right, columns)],
                        left.width,
                        tile,
                        columns,
                        false,
                    );
                }
                let queries = [&peaks, &shares, &means].map(|list| &list[..columns]);
                vectorized!(differentiate(weights, slopes, queries, self.scale));
                let [weights, slopes] = [&*weights, &*slopes].map(|tile| Matrix::row_major(tile, columns));
                for (tile, right, out) in [(weights, upstream, &mut *of_values), (slopes, query, &mut *of_keys)] {
                    let out = &mut out[(keys.start - part.keys.start) * right.width..][..keys.len() * right.width];
                    multiply([tile, right.from(own.start)], own.len(), out, right.width, true);
                }
                multiply([key.from(keys.start).transposed(), slopes], keys.len(), &mut sums, columns, true);
            }
            (0..own.len()).for_each(|column| of_queries.extend(sums[column..].iter().step_by(columns)));
        }
    }

    fn segments(self) -> impl Iterator<Item = Range<usize>> {
        self.offsets.windows(2).map(|bounds| bounds[0] as usize..bounds[1] as usize).filter(|rows| !rows.is_empty())
    }

    fn head(self, tensor: &'a [f32], head: usize) -> Head<'a> {
        let stride = tensor.len() / self.offsets[self.offsets.len() - 1] as usize;
        Head { values: &tensor[head * stride / self.heads..], stride, width: stride / self.heads }
    }

    fn work(self) -> usize {
        self.segments().map(|rows| rows.len() * rows.len() * self.heads).sum::<usize>() + 4 * self.query.len()
    }
}

/// Turns scores into their exponentials from each query's largest so far, and rescales what earlier tiles have summed.
#[inline(always)]
fn weigh(tile: &mut [f32], peaks: &mut [f32], totals: &mut [f32], sums: &mut [f32]) {
    let columns = peaks.len();
    for first in (0..columns).step_by(LANES) {
        let earlier = *lanes(peaks, first);
        let (mut peak, mut total) = (earlier, [0.0; LANES]);
        for scores in tile.chunks_exact_mut(columns) {
            for (peak, &score) in peak.iter_mut().zip(&*lanes(scores, first)) {
                *peak = if score > *peak { score } else { *peak };
            }
        }
        for scores in tile.chunks_exact_mut(columns) {
            let mut weights = *lanes(scores, first);
            for lane in 0..LANES {
                weights[lane] = decay(weights[lane] - peak[lane]);
                total[lane] += weights[lane];
            }
            *lanes(scores, first) = weights;
        }
        let mut shrunk = earlier;
        for lane in 0..LANES {
            shrunk[lane] = decay(earlier[lane] - peak[lane]);
            totals[first + lane] = totals[first + lane] * shrunk[lane] + total[lane];
        }
        for sums in sums.chunks_exact_mut(columns) {
            for (sum, factor) in lanes(sums, first).iter_mut().zip(shrunk) {
                *sum *= factor;
            }
        }
        *lanes(peaks, first) = peak;
    }
}

/// Turns scores into their softmax, and the gradient of that into the gradient of the unscaled scores.
#[inline(always)]
fn differentiate(weights: &mut [f32], slopes: &mut [f32], [peaks, shares, means]: [&[f32]; 3], scale: f32) {
    let columns = peaks.len();
    let (shares, means) = (&shares[..columns], &means[..columns]);
    for (weights, slopes) in weights.chunks_exact_mut(columns).zip(slopes.chunks_exact_mut(columns)) {
        for at in 0..columns {
            weights[at] = decay(weights[at] - peaks[at]) * shares[at];
            slopes[at] = (slopes[at] - means[at]) * weights[at] * scale;
        }
    }
}

#[inline(always)]
fn lanes(row: &mut [f32], first: usize) -> &mut [f32; LANES] {
    row[first..].first_chunk_mut().expect("a row has whole vectors")
}

fn cut(rows: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(len).map(move |first| first..rows.end.min(first + len))
}

fn clear(values: &mut Vec<f32>, len: usize) {
    values.clear();
    values.resize(len, 0.0);
}
