//! The highest scores of each segment.

use burn::tensor::Tensor;

use super::positions::upload;
use super::{Sample, Segments};
use crate::Result;

/// The result of [`Segments::top_k`]: the picked rows, segment by segment, with the highest score first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picks {
    /// The row of each pick. `rows.index()` lists the rows, and `rows.select(..)` gathers them from any tensor, with a
    /// gradient.
    pub rows: Segments,
    /// The segment of each pick.
    pub segments: Segments,
    /// The score of each pick. Gradients reach the given scores.
    pub scores: Tensor<1>,
}

impl Segments {
    /// Picks the rows with the highest scores in each segment. `sample` is a count, or a [ratio](Sample::Ratio) of the
    /// segment's rows, rounded up. Ties go to the lowest row.
    ///
    /// The rows are chosen on the host, so the scores are read back from the device.
    ///
    /// ```
    /// # use burn::tensor::{Device, Tensor};
    /// # use burn_scatter::prelude::*;
    /// # let device = Device::flex();
    /// let graphs = Segments::from_offsets(&[0, 3, 4], &device)?;
    /// let picks = graphs.top_k(Tensor::from_data([0.5, 0.1, 0.9, -2.0], &device), Sample::Ratio(0.5))?;
    /// assert_eq!(picks.rows.index().try_into_vec_as::<i32>()?, [2, 0, 3]);
    /// assert_eq!(picks.segments.index().try_into_vec_as::<i32>()?, [0, 0, 1]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Scores of another length or on another device, a score that is NaN, or a ratio outside `0..=1`.
    pub fn top_k(&self, scores: Tensor<1>, sample: impl Into<Sample>) -> Result<Picks> {
        let (mut call, sample) = (self.call("Segments::top_k"), sample.into());
        sample.check(&call)?;
        call.check_shape("scores", &scores.dims(), &[self.len()], "with one score for each entry of the index")?;
        call.check_values("scores", &scores)?;
        // Adding 0 takes the sign from −0, which would otherwise rank below 0.
        let values: Vec<_> = match self.is_empty() {
            true => Vec::new(),
            false => call.read(scores.clone())?.iter::<f64>().map(|score| score + 0.0).collect(),
        };
        if let Some(row) = values.iter().position(|score| score.is_nan()) {
            return Err(call.value_error("scores", format_args!("NaN in row {row}"), "scores that are not NaN"));
        }
        let by_score = |a: &usize, b: &usize| values[*b].total_cmp(&values[*a]).then(a.cmp(b));
        let (mut picked, mut offsets) = (Vec::new(), vec![0]);
        for rows in self.runs(&call)?.segments() {
            let (first, count) = (picked.len(), sample.of(rows.len()));
            picked.extend(rows);
            if first + count < picked.len() {
                picked[first..].select_nth_unstable_by(count, by_score);
                picked.truncate(first + count);
            }
            picked[first..].sort_unstable_by(by_score);
            offsets.push(picked.len());
        }
        let rows = Self::from_parts(call.site.clone(), upload(picked.into_iter(), &call.site), self.len(), None);
        Ok(Picks { scores: rows.select(scores, 0)?, rows, segments: Self::from_offsets(&offsets, &call.site.home)? })
    }
}
