//! The same input gives the same bits: on every run, and with 1, 2 and 8 threads.

use anyhow::Result;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::Suite;
use crate::support::{MESSAGE_REDUCTIONS, REDUCTIONS, floats, ids, uneven};

pub fn add(suite: &mut Suite) {
    for reduce in REDUCTIONS {
        for [rows, width] in [[300_000, 1], [140_000, 4]] {
            let name = format!("determinism::scatter_{reduce:?}_of_width_{width}").to_lowercase();
            suite.test(name, move |target, device| {
                let index = Random(6).slots(rows, 1_000, 10);
                repeat(target, device, [rows, width], |x, device| {
                    Ok(scatter_reduce(x, 0, ids(&index, device), 1_000, reduce)?)
                })
            });
        }
    }
    suite.test("determinism::softmax", |target, device| {
        let index = Random(6).slots(20_000, 1_000, 10);
        repeat(target, device, [20_000, 8], |x, device| Ok(scatter_softmax(x, 0, ids(&index, device), 1_000)?))
    });
    for reduce in MESSAGE_REDUCTIONS {
        suite.test(format!("determinism::propagate_{reduce:?}").to_lowercase(), move |target, device| {
            let [senders, receivers] = [7, 8].map(|seed| Random(seed).slots(20_000, 2_000, 40));
            repeat(target, device, [2_000, 24], |x, device| {
                let edges = Edges::new(ids(&senders, device), ids(&receivers, device), 2_000)?;
                let weight: Tensor<1> = edges.edge_dot(x.clone(), x.clone())?;
                Ok(edges.propagate_weighted(x, weight, reduce)?)
            })
        });
    }
}

fn repeat(
    target: Target,
    device: &Device,
    shape: [usize; 2],
    operation: impl Fn(Tensor<2>, &Device) -> Result<Tensor<2>> + Sync,
) -> Result<()> {
    let values = uneven(&mut Random(9), shape[0] * shape[1]);
    let bits = |device: &Device| {
        let x = floats(values.clone(), shape, DType::F32, &device.clone().autodiff()).require_grad();
        let out = operation(x.clone(), device)?;
        let gradient = x.grad(&(out.clone() * out.clone()).sum().backward()).expect("x is tracked");
        Ok([out, gradient].map(|tensor| tensor.into_data().as_bytes().to_vec()))
    };
    let with_threads =
        |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| target.run_on(device, bits));
    let first = with_threads(1)?;
    for threads in [2, 8] {
        assert!(with_threads(threads)? == first, "{threads} threads gave other bits than one");
    }
    Ok(())
}
