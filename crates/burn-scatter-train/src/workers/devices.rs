//! One device, or a team beside it.

use std::sync::Arc;

use anyhow::Result;
use burn::tensor::Device;

use super::Team;
use crate::Progress;
use crate::model::{Architecture, Network};

/// Gives a network on the device that is to work.
pub type Replica = Arc<dyn Fn(&Device) -> Result<Network> + Send + Sync>;

pub struct Workers<'a> {
    /// It holds the network and its optimizer. Without a team it does the work too.
    pub device: &'a Device,
    pub team: Option<Team>,
    pub report: &'a dyn Fn(Progress),
}

impl Workers<'_> {
    /// How many batches make a step. It stays when a server is lost, and so does the result.
    pub fn size(&self) -> usize {
        self.team.as_ref().map_or(1, Team::size)
    }

    pub fn replica(&self, network: &Network, architecture: Architecture, dropout: f64) -> Result<Replica> {
        if self.team.is_none() {
            let network = network.clone();
            return Ok(Arc::new(move |_| Ok(network.clone())));
        }
        let (weights, layout) = (network.weights()?, network.layout().cloned());
        Ok(Arc::new(move |device| {
            Network::new(&architecture, (&[], layout.as_ref()), dropout, device).with_weights(weights.clone())
        }))
    }

    /// The results, in the order of the inputs.
    pub fn map<I: Clone + Send + Sync + 'static, T: Send + 'static>(
        &self,
        inputs: Vec<I>,
        work: impl Fn(I, &Device) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Vec<T>> {
        match &self.team {
            Some(team) => team.map(inputs, work, |text| (self.report)(Progress::Warning(text))),
            None => inputs.into_iter().map(|input| work(input, self.device)).collect(),
        }
    }
}
