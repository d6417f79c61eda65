//! A dot product for every edge.

use crate::blocks::block;
use crate::number::{Element, Holds, Number};
use crate::parallel;
use crate::simd::{LOOKAHEAD, is_distant, prefetch, vectorized};
use crate::values::{Values, ValuesMut, with_type};

/// Keeps only the columns in which an edge's message was its receiver's extremum.
#[derive(Clone, Copy, Debug)]
pub struct EdgeGate<'a> {
    /// Shaped like the output.
    pub weights: Values<'a>,
    /// Shaped like `y`.
    pub extrema: Values<'a>,
}

/// `out[e, h] = ⟨x[senders[e], h], y[receivers[e], h]⟩`, for `x` and `y` of `[_, heads, width]`.
pub fn edge_dot(
    [heads, width]: [usize; 2],
    [x, y]: [Values; 2],
    [senders, receivers]: [&[u32]; 2],
    gate: Option<EdgeGate>,
    out: ValuesMut,
) {
    with_type!(float T = x.dtype => {
        let edges = Edges::<T> { heads, width, x: x.cast(), y: y.cast(), senders, receivers };
        let load = <<T as Element>::Number as Holds<T>>::load;
        match gate {
            None => edges.run(out.cast(), #[inline(always)] |_, x, y, _| {
                dot([x, y], #[inline(always)] |[x, y]| load(x).times(load(y)))
            }),
            Some(gate) => {
                let (weights, extrema) = (gate.weights.cast::<T>(), gate.extrema.cast::<T>());
                edges.run(out.cast(), #[inline(always)] |at, x, y, y_start| {
                    let weight = load(weights[at]);
                    dot([x, y, &extrema[y_start..][..width]], #[inline(always)] |[x, y, extremum]| {
                        let won = load(x).times(weight) == load(extremum);
                        if won { load(x).times(load(y)) } else { Number::ZERO }
                    })
                })
            }
        }
    })
}

struct Edges<'a, T> {
    heads: usize,
    width: usize,
    x: &'a [T],
    y: &'a [T],
    senders: &'a [u32],
    receivers: &'a [u32],
}

impl<T: Element> Edges<'_, T> {
    /// Stores `product(output position, row of x, row of y, where that starts in y)`.
    fn run(&self, out: &mut [T], product: impl Fn(usize, &[T], &[T], usize) -> T::Number + Copy + Sync) {
        parallel::for_rows(out, self.heads, self.heads * self.width, &|first, out| {
            // Narrow heads are common, and a width that is known leaves no loop within one.
            vectorized!(match self.width {
                8 => self.fill(8, first, out, product),
                16 => self.fill(16, first, out, product),
                width => self.fill(width, first, out, product),
            })
        });
    }

    #[inline(always)]
    fn fill(&self, width: usize, first: usize, out: &mut [T], product: impl Fn(usize, &[T], &[T], usize) -> T::Number) {
        let Self { heads, x, y, senders, receivers, .. } = *self;
        let row = heads * width;
        for (edge, out) in (first..).zip(out.chunks_exact_mut(heads)) {
            if let Some(&sender) = senders.get(edge + LOOKAHEAD).filter(|_| is_distant(x) || is_distant(y)) {
                prefetch(x, sender as usize * row, row);
                prefetch(y, receivers[edge + LOOKAHEAD] as usize * row, row);
            }
            let (x_start, y_start) = (senders[edge] as usize * row, receivers[edge] as usize * row);
            let (x, y) = (&x[x_start..][..row], &y[y_start..][..row]);
            for (head, out) in out.iter_mut().enumerate() {
                let column = head * width;
                *out = product(edge * heads + head, &x[column..][..width], &y[column..][..width], y_start + column)
                    .store();
            }
        }
    }
}

const LANES: usize = 16;

/// Columns whose lanes are summed before they join the total, which bounds the rounding error.
const RUN: usize = 256 * LANES;

/// Sums `term` over the columns of equally long rows.
#[inline(always)]
pub fn dot<T: Copy, A: Number, const K: usize>(rows: [&[T]; K], term: impl Fn([T; K]) -> A) -> A {
    let width = rows[0].len();
    let (mut total, mut done) = (A::ZERO, 0);
    while width - done >= LANES {
        let blocks = (width - done).min(RUN) / LANES;
        total = total.plus(sum_blocks::<T, A, K, LANES>(rows, done, blocks, &term));
        done += blocks * LANES;
    }
    // Narrow heads are common, and would otherwise be summed one column at a time.
    if width - done >= LANES / 2 {
        total = total.plus(sum_blocks::<T, A, K, { LANES / 2 }>(rows, done, 1, &term));
        done += LANES / 2;
    }
    (done..width).fold(total, |total, column| total.plus(term(std::array::from_fn(|row| rows[row][column]))))
}

#[inline(always)]
fn sum_blocks<T: Copy, A: Number, const K: usize, const N: usize>(
    rows: [&[T]; K],
    first: usize,
    blocks: usize,
    term: &impl Fn([T; K]) -> A,
) -> A {
    let mut lanes = [A::ZERO; N];
    for start in (0..blocks).map(|number| first + number * N) {
        let blocks: [&[T; N]; K] = std::array::from_fn(|row| block(rows[row], start));
        for (lane, sum) in lanes.iter_mut().enumerate() {
            *sum = sum.plus(term(std::array::from_fn(|row| blocks[row][lane])));
        }
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..if half < N { half } else { 0 } {
            lanes[lane] = lanes[lane].plus(lanes[lane + half]);
        }
    }
    lanes[0]
}
