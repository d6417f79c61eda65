//! The elements that are reduced, and the walk over them and the tree's nodes.

use super::reducer::{Reducer, combine, start};
use crate::centre::{Measure, centred};
use crate::nodes::Nodes;
use crate::prelude::*;
use crate::tree::{Pass, Task};

/// The width counts vectors.
#[derive(CubeLaunch, CubeType)]
pub struct Terms<T: Numeric, N: Size> {
    pub src: Input<Vector<T, N>>,
    /// The two tensors of a [`Shaping`](super::Shaping).
    pub first_table: Input<Vector<T, N>>,
    pub second_table: Input<Vector<T, N>>,
    pub weights: Input<T>,
    pub rows: usize,
    pub width: usize,
    /// 0 without weights.
    pub heads: usize,
    /// 1 if a base joins every slot.
    pub included: usize,
    #[cube(comptime)]
    pub gated: bool,
    #[cube(comptime)]
    pub measure: Option<Measure>,
    #[cube(comptime)]
    pub reducer: Reducer,
    /// The rows or nodes that a thread loads before it combines them.
    #[cube(comptime)]
    pub batch: usize,
}

/// What a task works out once, and not for each row.
#[derive(CubeType)]
struct Column {
    /// Its place in row 0 of the source.
    start: usize,
    in_tables: usize,
    head: usize,
    /// The elements of its slot.
    count: usize,
}

/// The values of the tree's nodes, and their aux where the reducer keeps one.
#[derive(CubeType)]
pub struct States<A: Numeric> {
    pub values: Nodes<A>,
    pub aux: Nodes<u32>,
}

#[cube]
impl<A: Numeric> States<A> {
    pub fn new<N: Size>(pass: &Pass, #[comptime] reducer: Reducer) -> States<A> {
        let size = N::value().comptime();
        let aux_size = comptime!(if reducer.keeps_aux() { size } else { 0 });
        States::<A> { values: Nodes::<A>::new(pass, size), aux: Nodes::<u32>::new(pass, aux_size) }
    }
}

/// Where a row's column is among planes of `rows` rows, if the columns of all planes are numbered together.
#[cube]
pub fn place(row: usize, column: usize, rows: usize, width: usize) -> usize {
    (column / width * rows + row) * width + column % width
}

#[cube]
impl<T: Numeric, N: Size> Terms<T, N> {
    /// The elements of a slot, with its base.
    pub fn count(&self, pass: &Pass, slot: usize) -> usize {
        pass.first(slot + 1) - pass.first(slot) + self.included
    }

    fn column(&self, pass: &Pass, task: &Task) -> Column {
        Column {
            start: place(0usize, task.column, self.rows, self.width),
            in_tables: place(task.slot, task.column, pass.slots, self.width),
            head: task.column / (self.width / self.heads.max(1)),
            count: self.count(pass, task.slot),
        }
    }

    /// Each loop over the rows is apart from the next, so that their loads are under way together.
    fn load<A: Numeric>(&self, pass: &Pass, column: &Column, batch: &mut Batch<A, N>, position: usize, last: usize) {
        let size = comptime!(self.batch);
        let mut rows = Array::<u32>::new(size);
        let mut elements = Array::<Vector<T, N>>::new(size);
        let mut weights = Array::<A>::new(size);
        #[unroll]
        for at in 0..size {
            rows[at] = pass.neighbors.at(position + last.min(at));
        }
        #[unroll]
        for at in 0..size {
            elements[at] = self.src.at(column.start + rows[at] as usize * self.width);
            batch.values[at] = Vector::cast_from(elements[at]);
            weights[at] = A::from_int(1);
        }
        if self.heads > 0 {
            #[unroll]
            for at in 0..size {
                let edge = pass.order.at(position + last.min(at)) as usize;
                weights[at] = A::cast_from(self.weights.at(edge * self.heads + column.head));
                batch.values[at] *= Vector::new(weights[at]);
            }
        }
        #[unroll]
        for at in 0..size {
            let mut value = batch.values[at];
            if comptime!(self.gated) {
                let message =
                    Vector::<A, N>::cast_from(self.first_table.at(column.in_tables)) * Vector::new(weights[at]);
                let extremum = self.second_table.at(column.start + rows[at] as usize * self.width);
                value = select_many(message.equal(&Vector::cast_from(extremum)), value, Vector::cast_from(0u32));
            }
            if comptime!(self.measure.is_some()) {
                let measure = comptime!(self.measure.expect("the terms are centred"));
                let term = centred(elements[at], &self.first_table, &self.second_table, column.in_tables, measure);
                value = Vector::cast_from(term);
            }
            let (started, aux) = start::<A, N>(value, rows[at], column.count, comptime!(self.reducer));
            batch.values[at] = started;
            batch.aux[at] = aux;
        }
    }
}

/// The states of the rows or nodes that a thread has loaded. The last is repeated to fill them.
#[derive(CubeType)]
struct Batch<A: Numeric, N: Size> {
    values: Array<Vector<A, N>>,
    aux: Array<Vector<u32, N>>,
}

/// Reduces the positions `from..to` of a task. An empty run gives 1 for a product and otherwise 0.
#[cube]
pub fn fold<T: Numeric, A: Numeric, N: Size>(
    pass: &Pass,
    terms: &Terms<T, N>,
    states: &States<A>,
    nodes: &[A],
    node_aux: &[u32],
    task: &Task,
    from: usize,
    to: usize,
) -> (Vector<A, N>, Vector<u32, N>) {
    let (reducer, size) = (comptime!(terms.reducer), comptime!(terms.batch));
    let column = terms.column(pass, task);
    let mut batch = Batch::<A, N> { values: Array::new(size), aux: Array::new(size) };
    let mut value = Vector::<A, N>::cast_from(comptime!(u32::from(reducer == Reducer::Prod)).runtime());
    let mut aux = Vector::<u32, N>::new(0u32);
    let mut position = from;
    while position < to {
        let (len, node) = pass.longest_run(task, position, to);
        let reach = pass.reach(position, to, len);
        let mut last = 0usize;
        #[unroll]
        for at in 1..size {
            last = select((at + 1) * len <= reach, at, last);
        }

        if len == 1 {
            terms.load::<A>(pass, &column, &mut batch, position, last);
        } else {
            #[unroll]
            for at in 0..size {
                let node = node + last.min(at) * pass.node_stride(task);
                batch.values[at] = states.values.vector::<N>(nodes, task, node, 0usize);
                batch.aux[at] = if comptime!(reducer.keeps_aux()) {
                    states.aux.vector::<N>(node_aux, task, node, 0usize)
                } else {
                    aux
                };
            }
        }

        #[unroll]
        for at in 0..size {
            let (combined, combined_aux) =
                combine::<A, N>(value, aux, batch.values[at], batch.aux[at], column.count, reducer);
            if comptime!(at == 0) {
                // Starting from the first element spares the identities, ±∞, which WGSL cannot write.
                value = select(position == from, batch.values[at], combined);
                aux = select(position == from, batch.aux[at], combined_aux);
            } else {
                value = select(at <= last, combined, value);
                aux = select(at <= last, combined_aux, aux);
            }
        }
        position += (last + 1) * len;
    }
    (value, aux)
}
