//! Images sorted into cubes as wide as the search reaches. Empty cubes take no memory.

use std::ops::Range;

use super::images::{Image, Tag};

/// The bits of a cube's number along one axis.
const BITS: u32 = 21;

/// The images that are measured at once.
pub const LANES: usize = 16;

pub struct Grid {
    /// The images by cube, so that three cubes in a row hold one run.
    pub tags: Vec<Tag>,
    /// Their rough coordinates in cubes, axis by axis, and a last block of zeros.
    pub places: [Vec<f32>; 3],
    /// The length of a cube.
    pub side: f64,
    /// More than the rounding of a distance between `places`, as a length.
    pub error: f64,
    /// For each point, where its home image is, and its entry in `around`.
    pub homes: Vec<[u32; 2]>,
    /// The runs of images in the 27 cubes around one.
    pub around: Vec<[Range<u32>; 9]>,
    /// How many pairs of a point and an image in those runs there are.
    pub candidates: usize,
}

impl Grid {
    pub fn new(images: &[Image], points: usize, reach: f64) -> Self {
        let (mut least, mut most) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
        for Image { place, .. } in images {
            for axis in 0..3 {
                least[axis] = if place[axis] < least[axis] { place[axis] } else { least[axis] };
                most[axis] = if place[axis] > most[axis] { place[axis] } else { most[axis] };
            }
        }
        let extent = (0..3).map(|axis| most[axis] - least[axis]).fold(0.0, f64::max);
        let side = reach.max(extent / f64::from(1 << (BITS - 1))).max(f64::MIN_POSITIVE);
        let cubes = |image: &Image, axis: usize| (image.place[axis] - least[axis]) / side;
        // Numbers start at 1, so that each cube has one on either side.
        let number = |image, axis| u64::from(cubes(image, axis) as u32) + 1;
        let key = |image| (0..3).fold(0, |key, axis| key << BITS | number(image, axis));
        let mut keys: Vec<(u64, u32)> = images.iter().map(key).zip(0..).collect();
        keys.sort_unstable_by_key(|&(key, _)| key);

        let sorted = || keys.iter().map(|&(_, at)| &images[at as usize]);
        let start_of = |key: u64| keys.partition_point(|&(other, _)| other < key) as u32;
        let (mut homes, mut around, mut candidates, mut last) = (vec![[0; 2]; points], Vec::new(), 0, None);
        for (at, image) in sorted().enumerate().filter(|(_, image)| image.is_home) {
            let key = keys[at].0;
            if last.replace(key) != Some(key) {
                let corner = key - (1 << (2 * BITS) | 1 << BITS | 1);
                let firsts =
                    [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|row| corner + ((row / 3) << (2 * BITS) | (row % 3) << BITS));
                around.push(firsts.map(|first| start_of(first)..start_of(first + 3)));
            }
            homes[image.tag.point as usize] = [at as u32, around.len() as u32 - 1];
            candidates += around[around.len() - 1].iter().map(Range::len).sum::<usize>();
        }
        let places =
            [0, 1, 2].map(|axis| sorted().map(|image| cubes(image, axis) as f32).chain([0.0; LANES]).collect());
        let error = 4.0 * f64::from(f32::EPSILON) * (extent + side);
        Self { tags: sorted().map(|image| image.tag).collect(), places, side, error, homes, around, candidates }
    }
}
