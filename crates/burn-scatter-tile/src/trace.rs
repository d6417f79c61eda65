//! Keeps what was asked of a machine from its first overflow on, and plans that again on more tiles.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use burn::backend::DType;
use burn_ir::{OperationIr, TensorId};
use burn_scatter_machine::internal::MOST_TILES;
use burn_scatter_machine::{Dtype, MachineSpec, Tensor};

use crate::{Result, burn_ops, transfer};

/// Many steps of a large model.
const MOST_EVENTS: usize = 20_000;

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly all are operations")]
pub enum Event {
    /// A tensor appears.
    Made {
        id: TensorId,
        shape: Vec<usize>,
        dtype: Dtype,
    },
    Alias {
        alias: TensorId,
        original: TensorId,
    },
    Operation(OperationIr),
}

impl Event {
    pub fn made(id: TensorId, shape: &[usize], dtype: DType) -> Self {
        // A type that the tiles refuse takes no room either way.
        Self::Made { id, shape: shape.to_vec(), dtype: transfer::stored_dtype(dtype).unwrap_or(Dtype::U8) }
    }
}

#[derive(Clone, Default)]
pub struct Trace {
    events: Vec<Event>,
    is_closed: bool,
    /// For these events. Clones share it.
    enough_tiles: Arc<OnceLock<Option<usize>>>,
}

impl Trace {
    /// Starts with the tensors that were alive before the `first` event, given those that are after it.
    pub fn new(tensors: &HashMap<TensorId, Result<Tensor>>, first: Event) -> Self {
        let (mut trace, mut owners) = (Self::default(), HashMap::new());
        let (inputs, outputs): (Vec<_>, Vec<_>) = match &first {
            Event::Operation(operation) => {
                (operation.inputs().collect(), operation.outputs().map(|it| it.id).collect())
            }
            Event::Made { id, .. } | Event::Alias { alias: id, .. } => (Vec::new(), vec![*id]),
        };
        for (&id, tensor) in tensors.iter().filter(|(id, _)| !outputs.contains(id)) {
            trace.events.extend(tensor.iter().map(|tensor| match *owners.entry(tensor.storage_id()).or_insert(id) {
                original if original != id => Event::Alias { alias: id, original },
                _ => Event::Made { id, shape: tensor.shape().to_vec(), dtype: tensor.dtype() },
            }));
        }
        let consumed = inputs.into_iter().filter(|input| !tensors.contains_key(&input.id));
        trace.events.extend(consumed.map(|input| Event::made(input.id, &input.shape, input.dtype)));
        trace.push(first);
        trace
    }

    pub fn push(&mut self, event: Event) {
        if self.is_closed {
            return;
        }
        // Drawing again would move on the generator that the program uses.
        let drawn = if let Event::Operation(operation) = &event { burn_ops::drawn(operation) } else { None };
        self.events.push(drawn.map(|out| Event::made(out.id, &out.shape, out.dtype)).unwrap_or(event));
        (self.is_closed, self.enough_tiles) = (self.events.len() >= MOST_EVENTS, Arc::default());
    }

    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// The first count on which it `fits`, of those that grow by a quarter each from this machine's.
    pub fn enough_tiles(&self, spec: &MachineSpec, fits: fn(&[Event], MachineSpec) -> bool) -> Option<usize> {
        let more = |&tiles: &usize| (tiles < MOST_TILES).then(|| (tiles + tiles.div_ceil(4)).min(MOST_TILES));
        let mut counts = std::iter::successors(Some(spec.tiles()), more).skip(1);
        *self
            .enough_tiles
            .get_or_init(|| counts.find(|&tiles| spec.with_tiles(tiles).is_ok_and(|spec| fits(&self.events, spec))))
    }
}

thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

/// Held during an event. The steps of a primitive come back as events of their own, which a trace must not repeat.
pub struct Outermost(());

impl Outermost {
    pub fn enter() -> Option<Self> {
        (!IS_INSIDE.replace(true)).then(|| Self(()))
    }
}

impl Drop for Outermost {
    fn drop(&mut self) {
        IS_INSIDE.set(false);
    }
}
