//! The energy of a crystal by an untrained SchNet, with its forces and its stress from one backward pass, in f64.
//!
//! Usage: `cargo run --release -p schnet`

use anyhow::{Context, Result};
use burn::module::Module;
use burn::nn::{Embedding, EmbeddingConfig};
use burn::tensor::{Device, FloatDType, Int, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_gnn::{Mlp, MlpConfig, Network, Nonlinearity, SchNetBlock, SchNetBlockConfig};

const WIDTH: usize = 16;
const GAUSSIANS: usize = 12;
const CUTOFF: f64 = 5.0;

/// Rock salt in a triclinic cell that is narrower than the cutoff, a little out of shape. Lengths are in ångströms.
const CELL: [[f64; 3]; 3] = [[0.0, 2.8, 2.9], [2.8, 0.1, 2.8], [2.7, 2.8, 0.0]];
const PLACES: [[f64; 3]; 2] = [[0.0, 0.0, 0.0], [3.1, 2.7, 2.9]];
const ELEMENTS: [i32; 2] = [11, 17];

#[derive(Module, Debug)]
struct SchNet {
    elements: Embedding,
    blocks: Vec<SchNetBlock>,
    readout: Mlp,
}

impl SchNet {
    fn new(device: &Device) -> Self {
        let readout = MlpConfig::new(vec![WIDTH, WIDTH / 2, 1]).with_activation(Some(Nonlinearity::ShiftedSoftplus));
        Self {
            elements: EmbeddingConfig::new(100, WIDTH).init(device),
            blocks: (0..3).map(|_| SchNetBlockConfig::new(WIDTH, GAUSSIANS, WIDTH, CUTOFF).init(device)).collect(),
            readout: readout.init(device),
        }
    }

    fn energy(&self, places: Tensor<2>, cell: Tensor<2>) -> Result<Tensor<1>> {
        let (device, graph) = (places.device(), periodic_radius_graph(places.clone(), cell.clone(), CUTOFF)?);
        let distances = graph.displacements(places, cell)?.square().sum_dim(1).sqrt();
        let centres = Tensor::arange(0..GAUSSIANS as i64, &device).float().unsqueeze();
        let gaussians = ((distances.clone() * ((GAUSSIANS - 1) as f64 / CUTOFF) - centres).square() * -0.5).exp();

        let mut atoms = index_select(self.elements.weight.val(), 0, Tensor::<1, Int>::from_data(ELEMENTS, &device))?;
        for block in &self.blocks {
            atoms =
                atoms.clone() + block.forward(atoms, &graph.edges, distances.clone().squeeze_dim(1), gaussians.clone());
        }
        Ok(self.readout.forward(atoms).sum())
    }

    /// The energy, the forces, and the stress times the cell's volume.
    fn respond(&self, device: &Device) -> Result<(f64, Tensor<2>, Tensor<2>)> {
        let places = Tensor::<2>::from_data(PLACES, device).require_grad();
        let strain = Tensor::<2>::zeros([3, 3], device).require_grad();
        let strained = |vectors: Tensor<2>| vectors.clone() + vectors.matmul(strain.clone());
        let energy = self.energy(strained(places.clone()), strained(Tensor::from_data(CELL, device)))?;
        let gradients = energy.backward();
        let [of_places, of_strain] = [places, strain].map(|leaf| leaf.grad(&gradients).context("no gradient"));
        Ok((energy.into_scalar(), -of_places?, of_strain?))
    }
}

fn device() -> Result<Device> {
    let mut device = Device::flex();
    device.configure(FloatDType::F64)?;
    device.seed(0);
    Ok(device.autodiff())
}

fn main() -> Result<()> {
    let device = device()?;
    let (energy, forces, virial) = SchNet::new(&device).respond(&device)?;
    let [a, b, c] = CELL;
    let volume: f64 =
        (0..3).map(|at| a[at] * (b[(at + 1) % 3] * c[(at + 2) % 3] - b[(at + 2) % 3] * c[(at + 1) % 3])).sum();
    println!("energy: {energy:.6}");
    println!("forces: {:.6?}", forces.try_into_vec_as::<f64>()?.as_chunks::<3>().0);
    println!("stress: {:.6?}", (virial / volume.abs()).try_into_vec_as::<f64>()?.as_chunks::<3>().0);
    Ok(())
}

#[test]
fn forces_and_stress_agree_with_finite_differences() -> Result<()> {
    const STEP: f64 = 1e-5;
    let device = device()?;
    let model = SchNet::new(&device);
    let (_, forces, virial) = model.respond(&device)?;
    let slope = |change: &dyn Fn(&mut [[f64; 3]], f64)| -> Result<f64> {
        let energy = |by| -> Result<f64> {
            let mut vectors = [PLACES[0], PLACES[1], CELL[0], CELL[1], CELL[2]];
            change(&mut vectors, by);
            let vectors = Tensor::<2>::from_data(vectors, &device);
            Ok(model.energy(vectors.clone().narrow(0, 0, 2), vectors.narrow(0, 2, 3))?.into_scalar())
        };
        Ok((energy(STEP)? - energy(-STEP)?) / (2.0 * STEP))
    };
    let moved = (0..6).map(|at| slope(&|vectors, by| vectors[at / 3][at % 3] -= by));
    let strained =
        (0..9).map(|at| slope(&|vectors, by| vectors.iter_mut().for_each(|it| it[at % 3] += by * it[at / 3])));
    let found = [forces.try_into_vec_as::<f64>()?, virial.try_into_vec_as()?].concat();
    for (found, expected) in found.into_iter().zip(moved.chain(strained)) {
        let expected = expected?;
        assert!(expected.abs() > 1e-6 && (found - expected).abs() < 1e-9, "{found} against {expected}");
    }
    Ok(())
}
