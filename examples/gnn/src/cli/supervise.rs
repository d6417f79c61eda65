//! Computes on another thread. Burn cannot time a read out, so only from outside can a server that
//! has fallen silent be given up on.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use anyhow::{Result, anyhow, bail};
use burn::tensor::Device;
use burn_scatter_train::Mark;

use super::backends::BackendFlags;
use crate::backend::Backend;

/// Opens the backend, runs `work` on its device, and closes it. The tiles also return their sections of a page.
///
/// `work` must send an event after each `unit` of work, and `on_event` gets those on this thread. `mark_of`
/// tells which of them begin and end a step.
pub fn supervise<E: Send + 'static, T: Send + 'static>(
    flags: &BackendFlags,
    unit: &str,
    work: impl FnOnce(&Device, &dyn Fn(E)) -> Result<T> + Send + 'static,
    mark_of: fn(&E) -> Option<Mark>,
    mut on_event: impl FnMut(E),
) -> Result<(T, Option<String>)> {
    flags.open(|device, marker| {
        let (sender, events) = mpsc::channel();
        // Sending fails only when the process is about to exit.
        let send = move |event| match mark_of(&event) {
            Some(mark) => marker(mark),
            None => sender.send(event).unwrap_or(()),
        };
        let backend = flags.backend();
        let worker = thread::spawn(move || match (work(&device, &send), backend) {
            (Err(_), Backend::Remote(url)) if device.sync().is_err() => bail!("lost the connection to {url}"),
            (outcome, _) => outcome,
        });
        let (backend, patience) = (flags.backend(), flags.patience());
        loop {
            match events.recv_timeout(patience) {
                Ok(event) => on_event(event),
                Err(RecvTimeoutError::Timeout) => {
                    bail!("{backend} did not finish one {unit} in {patience:?}; if it is just slow, raise --timeout")
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return worker.join().map_err(|_| anyhow!("the work on {backend} panicked"))?;
                }
            }
        }
    })
}
