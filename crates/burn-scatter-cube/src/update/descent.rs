//! One step of Adam and its relatives.

use burn_scatter_core::{Descent, Moments, Touched};

use super::{Targets, targets};
use crate::bits::keep_nan;
use crate::prelude::*;

/// The fields of [`Descent`], which has the formulas.
#[derive(CubeLaunch, CubeType)]
struct Coefficients {
    penalty: InputScalar,
    first_rate: InputScalar,
    second_keep: InputScalar,
    second_rate: InputScalar,
    shrink: InputScalar,
    opposed_shrink: InputScalar,
    size: InputScalar,
    root_scale: InputScalar,
    epsilon: InputScalar,
}

/// Steps all of a parameter, or its touched rows.
pub fn descend(
    descent: Descent,
    parameter: &CubeTensor,
    gradient: &CubeTensor,
    moments: Moments<&CubeTensor>,
    touched: Option<Touched<&CubeTensor>>,
) {
    let (vector, threads, targets) = targets(parameter, touched);
    if threads == 0 {
        return;
    }
    let [a, b, c, d, e, f, g, h, i] = descent.coefficients().map(|value| factor(parameter, value));
    let [stored, number] = element_and_number(parameter);
    kernel::launch(
        &parameter.client,
        cube_count(parameter, threads),
        cube_dim(),
        vector,
        targets,
        buffer(parameter),
        input(gradient, vector),
        buffer(moments.second),
        optional(moments.first, parameter),
        optional(moments.peak, parameter),
        CoefficientsLaunch::new(a, b, c, d, e, f, g, h, i),
        moments.first.is_some().into(),
        moments.peak.is_some().into(),
        [stored, element(gradient), number],
    );
}

#[cube(launch)]
fn kernel<T: Float, U: Float, A: Float, N: Size>(
    targets: &Targets,
    parameter: &mut [Vector<T, N>],
    gradient: &Input<Vector<U, N>>,
    second: &mut [Vector<A, N>],
    first: &mut [Vector<A, N>],
    peak: &mut [Vector<A, N>],
    by: &Coefficients,
    has_first: u32,
    has_peak: u32,
    #[define(T, U, A)] _types: [ElemType; 3],
) {
    let (is_live, at) = targets.find();
    if is_live {
        let zero = Vector::<A, N>::cast_from(0u32);
        let p = Vector::<A, N>::cast_from(parameter[at]);
        let mut g = Vector::<A, N>::cast_from(gradient.at(ABSOLUTE_POS));
        if by.penalty.get::<A>() != A::from_int(0) {
            g += Vector::new(by.penalty.get::<A>()) * p;
        }
        let mut m = g;
        let mut u =
            Vector::new(by.second_keep.get::<A>()) * second[at] + Vector::new(by.second_rate.get::<A>()) * g * g;
        second[at] = u;
        if has_first == 1 {
            m = first[at] + Vector::new(by.first_rate.get::<A>()) * (g - first[at]);
            first[at] = m;
        }
        if has_peak == 1 {
            u = keep_nan(u, select_many(peak[at].greater_than(&u), peak[at], u));
            peak[at] = u;
        }
        let (along, opposed) = (Vector::new(by.shrink.get::<A>()), Vector::new(by.opposed_shrink.get::<A>()));
        let if_rising = select_many(p.less_than(&zero), along, opposed);
        let shrink = select_many(m.less_than(&zero), if_rising, select_many(p.less_than(&zero), opposed, along));
        let divisor = Vector::new(by.root_scale.get::<A>()) * u.sqrt() + Vector::new(by.epsilon.get::<A>());
        parameter[at] = Vector::cast_from(shrink * p - Vector::new(by.size.get::<A>()) * m / divisor);
    }
}
