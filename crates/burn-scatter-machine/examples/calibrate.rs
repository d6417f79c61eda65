//! Fits the rates of gathers and scatters to a table of `op,inputs,features,outputs,cycles` from a Bow.

mod fitting;
mod lookups;
mod table;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn_scatter_machine::MachineSpec;
use burn_scatter_machine::internal::{Terms, priced_splits, rates};
use fitting::{Rates, Sample, calibrate};
use table::Row;

const NAMES: [&str; 8] =
    ["launch", "lookup", "hit", "hit element", "input element", "output element", "merge launch", "merged element"];

fn listed(mut terms: Terms) -> [f64; 8] {
    terms.fields().map(|term| *term)
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    ensure!(arguments.len() == 2, "usage: calibrate FILE.csv WIDTH, where WIDTH is the feature width to leave out");
    let unseen_width: usize = arguments[1].parse().context("WIDTH must be a whole number")?;
    let rows = table::read(Path::new(&arguments[0]), ["op"], ["inputs", "features", "outputs", "cycles"])?;
    for (name, lookup) in lookups::OPERATIONS {
        let mut samples = Vec::new();
        for &Row { line, ref words, numbers: [inputs, width, outputs, measured] } in &rows {
            if lookups::named(&words[0], line)? == lookup {
                let splits = priced_splits(&MachineSpec::BOW, lookup, [inputs, width, outputs])
                    .with_context(|| format!("line {line}"))?;
                let plans = splits.into_iter().map(|(fabric, work)| (fabric, listed(work))).collect();
                samples.push(Sample { plans, measured, width });
            }
        }
        let first_guess = NAMES.map(|name| if name.ends_with("launch") { 1500.0 } else { 2.0 });
        let rates = Rates { names: NAMES, first_guess, built_in: listed(rates(lookup)) };
        if !samples.is_empty() {
            calibrate(name, &samples, unseen_width, rates, [10.0, 30.0])?;
        }
    }
    Ok(())
}
