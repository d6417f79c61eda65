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
}

/// What a task divides for once, and not for each row.
#[derive(CubeType)]
struct Column {
    /// Its place in row 0 of the source.
    start: usize,
    in_tables: usize,
    head: usize,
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
        }
    }

    fn term<A: Numeric>(&self, pass: &Pass, column: &Column, position: usize, row: usize) -> Vector<A, N> {
        let (at, in_tables) = (column.start + row * self.width, column.in_tables);
        let element = self.src.at(at);
        let mut value = Vector::<A, N>::cast_from(element);
        let mut weight = Vector::<A, N>::cast_from(1u32);
        if self.heads > 0 {
            weight = Vector::cast_from(self.weights.at(pass.order.at(position) as usize * self.heads + column.head));
            value *= weight;
        }
        if comptime!(self.gated) {
            let message = Vector::<A, N>::cast_from(self.first_table.at(in_tables)) * weight;
            let won = message.equal(&Vector::cast_from(self.second_table.at(at)));
            value = select_many(won, value, Vector::cast_from(0u32));
        }
        if comptime!(self.measure.is_some()) {
            let measure = comptime!(self.measure.expect("the terms are centred"));
            value = Vector::cast_from(centred(element, &self.first_table, &self.second_table, in_tables, measure));
        }
        value
    }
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
    let reducer = comptime!(terms.reducer);
    let (count, column) = (terms.count(pass, task.slot), terms.column(pass, task));
    let mut value = Vector::<A, N>::cast_from(comptime!(u32::from(reducer == Reducer::Prod)).runtime());
    let mut aux = Vector::<u32, N>::new(0u32);
    let mut position = from;
    while position < to {
        let (len, node) = pass.longest_run(task, position, to);
        let mut next_aux = aux;
        let next = if len == 1 {
            let row = pass.neighbors.at(position);
            let term = terms.term::<A>(pass, &column, position, row as usize);
            let (started, started_aux) = start::<A, N>(term, row, count, reducer);
            next_aux = started_aux;
            started
        } else {
            if comptime!(reducer.keeps_aux()) {
                next_aux = states.aux.vector::<N>(node_aux, task, node, 0usize);
            }
            states.values.vector::<N>(nodes, task, node, 0usize)
        };

        // Starting from the first element spares the identities, ±∞, which WGSL cannot write.
        let (combined, combined_aux) = combine::<A, N>(value, aux, next, next_aux, count, reducer);
        value = select(position == from, next, combined);
        aux = select(position == from, next_aux, combined_aux);
        position += len;
    }
    (value, aux)
}
