//! What a search is given, and why it may refuse that.

/// A place, or a way from one to another.
pub type Vector = [f64; 3];

/// The most copies of points within reach of their cells.
pub const MAX_IMAGES: usize = 1 << 26;

/// The most pairs that are measured. About a sixth of them become edges.
pub const MAX_CANDIDATES: usize = i32::MAX as usize - 1;

/// The most cells from a point to the origin. The difference of two such counts is exact in f32.
pub const MAX_SHIFT: i32 = 1 << 23;

/// Points in a cell.
#[derive(Clone, Copy, Debug)]
pub struct Cloud<'a> {
    /// They may lie outside it.
    pub points: &'a [Vector],
    /// Its three vectors.
    pub cell: [Vector; 3],
    /// Along which of those it repeats.
    pub periodic: [bool; 3],
}

/// Why a cloud cannot be searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Its periodic vectors are not independent.
    Flat,
    /// It passes [`MAX_SHIFT`].
    Far,
    /// With the clouds before it, it passes [`MAX_IMAGES`].
    Images,
    /// With the clouds before it, it passes [`MAX_CANDIDATES`].
    Candidates,
}
