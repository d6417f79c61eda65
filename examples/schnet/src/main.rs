//! The energy of a crystal by an untrained SchNet, with its forces and its stress from one backward pass, in f64.
//!
//! Usage: `cargo run --release -p schnet`

use anyhow::{Context, Result};
use burn::module::Module;
use burn::nn::{Embedding, EmbeddingConfig};
use burn::tensor::{Device, FloatDType, Tensor};
use burn_scatter::Reduce;
use burn_scatter_gnn::{
    Atoms, Mlp, MlpConfig, Network, Nonlinearity, Potential, SchNetBlock, SchNetBlockConfig, Structure, predict_forces,
};

const WIDTH: usize = 16;
const GAUSSIANS: usize = 12;
const CUTOFF: f64 = 5.0;

/// Rock salt in a triclinic cell that is narrower than the cutoff, a little out of shape. Lengths are in ångströms.
const CELL: [[f64; 3]; 3] = [[0.0, 2.8, 2.9], [2.8, 0.1, 2.8], [2.7, 2.8, 0.0]];
const PLACES: [[f64; 3]; 2] = [[0.0, 0.0, 0.0], [3.1, 2.7, 2.9]];
const ELEMENTS: [u8; 2] = [11, 17];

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
            elements: EmbeddingConfig::new(119, WIDTH).init(device),
            blocks: (0..3).map(|_| SchNetBlockConfig::new(WIDTH, GAUSSIANS, WIDTH, CUTOFF).init(device)).collect(),
            readout: readout.init(device),
        }
    }
}

impl Potential for SchNet {
    fn energies(&self, atoms: &Atoms) -> burn_scatter::Result<Tensor<1>> {
        let distances = atoms.displacements()?.square().sum_dim(1).sqrt();
        let centres = Tensor::arange(0..GAUSSIANS as i64, &atoms.edges().device()).float().unsqueeze();
        let gaussians = ((distances.clone() * ((GAUSSIANS - 1) as f64 / CUTOFF) - centres).square() * -0.5).exp();

        let mut rows = atoms.elements().select(self.elements.weight.val(), 0)?;
        for block in &self.blocks {
            rows =
                rows.clone() + block.forward(rows, atoms.edges(), distances.clone().squeeze_dim(1), gaussians.clone());
        }
        atoms.structures().reduce(self.readout.forward(rows).flatten(0, 1), 0, Reduce::Sum)
    }
}

fn crystal(positions: &[[f64; 3]], cell: [[f64; 3]; 3], device: &Device) -> Result<Atoms> {
    Ok(Atoms::new(&[Structure { elements: &ELEMENTS, positions, cell, periodic: [true; 3] }], CUTOFF, device)?)
}

fn device() -> Result<Device> {
    let mut device = Device::flex();
    device.configure(FloatDType::F64)?;
    device.seed(0);
    Ok(device.autodiff())
}

fn main() -> Result<()> {
    let device = device()?;
    let response = predict_forces(&SchNet::new(&device), &crystal(&PLACES, CELL, &device)?)?;
    let stress = response.stress.context("a crystal has a stress")?;
    println!("energy: {:.6}", response.energies.into_scalar::<f64>());
    println!("forces: {:.6?}", response.forces.try_into_vec_as::<f64>()?.as_chunks::<3>().0);
    println!("stress: {:.6?}", stress.try_into_vec_as::<f64>()?.as_chunks::<3>().0);
    Ok(())
}

/// One test, since a device is configured once.
#[test]
fn forces_stress_and_the_gradient_of_their_loss_agree_with_finite_differences() -> Result<()> {
    const STEP: f64 = 1e-5;
    /// The volume of the cell.
    const VOLUME: f64 = 43.121;
    let device = device()?;
    let (model, atoms) = (SchNet::new(&device), crystal(&PLACES, CELL, &device)?);
    let parts =
        |it: burn_scatter_gnn::Response| Tensor::cat(vec![it.forces, it.stress.unwrap().flatten(0, 1) * VOLUME], 0);
    let slope = |change: &dyn Fn(&mut [[f64; 3]], f64)| -> Result<f64> {
        let energy = |by| -> Result<f64> {
            let mut vectors = [PLACES[0], PLACES[1], CELL[0], CELL[1], CELL[2]];
            change(&mut vectors, by);
            Ok(model.energies(&crystal(&vectors[..2], vectors[2..].try_into()?, &device)?)?.into_scalar())
        };
        Ok((energy(STEP)? - energy(-STEP)?) / (2.0 * STEP))
    };
    let moved = (0..6).map(|at| slope(&|vectors, by| vectors[at / 3][at % 3] -= by));
    let strained =
        (0..9).map(|at| slope(&|vectors, by| vectors.iter_mut().for_each(|it| it[at % 3] += by * it[at / 3])));
    let found = parts(predict_forces(&model, &atoms)?).try_into_vec_as::<f64>()?;
    for (found, expected) in found.into_iter().zip(moved.chain(strained)) {
        let expected = expected?;
        assert!(expected.abs() > 1e-6 && (found - expected).abs() < 1e-9, "{found} against {expected}");
    }

    let step = |by: f64| {
        let mut model = model.clone();
        model.elements.weight = model.elements.weight.map(|weight| (weight + by).detach().require_grad());
        burn_scatter_gnn::force_gradients(&model, &atoms, |response| (parts(response) - 1.0).square().sum())
    };
    let expected = (step(STEP)?.loss - step(-STEP)?.loss) / (2.0 * STEP);
    let found: f64 =
        step(0.0)?.gradients.get::<2>(model.elements.weight.id).context("no gradient")?.sum().into_scalar();
    assert!(expected.abs() > 1e-3 && (found / expected - 1.0).abs() < 1e-6, "{found} against {expected}");
    Ok(())
}
