//! The k nearest neighbours. A thread owns one query, and its workgroup streams the points of
//! their clouds through shared memory.

use burn_scatter_core::Search;

use super::best::{Best, Round, capacity, round};
use super::limits::TURNS;
use crate::index::count_below;
use crate::prelude::*;

/// The values in a tile of shared memory.
const TILE: usize = 1024;

/// The points whose distances a thread sums side by side.
const GROUP: usize = 8;

pub fn knn(search: Search, [x, y]: [&CubeTensor; 2], offsets: [&[u32]; 2], out: &CubeTensor) {
    let Search { width, k, .. } = search;
    let queries = len(out) / k;
    let cloud_of = |query: usize| offsets[0].partition_point(|&start| start as usize <= query) - 1;
    let reach = |first: usize| offsets[1][cloud_of((first + UNITS).min(queries) - 1) + 1] - offsets[1][cloud_of(first)];
    let longest_reach = (0..queries).step_by(UNITS).map(reach).max().unwrap_or(0) as usize;

    let capacity = capacity(search);
    let tile_width = width.clamp(1, TILE / GROUP);
    // A group takes a turn for each coordinate, some to load them, and at worst one for each
    // neighbour that one of its points pushes back.
    let groups = (TURNS / (width + width / 16 + 8 + GROUP * (capacity + 2))).max(1);
    let tile_points = (TILE / GROUP / tile_width).min(groups) * GROUP;
    let pass_points = groups * GROUP / tile_points * tile_points;

    let [x_offsets, y_offsets] = offsets.map(|offsets| upload(out, offsets));
    let distances = numbers(x, len(out));
    for first_column in (0..k).step_by(capacity) {
        // Past the largest cloud, one pass over nothing writes the padding.
        let points = if first_column < longest_reach { longest_reach } else { 1 };
        for first_point in (0..points).step_by(pass_points) {
            let groups = pass_points.min(points - first_point).div_ceil(GROUP);
            let pass =
                PassLaunch::new(queries, offsets[0].len() - 1, width, first_point, groups, tile_points, tile_width);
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
                round(search, x, first_column, first_point > 0),
                element(x),
            );
        }
    }
}

/// One launch: `groups` groups of points from `first_point` on, counted from each workgroup's first cloud.
#[derive(CubeLaunch, CubeType)]
struct Pass {
    queries: usize,
    clouds: usize,
    width: usize,
    first_point: usize,
    groups: usize,
    /// A tile holds either whole points or parts of one group.
    tile_points: usize,
    tile_width: usize,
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
    round: &Round,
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
    let end = y_offsets[count_below(x_offsets, pass.clouds, last_query + 1)] as usize;

    let mut best = Best::<F>::load(round, query, &*distances, &*out);
    let mut tile = Shared::<[F]>::new_slice(TILE);
    let mut sums = Array::<F>::new(GROUP);
    // DirectX's older compiler refuses a barrier unless the arguments alone decide whether it is reached.
    for group in 0..pass.groups {
        let first = start + group * GROUP;
        let in_tile = group * GROUP % pass.tile_points;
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

        #[unroll]
        for member in 0..GROUP {
            let point = first + member;
            if sums[member] <= best.bound && point >= own_start && point < own_end {
                best.offer(sums[member], point as i32);
            }
        }
    }

    if ABSOLUTE_POS < pass.queries {
        best.store(distances, out);
    }
}
