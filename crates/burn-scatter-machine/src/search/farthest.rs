//! Farthest-point sampling. A small cloud stays on one tile. A large cloud is cut into shards and needs one superstep
//! for each pick, in which the shards exchange their best candidates.

use std::cmp::Reverse;

use burn_scatter_core::Dtype;
use burn_scatter_cpu::{self as cpu, Clouds, Values, ValuesMut};

use super::{checked_rows, cloud, coordinates};
use crate::buffer::slice;
use crate::error::require;
use crate::planner::{budget, part_counts};
use crate::program::Vertex;
use crate::rates::{EXCHANGE_BYTES_PER_CYCLE, SYNC_CYCLES, search_cycles};
use crate::region::{Interval, Region};
use crate::{Mapping, OperationKind, Program, Result, Tensor};

/// A gap, and the row that has it.
type Offer = [u64; 2];

/// What a shard keeps and works with for each point: its gap, its row and its new distance.
const BYTES_BESIDE_A_POINT: usize = 20;

/// A cloud that has picks.
#[derive(Clone, Copy)]
struct Cloud {
    rows: Interval,
    start: u32,
    picks: Interval,
}

#[derive(Clone, Copy)]
struct Shard {
    rows: Interval,
    /// The numbers of all shards of the cloud.
    neighbors: Interval,
    /// The picks that it writes down, counted within the cloud.
    picks: Interval,
    cloud: Cloud,
}

impl Program<'_> {
    /// Samples each cloud `c` of `x` into `picks[c]..picks[c + 1]` of the output, from row `starts[c]` on.
    pub fn farthest_points(
        &mut self,
        width: usize,
        x: &Tensor,
        [offsets, starts, picks]: [&[u32]; 3],
    ) -> Result<Tensor> {
        checked_rows(x, width, offsets)?;
        let has_all = picks.len() == offsets.len() && starts.len() + 1 == picks.len();
        require!(has_all && picks[0] == 0 && picks.is_sorted(), "every cloud needs a start and a number of picks");
        let clouds =
            (0..starts.len()).map(|at| Cloud { rows: cloud(offsets, at), start: starts[at], picks: cloud(picks, at) });
        let clouds: Vec<_> = clouds.filter(|cloud| cloud.picks.len > 0).collect();
        let is_possible = |cloud: &Cloud| cloud.picks.len <= cloud.rows.len && cloud.rows.find(cloud.start).is_some();
        require!(clouds.iter().all(is_possible), "a cloud must hold its start, and as many rows as it has picks");

        let mut out = self.output(&[picks[starts.len()] as usize], Dtype::I32, None)?;
        let Some(largest) = clouds.iter().map(|cloud| cloud.rows.len).max() else { return Ok(out) };
        let parts = self.plan_sampling(&clouds, largest, width, x.element_bytes());
        self.describe(OperationKind::Search, &format!("sampling: clouds {} × points {parts}", clouds.len()));
        let picked = match parts {
            1 => self.sample_whole(width, x, &clouds)?,
            _ => self.sample_in_rounds(width, x, &shards(&clouds, largest.div_ceil(parts)))?,
        };
        self.copy(&picked, &mut out, [(picked.whole(), picked.whole())])?;
        Ok(out)
    }

    /// The parts of the largest cloud.
    fn plan_sampling(&self, clouds: &[Cloud], largest: usize, width: usize, element_bytes: usize) -> usize {
        if let Some(split) = self.machine.forced_split {
            return split.parts.sources;
        }
        let (tiles, budget) =
            (self.machine.spec().tiles(), budget(self.machine.spec(), self.machine.ledger.least_free()));
        let cost = |parts: usize| {
            let len = largest.div_ceil(parts);
            let on_a_tile = clouds.iter().map(|cloud| cloud.rows.len.div_ceil(len)).sum::<usize>().div_ceil(tiles);
            let offers = parts * (size_of::<Offer>() + width * element_bytes);
            let bytes = on_a_tile * (len * (width * element_bytes + BYTES_BESIDE_A_POINT) + offers);
            let hearing = if parts == 1 { 0.0 } else { SYNC_CYCLES + offers as f64 / EXCHANGE_BYTES_PER_CYCLE };
            (bytes.saturating_sub(budget), (hearing + on_a_tile as f64 * search_cycles(len, width, parts)) as u64)
        };
        part_counts(largest, tiles).into_iter().min_by_key(|&parts| cost(parts)).unwrap_or(1)
    }

    fn sample_whole(&mut self, width: usize, x: &Tensor, clouds: &[Cloud]) -> Result<Tensor> {
        let mapping = Mapping::dealt(self.machine.spec().tiles(), clouds.iter().map(|cloud| cloud.picks.len));
        let mut picked = self.temporary(Dtype::I32, &mapping)?;
        let vertex = |at: usize, _| {
            let place @ Cloud { rows, picks, .. } = clouds[at];
            let workspace = rows.len * (width + 1) * x.element_bytes();
            let cycles = search_cycles(rows.len * picks.len, width, picks.len);
            Vertex { place, inputs: [Some((x, coordinates(rows, width)))], workspace, cycles }
        };
        self.step(vertex, [Some(&mut picked)], move |Cloud { rows, start, picks }, [points], [picked]| {
            let (picked, cloud) = (picked.cast::<i32>(), Clouds { points, offsets: &[0, rows.len as u32] });
            cpu::farthest_points(width, cloud, &[start - rows.start as u32], &[0, picks.len as u32], picked);
            picked.iter_mut().for_each(|row| *row += rows.start as i32);
        })?;
        Ok(picked)
    }

    fn sample_in_rounds(&mut self, width: usize, x: &Tensor, shards: &[Shard]) -> Result<Tensor> {
        let tiles = self.machine.spec().tiles();
        let per_shard = |program: &Self, dtype, len: &dyn Fn(&Shard) -> usize| {
            program.temporary(dtype, &Mapping::dealt(tiles, shards.iter().map(len)))
        };
        let mut points = per_shard(self, x.dtype(), &|shard| shard.rows.len * width)?;
        let own: Vec<_> = points.mapping().pieces().iter().map(Region::of).collect();
        self.copy(x, &mut points, shards.iter().map(|shard| coordinates(shard.rows, width)).zip(own.iter().copied()))?;

        let mut gaps = per_shard(self, Dtype::U64, &|shard| shard.rows.len)?;
        let mut picked = per_shard(self, Dtype::I32, &|shard| shard.picks.len)?;
        let offers =
            || -> Result<_> { Ok([per_shard(self, Dtype::U64, &|_| 2)?, per_shard(self, x.dtype(), &|_| width)?]) };
        let (mut heard, mut made) = (offers()?, offers()?);
        for round in 0..=shards.iter().map(|shard| shard.cloud.picks.len).max().unwrap_or(0) {
            let vertex = |at: usize, _| {
                let shard = shards[at];
                let is_active = round <= shard.cloud.picks.len;
                let hear =
                    |offers, len| (is_active && round > 0).then_some((offers, coordinates(shard.neighbors, len)));
                Vertex {
                    place: shard,
                    inputs: [is_active.then_some((&points, own[at])), hear(&heard[0], 2), hear(&heard[1], width)],
                    workspace: shard.rows.len * (BYTES_BESIDE_A_POINT - size_of::<u64>()),
                    cycles: if is_active { search_cycles(shard.rows.len, width, shard.neighbors.len) } else { 0.0 },
                }
            };
            let [offer, offered_point] = made.each_mut();
            let outputs = [&mut gaps, &mut picked, offer, offered_point].map(Some);
            self.step(vertex, outputs, move |shard, inputs, outputs| take_turn(shard, round, width, inputs, outputs))?;
            std::mem::swap(&mut heard, &mut made);
        }
        Ok(picked)
    }
}

fn shards(clouds: &[Cloud], len: usize) -> Vec<Shard> {
    let mut shards = Vec::new();
    for &cloud in clouds {
        let neighbors = Interval { start: shards.len(), len: cloud.rows.len.div_ceil(len) };
        let picks = |at| Interval::from(0..cloud.picks.len).part(at, cloud.picks.len.div_ceil(neighbors.len));
        shards.extend((0..neighbors.len).map(|at| Shard {
            rows: cloud.rows.part(at, len),
            neighbors,
            picks: picks(at),
            cloud,
        }));
    }
    shards
}

/// Takes the best of the last round's offers, and makes a new one. A gap is 0 for a row that is taken,
/// and otherwise 1 more than the rank of its distance from the closest pick.
fn take_turn(shard: Shard, round: usize, width: usize, inputs: [Values; 3], outputs: [ValuesMut; 4]) {
    let ([points, offers, offered_points], [gaps, picked, offer, offered_point]) = (inputs, outputs);
    let gaps = gaps.cast::<u64>();
    if round > shard.cloud.picks.len {
        return;
    }
    let (gap, row) = if round == 0 {
        gaps.fill(u64::MAX);
        shard.rows.find(shard.cloud.start).map_or((0, 0), |start| (u64::MAX, start as usize))
    } else {
        let offers = offers.cast::<Offer>();
        let (_, winner) = widest(offers.iter().map(|&[gap, _]| gap));
        let row = offers[winner][1] as u32;
        if let Some(at) = shard.picks.find(round as u32 - 1) {
            picked.cast()[at as usize] = row;
        }
        let (rows, mut ranks): (Vec<_>, _) = ((0..gaps.len() as u32).collect(), vec![0; gaps.len()]);
        cpu::distance_ranks(slice(offered_points, winner * width, width), points, &rows, &mut ranks);
        gaps.iter_mut().zip(ranks).for_each(|(gap, rank)| *gap = (rank + 1).min(*gap));
        if let Some(at) = shard.rows.find(row) {
            gaps[at as usize] = 0;
        }
        widest(gaps.iter().copied())
    };
    offer.cast::<Offer>()[0] = [gap, (shard.rows.start + row) as u64];
    offered_point.bytes.copy_from_slice(slice(points, row * width, width).bytes);
}

/// The widest gap, and the first place that has it.
fn widest(gaps: impl Iterator<Item = u64>) -> (u64, usize) {
    gaps.zip(0..).min_by_key(|&(gap, _)| Reverse(gap)).expect("a shard has rows, and a cloud has shards")
}
