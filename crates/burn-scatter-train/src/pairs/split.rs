//! Which edges train, validate and test, and which of many stand for the rest.

use anyhow::{Result, ensure};
use burn_scatter_data::Split;
use burn_scatter_graph::internal::permuted;

/// The shares of the edges that validate and test, as in Kipf and Welling (2016).
const HELD_OUT: [f64; 2] = [0.05, 0.1];

/// At random by pair, or if the edges have times, by [`periods`].
pub fn held_out_edges(
    ends: &[Vec<u32>; 2],
    times: Option<&[i64]>,
    counted: impl Fn(usize) -> bool,
    seed: u64,
) -> Result<Split> {
    times.map_or_else(|| Ok(Split::edges(&ends[0], &ends[1], HELD_OUT, seed)?), |times| periods(times, counted))
}

/// The latest edges for testing, and those before them for validation. Only the edges that are `counted` decide where those
/// periods begin.
fn periods(times: &[i64], counted: impl Fn(usize) -> bool) -> Result<Split> {
    let mut sorted: Vec<_> = (0..times.len()).filter(|&edge| counted(edge)).map(|edge| times[edge]).collect();
    sorted.sort_unstable();
    let mut distinct = sorted.clone();
    distinct.dedup();
    ensure!(
        distinct.len() >= 3,
        "a split by `time` needs at least three different times, but the edges have {}",
        distinct.len()
    );
    // A time is never cut in two, so coarse times move the borders.
    let border =
        |share: f64| distinct.partition_point(|&time| time < sorted[(sorted.len() as f64 * (1.0 - share)) as usize]);
    let test = border(HELD_OUT[1]).max(2);
    let starts = [border(HELD_OUT[0] + HELD_OUT[1]).clamp(1, test - 1), test].map(|at| distinct[at]);
    let mut split = Split::default();
    for (edge, time) in (0..).zip(times) {
        let period = starts.partition_point(|start| start <= time);
        [&mut split.train, &mut split.validation, &mut split.test][period].push(edge);
    }
    Ok(split)
}

/// So many of them at random, at a cost that does not follow how many there are.
pub fn at_most<T: Copy>(count: usize, all: &[T], key: u64) -> Vec<T> {
    (0..all.len().min(count)).map(|at| all[permuted(at, all.len(), key)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(times: &[i64]) -> Result<[usize; 3]> {
        let split = periods(times, |_| true)?;
        Ok([split.train.len(), split.validation.len(), split.test.len()])
    }

    #[test]
    fn each_period_has_whole_times_and_at_least_one() {
        assert_eq!(sizes(&Vec::from_iter(0..200)).unwrap(), [170, 10, 20]);
        assert_eq!(sizes(&[[1; 10], [2; 10], [3; 10], [4; 10]].concat()).unwrap(), [20, 10, 10]);
        assert_eq!(sizes(&[&[1; 98][..], &[2, 3]].concat()).unwrap(), [98, 1, 1]);
        assert!(sizes(&[1, 2, 2]).unwrap_err().to_string().contains("three different times"));
    }
}
