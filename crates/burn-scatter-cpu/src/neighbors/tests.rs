//! Every method, on every instruction set at hand, against measuring and sorting all distances.

use burn_scatter_core::{Dtype, Search};
use pulp::{Arch, Scalar};

use super::points::squared_distance;
use super::*;

struct Random(u64);

impl Random {
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn below(&mut self, end: usize) -> usize {
        (self.unit() * end as f64) as usize
    }

    fn cloud<T: Coordinate>(&mut self, shape: Shape, len: usize, width: usize) -> Vec<T> {
        let mut coordinates = Vec::new();
        for _ in 0..len {
            let shared = self.unit();
            coordinates.extend((0..width).map(|_| T::from_f64(shape(self.unit(), shared))));
        }
        coordinates
    }
}

/// A coordinate, from a random number of its own and one shared by its point.
type Shape = fn(f64, f64) -> f64;

const UNIFORM: Shape = |own, _| own - 0.5;
const GRID: Shape = |own, _| (own * 4.0).floor() - 2.0;
const SHAPES: [(&str, Shape); 10] = [
    ("uniform", UNIFORM),
    ("grid", GRID),
    ("rounded grid", |own, _| (own * 3.0).floor() * 0.1),
    ("equal", |_, _| 0.3),
    ("duplicates", |_, shared| (shared * 5.0).floor()),
    ("line", |_, shared| shared),
    ("far", |own, _| 1e6 + own),
    ("two clusters", |own, shared| own + if shared < 0.5 { 1e3 } else { -1e3 }),
    ("outliers", |own, shared| if shared < 0.1 { own * 5e17 } else { own }),
    ("underflowing", |own, _| own * 1e-22),
];

fn arches() -> Vec<Arch> {
    let mut arches = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    arches.extend(pulp::x86::V3::try_new().map(Arch::V3));
    arches.dedup_by_key(|arch| std::mem::discriminant(arch));
    arches
}

fn clouds<'a, T: Coordinate>(coordinates: &'a [T], offsets: &'a [u32]) -> Clouds<'a> {
    let dtype = if size_of::<T>() == 4 { Dtype::F32 } else { Dtype::F64 };
    Clouds { points: Values { dtype, bytes: bytemuck::cast_slice(coordinates) }, offsets }
}

fn plain(width: usize, k: usize) -> Search {
    Search { width, k, max_squared_distance: f64::INFINITY, skips_self: false }
}

fn found(search: Search, x: Clouds, y: Clouds) -> Vec<i32> {
    let mut out = vec![i32::MIN; x.row_count() * search.k];
    knn(search, x, y, &mut out);
    out
}

fn expected<T: Coordinate>(search: Search, x: Clouds, y: Clouds) -> Vec<i32> {
    let distance = |query: usize, row: usize| -> f64 {
        let [a, b] = [(x, query), (y, row)].map(|(set, row)| &set.points.cast()[row * search.width..][..search.width]);
        squared_distance::<_, T>(Scalar, a, b).into()
    };
    let mut out = Vec::new();
    for cloud in 0..x.offsets.len() - 1 {
        for query in span(x.offsets, cloud) {
            let rows = span(y.offsets, cloud).filter(|&row| !(search.skips_self && row == query));
            let mut rows: Vec<_> = rows.map(|row| (distance(query, row), row as i32)).collect();
            rows.retain(|&(distance, _)| distance <= search.max_squared_distance);
            rows.sort_unstable_by_key(|&(distance, row)| (distance.to_bits(), row));
            out.extend(rows.iter().map(|&(_, row)| row).chain(std::iter::repeat(-1)).take(search.k));
        }
    }
    out
}

fn check_methods<T: Coordinate>(name: &str, search: Search, x: Clouds, y: Clouds) {
    let expected = expected::<T>(search, x, y);
    for arch in arches() {
        let problem = Problem::<T> { search, arch, x: x.cloud(0, search.width), y: y.cloud(0, search.width) };
        for method in [Method::Brute, Method::Tree, Method::Shortlist] {
            if method != Method::Tree || problem.y.is_narrow() {
                let mut out = vec![i32::MIN; expected.len()];
                method.run(&problem, &mut out);
                assert!(out == expected, "{name}, {method:?}, {arch:?}, {search:?}, {}", std::any::type_name::<T>());
            }
        }
    }
}

fn methods_agree<T: Coordinate>() {
    let mut random = Random(1);
    for (name, shape) in SHAPES {
        for (width, len) in [(1, 16), (2, 257), (3, 4200), (15, 300), (16, 33), (37, 600), (130, 100)] {
            let (x, y) = (random.cloud::<T>(shape, 13, width), random.cloud::<T>(shape, len, width));
            let offsets = [0, len as u32];
            let y = clouds(&y, &offsets);
            for k in [1, 7, 65] {
                check_methods::<T>(name, plain(width, k), clouds(&x, &[0, 13]), y);
            }
            let own = Clouds { offsets: &[0, 6], ..y };
            for k in [1, 20] {
                check_methods::<T>(name, Search { skips_self: true, ..plain(width, k) }, own, y);
            }
            // A radius that one point lies on exactly, the one just inside it, and none at all.
            let edge: f64 = squared_distance(Scalar, &x[..width], y.cloud(0, width).row(5)).into();
            for max_squared_distance in [edge, edge.next_down().max(0.0), -0.0] {
                let search = Search { max_squared_distance, ..plain(width, len) };
                check_methods::<T>(name, search, clouds(&x, &[0, 2]), y);
            }
        }
    }
}

/// Lines and planes at any slant, scale and place, which get turned boxes.
fn slanted_points<T: Coordinate>() {
    let mut random = Random(5);
    for (width, directions) in [(2, 1), (3, 1), (3, 2), (4, 1), (4, 3)] {
        for (scale, place, distance) in
            [(1.0, 0.0, 1.0), (1.0, 1e3, 0.01), (1e-3, 0.0, 1e3), (1e-21, 0.0, 1.0), (1e14, 0.0, 30.0)]
        {
            let axes = random.cloud::<f64>(UNIFORM, directions, width);
            let mut y = Vec::new();
            for steps in random.cloud::<f64>(UNIFORM, 4200, directions).chunks(directions) {
                let along =
                    |axis| steps.iter().zip(axes.chunks(width)).map(|(step, unit)| step * unit[axis]).sum::<f64>();
                y.extend((0..width).map(|axis: usize| T::from_f64(scale * (place + along(axis)))));
            }
            let x = random.cloud::<f64>(UNIFORM, 30, width).into_iter();
            let x: Vec<_> = x.map(|value| T::from_f64(scale * (place + distance * value))).collect();
            for k in [1, 5] {
                check_methods::<T>("slanted", plain(width, k), clouds(&x, &[0, 30]), clouds(&y, &[0, 4200]));
            }
        }
    }
}

#[test]
fn slanted_points_are_searched_exactly() {
    slanted_points::<f32>();
    slanted_points::<f64>();
}

#[test]
fn methods_agree_in_f32() {
    methods_agree::<f32>();
}

#[test]
fn methods_agree_in_f64() {
    methods_agree::<f64>();
}

#[test]
fn distances_sum_every_term() {
    for width in 0..70 {
        let point: Vec<f32> = (1..=width).map(|value| value as f32).collect();
        let sum = width * (width + 1) * (2 * width + 1) / 6;
        assert_eq!(squared_distance(Scalar, &point, &vec![0.0; width]), sum as f32);
    }
}

fn offsets(lens: impl Iterator<Item = usize>) -> Vec<u32> {
    lens.fold(vec![0], |mut offsets, len| {
        offsets.push(offsets[offsets.len() - 1] + len as u32);
        offsets
    })
}

#[test]
fn clouds_of_any_size_stay_apart() {
    let mut random = Random(2);
    for width in [0, 3, 12, 20] {
        let [x_offsets, y_offsets] = [[200, 0, 5, 0], [1100, 9, 0, 0]]
            .map(|lens| offsets(lens.into_iter().chain((0..300).map(|_| random.below(24)))));
        let [x, y] = [&x_offsets, &y_offsets].map(|offsets| random.cloud::<f32>(GRID, offsets[304] as usize, width));
        let (x, y) = (clouds(&x, &x_offsets), clouds(&y, &y_offsets));
        for (k, skips_self, max_squared_distance) in
            [(0, false, 1.0), (1, false, f64::INFINITY), (9, true, f64::INFINITY), (5, true, 2.0), (2, false, -1.0)]
        {
            let search = Search { width, k, max_squared_distance, skips_self };
            assert!(found(search, x, y) == expected::<f32>(search, x, y), "{search:?}");
            assert!(found(search, x, x) == expected::<f32>(search, x, x), "{search:?}");
        }
    }
    assert!(found(plain(3, 2), clouds::<f32>(&[], &[0]), clouds::<f32>(&[], &[0])).is_empty());
}

fn sampled(width: usize, x: Clouds, starts: &[u32], picks: &[u32]) -> Vec<i32> {
    let mut out = vec![i32::MIN; picks[picks.len() - 1] as usize];
    farthest_points(width, x, starts, picks, &mut out);
    out
}

/// Scaling by a power of two changes no answer, even where distances then overflow.
fn overflow_changes_nothing<T: Coordinate>(exponents: [i32; 2]) {
    let mut random = Random(3);
    for (width, exponent) in [1, 3, 40].into_iter().flat_map(|width| exponents.map(|exponent| (width, exponent))) {
        let small = random.cloud::<T>(UNIFORM, 200, width);
        let huge: Vec<T> =
            small.iter().map(|&value| value * T::from_f64(2_f64.powi(exponent)) * T::from_f64(2.0)).collect();
        let (small, huge) = (clouds(&small, &[0, 200]), clouds(&huge, &[0, 200]));
        for k in [1, 30, 201] {
            let search = Search { skips_self: true, ..plain(width, k) };
            assert!(found(search, huge, huge) == expected::<T>(search, small, small), "{search:?}, {exponent}");
        }
        assert_eq!(sampled(width, huge, &[7], &[0, 200]), sampled(width, small, &[7], &[0, 200]));
    }
}

#[test]
fn huge_coordinates_keep_their_order() {
    overflow_changes_nothing::<f32>([65, 127]);
    overflow_changes_nothing::<f64>([513, 1023]);
    let y = [f32::MAX, 2e-10, -1e30, 1e-10];
    assert_eq!(found(plain(1, 5), clouds(&[0_f32], &[0, 1]), clouds(&y, &[0, 4])), [3, 1, 2, 0, -1]);
}

fn expected_sample<T: Coordinate>(points: Points<T>, start: u32, count: usize) -> Vec<i32> {
    let mut gaps = vec![f64::INFINITY; points.len];
    let mut next = (start - points.first_row) as usize;
    let pick = |_| {
        let pick = next;
        for (row, gap) in gaps.iter_mut().enumerate() {
            *gap = gap.min(squared_distance(Scalar, points.row(row), points.row(pick)).into());
        }
        gaps[pick] = -1.0;
        next = (0..points.len).fold(0, |best, row| if gaps[row] > gaps[best] { row } else { best });
        (points.first_row as usize + pick) as i32
    };
    (0..count).map(pick).collect()
}

fn samples_agree<T: Coordinate>(name: &str, shape: Shape, width: usize, lens_and_counts: &[(usize, usize)]) {
    let rows = offsets(lens_and_counts.iter().map(|&(len, _)| len));
    let picks = offsets(lens_and_counts.iter().map(|&(_, count)| count));
    let starts: Vec<_> = rows.windows(2).map(|ends| ends[0].midpoint(ends[1])).collect();
    let x = Random(4).cloud::<T>(shape, rows[starts.len()] as usize, width);
    let x = clouds(&x, &rows);
    let out = sampled(width, x, &starts, &picks);
    for (cloud, &start) in starts.iter().enumerate() {
        let (points, out) = (x.cloud::<T>(cloud, width), &out[span(&picks, cloud)]);
        assert_eq!(out, expected_sample(points, start, out.len()), "{name}, width {width}");
        for arch in arches().into_iter().filter(|_| !out.is_empty()) {
            let mut again = vec![i32::MIN; out.len()];
            farthest::sample(arch, points, start, &mut again);
            assert_eq!(again, out, "{name}, width {width}, {arch:?}");
        }
    }
}

#[test]
fn farthest_points_agree() {
    for (name, shape) in SHAPES {
        for width in [0, 1, 3, 21] {
            let sizes = [(1, 1), (0, 0), (32, 32), (9, 0), (75, 75), (500, 40)];
            samples_agree::<f32>(name, shape, width, &sizes);
            samples_agree::<f64>(name, shape, width, &sizes);
        }
    }
}

#[test]
fn farthest_points_agree_in_a_cloud_shared_among_threads() {
    for shape in [UNIFORM, GRID] {
        samples_agree::<f32>("narrow", shape, 3, &[(70_001, 70)]);
        samples_agree::<f32>("wide", shape, 40, &[(7_001, 20)]);
    }
}
