//! Several servers that work at the same time, any of which may be lost.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use burn::tensor::Device;

type Job = Box<dyn FnOnce(&Device) + Send>;

/// Servers that share each training step. Pass a team to [`Experiment::with_team`](crate::Experiment::with_team).
///
/// If a server is lost, the others take over its batches, and the result stays the same bit for bit.
pub struct Team {
    members: RefCell<Vec<Member>>,
    /// As it started.
    size: usize,
    timeout: Duration,
}

/// A server, behind a thread of its own. Burn cannot time a read out, so a thread that hangs is left behind.
struct Member {
    name: String,
    jobs: Sender<Job>,
}

impl Team {
    /// Makes a team of these devices, each with a name to use in messages. `timeout` is the longest that a server may
    /// spend on one batch.
    pub fn new(servers: Vec<(String, Device)>, timeout: Duration) -> Self {
        let member = |(name, device)| {
            let (jobs, queue) = mpsc::channel::<Job>();
            thread::spawn(move || queue.into_iter().for_each(|job| job(&device)));
            Member { name, jobs }
        };
        Self { size: servers.len(), members: RefCell::new(servers.into_iter().map(member).collect()), timeout }
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// The results, in the order of the inputs. What a lost server had is done again by another, after a `warning`.
    pub(super) fn map<I: Clone + Send + Sync + 'static, T: Send + 'static>(
        &self,
        inputs: Vec<I>,
        work: impl Fn(I, &Device) -> Result<T> + Send + Sync + 'static,
        warning: impl Fn(String),
    ) -> Result<Vec<T>> {
        let (inputs, work): (Arc<[I]>, _) = (inputs.into(), Arc::new(work));
        let (mut members, mut results) = (self.members.borrow_mut(), Vec::from_iter(inputs.iter().map(|_| None)));
        while results.iter().any(Option::is_none) {
            if members.is_empty() {
                bail!("all {} servers are lost", self.size);
            }
            let (start, pending) = (Instant::now(), (0..results.len()).filter(|&at| results[at].is_none()));
            let hand_out = |(at, member): (usize, &Member)| {
                let (inputs, work) = (inputs.clone(), work.clone());
                (at, member.start(move |device| work(inputs[at].clone(), device)))
            };
            let mut answers = pending.zip(members.iter()).map(hand_out).collect::<Vec<_>>().into_iter();
            let (mut failure, mut losses) = (None, Vec::new());
            members.retain(|Member { name, .. }| {
                let Some((at, answer)) = answers.next() else { return true };
                let before = losses.len();
                match answer.recv_timeout(self.timeout.saturating_sub(start.elapsed())) {
                    Ok(Ok(result)) => results[at] = Some(result),
                    Ok(Err(error)) => failure = Some(error),
                    Err(RecvTimeoutError::Disconnected) => losses.push(format!("lost the connection to {name}")),
                    Err(RecvTimeoutError::Timeout) => {
                        losses.push(format!("{name} finished no batch in {:?} (`timeout`)", self.timeout));
                    }
                }
                losses.len() == before
            });
            let left = if members.is_empty() {
                String::new()
            } else {
                format!("; the run goes on with {} of {} servers", members.len(), self.size)
            };
            losses.into_iter().for_each(|loss| warning(loss + &left));
            failure.map_or(Ok(()), Err)?;
        }
        Ok(results.into_iter().flatten().collect())
    }
}

impl Member {
    /// No answer comes if the work fails and the server is then out of reach.
    fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Device) -> Result<T> + Send + 'static,
    ) -> Receiver<Result<T>> {
        let (sender, answer) = mpsc::channel();
        let job = move |device: &Device| {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(device)))
                .unwrap_or_else(|_| Err(anyhow!("the work on a server panicked")));
            if outcome.is_ok() || device.sync().is_ok() {
                sender.send(outcome).ok();
            }
        };
        self.jobs.send(Box::new(job)).ok();
        answer
    }
}
