//! Updates state in place, in one pass: accumulators and optimizer steps.

mod blend;
mod descent;
mod repeats;
mod walk;

pub use blend::{accumulate, first_as_f64};
pub use descent::{descend, descend_rows};

/// Evaluates `$body` with `$T` and `$U` naming the types of a float state and of its update. They
/// are the same, or a half type and f32.
macro_rules! with_pair {
    ($T:ident, $U:ident = $dtypes:expr => $body:expr) => {
        with_pair!($T, $U, $dtypes, $body, F16 F16 half::f16, half::f16; Bf16 Bf16 half::bf16, half::bf16;
            F32 F32 f32, f32; F64 F64 f64, f64; F32 F16 f32, half::f16; F32 Bf16 f32, half::bf16;
            F16 F32 half::f16, f32; Bf16 F32 half::bf16, f32)
    };
    ($T:ident, $U:ident, $dtypes:expr, $body:expr, $($state:ident $update:ident $t:ty, $u:ty);*) => {
        match $dtypes {
            $((burn_scatter_core::Dtype::$state, burn_scatter_core::Dtype::$update) => {
                type $T = $t;
                type $U = $u;
                $body
            })*
            other => panic!("this kernel does not support {other:?}"),
        }
    };
}
use with_pair;
