//! Farthest-point sampling. A point's gap is its squared distance from the nearest pick.
//!
//! Each cloud has one workgroup, which makes many picks in a launch. Up to 8,192 points, it looks at every point. A
//! larger cloud takes rounds of three launches: the whole device updates all gaps, then shortlists the 8,192 widest,
//! and the workgroup picks from that list. Gaps only shrink, so the picks are exact for as long as they beat the best
//! point that was left out.

mod clouds;
mod pick;
mod shortlist;

use super::limits::{MAX_WIDTH, longest, turns};
use crate::prelude::*;
use clouds::{COLUMNS, END_ROW, FIRST_ROW, MADE, PICKS};
use pick::pick_many;
use shortlist::{KEPT, list_widest, update_gaps};

/// The most points that a thread of the picking workgroup looks at.
const RUN: usize = 32;

/// How many picks a round makes depends on the points, so the count is read back after every so many rounds.
const ROUNDS: usize = 4;

/// A round tries for as many picks as there are already, within these bounds.
const FEWEST_STEPS: usize = 32;
const MOST_STEPS: usize = 512;

/// Samples each cloud `c` of `x` into `out[picks[c]..picks[c + 1]]`, from row `starts[c]` on.
pub fn farthest_points(x: &CubeTensor, offsets: &[u32], starts: &[u32], picks: &[u32], out: &CubeTensor) {
    let [rows, width] = x.meta.shape().dims();
    assert!(width <= MAX_WIDTH, "points have at most {MAX_WIDTH} coordinates on a GPU");
    let turns = turns(out, starts.len() * UNITS);
    let run = (turns / (width + 2)).min(RUN);
    let describe = |c: usize| [offsets[c], offsets[c + 1], picks[c], picks[c + 1] - picks[c], starts[c], 0, 1];
    let clouds = (0..starts.len()).map(describe).filter(|cloud| cloud[PICKS] > 0);
    let (small, large): (Vec<_>, Vec<_>) =
        clouds.partition(|cloud| (cloud[END_ROW] - cloud[FIRST_ROW]) as usize <= run * UNITS);

    let (x, gaps) = (&into_contiguous(x.clone()), numbers(x, rows));
    // The steps of one launch, for a workgroup that looks at so many points.
    let most_steps = |points: usize| (turns / (points.div_ceil(UNITS) * (width + 2) + 2)).max(1);
    if let Some(total) = small.iter().map(|cloud| cloud[PICKS] as usize).max() {
        let (sampler, steps) = (Sampler::new(x, &small, out), most_steps(longest(offsets).min(run * UNITS)));
        for made in (1..total.max(2)).step_by(steps) {
            sampler.pick(&gaps, None, steps.min(total - made));
        }
    }
    if !large.is_empty() {
        Sampler::new(x, &large, out).take_rounds(&gaps, run * UNITS / KEPT, most_steps(run * UNITS), longest(picks));
    }
}

/// Some clouds of `x`.
struct Sampler<'a> {
    x: &'a CubeTensor,
    /// Column by column.
    table: CubeTensor,
    clouds: usize,
    out: &'a CubeTensor,
}

impl<'a> Sampler<'a> {
    fn new(x: &'a CubeTensor, clouds: &[[u32; COLUMNS]], out: &'a CubeTensor) -> Self {
        let table = Vec::from_iter((0..COLUMNS).flat_map(|column| clouds.iter().map(move |cloud| cloud[column])));
        Self { x, table: upload(out, &table), clouds: clouds.len(), out }
    }

    /// Makes up to `steps` picks in each cloud. `gaps` are those of all rows, or of a shortlist with its rows and slots.
    fn pick(&self, gaps: &CubeTensor, shortlist: Option<(&CubeTensor, usize)>, steps: usize) {
        let Self { x, clouds, out, .. } = *self;
        pick_many::launch(
            &out.client,
            fixed_count(out, clouds),
            fixed_dim(),
            buffer(x),
            buffer(&self.table),
            buffer(gaps),
            optional(shortlist.map(|(rows, _)| rows), out),
            buffer(out),
            clouds,
            x.meta.shape()[1],
            shortlist.map_or(0, |(_, slots)| slots),
            steps,
            shortlist.is_some(),
            element(x),
        );
    }

    fn take_rounds(&self, gaps: &CubeTensor, slots: usize, most_steps: usize, most_picks: usize) {
        let (&Self { x, clouds, out, .. }, [rows, width]) = (self, self.x.meta.shape().dims());
        let listed = clouds * slots * (KEPT + 1);
        let (listed_gaps, listed_rows) = (numbers(x, listed), positions(x, listed));
        // Every row is measured from each pick of a round.
        let (mut steps, most_steps) = (FEWEST_STEPS, most_steps.min(turns(x, rows) / (width + 2)));
        // Every round makes a pick.
        for _ in 0..most_picks.div_ceil(ROUNDS) {
            for _ in 0..ROUNDS {
                let ([x_in, table, all_gaps, picks], grid) =
                    ([x, &self.table, gaps, out].map(buffer), cube_count(x, rows));
                update_gaps::launch(
                    &x.client,
                    grid,
                    cube_dim(),
                    x_in,
                    table,
                    all_gaps,
                    picks,
                    clouds,
                    width,
                    element(x),
                );
                let [table, all_gaps, a, b] = [&self.table, gaps, &listed_gaps, &listed_rows].map(buffer);
                let grid = cube_count(x, clouds * slots);
                list_widest::launch(&x.client, grid, cube_dim(), table, all_gaps, a, b, clouds, slots, element(x));
                self.pick(&listed_gaps, Some((&listed_rows, slots)), steps.min(most_steps));
            }
            let table = download(&self.table, "farthest-point sampling");
            let progress = table[MADE * clouds..].iter().zip(&table[PICKS * clouds..]);
            let Some(made) = progress.filter(|(made, picks)| made < picks).map(|(made, _)| *made).max() else { return };
            steps = (made as usize).clamp(FEWEST_STEPS, MOST_STEPS);
        }
    }
}
