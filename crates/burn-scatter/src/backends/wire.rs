//! A primitive as a custom operation of Burn's IR, which fusion and remote servers both execute.

use burn_ir::{BackendIr, CustomOpIr, HandleContainer, ScalarIr, TensorId, TensorIr};

use crate::arguments::Values;
use crate::primitives::{Bare, Composite, Execute, Gap, Greeting, Meta, Op};

/// The number is [`VERSION`](crate::primitives::VERSION), so that a server of another version never misreads an operation.
pub const ID: &str = "burn_scatter::v2";

/// The id of a [`Greeting`]. It has no version, so that a server of any version answers.
pub const GREETING_ID: &str = "burn_scatter::greeting";

/// The scalars hold the primitive as MessagePack, with gaps for its tensors.
pub fn encode(
    op: &Op<Bare>,
    inputs: &[TensorIr],
    outputs: &[Meta],
    mut new_id: impl FnMut() -> TensorId,
) -> CustomOpIr {
    let outputs: Vec<_> =
        outputs.iter().map(|meta| TensorIr::uninit(new_id(), meta.shape.clone(), meta.dtype)).collect();
    let (id, mut bytes) = match op {
        Op::Composite(op) if matches!(**op, Composite::Greeting(_)) => (GREETING_ID, Vec::new()),
        _ => (ID, rmp_serde::to_vec(op).expect("a primitive can be serialised")),
    };
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    let words = bytes.as_chunks().0.iter().map(|&word| ScalarIr::UInt(u64::from_le_bytes(word)));
    CustomOpIr::with_scalars(id, inputs, &outputs, words.collect())
}

/// The primitive that [`encode`] was given.
///
/// Burn gives a server no way to answer with an error, so what it cannot read ends the session with a panic.
pub fn decode(custom: &CustomOpIr) -> Op<Bare> {
    if custom.id == GREETING_ID {
        return Greeting { zero: Gap {} }.into();
    }
    let words = custom.scalars.iter().map(|scalar| match scalar {
        ScalarIr::UInt(word) => word.to_le_bytes(),
        other => panic!("{ID} takes no scalar {other:?}"),
    });
    let bytes: Vec<_> = words.flatten().collect();
    rmp_serde::from_slice(&bytes).unwrap_or_else(|error| panic!("{ID}: unknown primitive: {error}"))
}

pub fn execute<B: BackendIr + Execute>(handles: &mut HandleContainer<B::Handle>, custom: &CustomOpIr) {
    // In the order of `into_ir`: a tensor's last use removes its handle, and one may be passed twice.
    let op = decode(custom).fill(custom.inputs.iter().map(|input| match input.dtype.is_float() {
        true => Values::Float(handles.get_float_tensor::<B>(input)),
        false => Values::Int(handles.get_int_tensor::<B>(input)),
    }));
    for (output, values) in custom.outputs.iter().zip(B::execute(op)) {
        match values {
            Values::Float(tensor) => handles.register_float_tensor::<B>(&output.id, tensor),
            Values::Int(tensor) => handles.register_int_tensor::<B>(&output.id, tensor),
        }
    }
}
