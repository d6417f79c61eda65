//! The accumulators.

use burn_scatter_core::{Blend, Dtype, Form, Touched};

use super::walk::{State, walk};
use super::with_pair;
use crate::elementary::Real;
use crate::number::{Element, Holds, Number};
use crate::simd::vectorized;
use crate::values::{Values, ValuesMut, with_type};

/// The first element, of any type.
pub fn first_as_f64(values: Values) -> f64 {
    match values.dtype {
        Dtype::F16 | Dtype::Bf16 | Dtype::F32 | Dtype::F64 => {
            with_type!(float T = values.dtype => f64::load(values.cast::<T>()[0]))
        }
        _ => with_type!(integer I = values.dtype => values.cast::<I>()[0] as f64),
    }
}

/// Blends `update` into `state`: all of it, or the touched rows. Scaling and zeroing take no update.
pub fn accumulate(
    blend: Blend,
    factor: f64,
    state: ValuesMut,
    update: Option<Values>,
    touched: Option<Touched<&[u32]>>,
) {
    let weights = blend.weights.map(|weight| weight.at(factor));
    let update = update.unwrap_or(Values { dtype: state.dtype, bytes: &[] });
    match (blend.form, state.dtype) {
        (Form::Zero, _) => each_run(state.bytes, None, |bytes, _| bytes.fill(0)),
        (Form::Sum, Dtype::I32 | Dtype::I64) => with_type!([I32 i32, I64 i64] T = state.dtype => {
            combine::<T, T, T>(state.cast(), update.cast(), touched, T::plus)
        }),
        (form, _) => with_pair!(T, U = (state.dtype, update.dtype) => {
            blend_floats::<T, U, <T as Element>::Number>(form, weights, state.cast(), update.cast(), touched)
        }),
    }
}

fn blend_floats<T: Element, U: Element, A: Real + Holds<T> + Holds<U>>(
    form: Form,
    weights: [f64; 2],
    state: &mut [T],
    update: &[U],
    touched: Option<Touched<&[u32]>>,
) {
    let [a, b] = weights.map(A::from_f64);
    match form {
        Form::Sum => combine::<T, U, A>(state, update, touched, move |t, x| a * t + b * x),
        Form::SquareSum => combine::<T, U, A>(state, update, touched, move |t, x| a * t + b * x * x),
        Form::Mean => combine::<T, U, A>(state, update, touched, move |t, x| (a * t + x) / (a + A::ONE)),
        Form::Peak => {
            combine::<T, U, A>(
                state,
                update,
                touched,
                move |t, x| {
                    if (x.abs() > a * t) | x.is_nan() { x.abs() } else { a * t }
                },
            )
        }
        Form::Scale | Form::Zero => each_run(state, None, |state, _| {
            vectorized!(for stored in state {
                *stored = (a * A::load(*stored)).store();
            })
        }),
    }
}

fn combine<T: Element, U: Element, A: Holds<T> + Holds<U>>(
    state: &mut [T],
    update: &[U],
    touched: Option<Touched<&[u32]>>,
    formula: impl Fn(A, A) -> A + Copy + Sync,
) {
    each_run(state, touched, |state, first| {
        let update = &update[first..first + state.len()];
        // A copy cannot alias the state, so its weights stay in registers.
        vectorized!(apply(state, update, formula))
    });
}

#[inline(always)]
fn apply<T: Copy, U: Copy, A: Holds<T> + Holds<U>>(state: &mut [T], update: &[U], formula: impl Fn(A, A) -> A) {
    for (stored, &x) in state.iter_mut().zip(update) {
        *stored = formula(A::load(*stored), A::load(x)).store();
    }
}

fn each_run<T: Send>(target: &mut [T], touched: Option<Touched<&[u32]>>, apply: impl Fn(&mut [T], usize) + Sync) {
    let state = State::<T, ()> { target, moments: Default::default() };
    walk(state, touched, &|part, first| apply(part.target, first));
}
