//! The arguments that several families of operations take.

use anyhow::{Result, bail};
use burn_scatter::prelude::*;

use crate::tensors::Run;

/// Evaluates `$body` with `$D` as a constant.
macro_rules! with_rank {
    ($D:ident = $rank:expr => $body:expr) => { with_rank!($D = $rank => $body, 1 2 3 4 5 6) };
    ($D:ident = $rank:expr => $body:expr, $($value:literal)*) => {
        match $rank {
            $($value => {
                const $D: usize = $value;
                $body
            })*
            other => bail!("the runner has no rank {other} here"),
        }
    };
}
pub(crate) use with_rank;

pub fn reduction(run: &Run) -> Result<Reduce> {
    Ok(match run.case.arg::<String>("reduce")?.as_str() {
        "sum" => Reduce::Sum,
        "mean" => Reduce::Mean,
        "prod" => Reduce::Prod,
        "min" => Reduce::Min,
        "max" => Reduce::Max,
        "assign" => Reduce::Assign,
        other => bail!("unknown reduction `{other}`"),
    })
}

pub fn edges(run: &Run, senders: usize, receivers: usize) -> Result<Edges> {
    Ok(Edges::bipartite(run.index("senders")?, run.index("receivers")?, senders, receivers)?)
}
