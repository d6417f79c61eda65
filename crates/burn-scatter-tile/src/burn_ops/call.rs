//! What each part of the table takes and returns.

use burn_ir::OperationIr;
use burn_scatter_machine::internal::{Function, Operand};
use burn_scatter_machine::{Dtype, Program, Result, Tensor};

/// An operation on its way through the tiles.
pub struct Call<'a> {
    pub program: Program<'a>,
    pub operation: &'a OperationIr,
    /// In the order of [`OperationIr::inputs`].
    pub inputs: Vec<Tensor>,
    /// Of the first output.
    pub shape: &'a [usize],
    pub dtype: Dtype,
}

/// The outputs, in any shape, or `None` for an operation that is not in this part of the table.
pub type Lowered = Result<Option<Vec<Tensor>>>;

impl Call<'_> {
    pub fn map<const N: usize>(
        &mut self,
        function: Function,
        tensors: [&Tensor; N],
        shape: &[usize],
        dtype: Dtype,
    ) -> Result<Tensor> {
        self.program.elementwise(function, &tensors.map(|tensor| Operand::Tensor(tensor.clone())), shape, dtype)
    }

    /// The type that results are kept in between the stages of one operation.
    pub fn wide_dtype(&self) -> Dtype {
        if matches!(self.dtype, Dtype::F16 | Dtype::Bf16) { Dtype::F32 } else { self.dtype }
    }
}

pub fn only(output: Result<Tensor>) -> Lowered {
    output.map(|output| Some(vec![output]))
}
