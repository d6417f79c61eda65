//! The summary of several runs.

use std::fmt;

use serde_json::{Value, json};

use crate::train::Run;

pub struct Report {
    accuracies: Vec<f64>,
    mean: f64,
    /// The population standard deviation, which is 0 for one run.
    std: f64,
    /// The median, so that the steps that compile kernels do not count.
    step_ms: f64,
}

impl Report {
    /// `runs` must hold at least one step.
    pub fn new(runs: &[Run]) -> Self {
        let accuracies: Vec<_> = runs.iter().map(|run| run.test_accuracy).collect();
        let count = accuracies.len() as f64;
        let mean = accuracies.iter().sum::<f64>() / count;
        let variance = accuracies.iter().map(|accuracy| (accuracy - mean).powi(2)).sum::<f64>() / count;
        let mut times: Vec<_> = runs.iter().flat_map(|run| &run.step_times).collect();
        times.sort_unstable();
        Self { accuracies, mean, std: variance.sqrt(), step_ms: times[times.len() / 2].as_secs_f64() * 1e3 }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "test_accuracy": self.mean,
            "test_accuracy_std": self.std,
            "test_accuracies": self.accuracies,
            "step_ms": self.step_ms,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "test accuracy {:.4}", self.mean)?;
        if self.accuracies.len() > 1 {
            write!(formatter, " ± {:.4} over {} runs", self.std, self.accuracies.len())?;
        }
        write!(formatter, ", {:.2} ms a training step", self.step_ms)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn runs_are_summarised_by_mean_deviation_and_median_step() {
        let run = |test_accuracy, step_ms: &[u64]| Run {
            test_accuracy,
            epoch: 1,
            step_times: step_ms.iter().copied().map(Duration::from_millis).collect(),
        };
        let report = Report::new(&[run(0.5, &[900, 1]), run(1.0, &[2])]);
        assert_eq!(report.to_string(), "test accuracy 0.7500 ± 0.2500 over 2 runs, 2.00 ms a training step");
    }
}
