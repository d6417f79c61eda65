//! The report as a page.

use std::cmp::Reverse;
use std::fmt::{self, Formatter};

use askama_escape::{Html, escape};

use super::text::{Bytes, Grouped};
use super::{Cycles, KindTotal, Moment, Operation, Report};

/// Tiles in a row of the heat map.
const COLUMNS: usize = 64;

impl Report {
    /// The report as a self-contained HTML page, with no scripts.
    pub fn to_html(&self, title: &str) -> String {
        fmt::from_fn(|out| page(self, title, out)).to_string()
    }

    /// The sections of [`to_html`](Self::to_html) without the title, to append to another page. They include their CSS.
    pub fn to_html_sections(&self) -> String {
        fmt::from_fn(|out| sections(self, out)).to_string()
    }
}

fn page(report: &Report, title: &str, out: &mut Formatter) -> fmt::Result {
    let title = escape(title, Html);
    writeln!(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>")?;
    writeln!(out, "<meta name=viewport content='width=device-width'>\n<title>{title}</title>")?;
    writeln!(out, "<h1>{title}</h1>")?;
    sections(report, out)
}

fn sections(report: &Report, out: &mut Formatter) -> fmt::Result {
    writeln!(out, "<style>\n{}</style>", include_str!("page.css"))?;
    writeln!(out, "<p class=quiet>Simulated on {} at {} GHz</p>", report.machine, report.machine.gigahertz())?;
    if let Some(overflow) = &report.overflow {
        writeln!(out, "<p class=overflow><b>The model does not fit:</b> {}.", escape(&overflow.to_string(), Html))?;
        if let Some(advice) = &report.advice {
            writeln!(out, "<br><b>To make it fit,</b> {}.", escape(&advice.to_string(), Html))?;
        }
    }
    step(report, out)?;
    alive(report, out)?;
    memory(report, out)?;
    operations(report, out)?;
    host_work(report, out)
}

fn step(report: &Report, out: &mut Formatter) -> fmt::Result {
    let (step, total) = (&report.step, report.step.cycles.total());
    writeln!(out, "<h2>One step</h2>")?;
    write!(out, "<p>An estimated <b>{} cycles, or {:.3} ms</b>. ", Grouped(total), step.milliseconds)?;
    match step.not_modelled > 0.0 {
        true => writeln!(
            out,
            "<b>{:.1}% of its operations are not modelled</b>, so the estimate leaves them out.</p>",
            100.0 * step.not_modelled
        )?,
        false => writeln!(out, "Every operation is modelled.</p>")?,
    }
    write!(out, "<div class=scroll><table><tr><th>Kind")?;
    for heading in ["Calls", "Exchanged", "Cycles", "ms", "Share"] {
        write!(out, "<th class=number>{heading}")?;
    }
    writeln!(
        out,
        "<th><i class='key sync'></i>Sync<i class='key exchange'></i>Exchange<i class='key compute'></i>Compute"
    )?;
    let longest = step.kinds.first().map_or(0, |first| first.cycles.total());
    for &KindTotal { kind, calls, exchanged_bytes, cycles, milliseconds } in &step.kinds {
        write!(out, "<tr><td>{kind}<td class=number>{}<td class=number>{}", Grouped(calls), Bytes(exchanged_bytes))?;
        write!(out, "<td class=number>{}<td class=number>{milliseconds:.3}", Grouped(cycles.total()))?;
        write!(out, "<td class=number>{:.1}%", 100.0 * cycles.total() as f64 / total.max(1) as f64)?;
        bar(cycles, longest, out)?;
    }
    writeln!(out, "</table></div>")
}

/// A bar for each operation, as wide as its cycles.
fn alive(report: &Report, out: &mut Formatter) -> fmt::Result {
    let (moments, limit) = (&report.step.alive, report.machine.tile_bytes());
    let Some(peak) = moments.iter().max_by_key(|moment| moment.fullest_bytes) else { return Ok(()) };
    let (top, width) = (peak.fullest_bytes.max(1) as f64, report.step.cycles.total().max(1));
    writeln!(out, "<h2>Memory alive over the step</h2>")?;
    writeln!(
        out,
        "<p>It peaks at <b>{}</b> on a tile, during {}.</p>",
        Bytes(peak.fullest_bytes as u64),
        escape(&peak.operation, Html)
    )?;
    writeln!(out, "<svg class=alive viewBox='0 0 1000 100' preserveAspectRatio=none shape-rendering=crispEdges>")?;
    let mut start = 0;
    for Moment { operation, end, fullest_bytes, mean_bytes } in moments {
        let [x, span] = [start, end - start].map(|cycles| 1000.0 * cycles as f64 / width as f64);
        write!(out, "<g><title>{}: {}</title>", escape(operation, Html), Bytes(*fullest_bytes as u64))?;
        let bars = [("fullest", 0, *fullest_bytes), ("mean", 0, *mean_bytes), ("over", limit, *fullest_bytes)];
        for (class, low, high) in bars.into_iter().filter(|(_, low, high)| low < high) {
            let [y, height] = [top - high as f64, (high - low) as f64].map(|bytes| 100.0 * bytes / top);
            write!(out, "<rect class={class} x='{x:.2}' y='{y:.1}' width='{span:.2}' height='{height:.1}'/>")?;
        }
        writeln!(out, "</g>")?;
        start = *end;
    }
    writeln!(
        out,
        "</svg><p class=quiet>From 0 to {:.3} ms<i class='key fullest'></i>fullest tile",
        report.step.milliseconds
    )?;
    writeln!(out, "<i class='key mean'></i>mean tile<i class='key over'></i>over the limit</p>")
}

fn bar(Cycles { sync, exchange, compute }: Cycles, longest: u64, out: &mut Formatter) -> fmt::Result {
    write!(out, "<td><div class=bar>")?;
    for (class, cycles) in [("sync", sync), ("exchange", exchange), ("compute", compute)] {
        write!(out, "<i class={class} style='width:{:.1}%'></i>", 100.0 * cycles as f64 / longest.max(1) as f64)?;
    }
    writeln!(out, "</div>")
}

fn memory(report: &Report, out: &mut Formatter) -> fmt::Result {
    let (limit, fullest) = (report.machine.tile_bytes(), report.fullest_tile);
    let peak = report.peak_bytes.get(fullest).copied().unwrap_or(0);
    writeln!(out, "<h2>Peak memory per tile</h2>")?;
    writeln!(
        out,
        "<p>Tile {fullest} is the fullest, with <b>{} of {}</b> ({:.1}%). The imbalance (this peak divided by the \
         mean peak) is <b>{:.2}</b>.</p>",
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
        writeln!(out, "<tr><td>{}<td class=number>{}", escape(&holding.tensor, Html), Bytes(holding.bytes as u64))?;
    }
    writeln!(out, "</table></div>")
}

fn operations(report: &Report, out: &mut Formatter) -> fmt::Result {
    let mut operations: Vec<_> = report.operations.iter().filter(|operation| operation.modelled).collect();
    operations.sort_by_key(|operation| Reverse(operation.cycles.total()));
    let (total, longest) = (report.cycles.total(), operations.first().map_or(0, |first| first.cycles.total()));
    let milliseconds = report.machine.milliseconds(total);
    writeln!(out, "<h2>Operations of the whole run</h2>")?;
    writeln!(out, "<p>An estimated <b>{} cycles</b>, or {milliseconds:.3} ms, in all.", Grouped(total))?;
    writeln!(out, "Exchanged bytes and cycles are means per call, and each bar shows the total of all calls.")?;
    writeln!(out, "The plan says into how many parts each axis of the work was split among the tiles.</p>")?;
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
        write!(out, "<tr><td>{}<small>{}</small><td>{}", escape(name, Html), escape(inputs, Html), escape(plan, Html))?;
        write!(out, "<td class=number>{}<td class=number>{}", Grouped(calls), Bytes(exchanged_bytes / calls))?;
        for cycles in [sync, exchange, compute] {
            write!(out, "<td class=number>{}", Grouped(cycles / calls))?;
        }
        bar(*cycles, longest, out)?;
    }
    writeln!(out, "</table></div>")
}

fn host_work(report: &Report, out: &mut Formatter) -> fmt::Result {
    let on_host = report.operations.iter().filter(|operation| !operation.modelled);
    let named: Vec<_> = on_host.map(|work| format!("{} ({})", escape(&work.name, Html), Grouped(work.calls))).collect();
    if named.is_empty() {
        return Ok(());
    }
    writeln!(out, "<h2>Not modelled</h2>")?;
    writeln!(
        out,
        "<p>The tiles have no program for these operations, so the host computed them. Their results use tile memory, \
         but no cycles are counted. The number of calls is in brackets.</p>"
    )?;
    writeln!(out, "<p class=quiet>{}</p>", named.join(", "))
}
