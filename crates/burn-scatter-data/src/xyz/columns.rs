//! The columns of the atoms' lines, which `Properties` lists. An error is the cause for a message.

use super::elements::{atomic_number, element_symbol};
use super::frame::Frame;
use super::numbers::number;
use crate::error::quoted;

/// Those of a plain XYZ file.
const PLAIN: &str = "species:S:1:pos:R:3";

/// One or more columns under one name.
pub(super) struct Property<'a> {
    pub name: &'a str,
    pub width: usize,
    first_column: usize,
}

pub(super) struct Properties<'a> {
    pub list: Vec<Property<'a>>,
    width: usize,
    is_declared: bool,
}

impl<'a> Properties<'a> {
    pub fn parse(declared: Option<&'a str>) -> Result<Self, String> {
        let text = declared.unwrap_or(PLAIN);
        let malformed = || format!("Properties is {}; expected names, types and widths, as in {PLAIN}", quoted(text));
        let fields = Vec::from_iter(text.split(':').map(str::trim));
        let (triples, []) = fields.as_chunks() else { return Err(malformed()) };
        let (mut list, mut first_column) = (Vec::new(), 0_usize);
        for &[name, kind, width] in triples {
            let is_known = ["S", "R", "I", "L"].iter().any(|known| known.eq_ignore_ascii_case(kind));
            let width = width.parse().ok().filter(|_| is_known).ok_or_else(malformed)?;
            list.push(Property { name, width, first_column });
            first_column = first_column.checked_add(width).ok_or_else(malformed)?;
        }
        Ok(Self { list, width: first_column, is_declared: declared.is_some() })
    }

    /// The first column of the property that has one of these names, in any letter case.
    fn find(&self, names: &[&str], width: usize) -> Result<Option<usize>, String> {
        let mut found = self.list.iter().filter(|it| names.iter().any(|name| name.eq_ignore_ascii_case(it.name)));
        match (found.next(), found.next()) {
            (Some(a), Some(b)) => Err(format!("Properties has both {} and {}", quoted(a.name), quoted(b.name))),
            (Some(it), None) if it.width != width => {
                Err(format!("Properties gives {} {} columns; expected {width}", quoted(it.name), it.width))
            }
            (it, _) => Ok(it.map(|it| it.first_column)),
        }
    }

    /// `forces` is the name of the property to read them from, if it is there.
    pub fn columns(&self, forces: Option<&str>) -> Result<Columns, String> {
        let (symbol, number) = (self.find(&["species", "symbols"], 1)?, self.find(&["Z", "numbers"], 1)?);
        if symbol.or(number).is_none() {
            return Err("Properties has neither species:S:1 nor Z:I:1".into());
        }
        let position = self.find(&["pos", "positions"], 3)?.ok_or("Properties lacks pos:R:3")?;
        let force = self.find(forces.as_slice(), 3)?;
        Ok(Columns { symbol, number, position, force, width: self.width, is_declared: self.is_declared })
    }
}

/// Where the values are in an atom's line.
pub(super) struct Columns {
    symbol: Option<usize>,
    number: Option<usize>,
    position: usize,
    pub force: Option<usize>,
    width: usize,
    /// Otherwise a line may have more columns, as in many plain XYZ files.
    is_declared: bool,
}

impl Columns {
    /// Adds the atom with these `cells` to a frame.
    pub fn push_atom(&self, cells: &[&str], frame: &mut Frame) -> Result<(), String> {
        if cells.len() < self.width || (self.is_declared && cells.len() > self.width) {
            return Err(format!("expected {} columns, but found {}", self.width, cells.len()));
        }
        let vector = |at: usize| Ok::<_, String>([number(cells[at])?, number(cells[at + 1])?, number(cells[at + 2])?]);
        frame.elements.push(self.element(cells)?);
        frame.positions.push(vector(self.position)?);
        if let Some((at, forces)) = self.force.zip(frame.forces.as_mut()) {
            forces.push(vector(at)?);
        }
        Ok(())
    }

    fn element(&self, cells: &[&str]) -> Result<u8, String> {
        let symbol = self.symbol.map_or("", |at| cells[at].trim_matches('"'));
        match (self.number.map(|at| cells[at]), atomic_number(symbol)) {
            (None, Some(element)) => Ok(element),
            // LAMMPS writes the numbers of its atom types here, which would pass for hydrogen and helium.
            (None, None) if symbol.parse::<u8>().is_ok() => Err(format!(
                "{} is not the symbol of an element. If it is an atomic number, put Properties=Z:I:1:pos:R:3 in each \
                 frame's second line",
                quoted(symbol)
            )),
            (None, None) => Err(format!("{} is not the symbol of an element", quoted(symbol))),
            (Some(text), of_symbol) => match text.parse().ok().filter(|&number| element_symbol(number).is_some()) {
                Some(element) if of_symbol.is_none_or(|other| other == element) => Ok(element),
                Some(element) => Err(format!("the atomic number of {symbol} is not {element}")),
                None => Err(format!("{} is not an atomic number from 1 to 118", quoted(text))),
            },
        }
    }
}
