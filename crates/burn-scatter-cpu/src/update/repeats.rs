//! The summed rows of a sparse update. Most slots of a large table have one, which is not copied.

use crate::values::Values;
use crate::{Geometry, NO_SLOT, Room, Sorted, Spec, compact, filled, reduce};

pub struct SummedRows<'a> {
    rows: Values<'a>,
    /// The sums of the slots that have several rows, in words that are aligned for any element.
    sums: Vec<u64>,
    /// For each touched slot: its only row, or the number of rows plus the row of its sum.
    sources: Vec<u32>,
    geometry: Geometry,
    /// The slots that have rows, ascending.
    pub touched: Vec<u32>,
}

impl<'a> SummedRows<'a> {
    /// `geometry` has one plane, and `rows` are not empty.
    pub fn new(geometry: Geometry, rows: Values<'a>, slots: &[u32]) -> Self {
        let compacted = compact(slots, geometry.slots);
        let mut touched = compacted.touched;
        touched.truncate(touched.partition_point(|&slot| slot != NO_SLOT));
        let (mut order, mut offsets) = (Vec::new(), vec![0]);
        let source = |bounds: &[u32]| match &compacted.order[bounds[0] as usize..bounds[1] as usize] {
            &[only] => only,
            several => {
                order.extend(several);
                offsets.push(order.len() as u32);
                (geometry.rows + offsets.len() - 2) as u32
            }
        };
        let sources = compacted.offsets[..=touched.len()].windows(2).map(source).collect();

        let spec = Spec::sum(Geometry { slots: offsets.len() - 1, ..geometry });
        let bytes = spec.geometry.slots * (rows.bytes.len() / geometry.rows);
        let sums = filled(bytes.div_ceil(size_of::<u64>()), |mut room: Room| {
            reduce(spec, rows, &[], Some(Sorted { order: &order, offsets: &offsets }), room.split_off(bytes), Room::none());
            room.take::<u8>();
        });
        Self { rows, sums, sources, geometry, touched }
    }

    /// The summed row of the touched slot of this rank, and whatever follows it.
    #[inline(always)]
    pub fn row<T: bytemuck::Pod>(&self, rank: usize) -> &[T] {
        let Geometry { rows, width, .. } = self.geometry;
        let source = self.sources[rank] as usize;
        match source.checked_sub(rows) {
            None => &self.rows.cast()[source * width..],
            Some(sum) => &bytemuck::cast_slice(&self.sums)[sum * width..],
        }
    }
}
