//! What is to be predicted.

use std::collections::{BTreeSet, HashMap};

/// Whether labels are classes or numbers.
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum LabelKind {
    /// Each distinct label is a class.
    Classes,
    /// Each label is a number.
    Numbers,
}

/// The labels of nodes, of edges or of graphs. An unlabelled one has `None`.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub enum Labels {
    /// They were not read.
    None,
    /// For classification.
    Classes {
        /// The label of each class: whole numbers ascending, then other texts in code point order.
        names: Vec<String>,
        /// Positions in `names`.
        classes: Vec<Option<u32>>,
    },
    /// For regression. They are finite.
    Numbers(Vec<Option<f32>>),
}

impl Labels {
    /// An empty text is no label. The order of the classes does not depend on that of the texts.
    pub(crate) fn of_texts(labels: &[String]) -> Self {
        let distinct: BTreeSet<_> = labels.iter().filter(|label| !label.is_empty()).collect();
        let mut names = Vec::from_iter(distinct);
        names.sort_by_key(|name| name.parse::<i64>().map_err(drop));
        let classes: HashMap<_, _> = names.iter().copied().zip(0..).collect();
        let classes = labels.iter().map(|label| classes.get(label).copied()).collect();
        Self::Classes { names: names.into_iter().cloned().collect(), classes }
    }

    pub(crate) fn of_numbers(values: impl Iterator<Item = Option<f64>>, kind: LabelKind) -> Self {
        // Adding 0 takes the sign from -0.
        let text = |value: Option<f64>| value.map_or_else(String::new, |value| (value + 0.0).to_string());
        match kind {
            LabelKind::Classes => Self::of_texts(&values.map(text).collect::<Vec<_>>()),
            LabelKind::Numbers => Self::Numbers(values.map(|value| value.map(|value| value as f32)).collect()),
        }
    }

    /// Classes that are named by their numbers, from 0.
    pub(crate) fn numbered(count: usize, classes: Vec<Option<u32>>) -> Self {
        Self::Classes { names: (0..count).map(|class| class.to_string()).collect(), classes }
    }

    /// Those at these positions, and no label for `None`.
    pub fn select(&self, positions: impl Iterator<Item = Option<usize>>) -> Self {
        match self {
            Self::None => Self::None,
            Self::Classes { names, classes } => {
                Self::Classes { names: names.clone(), classes: positions.map(|at| *classes.get(at?)?).collect() }
            }
            Self::Numbers(values) => Self::Numbers(positions.map(|at| *values.get(at?)?).collect()),
        }
    }

    /// The name of each class. It is empty unless the labels are classes.
    pub fn class_names(&self) -> &[String] {
        if let Self::Classes { names, .. } = self { names } else { &[] }
    }

    /// The class of each item, or -1 where it has none, which is what `burn_scatter::sparse_cross_entropy` skips.
    /// There are none unless the labels are classes.
    pub fn class_ids(&self) -> Vec<i64> {
        let Self::Classes { classes, .. } = self else { return Vec::new() };
        classes.iter().map(|class| class.map_or(-1, i64::from)).collect()
    }

    /// The class of each item, or 0 for each that has a number: what [`Split`](crate::Split) stratifies by.
    pub fn strata(&self) -> Vec<Option<u32>> {
        match self {
            Self::None => Vec::new(),
            Self::Classes { classes, .. } => classes.clone(),
            Self::Numbers(values) => values.iter().map(|value| value.map(|_| 0)).collect(),
        }
    }
}
