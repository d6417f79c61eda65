//! A GCN follows the same loss curve on every backend.

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::tensor::Device;
use burn_scatter_tests::Target;
use gnn::train::loss_curve;

use crate::support::lock_generators;
use crate::{Suite, tests};

const EPOCHS: usize = 30;

pub fn add(suite: &mut Suite) {
    tests!(suite, gcn_follows_the_curve_of_flex);
}

fn gcn_follows_the_curve_of_flex(_: Target, device: &Device) -> Result<()> {
    let _turn = lock_generators();
    let data = burn_scatter_data::karate_club();
    let (actual, expected) = (loss_curve(&data, device, EPOCHS)?, loss_curve(&data, &Device::flex(), EPOCHS)?);
    assert!(expected[EPOCHS - 1] < expected[0] / 2.0, "the loss should fall: {expected:?}");
    assert_abs_diff_eq!(actual[..], expected[..], epsilon = 1e-4);
    Ok(())
}
