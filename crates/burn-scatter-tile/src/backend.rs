//! The backend. As a router, it gets all of Burn's operations through the one method of a client.

use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering};

use burn::backend::flex::FlexDevice;
use burn::backend::{
    Backend, DType, DTypeUsageSet, DeviceId, DeviceOps, DeviceSettings, ExecutionError, Flex, Shape, TensorData,
};
use burn_ir::{GraphBindings, GraphId, OperationIr, TensorId, TensorIr, TensorStatus};
use burn_router::{BackendRouter, Graph, MultiBackendBridge, RouterChannel, RouterClient, RouterTensor};
use burn_scatter::internal::backend::{Bare, Composite, GREETING_ID, ID, Op, decode};
use burn_scatter::ops::Values;
use burn_scatter_machine::{Machine, Tensor};

use crate::store::Store;
use crate::trace::Event;
use crate::{Error, Result, burn_ops, programs, transfer};

/// The Burn backend whose tensors are stored on a [`Tiles`](crate::Tiles) machine. It implements all of burn-scatter's
/// extension traits, also under `Autodiff`.
pub type TileBackend = BackendRouter<TileChannel>;

/// The tensor primitive of [`TileBackend`], for floats, integers and booleans alike.
pub type TileTensor = RouterTensor<TileClient>;

/// A device of [`TileBackend`]. Get one from [`Tiles::device`](crate::Tiles::device): the default value has no machine,
/// so every read from it fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TileDevice(pub(crate) u32);

impl burn::backend::Device for TileDevice {
    fn from_id(id: DeviceId) -> Self {
        Self(u32::from(id.type_id) << 16 | u32::from(id.index_id))
    }

    fn to_id(&self) -> DeviceId {
        DeviceId::new((self.0 >> 16) as u16, self.0 as u16)
    }
}

impl DeviceOps for TileDevice {
    fn defaults(&self) -> DeviceSettings {
        FlexDevice.defaults()
    }
}

#[derive(Clone, Debug)]
pub struct TileChannel;

impl RouterChannel for TileChannel {
    type Device = TileDevice;
    type Bridge = Self;
    type Client = TileClient;

    fn name(_: &TileDevice) -> String {
        "tile".to_owned()
    }

    /// A running machine has registered its client, so this device has none.
    fn init_client(device: &TileDevice) -> TileClient {
        TileClient { device: *device, store: Store::default() }
    }

    fn get_tensor_handle(tensor: &TensorIr, client: &TileClient) -> Result<TensorData> {
        client.read(tensor)
    }

    fn register_tensor(client: &TileClient, data: Result<TensorData>, shape: Shape, dtype: DType) -> TileTensor {
        client.upload(data, shape, dtype)
    }
}

/// Tensors move between machines through the host.
impl MultiBackendBridge for TileChannel {
    type TensorHandle = Result<TensorData>;
    type Device = TileDevice;

    fn change_backend_float(data: Result<TensorData>, _: Shape, _: &TileDevice) -> Result<TensorData> {
        data
    }

    fn change_backend_int(data: Result<TensorData>, _: Shape, _: &TileDevice) -> Result<TensorData> {
        data
    }

    fn change_backend_bool(data: Result<TensorData>, _: Shape, _: &TileDevice) -> Result<TensorData> {
        data
    }
}

#[derive(Clone)]
pub struct TileClient {
    pub(crate) device: TileDevice,
    pub(crate) store: Store,
}

impl TileClient {
    fn upload(&self, data: Result<TensorData>, shape: Shape, dtype: DType) -> TileTensor {
        let id = self.create_empty_handle();
        self.store.traced(|| {
            self.store.produce(&[id], data, |machine, data| Ok(vec![transfer::upload(machine, data, &shape, dtype)?]));
            Event::made(id, &shape, dtype)
        });
        RouterTensor::new(id, shape, dtype, self.clone())
    }

    fn read(&self, tensor: &TensorIr) -> Result<TensorData> {
        let stored = self.store.get(tensor.id);
        if tensor.status == TensorStatus::ReadWrite {
            self.register_op(OperationIr::Drop(tensor.clone()));
        }
        self.store.check()?;
        transfer::download(&*self.store.machine()?, &stored?, tensor)
    }

    fn run(&self, operation: &OperationIr) {
        // All are fetched even if one has failed, so that the last uses of the others free them.
        let inputs: Vec<_> = operation.inputs().map(|input| self.store.fetch(input)).collect();
        let outputs: Vec<_> = operation.outputs().map(|output| output.id).collect();
        self.store.produce(&outputs, inputs.into_iter().collect(), |machine, inputs| {
            self.execute(machine, operation, inputs)
        });
    }

    /// Sends an operation to a tile program, to its steps, or to the host.
    fn execute(&self, machine: &Machine, operation: &OperationIr, inputs: Vec<Tensor>) -> Result<Vec<Tensor>> {
        match operation {
            OperationIr::Custom(custom) if [ID, GREETING_ID].contains(&custom.id.as_str()) => match decode(custom) {
                Op::Basic(op) => programs::run(machine, op, inputs, &custom.outputs),
                // Its steps would copy the transpose of an input.
                Op::Composite(op) if matches!(*op, Composite::WeightGradient(_)) => {
                    let mut program = machine.start(op.name(), &[&inputs[0], &inputs[1]]);
                    Ok(vec![burn_ops::weight_gradient(&mut program, &inputs[0], &inputs[1])?])
                }
                Op::Composite(op) => self.take_steps(*op, inputs, &custom.inputs),
            },
            _ => burn_ops::run(machine, operation, inputs),
        }
    }

    /// The tiles fuse nothing. Each step comes back to the client as an operation of its own.
    fn take_steps(&self, op: Composite<Bare>, inputs: Vec<Tensor>, described: &[TensorIr]) -> Result<Vec<Tensor>> {
        let mut inputs = inputs.into_iter().zip(described);
        let op = op.map::<TileBackend>(&mut |_, _| {
            let ((tensor, input), id) = (inputs.next().expect("an input is missing"), self.create_empty_handle());
            self.store.keep(id, tensor);
            let tensor = RouterTensor::new(id, input.shape.clone(), input.dtype, self.clone());
            if input.dtype.is_float() { Values::Float(tensor) } else { Values::Int(tensor) }
        });
        op.steps()
            .into_iter()
            .map(|(Values::Float(output) | Values::Int(output))| self.store.fetch(&output.into_ir()))
            .collect()
    }
}

impl RouterClient for TileClient {
    type Device = TileDevice;

    fn register_op(&self, operation: OperationIr) {
        self.store.traced(|| {
            match &operation {
                OperationIr::Init(_) => {}
                OperationIr::Drop(tensor) => self.store.free(tensor.id),
                _ => self.run(&operation),
            }
            Event::Operation(operation)
        });
    }

    fn read_tensor_async(
        &self,
        tensor: TensorIr,
    ) -> Pin<Box<dyn Future<Output = Result<TensorData, ExecutionError>> + Send>> {
        Box::pin(std::future::ready(self.read(&tensor).map_err(for_burn)))
    }

    fn sync(&self) -> Result<(), ExecutionError> {
        self.store.check().map_err(for_burn)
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
        self.store.keep_graph(id, Graph::new(operations));
        self.execute_graph(id, bindings);
    }

    fn execute_graph(&self, id: GraphId, bindings: GraphBindings) {
        match self.store.graph(id) {
            Ok(graph) => graph.bind(bindings).operations.into_iter().for_each(|operation| self.register_op(operation)),
            Err(error) => self.store.fail(error),
        }
    }

    fn register_alias(&self, alias: TensorId, original: TensorId) {
        self.store.traced(|| {
            self.store.produce(&[alias], self.store.get(original), |_, tensor| Ok(vec![tensor]));
            Event::Alias { alias, original }
        });
    }
}

fn for_burn(error: Error) -> ExecutionError {
    ExecutionError::with_context(error.to_string())
}
