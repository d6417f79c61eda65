//! Trains PaiNN on the energies, forces and stress of molecules or crystals, and tests it.
//!
//! Usage: `cargo run --release -p potential -- TRAIN.xyz TEST.xyz`

mod examples;
mod splits;

use std::f64::consts::PI;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use burn::module::Module;
use burn::tensor::Device;
use burn_scatter::optim::AdamConfig;
use burn_scatter_data::{Frame, XyzKeys};
use burn_scatter_gnn::{Painn, PainnConfig, Potential, force_gradients, predict_forces};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use examples::{Errors, Scaling};

/// The system's allocator gives large buffers back, and every step would wait for fresh pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Trains PaiNN on frames of extended XYZ, in eV and Å, and prints its errors on the test frames.
#[derive(Parser)]
struct Options {
    /// The frames to train on, each with forces. Energies and stress are used where a frame has them
    train: PathBuf,
    /// The frames to test on
    test: PathBuf,
    /// The number of passes through the training frames
    #[arg(long, default_value = "150")]
    epochs: NonZeroUsize,
    /// The number of frames in each step
    #[arg(long, default_value = "10")]
    batch_size: NonZeroUsize,
    /// The highest learning rate. The rate rises to this, and then falls to nearly 0
    #[arg(long, default_value_t = 0.005)]
    rate: f64,
    /// The distance in Å within which atoms are neighbours
    #[arg(long, default_value_t = 5.0)]
    cutoff: f64,
    /// The number of features of each atom
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(2..=2048))]
    width: u16,
    /// The random seed for the initial weights, the validation frames and the order of the frames
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The name of the energy in the files, if it is not a usual one or there are several
    #[arg(long, value_name = "KEY")]
    energy: Option<String>,
    /// The same for the forces
    #[arg(long, value_name = "KEY")]
    forces: Option<String>,
    /// The same for the stress
    #[arg(long, value_name = "KEY")]
    stress: Option<String>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    for (flag, value) in [("--rate", options.rate), ("--cutoff", options.cutoff)] {
        ensure!(value > 0.0 && value.is_finite(), "{flag} is {value}, but must be a number above 0");
    }
    let keys =
        XyzKeys { energy: options.energy.clone(), forces: options.forces.clone(), stress: options.stress.clone() };
    let mut frames = examples::read(&options.train, &keys, options.cutoff)?;
    let test = examples::read(&options.test, &keys, options.cutoff)?;
    let repeats = splits::repeats(&frames, &test);
    if repeats > 0 {
        eprintln!(
            "warning: {repeats} of the {} test frames are training frames too, so the errors will look too low",
            test.len()
        );
    }

    let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    frames.shuffle(&mut random);
    let validation = splits::hold_out(&mut frames)?;
    let mut scaling = Scaling::fit(&frames, options.cutoff)?;
    scaling.check_elements(&test, &options.test)?;
    if let Some(frame) = scaling.first_stranger(&frames, &test) {
        eprintln!(
            "warning: the formula at line {} of {} is too unlike those of the training frames, so the energy MAE means little",
            frame.line,
            options.test.display()
        );
    }
    println!("{} frames to train on, {} to validate and {} to test", frames.len(), validation.len(), test.len());
    let (model, error) = train(&options, &scaling, (&mut frames, &validation), random)?;
    println!("validation force MAE in meV/Å: {error:.2}");

    // Before the refit, which adapts the reference energies to the model.
    let energy_baseline = scaling.energy_baseline(&test);
    let mut predicted = Vec::new();
    for frames in frames.chunks(options.batch_size.get()) {
        predicted.extend(model.energies(&scaling.batch(frames, &Device::flex())?.atoms)?.try_into_vec_as::<f32>()?);
    }
    scaling.refit(frames, &predicted)?;
    let [energies, forces, stress] = score(&model, &scaling, &test, &options)?.map(Errors::means);
    let [error, baseline] = forces.context("there are no test forces")?;
    if let Some(([error, _], baseline)) = energies.zip(energy_baseline) {
        println!("test energy MAE in meV: {error:.2} (baseline with a fixed energy per element: {baseline:.2})");
    }
    if let Some([error, baseline]) = stress {
        println!("test stress MAE in meV/Å³: {error:.3} (baseline with zero stress: {baseline:.3})");
    }
    if error >= baseline {
        eprintln!("warning: the model's forces are no better than predicting zero");
    }
    println!("test force MAE in meV/Å: {error:.2} (baseline with zero forces: {baseline:.2})");
    Ok(())
}

/// The model of the epoch with the lowest force MAE on the validation frames, and that error.
fn train(
    options: &Options,
    scaling: &Scaling,
    (frames, validation): (&mut [Frame], &[Frame]),
    mut random: Xoshiro256PlusPlus,
) -> Result<(Painn, f64)> {
    let device = Device::flex().autodiff();
    device.seed(options.seed);
    let mut model = PainnConfig::new(options.cutoff).with_d_model(options.width.into()).init(&device);
    let (mut optimizer, mut best) = (AdamConfig::new().with_epsilon(1e-8).init()?, None);
    let steps = options.epochs.get().saturating_mul(frames.len().div_ceil(options.batch_size.get()));
    let style = ProgressStyle::with_template("{bar:30} {percent}% {msg}, {eta} left")?;
    let bar = ProgressBar::new(steps as u64).with_style(style).with_message("epoch 1");
    for epoch in 1..=options.epochs.get() {
        frames.shuffle(&mut random);
        for frames in frames.chunks(options.batch_size.get()) {
            let batch = scaling.batch(frames, &device)?;
            let step = force_gradients(&model, &batch.atoms, |response| batch.loss(response))?;
            let rate = options.rate * one_cycle((bar.position() as f64 + 0.5) / steps as f64);
            model = optimizer.step(rate, model, step.gradients);
            bar.inc(1);
        }
        let [error, _] =
            score(&model.valid(), scaling, validation, options)?[1].means().context("there are no forces")?;
        bar.set_message(format!("epoch {epoch}: validation force MAE {error:.1} meV/Å"));
        if error < best.as_ref().map_or(f64::INFINITY, |&(_, lowest)| lowest) {
            best = Some((model.valid(), error));
        }
    }
    bar.finish_and_clear();
    best.context("no epoch gave finite forces. Lower --rate")
}

/// The share of the highest rate: a short rise, and half a cosine wave down.
fn one_cycle(progress: f64) -> f64 {
    const RISE: f64 = 0.05;
    (progress / RISE).min(0.5 + 0.5 * (PI * progress).cos())
}

fn score(model: &Painn, scaling: &Scaling, frames: &[Frame], options: &Options) -> Result<[Errors; 3]> {
    let mut errors = [Errors::default(); 3];
    for frames in frames.chunks(options.batch_size.get()) {
        let batch = scaling.batch(frames, &Device::flex())?;
        batch.score(predict_forces(model, &batch.atoms)?, &mut errors)?;
    }
    Ok(errors)
}
