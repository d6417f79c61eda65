//! The report in a few lines, and the way that its numbers are written.

use std::fmt::{self, Display, Formatter};

use super::{KindTotal, Report};
use crate::Advice;

/// Whether it fits, and the time of the step by kind of operation.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (peak, step) = (self.peak_bytes.get(self.fullest_tile).copied().unwrap_or(0), &self.step);
        let verdict = if self.overflow.is_some() { "does not fit" } else { "fits" };
        writeln!(out, "The model {verdict} on {}. The fullest tile peaks at {}.", self.machine, Bytes(peak as u64))?;
        write!(
            out,
            "A step takes an estimated {} cycles, or {:.3} ms.",
            Grouped(step.cycles.total()),
            step.milliseconds
        )?;
        for KindTotal { kind, calls, cycles, milliseconds, .. } in &step.kinds {
            let cycles = Grouped(cycles.total()).to_string();
            write!(out, "\n  {kind:<22}{calls:>6} calls{cycles:>16} cycles{milliseconds:>11.3} ms")?;
        }
        Ok(())
    }
}

impl Display for Advice {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { shrink, count, bytes, tiles } = self;
        match count - 1 {
            0 => write!(out, "shrink the tensor {shrink}, which uses"),
            others => write!(out, "shrink the tensor {shrink} and {others} more of that size, which together use"),
        }?;
        write!(out, " {} on the fullest tile", Bytes(*bytes as u64))?;
        tiles.map_or(Ok(()), |tiles| write!(out, ", or run on {} tiles", Grouped(tiles as u64)))
    }
}

/// With commas between the thousands.
pub struct Grouped(pub u64);

impl Display for Grouped {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..1000 => write!(out, "{}", self.0),
            _ => write!(out, "{},{:03}", Self(self.0 / 1000), self.0 % 1000),
        }
    }
}

pub struct Bytes(pub u64);

impl Display for Bytes {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
        match units.into_iter().find(|(shift, _)| self.0 >> shift > 0) {
            Some((shift, unit)) => write!(out, "{:.1} {unit}", self.0 as f64 / (1u64 << shift) as f64),
            None => write!(out, "{} B", self.0),
        }
    }
}
