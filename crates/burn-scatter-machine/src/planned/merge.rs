//! Merges the partial results of several tiles.

use std::cmp::Ordering;

use burn_scatter_core::{Aux, Base, Reduction, Spec};
use burn_scatter_cpu::number::{Element, Holds, Number};
use burn_scatter_cpu::{Values, ValuesMut, with_type};

use crate::Mapping;
use crate::region::{Interval, Region};

/// How two partial results become one. An aux of 0 marks one that no element went into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// At most one has any bit set. There is no aux.
    Overlay,
    /// There is no aux.
    PlainSum,
    /// The aux counts the elements.
    Sum,
    /// Likewise.
    Product,
    /// Keeps the value that compares to the other in this way. The aux counts its ties.
    Ties(Ordering),
    /// The same, but an aux is 1 more than the first row that holds the value.
    Winner(Ordering),
    /// An aux is 1 more than the last row.
    Last,
}

impl Rule {
    pub fn of(spec: &Spec) -> Self {
        let extremum = if matches!(spec.aux, Aux::Arg(_)) { Self::Winner } else { Self::Ties };
        match spec.reduction {
            Reduction::Sum if spec.base == Base::None && spec.scale == 1.0 && matches!(spec.aux, Aux::None) => {
                Self::PlainSum
            }
            Reduction::Sum | Reduction::Mean => Self::Sum,
            Reduction::Prod => Self::Product,
            Reduction::Min => extremum(Ordering::Less),
            Reduction::Max => extremum(Ordering::Greater),
            Reduction::Assign => Self::Last,
        }
    }

    pub fn has_aux(self) -> bool {
        !matches!(self, Self::Overlay | Self::PlainSum)
    }

    pub fn aux_rows(self) -> bool {
        matches!(self, Self::Winner(_) | Self::Last)
    }

    /// The order of the two does not matter, but for rounding.
    #[inline]
    pub fn combine<A: Number>(self, a: (A, u32), b: (A, u32)) -> (A, u32) {
        let rank = |wanted: Ordering| match a.0.partial_cmp(&b.0) {
            Some(order) if wanted == Ordering::Less => order.reverse(),
            Some(order) => order,
            None => a.0.is_nan().cmp(&b.0.is_nan()),
        };
        match self {
            _ if b.1 == 0 => a,
            _ if a.1 == 0 => b,
            Self::Overlay | Self::PlainSum | Self::Sum => (a.0.plus(b.0), a.1 + b.1),
            Self::Product => (a.0.times(b.0), a.1 + b.1),
            Self::Ties(wanted) => match rank(wanted) {
                Ordering::Greater => a,
                Ordering::Less => b,
                Ordering::Equal => (a.0, a.1 + b.1),
            },
            Self::Winner(wanted) if rank(wanted).then(b.1.cmp(&a.1)).is_gt() => a,
            Self::Last if a.1 > b.1 => a,
            Self::Winner(_) | Self::Last => b,
        }
    }
}

/// Each of the `partials` pieces in a row that belong to one block merges a slice of them all. Returns the mapping of
/// the results, and the region that each of its pieces reads. `share` gives a slice's length from that of the block and
/// from `partials`.
pub fn merged_slices(
    mapping: &Mapping,
    partials: usize,
    share: impl Fn(usize, usize) -> usize,
) -> (Mapping, Vec<Region>) {
    let (mut runs, mut regions) = (Vec::new(), Vec::new());
    for holders in mapping.pieces().chunks(partials) {
        let first = Interval::from(&holders[0]);
        let share = share(first.len, partials);
        let cut = holders.iter().enumerate().map(|(at, holder)| (holder.tile, first.part(at, share)));
        for (tile, slice) in cut.take_while(|(_, slice)| slice.len > 0) {
            runs.push((tile, slice.len));
            regions.push(Region::of(slice).repeated(partials, first.len));
        }
    }
    (Mapping::of_runs(runs), regions)
}

/// Sets the bits of `offer` in `bytes`.
pub fn overlay(bytes: &mut [u8], offer: &[u8]) {
    bytes.iter_mut().zip(offer).for_each(|(byte, offered)| *byte |= offered);
}

/// Merges partial results, which lie one after another, into those that the outputs hold.
pub fn merge(rule: Rule, [partials, partial_aux]: [Values; 2], [values, aux_values]: [ValuesMut; 2]) {
    match rule {
        Rule::Overlay => partials.bytes.chunks_exact(values.bytes.len()).for_each(|offer| overlay(values.bytes, offer)),
        _ => with_type!([F32 f32, F64 f64, I32 i32, I64 i64] T = values.dtype => {
            merge_as::<T>(rule, partials.cast(), partial_aux.cast(), values.cast(), aux_values.cast())
        }),
    }
}

/// Works in a wider type, since up to a thousand partial sums are added one after another.
fn merge_as<T: Element>(rule: Rule, partials: &[T], partial_aux: &[u32], values: &mut [T], aux_values: &mut [u32]) {
    const LANES: usize = 64;
    let (len, load) = (values.len(), <T::Wide as Holds<T>>::load);
    for (first, values) in (0..).step_by(LANES).zip(values.chunks_mut(LANES)) {
        let mut wide = [T::Wide::ZERO; LANES];
        let wide = &mut wide[..values.len()];
        wide.iter_mut().zip(&*values).for_each(|(wide, &value)| *wide = load(value));
        for start in (first..partials.len()).step_by(len) {
            let pairs = wide.iter_mut().zip(&partials[start..]);
            if rule == Rule::PlainSum {
                pairs.for_each(|(wide, &value)| *wide = wide.plus(load(value)));
                continue;
            }
            for ((wide, &value), (aux, &other)) in pairs.zip(aux_values[first..].iter_mut().zip(&partial_aux[start..]))
            {
                (*wide, *aux) = rule.combine((*wide, *aux), (load(value), other));
            }
        }
        values.iter_mut().zip(wide).for_each(|(value, wide)| *value = wide.store());
    }
}
