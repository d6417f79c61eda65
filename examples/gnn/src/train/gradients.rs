//! Gradients in main memory, where those of several servers are summed.

use anyhow::Result;
use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{Gradients, Tensor, TensorData};

use super::Workers;
use super::workers::Replica;
use crate::examples::{Batch, Parcel};
use crate::model::Network;

/// What a step on some batches comes to.
#[derive(Debug, PartialEq)]
pub struct HostGradients {
    pub loss: f32,
    /// One for each of the network's tensors, in the order in which they are visited.
    pub parts: Vec<Part>,
}

#[derive(Debug, PartialEq)]
pub enum Part {
    Gradient(Vec<f32>),
    /// A parameter that the batch did not use.
    Unused,
    /// The new value of what is not learnt, such as a running mean.
    State(Vec<f32>),
}

impl HostGradients {
    /// Those of the mean loss over all the parcels' examples, each parcel with the seed of its dropout.
    ///
    /// They are summed in the parcels' order, whoever finishes first. The state is that after the first.
    pub fn of(parcels: Vec<(Parcel, u64)>, replica: Replica, dropout: f64, workers: &Workers) -> Result<Self> {
        let examples: usize = parcels.iter().map(|(parcel, _)| parcel.len()).sum();
        let each = workers.map(parcels, move |(parcel, seed), device| {
            let (share, network) = (parcel.len() as f64 / examples as f64, replica(&device.clone().autodiff())?);
            device.seed(seed);
            Self::of_batch(&network, &parcel.upload(device)?, share, dropout)
        })?;
        Ok(each.into_iter().reduce(Self::add).expect("a step has a batch"))
    }

    pub fn of_batch(network: &Network, batch: &Batch, share: f64, dropout: f64) -> Result<Self> {
        let loss = batch.loss(network.forward(batch, dropout)?)? * share;
        let mut reader = Reader { gradients: loss.backward(), parts: Vec::new() };
        // This makes the running statistics take their updates.
        network.valid();
        network.visit(&mut reader);
        Ok(Self { loss: loss.try_into_scalar()?, parts: reader.parts.into_iter().collect::<Result<_>>()? })
    }

    /// Sets the network's state, and gives the gradients on its device.
    pub fn apply(self, network: Network) -> (Network, GradientsParams) {
        let mut writer = Writer { parts: self.parts.into_iter(), gradients: GradientsParams::new() };
        (network.map(&mut writer), writer.gradients)
    }

    fn add(mut self, other: Self) -> Self {
        self.loss += other.loss;
        for (sum, part) in self.parts.iter_mut().zip(other.parts) {
            match (sum, part) {
                (Part::Gradient(sum), Part::Gradient(values)) => {
                    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value)
                }
                (sum @ Part::Unused, part) => *sum = part,
                _ => {}
            }
        }
        self
    }
}

struct Reader {
    gradients: Gradients,
    parts: Vec<Result<Part>>,
}

impl ModuleVisitor for Reader {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let value = parameter.val();
        let part = match value.is_require_grad() {
            true => value
                .grad_remove(&mut self.gradients)
                .map_or(Ok(Part::Unused), |it| it.try_into_vec_as().map(Part::Gradient)),
            false => value.try_into_vec_as().map(Part::State),
        };
        self.parts.push(part.map_err(Into::into));
    }
}

struct Writer {
    parts: std::vec::IntoIter<Part>,
    gradients: GradientsParams,
}

impl ModuleMapper for Writer {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let (shape, device) = (parameter.lazy_shape(), parameter.lazy_device());
        match self.parts.next() {
            Some(Part::Gradient(values)) => {
                let gradient = Tensor::<D>::from_data(TensorData::new(values, shape), &device.without_autodiff());
                self.gradients.register(parameter.id, gradient);
                parameter
            }
            Some(Part::State(values)) => parameter.map(|_| Tensor::from_data(TensorData::new(values, shape), &device)),
            Some(Part::Unused) | None => parameter,
        }
    }
}
