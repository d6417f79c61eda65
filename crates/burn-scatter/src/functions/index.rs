//! Checks an index against its source and its range, and turns it into slots.

use burn::backend::{Dispatch, DispatchTensor};
use burn::tensor::{Bool, DType, Int, Tensor};

use super::call::{Call, reshaped, resized};
use crate::arguments::{Grouping, IndexLayout, Span};
use crate::primitives::{FirstBadIndex, FirstNonFinite, IndexToSlots};
use crate::{Error, Result};

/// The position of the first element that is true, if there is one.
///
/// It reads only one number back from the device, so it suits the checks in a layer. On the simulated IPU in planning
/// mode, it always returns `None`.
///
/// # Errors
///
/// A device that fails, or a size that exceeds its limits.
pub fn first_true(mask: Tensor<1, Bool>) -> Result<Option<usize>> {
    let call = Call::new("first_true", &mask.device())?;
    call.check_positions(&"`mask`", &mask.dims())?;
    call.first_bad_index(&call.integers("mask", mask.int())?, 1, false)
}

/// The position of the first NaN or infinity, if there is one.
///
/// It tests the values' bits, because a GPU's compiler may assume that comparisons never meet NaN or infinity.
///
/// # Errors
///
/// The errors of [`first_true`].
pub fn first_non_finite(values: Tensor<1>) -> Result<Option<usize>> {
    let (mut call, [len]) = (Call::new("first_non_finite", &values.device())?, values.dims());
    call.check_positions(&"`values`", &[len])?;
    let points = call.wide("values", reshaped::<1, 2, _>(values.without_autodiff(), &[len, 1]))?;
    call.first_non_finite(points)
}

/// Whether negative indices count from the end.
#[derive(Clone, Copy, PartialEq)]
pub enum Negatives {
    Refused,
    Wrap,
}

impl Call {
    /// The position in row-major order, for a matrix in f32 or f64.
    pub fn first_non_finite(&self, points: DispatchTensor) -> Result<Option<usize>> {
        let first = Tensor::from_dispatch(FirstNonFinite::<Dispatch> { points }.run());
        Ok(self.read_integers(first)?[0].try_into().ok())
    }

    /// Groups the rows of a source of shape `src` by an index of any rank.
    pub fn group<const I: usize>(
        &self,
        src: &[usize],
        dim: usize,
        index: Tensor<I, Int>,
        size: usize,
    ) -> Result<(Span, Grouping<Dispatch>)> {
        let (span, layout) = self.line_up(src, dim, &index.shape(), size)?;
        let slots = self.slots("index", index, layout, Negatives::Refused)?;
        Ok((span, Grouping::unsorted(slots)))
    }

    /// The slots, as rank-1 i32, of an index of rank 1.
    pub fn list(
        &self,
        argument: &'static str,
        index: Tensor<1, Int>,
        size: usize,
        negatives: Negatives,
    ) -> Result<Tensor<1, Int>> {
        let rows = index.dims().to_vec();
        let layout = IndexLayout { index: rows.clone(), rows, dim: 0, size };
        self.slots(argument, index, layout, negatives).map(Tensor::from_dispatch)
    }

    /// The same for an index of any rank, whose elements are taken in row-major order.
    pub fn flat_list<const I: usize>(
        &self,
        argument: &'static str,
        index: Tensor<I, Int>,
        size: usize,
    ) -> Result<Tensor<1, Int>> {
        let len = self.check_positions(&format_args!("`{argument}`"), &index.dims())?;
        self.list(argument, reshaped(index, &[len]), size, Negatives::Refused)
    }

    /// Checks a list in main memory.
    pub fn check_host_list(&self, argument: &'static str, list: &[u32], size: usize) -> Result<()> {
        let Some(position) = list.iter().position(|&entry| entry as usize >= size) else { return Ok(()) };
        let (value, range) = (list[position].into(), 0..size as i64);
        Err(Error::Index { operation: self.operation, argument, value, position, range })
    }

    fn line_up(&self, src: &[usize], dim: usize, index: &[usize], size: usize) -> Result<(Span, IndexLayout)> {
        let rank = src.len();
        self.require_rank(
            index.len() <= rank,
            "index",
            index.len(),
            format_args!("at most {rank}, the rank of `src`"),
        )?;
        let mut aligned = vec![1; rank];
        match *index {
            [len] => aligned[dim] = len,
            _ => aligned[..index.len()].copy_from_slice(index),
        }
        if (0..rank).any(|at| aligned[at] != src[at] && (at == dim || aligned[at] != 1)) {
            let expected = match index {
                [_] => format!("[{}], the length of `src` {src:?} along dim {dim}", src[dim]),
                _ => format!("the leading dims of `src` {src:?}, where any dim except dim {dim} may also be 1"),
            };
            return Err(self.shape_error("index", index, expected));
        }
        let first = (0..dim).find(|&at| aligned[at] != 1).unwrap_or(dim);
        let last = (dim..rank).rfind(|&at| aligned[at] != 1).unwrap_or(dim);
        let layout = IndexLayout {
            rows: src[first..=last].to_vec(),
            index: aligned[first..=last].to_vec(),
            dim: dim - first,
            size,
        };
        Ok((Span { first, dim, last }, layout))
    }

    fn slots<const I: usize>(
        &self,
        argument: &'static str,
        index: Tensor<I, Int>,
        layout: IndexLayout,
        negatives: Negatives,
    ) -> Result<DispatchTensor> {
        self.check_positions(&format_args!("what `{argument}` addresses"), &layout.rows)?;
        self.check_positions(&format_args!("the range of `{argument}`"), &[layout.size])?;
        self.check_positions(&"the set of segments", &resized(&layout.rows, layout.dim, layout.size))?;
        let index = self.integers(argument, index)?;
        // Most indices have no negative value, and those of i32 then need no pass that wraps them.
        let mut first_bad = self.first_bad_index(&index, layout.size, false)?;
        let wraps = first_bad.is_some() && negatives == Negatives::Wrap;
        if wraps {
            first_bad = self.first_bad_index(&index, layout.size, true)?;
        }
        if let Some(position) = first_bad {
            let value = self.read_integers(index.flatten::<1>(0, I - 1).narrow(0, position, 1))?[0];
            let range = if wraps { -(layout.size as i64) } else { 0 }..layout.size as i64;
            return Err(Error::Index { operation: self.operation, argument, value, position, range });
        }
        let is_slots = layout.rows.len() == 1 && index.dtype() == DType::I32 && !wraps;
        Ok(match is_slots {
            true => index.into_dispatch(),
            false => IndexToSlots::<Dispatch> { layout, index: index.into_dispatch() }.run(),
        })
    }

    /// Reads one number back from the device.
    pub fn first_bad_index<const I: usize>(
        &self,
        index: &Tensor<I, Int>,
        size: usize,
        wraps: bool,
    ) -> Result<Option<usize>> {
        if index.shape().num_elements() == 0 {
            return Ok(None);
        }
        let position = FirstBadIndex::<Dispatch> { size, wraps, index: index.clone().into_dispatch() }.run();
        Ok(self.read_integers(Tensor::from_dispatch(position))?[0].try_into().ok())
    }
}
