//! Keeps a machine's tensors by their ids.
//!
//! An operation cannot return an error, and a panic would end a server's session without a word. So a
//! failure takes the place of the outputs, and waits for the next sync or read.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn_ir::{GraphId, TensorId, TensorIr, TensorStatus};
use burn_router::Graph;
use burn_scatter_machine::{Machine, Tensor};

use crate::trace::{Event, Outermost, Trace};
use crate::{Error, Result};

/// The default one has no machine.
#[derive(Clone, Default)]
pub struct Store(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    machine: Option<Arc<Machine>>,
    tensors: HashMap<TensorId, Result<Tensor>>,
    graphs: HashMap<GraphId, Graph>,
    /// The first failure that no sync or read has returned yet.
    unreported: Option<Error>,
    trace: Option<Trace>,
}

impl Store {
    pub fn new(machine: Arc<Machine>) -> Self {
        Self(Arc::new(Mutex::new(State { machine: Some(machine), ..State::default() })))
    }

    /// Frees all tensors, whoever still names them.
    pub fn stop(&self) {
        *self.state() = State::default();
    }

    /// Gives a tensor an id.
    pub fn keep(&self, id: TensorId, tensor: Tensor) {
        self.state().tensors.insert(id, Ok(tensor));
    }

    pub fn free(&self, id: TensorId) {
        self.state().tensors.remove(&id);
    }

    pub fn keep_graph(&self, id: GraphId, graph: Graph) {
        self.state().graphs.insert(id, graph);
    }

    pub fn graph(&self, id: GraphId) -> Result<Graph> {
        self.state().graphs.get(&id).cloned().ok_or_else(|| Error::Execution(format!("{id:?} is unknown")))
    }

    /// What was asked since the first overflow.
    pub fn trace(&self) -> Option<Trace> {
        self.state().trace.clone()
    }

    pub fn take_failure(&self) -> Option<Error> {
        self.state().unreported.take()
    }

    pub fn fail(&self, error: Error) {
        self.state().unreported.get_or_insert(error);
    }

    pub fn check(&self) -> Result<()> {
        let Some(failure) = self.take_failure() else { return self.machine().map(drop) };
        // What follows is the caller's answer to the failure, and no longer the work that did not fit.
        self.state().trace.iter_mut().for_each(Trace::close);
        Err(failure)
    }

    pub fn machine(&self) -> Result<Arc<Machine>> {
        let stopped = || Error::Execution("the tile machine of this device is not running".to_owned());
        self.state().machine.clone().ok_or_else(stopped)
    }

    pub fn get(&self, id: TensorId) -> Result<Tensor> {
        self.machine()?;
        self.state().tensors.get(&id).cloned().unwrap_or(Err(Error::OtherDevice))
    }

    /// A tensor's last use takes it, so that it can be updated in place.
    pub fn fetch(&self, tensor: &TensorIr) -> Result<Tensor> {
        let stored = self.get(tensor.id).and_then(|stored| Ok(stored.reshape(&tensor.shape)?));
        if tensor.status == TensorStatus::ReadWrite {
            self.free(tensor.id);
        }
        stored
    }

    /// Stores what `work` makes of the inputs. No lock is held meanwhile, since a thread that waits for
    /// the tiles may take up other work for this client.
    pub fn produce<T>(
        &self,
        ids: &[TensorId],
        inputs: Result<T>,
        work: impl FnOnce(&Machine, T) -> Result<Vec<Tensor>>,
    ) {
        let Ok(machine) = self.machine() else { return };
        let outputs = inputs.and_then(|inputs| {
            catch_unwind(AssertUnwindSafe(|| work(&machine, inputs))).unwrap_or_else(|panic| {
                let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                Err(Error::Execution(format!("an operation panicked: {}", message.unwrap_or("no message"))))
            })
        });
        match outputs {
            Ok(outputs) => self.state().tensors.extend(ids.iter().copied().zip(outputs.into_iter().map(Ok))),
            Err(error) => {
                self.state().tensors.extend(ids.iter().map(|&id| (id, Err(error.clone()))));
                self.fail(error);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work`, and keeps the event that it returns from the first overflow on.
    pub fn traced(&self, work: impl FnOnce() -> Event) {
        let Some(_outermost) = Outermost::enter() else { return drop(work()) };
        let has_overflowed = || self.machine().is_ok_and(|machine| machine.has_overflowed());
        let had_overflowed = has_overflowed();
        let event = work();
        let (is_first, state) = (!had_overflowed && has_overflowed(), &mut *self.state());
        match &mut state.trace {
            Some(trace) => trace.push(event),
            None if is_first => state.trace = Some(Trace::new(&state.tensors, event)),
            None => {}
        }
    }
}
