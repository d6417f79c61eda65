//! Gradients in main memory, where those of several servers are summed.

use anyhow::{Context, Result};
use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{Gradients, Tensor, TensorData};

use crate::batches::{Batch, Parcel};
use crate::model::Network;
use crate::workers::{Replica, Workers};

/// One server's part of a step.
#[derive(Clone)]
pub struct Job {
    pub parcel: Parcel,
    /// The table's rows for each of the parcel's lookups, so that a server needs no table.
    pub embeddings: Vec<TensorData>,
    /// That of its dropout.
    pub seed: u64,
}

/// What a step on some batches comes to.
#[derive(Debug, PartialEq)]
pub struct HostGradients {
    pub loss: f32,
    /// One for each of the network's tensors, in the order in which they are visited.
    pub parts: Vec<Part>,
    /// Those of the embeddings that each batch was given, in order.
    pub embeddings: Vec<Vec<f32>>,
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
    /// Those of the mean loss over all the jobs' examples.
    ///
    /// They are summed in the jobs' order, whoever finishes first. The state is that after the first.
    pub fn of(jobs: Vec<Job>, replica: Replica, dropout: f64, workers: &Workers) -> Result<Self> {
        let examples: usize = jobs.iter().map(|job| job.parcel.len()).sum();
        let each = workers.map(jobs, move |Job { parcel, embeddings, seed }, device| {
            let (share, tracking) = (parcel.len() as f64 / examples as f64, &device.clone().autodiff());
            let found: Vec<_> =
                embeddings.into_iter().map(|rows| Tensor::from_data(rows, tracking).require_grad()).collect();
            let network = replica(tracking)?;
            device.seed(seed);
            Self::of_batch(&network, (&parcel.upload(device)?, &found), share, dropout)
        })?;
        Ok(each.into_iter().reduce(Self::add).expect("a step has a batch"))
    }

    /// `found` has the embeddings of the batch's lookups.
    pub fn of_batch(
        network: &Network,
        (batch, found): (&Batch, &[Tensor<2>]),
        share: f64,
        dropout: f64,
    ) -> Result<Self> {
        let loss = batch.loss(network, found, dropout)? * share;
        let mut reader =
            Reader { gradients: loss.backward(), tensors: vec![loss.without_autodiff()], parts: Vec::new() };
        // This makes the running statistics take their updates.
        network.valid();
        network.visit(&mut reader);
        for rows in found {
            let gradient = rows.grad_remove(&mut reader.gradients).context("some embeddings have no gradient")?;
            reader.tensors.push(gradient.without_autodiff().flatten(0, 1));
        }
        // Each read is a round trip to the server, so there is one.
        let mut values = Tensor::cat(reader.tensors, 0).try_into_vec_as::<f32>()?.into_iter();
        let loss = values.next().context("the loss was not read")?;
        let parts = reader.parts.into_iter().map(|(part, len)| part(values.by_ref().take(len).collect())).collect();
        let embeddings = found.iter().map(|rows| values.by_ref().take(rows.shape().num_elements()).collect()).collect();
        Ok(Self { loss, parts, embeddings })
    }

    /// Sets the network's state, and gives the gradients on its device.
    pub fn apply(self, network: Network) -> (Network, GradientsParams) {
        let mut writer = Writer { parts: self.parts.into_iter(), gradients: GradientsParams::new() };
        (network.map(&mut writer), writer.gradients)
    }

    fn add(mut self, other: Self) -> Self {
        self.loss += other.loss;
        self.embeddings.extend(other.embeddings);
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

type MakePart = fn(Vec<f32>) -> Part;

struct Reader {
    gradients: Gradients,
    /// Flattened, and still on the device.
    tensors: Vec<Tensor<1>>,
    /// With the number of values that each takes.
    parts: Vec<(MakePart, usize)>,
}

impl ModuleVisitor for Reader {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let value = parameter.val();
        let (part, tensor): (MakePart, _) = match value.is_require_grad() {
            true => (Part::Gradient, value.grad_remove(&mut self.gradients)),
            false => (Part::State, Some(value)),
        };
        let Some(tensor) = tensor else { return self.parts.push((|_| Part::Unused, 0)) };
        let len = tensor.shape().num_elements();
        self.tensors.push(tensor.without_autodiff().reshape([len]));
        self.parts.push((part, len));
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
