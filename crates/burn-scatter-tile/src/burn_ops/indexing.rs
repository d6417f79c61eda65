//! Burn's gathers, its scatters that add, and its embedding, as planned gathers and scatters.

use burn::tensor::IndexingUpdateOp::Add;
use burn_ir::BaseOperationIr::{Gather, Scatter, Select, SelectAssign};
use burn_ir::ModuleOperationIr::{Embedding, EmbeddingBackward};
use burn_ir::OperationIr::{BaseFloat, BaseInt, Module};
use burn_ir::{ScatterOpIr, SelectAssignOpIr};
use burn_scatter_core::{Base, IndexLayout, Spec};
use burn_scatter_machine::{Dtype, Error, Geometry, Result, Tensor};

use super::call::{Call, Lowered, only};

/// The slots that an index along `dim` of `table` names, with the shape of the work.
fn slots(
    call: &mut Call,
    table: &[usize],
    dim: usize,
    index: &Tensor,
    is_per_element: bool,
) -> Result<(Geometry, Tensor)> {
    let (size, rows) = (table[dim], index.mapping().elements());
    let position = call.program.first_bad_index(index, size, false)?.read::<i32>()[0];
    if position >= 0 {
        return Err(Error::Argument(format!("the index at position {position} is outside 0..{size}")));
    }
    let [planes, width] = [&table[..dim], &table[dim + 1..]].map(|dims| dims.iter().product());
    let (geometry, shape, dim) = match is_per_element {
        true => (Geometry { planes: 1, rows, slots: planes * size * width, width: 1 }, index.shape(), dim),
        false => (Geometry { planes, rows, slots: size, width }, &[rows][..], 0),
    };
    Ok((geometry, call.program.index_to_slots(index, IndexLayout { rows: shape, index: shape, dim, size })?))
}

pub fn lower(call: &mut Call) -> Lowered {
    let (dim, is_per_element) = match call.operation {
        BaseFloat(op) | BaseInt(op) => match op {
            Select(op) => (op.dim, false),
            Gather(op) => (op.dim, true),
            &SelectAssign(SelectAssignOpIr { dim, update: Add, .. }) => (dim, false),
            &Scatter(ScatterOpIr { dim, update: Add, .. }) => (dim, true),
            _ => return Ok(None),
        },
        Module(Embedding(_) | EmbeddingBackward(_)) => (0, false),
        _ => return Ok(None),
    };
    let (table, is_embedding_gradient) =
        (call.inputs[0].shape().to_vec(), matches!(call.operation, Module(EmbeddingBackward(_))));
    let index = call.inputs[if is_embedding_gradient { 2 } else { 1 }].clone();
    let is_aligned = !is_per_element || (0..table.len()).all(|at| at == dim || table[at] == index.shape()[at]);
    if !is_aligned
        || !matches!(call.dtype, Dtype::F16 | Dtype::Bf16 | Dtype::F32 | Dtype::F64 | Dtype::I32 | Dtype::I64)
    {
        return Ok(None);
    }
    let (geometry, slots) = slots(call, &table, dim, &index, is_per_element)?;
    let (spec, first) = (Spec::sum(geometry), call.inputs.remove(0));
    only(match &call.inputs[..] {
        [upstream, _] if is_embedding_gradient => call.program.scatter(spec, upstream, &slots, None).map(|sums| sums.0),
        [_, values] => {
            call.program.scatter(Spec { base: Base::Included, ..spec }, values, &slots, Some(first)).map(|sums| sums.0)
        }
        _ => call.program.gather(geometry, &first, &slots),
    })
}
