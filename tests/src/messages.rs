//! The operations with a row for each edge, attention, and periodic graphs.

use anyhow::{Result, bail};
use burn::tensor::Tensor;
use burn_scatter::prelude::*;

use crate::arguments::{edges, reduction};
use crate::tensors::Run;

pub fn call(run: &mut Run) -> Result<()> {
    let case = run.case;
    if case.op == "propagate_with" {
        let (x, edge): (Tensor<2>, _) = (run.values("x")?, run.values("edge")?);
        let combine = match case.arg::<String>("combine")?.as_str() {
            "add" => Combine::Add,
            "add_relu" => Combine::AddRelu,
            "mul" => Combine::Mul,
            other => bail!("unknown combination `{other}`"),
        };
        return run.out(edges(run, x.dims()[0], case.arg("size")?)?.propagate_with(
            x,
            edge,
            combine,
            reduction(run)?,
        )?);
    }
    let is_dot = case.op == "attend_dot";
    let key: Tensor<3> = run.values(if is_dot { "key" } else { "left" })?;
    let query: Tensor<3> = run.values(if is_dot { "query" } else { "right" })?;
    let edge = case.inputs.contains_key("edge").then(|| run.values("edge")).transpose()?;
    let edges = edges(run, key.dims()[0], query.dims()[0])?;
    if case.op == "additive_score" {
        let vector = run.values("vector")?;
        return run.out(edges.additive_score(key, query, vector, case.arg("slope")?, edge)?);
    }
    let value = match is_dot {
        true => run.values("value")?,
        // Burn would add the two gradients in the half type, and hide how each was rounded.
        false if run.dtype.size() == 2 => run.values("left")?,
        false => key.clone(),
    };
    let options = match is_dot {
        true => Attention::dot(case.arg("scale")?),
        false => Attention::additive(run.values("vector")?, case.arg("slope")?),
    };
    run.out(edges.attend(query, key, value, edge.into_iter().fold(options, Attention::with_edge_rows))?)
}

pub fn periodic_sums(run: &mut Run) -> Result<()> {
    let (x, cell): (Tensor<2>, Tensor<2>) = (run.values("x")?, run.values("cell")?);
    let cells = Cells::from(cell).periodic_along(run.case.arg("periodic")?);
    let graph = periodic_radius_graph(x.clone(), cells.clone(), run.case.arg("r")?)?;
    let ways = graph.displacements(x, cells)?;
    let squares: Tensor<1> = (ways.clone() * ways).sum_dim(1).squeeze_dim(1);
    run.record("count", graph.edges.receivers().counts())?;
    run.out(graph.edges.receivers().reduce(squares, 0, Reduce::Sum)?)
}
