//! The ways in which a case is run, and how the short suite deals them out.

use burn::tensor::DType;

use crate::tensors::Layout;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Inference,
    Autodiff,
    Checkpointed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    pub layout: Layout,
    pub index_dtype: DType,
    pub prepared: bool,
    pub mode: Mode,
}

const fn variant(layout: Layout, index_dtype: DType, prepared: bool, mode: Mode) -> Variant {
    Variant { layout, index_dtype, prepared, mode }
}

/// With [`INFERENCE`], both forms meet every layout, every index type and every mode.
const TRAINING: [Variant; 4] = [
    variant(Layout::Contiguous, DType::I32, false, Mode::Autodiff),
    variant(Layout::Strided, DType::I64, false, Mode::Checkpointed),
    variant(Layout::Strided, DType::U32, true, Mode::Autodiff),
    variant(Layout::Offset, DType::I32, true, Mode::Checkpointed),
];

const INFERENCE: [Variant; 2] = [
    variant(Layout::Offset, DType::U32, false, Mode::Inference),
    variant(Layout::Contiguous, DType::I64, true, Mode::Inference),
];

/// The variants that one dtype of a case runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variants {
    /// All six.
    All,
    /// Its share, when the six are dealt out among those dtypes of the case that the device has.
    Dealt,
    /// Three of them, for a large case that has one dtype: both forms with gradients, and one without.
    Half,
}

/// The share of the dtype at `position` among `count`.
///
/// Every dtype gets a variant with gradients. The first two get those without, since they are the half types, which
/// autodiff often widens before a kernel sees them. Every case is dealt alike, because a GPU compiles new shaders for
/// each pair of a dtype and a layout.
pub fn deal(position: usize, count: usize) -> Vec<Variant> {
    let training = TRAINING.into_iter().cycle().take(count.max(TRAINING.len()));
    training.skip(position).step_by(count).chain(INFERENCE.into_iter().skip(position).step_by(count)).collect()
}
