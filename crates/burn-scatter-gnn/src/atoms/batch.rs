//! Molecules and crystals on a device, with their pairs of neighbours.

use std::sync::{Arc, OnceLock};

use burn::tensor::{DType, Device, Shape, Tensor, TensorData};
use burn_scatter::{Cells, Edges, Result, Segments, periodic_radius_graph};

use super::vectors::Axes;
use crate::arguments::{Argument, read};
use crate::graphs::picking;

/// The atomic numbers, with 0 for an atom of no element.
pub(super) const ELEMENTS: usize = 119;

const STRUCTURES: Argument = Argument { operation: "Atoms::new", name: "structures" };

type Vector = [f64; 3];

/// A molecule or a crystal in main memory.
#[derive(Clone, Copy, Debug)]
pub struct Structure<'a> {
    /// The atomic number of each atom.
    pub elements: &'a [u8],
    /// The position of each atom. It may lie outside the cell.
    pub positions: &'a [Vector],
    /// The cell's three vectors.
    pub cell: [Vector; 3],
    /// Whether the structure repeats along each of the cell's vectors.
    pub periodic: [bool; 3],
}

impl<'a> Structure<'a> {
    /// A structure that does not repeat.
    pub fn molecule(elements: &'a [u8], positions: &'a [Vector]) -> Self {
        Self { elements, positions, cell: [[0.0; 3]; 3], periodic: [false; 3] }
    }

    /// 0 for a structure that has no stress.
    fn inverse_volume(&self) -> f64 {
        let [a, b, c] = self.cell;
        let term = |at: usize| a[at] * (b[(at + 1) % 3] * c[(at + 2) % 3] - b[(at + 2) % 3] * c[(at + 1) % 3]);
        let volume = (0..3).map(term).sum::<f64>().abs();
        if volume > 0.0 && self.periodic.contains(&true) { volume.recip() } else { 0.0 }
    }
}

/// A batch of structures on a device, with an edge for each pair of atoms within a cutoff. It is the input of a
/// [`Potential`](crate::Potential), whose documentation has an example.
///
/// It is cheap to clone. Its tensors have the device's default float type.
#[derive(Clone, Debug)]
pub struct Atoms {
    fixed: Arc<Fixed>,
    shift: Option<Shift>,
}

/// A change of the geometry, which is linear in both parts.
#[derive(Clone, Debug)]
pub(super) struct Shift {
    /// `[atoms, 3]`
    pub moves: Tensor<2>,
    /// `[structures, 9]`, if any has a stress.
    pub strains: Option<Tensor<2>>,
}

#[derive(Debug)]
struct Fixed {
    cutoff: f64,
    elements: Segments,
    structures: Segments,
    edges: Edges,
    /// Where each atom's edges start, and where the last's end.
    offsets: Vec<usize>,
    positions: Tensor<2>,
    displacements: Tensor<2>,
    cells: Tensor<2>,
    crystals: Option<Crystals>,
    axes: OnceLock<Result<Axes>>,
}

#[derive(Debug)]
struct Crystals {
    /// `[structures, 1]`
    inverse_volumes: Tensor<2>,
    /// The structure of each edge, and of each vector of a cell.
    of_edges: Segments,
    of_vectors: Segments,
}

impl Atoms {
    /// Finds the neighbours on the host, in f64, and moves the structures to `device`.
    ///
    /// # Errors
    ///
    /// - [`periodic_radius_graph`] returns an error.
    /// - The cutoff is not positive and finite.
    /// - There are no structures, or a structure has no atoms.
    /// - A structure has different numbers of elements and positions.
    /// - An atomic number is above 118.
    /// - Two atoms have the same position.
    /// - The device's default float type is f16 or bf16.
    pub fn new(structures: &[Structure], cutoff: f64, device: &Device) -> Result<Self> {
        let (device, argument) = (&device.clone().without_autodiff(), |name| Argument { name, ..STRUCTURES });
        let dtype = DType::from(device.settings().float_dtype);
        if dtype != DType::F64 {
            argument("device").check_dtype(dtype, DType::F32, "a default device, since forces need f32 or f64")?;
        }
        if !(cutoff > 0.0 && cutoff.is_finite()) {
            return Err(argument("cutoff").value_error(cutoff.to_string(), "a finite distance above 0"));
        }
        let firsts = first_atoms(structures)?;
        let Pairs { offsets, senders, displacements } = Pairs::find(structures, &firsts, cutoff)?;
        let elements = Vec::from_iter(structures.iter().flat_map(|it| it.elements).map(|&number| u32::from(number)));
        let inverse_volumes = Vec::from_iter(structures.iter().map(Structure::inverse_volume));
        let crystals = inverse_volumes.iter().any(|&inverse| inverse > 0.0).then(|| {
            Result::<_>::Ok(Crystals {
                inverse_volumes: rows(inverse_volumes, 1, (device, dtype)),
                of_edges: Segments::from_offsets(&Vec::from_iter(firsts.iter().map(|&atom| offsets[atom])), device)?,
                of_vectors: super::vectors::triples(structures.len(), device)?,
            })
        });
        let fixed = Fixed {
            cutoff,
            elements: picking(&elements, ELEMENTS, device)?,
            structures: Segments::from_offsets(&firsts, device)?,
            edges: Edges::from_offsets(&offsets, &senders, elements.len(), device)?,
            positions: rows(positions(structures), 3, (device, dtype)),
            displacements: rows(displacements, 3, (device, dtype)),
            cells: rows(cells(structures), 3, (device, dtype)),
            crystals: crystals.transpose()?,
            offsets,
            axes: OnceLock::new(),
        };
        Ok(Self { fixed: fixed.into(), shift: None })
    }

    /// The distance within which atoms have an edge.
    pub fn cutoff(&self) -> f64 {
        self.fixed.cutoff
    }

    /// The atomic number of each atom. Call `select` on it to look up each atom's row in a table of 119 rows.
    pub fn elements(&self) -> &Segments {
        &self.fixed.elements
    }

    /// The structure that each atom belongs to. Call `reduce` on it to sum the atoms' energies.
    pub fn structures(&self) -> &Segments {
        &self.fixed.structures
    }

    /// The edges, in both directions, between all atoms within the cutoff, including periodic images.
    pub fn edges(&self) -> &Edges {
        &self.fixed.edges
    }

    /// The vector from each edge's receiver to its sender, of shape `[edges, 3]`. Prefer it to differences of
    /// positions, which lose precision far from the origin.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn displacements(&self) -> Result<Tensor<2>> {
        let (edges, ways) = (self.edges(), self.fixed.displacements.clone());
        let Some(Shift { moves, .. }) = &self.shift else { return Ok(ways) };
        let sent = edges.senders().select(moves.clone(), 0)?;
        if edges.is_empty() {
            return Ok(sent);
        }
        Ok(sent - edges.receivers().select(moves.clone(), 0)? + self.strained(ways, |crystals| &crystals.of_edges)?)
    }

    /// The position of each atom, of shape `[atoms, 3]`.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn positions(&self) -> Result<Tensor<2>> {
        let positions = self.strained(self.fixed.positions.clone(), |_| self.structures())?;
        Ok(self.shift.iter().fold(positions, |positions, shift| shift.moves.clone() + positions))
    }

    /// `[structures, 3, 3]`: the vectors of each cell.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn cells(&self) -> Result<Tensor<3>> {
        let vectors = self.strained(self.fixed.cells.clone(), |crystals| &crystals.of_vectors)?;
        Ok(vectors.reshape(Shape::new([self.structures().num_slots(), 3, 3])))
    }

    /// `vector + vector · strain` for vectors that belong to structures.
    fn strained<'a>(&'a self, vectors: Tensor<2>, owners: impl Fn(&'a Crystals) -> &'a Segments) -> Result<Tensor<2>> {
        let strains = self.shift.as_ref().and_then(|shift| shift.strains.clone());
        let Some((strains, crystals)) = strains.zip(self.fixed.crystals.as_ref()) else { return Ok(vectors) };
        let count = vectors.dims()[0];
        let strains: Tensor<3> = owners(crystals).select(strains, 0)?.reshape(Shape::new([count, 3, 3]));
        Ok((strains * vectors.clone().unsqueeze_dim(2)).sum_dim(1).reshape(Shape::new([count, 3])) + vectors)
    }

    pub(super) fn shifted(&self, shift: Shift) -> Self {
        Self { fixed: self.fixed.clone(), shift: Some(shift) }
    }

    pub(super) fn dtype(&self) -> DType {
        self.fixed.positions.dtype()
    }

    pub(super) fn inverse_volumes(&self) -> Option<Tensor<2>> {
        self.fixed.crystals.as_ref().map(|crystals| crystals.inverse_volumes.clone())
    }

    pub(super) fn axes(&self) -> Result<&Axes> {
        let Fixed { axes, offsets, edges, .. } = &*self.fixed;
        axes.get_or_init(|| Axes::new(offsets, &edges.device())).as_ref().map_err(Clone::clone)
    }
}

/// Where each structure's atoms start, and where the last's end.
fn first_atoms(structures: &[Structure]) -> Result<Vec<usize>> {
    let mut firsts = vec![0];
    for (at, Structure { elements, positions, .. }) in structures.iter().enumerate() {
        if elements.is_empty() || elements.len() != positions.len() {
            let found = format!(
                "a list in which structure {at} has {} elements and {} positions",
                elements.len(),
                positions.len()
            );
            return Err(STRUCTURES.value_error(found, "one of each for every atom, and at least one atom"));
        }
        if let Some(number) = elements.iter().find(|&&number| usize::from(number) >= ELEMENTS) {
            return Err(STRUCTURES.value_error(
                format!("a list in which structure {at} has element {number}"),
                "atomic numbers up to 118",
            ));
        }
        firsts.push(firsts[at] + elements.len());
    }
    if structures.is_empty() { Err(STRUCTURES.value_error("empty", "at least one structure")) } else { Ok(firsts) }
}

/// The edges by receiver, in main memory.
struct Pairs {
    offsets: Vec<usize>,
    senders: Vec<u32>,
    displacements: Vec<f64>,
}

impl Pairs {
    fn find(structures: &[Structure], firsts: &[usize], cutoff: f64) -> Result<Self> {
        let (host, operation) = ((&Device::flex(), DType::F64), STRUCTURES.operation);
        let owners = structures.iter().enumerate().flat_map(|(at, it)| std::iter::repeat_n(at, it.elements.len()));
        let (owners, places) = (Vec::from_iter(owners), positions(structures));
        let cells = Cells::from(rows(cells(structures), 3, host).reshape::<3, _>([structures.len(), 3, 3]));
        let cells = cells.each_periodic_along(structures.iter().map(|it| it.periodic));
        let graph = periodic_radius_graph((rows(places.clone(), 3, host), &owners[..]), cells, cutoff)?;
        let (senders, shifts) = (
            read::<_, _, u32>(operation, graph.edges.senders().index())?,
            read::<_, _, f64>(operation, graph.shifts())?,
        );
        let (mut offsets, mut displacements) = (vec![0], Vec::with_capacity(shifts.len()));
        for (receiver, count) in read::<_, _, u32>(operation, graph.edges.receivers().counts())?.into_iter().enumerate()
        {
            let (edges, owner) = (offsets[receiver]..offsets[receiver] + count as usize, owners[receiver]);
            offsets.push(edges.end);
            for (sender, shift) in edges.map(|edge| (senders[edge] as usize, &shifts[3 * edge..])) {
                let moved = |axis: usize| (0..3).map(|at| shift[at] * structures[owner].cell[at][axis]).sum::<f64>();
                let way = [0, 1, 2].map(|axis| places[3 * sender + axis] - places[3 * receiver + axis] + moved(axis));
                if way.iter().all(|part| part.abs() < 1e-9 * cutoff) {
                    let [one, other] = [receiver, sender].map(|atom| atom - firsts[owner]);
                    let found =
                        format!("a list in which structure {owner} has atoms {one} and {other} at the same position");
                    return Err(STRUCTURES.value_error(found, "distinct positions, including periodic images"));
                }
                displacements.extend(way);
            }
        }
        Ok(Self { offsets, senders, displacements })
    }
}

fn positions(structures: &[Structure]) -> Vec<f64> {
    structures.iter().flat_map(|it| it.positions.as_flattened()).copied().collect()
}

fn cells(structures: &[Structure]) -> Vec<f64> {
    structures.iter().flat_map(|it| it.cell.as_flattened()).copied().collect()
}

fn rows(values: Vec<f64>, width: usize, (device, dtype): (&Device, DType)) -> Tensor<2> {
    let shape = [values.len() / width, width];
    Tensor::from_data(TensorData::new(values, shape).convert_dtype(dtype), (device, dtype))
}
