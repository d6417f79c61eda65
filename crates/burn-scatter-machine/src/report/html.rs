//! The report as a page.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter, Write};

use super::{Cycles, Operation, Report};

/// Tiles in a row of the heat map.
const COLUMNS: usize = 64;

pub struct Page<'a> {
    pub report: &'a Report,
    pub title: &'a str,
}

impl Display for Page<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (report, title) = (self.report, Escaped(self.title));
        writeln!(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>")?;
        writeln!(out, "<meta name=viewport content='width=device-width'>\n<title>{title}</title>")?;
        writeln!(out, "<style>\n{}</style>\n<h1>{title}</h1>", include_str!("page.css"))?;
        writeln!(out, "<p class=quiet>Simulated machine: {}, {} GHz</p>", report.machine, report.machine.gigahertz())?;
        if let Some(overflow) = &report.overflow {
            writeln!(out, "<p class=overflow><b>It does not fit:</b> {}.</p>", Escaped(&overflow.to_string()))?;
        }
        memory(report, out)?;
        operations(report, out)?;
        host_work(report, out)
    }
}

fn memory(report: &Report, out: &mut Formatter) -> fmt::Result {
    let (limit, fullest) = (report.machine.tile_bytes(), report.fullest_tile);
    let peak = report.peak_bytes.get(fullest).copied().unwrap_or(0);
    writeln!(out, "<h2>Peak memory per tile</h2>")?;
    writeln!(
        out,
        "<p>Tile {fullest} is the fullest, with <b>{} of {}</b> ({:.1}%). The imbalance, its peak over the mean \
         peak, is <b>{:.2}</b>.</p>",
        Bytes(peak as u64),
        Bytes(limit as u64),
        100.0 * peak as f64 / limit as f64,
        report.imbalance,
    )?;
    let columns = report.peak_bytes.len().clamp(COLUMNS / 4, COLUMNS).max(report.peak_bytes.len().isqrt());
    writeln!(out, "<div class=memory><div><div class=tiles style='grid-template-columns:repeat({columns},1fr)'>")?;
    for (tile, &bytes) in report.peak_bytes.iter().enumerate() {
        write!(out, "<i title='tile {tile}: {} bytes' ", Grouped(bytes as u64))?;
        match bytes > limit {
            true => writeln!(out, "class=over></i>")?,
            // The root keeps tiles apart that are nearly empty, as most are under a small model.
            false => writeln!(
                out,
                "style='background:hsl(215 70% {:.0}%)'></i>",
                95.0 - 70.0 * (bytes as f64 / limit as f64).sqrt()
            )?,
        }
    }
    writeln!(out, "</div><p class=quiet>empty<i class='key scale'></i>full (square-root scale)")?;
    writeln!(out, "<i class='key over'></i>over the limit</p></div>")?;
    writeln!(out, "<table><tr><th>Largest on tile {fullest} at its peak<th class=number>Size")?;
    for holding in &report.largest {
        writeln!(out, "<tr><td>{}<td class=number>{}", Escaped(&holding.tensor), Bytes(holding.bytes as u64))?;
    }
    writeln!(out, "</table></div>")
}

fn operations(report: &Report, out: &mut Formatter) -> fmt::Result {
    let mut operations: Vec<_> = report.operations.iter().filter(|operation| operation.modelled).collect();
    operations.sort_by_key(|operation| Reverse(operation.cycles.total()));
    let (total, longest) = (report.cycles.total(), operations.first().map_or(0, |first| first.cycles.total()));
    let milliseconds = total as f64 / report.machine.gigahertz() / 1e6;
    writeln!(out, "<h2>Operations on the tiles</h2>")?;
    writeln!(out, "<p>An estimated <b>{} cycles</b>, or {milliseconds:.3} ms, in all.", Grouped(total))?;
    writeln!(out, "The columns are means for one call, and the bar is for all calls.</p>")?;
    writeln!(
        out,
        "<div class=scroll><table><tr><th>Operation<th>Plan<th class=number>Calls<th class=number>Exchanged"
    )?;
    for (class, name) in [("sync", "Sync"), ("exchange", "Exchange"), ("compute", "Compute")] {
        writeln!(out, "<th class=number><i class='key {class}'></i>{name}")?;
    }
    writeln!(out, "<th>Cycles")?;
    for Operation { name, inputs, plan, calls, exchanged_bytes, cycles, .. } in operations {
        let (Cycles { sync, exchange, compute }, calls) = (*cycles, *calls.max(&1));
        write!(out, "<tr><td>{}<small>{}</small><td>{}", Escaped(name), Escaped(inputs), Escaped(plan))?;
        write!(out, "<td class=number>{}<td class=number>{}", Grouped(calls), Bytes(exchanged_bytes / calls))?;
        for cycles in [sync, exchange, compute] {
            write!(out, "<td class=number>{}", Grouped(cycles / calls))?;
        }
        write!(out, "<td><div class=bar>")?;
        for (class, cycles) in [("sync", sync), ("exchange", exchange), ("compute", compute)] {
            write!(out, "<i class={class} style='width:{:.1}%'></i>", 100.0 * cycles as f64 / longest.max(1) as f64)?;
        }
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</table></div>")
}

fn host_work(report: &Report, out: &mut Formatter) -> fmt::Result {
    let on_host = report.operations.iter().filter(|operation| !operation.modelled);
    let named: Vec<_> = on_host.map(|work| format!("{} ({})", Escaped(&work.name), Grouped(work.calls))).collect();
    if named.is_empty() {
        return Ok(());
    }
    writeln!(out, "<h2>Not modelled</h2>")?;
    writeln!(
        out,
        "<p>The host did these, this many times. Their results take tile memory, but no cycles are counted.</p>"
    )?;
    writeln!(out, "<p class=quiet>{}</p>", named.join(", "))
}

struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(out, "&#{};", u32::from(character)),
            _ => out.write_char(character),
        })
    }
}

/// With commas between the thousands.
struct Grouped(u64);

impl Display for Grouped {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..1000 => write!(out, "{}", self.0),
            _ => write!(out, "{},{:03}", Self(self.0 / 1000), self.0 % 1000),
        }
    }
}

struct Bytes(u64);

impl Display for Bytes {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
        match units.into_iter().find(|(shift, _)| self.0 >> shift > 0) {
            Some((shift, unit)) => write!(out, "{:.1} {unit}", self.0 as f64 / (1u64 << shift) as f64),
            None => write!(out, "{} B", self.0),
        }
    }
}
