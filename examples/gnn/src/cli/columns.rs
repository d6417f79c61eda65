//! The columns that `gnn predict` prints for classes, numbers and sets.

use burn_scatter_train::{Predictions, SavedModel, Target, Task};

use super::table::Cell;

pub struct Results {
    task: Task,
    targets: Vec<Target>,
    are_sets: bool,
    has_probabilities: bool,
}

impl Results {
    pub fn new(model: &SavedModel, task: Task, has_probabilities: bool) -> Self {
        Self { task, targets: model.targets(), are_sets: model.predicts_sets(), has_probabilities }
    }

    pub fn header(&self) -> Vec<String> {
        if self.are_sets {
            let tags =
                self.targets.iter().filter(|_| self.has_probabilities).map(|tag| format!("probability_{}", tag.name));
            return ["label".into()].into_iter().chain(tags).collect();
        }
        let of_target = |Target { name, class_names, .. }: &Target| {
            let end = if name.is_empty() { String::new() } else { format!("_{name}") };
            let firsts: &[_] = if self.task == Task::Regress { &["value"] } else { &["label", "confidence"] };
            let classes =
                class_names.iter().filter(|_| self.has_probabilities).map(|class| format!("probability{end}_{class}"));
            Vec::from_iter(firsts.iter().map(|first| format!("{first}{end}")).chain(classes))
        };
        self.targets.iter().flat_map(of_target).collect()
    }

    /// From the predictions of `each` target. It is `None` where the model predicts nothing.
    pub fn row(&self, each: &[Predictions], at: usize) -> Option<Vec<Cell>> {
        let mut row = Vec::new();
        if self.are_sets {
            let chances = each.iter().map(|tag| tag.probabilities(at)?.pop()).collect::<Option<Vec<_>>>()?;
            let tags = self
                .targets
                .iter()
                .zip(&chances)
                .filter(|(_, chance)| **chance > 0.5)
                .map(|(tag, _)| tag.name.as_str());
            row.push(Cell::Text(Vec::from_iter(tags).join("|")));
            row.extend(chances.into_iter().filter(|_| self.has_probabilities).map(Cell::number));
            return Some(row);
        }
        for target in each {
            if self.task == Task::Regress {
                row.push(Cell::number(target.value(at)?));
                continue;
            }
            let chances = target.probabilities(at)?;
            let confidence = format!("{:.4}", chances.iter().copied().fold(0.0, f64::max));
            row.extend([Cell::Text(target.class(at)?.into()), Cell::Number(confidence)]);
            row.extend(chances.into_iter().filter(|_| self.has_probabilities).map(Cell::number));
        }
        Some(row)
    }
}
