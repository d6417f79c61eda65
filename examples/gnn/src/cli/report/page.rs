//! The whole of a training on one page, which needs no other file and has no script.

use std::fmt::Write;

use anyhow::Result;
use askama_escape::{Html, escape};
use burn_scatter_data::{Dataset, NodeSet};
use burn_scatter_train::Measure;

use super::summary::{Figure, Summary, Whose, described, name};
use super::{mistakes, plot};

pub struct Page<'a> {
    pub summary: &'a Summary<'a>,
    /// The position of the run whose model is kept.
    pub kept: usize,
    /// What [`sizes`] said of the data.
    pub sizes: &'a str,
    /// The lines that were printed before training or during it, and those after it.
    pub remarks: &'a [String],
    pub verdicts: &'a [String],
    /// The sections of a simulated machine.
    pub tiles: Option<String>,
}

impl Page<'_> {
    pub fn to_html(&self) -> Result<String> {
        let (mut out, title) = (String::new(), escape(&title(), Html).to_string());
        write!(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>{title}</title>\n")?;
        writeln!(
            out,
            "<meta name=viewport content='width=device-width'>\n<style>\n{}</style>",
            include_str!("page.css")
        )?;
        writeln!(out, "<h1>{title}</h1>")?;
        for choice in self.remarks.iter().filter_map(|line| line.strip_prefix("chosen from the data: ")) {
            writeln!(out, "<p class=aside>Chosen from the data: <code>{}</code></p>", escape(choice, Html))?;
        }
        self.scores(&mut out)?;
        self.columns(&mut out)?;

        let run = &self.summary.runs[self.kept];
        writeln!(
            out,
            "<h2>Training</h2>\n<div class=beside><div>{}</div></div>",
            plot::charts(run)?.join("</div><div>")
        )?;
        mistakes::sections(self.summary, &mut out)?;
        if let Some(sections) = &self.tiles {
            write!(out, "<h2>On the simulated tile machine</h2>\n{sections}")?;
        }
        Ok(out)
    }

    fn scores(&self, out: &mut String) -> Result<()> {
        let Summary { runs, targets, .. } = self.summary;
        writeln!(out, "<h2>Scores on the test set</h2>")?;
        if runs.iter().all(|run| run.test.is_none()) {
            writeln!(out, "<p>There is no test set.</p>")?;
        } else {
            let baselines =
                self.summary.baselines().map(|(name, whose)| (format!("baseline: {}", described(name)), whose));
            let rows = [("the model".into(), Whose::Ours)].into_iter().chain(baselines);
            self.table(rows.chain([(self.summary.trivial_predictor(), Whose::Trivial)]), out)?;
            let over = match runs.len() {
                1 => format!("from the run with {}", name(&runs[0])),
                count => format!(
                    "means over {count} {}, ± the standard deviation",
                    if runs[0].fold.is_some() { "folds" } else { "runs" }
                ),
            };
            let epoch = match runs[0].history.validation() {
                Some(_) => format!("The best epoch was chosen by {} on the validation set", runs[0].measure),
                None => "There is no validation set, so the last epoch was tested".into(),
            };
            writeln!(out, "<p class=aside>The scores are {over}. {epoch}.</p>")?;
        }
        self.verdicts.iter().try_for_each(|line| remark(line, out))?;
        if targets.len() > 1 {
            writeln!(out, "<h2>Scores for each target</h2>")?;
            self.table(targets.iter().enumerate().map(|(at, target)| (target.name.clone(), Whose::Target(at))), out)?;
        }
        Ok(())
    }

    fn table<'a>(&self, rows: impl Iterator<Item = (String, Whose<'a>)>, out: &mut String) -> Result<()> {
        let measures: Vec<_> =
            Measure::ALL.into_iter().filter(|&it| self.summary.mean(Whose::Ours, it).is_some()).collect();
        write!(out, "<div class=wide><table><tr><th>")?;
        measures.iter().try_for_each(|measure| write!(out, "<th>{measure}"))?;
        for (name, whose) in rows {
            let is_ours = matches!(whose, Whose::Ours);
            write!(out, "\n<tr{}><th>{}", if is_ours { " class=ours" } else { "" }, escape(&name, Html))?;
            for &measure in &measures {
                write!(out, "<td>")?;
                self.summary.mean(whose, measure).into_iter().try_for_each(|mean| write!(out, "{}", Figure(mean)))?;
                let deviation = self.summary.deviation(measure).filter(|_| is_ours && self.summary.runs.len() > 1);
                deviation.into_iter().try_for_each(|deviation| write!(out, " ± {}", Figure(deviation)))?;
            }
        }
        Ok(writeln!(out, "</table></div>")?)
    }

    fn columns(&self, out: &mut String) -> Result<()> {
        writeln!(out, "<h2>How the data was read</h2>\n<p>{}</p>\n<ul>", escape(self.sizes, Html))?;
        for line in self.remarks.iter().filter_map(|line| line.strip_prefix("read: ")) {
            writeln!(out, "<li>{}", escape(line, Html))?;
        }
        writeln!(out, "</ul>")?;
        self.remarks.iter().try_for_each(|line| remark(line, out))
    }
}

/// A line that is a warning or a note.
fn remark(line: &str, out: &mut String) -> Result<()> {
    if let Some((kind @ ("warning" | "note"), text)) = line.split_once(": ") {
        writeln!(out, "<p class={kind}><b>{kind}:</b> {}</p>", escape(text, Html))?;
    }
    Ok(())
}

/// The command line, without the server's secret.
pub fn title() -> String {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let is_secret = |at: usize| arguments[at].starts_with("--token") || (at > 0 && arguments[at - 1] == "--token");
    (0..arguments.len()).filter(|&at| !is_secret(at)).fold("gnn".to_owned(), |title, at| title + " " + &arguments[at])
}

/// How large the data is, as a sentence.
pub fn sizes(set: &Dataset) -> String {
    let kind = |nodes: &NodeSet| {
        let name =
            if set.graph.node_sets().len() > 1 { format!(" of the kind {:?}", nodes.name()) } else { String::new() };
        format!("{} nodes{name} with {} features", nodes.count(), nodes.features().width())
    };
    let graphs = set.graphs().map_or_else(String::new, |all| format!("{} graphs with ", all.len()));
    let features =
        set.graph.edge_sets().first().and_then(|edges| edges.features()).map_or(0, |features| features.width());
    let (kinds, edges) = (Vec::from_iter(set.graph.node_sets().iter().map(kind)).join(", "), set.graph.num_edges());
    format!(
        "The data has {graphs}{kinds}, and {edges} edges with {features} features. An undirected edge counts as two."
    )
}
