//! Graph layers as residual blocks, which train at any depth. The design is near that of Platonov et al. (2023).

use burn::module::{Module, Param};
use burn::nn::{LayerNorm, LayerNormConfig, Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::Result;
use burn_scatter::dense::{self, Epilogue, activate};
use burn_scatter_gnn::{Aggregation, Features, GlobalPoolConfig};

use super::layer::Layer;
use super::{Architecture, Level, Task};
use crate::examples::Batch;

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
    /// Whether the outputs are embeddings for links.
    embeds_nodes: bool,
}

/// `x + mix(relu(layer(norm(x))))`.
#[derive(Module, Debug)]
struct Block {
    norm: LayerNorm,
    layer: Layer,
    mix: Linear,
}

impl Residual {
    pub fn new(architecture: &Architecture, degrees: &[usize], device: &Device) -> Self {
        let Architecture { level, task, features, outputs, depth, hidden, heads, .. } = *architecture;
        let width = heads * hidden;
        let linear = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        let norm = || LayerNormConfig::new(width).init(device);
        let layer = || Layer::new(architecture, [width, heads, hidden], degrees, 0.0, device);
        Self {
            input: linear(features, width),
            blocks: (0..depth).map(|_| Block { norm: norm(), layer: layer(), mix: linear(width, width) }).collect(),
            norm: norm(),
            readout: (level == Level::Graphs).then(|| linear(2 * width, width)),
            output: linear(width, outputs),
            embeds_nodes: task == Task::Link,
        }
    }

    /// `see` is shown what the last linear map is given.
    pub fn forward(&self, batch: &Batch, dropout: f64, mut see: impl FnMut(&Tensor<2>)) -> Result<Tensor<2>> {
        let epilogue = Epilogue::RELU.with_dropout(dropout);
        let mut rows = match batch.features.clone() {
            Features::Dense(features) => linear(features, &self.input, Epilogue::NONE)?,
            sparse => {
                let biases = self.input.bias.iter().map(|bias| bias.val().unsqueeze());
                biases.fold(sparse.matmul(self.input.weight.val())?, Tensor::add)
            }
        };
        for Block { norm, layer, mix } in &self.blocks {
            let messages = layer.forward(normalised(rows.clone(), norm)?.into(), &batch.graph);
            rows = rows + linear(activate(messages, epilogue)?, mix, Epilogue::NONE)?;
        }
        rows = normalised(rows, &self.norm)?;
        if let Some((readout, graphs)) = self.readout.as_ref().zip(batch.graphs()) {
            let pool = |aggregation| GlobalPoolConfig::new(aggregation).init().forward(rows.clone(), graphs);
            rows =
                linear(Tensor::cat(vec![pool(Aggregation::Sum), pool(Aggregation::Mean)], 1), readout, Epilogue::RELU)?;
        }
        see(&rows);
        let (width, outputs) = (rows.dims()[1] as f64, linear(rows, &self.output, Epilogue::NONE)?);
        // Nodes that start far apart would be drawn together by forgetting their features.
        Ok(if self.embeds_nodes { outputs / width.sqrt() } else { outputs })
    }

    pub fn masks(&self) -> usize {
        self.blocks.len()
    }
}

fn linear(rows: Tensor<2>, layer: &Linear, epilogue: Epilogue) -> Result<Tensor<2>> {
    dense::linear(rows, layer.weight.val(), layer.bias.as_ref().map(Param::val), epilogue)
}

fn normalised(rows: Tensor<2>, norm: &LayerNorm) -> Result<Tensor<2>> {
    dense::layer_norm(rows, norm.gamma.val(), norm.beta.as_ref().map(Param::val), EPSILON, Epilogue::NONE)
}
