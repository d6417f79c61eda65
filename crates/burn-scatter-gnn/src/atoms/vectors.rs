//! Features that are vectors in space, as `[3 · atoms, F]` with an atom's three axes in a row.
//!
//! A linear map then takes them as it does any rows, and each step between atoms and axes is one gather or one sum.

use burn::tensor::{Device, Shape, Tensor};
use burn_scatter::{Combine, Edges, Reduce, Result, Segments};

use crate::graphs::picking;

#[derive(Debug)]
pub struct Axes {
    of_atoms: Segments,
    of_edges: Segments,
    /// From each edge to each axis of its receiver.
    spokes: Edges,
    /// The place of each spoke among the edges' coordinates.
    coordinates: Segments,
}

/// The directions of the edges, in the order of the spokes.
#[derive(Clone)]
pub struct Directions(Tensor<1>);

/// Segments of three rows each.
pub fn triples(count: usize, device: &Device) -> Result<Segments> {
    Segments::from_offsets(&Vec::from_iter((0..=count).map(|at| 3 * at)), device)
}

impl Axes {
    /// For edges that are sorted by receiver.
    pub fn new(offsets: &[usize], device: &Device) -> Result<Self> {
        let (atoms, edges) = (offsets.len() - 1, offsets[offsets.len() - 1]);
        let (mut starts, mut senders, mut coordinates) = (vec![0], Vec::new(), Vec::new());
        for (bounds, axis) in offsets.windows(2).flat_map(|bounds| std::iter::repeat(bounds).zip(0..3)) {
            senders.extend(bounds[0] as u32..bounds[1] as u32);
            coordinates.extend((bounds[0]..bounds[1]).map(|edge| 3 * edge as u32 + axis));
            starts.push(senders.len());
        }
        Ok(Self {
            of_atoms: triples(atoms, device)?,
            of_edges: triples(edges, device)?,
            spokes: Edges::from_offsets(&starts, &senders, edges, device)?,
            coordinates: picking(&coordinates, 3 * edges, device)?,
        })
    }

    /// From unit vectors of `[edges, 3]`.
    pub fn directions(&self, units: Tensor<2>) -> Result<Directions> {
        self.coordinates.select(units.reshape(Shape::new([self.coordinates.len()])), 0).map(Directions)
    }

    /// Each vector times its number in `[atoms, F]`.
    pub fn scale(&self, vectors: Tensor<2>, factors: Tensor<2>) -> Result<Tensor<2>> {
        Ok(self.of_atoms.select(factors, 0)? * vectors)
    }

    /// The inner products, `[atoms, F]`.
    pub fn dot(&self, left: Tensor<2>, right: Tensor<2>) -> Result<Tensor<2>> {
        self.of_atoms.reduce(left * right, 0, Reduce::Sum)
    }

    /// For each atom, the sum over its edges of their direction times their `lengths`, which are `[edges, F]`.
    pub fn along_edges(&self, lengths: Tensor<2>, directions: &Directions) -> Result<Tensor<2>> {
        self.spokes.propagate_weighted(lengths, directions.0.clone(), Reduce::Sum)
    }

    /// For each atom, the sum over its edges of the sender's vectors times the edge's `filters`, which are
    /// `[edges, F]`.
    pub fn propagate(&self, edges: &Edges, vectors: Tensor<2>, filters: Tensor<2>) -> Result<Tensor<2>> {
        let (shape, by_owner) = (vectors.shape(), |rows: Tensor<2>| {
            let [count, width] = rows.dims();
            rows.reshape::<2, _>(Shape::new([count / 3, 3 * width]))
        });
        let filters = by_owner(self.of_edges.select(filters, 0)?);
        Ok(edges.propagate_with(by_owner(vectors), filters, Combine::Mul, Reduce::Sum)?.reshape(shape))
    }
}
