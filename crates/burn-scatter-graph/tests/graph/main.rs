//! Graphs and their tables.

mod graphs;
mod tables;

#[track_caller]
fn assert_error<T: std::fmt::Debug>(outcome: Result<T, burn_scatter_graph::Error>, expected: &str) {
    let message = outcome.expect_err(expected).to_string();
    assert!(message.contains(expected), "{expected:?} is not in {message:?}");
}
