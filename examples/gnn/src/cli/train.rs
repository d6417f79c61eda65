//! `gnn train`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow};
use burn::tensor::Device;
use burn_scatter_train::internal::{Output, is_early_checkpoint};
use burn_scatter_train::{Config, Experiment, Fitted, Model, Progress, Task};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Parser, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::backends::BackendFlags;
use super::console::{note, print, with_flags};
use super::load::{self, Loaded, Purpose};
use super::outputs;
use super::report::{self, Page, Summary};
use super::source::DataFlags;
use super::supervise::supervise;

const TASKS: [(&str, &str); 3] = [
    ("classify", "A class for each node, edge or graph"),
    ("regress", "A number for each node, edge or graph"),
    ("link", "Whether there is an edge between two nodes"),
];
const MODELS: [(&str, &str); Model::ALL.len()] = [
    ("gcn", "Graph convolutional network"),
    ("sage", "GraphSAGE, which averages over the neighbours"),
    ("gat", "Graph attention network, with several heads"),
    ("gin", "Graph isomorphism network"),
    ("gatv2", "GATv2, whose attention depends on both ends of an edge together"),
    ("transformer", "Graph transformer"),
    ("gine", "GIN with edge features"),
    ("pna", "Principal neighbourhood aggregation: the mean, extremes and standard deviation of the messages"),
];
const EXTRAS: [(&str, &str); 4] = [
    ("degrees", "Each node's number of edges and of distinct neighbours"),
    ("labels", "The training labels of the nodes that are one and two hops away"),
    ("reverses", "With --directed: a copy of each edge in the opposite direction, marked as a reverse"),
    ("none", "No extras"),
];

const AFTER_HELP: &str = "\
Examples:
  gnn train --data cora --model gat --runs 10
  gnn train --nodes shops.csv --edges sales.csv --label turnover --task regress --save my.model
  gnn train --task link --edges ratings.csv --source userId --target movieId --kinds user,movie
  gnn train --database store.toml --table customers --labels labels.csv

Exit status:
  0    success
  1    any failure not listed here, such as bad data or a loss that is not finite
  2    an argument that does not parse
  130  interrupted by Ctrl-C

docs/trainer.md explains the models, the scores and the baselines.";

#[derive(Clone, Parser)]
#[command(after_long_help = AFTER_HELP)]
pub struct Options {
    /// What to predict [default: classify]
    ///
    /// Without this flag, labels that look like measurements or names are an error. Pass --task classify to use them as
    /// classes anyway. Labels look like measurements if they are numbers with more than 10 distinct values and any
    /// fraction, or with more than 20 distinct values and fewer than five labelled rows per value. They look like names
    /// if they have more than 20 distinct values and fewer than two labelled rows per value, or more than 4 distinct
    /// values and fewer than two rows per value, counting unlabelled rows.
    ///
    /// There may be up to 20,000 classes. The number of nodes times the number of classes may be up to about 1 billion
    /// (2³⁰).
    #[arg(long, help_heading = "Task and model")]
    #[arg(value_parser = one_of(&TASKS).try_map(|name| serde_json::from_value::<Task>(name.into())))]
    task: Option<Task>,
    /// Treat each edge as directed, from its source to its target
    ///
    /// By default, each edge in the files counts in both directions.
    #[arg(long, help_heading = "Task and model")]
    directed: bool,
    /// The kind of graph layer [default: chosen from the data]
    ///
    /// gcn uses edge weights. sage, gat and gin ignore them, with a warning. gatv2, transformer, gine and pna use edge
    /// features, and treat the weight as one of those.
    ///
    /// A database can use sage (its default), gatv2 or transformer.
    #[arg(long, help_heading = "Task and model")]
    #[arg(value_parser = one_of(&MODELS).try_map(|name| serde_json::from_value::<Model>(name.into())))]
    model: Option<Model>,
    /// Inputs that the trainer computes from the graph, in addition to the features [default: chosen with the model]
    ///
    /// If you give --model, the default is none. Links and the labels of edges cannot have extras.
    ///
    /// For a database, the only extra is labels. Without --model, it is the default if the labels are a column of a
    /// table that has a foreign key. A row then gets the known labels of the other rows that reference the same row,
    /// such as an album's other tracks. With times these are the older labels, and otherwise the training labels.
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Task and model")]
    #[arg(value_parser = one_of(&EXTRAS))]
    extras: Option<Vec<String>>,
    /// The number of graph layers, up to 256 [default: 1 to 4, depending on the data]
    ///
    /// The default is 4 for whole graphs. It is 3 for a database, and when the trainer chooses gine or sage for nodes
    /// and does not sample. It is 1 for the labels of edges and for links between two kinds of node. Otherwise it is 2.
    /// With --fanout, there is one layer for each of its numbers.
    ///
    /// In a database, this is how many references away a row can be and still affect a prediction. A note names the
    /// tables that are further away.
    #[arg(long, value_name = "N", value_parser = up_to::<{ Config::MAX_LAYERS }>, help_heading = "Task and model")]
    layers: Option<usize>,
    /// The width of a hidden layer, or of each attention head, up to 8192 [default: depends on the model]
    #[arg(long, value_name = "N", value_parser = up_to::<{ Config::MAX_HIDDEN }>, help_heading = "Task and model")]
    hidden: Option<usize>,
    /// The dropout probability, from 0 to below 1 [default: depends on the model]
    #[arg(long, value_name = "P", value_parser = probability, help_heading = "Task and model")]
    dropout: Option<f64>,
    /// The maximum number of passes over the training set [default: 200, or 20 for a database]
    #[arg(long, value_name = "N", value_parser = positive, help_heading = "Training")]
    epochs: Option<usize>,
    /// Stop after this many epochs without a better validation score [default: 100, or 8 for a database]
    #[arg(long, value_name = "N", value_parser = positive, help_heading = "Training")]
    patience: Option<usize>,
    /// Adam's initial learning rate [default: depends on the model]
    #[arg(long, value_name = "RATE", value_parser = rate, help_heading = "Training")]
    learning_rate: Option<f64>,
    /// Give every class the same weight in the loss, however rare it is
    ///
    /// The loss is the balanced softmax of Ren et al. (2020).
    #[arg(long, help_heading = "Training")]
    balance: bool,
    /// Train on sampled neighbourhoods, with this many neighbours per node in each layer
    ///
    /// For example, 15,10 samples 15 neighbours of each node in the batch, and 10 neighbours of each of those. Write
    /// all or -1 to take every neighbour.
    ///
    /// By default, a step uses the whole graph, with these exceptions. If the trainer chooses a model of nodes for a
    /// graph with more than 1 million nodes or 5 million edges, the default is 10,10. For links between two kinds of
    /// node, it is all. With --time, it is the 32 most recent edges, or 10,10 for links within one kind.
    ///
    /// For a database, the default is 12,8,4, and 4 for further layers. Each number is how many rows a row sees among
    /// those that reference it through one foreign key. It sees the latest ones, or without times the last ones in
    /// their table.
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', help_heading = "Training")]
    #[arg(value_parser = fanout, action = ArgAction::Set, allow_hyphen_values = true)]
    fanout: Option<Vec<usize>>,
    /// The number of examples in a training step [default: depends on the data]
    ///
    /// The default is 32 graphs for a collection of graphs, and 512 nodes or edges with --fanout. It is 256 sources for
    /// links between two kinds of node. For a database it is 16 to 256 rows, depending on the number of labels.
    #[arg(long, value_name = "N", value_parser = positive, help_heading = "Training")]
    batch_size: Option<usize>,
    /// Train this many times, with consecutive seeds, and report the mean scores
    #[arg(long, value_name = "R", default_value_t = Config::default().runs, help_heading = "Training")]
    #[arg(value_parser = positive)]
    runs: usize,
    /// The random seed of the first run. Later runs use S + 1, S + 2 and so on
    #[arg(long, value_name = "S", default_value_t = Config::default().seed, help_heading = "Training")]
    seed: u64,
    /// Cross-validate on this many stratified folds. The data must be a collection of graphs
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(2..), help_heading = "Training")]
    folds: Option<u32>,
    /// Keep the state of training in this file, and resume from the file if it exists
    ///
    /// To resume, run the same command again. Only --save, --plot, --report, --json and the backend may differ.
    #[arg(long, value_name = "FILE", help_heading = "Training")]
    checkpoint: Option<PathBuf>,
    /// Save the model to this file, for `gnn predict` and `gnn explain`
    ///
    /// Of all runs and folds, the model with the best validation score is saved.
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    save: Option<PathBuf>,
    /// Plot the best run's losses and validation score by epoch in this SVG file
    #[arg(long, value_name = "FILE.svg", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// Print the summary, which is the last line of standard output, as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    device: BackendFlags,
    /// With --backend tile: do not train, but report whether a step fits in memory and how long it would take
    #[arg(long = "plan", conflicts_with_all = ["save", "checkpoint", "plot", "json"], help_heading = "Backend")]
    only_plans: bool,
    #[command(flatten)]
    data: DataFlags,
}

/// Takes one of these names, each with its help.
fn one_of(choices: &[(&'static str, &'static str)]) -> PossibleValuesParser {
    PossibleValuesParser::new(choices.iter().map(|&(name, help)| PossibleValue::new(name).help(help)))
}

fn positive(text: &str) -> Result<usize> {
    text.parse().ok().filter(|&count| count > 0).ok_or(anyhow!("expected a whole number of at least 1"))
}

fn up_to<const MOST: usize>(text: &str) -> Result<usize> {
    positive(text).ok().filter(|&count| count <= MOST).ok_or(anyhow!("expected a whole number from 1 to {MOST}"))
}

/// PyTorch Geometric writes -1 for all.
fn fanout(text: &str) -> Result<usize> {
    match text.trim() {
        "all" | "-1" => Ok(Config::ALL),
        text => positive(text).map_err(|_| anyhow!("expected `all` or a whole number of at least 1")),
    }
}

fn probability(text: &str) -> Result<f64> {
    text.parse().ok().filter(|value| (0.0..1.0).contains(value)).ok_or(anyhow!("expected a number from 0 to below 1"))
}

fn rate(text: &str) -> Result<f64> {
    text.parse().ok().filter(|&rate: &f64| rate > 0.0 && rate.is_finite()).ok_or(anyhow!("expected a number above 0"))
}

pub fn run(mut options: Options) -> Result<()> {
    (options.device.only_plans, options.device.has_page) = (options.only_plans, true);
    let (experiment, sizes, mut remarks) = options.experiment()?;
    remarks.iter().for_each(note);

    let config = experiment.config().clone();
    let mark_of = |event: &Progress| if let Progress::Mark(mark) = event { Some(*mark) } else { None };
    if options.only_plans {
        let work = move |device: &Device, report: &dyn Fn(_)| experiment.rehearse(device, report);
        return supervise(&options.device, "step", work, mark_of, drop).map(drop);
    }
    let bar = progress_bar(config.most_epochs())?;
    let work = move |device: &Device, report: &dyn Fn(_)| experiment.run(device, report);
    let (Fitted { runs, kept, model, .. }, tiles) =
        supervise(&options.device, "step", work, mark_of, |event| remarks.extend(show(event, &bar)))?;
    drop(bar);

    // One output that fails must not cost the others.
    let summary = Summary { runs: &runs, task: config.task, targets: &model.targets() };
    let verdicts = summary.verdicts(&config);
    let page = Page { summary: &summary, kept, sizes: &sizes, remarks: &remarks, verdicts: &verdicts, tiles };
    let write = |path: PathBuf, text: Result<String>| Output::check(&path)?.write(text?.as_bytes());
    let written = [
        options.save.map(|path| model.save(path)),
        options.plot.map(|path| write(path, report::curves(&runs[kept]))),
        options.device.report.filter(|path| outputs::is_page(path)).map(|path| write(path, page.to_html())),
        Some(if options.json { print(summary.to_json()) } else { print(&summary) }),
    ];
    written.into_iter().flatten().collect::<Result<()>>()?;
    verdicts.iter().for_each(note);
    Ok(())
}

impl Options {
    /// Reads and checks the data and the flags. It also returns the data's sizes and the lines for standard error,
    /// which are held back so that an error is the only line.
    fn experiment(&self) -> Result<(Experiment, String, Vec<String>)> {
        let (data, is_early) = (&self.data, self.checkpoint.as_deref().is_some_and(is_early_checkpoint));
        self.device.check()?;
        data.check_task(self.task == Some(Task::Link))?;
        let model = self.model.or((is_early || data.has_name()).then_some(Model::Gcn));
        let purpose = Purpose { model, task: self.task, directed: self.directed, is_early };
        let found = data.find(purpose.has_pairs(data))?;
        let Self { save, plot, checkpoint, .. } = self;
        let written =
            [("--save", save), ("--plot", plot), ("--checkpoint", checkpoint), ("--report", &self.device.report)];
        outputs::check(&written, &found.files())?;

        let Loaded { data: loaded, mut remarks, keeps_repeats, .. } = load::for_training(data, found, purpose)?;
        let sizes = report::sizes(&loaded.set);
        let experiment = Experiment::new(loaded, Config { model, ..self.config() })?;
        let mut experiment = self.device.team()?.into_iter().try_fold(experiment, Experiment::with_team)?;
        if let Some(path) = checkpoint {
            experiment = experiment.with_checkpoint(path, catch_interrupt()?)?;
        }
        data.memory().into_iter().try_for_each(|bytes| experiment.check_memory(bytes, self.device.is_on_host()))?;
        remarks.extend(model.is_none().then(|| self.choice(experiment.config(), keeps_repeats)));
        remarks.extend(experiment.warnings().iter().map(|warning| format!("warning: {}", with_flags(warning))));
        remarks.extend(experiment.resumes().then(|| "note: training resumes from the checkpoint".into()));
        Ok((experiment, sizes, remarks))
    }

    /// The flags that would make the same choice.
    fn choice(&self, chosen: &Config, keeps_repeats: bool) -> String {
        let (given, chosen) = (json!(self.config()), json!(chosen));
        let flag = |key: &str| {
            let value = chosen[key].to_string().replace(['"', '[', ']'], "").replace(&Config::ALL.to_string(), "all");
            (given[key].is_null() && !chosen[key].is_null()).then(|| format!(" --{key} {value}"))
        };
        let flags: String = ["model", "layers", "extras", "fanout"].into_iter().filter_map(flag).collect();
        format!("chosen from the data:{flags}{}", if keeps_repeats { " --repeats keep" } else { "" })
    }

    fn config(&self) -> Config {
        let extra = |name: &String| serde_json::from_value(name.as_str().into()).ok();
        let Self { model, layers, hidden, dropout, learning_rate, batch_size, .. } = *self;
        let Self { balance, seed, runs, .. } = *self;
        let usual = if self.data.is_database() { Config::for_database() } else { Config::default() };
        let (task, fanout, folds) =
            (self.task.unwrap_or_default(), self.fanout.clone(), self.folds.map(|it| it as usize));
        Config {
            model,
            extras: self.extras.as_ref().map(|names| names.iter().filter_map(extra).collect()),
            task,
            layers,
            hidden,
            dropout,
            learning_rate,
            fanout,
            batch_size,
            balance,
            folds,
            seed,
            runs,
            epochs: self.epochs.unwrap_or(usual.epochs),
            patience: self.patience.unwrap_or(usual.patience),
        }
    }
}

/// A first Ctrl-C or `kill` sets the flag, and a second ends the process.
fn catch_interrupt() -> Result<Arc<AtomicBool>> {
    let is_interrupted = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, is_interrupted.clone())?;
        flag::register(signal, is_interrupted.clone())?;
    }
    Ok(is_interrupted)
}

/// indicatif draws on standard error, and only if that is a terminal.
fn progress_bar(epochs: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} epochs, {eta} left, {prefix}{msg}")?;
    Ok(ProgressBar::new(epochs as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}

/// Returns the line, if it was a warning or a note.
fn show(event: Progress, bar: &ProgressBar) -> Option<String> {
    let remark =
        |kind, text: String| Some(format!("{kind}: {}", with_flags(&text))).inspect(|line| bar.suspend(|| note(line)));
    match event {
        Progress::Batch(done, of) if of != 1 => bar.set_prefix(format!("batch {done}/{of} ")),
        Progress::Epoch(loss) => {
            bar.set_message(format!("loss {loss:.4}"));
            bar.inc(1);
        }
        Progress::Skipped(epochs) => bar.dec_length(epochs as u64),
        // A closed output must not cost the model. The summary fails in the same way, after saving.
        Progress::Finished(run) => drop(bar.suspend(|| print(report::line(&run)))),
        Progress::Warning(text) => return remark("warning", text),
        Progress::Note(text) => return remark("note", text),
        _ => {}
    }
    None
}
