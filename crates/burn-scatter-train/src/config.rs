//! What a user chooses.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{Model, Task};

/// An input that is worked out from the graph, beside the features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Extra {
    /// How many edges and neighbours each node has.
    Degrees,
    /// The training labels of the nodes that are one and two hops away, and never a node's own.
    Labels,
    /// The reverse of each directed edge, marked as such.
    Reverses,
}

/// With the data, all that decides the outcome of training. A setting that is `None` follows from the model and the
/// data.
///
/// It reads from JSON or TOML, where a missing key has its default and an unknown one is an error. The keys are the
/// flags of `gnn train`, and checkpoints hold them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The kind of layer. Without it, this and the `extras` are chosen from the data.
    pub model: Option<Model>,
    /// The inputs beside the features. A `model` that is named has none by default.
    pub extras: Option<Vec<Extra>>,
    /// What to predict: by default, classes.
    pub task: Task,
    /// The number of graph layers.
    pub layers: Option<usize>,
    /// The width of a hidden layer, or of each attention head.
    pub hidden: Option<usize>,
    /// The probability of dropping a value in training.
    pub dropout: Option<f64>,
    /// Adam's first learning rate.
    pub learning_rate: Option<f64>,
    /// For each layer, how many neighbours to sample, or [`ALL`](Self::ALL). Without it a step takes the whole graph,
    /// except for links between two kinds and for pairs with times.
    pub fanout: Option<Vec<usize>>,
    /// The number of graphs in a step, or with `fanout` of seeds.
    pub batch_size: Option<usize>,
    /// Whether a rare class weighs as much as a common one.
    pub balance: bool,
    /// The number of stratified folds on which to cross-validate a model of graphs.
    pub folds: Option<usize>,
    /// The seed of the first run. Each later run takes the next.
    pub seed: u64,
    /// How many times to train: by default, once.
    pub runs: usize,
    /// The most passes over the training set: by default, 200.
    pub epochs: usize,
    /// Training stops after this many epochs without a better validation score: by default, 100.
    pub patience: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            model: None,
            extras: None,
            task: Task::Classify,
            layers: None,
            hidden: None,
            dropout: None,
            learning_rate: None,
            fanout: None,
            batch_size: None,
            balance: false,
            folds: None,
            seed: 0,
            runs: 1,
            epochs: 200,
            patience: 100,
        }
    }
}

impl Config {
    /// The fan-out that takes all neighbours.
    pub const ALL: usize = burn_scatter_sample::Sampler::ALL;
    /// The most `layers`.
    pub const MAX_LAYERS: usize = 256;
    /// The most for `hidden`. Burn aborts when an allocation fails, so a slip of the finger is caught by this.
    pub const MAX_HIDDEN: usize = 8192;

    /// The defaults for a database, whose epochs have many steps: at most 20 epochs, with a patience of 8.
    pub fn for_database() -> Self {
        Self { epochs: 20, patience: 8, ..Self::default() }
    }

    /// The most epochs of all runs and folds together.
    pub fn most_epochs(&self) -> usize {
        [self.runs, self.folds.unwrap_or(1), self.models_in_split()]
            .into_iter()
            .fold(self.epochs, usize::saturating_mul)
    }

    /// An experiment has chosen one by the time that it asks.
    pub(crate) fn model(&self) -> Model {
        self.model.unwrap_or(Model::Gcn)
    }

    pub(crate) fn has_extras(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| !extras.is_empty())
    }

    pub(crate) fn has(&self, extra: Extra) -> bool {
        self.extras.iter().flatten().any(|&other| other == extra)
    }

    pub(crate) fn models_in_split(&self) -> usize {
        if self.folds.is_some() && self.task == Task::Classify { 2 } else { 1 }
    }

    /// `has_graphs` tells whether the data is a collection.
    pub(crate) fn check(&self, has_graphs: bool) -> Result<()> {
        let Self { layers, hidden, dropout, learning_rate, batch_size, folds, .. } = *self;
        let counts = [("batch_size", batch_size), ("runs", Some(self.runs)), ("epochs", Some(self.epochs))];
        let counts = counts.into_iter().chain([("patience", Some(self.patience))]);
        let counts = counts.chain(self.fanout.iter().flatten().map(|&count| ("fanout", Some(count))));
        let bounded = [("layers", layers, Self::MAX_LAYERS), ("hidden", hidden, Self::MAX_HIDDEN)];
        for (name, count, most) in counts.map(|(name, count)| (name, count, usize::MAX)).chain(bounded) {
            ensure!(count != Some(0), "`{name}` has 0; expected at least 1");
            ensure!(count.is_none_or(|count| count <= most), "`{name}` is past the limit of {most}");
        }
        let (dropout, rate) = (dropout.unwrap_or(0.0), learning_rate.unwrap_or(1.0));
        ensure!((0.0..1.0).contains(&dropout), "`dropout` is {dropout}; expected a number from 0 to below 1");
        ensure!(rate > 0.0 && rate.is_finite(), "`learning_rate` is {rate}; expected a finite number above 0");
        ensure!(folds.is_none_or(|folds| folds > 1), "`folds` is below 2");
        ensure!(!self.balance || self.task == Task::Classify, "`balance` is for classes");

        const ONE: &str = "is for one graph, and this data is a collection of graphs";
        ensure!(!has_graphs || self.task != Task::Link, "`task` link {ONE}");
        ensure!(has_graphs || folds.is_none(), "`folds` is for a collection of graphs, and this data is one graph");
        let Some(hops) = self.fanout.as_ref().map(Vec::len) else {
            ensure!(
                has_graphs || batch_size.is_none(),
                "`batch_size` is for a collection of graphs, or needs `fanout`: one graph is otherwise one batch"
            );
            return Ok(());
        };
        ensure!(!has_graphs, "`fanout` {ONE}");
        let layers = layers.unwrap_or(hops.clamp(1, Self::MAX_LAYERS));
        ensure!(layers == hops, "`fanout` has {hops} numbers, and needs one for each of {layers} layers");
        Ok(())
    }
}
