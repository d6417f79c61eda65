//! Calls the public function that a case names.

use anyhow::{Result, bail};
use burn::tensor::{Float, Int, Tensor};
use burn_scatter::prelude::*;

use crate::arguments::{edges, reduction, with_rank};
use crate::tensors::{Kind, Run};

pub fn call(run: &mut Run) -> Result<()> {
    match run.case.op.as_str() {
        "scatter_reduce" | "scatter_arg" | "index_add" | "index_select" => {
            with_rank!(D = run.rank("src")? => match run.dtype.is_float() {
                true => indexed::<D, Float>(run),
                false => indexed::<D, Int>(run),
            })
        }
        "propagate" => with_rank!(D = run.rank("x")? => propagate::<D>(run), 1 2 3 4),
        "edge_dot" => with_rank!(D = run.rank("x")? => edge_dot::<D, { D - 1 }>(run), 2 3 4),
        "propagate_with" | "additive_score" | "attend_dot" | "attend_additive" => crate::messages::call(run),
        "periodic_sums" => crate::messages::periodic_sums(run),
        "update_scalar_in_rows" => labelled(run, update_scalar_in_rows),
        "select_scalar_from_rows" => labelled(run, select_scalar_from_rows),
        "sparse_cross_entropy" => labelled(run, sparse_cross_entropy),
        "nearest" | "knn" | "knn_cosine" | "radius" | "knn_graph" | "farthest_points" => crate::searches::call(run),
        "scatter_softmax" | "scatter_logsumexp" | "scatter_var" | "scatter_std" => crate::statistics::call(run),
        "accumulate" | "accumulator_scale" | "accumulator_zero" | "sparse_accumulate" | "optimize" => {
            crate::updates::call(run)
        }
        other => bail!("unknown op `{other}`"),
    }
}

/// The arguments of the scatter family, but for the index.
struct Indexed<const D: usize, K: Kind> {
    src: Tensor<D, K>,
    base: Option<Tensor<D, K>>,
    dim: isize,
    size: usize,
    role: Base,
}

fn indexed<const D: usize, K: Kind>(run: &mut Run) -> Result<()> {
    let case = run.case;
    let dim: isize = case.arg("dim")?;
    let table = case.inputs.get(if case.op == "index_select" { "src" } else { "base" });
    let size = match table {
        Some(table) => table.shape[dim.rem_euclid(table.shape.len() as isize) as usize],
        None => case.arg("size")?,
    };
    let given = Indexed::<D, K> {
        src: run.values("src")?,
        base: case.inputs.contains_key("base").then(|| run.values("base")).transpose()?,
        dim,
        size,
        role: if case.arg("include_base").unwrap_or(true) { Base::Include } else { Base::Exclude },
    };
    // Only `index_add` takes negative indices, and only in one call.
    let wraps = case.op == "index_add" && case.input("index")?.data.iter().any(|value| value.int() < 0);
    match run.rank("index")? {
        1 if run.prepared && !wraps => prepared(run, given),
        rank => with_rank!(I = rank => one_call::<D, I, K>(run, given)),
    }
}

fn one_call<const D: usize, const I: usize, K: Kind>(run: &mut Run, given: Indexed<D, K>) -> Result<()> {
    let Indexed { src, base, dim, size, role } = given;
    let out = match (run.case.op.as_str(), base) {
        ("index_select", _) => index_select(src, dim, run.index("index")?)?,
        ("index_add", Some(base)) => index_add(base, dim, run.index("index")?, src, run.case.arg("alpha")?)?,
        ("scatter_arg", _) => {
            let (out, arg) = scatter_arg(src, dim, run.index::<I>("index")?, size, extremum(run)?)?;
            run.record("arg", arg)?;
            out
        }
        (_, Some(base)) => scatter_reduce_into(base, dim, run.index::<I>("index")?, src, reduction(run)?, role)?,
        (_, None) => scatter_reduce(src, dim, run.index::<I>("index")?, size, reduction(run)?)?,
    };
    run.out(out)
}

fn prepared<const D: usize, K: Kind>(run: &mut Run, given: Indexed<D, K>) -> Result<()> {
    let Indexed { src, base, dim, size, role } = given;
    let segments = Segments::new(run.index("index")?, size)?;
    let out = match (run.case.op.as_str(), base) {
        ("index_select", _) => segments.select(src, dim)?,
        ("index_add", Some(base)) => segments.add(base, dim, src, run.case.arg("alpha")?)?,
        ("scatter_arg", _) => {
            let (out, arg) = segments.arg(src, dim, extremum(run)?)?;
            run.record("arg", arg)?;
            out
        }
        (_, Some(base)) => segments.reduce_into(base, dim, src, reduction(run)?, role)?,
        (_, None) => segments.reduce(src, dim, reduction(run)?)?,
    };
    run.out(out)
}

fn extremum(run: &Run) -> Result<Extremum> {
    Ok(match reduction(run)? {
        Reduce::Min => Extremum::Min,
        Reduce::Max => Extremum::Max,
        other => bail!("{other:?} has no winner"),
    })
}

fn propagate<const D: usize>(run: &mut Run) -> Result<()> {
    let x: Tensor<D> = run.values("x")?;
    let (edges, reduce) = (edges(run, x.dims()[0], run.case.arg("size")?)?, reduction(run)?);
    let out = match run.rank("weight") {
        Ok(rank) => with_rank!(W = rank => edges.propagate_weighted::<D, W>(x, run.values("weight")?, reduce)?, 1 2 3),
        Err(_) => edges.propagate(x, reduce)?,
    };
    run.out(out)
}

fn edge_dot<const D: usize, const O: usize>(run: &mut Run) -> Result<()> {
    let (x, y): (Tensor<D>, Tensor<D>) = (run.values("x")?, run.values("y")?);
    let out: Tensor<O> = edges(run, x.dims()[0], y.dims()[0])?.edge_dot(x, y)?;
    run.out(out)
}

fn labelled<const D: usize>(
    run: &mut Run,
    operation: fn(Tensor<2>, Tensor<1, Int>) -> burn_scatter::Result<Tensor<D>>,
) -> Result<()> {
    let out = operation(run.values("x")?, run.index("labels")?)?;
    run.out(out)
}
