use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
use burn::backend::{Backend, Shape, TensorMetadata, get_device_settings};
use serde::{Deserialize, Serialize};

use super::Span;
use super::Values::Float;
use super::sealed::Sealed;
use crate::executor::{Execute, Gate, Op, Primitives};

/// Which neighbours to find.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Search {
    /// Where each cloud of the queries starts, and where the last ends.
    pub x_offsets: Vec<u32>,
    /// The same for the points that are searched, which have as many clouds.
    pub y_offsets: Vec<u32>,
    /// The most neighbours of one query.
    pub k: usize,
    /// Keeps the neighbours whose squared distance is at most this.
    pub max_squared_distance: f64,
    /// Leaves row `i` of the points out of the neighbours of query `i`.
    pub skips_self: bool,
}

impl Search {
    /// The `k` nearest, at any distance.
    pub fn new(x_offsets: Vec<u32>, y_offsets: Vec<u32>, k: usize) -> Self {
        Self { x_offsets, y_offsets, k, max_squared_distance: f64::INFINITY, skips_self: false }
    }
}

/// Which rows to sample from each cloud.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampling {
    /// Where each cloud starts, and where the last ends.
    pub offsets: Vec<u32>,
    /// Each cloud's first pick, as a row of the whole tensor.
    pub starts: Vec<u32>,
    /// Where each cloud's picks start in the output, and where the last ends.
    pub picks: Vec<u32>,
}

super::extension! {
    /// Exact neighbour search. Points are `[rows, width]`, in f32 or f64.
    pub trait NeighborOps: Backend + Sealed {
        /// The position of the first NaN or infinity, as one i32. It is −1 if there is none.
        fn first_non_finite(points: FloatTensor<Self>) -> IntTensor<Self>;

        /// Finds the runs of equal values in a batch vector. The first tensor holds their number,
        /// and the first position whose value is below the one before, or −1. The second is as
        /// long as `batch`, and begins with the start of each run.
        fn find_runs(batch: IntTensor<Self>) -> (IntTensor<Self>, IntTensor<Self>);

        /// `[rows of x, k]`: rows of `y` as i32, closest first and padded with −1.
        fn knn(x: FloatTensor<Self>, y: FloatTensor<Self>, search: Search) -> IntTensor<Self>;

        /// The squared distances of the neighbours that [`knn`](Self::knn) found, with +∞ for padding.
        fn squared_distances(x: FloatTensor<Self>, y: FloatTensor<Self>, index: IntTensor<Self>) -> FloatTensor<Self>;

        /// The rows, as i32, that farthest-point sampling picks.
        fn farthest_points(x: FloatTensor<Self>, sampling: Sampling) -> IntTensor<Self>;
    }
}

impl<B: Execute> NeighborOps for B {
    fn first_non_finite(points: FloatTensor<B>) -> IntTensor<B> {
        Primitives::<B>::single(Op::FirstNonFinite, [Float(points)]).int()
    }

    fn find_runs(batch: IntTensor<B>) -> (IntTensor<B>, IntTensor<B>) {
        Primitives::<B>::pair(Op::FindRuns, batch)
    }

    fn knn(x: FloatTensor<B>, y: FloatTensor<B>, search: Search) -> IntTensor<B> {
        Primitives::<B>::single(Op::Knn(search), [Float(x), Float(y)]).int()
    }

    fn squared_distances(x: FloatTensor<B>, y: FloatTensor<B>, index: IntTensor<B>) -> FloatTensor<B> {
        let shape = index.shape();
        if shape.num_elements() == 0 {
            return B::float_zeros(shape, &x.device(), x.dtype().into());
        }
        let pairs = Pairs::<B>::new(index);
        let sums = match x.shape()[1] {
            0 => B::float_zeros(shape, &x.device(), x.dtype().into()),
            _ => {
                let differences = pairs.differences(x, y);
                B::float_reshape(B::float_sum_dim(B::float_mul(differences.clone(), differences), 2), shape)
            }
        };
        B::float_mask_fill(sums, pairs.padding, f64::INFINITY.into())
    }

    fn farthest_points(x: FloatTensor<B>, sampling: Sampling) -> IntTensor<B> {
        Primitives::<B>::single(Op::FarthestPoints(sampling), [Float(x)]).int()
    }
}

/// Queries with their neighbours, of which there is at least one.
pub struct Pairs<B: Execute> {
    /// `[queries, k]`, with row 0 in place of the padding, which must never reach a scatter.
    pub rows: IntTensor<B>,
    pub padding: BoolTensor<B>,
}

impl<B: Execute> Pairs<B> {
    pub fn new(index: IntTensor<B>) -> Self {
        let padding = B::int_lower_elem(index.clone(), 0.into(), get_device_settings::<B>(&index.device()).bool_dtype);
        Self { rows: B::int_clamp_min(index, 0.into()), padding }
    }

    /// `[queries, k, width]`: each query less each of its neighbours.
    pub fn differences(&self, x: FloatTensor<B>, y: FloatTensor<B>) -> FloatTensor<B> {
        let ([queries, k], width) = (self.rows.shape().dims(), x.shape()[1]);
        let neighbors =
            Primitives::<B>::spread(Float(y), self.rows.clone(), Span::along(0), queries * k, Gate::Scaled(1.0));
        B::float_sub(
            B::float_reshape(x, Shape::new([queries, 1, width])),
            B::float_reshape(neighbors.float(), Shape::new([queries, k, width])),
        )
    }
}
