//! A data set to train on, and what each run makes of it.

use std::mem::take;

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Dataset, Direction, Labels, Matrix, Split};
use sha2::{Digest, Sha256};

use crate::examples::Examples;
use crate::model::Task;
use crate::saved::{Encoding, Preparation};
use crate::scaling::{ColumnScale, Scaling};
use crate::train::Plan;

/// It is not scaled, and its missing cells are not yet filled from the rows that train.
pub struct Data {
    pub set: Dataset,
    pub encoding: Encoding,
    pub task: Task,
    pub direction: Direction,
}

/// What one run, or one fold of it, trains and tests on.
pub struct Trial {
    pub examples: Examples,
    pub split: Split,
    pub preparation: Preparation,
}

impl Data {
    /// One for each fold. The seed chooses among the files' own splits, or draws one. Links are split later.
    pub fn splits(&self, seed: u64, folds: Option<usize>) -> Result<Vec<Split>> {
        Ok(match (folds, self.set.splits.as_slice()) {
            (Some(folds), _) => Split::folds(&self.set.labels.strata(), folds, seed)?,
            (None, []) => vec![Split::stratified(&self.set.labels.strata(), seed)],
            (None, given) => vec![given[(seed % given.len() as u64) as usize].clone()],
        })
    }

    /// The features and edges are large, so they are prepared once if every run has the same, and the last run takes them.
    pub fn trial(
        &mut self,
        earlier: Option<Trial>,
        is_last: bool,
        (split, seed): (Split, u64),
        plan: &Plan,
        device: &Device,
    ) -> Result<Trial> {
        let varies = self.task == Task::Link || matches!(self.encoding, Encoding::Tables(..));
        let mut trial = match earlier.filter(|_| !varies) {
            Some(earlier) => Trial { split, ..earlier },
            None => {
                let set = if varies && !is_last { self.set.clone() } else { self.take_set() };
                self.prepare(set, split, seed, plan, device)?
            }
        };
        ensure!(!trial.split.train.is_empty(), "there is nothing with a label to train on");
        trial.examples.targets.adapt(&trial.split.train, plan.balance);
        Ok(trial)
    }

    /// Leaves the labels and the splits.
    fn take_set(&mut self) -> Dataset {
        let Dataset { features, senders, receivers, weights, edge_features, .. } = &mut self.set;
        let taken = (features.take(), take(senders), take(receivers), weights.take(), edge_features.take());
        let mut set = self.set.clone();
        (set.features, set.senders, set.receivers, set.weights, set.edge_features) = taken;
        set
    }

    fn prepare(&self, mut set: Dataset, split: Split, seed: u64, plan: &Plan, device: &Device) -> Result<Trial> {
        let mut encoding = self.encoding.clone();
        if let Encoding::Tables(columns, _) = &mut encoding
            && self.task != Task::Link
        {
            columns.fill_from(&mut set.features, &split.train);
        }
        let scaling =
            if let Encoding::Named(_) = encoding { Scaling::RowSums } else { Scaling::of_columns(&set.features) };
        let edge_scales = set.edge_features.as_ref().map(ColumnScale::of_dense).unwrap_or_default();
        let (directed, weighted) = (self.direction == Direction::Directed, set.weights.is_some());
        let preparation = Preparation { encoding, scaling, edge_scales, directed, weighted };
        preparation.scale(&mut set);

        let (model, fanouts) = (plan.model, plan.fanout.as_deref());
        let (examples, split) = match self.task {
            Task::Link => Examples::links(set, self.direction, seed, model, fanouts, device)?,
            _ => (Examples::new(set, model, fanouts, device)?, split),
        };
        Ok(Trial { examples, split, preparation })
    }

    pub fn class_names(&self) -> &[String] {
        if let Labels::Classes { names, .. } = &self.set.labels { names } else { &[] }
    }

    /// The SHA-256 of all the numbers that training sees. Checkpoints hold it, so it must not change.
    pub fn digest(&self) -> String {
        let Dataset { features, senders, receivers, weights, edge_features, node_offsets, labels, splits, .. } =
            &self.set;
        let mut hash = Sha256::new();
        let mut add = |words: &mut dyn Iterator<Item = u32>| {
            let count = words.map(|word| hash.update(word.to_le_bytes())).count();
            hash.update((count as u64).to_le_bytes());
        };
        let parts = splits.iter().flat_map(|split| [&split.train, &split.validation, &split.test]);
        let (rows, columns, values) = match features {
            Matrix::Sparse(sparse) => (&sparse.row_ids, &sparse.column_ids, &sparse.values),
            Matrix::Dense(dense) => (const { &Vec::new() }, const { &Vec::new() }, &dense.values),
        };
        for ids in [rows, columns, senders, receivers].into_iter().chain(parts) {
            add(&mut ids.iter().copied());
        }
        for values in [Some(values), weights.as_ref(), edge_features.as_ref().map(|rows| &rows.values)] {
            add(&mut values.into_iter().flatten().map(|value| value.to_bits()));
        }
        add(&mut [features.rows(), features.columns()]
            .iter()
            .chain(node_offsets.iter().flatten())
            .map(|&count| count as u32));
        add(&mut labels.strata().into_iter().map(|class| class.unwrap_or(u32::MAX)));
        if let Labels::Numbers(numbers) = labels {
            add(&mut numbers.iter().flatten().map(|number| number.to_bits()));
        }
        format!("{:x}", hash.finalize())
    }
}

impl Preparation {
    pub fn scale(&self, set: &mut Dataset) {
        self.scaling.apply(&mut set.features);
        set.edge_features.iter_mut().for_each(|features| ColumnScale::apply_to_dense(&self.edge_scales, features));
    }
}
