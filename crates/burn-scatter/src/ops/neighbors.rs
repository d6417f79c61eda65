use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{DType, Shape, TensorMetadata};

use super::{Sampling, Search};
use crate::primitives::{Execute, FarthestPoints, Knn, SquaredDistances, narrow, widen};

/// Exact neighbour search. Points are `[rows, width]`. Half types are measured in f32.
pub trait NeighborOps: Execute {
    /// For each row of `x`, the closest row of `y` as i32, and the squared distance to it, which is
    /// differentiable in both. `clouds` are the offsets of a [`Search`], if there are several clouds.
    fn nearest(
        x: FloatTensor<Self>,
        y: FloatTensor<Self>,
        clouds: Option<[Vec<u32>; 2]>,
    ) -> (IntTensor<Self>, FloatTensor<Self>) {
        let [x_offsets, y_offsets] = clouds.unwrap_or_else(|| [&x, &y].map(|points| vec![0, points.shape()[0] as u32]));
        let column = Shape::new([x.shape()[0]]);
        let index = Self::knn(x.clone(), y.clone(), Search::new(x_offsets, y_offsets, 1));
        let distances = Self::squared_distances(x, y, index.clone());
        (Self::int_reshape(index, column.clone()), Self::float_reshape(distances, column))
    }

    /// `[rows of x, k]`: rows of `y` as i32, closest first and padded with −1.
    fn knn(x: FloatTensor<Self>, y: FloatTensor<Self>, mut search: Search) -> IntTensor<Self> {
        let (x, rounded) = (widen::<Self>(x), f64::from(search.max_squared_distance as f32));
        if x.dtype() == DType::F32 && rounded.is_finite() {
            search.max_squared_distance = rounded;
        }
        Knn::<Self> { search, x, y: widen::<Self>(y) }.run()
    }

    /// The squared distances of the neighbours that [`knn`](Self::knn) found, with +∞ for padding.
    fn squared_distances(x: FloatTensor<Self>, y: FloatTensor<Self>, index: IntTensor<Self>) -> FloatTensor<Self> {
        let dtype = x.dtype();
        narrow::<Self>(SquaredDistances::<Self> { x: widen::<Self>(x), y: widen::<Self>(y), index }.run(), dtype)
    }

    /// The rows, as i32, that farthest-point sampling picks.
    fn farthest_points(x: FloatTensor<Self>, sampling: Sampling) -> IntTensor<Self> {
        FarthestPoints::<Self> { sampling, x: widen::<Self>(x) }.run()
    }
}

impl<B: Execute> NeighborOps for B {}
