//! The account of every tile's memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn_scatter_core::Dtype;

use crate::buffer::size_of_element;
use crate::{Error, Holding, MachineSpec, Mapping, Overflow, Result};

/// How many tensors an overflow or a report names.
const NAMED: usize = 5;

/// A tensor that takes memory.
#[derive(Debug)]
pub struct Resident {
    pub name: String,
    pub shape: Vec<usize>,
    pub dtype: Dtype,
    pub mapping: Mapping,
}

impl Resident {
    fn bytes(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let size = size_of_element(self.dtype);
        self.mapping.loads().iter().map(move |&(tile, elements)| (tile, elements * size))
    }
}

impl fmt::Display for Resident {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}{:?}", self.name, format!("{:?}", self.dtype).to_lowercase(), self.shape)
    }
}

/// The most that was asked of the tiles, requests that were refused included.
#[derive(Clone, Debug, Default)]
pub struct Peaks {
    pub bytes: Vec<usize>,
    pub fullest_tile: usize,
    /// What the fullest tile held at its peak.
    pub largest: Vec<Holding>,
    /// The first one.
    pub overflow: Option<Overflow>,
}

#[derive(Debug)]
struct Account {
    capacity: usize,
    used: Vec<usize>,
    residents: BTreeMap<u64, Resident>,
    next_id: u64,
    peaks: Peaks,
}

#[derive(Clone, Debug)]
pub struct Ledger(Arc<Mutex<Account>>);

/// Gives a tensor's memory back when it is dropped.
#[derive(Debug)]
pub struct Lease {
    ledger: Ledger,
    pub id: u64,
}

impl Ledger {
    pub fn new(machine: &MachineSpec) -> Self {
        let used = vec![0; machine.tiles()];
        let peaks = Peaks { bytes: used.clone(), ..Peaks::default() };
        let account = Account { capacity: machine.tile_bytes(), used, residents: BTreeMap::new(), next_id: 0, peaks };
        Self(Arc::new(Mutex::new(account)))
    }

    pub fn admit(&self, resident: Resident) -> Result<Lease> {
        let mut account = self.lock();
        account.check(&resident, resident.bytes())?;
        resident.bytes().for_each(|(tile, bytes)| account.used[tile] += bytes);
        let id = account.next_id;
        account.next_id += 1;
        account.residents.insert(id, resident);
        Ok(Lease { ledger: self.clone(), id })
    }

    /// Accounts for memory, by tile, that is needed during one step only.
    pub fn borrow(&self, request: impl fmt::Display, bytes: &[usize]) -> Result<()> {
        self.lock().check(&request, bytes.iter().copied().enumerate().filter(|&(_, bytes)| bytes > 0))
    }

    /// The bytes that are free on the fullest tile.
    pub fn least_free(&self) -> usize {
        let account = self.lock();
        account.capacity - account.used.iter().max().unwrap_or(&0)
    }

    pub fn peaks(&self) -> Peaks {
        self.lock().peaks.clone()
    }

    pub fn issued(&self, lease: &Lease) -> bool {
        Arc::ptr_eq(&self.0, &lease.ledger.0)
    }

    fn lock(&self) -> MutexGuard<'_, Account> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Account {
    /// Raises the peaks by a request, and refuses it if it does not fit.
    fn check(&mut self, request: &dyn fmt::Display, bytes: impl Iterator<Item = (usize, usize)>) -> Result<()> {
        let highest = self.peaks.bytes[self.peaks.fullest_tile];
        let (mut tile, mut total) = (0, 0);
        for (at, bytes) in bytes {
            let sum = self.used[at].saturating_add(bytes);
            self.peaks.bytes[at] = self.peaks.bytes[at].max(sum);
            if sum > total {
                (tile, total) = (at, sum);
            }
        }
        if total > highest {
            let mut largest = self.largest_on(tile);
            largest.push(Holding { tensor: request.to_string(), bytes: total - self.used[tile] });
            largest.sort_by_key(|holding| Reverse(holding.bytes));
            largest.truncate(NAMED);
            (self.peaks.fullest_tile, self.peaks.largest) = (tile, largest);
        }
        if total <= self.capacity {
            return Ok(());
        }
        let overflow = Overflow {
            request: request.to_string(),
            tile,
            needed: total - self.used[tile],
            available: self.capacity - self.used[tile],
            capacity: self.capacity,
            largest: self.largest_on(tile),
        };
        self.peaks.overflow.get_or_insert_with(|| overflow.clone());
        Err(Error::Overflow(overflow))
    }

    fn largest_on(&self, tile: usize) -> Vec<Holding> {
        let bytes = |resident: &Resident| resident.mapping.load_on(tile) * size_of_element(resident.dtype);
        let mut held: Vec<_> = self.residents.values().map(|resident| (bytes(resident), resident)).collect();
        held.sort_by_key(|&(bytes, _)| Reverse(bytes));
        let named = held.into_iter().take(NAMED).filter(|&(bytes, _)| bytes > 0);
        named.map(|(bytes, resident)| Holding { tensor: resident.to_string(), bytes }).collect()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut account = self.ledger.lock();
        if let Some(resident) = account.residents.remove(&self.id) {
            resident.bytes().for_each(|(tile, bytes)| account.used[tile] -= bytes);
        }
    }
}
