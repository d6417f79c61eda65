//! Every case and every check, as a named test for each backend.

mod accumulators;
mod accuracy;
mod adapters;
mod dense;
mod determinism;
mod dropout;
mod embeddings;
mod gradients;
mod launches;
mod layers;
mod messages;
mod misuse;
mod neighbors;
mod optimizers;
mod periodic;
mod prepared;
mod products;
mod properties;
mod refusals;
mod release;
mod searches;
mod servers;
mod sizes;
mod support;
mod tiles;
mod training;
mod traits;
mod wire;

use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter_tests::case::Case;
use burn_scatter_tests::{Outcome, SERVERS, Target, check};
use clap::ValueEnum;
use libtest_mimic::{Arguments, Completion, Trial};

/// When set, a missing adapter fails the wgpu tests; otherwise they are ignored.
const REQUIRE_GPU: &str = "BURN_SCATTER_REQUIRE_GPU";

type Body = Arc<dyn Fn(Target, &Device) -> Result<Outcome> + Send + Sync>;

/// Tests that run once on each backend.
#[derive(Default)]
struct Suite(Vec<(String, Body)>);

impl Suite {
    fn test(&mut self, name: impl Into<String>, body: impl Fn(Target, &Device) -> Result<()> + Send + Sync + 'static) {
        self.0.push((name.into(), Arc::new(move |target, device| body(target, device).map(|()| Outcome::Passed))));
    }

    /// The case is made when its test runs.
    fn case(&mut self, name: impl Into<String>, case: impl Fn() -> Case + Send + Sync + 'static) {
        self.0.push((name.into(), Arc::new(move |_, device| check(&case(), device))));
    }

    fn case_files(&mut self) -> Result<()> {
        for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases"))? {
            let path = entry?.path();
            if let Some(file) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl")) {
                for case in Case::read_all(&path)? {
                    self.case(format!("cases::{file}::{}", case.name), move || case.clone());
                }
            }
        }
        Ok(())
    }
}

/// Adds functions to a suite under their module's and their own names.
#[macro_export]
macro_rules! tests {
    ($suite:expr, $($function:ident),* $(,)?) => {
        $($suite.test(concat!(module_path!(), "::", stringify!($function)).trim_start_matches("parity::"), $function);)*
    };
}

/// Tests that choose their own backends.
macro_rules! trials {
    ($($module:ident::$test:ident,)*) => {
        [$(Trial::test(concat!(stringify!($module), "::", stringify!($test)), || {
            $module::$test().map_err(|error| format!("{error:#}").into())
        })),*]
    };
}

fn trial(target: Target, name: &str, body: Body) -> Trial {
    Trial::ignorable_test(format!("{}::{name}", target.name()), move || {
        if let (Target::Wgpu, Err(reason), None) = (target, target.device(), std::env::var_os(REQUIRE_GPU)) {
            return Ok(Completion::ignored_with(format!("{reason:#}")));
        }
        // Threads that share the adapter spin while they wait for it.
        static ADAPTER: Mutex<()> = Mutex::new(());
        let _turn = (target == Target::Wgpu).then(|| ADAPTER.lock());
        misuse::forget_warnings();
        match target.run(|device| body(target, device)).map_err(|error| format!("{error:#}"))? {
            Outcome::Passed => Ok(Completion::Completed),
            Outcome::Skipped => Ok(Completion::ignored_with("the device lacks the dtype")),
        }
    })
}

fn main() -> Result<()> {
    // Burn keeps a thread for each device and stream, which wakes every 150 µs while it is idle. The tests gather
    // over a hundred, which would take most of two cores. Threads inherit this leave to wake 10 ms late.
    #[cfg(target_os = "linux")]
    if let Err(error) = std::fs::write("/proc/self/timerslack_ns", "10000000") {
        eprintln!("the tests will be slow, since the timer slack cannot be set: {error}");
    }
    let mut suite = Suite::default();
    suite.case_files()?;
    for add in [
        accumulators::add,
        accuracy::add,
        dense::add,
        determinism::add,
        dropout::add,
        embeddings::add,
        gradients::add,
        layers::add,
        messages::add,
        misuse::add,
        neighbors::add,
        optimizers::add,
        periodic::add,
        prepared::add,
        products::add,
        properties::add,
        refusals::add,
        searches::add,
        sizes::add,
        training::add,
        traits::add,
    ] {
        add(&mut suite);
    }
    // The backends take turns, so that the others use the second core while wgpu compiles its shaders.
    let trials = suite.0.iter().flat_map(|(name, body)| {
        let on_each = Target::value_variants().iter().map(|&target| trial(target, name, body.clone()));
        on_each.chain(name.starts_with("cases::").then(|| tiles::scrambled(name, body.clone())))
    });
    let mut of_gpu = Suite::default();
    adapters::add(&mut of_gpu);
    launches::add(&mut of_gpu);
    let trials = trials.chain(of_gpu.0.into_iter().map(|(name, body)| trial(Target::Wgpu, &name, body)));
    let others = trials![
        release::a_program_of_the_last_release,
        servers::with_i64_as_default,
        servers::a_flex_server_runs_the_fused_kernels,
        servers::another_encoding_is_named,
        servers::missing_operations_are_named,
        traits::values_of_two_dtypes_are_refused,
        wire::the_stored_encoding_holds,
        wire::an_older_client_is_named,
    ];
    // The remote tests mostly wait for the network.
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(SERVERS);
    libtest_mimic::run(&arguments, trials.chain(others).chain(tiles::trials()).collect()).exit()
}
