//! One graph as NumPy's arrays, named as by Platonov et al. (2023).

use std::error::Error as AnyError;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use npyz::{Deserialize, NpyFile, Order};
use zip::ZipArchive;

use crate::dataset::Edge;
use crate::edge_list::EdgeList;
use crate::error::listed;
use crate::{Dataset, Error, LabelKind, Labels, ReadOptions, SparseMatrix, Split};

/// An array is held as `f64`, so this many take 8 GiB.
const MAX_VALUES: u64 = 1 << 30;

/// Its error is the cause of an [`Error::Invalid`].
type Checked<T> = Result<T, Box<dyn AnyError>>;

impl Dataset {
    /// Reads the arrays `node_features`, `edges`, `node_labels` and, if it has them, `train_masks`, `val_masks` and
    /// `test_masks` of an `.npz` file. It needs the cargo feature `npz`.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if the file cannot be opened, and [`Error::Invalid`] for an array that is missing, of another
    /// shape or not of numbers, and for a value that is out of range.
    pub fn read_npz(path: &Path, options: ReadOptions) -> Result<Self, Error> {
        let file = File::open(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
        let read = || Archive(ZipArchive::new(file)?).dataset(path, options);
        read().map_err(|cause| Error::Invalid { path: path.to_owned(), cause: cause.to_string() })
    }
}

struct Archive(ZipArchive<File>);

impl Archive {
    fn dataset(&mut self, path: &Path, options: ReadOptions) -> Checked<Dataset> {
        let features = self.features()?;
        let nodes = features.rows;
        let edges = EdgeList::new(self.edges(nodes)?, options.direction, None);
        let left_out = edges.left_out().into_iter().filter(|(rows, _)| !rows.is_empty());
        let notes = left_out.map(|(rows, remark)| format!("{}, {} of `edges`: {remark}", path.display(), rows.len()));
        let mut data = Dataset::new(features, edges.ends(), notes.collect());
        if let Some(kind) = options.labels {
            data.labels = self.labels(nodes, kind)?;
            data.splits = self.splits(&data.labels.strata())?;
        }
        Ok(data)
    }

    fn features(&mut self) -> Checked<SparseMatrix> {
        let array = self.array("node_features")?;
        array.expect(!array.shape.contains(&0), "[nodes, features]")?;
        let mut matrix = SparseMatrix::with_columns(array.shape[1]);
        for node in 0..array.shape[0] {
            for (column, value) in (0..).zip(array.row(node)).filter(|&(_, value)| value != 0.0) {
                matrix.push(column, array.finite(value)?);
            }
            matrix.rows += 1;
        }
        Ok(matrix)
    }

    fn edges(&mut self, nodes: usize) -> Checked<Vec<Edge>> {
        let array = self.array("edges")?.with_columns(2, "[edges, 2]")?;
        let node = |id: f64| match id.fract() == 0.0 && (0.0..nodes as f64).contains(&id) {
            true => Ok(id as u32),
            false => Err(format!("`edges` holds {id}, but the nodes are 0 to {}", nodes - 1)),
        };
        (0..array.shape[0])
            .map(|row| Ok(Edge { sender: node(array.at(row, 0))?, receiver: node(array.at(row, 1))? }))
            .collect()
    }

    /// NaN is no label, and nor is a class of -1 beside classes from 0.
    fn labels(&mut self, nodes: usize, kind: LabelKind) -> Checked<Labels> {
        let array = self.array("node_labels")?;
        array.expect(array.shape == [nodes, 1], &format!("[{nodes}]"))?;
        array.values.iter().filter(|value| !value.is_nan()).try_for_each(|&value| array.finite(value).map(drop))?;
        let marks_missing = kind == LabelKind::Classes && array.values.contains(&0.0);
        let label = |&value: &f64| (!(value.is_nan() || (marks_missing && value == -1.0))).then_some(value);
        Ok(Labels::of_numbers(array.values.iter().map(label), kind))
    }

    fn splits(&mut self, labels: &[Option<u32>]) -> Checked<Vec<Split>> {
        if !self.0.file_names().any(|name| name.contains("mask")) {
            return Ok(Vec::new());
        }
        let shape = format!("[splits, {}]", labels.len());
        let [train, validation, test] =
            ["train_masks", "val_masks", "test_masks"].map(|name| self.array(name)?.with_columns(labels.len(), &shape));
        let masks = [train?, validation?, test?];
        for mask in &masks {
            mask.expect(mask.shape == masks[0].shape, "that of `train_masks`")?;
        }
        let set = |mask: &Array, at| {
            (0..).zip(mask.row(at)).filter(|&(_, is_set)| is_set != 0.0).map(|(node, _)| node).collect()
        };
        (0..masks[0].shape[0]).map(|at| Ok(Split::given(masks.each_ref().map(|mask| set(mask, at)), labels)?)).collect()
    }

    /// A vector becomes one column.
    fn array(&mut self, name: &'static str) -> Checked<Array> {
        let Some(index) = self.0.index_for_name(&format!("{name}.npy")) else {
            let names = self.0.file_names().map(|name| name.trim_end_matches(".npy"));
            return Err(format!("it has no array `{name}`, but {}", listed(names, 20)).into());
        };
        let file =
            NpyFile::new(BufReader::new(self.0.by_index(index)?)).map_err(|cause| format!("`{name}`: {cause}"))?;
        let shape = match *file.shape() {
            [rows] if rows <= MAX_VALUES => [rows as usize, 1],
            [rows, columns] if rows.max(1).saturating_mul(columns.max(1)) <= MAX_VALUES => {
                [rows as usize, columns as usize]
            }
            ref shape => {
                return Err(format!(
                    "`{name}` has the shape {shape:?}; the limits are two axes and {MAX_VALUES} values"
                )
                .into());
            }
        };
        let strides = if file.order() == Order::C { [shape[1], 1] } else { [1, shape[0]] };
        let values = widened(file, |value: f64| value)
            .or_else(|file| widened(*file, |value: f32| value.into()))
            .or_else(|file| widened(*file, |value: i64| value as f64))
            .or_else(|file| widened(*file, |value: i32| value.into()))
            .or_else(|file| widened(*file, |value: i16| value.into()))
            .or_else(|file| widened(*file, |value: i8| value.into()))
            .or_else(|file| widened(*file, |value: u64| value as f64))
            .or_else(|file| widened(*file, |value: u32| value.into()))
            .or_else(|file| widened(*file, |value: u16| value.into()))
            .or_else(|file| widened(*file, |value: u8| value.into()))
            .or_else(|file| widened(*file, |value: bool| value.into()))
            .map_err(|file| {
                format!("`{name}` is of type {}, not of integers or 32- or 64-bit floats", file.dtype().descr())
            })?;
        Ok(Array { name, shape, strides, values: values.map_err(|cause| format!("`{name}`: {cause}"))? })
    }
}

/// The values, or the file if it holds another type.
fn widened<T: Deserialize, R: Read>(
    file: NpyFile<R>,
    widen: fn(T) -> f64,
) -> Result<Checked<Vec<f64>>, Box<NpyFile<R>>> {
    Ok(file.try_data()?.map(|value| Ok(widen(value?))).collect())
}

struct Array {
    name: &'static str,
    shape: [usize; 2],
    strides: [usize; 2],
    values: Vec<f64>,
}

impl Array {
    fn at(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.strides[0] + column * self.strides[1]]
    }

    fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        (0..self.shape[1]).map(move |column| self.at(row, column))
    }

    /// Transposed if need be, as PyTorch Geometric keeps its edges and masks.
    fn with_columns(mut self, columns: usize, expected: &str) -> Checked<Self> {
        self.expect(self.shape.contains(&columns), expected)?;
        if self.shape[1] != columns {
            self.shape.reverse();
            self.strides.reverse();
        }
        Ok(self)
    }

    fn expect(&self, fits: bool, expected: &str) -> Checked<()> {
        if fits {
            Ok(())
        } else {
            Err(format!("`{}` has the shape {:?}; expected {expected}", self.name, self.shape).into())
        }
    }

    fn finite(&self, value: f64) -> Checked<f32> {
        let cause = || format!("`{}` holds {value}, which is not a finite 32-bit number", self.name).into();
        Some(value as f32).filter(|value| value.is_finite()).ok_or_else(cause)
    }
}
