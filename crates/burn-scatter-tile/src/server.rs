//! A machine as an ordinary `Device`. Burn's devices are a closed set, and a remote one is the only way in.

use std::fmt::Display;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use burn::backend::{BackendTensor, DispatchDevice, DispatchTensorKind, ExecutionError};
use burn::tensor::kind::Autodiff;
use burn::tensor::remote::RemoteHost;
use burn::tensor::{Device, Tensor};
use burn_ir::{CustomOpIr, TensorIr};
use burn_remote::CustomOpClient;
use burn_remote::server::{BackendServer, TokenAuthorizer, WebSocketTransport};
use burn_router::CustomOpRegistry;
use burn_scatter::internal::backend::hidden_listener;
use burn_scatter_machine::{Machine, MachineSpec, Mapping, Report};
use tokio::runtime::{Builder, Runtime};

use crate::{Error, Result, TileBackend, TileTensor, Tiles};

/// The operation that hands the server's tensor for one of the client's to the [`TileServer`].
const IDENTIFY: &str = "burn_scatter_tile::identify";

const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// A simulated machine that provides an ordinary Burn `Device`. The machine stops when this value is dropped.
///
/// The device is a burn-remote connection to a server inside this process, at a random loopback address and with a
/// random token. A process can run several machines.
///
/// If an operation runs out of memory on a tile, the next sync or read fails, and so does every read of the operation's
/// results.
///
/// ```
/// use burn::tensor::{Int, Tensor};
/// use burn_scatter::prelude::*;
/// use burn_scatter_tile::{MachineSpec, Mapping, TileServer};
///
/// let tiles = TileServer::start(MachineSpec::GC200)?;
/// let device = tiles.device();
///
/// let src = Tensor::<1>::from_data([1.0, 2.0, 3.0, 4.0], &device);
/// tiles.set_mapping(&src, &Mapping::explicit(4, [(0..1, 7), (1..4, 1000)], tiles.spec())?)?;
/// let index = Tensor::<1, Int>::from_data([0, 1, 0, 1], &device);
/// let sums = scatter_reduce(src, 0, index, 2, Reduce::Sum)?;
/// assert_eq!(sums.try_to_vec_as::<f32>()?, [4.0, 6.0]);
///
/// let report = tiles.report();
/// assert!(report.operations.iter().any(|operation| operation.name == "Reduce Sum" && operation.modelled));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct TileServer {
    device: Device,
    identified: Mutex<Receiver<TileTensor>>,
    /// Before the tiles, so that it stops first.
    _threads: Threads,
    tiles: Tiles,
}

fn unserved(cause: impl Display) -> Error {
    Error::Server(cause.to_string())
}

impl TileServer {
    /// Starts a machine. Pass a [`MachineSpec`], or a [`Machine`] to use planning mode or your own default mapping.
    ///
    /// # Errors
    ///
    /// The operating system cannot provide a loopback port, threads or random numbers.
    pub fn start(machine: impl Into<Machine>) -> Result<Self> {
        let tiles = Tiles::new(machine);
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(unserved)?;
        let token = secret.map(|byte| format!("{byte:02x}")).concat();
        let listener = hidden_listener(getrandom::u32().map_err(unserved)?).map_err(unserved)?;
        let host = RemoteHost::websocket(&format!("ws://{}", listener.local_addr().map_err(unserved)?));

        let (sender, identified) = mpsc::channel();
        let mut registry = CustomOpRegistry::<TileBackend>::new();
        burn_scatter::register_remote_ops(&mut registry);
        registry.register(IDENTIFY, move |handles, custom, _| {
            let tensor = handles.get_tensor_handle(&custom.inputs[0]).handle;
            sender.send(tensor.clone()).ok();
            handles.register_handle(custom.outputs[0].id, tensor);
        });
        let authorizer = TokenAuthorizer::new(token.as_str()).map_err(unserved)?;
        let server = BackendServer::new([tiles.device()]).with_authorizer(authorizer).with_custom_ops(registry);

        // A session computes on a thread of its own, so one is enough for the socket.
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(unserved)?;
        runtime.spawn(server.serve_async(WebSocketTransport::from_listener(listener)));
        let threads = Threads(Some(runtime));
        let device = Device::remote_options(&host.with_credential(token.as_str())).init().map_err(unserved)?;
        Ok(Self { device, identified: Mutex::new(identified), _threads: threads, tiles })
    }

    /// The machine's device. Call `autodiff` on it for training.
    pub fn device(&self) -> Device {
        self.device.clone()
    }

    /// The machine's size.
    pub fn spec(&self) -> &MachineSpec {
        self.tiles.spec()
    }

    /// Waits for this thread's operations, and reports the memory and cycles used so far.
    ///
    /// If an operation has failed, the next sync or read still returns its error.
    pub fn report(&self) -> Report {
        self.caught_up().report()
    }

    /// Marks the start of a training step. The report's [`Step`](crate::Step) then covers only what follows.
    ///
    /// It first waits for this thread's earlier operations.
    pub fn begin_step(&self) {
        self.caught_up().begin_step();
    }

    /// Waits for this thread's operations, and marks the end of the training step.
    pub fn end_step(&self) {
        self.caught_up().end_step();
    }

    fn caught_up(&self) -> &Tiles {
        if let Err(failure) = self.catch_up() {
            self.tiles.client.store.fail(failure);
        }
        &self.tiles
    }

    /// Returns which tile stores each element of a tensor. The call counts as a sync.
    ///
    /// # Errors
    ///
    /// The tensor is on another device, or an earlier operation has failed.
    pub fn mapping<const D: usize, K: Autodiff>(&self, tensor: &Tensor<D, K>) -> Result<Mapping> {
        self.tiles.mapping(&self.identify(tensor)?)
    }

    /// Moves a tensor and its clones to other tiles. The report lists the move as `Remap`.
    ///
    /// # Errors
    ///
    /// The errors of [`mapping`](Self::mapping), a mapping made for another length or a larger machine, or an overflow.
    /// The tensor then stays where it was.
    pub fn set_mapping<const D: usize, K: Autodiff>(&self, tensor: &Tensor<D, K>, mapping: &Mapping) -> Result<()> {
        self.tiles.set_mapping(&self.identify(tensor)?, mapping)
    }

    fn identify<const D: usize, K: Autodiff>(&self, tensor: &Tensor<D, K>) -> Result<TileTensor> {
        let (DispatchDevice::Remote(device), true) = (self.device.as_dispatch(), tensor.device() == self.device) else {
            return Err(Error::OtherDevice);
        };
        let DispatchTensorKind::Remote(primitive) = tensor.clone().without_autodiff().into_dispatch().kind else {
            return Err(Error::OtherDevice);
        };
        let input = match primitive {
            BackendTensor::Float(tensor) | BackendTensor::Int(tensor) | BackendTensor::Bool(tensor) => tensor.into_ir(),
            _ => return Err(Error::OtherDevice),
        };
        let (client, identified) =
            (CustomOpClient::new(device), self.identified.lock().unwrap_or_else(PoisonError::into_inner));
        let output = TensorIr::uninit(client.create_empty_handle(), input.shape.clone(), input.dtype);
        let _alias = client.register(CustomOpIr::new(IDENTIFY, &[input], &[output]));
        let (caught_up, found) = (self.catch_up(), identified.try_iter().last());
        caught_up?;
        found.ok_or_else(|| unserved("the server did not answer"))
    }

    fn catch_up(&self) -> Result<()> {
        self.device.sync().map_err(|cause| match cause {
            ExecutionError::WithContext { reason } => Error::Execution(reason),
            other => Error::Execution(other.to_string()),
        })
    }
}

/// `None` only while dropping.
#[derive(Debug)]
struct Threads(Option<Runtime>);

impl Drop for Threads {
    fn drop(&mut self) {
        // Tokio refuses to wait for a runtime on a thread that belongs to another, as the caller's may.
        let runtime = self.0.take();
        thread::scope(|scope| drop(scope.spawn(|| runtime.map(|runtime| runtime.shutdown_timeout(SHUTDOWN_TIMEOUT)))));
    }
}
