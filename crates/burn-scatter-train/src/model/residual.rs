//! Graph layers as residual blocks, which train at any depth. The design is near that of Platonov et al. (2023).

use anyhow::{Context, Result};
use burn::module::{Initializer, Module, Param};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{self, Epilogue, activate};
use burn_scatter::nn::{LayerNorm, LayerNormConfig};
use burn_scatter_gnn::{Aggregation, AnyConv, Conv, EdgeList, Features, GlobalPoolConfig};

use super::layer;
use super::{Architecture, Input, Level, Stage};

/// The names of the fields are part of the format of saved models.
#[derive(Module, Debug)]
pub struct Residual {
    input: Linear,
    blocks: Vec<Block>,
    norm: LayerNorm,
    /// For graphs: from the sum and the mean of their nodes' rows.
    readout: Option<Linear>,
    output: Linear,
    /// Whether the outputs are embeddings for pairs.
    embeds_nodes: bool,
    edge_embedding: Option<Linear>,
    votes: Option<VoteBlock>,
}

/// `y + mix(relu(hidden(y)))`, where `y = x + input(votes)`.
#[derive(Module, Debug)]
pub(super) struct VoteBlock {
    input: Linear,
    hidden: Linear,
    mix: Linear,
}

/// `x + mix(relu(layer(norm(x))))`.
#[derive(Module, Debug)]
struct Block {
    norm: LayerNorm,
    layer: AnyConv,
    mix: Linear,
}

impl Residual {
    pub fn new(architecture: &Architecture, degrees: &[usize], device: &Device) -> Self {
        let Architecture { level, outputs, depth, hidden, heads, .. } = *architecture;
        let (features, width) = (architecture.inputs(), heads * hidden);
        let linear = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        let norm = || LayerNormConfig::new(width).init(device);
        let layer = || layer::layer(architecture, [width, heads, hidden], degrees, 0.0, device);
        Self {
            input: linear(features, width),
            blocks: (0..depth).map(|_| Block { norm: norm(), layer: layer(), mix: linear(width, width) }).collect(),
            norm: norm(),
            readout: (level == Level::Graphs).then(|| linear(2 * width, width)),
            output: linear(width, outputs),
            embeds_nodes: architecture.decoder().is_some(),
            // A category is one entry in its row, so the start of its embedding must not shrink with their number.
            edge_embedding: architecture.edge_features.zip(architecture.edge_embedding).map(|(inputs, outputs)| {
                let start = Initializer::Normal { mean: 0.0, std: 0.1 };
                LinearConfig::new(inputs, outputs).with_bias(false).with_initializer(start).init(device)
            }),
            votes: architecture.votes.map(|votes| VoteBlock::new(votes, width, device)),
        }
    }

    pub fn stages(&self) -> Vec<Stage> {
        [Stage::Input]
            .into_iter()
            .chain((0..self.blocks.len()).map(Stage::Layer))
            .chain([Stage::Head, Stage::Output])
            .collect()
    }

    pub fn run(&self, stage: Stage, features: Features, input: &Input, dropout: f64) -> Result<Tensor<2>> {
        let Features::Dense(rows) = features else {
            let biases = self.input.bias.iter().map(|bias| bias.val().unsqueeze());
            return Ok(biases.fold(features.matmul(self.input.weight.val())?, Tensor::add));
        };
        match stage {
            Stage::Input => linear(rows, &self.input, Epilogue::NONE),
            Stage::Layer(at) => {
                let (Block { norm, layer, mix }, edges) = (&self.blocks[at], &self.edges(input, at)?);
                let messages = layer.convolve(norm.forward(rows.clone()).into(), None, edges)?;
                let change = linear(activate(messages, Epilogue::RELU.with_dropout(dropout))?, mix, Epilogue::NONE)?;
                let own = Features::Dense(rows).first_rows(change.dims()[0])?;
                Ok(own.into_dense()? + change)
            }
            Stage::Head => {
                let rows = self.norm.forward(rows);
                if let Some(block) = &self.votes {
                    return block.run(rows, input, dropout);
                }
                let Some(readout) = &self.readout else { return Ok(rows) };
                let graphs = input.graphs()?;
                let pool = |aggregation| GlobalPoolConfig::new(aggregation).init().forward(rows.clone(), graphs);
                linear(Tensor::cat(vec![pool(Aggregation::Sum), pool(Aggregation::Mean)], 1), readout, Epilogue::RELU)
            }
            Stage::Output => {
                let (width, outputs) = (rows.dims()[1] as f64, linear(rows, &self.output, Epilogue::NONE)?);
                // Nodes that start far apart would be drawn together by forgetting their features.
                Ok(if self.embeds_nodes { outputs / width.sqrt() } else { outputs })
            }
        }
    }

    pub fn masks(&self) -> usize {
        self.blocks.len() + usize::from(self.votes.is_some())
    }

    fn edges(&self, input: &Input, layer: usize) -> Result<EdgeList> {
        let list = input.edges(layer).clone();
        let Some(embedding) = &self.edge_embedding else { return Ok(list) };
        let rows = input
            .sparse_edges
            .clone()
            .or(list.features().map(Features::Dense))
            .context("the edges have no features")?;
        let embedded = Features::Dense(rows.matmul(embedding.weight.val())?).first_rows(list.edges().len())?;
        Ok(list.with_features(embedded.into_dense()?)?)
    }
}

impl VoteBlock {
    pub fn new(votes: usize, width: usize, device: &Device) -> Self {
        let linear = |inputs| LinearConfig::new(inputs, width).init(device);
        Self { input: linear(votes), hidden: linear(width), mix: linear(width) }
    }

    pub fn run(&self, rows: Tensor<2>, input: &Input, dropout: f64) -> Result<Tensor<2>> {
        let mut votes = input.votes.clone().context("the model needs the labels around each node")?;
        if dropout > 0.0 {
            // Some nodes lose all their votes, so that the model also learns to do without.
            let ones = Tensor::ones([votes.dims()[0], 1], &votes.device());
            votes = votes * (burn_scatter::dropout(ones, dropout)? * (1.0 - dropout));
        }
        let rows = rows + linear(votes, &self.input, Epilogue::NONE)?;
        Ok(linear(linear(rows.clone(), &self.hidden, Epilogue::RELU)?, &self.mix, Epilogue::NONE)? + rows)
    }
}

pub(super) fn linear(rows: Tensor<2>, layer: &Linear, epilogue: Epilogue) -> Result<Tensor<2>> {
    Ok(dense::linear(rows, layer.weight.val(), layer.bias.as_ref().map(Param::val), epilogue)?)
}
