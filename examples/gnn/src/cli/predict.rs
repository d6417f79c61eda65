//! `gnn predict`.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use burn::tensor::Device;
use clap::Args;

use super::data::Data;
use super::source::Source;
use super::supervise::supervise;
use crate::saved::SavedModel;
use crate::session::BackendFlags;
use crate::train::{Prediction, predict};

#[derive(Args)]
pub struct Options {
    /// A file that `gnn train --save` wrote
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// A folder of the kind that the model was trained on, which needs no labels, or the name of its data set
    #[arg(long, value_name = "FOLDER")]
    data: Source,
    /// Where data sets with names are kept, and downloaded to if missing [default: in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    device: BackendFlags,
}

pub fn run(options: Options) -> Result<()> {
    let saved = SavedModel::read(&options.model)?;
    let mut data = Data::for_prediction(options.data.find(options.data_dir.as_deref())?, &saved.description)?;
    let (ids, class_names) = (std::mem::take(&mut data.ids), saved.description.class_names.clone());
    let items: Vec<_> = (0..ids.len() as u32).collect();

    let work = move |device: &Device, send: &dyn Fn(Vec<Prediction>)| {
        let (classifier, model) = (saved.classifier(device)?, saved.description.architecture.model);
        data.examples(model, device)?.batches(&items).try_for_each(|batch| predict(&classifier, &batch?).map(send))
    };
    // Nothing is printed until all is known, so that a failure leaves no table that looks whole.
    let mut predictions = Vec::new();
    supervise(&options.device, "batch", work, |batch| predictions.extend(batch))?;
    print_table(&ids, &class_names, &predictions).context("cannot write to standard output")
}

fn print_table(ids: &[String], class_names: &[String], predictions: &[Prediction]) -> Result<()> {
    let mut table = csv::Writer::from_writer(io::stdout().lock());
    table.write_record(["id", "label", "confidence"])?;
    for (id, prediction) in ids.iter().zip(predictions) {
        let confidence = format!("{:.4}", prediction.confidence());
        table.write_record([defused(id), defused(&class_names[prediction.class()]), confidence])?;
    }
    Ok(table.flush()?)
}

/// Puts an apostrophe before what a spreadsheet would run as a formula.
fn defused(cell: &str) -> String {
    let is_formula = |text: &str| {
        let is_number = text.trim().parse::<f64>().is_ok_and(f64::is_finite);
        let start = text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number
    };
    // In some locales a spreadsheet starts a new cell after any of these, whatever the quotes say.
    let pieces = cell.split_inclusive([';', '\t', '\r', '\n']);
    pieces.flat_map(|piece| [if is_formula(piece) { "'" } else { "" }, piece]).collect()
}

#[cfg(test)]
mod tests {
    use super::defused;

    #[test]
    fn formulas_are_defused_and_numbers_stay() {
        for formula in ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "-inf", "＝1"] {
            assert_eq!(defused(formula), format!("'{formula}"));
        }
        assert_eq!(defused("a;=1\t@b"), "a;'=1\t'@b");
        for plain in ["-1", "+2.5", "a=b", "ann@example.org", "a;b", ""] {
            assert_eq!(defused(plain), plain);
        }
    }
}
