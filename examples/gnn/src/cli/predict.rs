//! `gnn predict`.

use std::iter::{repeat, repeat_n};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Direction, Graph, Tables};
use burn_scatter_train::{Encoding, Link, Predictions, Predictor, Query, SavedModel, Task};
use clap::Args;

use super::applying::{ApplyFlags, ends};
use super::columns;
use super::console::{note, warn};
use super::load::{self, Loaded};
use super::supervise::supervise;
use super::table::{self, Cell};

const AFTER_HELP: &str = "\
Examples:
  gnn predict --model my.model --nodes new-shops.csv --edges new-sales.csv > turnovers.csv
  gnn predict --model my.model --edges ratings.csv --top 10
  gnn predict --model my.model --database store.toml --at 2023-10-01

docs/trainer.md lists the columns of the output.";

#[derive(Args)]
#[command(after_long_help = AFTER_HELP)]
pub struct Options {
    /// Add a column with the probability of each class or tag
    #[arg(long, help_heading = "Output")]
    probabilities: bool,
    /// Add the model's last hidden layer, as the columns embedding_1, embedding_2 and so on
    ///
    /// For a model of links or of the labels of edges, print the embedding of each node. With two kinds of node, the
    /// column "kind" tells them apart.
    #[arg(long, help_heading = "Output")]
    embeddings: bool,
    /// For a model of links or of the labels of edges: predict for the pairs in this CSV file
    ///
    /// The file has a column of sources and a column of targets. Without it, a model of the labels of edges predicts
    /// for each pair that has an edge.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["top", "embeddings"], help_heading = "Output")]
    pairs: Option<PathBuf>,
    /// For a model of links: list the K most likely new targets of each source
    ///
    /// Every pair of a source and a target is scored. The limits are a trillion (10¹²) pairs and about 268 million
    /// (2²⁸) rows of output.
    ///
    /// Rank by the column "score", because probabilities near 0 or 1 may tie. The column "probability" assumes that
    /// half of all candidate pairs are edges.
    #[arg(long, value_name = "K", conflicts_with = "embeddings", help_heading = "Output")]
    top: Option<NonZeroUsize>,
    #[command(flatten)]
    flags: ApplyFlags,
}

/// Nothing is printed until all is known, so that a failure leaves no table that looks whole.
pub fn run(options: Options) -> Result<()> {
    let (flags, model) = (&options.flags, options.flags.model()?);
    options.check(&model)?;
    let found = flags.find(&model, options.pairs.clone())?;
    let Loaded { data, ids, keys, remarks, .. } = load::for_prediction(&flags.data, found, &model)?;
    let (graph, top) = (&data.set.graph, options.top.map(NonZeroUsize::get));
    top.iter().try_for_each(|&count| Predictions::check_top(count, graph))?;
    let kinds: Vec<_> = graph.node_sets().iter().map(|nodes| (nodes.name().to_owned(), nodes.count())).collect();
    let ends = ends(&ids, graph);
    let pairs = match &options.pairs {
        Some(path) => Some(read_pairs(path, &data.encoding, ends, kinds.len())?),
        None => (model.labels_edges() && !options.embeddings).then(|| listed_edges(graph, data.direction)),
    };
    let query = Query::new(&model, data.set)?;
    let query = if options.embeddings { query.with_embeddings() } else { query };
    remarks.iter().for_each(note);
    query.warnings.iter().for_each(warn);
    if model.uses_times() && pairs.is_some() && !flags.data.has_limit() {
        note("note: every pair is scored as of the last edge. To score pairs as of an earlier time, pass --until");
    }

    let (task, mut links) = (model.task(), Vec::new());
    let (labels_pairs, asked) = (model.labels_edges() && pairs.is_some(), pairs.clone());
    let task_of_rows = (task != Task::Link && labels_pairs == model.labels_edges()).then_some(task);
    let results = task_of_rows.map(|task| columns::Results::new(&model, task, options.probabilities));
    let work = move |device: &Device, send: &dyn Fn(Vec<Link>)| {
        let predictions = Predictor::new(&model, device)?.answer(query, &|| send(Vec::new()))?;
        match asked {
            Some(pairs) if labels_pairs => return predictions.of_edges(&pairs),
            Some(pairs) => send(predictions.pairs(&pairs)?),
            None => top.iter().try_for_each(|&count| predictions.top(count, send))?,
        }
        Ok(predictions)
    };
    let (predictions, _) = supervise(&flags.device, "batch", work, |_| None, |batch| links.extend(batch))?;
    let named = |pair: [u32; 2]| Vec::from([0, 1].map(|end| Cell::Text(ends[end][pair[end] as usize].clone())));
    match pairs {
        Some(pairs) if labels_pairs => {
            print(&["source", "target"], pairs.into_iter().map(named), &predictions, results, flags.json)
        }
        None if let [(_, first), rest @ ..] = &keys[..] => {
            let names = if rest.is_empty() { vec!["id"] } else { keys.iter().map(|(name, _)| name.as_str()).collect() };
            let key = |at: usize| keys.iter().map(|(_, cells)| Cell::Text(cells[at].clone())).collect();
            print(&names, (0..first.len()).map(key), &predictions, results, flags.json)
        }
        None if top.is_none() => {
            // Two kinds may have an id in common.
            let shows_kinds = kinds.len() > 1 && task_of_rows.is_none();
            let kind_of_each =
                kinds.iter().flat_map(|(name, count)| repeat_n(name, *count)).filter(|_| shows_kinds).map(Some);
            let keys = ids
                .iter()
                .zip(kind_of_each.chain(repeat(None)))
                .map(|(id, kind)| [id].into_iter().chain(kind).cloned().map(Cell::Text).collect());
            print(&["id", "kind"][..1 + usize::from(shows_kinds)], keys, &predictions, results, flags.json)
        }
        _ => {
            let row = |link: Link| {
                [named(link.pair), [link.probability(), link.score.into()].map(Cell::number).into()].concat()
            };
            table::print(
                ["source", "target", "probability", "score"].map(String::from).into(),
                links.into_iter().map(row),
                flags.json,
            )
        }
    }
}

impl Options {
    fn check(&self, model: &SavedModel) -> Result<()> {
        let (task, lists_links) = (model.task(), self.pairs.is_some() || self.top.is_some());
        if task == Task::Link {
            ensure!(lists_links || self.embeddings, "a model of links needs --pairs, --top or --embeddings");
        } else if model.labels_edges() {
            ensure!(self.top.is_none(), "--top is for a model of links, but this one predicts the labels of edges");
        } else {
            ensure!(!lists_links, "--pairs and --top are for a model of links");
        }
        ensure!(
            task != Task::Regress || !self.probabilities,
            "--probabilities needs a model of classes, but this one predicts numbers"
        );
        Ok(())
    }
}

/// `ends` are the ids of the sources and of the targets, which are so many `kinds`.
fn read_pairs(
    path: &Path,
    encoding: &Encoding,
    [sources, targets]: [&[String]; 2],
    kinds: usize,
) -> Result<Vec<[u32; 2]>> {
    let mut tables = Tables::new(None, path.into());
    if let Encoding::Tables(_, format) = encoding {
        tables.format = format.clone();
    }
    load::with_progress(tables, |tables| {
        Ok(if kinds == 1 {
            tables.read_pairs(path, sources)
        } else {
            tables.read_pairs_between(path, sources, targets)
        }?)
    })
}

/// Each pair that has an edge, once and by source.
fn listed_edges(graph: &Graph, direction: Direction) -> Vec<[u32; 2]> {
    let edges = &graph.edge_sets()[0];
    let has_reverses = edges.has_one_set() && direction == Direction::Undirected;
    let pairs = edges.senders().into_iter().zip(edges.receivers()).filter(|(from, to)| !has_reverses || from < to);
    let mut pairs: Vec<_> = pairs.map(<[u32; 2]>::from).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// A row for each of the `keys`, which have these `names`, unless there are `results` and none is for it.
fn print(
    names: &[&str],
    keys: impl Iterator<Item = Vec<Cell>>,
    predictions: &Predictions,
    results: Option<columns::Results>,
    as_json: bool,
) -> Result<()> {
    let mut header: Vec<_> = names.iter().map(ToString::to_string).collect();
    header.extend(results.iter().flat_map(columns::Results::header));
    header.extend((1..=predictions.embedding(0).map_or(0, <[f32]>::len)).map(|column| format!("embedding_{column}")));
    let each: Vec<_> = (0..).map_while(|target| predictions.of_target(target)).collect();
    let row = |(at, mut row): (usize, Vec<Cell>)| {
        row.extend(results.as_ref().map_or(Some(Vec::new()), |results| results.row(&each, at))?);
        row.extend(predictions.embedding(at).into_iter().flatten().map(|&value| Cell::number(value.into())));
        Some(row)
    };
    table::print(header, keys.enumerate().filter_map(row), as_json)
}
