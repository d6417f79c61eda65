//! The launch shapes that a GPU may prefer otherwise, and what the kernels may rely on in an adapter.
//!
//! Nothing here is measured while a program runs, so no result depends on timing. The constants suit an H100.
//! The GPU kit tries them on another GPU through [`VARIABLE`], and its report names the best.

use std::sync::LazyLock;

use cubecl::ir::features::Plane;
use cubecl::prelude::*;

/// The threads of a workgroup, in the kernels that work with any number. WebGPU guarantees no more than 256.
const WORKGROUP: usize = 256;

/// The elements that a thread loads at once, where they divide a row.
const VECTOR: usize = 4;

/// The rows whose dot products 32 threads sum side by side.
const SUBGROUP_ROWS: usize = 8;

/// The rows that a thread of a reduction loads before it combines them, so that it waits for them once.
const BATCH: usize = 4;

/// The turns of its loops that a thread may take in one launch, on an adapter that [`limits_loops`].
pub const TURNS: usize = 40_000;

/// Replaces the choices for one process, as in `workgroup=128,subgroups=off`.
const VARIABLE: &str = "BURN_SCATTER_TUNING";

const EXPECTED: &str = "workgroup=64|128|256|512, vector=1|2|4, subgroup_rows=1|2|4|8|16|32, batch=1|2|4|8, \
                        subgroups=on|off or loop_limit=on|off, with commas between them";

pub static TUNING: LazyLock<Tuning> = LazyLock::new(|| {
    let usual = Tuning {
        workgroup: WORKGROUP,
        vector: VECTOR,
        subgroup_rows: SUBGROUP_ROWS,
        batch: BATCH,
        subgroups: None,
        loop_limit: None,
    };
    let text = std::env::var(VARIABLE).unwrap_or_default();
    text.split(',').map(str::trim).filter(|setting| !setting.is_empty()).fold(usual, |tuning, setting| {
        tuning.with(setting).unwrap_or_else(|| panic!("{VARIABLE} has `{setting}`; expected {EXPECTED}"))
    })
});

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub workgroup: usize,
    pub vector: usize,
    pub subgroup_rows: usize,
    pub batch: usize,
    /// Without a setting, these follow from the adapter.
    subgroups: Option<bool>,
    loop_limit: Option<bool>,
}

impl Tuning {
    fn with(self, setting: &str) -> Option<Self> {
        let (name, value) = setting.split_once('=')?;
        let power_of_two = |least: usize, most: usize| {
            value.parse().ok().filter(|number: &usize| number.is_power_of_two() && (least..=most).contains(number))
        };
        Some(match (name, value) {
            ("workgroup", _) => Self { workgroup: power_of_two(64, 512)?, ..self },
            ("vector", _) => Self { vector: power_of_two(1, 4)?, ..self },
            ("subgroup_rows", _) => Self { subgroup_rows: power_of_two(1, 32)?, ..self },
            ("batch", _) => Self { batch: power_of_two(1, 8)?, ..self },
            ("subgroups", "on" | "off") => Self { subgroups: Some(value == "on"), ..self },
            ("loop_limit", "on" | "off") => Self { loop_limit: Some(value == "on"), ..self },
            _ => return None,
        })
    }
}

/// The fewest threads that a subgroup has, or 1 without subgroup operations. CubeCL reports none for software adapters.
pub fn subgroup_size(client: &Client) -> usize {
    let properties = client.properties();
    match TUNING.subgroups.unwrap_or(properties.features.plane.contains(Plane::Ops)) {
        true => properties.hardware.plane_size_min as usize,
        false => 1,
    }
}

/// Whether the adapter may end a thread's loops in silence, as Mesa's software adapter does after 65,535 turns. That is
/// assumed of every adapter that is no card.
pub fn limits_loops(client: &Client) -> bool {
    TUNING.loop_limit.unwrap_or(client.properties().identity.physical.is_none())
}
