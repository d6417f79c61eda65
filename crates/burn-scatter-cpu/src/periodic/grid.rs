//! Images sorted into cubes as wide as the search reaches. Empty cubes take no memory.

use std::ops::Range;

use super::images::{Image, Tag};

/// The bits of a cube's number along one axis.
const BITS: u32 = 21;

/// The images that are measured at once.
pub const LANES: usize = 8;

pub struct Grid {
    /// The images by cube, so that three cubes in a row hold one run.
    pub tags: Vec<Tag>,
    /// Their coordinates, axis by axis, and a last block of zeros.
    pub places: [Vec<f64>; 3],
    /// For each point, where its home image is, and its entry in `around`.
    pub homes: Vec<[u32; 2]>,
    /// The runs of images in the 27 cubes around one.
    pub around: Vec<[Range<u32>; 9]>,
    /// How many pairs of a point and an image in those runs there are.
    pub candidates: usize,
}

impl Grid {
    pub fn new(images: &[Image], points: usize, reach: f64) -> Self {
        let along = |axis: usize| images.iter().map(move |image| image.place[axis]);
        let least = [0, 1, 2].map(|axis| along(axis).fold(f64::INFINITY, f64::min));
        let extent = (0..3).flat_map(|axis| along(axis).map(move |place| place - least[axis])).fold(0.0, f64::max);
        let side = reach.max(extent / f64::from(1 << (BITS - 1))).max(f64::MIN_POSITIVE);
        // Numbers start at 1, so that each cube has one on either side.
        let number = |image: &Image, axis: usize| ((image.place[axis] - least[axis]) / side) as u64 + 1;
        let key = |image| (0..3).fold(0, |key, axis| key << BITS | number(image, axis));
        let mut keys: Vec<(u64, u32)> = images.iter().map(key).zip(0..).collect();
        keys.sort_unstable();

        let images: Vec<_> = keys.iter().map(|&(_, at)| images[at as usize]).collect();
        let start_of = |key: u64| keys.partition_point(|&(other, _)| other < key) as u32;
        let (mut homes, mut around, mut candidates, mut last) = (vec![[0; 2]; points], Vec::new(), 0, None);
        for (at, image) in images.iter().enumerate().filter(|(_, image)| image.is_home) {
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
        let places = [0, 1, 2].map(|axis| images.iter().map(|image| image.place[axis]).chain([0.0; LANES]).collect());
        Self { tags: images.iter().map(|image| image.tag).collect(), places, homes, around, candidates }
    }
}
