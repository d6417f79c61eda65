//! The way from segments to a padded batch, and back.

use burn::tensor::kind::Numeric;
use burn::tensor::{Bool, Tensor, TensorData};

use super::Segments;
use super::call::reshaped;
use super::positions::upload;
use crate::{Reduce, Result};

/// Converts the rows of [`Segments`] to a padded batch of `[segments, length, F]`, and back.
///
/// This is PyTorch Geometric's `to_dense_batch`. Each segment's rows keep their order, and the padding comes after
/// them. Both conversions have gradients.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let padding = Segments::new(Tensor::from_data([0, 1, 0], &device), 2)?.padding(None)?;
/// let batch = padding.pad(Tensor::<2>::from_data([[1.0], [2.0], [3.0]], &device))?;
/// assert_eq!(batch.try_to_vec_as::<f32>()?, [1.0, 3.0, 2.0, 0.0]);
/// assert_eq!(padding.mask().int().try_into_vec_as::<i32>()?, [1, 1, 1, 0]);
/// assert_eq!(padding.unpad(batch)?.try_into_vec_as::<f32>()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Padding {
    /// Each row's place in the flattened batch.
    places: Segments,
    mask: Tensor<2, Bool>,
}

impl Segments {
    /// Makes a [`Padding`] to `length` rows. With `None`, the length is that of the longest segment.
    ///
    /// The first call reads the segments back from the device, unless they were made [from offsets](Self::from_offsets).
    ///
    /// # Errors
    ///
    /// A segment that is longer than `length`, a batch that exceeds the device's limits, or a device that cannot be
    /// read.
    pub fn padding(&self, length: Option<usize>) -> Result<Padding> {
        let call = self.call("Segments::padding");
        let runs = self.runs(&call)?;
        let longest = runs.segments().map(|rows| rows.len()).max().unwrap_or(0);
        let length = length.unwrap_or(longest);
        call.require(
            length >= longest,
            "length",
            length,
            &format!("at least {longest}, the length of the longest segment"),
        )?;
        let shape = [self.num_slots(), length];
        let count = call.check_positions(&"the padded batch", &shape)?;
        let (mut places, mut mask) = (vec![0; self.len()], vec![false; count]);
        for (segment, rows) in runs.segments().enumerate() {
            rows.zip(segment * length..).for_each(|(row, place)| (places[row], mask[place]) = (place, true));
        }
        Ok(Padding {
            places: Self::from_parts(call.site.clone(), upload(places.into_iter(), &call.site), count, None),
            mask: Tensor::from_data(TensorData::new(mask, shape), &call.site.home),
        })
    }
}

impl Padding {
    /// `[segments, length]`: true for a row, and false for padding. Burn's attention takes the opposite as its `mask_pad`.
    pub fn mask(&self) -> Tensor<2, Bool> {
        self.mask.clone()
    }

    /// From `[rows, F]` to `[segments, length, F]`, with zeros for the padding.
    ///
    /// # Errors
    ///
    /// Another number of rows, another device, or a batch that exceeds the device's limits.
    pub fn pad<K: Numeric>(&self, rows: Tensor<2, K>) -> Result<Tensor<3, K>> {
        let (mut call, [segments, length], width) =
            (self.places.call("Padding::pad"), self.mask.dims(), rows.dims()[1]);
        call.check_shape("rows", &rows.dims(), &[self.places.len(), width], "with a row for each entry of the index")?;
        call.check_values("rows", &rows)?;
        Ok(reshaped(self.places.reduce(rows, 0, Reduce::Sum)?, &[segments, length, width]))
    }

    /// From `[segments, length, F]` back to `[rows, F]`, in the original order of the rows. The padding is not read.
    ///
    /// # Errors
    ///
    /// Another shape, or another device.
    pub fn unpad<K: Numeric>(&self, batch: Tensor<3, K>) -> Result<Tensor<2, K>> {
        let (mut call, [segments, length], width) =
            (self.places.call("Padding::unpad"), self.mask.dims(), batch.dims()[2]);
        call.check_shape(
            "batch",
            &batch.dims(),
            &[segments, length, width],
            "which is [segments, padded length, features]",
        )?;
        call.check_values("batch", &batch)?;
        self.places.select(reshaped::<3, 2, K>(batch, &[segments * length, width]), 0)
    }
}
