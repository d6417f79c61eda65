//! A data set to train on, and what each run makes of it.

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Dataset, Direction, Labels, Split};
use sha2::{Digest, Sha256};

use crate::examples::Examples;
use crate::model::{Model, Task};
use crate::saved::{Encoding, Preparation};
use crate::scaling::{ColumnScale, Scaling};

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

    pub fn trial(&self, split: Split, seed: u64, model: Model, balance: bool, device: &Device) -> Result<Trial> {
        let (mut set, mut encoding) = (self.set.clone(), self.encoding.clone());
        if let Encoding::Tables(columns, _) = &mut encoding
            && self.task != Task::Link
        {
            columns.fill_from(&mut set.features, &split.train);
        }
        let scaling =
            if let Encoding::Named(_) = encoding { Scaling::RowSums } else { Scaling::of_columns(&set.features) };
        let edge_scales = set.edge_features.as_ref().map(ColumnScale::of_edges).unwrap_or_default();
        let (directed, weighted) = (self.direction == Direction::Directed, set.weights.is_some());
        let preparation = Preparation { encoding, scaling, edge_scales, directed, weighted };
        preparation.scale(&mut set);

        let (mut examples, split) = match self.task {
            Task::Link => Examples::links(set, self.direction, seed, model, device)?,
            _ => (Examples::new(&set, model, device)?, split),
        };
        ensure!(!split.train.is_empty(), "there is nothing with a label to train on");
        examples.targets.adapt(&split.train, balance);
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
        for ids in [&features.row_ids, &features.column_ids, senders, receivers].into_iter().chain(parts) {
            add(&mut ids.iter().copied());
        }
        for values in [Some(&features.values), weights.as_ref(), edge_features.as_ref().map(|rows| &rows.values)] {
            add(&mut values.into_iter().flatten().map(|value| value.to_bits()));
        }
        add(&mut [features.rows, features.columns]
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
        set.edge_features.iter_mut().for_each(|features| ColumnScale::apply_to_edges(&self.edge_scales, features));
    }
}
