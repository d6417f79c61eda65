//! A primitive as a custom operation of Burn's IR, which fusion and remote servers both execute.

use burn_ir::{BackendIr, CustomOpIr, HandleContainer, ScalarIr, TensorId, TensorIr};

use crate::executor::{Execute, Inputs, Op, Spec};
use crate::ops::Values;

/// The number changes with the encoding, so that a server of another version refuses the
/// operation and never misreads it.
pub const ID: &str = "burn_scatter::v1";

/// The scalars hold the primitive, and which of its inputs are present, as MessagePack.
pub fn encode(op: &Op, inputs: Inputs<TensorIr>, outputs: &[Spec], mut new_id: impl FnMut() -> TensorId) -> CustomOpIr {
    let outputs: Vec<_> =
        outputs.iter().map(|spec| TensorIr::uninit(new_id(), spec.shape.clone(), spec.dtype)).collect();

    let present: Vec<_> = inputs.0.iter().map(Option::is_some).collect();
    let mut bytes = rmp_serde::to_vec(&(op, present)).expect("a primitive can be serialised");
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    let words = bytes.as_chunks().0.iter().map(|&word| ScalarIr::UInt(u64::from_le_bytes(word)));

    let inputs: Vec<_> = inputs.0.into_iter().flatten().collect();
    CustomOpIr::with_scalars(ID, &inputs, &outputs, words.collect())
}

/// The primitive, and its inputs, which are `tensors` with gaps for the absent ones.
pub fn decode<T>(custom: &CustomOpIr, mut tensors: impl Iterator<Item = T>) -> (Op, Inputs<T>) {
    let words = custom.scalars.iter().map(|scalar| match scalar {
        ScalarIr::UInt(word) => word.to_le_bytes(),
        other => panic!("{ID} takes no scalar {other:?}"),
    });
    let bytes: Vec<_> = words.flatten().collect();
    let (op, present): (Op, Vec<bool>) =
        rmp_serde::from_slice(&bytes).unwrap_or_else(|error| panic!("{ID}: unknown primitive: {error}"));
    (op, Inputs(present.into_iter().map(|present| present.then(|| tensors.next()).flatten()).collect()))
}

pub fn execute<B: BackendIr + Execute>(handles: &mut HandleContainer<B::Handle>, custom: &CustomOpIr) {
    // In the order of `into_ir`: a tensor's last use removes its handle, and one may be passed twice.
    let tensors = custom.inputs.iter().map(|input| match input.dtype.is_float() {
        true => Values::Float(handles.get_float_tensor::<B>(input)),
        false => Values::Int(handles.get_int_tensor::<B>(input)),
    });
    let (op, inputs) = decode(custom, tensors);

    for (output, values) in custom.outputs.iter().zip(B::execute(&op, inputs)) {
        match values {
            Values::Float(tensor) => handles.register_float_tensor::<B>(&output.id, tensor),
            Values::Int(tensor) => handles.register_int_tensor::<B>(&output.id, tensor),
        }
    }
}
