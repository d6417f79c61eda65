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

/// A machine that [`TileBackend`](crate::TileBackend) computes on, until this is dropped.
///
/// An operation that overflows a tile fails the next sync or read, and every read of its results.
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
    /// Takes a [`MachineSpec`], or a [`Machine`] that is planning or has a mapper of its own.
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

    /// Starts anew what the report shows as its [`Step`](crate::Step).
    pub fn begin_step(&self) {
        self.machine.begin_step();
    }

    /// Ends that step.
    pub fn end_step(&self) {
        self.machine.end_step();
    }

    /// What the machine has done so far. After an overflow, it plans the work again to find enough tiles.
    pub fn report(&self) -> Report {
        let mut report = self.machine.report();
        if let (Some(advice), Some(trace)) = (&mut report.advice, self.client.store.trace()) {
            advice.tiles = trace.enough_tiles(self.spec(), fits);
        }
        report
    }

    /// Where a tensor's elements live.
    ///
    /// # Errors
    ///
    /// A tensor of another machine, or the failure of the operation that should have made it.
    pub fn mapping(&self, tensor: &TileTensor) -> Result<Mapping> {
        Ok(self.client.store.get(tensor.id())?.mapping().clone())
    }

    /// Moves a tensor, and so its clones, to other tiles. The report lists the exchange as `Remap`.
    ///
    /// # Errors
    ///
    /// Those of [`mapping`](Self::mapping), a mapping that does not suit the tensor, or an overflow. The
    /// tensor then stays where it was.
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
