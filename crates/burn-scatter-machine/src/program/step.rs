//! One superstep: a sync, an exchange, and one or more vertices on each tile. The code calls it a step.

use std::{array, mem};

use burn_scatter_core::Dtype;
use burn_scatter_cpu::{Values, ValuesMut};
use rayon::prelude::*;

use super::Program;
use super::exchange::{Exchange, Input};
use crate::region::Interval;
use crate::{Result, Tensor};

/// Bytes of inputs and outputs below which waking the host's other threads costs more than it saves.
const PARALLEL_BYTES: usize = 1 << 18;

/// Work for the tile that holds one piece of a step's outputs.
pub struct Vertex<'a, P, const N: usize> {
    /// What the kernel is told about its place in the whole.
    pub place: P,
    pub inputs: [Input<'a>; N],
    /// The most bytes that the kernel allocates for itself.
    pub workspace: usize,
    pub cycles: f64,
}

/// The code of a vertex. It is given its place, its inputs as the exchange delivered them, and its
/// tile's piece of each output. Absent inputs and outputs are empty.
///
/// A tensor is not `Copy` and a reference to one is not `'static`, so neither a kernel nor a place can
/// carry one in: a vertex has no way to another tile's memory.
pub trait Kernel<P, const N: usize, const M: usize>:
    Fn(P, [Values; N], [ValuesMut; M]) + Copy + Sync + 'static
{
}

impl<P, const N: usize, const M: usize, F> Kernel<P, N, M> for F where
    F: Fn(P, [Values; N], [ValuesMut; M]) + Copy + Sync + 'static
{
}

impl Program<'_> {
    /// Runs a step with a vertex on each piece of the outputs, whose pieces lie on the same tiles. `vertex` is given the
    /// number and the elements of a piece of the first output.
    pub(crate) fn step<'a, P: Copy + Sync + 'static, const N: usize, const M: usize>(
        &mut self,
        vertex: impl Fn(usize, Interval) -> Vertex<'a, P, N>,
        mut outputs: [Option<&mut Tensor>; M],
        kernel: impl Kernel<P, N, M>,
    ) -> Result<()> {
        let (mut schedule, mut places) = (Schedule::new(self.machine.spec().tiles()), Vec::new());
        let first = outputs.iter().flatten().next().expect("a step has an output");
        for (number, piece) in first.mapping().pieces().iter().enumerate() {
            let Vertex { place, inputs, workspace, cycles } = vertex(number, piece.into());
            schedule.add(self, piece.tile, &inputs, workspace, cycles)?;
            places.push(place);
        }
        self.synchronise_and_exchange(&mut schedule)?;
        let has_inputs = schedule.exchange.parcels.iter().all(|parcel| parcel.tensor.has_values());
        if !(self.computes && has_inputs && outputs.iter().flatten().all(|output| output.has_values())) {
            outputs.iter_mut().flatten().for_each(|output| output.forget_values());
            return Ok(());
        }
        schedule.compute(&mut outputs, &|vertex, parcels, outputs| {
            let (mut rooms, mut parcels) = ([const { None }; N], parcels.iter());
            let inputs = rooms.each_mut().map(|room| match parcels.next() {
                Some(&Some(number)) => schedule.exchange.parcels[number].open(room),
                _ => ABSENT_INPUT,
            });
            kernel(places[vertex], inputs, array::from_fn(|at| mem::replace(&mut outputs[at], absent_output())));
        });
        Ok(())
    }

    /// What a tile receives takes memory until the step ends.
    fn synchronise_and_exchange(&mut self, schedule: &mut Schedule) -> Result<()> {
        let traffic = schedule.exchange.count(self.machine.spec(), &mut schedule.workspace);
        let bytes: Vec<_> = traffic.received.iter().zip(&schedule.workspace).map(|(data, work)| data + work).collect();
        self.machine.ledger.borrow(format_args!("the working buffers of {}", self.record.name), &bytes)?;
        self.count_step(&traffic, schedule.cycles.iter().copied().fold(0.0, f64::max));
        Ok(())
    }
}

const ABSENT_INPUT: Values = Values { dtype: Dtype::I32, bytes: &[] };

fn absent_output<'a>() -> ValuesMut<'a> {
    ValuesMut { dtype: Dtype::I32, bytes: &mut [] }
}

/// Runs the vertex of this number on its parcels and its pieces of the outputs.
type Run<'a> = &'a (dyn Fn(usize, &[Option<usize>], &mut [ValuesMut]) + Sync);

/// What a step asks of the tiles.
#[derive(Default)]
struct Schedule<'a> {
    exchange: Exchange<'a>,
    /// The tile of each vertex.
    tiles: Vec<usize>,
    /// The parcels of the first vertex, then as many of the second, and so on.
    parcels: Vec<Option<usize>>,
    /// By tile. Its vertices run one after another, so they can use the same room.
    workspace: Vec<usize>,
    cycles: Vec<f64>,
}

impl<'a> Schedule<'a> {
    fn new(tiles: usize) -> Self {
        Self { workspace: vec![0; tiles], cycles: vec![0.0; tiles], ..Self::default() }
    }

    fn add(
        &mut self,
        program: &Program,
        tile: usize,
        inputs: &[Input<'a>],
        workspace: usize,
        cycles: f64,
    ) -> Result<()> {
        for input in inputs {
            input.map_or(Ok(()), |(tensor, _)| program.check_is_here(tensor))?;
            self.parcels.push(input.map(|(tensor, region)| self.exchange.request(tile, tensor, region)));
        }
        self.tiles.push(tile);
        self.workspace[tile] = self.workspace[tile].max(workspace);
        self.cycles[tile] += cycles;
        Ok(())
    }

    fn compute(&self, outputs: &mut [Option<&mut Tensor>], run: Run) {
        let (inputs, count) = (self.parcels.len() / self.tiles.len().max(1), outputs.len());
        let mut pieces = self.pieces_of(outputs);
        let read = self.parcels.iter().flatten().map(|&number| self.exchange.parcels[number].bytes());
        let bytes: usize = read.chain(pieces.iter().map(|piece| piece.bytes.len())).sum();
        let run = |(vertex, pieces): (usize, &mut [ValuesMut])| {
            run(vertex, &self.parcels[vertex * inputs..][..inputs], pieces)
        };
        if bytes >= PARALLEL_BYTES {
            pieces.par_chunks_mut(count).enumerate().for_each(run);
        } else {
            pieces.chunks_mut(count).enumerate().for_each(run);
        }
    }

    /// The first vertex's piece of each output, then the second's, and so on.
    fn pieces_of<'t>(&self, outputs: &'t mut [Option<&mut Tensor>]) -> Vec<ValuesMut<'t>> {
        let count = outputs.len();
        let mut pieces: Vec<_> = (0..self.tiles.len() * count).map(|_| absent_output()).collect();
        for (at, output) in outputs.iter_mut().enumerate().filter_map(|(at, output)| Some((at, output.as_mut()?))) {
            let size = output.element_bytes();
            let (mapping, ValuesMut { dtype, mut bytes }) = output.stored_mut();
            let is_local = mapping.pieces().iter().map(|piece| &piece.tile).eq(&self.tiles);
            assert!(is_local, "a vertex can write to its own tile only");
            for &vertex in mapping.storage_order() {
                let bytes =
                    bytes.split_off_mut(..mapping.pieces()[vertex].len * size).expect("the pieces fill the storage");
                pieces[vertex * count + at] = ValuesMut { dtype, bytes };
            }
        }
        pieces
    }
}
