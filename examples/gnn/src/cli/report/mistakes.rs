//! The part of the page that shows where a model is wrong.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use askama_escape::{Html, escape};
use burn_scatter_train::{Mistakes, Task};

use super::plot;
use super::summary::{Figure, Summary};

/// The most targets that are shown, and the most classes of each. The rarer classes share a row.
const MAX_TARGETS: usize = 24;
const MAX_CLASSES: usize = 20;

/// Of all runs and folds together.
pub fn sections(Summary { runs, task, targets }: &Summary, out: &mut String) -> Result<()> {
    if runs.iter().all(|run| run.test.is_none() || run.targets.is_empty()) {
        return Ok(());
    }
    let (heading, help) = match task {
        Task::Regress => ("Errors", "Each point is one example of the test set. At most 1,000 are shown."),
        Task::Link => (
            "Confusion matrix",
            "The test set has the held-out links and equally many pairs without a link. Rows are the truth, and \
             columns are the predictions. A pair is predicted as a link from a probability of 0.5 upwards.",
        ),
        _ => ("Confusion matrix", "Rows are the true classes in the test set, and columns are the predicted classes."),
    };
    let pooled = if runs.len() > 1 { " All runs and folds are combined." } else { "" };
    writeln!(out, "<h2>{heading}</h2>\n<p class=aside>{help}{pooled}</p>\n<div class=beside>")?;
    for (at, target) in targets.iter().enumerate().take(MAX_TARGETS) {
        let (mut counts, mut pairs) = (Vec::new(), Vec::new());
        for run in runs.iter().filter_map(|run| run.targets.get(at)) {
            match &run.mistakes {
                Mistakes::Confusions(own) => counts.extend(own),
                Mistakes::Errors(own) => pairs.extend(own.iter().take(1000usize.div_ceil(runs.len()))),
            }
        }
        writeln!(out, "<div><h3>{}</h3>", escape(&target.name, Html))?;
        match task {
            Task::Regress => errors(&pairs, out)?,
            Task::Link => confusions(&counts, &["no link".into(), "link".into()], out)?,
            _ => confusions(&counts, &target.class_names, out)?,
        }
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</div>")?;
    if targets.len() > MAX_TARGETS {
        writeln!(out, "<p class=aside>These are the first {MAX_TARGETS} of {} targets.</p>", targets.len())?;
    }
    Ok(())
}

fn confusions(counts: &[[usize; 3]], names: &[String], out: &mut String) -> Result<()> {
    let mut sizes = vec![0; names.len()];
    counts.iter().for_each(|&[label, _, count]| sizes[label] += count);
    let mut shown = Vec::from_iter(0..names.len());
    shown.sort_by_key(|&class| Reverse(sizes[class]));
    shown.truncate(MAX_CLASSES);
    shown.sort_unstable();
    let (place, mut cells) = (|class| shown.binary_search(&class).unwrap_or(shown.len()), BTreeMap::<_, usize>::new());
    counts
        .iter()
        .for_each(|&[label, predicted, count]| *cells.entry([place(label), place(predicted)]).or_default() += count);
    let others = (names.len() > shown.len()).then(|| format!("{} others", names.len() - shown.len()));
    let headings: Vec<_> = shown.iter().map(|&class| escape(&names[class], Html).to_string()).chain(others).collect();

    writeln!(out, "<div class=wide><table><tr><th><th>{}", headings.join("<th>"))?;
    for (row, heading) in headings.iter().enumerate() {
        let counts: Vec<_> =
            (0..headings.len()).map(|column| cells.get(&[row, column]).copied().unwrap_or(0)).collect();
        let total = counts.iter().sum::<usize>().max(1) as f64;
        write!(out, "<tr><th>{heading}")?;
        for (column, &count) in counts.iter().enumerate() {
            let (hue, lightness) = (if row == column { 215 } else { 25 }, 100.0 - 32.0 * (count as f64 / total).sqrt());
            write!(out, "<td style='background:hsl({hue} 80% {lightness:.0}%)'>{count}")?;
        }
    }
    Ok(writeln!(out, "</table></div>")?)
}

fn errors(pairs: &[[f64; 2]], out: &mut String) -> Result<()> {
    let mut sizes: Vec<_> = pairs.iter().map(|[label, prediction]| (label - prediction).abs()).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    let Some(last) = sizes.len().checked_sub(1) else { return Ok(()) };
    let [half, most, all] = [5, 9, 10].map(|tenths| Figure(sizes[last * tenths / 10]));
    Ok(writeln!(
        out,
        "{}<p>Half of these errors are within {half}, 90% within {most}, and all within {all}.</p>",
        plot::errors(pairs)?
    )?)
}
