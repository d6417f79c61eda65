//! What the scores do and do not show.

use burn_scatter_train::internal::mean;
use burn_scatter_train::{Config, Measure, Run, Task};

use super::summary::{Figure, Summary, Whose};
use crate::cli::console::with_flags;

/// A lead counts from this many standard errors.
const CLEAR_LEAD: f64 = 2.0;

/// The model beside another method, in one measure.
struct Contest {
    measure: Measure,
    scores: [f64; 2],
    /// How far luck could take the lead.
    margin: f64,
}

impl Contest {
    fn lead(&self) -> f64 {
        self.measure.lead(self.scores[0], self.scores[1])
    }

    fn is_won(&self) -> bool {
        self.lead() > self.margin
    }

    fn is_lost(&self) -> bool {
        self.lead() < -self.margin
    }

    fn describe(&self) -> String {
        let luck = if self.lead() > 0.0 { ", and that lead could be chance" } else { "" };
        let [ours, other] = self.scores.map(Figure);
        format!("the model's {} is {ours} against {other}{luck}", self.measure)
    }
}

impl Summary<'_> {
    /// The warnings and notes that follow the summary, as lines.
    pub fn verdicts(&self, config: &Config) -> Vec<String> {
        let trivial = self.against_trivial(config.balance);
        let has = |wanted| self.baselines().any(|(name, _)| name == wanted);
        let of_baselines = match !has("features") || has("history") {
            true => Vec::from_iter(self.against_best_baseline()),
            false if trivial.is_some() => Vec::new(),
            false => self.baselines().filter_map(|(name, _)| self.against_part(name)).collect(),
        };
        let of_classes = self.note_one_class(config.balance).filter(|_| trivial.is_none());
        let all = of_baselines.into_iter().chain(trivial).chain(of_classes).chain(self.note_last_epoch(config.epochs));
        all.map(|line| with_flags(&line)).collect()
    }

    /// Folds test other examples each, so their mean is surer than one. Runs test nearly the same ones.
    fn contest(&self, other: Whose, measure: Measure, chance: impl Fn(&Run) -> Option<f64>) -> Option<Contest> {
        let folds = self.runs.iter().filter_map(|run| run.fold).max().unwrap_or(1) as f64;
        let margin = CLEAR_LEAD * mean(self.runs.iter().filter_map(chance)).unwrap_or(0.0) / folds.sqrt();
        Some(Contest { measure, scores: [self.mean(Whose::Ours, measure)?, self.mean(other, measure)?], margin })
    }

    fn against_baseline(&self, name: &str, measure: Measure) -> Option<Contest> {
        let chance = |run: &Run| run.baselines.iter().find(|it| it.name == name && measure == run.measure)?.chance;
        self.contest(Whose::Baseline(name), measure, chance)
    }

    /// A model of pairs, or of labels with times, must clearly lead the best baseline in the measure that chose it.
    /// A model of links must also lead in AUC.
    fn against_best_baseline(&self) -> Option<String> {
        [self.runs[0].measure].into_iter().chain((self.task == Task::Link).then_some(Measure::Auc)).find_map(
            |measure| {
                let contests =
                    self.baselines().filter_map(|(name, _)| Some((name, self.against_baseline(name, measure)?)));
                let (name, contest) = contests.min_by(|a, b| a.1.lead().total_cmp(&b.1.lead()))?;
                (!contest.is_won()).then(|| {
                    format!("warning: the model is no better than the baseline {name:?}: {}", contest.describe())
                })
            },
        )
    }

    /// Against the features alone, or the neighbours' labels alone. Only a tie with the features of nodes is a warning:
    /// the neighbours' labels use the graph too, and the sums of a whole graph's features show its size and make-up.
    fn against_part(&self, name: &str) -> Option<String> {
        let contest = self.against_baseline(name, self.runs[0].measure).filter(|contest| !contest.is_won())?;
        let (figures, has_nodes) = (contest.describe(), self.baselines().any(|(name, _)| name == "neighbours"));
        Some(if name == "features" && has_nodes {
            format!("warning: the graph may not help, as the model is no better than the baseline {name:?}: {figures}")
        } else if contest.is_lost() {
            format!("warning: the model is worse than the baseline {name:?}: {figures}")
        } else {
            format!("note: the baseline {name:?} does about as well as the model: {figures}")
        })
    }

    fn against_trivial(&self, is_balanced: bool) -> Option<String> {
        let measure = if self.task == Task::Link { Measure::Auc } else { self.runs[0].measure };
        let contest = self.contest(Whose::Trivial, measure, |run| run.chance).filter(|contest| !contest.is_won())?;
        let is_skewed = self.task == Task::Classify && measure != Measure::Accuracy && self.targets.len() <= 1;
        let advice = if is_skewed && !is_balanced { ". Most labels are of one class, so try --balance" } else { "" };
        Some(format!(
            "warning: the model is no better than the {}: {}{advice}",
            self.trivial_predictor(),
            contest.describe()
        ))
    }

    /// A model can rank well and still give every example the commonest class.
    fn note_one_class(&self, is_balanced: bool) -> Option<String> {
        let contest = self.contest(Whose::Trivial, Measure::F1, |_| None).filter(|it| !it.is_won() && !is_balanced)?;
        let advice = "Rank by `gnn predict --probabilities`, or train with --balance";
        Some(format!(
            "note: the model ranks well, but seldom predicts a rare class. Compared with the trivial predictor, \
             {}. {advice}",
            contest.describe()
        ))
    }

    fn note_last_epoch(&self, epochs: usize) -> Option<String> {
        let count = self
            .runs
            .iter()
            .filter(|run| run.history.validation().is_some() && run.history.best_epoch == epochs)
            .count();
        let share =
            if self.runs.len() > 1 { format!(" in {count} of {} runs", self.runs.len()) } else { String::new() };
        (count > 0).then(|| {
            format!("note: the best epoch was the last one allowed{share}, so try raising --epochs above {epochs}")
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Of so many folds, in each of which every lead has a standard error of 0.1.
    fn verdicts(folds: usize, measure: &str, [ours, trivial]: [Value; 2], baselines: &[(&str, f64)]) -> String {
        let baseline = |&(name, score): &(&str, f64)| {
            let scores = json!({ "loss": 0, measure: score });
            json!({ "name": name, "scores": scores, "chance": 0.1 })
        };
        let run = |fold| {
            let (history, baselines) = (
                json!({ "best_epoch": 0, "curve": [], "step_ms": [] }),
                Vec::from_iter(baselines.iter().map(baseline)),
            );
            let run = json!({
                "seed": 0, "fold": fold, "measure": measure, "history": history, "test": ours, "baseline": trivial,
                "chance": 0.1, "baselines": baselines, "fold_accuracies": [],
            });
            serde_json::from_value(run).unwrap()
        };
        let runs: Vec<Run> = (1..=folds).map(run).collect();
        Summary { runs: &runs, task: Task::Classify, targets: &[] }.verdicts(&Config::default()).join("\n")
    }

    fn accuracies(ours: f64, trivial: f64) -> [Value; 2] {
        [ours, trivial].map(|accuracy| json!({ "loss": 0, "accuracy": accuracy }))
    }

    #[test]
    fn a_lead_within_two_standard_errors_is_warned_of_and_folds_shrink_those() {
        let warns = |folds, ours| verdicts(folds, "accuracy", accuracies(ours, 0.665), &[]).contains("warning");
        assert_eq!([0.5, 0.665, 0.825, 0.87].map(|ours| warns(1, ours)), [true, true, true, false]);
        assert_eq!([0.7, 0.825].map(|ours| warns(10, ours)), [true, false]);
    }

    #[test]
    fn a_good_ranking_whose_f1_ties_gets_only_a_note() {
        let said = verdicts(1, "auc", [0.93, 0.5].map(|auc| json!({ "loss": 0, "auc": auc, "f1": 0.48 })), &[]);
        assert!(said.starts_with("note: the model ranks well") && !said.contains("warning"), "{said}");
    }

    #[test]
    fn a_warning_means_that_the_graph_may_not_help_or_that_a_baseline_wins() {
        let said = |features, neighbours| {
            verdicts(1, "accuracy", accuracies(0.7, 0.1), &[("features", features), ("neighbours", neighbours)])
        };
        assert_eq!(said(0.4, 0.4), "");
        assert!(said(0.6, 0.4).starts_with("warning: the graph may not help"));
        assert!(said(0.4, 0.8).starts_with("note: the baseline \"neighbours\" does about as well"));
        assert!(said(0.4, 0.95).starts_with("warning: the model is worse than the baseline \"neighbours\""));
    }
}
