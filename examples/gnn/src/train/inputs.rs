//! A data set, prepared on a device.

use anyhow::Result;
use burn::tensor::{Device, Int, Tensor};
use burn_scatter::{Edges, MASKED_LABEL, Segments};
use burn_scatter_data::NodeDataset;
use burn_scatter_gnn::{Features, GcnGraph, SparseFeatures};

/// What every epoch of every run shares. Only the training labels reach the device.
pub struct Inputs<'a> {
    pub data: &'a NodeDataset,
    /// With autodiff.
    pub device: Device,
    /// Each row sums to 1.
    pub features: Features,
    pub graph: GcnGraph,
    pub train_nodes: Segments,
    pub train_labels: Tensor<1, Int>,
}

impl<'a> Inputs<'a> {
    pub fn new(data: &'a NodeDataset, device: &Device) -> Result<Self> {
        let plain = device.clone().without_autodiff();
        let ids = |ids: &[u32]| Tensor::<1, Int>::from_data(ids, &plain);

        let mut matrix = data.features.clone();
        matrix.normalize_rows();
        let values = Tensor::from_data(matrix.values.as_slice(), &plain);
        let shape = [matrix.rows, matrix.columns];
        let features = SparseFeatures::new(ids(&matrix.row_ids), ids(&matrix.column_ids), values, shape)?;

        let graph = GcnGraph::new(&Edges::new(ids(&data.senders), ids(&data.receivers), data.nodes)?)?;
        let train_nodes = Segments::new(ids(&data.train), data.nodes)?;
        let labels: Vec<_> =
            data.train.iter().map(|&node| data.labels[node as usize].map_or(MASKED_LABEL, i64::from)).collect();
        Ok(Self {
            data,
            device: if device.is_autodiff() { device.clone() } else { device.clone().autodiff() },
            features: features.into(),
            graph,
            train_nodes,
            train_labels: Tensor::from_data(labels.as_slice(), &plain),
        })
    }
}
