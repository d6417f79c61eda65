//! The kernels under other tunings than the adapter's own. A process has one tuning, so each gets its own.

use std::process::{Command, Output};
use std::{env, fs};

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter::knn;
use burn_scatter_tests::Target;

use super::counts::{gpu, within};
use super::launches::lattice;
use crate::determinism::BITS_FILE;
use crate::support::read;
use crate::{Suite, tests};

const TUNING: &str = "BURN_SCATTER_TUNING";

/// Launches cannot be counted if there is a reason in `uncounted`.
pub fn add(suite: &mut Suite, uncounted: Option<&'static str>) {
    tests!(
        suite,
        subgroups_change_no_bit,
        batches_change_no_bit,
        other_launch_shapes_give_the_same_results,
        a_wrong_setting_is_named
    );
    suite.unless(uncounted, |suite| tests!(suite, without_a_limit_on_loops_a_search_is_not_cut));
}

fn command(tuning: &str, test: &str) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["--exact", &format!("wgpu::{test}")]).env(TUNING, tuning);
    Ok(command)
}

fn check_passed(output: Output) -> Result<()> {
    let report = String::from_utf8_lossy(&output.stdout);
    ensure!(report.contains("ok. 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn check_same_bits(test: &str, tunings: [String; 2]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [first, second] = tunings.map(|tuning| {
        let path = folder.path().join(&tuning);
        check_passed(command(&tuning, test)?.env(BITS_FILE, &path).env("RAYON_NUM_THREADS", "1").output()?)?;
        anyhow::Ok(fs::read(path)?)
    });
    assert!(first? == second?, "{test}");
    Ok(())
}

/// Mesa's software adapter has subgroups, though CubeCL does not report them.
fn subgroups_change_no_bit(_: Target, _: &Device) -> Result<()> {
    let tunings = ["on", "off"].map(|subgroups| format!("subgroup_rows=1,vector=1,subgroups={subgroups}"));
    ["determinism::attention", "determinism::propagate_sum"]
        .iter()
        .try_for_each(|test| check_same_bits(test, tunings.clone()))
}

fn batches_change_no_bit(_: Target, _: &Device) -> Result<()> {
    check_same_bits("determinism::scatter_sum_of_width_4", [1, 8].map(|batch| format!("batch={batch}")))
}

fn other_launch_shapes_give_the_same_results(_: Target, _: &Device) -> Result<()> {
    for tuning in ["workgroup=64,vector=2,subgroup_rows=2,subgroups=on", "workgroup=128,subgroup_rows=32"] {
        for shape in ["additive_of_features::4_heads_of_8", "dot::1_heads_of_1100"] {
            check_passed(command(tuning, &format!("messages::attention::{shape}"))?.output()?)?;
        }
    }
    Ok(())
}

/// The worst case of this search would pass a software adapter's limit, and these points stay within it.
fn without_a_limit_on_loops_a_search_is_not_cut(_: Target, _: &Device) -> Result<()> {
    if env::var(TUNING).as_deref() != Ok("loop_limit=off") {
        return check_passed(
            command("loop_limit=off", "tunings::without_a_limit_on_loops_a_search_is_not_cut")?.output()?,
        );
    }
    let inputs = |device: &Device| [(1, 2), (2, 300)].map(|(seed, rows)| lattice(seed, [rows, 2_000], device).sign());
    let ([queries, points], [x, y]) = (inputs(&gpu()?), inputs(&Device::flex()));
    // Two check the points, and one transposes the queries.
    let found = within(1 + 3, 2, || Ok(knn(queries, points, 32)?.index()))?;
    assert_eq!(read(found), read(knn(x, y, 32)?.index()));
    Ok(())
}

fn a_wrong_setting_is_named(_: Target, _: &Device) -> Result<()> {
    let output = command("workgroup=100", "determinism::softmax")?.output()?;
    assert!(String::from_utf8_lossy(&output.stderr).contains("BURN_SCATTER_TUNING has `workgroup=100`; expected"));
    assert!(!output.status.success());
    Ok(())
}
