//! Keeps a machine's tensors by their ids.
//!
//! An operation cannot return an error, and a panic would end a server's session without a word. So a
//! failure takes the place of the outputs, and waits for the next sync or read.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::backend::flex::FlexDevice;
use burn::backend::{Backend, DType, DTypeUsageSet, ExecutionError, Flex, Shape, TensorData};
use burn_ir::{GraphBindings, GraphId, OperationIr, TensorId, TensorIr, TensorStatus};
use burn_router::{Graph, RouterClient, RouterTensor};
use burn_scatter_machine::{Machine, Mapping, Tensor};

use crate::trace::{Event, Outermost, Trace};
use crate::{Error, Result, TileDevice, TileTensor, dispatch, names, transfer};

#[derive(Clone)]
pub struct TileClient {
    device: TileDevice,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    machine: Option<Arc<Machine>>,
    tensors: HashMap<TensorId, Result<Tensor>>,
    graphs: HashMap<GraphId, Graph>,
    /// The first failure that no sync or read has returned yet.
    unreported: Option<Error>,
    trace: Option<Trace>,
}

fn stopped() -> Error {
    Error::Execution("the machine of this device is not running".to_owned())
}

fn for_burn(error: Error) -> ExecutionError {
    ExecutionError::with_context(error.to_string())
}

impl TileClient {
    pub(crate) fn new(device: TileDevice, machine: Option<Arc<Machine>>) -> Self {
        Self { device, state: Arc::new(Mutex::new(State { machine, ..State::default() })) }
    }

    /// Frees all tensors, whoever still names them.
    pub(crate) fn stop(&self) {
        *self.state() = State::default();
    }

    pub(crate) fn upload(&self, data: Result<TensorData>, shape: Shape, dtype: DType) -> TileTensor {
        let id = self.create_empty_handle();
        self.traced(Event::made(id, &shape, dtype), || {
            self.produce(&[id], data, |machine, data| Ok(vec![transfer::upload(machine, data, &shape, dtype)?]));
        });
        RouterTensor::new(id, shape, dtype, self.clone())
    }

    pub(crate) fn read(&self, tensor: &TensorIr) -> Result<TensorData> {
        let stored = self.get(tensor.id);
        if tensor.status == TensorStatus::ReadWrite {
            self.register_op(OperationIr::Drop(tensor.clone()));
        }
        self.check()?;
        transfer::download(&*self.machine()?, &stored?, tensor)
    }

    /// Gives a tensor an id.
    pub(crate) fn keep(&self, id: TensorId, tensor: Tensor) {
        self.state().tensors.insert(id, Ok(tensor));
    }

    /// What was asked since the first overflow.
    pub(crate) fn trace(&self) -> Option<Trace> {
        self.state().trace.clone()
    }

    pub(crate) fn mapping(&self, id: TensorId) -> Result<Mapping> {
        Ok(self.get(id)?.mapping().clone())
    }

    pub(crate) fn remap(&self, id: TensorId, mapping: &Mapping) -> Result<()> {
        let tensor = self.get(id)?;
        let moved = self.machine()?.start(names::REMAP, &[&tensor]).remap(&tensor, mapping)?;
        self.keep(id, moved);
        Ok(())
    }

    pub(crate) fn take_failure(&self) -> Option<Error> {
        self.state().unreported.take()
    }

    pub(crate) fn fail(&self, error: Error) {
        self.state().unreported.get_or_insert(error);
    }

    fn check(&self) -> Result<()> {
        let Some(failure) = self.take_failure() else { return self.machine().map(drop) };
        // What follows is the caller's answer to the failure, and no longer the work that did not fit.
        self.state().trace.iter_mut().for_each(Trace::close);
        Err(failure)
    }

    fn machine(&self) -> Result<Arc<Machine>> {
        self.state().machine.clone().ok_or_else(stopped)
    }

    fn get(&self, id: TensorId) -> Result<Tensor> {
        self.machine()?;
        self.state().tensors.get(&id).cloned().unwrap_or(Err(Error::OtherDevice))
    }

    /// A tensor's last use takes it, so that it can be updated in place.
    pub(crate) fn fetch(&self, tensor: &TensorIr) -> Result<Tensor> {
        let stored = self.get(tensor.id).and_then(|stored| Ok(stored.reshape(&tensor.shape)?));
        if tensor.status == TensorStatus::ReadWrite {
            self.state().tensors.remove(&tensor.id);
        }
        stored
    }

    /// Stores what `work` makes of the inputs. No lock is held meanwhile, since a thread that waits for
    /// the tiles may take up other work for this client.
    fn produce<T>(&self, ids: &[TensorId], inputs: Result<T>, work: impl FnOnce(&Machine, T) -> Result<Vec<Tensor>>) {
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
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, operation: OperationIr) {
        // All are fetched even if one has failed, so that the last uses of the others free them.
        let inputs: Vec<_> = operation.inputs().map(|input| self.fetch(input)).collect();
        let outputs: Vec<_> = operation.outputs().map(|output| output.id).collect();
        self.produce(&outputs, inputs.into_iter().collect(), |machine, inputs| {
            dispatch::execute(self, machine, operation, inputs)
        });
    }

    /// Does `work`, and keeps its `event` from the first overflow on.
    fn traced(&self, event: Event, work: impl FnOnce()) {
        let Some(_outermost) = Outermost::enter() else { return work() };
        let has_overflowed = || self.machine().is_ok_and(|machine| machine.has_overflowed());
        let had_overflowed = has_overflowed();
        work();
        let (is_first, state) = (!had_overflowed && has_overflowed(), &mut *self.state());
        match &mut state.trace {
            Some(trace) => trace.push(event),
            None if is_first => state.trace = Some(Trace::new(&state.tensors, event)),
            None => {}
        }
    }
}

impl RouterClient for TileClient {
    type Device = TileDevice;

    fn register_op(&self, operation: OperationIr) {
        self.traced(Event::Operation(operation.clone()), || match operation {
            OperationIr::Init(_) => {}
            OperationIr::Drop(tensor) => drop(self.state().tensors.remove(&tensor.id)),
            _ => self.run(operation),
        });
    }

    fn read_tensor_async(
        &self,
        tensor: TensorIr,
    ) -> Pin<Box<dyn Future<Output = Result<TensorData, ExecutionError>> + Send>> {
        Box::pin(std::future::ready(self.read(&tensor).map_err(for_burn)))
    }

    fn sync(&self) -> Result<(), ExecutionError> {
        self.check().map_err(for_burn)
    }

    fn flush(&self) {}

    /// Ids are unique in the process, so that no machine takes another's tensor for one of its own.
    fn create_empty_handle(&self) -> TensorId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        TensorId::new(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    fn register_tensor_data(&self, data: TensorData) -> TileTensor {
        let (shape, dtype) = (data.shape().clone(), data.dtype());
        self.upload(Ok(data), shape, dtype)
    }

    fn device(&self) -> TileDevice {
        self.device
    }

    fn seed(&self, seed: u64) {
        Flex::seed(&FlexDevice, seed);
    }

    fn dtype_usage(&self, dtype: DType) -> DTypeUsageSet {
        if matches!(dtype, DType::QFloat(_)) { DTypeUsageSet::empty() } else { Flex::dtype_usage(&FlexDevice, dtype) }
    }

    fn register_and_execute_graph(&self, id: GraphId, operations: Vec<OperationIr>, bindings: GraphBindings) {
        self.state().graphs.insert(id, Graph::new(operations));
        self.execute_graph(id, bindings);
    }

    fn execute_graph(&self, id: GraphId, bindings: GraphBindings) {
        let graph = self.state().graphs.get(&id).cloned();
        match graph {
            Some(graph) => {
                graph.bind(bindings).operations.into_iter().for_each(|operation| self.register_op(operation))
            }
            None => self.fail(Error::Execution(format!("{id:?} is unknown"))),
        }
    }

    fn register_alias(&self, alias: TensorId, original: TensorId) {
        self.traced(Event::Alias { alias, original }, || {
            self.produce(&[alias], self.get(original), |_, tensor| Ok(vec![tensor]));
        });
    }
}
