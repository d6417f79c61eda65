//! The nearest neighbours: each tile keeps some queries, and the points of their clouds stream past.

use burn_scatter_core::{Dtype, Search};

use super::shortlist::{ENTRY_BYTES, Meeting, consider, pick};
use super::{checked_rows, cloud, coordinates};
use crate::error::require;
use crate::planned::merge::merged_slices;
use crate::planner::{budget, part_counts};
use crate::program::Vertex;
use crate::rates::{EXCHANGE_BYTES_PER_CYCLE, SYNC_CYCLES, search_cycles};
use crate::region::{Interval, Region};
use crate::{Mapping, OperationKind, Program, Result, Tensor};

/// Fewer points in a step would leave the host mostly with bookkeeping.
const SHORTEST_CHUNK: usize = 16;

/// Consecutive queries, and what they must see.
#[derive(Clone, Copy)]
struct Group {
    queries: Interval,
    clouds: Interval,
    points: Interval,
}

struct Stream {
    groups: Vec<Group>,
    /// The tiles that share the points of a group.
    shards: usize,
    /// The points that a tile takes in one step.
    chunk: usize,
}

struct Problem<'a> {
    /// Its `k` is at most the size of the largest cloud.
    search: Search,
    offsets: [&'a [u32]; 2],
    queries: usize,
    largest_cloud: usize,
    point_bytes: usize,
}

impl Stream {
    /// The most points that a group must see.
    fn longest(groups: &[Group]) -> usize {
        groups.iter().map(|group| group.points.len).max().unwrap_or(0)
    }

    fn passes(&self) -> usize {
        Self::longest(&self.groups).div_ceil(self.shards * self.chunk)
    }
}

impl Problem<'_> {
    fn groups(&self, count: usize) -> Vec<Group> {
        let ([x, y], len) = (self.offsets, self.queries.div_ceil(count));
        let cloud_of = |query: usize| x.partition_point(|&start| start as usize <= query) - 1;
        let group = |number| {
            let queries = Interval::from(0..self.queries).part(number, len);
            let clouds = cloud_of(queries.start)..cloud_of(queries.end() - 1) + 1;
            Group { queries, points: (y[clouds.start] as usize..y[clouds.end] as usize).into(), clouds: clouds.into() }
        };
        (0..self.queries.div_ceil(len)).map(group).collect()
    }

    /// The kernel's answers, its index of the points, and the lists that one query's are merged in.
    fn workspace(&self, queries: usize, points: usize) -> usize {
        (queries * 4 + 3 * ENTRY_BYTES) * (self.search.k + 1) + points * self.point_bytes
    }

    fn cycles(&self, queries: usize, points: usize) -> f64 {
        search_cycles(queries * points.min(self.largest_cloud), self.search.width, queries * self.search.k)
    }

    /// The fastest stream among those that pass the budget least.
    fn plan(&self, tiles: usize, budget: usize) -> Stream {
        let mut best: Option<((usize, f64), Stream)> = None;
        for count in part_counts(self.queries, tiles) {
            let groups = self.groups(count);
            let (queries, longest) = (groups[0].queries.len, Stream::longest(&groups));
            for shards in part_counts(longest, tiles / count) {
                let lists = queries * self.search.k * ENTRY_BYTES;
                let kept = lists + queries * self.point_bytes + self.workspace(queries, 0);
                let room = budget.saturating_sub(kept) / (2 * self.point_bytes).max(1);
                let chunk = room.max(SHORTEST_CHUNK).min(longest.div_ceil(shards)).max(1);
                let stream = Stream { groups: groups.clone(), shards, chunk };

                let picked = queries.div_ceil(shards) * self.search.k * shards;
                let bytes = kept + (2 * chunk * self.point_bytes).max(picked * ENTRY_BYTES);
                let step = SYNC_CYCLES + (chunk * self.point_bytes) as f64 / EXCHANGE_BYTES_PER_CYCLE;
                let picking = (picked * ENTRY_BYTES) as f64 / EXCHANGE_BYTES_PER_CYCLE + search_cycles(0, 0, picked);
                let cycles = stream.passes() as f64 * (step + self.cycles(queries, chunk)) + picking;
                let cost = (bytes.saturating_sub(budget), cycles);
                if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                    best = Some((cost, stream));
                }
            }
        }
        best.expect("there is always a stream").1
    }
}

impl Program<'_> {
    /// `[rows of x, k]`: the closest rows in the same cloud of `y`, closest first and padded with −1.
    /// `offsets` holds where the clouds of `x` and of `y` start, and where the last ends.
    pub fn knn(&mut self, search: Search, [x, y]: [&Tensor; 2], offsets: [&[u32]; 2]) -> Result<Tensor> {
        if offsets[0].last().is_none_or(|&queries| queries == 0) {
            return self.output(&[0, search.k], Dtype::I32, None);
        }
        require!(offsets[0].len() == offsets[1].len(), "the queries and the points must have as many clouds");
        let queries = checked_rows(x, search.width, offsets[0])?;
        checked_rows(y, search.width, offsets[1])?;
        let largest_cloud = (0..offsets[1].len() - 1).map(|number| cloud(offsets[1], number).len).max().unwrap_or(0);
        let mut out = self.output(&[queries, search.k], Dtype::I32, None)?;
        let k = search.k.min(largest_cloud);
        if k < search.k {
            out = self.map_in_place(out, [], |_, [], [out]| out.cast().fill(-1i32))?;
        }
        if k == 0 {
            return Ok(out);
        }
        let point_bytes = search.width * x.element_bytes();
        let problem = Problem { search: Search { k, ..search }, offsets, queries, largest_cloud, point_bytes };
        let stream = self.plan_stream(&problem);
        let lists = self.stream(&problem, &stream, x, y)?;
        let best = self.pick_best(k, stream.shards, &lists)?;
        let all = best.whole();
        self.copy(&best, &mut out, [(all, Region::of(0..k).repeated(queries, search.k))])?;
        Ok(out)
    }

    fn plan_stream(&mut self, problem: &Problem) -> Stream {
        let machine = self.machine;
        let stream = match machine.forced_split {
            None => problem.plan(machine.spec().tiles(), budget(machine.spec(), machine.ledger.least_free())),
            Some(split) => {
                let (groups, shards) = (problem.groups(split.parts.lookups), split.parts.sources);
                Stream { chunk: Stream::longest(&groups).div_ceil(shards * split.passes).max(1), groups, shards }
            }
        };
        let (groups, shards, passes) = (stream.groups.len(), stream.shards, stream.passes());
        self.describe(OperationKind::Search, &format!("search: queries {groups} × points {shards} × passes {passes}"));
        stream
    }

    /// The ranks and the rows in every tile's lists.
    fn stream(&mut self, problem: &Problem, stream: &Stream, x: &Tensor, y: &Tensor) -> Result<[Tensor; 2]> {
        let (search, tiles) = (problem.search, self.machine.spec().tiles());
        let places = stream.groups.iter().flat_map(|group| (0..stream.shards).map(move |shard| (group, shard)));
        let places: Vec<_> = places.collect();
        let per_query = |len| Mapping::dealt(tiles, places.iter().map(|(group, _)| group.queries.len * len));
        let kept_mapping = per_query(search.width);
        let kept_region = |at: usize| Region::of(&kept_mapping.pieces()[at]);
        let mut kept = self.temporary(x.dtype(), &kept_mapping)?;
        let regions = places.iter().map(|(group, _)| coordinates(group.queries, search.width));
        self.copy(x, &mut kept, regions.zip((0..places.len()).map(kept_region)))?;

        let (x_offsets, y_offsets) =
            (self.constant(problem.offsets[0], None)?, self.constant(problem.offsets[1], None)?);
        let lists = per_query(search.k);
        let (mut ranks, mut rows) = (self.temporary(Dtype::U64, &lists)?, self.temporary(Dtype::I32, &lists)?);
        for pass in 0..stream.passes() {
            let vertex = |at: usize, _| {
                let (&Group { queries, clouds, points }, shard) = places[at];
                let points = points.part(pass * stream.shards + shard, stream.chunk);
                let bounds = Region::of(clouds.start..clouds.end() + 1);
                let passing = coordinates(points, search.width);
                Vertex {
                    place: Meeting { queries, points },
                    inputs: [(&kept, kept_region(at)), (y, passing), (&x_offsets, bounds), (&y_offsets, bounds)]
                        .map(Some),
                    workspace: problem.workspace(queries.len, points.len) + 8 * bounds.len(),
                    cycles: problem.cycles(queries.len, points.len),
                }
            };
            self.step(vertex, [Some(&mut ranks), Some(&mut rows)], move |meeting, inputs, lists| {
                consider(search, meeting, inputs, lists);
            })?;
        }
        Ok([ranks, rows])
    }

    /// The tiles that have lists for the same queries each pick for some of them.
    fn pick_best(&mut self, k: usize, shards: usize, [ranks, rows]: &[Tensor; 2]) -> Result<Tensor> {
        let (mapping, regions) = merged_slices(rows.mapping(), shards, |len, shards| (len / k).div_ceil(shards) * k);
        let mut best = self.temporary(Dtype::I32, &mapping)?;
        let vertex = |at: usize, _| {
            let inputs = [Some((ranks, regions[at])), Some((rows, regions[at]))];
            Vertex {
                place: k,
                inputs,
                workspace: shards * k * ENTRY_BYTES,
                cycles: search_cycles(0, 0, regions[at].len()),
            }
        };
        self.step(vertex, [Some(&mut best)], pick)?;
        Ok(best)
    }
}
