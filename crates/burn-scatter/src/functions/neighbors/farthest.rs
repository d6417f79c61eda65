//! Farthest-point sampling.

use burn::backend::Dispatch;
use burn::tensor::{Int, Tensor};

use super::Points;
use super::clouds::Clouds;
use crate::Result;
use crate::functions::call::Call;
use crate::ops::{NeighborOps, Sampling};

/// How many points to take from each cloud, or rows from each segment. A `usize` converts to a count.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Sample {
    /// This many, or all if there are fewer.
    Count(usize),
    /// This share, from 0 to 1, rounded up.
    Ratio(f64),
}

impl From<usize> for Sample {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl Sample {
    pub(crate) fn check(self, call: &Call) -> Result<()> {
        let Self::Ratio(ratio) = self else { return Ok(()) };
        call.require((0.0..=1.0).contains(&ratio), "sample", ratio, "a ratio from 0 to 1")
    }

    pub(crate) fn of(self, size: usize) -> usize {
        match self {
            Self::Count(count) => count.min(size),
            // 0.07 × 100 is a little over 7 in binary, and must not round up to 8.
            Self::Ratio(ratio) => (ratio * size as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize,
        }
    }
}

/// Which point of a cloud is taken first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Start {
    /// Its first row.
    First,
    /// A random row, which `Device::seed` makes repeatable.
    Random,
}

/// Farthest-point sampling: picks distinct rows of `x` that lie far apart, separately in each cloud.
///
/// After the first pick, each pick is the row farthest from all earlier picks. Ties go to the lowest row. The result
/// lists the rows cloud by cloud, in the order in which they were picked.
///
/// # Errors
///
/// A batch vector that is not sorted or not as long as the points, a coordinate that is not finite,
/// or a ratio outside `0..=1`.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// let x = Tensor::<1>::from_data([0.0, 1.0, 4.0, 10.0], &Device::flex());
/// assert_eq!(farthest_points(x, 3, Start::First)?.try_into_vec_as::<i32>()?, [0, 3, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn farthest_points(x: impl Into<Points>, sample: impl Into<Sample>, start: Start) -> Result<Tensor<1, Int>> {
    let (x, sample) = (x.into(), sample.into());
    let mut call = Call::new("farthest_points", &x.coordinates.device())?;
    sample.check(&call)?;
    let x = call.clouds(x)?;
    let mut picks = vec![0];
    x.sizes().for_each(|size| picks.push(picks[picks.len() - 1] + sample.of(size) as u32));
    let sampling = Sampling { starts: first_picks(&call, &x, start)?, offsets: x.offsets, picks };
    let rows = Dispatch::farthest_points(x.coordinates.into_dispatch(), sampling);
    Ok(call.positions(Tensor::<1, Int>::from_dispatch(rows).without_autodiff()))
}

fn first_picks(call: &Call, x: &Clouds, start: Start) -> Result<Vec<u32>> {
    const PARTS: usize = 3;
    let firsts = &x.offsets[..x.offsets.len() - 1];
    if start == Start::First || firsts.is_empty() {
        return Ok(firsts.to_vec());
    }
    let parts = call.read_integers(call.random_parts(PARTS * firsts.len()))?;
    let draws = parts.chunks(PARTS).map(|parts| parts.iter().fold(0, |draw, part| draw << 16 | part));
    let pick = |((first, size), draw): ((&u32, usize), i128)| first + (draw % size as i128) as u32;
    Ok(firsts.iter().zip(x.sizes()).zip(draws).map(pick).collect())
}
