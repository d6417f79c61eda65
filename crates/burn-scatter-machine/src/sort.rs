//! Sorts an index. An exchange cannot depend on values, so tiles merge their blocks in a bitonic network.

use burn_scatter_core::{Dtype, Geometry, NO_SLOT, Spec};

use crate::program::Read::{Aligned, Listed, Shifted};
use crate::program::Vertex;
use crate::rates::comparison_cycles;
use crate::region::{Interval, Region};
use crate::{Mapping, OperationKind, Program, Result, Tensor};

/// Shorter blocks would only add rounds.
const SHORTEST_BLOCK: usize = 64;

fn slot_of(key: u64) -> u32 {
    (key >> 32) as u32
}

impl Program<'_> {
    /// The rows in the order of their slots, stably, and where each of the `count` slots starts, and the last ends.
    pub fn sort(&mut self, slots: &Tensor, count: usize) -> Result<[Tensor; 2]> {
        let keys = self.sorted_keys(slots)?;
        let order = self.rows_of_keys(keys)?;
        Ok([order, self.offsets(slots, count)?])
    }

    /// The same for only the slots that have rows: each row's rank among them, the order, the offsets, and those slots.
    pub fn compact(&mut self, slots: &Tensor, count: usize) -> Result<[Tensor; 4]> {
        let (keys, rows) = (self.sorted_keys(slots)?, slots.len());
        let (domain, most) = (keys.mapping().clone(), rows.min(count));
        let (mut ends, mut named) = (self.temporary(Dtype::I32, &domain)?, self.temporary(Dtype::I32, &domain)?);
        // The last row of a slot counts it and names it. Where no row adds a name, the sum stands for no slot.
        self.map(
            &domain,
            [Shifted(&keys, [0, 1])],
            [Some(&mut ends), Some(&mut named)],
            |_, [keys], [ends, named]| {
                let keys = keys.cast::<u64>();
                for (at, (end, name)) in ends.cast::<u32>().iter_mut().zip(named.cast::<u32>()).enumerate() {
                    *end = keys.get(at + 1).is_none_or(|&next| slot_of(next) != slot_of(keys[at])).into();
                    *name = *end * slot_of(keys[at]).wrapping_sub(NO_SLOT);
                }
            },
        )?;
        let (order, sorted_ranks) = (self.rows_of_keys(keys)?, self.prefix_sums(ends)?);
        let touched = self.sum_by(&named, &sorted_ranks, most)?;
        let touched = self.map_in_place(touched, [], |_, [], [touched]| {
            touched.cast::<u32>().iter_mut().for_each(|slot| *slot = slot.wrapping_add(NO_SLOT));
        })?;
        Ok([self.sum_by(&sorted_ranks, &order, rows)?, order, self.offsets(&sorted_ranks, most)?, touched])
    }

    /// Each row's slot above its number, ascending.
    fn sorted_keys(&mut self, slots: &Tensor) -> Result<Tensor> {
        self.computes = !self.machine.ledger.is_planning();
        let all = Interval::from(0..slots.len());
        let len = all.len.div_ceil(self.machine.spec().tiles()).max(SHORTEST_BLOCK);
        let blocks = all.len.div_ceil(len);
        self.describe(OperationKind::Sort, &format!("sort: blocks {blocks}"));
        let mapping = Mapping::of_runs((0..blocks).map(|tile| (tile, all.part(tile, len).len)));
        let (mut keys, block) = (self.temporary(Dtype::U64, &mapping)?, |tile| Region::of(all.part(tile, len)));
        let vertex = |_, own: Interval| {
            let cycles = comparison_cycles(own.len * own.len.ilog2() as usize);
            Vertex { place: own.start, inputs: [Some((slots, Region::of(own)))], workspace: 0, cycles }
        };
        self.step(vertex, [Some(&mut keys)], |first, [slots], [keys]| {
            let (keys, rows) = (keys.cast::<u64>(), (first as u64..).zip(slots.cast::<u32>()));
            keys.iter_mut().zip(rows).for_each(|(key, (row, &slot))| *key = u64::from(slot) << 32 | row);
            keys.sort_unstable();
        })?;

        // In this form of the network the lower tile always keeps the smaller keys, so absent blocks can be ignored.
        for level in 0..blocks.next_power_of_two().ilog2() {
            for distance in [(2 << level) - 1].into_iter().chain((0..level).rev().map(|bit| 1 << bit)) {
                let mut merged = self.temporary(Dtype::U64, &mapping)?;
                let vertex = |tile: usize, _| {
                    let partner = tile ^ distance;
                    let inputs = [Some((&keys, block(tile))), (partner < blocks).then(|| (&keys, block(partner)))];
                    Vertex { place: tile < partner, inputs, workspace: 0, cycles: comparison_cycles(len) }
                };
                self.step(vertex, [Some(&mut merged)], |is_lower, [own, other], [out]| {
                    let (own, other, out) =
                        (own.cast::<u64>().iter(), other.cast::<u64>().iter(), out.cast::<u64>().iter_mut());
                    if is_lower {
                        merge(own, other, out, u64::lt)
                    } else {
                        merge(own.rev(), other.rev(), out.rev(), u64::gt)
                    }
                })?;
                keys = merged;
            }
        }
        Ok(keys)
    }

    fn rows_of_keys(&mut self, keys: Tensor) -> Result<Tensor> {
        let rows = self.output(&[keys.len()], Dtype::I32, None)?;
        self.map_in_place(rows, [Aligned(&keys)], |_, [keys], [rows]| {
            rows.cast::<u32>().iter_mut().zip(keys.cast::<u64>()).for_each(|(row, &key)| *row = key as u32);
        })
    }

    fn offsets(&mut self, slots: &Tensor, count: usize) -> Result<Tensor> {
        let ones = self
            .map_in_place(self.temporary(Dtype::I32, slots.mapping())?, [], |_, [], [ones]| ones.cast().fill(1u32))?;
        let counts = self.sum_by(&ones, slots, count + 1)?;
        self.prefix_sums(counts)
    }

    pub(crate) fn sum_by(&mut self, values: &Tensor, index: &Tensor, slots: usize) -> Result<Tensor> {
        let geometry = Geometry { planes: 1, rows: values.len(), slots, width: 1 };
        Ok(self.scatter(Spec::sum(geometry), values, index, None)?.0)
    }

    /// Replaces each count by the sum of those before it. Unlike [`scan`](Self::scan) it works in place, and is not
    /// charged for a pass that takes the counts off again.
    fn prefix_sums(&mut self, counts: Tensor) -> Result<Tensor> {
        let pieces = counts.mapping().pieces().len();
        let mut totals = self.temporary(Dtype::I32, &counts.mapping().beside(|_| 1))?;
        if pieces > 1 {
            self.map(counts.mapping(), [Aligned(&counts)], [Some(&mut totals)], |_, [counts], [total]| {
                total.cast::<u32>()[0] = counts.cast::<u32>().iter().sum();
            })?;
            let gathered = self.remap(&totals, &Mapping::linear(pieces, Dtype::I32, self.machine.spec()))?;
            totals = self.prefix_sums(gathered)?;
        }
        let own: Vec<_> = (0..pieces).map(|piece| Region::of(piece..piece + 1)).collect();
        self.map_in_place(counts, [Listed(&totals, &own)], |_, [earlier], [counts]| {
            let mut sum = earlier.cast::<u32>()[0];
            counts.cast::<u32>().iter_mut().for_each(|count| sum += std::mem::replace(count, sum));
        })
    }
}

/// Fills `out` with the first keys of two ordered lists. `own` is as long as it.
fn merge<'a>(
    own: impl Iterator<Item = &'a u64>,
    other: impl Iterator<Item = &'a u64>,
    out: impl Iterator<Item = &'a mut u64>,
    precedes: impl Fn(&u64, &u64) -> bool,
) {
    let (mut own, mut other) = (own.peekable(), other.peekable());
    for out in out {
        let next = *own.peek().expect("there are enough keys");
        *out = *other.next_if(|key| precedes(key, next)).or_else(|| own.next()).unwrap_or(next);
    }
}
