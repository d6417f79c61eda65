//! Counts what a device could not run, for the report at the end.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use burn::tensor::{DType, Device};
use burn_scatter_tests::Target;
use libtest_mimic::Completion;

#[derive(Default)]
struct Counts {
    whole: usize,
    in_part: usize,
}

/// By target and reason.
static SKIPS: Mutex<BTreeMap<(String, String), Counts>> = Mutex::new(BTreeMap::new());

thread_local!(static REASONS: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) });

fn count(target: Target, reason: String, add: impl FnOnce(&mut Counts)) {
    add(SKIPS.lock().unwrap().entry((target.name(), reason)).or_default());
}

pub fn lacks(dtype: DType) -> String {
    format!("the device lacks {}", dtype.name())
}

/// Whether the device has a dtype. If not, the running test is reported as having left it out.
pub fn has(device: &Device, dtype: DType) -> bool {
    let has = device.supports_dtype(dtype);
    if !has {
        REASONS.with_borrow_mut(|reasons| reasons.insert(lacks(dtype)));
    }
    has
}

/// Runs a test, and counts it once for each dtype that it leaves out.
pub fn watch<T>(target: Target, test: impl FnOnce() -> T) -> T {
    REASONS.take();
    let result = test();
    REASONS.take().into_iter().for_each(|reason| count(target, reason, |counts| counts.in_part += 1));
    result
}

/// Counts a test that could not run at all.
pub fn whole(target: Target, reason: String) -> Completion {
    count(target, reason.clone(), |counts| counts.whole += 1);
    Completion::ignored_with(reason)
}

pub fn report() {
    for ((target, reason), Counts { whole, in_part }) in SKIPS.lock().unwrap().iter() {
        println!("NOT CHECKED on {target}: {whole} tests, and a part of {in_part} others, since {reason}");
    }
}
