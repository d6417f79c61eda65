//! Indices and labels.

/// Pads the list of touched slots.
pub const NO_SLOT: u32 = u32::MAX;

/// The normalised label of a masked row.
pub const MASKED_LABEL: i32 = -1;

/// The normalised label of a row whose label is neither masked nor a class.
pub const INVALID_LABEL: i32 = -2;

/// How an index addresses the rows of a source.
#[derive(Clone, Copy, Debug)]
pub struct IndexLayout<'a> {
    /// The dims of the source that make up its rows.
    pub rows: &'a [usize],
    /// The same dims of the index: equal to those of the source, or 1.
    pub index: &'a [usize],
    /// The dim that the index runs along.
    pub dim: usize,
    /// The length of the output along `dim`.
    pub size: usize,
}
