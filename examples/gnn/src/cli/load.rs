//! Reads a data set, for training or for prediction.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use burn_scatter_data::{Database, Dataset, Direction, LabelKind, Labels, ReadOptions, Repeats, TableDataset, Tables};
use burn_scatter_train::{Data, Encoding, Model, SavedModel, Task};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::found::Found;
use super::labels;
use super::source::DataFlags;

/// Each column of a table's key, with its cells.
pub type Key = Vec<(String, Vec<String>)>;

/// A data set, and what its files tell beside.
pub struct Loaded {
    pub data: Data,
    /// Of each node or graph. For training there may be none.
    pub ids: Vec<String>,
    /// Lines for standard error. They wait until all is accepted, so that a refusal is one line.
    pub remarks: Vec<String>,
    /// Whether repeated edges were kept though no flag said so.
    pub keeps_repeats: bool,
    /// For a database, in place of the ids.
    pub keys: Key,
    /// The same for each of its tables, if those were asked for.
    pub all_keys: Vec<Key>,
    /// That of a table of nodes.
    header: Vec<String>,
    /// Whether the labels are classes, whatever they look like.
    has_named_classes: bool,
}

/// What the command line says of training, as far as reading needs it.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// Without it, all is read that a model could use.
    pub model: Option<Model>,
    /// Without it, the labels must look like classes.
    pub task: Option<Task>,
    pub directed: bool,
    /// Whether it resumes from a checkpoint of format 1 or 2.
    pub is_early: bool,
}

impl Purpose {
    pub fn has_pairs(self, flags: &DataFlags) -> bool {
        self.task == Some(Task::Link) || flags.labels_edges()
    }
}

pub fn for_training(flags: &DataFlags, found: Found, purpose: Purpose) -> Result<Loaded> {
    let (Purpose { model, task, directed, is_early }, mut options) = (purpose, ReadOptions::default());
    options.direction = if directed { Direction::Directed } else { Direction::Undirected };
    options.infers_kinds = purpose.has_pairs(flags);
    options.keeps_repeats = model.is_none() && !options.infers_kinds;
    options.edge_features = model.map_or(options.keeps_repeats, Model::takes_edge_features);
    (options.sorts_columns, options.as_for_early_checkpoint) = (!is_early, is_early);
    options.labels = match task.unwrap_or_default() {
        Task::Classify => Some(LabelKind::Classes),
        Task::Regress => Some(LabelKind::Numbers),
        _ => None,
    };
    let mut loaded = read(flags, found, options, (task.unwrap_or_default(), options.infers_kinds), None)?;
    let Data { set, encoding, .. } = &loaded.data;
    if let Encoding::Named(name) = encoding {
        ensure!(!directed, "{name} is undirected; --directed is for the files in a folder");
        ensure!(task != Some(Task::Regress), "{name} has classes as labels, but --task regress needs numbers");
    }
    let targets = if flags.labels_edges() { &set.edge_labels } else { &set.labels }.targets();
    for (target, labels) in targets.into_iter().filter(|_| task.is_none() && !loaded.has_named_classes) {
        if let Labels::Classes { names, classes } = labels
            && names.len() > 1
        {
            let header = if flags.labels_edges() { &[] } else { &loaded.header[..] };
            let named = |text: String| if target.is_empty() { text } else { format!("in {target:?}, {text}") };
            let note = labels::check(names, classes, header).map_err(|error| anyhow!(named(error.to_string())))?;
            loaded.remarks.extend(note.map(|note| format!("note: {}", named(note))));
        }
    }
    if flags.is_database() {
        ensure!(
            !directed,
            "--directed does not work with --database, where a foreign key is an edge in both directions"
        );
        return Ok(loaded);
    }
    let edges = &set.graph.edge_sets()[0];
    if model == Some(Model::Gine) && edges.features().is_none() && edges.csr().weights.is_none() && !directed {
        loaded.remarks.push("note: the edges have no features, so gine uses the same layers as gin".into());
    }
    if set.graph.node_sets().iter().all(|nodes| nodes.features().width() == 0) {
        loaded.remarks.push("note: the nodes have no features, so each node's id is its feature".into());
    }
    Ok(loaded)
}

pub fn predicts_pairs(model: &SavedModel) -> bool {
    model.task() == Task::Link || model.labels_edges()
}

pub fn for_prediction(flags: &DataFlags, found: Found, model: &SavedModel) -> Result<Loaded> {
    let mut options = ReadOptions::default();
    options.direction = model.direction();
    options.edge_features = model.uses_edge_features();
    if model.uses_labels() {
        options.labels = Some(if model.task() == Task::Regress { LabelKind::Numbers } else { LabelKind::Classes });
    }
    let mut loaded = read(flags, found, options, (model.task(), predicts_pairs(model)), Some(model.encoding()))?;
    if loaded.ids.is_empty() && loaded.keys.is_empty() {
        let Data { set, encoding, .. } = &loaded.data;
        let (first, count) = (usize::from(matches!(encoding, Encoding::Tu(_))), set.graphs().map(|all| all.len()));
        loaded.ids = (first..first + count.unwrap_or(set.graph.num_nodes())).map(|at| at.to_string()).collect();
    }
    Ok(loaded)
}

fn read(
    flags: &DataFlags,
    found: Found,
    mut options: ReadOptions,
    (task, for_pairs): (Task, bool),
    trained: Option<&Encoding>,
) -> Result<Loaded> {
    let columns = flags.label_columns(&found)?;
    options.memory = flags.memory();
    let (mut ids, mut header, mut remarks, mut keeps_repeats) = (Vec::new(), Vec::new(), Vec::new(), false);
    let (mut keys, mut all_keys, mut has_named_classes) = (Vec::new(), Vec::new(), false);
    let of_numbers = if let Some(Encoding::Tu(known) | Encoding::Ogb(known)) = trained { Some(known) } else { None };
    let (mut set, encoding) = match (found, trained) {
        (Found::Named { name, data, .. }, known)
            if known.is_none_or(|known| *known == Encoding::Named(name.into())) =>
        {
            (*data, Encoding::Named(name.into()))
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
                remarks.push(format!(
                    "note: the files are read as {label}, as in training. Use --encoding to change that"
                ));
            }
            let read = with_progress(Tables::clone(&tables), |tables| Ok(tables.read(options, known)?))?;
            let TableDataset { data, encoding, columns, .. } = read;
            (ids, header) = (read.ids, read.header);
            keeps_repeats = options.keeps_repeats && tables.format.repeats.is_none() && read.repeats.is_some();
            tables.format.repeats = tables.format.repeats.or(keeps_repeats.then_some(Repeats::Keep));
            remarks.extend(columns.iter().filter(|_| known.is_none()).map(|column| format!("read: {column}")));
            remarks.extend(
                read.unused_times
                    .filter(|_| known.is_none() && (for_pairs || !flags.has_limit()))
                    .map(|column| ignored_times(&column, for_pairs)),
            );
            (data, Encoding::Tables(encoding, tables.format))
        }
        (Found::Database { database, at, .. }, known @ (None | Some(Encoding::Database(_)))) => {
            let read = with_bar(|progress| {
                let mut database: Database = *database;
                database.progress = progress;
                Ok(match known {
                    Some(Encoding::Database(known)) => database.read_for(known, at.as_deref(), options),
                    _ => database.read(options),
                }?)
            })?;
            remarks.extend(read.columns.iter().map(|column| format!("read: {column}")));
            (keys, all_keys, has_named_classes) = (read.keys, read.all_keys, read.has_named_classes);
            (read.data, Encoding::Database(read.encoding))
        }
        (Found::Tu(folder), None | Some(Encoding::Tu(_))) => {
            Dataset::read_tu(&folder, options, of_numbers).map(|(set, it)| (set, Encoding::Tu(it)))?
        }
        (Found::Ogb(folder), None | Some(Encoding::Ogb(_))) => {
            Dataset::read_ogb(&folder, options, of_numbers).map(|(set, it)| (set, Encoding::Ogb(it)))?
        }
        (Found::Npz(file), None | Some(Encoding::Unnamed)) => {
            let mut bare = options;
            bare.labels = None;
            // Data to predict on needs no labels.
            let without_labels = |error| if trained.is_some() { Dataset::read_npz(&file, bare) } else { Err(error) };
            (Dataset::read_npz(&file, options).or_else(without_labels)?, Encoding::Unnamed)
        }
        (_, known) => {
            let verb = if task == Task::Classify { "classifies" } else { "was trained on" };
            match known {
                Some(Encoding::Named(name)) => {
                    bail!("the model works only with --data {name}, whose features have no names")
                }
                Some(Encoding::Tu(_)) => bail!("the model {verb} graphs, and needs a folder in the TU format"),
                Some(Encoding::Ogb(_)) => bail!("the model needs a folder in OGB's format"),
                Some(Encoding::Database(_)) => bail!("the model was trained on a database, and needs --database"),
                Some(Encoding::Unnamed) => bail!("the model needs an .npz file"),
                _ => bail!(
                    "the model {verb} nodes, and needs a folder with nodes.csv and edges.csv, or --nodes and --edges"
                ),
            }
        }
    };
    if !columns.is_empty() && set.labels != Labels::None {
        set.choose_targets(&columns).map_err(|error| anyhow!("--label: {error}"))?;
    }
    remarks.extend(set.notes.iter().map(|note| format!("note: {note}")));
    Ok(Loaded {
        data: Data { set, encoding, direction: options.direction },
        ids,
        remarks,
        keeps_repeats,
        keys,
        all_keys,
        header,
        has_named_classes,
    })
}

/// What it means that the edges have times which nothing uses.
fn ignored_times(column: &str, for_pairs: bool) -> String {
    let consequence = match for_pairs {
        true => {
            "Test edges are chosen at random, so the model trains on later edges and scores higher than it would on \
             future data. Pass --time COLUMN to split by time"
        }
        false => {
            "If the labels describe later events, the later edges can give them away and make the scores too high. \
             Pass --until DATE to drop those edges"
        }
    };
    format!("note: the edges' column {column:?} looks like times, but the model sees edges of all times. {consequence}")
}

pub fn with_progress<T>(tables: Tables, read: impl FnOnce(&Tables) -> Result<T>) -> Result<T> {
    with_bar(|progress| {
        let mut tables: Tables = tables;
        tables.progress = progress;
        read(&tables)
    })
}

/// indicatif draws on standard error, and only if that is a terminal.
fn with_bar<T>(read: impl FnOnce(&dyn Fn(&Path, f64)) -> Result<T>) -> Result<T> {
    let style = ProgressStyle::with_template("{bar:40} {percent}% of {msg}")?;
    let bar = ProgressBar::new(1000).with_style(style).with_finish(ProgressFinish::AndClear);
    let progress = |path: &Path, share: f64| {
        bar.set_message(path.display().to_string());
        bar.set_position((share * 1000.0) as u64);
    };
    read(&progress)
}
