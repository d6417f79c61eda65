//! The account of every tile's memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn_scatter_core::Dtype;
use serde::Serialize;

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
    fn bytes(&self) -> impl Iterator<Item = (usize, usize)> {
        let size = size_of_element(self.dtype);
        self.mapping.loads().iter().map(move |&(tile, elements)| (tile, elements * size))
    }

    fn all_bytes(&self) -> u128 {
        (self.mapping.elements() * size_of_element(self.dtype)) as u128
    }

    fn bytes_on(&self, tile: usize) -> usize {
        self.mapping.load_on(tile) * size_of_element(self.dtype)
    }
}

impl fmt::Display for Resident {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}{:?}", self.name, format!("{:?}", self.dtype).to_lowercase(), self.shape)
    }
}

/// Two ways to avoid an overflow: smaller tensors, or more tiles.
///
/// Tensors with the same number of elements usually shrink together, as the activations and gradients of a layer do.
/// The advice therefore names the group of equally sized tensors that used the most memory on the fullest tile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// The name, type and shape of the oldest tensor in the group.
    pub shrink: String,
    /// The number of tensors in the group.
    pub count: usize,
    /// The bytes that the group used on the fullest tile, at its peak.
    pub bytes: usize,
    /// A number of tiles on which the failed work fits, with linear mappings.
    ///
    /// `burn-scatter-tile` finds the number by planning the work again with 25% more tiles each time. It is `None` if
    /// 65,536 tiles are too few, and in a report that comes directly from a [`Machine`](crate::Machine).
    pub tiles: Option<usize>,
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
    /// For the fullest tile at its peak, if that is over the limit.
    pub advice: Option<Advice>,
}

/// The bytes in use at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Level {
    pub fullest: usize,
    pub mean: usize,
}

#[derive(Debug)]
struct Account {
    capacity: usize,
    /// Whether the machine only plans. An overflow is then only noted.
    is_planning: bool,
    /// The highest since it was last asked for.
    level: Level,
    used: Vec<usize>,
    /// The sum of `used`.
    all_used: u128,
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
    pub fn new(machine: &MachineSpec, is_planning: bool) -> Self {
        let used = vec![0; machine.tiles()];
        let peaks = Peaks { bytes: used.clone(), ..Peaks::default() };
        let (capacity, level, residents) = (machine.tile_bytes(), Level::default(), BTreeMap::new());
        let account = Account { capacity, is_planning, level, used, all_used: 0, residents, next_id: 0, peaks };
        Self(Arc::new(Mutex::new(account)))
    }

    pub fn admit(&self, resident: Resident) -> Result<Lease> {
        let mut account = self.lock();
        account.check(&resident, Some(&resident), resident.bytes())?;
        resident.bytes().for_each(|(tile, bytes)| account.used[tile] += bytes);
        account.all_used += resident.all_bytes();
        let id = account.next_id;
        account.next_id += 1;
        account.residents.insert(id, resident);
        Ok(Lease { ledger: self.clone(), id })
    }

    /// Accounts for memory, by tile, that is needed during one step only.
    pub fn borrow(&self, request: impl fmt::Display, bytes: &[usize]) -> Result<()> {
        self.lock().check(&request, None, bytes.iter().copied().enumerate().filter(|&(_, bytes)| bytes > 0))
    }

    /// The bytes that are free on the fullest tile. Once a plan has failed, it goes on as if there were room.
    pub fn least_free(&self) -> usize {
        let account = self.lock();
        let has_failed = account.is_planning && account.peaks.overflow.is_some();
        account.capacity - if has_failed { 0 } else { account.fullest() }
    }

    pub fn is_planning(&self) -> bool {
        self.lock().is_planning
    }

    pub fn has_overflowed(&self) -> bool {
        self.lock().peaks.overflow.is_some()
    }

    /// The highest level since the last call.
    pub fn take_level(&self) -> Level {
        let mut account = self.lock();
        let level = std::mem::take(&mut account.level);
        if level.fullest > 0 { level } else { Level { fullest: account.fullest(), mean: account.mean() } }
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
    fn fullest(&self) -> usize {
        self.used.iter().copied().max().unwrap_or(0)
    }

    fn mean(&self) -> usize {
        (self.all_used / self.used.len() as u128) as usize
    }

    /// Raises the peaks by a request, which may be for a `new` tensor, and refuses it if it does not fit.
    fn check(
        &mut self,
        request: &dyn fmt::Display,
        new: Option<&Resident>,
        bytes: impl Iterator<Item = (usize, usize)>,
    ) -> Result<()> {
        let highest = self.peaks.bytes[self.peaks.fullest_tile];
        let (mut tile, mut total, mut asked) = (0, 0, 0usize);
        for (at, bytes) in bytes {
            let sum = self.used[at].saturating_add(bytes);
            self.peaks.bytes[at] = self.peaks.bytes[at].max(sum);
            asked = asked.saturating_add(bytes);
            if sum > total {
                (tile, total) = (at, sum);
            }
        }
        // Tiles fill only through requests, so only the first since the level was taken has to look at them all.
        let fullest = if self.level.fullest == 0 { self.fullest() } else { self.level.fullest };
        self.level.fullest = fullest.max(total);
        self.level.mean = self.level.mean.max(self.mean().saturating_add(asked / self.used.len()));
        if total > highest {
            let mut largest = self.largest_on(tile);
            largest.push(Holding { tensor: request.to_string(), bytes: total - self.used[tile] });
            largest.sort_by_key(|holding| Reverse(holding.bytes));
            largest.truncate(NAMED);
            (self.peaks.fullest_tile, self.peaks.largest) = (tile, largest);
            self.peaks.advice = (total > self.capacity).then(|| self.advice(tile, new)).flatten();
        }
        if total <= self.capacity || (self.is_planning && self.peaks.overflow.is_some()) {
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
        if self.is_planning { Ok(()) } else { Err(Error::Overflow(overflow)) }
    }

    fn largest_on(&self, tile: usize) -> Vec<Holding> {
        let mut held: Vec<_> = self.residents.values().map(|resident| (resident.bytes_on(tile), resident)).collect();
        held.sort_by_key(|&(bytes, _)| Reverse(bytes));
        let named = held.into_iter().take(NAMED).filter(|&(bytes, _)| bytes > 0);
        named.map(|(bytes, resident)| Holding { tensor: resident.to_string(), bytes }).collect()
    }

    fn advice(&self, tile: usize, new: Option<&Resident>) -> Option<Advice> {
        let mut by_size = BTreeMap::<_, (&Resident, usize, usize)>::new();
        for resident in self.residents.values().chain(new) {
            let (_, count, bytes) = by_size.entry(resident.mapping.elements()).or_insert((resident, 0, 0));
            (*count, *bytes) = (*count + 1, bytes.saturating_add(resident.bytes_on(tile)));
        }
        let (first, count, bytes) = by_size.into_values().max_by_key(|&(_, _, bytes)| bytes)?;
        Some(Advice { shrink: first.to_string(), count, bytes, tiles: None })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut account = self.ledger.lock();
        if let Some(resident) = account.residents.remove(&self.id) {
            resident.bytes().for_each(|(tile, bytes)| account.used[tile] -= bytes);
            account.all_used -= resident.all_bytes();
        }
    }
}
