//! A machine as a device of the backend.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use burn_router::{RouterClient, RouterClientRegistration, register_scoped_client};
use burn_scatter_machine::{Machine, MachineSpec, Mapping, Report};

use crate::backend::{TileChannel, TileClient};
use crate::store::Store;
use crate::trace::Event;
use crate::{Result, TileDevice, TileTensor, names};

/// A simulated machine for [`TileBackend`](crate::TileBackend). The machine stops when this value is dropped.
///
/// Use it with Burn's tensor primitives. For ordinary tensors and models, use `TileServer` from the feature `server`.
///
/// If an operation runs out of memory on a tile, the next sync or read fails, and so does every read of the operation's
/// results.
///
/// ```
/// use burn::backend::ops::FloatTensorOps;
/// use burn::backend::{Backend, FloatDType, Shape};
/// use burn_scatter_tile::{MachineSpec, TileBackend, Tiles};
///
/// let tiles = Tiles::new(MachineSpec::custom(4, 64)?);
/// let _too_large = TileBackend::float_ones(Shape::new([100_000]), &tiles.device(), FloatDType::F32);
/// assert!(TileBackend::sync(&tiles.device()).unwrap_err().to_string().contains("tile 0 is out of memory"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Tiles {
    machine: Arc<Machine>,
    pub(crate) client: TileClient,
    _registration: RouterClientRegistration<TileChannel>,
}

impl Tiles {
    /// Starts a machine. Pass a [`MachineSpec`], or a [`Machine`] to use planning mode or your own default mapping.
    pub fn new(machine: impl Into<Machine>) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let (machine, device) = (Arc::new(machine.into()), TileDevice(NEXT.fetch_add(1, Ordering::Relaxed)));
        let client = TileClient { device, store: Store::new(machine.clone()) };
        let registration = register_scoped_client(&device, client.clone()).expect("no device has this id yet");
        Self { machine, client, _registration: registration }
    }

    /// The backend's device for this machine.
    pub fn device(&self) -> TileDevice {
        self.client.device()
    }

    /// The machine's size.
    pub fn spec(&self) -> &MachineSpec {
        self.machine.spec()
    }

    /// Marks the start of a training step. The report's [`Step`](crate::Step) then covers only what follows.
    pub fn begin_step(&self) {
        self.machine.begin_step();
    }

    /// Marks the end of the training step.
    pub fn end_step(&self) {
        self.machine.end_step();
    }

    /// Reports the memory and cycles used so far.
    ///
    /// After an overflow, it plans the failed work on larger machines to find a number of tiles that is enough.
    pub fn report(&self) -> Report {
        let mut report = self.machine.report();
        if let (Some(advice), Some(trace)) = (&mut report.advice, self.client.store.trace()) {
            advice.tiles = trace.enough_tiles(self.spec(), fits);
        }
        report
    }

    /// Returns which tile stores each element of a tensor.
    ///
    /// # Errors
    ///
    /// The tensor is on another machine, or the operation that should have made it has failed.
    pub fn mapping(&self, tensor: &TileTensor) -> Result<Mapping> {
        Ok(self.client.store.get(tensor.id())?.mapping().clone())
    }

    /// Moves a tensor and its clones to other tiles. The report lists the move as `Remap`.
    ///
    /// # Errors
    ///
    /// The errors of [`mapping`](Self::mapping), a mapping made for another length or a larger machine, or an overflow.
    /// The tensor then stays where it was.
    pub fn set_mapping(&self, tensor: &TileTensor, mapping: &Mapping) -> Result<()> {
        let stored = self.client.store.get(tensor.id())?;
        let moved = self.machine.start(names::REMAP, &[&stored]).remap(&stored, mapping)?;
        self.client.store.keep(tensor.id(), moved);
        Ok(())
    }
}

/// Plans the events again, on a machine of this size.
fn fits(events: &[Event], spec: MachineSpec) -> bool {
    let Tiles { machine, client, .. } = &Tiles::new(Machine::new(spec).planning());
    events.iter().cloned().all(|event| {
        match event {
            Event::Made { id, shape, dtype } => match machine.placeholder("", &shape, dtype) {
                Ok(tensor) => client.store.keep(id, tensor),
                Err(error) => client.store.fail(error.into()),
            },
            Event::Alias { alias, original } => client.register_alias(alias, original),
            Event::Operation(operation) => client.register_op(operation),
        }
        !machine.has_overflowed() && client.store.take_failure().is_none()
    })
}

impl Drop for Tiles {
    fn drop(&mut self) {
        self.client.store.stop();
    }
}

impl fmt::Debug for Tiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Tiles({})", self.spec())
    }
}
