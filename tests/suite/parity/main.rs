//! Every case and every check, as a named test for each backend.

mod accuracy;
mod dense;
mod determinism;
mod dropout;
mod gpu;
mod gradients;
mod layers;
mod messages;
#[cfg(feature = "targets")]
mod methods;
mod modules;
mod optim;
mod points;
mod prepared;
mod products;
mod properties;
mod refusals;
#[cfg(feature = "targets")]
mod servers;
mod sizes;
mod skips;
mod suite;
mod support;
#[cfg(feature = "targets")]
mod tiles;
mod training;
mod traits;
#[cfg(feature = "targets")]
mod wire;
mod within;

use anyhow::Result;
use burn_scatter_tests::{SERVERS, Target};
use libtest_mimic::{Arguments, Trial};

use crate::optim::{accumulators, embeddings, misuse, optimizers};
use crate::points::{forces, neighbors, periodic, searches};
use crate::suite::{FULL, Suite, has_kernels, is_full};

/// Tests that choose their own backends.
macro_rules! trials {
    ($($module:ident::$test:ident,)*) => {
        [$(Trial::test(concat!(stringify!($module), "::", stringify!($test)), || {
            $module::$test().map_err(|error| format!("{error:#}").into())
        })),*]
    };
}

fn main() -> Result<()> {
    // The shader compiler makes and drops many errors. With backtraces that is two fifths of its time.
    #[allow(unsafe_code)]
    // SAFETY: there is no other thread yet.
    unsafe {
        std::env::set_var("RUST_LIB_BACKTRACE", "0")
    };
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
        dropout::add,
        embeddings::add,
        forces::add,
        gradients::add,
        layers::add,
        messages::add,
        misuse::add,
        modules::add,
        neighbors::add,
        optimizers::add,
        periodic::add,
        prepared::add,
        products::add,
        refusals::add,
        searches::add,
        traits::add,
        within::add,
    ] {
        add(&mut suite);
    }
    for add in [determinism::add, properties::add, sizes::add, training::add] {
        suite.only(has_kernels, add);
    }
    suite.only(|target| target == Target::Wgpu, gpu::add);
    // The backends take turns, so that the others use the second core while wgpu compiles its shaders.
    let trials = suite.0.iter().flat_map(|check| {
        let on_each = check.targets.iter().map(|&target| check.trial(target));
        #[cfg(feature = "targets")]
        let on_each = on_each.chain(check.name.starts_with("cases::").then(|| tiles::scrambled(check)));
        on_each
    });
    let trials = trials.chain(trials![traits::values_of_two_dtypes_are_refused,]);
    #[cfg(feature = "targets")]
    let trials = trials.chain(tiles::trials()).chain(trials![
        methods::every_method_runs_on_each_kind_of_backend,
        servers::with_i64_as_default,
        servers::a_flex_server_runs_the_fused_kernels,
        servers::another_encoding_is_named,
        servers::missing_operations_are_named,
        wire::the_stored_encoding_holds,
    ]);
    // The remote tests mostly wait for the network.
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(SERVERS);
    let conclusion = libtest_mimic::run(&arguments, trials.collect());
    skips::report();
    if !is_full() && !arguments.list {
        println!("This was the short suite. {FULL}=1 runs every variant on every target.");
    }
    conclusion.exit()
}
