//! Slices, transposes, repetition and concatenation.

use burn::backend::Slice;
use burn_ir::BaseOperationIr::*;
use burn_ir::OperationIr::{BaseBool, BaseFloat, BaseInt};
use burn_scatter_machine::internal::{Function, Strided};

use super::call::{Call, Lowered, only};

/// A negative step runs from the end of the range.
fn slice(view: &mut Strided, slices: &[Slice]) {
    for (dim, slice) in slices.iter().enumerate() {
        let size = view.dims[dim].0;
        let range = slice.to_range(size);
        let first = if slice.step > 0 { range.start } else { range.end.saturating_sub(1) };
        view.narrow(dim, first, slice.output_size(size), slice.step);
    }
}

pub fn lower(call: &mut Call) -> Lowered {
    let (BaseFloat(op) | BaseInt(op) | BaseBool(op), Some(x)) = (call.operation, call.inputs.first()) else {
        return Ok(None);
    };
    let mut view = Strided::whole(x.shape());
    match op {
        SwapDims(op) => view.dims.swap(op.dim1, op.dim2),
        Permute(op) => view.dims = op.axes.iter().map(|&dim| view.dims[dim]).collect(),
        Flip(op) => {
            op.axes.iter().for_each(|&dim| view.narrow(dim, x.shape()[dim].saturating_sub(1), x.shape()[dim], -1))
        }
        Slice(op) => slice(&mut view, &op.ranges),
        Unfold(op) => {
            view.dims.push((op.size, view.dims[op.dim].1));
            view.narrow(op.dim, 0, call.shape[op.dim], op.step as isize);
        }
        SliceAssign(op) => {
            slice(&mut view, &op.ranges);
            return only(call.program.assign(call.inputs.remove(0), &view, &call.inputs[0]));
        }
        Cat(op) => return only(call.program.concatenate(&call.inputs, op.dim, call.shape)),
        RepeatDim(op) => {
            let (outer, inner) = x.shape().split_at(op.dim);
            let [once, repeated] = [1, op.times].map(|times| [outer, &[times], inner].concat());
            let x = x.clone().reshape(&once)?;
            return only(call.map(Function::COPY, [&x], &repeated, call.dtype));
        }
        _ => return Ok(None),
    }
    only(call.program.rearrange(x, &view))
}
