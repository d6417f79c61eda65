//! Turns an index into flat slots.

use burn_scatter_core::{Dtype, IndexLayout};
use burn_scatter_cpu as cpu;

use crate::program::Read::Aligned;
use crate::region::Region;
use crate::{Program, Result, Tensor};

impl Program<'_> {
    /// The flat slot of each row that an index addresses. Negative values count from the end.
    pub fn index_to_slots(&mut self, index: &Tensor, layout: IndexLayout) -> Result<Tensor> {
        let IndexLayout { rows, dim, size, .. } = layout;
        self.check_len(index, layout.index.iter().product())?;
        let (mut index, mut shape) = (index.clone(), layout.index.to_vec());
        for at in (0..rows.len()).filter(|&at| layout.index[at] != rows[at]) {
            let [outer, inner] = [&shape[..at], &shape[at + 1..]].map(|dims| dims.iter().product::<usize>());
            shape[at] = rows[at];
            let mut expanded = self.output(&shape, index.dtype(), None)?;
            let (repeats, all) = (Region::of(0..inner).repeated(rows[at], 0).repeated(outer, inner), expanded.whole());
            self.copy(&index, &mut expanded, [(repeats, all)])?;
            index = expanded;
        }

        let (len, stride) = (rows[dim], rows[dim + 1..].iter().product::<usize>());
        let slots = self.map_like(&index, Dtype::I32, [Aligned(&index)], move |piece, [index], [slots]| {
            let slots = slots.cast::<u32>();
            cpu::index_to_slots(index, IndexLayout { rows: &[piece.len], index: &[piece.len], dim: 0, size }, slots);
            for (row, slot) in (piece.start..).zip(slots) {
                *slot = ((row / stride / len * size + *slot as usize) * stride + row % stride) as u32;
            }
        })?;
        slots.reshape(&[index.len()])
    }
}
