//! The softmax within slots, and its gradient, in f32 or f64.
//!
//! The [tree](crate::tree) gives a slot's largest element and its sums of powers together, by the online softmax of
//! Milakov and Gimelshein (2018). A thread then writes at most [`PIECE`] rows of the slot.

use burn_scatter_core::Geometry;

use crate::centre::difference;
use crate::elementary::exponential;
use crate::nodes::Nodes;
use crate::prelude::*;
use crate::reduce::terms::place;
use crate::tree::{Csr, Pass, RUN, Tree};

/// A slot's thread writes up to the first multiple of this among the sorted positions, and each multiple has a thread
/// that writes on from there.
const PIECE: usize = 256;

/// A node has its largest element, the sum of its weights, and their sum times the upstream gradients.
const STATE: usize = 3;

/// Fills `out` with the softmax of `src` or, given its `upstream` gradient, with the gradient of the input whose
/// softmax `src` is.
pub fn softmax(geometry: Geometry, src: &CubeTensor, upstream: Option<&CubeTensor>, rows: Csr, out: &CubeTensor) {
    run(geometry, src, upstream, rows, if upstream.is_none() { [Some(out), None] } else { [None, Some(out)] });
}

/// Fills `outs` with the softmax of `src`, and with the gradient of `src`.
pub fn softmax_with_gradient(geometry: Geometry, [src, upstream]: [&CubeTensor; 2], rows: Csr, outs: [&CubeTensor; 2]) {
    run(geometry, src, Some(upstream), rows, outs.map(Some));
}

/// Unless the `weights` are asked for, `src` holds them already.
fn run(
    geometry: Geometry,
    src: &CubeTensor,
    upstream: Option<&CubeTensor>,
    rows: Csr,
    [weights, gradient]: [Option<&CubeTensor>; 2],
) {
    let tree = Tree::new(rows, geometry.planes * geometry.width, STATE * src.dtype.size());
    let (scratch, views) = (tree.scratch(STATE, src.dtype), View::group([Some(src), upstream], src, 1, 1));
    tree.run(tree.slots + len(rows.order).div_ceil(PIECE), |pass, grid| {
        let [src_in, upstream_in] = views.each_ref().map(View::input);
        kernel::launch(
            &src.client,
            grid,
            cube_dim(),
            pass,
            src_in,
            upstream_in,
            buffer(&scratch),
            optional(weights, src),
            optional(gradient, src),
            geometry.width,
            weights.is_some(),
            gradient.is_some(),
            element(src),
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
    scratch: &mut [T],
    weights: &mut [T],
    gradient: &mut [T],
    width: usize,
    #[comptime] normalizes: bool,
    #[comptime] has_gradient: bool,
    #[define(T)] _type: ElemType,
) {
    let mut nodes = Nodes::<T>::new(pass, STATE);
    let own_slot = pass.own_slot();
    for stage in 0..pass.stages() {
        let starts_piece = pass.number() >= pass.slots;
        let piece_start = (pass.number() - pass.slots) * PIECE;
        let task = if comptime!(pass.builds) {
            pass.task(own_slot, stage)
        } else {
            pass.slot_task(if starts_piece { pass.slot_at(piece_start) } else { pass.number() })
        };
        let start = place(0usize, task.column, pass.positions, width);

        let zero = T::from_int(0);
        let mut top = zero;
        let mut sums = Vector::<T, Const<2>>::new(zero);
        let mut run = sums;
        let mut steps = 0usize;
        let mut position = task.from;
        while position < task.to {
            let (len, node) = pass.longest_run(&task, position, task.to);
            let mut next_top = zero;
            let mut next = sums;
            if len == 1 {
                let at = start + pass.order.at(position) as usize * width;
                next_top = src.at(at);
                next = Vector::new(if normalizes { T::from_int(1) } else { next_top });
                if has_gradient {
                    next.insert(1usize, next.extract(0usize) * upstream.at(at));
                }
            } else {
                next_top = nodes.get(&*scratch, &task, node, 0usize);
                next = nodes.vector::<Const<2>>(&*scratch, &task, node, 1usize);
            }
            if normalizes {
                let earlier_top = select(position == task.from, next_top, top);
                top = select(next_top > earlier_top, next_top, earlier_top);
                let earlier = Vector::new(power::<T>(earlier_top, top));
                sums *= earlier;
                run = run * earlier + next * Vector::new(power::<T>(next_top, top));
            } else {
                run += next;
            }
            position += len;
            steps += 1;
            if steps.is_multiple_of(RUN) || position == task.to {
                sums += run;
                run = Vector::new(zero);
            }
        }

        if comptime!(pass.builds) {
            if task.is_live {
                nodes.set(scratch, &task, 0usize, top);
                nodes.set_vector::<Const<2>>(scratch, &task, 1usize, sums);
            }
            sync_cube();
        } else {
            // A total is 0 only if its slot is all −∞. Given weights sum to 1 only up to rounding, and their gradients
            // must still sum to 0.
            let total = select(sums.extract(0usize) == zero, T::from_int(1), sums.extract(0usize));
            let mean = Vector::<T, Const<1>>::new(sums.extract(1usize) / total);
            let first = select(starts_piece, piece_start, task.from);
            let end = select(starts_piece, piece_start + PIECE, task.from + (PIECE - task.from % PIECE) % PIECE);
            for position in first..select(end < task.to, end, task.to) {
                let at = start + pass.order.at(position) as usize * width;
                let mut weight = src.at(at);
                if normalizes {
                    weight = power::<T>(weight, top) / total;
                    weights[at] = weight;
                }
                if has_gradient {
                    gradient[at] =
                        difference::<T, Const<1>>(Vector::new(upstream.at(at)), mean).extract(0usize) * weight;
                }
            }
        }
    }
}
