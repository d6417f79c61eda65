//! Notices the uses of a sparse table that would go wrong in silence.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What to do about a gradient that no optimizer got.
pub const REMEDY: &str = "Burn's optimizers never step a SparseEmbedding: give `Lookup::gradient` to \
    `SparseOptimizer::step`, or call `Lookup::discard` to leave the table as it is";

/// A kept best model makes one step copy the table. So many in a row mean that every step does.
const COPIES_IN_A_ROW: usize = 3;

/// Copying fewer elements takes about as long as a step.
const SMALLEST_COSTLY_TABLE: usize = 1 << 18;

/// Most programs install no logger, and must hear of these all the same.
pub fn warn(message: &str) {
    if log::log_enabled!(log::Level::Warn) { log::warn!("{message}") } else { eprintln!("warning: {message}") }
}

/// What a table, its clones and its lookups remember together.
#[derive(Clone, Debug, Default)]
pub struct History(Arc<Mutex<Events>>);

#[derive(Debug, Default)]
struct Events {
    lost_gradient: bool,
    copies: usize,
    warned_of_copies: bool,
}

impl History {
    /// Whether a backward pass gave this table a gradient that was dropped, since this was last asked.
    pub fn take_lost_gradient(&self) -> bool {
        std::mem::take(&mut self.events().lost_gradient)
    }

    pub fn note_step(&self, shape: [usize; 2], is_shared: bool) {
        let mut events = self.events();
        events.copies = if is_shared { events.copies + 1 } else { 0 };
        let is_costly = events.copies >= COPIES_IN_A_ROW && shape[0] * shape[1] >= SMALLEST_COSTLY_TABLE;
        if is_costly && !std::mem::replace(&mut events.warned_of_copies, true) {
            warn(&format!(
                "every step copies the whole SparseEmbedding of shape {shape:?}, because a clone of it is alive, such \
                 as one from `valid()` or a kept best model; drop the clone before the step, or clone less often"
            ));
        }
    }

    fn events(&self) -> MutexGuard<'_, Events> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What became of one lookup's gradient. The lookup and its backward pass share it.
#[derive(Debug)]
pub struct Fate {
    history: History,
    pub was_computed: AtomicBool,
    pub was_claimed: AtomicBool,
}

impl Fate {
    pub fn new(history: History) -> Arc<Self> {
        Arc::new(Self { history, was_computed: false.into(), was_claimed: false.into() })
    }
}

impl Drop for Fate {
    fn drop(&mut self) {
        if self.was_computed.load(Relaxed) && !self.was_claimed.load(Relaxed) {
            self.history.events().lost_gradient = true;
        }
    }
}
