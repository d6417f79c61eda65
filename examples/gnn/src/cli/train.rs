//! `gnn train`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow, ensure};
use burn::tensor::Device;
use burn_scatter_sample::Sampler;
use clap::{ArgAction, Parser, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::output::Output;
use super::report::{self, Report};
use super::source::DataFlags;
use super::supervise::supervise;
use super::{load, note, plot, print};
use crate::model::{Model, Task};
use crate::session::BackendFlags;
use crate::train::{Checkpoint, Choices, Experiment, Outcome, Plan, Progress, Workers};

const MAX_LAYERS: usize = 256;

#[derive(Clone, Parser)]
pub struct Options {
    /// What to predict [default: classify, unless the labels look like numbers or names]
    #[arg(long)]
    task: Option<Task>,
    /// Let each edge in the files count only from its source to its target
    #[arg(long)]
    directed: bool,
    /// The model
    #[arg(long, default_value = "gcn")]
    model: Model,
    /// The most passes over the training set
    #[arg(long, value_name = "N", default_value = "200", value_parser = positive)]
    epochs: NonZeroUsize,
    /// Stop after this many epochs without a better validation score
    #[arg(long, value_name = "N", default_value = "100", value_parser = positive)]
    patience: NonZeroUsize,
    /// Cross-validate a model of graphs on this many stratified folds
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// The seed of the first run; each later run takes the next
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// How many times to train and average over
    #[arg(long, value_name = "R", default_value = "1", value_parser = positive)]
    runs: NonZeroUsize,
    /// The number of graph layers [default: 2 for nodes, 4 for graphs]
    #[arg(long, value_name = "N", value_parser = depth)]
    layers: Option<NonZeroUsize>,
    /// Let a rare class weigh as much as a common one
    #[arg(long)]
    balance: bool,
    /// The width of a hidden layer, or of each attention head [default: by model]
    #[arg(long, value_name = "N", value_parser = width)]
    hidden: Option<NonZeroUsize>,
    /// The probability of dropping a value in training [default: by model]
    #[arg(long, value_name = "P", value_parser = probability)]
    dropout: Option<f64>,
    /// Adam's learning rate [default: by model]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    learning_rate: Option<f64>,
    /// Sample so many neighbours of each seed, then of each of those, and so on: a number or `all` for each layer
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = fanout, action = ArgAction::Set, allow_hyphen_values = true)]
    fanout: Option<Vec<usize>>,
    /// The number of graphs in a batch, or with --fanout of seeds [default: 32, or 512 seeds]
    #[arg(long, value_name = "N", value_parser = positive)]
    batch_size: Option<NonZeroUsize>,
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

fn positive(text: &str) -> Result<NonZeroUsize> {
    text.parse().map_err(|_| anyhow!("expected a whole number of at least 1"))
}

/// Burn aborts when an allocation fails, so a slip of the finger is caught here.
fn width(text: &str) -> Result<NonZeroUsize> {
    positive(text).ok().filter(|width| width.get() <= 8192).ok_or(anyhow!("expected a whole number from 1 to 8192"))
}

fn depth(text: &str) -> Result<NonZeroUsize> {
    positive(text)
        .ok()
        .filter(|depth| depth.get() <= MAX_LAYERS)
        .ok_or(anyhow!("expected a whole number from 1 to {MAX_LAYERS}"))
}

/// PyTorch Geometric writes -1 for all.
fn fanout(text: &str) -> Result<usize> {
    match text.trim() {
        "all" | "-1" => Ok(Sampler::ALL),
        text => {
            positive(text).map(NonZeroUsize::get).map_err(|_| anyhow!("expected `all` or a whole number of at least 1"))
        }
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
    let [save, plot, checkpoint] = options.outputs()?;
    let (plan, wants_model) = (options.plan(), save.is_some() || checkpoint.is_some());
    ensure!(!plan.balance || plan.task == Task::Classify, "--balance is for classes");
    let (data, mut remarks) = load::for_training(&options.data, options.model, options.task, options.directed)?;
    options.check_batching(data.set.graphs().is_some())?;
    if plan.model.counts_edges() && plan.fanout.iter().flatten().any(|&fanout| fanout != Sampler::ALL) {
        let text = "this model counts a node's edges, of which training sees some and prediction all. Prefer one that takes their mean";
        remarks.add("warning", [text]);
    }
    let team = options.device.team()?;
    let open = |(path, file)| Checkpoint::open(path, file, &plan, &data, catch_interrupt()?);
    let checkpoint = options.checkpoint.as_deref().zip(checkpoint).map(open).transpose()?;
    remarks.add("note", checkpoint.as_ref().filter(|it| it.resumes()).map(|_| "training resumes from the checkpoint"));
    remarks.show();

    let mark_of = |event: &Progress| if let Progress::Mark(mark) = event { Some(*mark) } else { None };
    if options.only_plans {
        let work = move |device: &Device, report: &dyn Fn(Progress)| {
            Experiment { plan, data, workers: &Workers { device, team, report }, wants_model, checkpoint }.rehearse()
        };
        return supervise(&options.device, "step", work, mark_of, drop);
    }
    let (bar, task, balance) = (progress_bar(&plan)?, plan.task, plan.balance);
    let work = move |device: &Device, report: &dyn Fn(Progress)| {
        Experiment { plan, data, workers: &Workers { device, team, report }, wants_model, checkpoint }.run()
    };
    let Outcome { runs, kept, model } = supervise(&options.device, "epoch", work, mark_of, |event| show(event, &bar))?;
    drop(bar);

    // One output that fails must not cost the others.
    let saved = save.zip(model).map(|(file, model)| file.write(&model.to_bytes()?));
    let plotted = plot.map(|file| file.write(plot::curves(&runs[kept])?.as_bytes()));
    let report = Report { runs: &runs, task };
    let printed = if options.json { print(report.to_json()) } else { print(&report) };
    saved.into_iter().chain(plotted).chain([printed]).collect::<Result<()>>()?;
    report.warning(balance).into_iter().for_each(|warning| note(format_args!("warning: {warning}")));
    Ok(())
}

impl Options {
    fn outputs(&self) -> Result<[Option<Output>; 3]> {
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
        Ok([save, plot, checkpoint])
    }

    fn check_batching(&self, has_graphs: bool) -> Result<()> {
        ensure!(
            has_graphs || self.folds.is_none(),
            "--folds is for a collection of graphs, and this data is one graph"
        );
        let Some(hops) = self.fanout.as_ref().map(Vec::len) else {
            for (flag, is_given) in
                [("--batch-size", self.batch_size.is_some()), ("a team of servers", self.device.has_team())]
            {
                ensure!(
                    has_graphs || !is_given,
                    "{flag} is for a collection of graphs, or needs --fanout: one graph is otherwise one batch"
                );
            }
            return Ok(());
        };
        ensure!(!has_graphs, "--fanout is for one graph, and this data is a collection of graphs");
        let layers = self.layers.map_or(hops.min(MAX_LAYERS), NonZeroUsize::get);
        ensure!(layers == hops, "--fanout has {hops} numbers, and needs one for each of {layers} layers");
        Ok(())
    }

    fn plan(&self) -> Plan {
        let Self {
            model,
            hidden,
            dropout,
            learning_rate,
            batch_size,
            layers,
            balance,
            seed,
            runs,
            epochs,
            patience,
            ..
        } = *self;
        let choices = Choices { hidden, dropout, learning_rate, batch_size, layers };
        let (task, folds) = (self.task.unwrap_or_default(), self.folds.map(|folds| folds as usize));
        Plan { model, task, choices, fanout: self.fanout.clone(), balance, folds, seed, runs, epochs, patience }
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
fn progress_bar(plan: &Plan) -> Result<ProgressBar> {
    let factors = [plan.epochs.get(), plan.runs.get(), plan.folds.unwrap_or(1), plan.models_in_split()];
    let epochs = factors.into_iter().fold(1, usize::saturating_mul);
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} epochs, {eta} left, {prefix}{msg}")?;
    Ok(ProgressBar::new(epochs as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}

fn show(event: Progress, bar: &ProgressBar) {
    match event {
        Progress::Batch { of: 1, .. } | Progress::Mark(_) => {}
        Progress::Batch { done, of } => bar.set_prefix(format!("batch {done}/{of} ")),
        Progress::Epoch { loss } => {
            bar.set_message(format!("loss {loss:.4}"));
            bar.inc(1);
        }
        Progress::Skipped(epochs) => bar.dec_length(epochs as u64),
        // A closed output must not cost the model. The summary fails in the same way, after saving.
        Progress::Finished(run) => drop(bar.suspend(|| print(report::line(&run)))),
        Progress::Warning(text) => bar.suspend(|| note(format_args!("warning: {text}"))),
    }
}
