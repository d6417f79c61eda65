//! Forces, stress and training on them, against the double backward pass of tests/pyg/generate_forces.py.

use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{Element, Tensor};
use burn_scatter::{Reduce, Result, dropout};
use burn_scatter_gnn::*;

use crate::pyg::parameters;
use crate::recorded::data;
use crate::stored::store;
use crate::{assert_close, assert_refused, device};

const TENSORS: &[u8] = include_bytes!("../pyg/forces.tensors.safetensors");
const WEIGHTS: &[u8] = include_bytes!("../pyg/forces.weights.safetensors");
const CUTOFF: f64 = 4.0;

fn list<E: Element>(name: &str) -> Vec<E> {
    data(TENSORS, name).unwrap().iter().collect()
}

fn tensor<const D: usize>(name: &str) -> Tensor<D> {
    Tensor::from_data(data(TENSORS, name).unwrap(), &device())
}

fn painn(file: &[u8]) -> Painn {
    load_pyg_weights(PainnConfig::new(CUTOFF).with_d_model(8).with_gaussians(16).init(&device()), store(file)).unwrap()
}

fn stored() -> Painn {
    painn(WEIGHTS)
}

fn batch() -> Atoms {
    let (elements, owners, periodic) = (list::<u8>("elements"), list::<u8>("owners"), list::<u8>("periodic"));
    let (positions, cells) = (list::<f64>("positions"), list::<f64>("cells"));
    let structure = |at: usize| {
        let atoms = owners.partition_point(|&it| it < at as u8)..owners.partition_point(|&it| it <= at as u8);
        Structure {
            elements: &elements[atoms.clone()],
            positions: &positions.as_chunks().0[atoms],
            cell: cells.as_chunks().0.as_chunks().0[at],
            periodic: periodic.as_chunks::<3>().0[at].map(|flag| flag == 1),
        }
    };
    Atoms::new(&[0, 1, 2, 3].map(structure), CUTOFF, &device()).unwrap()
}

fn molecule(positions: &[[f64; 3]]) -> Result<Atoms> {
    Atoms::new(&[Structure::molecule(&vec![1; positions.len()], positions)], CUTOFF, &device())
}

/// The gradient of each parameter.
fn gradients(model: &impl Module, found: &GradientsParams) -> Vec<Vec<f64>> {
    struct Lister<'a>(&'a GradientsParams, Vec<Vec<f64>>);
    impl ModuleVisitor for Lister<'_> {
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            self.1.push(self.0.get::<D>(parameter.id).expect("each has a gradient").try_into_vec_as().unwrap());
        }
    }
    let mut lister = Lister(found, Vec::new());
    model.visit(&mut lister);
    lister.1
}

#[test]
fn energies_forces_and_stress_are_those_of_pytorch() {
    for model in [stored(), stored().valid()] {
        let response = predict_forces(&model, &batch()).unwrap();
        assert_close(response.energies, tensor("energies"), 1e-5);
        assert_close(response.forces, tensor("forces"), 1e-5);
        assert_close(response.stress.unwrap(), tensor("stress"), 1e-5);
    }
}

#[test]
fn gradients_are_those_of_a_double_backward_pass() {
    for (name, file) in [
        ("energies", &include_bytes!("../pyg/forces.energies.safetensors")[..]),
        ("forces", include_bytes!("../pyg/forces.forces.safetensors")),
        ("stress", include_bytes!("../pyg/forces.stress.safetensors")),
    ] {
        let (model, label) = (stored(), Tensor::<1>::from_data(&list::<f32>(&format!("{name}.label"))[..], &device()));
        let loss = |response: Response| match name {
            "energies" => response.energies - label,
            "forces" => response.forces.flatten(0, 1) - label,
            _ => response.stress.unwrap().flatten(0, 2) - label,
        };
        let step = force_gradients(&model, &batch(), |response| loss(response).square().mean()).unwrap();
        assert!((step.loss / list::<f64>(&format!("{name}.loss"))[0] - 1.0).abs() < 1e-5);
        let mut worst = 0f64;
        for (actual, (path, expected)) in gradients(&model, &step.gradients).iter().zip(parameters(&painn(file), None))
        {
            let expected = Vec::from_iter(expected.unwrap().iter::<f64>());
            let largest = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
            let error = actual.iter().zip(&expected).fold(0.0, |error, (a, b)| (a - b).abs().max(error));
            assert!(error <= 1e-3 * largest, "{name}, {path}: {error} beside {largest}");
            worst = worst.max(error / largest);
        }
        println!("{name}: {worst:e}");
    }
}

#[test]
fn a_model_that_was_never_run_is_trained_whole() {
    let model = PainnConfig::new(CUTOFF).with_d_model(4).init(&device());
    predict_forces(&model, &batch()).unwrap();
    let step = force_gradients(&model, &batch(), |response| response.forces.square().sum()).unwrap();
    // No force depends on the last bias.
    assert_eq!(gradients(&model, &step.gradients).iter().filter(|all| all.iter().all(|&it| it == 0.0)).count(), 1);
}

#[test]
fn checkpointing_changes_no_gradient() {
    let run = |model: Painn| {
        let step =
            force_gradients(&model, &batch(), |response| response.forces.square().sum() + response.energies.sum());
        gradients(&model, &step.unwrap().gradients)
    };
    let config = PainnConfig::new(CUTOFF).with_d_model(8).with_gaussians(16);
    let checkpointed = load_pyg_weights(config.init(&device().gradient_checkpointing()), store(WEIGHTS));
    assert_eq!(run(checkpointed.unwrap()), run(stored()));
}

#[test]
fn atoms_without_neighbours_have_no_forces_and_train_their_energies() {
    let (model, atoms) = (stored(), molecule(&[[0.0; 3], [9.0; 3]]).unwrap());
    let step = force_gradients(&model, &atoms, |response| response.energies + response.forces.sum()).unwrap();
    assert_close(step.response.energies, tensor::<1>("energies").narrow(0, 3, 1) * 2, 1e-5);
    assert_close(step.response.forces, Tensor::zeros([2, 3], &device()), 0.0);
    assert!(step.response.stress.is_none() && !step.gradients.is_empty());
}

/// `k · (Σ x² + Σ cell²) / 2`, from the positions and the cells.
#[derive(Module, Debug)]
struct Trap {
    k: Param<Tensor<1>>,
    dropout: f64,
    is_detached: bool,
}

impl Potential for Trap {
    fn energies(&self, atoms: &Atoms) -> Result<Tensor<1>> {
        let squares = dropout(atoms.positions()?.square(), self.dropout)?.sum_dim(1);
        let sums =
            atoms.structures().reduce(squares, 0, Reduce::Sum)? + atoms.cells()?.square().flatten(1, 2).sum_dim(1);
        Ok(if self.is_detached { sums.without_autodiff() } else { sums }.flatten(0, 1) * self.k.val() / 2)
    }
}

fn trap() -> Trap {
    Trap { k: Param::from_data([3.0], &device()), dropout: 0.0, is_detached: false }
}

#[test]
fn any_model_of_positions_and_cells_is_trained_and_the_loss_may_read_it() {
    let (model, cell) = (trap(), [[2.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 2.0]]);
    let crystal = Structure { elements: &[1], positions: &[[1.0, 0.5, 0.0]], cell, periodic: [true; 3] };
    let loss = |it: Response| it.energies + it.forces.sum() * 10 + it.stress.unwrap().sum() * 8 + model.k.val() * 100;
    let step = force_gradients(&model, &Atoms::new(&[crystal], CUTOFF, &device()).unwrap(), loss).unwrap();
    // Each term is `k` times its slope.
    let slope = 13.25 / 2.0 - 15.0 + 14.25 + 100.0;
    assert!((step.loss - 3.0 * slope).abs() < 1e-3, "{}", step.loss);
    assert!((gradients(&model, &step.gradients)[0][0] - slope).abs() < 1e-2);
}

#[test]
fn what_would_train_on_nothing_is_refused() {
    let atoms = molecule(&Vec::from_iter((0..40).map(|at| [f64::from(at); 3]))).unwrap();
    let run = |model: &Trap| force_gradients(model, &atoms, |response| response.forces.square().sum());
    assert_refused(run(&Trap { dropout: 0.5, ..trap() }), "force_gradients: `model` is not deterministic");
    assert_refused(run(&Trap { is_detached: true, ..trap() }), "force_gradients: `model` is not differentiable");
    assert_refused(run(&trap().valid()), "force_gradients: `model` is without parameters");
    assert_refused(run(&trap().no_grad()), "force_gradients: `model` is without parameters");
    let with_loss = |loss: fn(Response) -> Tensor<1>| force_gradients(&trap(), &atoms, loss);
    assert_refused(
        with_loss(|it| it.forces.detach().without_autodiff().sum()),
        "force_gradients: `loss` is a constant",
    );
    assert_refused(with_loss(|it| it.forces.sum() * f32::NAN), "force_gradients: `loss` is NaN");
    assert_refused(with_loss(|it| it.forces.flatten(0, 1)), "force_gradients: `loss` has");
}

#[test]
fn unusable_structures_are_refused() {
    let one = |elements| Atoms::new(&[Structure::molecule(elements, &[[0.0; 3]])], CUTOFF, &device());
    assert_refused(
        molecule(&[[1.0; 3], [0.0; 3], [1.0; 3]]),
        "Atoms::new: `structures` is a list in which structure 0 has atoms 0 and 2",
    );
    assert_refused(
        one(&[1, 1]),
        "Atoms::new: `structures` is a list in which structure 0 has 2 elements and 1 positions",
    );
    assert_refused(one(&[119]), "Atoms::new: `structures` is a list in which structure 0 has element 119");
    assert_refused(Atoms::new(&[], CUTOFF, &device()), "Atoms::new: `structures` is empty");
    let wider = PainnConfig::new(5.0).with_d_model(2).init(&device());
    assert_refused(predict_forces(&wider, &one(&[1]).unwrap()), "Painn::energies: `atoms` is built with a cutoff of 4");
}
