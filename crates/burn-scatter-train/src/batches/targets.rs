//! The labels of the examples, and the loss.

use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_scatter::dense::{Epilogue, linear};
use burn_scatter::{MASKED_LABEL, Result, sparse_cross_entropy};
use burn_scatter_data::Labels;
use serde::{Deserialize, Serialize};

/// Added to a logit, it leaves it out of a softmax, and keeps that finite.
pub const BARRED: f32 = -1e9;

#[derive(Clone)]
pub enum Targets {
    Classes {
        count: usize,
        labels: Vec<Option<u32>>,
        /// What is added to the logits in training, so that the classes weigh the same.
        log_priors: Option<Vec<f32>>,
    },
    Numbers {
        labels: Vec<Option<f32>>,
        scale: LabelScale,
    },
    /// All of classes or all of numbers. Their outputs lie side by side, each with as many as the widest has.
    Several(Vec<Self>),
}

/// A network's output `x` stands for the number `mean + deviation · x`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LabelScale {
    pub mean: f64,
    pub deviation: f64,
}

/// The labels of a batch, on the device.
pub enum Goal {
    /// A label for each target of each example.
    Classes { labels: Tensor<1, Int>, log_priors: Option<Tensor<2>> },
    /// Standardised, with a column for each target. Where some are missing, `known` is 0 there and 1 elsewhere.
    Numbers { values: Tensor<2>, known: Option<Tensor<2>>, count: usize },
}

impl Default for LabelScale {
    fn default() -> Self {
        Self { mean: 0.0, deviation: 1.0 }
    }
}

impl LabelScale {
    pub fn number(self, output: f32) -> f64 {
        self.mean + self.deviation * f64::from(output)
    }
}

impl Targets {
    /// `count` is that of the examples, in case they have no labels.
    pub fn new(labels: &Labels, count: usize) -> Self {
        match labels {
            Labels::Classes { names, classes } => Self::classes(names.len(), classes.clone()),
            Labels::Numbers(labels) => Self::Numbers { labels: labels.clone(), scale: LabelScale::default() },
            Labels::Several(all) | Labels::Sets(all) => {
                Self::Several(all.iter().map(|it| Self::new(&it.1, count)).collect())
            }
            _ => Self::classes(0, vec![None; count]),
        }
    }

    pub fn classes(count: usize, labels: Vec<Option<u32>>) -> Self {
        Self::Classes { count, labels, log_priors: None }
    }

    /// For so many edges, and then as many negatives.
    pub(super) fn of_pairs(edges: usize) -> Self {
        Self::classes(2, [vec![Some(1); edges], vec![Some(0); edges]].concat())
    }

    /// Those of the examples at these positions.
    pub fn of(&self, items: &[u32]) -> Self {
        let positions = items.iter().map(|&item| item as usize);
        match self {
            Self::Classes { count, labels, log_priors } => Self::Classes {
                count: *count,
                labels: positions.map(|item| labels[item]).collect(),
                log_priors: log_priors.clone(),
            },
            Self::Numbers { labels, scale } => {
                Self::Numbers { labels: positions.map(|item| labels[item]).collect(), scale: *scale }
            }
            Self::Several(all) => Self::Several(all.iter().map(|target| target.of(items)).collect()),
        }
    }

    /// Each target by itself.
    pub fn each(&self) -> &[Self] {
        if let Self::Several(all) = self { all } else { std::slice::from_ref(self) }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Numbers { labels, .. } => labels.len(),
            Self::Several(all) => all[0].len(),
        }
    }

    pub fn are_classes(&self) -> bool {
        matches!(self.each()[0], Self::Classes { .. })
    }

    /// The number of a network's outputs for one example.
    pub fn width(&self) -> usize {
        match self {
            Self::Classes { count, .. } => *count,
            Self::Numbers { .. } => 1,
            Self::Several(all) => all.len() * self.stride(),
        }
    }

    /// How far apart the targets' outputs are.
    pub fn stride(&self) -> usize {
        self.each().iter().map(Self::width).max().unwrap_or(1)
    }

    /// For a single target, an example's label as one of its outputs and the value of that: 1 for its class, or its
    /// standardised number.
    pub fn label(&self, item: u32) -> Option<(usize, f64)> {
        match self {
            Self::Classes { labels, .. } => Some((labels[item as usize]? as usize, 1.0)),
            Self::Numbers { labels, scale } => {
                Some((0, (f64::from(labels[item as usize]?) - scale.mean) / scale.deviation))
            }
            Self::Several(_) => None,
        }
    }

    /// What one of a single target's outputs stands for.
    pub fn output(&self, item: u32, column: usize) -> f64 {
        self.label(item).filter(|label| label.0 == column).map_or(0.0, |label| label.1)
    }

    /// Standardises numbers by the examples that `train`. To `balance` classes is the balanced softmax of Ren et al.
    /// (2020): the loss knows the classes' shares, so the network need not learn them.
    pub fn adapt(&mut self, train: &[u32], balance: bool) {
        let priors = balance.then(|| self.trivial_output(train));
        match self {
            Self::Classes { log_priors, .. } => *log_priors = priors,
            Self::Numbers { labels, scale } => {
                let numbers = || train.iter().filter_map(|&item| labels[item as usize]).map(f64::from);
                let count = numbers().count().max(1) as f64;
                let mean = numbers().sum::<f64>() / count;
                let variance = numbers().map(|number| (number - mean).powi(2)).sum::<f64>() / count;
                *scale = LabelScale { mean, deviation: if variance > 0.0 { variance.sqrt() } else { 1.0 } };
            }
            Self::Several(all) => all.iter_mut().for_each(|target| target.adapt(train, balance)),
        }
    }

    /// The output that is best for the examples that `train` if all get the same.
    pub fn trivial_output(&self, train: &[u32]) -> Vec<f32> {
        self.side_by_side(|target| {
            let sizes = target.class_sizes(train);
            let count = sizes.iter().sum::<usize>().max(1) as f64;
            // A class that none has counts as half an example, to keep its logit finite.
            sizes.into_iter().map(|size| ((size as f64).max(0.5) / count).ln() as f32).collect()
        })
    }

    /// From some values for each target, and 0 for its other outputs, to a value for every output.
    fn side_by_side(&self, values: impl Fn(&Self) -> Vec<f32>) -> Vec<f32> {
        let stride = self.stride();
        let padded = |target: &Self| {
            let mut own = values(target);
            own.resize(target.width(), 0.0);
            own.resize(stride, BARRED);
            own
        };
        self.each().iter().flat_map(padded).collect()
    }

    /// How many of these examples each class of a single target has.
    pub fn class_sizes(&self, items: &[u32]) -> Vec<usize> {
        let Self::Classes { count, labels, .. } = self else { return Vec::new() };
        let mut sizes = vec![0; *count];
        items.iter().filter_map(|&item| labels[item as usize]).for_each(|class| sizes[class as usize] += 1);
        sizes
    }

    pub fn scale(&self) -> LabelScale {
        if let Self::Numbers { scale, .. } = self { *scale } else { LabelScale::default() }
    }

    pub(super) fn goal(self, device: &Device) -> Goal {
        let (rows, width) = (self.len(), self.width());
        let labels = (0..rows as u32).flat_map(|item| self.each().iter().map(move |target| target.label(item)));
        let matrix = |values: Vec<f32>, rows| Tensor::from_data(TensorData::new(values, [rows, width]), device);
        if !self.are_classes() {
            let count = labels.clone().flatten().count();
            let known =
                (count < rows * width).then(|| matrix(labels.clone().map(|it| it.is_some().into()).collect(), rows));
            let values = matrix(labels.map(|label| label.map_or(0.0, |it| it.1 as f32)).collect(), rows);
            return Goal::Numbers { values, known, count: count.max(1) };
        }
        let priors = self.side_by_side(|target| match target {
            Self::Classes { log_priors: Some(priors), .. } => priors.clone(),
            _ => Vec::new(),
        });
        let labels: Vec<_> = labels.map(|label| label.map_or(MASKED_LABEL, |it| it.0 as i64)).collect();
        let log_priors = priors.iter().any(|&prior| prior != 0.0).then(|| matrix(priors, 1));
        Goal::Classes { labels: Tensor::from_data(labels.as_slice(), device), log_priors }
    }
}

impl Goal {
    /// The mean cross-entropy, or the mean squared error, over the labels that there are.
    pub fn loss(&self, outputs: Tensor<2>) -> Result<Tensor<1>> {
        let size = outputs.shape().num_elements();
        let as_rows = |all: Tensor<2>, rows| if all.dims()[0] == rows { all } else { all.reshape([rows, size / rows]) };
        match self {
            Self::Classes { labels, log_priors } => {
                let logits = log_priors.iter().cloned().fold(outputs, Tensor::add);
                sparse_cross_entropy(as_rows(logits, labels.dims()[0]), labels.clone())
            }
            Self::Numbers { values, known, count } => {
                let errors = as_rows(known.iter().cloned().fold(outputs - values.clone(), Tensor::mul), size);
                // On a GPU Burn's own sum uses atomics, and so has other bits in each run.
                Ok(linear(errors.clone().reshape([1, size]), errors, None, Epilogue::NONE)?.reshape([1])
                    / *count as f64)
            }
        }
    }
}
