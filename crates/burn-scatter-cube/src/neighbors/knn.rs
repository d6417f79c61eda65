//! The k nearest neighbours. A thread owns one query, and its workgroup streams the points of
//! their clouds through shared memory.

use burn::backend::DType;
use burn_cubecl::tensor::CubeTensor;
use burn_scatter_core::Search;
use cubecl::prelude::*;

use super::{MAX_WIDTH, TURNS};
use crate::index::count_below;
use crate::launch::{UNITS, buffer, cube_count, cube_dim, element, factor, len, numbers, upload};

/// The values in a tile of shared memory.
const TILE: usize = 1024;

/// The points whose distances a thread sums side by side.
const GROUP: usize = 8;

/// The most neighbours that a thread keeps. A larger `k` takes several rounds, each of which
/// looks for those after the last that was found.
const ROUND: usize = 32;

/// For each row of `x`, the closest rows in the same cloud of `y`, closest first and padded with
/// −1. `offsets` say where the clouds of `x` and of `y` start, and where the last ends.
pub fn knn(search: Search, [x, y]: [&CubeTensor; 2], offsets: [&[u32]; 2], out: &CubeTensor) {
    let Search { width, k, .. } = search;
    assert!(width <= MAX_WIDTH, "points have at most {MAX_WIDTH} coordinates on a GPU");
    let queries = len(out) / k;
    let cloud_of = |query: usize| offsets[0].partition_point(|&start| start as usize <= query) - 1;
    let reach = |first: usize| offsets[1][cloud_of((first + UNITS).min(queries) - 1) + 1] - offsets[1][cloud_of(first)];
    let longest_reach = (0..queries).step_by(UNITS).map(reach).max().unwrap_or(0) as usize;

    let capacity = k.next_power_of_two().min(ROUND);
    let tile_width = width.clamp(1, TILE / GROUP);
    // A group takes a turn for each coordinate, some to load them, and at worst one for each
    // neighbour that one of its points pushes back.
    let groups = (TURNS / (width + width / 16 + 8 + GROUP * (capacity + 1))).max(1);
    let tile_points = (TILE / GROUP / tile_width).min(groups) * GROUP;
    let pass_points = groups * GROUP / tile_points * tile_points;

    let [x_offsets, y_offsets] = offsets.map(|offsets| upload(out, offsets));
    let distances = numbers(x, len(out));
    for first_column in (0..k).step_by(capacity) {
        // Past the largest cloud, one pass over nothing writes the padding.
        let points = if first_column < longest_reach { longest_reach } else { 1 };
        for first_point in (0..points).step_by(pass_points) {
            let pass = PassLaunch::new(
                queries,
                offsets[0].len() - 1,
                width,
                k,
                first_column,
                first_point,
                pass_points,
                tile_points,
                tile_width,
                search.skips_self.into(),
            );
            knn_kernel::launch(
                &out.client,
                cube_count(out, queries),
                cube_dim(),
                buffer(x),
                buffer(y),
                buffer(&x_offsets),
                buffer(&y_offsets),
                buffer(&distances),
                buffer(out),
                pass,
                factor(x, rounded_down(search.max_squared_distance, x.dtype)),
                capacity,
                element(x),
            );
        }
    }
}

/// The greatest value of the type that is at most `limit`.
fn rounded_down(limit: f64, dtype: DType) -> f64 {
    let nearest = limit as f32;
    match dtype {
        DType::F32 if f64::from(nearest) > limit => nearest.next_down().into(),
        _ => limit,
    }
}

/// One launch: `points` points from `first_point` on, counted from each workgroup's first cloud,
/// for the neighbours from `first_column` on.
#[derive(CubeLaunch, CubeType)]
struct Pass {
    queries: usize,
    clouds: usize,
    width: usize,
    k: usize,
    first_column: usize,
    first_point: usize,
    points: usize,
    /// A tile holds either whole points or parts of one group.
    tile_points: usize,
    tile_width: usize,
    skips_self: u32,
}

#[cube]
fn least(a: usize, b: usize) -> usize {
    select(a < b, a, b)
}

#[cube(launch)]
fn knn_kernel<F: Numeric>(
    x: &[F],
    y: &[F],
    x_offsets: &[u32],
    y_offsets: &[u32],
    distances: &mut [F],
    out: &mut [i32],
    pass: &Pass,
    limit: InputScalar,
    #[comptime] capacity: usize,
    #[define(F)] _type: ElemType,
) {
    // Threads past the last query repeat it, since all must reach the barriers.
    let query = least(ABSOLUTE_POS, pass.queries - 1);
    let first_query = least(CUBE_POS * UNITS, pass.queries - 1);
    let last_query = least(first_query + UNITS, pass.queries) - 1;
    let cloud = count_below(x_offsets, pass.clouds, query + 1) - 1;
    let own_start = y_offsets[cloud] as usize;
    let own_end = y_offsets[cloud + 1] as usize;
    let start = y_offsets[count_below(x_offsets, pass.clouds, first_query + 1) - 1] as usize + pass.first_point;
    let end = least(y_offsets[count_below(x_offsets, pass.clouds, last_query + 1)] as usize, start + pass.points);

    let row = query * pass.k + pass.first_column;
    let wanted = least(capacity, pass.k - pass.first_column);
    let mut best = Array::<F>::new(capacity);
    let mut best_rows = Array::<i32>::new(capacity);
    let mut found = 0usize;
    let mut worst = F::from_int(0);
    if pass.first_point > 0 {
        for place in 0..wanted {
            if out[row + place] >= 0 {
                worst = distances[row + place];
                best[place] = worst;
                best_rows[place] = out[row + place];
                found += 1;
            }
        }
    }
    let mut floor = F::from_int(-1);
    let mut floor_row = 0i32;
    if pass.first_column > 0 {
        floor = distances[row - 1];
        floor_row = out[row - 1];
    }

    let mut tile = Shared::<[F]>::new_slice(TILE);
    let mut sums = Array::<F>::new(GROUP);
    let mut first = start;
    while first < end {
        let in_tile = (first - start) % pass.tile_points;
        #[unroll]
        for member in 0..GROUP {
            sums[member] = F::from_int(0);
        }
        let mut first_coordinate = 0usize;
        while first_coordinate < pass.width {
            let coordinates = least(pass.tile_width, pass.width - first_coordinate);
            if in_tile == 0 {
                sync_cube();
                #[unroll]
                for turn in 0..comptime!(TILE / UNITS) {
                    let at = turn * UNITS + UNIT_POS as usize;
                    let point = first + at / coordinates;
                    if point < end && at < pass.tile_points * coordinates {
                        tile[at] = y[point * pass.width + first_coordinate + at % coordinates];
                    }
                }
                sync_cube();
            }
            for coordinate in 0..coordinates {
                let own = x[query * pass.width + first_coordinate + coordinate];
                #[unroll]
                for member in 0..GROUP {
                    let difference = own - tile[(in_tile + member) * coordinates + coordinate];
                    sums[member] += difference * difference;
                }
            }
            first_coordinate += pass.tile_width;
        }

        // Points come in ascending order, so one that ties with an earlier one stays behind it.
        #[unroll]
        for member in 0..GROUP {
            let point = first + member;
            let distance = sums[member];
            if found < wanted || distance < worst {
                let is_searched =
                    point >= own_start && point < least(own_end, end) && (pass.skips_self == 0 || point != query);
                let is_new = floor_row >= 0 && (distance > floor || (distance == floor && point as i32 > floor_row));
                if is_searched && is_new && distance <= limit.get::<F>() {
                    found = least(found + 1, wanted);
                    let mut place = found - 1;
                    while place > 0 {
                        if best[place - 1] <= distance {
                            break;
                        }
                        best[place] = best[place - 1];
                        best_rows[place] = best_rows[place - 1];
                        place -= 1;
                    }
                    best[place] = distance;
                    best_rows[place] = point as i32;
                    worst = best[found - 1];
                }
            }
        }
        first += GROUP;
    }

    if ABSOLUTE_POS < pass.queries {
        for place in 0..wanted {
            distances[row + place] = best[place];
            out[row + place] = select(place < found, best_rows[place], -1i32);
        }
    }
}
