//! `knn` among uniform points in three dimensions, on wgpu.

use std::time::Instant;

use anyhow::{Result, ensure};
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter::knn;
use gnn::backend::Backend;

use crate::random::Draws;

const POINTS: usize = 100_000;
const NEIGHBORS: usize = 16;
const CALLS: usize = 3;

/// Prints the time for `scale` times the points and queries.
pub fn measure(scale: usize) -> Result<()> {
    let (rows, device) = (scale * POINTS, Backend::Wgpu.device(None)?);
    // On this lattice the squared distances of neighbours are exact, so Flex ranks them alike.
    let [x, y] = [0, 1].map(|seed| {
        let values = Draws { seed, bound: 1 << 14 }.first(3 * rows).map(|draw| draw as f32);
        TensorData::new(values.collect(), [rows, 3])
    });
    let search = |device: &Device| -> Result<_> {
        let [x, y] = [&x, &y].map(|points| Tensor::<2>::from_data(points.clone(), device));
        let start = Instant::now();
        Ok((knn(x, y, NEIGHBORS)?.index().try_into_vec_as::<i32>()?, start.elapsed()))
    };
    ensure!(search(&device)?.0 == search(&Device::flex())?.0, "the neighbours differ from those of Flex");
    let mut times = (0..CALLS).map(|_| Ok(search(&device)?.1)).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!("  {NEIGHBORS} neighbours of {rows} queries among as many points: {:.2?}", times[CALLS / 2]);
    Ok(())
}
