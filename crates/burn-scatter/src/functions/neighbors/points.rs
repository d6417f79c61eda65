//! Points and batch vectors, as callers give them.

use burn::tensor::{Int, Shape, Tensor};

/// Points in one or more clouds. The searches accept anything that converts to this type:
///
/// - a tensor `[N, D]` or `[N]`, which is one cloud, numbered 0;
/// - a pair of such a tensor and a [`Batch`].
///
/// Coordinates must be finite. Half types are searched in f32.
#[derive(Clone, Debug)]
pub struct Points {
    pub(super) coordinates: Tensor<2>,
    pub(super) batch: Option<Batch>,
}

/// A batch vector, which gives the cloud of each point. Make one from an integer tensor, slice, array or `Vec`.
///
/// It must be sorted, but may skip numbers. The queries and the searched points must have the same set of clouds,
/// except with [`NeighborSearch::in_some_clouds`](crate::NeighborSearch::in_some_clouds).
#[derive(Clone, Debug)]
pub struct Batch(pub(super) Source);

#[derive(Clone, Debug)]
pub(super) enum Source {
    Device(Box<Tensor<1, Int>>),
    Host(Runs),
}

/// A batch vector as its runs of equal values.
#[derive(Clone, Debug, Default)]
pub(super) struct Runs {
    pub clouds: Vec<i128>,
    pub starts: Vec<usize>,
    pub len: usize,
    /// The first position whose value is below the one before.
    pub descent: Option<usize>,
}

impl Runs {
    fn of(batch: impl Iterator<Item = i128>) -> Self {
        let mut runs = Self::default();
        for cloud in batch {
            if runs.clouds.last().is_some_and(|&last| cloud < last) {
                runs.descent.get_or_insert(runs.len);
            }
            if runs.clouds.last() != Some(&cloud) {
                runs.clouds.push(cloud);
                runs.starts.push(runs.len);
            }
            runs.len += 1;
        }
        runs
    }
}

impl From<Tensor<2>> for Points {
    fn from(coordinates: Tensor<2>) -> Self {
        Self { coordinates, batch: None }
    }
}

impl From<Tensor<1>> for Points {
    fn from(coordinates: Tensor<1>) -> Self {
        let [rows] = coordinates.dims();
        coordinates.reshape::<2, _>(Shape::new([rows, 1])).into()
    }
}

impl<const D: usize, B: Into<Batch>> From<(Tensor<D>, B)> for Points
where
    Tensor<D>: Into<Self>,
{
    fn from((coordinates, batch): (Tensor<D>, B)) -> Self {
        Self { batch: Some(batch.into()), ..coordinates.into() }
    }
}

impl From<Tensor<1, Int>> for Batch {
    fn from(batch: Tensor<1, Int>) -> Self {
        Self(Source::Device(Box::new(batch)))
    }
}

macro_rules! batch_from_slices {
    ($($type:ty),*) => {$(
        impl From<&[$type]> for Batch {
            fn from(batch: &[$type]) -> Self {
                Self(Source::Host(Runs::of(batch.iter().map(|&cloud| cloud as i128))))
            }
        }

        impl<const N: usize> From<[$type; N]> for Batch {
            fn from(batch: [$type; N]) -> Self {
                batch[..].into()
            }
        }

        impl From<Vec<$type>> for Batch {
            fn from(batch: Vec<$type>) -> Self {
                batch[..].into()
            }
        }
    )*};
}
batch_from_slices!(i32, i64, u32, u64, usize);
