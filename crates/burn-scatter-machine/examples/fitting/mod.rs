//! Fits rates to measured cycles. Shapes of one width, and every fourth of the others, are left out and test the fit.

use anyhow::{Result, ensure};

/// No work is free, though the measurements cannot tell some kinds apart.
const LEAST_RATE: f64 = 0.1;

pub struct Sample<const N: usize> {
    /// For each plan that could be chosen, the cycles that no rate changes, and the count for each rate.
    pub plans: Vec<(f64, [f64; N])>,
    pub measured: usize,
    pub width: usize,
}

impl<const N: usize> Sample<N> {
    /// The cycles of the plan that the planner would choose, over the measured ones.
    fn ratio(&self, rates: [f64; N]) -> f64 {
        let cycles =
            self.plans.iter().map(|(fixed, counts)| (0..N).fold(*fixed, |sum, at| sum + counts[at] * rates[at]));
        cycles.fold(f64::INFINITY, f64::min) / self.measured as f64
    }
}

/// The rates of one model.
pub struct Rates<'a, const N: usize> {
    pub names: [&'a str; N],
    /// Round numbers that know nothing of the measurements.
    pub first_guess: [f64; N],
    pub built_in: [f64; N],
}

/// A pattern search.
fn fit<const N: usize>(samples: &[&Sample<N>], mut best: [f64; N]) -> [f64; N] {
    let loss = |rates| samples.iter().map(|sample| sample.ratio(rates).ln().abs().powf(1.5)).sum::<f64>();
    let mut least = loss(best);
    for factor in [2.0, 1.4, 1.15, 1.05, 1.02] {
        let mut has_improved = true;
        while std::mem::take(&mut has_improved) {
            // One rate goes up and another down. Number `N` stands for none.
            for (up, down) in (0..=N).flat_map(|up| (0..=N).map(move |down| (up, down))) {
                let power = |at| i32::from(at == up) - i32::from(at == down);
                let tried = std::array::from_fn(|at| (best[at] * f64::powi(factor, power(at))).max(LEAST_RATE));
                let loss = loss(tried);
                if loss < least * 0.9999 {
                    (best, least, has_improved) = (tried, loss, true);
                }
            }
        }
    }
    best
}

/// Returns the median error, and the share of errors up to `near`, in percent.
fn print_errors<const N: usize>(name: &str, samples: &[&Sample<N>], rates: [f64; N], near: f64) -> [f64; 2] {
    let mut errors: Vec<_> = samples.iter().map(|sample| 100.0 * (sample.ratio(rates) - 1.0).abs()).collect();
    errors.sort_by(f64::total_cmp);
    let (median, within) = (errors[errors.len() / 2], errors.partition_point(|&error| error <= near));
    let within = 100.0 * within as f64 / errors.len() as f64;
    println!("  {name}: {} shapes, median error {median:.1}%, {within:.1}% within {near}%", errors.len());
    [median, within]
}

/// Prints the errors of rates that are fitted now, and of those that are built in. On the shapes left out, the
/// median must be at most `goal[0]` percent, and nine in ten within `goal[1]`.
pub fn calibrate<const N: usize>(
    name: &str,
    samples: &[Sample<N>],
    unseen_width: usize,
    rates: Rates<N>,
    goal: [f64; 2],
) -> Result<()> {
    ensure!(samples.iter().all(|sample| sample.measured > 0), "{name}: cycles must be at least 1");
    let (mut fitted, mut left_out) = (Vec::new(), Vec::new());
    for (at, sample) in samples.iter().enumerate() {
        if sample.width == unseen_width || at % 4 == 0 { &mut left_out } else { &mut fitted }.push(sample);
    }
    let of_unseen_width: Vec<_> = samples.iter().filter(|sample| sample.width == unseen_width).collect();
    ensure!(
        !fitted.is_empty() && !of_unseen_width.is_empty(),
        "{name} needs shapes of width {unseen_width}, and of others"
    );
    let mut is_accurate = true;
    for (origin, values) in [("fitted now", fit(&fitted, rates.first_guess)), ("built in", rates.built_in)] {
        let listed: Vec<_> = rates.names.iter().zip(values).map(|(name, rate)| format!("{name} {rate:.2}")).collect();
        println!("{name}, {origin}: {}", listed.join(", "));
        print_errors("fitted", &fitted, values, goal[1]);
        let [median, within] = print_errors("left out", &left_out, values, goal[1]);
        print_errors(&format!("of those, width {unseen_width}"), &of_unseen_width, values, goal[1]);
        is_accurate &= median <= goal[0] && within >= 90.0;
    }
    ensure!(
        is_accurate,
        "{name}: on shapes left out, the median error is above {}% or over a tenth are not within {}%",
        goal[0],
        goal[1]
    );
    Ok(())
}
