//! The copies of the points that lie in one cell, or within reach of it.

use super::cloud::{Cloud, MAX_IMAGES, MAX_SHIFT, Refusal, Vector};
use super::lattice::{Axis, dot, step};

/// Which point an image is a copy of, and by how many cells it is moved.
#[derive(Clone, Copy)]
pub struct Tag {
    pub point: u32,
    pub shift: [i32; 3],
}

#[derive(Clone, Copy)]
pub struct Image {
    pub place: Vector,
    pub tag: Tag,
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
    let bounds: Vec<_> = cloud.points.iter().copied().map(multiples).collect();
    let count: f64 =
        bounds.iter().map(|axes| axes.iter().map(|[first, last, _]| last - first + 1.0).product::<f64>()).sum();
    if count.is_nan() || count > MAX_IMAGES as f64 {
        return Err(Refusal::Images);
    }
    let [first, second, third] = [0, 1, 2].map(|at| axes.get(at).map_or([0.0; 3], |axis| axis.shift));
    let mut images = Vec::with_capacity(count as usize);
    for ((point, &given), bounds) in (0..).zip(cloud.points).zip(bounds) {
        let along = |at: usize| bounds[at][0] as i64..=bounds[at][1] as i64;
        for a in along(0) {
            for b in along(1) {
                for c in along(2) {
                    let [a, b, c] = [a as f64, b as f64, c as f64];
                    let shift = step(step(step([0.0; 3], a, first), b, second), c, third);
                    if shift.iter().any(|count| count.abs() > f64::from(MAX_SHIFT)) {
                        return Err(Refusal::Far);
                    }
                    let shift = [shift[0] as i32, shift[1] as i32, shift[2] as i32];
                    let is_home = [a, b, c] == [bounds[0][2], bounds[1][2], bounds[2][2]];
                    images.push(Image { place: cloud.shifted(given, shift), tag: Tag { point, shift }, is_home });
                }
            }
        }
    }
    Ok(images)
}
