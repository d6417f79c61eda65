//! The forces and the stress of a model of energies.

use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::{Device, Shape, Tensor};
use burn_scatter::Result;

use super::Atoms;
use super::batch::Shift;
use crate::arguments::Argument;

/// A model of the energy of atoms. Implement it to use [`predict_forces`] and
/// [`force_gradients`](crate::force_gradients).
///
/// ```
/// # use burn::module::{Module, Param};
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::{Reduce, Result};
/// # use burn_scatter_gnn::{Atoms, Potential, Structure, predict_forces};
/// /// A spring between any two neighbours.
/// #[derive(Module, Debug)]
/// struct Springs {
///     stiffness: Param<Tensor<1>>,
/// }
///
/// impl Potential for Springs {
///     fn energies(&self, atoms: &Atoms) -> Result<Tensor<1>> {
///         let of_edges = atoms.displacements()?.square().sum_dim(1).squeeze_dim(1) * self.stiffness.val() / 4;
///         atoms.structures().reduce(atoms.edges().receivers().reduce(of_edges, 0, Reduce::Sum)?, 0, Reduce::Sum)
///     }
/// }
///
/// let device = Device::flex();
/// let model = Springs { stiffness: Param::from_data([3.0], &device) };
/// let atoms = Atoms::new(&[Structure::molecule(&[1, 1], &[[0.0; 3], [2.0, 0.0, 0.0]])], 5.0, &device)?;
/// let forces = predict_forces(&model, &atoms)?.forces;
/// assert_eq!(forces.try_into_vec_as::<f32>()?, [6.0, 0.0, 0.0, -6.0, 0.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Potential: Module {
    /// The energy of each structure, `[structures]`.
    ///
    /// The energy must be a smooth function of the [displacements](Atoms::displacements), positions and cells of
    /// `atoms`, with no randomness. Total energies are too large for f32, so subtract a reference energy for each
    /// element from the labels and learn the remainder.
    ///
    /// # Errors
    ///
    /// Any error that the model needs to report.
    fn energies(&self, atoms: &Atoms) -> Result<Tensor<1>>;
}

/// The predictions of a [`Potential`] for a batch of atoms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// The energy of each structure, of shape `[structures]`.
    pub energies: Tensor<1>,
    /// The negative gradient of the energy with respect to each position, of shape `[atoms, 3]`.
    pub forces: Tensor<2>,
    /// The gradient of the energy with respect to strain, divided by the cell's volume, of shape `[structures, 3, 3]`.
    /// It is `None` if no structure is periodic.
    ///
    /// As in ASE, the stress of a stretched crystal is positive. It is 0 for a structure that is not periodic, or whose
    /// cell has no volume.
    pub stress: Option<Tensor<3>>,
}

/// Predicts energies, forces and stress with `model`, with or without autodiff. [`Potential`] has an example.
///
/// The results are detached from autodiff, so a loss on them trains nothing. To train, use
/// [`force_gradients`](crate::force_gradients).
///
/// # Errors
///
/// The errors of the model, energies with the wrong shape, or energies that do not depend on the geometry.
pub fn predict_forces(model: &impl Potential, atoms: &Atoms) -> Result<Response> {
    respond("predict_forces", model, atoms)
}

pub(super) fn respond(operation: &'static str, model: &impl Potential, atoms: &Atoms) -> Result<Response> {
    let (count, inverse_volumes) = (atoms.structures().num_slots(), atoms.inverse_volumes());
    // A model in training has a strategy of checkpointing, which its input must share.
    let device = training_device(model).unwrap_or_else(|| atoms.edges().device().autodiff());
    let argument = Argument { operation, name: "model" };
    argument.check_device(&device, &atoms.edges().device(), "`atoms`")?;
    let leaf = |shape: [usize; 2]| Tensor::<2>::zeros(shape, (&device, atoms.dtype())).require_grad();
    let shift = Shift {
        moves: leaf([atoms.structures().len(), 3]),
        strains: inverse_volumes.as_ref().map(|_| leaf([count, 9])),
    };

    let energies = energies(operation, &model.clone().no_grad(), &atoms.shifted(shift.clone()))?;
    if !energies.is_tracked() && !atoms.edges().is_empty() {
        return Err(
            argument.value_error("not differentiable in the geometry", "energies computed from `Atoms::displacements`")
        );
    }
    let gradients = energies.is_tracked().then(|| energies.backward());
    let gradient = |leaf: Tensor<2>| {
        let found = gradients.as_ref().and_then(|gradients| leaf.grad(gradients));
        found.unwrap_or_else(|| leaf.without_autodiff().zeros_like())
    };
    let stress = shift.strains.zip(inverse_volumes).map(|(strains, inverse)| gradient(strains) * inverse);
    Ok(Response {
        energies: energies.without_autodiff(),
        forces: -gradient(shift.moves),
        stress: stress.map(|stress| stress.reshape(Shape::new([count, 3, 3]))),
    })
}

pub(super) fn energies(operation: &'static str, model: &impl Potential, atoms: &Atoms) -> Result<Tensor<1>> {
    let (energies, argument) = (model.energies(atoms)?, Argument { operation, name: "energies" });
    argument.check_shape(energies.dims(), [atoms.structures().num_slots()], "with one for each structure")?;
    argument.check_dtype(energies.dtype(), atoms.dtype(), "`atoms`")?;
    Ok(energies)
}

/// The device of a model that has autodiff.
///
/// It also draws every parameter. One that is not drawn yet is shared with its clones, whose `no_grad` would freeze it.
pub(super) fn training_device(model: &impl Module) -> Option<Device> {
    struct Finder(Option<Device>);
    impl ModuleVisitor for Finder {
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            self.0 = self.0.take().or(Some(parameter.val().device()).filter(Device::is_autodiff));
        }
    }
    let mut finder = Finder(None);
    model.visit(&mut finder);
    finder.0
}
