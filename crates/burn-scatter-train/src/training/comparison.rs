//! Outputs for a test set, held against its labels and against a baseline's.

use std::collections::BTreeMap;

use crate::batches::Targets;
use crate::pairs::at_most;
use crate::scores::{Probabilities, mean};
use crate::{Baseline, Measure, Mistakes, Scores, TargetRun, Task};

/// A standard error is that of a jackknife, which leaves out each of so many groups of at most so many examples.
const GROUPS: usize = 20;
const MAX_RESAMPLED: usize = 10_000;
/// So many errors are kept, of one target or of all together.
const KEPT_ERRORS: usize = 1000;

/// A model's outputs for some examples, row by row.
pub struct Tested<'a> {
    pub task: Task,
    pub targets: &'a Targets,
    pub items: &'a [u32],
    pub outputs: Vec<f32>,
}

impl Tested<'_> {
    pub fn scores(&self) -> Option<Scores> {
        self.scores_of(&self.outputs, 0..self.items.len())
    }

    /// For a method with these outputs.
    pub fn baseline(&self, name: &str, outputs: &[f32], measure: Measure) -> Option<Baseline> {
        let scores = self.scores_of(outputs, 0..self.items.len())?;
        Some(Baseline { name: name.into(), scores, chance: self.error_of_lead(outputs, measure) })
    }

    pub fn of_each_target(&self) -> Vec<TargetRun> {
        let (rows, each) = (Vec::from_iter(self.rows(&self.outputs, 0..self.items.len())), self.targets.each());
        let mistakes = |(target, first): (&Targets, usize)| {
            let labelled =
                rows.iter().filter_map(|&(item, all)| Some((target.label(item)?, &all[first..][..target.width()])));
            if !target.are_classes() {
                let pair = |((_, label), output): ((_, f64), &[f32])| {
                    [label as f32, output[0]].map(|it| target.scale().number(it))
                };
                return Mistakes::Errors(at_most(
                    (KEPT_ERRORS / each.len()).max(100),
                    &Vec::from_iter(labelled.map(pair)),
                    0,
                ));
            }
            let mut counts = BTreeMap::<_, usize>::new();
            labelled.for_each(|((class, _), logits)| {
                *counts.entry([class, Probabilities::new(logits).class()]).or_default() += 1
            });
            Mistakes::Confusions(
                counts.into_iter().map(|([label, predicted], count)| [label, predicted, count]).collect(),
            )
        };
        let mistakes = each.iter().zip((0..).step_by(self.targets.stride())).map(mistakes);
        let scores = Scores::of_each(self.task, self.targets, &rows);
        scores.into_iter().zip(mistakes).map(|(scores, mistakes)| TargetRun { scores, mistakes }).collect()
    }

    /// Both are scored on the same examples, so this is the error of their difference.
    fn error_of_lead(&self, theirs: &[f32], measure: Measure) -> Option<f64> {
        let some = at_most(MAX_RESAMPLED, &Vec::from_iter(0..self.items.len()), 0);
        let groups = GROUPS.min(some.len());
        let lead_without = |group: usize| {
            let rest = some.iter().enumerate().filter(|(place, _)| place % groups != group).map(|(_, &at)| at);
            let [ours, theirs] =
                [&self.outputs[..], theirs].map(|outputs| measure.of(&self.scores_of(outputs, rest.clone())?));
            Some(ours? - theirs?)
        };
        let leads: Vec<_> = (0..groups).filter_map(lead_without).collect();
        let centre = mean(leads.iter().copied())?;
        let variance = (groups - 1) as f64 * mean(leads.iter().map(|lead| (lead - centre).powi(2)))?;
        Some((variance * some.len() as f64 / self.items.len() as f64).sqrt())
    }

    fn scores_of(&self, outputs: &[f32], positions: impl Iterator<Item = usize>) -> Option<Scores> {
        Scores::new(self.task, self.targets, self.rows(outputs, positions))
    }

    fn rows<'b>(
        &'b self,
        outputs: &'b [f32],
        positions: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = (u32, &'b [f32])> {
        let width = self.targets.width();
        positions.map(move |at| (self.items[at], &outputs[at * width..][..width]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_of_a_lead_is_that_of_the_differences() {
        let (targets, items) = (Targets::classes(2, vec![Some(1); 20]), Vec::from_iter(0..20));
        let right_on = |count: usize| [[0.0, 1.0].repeat(count), [1.0, 0.0].repeat(20 - count)].concat();
        let tested = Tested { task: Task::Classify, targets: &targets, items: &items, outputs: right_on(12) };
        let chance = |count| tested.baseline("", &right_on(count), Measure::Accuracy).unwrap().chance.unwrap();
        // Four of the twenty differences are 1, and the others 0.
        assert!(chance(12) == 0.0 && (chance(8) - (0.2 * 0.8 / 19f64).sqrt()).abs() < 1e-12, "{}", chance(8));
        let Mistakes::Confusions(counts) = &tested.of_each_target()[0].mistakes else { panic!("these are classes") };
        assert_eq!(counts, &[[1, 0, 8], [1, 1, 12]]);
    }
}
