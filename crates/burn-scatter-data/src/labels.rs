//! What is to be predicted.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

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
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Labels {
    /// The labels were not read.
    None,
    /// For classification.
    Classes {
        /// The name of each class. Whole numbers come first, in ascending order, followed by other names in code point
        /// order.
        names: Vec<String>,
        /// Each item's class, as a position in `names`.
        classes: Vec<Option<u32>>,
    },
    /// A finite number for each item, for regression.
    Numbers(Vec<Option<f32>>),
    /// Several named targets. Either all are classes or all are numbers. An item may lack a label for some targets.
    Several(Vec<(String, Labels)>),
    /// A set of tags for each item. Each tag is a target with two classes: `1` if the item has the tag, and `0` if not.
    Sets(Vec<(String, Labels)>),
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

    /// One column as it is, or several as [`Several`](Self::Several).
    pub(crate) fn of_columns(mut columns: Vec<(String, Self)>) -> Self {
        if columns.len() > 1 { Self::Several(columns) } else { columns.pop().map_or(Self::None, |only| only.1) }
    }

    /// The name and the labels of each target. A single target has an empty name. The list is empty if the labels were
    /// not read.
    pub fn targets(&self) -> Vec<(&str, &Self)> {
        match self {
            Self::None => Vec::new(),
            Self::Several(all) | Self::Sets(all) => all.iter().map(|(name, labels)| (name.as_str(), labels)).collect(),
            _ => vec![("", self)],
        }
    }

    /// Classes that are named by their numbers, from 0.
    pub(crate) fn numbered(count: usize, classes: Vec<Option<u32>>) -> Self {
        Self::Classes { names: (0..count).map(|class| class.to_string()).collect(), classes }
    }

    /// The labels at `positions`. A position of `None` gives an unlabelled item.
    pub fn select(&self, positions: impl Iterator<Item = Option<usize>>) -> Self {
        match self {
            Self::None => Self::None,
            Self::Classes { names, classes } => {
                Self::Classes { names: names.clone(), classes: positions.map(|at| *classes.get(at?)?).collect() }
            }
            Self::Numbers(values) => Self::Numbers(positions.map(|at| *values.get(at?)?).collect()),
            Self::Several(all) | Self::Sets(all) => {
                let positions = Vec::from_iter(positions);
                let some = all.iter().map(|(name, labels)| (name.clone(), labels.select_listed(&positions)));
                if let Self::Sets(_) = self { Self::Sets(some.collect()) } else { Self::Several(some.collect()) }
            }
        }
    }

    fn select_listed(&self, positions: &[Option<usize>]) -> Self {
        self.select(positions.iter().copied())
    }

    /// The name of each class. It is empty unless the labels are the classes of one target.
    pub fn class_names(&self) -> &[String] {
        if let Self::Classes { names, .. } = self { names } else { &[] }
    }

    /// The class of each item, or -1 for an unlabelled item, which `burn_scatter::sparse_cross_entropy` skips. The list
    /// is empty unless the labels are [`Classes`](Self::Classes).
    pub fn class_ids(&self) -> Vec<i64> {
        let Self::Classes { classes, .. } = self else { return Vec::new() };
        classes.iter().map(|class| class.map_or(-1, i64::from)).collect()
    }

    /// The groups that [`Split`](crate::Split) stratifies by: each item's class, or `None` if it is unlabelled. For
    /// numbers, several targets or tags, all labelled items are in group 0.
    pub fn strata(&self) -> Vec<Option<u32>> {
        match self {
            Self::None => Vec::new(),
            Self::Classes { classes, .. } => classes.clone(),
            Self::Numbers(values) => values.iter().map(|value| value.map(|_| 0)).collect(),
            Self::Several(all) | Self::Sets(all) => all.iter().fold(Vec::new(), |mut any, (_, labels)| {
                let own = labels.strata();
                any.resize(own.len().max(any.len()), None);
                any.iter_mut().zip(own).for_each(|(any, own)| *any = any.or(own.and(Some(0))));
                any
            }),
        }
    }
}
