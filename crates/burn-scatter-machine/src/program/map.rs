//! The map: a vertex on every piece of a mapping, to which the inputs are sent.

use burn_scatter_core::Dtype;

use super::Program;
use super::step::{Kernel, Vertex};
use crate::rates::map_cycles;
use crate::region::{Interval, Region};
use crate::{Mapping, OperationKind, Result, Tensor};

/// What the vertex of a piece reads of a tensor.
#[derive(Clone, Copy)]
pub enum Read<'a> {
    Nothing,
    /// The elements with the piece's own numbers.
    Aligned(&'a Tensor),
    /// One element for each row, of this length, that the piece touches.
    PerRow(&'a Tensor, usize),
    /// The piece's elements with both ends moved by these distances, as far as they exist.
    Shifted(&'a Tensor, [isize; 2]),
    /// The region that this list has for the piece.
    Listed(&'a Tensor, &'a [Region]),
    Whole(&'a Tensor),
}

impl<'a> Read<'a> {
    pub fn aligned_if_any(tensor: Option<&'a Tensor>) -> Self {
        tensor.map_or(Self::Nothing, Self::Aligned)
    }

    fn of_piece(self, number: usize, piece: Interval) -> Option<(&'a Tensor, Region)> {
        Some(match self {
            Self::Nothing => return None,
            Self::Aligned(tensor) => (tensor, Region::of(piece)),
            Self::PerRow(tensor, row) => (tensor, Region::of(rows_of(piece, row))),
            Self::Shifted(tensor, [start, end]) => {
                let moved = |element: usize, by| element.saturating_add_signed(by).min(tensor.len());
                (tensor, Region::of(moved(piece.start, start)..moved(piece.end(), end)))
            }
            Self::Listed(tensor, list) => (tensor, list[number]),
            Self::Whole(tensor) => (tensor, tensor.whole()),
        })
    }
}

/// The rows of length `row` that some elements touch.
pub fn rows_of(elements: Interval, row: usize) -> Interval {
    (elements.start / row..elements.end().div_ceil(row)).into()
}

impl Program<'_> {
    /// Runs `kernel` on every piece of `domain`, and tells it the piece's elements. Each output has a
    /// piece beside every piece of `domain`.
    pub(crate) fn map<const N: usize, const M: usize>(
        &mut self,
        domain: &Mapping,
        inputs: [Read; N],
        outputs: [Option<&mut Tensor>; M],
        kernel: impl Kernel<Interval, N, M>,
    ) -> Result<()> {
        for input in inputs {
            match input {
                Read::Aligned(tensor) => self.check_len(tensor, domain.elements())?,
                Read::PerRow(tensor, row) if row > 0 => self.check_len(tensor, domain.elements().div_ceil(row))?,
                _ => {}
            }
        }
        self.describe(OperationKind::Elementwise, "map");
        let written = outputs.iter().flatten().count();
        let vertex = |number: usize, _| {
            let place = Interval::from(&domain.pieces()[number]);
            let inputs = inputs.map(|input| input.of_piece(number, place));
            let read: usize = inputs.iter().flatten().map(|(_, region)| region.len()).sum();
            Vertex { place, inputs, workspace: 0, cycles: map_cycles(read + written * place.len) }
        };
        self.step(vertex, outputs, kernel)
    }

    /// A map with one new output, which has the shape and the mapping of `like`.
    pub(crate) fn map_like<const N: usize>(
        &mut self,
        like: &Tensor,
        dtype: Dtype,
        inputs: [Read; N],
        kernel: impl Kernel<Interval, N, 1>,
    ) -> Result<Tensor> {
        self.map_in_place(self.output(like.shape(), dtype, Some(like.mapping()))?, inputs, kernel)
    }

    /// A map that updates a tensor where it is, unless someone else holds it.
    pub(crate) fn map_in_place<const N: usize>(
        &mut self,
        tensor: Tensor,
        inputs: [Read; N],
        kernel: impl Kernel<Interval, N, 1>,
    ) -> Result<Tensor> {
        let mut tensor = self.writable(tensor)?;
        self.map(&tensor.mapping().clone(), inputs, [Some(&mut tensor)], kernel)?;
        Ok(tensor)
    }
}
