//! Operations on one labelled element in each row. Only the labels travel to the rows' owners.

use burn_scatter_core::{Dtype, MASKED_LABEL};
use burn_scatter_cpu as cpu;

use crate::buffer::{size_of_element, slice, slice_mut};
use crate::planned::merge::overlay;
use crate::program::Read::{Aligned, Listed, PerRow};
use crate::program::rows_of;
use crate::region::{Interval, Region};
use crate::{Program, Result, Tensor};

/// The part of a row that lies within a piece, as a row of its own.
struct Fragment {
    /// Where it is within the piece.
    elements: Interval,
    /// Masked if the labelled element is in another piece.
    label: [i32; 1],
}

fn fragments(piece: Interval, classes: usize, labels: &[i32]) -> impl Iterator<Item = Fragment> {
    (piece.start / classes..).zip(labels).map(move |(row, &label)| {
        let (start, end) = (piece.start.max(row * classes), piece.end().min((row + 1) * classes));
        let columns = Interval { start: start - row * classes, len: end - start };
        let class = u32::try_from(label).map(|class| columns.find(class).map_or(MASKED_LABEL, |at| at as i32));
        Fragment { elements: (start - piece.start..end - piece.start).into(), label: [class.unwrap_or(label)] }
    })
}

impl Program<'_> {
    /// Turns labels of any integer type into the i32 ones that the other label operations take.
    pub fn normalize_labels(&mut self, labels: &Tensor, classes: usize) -> Result<Tensor> {
        self.map_like(labels, Dtype::I32, [Aligned(labels)], move |_, [labels], [out]| {
            cpu::normalize_labels(labels, classes, out.cast());
        })
    }

    /// Subtracts 1 from the labelled element of each row.
    pub fn update_in_rows(&mut self, x: Tensor, labels: &Tensor) -> Result<Tensor> {
        let classes = self.classes(&x, labels)?;
        self.map_in_place(x, [PerRow(labels, classes)], move |piece, [labels], [mut x]| {
            for Fragment { elements, label } in fragments(piece, classes, labels.cast()) {
                cpu::update_in_rows(slice_mut(&mut x, elements.start, elements.len), &label);
            }
        })
    }

    /// Rows of zeros, with each of `values` at its row's label.
    pub fn place_in_rows(&mut self, values: &Tensor, labels: &Tensor, classes: usize) -> Result<Tensor> {
        let zeros = self.output(&[labels.len(), classes], values.dtype(), None)?;
        let inputs = [PerRow(values, classes), PerRow(labels, classes)];
        self.map_in_place(zeros, inputs, move |piece, [values, labels], [mut out]| {
            for (row, Fragment { elements, label }) in fragments(piece, classes, labels.cast()).enumerate() {
                cpu::place_in_rows(slice(values, row, 1), &label, slice_mut(&mut out, elements.start, elements.len));
            }
        })
    }

    /// The labelled element of each row. Every owner of a part of the row offers it, or else 0.
    pub fn select_from_rows(&mut self, x: &Tensor, labels: &Tensor) -> Result<Tensor> {
        let classes = self.classes(x, labels)?;
        let out = self.output(&[labels.len()], x.dtype(), None)?;
        if classes == 0 {
            return self.map_in_place(out, [Aligned(labels)], |_, [labels], [out]| {
                cpu::select_from_rows(cpu::Values { dtype: out.dtype, bytes: &[] }, labels.cast(), out);
            });
        }
        let mut offers = self.temporary(x.dtype(), &x.mapping().beside(|piece| rows_of(piece.into(), classes).len))?;
        let inputs = [Aligned(x), PerRow(labels, classes)];
        self.map(x.mapping(), inputs, [Some(&mut offers)], move |piece, [x, labels], [mut offers]| {
            for (row, Fragment { elements, label }) in fragments(piece, classes, labels.cast()).enumerate() {
                cpu::select_from_rows(slice(x, elements.start, elements.len), &label, slice_mut(&mut offers, row, 1));
            }
        })?;

        let mut counts = vec![0u32; labels.len()];
        for rows in x.mapping().pieces().iter().map(|piece| rows_of(piece.into(), classes)) {
            counts[rows.start..rows.end()].iter_mut().for_each(|count| *count += 1);
        }
        let offered = out.mapping().beside(|piece| counts[piece.start..piece.end()].iter().sum::<u32>() as usize);
        let offered: Vec<_> = offered.pieces().iter().map(Region::of).collect();
        let counts = self.constant(&counts, Some(out.mapping()))?;
        self.map_in_place(out, [Listed(&offers, &offered), Aligned(&counts)], |_, [offers, counts], [out]| {
            let size = size_of_element(out.dtype);
            let mut offers = offers.bytes.chunks_exact(size);
            for (out, &count) in out.bytes.chunks_exact_mut(size).zip(counts.cast::<u32>()) {
                offers.by_ref().take(count as usize).for_each(|offer| overlay(out, offer));
            }
        })
    }

    fn classes(&self, x: &Tensor, labels: &Tensor) -> Result<usize> {
        let classes = x.len() / labels.len().max(1);
        self.check_len(x, classes * labels.len()).map(|()| classes)
    }
}
