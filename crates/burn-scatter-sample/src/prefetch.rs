//! Prepares batches ahead of their use.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use crate::{HostBatch, Loader, TypedBatch};

/// An iterator over the batches of an epoch, from [`Loader::epoch`]. Background threads start to prepare batches at the
/// first call of `next`.
#[derive(Debug)]
pub struct Batches<B = HostBatch> {
    loader: Loader<B>,
    epoch: u64,
    /// The number of the next batch.
    number: usize,
    ahead: usize,
    /// The thread ends when it finds the receiver gone.
    running: Option<(Receiver<B>, JoinHandle<()>)>,
}

impl<B> Loader<B> {
    /// Iterates over the batches of an epoch. Background threads prepare the next batch while you use the current one.
    ///
    /// Neighbours are drawn and dense features are gathered on all cores. A single thread numbers a batch's nodes,
    /// while the features of the previous batch are being gathered.
    ///
    /// If you iterate on one of rayon's own threads, nothing is prepared ahead, and `next` computes each batch.
    pub fn epoch(&self, epoch: u64) -> Batches<B> {
        Batches { loader: self.clone(), epoch, number: 0, ahead: 1, running: None }
    }
}

impl<B> Batches<B> {
    /// Resumes at batch `number`, without preparing the earlier batches.
    pub fn starting_at(self, number: usize) -> Self {
        Self { number, running: None, ..self }
    }

    /// Sets how many batches are prepared ahead. The default and the minimum are 1.
    pub fn ahead(self, batches: usize) -> Self {
        Self { ahead: batches.max(1), running: None, ..self }
    }
}

impl<B: From<TypedBatch> + Send + 'static> Iterator for Batches<B> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        if self.len() == 0 {
            return None;
        }
        // Such a thread must not sleep until the batch is ready: the work may be waiting for that very thread.
        if rayon::current_thread_index().is_some() {
            (self.running, self.number) = (None, self.number + 1);
            return self.loader.batch(self.epoch, self.number - 1);
        }
        let (batches, _) = self.running.get_or_insert_with(|| {
            let (loader, epoch, first) = (self.loader.clone(), self.epoch, self.number);
            let (sender, receiver) = mpsc::sync_channel(self.ahead.min(loader.num_batches()) - 1);
            (receiver, thread::spawn(move || prepare(&loader, epoch, first, &sender)))
        });
        self.number += 1;
        // A panic there must not look like the end of the epoch.
        batches.recv().ok().or_else(|| resume_unwind(self.running.take()?.1.join().err()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.loader.num_batches().saturating_sub(self.number);
        (left, Some(left))
    }
}

impl<B: From<TypedBatch> + Send + 'static> ExactSizeIterator for Batches<B> {}

/// Part of sampling takes one core, so the next batch is sampled while this one's features are gathered.
fn prepare<B: From<TypedBatch>>(loader: &Loader<B>, epoch: u64, first: usize, batches: &SyncSender<B>) {
    let (sender, samples) = mpsc::sync_channel(0);
    thread::scope(|scope| {
        scope.spawn(move || {
            (first..).map_while(|number| loader.sample(epoch, number)).all(|drawn| sender.send(drawn).is_ok())
        });
        samples.into_iter().all(|drawn| batches.send(loader.gather(drawn)).is_ok());
    });
}
