//! Prints a table of `nodes,features,edges` with the cycles that a SchNet block's forward pass should take on a Bow.
//!
//! With a width as a second argument, it fits the element-wise rates to the table's own `cycles` instead.

#[path = "../../burn-scatter-machine/examples/fitting/mod.rs"]
mod fitting;
#[path = "../../burn-scatter-machine/examples/table/mod.rs"]
mod table;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use burn::module::Module;
use burn::tensor::{Int, Tensor};
use burn_scatter::Edges;
use burn_scatter_gnn::SchNetBlockConfig;
use burn_scatter_machine::internal::Class;
use burn_scatter_tile::{Machine, MachineSpec, Report, TileServer};
use fitting::{Rates, Sample, calibrate};
use table::Row;

const GAUSSIANS: usize = 50;

/// The report, whose step is the forward pass alone.
fn plan(tiles: &TileServer, [nodes, features, edges]: [usize; 3]) -> Result<Report> {
    ensure!(nodes > 0 && features > 0 && edges > 0, "nodes, features and edges must be at least 1");
    let floats = [nodes, edges, features].map(|rows| rows as f64 * features.max(GAUSSIANS) as f64);
    let room = (tiles.spec().tiles() * tiles.spec().tile_bytes() / size_of::<f32>()) as f64;
    ensure!(floats.iter().all(|&len| len <= room), "the block does not fit: a tensor is larger than the machine");

    let device = tiles.device();
    let block = SchNetBlockConfig::new(features, GAUSSIANS, features, 1.0).init(&device).no_grad();
    // No program depends on an index's values.
    let ends = || Tensor::<1, Int>::zeros([edges], &device);
    let graph = Edges::new(ends(), ends(), nodes)?;
    let x = Tensor::<2>::zeros([nodes, features], &device);
    let (distances, gaussians) = (Tensor::zeros([edges], &device), Tensor::zeros([edges, GAUSSIANS], &device));
    // The first pass makes the weights and sorts the edges.
    let forward = || block.forward(x.clone(), &graph, distances.clone(), gaussians.clone());
    let first = forward();
    device.sync()?;
    drop(first);
    tiles.begin_step();
    let _out = forward();
    tiles.end_step();
    device.sync()?;
    let report = tiles.report();
    if let Some(overflow) = &report.overflow {
        bail!("the block does not fit: {overflow}");
    }
    ensure!(report.step.not_modelled == 0.0, "some of the block's operations are not modelled");
    Ok(report)
}

fn planning_bow() -> Result<TileServer> {
    Ok(TileServer::start(Machine::new(MachineSpec::BOW).planning())?)
}

fn predict(path: &Path) -> Result<()> {
    let (rows, tiles) = (table::read(path, [], ["nodes", "features", "edges"])?, planning_bow()?);
    let mut text = "nodes,features,edges,cycles\n".to_owned();
    for Row { line, words: [], numbers: shape @ [nodes, features, edges] } in rows {
        let report = plan(&tiles, shape).with_context(|| format!("{}: line {line}", path.display()))?;
        text += &format!("{nodes},{features},{edges},{}\n", report.step.cycles.total());
    }
    io::stdout().write_all(text.as_bytes()).context("cannot write to standard output")
}

/// No plan depends on these rates, so a block's cycles are linear in them.
fn fit(path: &Path, unseen_width: usize) -> Result<()> {
    let (tiles, mut samples) = (planning_bow()?, Vec::new());
    let built_in = [Class::Scalar.rate(), Class::Routine.rate()];
    for Row { line, words: [], numbers: [nodes, width, edges, measured] } in
        table::read(path, [], ["nodes", "features", "edges", "cycles"])?
    {
        let step = plan(&tiles, [nodes, width, edges]).with_context(|| format!("line {line}"))?.step;
        let [_, counts @ ..] = step.elementwise_work;
        let priced: f64 = counts.iter().zip(built_in).map(|(count, rate)| count * rate).sum();
        samples.push(Sample { plans: vec![(step.cycles.total() as f64 - priced, counts)], measured, width });
    }
    let rates = Rates { names: ["scalar", "routine"], first_guess: [2.0, 1000.0], built_in };
    calibrate("schnet_block", &samples, unseen_width, rates, [10.0, 25.0])
}

fn run() -> Result<()> {
    match &std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>()[..] {
        [path] => predict(path),
        [path, width] => fit(path, width.to_string_lossy().parse().context("WIDTH must be a whole number")?),
        _ => bail!("usage: schnet_block FILE.csv [WIDTH], with the columns nodes,features,edges"),
    }
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
