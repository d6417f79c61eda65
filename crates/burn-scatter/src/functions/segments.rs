//! An index that is checked and sorted once.

use std::sync::{Arc, OnceLock};

use burn::backend::Dispatch;
use burn::tensor::kind::Numeric;
use burn::tensor::{AsIndex, Device, Int, Tensor};

use super::call::{Call, resized};
use super::index::Negatives;
use super::positions::{Sorted, sort, upload};
use super::runs::Runs;
use crate::arguments::Adjacency;
use crate::backends::portable::Site;
use crate::ops::{Grouping, Scatter, ScatterOps, Span, Values};
use crate::{Base, Extremum, Reduce, Result};

/// A rank-1 index that is checked and sorted once, to serve many calls.
///
/// It assigns each of [`len`](Self::len) rows to one of [`num_slots`](Self::num_slots) segments. Names in this API say
/// "slot" for a segment's position in the output.
///
/// Its methods read nothing back from the device, unless they say so. It is cheap to clone, and works with tensors with
/// or without autodiff.
///
/// # Errors
///
/// Each method has the shapes and errors of the function that it links to, except that the index is already checked.
/// The remaining errors are:
///
/// - A tensor on another device, or of an unsupported dtype.
/// - A dim that the tensor lacks, or the wrong length along `dim`.
/// - An output that exceeds the device's limits.
///
/// ```
/// # use burn::tensor::{Device, Int, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let graphs = Segments::new(Tensor::<1, Int>::from_data([0, 0, 1], &device), 2)?;
/// let nodes = Tensor::<1>::from_data([1.0, 3.0, 7.0], &device);
/// let means = graphs.reduce(nodes.clone(), 0, Reduce::Mean)?;
/// let centred = nodes - graphs.select(means, 0)?;
/// assert_eq!(centred.try_into_vec_as::<f32>()?, [-1.0, 1.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Segments(Arc<Inner>);

/// The tensors are i32, on the site's worker.
#[derive(Debug)]
struct Inner {
    site: Site,
    slots: Tensor<1, Int>,
    count: usize,
    sorted: OnceLock<Sorted>,
    runs: OnceLock<Runs>,
}

impl Segments {
    /// Assigns row `i` to segment `index[i]`.
    ///
    /// # Errors
    ///
    /// An index outside `0..num_slots`.
    pub fn new(index: Tensor<1, Int>, num_slots: usize) -> Result<Self> {
        let call = Call::new("Segments::new", &index.device())?;
        let segments = Self::checked(&call, "index", index, num_slots)?;
        segments.sorted();
        Ok(segments)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.0.slots.dims()[0]
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of segments.
    pub fn num_slots(&self) -> usize {
        self.0.count
    }

    /// The device, without autodiff.
    pub fn device(&self) -> Device {
        self.0.site.home.clone()
    }

    /// The segment of each row.
    pub fn index(&self) -> Tensor<1, Int> {
        self.call("Segments::index").positions(self.0.slots.clone())
    }

    /// The number of rows in each segment.
    pub fn counts(&self) -> Tensor<1, Int> {
        let offsets = &self.sorted().offsets;
        self.call("Segments::counts").positions(match self.0.count {
            0 => upload(0..0, &self.0.site),
            count => offsets.clone().narrow(0, 1, count) - offsets.clone().narrow(0, 0, count),
        })
    }

    /// The sorted index, for the [extension traits](crate::ops) on `Dispatch`.
    pub fn grouping(&self) -> Grouping<Dispatch> {
        self.grouping_with(&self.sorted().order)
    }

    /// The same segments on another device.
    ///
    /// # Errors
    ///
    /// A size that exceeds that device's limits.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        self.moved(&Call::new("Segments::to_device", device)?)
    }

    /// [`scatter_reduce`](crate::scatter_reduce) with this index.
    pub fn reduce<const D: usize, K: Numeric>(
        &self,
        src: Tensor<D, K>,
        dim: impl AsIndex,
        reduce: Reduce,
    ) -> Result<Tensor<D, K>> {
        let mut call = self.call("Segments::reduce");
        let (src, scatter) = self.rows(&mut call, src, dim, reduce)?;
        call.reduce(src, self.grouping(), None, scatter)
    }

    /// [`scatter_reduce_into`](crate::scatter_reduce_into) with this index.
    pub fn reduce_into<const D: usize, K: Numeric>(
        &self,
        base: Tensor<D, K>,
        dim: impl AsIndex,
        src: Tensor<D, K>,
        reduce: Reduce,
        role: Base,
    ) -> Result<Tensor<D, K>> {
        let mut call = self.call("Segments::reduce_into");
        let base = call.values("base", base)?;
        let (src, scatter) = self.rows(&mut call, src, dim, reduce)?;
        call.reduce(src, self.grouping(), Some(base), Scatter { base: role, ..scatter })
    }

    /// [`scatter_arg`](crate::scatter_arg) with this index.
    pub fn arg<const D: usize, K: Numeric>(
        &self,
        src: Tensor<D, K>,
        dim: impl AsIndex,
        extremum: Extremum,
    ) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
        let mut call = self.call("Segments::arg");
        let (src, scatter) = self.rows(&mut call, src, dim, extremum.into())?;
        call.arg(src, self.grouping(), scatter)
    }

    /// [`index_add`](crate::index_add) with this index.
    pub fn add<const D: usize, K: Numeric>(
        &self,
        base: Tensor<D, K>,
        dim: impl AsIndex,
        src: Tensor<D, K>,
        alpha: f64,
    ) -> Result<Tensor<D, K>> {
        let mut call = self.call("Segments::add");
        let base = call.values("base", base)?;
        let (src, scatter) = self.rows(&mut call, src, dim, Reduce::Sum)?;
        call.reduce(src, self.grouping(), Some(base), Scatter { scale: alpha, ..scatter })
    }

    /// [`index_select`](crate::index_select) with this index: gives each row the value of its segment in `src`. The
    /// length along `dim` changes from [`num_slots`](Self::num_slots) to [`len`](Self::len).
    pub fn select<const D: usize, K: Numeric>(&self, src: Tensor<D, K>, dim: impl AsIndex) -> Result<Tensor<D, K>> {
        let mut call = self.call("Segments::select");
        let (dim, shape) = (call.dim(dim, D)?, src.dims());
        call.check_shape(
            "src",
            &shape,
            &resized(&shape, dim, self.0.count),
            "with one entry for each segment along `dim`",
        )?;
        // Only the backward pass needs the order.
        let grouping = if src.device().is_autodiff() { self.grouping() } else { self.unsorted() };
        let src = call.values("src", src)?;
        call.check_output_fits(&resized(&shape, dim, self.len()))?;
        Ok(call.output(Dispatch::index_select(src, grouping, dim)))
    }

    fn rows<const D: usize, K: Numeric>(
        &self,
        call: &mut Call,
        src: Tensor<D, K>,
        dim: impl AsIndex,
        reduce: Reduce,
    ) -> Result<(Values<Dispatch>, Scatter)> {
        let span = self.span(call, &src.dims(), dim)?;
        Ok((call.values("src", src)?, Scatter::new(span, self.0.count, reduce)))
    }

    /// Checks that a source of this shape has a row for each entry of the index.
    pub(super) fn span(&self, call: &Call, src: &[usize], dim: impl AsIndex) -> Result<Span> {
        let dim = call.dim(dim, src.len())?;
        call.check_shape("src", src, &resized(src, dim, self.len()), "with the index's length along `dim`")?;
        Ok(Span::along(dim))
    }

    /// Checks an index, and leaves the sorting to its first use.
    pub(super) fn checked(call: &Call, argument: &'static str, index: Tensor<1, Int>, count: usize) -> Result<Self> {
        let slots = call.list(argument, index, count, Negatives::Refused)?;
        Ok(Self::from_parts(call.site.clone(), slots, count, None))
    }

    pub(super) fn from_parts(site: Site, slots: Tensor<1, Int>, count: usize, sorted: Option<Sorted>) -> Self {
        let sorted = sorted.map_or_else(OnceLock::new, OnceLock::from);
        Self(Arc::new(Inner { site, slots, count, sorted, runs: OnceLock::new() }))
    }

    pub(super) fn with_runs(self, runs: Runs) -> Self {
        self.0.runs.get_or_init(|| runs);
        self
    }

    /// The same segments, for tensors that are on the device that computes already.
    pub(super) fn on_worker(&self) -> Self {
        let Inner { site, slots, count, .. } = &*self.0;
        if site.home == site.worker {
            return self.clone();
        }
        Self::from_parts(Site::home(&site.worker), slots.clone(), *count, Some(self.sorted().clone()))
    }

    pub(super) fn moved(&self, call: &Call) -> Result<Self> {
        call.check_positions(&"the index", &[self.len()])?;
        call.check_positions(&"the set of segments", &[self.0.count])?;
        let moved = |tensor: &Tensor<1, Int>| tensor.clone().to_device(&call.site.worker);
        let sorted = self.0.sorted.get();
        let sorted = sorted.map(|sorted| Sorted { order: moved(&sorted.order), offsets: moved(&sorted.offsets) });
        Ok(Self::from_parts(call.site.clone(), moved(&self.0.slots), self.0.count, sorted))
    }

    pub(super) fn call(&self, operation: &'static str) -> Call {
        Call::at(operation, self.0.site.clone()).packing()
    }

    pub(super) fn slots(&self) -> &Tensor<1, Int> {
        &self.0.slots
    }

    pub(super) fn sorted(&self) -> &Sorted {
        self.0.sorted.get_or_init(|| sort(self.0.slots.clone(), self.0.count))
    }

    /// It reads them back from the device once.
    pub(super) fn runs(&self, call: &Call) -> Result<&Runs> {
        if let Some(runs) = self.0.runs.get() {
            return Ok(runs);
        }
        let runs = Runs::read(call, self.sorted())?;
        Ok(self.0.runs.get_or_init(|| runs))
    }

    pub(super) fn unsorted(&self) -> Grouping<Dispatch> {
        Grouping::unsorted(self.0.slots.clone().into_dispatch())
    }

    pub(super) fn grouping_with(&self, neighbors: &Tensor<1, Int>) -> Grouping<Dispatch> {
        let Sorted { order, offsets } = self.sorted().clone();
        let adjacency = Adjacency::Sorted {
            order: order.into_dispatch(),
            offsets: offsets.into_dispatch(),
            peers: neighbors.clone().into_dispatch(),
        };
        Grouping { adjacency, ..self.unsorted() }
    }
}
