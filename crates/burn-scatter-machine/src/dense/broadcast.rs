//! Which element of a smaller tensor each element of a larger one reads.

use super::layout::Strided;
use crate::Result;
use crate::error::require;
use crate::region::Interval;

const MOST_DIMS: usize = 16;

/// Dims that are kept or repeated alike count as one. It can be copied, as whatever a kernel holds must be.
#[derive(Clone, Copy, Default)]
pub struct Broadcast {
    /// The length and the stride of each, from the last on.
    dims: [(usize, usize); MOST_DIMS],
    rank: usize,
}

impl Broadcast {
    /// The shapes are aligned at their ends.
    pub fn new(from: &[usize], to: &[usize]) -> Result<Self> {
        let pairs = || to.iter().rev().zip(from.iter().rev().chain(std::iter::repeat(&1)));
        let fits = from.len() <= to.len() && pairs().all(|(to, from)| from == to || *from == 1);
        require!(fits, "cannot broadcast {from:?} to {to:?}");
        let kept: Vec<_> = pairs().filter(|&(&to, _)| to != 1).map(|(&to, &from)| (to, from == to)).collect();
        let (mut this, mut stride) = (Self::default(), 1);
        for alike in kept.chunk_by(|a, b| a.1 == b.1) {
            require!(this.rank < MOST_DIMS, "a broadcast may have {MOST_DIMS} runs of dims, unlike {from:?} to {to:?}");
            let (len, is_kept) = (alike.iter().map(|dim| dim.0).product(), alike[0].1);
            this.dims[this.rank] = (len, if is_kept { stride } else { 0 });
            (this.rank, stride) = (this.rank + 1, if is_kept { stride * len } else { stride });
        }
        Ok(this)
    }

    fn dims(&self) -> &[(usize, usize)] {
        &self.dims[..self.rank]
    }

    /// An interval that holds all that a piece reads. The piece is not empty.
    pub fn hull(&self, piece: Interval) -> Interval {
        let (mut ends, mut low, mut high) = ([piece.start, piece.end() - 1], 0, 0);
        for &(len, stride) in self.dims() {
            let wraps = ends[0] / len != ends[1] / len;
            let [first, last] = if wraps { [0, len - 1] } else { ends.map(|end| end % len) };
            (ends, low, high) = (ends.map(|end| end / len), low + first * stride, high + last * stride);
        }
        (low..high + 1).into()
    }

    /// What each element of a piece reads, given its `hull`.
    pub fn spread<N: Copy>(&self, piece: Interval, hull: Vec<N>) -> Vec<N> {
        if let [] | [(_, 1)] = self.dims() {
            return hull;
        }
        let ((len, stride), first, mut out) = (self.dims[0], self.hull(piece).start, Vec::with_capacity(piece.len));
        while out.len() < piece.len {
            let at = piece.start + out.len();
            let (_, offset) =
                self.dims().iter().fold((at, 0), |(at, offset), dim| (at / dim.0, offset + at % dim.0 * dim.1));
            out.extend((0..(len - at % len).min(piece.end() - at)).map(|along| hull[offset - first + along * stride]));
        }
        out
    }

    pub fn strided(&self) -> Strided {
        Strided { start: 0, dims: self.dims().iter().rev().map(|&(len, stride)| (len, stride as isize)).collect() }
    }
}
