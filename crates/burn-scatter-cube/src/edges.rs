//! Lists, sums and reduces [`Terms`], in f32 or f64. No tensor may be empty.
//!
//! Which operands there are is known at run time, since each combination that is fixed at compile time would be a shader
//! of its own.

use burn_scatter_core::{Part, Reduction, Terms};

use crate::bits::is_nan;
use crate::nodes::Nodes;
use crate::prelude::*;
use crate::team::{Team, row_and_lane, row_sum};
use crate::tree::{Csr, Pass, RUN, Tree};

const SENT: u32 = 1;
const EDGE: u32 = 2;
const RECEIVED: u32 = 4;
const VECTOR: u32 = 8;
const FACTOR: u32 = 16;
const EXTREMA: u32 = 32;
const WEIGHTS: u32 = 64;
const SHARES_EDGE: u32 = 128;
const MULTIPLIES: u32 = 256;

const HALF_SQUARE: u32 = Part::HalfSquare as u32;
const ONE: u32 = Part::One as u32;
const OF_SENT: u32 = Part::Sent as u32;
const OF_EDGE: u32 = Part::Edge as u32;

const MEAN: u32 = Reduction::Mean as u32;
const MIN: u32 = Reduction::Min as u32;
const MAX: u32 = Reduction::Max as u32;

/// Writes each edge's term, times its weight for each head.
pub fn list_terms(terms: Terms<&CubeTensor>, weights: Option<&CubeTensor>, ends: [&CubeTensor; 2], out: &CubeTensor) {
    let (vector, [senders, receivers]) = (vector_size(terms.rule.width), ends.map(buffer));
    let (threads, operands) = (len(out) / vector, operands(terms, weights, 0)());
    let (count, slope) = (cube_count(out, threads), factor(out, terms.rule.slope));
    list::launch(
        &out.client,
        count,
        cube_dim(),
        vector,
        operands,
        senders,
        receivers,
        buffer(out),
        threads,
        slope,
        element(out),
    );
}

/// Writes the sum over each head of each edge's term.
pub fn sum_heads(terms: Terms<&CubeTensor>, ends: [&CubeTensor; 2], out: &CubeTensor) {
    let (vector, [senders, receivers]) = (vector_size(terms.rule.width), ends.map(buffer));
    let team = Team::new(out, terms.rule.width / vector);
    heads::launch(
        &out.client,
        team.grid(out, len(out)),
        cube_dim(),
        vector,
        operands(terms, None, 0)(),
        senders,
        receivers,
        buffer(out),
        len(out),
        factor(out, terms.rule.slope),
        team,
        element(out),
    );
}

/// Reduces the weighted terms of the edges at each receiver or, if they are sorted `by_sender`, each sender.
pub fn reduce_terms(
    terms: Terms<&CubeTensor>,
    weights: Option<&CubeTensor>,
    (by_sender, edges): (bool, Csr),
    reduction: Reduction,
    out: &CubeTensor,
) {
    let vector = vector_size(terms.rule.width);
    let tree = Tree::new(edges, terms.rule.row() / vector, vector * out.dtype.size());
    let (scratch, operands) = (tree.scratch(vector, out.dtype), operands(terms, weights, 1));
    tree.run(tree.slots, |pass, grid| {
        reduce::launch(
            &out.client,
            grid,
            cube_dim(),
            vector,
            pass,
            operands(),
            buffer(&scratch),
            buffer(out),
            by_sender.into(),
            reduction as u32,
            factor(out, terms.rule.slope),
            element(out),
        );
    });
}

/// Makes the operands for each launch. Packed, they are the kernel's buffer number `position`.
fn operands<T: Numeric, N: Size>(
    terms: Terms<&CubeTensor>,
    weights: Option<&CubeTensor>,
    position: usize,
) -> impl Fn() -> OperandsLaunch<T, N> {
    let (rule, vector) = (terms.rule, vector_size(terms.rule.width));
    assert!(terms.received.is_none() || terms.extrema.is_none(), "`received` and `extrema` share a binding");
    let flags = terms.operands().map(|operand| operand.is_some());
    let flags = flags.into_iter().chain([weights.is_some(), rule.shares_edge, rule.multiplies]);
    let flags = flags.enumerate().map(|(bit, is_set)| u32::from(is_set) << bit).sum();
    let rows = [terms.sent, terms.edge, terms.received.or(terms.extrema), terms.vector, terms.factor];
    let (rows, weights) = (View::group(rows, terms.any(), vector, position), View::optional(weights, terms.any(), 1));
    move || {
        let [a, b, c, d, e] = rows.each_ref().map(View::input);
        OperandsLaunch::new(a, b, c, d, e, weights.input(), rule.heads, rule.width / vector, flags, rule.part as u32)
    }
}

/// The width counts vectors.
#[derive(CubeLaunch, CubeType)]
struct Operands<T: Numeric, N: Size> {
    sent: Input<Vector<T, N>>,
    edge: Input<Vector<T, N>>,
    received_or_extrema: Input<Vector<T, N>>,
    vector: Input<Vector<T, N>>,
    factor: Input<Vector<T, N>>,
    weights: Input<T>,
    heads: usize,
    width: usize,
    flags: u32,
    part: u32,
}

#[cube]
impl<T: Numeric, N: Size> Operands<T, N> {
    fn term(&self, sender: usize, receiver: usize, edge: usize, head: usize, in_head: usize, slope: T) -> Vector<T, N> {
        let (row, column) = (self.heads * self.width, head * self.width + in_head);
        let zero = Vector::<T, N>::cast_from(0u32);
        let mut sent = zero;
        if self.flags & SENT != 0 {
            sent = self.sent.at(sender * row + column);
        }
        let mut own = zero;
        if self.flags & EDGE != 0 {
            own = self.edge.at(select(self.flags & SHARES_EDGE != 0, edge * self.width + in_head, edge * row + column));
        }
        let mut z = select(self.flags & MULTIPLIES != 0, sent * own, sent + own);
        if self.flags & RECEIVED != 0 {
            z += self.received_or_extrema.at(receiver * row + column);
        }

        let mut term = select(self.part == HALF_SQUARE, z * Vector::cast_from(0.5f32) * z, z);
        term = select(self.part == ONE, Vector::cast_from(1u32), term);
        term = select(self.part == OF_SENT, sent, select(self.part == OF_EDGE, own, term));
        if self.flags & VECTOR != 0 {
            term *= self.vector.at(column);
        }
        if self.flags & FACTOR != 0 {
            term *= self.factor.at(receiver * row + column);
        }
        term = leak::<T, N>(term, z, slope);
        if self.flags & EXTREMA != 0 {
            let won = leak::<T, N>(z, z, slope).equal(&self.received_or_extrema.at(receiver * row + column));
            term = select_many(won, term, zero);
        }
        if self.flags & WEIGHTS != 0 {
            term *= Vector::new(self.weights.at(edge * self.heads + head));
        }
        term
    }
}

#[cube]
pub fn leak<T: Numeric, N: Size>(value: Vector<T, N>, z: Vector<T, N>, slope: T) -> Vector<T, N> {
    let zero = Vector::<T, N>::cast_from(0u32);
    let below = select(slope == T::from_int(0), zero, value * Vector::new(slope));
    select_many(z.greater_than(&zero).or(is_nan(z)), value, below)
}

#[cube(launch)]
fn list<T: Numeric, N: Size>(
    operands: &Operands<T, N>,
    senders: &[u32],
    receivers: &[u32],
    out: &mut [Vector<T, N>],
    threads: usize,
    slope: InputScalar,
    #[define(T)] _type: ElemType,
) {
    if ABSOLUTE_POS < threads {
        let (row, column) = (ABSOLUTE_POS / operands.width, ABSOLUTE_POS % operands.width);
        let (edge, head) = (row / operands.heads, row % operands.heads);
        out[ABSOLUTE_POS] =
            operands.term(senders[edge] as usize, receivers[edge] as usize, edge, head, column, slope.get::<T>());
    }
}

#[cube(launch)]
fn heads<T: Numeric, N: Size>(
    operands: &Operands<T, N>,
    senders: &[u32],
    receivers: &[u32],
    out: &mut [T],
    count: usize,
    slope: InputScalar,
    #[comptime] team: Team,
    #[define(T)] _type: ElemType,
) {
    let (row, lane) = row_and_lane(team);
    let mut sums = Vector::<T, N>::cast_from(0u32);
    if row < count {
        let (edge, head) = (row / operands.heads, row % operands.heads);
        let (sender, receiver) = (senders[edge] as usize, receivers[edge] as usize);
        for column in range_stepped(lane, operands.width, comptime!(team.lanes)) {
            sums += operands.term(sender, receiver, edge, head, column, slope.get::<T>());
        }
    }
    let sum = row_sum::<T, N>(sums, team);
    if row < count && lane == 0 {
        out[row] = sum;
    }
}

#[cube(launch)]
fn reduce<T: Numeric, N: Size>(
    pass: &Pass,
    operands: &Operands<T, N>,
    scratch: &mut [T],
    out: &mut [Vector<T, N>],
    by_sender: u32,
    reduction: u32,
    slope: InputScalar,
    #[define(T)] _type: ElemType,
) {
    let mut nodes = Nodes::<T>::new(pass, N::value().comptime());
    let own_slot = pass.own_slot();
    for stage in 0..pass.stages() {
        let task = pass.task(own_slot, stage);
        let (head, column) = (task.column / operands.width, task.column % operands.width);
        let mut value = Vector::<T, N>::cast_from(0u32);
        let mut earlier_runs = value;
        let mut steps = 0usize;
        let mut position = task.from;
        while position < task.to {
            let (len, node) = pass.longest_run(&task, position, task.to);
            let next = if len == 1 {
                let other = pass.neighbors.at(position) as usize;
                let sender = select(by_sender == 1, task.slot, other);
                let receiver = select(by_sender == 1, other, task.slot);
                operands.term(sender, receiver, pass.order.at(position) as usize, head, column, slope.get::<T>())
            } else {
                nodes.vector::<N>(&*scratch, &task, node, 0usize)
            };
            let least = select_many(next.less_than(&value).or(is_nan(next)), next, value);
            let most = select_many(next.greater_than(&value).or(is_nan(next)), next, value);
            let extremum = select_many(is_nan(value), value, select(reduction == MIN, least, most));
            let combined = select(reduction == MIN || reduction == MAX, extremum, value + next);
            value = select(position == task.from, next, combined);
            position += len;
            steps += 1;
            if steps.is_multiple_of(RUN) && reduction != MIN && reduction != MAX {
                earlier_runs += value;
                value = Vector::cast_from(0u32);
            }
        }
        value = select(steps < RUN, value, earlier_runs + value);
        if comptime!(pass.builds) {
            if task.is_live {
                nodes.set_vector::<N>(scratch, &task, 0usize, value);
            }
            sync_cube();
        } else if task.is_live {
            if reduction == MEAN && task.from < task.to {
                value /= Vector::cast_from(task.to - task.from);
            }
            out[task.slot * operands.heads * operands.width + task.column] = value;
        }
    }
}
