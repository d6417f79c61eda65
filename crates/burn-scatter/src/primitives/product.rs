//! Floats multiplied in turn may overflow before they meet a zero, and ∞ × 0 is NaN. So the same
//! product is taken of their signs, which is 0 just where a zero meets finite values only.

use super::define::prelude::*;
use super::dense::bool_dtype;
use super::segment_reduce::{Aux, Reduced};
use super::{Groups, ProductGradient, SegmentReduce};
use crate::arguments::{Scatter, Values};

primitive! {
    /// A [`SegmentReduce`] that multiplies floats, and gives 0 for a slot of finite values that holds a zero.
    pub struct Product {
        settings { scatter: Scatter, aux: Aux }
        inputs { src: Float, groups: Groups, base: Option<Float> }
        output { Reduced }
    }
}

impl<B: Execute> Product<B> {
    fn plain(self) -> SegmentReduce<B> {
        let Self { scatter, aux, src, groups, base } = self;
        SegmentReduce { scatter, aux, src: Values::Float(src), groups, base: base.map(Values::Float) }
    }
}

impl Primitive for Product {
    fn outputs(op: &Product<Shapes>) -> Reduced<Shapes> {
        Reduced::of(op.src.resized(op.scatter.span.dim, op.scatter.size), op.aux)
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Product<Autodiff<B, C>>) -> Reduced<Autodiff<B, C>> {
        <SegmentReduce>::record(op.plain())
    }
}

impl Steps for Product {
    fn steps<B: Execute>(op: Product<B>) -> Reduced<B> {
        if op.src.shape().num_elements() == 0 {
            return op.plain().run();
        }
        let (src, base) = (signs::<B>(op.src.clone()), op.base.clone().map(signs::<B>));
        let of_signs =
            Product { aux: Aux::None, src, groups: op.groups.clone(), base, ..op }.plain().run().values.float();
        let Reduced { values, aux } = op.plain().run();
        Reduced { values: Values::Float(with_zeros_of::<B>(of_signs, values.float())), aux }
    }
}

/// Runs the gradient of a product that a `base` may have joined, with zeros where the same rule gives them.
pub(super) fn gradient<B: Execute>(op: ProductGradient<B>, base: Option<FloatTensor<B>>) -> FloatTensor<B> {
    if op.src.shape().num_elements() == 0 {
        return op.run();
    }
    let of = |convert: fn(FloatTensor<B>) -> FloatTensor<B>| {
        let upstream = base.clone().into_iter().map(convert).fold(convert(op.upstream.clone()), B::float_mul);
        ProductGradient { src: convert(op.src.clone()), upstream, ..op.clone() }.run()
    };
    with_zeros_of::<B>(of(signs::<B>), of(|x| x))
}

/// ±1 for each value but 0, ±∞ and NaN, which stay as they are.
fn signs<B: Execute>(x: FloatTensor<B>) -> FloatTensor<B> {
    let (size, dtype) = (B::float_abs(x.clone()), bool_dtype::<B>(&x));
    let is_finite = B::float_lower_elem(size.clone(), f64::INFINITY.into(), dtype);
    let has_sign = B::bool_and(is_finite, B::float_greater_elem(size, 0.0.into(), dtype));
    B::float_mask_where(x.clone(), has_sign, B::float_sign(x))
}

fn with_zeros_of<B: Execute>(of_signs: FloatTensor<B>, values: FloatTensor<B>) -> FloatTensor<B> {
    let is_zero = B::float_equal_elem(of_signs.clone(), 0.0.into(), bool_dtype::<B>(&values));
    B::float_mask_where(values, is_zero, of_signs)
}
