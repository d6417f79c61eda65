//! Which tile holds each element of a tensor.

use std::ops::Range;
use std::sync::Arc;

use burn_scatter_core::Dtype;

use crate::buffer::size_of_element;
use crate::{Error, MachineSpec, Result};

/// A linear mapping never cuts a grain, and gives no tile less than the minimum.
const GRAIN_BYTES: usize = 8;
const MINIMUM_BYTES: usize = 128;

/// Says which tile stores each element of a tensor. Elements are numbered in row-major order. It is cheap to clone.
///
/// The results of some operations inherit their mapping from an input:
///
/// - A reshape keeps the mapping of its input.
/// - An element-wise function uses the mapping of its first input that is as large as the result.
/// - The elements of a slice, or of a concatenation along the first dim, stay on their tiles.
/// - A transpose, any other concatenation, and a reduction along a dim use the input's tiles in the same proportions.
/// - A scatter into a base tensor keeps the mapping of the base.
/// - State that is updated keeps its own mapping, but an optimizer's moments move to their parameter's tiles.
///
/// Every other tensor gets the [`linear`](Self::linear) mapping, unless
/// [`Machine::with_mapper`](crate::Machine::with_mapper) has replaced that default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping(Arc<Layout>);

#[derive(Debug, PartialEq, Eq)]
struct Layout {
    /// In the order of the elements.
    pieces: Vec<Piece>,
    /// The pieces' numbers by tile, which is the order that they are stored in.
    stored: Vec<usize>,
    /// The tiles that have pieces, ascending, with their counts of elements.
    loads: Vec<(usize, usize)>,
    is_stored_in_order: bool,
}

/// Consecutive elements on one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub tile: usize,
    pub start: usize,
    pub len: usize,
    /// Where it is in the tensor's storage.
    pub offset: usize,
}

impl Piece {
    pub fn end(&self) -> usize {
        self.start + self.len
    }
}

impl Mapping {
    /// Spreads `len` elements evenly over the tiles, starting at tile 0, like `mapTensorLinearly` in Graphcore's
    /// poplibs.
    ///
    /// The elements are divided in units of 8 bytes. A small tensor uses only as many tiles as can get 128 bytes each.
    pub fn linear(len: usize, dtype: Dtype, machine: &MachineSpec) -> Self {
        Self::linear_from(0, len, dtype, machine)
    }

    /// Like [`linear`](Self::linear), but starts at tile `offset`, and wraps around after the last tile.
    pub fn linear_from(offset: usize, len: usize, dtype: Dtype, machine: &MachineSpec) -> Self {
        let (grain, grains, used) = Self::linear_shape(len, dtype, machine);
        // ⌊part · grains / used⌋, without overflow.
        let start =
            |part: usize| (part * (grains / used) + part * (grains % used) / used).saturating_mul(grain).min(len);
        let tile = |part: usize| (part + offset % machine.tiles()) % machine.tiles();
        Self::of_runs((0..used).map(|part| (tile(part), start(part + 1) - start(part))))
    }

    /// The most elements that a linear mapping puts on one tile.
    pub(crate) fn linear_share(len: usize, dtype: Dtype, machine: &MachineSpec) -> usize {
        let (grain, grains, used) = Self::linear_shape(len, dtype, machine);
        grains.div_ceil(used.max(1)).saturating_mul(grain).min(len)
    }

    /// The elements in a grain, the number of grains, and the number of tiles used.
    fn linear_shape(len: usize, dtype: Dtype, machine: &MachineSpec) -> (usize, usize, usize) {
        let grain = GRAIN_BYTES / size_of_element(dtype);
        let grains = len.div_ceil(grain);
        let most_tiles = (grains / (MINIMUM_BYTES / GRAIN_BYTES)).clamp(1, machine.tiles());
        (grain, grains, grains.div_ceil(grains.div_ceil(most_tiles).max(1)))
    }

    /// Maps `len` elements from pairs of an interval of elements and its tile. The pairs may be in any order.
    ///
    /// # Errors
    ///
    /// The intervals have a gap or an overlap, one is outside `0..len`, or the machine has no such tile.
    pub fn explicit(
        len: usize,
        intervals: impl IntoIterator<Item = (Range<usize>, usize)>,
        machine: &MachineSpec,
    ) -> Result<Self> {
        let refuse = |reason| Err(Error::Mapping(reason));
        let mut intervals: Vec<_> = intervals.into_iter().collect();
        intervals.sort_by_key(|(interval, _)| interval.start);
        let (mut runs, mut covered) = (Vec::new(), 0);
        for (interval, tile) in intervals {
            check_tile(tile, machine)?;
            if interval.start > interval.end || interval.end > len {
                return refuse(format!("{interval:?} is not an interval of 0..{len}"));
            } else if interval.is_empty() {
                continue;
            } else if interval.start < covered {
                return refuse(format!("an overlap at elements {:?}", interval.start..covered.min(interval.end)));
            } else if interval.start > covered {
                return refuse(format!("a gap at elements {:?}", covered..interval.start));
            }
            covered = interval.end;
            runs.push((tile, interval.len()));
        }
        if covered < len { refuse(format!("a gap at elements {:?}", covered..len)) } else { Ok(Self::joined(runs)) }
    }

    /// One piece, which may be empty, for each tile and length in turn.
    pub(crate) fn of_runs(runs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut next = 0;
        let mut advance = |len| {
            next += len;
            next - len
        };
        let mut pieces: Vec<_> =
            runs.into_iter().map(|(tile, len)| Piece { tile, start: advance(len), len, offset: 0 }).collect();
        let mut stored: Vec<_> = (0..pieces.len()).collect();
        let is_stored_in_order = pieces.is_sorted_by_key(|piece| piece.tile);
        if !is_stored_in_order {
            stored.sort_by_key(|&number| pieces[number].tile);
        }
        let (mut loads, mut offset) = (Vec::<(usize, usize)>::with_capacity(pieces.len()), 0);
        for &number in &stored {
            let piece = &mut pieces[number];
            piece.offset = offset;
            offset += piece.len;
            match loads.last_mut() {
                Some((tile, load)) if *tile == piece.tile => *load += piece.len,
                _ => loads.push((piece.tile, piece.len)),
            }
        }
        Self(Arc::new(Layout { pieces, stored, loads, is_stored_in_order }))
    }

    /// A piece of each length, dealt to the first `tiles` tiles in turn.
    pub(crate) fn dealt(tiles: usize, lens: impl IntoIterator<Item = usize>) -> Self {
        Self::of_runs((0..tiles).cycle().zip(lens))
    }

    /// A piece of `len(piece)` elements beside each piece of this one.
    pub(crate) fn beside(&self, len: impl Fn(&Piece) -> usize) -> Self {
        Self::of_runs(self.pieces().iter().map(|piece| (piece.tile, len(piece))))
    }

    /// As [`of_runs`](Self::of_runs), but with no empty pieces and no neighbours on one tile.
    pub(crate) fn joined(runs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let runs: Vec<_> = runs.into_iter().filter(|&(_, len)| len > 0).collect();
        Self::of_runs(runs.chunk_by(|a, b| a.0 == b.0).map(|runs| (runs[0].0, runs.iter().map(|run| run.1).sum())))
    }

    /// The tile and the length of each piece.
    pub(crate) fn runs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.pieces().iter().map(|piece| (piece.tile, piece.len))
    }

    /// The same tiles, with each border between pieces where `moved` puts it. That must keep their order.
    pub(crate) fn with_borders(&self, moved: impl Fn(usize) -> usize) -> Self {
        Self::joined(self.pieces().iter().map(|piece| (piece.tile, moved(piece.end()) - moved(piece.start))))
    }

    /// `len` elements on the same tiles, in the same proportions. This must have elements.
    pub(crate) fn scaled(&self, len: usize) -> Self {
        self.with_borders(|border| (border as u128 * len as u128).div_ceil(self.elements() as u128) as usize)
    }

    /// The number of elements.
    pub fn elements(&self) -> usize {
        self.pieces().last().map_or(0, Piece::end)
    }

    /// The intervals in ascending order, each with its tile.
    pub fn intervals(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        self.pieces().iter().filter(|piece| piece.len > 0).map(|piece| (piece.start..piece.end(), piece.tile))
    }

    pub(crate) fn check_suits(&self, len: usize, machine: &MachineSpec) -> Result<()> {
        if self.elements() != len {
            return Err(Error::Mapping(format!("it has {} elements, and the tensor has {len}", self.elements())));
        }
        self.loads().last().map_or(Ok(()), |&(tile, _)| check_tile(tile, machine))
    }

    pub(crate) fn pieces(&self) -> &[Piece] {
        &self.0.pieces
    }

    pub(crate) fn storage_order(&self) -> &[usize] {
        &self.0.stored
    }

    pub(crate) fn is_stored_in_order(&self) -> bool {
        self.0.is_stored_in_order
    }

    pub(crate) fn loads(&self) -> &[(usize, usize)] {
        &self.0.loads
    }

    pub(crate) fn load_on(&self, tile: usize) -> usize {
        self.loads().binary_search_by_key(&tile, |&(tile, _)| tile).map_or(0, |at| self.loads()[at].1)
    }
}

fn check_tile(tile: usize, machine: &MachineSpec) -> Result<()> {
    match machine.tiles() {
        tiles if tile < tiles => Ok(()),
        tiles => Err(Error::Mapping(format!("unknown tile {tile}; the machine has tiles 0 to {}", tiles - 1))),
    }
}
