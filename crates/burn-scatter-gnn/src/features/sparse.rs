//! Node features that are mostly zero.

use std::sync::{Arc, OnceLock};

use burn::tensor::{DType, Device, Int, Shape, Tensor};
use burn_scatter::internal::{Pending, Uploads};
use burn_scatter::{Edges, Error, Reduce, Result, scatter_reduce};

use crate::arguments::{Argument, plain_unless_tracked};
use crate::graphs::{picking, read_pairs};

const SELECT_ROWS: &str = "SparseFeatures::select_rows";

/// A sparse matrix with a row for each node, such as bags of words.
///
/// The cost of multiplication and dropout is proportional to the number of stored values. It is cheap to clone, and
/// works with and without autodiff.
///
/// ```
/// # use burn::tensor::{Device, Int, Tensor};
/// # use burn_scatter_gnn::SparseFeatures;
/// # let device = Device::flex();
/// let row_ids = Tensor::<1, Int>::from_data([0, 0, 1], &device);
/// let column_ids = Tensor::<1, Int>::from_data([0, 2, 1], &device);
/// let values = Tensor::from_data([1.0, 2.0, 3.0], &device);
/// let features = SparseFeatures::new(row_ids, column_ids, values, [2, 3])?;
/// let product = features.matmul(Tensor::from_data([[1.0], [10.0], [100.0]], &device))?;
/// assert_eq!(product.try_into_vec_as::<f32>()?, [201.0, 30.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct SparseFeatures {
    /// From each entry's column to its row.
    entries: Edges,
    values: Tensor<1>,
    /// It is read back on first use, unless the matrix was made from it.
    pattern: Arc<OnceLock<Result<Pattern>>>,
}

/// The entries in main memory, sorted by row.
#[derive(Debug)]
struct Pattern {
    offsets: Vec<usize>,
    columns: Vec<u32>,
    /// The position of each among the values.
    positions: Vec<u32>,
}

impl SparseFeatures {
    /// The matrix of `shape` that holds `values[i]` at `[row_ids[i], column_ids[i]]`.
    ///
    /// Entries may come in any order, and those at one position add up. Gradients flow to `values`.
    ///
    /// # Errors
    ///
    /// An id outside `shape`, or lists of different lengths or on different devices.
    pub fn new(
        row_ids: Tensor<1, Int>,
        column_ids: Tensor<1, Int>,
        values: Tensor<1>,
        shape: [usize; 2],
    ) -> Result<Self> {
        const OPERATION: &str = "SparseFeatures::new";
        for (name, ids) in [("row_ids", &row_ids), ("column_ids", &column_ids)] {
            let argument = Argument { operation: OPERATION, name };
            argument.check_shape(ids.dims(), values.dims(), "that of `values`")?;
            argument.check_device(&ids.device(), &values.device(), "`values`")?;
        }
        let [rows, columns] = shape;
        let entries = Edges::bipartite(column_ids, row_ids, columns, rows).map_err(|mut error| {
            if let Error::Index { operation, argument, .. } = &mut error {
                *operation = OPERATION;
                *argument = if *argument == "senders" { "column_ids" } else { "row_ids" };
            }
            error
        })?;
        Ok(Self { entries, values: plain_unless_tracked(values), pattern: Arc::default() })
    }

    /// The shape, `[rows, columns]`.
    pub fn dims(&self) -> [usize; 2] {
        [self.entries.receivers().num_slots(), self.entries.senders().num_slots()]
    }

    /// The same matrix on another device.
    ///
    /// # Errors
    ///
    /// A size that exceeds that device's limits.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let (entries, values) = (self.entries.to_device(device)?, self.values.clone().to_device(device));
        Ok(Self { entries, values, pattern: self.pattern.clone() })
    }

    /// Returns a matrix of the given rows, which may repeat. Gradients flow to the values.
    ///
    /// The first call reads the entries' positions back, unless a loader made the matrix.
    ///
    /// # Errors
    ///
    /// A row out of range, or a device that fails.
    pub fn select_rows(&self, rows: &[u32]) -> Result<Self> {
        let [height, width] = self.dims();
        if let Some(position) = rows.iter().position(|&row| row as usize >= height) {
            let (value, range) = (rows[position].into(), 0..height as i64);
            return Err(Error::Index { operation: SELECT_ROWS, argument: "rows", value, position, range });
        }
        let all = self.pattern.get_or_init(|| self.read_pattern()).as_ref().map_err(Clone::clone)?;
        let (mut offsets, mut columns, mut positions) = (vec![0], Vec::new(), Vec::new());
        for entries in rows.iter().map(|&row| all.offsets[row as usize]..all.offsets[row as usize + 1]) {
            columns.extend_from_slice(&all.columns[entries.clone()]);
            positions.extend_from_slice(&all.positions[entries]);
            offsets.push(columns.len());
        }
        let values = picking(&positions, self.values.dims()[0], &self.device())?.select(self.values.clone(), 0)?;
        Ok(Self::stage(offsets, columns, Box::new(|| values), width, &Uploads::new(&self.device()))?())
    }

    /// From entries that are sorted by row.
    pub(crate) fn stage(
        offsets: Vec<usize>,
        columns: Vec<u32>,
        values: Pending<Tensor<1>>,
        width: usize,
        uploads: &Uploads,
    ) -> Result<Pending<Self>> {
        let entries = Edges::stage_offsets(&offsets, &columns, width, uploads)?;
        let pattern = Pattern { offsets, positions: (0..columns.len() as u32).collect(), columns };
        Ok(Box::new(move || Self { entries: entries(), values: values(), pattern: Arc::new(Ok(pattern).into()) }))
    }

    fn read_pattern(&self) -> Result<Pattern> {
        let entries = read_pairs(SELECT_ROWS, &self.entries)?;
        let mut positions = Vec::from_iter(0..entries.len() as u32);
        positions.sort_by_key(|&at| entries[at as usize][1]);
        let start = |row| positions.partition_point(|&at| (entries[at as usize][1] as usize) < row);
        let columns = positions.iter().map(|&at| entries[at as usize][0] as u32).collect();
        Ok(Pattern { offsets: (0..=self.dims()[0]).map(start).collect(), columns, positions })
    }

    /// This matrix times `weight`, which is `[columns, F]`. The result is `[rows, F]`.
    ///
    /// # Errors
    ///
    /// A `weight` with the wrong shape, dtype or device.
    pub fn matmul(&self, weight: Tensor<2>) -> Result<Tensor<2>> {
        let argument = Argument { operation: "SparseFeatures::matmul", name: "weight" };
        argument.check_shape(weight.dims(), [self.dims()[1], weight.dims()[1]], "with a row for each column")?;
        argument.check_dtype(weight.dtype(), self.dtype(), "the features")?;
        argument.check_device(&weight.device(), &self.device(), "the features")?;
        self.entries.propagate_weighted(weight, self.values.clone(), Reduce::Sum)
    }

    pub(crate) fn dropout(self, probability: f64) -> Result<Self> {
        Ok(Self { values: burn_scatter::dropout(self.values, probability)?, ..self })
    }

    pub(crate) fn scale_columns(self, factors: Tensor<1>) -> Result<Self> {
        if self.entries.is_empty() {
            return Ok(self);
        }
        Ok(Self { values: self.entries.senders().select(factors, 0)? * self.values, ..self })
    }

    pub(crate) fn into_dense(self) -> Result<Tensor<2>> {
        let [rows, columns] = self.dims();
        if columns == 0 {
            // Burn cannot reshape to a length of 0.
            return Ok(Tensor::zeros([rows, 0], (&self.device(), self.dtype())));
        }
        // A size at which these positions overflow is refused before they are read.
        let positions = self.entries.receivers().index() * columns as i64 + self.entries.senders().index();
        let flat = scatter_reduce(self.values, 0, positions, rows.saturating_mul(columns), Reduce::Sum)?;
        Ok(flat.reshape(Shape::new([rows, columns])))
    }

    pub(crate) fn cast(self, dtype: DType) -> Self {
        Self { values: self.values.cast(dtype), ..self }
    }

    pub(crate) fn dtype(&self) -> DType {
        self.values.dtype()
    }

    pub(crate) fn device(&self) -> Device {
        self.entries.device()
    }
}
