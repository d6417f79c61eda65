//! How far apart points are, and where a radius ends.

use burn::tensor::{DType, IntDType, bf16, f16};

use super::clouds::Clouds;
use crate::Result;
use crate::functions::call::Call;
use crate::functions::elementary::inverse_sqrt;

/// The distance that a [`NeighborSearch`](crate::NeighborSearch) ranks by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// The length of the difference.
    #[default]
    Euclidean,
    /// 1 − cos of the angle between two points, which ranges from 0 to 2 and ignores their lengths. The points are
    /// scaled to length 1, so [`Neighbors::squared_distances`](crate::Neighbors::squared_distances) gives twice this
    /// distance. A zero vector is an error that names its row.
    Cosine,
}

impl Metric {
    /// The points whose squared differences rank as this metric does.
    pub(super) fn embed(self, call: &Call, argument: &'static str, points: Clouds) -> Result<Clouds> {
        let [rows, width] = points.coordinates.dims();
        if self == Self::Euclidean || rows == 0 {
            return Ok(points);
        }
        let zero_vector = |row| {
            call.value_error(argument, format_args!("a zero vector in row {row}"), "vectors that have a direction")
        };
        if width == 0 {
            return Err(zero_vector(0));
        }
        // Divided by these, no square overflows or underflows.
        let largest = points.coordinates.clone().without_autodiff().abs().max_dim(1);
        let is_zero = largest.clone().equal_scalar(0.0).cast(IntDType::I32);
        if let Some(row) = call.first_bad_index(&is_zero, 1, false)? {
            return Err(zero_vector(row));
        }
        let scaled = points.coordinates.clone() / largest;
        let coordinates = scaled.clone() * inverse_sqrt((scaled.clone() * scaled).sum_dim(1));
        Ok(Clouds { coordinates, ..points })
    }

    /// The greatest squared difference within the radius `r`, for points that were given as `dtype`.
    pub(super) fn squared_radius(self, r: f64, dtype: DType) -> f64 {
        let is_wide = dtype == DType::F64;
        if self == Self::Cosine {
            // What scaling to length 1 may have added to a distance.
            let rounding = 4.0 * if is_wide { f64::EPSILON } else { f32::EPSILON.into() };
            return ((2.0 * r).sqrt() + rounding).powi(2);
        }
        let rounded = match dtype {
            DType::F16 => f16::from_f64(r).to_f64(),
            DType::BF16 => bf16::from_f64(r).to_f64(),
            DType::F32 => f64::from(r as f32),
            _ => r,
        };
        let r = if rounded.is_finite() { rounded } else { r };
        // A few squares have the same rounded root, and all of them are on the boundary.
        let square = if is_wide {
            std::iter::successors(Some(r * r), |square| {
                Some(square.next_up()).filter(|next| next.is_finite() && next.sqrt() <= r)
            })
            .last()
        } else {
            let r = r as f32;
            let squares = std::iter::successors(Some(r * r), |square| {
                Some(square.next_up()).filter(|next| next.is_finite() && next.sqrt() <= r)
            });
            squares.last().map(f64::from)
        };
        square.filter(|square| square.is_finite()).unwrap_or(r * r)
    }
}
