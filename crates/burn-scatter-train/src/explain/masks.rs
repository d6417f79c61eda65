//! From a mask over the user's edges and columns to the masks of a network's inputs.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use anyhow::Result;
use burn::tensor::Tensor;
use burn_scatter::Segments;
use burn_scatter_gnn::{EdgeList, Features};

use super::Node;
use crate::model::{Input, SampledTables};

/// Numbers things in the order in which they first come.
pub struct Numbering<K>(HashMap<K, u32>);

impl<K: Hash + Eq> Numbering<K> {
    pub fn new() -> Self {
        Self(HashMap::new())
    }

    pub fn of(&mut self, keys: impl IntoIterator<Item = K>) -> Places {
        let number = |key| {
            let next = self.0.len() as u32;
            *self.0.entry(key).or_insert(next)
        };
        Places { entries: keys.into_iter().map(number).collect(), on_device: OnceCell::new() }
    }

    pub fn into_list(self) -> Vec<K> {
        let mut all = Vec::from_iter(self.0);
        all.sort_unstable_by_key(|&(_, number)| number);
        all.into_iter().map(|(key, _)| key).collect()
    }
}

pub type Edges = Numbering<[Node; 2]>;
pub type Columns = Numbering<String>;

/// The entry of a mask for each edge of a list, or for each column of a tensor.
#[derive(Default)]
pub struct Places {
    entries: Vec<u32>,
    /// It is made on first use, when the mask's length is known.
    on_device: OnceCell<Segments>,
}

impl Places {
    fn pick(&self, mask: &Tensor<1>) -> Result<Option<Tensor<1>>> {
        if self.entries.is_empty() {
            return Ok(None);
        }
        if self.on_device.get().is_none() {
            let device = mask.device().without_autodiff();
            let segments = Segments::new(Tensor::from_data(&self.entries[..], &device), mask.dims()[0])?;
            self.on_device.get_or_init(|| segments);
        }
        Ok(self.on_device.get().map(|segments| segments.select(mask.clone(), 0)).transpose()?)
    }

    /// The places are those of the last columns, and any before them stay as they are.
    pub fn scale(&self, features: Features, mask: &Tensor<1>) -> Result<Features> {
        let Some(mut factors) = self.pick(mask)? else { return Ok(features) };
        if let constants @ 1.. = features.dims()[1] - self.entries.len() {
            factors = Tensor::cat(vec![Tensor::ones([constants], (&mask.device(), mask.dtype())), factors], 0);
        }
        Ok(features.scale_columns(factors)?)
    }

    fn scale_dense(&self, rows: Tensor<2>, mask: &Tensor<1>) -> Result<Tensor<2>> {
        Ok(self.scale(rows.into(), mask)?.into_dense()?)
    }

    /// A list may have factors of its own already.
    fn mask(&self, list: &EdgeList, mask: &Tensor<1>) -> Result<EdgeList> {
        let factors = self.pick(mask)?.map(|factors| list.mask().into_iter().fold(factors, Tensor::mul));
        Ok(factors.into_iter().try_fold(list.clone(), EdgeList::with_mask)?)
    }
}

/// An input, with the places of its parts in the two masks. What has none stays as it is.
pub struct Masked {
    pub input: Input,
    pub edges: Places,
    pub edge_features: Places,
    pub votes: Places,
    pub tables: Option<TablePlaces>,
}

/// For the fields of the same names in [`SampledTables`].
pub struct TablePlaces {
    pub features: Vec<Places>,
    pub ages: Vec<Places>,
    pub degrees: Vec<Places>,
    pub edges: Vec<Vec<Places>>,
}

impl Masked {
    pub fn apply(&self, [of_edges, of_columns]: &[Tensor<1>; 2]) -> Result<Input> {
        let mut input = self.input.clone();
        for list in &mut input.edges {
            *list = self.edges.mask(list, of_edges)?;
            if let Some(rows) = list.features() {
                *list = list.clone().with_features(self.edge_features.scale_dense(rows, of_columns)?)?;
            }
        }
        input.sparse_edges = input.sparse_edges.map(|rows| self.edge_features.scale(rows, of_columns)).transpose()?;
        input.votes = input.votes.map(|rows| self.votes.scale_dense(rows, of_columns)).transpose()?;
        if let Some((tables, places)) = input.tables.as_ref().zip(self.tables.as_ref()) {
            let scaled = |all: &[Tensor<2>], places: &[Places]| {
                all.iter()
                    .zip(places)
                    .map(|(rows, places)| places.scale_dense(rows.clone(), of_columns))
                    .collect::<Result<_>>()
            };
            let masked = |(lists, places): (&Vec<EdgeList>, &Vec<Places>)| {
                lists.iter().zip(places).map(|(list, places)| places.mask(list, of_edges)).collect()
            };
            let features = tables.features.iter().zip(&places.features);
            input.tables = Some(Arc::new(SampledTables {
                features: features
                    .map(|(rows, places)| places.scale(rows.clone(), of_columns))
                    .collect::<Result<_>>()?,
                ages: scaled(&tables.ages, &places.ages)?,
                degrees: scaled(&tables.degrees, &places.degrees)?,
                edges: tables.edges.iter().zip(&places.edges).map(masked).collect::<Result<_>>()?,
                receivers: tables.receivers.clone(),
                seeds: tables.seeds.clone(),
            }));
        }
        Ok(input)
    }
}
