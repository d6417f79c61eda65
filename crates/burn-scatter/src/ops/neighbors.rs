use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, DType, Shape, TensorMetadata};

use super::sealed::Sealed;
use super::{Sampling, Search};
use crate::primitives::{
    Execute, FarthestPoints, FindRuns, FirstNonFinite, Knn, Runs, SquaredDistances, narrow, widen,
};

/// Exact neighbour search. Points are `[rows, width]`. Half types are measured in f32.
pub trait NeighborOps: Backend + Sealed {
    /// The position of the first NaN or infinity, as one i32. It is −1 if there is none.
    fn first_non_finite(points: FloatTensor<Self>) -> IntTensor<Self>;

    /// Finds the runs of equal values in a batch vector. The first tensor holds their number,
    /// and the first position whose value is below the one before, or −1. The second is as
    /// long as `batch`, and begins with the start of each run.
    fn find_runs(batch: IntTensor<Self>) -> (IntTensor<Self>, IntTensor<Self>);

    /// For each row of `x`, the closest row of `y` as i32, and the squared distance to it, which is
    /// differentiable in both. `clouds` are the offsets of a [`Search`], if there are several clouds.
    fn nearest(
        x: FloatTensor<Self>,
        y: FloatTensor<Self>,
        clouds: Option<[Vec<u32>; 2]>,
    ) -> (IntTensor<Self>, FloatTensor<Self>);

    /// `[rows of x, k]`: rows of `y` as i32, closest first and padded with −1.
    fn knn(x: FloatTensor<Self>, y: FloatTensor<Self>, search: Search) -> IntTensor<Self>;

    /// The squared distances of the neighbours that [`knn`](Self::knn) found, with +∞ for padding.
    fn squared_distances(x: FloatTensor<Self>, y: FloatTensor<Self>, index: IntTensor<Self>) -> FloatTensor<Self>;

    /// The rows, as i32, that farthest-point sampling picks.
    fn farthest_points(x: FloatTensor<Self>, sampling: Sampling) -> IntTensor<Self>;
}

impl<B: Execute> NeighborOps for B {
    fn first_non_finite(points: FloatTensor<B>) -> IntTensor<B> {
        FirstNonFinite::<B> { points }.run()
    }

    fn find_runs(batch: IntTensor<B>) -> (IntTensor<B>, IntTensor<B>) {
        let Runs { summary, starts } = FindRuns::<B> { batch }.run();
        (summary, starts)
    }

    fn nearest(x: FloatTensor<B>, y: FloatTensor<B>, clouds: Option<[Vec<u32>; 2]>) -> (IntTensor<B>, FloatTensor<B>) {
        let [x_offsets, y_offsets] = clouds.unwrap_or_else(|| [&x, &y].map(|points| vec![0, points.shape()[0] as u32]));
        let column = Shape::new([x.shape()[0]]);
        let index = B::knn(x.clone(), y.clone(), Search::new(x_offsets, y_offsets, 1));
        let distances = B::squared_distances(x, y, index.clone());
        (B::int_reshape(index, column.clone()), B::float_reshape(distances, column))
    }

    fn knn(x: FloatTensor<B>, y: FloatTensor<B>, mut search: Search) -> IntTensor<B> {
        let (x, rounded) = (widen::<B>(x), f64::from(search.max_squared_distance as f32));
        if x.dtype() == DType::F32 && rounded.is_finite() {
            search.max_squared_distance = rounded;
        }
        Knn::<B> { search, x, y: widen::<B>(y) }.run()
    }

    fn squared_distances(x: FloatTensor<B>, y: FloatTensor<B>, index: IntTensor<B>) -> FloatTensor<B> {
        let dtype = x.dtype();
        narrow::<B>(SquaredDistances::<B> { x: widen::<B>(x), y: widen::<B>(y), index }.run(), dtype)
    }

    fn farthest_points(x: FloatTensor<B>, sampling: Sampling) -> IntTensor<B> {
        FarthestPoints::<B> { sampling, x: widen::<B>(x) }.run()
    }
}
