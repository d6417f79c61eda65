//! Training that would go wrong in silence: gradients that reach no optimizer, clones, and state with other ids.

use std::cell::RefCell;

use anyhow::Result;
use burn::module::{Initializer, Module, Param};
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn::tensor::{Device, Tensor};
use burn_scatter::optim::*;
use burn_scatter_tests::Target;
use burn_store::{ModuleSnapshot, SafetensorsStore};

use crate::support::{ids, panics, read, refuses};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    log::set_logger(&Warnings).expect("there is no logger yet");
    log::set_max_level(log::LevelFilter::Warn);
    tests!(
        suite,
        the_ordinary_loop_fails_on_a_new_table,
        a_loaded_table_is_frozen_only_by_discarding,
        a_clone_at_every_step_is_mentioned_once,
        state_with_other_ids_is_refused_until_they_are_restored,
        state_of_another_model_is_refused,
    );
}

thread_local!(static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        match record.level() <= log::Level::Warn {
            // NVIDIA's driver warns while the process ends, when the thread has no variables left.
            true => _ = WARNINGS.try_with(|warnings| warnings.borrow_mut().push(record.args().to_string())),
            false => crate::gpu::counts::trace(record),
        }
    }

    fn flush(&self) {}
}

/// Tests share threads, and none may count what an earlier one left.
pub fn forget_warnings() {
    WARNINGS.take();
}

/// How many of this thread's warnings since the last call have this text.
fn warnings(mention: &str) -> usize {
    WARNINGS.take().iter().filter(|warning| warning.contains(mention)).count()
}

#[derive(Module, Debug)]
struct Model {
    table: SparseEmbedding,
    scale: Param<Tensor<2>>,
}

impl Model {
    fn new(rows: usize, device: &Device) -> Result<Self> {
        let device = device.clone().autodiff();
        let table = SparseEmbeddingConfig::new(rows, 2).with_initializer(Initializer::Ones).init(&device)?;
        Ok(Self { table, scale: Initializer::Ones.init([1, 2], &device) })
    }

    /// Steps the dense part, and leaves the table to `finish`.
    fn step(
        mut self,
        dense: &mut ModuleOptimizer,
        finish: impl FnOnce(&mut SparseEmbedding, Lookup, &burn::tensor::Gradients) -> burn_scatter::Result<()>,
    ) -> burn_scatter::Result<Self> {
        let (vectors, lookup) = self.table.lookup::<1, 2>(ids(&[2, 0], &self.scale.device()))?;
        let gradients = (vectors * self.scale.val()).square().sum().backward();
        finish(&mut self.table, lookup, &gradients)?;
        let gradients = GradientsParams::from_grads(gradients, &self);
        Ok(dense.step(0.1, self, gradients))
    }

    fn train(self, dense: &mut ModuleOptimizer, sparse: &mut SparseOptimizer) -> burn_scatter::Result<Self> {
        self.step(dense, |table, lookup, gradients| sparse.step(0.1, table, [lookup.gradient(gradients)?]))
    }
}

fn the_ordinary_loop_fails_on_a_new_table(_: Target, device: &Device) -> Result<()> {
    let (model, mut dense) = (Model::new(3, device)?, AdamConfig::new().init()?);
    // A forward pass alone loses nothing.
    for _ in 0..2 {
        model.table.lookup::<1, 2>(ids(&[0], device))?;
    }
    let model = model.step(&mut dense, |_, _, _| Ok(()))?;
    refuses(model.step(&mut dense, |_, _, _| Ok(())), "give `Lookup::gradient` to `SparseOptimizer::step`");
    Ok(())
}

fn a_loaded_table_is_frozen_only_by_discarding(_: Target, device: &Device) -> Result<()> {
    let (mut model, mut dense) = (Model::new(3, device)?, AdamConfig::new().init()?);
    model.table.weight = Param::from_data([[1.0, 2.0]; 3], &device.clone().autodiff());
    for _ in 0..2 {
        model = model.step(&mut dense, |_, lookup, _| {
            lookup.discard();
            Ok(())
        })?;
    }
    assert_eq!(read(model.table.weight.val()), [1.0, 2.0].repeat(3));
    let model = model.step(&mut dense, |_, _, _| Ok(()))?;
    refuses(model.clone().step(&mut dense, |_, _, _| Ok(())), "call `Lookup::discard`");

    // Stepping by one lookup does not make up for dropping another.
    let (mut table, mut sparse) = (model.table, SparseAdamConfig::new().init()?);
    let [(first, kept), (second, dropped)] = [0, 1].map(|id| table.lookup::<1, 2>(ids(&[id], device)).unwrap());
    let gradient = kept.gradient(&(first + second).backward())?;
    drop(dropped);
    sparse.step(0.1, &mut table, [gradient])?;
    refuses(table.lookup::<1, 2>(ids(&[0], device)), "whose last gradient was dropped");
    Ok(())
}

fn a_clone_at_every_step_is_mentioned_once(_: Target, device: &Device) -> Result<()> {
    let mut model = Model::new(1 << 17, device)?;
    let (mut dense, mut sparse) = (AdamConfig::new().init()?, SparseAdagradConfig::new().init()?);
    let _best = model.valid();
    forget_warnings();
    for _ in 0..3 {
        drop(model.valid());
        model = model.train(&mut dense, &mut sparse)?;
    }
    assert_eq!(warnings("copies the whole"), 0);
    for _ in 0..4 {
        let _best = model.valid();
        model = model.train(&mut dense, &mut sparse)?;
    }
    assert_eq!(warnings("copies the whole SparseEmbedding of shape [131072, 2], because a clone"), 1);
    Ok(())
}

fn state_with_other_ids_is_refused_until_they_are_restored(_: Target, device: &Device) -> Result<()> {
    let (mut dense, mut sparse) = (AdamConfig::new().init()?, SparseAdamConfig::new().init()?);
    let model = Model::new(3, device)?.train(&mut dense, &mut sparse)?;
    let mut store = SafetensorsStore::from_bytes(None);
    model.save_into(&mut store)?;
    let (weights, dense_state, sparse_state) = (store.get_bytes()?, dense.into_bytes()?, sparse.to_bytes()?);
    let unbroken = model.train(&mut dense, &mut sparse)?.train(&mut dense, &mut sparse)?;
    drop(dense);

    let load = || {
        let (mut model, mut sparse) = (Model::new(3, device)?, SparseAdamConfig::new().init()?);
        model.load_from(&mut SafetensorsStore::from_bytes(Some(weights.clone())))?;
        sparse.load_bytes(sparse_state.clone())?;
        anyhow::Ok((model, AdamConfig::new().init()?.from_bytes(dense_state.clone())?, sparse))
    };
    let (model, mut dense, mut sparse) = load()?;
    refuses(model.clone().train(&mut dense, &mut sparse), "restore_ids");
    let model = restore_ids(model, sparse_state.clone())?.train(&mut dense, &mut sparse)?;
    panics(|| model.train(&mut dense, &mut sparse), "the loaded state matches no parameter");

    // The load could have been meant for the Adam above.
    let (model, mut second, mut sparse) = load()?;
    let model = restore_ids(model, sparse_state.clone())?;
    (0..3).try_fold(model, |model, _| model.train(&mut second, &mut sparse))?;
    assert_eq!(warnings("has matched no parameter so far"), 1);

    let (model, mut dense, mut sparse) = load()?;
    let model = restore_ids(restore_ids(model, dense_state.clone())?, sparse_state.clone())?;
    let resumed = model.train(&mut dense, &mut sparse)?.train(&mut dense, &mut sparse)?;
    let values = |model: Model| [read(model.table.weight.val()), read(model.scale.val())];
    assert_eq!(values(resumed), values(unbroken));
    Ok(())
}

fn state_of_another_model_is_refused(_: Target, device: &Device) -> Result<()> {
    let (mut dense, mut sparse) = (AdamConfig::new().init()?, SparseAdamConfig::new().init()?);
    let model = Model::new(3, device)?.train(&mut dense, &mut sparse)?;
    refuses(restore_ids(Model::new(3, device)?.table, dense.into_bytes()?), "`scale`, of shape [1, 2], matches no");
    refuses(restore_ids(Model::new(4, device)?, sparse.to_bytes()?), "of shape [3, 2], matches no");
    let twins = vec![Model::new(3, device)?, Model::new(3, device)?];
    refuses(restore_ids(twins, sparse.to_bytes()?), "has no unique match in the model");
    refuses(restore_ids(model.clone(), model.into_record().into_bytes()?), "not the state of an optimizer");
    forget_warnings();
    Model::new(4, device)?.train(&mut dense, &mut {
        sparse.load_bytes(sparse.to_bytes()?)?;
        sparse
    })?;
    assert_eq!(warnings("has no entry for the table of shape [4, 2]"), 1);
    Ok(())
}
