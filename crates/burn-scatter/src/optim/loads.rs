//! Tells an Adam that the state that was loaded for it has met no parameter.
//!
//! Burn's `ModuleOptimizer` loads state without a word to its optimizer, and shows it only the state
//! whose id matches. So a load is put down to the one Adam that its thread has made and not yet
//! stepped. Where there are several, nothing is known and nothing is refused.

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};

thread_local! {
    static UNSTEPPED: RefCell<Vec<Weak<Watch>>> = const { RefCell::new(Vec::new()) };
}

/// One load, which each of its states holds until its first step.
#[derive(Debug, Default)]
pub struct Load {
    has_matched: AtomicBool,
}

impl Load {
    /// The load that a state that is being read belongs to.
    pub fn current() -> Option<Arc<Self>> {
        UNSTEPPED.with_borrow_mut(|watches| {
            watches.retain(Watch::is_waiting);
            let [only] = &watches[..] else { return None };
            let (watch, new) = (only.upgrade()?, Arc::<Self>::default());
            watch.load.get_or_init(|| Arc::downgrade(&new)).upgrade()
        })
    }

    pub fn note_match(&self) {
        self.has_matched.store(true, Relaxed);
    }
}

/// What one Adam knows of loads.
#[derive(Debug, Default)]
pub struct Watch {
    has_stepped: AtomicBool,
    load: OnceLock<Weak<Load>>,
}

impl Watch {
    pub fn expect_load(self: &Arc<Self>) {
        UNSTEPPED.with_borrow_mut(|watches| {
            watches.retain(Self::is_waiting);
            watches.push(Arc::downgrade(self));
        })
    }

    pub fn note_step(&self) {
        self.has_stepped.store(true, Relaxed);
    }

    /// Whether state was loaded, is still held, and has been given to no step.
    pub fn is_unmatched(&self) -> bool {
        self.load.get().and_then(Weak::upgrade).is_some_and(|load| !load.has_matched.load(Relaxed))
    }

    fn is_waiting(watch: &Weak<Self>) -> bool {
        watch.upgrade().is_some_and(|watch| !watch.has_stepped.load(Relaxed))
    }
}
