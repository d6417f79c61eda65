//! `gnn predict`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use burn::tensor::Device;
use burn_scatter_data::Tables;
use burn_scatter_train::{Encoding, Link, Predictions, Predictor, Query, SavedModel, Task};
use clap::Args;

use super::backends::BackendFlags;
use super::console::{note, warn};
use super::load::{self, Loaded};
use super::source::DataFlags;
use super::supervise::supervise;
use super::table;

#[derive(Args)]
pub struct Options {
    /// A file that `gnn train --save` wrote
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Add a column for the probability of each class
    #[arg(long)]
    probabilities: bool,
    /// Add columns for the model's last hidden layer
    #[arg(long)]
    embeddings: bool,
    /// For a model of links: score the pairs in this CSV file of sources and targets
    #[arg(long, value_name = "FILE", conflicts_with_all = ["top", "embeddings"])]
    pairs: Option<PathBuf>,
    /// For a model of links: list each node's K likeliest new neighbours
    #[arg(long, value_name = "K", conflicts_with = "embeddings")]
    top: Option<NonZeroUsize>,
    #[command(flatten)]
    device: BackendFlags,
    #[command(flatten)]
    data: DataFlags,
}

/// Nothing is printed until all is known, so that a failure leaves no table that looks whole.
pub fn run(options: Options) -> Result<()> {
    ensure!(options.data.names_any(), "name the data to predict on, with --data or with --nodes and --edges");
    ensure!(!options.device.has_team(), "several servers can train, but prediction takes one backend");
    let model = SavedModel::load(&options.model)?;
    let (task, lists_links) = (model.task(), options.pairs.is_some() || options.top.is_some());
    match (task, lists_links) {
        (Task::Link, false) if !options.embeddings => bail!("a model of links needs --pairs, --top or --embeddings"),
        (Task::Classify | Task::Regress, true) => bail!("--pairs and --top are for a model of links"),
        _ => ensure!(task != Task::Regress || !options.probabilities, "a model of numbers has no probabilities"),
    }
    let Loaded { data, ids, remarks, .. } = load::for_prediction(&options.data, &model)?;
    let top = options.top.map(|count| (count.get(), data.set.graph.edges().clone()));
    let query = Query::new(&model, data.set)?;
    let query = if options.embeddings { query.with_embeddings() } else { query };
    top.iter().try_for_each(|(count, _)| Predictions::check_top(*count, ids.len()))?;
    let pairs = options.pairs.map(|path| {
        let mut tables = Tables::new(None, path.clone());
        tables.format = if let Encoding::Tables(_, format) = data.encoding { format } else { tables.format };
        load::with_progress(tables, |tables| Ok(tables.read_pairs(&path, &ids)?))
    });
    let pairs = pairs.transpose()?;
    remarks.iter().for_each(note);
    query.warnings.iter().for_each(warn);

    let (classes, mut links) = (model.class_names().to_vec(), Vec::new());
    let work = move |device: &Device, send: &dyn Fn(Vec<Link>)| {
        let predictions = Predictor::new(&model, device)?.answer(query, &|| send(Vec::new()))?;
        pairs.iter().try_for_each(|pairs| predictions.pairs(pairs).map(send))?;
        top.iter().try_for_each(|(count, known)| predictions.top(*count, known, send))?;
        Ok(predictions)
    };
    let predictions = supervise(&options.device, "batch", work, |_| None, |batch| links.extend(batch))?;
    if !lists_links {
        return print(&ids, &predictions, task, if options.probabilities { &classes } else { &[] });
    }
    let row = |link: Link| {
        let [sender, receiver] = link.pair.map(|node| ids[node as usize].clone());
        vec![sender, receiver, table::number(link.probability())]
    };
    table::print(["source", "target", "probability"].map(String::from).into(), links.into_iter().map(row))
}

/// `classes` are those that get a column.
fn print(ids: &[String], predictions: &Predictions, task: Task, classes: &[String]) -> Result<()> {
    let names: &[_] = match task {
        Task::Classify => &["id", "label", "confidence"],
        Task::Regress => &["id", "value"],
        _ => &["id"],
    };
    let mut header: Vec<_> = names.iter().map(ToString::to_string).collect();
    header.extend(classes.iter().map(|name| format!("probability_{name}")));
    header.extend((1..=predictions.embedding(0).map_or(0, <[f32]>::len)).map(|column| format!("embedding_{column}")));

    let row = |(at, id): (usize, &String)| {
        let mut row = vec![id.clone()];
        if let Some((class, probabilities)) = predictions.class(at).zip(predictions.probabilities(at)) {
            row.extend([class.into(), format!("{:.4}", probabilities.iter().copied().fold(0.0, f64::max))]);
            row.extend(probabilities[..classes.len()].iter().copied().map(table::number));
        }
        row.extend(predictions.value(at).map(table::number));
        row.extend(predictions.embedding(at).into_iter().flatten().map(|&value| table::number(value.into())));
        row
    };
    table::print(header, ids.iter().enumerate().map(row))
}
