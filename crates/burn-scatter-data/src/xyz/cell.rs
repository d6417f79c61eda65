//! A frame's cell and its stress. An error is the cause for a message.

use std::array::from_fn;

use super::comment::{Comment, Pair, truth};
use super::numbers::items;
use crate::error::quoted;

pub(super) type Matrix = [[f64; 3]; 3];

/// Lattice vectors that span less than this share of the product of their lengths count as dependent.
const FLATTEST: f64 = 1e-9;

/// The lattice vectors, and whether each is periodic.
pub(super) fn read_cell(comment: &Comment) -> Result<(Option<Matrix>, [bool; 3]), String> {
    let cell = comment.get("Lattice")?.map(|pair| pair.numbers(&[9, 3])).transpose()?.map(|numbers| matrix(&numbers));
    let periodic = match comment.get("pbc")? {
        None => [cell.is_some(); 3],
        Some(Pair { value, .. }) => match items(value).map(truth).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[all]) => [all; 3],
            Some(&[a, b, c]) => [a, b, c],
            _ => return Err(format!("pbc is {}; expected three of T and F, such as \"T T F\"", quoted(value))),
        },
    };
    match cell {
        None if periodic.contains(&true) => Err("pbc says that the frame is periodic, but it has no Lattice".into()),
        Some(cell) if measure(&cell, periodic).is_none() => {
            Err("the periodic vectors of Lattice are zero or linearly dependent. A molecule has pbc=\"F F F\"".into())
        }
        _ => Ok((cell, periodic)),
    }
}

/// The stress that a pair gives. A virial gives none unless the cell has a volume.
pub(super) fn read_stress(pair: Pair, cell: Option<Matrix>) -> Result<Option<Matrix>, String> {
    let given = matrix(&pair.numbers(&[9, 6])?);
    if !pair.key.to_ascii_lowercase().contains("virial") {
        return Ok(Some(given));
    }
    let volume = cell.and_then(|cell| measure(&cell, [true; 3]));
    Ok(volume.map(|volume| given.map(|row| row.map(|value| -value / volume))))
}

/// Whether two stresses differ by no more than the rounding of a file's numbers.
pub(super) fn agree(a: &Matrix, b: &Matrix) -> bool {
    let largest = a.as_flattened().iter().fold(0.0, |largest, value| value.abs().max(largest));
    a.as_flattened().iter().zip(b.as_flattened()).all(|(a, b)| (a - b).abs() <= 1e-6 + 0.01 * largest)
}

/// From its diagonal, from Voigt's order, or row by row.
fn matrix(numbers: &[f64]) -> Matrix {
    match *numbers {
        [xx, yy, zz] => [[xx, 0.0, 0.0], [0.0, yy, 0.0], [0.0, 0.0, zz]],
        [xx, yy, zz, yz, xz, xy] => [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]],
        _ => from_fn(|row| from_fn(|column| numbers[3 * row + column])),
    }
}

/// The length, area or volume that the `chosen` vectors span, unless they are dependent.
fn measure(cell: &Matrix, chosen: [bool; 3]) -> Option<f64> {
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let cross =
        |a: [f64; 3], b: [f64; 3]| from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
    let length = |a| dot(a, a).sqrt();
    let vectors = Vec::from_iter((0..3).filter(|&axis| chosen[axis]).map(|axis| cell[axis]));
    let box_measure: f64 = vectors.iter().copied().map(length).product();
    let measure = match vectors[..] {
        [a, b, c] => dot(cross(a, b), c).abs(),
        [a, b] => length(cross(a, b)),
        _ => box_measure,
    };
    (measure > FLATTEST * box_measure).then_some(measure)
}
