//! Reads a file frame by frame.

use std::path::Path;

use encoding_rs::UTF_8;

use super::cell::{Matrix, agree, read_cell, read_stress};
use super::columns::{Columns, Properties};
use super::comment::Comment;
use super::frame::Frame;
use super::keys::{Chooser, Doubt, Quantity, XyzKeys};
use crate::Error;
use crate::error::{listed, quoted};
use crate::text::TextFile;

/// Reads all frames of an extended or plain XYZ file. A file whose name ends in `.gz` is unpacked.
///
/// The energy is read from `energy`, the forces from `forces` or `force`, and the stress from `stress` or `virial`. The
/// names may all have the prefix or suffix `REF` or `DFT`, as in `REF_energy`, or any other prefix or suffix that the
/// forces have. Use [`XyzKeys`] for other names, and for a file with results from several methods. The repository's
/// `docs/datasets.md` describes the format.
///
/// ```
/// use burn_scatter_data::read_xyz;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("hydrogen.xyz");
/// let text = "2
/// Properties=species:S:1:pos:R:3:forces:R:3 energy=-31.7
/// H 0 0 0.00 0 0 -0.5
/// H 0 0 0.73 0 0 0.5";
/// std::fs::write(&path, text)?;
///
/// let frames = read_xyz(&path)?;
/// assert_eq!(frames[0].elements, [1, 1]);
/// assert_eq!(frames[0].positions[1], [0.0, 0.0, 0.73]);
/// assert_eq!(frames[0].energy, Some(-31.7));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// The file cannot be read, is malformed or has no frames, or it is ambiguous which keys to read.
pub fn read_xyz(path: impl AsRef<Path>) -> Result<Vec<Frame>, Error> {
    XyzKeys::default().read(path)
}

impl XyzKeys {
    /// Like [`read_xyz`], with these names. If a frame lacks one of the names, that quantity is `None`.
    ///
    /// # Errors
    ///
    /// The same as [`read_xyz`]. It is also an error if no frame has one of the names.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<Frame>, Error> {
        let mut file = TextFile::unread(path.as_ref().into());
        file.place.format = Some("extended XYZ");
        let mut reader = Reader { file: &file, chooser: Chooser::new(self), frames: Vec::new(), next: Next::Count };
        file.stream(UTF_8, u64::MAX, |piece, first| {
            let mut cells = Vec::new();
            (first..).zip(piece.lines()).try_for_each(|(line, text)| reader.read_line(line, text, &mut cells))
        })?;
        let frames = reader.finish()?;
        for quantity in Quantity::ALL {
            let has = |it: &Frame| [it.energy.is_some(), it.forces.is_some(), it.stress.is_some()][quantity as usize];
            if let Some(name) = quantity.given(self).filter(|name| !name.is_empty() && !frames.iter().any(has)) {
                return Err(file.invalid(format!("no frame has its {} under {}", quantity.name(), quoted(name))));
            }
        }
        Ok(frames)
    }
}

/// What the next line holds.
enum Next {
    Count,
    Comment { atoms: usize },
    Atom { atoms: usize, columns: Columns },
}

struct Reader<'a> {
    file: &'a TextFile,
    chooser: Chooser<'a>,
    /// The last may be unfinished.
    frames: Vec<Frame>,
    next: Next,
}

impl Reader<'_> {
    /// `cells` is room for the words of the line.
    fn read_line<'t>(&mut self, line: usize, text: &'t str, cells: &mut Vec<&'t str>) -> Result<(), Error> {
        match &self.next {
            Next::Count => {
                // Files that were joined end to end may each have a byte-order mark.
                let text = text.trim_start_matches('\u{feff}').trim();
                if !text.is_empty() {
                    self.next = Next::Comment { atoms: self.start_frame(line, text)? };
                }
            }
            &Next::Comment { atoms } => self.next = Next::Atom { atoms, columns: self.read_comment(line, text)? },
            Next::Atom { atoms, columns } => {
                let frame = self.frames.last_mut().expect("a frame was started");
                cells.clear();
                cells.extend(text.split_whitespace());
                let atom = frame.elements.len() + 1;
                columns.push_atom(cells, frame).map_err(|cause| {
                    self.file
                        .error(line, format!("atom {atom} of the {atoms} declared on line {}: {cause}", frame.line))
                })?;
                if atom == *atoms {
                    frame.positions.shrink_to_fit();
                    frame.forces.iter_mut().for_each(Vec::shrink_to_fit);
                    self.next = Next::Count;
                }
            }
        }
        Ok(())
    }

    /// Returns the number of atoms. No room is made for them, since the number may be wrong.
    fn start_frame(&mut self, line: usize, text: &str) -> Result<usize, Error> {
        let Ok(atoms @ 1..) = text.parse() else {
            let earlier = self.frames.last().map(|it| format!(". Is the count of atoms in line {} right?", it.line));
            let cause = format!("expected a frame's number of atoms, from 1 up, but found {}", quoted(text));
            return Err(self.file.error(line, cause + &earlier.unwrap_or_default()));
        };
        self.frames.push(Frame {
            elements: Vec::new(),
            positions: Vec::new(),
            cell: None,
            periodic: [false; 3],
            energy: None,
            forces: None,
            stress: None,
            line,
        });
        Ok(atoms)
    }

    fn read_comment(&mut self, line: usize, text: &str) -> Result<Columns, Error> {
        let error = |cause| self.file.error(line, cause);
        let unsettled = |Doubt { cause, quantities }| {
            let options = Vec::from_iter(quantities.into_iter().map(Quantity::name));
            error(cause).or_set("Name what to read, or give an empty name to read nothing, with", &options)
        };
        let comment = Comment::parse(text).map_err(error)?;
        let declared = comment.get("Properties").map_err(error)?;
        let properties = Properties::parse(declared.map(|pair| pair.value)).map_err(error)?;
        let [energy, forces, stress] = self.chooser.choose(&comment, &properties, line).map_err(unsettled)?;
        let columns = properties.columns(forces.first().copied()).map_err(error)?;

        let frame = self.frames.last_mut().expect("a frame was started");
        (frame.cell, frame.periodic) = read_cell(&comment).map_err(error)?;
        frame.forces = columns.force.map(|_| Vec::new());
        if let Some(pair) = energy.first().map_or(Ok(None), |key| comment.get(key)).map_err(error)? {
            frame.energy = Some(pair.numbers(&[1]).map_err(error)?[0]);
        }
        let stresses = read_stresses(&comment, &stress, frame.cell).map_err(error)?;
        if stresses.iter().any(|other| !agree(&stresses[0], other)) {
            let cause = format!("the frame has {}, which give different stresses", listed(stress, 9));
            return Err(unsettled(Doubt { cause, quantities: vec![Quantity::Stress] }));
        }
        frame.stress = stresses.first().copied();
        Ok(columns)
    }

    fn finish(self) -> Result<Vec<Frame>, Error> {
        match (self.next, self.frames.last()) {
            (_, None) => Err(self.file.invalid("it has no frame")),
            (Next::Count, _) => Ok(self.frames),
            (Next::Comment { atoms } | Next::Atom { atoms, .. }, Some(frame)) => {
                let cause = format!("the file ends after {} of this frame's {atoms} atoms", frame.elements.len());
                Err(self.file.error(frame.line, cause))
            }
        }
    }
}

fn read_stresses(comment: &Comment, keys: &[&str], cell: Option<Matrix>) -> Result<Vec<Matrix>, String> {
    let read = |key: &&str| comment.get(key)?.map_or(Ok(None), |pair| read_stress(pair, cell));
    keys.iter().map(read).filter_map(Result::transpose).collect()
}
