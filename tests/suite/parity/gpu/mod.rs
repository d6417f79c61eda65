//! The checks that only a GPU has.

mod adapters;
pub mod counts;
mod launches;
mod steps;
mod tunings;

use burn_scatter_tests::gpu::Api;

use crate::Suite;

pub fn add(suite: &mut Suite) {
    adapters::add(suite);
    let reason = (Api::chosen() == Api::Cuda).then_some("read-backs are counted in wgpu's log");
    tunings::add(suite, reason);
    suite.unless(reason, launches::add);
    suite.unless(reason, steps::add);
}
