//! Whole training steps: on the tiles alone, from shapes alone, and on a machine that is too small.

use anyhow::Result;
use burn::nn::LinearConfig;
use burn::tensor::{Device, Int, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tile::{Machine, MachineSpec, OperationKind, Report, TileServer};
use burn_scatter_train::Model;
use libtest_mimic::Trial;

use super::trial;
use crate::support::lock_generators;
use crate::training::Training;

fn no_model_leaves_work_to_the_host() -> Result<()> {
    let tiles = TileServer::start(MachineSpec::GC200)?;
    for model in Model::ALL {
        tiles.begin_step();
        Training { model, on_graphs: false }.losses(2, None, &tiles.device())?;
        let report = tiles.report();
        assert_eq!(report.operations.iter().find(|operation| !operation.modelled), None, "{model:?}");
        assert!(report.step.kinds.iter().any(|total| total.kind == OperationKind::Product && total.cycles.compute > 0));
    }
    Ok(())
}

/// A layer that stores its messages, forward and backward.
fn step(device: &Device, [nodes, width, edges]: [usize; 3]) -> Result<()> {
    let (device, _turn) = (device.clone().autodiff(), lock_generators());
    let (layer, ends) = (LinearConfig::new(width, width).init(&device), Tensor::<1, Int>::zeros([edges], &device));
    let messages = index_select(layer.forward(Tensor::<2>::ones([nodes, width], &device)), 0, ends.clone())?.tanh();
    let _gradients = scatter_reduce(messages, 0, ends, nodes, Reduce::Mean)?.sum().backward();
    Ok(device.sync()?)
}

fn reported(machine: Machine, shape: [usize; 3]) -> Result<(Report, Result<()>)> {
    let tiles = TileServer::start(machine)?;
    let outcome = step(&tiles.device(), shape);
    Ok((tiles.report(), outcome))
}

fn a_plan_reports_what_computing_does() -> Result<()> {
    let (planned, outcome) = reported(Machine::new(MachineSpec::BOW).planning(), [500, 16, 4000])?;
    outcome?;
    let (computed, outcome) = reported(Machine::new(MachineSpec::BOW), [500, 16, 4000])?;
    assert_eq!((planned.cycles, planned.operations), (computed.cycles, computed.operations));
    assert_eq!(planned.peak_bytes, computed.peak_bytes);
    outcome
}

fn a_plan_has_no_floats_to_read() -> Result<()> {
    let tiles = TileServer::start(Machine::new(MachineSpec::BOW).planning())?;
    let x = Tensor::<1>::ones([3], &tiles.device());
    for error in [x.clone().cumprod(0).try_into_data().unwrap_err(), x.argmax(0).try_into_data().unwrap_err()] {
        assert!(error.to_string().contains("in planning mode it has only a shape"), "{error}");
    }
    Ok(())
}

fn the_advised_tiles_are_enough() -> Result<()> {
    let (small, shape) = (MachineSpec::custom(4, 64)?, [100, 32, 3000]);
    let (report, outcome) = reported(Machine::new(small).planning(), shape)?;
    outcome?;
    let advice = report.advice.expect("it does not fit");
    assert!(advice.shrink.ends_with("f32[3000, 32]"), "{advice:?}");
    let tiles = advice.tiles.expect("more tiles would do");
    assert!(reported(Machine::new(small.with_tiles(tiles * 2 / 3)?), shape)?.1.is_err(), "{tiles} are too many");
    reported(Machine::new(small.with_tiles(tiles)?), shape)?.1
}

pub fn trials() -> [Trial; 4] {
    named![
        no_model_leaves_work_to_the_host,
        a_plan_reports_what_computing_does,
        a_plan_has_no_floats_to_read,
        the_advised_tiles_are_enough
    ]
}
