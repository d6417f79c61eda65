//! Attention among all rows of a segment.

use burn::backend::Dispatch;
use burn::tensor::{Shape, Tensor};

use super::Segments;
use super::positions::upload;
use crate::Result;
use crate::primitives::{AttendWithin, Projections};

impl Segments {
    /// Lets every row attend to all rows of its segment: `softmax(query · keyᵀ / √width) · value` for each head.
    ///
    /// This is PyTorch's `scaled_dot_product_attention` on each segment, without dropout or padding. `query` and `key`
    /// are `[rows, heads, width]`. `value` may have another width, which the result then has too. Half types are
    /// computed from f32 copies.
    ///
    /// The time grows with the square of a segment's size, but the memory only with the number of rows. The scores are
    /// computed one block at a time, and computed again in the backward pass.
    ///
    /// The first call reads the segments' sizes back from the device, unless they were made [from
    /// offsets](Self::from_offsets).
    ///
    /// ```
    /// # use burn::tensor::{Device, Tensor};
    /// # use burn_scatter::prelude::*;
    /// # let device = Device::flex();
    /// let graphs = Segments::new(Tensor::from_data([0, 1, 0], &device), 2)?;
    /// let value = Tensor::<3>::from_data([[[1.0]], [[10.0]], [[3.0]]], &device);
    /// // Equal scores give each graph's mean.
    /// let equal = Tensor::<3>::ones([3, 1, 4], &device);
    /// assert_eq!(graphs.attend(equal.clone(), equal, value)?.try_into_vec_as::<f32>()?, [2.0, 10.0, 2.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Other shapes, a `query` of width 0, different dtypes or devices, or a device that cannot be read.
    pub fn attend(&self, query: Tensor<3>, key: Tensor<3>, value: Tensor<3>) -> Result<Tensor<3>> {
        let (mut call, [_, heads, width]) = (self.call("Segments::attend"), query.dims());
        let (rows, shape) = (self.len(), [self.len(), heads, value.dims()[2]]);
        call.require(width > 0, "query", "without columns", "at least one column for each head")?;
        let query = call.rows("query", query, [rows, heads, width], "entry of the index")?;
        let key = call.rows("key", key, [rows, heads, width], "query")?;
        let value = call.rows("value", value, shape, "query")?;
        if Shape::new(shape).num_elements() == 0 {
            return Ok(call.narrowed(value));
        }
        let runs = self.runs(&call)?;
        // A gather into the segments' order, and one back.
        let gathers = runs.order.as_ref().map(|order| {
            let mut places = vec![0; rows];
            order.iter().enumerate().for_each(|(place, &row)| places[row as usize] = place);
            let lists = [self.sorted().order.clone(), upload(places.into_iter(), &call.site)];
            lists.map(|list| Self::from_parts(call.site.clone(), list, rows, None).on_worker())
        });
        let moved = |tensor, way: usize| match &gathers {
            Some(gathers) => Ok(gathers[way].select(Tensor::<3>::from_dispatch(tensor), 0)?.into_dispatch()),
            None => Result::<_>::Ok(tensor),
        };
        let rows = Projections { query: moved(query, 0)?, key: moved(key, 0)?, value: moved(value, 0)? };
        let (offsets, scale) = (runs.offsets.clone(), (width as f64).sqrt().recip());
        Ok(call.narrowed(moved(AttendWithin::<Dispatch> { offsets, scale, rows }.run().out, 1)?))
    }
}
