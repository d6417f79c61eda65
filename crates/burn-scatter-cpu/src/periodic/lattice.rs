//! The translations of a periodic cell.

use super::cloud::{Cloud, Refusal, Vector};

#[inline(always)]
pub fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// `a + factor · b`.
pub fn step(a: Vector, factor: f64, b: Vector) -> Vector {
    [a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]]
}

/// One of the vectors that span a lattice.
#[derive(Clone, Copy)]
pub struct Axis {
    vector: Vector,
    /// The vector in whole multiples of the cell's.
    pub shift: Vector,
    /// A point's dot product with this counts the vector's lengths to it.
    pub dual: Vector,
}

impl Axis {
    fn plus(self, factor: f64, other: Self) -> Self {
        Self { vector: step(self.vector, factor, other.vector), shift: step(self.shift, factor, other.shift), ..self }
    }
}

/// Short vectors that span the periodic ones. With those of a skewed cell, most images would be far out of reach.
pub fn axes(cell: [Vector; 3], periodic: [bool; 3]) -> Result<Vec<Axis>, Refusal> {
    /// The least sine between a vector and the others' plane.
    const FLATTEST: f64 = 1e-9;
    let given = |at: usize| Axis { vector: cell[at], shift: [0, 1, 2].map(|to| f64::from(to == at)), dual: [0.0; 3] };
    let mut axes: Vec<_> = (0..3).filter(|&at| periodic[at]).map(given).collect();
    let squared = |vector: Vector| dot(vector, vector);
    if !(0..axes.len()).all(|at| squared(height(&axes, at)) > FLATTEST * FLATTEST * squared(axes[at].vector)) {
        return Err(Refusal::Flat);
    }
    while (0..axes.len()).any(|at| shorten(&mut axes, at)) {}
    for at in 0..axes.len() {
        let height = height(&axes, at);
        axes[at].dual = height.map(|part| part / squared(height));
    }
    Ok(axes)
}

/// The part of a vector that is at right angles to the others.
fn height(axes: &[Axis], at: usize) -> Vector {
    let reject = |vector, from: &Vector| step(vector, -dot(vector, *from) / dot(*from, *from), *from);
    let mut normals = Vec::new();
    for other in (1..=axes.len()).map(|ahead| axes[(at + ahead) % axes.len()]) {
        normals.push(normals.iter().fold(other.vector, reject));
    }
    normals[axes.len() - 1]
}

/// Takes whole multiples of another vector, or of the sum or difference of two, off this one if that shortens it.
fn shorten(axes: &mut [Axis], at: usize) -> bool {
    let mut moves: Vec<_> = (1..axes.len()).map(|ahead| axes[(at + ahead) % axes.len()]).collect();
    if let [a, b] = moves[..] {
        moves.extend([a.plus(1.0, b), a.plus(-1.0, b)]);
    }
    let (own, squared) = (axes[at], |axis: &Axis| dot(axis.vector, axis.vector));
    let moved = moves.iter().map(|by| own.plus(-(dot(own.vector, by.vector) / squared(by)).round(), *by));
    let shorter = moved.filter(|moved| squared(moved) < 0.999 * squared(&own));
    shorter.min_by(|a, b| squared(a).total_cmp(&squared(b))).map(|shortest| axes[at] = shortest).is_some()
}

impl Cloud<'_> {
    pub(super) fn shifted(&self, place: Vector, shift: [i32; 3]) -> Vector {
        (0..3).fold(place, |place, axis| step(place, shift[axis].into(), self.cell[axis]))
    }
}
