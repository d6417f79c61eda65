//! One arrangement of atoms.

/// A molecule or a crystal, as [`read_xyz`](crate::read_xyz) returns it. All numbers are in the file's own units.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// Each atom's atomic number, from 1 to 118. There is at least one atom.
    pub elements: Vec<u8>,
    /// Each atom's position. It may lie outside the cell.
    pub positions: Vec<[f64; 3]>,
    /// The lattice vectors, one in each row. A frame may have a cell without being periodic.
    pub cell: Option<[[f64; 3]; 3]>,
    /// Whether the atoms repeat along each lattice vector. The vectors along which they do are linearly independent.
    pub periodic: [bool; 3],
    /// The energy of the whole frame.
    pub energy: Option<f64>,
    /// The force on each atom.
    pub forces: Option<Vec<[f64; 3]>>,
    /// The derivative of the energy by the strain, divided by the cell's volume. This is ASE's sign.
    pub stress: Option<[[f64; 3]; 3]>,
    /// The frame's first line in its file, counted from 1.
    pub line: usize,
}
