//! Checks points and their batch vectors. It reads back a few numbers for each cloud.

use burn::backend::Dispatch;
use burn::tensor::{DType, Int, Tensor};

use super::points::{Batch, Points, Runs, Source};
use crate::backends::limits::passed_width_limit;
use crate::functions::call::Call;
use crate::primitives::FindRuns;
use crate::{Error, Result};

/// Checked points, in f32 or f64, on the device that computes.
#[derive(Clone, Debug)]
pub struct Clouds {
    pub coordinates: Tensor<2>,
    /// The dtype that the caller gave.
    pub dtype: DType,
    /// Where each cloud starts, and where the last ends.
    pub offsets: Vec<u32>,
    pub ids: Vec<i128>,
}

impl Clouds {
    pub fn len(&self) -> usize {
        self.coordinates.dims()[0]
    }

    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.offsets.windows(2).map(|bounds| (bounds[1] - bounds[0]) as usize)
    }
}

impl Call {
    pub(super) fn clouds(&mut self, x: Points) -> Result<Clouds> {
        let runs = self.sorted_runs("batch", x.batch)?;
        self.checked_clouds(["x", "batch"], x.coordinates, runs)
    }

    /// Queries, and the points that they search. With `some_clouds`, a cloud of points may have no queries.
    pub(super) fn cloud_pair(&mut self, x: Points, y: Points, some_clouds: bool) -> Result<(Clouds, Clouds)> {
        let (x_runs, y_runs) = (self.sorted_runs("batch_x", x.batch)?, self.sorted_runs("batch_y", y.batch)?);
        let ([_, width], y_shape) = (x.coordinates.dims(), y.coordinates.dims());
        self.check_shape("y", &y_shape, &[y_shape[0], width], "with the width of `x`")?;
        let mut x = self.checked_clouds(["x", "batch_x"], x.coordinates, x_runs)?;
        let y = self.checked_clouds(["y", "batch_y"], y.coordinates, y_runs)?;
        if x.len() > 0 {
            self.check_not_empty("y", &y)?;
            for (one, other, present, absent) in
                [(&x, &y, "x", "y"), (&y, &x, "y", "x")].into_iter().take(2 - usize::from(some_clouds))
            {
                if let Some(&cloud) = one.ids.iter().find(|cloud| other.ids.binary_search(cloud).is_err()) {
                    return Err(Error::Cloud { operation: self.operation, cloud, present, absent });
                }
            }
            let starts = y.ids.iter().map(|cloud| x.offsets[x.ids.partition_point(|asked| asked < cloud)]);
            (x.offsets, x.ids) = (starts.chain([x.len() as u32]).collect(), y.ids.clone());
        }
        Ok((x, y))
    }

    pub(super) fn check_not_empty(&self, argument: &'static str, points: &Clouds) -> Result<()> {
        self.require(points.len() > 0, argument, "empty", "at least one point to search")
    }

    fn checked_clouds(
        &mut self,
        [argument, batch]: [&'static str; 2],
        coordinates: Tensor<2>,
        runs: Option<Runs>,
    ) -> Result<Clouds> {
        let ([rows, width], dtype) = (coordinates.dims(), coordinates.dtype());
        let one_cloud =
            || Runs { clouds: vec![0; rows.min(1)], starts: vec![0; rows.min(1)], len: rows, descent: None };
        let runs = runs.unwrap_or_else(one_cloud);
        self.check_shape(batch, &[runs.len], &[rows], "with one cloud for each point")?;
        let subject = format_args!("`{argument}`");
        self.check_positions(&subject, &[rows, width.max(1)])?;
        if let Some(limit) = passed_width_limit(&self.site.worker, width) {
            return Err(self.limit_error(&subject, &[rows, width], limit));
        }
        let coordinates = self.widened(argument, coordinates)?;
        self.check_finite(argument, &coordinates)?;
        let offsets = runs.starts.into_iter().chain([rows]).map(|start| start as u32).collect();
        Ok(Clouds { coordinates, dtype, offsets, ids: runs.clouds })
    }

    fn check_finite(&self, argument: &'static str, coordinates: &Tensor<2>) -> Result<()> {
        let Some(position) = self.first_non_finite(coordinates.clone().into_dispatch())? else { return Ok(()) };
        let (row, column) = (position / coordinates.dims()[1], position % coordinates.dims()[1]);
        let value = self.read(coordinates.clone().narrow(0, row, 1))?.iter::<f64>().nth(column).unwrap_or(f64::NAN);
        Err(Error::NotFinite { operation: self.operation, argument, value, row })
    }

    fn sorted_runs(&self, argument: &'static str, batch: Option<Batch>) -> Result<Option<Runs>> {
        let runs = match batch {
            None => return Ok(None),
            Some(Batch(Source::Host(runs))) => runs,
            Some(Batch(Source::Device(batch))) => self.read_runs(self.integers(argument, *batch)?)?,
        };
        match runs.descent {
            Some(position) => Err(Error::Unsorted { operation: self.operation, argument, position }),
            None => Ok(Some(runs)),
        }
    }

    fn read_runs(&self, batch: Tensor<1, Int>) -> Result<Runs> {
        let [len] = batch.dims();
        let found = FindRuns::<Dispatch> { batch: batch.clone().into_dispatch() }.run();
        let summary = self.read_integers(Tensor::from_dispatch(found.summary))?;
        let (count, descent) = (summary[0] as usize, usize::try_from(summary[1]).ok());
        if count == 0 || descent.is_some() {
            return Ok(Runs { len, descent, ..Runs::default() });
        }
        let starts = Tensor::<1, Int>::from_dispatch(found.starts).narrow(0, 0, count);
        let clouds = self.read_integers(batch.select(0, starts.clone()))?;
        let starts = self.read_integers(starts)?.into_iter().map(|start| start as usize).collect();
        Ok(Runs { clouds, starts, len, descent })
    }
}
