//! A dot product for every edge. A [team](crate::team) of threads sums each.

use crate::prelude::*;
use crate::team::{SHARE, Team, row_and_lane, row_sum};

/// `out[e, h] = ⟨x[senders[e], h], y[receivers[e], h]⟩`, for `x` and `y` of `[_, heads, width]`.
///
/// With a `gate` of weights and extrema, only the columns where the edge's message was its
/// receiver's extremum count.
pub fn edge_dot(
    [heads, width]: [usize; 2],
    [x, y]: [&CubeTensor; 2],
    [senders, receivers]: [&CubeTensor; 2],
    gate: Option<[&CubeTensor; 2]>,
    out: &CubeTensor,
) {
    let vector = vector_size(width);
    let team = Team::new(out, width / vector);
    dot_kernel::launch(
        &out.client,
        team.grid(out, len(out)),
        cube_dim(),
        vector,
        input(x, vector),
        input(y, vector),
        buffer(senders),
        buffer(receivers),
        optional(gate.map(|[weights, _]| weights), out),
        optional_input(gate.map(|[_, extrema]| extrema), out, vector),
        buffer(out),
        len(out),
        heads,
        width / vector,
        team,
        gate.is_some(),
        element_and_number(out),
    );
}

#[cube(launch)]
fn dot_kernel<T: Numeric, A: Numeric, N: Size>(
    x: &Input<Vector<T, N>>,
    y: &Input<Vector<T, N>>,
    senders: &[u32],
    receivers: &[u32],
    weights: &[T],
    extrema: &Input<Vector<T, N>>,
    out: &mut [T],
    products: usize,
    heads: usize,
    width: usize,
    #[comptime] team: Team,
    #[comptime] gated: bool,
    #[define(T, A)] _types: [ElemType; 2],
) {
    let (product, lane) = row_and_lane(team);
    let lanes = comptime!(team.lanes);
    let zero = Vector::<A, N>::cast_from(0u32);
    let mut sums = zero;
    if product < products {
        let x_start = (senders[product / heads] as usize * heads + product % heads) * width;
        let y_start = (receivers[product / heads] as usize * heads + product % heads) * width;
        let mut first = lane;
        // Only rows too wide for a whole workgroup need a second turn.
        while first < width {
            let mut run = zero;
            #[unroll]
            for step in 0..SHARE {
                let column = first + step * lanes;
                if column < width {
                    let sent = Vector::<A, N>::cast_from(x.at(x_start + column));
                    let mut term = sent * Vector::cast_from(y.at(y_start + column));
                    if gated {
                        let message = sent * Vector::cast_from(weights[product]);
                        term = select_many(message.equal(&Vector::cast_from(extrema.at(y_start + column))), term, zero);
                    }
                    run += term;
                }
            }
            sums += run;
            first += SHARE * lanes;
        }
    }

    let sum = row_sum::<A, N>(sums, team);
    if product < products && lane == 0 {
        out[product] = T::cast_from(sum);
    }
}
