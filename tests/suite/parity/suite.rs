//! Collects checks, and makes a named test of each for every target that it runs on.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::tensor::Device;
use burn_scatter_tests::case::Case;
use burn_scatter_tests::{Outcome, Target, Variants, run_case};
use libtest_mimic::{Completion, Trial};

use crate::optim::misuse;
use crate::skips;

/// When set, a missing adapter fails the wgpu tests; otherwise they are ignored.
const REQUIRE_GPU: &str = "BURN_SCATTER_REQUIRE_GPU";

/// When set, every check runs on every target, and every case in every variant.
pub const FULL: &str = "BURN_SCATTER_FULL";

pub fn is_full() -> bool {
    static IS_FULL: LazyLock<bool> = LazyLock::new(|| std::env::var_os(FULL).is_some());
    *IS_FULL
}

/// The `short` suite's variants, unless the target runs all. Flex does, since it is the default backend and is quick.
pub fn variants(target: Target, short: Variants) -> Variants {
    if is_full() || target == Target::Flex { Variants::All } else { short }
}

/// The targets of a check that varies the sizes or values of calls which other checks make too. The portable path
/// only moves tensors to Flex and back, so the short suite sends each kind of call down it once.
pub fn has_kernels(target: Target) -> bool {
    target != Target::Portable || is_full()
}

pub type Body = Arc<dyn Fn(Target, &Device) -> Result<Outcome> + Send + Sync>;

pub struct Check {
    pub name: String,
    pub body: Body,
    pub targets: Vec<Target>,
    /// Why it cannot run, if so.
    skip: Option<&'static str>,
}

impl Check {
    pub fn trial(&self, target: Target) -> Trial {
        let (body, skip) = (self.body.clone(), self.skip);
        Trial::ignorable_test(format!("{}::{}", target.name(), self.name), move || {
            if let Some(reason) = skip {
                return Ok(skips::whole(target, reason.into()));
            }
            if let (Target::Wgpu, Err(reason), None) = (target, target.device(), std::env::var_os(REQUIRE_GPU)) {
                return Ok(skips::whole(target, format!("{reason:#}")));
            }
            // Threads that share the adapter spin while they wait for it.
            static ADAPTER: Mutex<()> = Mutex::new(());
            let _turn = (target == Target::Wgpu).then(|| ADAPTER.lock());
            misuse::forget_warnings();
            let outcome = skips::watch(target, || target.run(|device| body(target, device)));
            match outcome.map_err(|error| format!("{error:#}"))? {
                Outcome::Passed => Ok(Completion::Completed),
                Outcome::Skipped(dtype) => Ok(skips::whole(target, skips::lacks(dtype))),
            }
        })
    }
}

#[derive(Default)]
pub struct Suite(pub Vec<Check>);

impl Suite {
    fn add(
        &mut self,
        name: impl Into<String>,
        body: impl Fn(Target, &Device) -> Result<Outcome> + Send + Sync + 'static,
    ) {
        self.0.push(Check { name: name.into(), body: Arc::new(body), targets: Target::BUILT.into(), skip: None });
    }

    /// Keeps the checks that `add` adds to some of the targets.
    pub fn only(&mut self, runs_on: impl Fn(Target) -> bool, add: impl FnOnce(&mut Self)) {
        let first = self.0.len();
        add(self);
        self.0[first..].iter_mut().for_each(|check| check.targets.retain(|&target| runs_on(target)));
    }

    /// With a `reason`, the checks that `add` adds are reported as not checked.
    pub fn unless(&mut self, reason: Option<&'static str>, add: impl FnOnce(&mut Self)) {
        let first = self.0.len();
        add(self);
        self.0[first..].iter_mut().for_each(|check| check.skip = check.skip.or(reason));
    }

    pub fn test(
        &mut self,
        name: impl Into<String>,
        body: impl Fn(Target, &Device) -> Result<()> + Send + Sync + 'static,
    ) {
        self.add(name, move |target, device| body(target, device).map(|()| Outcome::Passed));
    }

    /// Compares the other targets with Flex, which needs a check of its own.
    pub fn follows_flex(
        &mut self,
        name: impl Into<String>,
        epsilon: f64,
        values: impl Fn(&Device) -> Result<Vec<f64>> + Send + Sync + 'static,
    ) {
        let on_flex = OnceLock::new();
        let compare = move |_, device: &Device| {
            let expected = on_flex.get_or_init(|| values(&Device::flex()).expect("Flex gives the reference"));
            assert_abs_diff_eq!(values(device)?[..], expected[..], epsilon = epsilon);
            Ok(())
        };
        self.only(|target| target != Target::Flex, |suite| suite.test(name, compare));
    }

    /// A case of one dtype, which is made when its test runs.
    pub fn case(&mut self, name: impl Into<String>, case: impl Fn() -> Case + Send + Sync + 'static) {
        let run = move |target, device: &Device| {
            let case = case();
            run_case(&case, &case.dtypes[0], variants(target, Variants::Half), device)
        };
        self.only(has_kernels, |suite| suite.add(name, run));
    }

    /// A check for each dtype of each case in `tests/cases`.
    pub fn case_files(&mut self) -> Result<()> {
        let folder = std::fs::read_dir("../cases")?;
        let paths: BTreeSet<_> = folder.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        let mut calls = BTreeSet::new();
        for path in paths {
            let Some(file) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl")) else { continue };
            for case in Case::read_all(&path)?.into_iter().map(Arc::new) {
                let is_new = calls.insert(call(&case));
                for dtype in case.dtypes.clone() {
                    let (name, case) = (format!("cases::{file}::{}::{dtype}", case.name), case.clone());
                    let run = move |target, device: &Device| {
                        run_case(&case, &dtype, variants(target, Variants::Dealt), device)
                    };
                    self.only(|target| is_new || has_kernels(target), |suite| suite.add(name, run));
                }
            }
        }
        Ok(())
    }
}

/// The kind of call that a case makes: the operation, its options, and which tensors go in and come out.
fn call(case: &Case) -> String {
    let options = Vec::from_iter(case.args.iter().filter(|(_, value)| value.is_string() || value.is_boolean()));
    let names = [&case.inputs, &case.outputs, &case.grads].map(|arrays| Vec::from_iter(arrays.keys()));
    format!("{} {options:?} {names:?} {:?}", case.op, case.dtypes)
}

/// Adds functions to a suite under their module's and their own names.
#[macro_export]
macro_rules! tests {
    ($suite:expr, $($function:ident),* $(,)?) => {{
        let module = module_path!().rsplit("::").next().unwrap_or_default();
        $($suite.test(format!("{module}::{}", stringify!($function)), $function);)*
    }};
}
