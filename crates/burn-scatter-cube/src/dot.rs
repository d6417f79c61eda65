//! A dot product for every edge. Neighbouring threads share one, so their loads are coalesced.

use crate::prelude::*;

/// The vectors that a thread takes in one turn of its loop. Only rows too wide for a whole
/// workgroup need a second turn.
const RUN: usize = 8;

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
    let lanes = (width / vector).div_ceil(RUN).next_power_of_two().min(UNITS);
    dot_kernel::launch(
        &out.client,
        cube_count(out, len(out) * lanes),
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
        lanes,
        gate.is_some(),
        element_and_number(out),
    );
}

#[cube]
pub fn lane_sum<T: Numeric, N: Size>(lanes: Vector<T, N>) -> T {
    let mut sum = lanes.extract(0usize);
    #[unroll]
    for lane in 1..lanes.vector_size() {
        sum += lanes.extract(lane);
    }
    sum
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
    #[comptime] lanes: usize,
    #[comptime] gated: bool,
    #[define(T, A)] _types: [ElemType; 2],
) {
    let unit = UNIT_POS as usize;
    let lane = unit % lanes;
    let product = CUBE_POS * comptime!(UNITS / lanes) + unit / lanes;
    let zero = Vector::<A, N>::cast_from(0u32);
    let mut sums = zero;
    if product < products {
        let x_start = (senders[product / heads] as usize * heads + product % heads) * width;
        let y_start = (receivers[product / heads] as usize * heads + product % heads) * width;
        let mut first = lane;
        while first < width {
            let mut run = zero;
            #[unroll]
            for step in 0..RUN {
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
            first += RUN * lanes;
        }
    }

    let mut sum = lane_sum::<A, N>(sums);
    if comptime!(lanes > 1) {
        let mut shared = Shared::<[A]>::new_slice(UNITS);
        #[unroll]
        for step in 0..comptime!(lanes.ilog2()) {
            let distance = comptime!(lanes >> (step + 1));
            shared[unit] = sum;
            sync_cube();
            if lane < distance {
                sum += shared[unit + distance];
            }
            sync_cube();
        }
    }
    if product < products && lane == 0 {
        out[product] = T::cast_from(sum);
    }
}
