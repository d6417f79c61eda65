//! The `y`, `ally` and `ty` files: one one-hot row per node.

use crate::pickle::{Array, Pickle};

pub(super) struct OneHot {
    pub classes: usize,
    pub of_row: Vec<u32>,
}

pub(super) fn parse(bytes: &[u8]) -> Result<OneHot, String> {
    let pickle = Pickle::parse(bytes)?;
    let Array { shape: [rows, classes], values } = pickle.array::<i32, 2>(pickle.root)?;
    // With one dimension zero, the file's size would not bound the other.
    if values.is_empty() {
        return Err(format!("it holds no labels: its shape is [{rows}, {classes}]"));
    }
    let of_row = values
        .chunks_exact(classes)
        .enumerate()
        .map(|(row, flags)| hot_column(flags).ok_or_else(|| format!("row {row} is not one-hot")))
        .collect::<Result<_, _>>()?;
    Ok(OneHot { classes, of_row })
}

fn hot_column(flags: &[i32]) -> Option<u32> {
    let mut set = (0..).zip(flags).filter(|&(_, &flag)| flag != 0);
    match (set.next(), set.next()) {
        (Some((column, 1)), None) => Some(column),
        _ => None,
    }
}
