//! The accumulators.

use burn_scatter_core::{Blend, Form, Touched};

use super::{Targets, targets};
use crate::bits::is_nan;
use crate::launch;
use crate::prelude::*;

/// Blends `update` into `state`: all of it, or the touched rows. The one element of `factor`
/// stands for `constant` if there is one.
pub fn accumulate(
    blend: Blend,
    (constant, factor): (f64, Option<&CubeTensor>),
    state: &CubeTensor,
    update: Option<&CubeTensor>,
    touched: Option<Touched<&CubeTensor>>,
) {
    let (vector, threads, targets) = targets(state, touched);
    if threads == 0 {
        return;
    }
    // A weight is its value at the constant, or at 0 plus its slope times the tensor's element.
    // The slope is no i32, since CubeCL 0.11's SPIR-V converts such an argument to a float as if it had no sign.
    let [[old, old_slope], [new, new_slope]] = blend.weights.map(|weight| {
        let line = if factor.is_some() { [weight.at(0.0), weight.slope().into()] } else { [weight.at(constant), 0.0] };
        line.map(|value| launch::factor(state, value))
    });
    let [stored, number] = element_and_number(state);
    kernel::launch(
        &state.client,
        cube_count(state, threads),
        cube_dim(),
        vector,
        targets,
        buffer(state),
        optional_input(update, state, vector),
        optional(factor, state),
        old,
        old_slope,
        new,
        new_slope,
        blend.form,
        [stored, element(update.unwrap_or(state)), element(factor.unwrap_or(state)), number],
    );
}

#[cube]
fn weight<F: Numeric, A: Numeric, N: Size>(base: A, slope: A, factor: &[F]) -> Vector<A, N> {
    Vector::new(select(slope == A::from_int(0), base, base + slope * A::cast_from(factor[0])))
}

#[cube(launch)]
fn kernel<T: Numeric, U: Numeric, F: Numeric, A: Numeric, N: Size>(
    targets: &Targets,
    state: &mut [Vector<T, N>],
    update: &Input<Vector<U, N>>,
    factor: &[F],
    old: InputScalar,
    old_slope: InputScalar,
    new: InputScalar,
    new_slope: InputScalar,
    #[comptime] form: Form,
    #[define(T, U, F, A)] _types: [ElemType; 4],
) {
    let (is_live, at) = targets.find();
    if is_live {
        let a = weight::<F, A, N>(old.get::<A>(), old_slope.get::<A>(), factor);
        let b = weight::<F, A, N>(new.get::<A>(), new_slope.get::<A>(), factor);
        let zero = Vector::<A, N>::cast_from(0u32);
        let kept = a * Vector::<A, N>::cast_from(state[at]);
        let x = Vector::<A, N>::cast_from(update.at(ABSOLUTE_POS));
        #[comptime]
        let value = match form {
            Form::Sum => kept + b * x,
            Form::SquareSum => kept + b * x * x,
            Form::Mean => (kept + x) / (a + Vector::cast_from(1u32)),
            Form::Peak => {
                let size = select_many(x.less_than(&zero), zero - x, x);
                select_many(is_nan(kept), kept, select_many(size.greater_than(&kept).or(is_nan(x)), size, kept))
            }
            Form::Scale => kept,
            Form::Zero => zero,
        };
        state[at] = Vector::cast_from(value);
    }
}
