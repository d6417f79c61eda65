//! The arrays of an archive, as numbers.

use std::error::Error as AnyError;
use std::fs::File;
use std::io::{BufReader, Read};

use npyz::half::f16;
use npyz::{Deserialize, NpyFile, Order};
use zip::ZipArchive;

use crate::error::listed;

/// As features, this many take 4 GiB.
const MAX_VALUES: u64 = 1 << 30;

/// Its error is the cause of an [`Error::Invalid`](crate::Error::Invalid).
pub(super) type Checked<T> = Result<T, Box<dyn AnyError>>;

pub(super) struct Archive {
    zip: ZipArchive<File>,
    /// The names of the arrays that were not opened.
    pub unused: Vec<String>,
}

impl Archive {
    pub fn new(file: File) -> Checked<Self> {
        let zip = ZipArchive::new(file)?;
        Ok(Self { unused: zip.file_names().map(|name| name.trim_end_matches(".npy").into()).collect(), zip })
    }

    /// The first of these names that an array has.
    pub fn find(&self, names: &[&'static str]) -> Option<&'static str> {
        names.iter().copied().find(|name| self.zip.index_for_name(&format!("{name}.npy")).is_some())
    }

    /// The same for an array that is needed.
    pub fn require(&self, names: &[&'static str]) -> Checked<&'static str> {
        let found = || listed(self.zip.file_names().map(|name| name.trim_end_matches(".npy")), 20);
        Ok(self
            .find(names)
            .ok_or_else(|| format!("it has no array `{}`. Its arrays are {}", names.join("` or `"), found()))?)
    }

    /// A vector is one column.
    pub fn shape(&mut self, name: &'static str) -> Checked<[usize; 2]> {
        Ok(self.open(name)?.1)
    }

    fn open(&mut self, name: &'static str) -> Checked<(NpyFile<impl Read>, [usize; 2])> {
        self.require(&[name])?;
        self.unused.retain(|other| other != name);
        let packed = BufReader::new(self.zip.by_name(&format!("{name}.npy"))?);
        let file = NpyFile::new(packed).map_err(|cause| format!("`{name}`: {cause}"))?;
        let shape = match *file.shape() {
            [] => [1, 1],
            [rows] if rows <= MAX_VALUES => [rows as usize, 1],
            [rows, columns] if rows.max(1).saturating_mul(columns.max(1)) <= MAX_VALUES => {
                [rows as usize, columns as usize]
            }
            ref shape => {
                let limits = format!("the limits are two axes and {MAX_VALUES} values");
                return Err(format!("`{name}` has the shape {shape:?}; {limits}").into());
            }
        };
        Ok((file, shape))
    }

    pub fn floats(&mut self, name: &'static str) -> Checked<Array<f32>> {
        self.array(name, "finite 32-bit numbers", |value| Some(value as f32).filter(|it| it.is_finite()))
    }

    /// Whole numbers from 0 to below `count`, which are `items`.
    pub fn ids(&mut self, name: &'static str, items: &str, count: usize) -> Checked<Array<u32>> {
        let id = |id: f64| (f64::from(id as u32) == id && id < count as f64).then_some(id as u32);
        self.array(name, &format!("{items} in 0..{count}"), id)
    }

    /// `convert` gives `None` for a value that is not as `expected`.
    pub fn array<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        mut convert: impl FnMut(f64) -> Option<T>,
    ) -> Checked<Array<T>> {
        let (file, shape) = self.open(name)?;
        let strides = if file.order() == Order::C { [shape[1], 1] } else { [1, shape[0]] };
        let convert =
            &mut |value| convert(value).ok_or_else(|| format!("it holds {value}; expected {expected}").into());
        let values = converted(file, convert, |value: f64| value)
            .or_else(|file| converted(*file, convert, |value: f32| value.into()))
            .or_else(|file| converted(*file, convert, |value: f16| value.into()))
            .or_else(|file| converted(*file, convert, |value: i64| value as f64))
            .or_else(|file| converted(*file, convert, |value: i32| value.into()))
            .or_else(|file| converted(*file, convert, |value: i16| value.into()))
            .or_else(|file| converted(*file, convert, |value: i8| value.into()))
            .or_else(|file| converted(*file, convert, |value: u64| value as f64))
            .or_else(|file| converted(*file, convert, |value: u32| value.into()))
            .or_else(|file| converted(*file, convert, |value: u16| value.into()))
            .or_else(|file| converted(*file, convert, |value: u8| value.into()))
            .or_else(|file| converted(*file, convert, |value: bool| value.into()))
            .map_err(|file| format!("`{name}` is of type {}, not of integers or floats", file.dtype().descr()))?;
        Ok(Array { name, shape, strides, values: values.map_err(|cause| format!("`{name}`: {cause}"))? })
    }
}

/// The values, or the file if it holds another type than `S`.
fn converted<S: Deserialize, T, R: Read>(
    file: NpyFile<R>,
    convert: &mut impl FnMut(f64) -> Checked<T>,
    widen: impl Fn(S) -> f64,
) -> Result<Checked<Vec<T>>, Box<NpyFile<R>>> {
    let mut stored = file.try_data()?;
    let mut values = Vec::with_capacity(stored.len() as usize);
    Ok(stored.try_for_each(|value| convert(widen(value?)).map(|value| values.push(value))).map(|()| values))
}

pub(super) struct Array<T> {
    name: &'static str,
    pub shape: [usize; 2],
    strides: [usize; 2],
    values: Vec<T>,
}

impl<T: Copy> Array<T> {
    pub fn at(&self, row: usize, column: usize) -> T {
        self.values[row * self.strides[0] + column * self.strides[1]]
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = T> {
        (0..self.shape[1]).map(move |column| self.at(row, column))
    }

    /// All values, row by row.
    pub fn into_rows(self) -> Vec<T> {
        if self.strides[1] == 1 { self.values } else { (0..self.shape[0]).flat_map(|row| self.row(row)).collect() }
    }

    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// Transposed if need be, as PyTorch Geometric keeps its edges and masks.
    pub fn with_columns(self, columns: usize, expected: &str) -> Checked<Self> {
        self.expect(self.shape.contains(&columns), expected)?;
        Ok(if self.shape[1] == columns { self } else { self.transposed() })
    }

    pub fn expect(&self, fits: bool, expected: &str) -> Checked<()> {
        if fits {
            Ok(())
        } else {
            Err(format!("`{}` has the shape {:?}; expected {expected}", self.name, self.shape).into())
        }
    }
}
