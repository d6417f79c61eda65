//! Seeded, stratified splits.

mod edges;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use burn_scatter_graph::internal::Random;

use crate::Error;

/// Disjoint training, validation and test sets. The items are labelled nodes, labelled graphs or edges, given by their
/// positions.
///
/// The same list and seed give the same sets on every platform and in every version.
#[non_exhaustive]
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Split {
    /// The items to train on, ascending.
    pub train: Vec<u32>,
    /// The items to choose a model on, ascending.
    pub validation: Vec<u32>,
    /// The items to report accuracy on, ascending.
    pub test: Vec<u32>,
}

impl Split {
    /// Uses a fifth of each class for validation, another fifth for testing, and the rest for training. A fifth is
    /// rounded to the nearest whole number. Get `labels` from [`Labels::strata`](crate::Labels::strata).
    ///
    /// A class of one or two items is used only for training, so `validation` and `test` may be empty.
    pub fn stratified(labels: &[Option<u32>], seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut split = Self::default();
        for mut class in members_by_class(labels) {
            random.shuffle(&mut class);
            let fifth = (class.len() + 2) / 5;
            split.test.extend(&class[..fifth]);
            split.validation.extend(&class[fifth..2 * fifth]);
            split.train.extend(&class[2 * fifth..]);
        }
        split.sorted()
    }

    /// One split per fold, for cross-validation. Every labelled item is in exactly one test set. Get `labels` from
    /// [`Labels::strata`](crate::Labels::strata).
    ///
    /// The folds' sizes differ by at most one, overall and within each class. Of the items outside a fold, a stratified
    /// tenth (at least one) is used for validation and the rest for training.
    ///
    /// ```
    /// let labels: Vec<_> = (0..100).map(|graph| Some(graph % 2)).collect();
    /// for split in burn_scatter_data::Split::folds(&labels, 10, 0)? {
    ///     assert_eq!((split.train.len(), split.validation.len(), split.test.len()), (81, 9, 10));
    /// }
    /// # Ok::<(), burn_scatter_data::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Folds`] if `folds` is below 2, or one of the three sets would be empty.
    pub fn folds(labels: &[Option<u32>], folds: usize, seed: u64) -> Result<Vec<Self>, Error> {
        let items = labels.iter().flatten().count();
        if !(2..=items).contains(&folds) || items - items.div_ceil(folds) < 2 {
            return Err(Error::Folds { folds, items });
        }
        let mut random = Random::new(seed);
        let mut classes = members_by_class(labels);
        classes.iter_mut().for_each(|class| random.shuffle(class));
        let dealt = classes.concat();

        let split_for = |fold| {
            let mut test: Vec<_> = dealt.iter().copied().skip(fold).step_by(folds).collect();
            test.sort_unstable();
            // Shuffled again, or every fold would validate on nearly the same items.
            classes.iter_mut().for_each(|class| random.shuffle(class));
            let rest: Vec<_> = classes.concat().into_iter().filter(|item| test.binary_search(item).is_err()).collect();
            let mut split = Self { test, ..Self::default() };
            // Every tenth of a list in class order, centred so that neither end is favoured.
            let first = (rest.len() - 1) % 10 / 2;
            for (at, item) in rest.into_iter().enumerate() {
                if at % 10 == first { &mut split.validation } else { &mut split.train }.push(item);
            }
            split.sorted()
        };
        Ok((0..folds).map(split_for).collect())
    }

    /// The sets that a file gives, without the unlabelled items. An error is its cause.
    pub(crate) fn given(parts: [Vec<u32>; 3], labels: &[Option<u32>]) -> Result<Self, String> {
        let mut is_taken = vec![false; labels.len()];
        for &item in parts.iter().flatten() {
            match is_taken.get_mut(item as usize) {
                Some(is_taken @ false) => *is_taken = true,
                Some(true) => return Err(format!("the split has item {item} twice, or in two sets")),
                None => return Err(format!("the split has item {item}, but there are only {}", labels.len())),
            }
        }
        let labelled = |part: Vec<u32>| part.into_iter().filter(|&item| labels[item as usize].is_some()).collect();
        let [train, validation, test] = parts.map(labelled);
        Ok(Self { train, validation, test }.sorted())
    }

    fn sorted(mut self) -> Self {
        for part in [&mut self.train, &mut self.validation, &mut self.test] {
            part.sort_unstable();
        }
        self
    }
}

fn members_by_class(labels: &[Option<u32>]) -> Vec<Vec<u32>> {
    let mut classes = BTreeMap::<u32, Vec<u32>>::new();
    for (item, label) in (0..).zip(labels) {
        if let Some(label) = label {
            classes.entry(*label).or_default().push(item);
        }
    }
    classes.into_values().collect()
}
