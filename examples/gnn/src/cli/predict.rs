//! `gnn predict`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use burn::tensor::Device;
use burn_scatter_data::Tables;
use clap::Args;

use super::load::{self, Unlabelled};
use super::source::DataFlags;
use super::supervise::supervise;
use super::{links, rows, table};
use crate::model::Task;
use crate::saved::{Description, SavedModel};
use crate::session::BackendFlags;
use crate::train::Probabilities;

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
    let saved = SavedModel::read(&options.model)?;
    let task = saved.description.architecture.task;
    match (task, options.pairs.is_some() || options.top.is_some()) {
        (Task::Link, false) if !options.embeddings => bail!("a model of links needs --pairs, --top or --embeddings"),
        (Task::Classify | Task::Regress, true) => bail!("--pairs and --top are for a model of links"),
        _ => ensure!(task != Task::Regress || !options.probabilities, "a model of numbers has no probabilities"),
    }
    let (Unlabelled { set, ids, format }, remarks) = load::for_prediction(&options.data, &saved.description)?;
    let request = if let Some(path) = &options.pairs {
        let mut tables = Tables::new(None, path.clone());
        tables.format = format;
        Some(links::Request::Pairs(load::with_progress(tables, |tables| Ok(tables.read_pairs(path, &ids)?))?))
    } else {
        options.top.map(|count| links::Request::top(count.get(), ids.len())).transpose()?
    };
    remarks.show();
    if let Some(request) = request {
        return links::predict(saved, set, &ids, request, &options.device);
    }

    let (description, embeds) = (saved.description.clone(), options.embeddings && task != Task::Link);
    let work = move |device: &Device, send: &dyn Fn(())| rows::all(&saved, set, embeds, device, &|| send(()));
    let [embeddings, outputs] = supervise(&options.device, "batch", work, |_| None, drop)?;
    print(&ids, &outputs, if task == Task::Link { &outputs } else { &embeddings }, &description, options.probabilities)
}

fn print(
    ids: &[String],
    outputs: &[f32],
    embeddings: &[f32],
    model: &Description,
    has_probabilities: bool,
) -> Result<()> {
    let (Description { architecture, class_names, label_scale, .. }, width) = (model, embeddings.len() / ids.len());
    let shown_classes = if has_probabilities { class_names.len() } else { 0 };
    let names: &[_] = match architecture.task {
        Task::Classify => &["id", "label", "confidence"],
        Task::Regress => &["id", "value"],
        Task::Link => &["id"],
    };
    let mut header: Vec<_> = names.iter().map(ToString::to_string).collect();
    header.extend(class_names[..shown_classes].iter().map(|name| format!("probability_{name}")));
    header.extend((1..=width).map(|column| format!("embedding_{column}")));

    let row = |(at, (id, output)): (usize, (&String, &[f32]))| {
        let mut row = vec![id.clone()];
        match architecture.task {
            Task::Classify => {
                let probabilities = Probabilities::new(output);
                row.extend([class_names[probabilities.class()].clone(), format!("{:.4}", probabilities.confidence())]);
                row.extend(probabilities.0[..shown_classes].iter().map(|logarithm| table::number(logarithm.exp())));
            }
            Task::Regress => row.push(table::number(label_scale.number(output[0]))),
            Task::Link => {}
        }
        row.extend(embeddings[at * width..][..width].iter().map(|&value| table::number(value.into())));
        row
    };
    table::print(header, ids.iter().zip(outputs.chunks(architecture.outputs)).enumerate().map(row))
}
