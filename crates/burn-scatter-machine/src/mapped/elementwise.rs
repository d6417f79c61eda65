//! Maps in which an element of the output depends on the same element of the inputs.

use burn_scatter_core::{DROPOUT_KEY_PARTS, Dtype};
use burn_scatter_cpu::{self as cpu, with_type};

use crate::program::Read::{Aligned, Whole};
use crate::{Program, Result, Tensor};

impl Program<'_> {
    /// Divides each element of a gradient by the number of elements that share it, where it has any.
    pub fn share(&mut self, gradient: &Tensor, counts: &Tensor) -> Result<Tensor> {
        let inputs = [Aligned(gradient), Aligned(counts)];
        self.map_like(gradient, gradient.dtype(), inputs, |_, [gradient, counts], [out]| {
            cpu::share(gradient, counts.cast(), out);
        })
    }

    /// The logarithm of f64 values.
    pub fn logarithm(&mut self, x: &Tensor) -> Result<Tensor> {
        self.map_like(x, x.dtype(), [Aligned(x)], |_, [x], [out]| cpu::logarithm(x.cast(), out.cast()))
    }

    /// Positions in another integer type.
    pub fn cast_positions(&mut self, positions: &Tensor, dtype: Dtype) -> Result<Tensor> {
        self.map_like(positions, dtype, [Aligned(positions)], |_, [positions], [out]| {
            with_type!(integer I = out.dtype => {
                out.cast::<I>().iter_mut().zip(positions.cast::<i32>()).for_each(|(out, &at)| *out = at as I);
            })
        })
    }

    /// Dropout, whose mask does not depend on the mapping.
    pub fn dropout(&mut self, x: &Tensor, key: &Tensor, probability: f64) -> Result<Tensor> {
        self.check_len(key, DROPOUT_KEY_PARTS)?;
        self.map_like(x, x.dtype(), [Aligned(x), Whole(key)], move |piece, [x, key], [out]| {
            // The kernel counts elements from the first half of the key on.
            let key = key.cast::<u32>();
            let counter = (key[0] << 16 ^ key[1]).wrapping_add(piece.start as u32);
            cpu::dropout(x, &[0, counter, key[2], key[3]], probability, out);
        })
    }
}
