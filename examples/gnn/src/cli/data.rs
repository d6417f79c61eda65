//! Reads a data set and prepares it, alike for training and for prediction.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use burn::tensor::Device;
use burn_scatter_data::{CsvDataset, Direction, NodeDataset, SparseMatrix, Split, TuDataset};

use super::note;
use super::source::Found;
use crate::examples::Examples;
use crate::model::Model;
use crate::saved::{Description, Encoding, Preparation};
use crate::scaling::Scaling;

/// The features of graphs are kept dense, so this many take 4 GiB.
const MAX_GRAPH_FEATURES: usize = 1 << 30;

pub struct Data {
    contents: Contents,
    /// Of each node or graph.
    pub ids: Vec<String>,
    pub class_names: Vec<String>,
    /// The split that the files give, if they give one.
    pub split: Option<Split>,
}

enum Contents {
    Nodes(NodeDataset),
    Graphs(TuDataset),
}

impl Data {
    pub fn for_training(found: Found, model: Model, directed: bool) -> Result<(Self, Preparation)> {
        let (mut data, encoding) = match found {
            Found::Named { name, data } => {
                ensure!(!directed, "{name} is undirected; --directed is for the files in a folder");
                (Self::named(data), Encoding::Named(name.into()))
            }
            Found::Csv(folder) => {
                let csv = CsvDataset::read(&folder, direction(directed))?;
                let encoding = Encoding::Csv(csv.encoding.clone());
                (Self::csv(csv), encoding)
            }
            Found::Tu(folder) => {
                let tu = TuDataset::read(&folder, direction(directed))?;
                let encoding = Encoding::Tu(tu.encoding.clone());
                (Self::tu(tu), encoding)
            }
        };
        data.check_classes()?;
        let scaling = match encoding {
            Encoding::Named(_) => Scaling::RowSums,
            _ => Scaling::of_columns(data.features()),
        };
        scaling.apply(data.features());
        if model != Model::Gcn {
            data.drop_weights("only --model gcn uses them");
        }
        let weighted = data.has_weights();
        Ok((data, Preparation { encoding, scaling, directed, weighted }))
    }

    pub fn for_prediction(found: Found, trained: &Description) -> Result<Self> {
        let Preparation { encoding, scaling, directed, weighted } = &trained.preparation;
        let direction = direction(*directed);
        let mut data = match (found, encoding) {
            (Found::Named { name, data }, Encoding::Named(known)) if name == known => Self::named(data),
            (Found::Csv(folder), Encoding::Csv(known)) => {
                Self::csv(CsvDataset::read_for_prediction(&folder, direction, known)?)
            }
            (Found::Tu(folder), Encoding::Tu(known)) => {
                Self::tu(TuDataset::read_for_prediction(&folder, direction, known)?)
            }
            (_, Encoding::Named(name)) => bail!("the model knows only the unnamed features of --data {name}"),
            (_, Encoding::Csv(_)) => {
                bail!("the model classifies nodes, and needs a folder with nodes.csv and edges.csv")
            }
            (_, Encoding::Tu(_)) => bail!("the model classifies graphs, and needs a folder in the TU format"),
        };
        let (found, needed) = (data.features().columns, trained.architecture.features);
        ensure!(found == needed, "the data has {found} features, but the model takes {needed}");
        scaling.apply(data.features());
        if !weighted {
            data.drop_weights("the model was trained without any");
        } else if !data.has_weights() {
            note("warning: the model was trained with edge weights, but these edges have none, so each counts as 1");
        }
        Ok(data)
    }

    pub fn has_graphs(&self) -> bool {
        matches!(self.contents, Contents::Graphs(_))
    }

    pub fn examples(&self, model: Model, device: &Device) -> Result<Examples> {
        match &self.contents {
            Contents::Nodes(data) => Examples::nodes(data, model, device),
            Contents::Graphs(data) => {
                let SparseMatrix { rows, columns, .. } = data.features;
                ensure!(
                    rows.saturating_mul(columns) <= MAX_GRAPH_FEATURES,
                    "{rows} nodes with {columns} features each are past the limit of {MAX_GRAPH_FEATURES} for a collection of graphs"
                );
                Ok(Examples::graphs(data, model, device))
            }
        }
    }

    fn check_classes(&self) -> Result<()> {
        ensure!(self.class_names.len() > 1, "every label is the same, but a classifier needs at least two classes");
        if let (Contents::Nodes(data), Some(split)) = (&self.contents, &self.split) {
            let trained: HashSet<_> = split.train.iter().map(|&node| data.labels[node as usize]).collect();
            for (_, name) in (0..).zip(&self.class_names).filter(|&(class, _)| !trained.contains(&Some(class))) {
                note(format_args!("warning: no training node has the label {name:?}, so it will not be learnt"));
            }
        }
        Ok(())
    }

    fn named(data: NodeDataset) -> Self {
        let (ids, class_names, split) = (numbered(0..data.nodes), numbered(0..data.classes), Some(split_of(&data)));
        Self { contents: Contents::Nodes(data), ids, class_names, split }
    }

    fn csv(csv: CsvDataset) -> Self {
        show(&csv.notes);
        let split = csv.has_split_column.then(|| split_of(&csv.data));
        Self { contents: Contents::Nodes(csv.data), ids: csv.ids, class_names: csv.class_names, split }
    }

    fn tu(tu: TuDataset) -> Self {
        show(&tu.notes);
        let (ids, class_names) = (numbered(1..=tu.graphs), tu.class_names.clone());
        Self { contents: Contents::Graphs(tu), ids, class_names, split: None }
    }

    fn features(&mut self) -> &mut SparseMatrix {
        match &mut self.contents {
            Contents::Nodes(data) => &mut data.features,
            Contents::Graphs(data) => &mut data.features,
        }
    }

    fn has_weights(&self) -> bool {
        matches!(&self.contents, Contents::Nodes(data) if data.weights.is_some())
    }

    fn drop_weights(&mut self, reason: &str) {
        if let Contents::Nodes(data) = &mut self.contents
            && data.weights.take().is_some()
        {
            note(format_args!("warning: the edge weights are ignored, and every edge counts alike: {reason}"));
        }
    }
}

fn direction(directed: bool) -> Direction {
    if directed { Direction::Directed } else { Direction::Undirected }
}

fn numbered(numbers: impl Iterator<Item = usize>) -> Vec<String> {
    numbers.map(|number| number.to_string()).collect()
}

fn split_of(data: &NodeDataset) -> Split {
    let mut split = Split::default();
    (split.train, split.validation, split.test) = (data.train.clone(), data.validation.clone(), data.test.clone());
    split
}

fn show(notes: &[String]) {
    notes.iter().for_each(|text| note(format_args!("note: {text}")));
}
