//! Optimizers that step only the rows that were looked up.

use std::collections::BTreeMap;

use burn::config::Config;
use burn::optim::LearningRate;
use burn::tensor::Tensor;
use burn_scatter_core::{Descent, Moments};

use super::embedding::SparseEmbedding;
use super::lookup::SparseGradient;
use super::misuse::warn;
use super::resume::REMEDY;
use super::settings::{Ranges, adagrad, adam};
use super::state::{OptimizerState, Step};
use crate::Error;
use crate::arguments::wide_dtype;
use crate::functions::call::Call;

/// The state of each table, by its parameter's id.
pub type States = BTreeMap<u64, OptimizerState<2>>;

/// The settings of sparse Adam, as in PyTorch's `SparseAdam`. A row's moments change only when the row is looked up.
/// Steps are counted once for the whole table.
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct SparseAdamConfig {
    /// The decay rate of the mean gradient.
    #[config(default = 0.9)]
    pub beta_1: f64,
    /// The decay rate of the mean squared gradient.
    #[config(default = 0.999)]
    pub beta_2: f64,
    /// Added to the divisor, before its bias is corrected.
    #[config(default = 1e-8)]
    pub epsilon: f64,
}

impl SparseAdamConfig {
    /// The optimizer.
    ///
    /// # Errors
    ///
    /// A β outside `0..1`, or an epsilon that is not above 0.
    pub fn init(&self) -> crate::Result<SparseOptimizer> {
        let ranges = Ranges("SparseAdam");
        let method = Method::Adam { betas: ranges.betas(self.beta_1, self.beta_2)? };
        Ok(SparseOptimizer { method, epsilon: ranges.epsilon(self.epsilon)?, states: BTreeMap::new() })
    }
}

/// The settings of [Adagrad](https://jmlr.org/papers/v12/duchi11a.html) on the rows looked up.
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct SparseAdagradConfig {
    /// Step `n` divides the learning rate by `1 + (n − 1) · lr_decay`.
    #[config(default = 0.0)]
    pub lr_decay: f64,
    /// Added to the divisor.
    #[config(default = 1e-10)]
    pub epsilon: f64,
}

impl SparseAdagradConfig {
    /// The optimizer.
    ///
    /// # Errors
    ///
    /// A decay below 0, or an epsilon that is not above 0.
    pub fn init(&self) -> crate::Result<SparseOptimizer> {
        let ranges = Ranges("SparseAdagrad");
        let method = Method::Adagrad { lr_decay: ranges.not_negative("lr_decay", self.lr_decay)? };
        Ok(SparseOptimizer { method, epsilon: ranges.epsilon(self.epsilon)?, states: BTreeMap::new() })
    }
}

/// Sparse Adam or sparse Adagrad, for any number of [`SparseEmbedding`] tables.
///
/// A table's first step allocates its moments, which are as large as the table. Steps are counted once for each table.
/// Like Burn's optimizers, this one identifies a table by its parameter's id, which Burn's records keep.
#[derive(Clone, Debug)]
pub struct SparseOptimizer {
    method: Method,
    epsilon: f64,
    pub(super) states: States,
}

#[derive(Clone, Copy, Debug)]
enum Method {
    Adam { betas: [f64; 2] },
    Adagrad { lr_decay: f64 },
}

impl SparseOptimizer {
    /// Updates the rows of `table` that have gradients. The gradients of a repeated row are summed first.
    ///
    /// The gradients may come from several lookups and several backward passes, as with micro-batches. If there are no
    /// gradients, no step is counted.
    ///
    /// # Errors
    ///
    /// - A negative learning rate.
    /// - A gradient from another table or device.
    /// - State whose shape differs from the table's.
    /// - Loaded state that has matched no table yet, but has this table's shape under another id. See
    ///   [`restore_ids`](super::restore_ids).
    ///
    /// After an error, the table and the optimizer are unchanged.
    pub fn step(
        &mut self,
        lr: LearningRate,
        table: &mut SparseEmbedding,
        gradients: impl IntoIterator<Item = SparseGradient>,
    ) -> crate::Result<()> {
        const OPERATION: &str = "SparseOptimizer::step";
        let (call, id) = (Call::new(OPERATION, &table.weight.lazy_device())?, table.weight.id.val());
        Ranges(OPERATION).not_negative("lr", lr)?;
        let found = gradients.into_iter().map(|gradient| gradient.check(&call, &table.weight));
        let (mut slots, mut rows): (Vec<_>, Vec<_>) = found.collect::<crate::Result<_>>()?;
        let len = slots.iter().map(|slots| slots.dims()[0]).sum();
        call.check_positions(&"`gradients`", &[len])?;
        let (slots, rows) = match slots.len() {
            0 => return Ok(()),
            1 => (slots.remove(0), rows.remove(0)),
            _ => (Tensor::cat(slots, 0), Tensor::cat(rows, 0)),
        };
        let weight = table.weight.val().without_autodiff();
        self.check_state(&call, id, &weight)?;
        let step = Step::check(OPERATION, &weight, rows, Some(slots), self.states.get(&id))?;
        drop(weight);

        let needed = Moments { second: (), first: self.is_adam().then_some(()), peak: None };
        table.update(|weight| {
            let state = self.states.remove(&id);
            let (weight, state) = step.run(weight, state, needed, |number| self.descent(lr, number));
            self.states.insert(id, state);
            weight
        });
        Ok(())
    }

    /// Extends the state after [`SparseEmbedding::grow`]. The new rows get moments of 0, like rows that were never
    /// looked up. The count of steps continues.
    ///
    /// # Errors
    ///
    /// A table that has fewer rows than its state or another width, or a size that exceeds the device's limits.
    pub fn grow(&mut self, table: &SparseEmbedding) -> crate::Result<()> {
        let (call, id) = (Call::new("SparseOptimizer::grow", &table.weight.lazy_device())?, table.weight.id.val());
        let Some(known) = self.states.get(&id).map(|state| state.shape().dims::<2>()) else { return Ok(()) };
        let weight = table.weight.val();
        let [rows, _] = weight.dims();
        call.check_shape(
            "table",
            &weight.dims(),
            &[rows.max(known[0]), known[1]],
            "the shape of its state, or with more rows",
        )?;
        call.check_fits(&"the optimizer's state", &weight.dims(), wide_dtype(weight.dtype()).size())?;
        let grown = self.states.remove(&id).map(|state| (id, state.grown(&weight)));
        self.states.extend(grown);
        Ok(())
    }

    fn check_state(&self, call: &Call, id: u64, table: &Tensor<2>) -> crate::Result<()> {
        if let Some(state) = self.states.get(&id) {
            let reason = "the shape of the table; if the table has grown, call `SparseOptimizer::grow`";
            return call.check_shape("state", &state.shape(), &table.dims(), reason);
        }
        if self.states.is_empty() || !self.states.values().all(OptimizerState::is_loaded) {
            return Ok(());
        }
        let cause = format!("the loaded state has no entry for the table of shape {:?}. {REMEDY}", table.dims());
        // State of other shapes may be that of tables whose turn is yet to come.
        match self.states.values().any(|state| state.shape() == table.shape()) {
            true => Err(Error::Record { operation: call.operation, cause }),
            false => {
                warn(&cause);
                Ok(())
            }
        }
    }

    pub(super) fn is_adam(&self) -> bool {
        matches!(self.method, Method::Adam { .. })
    }

    fn descent(&self, lr: f64, step: u64) -> Descent {
        match self.method {
            Method::Adagrad { lr_decay } => adagrad(lr / (1.0 + (step - 1) as f64 * lr_decay), self.epsilon),
            Method::Adam { betas } => {
                let dense = adam(lr, betas, self.epsilon, step);
                Descent { size: dense.size / dense.root_scale, root_scale: 1.0, ..dense }
            }
        }
    }
}
