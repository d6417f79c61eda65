//! The softmax within slots, and its gradient, in f32 or f64.
//!
//! The [tree](crate::tree) gives a slot's largest element and its sum of powers together, by the online softmax of
//! Milakov and Gimelshein (2018). A thread then writes at most [`PIECE`] rows of the slot.

use burn_scatter_core::Geometry;

use crate::centre::difference;
use crate::elementary::exponential;
use crate::prelude::*;
use crate::reduce::terms::place;
use crate::tree::{Csr, Pass, RUN, Tree};

/// A slot's thread writes up to the first multiple of this among the sorted positions, and each multiple has a thread
/// that writes on from there.
const PIECE: usize = 256;

/// Fills `out` with the softmax of `src` or, given its `upstream` gradient, with the gradient of the input whose
/// softmax `src` is.
pub fn softmax(geometry: Geometry, src: &CubeTensor, upstream: Option<&CubeTensor>, rows: Csr, out: &CubeTensor) {
    let tree = Tree::new(rows, geometry.planes * geometry.width, 2 * out.dtype.size());
    let (nodes, views) = (tree.scratch(2, out.dtype), View::group([Some(src), upstream], out, 1, 1));
    tree.run(tree.slots + len(rows.order).div_ceil(PIECE), |pass, grid| {
        let [src_in, upstream_in] = views.each_ref().map(View::input);
        kernel::launch(
            &out.client,
            grid,
            cube_dim(),
            pass,
            src_in,
            upstream_in,
            buffer(&nodes),
            buffer(out),
            geometry.width,
            upstream.is_some(),
            element(out),
        );
    });
}

/// `exp(x − top)`, where `top` is at least `x`. It is 0 for −∞, and 1 for +∞.
#[cube]
pub fn power<T: Numeric>(x: T, top: T) -> T {
    exponential::<T>(difference::<T, Const<1>>(Vector::new(x), Vector::new(top)).extract(0usize))
}

#[allow(unused_assignments, reason = "a branch of a kernel cannot yield a tuple")]
#[cube(launch)]
fn kernel<T: Numeric>(
    pass: &Pass,
    src: &Input<T>,
    upstream: &Input<T>,
    nodes: &mut [T],
    out: &mut [T],
    width: usize,
    #[comptime] is_gradient: bool,
    #[define(T)] _type: ElemType,
) {
    for stage in 0..pass.stages() {
        let starts_piece = pass.number() >= pass.slots;
        let piece_start = (pass.number() - pass.slots) * PIECE;
        let task = if comptime!(pass.builds) {
            pass.task(stage)
        } else {
            pass.slot_task(if starts_piece { pass.slot_at(piece_start) } else { pass.number() })
        };

        // For the gradient, these are the sums of the weights and of the weighted upstream gradients.
        let zero = T::from_int(0);
        let mut top = zero;
        let mut total = zero;
        let mut run_top = zero;
        let mut run_total = zero;
        let mut steps = 0usize;
        let mut position = task.from;
        while position < task.to {
            let (len, node) = pass.longest_run(&task, position, task.to);
            let mut next_top = zero;
            let mut next_total = T::from_int(1);
            if len == 1 {
                let at = place(pass.order.at(position) as usize, task.column, pass.positions, width);
                next_top = src.at(at);
                if is_gradient {
                    next_total = next_top * upstream.at(at);
                }
            } else {
                next_top = nodes[2 * node];
                next_total = nodes[2 * node + 1];
            }
            if is_gradient {
                run_top += next_top;
                run_total += next_total;
            } else {
                let earlier_top = select(position == task.from, next_top, top);
                top = select(next_top > earlier_top, next_top, earlier_top);
                let earlier = power::<T>(earlier_top, top);
                total *= earlier;
                run_total = run_total * earlier + next_total * power::<T>(next_top, top);
            }
            position += len;
            steps += 1;
            if steps.is_multiple_of(RUN) || position == task.to {
                top += run_top;
                total += run_total;
                run_top = zero;
                run_total = zero;
            }
        }

        if comptime!(pass.builds) {
            if task.is_live {
                nodes[2 * task.node] = top;
                nodes[2 * task.node + 1] = total;
            }
            sync_storage();
        } else {
            let first = select(starts_piece, piece_start, task.from);
            let end = select(starts_piece, piece_start + PIECE, task.from + (PIECE - task.from % PIECE) % PIECE);
            for position in first..select(end < task.to, end, task.to) {
                let at = place(pass.order.at(position) as usize, task.column, pass.positions, width);
                if is_gradient {
                    // The weights sum to 1 only up to rounding, and the gradients must still sum to 0.
                    let mean = total / select(top == zero, T::from_int(1), top);
                    let centred = difference::<T, Const<1>>(Vector::new(upstream.at(at)), Vector::new(mean));
                    out[at] = centred.extract(0usize) * src.at(at);
                } else {
                    // A total is at least 1, unless its slot is all −∞.
                    out[at] = power::<T>(src.at(at), top) / select(total == zero, T::from_int(1), total);
                }
            }
        }
    }
}
