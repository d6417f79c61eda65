//! The summary of several runs.

use std::fmt;

use serde_json::{Value, json};

use crate::train::Run;

pub struct Report {
    /// Empty if there is no test set.
    accuracies: Vec<f64>,
    validation_accuracy: Option<f64>,
    epochs: Vec<usize>,
    epochs_run: Vec<usize>,
    /// In cross-validation: the highest point of the mean curve over the folds, and its epoch.
    best_mean: Option<(f64, usize)>,
    /// The median, so that the steps that compile kernels do not count.
    step_ms: f64,
}

impl Report {
    /// `runs` must hold at least one step.
    pub fn new(runs: &[Run]) -> Self {
        let mut times: Vec<_> = runs.iter().flat_map(|run| &run.step_times).collect();
        times.sort_unstable();
        let mean_curve = (0..runs[0].fold_accuracies.len())
            .filter_map(|epoch| Some((mean(runs.iter().map(|run| run.fold_accuracies[epoch]))?, epoch + 1)));
        Self {
            accuracies: runs.iter().filter_map(|run| run.test_accuracy).collect(),
            validation_accuracy: mean(runs.iter().filter_map(|run| run.validation_accuracy)),
            epochs: runs.iter().map(|run| run.epoch).collect(),
            epochs_run: runs.iter().map(|run| run.curve.len()).collect(),
            best_mean: mean_curve.reduce(|best, point| if point.0 > best.0 { point } else { best }),
            step_ms: times[times.len() / 2].as_secs_f64() * 1e3,
        }
    }

    pub fn to_json(&self) -> Value {
        let (test_accuracy, std) = self.mean_and_deviation().unzip();
        let mut summary = json!({
            "test_accuracy": test_accuracy,
            "test_accuracy_std": std,
            "test_accuracies": self.accuracies,
            "validation_accuracy": self.validation_accuracy,
            "best_epochs": self.epochs,
            "epochs_run": self.epochs_run,
            "step_ms": self.step_ms,
        });
        if let Some((accuracy, epoch)) = self.best_mean {
            summary["best_mean_accuracy"] = accuracy.into();
            summary["best_mean_epoch"] = epoch.into();
        }
        summary
    }

    /// The population standard deviation, which is 0 for one run.
    fn mean_and_deviation(&self) -> Option<(f64, f64)> {
        let centre = mean(self.accuracies.iter().copied())?;
        Some((centre, mean(self.accuracies.iter().map(|accuracy| (accuracy - centre).powi(2)))?.sqrt()))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.accuracies.len();
        let unit = if self.best_mean.is_some() { "folds" } else { "runs" };
        match self.mean_and_deviation() {
            None => write!(formatter, "no test set")?,
            Some((mean, _)) if count == 1 => write!(formatter, "test accuracy {mean:.4}")?,
            Some((mean, std)) => write!(formatter, "test accuracy {mean:.4} ± {std:.4} over {count} {unit}")?,
        }
        if let Some((accuracy, epoch)) = self.best_mean {
            write!(formatter, ", best mean accuracy {accuracy:.4} (at epoch {epoch}, chosen on the test folds)")?;
        }
        write!(formatter, ", {:.2} ms a training step", self.step_ms)
    }
}

pub fn name(run: &Run) -> String {
    match run.fold {
        Some(fold) => format!("seed {}, fold {fold}", run.seed),
        None => format!("seed {}", run.seed),
    }
}

pub fn line(run: &Run) -> String {
    let result = match (run.test_accuracy, run.validation_accuracy) {
        (Some(accuracy), _) => format!("test accuracy {accuracy:.4}"),
        (None, Some(accuracy)) => format!("validation accuracy {accuracy:.4}"),
        (None, None) => "stopped".into(),
    };
    format!("{}: {result} at epoch {}", name(run), run.epoch)
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn run(test_accuracy: f64, step_ms: &[u64], fold_accuracies: &[f64]) -> Run {
        Run {
            seed: 0,
            fold: None,
            epoch: 1,
            validation_accuracy: None,
            test_accuracy: Some(test_accuracy),
            curve: Vec::new(),
            step_times: step_ms.iter().copied().map(Duration::from_millis).collect(),
            fold_accuracies: fold_accuracies.to_vec(),
        }
    }

    #[test]
    fn runs_are_summarised_by_mean_deviation_and_median_step() {
        let report = Report::new(&[run(0.5, &[900, 1], &[]), run(1.0, &[2], &[])]);
        assert_eq!(report.to_string(), "test accuracy 0.7500 ± 0.2500 over 2 runs, 2.00 ms a training step");
    }

    #[test]
    fn the_best_mean_takes_one_epoch_for_all_folds() {
        let report = Report::new(&[run(0.5, &[1], &[1.0, 0.75, 0.0]), run(0.5, &[1], &[0.0, 0.75, 1.0])]);
        assert_eq!(report.best_mean, Some((0.75, 2)));
    }
}
