//! The labels of the examples, and the loss.

use burn::tensor::{Device, Int, Tensor};
use burn_scatter::dense::{Epilogue, linear};
use burn_scatter::{MASKED_LABEL, Result, sparse_cross_entropy};
use burn_scatter_data::Labels;
use serde::{Deserialize, Serialize};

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
}

/// A network's output `x` stands for the number `mean + deviation · x`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LabelScale {
    pub mean: f64,
    pub deviation: f64,
}

/// The labels of a batch, on the device.
#[expect(clippy::large_enum_variant, reason = "there is one for a batch")]
pub enum Goal {
    Classes {
        labels: Tensor<1, Int>,
        log_priors: Option<Tensor<2>>,
    },
    /// Standardised, in one column.
    Numbers(Tensor<2>),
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
    pub(super) fn new(labels: &Labels, count: usize) -> Self {
        match labels {
            Labels::Classes { names, classes } => Self::classes(names.len(), classes.clone()),
            Labels::Numbers(labels) => Self::Numbers { labels: labels.clone(), scale: LabelScale::default() },
            _ => Self::classes(0, vec![None; count]),
        }
    }

    pub(super) fn classes(count: usize, labels: Vec<Option<u32>>) -> Self {
        Self::Classes { count, labels, log_priors: None }
    }

    /// For so many edges, and then as many negatives.
    pub(super) fn of_pairs(edges: usize) -> Self {
        Self::classes(2, [vec![Some(1); edges], vec![Some(0); edges]].concat())
    }

    /// Those of the examples at these positions.
    pub(super) fn of(&self, items: impl Iterator<Item = u32>) -> Self {
        let items = items.map(|item| item as usize);
        match self {
            Self::Classes { count, labels, log_priors } => Self::Classes {
                count: *count,
                labels: items.map(|item| labels[item]).collect(),
                log_priors: log_priors.clone(),
            },
            Self::Numbers { labels, scale } => {
                Self::Numbers { labels: items.map(|item| labels[item]).collect(), scale: *scale }
            }
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Numbers { labels, .. } => labels.len(),
        }
    }

    /// The number of a network's outputs for one example.
    pub fn width(&self) -> usize {
        if let Self::Classes { count, .. } = self { *count } else { 1 }
    }

    /// What one of those outputs stands for: whether the example is of that class, or its standardised number.
    pub fn output(&self, item: u32, column: usize) -> f64 {
        match self {
            Self::Classes { labels, .. } => f64::from(labels[item as usize] == Some(column as u32)),
            Self::Numbers { labels, scale } => {
                labels[item as usize].map_or(f64::NAN, |it| (f64::from(it) - scale.mean) / scale.deviation)
            }
        }
    }

    /// Standardises numbers by the examples that `train`. To `balance` classes is the balanced softmax of Ren et al.
    /// (2020): the loss knows the classes' shares, so the network need not learn them.
    pub fn adapt(&mut self, train: &[u32], balance: bool) {
        let priors = balance.then(|| self.trivial_output(train));
        match self {
            Self::Classes { log_priors, .. } => *log_priors = priors,
            Self::Numbers { labels, scale } => {
                let numbers = || train.iter().filter_map(|&item| labels[item as usize]).map(f64::from);
                let mean = numbers().sum::<f64>() / train.len() as f64;
                let variance = numbers().map(|number| (number - mean).powi(2)).sum::<f64>() / train.len() as f64;
                *scale = LabelScale { mean, deviation: if variance > 0.0 { variance.sqrt() } else { 1.0 } };
            }
        }
    }

    /// The output that is best for the examples that `train` if all get the same.
    pub fn trivial_output(&self, train: &[u32]) -> Vec<f32> {
        let Self::Classes { .. } = self else { return vec![0.0] };
        // A class that none has counts as half an example, to keep its logit finite.
        self.class_sizes(train)
            .into_iter()
            .map(|size| ((size as f64).max(0.5) / train.len() as f64).ln() as f32)
            .collect()
    }

    /// How many of these examples each class has.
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
        match self {
            Self::Classes { count, labels, log_priors } => {
                let labels: Vec<_> = labels.into_iter().map(|label| label.map_or(MASKED_LABEL, i64::from)).collect();
                let log_priors =
                    log_priors.map(|priors| Tensor::<1>::from_data(&priors[..], device).reshape([1, count]));
                Goal::Classes { labels: Tensor::from_data(labels.as_slice(), device), log_priors }
            }
            Self::Numbers { labels, scale } => {
                let standard = |number: f32| ((f64::from(number) - scale.mean) / scale.deviation) as f32;
                let numbers: Vec<_> = labels.into_iter().map(|label| label.map_or(f32::NAN, standard)).collect();
                Goal::Numbers(Tensor::<1>::from_data(&numbers[..], device).unsqueeze_dim(1))
            }
        }
    }
}

impl Goal {
    /// The mean cross-entropy, or the mean squared error.
    pub fn loss(&self, outputs: Tensor<2>) -> Result<Tensor<1>> {
        match self {
            Self::Classes { labels, log_priors } => {
                sparse_cross_entropy(log_priors.iter().cloned().fold(outputs, Tensor::add), labels.clone())
            }
            Self::Numbers(numbers) => {
                let (rows, errors) = (numbers.dims()[0], outputs - numbers.clone());
                // On a GPU Burn's own sum uses atomics, and so has other bits in each run.
                Ok(linear(errors.clone().reshape([1, rows]), errors, None, Epilogue::NONE)?.reshape([1]) / rows as f64)
            }
        }
    }
}
