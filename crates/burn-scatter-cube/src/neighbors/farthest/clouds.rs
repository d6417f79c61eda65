//! What the kernels share: the table of clouds, and the gaps.

use crate::prelude::*;

/// The columns of the table of clouds. Their rows and their places in the output are ranges.
pub const FIRST_ROW: usize = 0;
pub const END_ROW: usize = 1;
pub const FIRST_PICK: usize = 2;
pub const PICKS: usize = 3;
pub const START: usize = 4;
/// The picks that all gaps allow for, and those that are made.
pub const APPLIED: usize = 5;
pub const MADE: usize = 6;
pub const COLUMNS: usize = 7;

/// The gap of `row` if `pick` were the only pick. That is −1 for the pick, so that it loses even to its duplicates.
#[cube]
pub fn gap_from<F: Numeric>(x: &[F], width: usize, row: usize, pick: usize) -> F {
    let mut gap = F::from_int(0);
    for coordinate in 0..width {
        let difference = x[row * width + coordinate] - x[pick * width + coordinate];
        gap += difference * difference;
    }
    select(row == pick, F::from_int(-1), gap)
}

/// The wider gap wins, and then the lower row. A gap of −2 stands for no row.
#[cube]
pub fn beats<F: Numeric>(gap: F, row: u32, other_gap: F, other_row: u32) -> bool {
    gap > other_gap || (gap == other_gap && row < other_row)
}
