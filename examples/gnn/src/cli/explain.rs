//! `gnn explain`.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::Device;
use burn_scatter_train::{Encoding, Node, Part, Predictor, Query, Reason, Reasons, SavedModel, Subject, Task};
use clap::Args;
use indicatif::ProgressBar;

use super::applying::{ApplyFlags, ends};
use super::console::{note, warn};
use super::found::Found;
use super::load::{self, Key, Loaded};
use super::supervise::supervise;
use super::table::{self, Cell};

const AFTER_HELP: &str = "\
Examples:
  gnn explain ada --model my.model --data clubs --top 3
  gnn explain u12 f0 --model links.model --edges edges.csv

docs/explaining.md describes the method and its limits.";

#[derive(Args)]
#[command(after_long_help = AFTER_HELP)]
pub struct Options {
    /// The id of the node or graph to explain, as `gnn predict` prints it
    ///
    /// For a link or the label of an edge, give the source's id and then the target's. For a row of a database, give a
    /// value for each column of its key.
    #[arg(required = true, value_name = "ID", allow_negative_numbers = true)]
    subject: Vec<String>,
    /// List up to this many edges, and up to this many columns
    #[arg(long, value_name = "K", default_value = "10", help_heading = "Output")]
    top: NonZeroUsize,
    /// For a model of several label columns or tags: the one to explain
    #[arg(long, value_name = "LABEL")]
    of: Option<String>,
    #[command(flatten)]
    flags: ApplyFlags,
}

pub fn run(options: Options) -> Result<()> {
    let (flags, model) = (&options.flags, options.flags.model()?);
    let target = options.target(&model)?;
    let mut found = flags.find(&model, None)?;
    if let Found::Database { database, .. } = &mut found {
        database.lists_all_keys = true;
    }
    let mut loaded = load::for_prediction(&flags.data, found, &model)?;
    let subject = find_subject(&loaded, &options.subject, &model)?;
    let names = Names::new(&mut loaded, subject);
    let query = Query::new(&model, loaded.data.set)?;
    loaded.remarks.iter().for_each(note);
    query.warnings.iter().for_each(warn);

    let (task, count, bar) = (model.task(), options.top.get(), ProgressBar::new_spinner().with_message("explaining"));
    let work = move |device: &Device, send: &dyn Fn(())| {
        Predictor::new(&model, device)?.explain(query, subject, target, count, &|| send(()))
    };
    let outcome = supervise(&flags.device, "step", work, |()| None, |()| bar.tick());
    bar.finish_and_clear();
    let (reasons, _) = outcome?;
    summarize(&reasons, task);
    let row = |Reason { part, importance, without, .. }: Reason| {
        let texts = match part {
            Part::Edge([source, target]) => ["edge".into(), names.of(source), names.of(target), String::new()],
            Part::Column(name) => ["column".into(), String::new(), String::new(), name],
        };
        texts.map(Cell::Text).into_iter().chain([importance, without].map(Cell::number)).collect()
    };
    let header = ["part", "source", "target", "column", "importance", "without"].map(String::from);
    table::print(header.into(), reasons.reasons.into_iter().map(row), flags.json)
}

impl Options {
    fn target(&self, model: &SavedModel) -> Result<usize> {
        let names = Vec::from_iter(model.targets().into_iter().map(|target| target.name));
        match &self.of {
            None if names.len() == 1 => Ok(0),
            Some(_) if names == [""] => bail!("--of is for a model of several labels, but this one has only one"),
            wanted => names
                .iter()
                .position(|name| Some(name) == wanted.as_ref())
                .with_context(|| format!("the model predicts {names:?}. Name the one to explain with --of")),
        }
    }
}

fn find_subject(loaded: &Loaded, given: &[String], model: &SavedModel) -> Result<Subject> {
    let Loaded { data, ids, keys, .. } = loaded;
    if let [(_, first), ..] = &keys[..] {
        let columns = Vec::from_iter(keys.iter().map(|(name, _)| name));
        ensure!(given.len() == keys.len(), "the table's key is {columns:?}, so give one value for each column");
        let row = (0..first.len()).find(|&row| keys.iter().zip(given).all(|((_, cells), value)| cells[row] == *value));
        return Ok(Subject::Example(
            row.with_context(|| format!("no row has the values {given:?} in the key {columns:?}"))? as u32,
        ));
    }
    // Two kinds may have an id in common.
    let (kinds, ends) = (data.set.graph.node_sets(), ends(ids, &data.set.graph));
    let first_target = ids.len() - ends[1].len();
    let find = |end: usize, id: &String| {
        let what = if kinds.len() == 1 { String::new() } else { format!(" of the kind {:?}", kinds[end].name()) };
        let found = ends[end].iter().position(|own| own == id).map(|at| at as u32);
        found.with_context(|| {
            format!("the data has no id {id:?}{what}. Its first id is {:?}", ends[end].first().map_or("", |it| it))
        })
    };
    match (given, load::predicts_pairs(model)) {
        ([source, target], true) => Ok(Subject::Pair([find(0, source)?, find(1, target)?])),
        ([id], false) if model.labels_targets() => Ok(Subject::Example(first_target as u32 + find(1, id)?)),
        ([id], false) => Ok(Subject::Example(find(0, id)?)),
        (_, true) => bail!("this model predicts for pairs of nodes, so give two ids: the source and the target"),
        (_, false) => bail!("give one id, of the node or graph to explain"),
    }
}

/// The user's names for nodes.
enum Names {
    /// The ids of all kinds, and where the second starts.
    Ids(Vec<String>, usize),
    /// The nodes of a collection have numbers, which are their positions plus this.
    Numbers(i64),
    /// Each table's name, and its key.
    Keys(Vec<(String, Key)>),
}

impl Names {
    fn new(loaded: &mut Loaded, subject: Subject) -> Self {
        let (set, encoding) = (&loaded.data.set, &loaded.data.encoding);
        let tables = set.graph.node_sets().iter().map(|nodes| nodes.name().to_owned());
        match (&set.node_offsets, subject) {
            _ if set.rows.is_some() => Self::Keys(tables.zip(std::mem::take(&mut loaded.all_keys)).collect()),
            // TU's files number the nodes of all graphs from 1, and OGB's those of each graph from 0.
            (Some(_), _) if matches!(encoding, Encoding::Tu(_)) => Self::Numbers(1),
            (Some(offsets), Subject::Example(graph)) => Self::Numbers(-(offsets[graph as usize] as i64)),
            _ => Self::Ids(std::mem::take(&mut loaded.ids), set.graph.node_sets()[0].count()),
        }
    }

    fn of(&self, Node { set, position }: Node) -> String {
        match self {
            Self::Ids(ids, second) => ids[set * second + position as usize].clone(),
            Self::Numbers(shift) => (i64::from(position) + shift).to_string(),
            Self::Keys(tables) => {
                let (table, key) = &tables[set];
                let cells = key.iter().map(|(column, cells)| format!("{column}={}", cells[position as usize]));
                format!("{table} {}", Vec::from_iter(cells).join(" "))
            }
        }
    }
}

fn summarize(Reasons { class, value, reasons, without_all: [edges, columns], are_needed, .. }: &Reasons, task: Task) {
    let what = match (class, task) {
        (Some(class), _) => format!("the predicted class is {class:?}, and its probability is"),
        (_, Task::Link) => "the network's part of the link's score is".into(),
        _ => "the prediction is".into(),
    };
    let [value, edges, columns] = [value, edges, columns].map(|&number| number as f32);
    note(format_args!(
        "{what} {value}. Without the listed edges it is {edges}, and without the listed columns {columns}"
    ));
    for ((parts, are_edges), is_needed) in [("edges", true), ("columns", false)].into_iter().zip(are_needed) {
        if !reasons.iter().any(|reason| matches!(reason.part, Part::Edge(_)) == are_edges) {
            note(format_args!("note: no {parts} affect this prediction"));
        } else if !is_needed {
            note(format_args!("note: the prediction does not need the listed {parts}, so their order means little"));
        }
    }
    if task == Task::Link {
        note("note: the score also depends on common neighbours and degrees. Those parts are not explained");
    }
}
