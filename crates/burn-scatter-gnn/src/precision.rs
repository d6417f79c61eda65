//! The dtype that a layer computes in.
//!
//! f16 ends at 65,504, which a sum, a square or a score passes long before the layer's result does. And the kernels
//! take no quantised weights. So either kind of layer runs as a copy with plain weights of a wider type.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{DType, Tensor};

/// The dtype in which features of this one are worked on.
pub fn working(dtype: DType) -> DType {
    if dtype == DType::F16 { DType::F32 } else { dtype }
}

/// The copy of `layer` for features of this dtype, unless it serves as it is. Gradients pass through to `layer`.
///
/// The two share their running statistics, which therefore stay widened.
pub fn working_copy<M: Module>(layer: &M, features: DType) -> Option<M> {
    let mut weights = Weights { features, needs_copy: false };
    layer.visit(&mut weights);
    weights.needs_copy.then(|| layer.clone().map(&mut weights))
}

/// Applies `layer`, or its working copy, to some rows.
pub fn on_rows<M: Module>(layer: &M, rows: Tensor<2>, apply: impl FnOnce(&M, Tensor<2>) -> Tensor<2>) -> Tensor<2> {
    let dtype = rows.dtype();
    match working_copy(layer, dtype) {
        Some(layer) => apply(&layer, rows.cast(working(dtype))).cast(dtype),
        None => apply(layer, rows),
    }
}

struct Weights {
    features: DType,
    needs_copy: bool,
}

impl ModuleVisitor for Weights {
    fn visit_float<const D: usize>(&mut self, weight: &Param<Tensor<D>>) {
        // A quantised weight has been drawn. Drawing the others here would change which numbers each gets.
        if self.features == DType::F16 || weight.is_initialized() {
            let dtype = weight.base().dtype();
            self.needs_copy |= !dtype.is_float() || (dtype, self.features) == (DType::F16, DType::F16);
        }
    }
}

impl ModuleMapper for Weights {
    fn map_float<const D: usize>(&mut self, weight: Param<Tensor<D>>) -> Param<Tensor<D>> {
        weight.map(|weight| match weight.dtype() {
            dtype if dtype == self.features => weight.cast(working(dtype)),
            dtype if dtype.is_float() => weight,
            _ => weight.dequantize().cast(working(self.features)),
        })
    }
}
