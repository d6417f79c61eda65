//! Looks through a tensor where it lies, and sums the findings up on one tile.

use burn_scatter_core::Dtype;
use burn_scatter_cpu::{self as cpu, Values};

use crate::buffer::{count, slice};
use crate::program::Read::{Aligned, Listed, Shifted, Whole};
use crate::region::{Interval, Region};
use crate::{Mapping, Program, Result, Tensor};

/// −1, and later than every position.
const NOWHERE: u32 = u32::MAX;

fn on_first_tile(len: usize) -> Mapping {
    Mapping::of_runs([(0, len)])
}

impl Program<'_> {
    /// The first position whose value is outside `0..size`, or `-size..size` if `wraps`, or else −1.
    pub fn first_bad_index(&mut self, index: &Tensor, size: usize, wraps: bool) -> Result<Tensor> {
        self.first(index, move |index| cpu::first_bad_index(index, size, wraps))
    }

    /// The position of the first NaN or infinity, or else −1.
    pub fn first_non_finite(&mut self, values: &Tensor) -> Result<Tensor> {
        self.first(values, cpu::first_non_finite)
    }

    fn first(&mut self, x: &Tensor, find: impl Fn(Values) -> Option<usize> + Copy + Sync + 'static) -> Result<Tensor> {
        let mut found = self.temporary(Dtype::I32, &x.mapping().beside(|_| 1))?;
        self.map(x.mapping(), [Aligned(x)], [Some(&mut found)], move |piece, [x], [found]| {
            found.cast()[0] = find(x).map_or(NOWHERE, |at| (piece.start + at) as u32);
        })?;
        let first = self.output(&[1], Dtype::I32, Some(&on_first_tile(1)))?;
        let first = self.map_in_place(first, [Whole(&found)], |_, [found], [first]| {
            first.cast()[0] = found.cast::<u32>().iter().copied().fold(NOWHERE, u32::min);
        })?;
        // What was only planned passes.
        if first.has_values() { Ok(first) } else { self.constant(&[NOWHERE], Some(first.mapping())) }
    }

    /// The number of runs of equal values with the first descent or −1, and then the runs' starts, in a
    /// tensor as long as `batch`.
    pub fn find_runs(&mut self, batch: &Tensor) -> Result<[Tensor; 2]> {
        let (domain, len) = (batch.mapping(), batch.len());
        let mut starts = self.temporary(Dtype::I32, domain)?;
        let mut findings = self.temporary(Dtype::I32, &domain.beside(|_| 2))?;
        let outputs = [Some(&mut starts), Some(&mut findings)];
        self.map(domain, [Shifted(batch, [-1, 0])], outputs, |piece, [batch], [starts, findings]| {
            findings.cast().copy_from_slice(&runs_in_piece(piece, batch, starts.cast()));
        })?;

        let pieces = domain.pieces().len();
        let mut summary = self.output(&[2], Dtype::I32, Some(&on_first_tile(2)))?;
        let mut earlier = self.temporary(Dtype::I32, &on_first_tile(pieces))?;
        let outputs = [Some(&mut summary), Some(&mut earlier)];
        self.map(&on_first_tile(2), [Whole(&findings)], outputs, |_, [findings], [summary, earlier]| {
            let (mut runs, mut descent) = (0, NOWHERE);
            for (earlier, found) in earlier.cast::<u32>().iter_mut().zip(findings.cast::<[u32; 2]>()) {
                (*earlier, runs, descent) = (runs, runs + found[0], descent.min(found[1]));
            }
            summary.cast().copy_from_slice(&[runs, descent]);
        })?;

        // A piece's starts are followed by zeros, which do no harm wherever they are added.
        let own: Vec<_> = (0..pieces).map(|piece| Region::of(piece..piece + 1)).collect();
        let places = self.map_like(&starts, Dtype::I32, [Listed(&earlier, &own)], |_, [earlier], [places]| {
            places.cast::<u32>().iter_mut().zip(earlier.cast::<u32>()[0]..).for_each(|(place, at)| *place = at);
        })?;
        Ok([summary, self.sum_by(&starts, &places, len)?])
    }
}

/// Writes the starts of the piece's runs, and returns their number and the first descent. `batch` begins
/// with the element before the piece, if there is one.
fn runs_in_piece(piece: Interval, batch: Values, starts: &mut [u32]) -> [u32; 2] {
    let borrowed = piece.start.min(1);
    let (border_runs, border_descent) = match borrowed {
        0 => (2, None),
        _ => cpu::find_runs(slice(batch, 0, 2), &mut [0; 2]),
    };
    let (found, descent) = cpu::find_runs(slice(batch, borrowed, count(batch) - borrowed), starts);
    // A run that goes on from the piece before does not start here.
    let runs = found - usize::from(border_runs == 1);
    starts[..found].rotate_left(found - runs);
    starts[..runs].iter_mut().for_each(|start| *start += piece.start as u32);
    [runs as u32, border_descent.map(|_| 0).or(descent).map_or(NOWHERE, |at| (piece.start + at) as u32)]
}
