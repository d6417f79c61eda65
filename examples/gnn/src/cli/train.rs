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
    ("link", "Whether two nodes have an edge"),
];
const MODELS: [(&str, &str); Model::ALL.len()] = [
    ("gcn", "Graph convolution, with edge weights"),
    ("sage", "GraphSAGE, with the mean of all neighbours"),
    ("gat", "Multi-head graph attention"),
    ("gin", "The graph isomorphism network"),
    ("gatv2", "Attention that depends on both ends together, and on edge features"),
    ("transformer", "A graph transformer, with edge features"),
    ("gine", "GIN with edge features"),
    ("pna", "The mean, extremes and deviation of the messages, with edge features"),
];
const EXTRAS: [(&str, &str); 4] = [
    ("degrees", "How many edges and neighbours each node has"),
    ("labels", "The training labels of the nodes that are one and two hops away"),
    ("reverses", "With --directed, the reverse of each edge, marked as such"),
    ("none", "No extras"),
];

#[derive(Clone, Parser)]
pub struct Options {
    /// What to predict [default: classify, unless the labels look like numbers or names]
    #[arg(long, value_parser = one_of(&TASKS).try_map(|name| serde_json::from_value::<Task>(name.into())))]
    task: Option<Task>,
    /// Let each edge in the files count only from its source to its target
    #[arg(long)]
    directed: bool,
    /// The model [default: chosen from the data, with its --extras]
    #[arg(long, value_parser = one_of(&MODELS).try_map(|name| serde_json::from_value::<Model>(name.into())))]
    model: Option<Model>,
    /// Inputs beside the features [default: none if --model is given]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = one_of(&EXTRAS))]
    extras: Option<Vec<String>>,
    /// The most passes over the training set [default: 200; 20 for a database]
    #[arg(long, value_name = "N", value_parser = positive)]
    epochs: Option<usize>,
    /// Stop after this many epochs without a better validation score [default: 100; 8 for a database]
    #[arg(long, value_name = "N", value_parser = positive)]
    patience: Option<usize>,
    /// Cross-validate a model of graphs on this many stratified folds
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// The seed of the first run; each later run takes the next
    #[arg(long, value_name = "S", default_value_t = Config::default().seed)]
    seed: u64,
    /// How many times to train and average over
    #[arg(long, value_name = "R", default_value_t = Config::default().runs, value_parser = positive)]
    runs: usize,
    /// The number of graph layers [default: 2; 3 for a database; 4 for graphs; 1 for labels of edges, and for links between two kinds]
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
    /// The number of graphs in a batch, or with --fanout of seeds [default: 32 graphs, 512 seeds, 256 sources of
    /// links between two kinds, or 16 to 256 rows of a database]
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
        supervise(&options.device, "epoch", work, mark_of, |event| remarks.extend(show(event, &bar)))?;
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
    /// Reads and checks all, and tells the data's sizes. The lines for standard error wait until then, so that a refusal is one line.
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
        format!("chose:{flags}{}", if keeps_repeats { " --repeats keep" } else { "" })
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
