//! The k nearest neighbours in up to three dimensions, through a tree of bounding boxes.
//!
//! The points are sorted along a [Morton curve](super::morton), and level `l` has a box for every aligned run of `8^l`
//! of them. A thread walks its cloud once round, from just before its query's place, and skips every box that is
//! further than its worst neighbour. So it needs no stack, and one number says how far it has come.

use burn_scatter_core::{Gate, Geometry, Search};

use super::best::{Best, Round, capacity, round};
use super::limits::{longest, turns};
use super::morton;
use crate::index::count_below;
use crate::prelude::*;
use crate::sort::sort_keys;
use crate::spread::spread;

const FANOUT_BITS: usize = 3;
const FANOUT: usize = 1 << FANOUT_BITS;

pub fn knn(search: Search, points: [&CubeTensor; 2], host_offsets: [&[u32]; 2], [distances, out]: [&CubeTensor; 2]) {
    let [x, y] = &points.map(|points| into_contiguous(points.clone()));
    let (width, queries, rows) = (search.width, len(out) / search.k, len(y) / search.width);
    let (offsets, bounds) = (host_offsets.map(|offsets| upload(out, offsets)), morton::bounds(y, width));
    let (order, points) = (morton::order(y, width, &bounds, &offsets[1]), numbers(y, len(y)));
    spread(Geometry { planes: 1, rows, slots: rows, width }, y, &order, Gate::Scaled(1.0), &points);
    let largest = longest(host_offsets[1]);
    let (levels, span) = (largest.ilog2() as usize / FANOUT_BITS, rows.next_power_of_two());
    let boxes = build(&points, width, levels, span);

    // Neighbouring threads take neighbouring queries, so that they take the same turns.
    let (places, visits) = sort_keys(&morton::places([x, &points], width, &bounds, offsets.each_ref()), rows + 1, None);
    let lists = View::group([&order, &visits, &places, &offsets[0], &offsets[1]].map(Some), out, 1, 0);
    let coordinates = View::group([x, &points, &boxes].map(Some), out, 1, 1);
    let walked = positions(x, queries);
    for first_column in (0..search.k).step_by(capacity(search)) {
        for launch in 0.. {
            let ([a, b, c, d, e], [f, g, h]) =
                (lists.each_ref().map(View::input), coordinates.each_ref().map(View::input));
            let (clouds, steps) = (len(&offsets[0]) - 1, turns(out, queries) / (capacity(search) + 4));
            let unfinished = upload(out, &[0]);
            walk::launch(
                &out.client,
                cube_count(out, queries),
                cube_dim(),
                CloudsLaunch::new(a, b, c, d, e, f, g, h, queries, clouds, levels, span, width),
                round(search, x, first_column, launch > 0),
                buffer(&walked),
                buffer(&unfinished),
                buffer(distances),
                buffer(out),
                steps,
                element(x),
            );
            // A query may have to meet every point, as the centre of a sphere does.
            if download(&unfinished, "the neighbour search") == [0] {
                break;
            }
        }
    }
}

/// Each box is its least coordinates and then its greatest. The levels lie as they would for `span` points.
fn build(points: &CubeTensor, width: usize, levels: usize, span: usize) -> CubeTensor {
    let boxes = numbers(points, span.div_ceil(FANOUT - 1) * 2 * width);
    let mut children = len(points) / width;
    for level in 1..=levels {
        let (grid, [points_in, out]) =
            (cube_count(points, children.div_ceil(FANOUT) * width), [points, &boxes].map(buffer));
        enclose::launch(
            &points.client,
            grid,
            cube_dim(),
            points_in,
            out,
            level,
            children,
            span,
            width,
            element(points),
        );
        children = children.div_ceil(FANOUT);
    }
    boxes
}

/// Where a box starts. Level 0, which is the points, has none.
#[cube]
fn box_at(level: usize, number: usize, span: usize, width: usize) -> usize {
    ((span - (span >> ((level - 1) * FANOUT_BITS))) / (FANOUT - 1) + number) * 2 * width
}

#[cube(launch)]
fn enclose<F: Numeric>(
    points: &[F],
    boxes: &mut [F],
    level: usize,
    children: usize,
    span: usize,
    width: usize,
    #[define(F)] _type: ElemType,
) {
    let first = ABSOLUTE_POS / width * FANOUT;
    let axis = ABSOLUTE_POS % width;
    if first < children {
        let mut least = F::from_int(0);
        let mut greatest = F::from_int(0);
        for child in first..select(first + FANOUT < children, first + FANOUT, children) {
            let mut low = points[child * width + axis];
            let mut high = low;
            if level > 1 {
                low = boxes[box_at(level - 1, child, span, width) + axis];
                high = boxes[box_at(level - 1, child, span, width) + width + axis];
            }
            least = select(child == first || low < least, low, least);
            greatest = select(child == first || high > greatest, high, greatest);
        }
        let at = box_at(level, first / FANOUT, span, width) + axis;
        boxes[at] = least;
        boxes[at + width] = greatest;
    }
}

#[derive(CubeLaunch, CubeType)]
struct Clouds<F: Numeric> {
    /// The row of each sorted point.
    order: Input<u32>,
    /// Each thread's query, and that query's place among the sorted points.
    visits: Input<u32>,
    places: Input<u32>,
    x_offsets: Input<u32>,
    y_offsets: Input<u32>,
    x: Input<F>,
    points: Input<F>,
    boxes: Input<F>,
    queries: usize,
    count: usize,
    levels: usize,
    span: usize,
    #[cube(comptime)]
    width: usize,
}

#[cube]
impl<F: Numeric> Clouds<F> {
    /// The highest level that has a box which starts at this sorted point.
    fn level_at(&self, position: usize) -> usize {
        let level = ((position | self.span) as u32).trailing_zeros() as usize / FANOUT_BITS;
        select(level < self.levels, level, self.levels)
    }

    /// A point is measured as a box, so that no rounding can put it closer than a box that holds it.
    fn squared_distance(&self, query: usize, level: usize, position: usize) -> F {
        let width = comptime!(self.width);
        let mut sum = F::from_int(0);
        #[unroll]
        for axis in 0..width {
            let mut low = self.points.at(position * width + axis);
            let mut high = low;
            if level > 0 {
                let at = box_at(level, position >> (level * FANOUT_BITS), self.span, width) + axis;
                low = self.boxes.at(at);
                high = self.boxes.at(at + width);
            }
            let own = self.x.at(query * width + axis);
            let gap = own - select(own < low, low, select(own > high, high, own));
            sum += gap * gap;
        }
        sum
    }
}

#[cube(launch)]
fn walk<F: Numeric>(
    clouds: &Clouds<F>,
    round: &Round,
    walked: &mut [u32],
    unfinished: &mut [Atomic<u32>],
    distances: &mut [F],
    out: &mut [i32],
    steps: usize,
    #[define(F)] _type: ElemType,
) {
    if ABSOLUTE_POS >= clouds.queries {
        terminate!();
    }
    let query = clouds.visits.at(ABSOLUTE_POS) as usize;
    let cloud = count_below(clouds.x_offsets.list(), clouds.count, query + 1) - 1;
    let start = clouds.y_offsets.at(cloud) as usize;
    let size = clouds.y_offsets.at(cloud + 1) as usize - start;
    let mut done = select(round.resumes == 1, walked[ABSOLUTE_POS] as usize, 0usize);
    if round.resumes == 1 && done == size {
        terminate!();
    }

    let mut best = Best::<F>::new(round, query, &*distances, &*out);
    if round.resumes == 1 {
        best.merge(round.in_results(query), &*distances, &*out);
    }
    done = select(best.is_spent(), size, done);
    let place = clouds.places.at(ABSOLUTE_POS) as usize - start;
    let origin = select(place > round.first_column + best.wanted, place - round.first_column - best.wanted, 0usize);
    let mut position = start + origin + done - select(origin + done >= size, size, 0usize);
    let mut level = clouds.level_at(position);
    let mut step = 0usize;
    while done < size && step < steps {
        let distance = clouds.squared_distance(query, level, position);
        if distance <= best.bound && level > 0 {
            level -= 1;
        } else {
            if distance <= best.bound {
                best.offer(distance, clouds.order.at(position) as i32);
            }
            let run = 1usize << (level * FANOUT_BITS);
            let left = start + size - position;
            done += select(run < left, run, left);
            position = select(run < left, position + run, start);
            level = clouds.level_at(position);
        }
        step += 1;
    }
    best.store(round.in_results(query), distances, out);
    walked[ABSOLUTE_POS] = select(done < size, done, size) as u32;
    if done < size {
        unfinished[0].store(1);
    }
}
