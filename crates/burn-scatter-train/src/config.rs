//! What a user chooses.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{Model, Task};

/// An extra input that is computed from the graph and given to the model along with the features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Extra {
    /// Each node's number of edges and of distinct neighbours.
    Degrees,
    /// The training labels of the nodes that are one and two hops away. A node never sees its own label.
    ///
    /// In a database, these are the known labels of the rows that reference the same row, such as an album's other
    /// tracks. With times, a row sees the older labels. Without times, it sees the training labels.
    Labels,
    /// A reversed copy of each directed edge. A model that uses edge features can tell the copy from the original.
    Reverses,
}

/// The training settings. The fields are the flags of `gnn train`, with the same defaults.
///
/// A field that is `None` gets a default that depends on the model and the data. For a database, start from
/// [`Config::for_database`].
///
/// Through serde, a `Config` can be read from JSON or TOML. A missing key gets its default, and an unknown key is an
/// error. A checkpoint stores the settings under the same keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The kind of graph layer. If it is `None`, the model and its `extras` are chosen from the data, and
    /// [`Experiment::config`](crate::Experiment::config) returns the choice.
    pub model: Option<Model>,
    /// The extra inputs. If you set `model`, the default is no extras.
    pub extras: Option<Vec<Extra>>,
    /// What to predict. The default is [`Task::Classify`].
    pub task: Task,
    /// The number of graph layers.
    pub layers: Option<usize>,
    /// The width of a hidden layer, or of each attention head.
    pub hidden: Option<usize>,
    /// The dropout probability, from 0 to below 1.
    pub dropout: Option<f64>,
    /// Adam's initial learning rate.
    pub learning_rate: Option<f64>,
    /// For each layer, how many neighbours of a node to sample, or [`ALL`](Self::ALL).
    ///
    /// If it is `None`, each training step uses the whole graph. Some data is sampled even then: links between two
    /// kinds of node, links or edge labels with times, databases, and large graphs when `model` is `None`.
    pub fanout: Option<Vec<usize>>,
    /// The number of graphs in a batch. With `fanout`, it is the number of seeds: the examples around which neighbours
    /// are sampled.
    pub batch_size: Option<usize>,
    /// Whether every class has the same weight in the loss, however rare it is.
    pub balance: bool,
    /// The number of stratified folds for cross-validation. It needs a collection of graphs.
    pub folds: Option<usize>,
    /// The random seed of the first run. Later runs use `seed + 1`, `seed + 2` and so on.
    ///
    /// The Flex backend has one random generator for the whole process, so a seed reproduces its result only while one
    /// model trains at a time.
    pub seed: u64,
    /// How many times to train. The default is 1.
    pub runs: usize,
    /// The maximum number of passes over the training set. The default is 200.
    pub epochs: usize,
    /// Training stops after this many epochs without a better validation score. The default is 100.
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
    /// The value in `fanout` that means all neighbours.
    pub const ALL: usize = burn_scatter_sample::Sampler::ALL;
    /// The maximum for `layers`.
    pub const MAX_LAYERS: usize = 256;
    /// The maximum for `hidden`. It catches typing mistakes, because Burn aborts when an allocation fails.
    pub const MAX_HIDDEN: usize = 8192;

    /// The defaults for a database: at most 20 epochs, with a patience of 8. Both are lower than usual because each
    /// epoch has many steps.
    pub fn for_database() -> Self {
        Self { epochs: 20, patience: 8, ..Self::default() }
    }

    /// The total number of epochs over all runs and folds, if none stops early.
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
            ensure!(count != Some(0), "`{name}` cannot be 0; expected at least 1");
            ensure!(
                count.is_none_or(|count| count <= most),
                "`{name}` is {}; expected at most {most}",
                count.unwrap_or(0)
            );
        }
        let (dropout, rate) = (dropout.unwrap_or(0.0), learning_rate.unwrap_or(1.0));
        ensure!((0.0..1.0).contains(&dropout), "`dropout` is {dropout}; expected a number from 0 to below 1");
        ensure!(rate > 0.0 && rate.is_finite(), "`learning_rate` is {rate}; expected a finite number above 0");
        ensure!(folds.is_none_or(|folds| folds > 1), "`folds` is {}; expected at least 2", folds.unwrap_or(0));
        ensure!(!self.balance || self.task == Task::Classify, "`balance` is for classes, so it needs `task` classify");

        const ONE: &str = "is for one graph, but this data is a collection of graphs";
        ensure!(!has_graphs || self.task != Task::Link, "`task` link {ONE}");
        ensure!(has_graphs || folds.is_none(), "`folds` is for a collection of graphs, but this data is one graph");
        let Some(hops) = self.fanout.as_ref().map(Vec::len) else {
            ensure!(
                has_graphs || batch_size.is_none(),
                "`batch_size` needs `fanout` or a collection of graphs: without sampling, one graph is one batch"
            );
            return Ok(());
        };
        ensure!(!has_graphs, "`fanout` {ONE}");
        let layers = layers.unwrap_or(hops.clamp(1, Self::MAX_LAYERS));
        ensure!(layers == hops, "`fanout` has {hops} numbers, but needs one for each of {layers} layers");
        Ok(())
    }
}
