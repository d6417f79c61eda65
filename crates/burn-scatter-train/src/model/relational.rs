//! A network for a database: an encoder for each table, and residual blocks with a convolution for each relation.

use anyhow::{Context, Result};
use burn::module::{Initializer, Module, Param};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{Epilogue, activate, add_linear, linear_sum};
use burn_scatter::nn::{LayerNorm, LayerNormConfig};
use burn_scatter_gnn::{AnyConv, Conv, EdgeList, Features, SageConvConfig};

use super::layout::TableShape;
use super::residual::{VoteBlock, linear};
use super::stage::SampledTables;
use super::{Architecture, Input, Layout, Stage, ages, layer};

/// It has parts only for the tables that can reach its outputs. The names of the fields are part of the format of saved models.
#[derive(Module, Debug)]
pub struct Relational {
    encoders: Vec<Encoder>,
    layers: Vec<Layer>,
    norm: LayerNorm,
    votes: Option<VoteBlock>,
    output: Linear,
    #[module(skip)]
    pub layout: Layout,
}

/// `output(relu(columns(features) + age(ages)))`.
#[derive(Module, Debug)]
struct Encoder {
    table: usize,
    columns: Option<Linear>,
    age: Linear,
    output: Linear,
}

#[derive(Module, Debug)]
struct Layer {
    blocks: Vec<Block>,
}

/// `x + mix(relu(own(x) + counts(degrees) + Σ convs))`.
#[derive(Module, Debug)]
struct Block {
    table: usize,
    own: Linear,
    counts: Option<Linear>,
    /// One for each relation into the table.
    convs: Vec<AnyConv>,
    mix: Linear,
    norm: LayerNorm,
}

impl Relational {
    pub fn new(architecture: &Architecture, layout: &Layout, device: &Device) -> Self {
        let Architecture { outputs, depth, hidden, heads, .. } = *architecture;
        let width = heads * hidden;
        let linear = |inputs| LinearConfig::new(inputs, width).init(device);
        let unbiased = |inputs| LinearConfig::new(inputs, width).with_bias(false);
        let encoder = |table: usize| {
            let shape @ TableShape { features, .. } = layout.tables[table];
            // A category is one entry in its row, so the start of its embedding must not shrink with their number.
            let start = Initializer::Normal { mean: 0.0, std: 0.1 };
            let columns = (features > 0).then(|| unbiased(features).with_initializer(start).init(device));
            Encoder { table, columns, age: unbiased(ages::width(shape)).init(device), output: linear(width) }
        };
        let conv = |has_many| match has_many {
            true => layer::layer(architecture, [width, heads, hidden], &[], 0.0, device),
            false => SageConvConfig::new(width, width).with_root_weight(false).with_bias(false).init(device).into(),
        };
        let block = |table: usize| {
            let convs: Vec<_> = layout.reaching(table).map(|(_, relation)| conv(relation.has_many)).collect();
            let counts = (!convs.is_empty()).then(|| unbiased(convs.len()).init(device));
            Block {
                table,
                own: linear(width),
                counts,
                convs,
                mix: linear(width),
                norm: LayerNormConfig::new(width).init(device),
            }
        };
        Self {
            encoders: layout.within(depth).into_iter().map(encoder).collect(),
            layers: (0..depth)
                .rev()
                .map(|hops| Layer { blocks: layout.within(hops).into_iter().map(block).collect() })
                .collect(),
            norm: LayerNormConfig::new(width).init(device),
            votes: architecture.votes.map(|votes| VoteBlock::new(votes, width, device)),
            output: LinearConfig::new(width, outputs).init(device),
            layout: layout.clone(),
        }
    }

    /// The rows of the tables are no one tensor, so all before the output is one stage.
    pub fn stages(&self) -> Vec<Stage> {
        vec![Stage::Head, Stage::Output]
    }

    pub fn run(&self, stage: Stage, features: Features, input: &Input, dropout: f64) -> Result<Tensor<2>> {
        if stage == Stage::Output {
            return linear(features.into_dense()?, &self.output, Epilogue::NONE);
        }
        let sample = input.tables.as_ref().context("a model of a database was given a graph")?;
        // A table that the sample did not reach has no rows.
        let none = Tensor::zeros([0, self.output.weight.dims()[0]], &sample.ages[0].device());
        let mut rows = vec![none.clone(); self.layout.tables.len()];
        for encoder in self.encoders.iter().filter(|it| sample.ages[it.table].dims()[0] > 0) {
            rows[encoder.table] = encoder.run(sample, dropout)?;
        }
        for ((layer, edges), receivers) in self.layers.iter().zip(&sample.edges).zip(&sample.receivers) {
            let mut next = vec![none.clone(); rows.len()];
            for block @ &Block { table, .. } in layer.blocks.iter().filter(|block| receivers[block.table] > 0) {
                let incoming: Vec<_> =
                    self.layout.reaching(table).map(|(at, it)| (&rows[it.senders], &edges[at])).collect();
                let first =
                    |all: &[Tensor<2>]| Features::Dense(all[table].clone()).first_rows(receivers[table])?.into_dense();
                next[table] = block.run([first(&rows)?, first(&sample.degrees)?], &incoming, dropout)?;
            }
            rows = next;
        }
        let rows = sample.seeds.select(self.norm.forward(rows.swap_remove(self.layout.target)), 0)?;
        self.votes.iter().try_fold(rows, |rows, block| block.run(rows, input, dropout))
    }
}

impl Encoder {
    fn run(&self, sample: &SampledTables, dropout: f64) -> Result<Tensor<2>> {
        let (ages, activation) =
            ((sample.ages[self.table].clone(), self.age.weight.val()), Epilogue::RELU.with_dropout(dropout));
        let hidden = match (&self.columns, sample.features[self.table].clone()) {
            (None, _) => linear(ages.0, &self.age, activation)?,
            (Some(columns), Features::Dense(rows)) => linear_sum((rows, columns.weight.val()), ages, None, activation)?,
            (Some(columns), rows) => {
                activate(add_linear(rows.matmul(columns.weight.val())?, Some(ages), None)?, activation)?
            }
        };
        linear(hidden, &self.output, Epilogue::NONE)
    }
}

impl Block {
    /// `incoming` has the senders' rows and the edges of each relation.
    fn run(
        &self,
        [own, degrees]: [Tensor<2>; 2],
        incoming: &[(&Tensor<2>, &EdgeList)],
        dropout: f64,
    ) -> Result<Tensor<2>> {
        let mut sum = linear(own.clone(), &self.own, Epilogue::NONE)?;
        sum = add_linear(sum, self.counts.as_ref().map(|counts| (degrees, counts.weight.val())), None)?;
        for (conv, &(senders, edges)) in self.convs.iter().zip(incoming) {
            sum = sum + conv.convolve(senders.clone().into(), Some(own.clone().into()), edges)?;
        }
        let change = (activate(sum, Epilogue::RELU.with_dropout(dropout))?, self.mix.weight.val());
        Ok(self.norm.forward(add_linear(own, Some(change), self.mix.bias.as_ref().map(Param::val))?))
    }
}
