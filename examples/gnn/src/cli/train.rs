//! `gnn train`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow, ensure};
use burn::tensor::Device;
use burn_scatter_train::internal::Output;
use burn_scatter_train::{Config, Experiment, Fitted, Model, Progress, Task};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Parser, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::backends::BackendFlags;
use super::console::{note, print, warn};
use super::load::{self, Loaded};
use super::plot;
use super::report::{self, Report};
use super::source::DataFlags;
use super::supervise::supervise;

const TASKS: [(&str, &str); 3] = [
    ("classify", "A class for each node, edge or graph"),
    ("regress", "A number for each node, edge or graph"),
    ("link", "Whether two nodes have an edge"),
];
const MODELS: [(&str, &str); Model::ALL.len()] = [
    ("gcn", "Graph convolution, the only one that uses edge weights"),
    ("sage", "GraphSAGE, with the mean of all neighbours"),
    ("gat", "Multi-head graph attention"),
    ("gin", "The graph isomorphism network"),
    ("gatv2", "Attention that depends on both ends together, and on edge features"),
    ("transformer", "A graph transformer, with edge features"),
    ("gine", "GIN with edge features"),
    ("pna", "The mean, extremes and deviation of the messages, with edge features"),
];

#[derive(Clone, Parser)]
pub struct Options {
    /// What to predict [default: classify, unless the labels look like numbers or names]
    #[arg(long, value_parser = one_of(&TASKS).try_map(|name| serde_json::from_value::<Task>(name.into())))]
    task: Option<Task>,
    /// Let each edge in the files count only from its source to its target
    #[arg(long)]
    directed: bool,
    /// The model
    #[arg(long, default_value = "gcn", value_parser = one_of(&MODELS).try_map(|name| serde_json::from_value::<Model>(name.into())))]
    model: Model,
    /// The most passes over the training set
    #[arg(long, value_name = "N", default_value_t = Config::default().epochs, value_parser = positive)]
    epochs: usize,
    /// Stop after this many epochs without a better validation score
    #[arg(long, value_name = "N", default_value_t = Config::default().patience, value_parser = positive)]
    patience: usize,
    /// Cross-validate a model of graphs on this many stratified folds
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// The seed of the first run; each later run takes the next
    #[arg(long, value_name = "S", default_value_t = Config::default().seed)]
    seed: u64,
    /// How many times to train and average over
    #[arg(long, value_name = "R", default_value_t = Config::default().runs, value_parser = positive)]
    runs: usize,
    /// The number of graph layers [default: 2; 4 for graphs; 1 for labels of edges, and for links between two kinds]
    #[arg(long, value_name = "N", value_parser = up_to::<{ Config::MAX_LAYERS }>)]
    layers: Option<usize>,
    /// Let a rare class weigh as much as a common one
    #[arg(long)]
    balance: bool,
    /// The width of a hidden layer, or of each attention head [default: by model]
    #[arg(long, value_name = "N", value_parser = up_to::<{ Config::MAX_HIDDEN }>)]
    hidden: Option<usize>,
    /// The probability of dropping a value in training [default: by model]
    #[arg(long, value_name = "P", value_parser = probability)]
    dropout: Option<f64>,
    /// Adam's learning rate [default: by model]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    learning_rate: Option<f64>,
    /// Sample so many neighbours of each seed, then of each of those, and so on: a number or `all` for each layer
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = fanout, action = ArgAction::Set, allow_hyphen_values = true)]
    fanout: Option<Vec<usize>>,
    /// The number of graphs in a batch, or with --fanout of seeds [default: 32 graphs, 512 seeds, or 256 sources of
    /// links between two kinds]
    #[arg(long, value_name = "N", value_parser = positive)]
    batch_size: Option<usize>,
    /// Save the model with the best validation score, for `gnn predict`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Keep the state of training in this file, and resume from it if it is there
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Draw the saved model's loss and validation score at each epoch
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
    /// With `--backend tile`, compute nothing, and tell whether a step fits and how long it takes
    #[arg(long = "plan", conflicts_with_all = ["save", "checkpoint", "plot", "json"])]
    only_plans: bool,
    #[command(flatten)]
    device: BackendFlags,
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
    options.device.only_plans = options.only_plans;
    let (plot, config) = (options.check_outputs()?, options.config());
    let Loaded { data, remarks, .. } = load::for_training(&options.data, config.model, options.task, options.directed)?;
    let experiment = Experiment::new(data, config.clone())?;
    let mut experiment = options.device.team()?.into_iter().try_fold(experiment, Experiment::with_team)?;
    if let Some(path) = &options.checkpoint {
        experiment = experiment.with_checkpoint(path, catch_interrupt()?)?;
    }
    remarks.iter().for_each(note);
    experiment.warnings().iter().for_each(warn);
    if experiment.resumes() {
        note("note: training resumes from the checkpoint");
    }

    let mark_of = |event: &Progress| if let Progress::Mark(mark) = event { Some(*mark) } else { None };
    if options.only_plans {
        let work = move |device: &Device, report: &dyn Fn(_)| experiment.rehearse(device, report);
        return supervise(&options.device, "step", work, mark_of, drop);
    }
    let bar = progress_bar(config.most_epochs())?;
    let work = move |device: &Device, report: &dyn Fn(_)| experiment.run(device, report);
    let Fitted { runs, kept, model, .. } =
        supervise(&options.device, "epoch", work, mark_of, |event| show(event, &bar))?;
    drop(bar);

    // One output that fails must not cost the others.
    let saved = options.save.map(|path| model.save(path));
    let plotted = plot.map(|file| file.write(plot::curves(&runs[kept])?.as_bytes()));
    let report = Report { runs: &runs, task: config.task };
    let printed = if options.json { print(report.to_json()) } else { print(&report) };
    saved.into_iter().chain(plotted).chain([printed]).collect::<Result<()>>()?;
    report.warnings(config.balance).for_each(warn);
    Ok(())
}

impl Options {
    /// Tries each place before training, and returns the plot's.
    fn check_outputs(&self) -> Result<Option<Output>> {
        let [save, plot, checkpoint] =
            [&self.save, &self.plot, &self.checkpoint].map(|path| path.as_deref().map(Output::check).transpose());
        let (save, plot, checkpoint) = (save?, plot?, checkpoint?);
        for (flags, a, b) in [
            ("--save and --plot", &save, &plot),
            ("--save and --checkpoint", &save, &checkpoint),
            ("--plot and --checkpoint", &plot, &checkpoint),
        ] {
            ensure!(a.is_none() || a != b, "{flags} name the same file");
        }
        Ok(plot)
    }

    fn config(&self) -> Config {
        let Self { model, layers, hidden, dropout, learning_rate, batch_size, .. } = *self;
        let Self { balance, seed, runs, epochs, patience, .. } = *self;
        let (task, fanout, folds) =
            (self.task.unwrap_or_default(), self.fanout.clone(), self.folds.map(|it| it as usize));
        Config {
            model,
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
            epochs,
            patience,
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

fn show(event: Progress, bar: &ProgressBar) {
    match event {
        Progress::Batch(done, of) if of != 1 => bar.set_prefix(format!("batch {done}/{of} ")),
        Progress::Epoch(loss) => {
            bar.set_message(format!("loss {loss:.4}"));
            bar.inc(1);
        }
        Progress::Skipped(epochs) => bar.dec_length(epochs as u64),
        // A closed output must not cost the model. The summary fails in the same way, after saving.
        Progress::Finished(run) => drop(bar.suspend(|| print(report::line(&run)))),
        Progress::Warning(text) => bar.suspend(|| warn(text)),
        _ => {}
    }
}
