//! The sizes of machines.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::{Error, Result};

const KIB: usize = 1024;
/// The most tiles that a machine may have.
pub const MOST_TILES: usize = 1 << 16;
const MOST_KIB: usize = 1 << 20;

/// How many tiles a machine has, and how large they are.
///
/// It can be parsed from `gc2`, `gc200`, `bow`, or `COUNTxKIB`. For example, `4x64` means 4 tiles of 64 KiB each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MachineSpec {
    name: &'static str,
    tiles: usize,
    tile_bytes: usize,
    gigahertz: f64,
    /// Of f32, that a tile does in a cycle.
    #[serde(skip)]
    multiply_adds: usize,
}

impl MachineSpec {
    /// Graphcore's first generation: 1,216 tiles of 256 KiB at 1.6 GHz.
    pub const GC2: Self = Self { name: "GC2", tiles: 1216, tile_bytes: 256 * KIB, gigahertz: 1.6, multiply_adds: 8 };
    /// The second generation: 1,472 tiles of 624 KiB at 1.325 GHz.
    pub const GC200: Self =
        Self { name: "GC200", tiles: 1472, tile_bytes: 624 * KIB, gigahertz: 1.325, multiply_adds: 16 };
    /// A GC200 at 1.85 GHz.
    pub const BOW: Self = Self { name: "Bow", gigahertz: 1.85, ..Self::GC200 };

    /// `tiles` tiles of `kib` KiB each, with the clock of a GC200.
    ///
    /// # Errors
    ///
    /// `tiles` is outside 1 to 65,536, or `kib` is outside 1 to 1,048,576 (1 GiB).
    pub fn custom(tiles: usize, kib: usize) -> Result<Self> {
        if !(1..=MOST_TILES).contains(&tiles) || !(1..=MOST_KIB).contains(&kib) {
            return Err(Error::Spec(format!(
                "a machine must have 1 to {MOST_TILES} tiles of 1 to {MOST_KIB} KiB each, not {tiles} of {kib} KiB"
            )));
        }
        Ok(Self { name: "custom", tiles, tile_bytes: kib * KIB, ..Self::GC200 })
    }

    /// The number of tiles.
    pub fn tiles(&self) -> usize {
        self.tiles
    }

    /// The memory of one tile, in bytes.
    pub fn tile_bytes(&self) -> usize {
        self.tile_bytes
    }

    /// The clock rate, which converts cycles to time.
    pub fn gigahertz(&self) -> f64 {
        self.gigahertz
    }

    /// A machine with the same kind of tile, but `tiles` of them.
    ///
    /// # Errors
    ///
    /// `tiles` is outside 1 to 65,536.
    pub fn with_tiles(self, tiles: usize) -> Result<Self> {
        let Self { name, .. } = Self::custom(tiles, self.tile_bytes / KIB)?;
        Ok(Self { name, tiles, ..self })
    }

    /// What a tile's matrix unit does in a cycle, with partial sums in f32. It has no f64, which counts as half of f32.
    pub(crate) fn multiply_adds(&self, element_bytes: usize) -> usize {
        if element_bytes == 2 { 32 } else { self.multiply_adds * 4 / element_bytes }
    }

    pub(crate) fn milliseconds(&self, cycles: u64) -> f64 {
        cycles as f64 / self.gigahertz / 1e6
    }
}

impl FromStr for MachineSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let presets = [Self::GC2, Self::GC200, Self::BOW];
        if let Some(preset) = presets.into_iter().find(|preset| preset.name.eq_ignore_ascii_case(text)) {
            return Ok(preset);
        }
        match text.split_once(['x', 'X']).map(|(tiles, kib)| (tiles.parse(), kib.parse())) {
            Some((Ok(tiles), Ok(kib))) => Self::custom(tiles, kib),
            _ => Err(Error::Spec(format!(
                "expected gc200, bow, gc2 or COUNTxKIB (such as 4x64 for 4 tiles of 64 KiB), not `{text}`"
            ))),
        }
    }
}

impl fmt::Display for MachineSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a {} machine ({} tiles of {} KiB)", self.name, self.tiles, self.tile_bytes / KIB)
    }
}
