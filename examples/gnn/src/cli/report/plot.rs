//! A run's curves and errors as SVG.

use anyhow::Result;
use burn_scatter_train::{Epoch, Run};
use poloto::build::{markers, plot};

/// The size of one of poloto's charts.
const WIDTH: usize = 800;
const HEIGHT: usize = 500;

type Series<'a> = (&'static str, &'a dyn Fn(&Epoch) -> Option<f64>);

/// The losses, and the validation score if there is any.
pub(super) fn charts(run: &Run) -> Result<Vec<String>> {
    let losses: [Series; 2] =
        [("training", &|epoch| Some(epoch.loss)), ("validation", &|epoch| Some(epoch.validation?.loss))];
    let mut charts = vec![chart(run, "loss", &losses)?];
    let score = |epoch: &Epoch| run.measure.of(&epoch.validation?);
    if run.history.curve.iter().any(|epoch| score(epoch).is_some()) {
        charts.push(chart(run, &run.measure.to_string(), &[("validation", &score)])?);
    }
    Ok(charts)
}

/// Those charts, one below the other.
pub fn curves(run: &Run) -> Result<String> {
    let charts = charts(run)?;
    let height = HEIGHT * charts.len();
    let placed = |(at, chart)| format!("<g transform=\"translate(0 {})\">\n{chart}</g>\n", at * HEIGHT);
    let charts: String = charts.iter().enumerate().map(placed).collect();
    Ok(format!("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\">\n{charts}</svg>\n"))
}

fn chart(run: &Run, quantity: &str, series: &[Series]) -> Result<String> {
    let lines = series.iter().filter_map(|&(name, value)| {
        let points = (1..).zip(&run.history.curve).map(|(number, epoch)| Some((number, value(epoch)?)));
        Some(plot(name).line(points.collect::<Option<Vec<(i128, f64)>>>()?.into_iter()))
    });
    let title = format!("{}, best at epoch {}", super::summary::name(run), run.history.best_epoch);
    let data = poloto::plots!(lines.collect::<Vec<_>>(), markers([0], [0.0]));
    let chart = poloto::frame_build().data(data).build_and_label((title, "epoch", quantity));
    Ok(chart.append_to(poloto::header().light_theme()).render_string()?)
}

/// Each prediction against its label, beside the line on which they would be equal.
pub(super) fn errors(pairs: &[[f64; 2]]) -> Result<String> {
    let labels = || pairs.iter().map(|pair| pair[0]);
    let equal = [labels().fold(f64::MAX, f64::min), labels().fold(f64::MIN, f64::max)].map(|label| [label; 2]);
    let data = poloto::plots!(plot("examples").scatter(pairs.iter()), plot("no error").line(equal.iter()));
    let chart = poloto::frame_build().data(data).build_and_label(("", "label", "prediction"));
    Ok(chart.append_to(poloto::header().light_theme()).render_string()?)
}
