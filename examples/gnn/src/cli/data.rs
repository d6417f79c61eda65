//! Finds the data set that the command line names.

use std::path::Path;

use anyhow::{Context, Result};
use burn_scatter_data::{NodeDataset, Planetoid, cache_dir, karate_club};
use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
pub enum Data {
    /// Zachary's karate club, built in
    Karate,
    /// The Cora citation graph
    Cora,
    /// The Citeseer citation graph
    Citeseer,
}

impl Data {
    pub fn load(self, dir: Option<&Path>) -> Result<NodeDataset> {
        match self {
            Self::Karate => Ok(karate_club()),
            Self::Cora => load_planetoid(Planetoid::Cora, dir),
            Self::Citeseer => load_planetoid(Planetoid::Citeseer, dir),
        }
    }
}

fn load_planetoid(dataset: Planetoid, dir: Option<&Path>) -> Result<NodeDataset> {
    let dir = match dir {
        Some(dir) => dir.to_owned(),
        None => cache_dir().context("pass --data-dir")?.join("planetoid"),
    };
    if !dataset.is_present(&dir) {
        super::note(format_args!("downloading {} to {}", dataset.name(), dir.display()));
        dataset.download_missing(&dir)?;
    }
    Ok(dataset.read(&dir)?)
}
