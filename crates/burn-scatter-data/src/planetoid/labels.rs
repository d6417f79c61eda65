//! The `y`, `ally` and `ty` files: one one-hot row per node.

use crate::pickle::{I32, Pickle};

/// The class of each row, and the number of classes.
pub(super) fn parse(bytes: &[u8]) -> Result<(Vec<u32>, usize), String> {
    let pickle = Pickle::parse(bytes)?;
    let (values, [rows, classes]) = pickle.array(pickle.root, I32)?;
    // With one dimension zero, the file's size would not bound the other.
    if values.is_empty() {
        return Err(format!("it holds no labels: its shape is [{rows}, {classes}]"));
    }
    let of_row = values
        .chunks_exact(classes)
        .enumerate()
        .map(|(row, flags)| hot_column(flags).ok_or_else(|| format!("row {row} is not one-hot")))
        .collect::<Result<_, _>>()?;
    Ok((of_row, classes))
}

fn hot_column(flags: &[i32]) -> Option<u32> {
    let mut set = (0..).zip(flags).filter(|&(_, &flag)| flag != 0);
    match (set.next(), set.next()) {
        (Some((column, 1)), None) => Some(column),
        _ => None,
    }
}
