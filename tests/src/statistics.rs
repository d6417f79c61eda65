//! Calls the statistics over slots.

use anyhow::{Result, bail};
use burn::tensor::{Int, Tensor};
use burn_scatter::prelude::*;

use crate::arguments::with_rank;
use crate::tensors::Run;

pub fn call(run: &mut Run) -> Result<()> {
    with_rank!(D = run.rank("src")? => {
        let src: Tensor<D> = run.values("src")?;
        let out = match run.rank("index")? {
            1 if run.prepared => prepared(run, src)?,
            rank => with_rank!(I = rank => one_call(run, src, run.index::<I>("index")?)?),
        };
        run.out(out)
    })
}

fn one_call<const D: usize, const I: usize>(run: &Run, src: Tensor<D>, index: Tensor<I, Int>) -> Result<Tensor<D>> {
    let (case, dim, size) = (run.case, run.case.arg::<isize>("dim")?, run.case.arg("size")?);
    Ok(match case.op.as_str() {
        "scatter_softmax" if case.arg("log")? => scatter_log_softmax(src, dim, index, size),
        "scatter_softmax" => scatter_softmax(src, dim, index, size),
        "scatter_logsumexp" => scatter_logsumexp(src, dim, index, size),
        "scatter_var" => scatter_var(src, dim, index, size, case.arg("correction")?),
        _ => scatter_std(src, dim, index, size, case.arg("correction")?),
    }?)
}

fn prepared<const D: usize>(run: &Run, src: Tensor<D>) -> Result<Tensor<D>> {
    let (case, dim) = (run.case, run.case.arg::<isize>("dim")?);
    let segments = Segments::new(run.index("index")?, case.arg("size")?)?;
    Ok(match case.op.as_str() {
        "scatter_softmax" if case.arg("log")? => segments.log_softmax(src, dim),
        "scatter_softmax" => segments.softmax(src, dim),
        "scatter_logsumexp" => segments.logsumexp(src, dim),
        "scatter_var" => segments.var(src, dim, case.arg("correction")?),
        _ => segments.std(src, dim, case.arg("correction")?),
    }?)
}
