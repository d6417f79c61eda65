//! The matrix product behind the shortlist, tiled to fit the registers, and scans of its results.

use pulp::{Simd, WithSimd};

use crate::simd::prefetch;

/// Queries scored together.
pub const TILE: usize = 12;

/// Points stored together.
pub const PANEL: usize = 32;

/// How far ahead to fetch the panels, which stream in from the second-level cache.
const PREFETCHED_ROWS: usize = 8;

/// One value for each point of a panel.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct PanelRow(pub [f32; PANEL]);

/// `scores[query, point] = bias[point] + ⟨queries[query], points[point]⟩`, added in that order, and
/// fused where the processor can.
pub struct Product<'a> {
    /// `[width]`.
    pub queries: &'a [[f32; TILE]],
    /// `[panels, 1 + width]`: the bias, and then the coordinates.
    pub panels: &'a [PanelRow],
    /// `[panels]`.
    pub scores: &'a mut [[PanelRow; TILE]],
}

impl WithSimd for Product<'_> {
    /// The least score of each query.
    type Output = [f32; TILE];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> [f32; TILE] {
        // Two sums for each query, and a few registers to spare for the factors.
        if const { S::REGISTER_COUNT >= 32 } { self.run::<S, TILE>(simd) } else { self.run::<S, { TILE / 2 }>(simd) }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn run<S: Simd, const QUERIES: usize>(self, simd: S) -> [f32; TILE] {
        let mut least = [simd.splat_f32s(f32::INFINITY); TILE];
        for (panel, scores) in self.panels.chunks_exact(1 + self.queries.len()).zip(self.scores) {
            for pair in 0..PANEL / S::F32_LANES / 2 {
                for group in 0..TILE / QUERIES {
                    let mut sums = [load_pair::<S>(&panel[0], pair); QUERIES];
                    for (points, queries) in panel[1..].iter().zip(self.queries) {
                        prefetch(&points.0, PREFETCHED_ROWS * PANEL, PANEL);
                        let points = load_pair::<S>(points, pair);
                        for (sums, &query) in sums.iter_mut().zip(&queries.as_chunks::<QUERIES>().0[group]) {
                            let query = simd.splat_f32s(query);
                            sums[0] = simd.mul_add_e_f32s(query, points[0], sums[0]);
                            sums[1] = simd.mul_add_e_f32s(query, points[1], sums[1]);
                        }
                    }
                    for (query, sums) in (group * QUERIES..).zip(sums) {
                        S::as_mut_simd_f32s(&mut scores[query].0).0.as_chunks_mut().0[pair] = sums;
                        least[query] = simd.min_f32s(least[query], simd.min_f32s(sums[0], sums[1]));
                    }
                }
            }
        }
        let mut out = [0.0; TILE];
        for (out, least) in out.iter_mut().zip(least) {
            *out = simd.reduce_min_f32s(least);
        }
        out
    }
}

#[inline(always)]
fn load_pair<S: Simd>(row: &PanelRow, pair: usize) -> [S::f32s; 2] {
    S::as_simd_f32s(&row.0).0.as_chunks().0[pair]
}

/// A bit for each score from `low` to `high`.
#[inline(always)]
pub fn lanes_between<S: Simd>(simd: S, scores: &PanelRow, low: f32, high: f32) -> u32 {
    const BITS: [u32; PANEL] = {
        let (mut bits, mut lane) = ([0; PANEL], 0);
        while lane < PANEL {
            bits[lane] = 1 << lane;
            lane += 1;
        }
        bits
    };
    let mut lanes = simd.splat_u32s(0);
    for (&scores, &bits) in S::as_simd_f32s(&scores.0).0.iter().zip(S::as_simd_u32s(&BITS).0) {
        let is_above = simd.less_than_or_equal_f32s(simd.splat_f32s(low), scores);
        let is_below = simd.less_than_or_equal_f32s(scores, simd.splat_f32s(high));
        lanes = simd.select_u32s(simd.and_m32s(is_above, is_below), simd.or_u32s(lanes, bits), lanes);
    }
    bytemuck::cast_slice(&[lanes]).iter().fold(0, |all, lanes: &u32| all | lanes)
}

/// A score that a little over `count` points reach, found from the `minima` of groups of them; or
/// infinity, if there are not clearly more than that within `max_score`.
#[inline(always)]
pub fn reached_by<'a, S: Simd>(
    simd: S,
    count: usize,
    scores: impl ExactSizeIterator<Item = &'a PanelRow>,
    max_score: f32,
    minima: &mut Vec<f32>,
) -> f32 {
    let groups = (2 * count).div_ceil(PANEL).min(scores.len());
    minima.clear();
    minima.resize(groups * PANEL, f32::INFINITY);
    for (scores, group) in scores.zip((0..groups).cycle()) {
        let least = S::as_mut_simd_f32s(&mut minima[group * PANEL..][..PANEL]).0;
        for (least, &scores) in least.iter_mut().zip(S::as_simd_f32s(&scores.0).0) {
            *least = simd.min_f32s(*least, scores);
        }
    }
    match minima.iter().filter(|&&score| score <= max_score).count() > count + count / 2 {
        true => *minima.select_nth_unstable_by(count - 1, f32::total_cmp).1,
        false => f32::INFINITY,
    }
}
