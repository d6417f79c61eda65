//! The best points for each query, by measuring all.
//!
//! A thread owns one query, and its workgroup streams the points of their clouds through shared memory. Where the queries
//! are too few to fill a device, the points are cut into [parts](super::parts) with a workgroup each.

use burn_cubecl::ops::permute;
use burn_scatter_core::Search;

use super::best::{Best, Round, capacity, round};
use super::limits::turns;
use super::parts::Parts;
use crate::index::count_below;
use crate::prelude::*;

/// A tile of shared memory has a vector for each thread, which holds one coordinate of this many points.
const LANES: usize = 4;

/// The points whose distances a thread sums side by side.
const GROUP: usize = 16;
const VECTORS: usize = GROUP / LANES;

/// Fewer points than this do not repay the merging of their lists.
const SHORTEST_PART: usize = 256;

/// Wider queries are transposed first, so that neighbouring threads read them together.
const WIDEST_IN_PLACE: usize = 8;

type Lanes<F> = Vector<F, Const<LANES>>;

/// What ranks the points, from the least.
#[derive(Clone, Copy)]
pub enum Ranking<'a> {
    SquaredDistance,
    /// Perhaps with the points that each query must not get: where its own start, and all of them, ascending for each.
    NegatedProduct(Option<[&'a CubeTensor; 2]>),
}

/// Fills `distances` and `out`, which have `k` columns.
pub fn search(
    search: Search,
    ranking: Ranking,
    [x, y]: [&CubeTensor; 2],
    offsets: [&[u32]; 2],
    [distances, out]: [&CubeTensor; 2],
) {
    let Search { width, k, .. } = search;
    let (queries, capacity) = (len(out) / k, capacity(search));
    let cloud_of = |query: usize| offsets[0].partition_point(|&start| start as usize <= query) - 1;
    let reach = |first: usize| offsets[1][cloud_of((first + UNITS).min(queries) - 1) + 1] - offsets[1][cloud_of(first)];
    let longest_reach = (0..queries).step_by(UNITS).map(reach).max().unwrap_or(0) as usize;
    let blocks = queries.div_ceil(UNITS);
    let parts = Parts::new(distances, (WORKGROUPS / blocks).min(longest_reach / SHORTEST_PART), queries, capacity);

    let known = if let Ranking::NegatedProduct(known) = ranking { known } else { None };
    let tile_width = width.clamp(1, UNITS / VECTORS);
    // A group takes a turn for each coordinate and some to load them. At worst each of its points is looked for among the
    // known ones, and pushes back every neighbour.
    let of_point = capacity + 3 + known.map_or(0, |[_, points]| (len(points) + 1).ilog2() as usize + 2);
    let groups = (turns(out, blocks * parts.count * UNITS) / (width + width / 16 + 8 + GROUP * of_point)).max(1);
    let tile_points = (UNITS / VECTORS / tile_width).min(groups) * GROUP;
    let pass_points = groups * GROUP / tile_points * tile_points;

    let (x, strides) = match width {
        ..=WIDEST_IN_PLACE => (x.clone(), [width, 1]),
        _ => (permute(x.clone(), &[1, 0]), [1, queries]),
    };
    let [x, y] = [&x, y].map(|points| if len(points) == 0 { points.clone() } else { into_contiguous(points.clone()) });
    let bounds = upload(out, &offsets.concat());
    let lists = View::group([Some(&bounds), known.map(|it| it[0]), known.map(|it| it[1])], out, 1, 0);
    for first_column in (0..k).step_by(capacity) {
        // Past the largest cloud, one pass over nothing writes the padding.
        let points = if first_column < longest_reach { longest_reach } else { 1 };
        let part_points = points.div_ceil(parts.count).next_multiple_of(GROUP);
        for first_point in (0..part_points).step_by(pass_points) {
            let ([bounds, known_offsets, known_points], [part_distances, part_rows]) =
                (lists.each_ref().map(View::input), parts.buffers());
            let groups = pass_points.min(part_points - first_point) / GROUP;
            let is_product = matches!(ranking, Ranking::NegatedProduct(_));
            measure_all::launch(
                &out.client,
                fixed_count(out, blocks * parts.count),
                fixed_dim(),
                CloudsLaunch::new(bounds, known_offsets, known_points, offsets[0].len() - 1, known.is_some()),
                PointsLaunch::new(buffer(&x), buffer(&y), queries, width, strides[0], strides[1], is_product),
                PassLaunch::new(parts.count, part_points, first_point, groups, tile_points, tile_width),
                round(search, &x, first_column, first_point > 0),
                part_distances,
                part_rows,
                buffer(distances),
                buffer(out),
                element(&x),
            );
        }
        parts.merge(|| round(search, &x, first_column, false), [distances, out]);
    }
}

#[derive(CubeLaunch, CubeType)]
struct Clouds {
    /// The offsets of the queries' clouds, and then those of the points'.
    bounds: Input<u32>,
    known_offsets: Input<u32>,
    known_points: Input<u32>,
    count: usize,
    #[cube(comptime)]
    has_known: bool,
}

#[cube]
impl Clouds {
    /// The first and the end row of the points in a query's cloud.
    fn points_of(&self, query: usize) -> (usize, usize) {
        let at = self.count + count_below(self.bounds.list(), self.count, query + 1);
        (self.bounds.at(at) as usize, self.bounds.at(at + 1) as usize)
    }

    fn is_known(&self, query: usize, point: usize) -> bool {
        let mut is_known = false;
        if comptime!(self.has_known) {
            let (from, to) = (self.known_offsets.at(query) as usize, self.known_offsets.at(query + 1) as usize);
            let at = from + count_below(&self.known_points.list()[from..to], to - from, point);
            is_known = at < to && self.known_points.at(at) as usize == point;
        }
        is_known
    }
}

#[derive(CubeLaunch, CubeType)]
struct Points<F: Numeric> {
    x: Box<[F]>,
    y: Box<[F]>,
    queries: usize,
    width: usize,
    /// Those of `x`.
    query_stride: usize,
    coordinate_stride: usize,
    #[cube(comptime)]
    is_product: bool,
}

/// One launch: `groups` groups of points from `first_point` on, counted from the start of each part. A workgroup's parts
/// start at its first cloud.
#[derive(CubeLaunch, CubeType)]
struct Pass {
    parts: usize,
    part_points: usize,
    first_point: usize,
    groups: usize,
    /// A tile holds either whole points or some coordinates of one group.
    tile_points: usize,
    tile_width: usize,
}

#[cube(launch)]
fn measure_all<F: Numeric>(
    clouds: &Clouds,
    points: &Points<F>,
    pass: &Pass,
    round: &Round,
    part_distances: &mut [F],
    part_rows: &mut [i32],
    distances: &mut [F],
    out: &mut [i32],
    #[define(F)] _type: ElemType,
) {
    let (unit, part, first_query) = (UNIT_POS as usize, CUBE_POS % pass.parts, CUBE_POS / pass.parts * UNITS);
    // Threads past the last query repeat it, since all must reach the barriers.
    let query = (first_query + unit).min(points.queries - 1);
    let (own_start, own_end) = clouds.points_of(query);
    let (block_start, _) = clouds.points_of(first_query.min(points.queries - 1));
    let (_, end) = clouds.points_of((first_query + UNITS).min(points.queries) - 1);
    let start = block_start + part * pass.part_points + pass.first_point;

    let mut best = Best::<F>::new(round, query, &*distances, &*out);
    let in_parts = round.in_parts(part * points.queries + query);
    if round.resumes == 1 && first_query + unit < points.queries {
        if pass.parts > 1 {
            best.merge(in_parts, &*part_distances, &*part_rows);
        } else {
            best.merge(round.in_results(query), &*distances, &*out);
        }
    }

    let mut tile = Shared::<[Lanes<F>]>::new_slice(UNITS);
    let mut sums = Array::<Lanes<F>>::new(VECTORS);
    let mut met = Array::<F>::new(GROUP);
    // DirectX's older compiler refuses a barrier unless the arguments alone decide whether it is reached.
    for group in 0..pass.groups {
        let first = start + group * GROUP;
        let in_tile = group * GROUP % pass.tile_points / LANES;
        #[unroll]
        for vector in 0..VECTORS {
            sums[vector] = Lanes::<F>::cast_from(0u32);
        }
        let mut first_coordinate = 0usize;
        while first_coordinate < points.width {
            let coordinates = pass.tile_width.min(points.width - first_coordinate);
            if in_tile == 0 {
                let mut loaded = Lanes::<F>::cast_from(0u32);
                #[unroll]
                for lane in 0..LANES {
                    let point = first + unit / coordinates * LANES + lane;
                    if point < end.min(first + pass.tile_points) {
                        loaded.insert(lane, points.y[point * points.width + first_coordinate + unit % coordinates]);
                    }
                }
                sync_cube();
                tile[unit] = loaded;
                sync_cube();
            }
            for coordinate in 0..coordinates {
                let at = query * points.query_stride + (first_coordinate + coordinate) * points.coordinate_stride;
                let own = Lanes::<F>::new(points.x[at]);
                #[unroll]
                for vector in 0..VECTORS {
                    let others = tile[(in_tile + vector) * coordinates + coordinate];
                    if comptime!(points.is_product) {
                        sums[vector] += own * others;
                    } else {
                        sums[vector] += (own - others) * (own - others);
                    }
                }
            }
            first_coordinate += pass.tile_width;
        }

        if comptime!(points.is_product) {
            #[unroll]
            for vector in 0..VECTORS {
                sums[vector] *= Lanes::<F>::cast_from(-1i32);
            }
        }

        // Few groups have a point within the bound. The others leave the sums in registers.
        let mut is_close = false;
        #[unroll]
        for member in 0..GROUP {
            is_close = is_close || sums[comptime!(member / LANES)].extract(comptime!(member % LANES)) <= best.bound;
        }
        if is_close {
            #[unroll]
            for member in 0..GROUP {
                met[member] = sums[comptime!(member / LANES)].extract(comptime!(member % LANES));
            }
            for member in 0..GROUP {
                let point = first + member;
                let mut is_offered = met[member] <= best.bound && point >= own_start && point < own_end;
                if is_offered {
                    is_offered = !clouds.is_known(query, point);
                }
                if is_offered {
                    best.offer(met[member], point as i32);
                }
            }
        }
    }

    if first_query + unit < points.queries {
        if pass.parts > 1 {
            best.store(in_parts, part_distances, part_rows);
        } else {
            best.store(round.in_results(query), distances, out);
        }
    }
}
