//! Counts and delivers what the vertices of a step read.

use std::sync::OnceLock;

use burn_scatter_cpu::Values;
use rustc_hash::FxHashMap;

use crate::buffer::{Buffer, slice};
use crate::region::{Region, Spans};
use crate::{MachineSpec, Tensor};

/// What a vertex reads, if anything.
pub type Input<'a> = Option<(&'a Tensor, Region)>;

/// The bytes that leave and reach each tile in one exchange.
pub struct Traffic {
    sent: Vec<usize>,
    pub received: Vec<usize>,
}

impl Traffic {
    pub fn new(machine: &MachineSpec) -> Self {
        Self { sent: vec![0; machine.tiles()], received: vec![0; machine.tiles()] }
    }

    #[inline]
    pub fn add(&mut self, from: usize, to: usize, bytes: usize) {
        if from != to {
            self.sent[from] += bytes;
            self.received[to] += bytes;
        }
    }

    /// Counts a copy that is only planned, between two equally long regions of elements with this size.
    pub fn add_copy(&mut self, mut sources: Spans, mut targets: Spans, size: usize) {
        let (mut from, mut left) = (0, 0);
        while let Some((to, mut room)) = targets.next_owner() {
            while room > 0 {
                if left == 0 {
                    (from, left) = sources.next_owner().expect("the regions are equally long");
                }
                let len = room.min(left);
                self.add(from, to, len * size);
                (room, left) = (room - len, left - len);
            }
        }
    }

    pub fn busiest(&self) -> usize {
        self.sent.iter().chain(&self.received).copied().max().unwrap_or(0)
    }
}

/// A region that one or more tiles ask for.
pub struct Parcel<'a> {
    pub tensor: &'a Tensor,
    region: Region,
    readers: usize,
    /// Every reader is charged for a copy. They only read, so the host makes just one.
    shared: OnceLock<Buffer>,
}

impl Parcel<'_> {
    /// The elements in order. `room` keeps them if they have to be collected for this reader alone.
    pub fn open<'a>(&'a self, room: &'a mut Option<Buffer>) -> Values<'a> {
        let collect = || {
            let mut buffer = Buffer::zeros(self.tensor.dtype(), self.region.len());
            self.tensor.copy_out(self.region, buffer.values_mut().bytes);
            buffer
        };
        match self.tensor.offset_of(self.region) {
            Some(offset) => slice(self.tensor.stored(), offset, self.region.len()),
            None if self.readers > 1 => self.shared.get_or_init(collect).values(),
            None => room.insert(collect()).values(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.region.len() * self.tensor.element_bytes()
    }
}

/// The requests of one step.
#[derive(Default)]
pub struct Exchange<'a> {
    pub parcels: Vec<Parcel<'a>>,
    numbers: FxHashMap<(u64, Region), usize>,
    /// Parcels, and the tiles that they go to.
    deliveries: Vec<(usize, usize)>,
}

impl<'a> Exchange<'a> {
    /// Returns the number of the parcel.
    pub fn request(&mut self, tile: usize, tensor: &'a Tensor, region: Region) -> usize {
        let number = *self.numbers.entry((tensor.storage_id(), region)).or_insert_with(|| {
            self.parcels.push(Parcel { tensor, region, readers: 0, shared: OnceLock::new() });
            self.parcels.len() - 1
        });
        self.parcels[number].readers += 1;
        self.deliveries.push((number, tile));
        number
    }

    /// A tile receives what it does not hold. The fabric multicasts, so an owner sends its part of a
    /// parcel once, however many tiles listen.
    ///
    /// What a tile holds of a parcel that must be collected is copied too, which is added to `buffers`.
    pub fn count(&mut self, machine: &MachineSpec, buffers: &mut [usize]) -> Traffic {
        let mut traffic = Traffic::new(machine);
        let (mut held, mut owners) = (vec![0; machine.tiles()], Vec::new());
        self.deliveries.sort_unstable();
        self.deliveries.dedup();
        for deliveries in self.deliveries.chunk_by(|a, b| a.0 == b.0) {
            let (number, first_tile) = deliveries[0];
            let parcel = &self.parcels[number];
            let size = parcel.tensor.element_bytes();
            let mut spans = Spans::new(parcel.tensor.mapping(), parcel.region);
            while let Some((tile, len)) = spans.next_owner() {
                if held[tile] == 0 {
                    owners.push(tile);
                }
                held[tile] += len * size;
            }
            let is_collected = parcel.tensor.offset_of(parcel.region).is_none();
            for &(_, tile) in deliveries {
                buffers[tile] += if is_collected { held[tile] } else { 0 };
                traffic.received[tile] += parcel.bytes() - held[tile];
            }
            for owner in owners.drain(..) {
                let bytes = std::mem::take(&mut held[owner]);
                if deliveries.len() > 1 || owner != first_tile {
                    traffic.sent[owner] += bytes;
                }
            }
        }
        traffic
    }
}
