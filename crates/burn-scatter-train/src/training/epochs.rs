//! The epochs of one model.

use std::ops::Range;
use std::time::Instant;

use anyhow::Result;
use burn_scatter_graph::internal::permuted;
use burn_scatter_sample::{Batches, Loader, TypedBatch};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::evaluate::{Candidate, HeldOut};
use super::{Settings, Trainer};
use crate::batches::{Batch, Examples};
use crate::model::{Decoder, Level, Parameters, Start};
use crate::workers::Workers;
use crate::{Epoch, History, Mark, Measure, Progress};

/// A model of graphs halves its learning rate after this many steps: the 50 epochs of 50 steps
/// that GIN was published with.
const HALVING_STEPS: usize = 2500;
/// The learning rate of a model of a database falls to this share in each epoch.
const DECAY_OF_RATE: f64 = 0.9;

/// How to train one model.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub examples: &'a Examples,
    pub workers: &'a Workers<'a>,
    pub train: &'a [u32],
    pub validation: &'a [u32],
    pub settings: Settings,
    /// The fan-outs of a model that sees the most recent neighbours.
    pub recent: Option<&'a [usize]>,
    pub measure: Measure,
    pub seed: u64,
    pub epochs: usize,
    /// Stop after this many epochs without a better validation score.
    pub patience: usize,
}

/// How far an epoch has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Underway {
    batches: usize,
    /// Their part of the epoch's mean.
    loss: f64,
}

/// A model between two steps.
#[derive(Serialize, Deserialize)]
pub struct Paused {
    history: History,
    underway: Underway,
    /// The best weights, the latest, the state of each optimizer, and the average of the weights if one is kept.
    #[serde(skip)]
    pub bytes: [Vec<u8>; 5],
}

pub struct Fit<'a> {
    pub recipe: Recipe<'a>,
    trainer: Trainer,
    pub validation: HeldOut<'a>,
    source: Source,
    underway: Underway,
    /// As it was at the best epoch.
    pub best: Parameters,
    pub history: History,
}

/// Where the batches come from.
#[expect(clippy::large_enum_variant, reason = "there is one for a model")]
enum Source {
    /// The same in every epoch.
    Nodes(Batch),
    /// Of a whole graph.
    Pairs,
    /// Of links between two kinds.
    Lists,
    Graphs {
        order: Vec<u32>,
        generator: StdRng,
        shuffles: usize,
    },
    Sampled {
        loader: Loader,
        /// The rest of the epoch.
        batches: Option<Batches>,
    },
    /// Of a database, whose examples are drawn anew for each epoch.
    Rows {
        order: Vec<u32>,
        batches: Option<Batches<TypedBatch>>,
    },
}

impl<'a> Fit<'a> {
    pub fn new(recipe: Recipe<'a>) -> Result<Self> {
        let Recipe { examples, train, settings, seed, .. } = recipe;
        let trainer = Trainer::new(examples, &settings, Start::Seed(seed))?;
        let validation = HeldOut::validation(examples, recipe.validation)?;
        let source = match (examples.level(), examples.decoder()) {
            (Level::Graphs, _) => {
                Source::Graphs { order: train.to_vec(), generator: StdRng::seed_from_u64(seed), shuffles: 0 }
            }
            (_, Some(Decoder::Product)) => Source::Lists,
            _ if examples.rows().is_some() => Source::Rows { order: Vec::new(), batches: None },
            _ if examples.sampled().is_some() => {
                Source::Sampled { loader: examples.loader(train, settings.batch_size, seed)?, batches: None }
            }
            (_, Some(_)) => Source::Pairs,
            _ => Source::Nodes(examples.batch(train)?),
        };
        let (history, underway) = Default::default();
        Ok(Self { recipe, validation, source, underway, best: trainer.snapshot()?, trainer, history })
    }

    pub fn pause(&self) -> Result<Paused> {
        let [weights, state, sparse, average] = self.trainer.pause()?;
        Ok(Paused {
            history: self.history.clone(),
            underway: self.underway,
            bytes: [self.best.weights()?, weights, state, sparse, average],
        })
    }

    /// Brings a fresh fit to where one of the same recipe was paused.
    pub fn resume(mut self, Paused { history, underway, bytes: [best, latest @ ..] }: Paused) -> Result<Self> {
        let Recipe { examples, workers, .. } = self.recipe;
        // The epochs in a checkpoint of format 1 were not ranked, so they can be compared only by their AUC.
        if self.recipe.measure == Measure::Ndcg && history.validation().is_some_and(|scores| scores.ndcg.is_none()) {
            self.recipe.measure = Measure::Auc;
        }
        let trainer = self.trainer.resume(latest, history.step_ms.len())?;
        // Parcels bring their own seeds.
        if workers.team.is_none() && examples.sampled().is_none() {
            trainer.redraw_masks()?;
        }
        Ok(Self { trainer, best: self.best.with_weights(best)?, history, underway, ..self })
    }

    pub fn is_done(&self) -> bool {
        let epochs = self.history.curve.len();
        epochs >= self.recipe.epochs || epochs - self.history.best_epoch >= self.recipe.patience
    }

    /// Takes the next step, or after an epoch's last validates. With a team, a failure leaves it fit to be paused.
    pub fn advance(&mut self) -> Result<Progress> {
        let (Recipe { train, workers, measure, .. }, size) = (self.recipe, self.batch_size());
        let (first, of) = (self.underway.batches, train.len().div_ceil(size));
        if first < of {
            let (start, done) = (Instant::now(), of.min(first + workers.size()));
            let items = first * size..train.len().min(done * size);
            let share = items.len() as f64 / train.len() as f64;
            let loss = self.underway.loss + f64::from(self.step(first..done, items)?) * share;
            self.history.step_ms.push(start.elapsed().as_secs_f32() * 1e3);
            self.underway = Underway { batches: done, loss };
            return Ok(Progress::Batch(done, of));
        }
        let parameters = self.trainer.snapshot()?;
        let validation = self.validation.score(self.candidate(&parameters), workers)?;
        let loss = std::mem::take(&mut self.underway).loss;
        if validation.zip(self.history.validation()).is_none_or(|(scores, best)| measure.prefers(&scores, &best)) {
            (self.best, self.history.best_epoch) = (parameters, self.history.curve.len() + 1);
        }
        self.history.curve.push(Epoch { loss, validation });
        Ok(Progress::Epoch(loss))
    }

    pub fn candidate<'b>(&'b self, parameters: &'b Parameters) -> Candidate<'b> {
        Candidate { parameters, architecture: self.trainer.architecture, recent: self.recipe.recent }
    }

    /// Takes the first step twice, since only then does it hold the optimizer's state, and reads no loss.
    pub fn rehearse(mut self) -> Result<()> {
        self.trainer.reads_loss = false;
        let items = self.batch_size().min(self.recipe.train.len());
        (0..2).try_for_each(|_| self.step(0..1, 0..items).map(drop))
    }

    fn batch_size(&self) -> usize {
        let Recipe { train, settings, .. } = self.recipe;
        if let Source::Nodes(_) | Source::Pairs = self.source { train.len() } else { settings.batch_size }
    }

    /// On the batches with these `numbers`, which hold these `items` of the epoch's order.
    fn step(&mut self, numbers: Range<usize>, items: Range<usize>) -> Result<f32> {
        (self.recipe.workers.report)(Progress::Mark(Mark::BeginStep));
        let loss = self.unmarked_step(numbers, items);
        (self.recipe.workers.report)(Progress::Mark(Mark::EndStep));
        loss
    }

    fn unmarked_step(&mut self, numbers: Range<usize>, items: Range<usize>) -> Result<f32> {
        let (Recipe { examples, train, settings, workers, seed, .. }, epoch) =
            (self.recipe, self.history.curve.len() + 1);
        // An odd factor keeps the batches of one run apart, and far from the seeds of the next runs.
        let seed_of =
            |number| seed.wrapping_add(((epoch as u64) << 32 | number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let parcels: Vec<_> = match &mut self.source {
            Source::Nodes(batch) => return self.trainer.step(batch),
            Source::Pairs => return self.trainer.step(&examples.hidden_pairs(seed, epoch)?),
            Source::Lists => {
                let order: Vec<_> = items.map(|place| train[permuted(place, train.len(), !seed_of(0))]).collect();
                let batches = order.chunks(settings.batch_size).zip(numbers.clone());
                batches
                    .map(|(items, number)| examples.parcel_of_lists(items, seed_of(number)))
                    .collect::<Result<_>>()?
            }
            Source::Graphs { order, generator, shuffles } => {
                (std::mem::replace(shuffles, epoch)..epoch).for_each(|_| order.shuffle(generator));
                let halvings = self.history.step_ms.len() / HALVING_STEPS;
                self.trainer.learning_rate = settings.learning_rate * 0.5f64.powf(halvings as f64);
                if workers.team.is_none() {
                    return self.trainer.step(&examples.batch(&order[items])?);
                }
                order[items]
                    .chunks(settings.batch_size)
                    .map(|graphs| examples.parcel_of_graphs(graphs))
                    .collect::<Result<_>>()?
            }
            Source::Sampled { loader, batches } => {
                let rest = batches.take().filter(|_| numbers.start > 0);
                let rest =
                    rest.unwrap_or_else(|| loader.epoch(epoch as u64).starting_at(numbers.start).ahead(workers.size()));
                batches
                    .insert(rest)
                    .take(numbers.len())
                    .map(|batch| examples.parcel(batch, train))
                    .collect::<Result<_>>()?
            }
            Source::Rows { order, batches } => {
                self.trainer.learning_rate = settings.learning_rate * DECAY_OF_RATE.powf(epoch as f64 - 1.0);
                if let Some(rows) = examples.rows().filter(|_| batches.is_none() || numbers.start == 0) {
                    *order = rows.draw_epoch(train, seed_of(0));
                    let loader = rows.loader(order, settings.batch_size, !seed_of(0))?;
                    *batches = Some(loader.epoch(0).starting_at(numbers.start).ahead(workers.size()));
                }
                let batches = batches.iter_mut().flatten().take(numbers.len());
                batches.map(|batch| examples.parcel_of_rows(batch, order, true)).collect::<Result<_>>()?
            }
        };
        self.trainer.step_on(parcels.into_iter().zip(numbers.map(seed_of)).collect(), workers)
    }
}
