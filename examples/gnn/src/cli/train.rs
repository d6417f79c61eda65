//! `gnn train`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;

use anyhow::{Result, anyhow, bail};
use burn::tensor::Device;
use burn_scatter_data::NodeDataset;
use clap::{Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::data::Data;
use super::print;
use super::report::Report;
use crate::backend::Backend;
use crate::session::BackendFlags;
use crate::train::{self, Inputs, Run};

#[derive(Clone, Parser)]
pub struct Options {
    /// The data set
    #[arg(long, default_value = "karate")]
    data: Data,
    /// The folder of the Planetoid files, which are downloaded if missing [default: in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// The model
    #[arg(long, default_value = "gcn")]
    model: Model,
    /// Training steps in each run
    #[arg(long, value_name = "N", default_value = "200", value_parser = positive)]
    epochs: NonZeroUsize,
    /// The seed of the first run; each later run takes the next
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// How many models to train and average over
    #[arg(long, value_name = "R", default_value = "1", value_parser = positive)]
    runs: NonZeroUsize,
    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: BackendFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    /// The two-layer graph convolutional network of Kipf and Welling
    Gcn,
}

fn positive(text: &str) -> Result<NonZeroUsize> {
    text.parse().map_err(|_| anyhow!("expected a whole number of at least 1"))
}

enum Event {
    Epoch { loss: f32 },
    Finished { seed: u64, run: Run },
}

pub fn run(options: Options) -> Result<()> {
    let session = options.device.open()?;
    let data = options.data.load(options.data_dir.as_deref());
    let runs = data.and_then(|data| supervise(&options, data, session.device()));
    let report = Report::new(&session.finish(runs)?);
    if options.json { print(report.to_json()) } else { print(report) }
}

/// Trains on another thread and shows its progress. Burn cannot time a read out, so only from
/// outside can a server that has fallen silent be given up on.
fn supervise(options: &Options, data: NodeDataset, device: Device) -> Result<Vec<Run>> {
    let (sender, events) = mpsc::channel();
    let worker = thread::spawn({
        let options = options.clone();
        move || match (train_all(&options, &data, &device, &sender), &options.device.backend) {
            (Err(_), Backend::Remote(url)) if device.sync().is_err() => bail!("lost the connection to {url}"),
            (outcome, _) => outcome,
        }
    });
    let patience = options.device.patience();

    let bar = progress_bar(options.epochs.saturating_mul(options.runs).get())?;
    let mut runs = Vec::new();
    loop {
        match events.recv_timeout(patience) {
            Ok(Event::Epoch { loss }) => {
                bar.set_message(format!("loss {loss:.4}"));
                bar.inc(1);
            }
            Ok(Event::Finished { seed, run }) => {
                let Run { test_accuracy, epoch, .. } = run;
                bar.suspend(|| print(format_args!("seed {seed}: test accuracy {test_accuracy:.4} at epoch {epoch}")))?;
                runs.push(run);
            }
            Err(RecvTimeoutError::Timeout) => {
                bail!(
                    "{} finished no epoch in {patience:?}; if it is merely slow, raise --timeout",
                    options.device.backend
                )
            }
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    worker.join().map_err(|_| anyhow!("training on {} panicked", options.device.backend))??;
    Ok(runs)
}

fn train_all(options: &Options, data: &NodeDataset, device: &Device, events: &Sender<Event>) -> Result<()> {
    // Sending fails only when the process is about to exit.
    let send = |event| events.send(event).unwrap_or(());
    let inputs = Inputs::new(data, device)?;
    for seed in (0..options.runs.get() as u64).map(|run| options.seed.wrapping_add(run)) {
        let run = match options.model {
            Model::Gcn => train::run(&inputs, options.epochs, seed, |loss| send(Event::Epoch { loss }))?,
        };
        send(Event::Finished { seed, run });
    }
    Ok(())
}

/// indicatif draws on standard error, and only if that is a terminal.
fn progress_bar(epochs: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} epochs, {eta} left, {msg}")?;
    Ok(ProgressBar::new(epochs as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}
