//! kiddo's nearest-neighbour search, for `comparison/peers/nearest.py` to call.

use std::slice;

use kiddo::{ImmutableKdTree, SquaredEuclidean};

/// Builds a tree of `y`, and writes the nearest row of it for each row of `x`.
///
/// # Safety
///
/// `x` and `out` must hold `queries` elements, and `y` must hold `points`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nearest(x: *const [f32; 3], queries: usize, y: *const [f32; 3], points: usize, out: *mut u32) {
    // SAFETY: the caller vouches for the lengths.
    let (x, y, out) = unsafe {
        (slice::from_raw_parts(x, queries), slice::from_raw_parts(y, points), slice::from_raw_parts_mut(out, queries))
    };
    let tree = ImmutableKdTree::<f32, 3>::new_from_slice(y).expect("the points make a tree");
    let found = tree.query_batch(x).nearest_one::<SquaredEuclidean<f32>>().execute();
    out.iter_mut().zip(found.iter()).for_each(|(out, neighbor)| *out = neighbor.item);
}
