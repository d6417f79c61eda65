//! Tensors on the tiles.

use std::fmt;
use std::sync::Arc;

use burn_scatter_core::Dtype;
use burn_scatter_cpu::{Values, ValuesMut};
use bytemuck::Pod;

use crate::buffer::{Buffer, size_of_element};
use crate::error::require;
use crate::ledger::{Lease, Ledger, Resident};
use crate::region::{Region, Spans};
use crate::{Error, Mapping, Result};

/// A tensor that is stored on the tiles. Clones share the storage, and dropping the last clone frees it.
#[derive(Clone)]
pub struct Tensor {
    shape: Vec<usize>,
    storage: Arc<Storage>,
}

struct Storage {
    mapping: Mapping,
    /// The elements on tile 0, then those on tile 1, and so on.
    tiles: Buffer,
    /// If not, `tiles` is empty.
    has_values: bool,
    lease: Lease,
}

/// The number of elements, if their bytes can be counted.
pub(crate) fn checked_len(shape: &[usize], dtype: Dtype) -> Result<usize> {
    let size = size_of_element(dtype);
    let bytes =
        if shape.contains(&0) { Some(0) } else { shape.iter().try_fold(size, |all, &len| all.checked_mul(len)) };
    let bytes = bytes.filter(|&bytes| isize::try_from(bytes).is_ok());
    bytes.map(|bytes| bytes / size).ok_or_else(|| Error::Argument(format!("the shape {shape:?} is too large to store")))
}

impl Tensor {
    /// The tiles are asked first, so a tensor that they cannot hold costs the host nothing.
    pub(crate) fn zeros(ledger: &Ledger, resident: Resident, has_values: bool) -> Result<Self> {
        let (shape, dtype, mapping) = (resident.shape.clone(), resident.dtype, resident.mapping.clone());
        let lease = ledger.admit(resident)?;
        let tiles = Buffer::try_zeros(dtype, if has_values { mapping.elements() } else { 0 })?;
        Ok(Self { shape, storage: Arc::new(Storage { mapping, tiles, has_values, lease }) })
    }

    /// The lengths of the dims.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of the elements.
    pub fn dtype(&self) -> Dtype {
        self.stored().dtype
    }

    /// Where the elements live.
    pub fn mapping(&self) -> &Mapping {
        &self.storage.mapping
    }

    /// Whether the tensor has values to read. In [planning mode](crate::Machine::planning), most have only a shape.
    pub fn has_values(&self) -> bool {
        self.storage.has_values
    }

    /// Equal for tensors that share their storage.
    #[doc(hidden)]
    pub fn storage_id(&self) -> u64 {
        self.lease().id
    }

    /// The same storage and mapping under another shape.
    ///
    /// # Errors
    ///
    /// A shape with another number of elements.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        require!(checked_len(shape, self.dtype())? == self.len(), "cannot reshape {:?} to {shape:?}", self.shape);
        Ok(Self { shape: shape.to_vec(), ..self })
    }

    /// Copies the elements to the host, in row-major order.
    ///
    /// # Panics
    ///
    /// If the size of `T` differs from the size of an element, or the tensor has no values.
    pub fn read<T: Pod>(&self) -> Vec<T> {
        assert!(self.has_values(), "{self:?} has no values to read in planning mode");
        assert_eq!(size_of::<T>(), self.element_bytes(), "the tensor holds {:?}", self.dtype());
        let mut values = bytemuck::zeroed_vec(self.len());
        self.copy_out(self.whole(), bytemuck::cast_slice_mut(&mut values));
        values
    }

    /// Copies all elements from the host, in row-major order. A tensor that has only a shape ignores them.
    ///
    /// # Errors
    ///
    /// The size of `values` in bytes differs from that of the tensor, or a clone shares the storage.
    pub fn write<T: Pod>(&mut self, values: &[T]) -> Result<()> {
        let (bytes, size) = (bytemuck::cast_slice::<T, u8>(values), self.element_bytes());
        require!(bytes.len() == self.len() * size, "{self:?} cannot be filled with {} bytes", bytes.len());
        require!(self.is_unique(), "cannot write to {self:?} while a clone shares its storage");
        if !self.has_values() {
            return Ok(());
        }
        let (mapping, stored) = self.stored_mut();
        for piece in mapping.pieces() {
            let len = piece.len * size;
            stored.bytes[piece.offset * size..][..len].copy_from_slice(&bytes[piece.start * size..][..len]);
        }
        Ok(())
    }

    pub(crate) fn len(&self) -> usize {
        self.mapping().elements()
    }

    pub(crate) fn whole(&self) -> Region {
        Region::of(0..self.len())
    }

    pub(crate) fn element_bytes(&self) -> usize {
        size_of_element(self.dtype())
    }

    pub(crate) fn lease(&self) -> &Lease {
        &self.storage.lease
    }

    pub(crate) fn is_unique(&self) -> bool {
        Arc::strong_count(&self.storage) == 1
    }

    pub(crate) fn stored(&self) -> Values<'_> {
        self.storage.tiles.values()
    }

    pub(crate) fn stored_mut(&mut self) -> (&Mapping, ValuesMut<'_>) {
        let storage = self.storage_mut();
        (&storage.mapping, storage.tiles.values_mut())
    }

    fn storage_mut(&mut self) -> &mut Storage {
        Arc::get_mut(&mut self.storage).expect("only a tensor that is not shared is written")
    }

    /// For the output of a step that was only planned.
    pub(crate) fn forget_values(&mut self) {
        let (dtype, storage) = (self.dtype(), self.storage_mut());
        (storage.tiles, storage.has_values) = (Buffer::zeros(dtype, 0), false);
    }

    /// Joins neighbouring pieces on one tile, which moves no element.
    pub(crate) fn join_pieces(&mut self) {
        let storage = self.storage_mut();
        storage.mapping = Mapping::joined(storage.mapping.runs());
    }

    /// Where the elements of a region start in the storage, if they are stored one after another.
    pub(crate) fn offset_of(&self, region: Region) -> Option<usize> {
        let interval = region.as_interval()?;
        match self.mapping().is_stored_in_order() {
            true => Some(interval.start),
            false => Some(Spans::new(self.mapping(), region).next().filter(|span| span.len == interval.len)?.offset),
        }
    }

    /// Copies a region of `from` to an equally long one of this. `count` is told the source tile, the target tile and
    /// the bytes of each part.
    pub(crate) fn copy_in(
        &mut self,
        region: Region,
        from: &Self,
        source_region: Region,
        mut count: impl FnMut(usize, usize, usize),
    ) {
        let (size, source, (mapping, target)) = (from.element_bytes(), from.stored().bytes, self.stored_mut());
        let mut sources = Spans::new(from.mapping(), source_region);
        for mut room in Spans::new(mapping, region) {
            while room.len > 0 {
                let span = sources.next_up_to(room.len).expect("the regions are equally long");
                let bytes = span.len * size;
                target.bytes[room.offset * size..][..bytes].copy_from_slice(&source[span.offset * size..][..bytes]);
                count(span.tile, room.tile, bytes);
                (room.offset, room.len) = (room.offset + span.len, room.len - span.len);
            }
        }
    }

    pub(crate) fn copy_out(&self, region: Region, mut out: &mut [u8]) {
        let (stored, size) = (self.stored().bytes, self.element_bytes());
        let mut append = |offset: usize, len: usize| {
            let room = out.split_off_mut(..len * size).expect("there is room for the region");
            room.copy_from_slice(&stored[offset * size..][..len * size]);
        };
        if self.mapping().is_stored_in_order() && region.len() > 0 {
            region.starts().for_each(|start| append(start, region.run()));
        } else {
            Spans::new(self.mapping(), region).for_each(|span| append(span.offset, span.len));
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{:?}", format!("{:?}", self.dtype()).to_lowercase(), self.shape)
    }
}
