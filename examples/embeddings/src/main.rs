//! Learns a vector for each member of Zachary's karate club from the friendships alone, with the
//! sparse table, and shows that the nearest vector is mostly that of someone in the same faction.
//!
//! Usage: `cargo run --release -p embeddings`

use anyhow::Result;
use burn::module::Initializer;
use burn::tensor::activation::log_sigmoid;
use burn::tensor::{Device, Distribution, Int, Tensor, TensorData};
use burn_scatter::optim::{SparseAdamConfig, SparseEmbeddingConfig};
use burn_scatter::{SelfLoops, knn_graph};
use burn_scatter_data::karate_club;

const WIDTH: usize = 4;
const BATCH: usize = 64;
const STEPS: usize = 600;

fn main() -> Result<()> {
    println!("nearest vector in the same faction: {:.0}% of members", 100.0 * learn()?);
    Ok(())
}

fn learn() -> Result<f64> {
    let (club, device) = (karate_club(), Device::flex().autodiff());
    device.seed(0);
    let upload = |nodes: &[u32]| Tensor::<1, Int>::from_data(TensorData::from(nodes), &device);
    let draw = |bound: usize| Tensor::<1, Int>::random([BATCH], Distribution::Uniform(0.0, bound as f64), &device);
    let (senders, receivers) = (upload(&club.graph.edges().senders()), upload(&club.graph.edges().receivers()));

    let start = Initializer::Normal { mean: 0.0, std: 0.1 };
    let mut table = SparseEmbeddingConfig::new(club.graph.num_nodes(), WIDTH).with_initializer(start).init(&device)?;
    let mut optimizer = SparseAdamConfig::new().init()?;
    for _ in 0..STEPS {
        // A member should score high with a friend, and low with someone drawn at random.
        let edges = draw(club.graph.num_edges());
        let (members, first) = table.lookup(senders.clone().select(0, edges.clone()))?;
        let (friends, second) = table.lookup(receivers.clone().select(0, edges))?;
        let (strangers, third) = table.lookup(draw(club.graph.num_nodes()))?;
        let score = |others: Tensor<2>| (others * Tensor::clone(&members)).sum_dim(1);
        let loss = -(log_sigmoid(score(friends)) + log_sigmoid(-score(strangers))).mean();
        let all = loss.backward();
        optimizer.step(0.01, &mut table, [first.gradient(&all)?, second.gradient(&all)?, third.gradient(&all)?])?;
    }

    let nearest = knn_graph(table.weight.val(), 1, SelfLoops::Exclude)?.senders().index().try_into_vec_as::<u32>()?;
    let factions = club.labels.class_ids();
    let agreeing = nearest.iter().zip(&factions).filter(|&(&other, own)| factions[other as usize] == *own);
    Ok(agreeing.count() as f64 / club.graph.num_nodes() as f64)
}

#[test]
fn the_factions_are_found() {
    assert!(learn().unwrap() > 0.8);
}
