//! One graph as NumPy's arrays, named as by Platonov et al. (2023).

use std::error::Error as AnyError;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use npyz::{Deserialize, NpyFile, Order};
use zip::ZipArchive;

use crate::edge_list::{Edge, EdgeList};
use crate::error::listed;
use crate::{Dataset, Error, Graph, LabelKind, Labels, ReadOptions, Split, Table};

/// As features, this many take 4 GiB.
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
        // Sorting the edges takes most memory, so it is over before the features are read.
        let nodes = self.open("node_features")?.1[0];
        let edges = EdgeList::new(self.edges(nodes)?, options.direction, None);
        let left_out = edges.left_out().into_iter().filter(|(rows, _)| !rows.is_empty());
        let notes = left_out.map(|(rows, remark)| format!("{}, {} of `edges`: {remark}", path.display(), rows.len()));
        let (notes, (senders, receivers)) = (notes.collect(), edges.ends());
        drop(edges);
        // Until the features are read, the number of nodes is only a claim, which memory must not follow.
        let features = self.features()?;
        let mut data = Dataset { notes, ..Graph::new(senders, &receivers, nodes)?.with_features(features)?.into() };
        drop(receivers);
        if let Some(kind) = options.labels {
            data.labels = self.labels(nodes, kind)?;
            data.splits = self.splits(&data.labels.strata())?;
        }
        Ok(data)
    }

    fn features(&mut self) -> Checked<Table> {
        let mut array = self
            .array("node_features", "finite 32-bit numbers", |value| Some(value as f32).filter(|it| it.is_finite()))?;
        array.expect(!array.shape.contains(&0), "[nodes, features]")?;
        if array.strides[1] != 1 {
            array.values = (0..array.shape[0]).flat_map(|node| array.row(node)).collect();
        }
        Ok(Table::dense(array.values, array.shape[1])?)
    }

    fn edges(&mut self, nodes: usize) -> Checked<Vec<Edge>> {
        let node = |id: f64| (f64::from(id as u32) == id && id < nodes as f64).then_some(id as u32);
        let array = self.array("edges", &format!("nodes in 0..{nodes}"), node)?.with_columns(2, "[edges, 2]")?;
        Ok((0..array.shape[0]).map(|row| Edge { sender: array.at(row, 0), receiver: array.at(row, 1) }).collect())
    }

    /// NaN is no label, and nor is a class of -1 beside classes from 0.
    fn labels(&mut self, nodes: usize, kind: LabelKind) -> Checked<Labels> {
        let array = self
            .array("node_labels", "finite 32-bit numbers", |value| (!(value as f32).is_infinite()).then_some(value))?;
        array.expect(array.shape == [nodes, 1], &format!("[{nodes}]"))?;
        let marks_missing = kind == LabelKind::Classes && array.values.contains(&0.0);
        let label = |&value: &f64| (!(value.is_nan() || (marks_missing && value == -1.0))).then_some(value);
        Ok(Labels::of_numbers(array.values.iter().map(label), kind))
    }

    fn splits(&mut self, labels: &[Option<u32>]) -> Checked<Vec<Split>> {
        if !self.0.file_names().any(|name| name.contains("mask")) {
            return Ok(Vec::new());
        }
        let truth = |value| (value == 0.0 || value == 1.0).then_some(value == 1.0);
        let shape = format!("[splits, {}]", labels.len());
        let [train, validation, test] = ["train_masks", "val_masks", "test_masks"]
            .map(|name| self.array(name, "0 and 1", truth)?.with_columns(labels.len(), &shape));
        let masks = [train?, validation?, test?];
        for mask in &masks {
            mask.expect(mask.shape == masks[0].shape, "that of `train_masks`")?;
        }
        let set = |mask: &Array<bool>, at| {
            (0..).zip(mask.row(at)).filter(|&(_, is_set)| is_set).map(|(node, _)| node).collect()
        };
        (0..masks[0].shape[0]).map(|at| Ok(Split::given(masks.each_ref().map(|mask| set(mask, at)), labels)?)).collect()
    }

    /// With its shape, in which a vector is one column.
    fn open(&mut self, name: &str) -> Checked<(NpyFile<impl Read>, [usize; 2])> {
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
        Ok((file, shape))
    }

    /// `convert` gives `None` for a value that is not as `expected`.
    fn array<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        convert: impl Fn(f64) -> Option<T>,
    ) -> Checked<Array<T>> {
        let (file, shape) = self.open(name)?;
        let strides = if file.order() == Order::C { [shape[1], 1] } else { [1, shape[0]] };
        let convert = &|value| convert(value).ok_or_else(|| format!("it holds {value}; expected {expected}").into());
        let values = converted(file, convert, |value: f64| value)
            .or_else(|file| converted(*file, convert, |value: f32| value.into()))
            .or_else(|file| converted(*file, convert, |value: i64| value as f64))
            .or_else(|file| converted(*file, convert, |value: i32| value.into()))
            .or_else(|file| converted(*file, convert, |value: i16| value.into()))
            .or_else(|file| converted(*file, convert, |value: i8| value.into()))
            .or_else(|file| converted(*file, convert, |value: u64| value as f64))
            .or_else(|file| converted(*file, convert, |value: u32| value.into()))
            .or_else(|file| converted(*file, convert, |value: u16| value.into()))
            .or_else(|file| converted(*file, convert, |value: u8| value.into()))
            .or_else(|file| converted(*file, convert, |value: bool| value.into()))
            .map_err(|file| {
                format!("`{name}` is of type {}, not of integers or 32- or 64-bit floats", file.dtype().descr())
            })?;
        Ok(Array { name, shape, strides, values: values.map_err(|cause| format!("`{name}`: {cause}"))? })
    }
}

/// The values, or the file if it holds another type than `S`.
fn converted<S: Deserialize, T, R: Read>(
    file: NpyFile<R>,
    convert: &impl Fn(f64) -> Checked<T>,
    widen: impl Fn(S) -> f64,
) -> Result<Checked<Vec<T>>, Box<NpyFile<R>>> {
    let mut stored = file.try_data()?;
    let mut values = Vec::with_capacity(stored.len() as usize);
    Ok(stored.try_for_each(|value| convert(widen(value?)).map(|value| values.push(value))).map(|()| values))
}

struct Array<T> {
    name: &'static str,
    shape: [usize; 2],
    strides: [usize; 2],
    values: Vec<T>,
}

impl<T: Copy> Array<T> {
    fn at(&self, row: usize, column: usize) -> T {
        self.values[row * self.strides[0] + column * self.strides[1]]
    }

    fn row(&self, row: usize) -> impl Iterator<Item = T> {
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
}
