//! The same input gives the same bits: on every run, and with 1, 2 and 8 threads.

use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use burn::nn::BatchNormConfig;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::dense::{Epilogue, activate, batch_norm, layer_norm, linear};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::Suite;
use crate::support::{MESSAGE_REDUCTIONS, REDUCTIONS, floats, ids, uneven};

const THREADS: &str = "RAYON_NUM_THREADS";

/// When set, a test runs once and writes its bits to this file.
pub const BITS_FILE: &str = "BURN_SCATTER_BITS_FILE";

pub fn add(suite: &mut Suite) {
    for reduce in REDUCTIONS {
        for [rows, width] in [[300_000, 1], [140_000, 4]] {
            let name = format!("determinism::scatter_{reduce:?}_of_width_{width}").to_lowercase();
            suite.test(name.clone(), move |target, device| {
                let index = Random::new(6).slots(rows, 1_000, 10);
                repeat(&name, target, device, [rows, width], |x, device| {
                    Ok(scatter_reduce(x, 0, ids(&index, device), 1_000, reduce)?)
                })
            });
        }
    }
    suite.test("determinism::softmax", |target, device| {
        let index = Random::new(6).slots(20_000, 1_000, 10);
        repeat("determinism::softmax", target, device, [20_000, 8], |x, device| {
            Ok(scatter_softmax(x, 0, ids(&index, device), 1_000)?)
        })
    });
    suite.test("determinism::dense_steps", |target, device| {
        let rows = if target == Target::Tile { 300 } else { 3_000 };
        repeat("determinism::dense_steps", target, device, [rows, 48], |x, device| {
            let (weight, gamma) = (x.clone().narrow(0, 0, 48), x.clone().narrow(0, 48, 1).flatten(0, 1));
            let x = linear(x, weight, Some(gamma.clone()), Epilogue::NONE)?;
            let x = batch_norm(x, &BatchNormConfig::new(48).init(&device.clone().autodiff()), Epilogue::RELU)?;
            let x = layer_norm(x, gamma, None, 1e-5, Epilogue::ELU)?;
            Ok(sparse_cross_entropy(x, ids(&Random::new(6).slots(rows, 48, 1), device))?.unsqueeze())
        })
    });
    suite.only(
        |target| target == Target::Flex,
        |suite| {
            suite.test("determinism::skipped_zeros", |target, device| {
                repeat("determinism::skipped_zeros", target, device, [1_500, 256], |x, _| {
                    let weight = x.clone().narrow(0, 0, 256);
                    Ok(linear(activate(x - 1.07, Epilogue::RELU)?, weight, None, Epilogue::NONE)?)
                })
            })
        },
    );
    suite.test("determinism::attention", |target, device| {
        let [senders, receivers] = [7, 8].map(|seed| Random::new(seed).slots(12_000, 500, 80));
        repeat("determinism::attention", target, device, [500, 16], |x, device| {
            let (edges, x) = (Edges::new(ids(&senders, device), ids(&receivers, device), 500)?, x.reshape([500, 2, 8]));
            let options = Attention::additive(x.clone().narrow(0, 0, 1).squeeze_dim(0), 0.2);
            Ok(edges.attend(x.clone(), x.clone(), x, options)?.flatten(1, 2))
        })
    });
    for reduce in MESSAGE_REDUCTIONS {
        let name = format!("determinism::propagate_{reduce:?}").to_lowercase();
        suite.test(name.clone(), move |target, device| {
            let [senders, receivers] = [7, 8].map(|seed| Random::new(seed).slots(20_000, 2_000, 40));
            repeat(&name, target, device, [2_000, 24], |x, device| {
                let edges = Edges::new(ids(&senders, device), ids(&receivers, device), 2_000)?;
                let weight: Tensor<1> = edges.edge_dot(x.clone(), x.clone())?;
                Ok(edges.propagate_weighted(x, weight, reduce)?)
            })
        });
    }
}

fn repeat(
    name: &str,
    target: Target,
    device: &Device,
    shape: [usize; 2],
    operation: impl Fn(Tensor<2>, &Device) -> Result<Tensor<2>> + Sync,
) -> Result<()> {
    let values = uneven(&mut Random::new(9), shape[0] * shape[1]);
    let bits = |device: &Device| {
        let x = floats(values.clone(), shape, DType::F32, &device.clone().autodiff()).require_grad();
        let out = operation(x.clone(), device)?;
        let gradient = x.grad(&(out.clone() * out.clone()).sum().backward()).expect("x is tracked");
        Ok([out, gradient].map(|tensor| tensor.into_data().as_bytes().to_vec()).concat())
    };
    if let Some(path) = env::var_os(BITS_FILE) {
        assert_eq!(rayon::current_num_threads().to_string(), env::var(THREADS)?);
        return Ok(fs::write(path, bits(device)?)?);
    }
    let with_threads = |threads| match target {
        Target::Flex | Target::Remote | Target::Tile => {
            in_another_process(&format!("{}::{name}", target.name()), threads)
        }
        _ => rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| target.run_on(device, bits)),
    };
    let first = with_threads(1)?;
    for threads in [2, 8] {
        assert!(with_threads(threads)? == first, "{threads} threads gave other bits than one");
    }
    Ok(())
}

/// Outside a pool, as in a server, kernels use helper threads, whose number is fixed for as long as the process lives.
/// NdArray runs the same kernels inside a pool.
fn in_another_process(test: &str, threads: usize) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("bits");
    let output = Command::new(env::current_exe()?)
        .args(["--exact", test])
        .env(THREADS, threads.to_string())
        .env(BITS_FILE, &path)
        .output()?;
    ensure!(output.status.success(), "with {threads} threads: {}", String::from_utf8_lossy(&output.stdout));
    Ok(fs::read(path)?)
}
