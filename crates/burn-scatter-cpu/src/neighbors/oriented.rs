//! Boxes that are turned to fit points on a slanted line or plane, such as a scan of a road or a wall.
//!
//! An upright box around such points has an empty corner that reaches toward the query, so a distant
//! query would visit hundreds of leaves.

use pulp::Simd;

use super::coordinate::Coordinate;
use super::lanes::{LANES, Lanes};
use super::points::Points;

const MAX_WIDTH: usize = 4;

/// The points that the axes are chosen from. A poor choice costs only speed.
const SAMPLES: usize = 16;

/// How many times thinner a turned box must be in some direction to be worth its time.
const GAIN: f64 = 8.0;

/// Beyond this, squares near the points could overflow.
const LARGEST: f64 = 1e15;

type Vector = [f64; MAX_WIDTH];

/// The children of one node, measured along axes of its own.
pub struct Oriented<T> {
    origin: Vector,
    /// Orthonormal.
    axes: [Vector; MAX_WIDTH],
    /// The least and the greatest coordinate in each child, widened by what rounding may move one.
    boxes: [[Lanes<T>; 2]; MAX_WIDTH],
}

impl<T: Coordinate> Oriented<T> {
    /// `rows` are the node's, with `per_child` of them for each child.
    pub fn fit(points: Points<T>, rows: &[u32], per_child: usize) -> Option<Box<Self>> {
        let width = points.width;
        if !(2..=MAX_WIDTH).contains(&width) || rows.len() <= SAMPLES {
            return None;
        }
        let origin = widened(points.row(rows[rows.len() / 2] as usize));
        let offset = |row: u32| difference(widened(points.row(row as usize)), origin);
        let samples: [_; SAMPLES] = std::array::from_fn(|at| offset(rows[at * (rows.len() - 1) / (SAMPLES - 1)]));
        let axes = widest_axes(samples, width);
        let (upright, turned) = (extents(&samples, &UNITS[..width]), extents(&samples, &axes[..width]));
        if !upright.into_iter().zip(turned).any(|(upright, turned)| turned * GAIN < upright) {
            return None;
        }

        let (mut ends, mut reach) = ([[[0.0; MAX_WIDTH]; 2]; LANES], 0.0_f64);
        for ([low, high], rows) in ends.iter_mut().zip(rows.chunks(per_child)) {
            (*low, *high) = ([f64::INFINITY; MAX_WIDTH], [f64::NEG_INFINITY; MAX_WIDTH]);
            for offset in rows.iter().map(|&row| offset(row)) {
                reach = reach.max(dot(offset, offset));
                for (axis, along) in axes.map(|axis| dot(axis, offset)).into_iter().enumerate() {
                    (low[axis], high[axis]) = (low[axis].min(along), high[axis].max(along));
                }
            }
        }
        let margin = reach.sqrt() * (2.0 * T::EPSILON + TURNING_ERROR);
        let side = |axis: usize, end: usize, margin| Lanes(ends.map(|child| T::from_f64(child[end][axis] + margin)));
        let boxes = std::array::from_fn(|axis| [side(axis, 0, -margin), side(axis, 1, margin)]);
        (reach.sqrt() < LARGEST && dot(origin, origin).sqrt() < LARGEST).then(|| Box::new(Self { origin, axes, boxes }))
    }

    /// For each child, at most the squared distance that is computed for any of its points.
    ///
    /// Turning a query errs in proportion to its distance from the origin, which is at most that from a
    /// point plus the node's reach. The boxes' margin covers the second part. The factor here covers the
    /// first, and the rounding of both this sum and the point's.
    #[inline(always)]
    pub fn bounds<S: Simd>(&self, simd: S, query: &[T]) -> Lanes<T> {
        let (offset, zeros) = (difference(widened(query), self.origin), Lanes::splat(T::ZERO));
        if dot(offset, offset) > LARGEST * LARGEST {
            return zeros;
        }
        let mut sums = zeros;
        for ([low, high], &axis) in self.boxes.iter().zip(&self.axes).take(query.len()) {
            let along = Lanes::splat(T::from_f64(dot(axis, offset)));
            sums = T::add_squared_differences(simd, sums, along, T::minima(simd, T::maxima(simd, along, *low), *high));
        }
        let factor = T::from_f64(1.0 - (query.len() + 4) as f64 * T::EPSILON - 4.0 * TURNING_ERROR);
        // Less what the squares may lose by underflowing.
        let least = Lanes::splat(T::from_f64(T::MIN_POSITIVE));
        T::differences(simd, T::maxima(simd, T::products(simd, sums, Lanes::splat(factor)), least), least)
    }
}

/// The relative error of a vector that is turned in f64 by axes that are orthonormal to rounding.
const TURNING_ERROR: f64 = 64.0 * f64::EPSILON;

const UNITS: [Vector; MAX_WIDTH] = [[1., 0., 0., 0.], [0., 1., 0., 0.], [0., 0., 1., 0.], [0., 0., 0., 1.]];

/// Gram–Schmidt, each time on the sample that the earlier axes leave most of.
fn widest_axes(samples: [Vector; SAMPLES], width: usize) -> [Vector; MAX_WIDTH] {
    let mut axes = [[0.0; MAX_WIDTH]; MAX_WIDTH];
    let mut rests = samples.map(|sample| difference(sample, samples[0]));
    for found in 0..width {
        let rest = |vector| axes[..found].iter().fold(vector, |rest, &axis| without(rest, axis));
        let by_length = |a: &Vector, b: &Vector| dot(*a, *a).total_cmp(&dot(*b, *b));
        // What is left may be rounding alone, which points anywhere, or nothing.
        let widest = rests.into_iter().max_by(by_length).map(unit).map(rest).filter(|&rest| dot(rest, rest) > 0.25);
        let axis = widest.or(UNITS[..width].iter().map(|&unit| rest(unit)).max_by(by_length)).expect("there are axes");
        axes[found] = unit(rest(unit(axis)));
        rests = rests.map(|rest| without(rest, axes[found]));
    }
    axes
}

/// The samples' spread along each axis, from the least to the greatest.
fn extents(samples: &[Vector; SAMPLES], axes: &[Vector]) -> Vector {
    let mut extents = [0.0; MAX_WIDTH];
    for (extent, &axis) in extents.iter_mut().zip(axes) {
        let along = samples.map(|sample| dot(axis, sample));
        *extent = along.into_iter().fold(f64::MIN, f64::max) - along.into_iter().fold(f64::MAX, f64::min);
    }
    extents.sort_by(f64::total_cmp);
    extents
}

#[inline(always)]
fn widened<T: Coordinate>(point: &[T]) -> Vector {
    std::array::from_fn(|axis| point.get(axis).map_or(0.0, |&value| value.into()))
}

#[inline(always)]
fn difference(a: Vector, b: Vector) -> Vector {
    std::array::from_fn(|axis| a[axis] - b[axis])
}

#[inline(always)]
fn dot(a: Vector, b: Vector) -> f64 {
    (a[0] * b[0] + a[2] * b[2]) + (a[1] * b[1] + a[3] * b[3])
}

fn without(vector: Vector, axis: Vector) -> Vector {
    let along = dot(vector, axis);
    difference(vector, axis.map(|value| value * along))
}

fn unit(vector: Vector) -> Vector {
    let scale = dot(vector, vector).sqrt().recip();
    vector.map(|value| value * scale)
}
