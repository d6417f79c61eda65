//! A search with all of its settings.

use super::clouds::Clouds;
use super::lists::{FIRST_ROUND, list_edges};
use super::{Metric, Neighbors, Points};
use crate::functions::call::Call;
use crate::ops::Search;
use crate::{Edges, Result};

/// Whether a point can be its own neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SelfLoops {
    /// A point is not its own neighbour. Other points at the same position still count.
    Exclude,
    /// A point can be its own neighbour.
    Include,
}

/// A search for the nearest neighbours, for those within a radius, or both.
///
/// [`knn`](crate::knn), [`radius`](crate::radius) and their graph functions are shorthands for this type.
///
/// # Errors
///
/// The search methods have the errors of [`radius`](crate::radius). With [`Metric::Cosine`], a zero vector is an error
/// too.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// let x = Tensor::<1>::from_data([0.0, 0.1, 0.2, 5.0], &Device::flex());
/// let all = NeighborSearch::within(0.2).graph(x.clone(), SelfLoops::Exclude)?;
/// assert_eq!((all.edges.len(), all.capped), (6, 0));
/// let some = NeighborSearch::within(0.2).at_most(1).graph(x, SelfLoops::Exclude)?;
/// assert_eq!((some.edges.len(), some.capped), (3, 3));
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NeighborSearch {
    k: Option<usize>,
    r: Option<f64>,
    metric: Metric,
    some_clouds: bool,
}

/// Edges from neighbours to their queries, sorted by query and then by distance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NeighborGraph {
    /// The edges.
    pub edges: Edges,
    /// The number of queries that lost neighbours within the radius to the cap `k`. Without a radius it is 0.
    pub capped: usize,
}

impl NeighborSearch {
    /// Searches for the `k` nearest points, at any distance.
    pub fn nearest(k: usize) -> Self {
        Self { k: Some(k), r: None, metric: Metric::Euclidean, some_clouds: false }
    }

    /// Searches for all points at a distance of at most `r`, with no cap on their number.
    ///
    /// `r` is first rounded to the points' type. Distances are rounded to that type too, but to at least f32.
    pub fn within(r: f64) -> Self {
        Self { k: None, r: Some(r), ..Self::nearest(0) }
    }

    /// Keeps only the `k` nearest of each query.
    pub fn at_most(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// Sets the metric, which also applies to the radius.
    pub fn with_metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Allows `y` to have clouds in which there are no queries. Every cloud with queries must still have points in `y`.
    pub fn in_some_clouds(self) -> Self {
        Self { some_clouds: true, ..self }
    }

    /// Finds up to `k` rows of `y` for each row of `x`. This is an error for a search without a `k`. Use
    /// [`edges`](Self::edges) for such a search.
    pub fn find(self, x: impl Into<Points>, y: impl Into<Points>) -> Result<Neighbors> {
        self.find_as("NeighborSearch::find", x.into(), y.into())
    }

    /// Finds the neighbours in `y` of each row of `x`, as edges from neighbour to query.
    ///
    /// With a radius, the memory depends on the number of edges found, not on `k`. Each query is first searched for 64
    /// neighbours, and then for four times as many for as long as its list is full. These lists are read back from the
    /// device.
    pub fn edges(self, x: impl Into<Points>, y: impl Into<Points>) -> Result<NeighborGraph> {
        let (call, x, y) = self.pair("NeighborSearch::edges", x.into(), y.into())?;
        self.join(&call, &x, &y, false, true)
    }

    /// [`edges`](Self::edges) among the points of one set.
    pub fn graph(self, x: impl Into<Points>, loops: SelfLoops) -> Result<NeighborGraph> {
        self.graph_as("NeighborSearch::graph", x.into(), loops, true)
    }

    pub(super) fn find_as(self, operation: &'static str, x: Points, y: Points) -> Result<Neighbors> {
        let (call, x, y) = self.pair(operation, x, y)?;
        let k = self.k.ok_or_else(|| {
            call.value_error("k", "not set", "a cap; set one with `at_most`, or call `edges` instead")
        })?;
        Neighbors::find(&call, &x, &y, self.search(&x, &y, k))
    }

    /// Without `counts_capped`, that count means nothing.
    pub(super) fn graph_as(
        self,
        operation: &'static str,
        x: Points,
        loops: SelfLoops,
        counts_capped: bool,
    ) -> Result<NeighborGraph> {
        let mut call = self.start(operation, &x)?;
        let x = call.clouds(x)?;
        let x = self.metric.embed(&call, "x", x)?;
        self.join(&call, &x, &x, loops == SelfLoops::Exclude, counts_capped)
    }

    fn join(self, call: &Call, x: &Clouds, y: &Clouds, skips_self: bool, counts_capped: bool) -> Result<NeighborGraph> {
        let k = self.k.unwrap_or(usize::MAX).min(y.sizes().max().unwrap_or(0));
        let search = Search { skips_self, ..self.search(x, y, k) };
        // Lists that are full, or short, are best left on the device.
        let (edges, capped) = match self.r.is_none() || (k <= FIRST_ROUND && !counts_capped) {
            true => (Neighbors::find(call, x, y, search)?.edges()?, 0),
            false => list_edges(call, x, y, &search)?,
        };
        Ok(NeighborGraph { edges, capped })
    }

    fn start(self, operation: &'static str, x: &Points) -> Result<Call> {
        let call = Call::new(operation, &x.coordinates.device())?.packing();
        match self.r {
            None | Some(0.0..) => Ok(call),
            Some(r) => Err(call.value_error("r", r, "a distance of at least 0")),
        }
    }

    fn pair(self, operation: &'static str, x: Points, y: Points) -> Result<(Call, Clouds, Clouds)> {
        let mut call = self.start(operation, &x)?;
        let (x, y) = call.cloud_pair(x, y, self.some_clouds)?;
        let (x, y) = (self.metric.embed(&call, "x", x)?, self.metric.embed(&call, "y", y)?);
        Ok((call, x, y))
    }

    fn search(self, x: &Clouds, y: &Clouds, k: usize) -> Search {
        let max_squared_distance = self.r.map_or(f64::INFINITY, |r| self.metric.squared_radius(r, x.dtype));
        Search { max_squared_distance, ..Search::new(x.offsets.clone(), y.offsets.clone(), k) }
    }
}
