//! Trains GraphSAGE on sampled batches with burn-train, its metrics and its checkpoints.
//!
//! Usage: `cargo run --release -p learner -- FOLDER [EPOCH]`. Logs and checkpoints go to the folder, and with an epoch
//! it goes on from that one's checkpoint.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataset::InMemDataset;
use burn::module::Module;
use burn::tensor::{Device, Int, Tensor};
use burn::train::metric::{AccuracyMetric, LossMetric};
use burn::train::{ClassificationOutput, InferenceStep, Learner, SupervisedTraining, TrainOutput, TrainStep};
use burn_scatter::nn::{Dropout, DropoutConfig, relu};
use burn_scatter::optim::AdamConfig;
use burn_scatter::sparse_cross_entropy;
use burn_scatter_gnn::{Conv, EdgeList, Features, SageConv, SageConvConfig, SampleBatcher, SampledBatch, infer_layer};
use burn_scatter_sample::{Loader, Sampler};

const EPOCHS: usize = 20;

#[derive(Module, Debug)]
struct Sage {
    layers: Vec<SageConv>,
    dropout: Dropout,
}

/// A batch, and the class of each seed.
type Input = (SampledBatch<EdgeList>, Vec<u32>);

impl Sage {
    fn layer(&self, at: usize, senders: Features, block: &EdgeList) -> burn_scatter::Result<Tensor<2>> {
        let rows = self.layers[at].convolve(senders, None, block)?;
        Ok(if at + 1 < self.layers.len() { self.dropout.forward(relu(rows)) } else { rows })
    }

    fn classify(&self, (batch, classes): Input) -> burn_scatter::Result<ClassificationOutput> {
        let hidden = self.layer(0, batch.features, &batch.blocks[0].graph)?;
        let logits = batch.seeds.select(self.layer(1, hidden.into(), &batch.blocks[1].graph)?, 0)?;
        let classes = Tensor::<1, Int>::from_data(classes.as_slice(), &logits.device());
        Ok(ClassificationOutput::new(sparse_cross_entropy(logits.clone(), classes.clone())?, logits, classes))
    }
}

impl InferenceStep for Sage {
    type Input = Input;
    type Output = ClassificationOutput;

    fn step(&self, input: Input) -> ClassificationOutput {
        self.classify(input).expect("the batch fits the model")
    }
}

impl TrainStep for Sage {
    type Input = Input;
    type Output = ClassificationOutput;

    fn step(&self, input: Input) -> TrainOutput<ClassificationOutput> {
        let output = InferenceStep::step(self, input);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}

/// Returns the accuracy on the nodes that neither train nor validate.
fn train(folder: &Path, checkpoint: Option<usize>) -> Result<f64> {
    let (data, device) = (burn_scatter_data::karate_club(), Device::flex().autodiff());
    device.seed(0);
    let (nodes, classes, labels) = (data.graph.num_nodes(), data.labels.class_names().len(), data.labels.class_ids());
    let (features, graph) = (data.graph.features().clone(), Arc::new(data.graph));
    let class = |node: u32| labels[node as usize] as u32;
    let third = |remainder: u32| (remainder..nodes as u32).step_by(3);

    // An item is a position in the loader's list, here of all nodes, with its label.
    let loader = Loader::nodes(Sampler::new(graph.clone(), &[5, 5]), features.clone(), (0..nodes as u32).collect())?;
    let [training, validation] = [0, 1].map(|remainder| {
        let items = InMemDataset::new(third(remainder).map(|node| (node, class(node))).collect());
        let batches = DataLoaderBuilder::new(SampleBatcher::new(loader.clone())).batch_size(4).shuffle(0);
        batches.num_workers(1).set_device(device.clone()).build(items)
    });

    let layers = [[features.width(), 16], [16, classes]].map(|[from, to]| SageConvConfig::new(from, to).init(&device));
    let training = SupervisedTraining::new(folder, training, validation)
        .metrics((AccuracyMetric::new(), LossMetric::new()))
        .with_default_checkpointers()
        .num_epochs(EPOCHS)
        .summary();
    let training = checkpoint.into_iter().fold(training, SupervisedTraining::checkpoint);
    let model = Sage { layers: layers.into(), dropout: DropoutConfig::new(0.2).init() };
    let result = training.launch(Learner::new(model, AdamConfig::new().init()?, 0.02));
    result.error.map_or(Ok(()), Err)?;

    // Layer by layer, over all neighbours.
    let (model, mut rows) = (result.model.valid(), features);
    for at in 0..model.layers.len() {
        let sweep = Loader::sweep(Sampler::new(graph.clone(), &[Sampler::ALL]), rows, 100_000)?;
        rows = infer_layer(&sweep, &device, |batch: SampledBatch<EdgeList>| {
            model.layer(at, batch.features, &batch.blocks[0].graph)
        })?
        .into();
    }
    let logits = Arc::unwrap_or_clone(rows).into_dense();
    let is_right = |&node: &u32| {
        let logits = &logits[node as usize * classes..][..classes];
        logits.iter().all(|&logit| logit <= logits[class(node) as usize])
    };
    Ok(third(2).filter(is_right).count() as f64 / third(2).count() as f64)
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().context("usage: learner FOLDER [EPOCH]")?;
    let checkpoint = arguments.next().map(|epoch| epoch.parse()).transpose().context("the epoch is no number")?;
    println!("test accuracy: {:.3}", train(folder.as_ref(), checkpoint)?);
    Ok(())
}

#[test]
fn the_factions_are_found_and_a_checkpoint_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    assert!(train(folder.path(), None).unwrap() > 0.8);
    // One epoch from fresh weights would not get there.
    assert!(train(folder.path(), Some(EPOCHS - 1)).unwrap() > 0.8);
}
