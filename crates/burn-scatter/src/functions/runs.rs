//! What the host knows of some segments, for the operations whose shapes follow their sizes.

use std::ops::Range;

use super::call::Call;
use super::positions::Sorted;
use crate::Result;

#[derive(Debug)]
pub struct Runs {
    /// Where each segment starts among the sorted rows, and where the last ends.
    pub offsets: Vec<u32>,
    /// The rows in the order of their segments, unless that is their own.
    pub order: Option<Vec<u32>>,
}

impl Runs {
    pub fn in_order(offsets: Vec<u32>) -> Self {
        Self { offsets, order: None }
    }

    pub fn read(call: &Call, sorted: &Sorted) -> Result<Self> {
        let read = |list| Result::<_>::Ok(Vec::from_iter(call.read_positions(list)?.into_iter().map(|at| at as u32)));
        Ok(Self {
            offsets: read(&sorted.offsets)?,
            order: Some(read(&sorted.order)?).filter(|order| !order.is_sorted()),
        })
    }

    /// The rows of each segment, ascending.
    pub fn segments(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = usize>> {
        let rows = |places: Range<usize>| places.map(|at| self.order.as_ref().map_or(at, |order| order[at] as usize));
        self.offsets.windows(2).map(move |bounds| rows(bounds[0] as usize..bounds[1] as usize))
    }
}
