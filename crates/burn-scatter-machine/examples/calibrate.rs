//! Fits the constants of the cost model to a table of `op,inputs,features,outputs,cycles` from a Bow.
//!
//! Rows of one feature width, and every fourth of the others, are left out of the fit and test it.

mod table;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn_scatter_machine::MachineSpec;
use burn_scatter_machine::internal::{Terms, priced_splits, rates};
use table::{OPERATIONS, Row};

/// No work is free, though the measurements cannot tell some kinds apart.
const LEAST_RATE: f64 = 0.1;

struct Sample {
    splits: Vec<(f64, Terms)>,
    measured: f64,
    width: usize,
}

impl Sample {
    /// The cycles of the split that the planner would choose, over the measured ones.
    fn ratio(&self, rates: Terms) -> f64 {
        let cycles = self.splits.iter().map(|(fabric, work)| fabric + work.priced(rates));
        cycles.fold(f64::INFINITY, f64::min) / self.measured
    }
}

/// A pattern search, from rates that know nothing of the measurements.
fn fit(samples: &[&Sample]) -> Terms {
    let loss = |rates| samples.iter().map(|sample| sample.ratio(rates).ln().abs().powf(1.5)).sum::<f64>();
    let mut best = Terms::default();
    best.fields().into_iter().for_each(|rate| *rate = 2.0);
    (best.launch, best.merge_launch) = (1500.0, 1500.0);
    let mut least = loss(best);
    let count = best.fields().len();
    for factor in [2.0, 1.4, 1.15, 1.05, 1.02] {
        let mut has_improved = true;
        while std::mem::take(&mut has_improved) {
            // One rate goes up and another down. Number `count` stands for none.
            for (up, down) in (0..=count).flat_map(|up| (0..=count).map(move |down| (up, down))) {
                let mut tried = best;
                for (at, rate) in tried.fields().into_iter().enumerate() {
                    *rate = (*rate * f64::powi(factor, i32::from(at == up) - i32::from(at == down))).max(LEAST_RATE);
                }
                let loss = loss(tried);
                if loss < least * 0.9999 {
                    (best, least, has_improved) = (tried, loss, true);
                }
            }
        }
    }
    best
}

/// Returns whether the median error is at most 10%, and nine in ten are within 30%.
fn print_errors(name: &str, samples: &[&Sample], rates: Terms) -> bool {
    let mut errors: Vec<_> = samples.iter().map(|sample| 100.0 * (sample.ratio(rates) - 1.0).abs()).collect();
    errors.sort_by(f64::total_cmp);
    errors.get(errors.len() / 2).is_none_or(|&median| {
        let close = 100.0 * errors.partition_point(|&error| error <= 30.0) as f64 / errors.len() as f64;
        println!("  {name}: {} shapes, median error {median:.1}%, {close:.1}% within 30%", errors.len());
        median <= 10.0 && close >= 90.0
    })
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    ensure!(arguments.len() == 2, "usage: calibrate FILE.csv WIDTH, where WIDTH is the feature width to leave out");
    let unseen_width: usize = arguments[1].parse().context("WIDTH must be a whole number")?;
    let rows = table::read(Path::new(&arguments[0]), ["inputs", "features", "outputs", "cycles"])?;
    let mut is_accurate = true;
    for (name, lookup) in OPERATIONS {
        let sample = |&Row { line, numbers: [inputs, width, outputs, cycles], .. }: &Row<4>| -> Result<Sample> {
            ensure!(cycles > 0, "line {line}: cycles must be at least 1");
            let splits = priced_splits(&MachineSpec::BOW, lookup, [inputs, width, outputs]);
            Ok(Sample { splits: splits.with_context(|| format!("line {line}"))?, measured: cycles as f64, width })
        };
        let samples = rows.iter().filter(|row| row.operation.1 == lookup).map(sample).collect::<Result<Vec<_>>>()?;
        let (mut fitted, mut left_out) = (Vec::new(), Vec::new());
        for (at, sample) in samples.iter().enumerate() {
            if sample.width == unseen_width || at % 4 == 0 { &mut left_out } else { &mut fitted }.push(sample);
        }
        let of_unseen_width: Vec<_> = samples.iter().filter(|sample| sample.width == unseen_width).collect();
        for (origin, rates) in [("fitted now", fit(&fitted)), ("built in", rates(lookup))] {
            println!("{name}, {origin}: {rates:.2?}");
            print_errors("fitted", &fitted, rates);
            is_accurate &= print_errors("left out", &left_out, rates);
            print_errors(&format!("of those, width {unseen_width}"), &of_unseen_width, rates);
        }
    }
    ensure!(is_accurate, "on shapes left out, the median error is above 10% or over a tenth are not within 30%");
    Ok(())
}
