//! Completes a small knowledge graph, such as UMLS, with DistMult (Yang et al., ICLR 2015).
//!
//! As in Lacroix et al. (ICML 2018), each relation has a reverse of its own, and the loss is a softmax over all tails.
//!
//! Usage: `cargo run --release -p distmult -- FOLDER`, with `train.txt`, `valid.txt` and `test.txt` in the folder

mod triples;

use anyhow::{Context, Result};
use burn::module::{Initializer, Module, Param};
use burn::optim::GradientsParams;
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_scatter::dense::{Epilogue, linear};
use burn_scatter::nn::{Dropout, DropoutConfig};
use burn_scatter::optim::AdamConfig;
use burn_scatter::prelude::*;
use burn_scatter_data::KnownEdges;

use triples::{Triple, Triples};

const WIDTH: usize = 64;

#[derive(Module, Debug)]
struct DistMult {
    entities: Param<Tensor<2>>,
    relations: Param<Tensor<2>>,
    dropout: Dropout,
}

/// Triples on the device, as edges from each head to its triple's row.
struct Queries {
    heads: Edges,
    relations: Segments,
    tails: Tensor<1, Int>,
}

impl Queries {
    fn new(triples: &[Triple], graph: &Triples, device: &Device) -> Result<Self> {
        let (len, column) = (triples.len(), |at: usize| triples.iter().map(|triple| triple[at]).collect());
        let [heads, relations, tails] =
            [0, 1, 2].map(|at| Tensor::from_data(TensorData::new(column(at), [len]), device));
        let heads = Edges::bipartite(heads, Tensor::arange(0..len as i64, device), graph.entities, len)?;
        Ok(Self { heads, relations: Segments::new(relations, graph.relations)?, tails })
    }
}

impl DistMult {
    /// `Σ head · relation · tail` for each query and each entity as its tail.
    fn scores(&self, queries: &Queries) -> Result<Tensor<2>> {
        let relations = queries.relations.select(self.relations.val(), 0)?;
        let products = queries.heads.propagate_with(self.entities.val(), relations, Combine::Mul, Reduce::Sum)?;
        Ok(linear(self.dropout.forward(products), self.entities.val().transpose(), None, Epilogue::NONE)?)
    }
}

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).context("usage: distmult FOLDER")?;
    let (graph, device) = (Triples::read(folder.as_ref())?, Device::flex().autodiff());
    let [train, valid, test] = &graph.sets;

    // A head and a relation together are a sender. No true tail counts against the one that is ranked.
    let sender = |&[head, relation, _]: &Triple| head * graph.relations as u32 + relation;
    let (senders, tails): (Vec<_>, Vec<_>) =
        graph.sets.iter().flatten().map(|triple| (sender(triple), triple[2])).unzip();
    let known = KnownEdges::bipartite(&senders, &tails, graph.entities * graph.relations, graph.entities)?;
    let mean_reciprocal_rank = |model: &DistMult, triples: &[Triple]| -> Result<f64> {
        let scores = model.scores(&Queries::new(triples, &graph, &device)?)?.try_into_vec_as::<f32>()?;
        let rank =
            |(triple, scores): (&Triple, _)| known.filtered_rank(sender(triple), triple[2], scores).map(f64::recip);
        Ok(triples.iter().zip(scores.chunks(graph.entities)).map(rank).sum::<Result<f64, _>>()? / triples.len() as f64)
    };

    device.seed(0);
    let table = |rows| Initializer::Normal { mean: 0.0, std: 0.1 }.init([rows, WIDTH], &device);
    let dropout = DropoutConfig::new(0.2).init();
    let mut model = DistMult { entities: table(graph.entities), relations: table(graph.relations), dropout };
    let (queries, mut optimizer) = (Queries::new(train, &graph, &device)?, AdamConfig::new().init()?);
    let mut best = (0.0, model.valid());
    for epoch in 1..=125 {
        let loss = sparse_cross_entropy(model.scores(&queries)?, queries.tails.clone())?;
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.03, model, gradients);
        if epoch % 25 == 0 {
            let score = mean_reciprocal_rank(&model.valid(), valid)?;
            println!("epoch {epoch}: filtered MRR on the validation set {score:.3}");
            best = if score > best.0 { (score, model.valid()) } else { best };
        }
    }
    println!("best of those: filtered MRR on the test set {:.3}", mean_reciprocal_rank(&best.1, test)?);
    Ok(())
}
