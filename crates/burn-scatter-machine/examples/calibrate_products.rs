//! Fits the rates of matrix products to a table of `target,dtype,groups,m,k,n,cycles` from poplibs' estimator.

mod fitting;
mod table;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use burn_scatter_machine::internal::{PRODUCT_RATES, PRODUCT_TERMS, priced_blockings};
use burn_scatter_machine::{Dtype, MachineSpec};
use fitting::{Rates, Sample, calibrate};

fn sample([target, dtype]: &[String; 2], [groups, m, k, n, measured]: [usize; 5]) -> Result<Sample<5>> {
    let machine = match &**target {
        "IpuModel1" => MachineSpec::GC2,
        "IpuModel2" => MachineSpec::GC200,
        other => other.parse()?,
    };
    let dtype = match &**dtype {
        "f16" => Dtype::F16,
        "f32" => Dtype::F32,
        other => bail!("dtype is `{other}`, not f16 or f32"),
    };
    Ok(Sample { plans: priced_blockings(&machine, [groups, m, k, n], dtype)?, measured, width: k })
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    ensure!(arguments.len() == 2, "usage: calibrate_products FILE.csv WIDTH, where WIDTH is the k to leave out");
    let unseen_width: usize = arguments[1].parse().context("WIDTH must be a whole number")?;
    let rows = table::read(Path::new(&arguments[0]), ["target", "dtype"], ["groups", "m", "k", "n", "cycles"])?;
    let samples = rows.iter().map(|row| sample(&row.words, row.numbers).with_context(|| format!("line {}", row.line)));
    let rates = Rates { names: PRODUCT_TERMS, first_guess: [1.0, 30.0, 1.0, 1.0, 1.0], built_in: PRODUCT_RATES };
    calibrate("matmul", &samples.collect::<Result<Vec<_>>>()?, unseen_width, rates, [10.0, 30.0])
}
