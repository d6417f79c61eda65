//! Each operation by its definition, in f64: makes cases of any size, with their gradients.

mod edges;
mod labels;
mod neighbors;
mod scatter;
mod statistics;

pub use edges::Graph;
pub use labels::Labelled;
pub use neighbors::Grid;
pub use scatter::Scatter;

use crate::case::{Array, Arrays, Case};

/// Seeded random inputs.
#[derive(Debug)]
pub struct Random(burn_scatter_graph::internal::Random);

impl Random {
    /// The inputs of this seed.
    pub fn new(seed: u64) -> Self {
        Self(burn_scatter_graph::internal::Random::new(seed))
    }

    /// A number in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.draw() % bound as u64) as usize
    }

    /// Multiples of `step` within `steps` of 0. They are few, so that ties and zeros are common.
    pub fn multiples(&mut self, len: usize, steps: usize, step: f64) -> Vec<f64> {
        (0..len).map(|_| (self.below(2 * steps + 1) as f64 - steps as f64) * step).collect()
    }

    /// Slots in `0..size`, of which about `hub_percent` in a hundred are the middle one.
    pub fn slots(&mut self, len: usize, size: usize, hub_percent: usize) -> Vec<usize> {
        (0..len).map(|_| if self.below(100) < hub_percent { size / 2 } else { self.below(size) }).collect()
    }
}

/// The reduction of a slot that has elements, and its derivative by each of them.
fn reduce(reduction: &str, values: &[f64]) -> (f64, Vec<f64>) {
    let count = values.len();
    let sum = || values.iter().sum::<f64>();
    let only = |chosen: usize| (values[chosen], (0..count).map(|at| f64::from(at == chosen)).collect());
    match reduction {
        "sum" => (sum(), vec![1.0; count]),
        "mean" => (sum() / count as f64, vec![1.0 / count as f64; count]),
        "assign" => only(count - 1),
        "prod" => {
            let zeros = values.iter().filter(|&&value| value == 0.0).count();
            let rest: f64 = values.iter().filter(|&&value| value != 0.0).product();
            let others = |&value: &f64| match (zeros, value) {
                (0, _) => rest / value,
                (1, 0.0) => rest,
                _ => 0.0,
            };
            (if zeros == 0 { rest } else { 0.0 }, values.iter().map(others).collect())
        }
        _ => {
            let pick = if reduction.ends_with("max") { f64::max } else { f64::min };
            let extremum = values.iter().copied().reduce(pick).expect("the slot has elements");
            let tied = || values.iter().map(|&value| value == extremum);
            if reduction.starts_with("arg") {
                return only(tied().take_while(|tied| !tied).count());
            }
            let ties = tied().filter(|&tied| tied).count() as f64;
            (extremum, tied().map(|tied| f64::from(tied) / ties).collect())
        }
    }
}

fn index(shape: &[usize], slots: &[usize]) -> Array {
    Array::index(shape, slots.iter().map(|&slot| slot as i64))
}

fn named<const N: usize>(arrays: [(&str, Option<Array>); N]) -> Arrays {
    arrays.into_iter().filter_map(|(name, array)| Some((name.to_owned(), array?))).collect()
}

fn case(described: &impl std::fmt::Debug, op: &str, dtype: &str, args: serde_json::Value) -> Case {
    Case {
        name: format!("{described:?}"),
        op: op.into(),
        dtypes: vec![dtype.into()],
        args: args.as_object().cloned().unwrap_or_default(),
        ..Case::default()
    }
}
