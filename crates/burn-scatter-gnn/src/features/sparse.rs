//! Node features that are mostly zero.

use burn::tensor::{DType, Device, Int, Shape, Tensor};
use burn_scatter::{Edges, Error, Reduce, Result, scatter_reduce};

use crate::arguments::{Argument, plain_unless_tracked};

/// A sparse matrix with a row for each node, such as bags of words.
///
/// Multiplication and dropout cost in proportion to the stored values. It is cheap to clone, and
/// serves tensors with and without autodiff alike.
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
}

impl SparseFeatures {
    /// The matrix of `shape` that holds `values[i]` at `[row_ids[i], column_ids[i]]`.
    ///
    /// Entries may come in any order, and those at one position add up. Gradients reach `values`.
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
        Ok(Self { entries, values: plain_unless_tracked(values) })
    }

    /// `[rows, columns]`.
    pub fn dims(&self) -> [usize; 2] {
        [self.entries.receivers().num_slots(), self.entries.senders().num_slots()]
    }

    /// The same matrix on another device.
    ///
    /// # Errors
    ///
    /// A size past that device's limits.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        Ok(Self { entries: self.entries.to_device(device)?, values: self.values.clone().to_device(device) })
    }

    /// This matrix times `weight`, which is `[columns, F]`. The result is `[rows, F]`.
    ///
    /// # Errors
    ///
    /// A `weight` of another shape, dtype or device.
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

    pub(crate) fn dtype(&self) -> DType {
        self.values.dtype()
    }

    pub(crate) fn device(&self) -> Device {
        self.entries.device()
    }
}
