//! `gnn train`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use burn::tensor::Device;
use clap::{Parser, value_parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::data::Data;
use super::output::Output;
use super::report::{self, Report};
use super::source::Source;
use super::supervise::supervise;
use super::{plot, print};
use crate::examples::Examples;
use crate::model::Model;
use crate::saved::{Description, Preparation, SavedModel};
use crate::session::BackendFlags;
use crate::train::{Experiment, Outcome, Progress, Settings, Splitting};

#[derive(Clone, Parser)]
pub struct Options {
    /// A folder with nodes.csv and edges.csv or in the TU format; or karate, cora, citeseer, mutag, proteins or tu:NAME
    #[arg(long, value_name = "FOLDER|NAME", default_value = "karate")]
    data: Source,
    /// Where data sets with names are kept, and downloaded to if missing [default: in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Let each edge in a folder count only from its source to its target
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
    /// Cross-validate a classifier of graphs on this many stratified folds
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// The seed of the first run; each later run takes the next
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// How many times to train and average over
    #[arg(long, value_name = "R", default_value = "1", value_parser = positive)]
    runs: NonZeroUsize,
    /// The width of a hidden layer, or of each attention head [default: by model]
    #[arg(long, value_name = "N", value_parser = width)]
    hidden: Option<NonZeroUsize>,
    /// The probability of dropping a value in training [default: by model]
    #[arg(long, value_name = "P", value_parser = probability)]
    dropout: Option<f64>,
    /// Adam's learning rate [default: by model]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    learning_rate: Option<f64>,
    /// The number of graphs in a step [default: 32]
    #[arg(long, value_name = "N", value_parser = positive)]
    batch_size: Option<NonZeroUsize>,
    /// Save the model with the best validation score, for `gnn predict`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Draw that model's loss and accuracy at each epoch
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: BackendFlags,
}

fn positive(text: &str) -> Result<NonZeroUsize> {
    text.parse().map_err(|_| anyhow!("expected a whole number of at least 1"))
}

/// Burn aborts when an allocation fails, so a slip of the finger is caught here.
fn width(text: &str) -> Result<NonZeroUsize> {
    positive(text).ok().filter(|width| width.get() <= 8192).ok_or(anyhow!("expected a whole number from 1 to 8192"))
}

fn probability(text: &str) -> Result<f64> {
    text.parse().ok().filter(|value| (0.0..1.0).contains(value)).ok_or(anyhow!("expected a number from 0 to below 1"))
}

fn rate(text: &str) -> Result<f64> {
    text.parse().ok().filter(|&rate: &f64| rate > 0.0 && rate.is_finite()).ok_or(anyhow!("expected a number above 0"))
}

pub fn run(options: Options) -> Result<()> {
    let save = options.save.as_deref().map(Output::check).transpose()?;
    let plot = options.plot.as_deref().map(Output::check).transpose()?;
    ensure!(save.is_none() || save != plot, "--save and --plot name the same file");
    let found = options.data.find(options.data_dir.as_deref())?;
    let (data, preparation) = Data::for_training(found, options.model, options.directed)?;
    for (flag, is_given) in [("--folds", options.folds.is_some()), ("--batch-size", options.batch_size.is_some())] {
        ensure!(!is_given || data.has_graphs(), "{flag} is for a collection of graphs, and this data is one graph");
    }

    let bar = options.progress_bar()?;
    let work = {
        let options = options.clone();
        move |device: &Device, send: &dyn Fn(Progress)| options.train(data, preparation, device, send)
    };
    let (Outcome { runs, kept }, model) = supervise(&options.device, "epoch", work, |event| show(event, &bar))?;
    drop(bar);

    // One output that fails must not cost the others.
    let saved = save.zip(model).map(|(file, model)| file.write(&model.to_bytes()?));
    let plotted = plot.map(|file| file.write(plot::curves(&runs[kept])?.as_bytes()));
    let report = Report::new(&runs);
    let printed = if options.json { print(report.to_json()) } else { print(report) };
    saved.into_iter().chain(plotted).chain([printed]).collect()
}

impl Options {
    fn train(
        &self,
        data: Data,
        preparation: Preparation,
        device: &Device,
        send: &dyn Fn(Progress),
    ) -> Result<(Outcome, Option<SavedModel>)> {
        let examples = &data.examples(self.model, device)?;
        let splitting = match (self.folds, data.split) {
            (Some(folds), _) => Splitting::Folds(folds as usize),
            (None, Some(split)) => Splitting::Given(split),
            (None, None) => Splitting::Stratified,
        };
        let (settings, &Self { seed: first_seed, runs, epochs, patience, .. }) = (self.settings(examples), self);
        let experiment = Experiment { examples, settings, splitting, first_seed, runs, epochs, patience };
        let (outcome, classifier) = experiment.run(send)?;
        let architecture = settings.architecture(examples);
        let description = Description { architecture, class_names: data.class_names, preparation };
        Ok((outcome, self.save.is_some().then(|| SavedModel::new(description, &classifier)).transpose()?))
    }

    fn settings(&self, examples: &Examples) -> Settings {
        let published = Settings::published(examples);
        Settings {
            hidden: self.hidden.unwrap_or(published.hidden),
            dropout: self.dropout.unwrap_or(published.dropout),
            learning_rate: self.learning_rate.unwrap_or(published.learning_rate),
            batch_size: self.batch_size.unwrap_or(published.batch_size),
        }
    }

    /// indicatif draws on standard error, and only if that is a terminal.
    fn progress_bar(&self) -> Result<ProgressBar> {
        let models_in_run = self.folds.map_or(1, |folds| 2 * u64::from(folds));
        let epochs = (self.epochs.saturating_mul(self.runs).get() as u64).saturating_mul(models_in_run);
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} epochs, {eta} left, {msg}")?;
        Ok(ProgressBar::new(epochs).with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

fn show(event: Progress, bar: &ProgressBar) {
    match event {
        Progress::Epoch { loss } => {
            bar.set_message(format!("loss {loss:.4}"));
            bar.inc(1);
        }
        Progress::Skipped(epochs) => bar.dec_length(epochs as u64),
        // A closed output must not cost the model. The summary fails in the same way, after saving.
        Progress::Finished(run) => drop(bar.suspend(|| print(report::line(&run)))),
    }
}
