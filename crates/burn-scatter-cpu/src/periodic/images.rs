//! The copies of the points that lie in one cell, or within reach of it.

use super::lattice::{Axis, dot, step};
use super::{Cloud, MAX_IMAGES, MAX_SHIFT, Refusal, Vector};

#[derive(Clone, Copy)]
pub struct Image {
    pub place: Vector,
    pub point: u32,
    pub shift: [i32; 3],
    /// Whether it is the point's one copy within the cell.
    pub is_home: bool,
}

pub fn images(cloud: &Cloud, axes: &[Axis], reach: f64) -> Result<Vec<Image>, Refusal> {
    // Along each axis: the first and the last multiple of its vector, and the one that leads into the cell.
    let multiples = |point: Vector| {
        let mut multiples = [[0.0; 3]; 3];
        for (multiples, axis) in multiples.iter_mut().zip(axes) {
            let (part, margin) = (dot(point, axis.dual), reach * dot(axis.dual, axis.dual).sqrt());
            *multiples = [(-margin - part).ceil(), (1.0 + margin - part).floor(), -part.floor()];
        }
        multiples
    };
    let count = |&point: &Vector| multiples(point).iter().map(|[first, last, _]| last - first + 1.0).product::<f64>();
    let count: f64 = cloud.points.iter().map(count).sum();
    if count.is_nan() || count > MAX_IMAGES as f64 {
        return Err(Refusal::Images);
    }
    let mut images = Vec::with_capacity(count as usize);
    for (point, &given) in (0..).zip(cloud.points) {
        let bounds = multiples(given);
        let lens = bounds.map(|[first, last, _]| (last - first) as usize + 1);
        for number in 0..lens.iter().product::<usize>() {
            let steps = [number % lens[0], number / lens[0] % lens[1], number / lens[0] / lens[1]];
            let steps = [0, 1, 2].map(|at| bounds[at][0] + steps[at] as f64);
            let shift = axes.iter().zip(steps).fold([0.0; 3], |shift, (axis, count)| step(shift, count, axis.shift));
            if shift.iter().any(|count| count.abs() > f64::from(MAX_SHIFT)) {
                return Err(Refusal::Far);
            }
            let (shift, is_home) = (shift.map(|count| count as i32), steps == bounds.map(|[.., home]| home));
            images.push(Image { place: cloud.shifted(given, shift), point, shift, is_home });
        }
    }
    Ok(images)
}
