//! The summary of several runs.

use std::fmt;

use burn_scatter_train::internal::mean;
use burn_scatter_train::{Measure, Run, Scores, Target, Task};
use serde_json::{Map, Value, json};

/// With more targets than this, only the JSON and the page have the scores of each.
const LISTED_TARGETS: usize = 30;

pub struct Summary<'a> {
    /// They must hold at least one step.
    pub runs: &'a [Run],
    pub task: Task,
    pub targets: &'a [Target],
}

#[derive(Clone, Copy)]
pub(super) enum Whose<'a> {
    Ours,
    Validation,
    Trivial,
    Baseline(&'a str),
    /// Ours on one of several targets.
    Target(usize),
}

impl Whose<'_> {
    fn scores(self, run: &Run) -> Option<Scores> {
        match self {
            Self::Ours => run.test,
            Self::Target(at) => run.targets.get(at)?.scores,
            Self::Validation => run.history.validation(),
            Self::Trivial => run.baseline,
            Self::Baseline(name) => run.baselines.iter().find(|it| it.name == name).map(|it| it.scores),
        }
    }
}

impl Summary<'_> {
    pub fn to_json(&self) -> Value {
        let key = |measure| format!("test_{}", json!(measure).as_str().unwrap_or_default());
        let means =
            |whose| Map::from_iter(Measure::ALL.map(|measure| (key(measure), json!(self.mean(whose, measure)))));
        let baselines = self.baselines().map(|(name, whose)| (name.into(), means(whose).into()));
        let mut summary = json!({
            "task": self.task,
            "baseline": means(Whose::Trivial),
            "baselines": Map::from_iter(baselines),
            "chosen_by": self.runs[0].measure,
            "test_accuracies": self.values(Whose::Ours, Measure::Accuracy).collect::<Vec<_>>(),
            "validation_accuracy": self.mean(Whose::Validation, Measure::Accuracy),
            "best_epochs": self.runs.iter().map(|run| run.history.best_epoch).collect::<Vec<_>>(),
            "epochs_run": self.runs.iter().map(|run| run.history.curve.len()).collect::<Vec<_>>(),
            "step_ms": self.step_ms(),
        });
        for measure in Measure::ALL {
            summary[key(measure)] = json!(self.mean(Whose::Ours, measure));
            summary[key(measure) + "_std"] = json!(self.deviation(measure));
        }
        if self.targets.len() > 1 {
            let each = self
                .targets
                .iter()
                .enumerate()
                .map(|(at, target)| (target.name.clone(), means(Whose::Target(at)).into()));
            summary["targets"] = Map::from_iter(each).into();
        }
        if let Some((accuracy, epoch)) = self.best_mean() {
            summary["best_mean_accuracy"] = accuracy.into();
            summary["best_mean_epoch"] = epoch.into();
        }
        summary
    }

    /// A run from an early checkpoint may have none, and later runs have the same ones.
    pub(super) fn baselines(&self) -> impl Iterator<Item = (&str, Whose<'_>)> {
        self.runs
            .last()
            .into_iter()
            .flat_map(|run| &run.baselines)
            .map(|it| (it.name.as_str(), Whose::Baseline(&it.name)))
    }

    /// The trivial predictor's name, with what it always answers.
    pub(super) fn trivial_predictor(&self) -> String {
        let answer = match self.task {
            Task::Regress => "mean label",
            Task::Link => "same score for all pairs",
            _ => "most common class",
        };
        format!("trivial predictor ({answer})")
    }

    fn values(&self, whose: Whose, measure: Measure) -> impl Iterator<Item = f64> {
        self.runs.iter().filter_map(move |run| measure.of(&whose.scores(run)?))
    }

    pub(super) fn mean(&self, whose: Whose, measure: Measure) -> Option<f64> {
        mean(self.values(whose, measure))
    }

    /// The population standard deviation, which is 0 for one run.
    pub(super) fn deviation(&self, measure: Measure) -> Option<f64> {
        let centre = self.mean(Whose::Ours, measure)?;
        mean(self.values(Whose::Ours, measure).map(|value| (value - centre).powi(2))).map(f64::sqrt)
    }

    /// In cross-validation: the highest point of the mean curve over the folds, and its epoch.
    fn best_mean(&self) -> Option<(f64, usize)> {
        let point = |epoch| Some((mean(self.runs.iter().map(|run| run.fold_accuracies[epoch]))?, epoch + 1));
        let curve = (0..self.runs[0].fold_accuracies.len()).filter_map(point);
        curve.reduce(|best, point| if point.0 > best.0 { point } else { best })
    }

    /// The median, so that the steps that compile kernels do not count.
    fn step_ms(&self) -> f64 {
        let mut times: Vec<_> = self.runs.iter().flat_map(|run| &run.history.step_ms).copied().collect();
        times.sort_unstable_by(f32::total_cmp);
        times[times.len() / 2].into()
    }

    fn listed(&self, whose: Whose) -> Vec<String> {
        let listed = |measure| Some(format!("{measure} {}", Figure(self.mean(whose, measure)?)));
        Measure::ALL.into_iter().filter_map(listed).collect()
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, target) in
            self.targets.iter().enumerate().filter(|_| (2..=LISTED_TARGETS).contains(&self.targets.len()))
        {
            writeln!(formatter, "target {:?}: {}", target.name, self.listed(Whose::Target(at)).join(", "))?;
        }
        for (name, whose) in self.baselines() {
            writeln!(formatter, "baseline {}: {}", described(name), self.listed(whose).join(", "))?;
        }
        let mut ours = self.listed(Whose::Ours);
        if let Some(deviation) = Measure::ALL.into_iter().find_map(|measure| self.deviation(measure)) {
            let count = self.runs.iter().filter_map(|run| run.test).count();
            let unit = if self.runs[0].fold.is_some() { "folds" } else { "runs" };
            if count > 1 {
                ours[0] += &format!(" ± {} over {count} {unit}", Figure(deviation));
            }
            write!(
                formatter,
                "test {}; {}: {}",
                ours.join(", "),
                self.trivial_predictor(),
                self.listed(Whose::Trivial).join(", ")
            )?;
        } else {
            write!(formatter, "no test set")?;
        }
        if let Some((accuracy, epoch)) = self.best_mean() {
            write!(formatter, "; best mean accuracy {accuracy:.4} (at epoch {epoch}, chosen on the test folds)")?;
        }
        write!(formatter, "; {:.2} ms per training step", self.step_ms())
    }
}

/// With four decimals, unless those would hide it: an error is in the labels' own units.
pub(super) struct Figure(pub f64);

impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            tiny if tiny > 0.0 && tiny < 0.001 => write!(formatter, "{tiny:.2e}"),
            value => write!(formatter, "{value:.4}"),
        }
    }
}

/// A baseline's name, with what it predicts from.
pub(super) fn described(baseline: &str) -> String {
    let source = match baseline {
        "features" => "without edges",
        "neighbours" => "their known labels",
        "history" => "the row's earlier labels",
        "degrees" => "product of both degrees",
        "adamic_adar" => "common neighbours",
        "popularity" => "the target's degree",
        "item_cosine" => "similar targets",
        "biases" => "mean plus a bias per node",
        _ => return baseline.into(),
    };
    format!("{baseline} ({source})")
}

pub(super) fn name(run: &Run) -> String {
    match run.fold {
        Some(fold) => format!("seed {}, fold {fold}", run.seed),
        None => format!("seed {}", run.seed),
    }
}

pub fn line(run: &Run) -> String {
    let sets = [("test", run.test), ("validation", run.history.validation())];
    let scored = |(set, scores): (_, Option<Scores>)| {
        let mut measures = [run.measure].into_iter().chain(Measure::ALL);
        measures.find_map(|measure| Some(format!("{set} {measure} {}", Figure(measure.of(&scores?)?))))
    };
    let result = sets.into_iter().find_map(scored).unwrap_or("stopped".into());
    format!("{}: {result} at epoch {}", name(run), run.history.best_epoch)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(accuracy: f64, step_ms: &[f32], fold_accuracies: &[f64]) -> Run {
        let run = json!({
            "seed": 0,
            "measure": "accuracy",
            "history": { "best_epoch": 0, "curve": [], "step_ms": step_ms },
            "test": { "loss": 0, "accuracy": accuracy },
            "baseline": { "loss": 0, "accuracy": 0.25 },
            "chance": 0.125,
            "fold_accuracies": fold_accuracies,
        });
        serde_json::from_value(run).unwrap()
    }

    fn report(runs: &[Run]) -> Summary<'_> {
        Summary { runs, task: Task::Classify, targets: &[] }
    }

    #[test]
    fn runs_are_summarised_by_mean_deviation_and_median_step() {
        assert_eq!(
            report(&[run(0.5, &[900.0, 1.0], &[]), run(1.0, &[2.0], &[])]).to_string(),
            "test accuracy 0.7500 ± 0.2500 over 2 runs; trivial predictor (most common class): accuracy 0.2500; \
             2.00 ms per training step"
        );
    }

    #[test]
    fn the_best_mean_takes_one_epoch_for_all_folds() {
        let runs = [run(0.5, &[1.0], &[1.0, 0.75, 0.0]), run(0.5, &[1.0], &[0.0, 0.75, 1.0])];
        assert_eq!(report(&runs).best_mean(), Some((0.75, 2)));
    }
}
