//! Reads a data set, for training or for prediction.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use burn_scatter_data::{Dataset, Direction, LabelKind, Labels, ReadOptions, TableDataset, TableFormat, Tables};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::source::{DataFlags, Found};
use super::{labels, note};
use crate::data::Data;
use crate::model::{Level, Model, Task};
use crate::saved::{Description, Encoding, Preparation};

/// The features of graphs are kept dense, so this many take 4 GiB.
const MAX_GRAPH_FEATURES: usize = 1 << 30;

/// What there is to say of the data. It waits until all is accepted, so that a refusal is one line.
#[derive(Default)]
pub struct Remarks(Vec<String>);

impl Remarks {
    pub fn add(&mut self, kind: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        self.0.extend(texts.into_iter().map(|text| format!("{kind}: {}", text.as_ref())));
    }

    pub fn show(self) {
        self.0.into_iter().for_each(note);
    }
}

/// A data set to predict on, scaled as in training.
pub struct Unlabelled {
    pub set: Dataset,
    /// Of each node or graph.
    pub ids: Vec<String>,
    /// For the file of pairs.
    pub format: TableFormat,
}

struct Read {
    set: Dataset,
    encoding: Encoding,
    /// These two are empty, but for tables.
    ids: Vec<String>,
    header: Vec<String>,
}

/// Without a `task`, the labels must look like classes.
pub fn for_training(flags: &DataFlags, model: Model, task: Option<Task>, directed: bool) -> Result<(Data, Remarks)> {
    let (is_chosen, task, mut remarks) = (task.is_some(), task.unwrap_or_default(), Remarks::default());
    let mut options = options(directed);
    options.edge_features = model.takes_edge_features();
    options.labels = match task {
        Task::Classify => Some(LabelKind::Classes),
        Task::Regress => Some(LabelKind::Numbers),
        Task::Link => None,
    };
    let Read { mut set, encoding, header, .. } = read(flags, options, task, None, &mut remarks)?;
    if let Encoding::Named(name) = &encoding {
        ensure!(!directed, "{name} is undirected; --directed is for the files in a folder");
        ensure!(task != Task::Regress, "{name} has classes, and no numbers to regress");
    }
    if task == Task::Link {
        ensure!(set.graphs().is_none(), "--task link is for one graph, and this data is a collection of graphs");
        (set.labels, set.splits) = (Labels::None, Vec::new());
    }
    labels::check(&set, &header, is_chosen, &mut remarks)?;
    if model != Model::Gcn {
        drop_weights(&mut set, "only --model gcn uses them", &mut remarks);
    }
    if model == Model::Gine && set.edge_features.is_none() {
        remarks.add("note", ["the edges have no features, so the layers of gine are those of gin"]);
    }
    Ok((Data { set, encoding, task, direction: options.direction }, remarks))
}

pub fn for_prediction(flags: &DataFlags, trained: &Description) -> Result<(Unlabelled, Remarks)> {
    let (preparation @ Preparation { encoding, directed, weighted, .. }, architecture) =
        (&trained.preparation, trained.architecture);
    let mut remarks = Remarks::default();
    let Read { mut set, encoding, mut ids, .. } =
        read(flags, options(*directed), architecture.task, Some(encoding), &mut remarks)?;
    let (found, needed) = (set.features.columns(), architecture.features);
    ensure!(found == needed, "the data has {found} features, but the model takes {needed}");
    ensure!(
        set.graphs().is_some() == (architecture.level == Level::Graphs),
        "of the model's data and this, one is a collection of graphs and the other is one graph"
    );
    preparation.scale(&mut set);
    if !weighted {
        drop_weights(&mut set, "the model was trained without any", &mut remarks);
    } else if set.weights.is_none() {
        remarks.add(
            "warning",
            ["the model was trained with edge weights, but these edges have none, so each counts as 1"],
        );
    }
    if ids.is_empty() {
        let (first, count) = (
            usize::from(matches!(encoding, Encoding::Tu(_))),
            set.graphs().map_or(set.features.rows(), |all| all.len()),
        );
        ids = (first..first + count).map(|number| number.to_string()).collect();
    }
    let format = if let Encoding::Tables(_, format) = encoding { format } else { TableFormat::default() };
    Ok((Unlabelled { set, ids, format }, remarks))
}

fn options(directed: bool) -> ReadOptions {
    let mut options = ReadOptions::default();
    options.direction = if directed { Direction::Directed } else { Direction::Undirected };
    options
}

fn read(
    flags: &DataFlags,
    mut options: ReadOptions,
    task: Task,
    trained: Option<&Encoding>,
    remarks: &mut Remarks,
) -> Result<Read> {
    let found = flags.find(task == Task::Link)?;
    options.label = flags.label_column(&found)?;
    let (mut ids, mut header) = (Vec::new(), Vec::new());
    let (mut set, encoding) = match (found, trained) {
        (Found::Named { name, data }, known) if known.is_none_or(|known| *known == Encoding::Named(name.into())) => {
            (data.into(), Encoding::Named(name.into()))
        }
        (Found::Tables(mut tables), known @ (None | Some(Encoding::Tables(..)))) => {
            let (known, saved) = if let Some(Encoding::Tables(known, saved)) = known {
                (Some(known), saved.clone())
            } else {
                Default::default()
            };
            let saved_text = saved.encoding.clone();
            tables.format = flags.format(saved);
            if let Some(label) = saved_text.filter(|label| tables.format.encoding.as_ref() == Some(label)) {
                remarks.add(
                    "note",
                    [format!("the files are read as {label}, as in training, unless --encoding names another")],
                );
            }
            let read = with_progress(tables.clone(), |tables| Ok(tables.read(options, known)?))?;
            let TableDataset { data, encoding, columns, .. } = read;
            (ids, header) = (read.ids, read.header);
            remarks.add("read", columns.into_iter().filter(|_| known.is_none()));
            (data, Encoding::Tables(encoding, tables.format))
        }
        (Found::Tu(folder), None) => {
            Dataset::read_tu(&folder, options, None).map(|(set, it)| (set, Encoding::Tu(it)))?
        }
        (Found::Ogb(folder), None) => {
            Dataset::read_ogb(&folder, options, None).map(|(set, it)| (set, Encoding::Ogb(it)))?
        }
        (Found::Tu(folder), Some(same @ Encoding::Tu(known))) => {
            (Dataset::read_tu(&folder, options, Some(known))?.0, same.clone())
        }
        (Found::Ogb(folder), Some(same @ Encoding::Ogb(known))) => {
            (Dataset::read_ogb(&folder, options, Some(known))?.0, same.clone())
        }
        (Found::Npz(file), None | Some(Encoding::Npz)) => (Dataset::read_npz(&file, options)?, Encoding::Npz),
        (_, known) => {
            let verb = if task == Task::Classify { "classifies" } else { "is one of" };
            match known {
                Some(Encoding::Named(name)) => bail!("the model knows only the unnamed features of --data {name}"),
                Some(Encoding::Tu(_)) => bail!("the model {verb} graphs, and needs a folder in the TU format"),
                Some(Encoding::Ogb(_)) => bail!("the model needs a folder in OGB's format"),
                Some(Encoding::Npz) => bail!("the model needs an .npz file"),
                _ => bail!(
                    "the model {verb} nodes, and needs a folder with nodes.csv and edges.csv, or --nodes and --edges"
                ),
            }
        }
    };
    let (rows, columns) = (set.features.rows(), set.features.columns());
    ensure!(
        set.graphs().is_none() || rows.saturating_mul(columns) <= MAX_GRAPH_FEATURES,
        "{rows} nodes with {columns} features each are past the limit of {MAX_GRAPH_FEATURES} for a collection of graphs"
    );
    remarks.add("note", std::mem::take(&mut set.notes));
    Ok(Read { set, encoding, ids, header })
}

/// indicatif draws on standard error, and only if that is a terminal.
pub fn with_progress<T>(tables: Tables, read: impl FnOnce(&Tables) -> Result<T>) -> Result<T> {
    let style = ProgressStyle::with_template("{bar:40} {percent}% of {msg}")?;
    let bar = ProgressBar::new(1000).with_style(style).with_finish(ProgressFinish::AndClear);
    let progress = |path: &Path, share: f64| {
        bar.set_message(path.display().to_string());
        bar.set_position((share * 1000.0) as u64);
    };
    let mut tables: Tables = tables;
    tables.progress = &progress;
    read(&tables)
}

fn drop_weights(set: &mut Dataset, reason: &str, remarks: &mut Remarks) {
    if set.weights.take().is_some() {
        remarks.add("warning", [format!("the edge weights are ignored, and every edge counts alike: {reason}")]);
    }
}
