//! What carries the gradient of a lookup to the optimizer.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use burn::module::{Param, ParamId};
use burn::tensor::{Gradients, Int, Tensor};

use super::misuse::Fate;
use crate::backends::portable::Site;
use crate::functions::call::Call;
use crate::{Error, Result};

/// A record of one lookup in a [`SparseEmbedding`](super::SparseEmbedding). After the backward pass, call either
/// [`gradient`](Self::gradient) or [`discard`](Self::discard).
#[derive(Debug)]
pub struct Lookup {
    pub(super) rows: TableIds,
    /// On the site's worker.
    pub(super) leaf: Tensor<2>,
    pub(super) site: Site,
    pub(super) fate: Arc<Fate>,
}

/// The gradient of the rows that one lookup read, for [`SparseOptimizer::step`](super::SparseOptimizer::step).
#[derive(Debug)]
pub struct SparseGradient {
    rows: TableIds,
    values: Tensor<2>,
}

/// Some rows of one table.
#[derive(Debug)]
pub(super) struct TableIds {
    pub table: ParamId,
    pub table_shape: [usize; 2],
    /// The ids, as i32 on the site's worker.
    pub slots: Tensor<1, Int>,
}

impl Lookup {
    /// Finds this lookup's gradient. Call it before `GradientsParams::from_grads`, which consumes `gradients`.
    ///
    /// # Errors
    ///
    /// A lookup that was made without autodiff, or that the loss of `gradients` does not depend on.
    pub fn gradient(self, gradients: &Gradients) -> Result<SparseGradient> {
        let refusal = |argument, value, expected| Error::value("Lookup::gradient", argument, value, expected);
        self.fate.was_claimed.store(true, Ordering::Relaxed);
        if !self.leaf.is_autodiff() {
            return Err(refusal("self", "a lookup without autodiff", "a lookup in a table on an autodiff device"));
        }
        let missing = || refusal("gradients", "without this lookup", "the gradients of a loss that depends on it");
        Ok(SparseGradient { values: self.site.leave(self.leaf.grad(gradients).ok_or_else(missing)?), rows: self.rows })
    }

    /// Declares that this lookup should not train the table. Call it instead of an optimizer step to freeze the table.
    pub fn discard(self) {
        self.fate.was_claimed.store(true, Ordering::Relaxed);
    }
}

impl SparseGradient {
    /// The ids and their gradients, which must be those of `table` as it is now.
    pub(super) fn check(self, call: &Call, table: &Param<Tensor<2>>) -> Result<(Tensor<1, Int>, Tensor<2>)> {
        if self.rows.table != table.id {
            return Err(call.value_error("gradients", "from another table", "the gradients of lookups in `table`"));
        }
        call.check_shape("table", &table.lazy_shape(), &self.rows.table_shape, "the shape that it had at the lookup")?;
        call.check_device("gradients", &self.values.device())?;
        Ok((self.rows.slots, self.values))
    }
}
