//! What each run makes of a data set.

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Dataset, Direction, Split};

use super::scaling::{ColumnScale, Scaling};
use super::{Data, Encoding, Preparation};
use crate::batches::Examples;
use crate::{Config, Task};

/// What one run, or one fold of it, trains and tests on.
pub struct Trial {
    pub examples: Examples,
    pub split: Split,
    pub preparation: Preparation,
}

impl Data {
    /// The graph is large, so it is prepared once if every run has the same, and the last run takes it.
    pub(crate) fn trial(
        &mut self,
        earlier: Option<Trial>,
        is_last: bool,
        (split, seed): (Split, u64),
        config: &Config,
        device: &Device,
    ) -> Result<Trial> {
        let varies = config.task == Task::Link || matches!(self.encoding, Encoding::Tables(..));
        let mut trial = match earlier.filter(|_| !varies) {
            Some(earlier) => Trial { split, ..earlier },
            None => self.prepare(is_last || !varies, split, seed, config, device)?,
        };
        ensure!(!trial.split.train.is_empty(), "there is nothing with a label to train on");
        trial.examples.targets.adapt(&trial.split.train, config.balance);
        Ok(trial)
    }

    fn prepare(&mut self, is_last: bool, split: Split, seed: u64, config: &Config, device: &Device) -> Result<Trial> {
        let mut graph = if is_last { std::mem::take(&mut self.set.graph) } else { self.set.graph.clone() };
        let mut encoding = self.encoding.clone();
        if let Encoding::Tables(columns, _) = &mut encoding
            && config.task != Task::Link
        {
            graph = graph.map_features(|features| columns.fill_from(features, &split.train))?;
        }
        let scaling = match encoding {
            Encoding::Named(_) => Scaling::RowSums,
            _ => Scaling::Columns(ColumnScale::of(graph.features())),
        };
        let edge_features = graph.edges().features().filter(|_| config.model.takes_edge_features());
        let edge_scales = edge_features.map(|features| ColumnScale::of(features)).unwrap_or_default();
        let (directed, weighted) = (self.direction == Direction::Directed, graph.edges().csr().weights.is_some());
        let preparation = Preparation { encoding, scaling, edge_scales, directed, weighted };
        let mut set = Dataset::from(preparation.scale(graph)?);
        (set.node_offsets, set.labels) = (self.set.node_offsets.clone(), self.set.labels.clone());

        let (examples, split) = match config.task {
            Task::Link => Examples::links(set, self.direction, seed, config.fanout.as_deref(), device)?,
            _ => (Examples::new(set, config.fanout.as_deref(), device)?, split),
        };
        Ok(Trial { examples, split, preparation })
    }
}
