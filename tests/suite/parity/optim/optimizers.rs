//! The optimizers beside Burn's, across saving and loading, and on bad input.

use std::io::ErrorKind;

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::module::{Module, Param, ParamId};
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::{Bytes, DType, Device};
use burn_scatter::Error;
use burn_scatter::optim::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::support::{float_dtypes, floats, ids, read, refuses};
use crate::{Suite, tests};

const SHAPE: [usize; 2] = [5, 4];
const LR: f64 = 0.05;
const KINDS: [&str; 5] = ["adam", "adamw", "amsgrad", "sparse_adam", "sparse_adagrad"];

pub fn add(suite: &mut Suite) {
    for kind in KINDS {
        suite.test(format!("optimizers::a_resumed_run_has_the_same_bits::{kind}"), move |_, device| {
            resume(kind, device)
        });
        suite.test(format!("optimizers::the_first_format_still_opens::{kind}"), move |_, device| {
            open_fixture(kind, device)
        });
    }
    tests!(
        suite,
        adam_follows_and_continues_burns,
        settings_out_of_range,
        a_bad_record_leaves_the_state,
        a_step_leaves_what_was_read_before_it,
        loaded_moments_outlive_their_file
    );
}

enum Stepper {
    Dense(ModuleOptimizer),
    Sparse(SparseOptimizer),
}

/// A table, which the dense optimizers step as a plain parameter.
struct Training {
    table: SparseEmbedding,
    stepper: Stepper,
}

impl Training {
    fn new(kind: &str, dtype: DType, device: &Device) -> Result<Self> {
        let stepper = match kind {
            "adam" => Stepper::Dense(AdamConfig::new().with_weight_decay(0.1).init()?),
            "adamw" => Stepper::Dense(AdamWConfig::new().init()?),
            "amsgrad" => Stepper::Dense(AdamConfig::new().with_amsgrad(true).with_beta_2(0.5).init()?),
            "sparse_adam" => Stepper::Sparse(SparseAdamConfig::new().init()?),
            _ => Stepper::Sparse(SparseAdagradConfig::new().with_lr_decay(0.1).init()?),
        };
        let device = device.clone().autodiff();
        let mut table = SparseEmbeddingConfig::new(SHAPE[0], SHAPE[1]).init(&device)?;
        table.weight =
            Param::initialized(ParamId::from(7), floats(Random::new(1).multiples(20, 8, 0.125), SHAPE, dtype, &device));
        Ok(Self { table, stepper })
    }

    fn steps(mut self, steps: std::ops::Range<u64>) -> Result<Self> {
        let (device, dtype) = (self.table.weight.device().without_autodiff(), self.table.weight.dtype());
        for step in steps {
            // Their squares are below what f16 can hold.
            let gradient = floats(Random::new(step).multiples(20, 8, 1e-5 / (step + 1) as f64), SHAPE, dtype, &device);
            match &mut self.stepper {
                Stepper::Dense(optimizer) => {
                    let mut gradients = GradientsParams::new();
                    gradients.register(self.table.weight.id, gradient);
                    self.table = optimizer.step(LR, self.table, gradients);
                }
                Stepper::Sparse(optimizer) => {
                    let (vectors, lookup) =
                        self.table.lookup::<1, 2>(ids(&Random::new(step).slots(5, 5, 0), &device))?;
                    optimizer.step(LR, &mut self.table, [lookup.gradient(&(vectors * gradient).sum().backward())?])?;
                }
            }
        }
        Ok(self)
    }

    fn state(&self) -> Result<Bytes> {
        Ok(match &self.stepper {
            Stepper::Dense(optimizer) => optimizer.into_bytes()?,
            Stepper::Sparse(optimizer) => optimizer.to_bytes()?,
        })
    }

    /// Takes the weights of `earlier`, and this state.
    fn continuing(mut self, earlier: &Self, state: Bytes) -> Result<Self> {
        self.table = earlier.table.clone();
        match &mut self.stepper {
            Stepper::Dense(optimizer) => *optimizer = optimizer.clone().from_bytes(state)?,
            Stepper::Sparse(optimizer) => optimizer.load_bytes(state)?,
        }
        Ok(self)
    }

    fn weights(&self) -> Vec<f64> {
        read(self.table.weight.val())
    }
}

fn resume(kind: &str, device: &Device) -> Result<()> {
    for dtype in float_dtypes(device) {
        let start = || Training::new(kind, dtype, device);
        let (earlier, unbroken) = (start()?.steps(0..3)?, start()?.steps(0..6)?);
        let resumed = start()?.continuing(&earlier, earlier.state()?)?.steps(3..6)?;
        assert_eq!((resumed.table.weight.dtype(), resumed.weights()), (dtype, unbroken.weights()));
        assert_eq!(resumed.state()?[..], unbroken.state()?[..]);
        assert_ne!(resumed.weights(), earlier.weights());
        // With moments in f16, the steps would be thousands of times too long.
        let exact = Training::new(kind, DType::F32, device)?.steps(0..6)?;
        assert_abs_diff_eq!(resumed.weights()[..], exact.weights()[..], epsilon = 0.02);
    }
    Ok(())
}

/// A GPU copies bytes only at their first use, and burn-train saves on another thread while it trains on.
fn a_step_leaves_what_was_read_before_it(_: Target, device: &Device) -> Result<()> {
    let start = || Training::new("adam", DType::F32, device)?.steps(0..3);
    let (training, untouched) = (start()?, start()?);
    let Stepper::Dense(optimizer) = &training.stepper else { unreachable!() };
    let (record, weights) = (optimizer.to_record(), training.table.weight.val().into_data());
    assert_ne!(training.steps(3..4)?.weights(), untouched.weights());
    assert_eq!(weights.iter::<f64>().collect::<Vec<_>>(), untouched.weights());
    assert_eq!(record.into_bytes()?[..], untouched.state()?[..]);
    Ok(())
}

/// Each fixture is the state after three steps. Never write one again: add another beside it.
fn open_fixture(kind: &str, device: &Device) -> Result<()> {
    let path = format!("../fixtures/{kind}.v1.bpk");
    let start = || Training::new(kind, DType::F32, device);
    let resumed = start()?.continuing(&start()?.steps(0..3)?, Bytes::from_bytes_vec(std::fs::read(path)?))?;
    assert_abs_diff_eq!(resumed.steps(3..6)?.weights()[..], start()?.steps(0..6)?.weights()[..], epsilon = 1e-6);
    Ok(())
}

fn adam_follows_and_continues_burns(_: Target, device: &Device) -> Result<()> {
    use burn::optim as stock;
    let pairs = [
        (
            AdamConfig::new().with_weight_decay(1e-4).with_beta_2(0.5).with_amsgrad(true).init()?,
            (stock::AdamConfig::new().with_epsilon(1e-8).with_beta_2(0.5).with_amsgrad(true))
                .with_weight_decay(Some(WeightDecayConfig::new(1e-4)))
                .init(),
        ),
        (
            AdamWConfig::new().with_weight_decay(0.5).with_cautious_weight_decay(true).init()?,
            stock::AdamWConfig::new().with_epsilon(1e-8).with_weight_decay(0.5).with_cautious_weight_decay(true).init(),
        ),
    ];
    for (ours, burns) in pairs {
        let with = |optimizer: &ModuleOptimizer, device| {
            Training::new("adam", DType::F32, device)
                .map(|run| Training { stepper: Stepper::Dense(optimizer.clone()), ..run })
        };
        let flex = Device::flex();
        let (expected, halfway) = (with(&burns, &flex)?.steps(0..6)?, with(&burns, &flex)?.steps(0..3)?);
        let mut continued = with(&ours, device)?.continuing(&halfway, halfway.state()?)?;
        continued.table = continued.table.fork(&device.clone().autodiff());
        for run in [with(&ours, device)?.steps(0..6)?, continued.steps(3..6)?] {
            assert_abs_diff_eq!(run.weights()[..], expected.weights()[..], epsilon = 1e-5);
        }
    }
    Ok(())
}

fn settings_out_of_range(_: Target, device: &Device) -> Result<()> {
    refuses(AdamConfig::new().with_beta_1(1.0).build(), "Adam: `beta_1` is 1");
    refuses(AdamWConfig::new().with_beta_2(f64::NAN).init().map(drop), "AdamW: `beta_2` is NaN");
    refuses(AdamWConfig::new().with_weight_decay(-1.0).build(), "`weight_decay` is -1");
    refuses(SparseAdamConfig::new().with_beta_2(-0.1).init(), "`beta_2` is -0.1");
    refuses(SparseAdagradConfig::new().with_epsilon(0.0).init(), "`epsilon` is 0");
    refuses(SparseEmbeddingConfig::new(3, 2).with_padding(Some(3)).init(device), "`padding` is 3");
    Ok(())
}

fn a_bad_record_leaves_the_state(_: Target, device: &Device) -> Result<()> {
    let state = |kind| Training::new(kind, DType::F32, device)?.steps(0..1)?.state();
    let (good, mut optimizer) = (state("sparse_adam")?, SparseAdamConfig::new().init()?);
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    assert!(matches!(optimizer.load(&path), Err(Error::Io { kind: ErrorKind::NotFound, .. })));
    optimizer.load_bytes(good.clone())?;
    optimizer.save(&path)?;
    optimizer.save(&path)?;
    optimizer.load(&path)?;
    std::fs::write(&path, "id,label")?;

    refuses(optimizer.load(&path), &path.display().to_string());
    refuses(optimizer.save(folder.path()), "cannot write");
    refuses(optimizer.load_bytes(state("sparse_adagrad")?), "the state of sparse Adagrad, not of sparse Adam");
    refuses(optimizer.load_bytes(state("adam")?), "not the state of a sparse optimizer");
    let version = good.windows(9).position(|text| text == b"versiona1").expect("the record has a version");
    let mut later = good.to_vec();
    later[version + 8] = b'2';
    refuses(optimizer.load_bytes(Bytes::from_bytes_vec(later)), "version 2");
    for len in 0..good.len() {
        refuses(optimizer.load_bytes(Bytes::from_bytes_vec(good[..len].to_vec())), "cannot read");
    }
    assert_eq!(optimizer.to_bytes()?[..], good[..]);
    Ok(())
}

fn loaded_moments_outlive_their_file(_: Target, device: &Device) -> Result<()> {
    let (start, folder) = (|| Training::new("adamw", DType::F32, device), tempfile::tempdir()?);
    let (earlier, path) = (start()?.steps(0..3)?, folder.path().join("state.bpk"));
    std::fs::write(&path, &earlier.state()?[..])?;
    let stepper = Stepper::Dense(AdamWConfig::new().init()?.load(&path)?);
    std::fs::write(&path, [])?;
    assert_eq!(Training { stepper, ..earlier }.steps(3..6)?.weights(), start()?.steps(0..6)?.weights());
    Ok(())
}
