//! A primitive as a custom operation of Burn's IR, which fusion and remote servers both execute.

use burn_ir::{BackendIr, CustomOpIr, HandleContainer, ScalarIr, TensorId, TensorIr};

use crate::arguments::Values;
use crate::primitives::{Bare, Composite, Execute, Gap, Greeting, Meta, Op, VERSION};

/// The number is [`VERSION`], so that a server of another version never misreads an operation.
pub const ID: &str = "burn_scatter::v2";

/// The id that servers of every version know, and so that of a greeting.
pub const FIRST_ID: &str = "burn_scatter::v1";

/// A greeting, in every version. A server of version 1 reads `FirstBadIndex` with a size of 1,
/// ignores the rest, and answers −1.
const GREETING: &[u8; 32] = b"\x92\x81\xadFirstBadIndex\x92\x01\xc2\x91\xc3\0\0\0greeting";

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
        Op::Composite(Composite::Greeting(_)) => (FIRST_ID, GREETING.to_vec()),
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
    let words = custom.scalars.iter().map(|scalar| match scalar {
        ScalarIr::UInt(word) => word.to_le_bytes(),
        other => panic!("{ID} takes no scalar {other:?}"),
    });
    let bytes: Vec<_> = words.flatten().collect();
    if custom.id == FIRST_ID {
        assert!(
            bytes == GREETING,
            "a client speaks version 1 of burn-scatter's encoding, and this server version {VERSION}; \
             build both with one release of burn-scatter"
        );
        return Greeting { zero: Gap {} }.into();
    }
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
