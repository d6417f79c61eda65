//! Activations and dropout, and their gradients.

use burn_scatter_core::{Activation, dropout_threshold};

use super::smooth::{Curve, smooth};
use crate::bits::keep_nan;
use crate::dropout::keep;
use crate::edges::leak;
use crate::elementary::exponential;
use crate::prelude::*;

/// An epilogue with the key of its dropout. Without one it drops nothing.
pub type Keyed<'a> = (burn_scatter_core::Epilogue, Option<&'a CubeTensor>);

/// Applies the epilogue to each element.
pub fn activate(epilogue: Keyed, x: &CubeTensor, out: &CubeTensor) {
    launch(epilogue, x, None, out);
}

/// Turns the output's gradient into that of `x`. At 0 it is that of the negative side.
pub fn activation_gradient(epilogue: Keyed, x: &CubeTensor, upstream: &CubeTensor, out: &CubeTensor) {
    launch(epilogue, x, Some(upstream), out);
}

fn launch(epilogue: Keyed, x: &CubeTensor, upstream: Option<&CubeTensor>, out: &CubeTensor) {
    let vector = vector_size(len(out));
    let threads = len(out) / vector;
    kernel::launch(
        &out.client,
        cube_count(out, threads),
        cube_dim(),
        vector,
        argument(epilogue, out),
        input(x, vector),
        optional_input(upstream, out, vector),
        buffer(out),
        threads,
        upstream.is_some().into(),
        element(out),
    );
}

pub fn argument(
    (burn_scatter_core::Epilogue { activation, dropout }, key): Keyed,
    like: &CubeTensor,
) -> EpilogueLaunch {
    let (curve, slope) = match activation {
        Activation::Identity => (Curve::Leaky, 1.0),
        Activation::Relu => (Curve::Leaky, 0.0),
        Activation::Leaky(slope) => (Curve::Leaky, slope),
        Activation::Elu => (Curve::Elu, 1.0),
        Activation::Silu => (Curve::Silu, 1.0),
        Activation::Gelu => (Curve::Gelu, 1.0),
        Activation::Tanh => (Curve::Tanh, 1.0),
    };
    EpilogueLaunch::new(
        optional(key, like),
        key.is_some().into(),
        dropout_threshold(dropout),
        factor(like, 1.0 / (1.0 - dropout)),
        factor(like, slope),
        curve,
    )
}

#[derive(CubeLaunch, CubeType)]
pub struct Epilogue {
    key: Box<[u32]>,
    drops: u32,
    threshold: u32,
    kept_scale: InputScalar,
    slope: InputScalar,
    #[cube(comptime)]
    curve: Curve,
}

/// `at` is the position of the vector.
#[cube]
impl Epilogue {
    pub fn apply<T: Float, N: Size>(&self, x: Vector<T, N>, at: usize) -> Vector<T, N> {
        let activated = if comptime!(self.curve == Curve::Elu) {
            select_many(x.greater_than(&Vector::cast_from(0u32)), x, negative_power(x) - Vector::cast_from(1u32))
        } else if comptime!(self.curve == Curve::Leaky) {
            leak::<T, N>(x, x, self.slope.get::<T>())
        } else {
            smooth::<T, N>(x, self.curve, false)
        };
        self.drop_out::<T, N>(activated, at)
    }

    pub fn pass_back<T: Float, N: Size>(&self, x: Vector<T, N>, upstream: Vector<T, N>, at: usize) -> Vector<T, N> {
        let kept = self.drop_out::<T, N>(upstream, at);
        if comptime!(self.curve == Curve::Elu) {
            kept * negative_power(x)
        } else if comptime!(self.curve == Curve::Leaky) {
            leak::<T, N>(kept, x, self.slope.get::<T>())
        } else {
            kept * smooth::<T, N>(x, self.curve, true)
        }
    }

    fn drop_out<T: Float, N: Size>(&self, x: Vector<T, N>, at: usize) -> Vector<T, N> {
        let mut kept = x;
        if self.drops == 1 {
            kept = keep::<T, N>(x * Vector::new(self.kept_scale.get::<T>()), &self.key, at, self.threshold);
        }
        kept
    }
}

/// `exp(min(x, 0))`, which cannot overflow.
#[cube]
fn negative_power<T: Float, N: Size>(x: Vector<T, N>) -> Vector<T, N> {
    let zero = Vector::<T, N>::cast_from(0u32);
    let mut power = select_many(x.greater_than(&zero), zero, x);
    #[unroll]
    for lane in 0..power.vector_size() {
        power.insert(lane, exponential::<T>(power.extract(lane)));
    }
    keep_nan(x, power)
}

#[cube(launch)]
fn kernel<T: Float, N: Size>(
    epilogue: &Epilogue,
    x: &Input<Vector<T, N>>,
    upstream: &Input<Vector<T, N>>,
    out: &mut [Vector<T, N>],
    threads: usize,
    is_gradient: u32,
    #[define(T)] _type: ElemType,
) {
    let at = ABSOLUTE_POS;
    if at < threads {
        if is_gradient == 1 {
            out[at] = epilogue.pass_back::<T, N>(x.at(at), upstream.at(at), at);
        } else {
            out[at] = epilogue.apply::<T, N>(x.at(at), at);
        }
    }
}
