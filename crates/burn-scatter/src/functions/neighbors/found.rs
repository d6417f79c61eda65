//! The result of a search.

use burn::backend::Dispatch;
use burn::tensor::{Bool, DType, Int, Shape, Tensor};

use super::clouds::Clouds;
use crate::backends::portable::Site;
use crate::functions::call::Call;
use crate::functions::positions::{Sorted, gather, sort, upload};
use crate::ops::{NeighborOps, Search};
use crate::{Edges, Result, Segments};

/// Up to `k` neighbours for each of `N` queries, closest first. Ties go to the lowest row.
#[derive(Clone, Debug)]
pub struct Neighbors {
    site: Site,
    /// In f32 or f64.
    x: Tensor<2>,
    y: Tensor<2>,
    dtype: DType,
    search: Search,
    /// In i32, without autodiff.
    index: Tensor<2, Int>,
}

/// `[rows of x, k]` as i32 without autodiff, if the device can hold that and its distances.
pub(super) fn search_rows(call: &Call, x: &Tensor<2>, y: &Tensor<2>, search: Search) -> Result<Tensor<2, Int>> {
    let shape = [x.dims()[0], search.k];
    call.check_positions(&"`k`", &[search.k])?;
    call.check_positions(&"the list of neighbours", &shape)?;
    call.check_fits(&"the list of neighbours", &shape, call.position_dtype().size().max(x.dtype().size()))?;
    let index = Dispatch::knn(x.clone().into_dispatch(), y.clone().into_dispatch(), search);
    Ok(Tensor::<2, Int>::from_dispatch(index).without_autodiff())
}

impl Neighbors {
    pub(super) fn find(call: &Call, x: &Clouds, y: &Clouds, search: Search) -> Result<Self> {
        let (dtype, x, y) = (x.dtype, x.coordinates.clone(), y.coordinates.clone());
        Ok(Self { site: call.site.clone(), index: search_rows(call, &x, &y, search.clone())?, x, y, dtype, search })
    }

    /// The number of queries that have more than `k` neighbours within the radius, and so lost some. It is 0 for a
    /// search without a radius. This method searches again, and reads from the device.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits, or a device that cannot be read.
    pub fn capped(&self) -> Result<usize> {
        let (call, [queries, k]) = (self.call("Neighbors::capped"), self.index.dims());
        if queries == 0 || self.search.max_squared_distance == f64::INFINITY {
            return Ok(0);
        }
        let one_more = search_rows(&call, &self.x, &self.y, Search { k: k + 1, ..self.search.clone() })?;
        let last = call.read_integers(one_more.narrow(1, k, 1).reshape([queries]))?;
        Ok(last.into_iter().filter(|&row| row >= 0).count())
    }

    /// `[N, k]`: the neighbours' rows in the whole of `y`, padded with −1.
    pub fn index(&self) -> Tensor<2, Int> {
        self.call("Neighbors::index").positions(self.index.clone())
    }

    /// `[N, k]`: true for a neighbour, and false for padding.
    pub fn mask(&self) -> Tensor<2, Bool> {
        self.site.leave(self.index.clone().greater_equal_scalar(0))
    }

    /// `[N, k]`: the squared distances, with +∞ for padding. They are differentiable in both point
    /// sets, and take memory for `N × k × D` values.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn squared_distances(&self) -> Result<Tensor<2>> {
        Ok(self.site.leave(self.wide_distances(&self.call("Neighbors::squared_distances"))?.cast(self.dtype)))
    }

    /// Edges from the neighbours in `y` to their queries in `x`, without the padding. They are sorted by query and then
    /// by distance. This reads the number of edges back from the device.
    ///
    /// # Errors
    ///
    /// A device that cannot be read.
    pub fn edges(&self) -> Result<Edges> {
        let (call, [queries, k]) = (self.call("Neighbors::edges"), self.index.dims());
        let (mut senders, mut receivers) = (upload(0..0, &self.site), upload(0..0, &self.site));
        if queries * k > 0 {
            // A stable sort by "is padding" puts the places of the neighbours first, in order.
            let index: Tensor<1, Int> = self.index.clone().reshape(Shape::new([queries * k]));
            let Sorted { order, offsets } = sort(index.clone().clamp_max(0).neg(), 2);
            let count = call.read_integers(offsets)?[1] as usize;
            if count > 0 {
                let places = order.narrow(0, 0, count);
                senders = gather(index, places.clone());
                receivers = places.div_scalar(k as i32);
            }
        }
        let end = |nodes, count| Segments::from_parts(self.site.clone(), nodes, count, None);
        Ok(Edges::from_ends(end(senders, self.y.dims()[0]), end(receivers, queries)))
    }

    /// The distances in f32 or f64, on the device that computes.
    pub(super) fn wide_distances(&self, call: &Call) -> Result<Tensor<2>> {
        let [queries, k] = self.index.dims();
        call.check_fits(&"the set of differences", &[queries, k, self.x.dims()[1]], self.x.dtype().size())?;
        let [x, y] = [&self.x, &self.y].map(|points| points.clone().into_dispatch());
        Ok(Tensor::from_dispatch(Dispatch::squared_distances(x, y, self.index.clone().into_dispatch())))
    }

    fn call(&self, operation: &'static str) -> Call {
        Call::at(operation, self.site.clone())
    }
}
