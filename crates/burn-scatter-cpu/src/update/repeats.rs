//! Sums the rows of a sparse update that share a slot. Most slots of a large table have one row,
//! which is left where it is.

use burn_scatter_core::{Geometry, Spec};
use bytemuck::Pod;

use crate::compact::by_slot;
use crate::values::Values;
use crate::{OutBuffer, Sorted, reduce};

pub struct Repeats {
    /// The slots that have rows, ascending.
    pub touched: Vec<u32>,
    /// For each of those: its only row, or the number of rows plus the row of its sum.
    sources: Vec<u32>,
    /// In words, which are aligned for any element.
    sums: Vec<u64>,
    geometry: Geometry,
}

impl Repeats {
    /// `geometry` has one plane, and `rows` are not empty.
    pub fn new(geometry: Geometry, rows: Values, slots: &[u32]) -> Self {
        let (mut touched, mut sources) = (Vec::with_capacity(slots.len()), Vec::with_capacity(slots.len()));
        let (mut order, mut offsets) = (Vec::new(), vec![0]);
        for counts in by_slot(slots, geometry.slots).chunk_by(|a, b| a.slot == b.slot) {
            touched.push(counts[0].slot);
            if let [only] = counts {
                sources.push(only.row);
            } else {
                sources.push((geometry.rows + offsets.len() - 1) as u32);
                order.extend(counts.iter().map(|entry| entry.row));
                offsets.push(order.len() as u32);
            }
        }
        let spec = Spec::sum(Geometry { slots: offsets.len() - 1, ..geometry });
        let bytes = spec.geometry.slots * (rows.bytes.len() / geometry.rows);
        let mut sums = vec![0; bytes.div_ceil(size_of::<u64>())];
        let out = OutBuffer::from(&mut bytemuck::cast_slice_mut(&mut sums)[..bytes]);
        reduce(spec, rows, &[], Some(Sorted { order: &order, offsets: &offsets }), out, OutBuffer::none());
        Self { touched, sources, sums, geometry }
    }

    /// The sum of the `rows` of the touched slot of this rank, and whatever follows it.
    #[inline(always)]
    pub fn row<'a, T: Pod>(&'a self, rows: &'a [T], rank: usize) -> &'a [T] {
        let (source, width) = (self.sources[rank] as usize, self.geometry.width);
        match source.checked_sub(self.geometry.rows) {
            None => &rows[source * width..],
            Some(sum) => &bytemuck::cast_slice(&self.sums)[sum * width..],
        }
    }
}
