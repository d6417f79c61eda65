//! Slices, transposes and concatenation: supersteps that only exchange data.

use std::cmp::Reverse;

use crate::error::require;
use crate::region::{Interval, Region};
use crate::{Mapping, OperationKind, Program, Result, Tensor};

/// Some elements of a tensor, in an order of their own.
#[derive(Clone, Debug)]
pub struct Strided {
    /// The first of them.
    pub start: usize,
    /// The length and the stride of each dim.
    pub dims: Vec<(usize, isize)>,
}

/// A dim of a copy: its length, and its strides in the source and the target.
type Shared = (usize, [isize; 2]);

impl Strided {
    /// All of a tensor with this shape.
    pub fn whole(shape: &[usize]) -> Self {
        let stride = |dim: usize| shape[dim + 1..].iter().product::<usize>() as isize;
        Self { start: 0, dims: (0..shape.len()).map(|dim| (shape[dim], stride(dim))).collect() }
    }

    /// Keeps `len` positions along `dim`, from `first` on and `step` apart.
    pub fn narrow(&mut self, dim: usize, first: usize, len: usize, step: isize) {
        let stride = self.dims[dim].1;
        self.start = self.start.wrapping_add_signed(first as isize * stride);
        self.dims[dim] = (len, if len > 1 { stride * step } else { stride });
    }

    fn shape(&self) -> Vec<usize> {
        self.dims.iter().map(|dim| dim.0).collect()
    }

    fn len(&self) -> usize {
        self.dims.iter().map(|dim| dim.0).product()
    }

    pub(super) fn packed(&self) -> Self {
        Self::whole(&self.shape())
    }

    fn offset(&self, mut at: usize) -> usize {
        self.dims.iter().rev().fold(self.start, |offset, &(len, stride)| {
            let along = at % len;
            at /= len;
            offset.wrapping_add_signed(along as isize * stride)
        })
    }

    fn lies_within(&self, tensor: &Tensor) -> bool {
        let end = |sign: isize| {
            let reaches = self.dims.iter().filter(|dim| dim.1.signum() == sign);
            self.start as i128 + reaches.map(|&(len, stride)| (len as i128 - 1) * stride as i128).sum::<i128>()
        };
        self.len() == 0 || (end(-1) >= 0 && end(1) < tensor.len() as i128)
    }

    /// Whether the elements come in the tensor's own order.
    fn ascends(&self) -> bool {
        let mut dims = self.dims.iter().rev().filter(|dim| dim.0 > 1);
        dims.try_fold(0, |reach, &(len, stride)| (stride > reach).then(|| reach + (len as isize - 1) * stride))
            .is_some()
    }

    /// How many of them lie before `element`, if they ascend.
    fn count_before(&self, element: usize) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.offset(middle) < element { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// The pairs of regions that copy these elements to as many of the same shape.
    pub(super) fn regions_to(&self, target: &Self) -> impl Iterator<Item = (Region, Region)> + use<> {
        let mut dims = Vec::<Shared>::new();
        for (&(len, from), &(_, to)) in self.dims.iter().zip(&target.dims).filter(|(dim, _)| dim.0 != 1) {
            match dims.last_mut() {
                Some(outer) if outer.1 == [from, to].map(|stride| stride * len as isize) => {
                    *outer = (outer.0 * len, [from, to])
                }
                _ => dims.push((len, [from, to])),
            }
        }
        let run = dims.pop_if(|dim| dim.1 == [1, 1]).map_or(1, |dim| dim.0);
        // A region has two levels, which cannot run backward. The longest dims there make the fewest regions.
        let ascends = |dim: &Shared| dim.1.iter().all(|&stride| stride >= 0);
        dims.sort_by_key(|dim| Reverse((ascends(dim), dim.0)));
        let looped = dims.split_off(dims.iter().take(2).filter(|dim| ascends(dim)).count());
        let sides = [0, 1].map(|side| Self {
            start: [self.start, target.start][side],
            dims: looped.iter().map(|&(len, strides)| (len, strides[side])).collect(),
        });
        (0..if self.len() == 0 { 0 } else { sides[0].len() }).map(move |at| {
            let [from, to] = [0, 1].map(|side| {
                let first = Region::of(Interval { start: sides[side].offset(at), len: run });
                dims.iter().fold(first, |region, &(len, strides)| region.repeated(len, strides[side] as usize))
            });
            (from, to)
        })
    }
}

#[doc(hidden)]
impl Program<'_> {
    /// A copy of some elements. If they keep their order they keep their tiles, and otherwise they share those evenly.
    pub fn rearrange(&mut self, x: &Tensor, chosen: &Strided) -> Result<Tensor> {
        require!(chosen.lies_within(x), "{chosen:?} is not within {x:?}");
        let mapping = match (chosen.len(), chosen.ascends()) {
            (0, _) => return self.output(&chosen.shape(), x.dtype(), None),
            (len, true) if len == x.len() => return x.clone().reshape(&chosen.shape()),
            (_, true) => x.mapping().with_borders(|border| chosen.count_before(border)),
            (len, false) => x.mapping().scaled(len),
        };
        self.describe(OperationKind::Layout, "copy");
        let mut out = self.output(&chosen.shape(), x.dtype(), Some(&mapping))?;
        self.copy(x, &mut out, chosen.regions_to(&chosen.packed()))?;
        Ok(out)
    }

    /// Overwrites some elements of `base`, in place unless someone else holds it.
    pub fn assign(&mut self, base: Tensor, chosen: &Strided, values: &Tensor) -> Result<Tensor> {
        require!(chosen.lies_within(&base) && base.dtype() == values.dtype(), "cannot write {values:?} into {base:?}");
        self.check_len(values, chosen.len())?;
        self.describe(OperationKind::Layout, "copy");
        let mut base = self.writable(base)?;
        self.copy(values, &mut base, chosen.packed().regions_to(chosen))?;
        Ok(base)
    }

    /// Along the first dim all elements keep their tiles. Along others, the result follows the largest part.
    pub fn concatenate(&mut self, parts: &[Tensor], dim: usize, shape: &[usize]) -> Result<Tensor> {
        let Some(largest) = parts.iter().max_by_key(|part| part.len()) else {
            return Err(crate::Error::Argument("there is nothing to concatenate".to_owned()));
        };
        let len: usize = parts.iter().map(Tensor::len).sum();
        let mapping = match len == 0 || shape[..dim].iter().product::<usize>() == 1 {
            true => Mapping::joined(parts.iter().flat_map(|part| part.mapping().runs())),
            false => largest.mapping().scaled(len),
        };
        self.describe(OperationKind::Layout, "copy");
        let (mut out, mut first, mut copies) = (self.output(shape, largest.dtype(), Some(&mapping))?, 0, Vec::new());
        for part in parts.iter().filter(|part| part.len() > 0) {
            let mut place = Strided::whole(shape);
            place.narrow(dim, first, part.shape()[dim], 1);
            require!(place.shape() == part.shape() && part.dtype() == out.dtype(), "{part:?} is no part of {out:?}");
            first += part.shape()[dim];
            copies.extend(place.packed().regions_to(&place).map(|(from, to)| (part, from, to)));
        }
        self.copy_all(&mut out, copies)?;
        Ok(out)
    }
}
