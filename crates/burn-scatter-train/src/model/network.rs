//! A network of any design.

use anyhow::{Context, Result};
use burn::module::Module;
use burn::tensor::{Device, Tensor};
use burn_scatter_gnn::Features;
use burn_store::{ModuleSnapshot, SafetensorsStore};

use super::light::Light;
use super::published::Published;
use super::relational::Relational;
use super::residual::Residual;
use super::{Architecture, Input, Layout, Stage};

#[derive(Module, Debug)]
#[expect(clippy::large_enum_variant, reason = "there are a few at a time")]
pub enum Network {
    Published(Published),
    Residual(Residual),
    Light(Light),
    Relational(Relational),
}

/// What a network makes of each node of an input's graph, or of each of its graphs.
pub struct Rows {
    /// What the last stage is given, if that was asked for.
    pub embeddings: Option<Tensor<2>>,
    pub outputs: Tensor<2>,
}

impl Default for Network {
    fn default() -> Self {
        Self::Published(Published::default())
    }
}

impl Network {
    /// The parameters are drawn when they are first used. `degrees` is a histogram of the nodes' incoming edges, and `layout`
    /// that of a database.
    pub fn new(
        architecture: &Architecture,
        (degrees, layout): (&[usize], Option<&Layout>),
        dropout: f64,
        device: &Device,
    ) -> Self {
        match architecture.residual {
            _ if let Some(layout) = layout => Self::Relational(Relational::new(architecture, layout, device)),
            true => Self::Residual(Residual::new(architecture, degrees, device)),
            false if architecture.has_own_rows() => Self::Light(Light {}),
            false => Self::Published(Published::new(architecture, dropout, device)),
        }
    }

    pub fn layout(&self) -> Option<&Layout> {
        if let Self::Relational(network) = self { Some(&network.layout) } else { None }
    }

    /// To hold on to the embeddings costs a copy of them.
    pub fn rows(&self, input: &Input, dropout: f64, keeps_embeddings: bool) -> Result<Rows> {
        let mut stages = self.stages();
        let last = stages.pop().expect("a network has stages");
        let step = |features, stage| self.run(stage, features, input, dropout).map(Features::Dense);
        let features = stages.into_iter().try_fold(input.features.clone(), step)?;
        let embeddings =
            if let (true, Features::Dense(rows)) = (keeps_embeddings, &features) { Some(rows.clone()) } else { None };
        Ok(Rows { embeddings, outputs: self.run(last, features, input, dropout)? })
    }

    pub fn stages(&self) -> Vec<Stage> {
        match self {
            Self::Published(network) => network.stages(),
            Self::Residual(network) => network.stages(),
            Self::Relational(network) => network.stages(),
            Self::Light(_) => vec![Stage::Layer(0)],
        }
    }

    /// The `features` stand in place of the input's own.
    pub fn run(&self, stage: Stage, features: Features, input: &Input, dropout: f64) -> Result<Tensor<2>> {
        match self {
            Self::Published(network) => network.run(stage, features, input, dropout),
            Self::Residual(network) => network.run(stage, features, input, dropout),
            Self::Relational(network) => network.run(stage, features, input, dropout),
            Self::Light(_) => Light::run(features, input.edges(0), dropout),
        }
    }

    /// How many masks a pass with dropout draws from the run's own generator. A sampled step seeds it anew.
    pub fn masks(&self) -> usize {
        match self {
            Self::Published(network) => network.masks(),
            Self::Residual(network) => network.masks(),
            Self::Light(_) => 1,
            Self::Relational(_) => 0,
        }
    }

    /// As safetensors, whose names do not tell the design. They are read from the device.
    pub fn weights(&self) -> Result<Vec<u8>> {
        let mut store = SafetensorsStore::from_bytes(None).clear_metadata();
        let saved = match self {
            Self::Published(network) => network.save_into(&mut store),
            Self::Residual(network) => network.save_into(&mut store),
            Self::Relational(network) => network.save_into(&mut store),
            Self::Light(_) => return Ok(Vec::new()),
        };
        saved.context("cannot read the trained weights")?;
        Ok(store.get_bytes()?)
    }

    pub fn with_weights(mut self, weights: Vec<u8>) -> Result<Self> {
        let mut store = SafetensorsStore::from_bytes(Some(weights));
        let loaded = match &mut self {
            Self::Published(network) => network.load_from(&mut store),
            Self::Residual(network) => network.load_from(&mut store),
            Self::Relational(network) => network.load_from(&mut store),
            Self::Light(_) => return Ok(self),
        };
        loaded.context("the model's weights do not match its architecture")?;
        Ok(self)
    }
}
