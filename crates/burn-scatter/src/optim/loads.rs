//! Tells an Adam that the state that was loaded for it has met no parameter.
//!
//! Burn's `ModuleOptimizer` loads state without a word to its optimizer, and shows it only the state
//! whose id matches. So a load is put down to the one Adam that its thread has made and not yet
//! stepped. Where there are several, nothing is known. Beside any other Adam it is a guess, and only warns.

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};

use super::misuse::warn;
use super::resume::REMEDY;

thread_local! {
    static WATCHES: RefCell<Vec<Weak<Watch>>> = const { RefCell::new(Vec::new()) };
}

/// One load, which each of its states holds until its first step.
#[derive(Debug, Default)]
pub struct Load {
    has_matched: AtomicBool,
}

impl Load {
    /// The load that a state that is being read belongs to.
    pub fn current() -> Option<Arc<Self>> {
        WATCHES.with_borrow(|watches| {
            let mut waiting = watches.iter().filter_map(Weak::upgrade).filter(|watch| watch.is_waiting.load(Relaxed));
            let (Some(only), None) = (waiting.next(), waiting.next()) else { return None };
            let new = Arc::<Self>::default();
            only.load.get_or_init(|| Arc::downgrade(&new)).upgrade()
        })
    }

    pub fn note_match(&self) {
        self.has_matched.store(true, Relaxed);
    }
}

/// What one Adam knows of loads.
#[derive(Debug, Default)]
pub struct Watch {
    is_waiting: AtomicBool,
    has_company: AtomicBool,
    has_warned: AtomicBool,
    load: OnceLock<Weak<Load>>,
}

impl Watch {
    pub fn new() -> Arc<Self> {
        let watch = Arc::<Self>::default();
        WATCHES.with_borrow_mut(|watches| {
            watches.retain(|other| other.upgrade().inspect(|other| other.has_company.store(true, Relaxed)).is_some());
            watch.has_company.store(!watches.is_empty(), Relaxed);
            watches.push(Arc::downgrade(&watch));
        });
        watch
    }

    pub fn expect_load(&self) {
        self.is_waiting.store(true, Relaxed);
    }

    /// Only when a parameter comes round again have all of them had their turn to match.
    pub fn note_step(&self, is_again: bool) {
        self.is_waiting.store(false, Relaxed);
        if is_again && self.load.get().and_then(Weak::upgrade).is_some_and(|load| !load.has_matched.load(Relaxed)) {
            assert!(self.has_company.load(Relaxed), "Adam::step: the loaded state matches no parameter. {REMEDY}");
            if !self.has_warned.swap(true, Relaxed) {
                warn(&format!("state that was loaded for an Adam has matched no parameter so far. {REMEDY}"));
            }
        }
    }
}
