//! Loads a model that `gnn train --save` wrote, and applies it to a graph that is built in memory.
//!
//! Usage: `cargo run --release -p predict`

use anyhow::{Context, Result};
use burn::tensor::Device;
use burn_scatter_data::{Graph, Table};
use burn_scatter_train::Predictor;

/// It was trained on the tables in `examples/gnn/tests/fixtures/clubs`.
const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../gnn/tests/fixtures/models/clubs-sage.model");

/// The likeliest club of each of three people.
fn clubs() -> Result<Vec<String>> {
    let predictor = Predictor::load(MODEL, &Device::flex())?;

    // The feature columns of training, in their order and not scaled: born, hours and captain.
    let features = Table::dense(vec![1960.0, 2.5, 0.0, 1957.0, 2.8, 1.0, 2002.0, 3.2, 0.0], 3)?;
    // The first two know each other. An undirected edge is listed both ways.
    let graph = Graph::new(vec![0, 1], &[1, 0], 3)?.with_features(features)?;

    let predictions = predictor.predict(graph)?;
    (0..3).map(|person| Ok(predictions.class(person).context("the model does not classify")?.to_owned())).collect()
}

fn main() -> Result<()> {
    println!("{}", clubs()?.join("\n"));
    Ok(())
}

#[test]
fn each_person_gets_the_club_of_their_like() {
    assert_eq!(clubs().unwrap(), ["chess", "chess", "rowing"]);
}
