//! Graph layers as residual blocks, which train at any depth. The design is near that of Platonov et al. (2023).

use anyhow::Result;
use burn::module::{Module, Param};
use burn::nn::{LayerNorm, LayerNormConfig, Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{self, Epilogue, activate};
use burn_scatter_gnn::{Aggregation, AnyConv, Conv, Features, GlobalPoolConfig};

use super::layer;
use super::{Architecture, Input, Level, Stage};

const EPSILON: f64 = 1e-5;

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
                let (Block { norm, layer, mix }, edges) = (&self.blocks[at], input.edges(at));
                let messages = layer.convolve(normalised(rows.clone(), norm)?.into(), None, edges)?;
                let change = linear(activate(messages, Epilogue::RELU.with_dropout(dropout))?, mix, Epilogue::NONE)?;
                let own = Features::Dense(rows).first_rows(change.dims()[0])?;
                Ok(own.into_dense()? + change)
            }
            Stage::Head => {
                let rows = normalised(rows, &self.norm)?;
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
        self.blocks.len()
    }
}

fn linear(rows: Tensor<2>, layer: &Linear, epilogue: Epilogue) -> Result<Tensor<2>> {
    Ok(dense::linear(rows, layer.weight.val(), layer.bias.as_ref().map(Param::val), epilogue)?)
}

fn normalised(rows: Tensor<2>, norm: &LayerNorm) -> Result<Tensor<2>> {
    Ok(dense::layer_norm(rows, norm.gamma.val(), norm.beta.as_ref().map(Param::val), EPSILON, Epilogue::NONE)?)
}
