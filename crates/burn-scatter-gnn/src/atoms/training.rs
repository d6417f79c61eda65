//! The gradient of a loss on forces, without second derivatives.

use burn::module::{ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{DType, Device, Gradients, Shape, Tensor};
use burn_scatter::Result;

use super::batch::Shift;
use super::forces::{energies, respond, training_device};
use super::{Atoms, Potential, Response};
use crate::arguments::{Argument, read};

const OPERATION: &str = "force_gradients";
const MODEL: Argument = Argument { operation: OPERATION, name: "model" };
const LOSS: Argument = Argument { operation: OPERATION, name: "loss" };

/// The result of [`force_gradients`].
#[derive(Debug)]
#[non_exhaustive]
pub struct ForceGradients {
    /// The value of the loss.
    pub loss: f64,
    /// The predictions that were passed to the loss.
    pub response: Response,
    /// The gradients of the loss with respect to the model's parameters. Pass them to an optimizer's `step`.
    pub gradients: GradientsParams,
}

/// Computes the gradients of a loss on a model's energies, forces and stress.
///
/// Forces are themselves a gradient, and Burn has no second derivatives. A loss that calls `grad()` runs, but its
/// forces train nothing. This function uses a finite difference instead (Smith et al., "Simple and efficient algorithms
/// for training machine learning potentials to force data", 2020):
///
/// - One backward pass finds the forces, and the loss gives `v = ∂loss/∂forces`, which is then held constant.
/// - The model runs twice more on the same edges, with the atoms moved by `εv` and by `-εv`. The cells are strained
///   likewise for the stress.
/// - The gradient of `-(E(x + εv) - E(x - εv)) / 2ε` with respect to the weights approximates the gradient of the loss
///   on forces and stress. The mean of the two energies is used for the loss on energies.
///
/// The last two of these three passes run in parallel. A few numbers are read back from the device.
///
/// In f32, no atom moves by more than a thousandth of the cutoff. The result is within 1e-3 of the exact gradient if
/// the model is smooth at that scale. Avoid ReLU, and avoid the norm of a vector that may be 0.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::optim::AdamConfig;
/// # use burn_scatter_gnn::{Atoms, PainnConfig, Structure, force_gradients};
/// let device = Device::flex().autodiff();
/// let (mut model, mut optimizer) = (PainnConfig::new(5.0).with_d_model(8).init(&device), AdamConfig::new().init()?);
/// let atoms = Atoms::new(&[Structure::molecule(&[1, 9], &[[0.0; 3], [0.9, 0.0, 0.0]])], 5.0, &device)?;
/// let known = Tensor::<2>::from_data([[-0.5, 0.0, 0.0], [0.5, 0.0, 0.0]], &device);
///
/// let step = force_gradients(&model, &atoms, |response| (response.forces - known).square().mean())?;
/// model = optimizer.step(1e-3, model, step.gradients);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
///
/// # Errors
///
/// - [`predict_forces`](crate::predict_forces) would return an error.
/// - The model has no autodiff, or it draws random numbers, as dropout does.
/// - The loss is not a single finite number, or does not depend on the predictions.
pub fn force_gradients<M: Potential>(
    model: &M,
    atoms: &Atoms,
    loss: impl FnOnce(Response) -> Tensor<1>,
) -> Result<ForceGradients> {
    let untrainable =
        || MODEL.value_error("without parameters that need a gradient", "a trainable model on an autodiff device");
    let device = training_device(model).ok_or_else(untrainable)?;
    let response = respond(OPERATION, model, atoms)?;
    let (Slopes { loss, of_energies, direction, largest }, own) = Slopes::of(loss, &response, atoms, &device)?;

    // Rounding errors grow as the step shrinks, and the error of the difference with its square.
    let step = atoms.cutoff() * if atoms.dtype() == DType::F64 { 2e-6 } else { 1e-3 };
    let pass = |model: M, sign: f64| {
        // Forks share no autodiff graph, and so no lock.
        let model = model.fork(&device);
        let factor = if largest > 0.0 { sign * step / largest } else { 0.0 };
        let strains = direction.strains.clone().map(|strains| strains * factor);
        let found =
            energies(OPERATION, &model, &atoms.shifted(Shift { moves: direction.moves.clone() * factor, strains }))?;
        // The mean of the two energies stands for the one between them.
        let weighted = found.clone() * (of_energies.clone() * 0.5 + sign * largest / (2.0 * step));
        let gradients = weighted.is_tracked().then(|| weighted.backward()).ok_or_else(untrainable)?;
        Result::<_>::Ok((found.without_autodiff(), (model, gradients)))
    };
    let [one, other] = [model.clone(), model.clone()];
    let (ahead, behind) = rayon::join(|| pass(one, 1.0), || pass(other, -1.0));
    let (ahead, behind) = (ahead?, behind?);
    if largest > 0.0 {
        check_repeatable(
            model,
            atoms,
            &response,
            &direction,
            (ahead.0 - behind.0) * (largest / (2.0 * step)),
            step / largest,
        )?;
    }
    let mut gradients = GradientsParams::new();
    for (model, mut found) in [ahead.1, behind.1, (model.clone(), own)] {
        model.visit(&mut Sum { found: &mut found, sum: &mut gradients });
    }
    Ok(ForceGradients { loss, response, gradients })
}

/// The loss, and its gradient by what it was given.
struct Slopes {
    loss: f64,
    of_energies: Tensor<1>,
    /// The change of geometry along which the energy's slope has the gradient of the loss on the forces and the stress.
    direction: Shift,
    /// The farthest that it moves an atom, or the end of an edge of half the cutoff, along an axis.
    largest: f64,
}

impl Slopes {
    /// It also gives the gradients of any parameters that the loss reads itself.
    fn of(
        loss: impl FnOnce(Response) -> Tensor<1>,
        response: &Response,
        atoms: &Atoms,
        device: &Device,
    ) -> Result<(Self, Gradients)> {
        fn leaf<const D: usize>(values: &Tensor<D>, device: &Device) -> Tensor<D> {
            (Tensor::zeros(values.shape(), (device, values.dtype())) + values.clone()).detach().require_grad()
        }
        let (energies, forces) = (leaf(&response.energies, device), leaf(&response.forces, device));
        let stress = response.stress.as_ref().map(|stress| leaf(stress, device));
        let loss = loss(Response { energies: energies.clone(), forces: forces.clone(), stress: stress.clone() });
        LOSS.check_shape(loss.dims(), [1], "one number")?;
        let unrelated = || LOSS.value_error("a constant", "a function of the response that it is given");
        let gradients = loss.is_tracked().then(|| loss.backward()).ok_or_else(unrelated)?;
        let (of_energies, of_forces) = (energies.grad(&gradients), forces.grad(&gradients));
        let strains = stress.and_then(|stress| stress.grad(&gradients)).zip(atoms.inverse_volumes());
        if of_energies.is_none() && of_forces.is_none() && strains.is_none() {
            return Err(unrelated());
        }
        let strains = strains.map(|(slopes, inverse)| slopes.reshape(Shape::new([inverse.dims()[0], 9])) * inverse);
        let moves = of_forces.map_or_else(|| response.forces.zeros_like(), Tensor::neg);
        let of_energies = of_energies.unwrap_or_else(|| response.energies.zeros_like());

        let reaches = strains.iter().map(|strains| strains.clone() * (atoms.cutoff() / 2.0)).chain([moves.clone()]);
        let numbers = [loss.without_autodiff().cast(atoms.dtype()), of_energies.clone().sum()];
        let numbers = numbers.into_iter().chain(reaches.map(|reach| reach.flatten(0, 1)));
        let numbers: Vec<f64> = read(OPERATION, Tensor::cat(numbers.collect(), 0))?;
        if let Some(number) = numbers.iter().find(|number| !number.is_finite()) {
            let expected = "finite values. Look for NaN in the labels, or lower the learning rate";
            return Err(LOSS.value_error(format!("{number}, or its gradient is"), expected));
        }
        let largest = numbers[2..].iter().fold(0.0, |largest, reach| reach.abs().max(largest));
        Ok((Self { loss: numbers[0], of_energies, direction: Shift { moves, strains }, largest }, gradients))
    }
}

/// A model that draws random numbers would differ between the passes by far more than the step explains.
///
/// `slopes` are those of the energies along `direction`, by their difference at `± scale · direction`. Only if they
/// disagree with the forces is the model run again, to tell chance from a strong curvature.
fn check_repeatable(
    model: &impl Potential,
    atoms: &Atoms,
    response: &Response,
    direction: &Shift,
    slopes: Tensor<1>,
    scale: f64,
) -> Result<()> {
    let sums = |values: Tensor<1>| {
        let values: Vec<f64> = read(OPERATION, values)?;
        Result::<_>::Ok([values.iter().sum::<f64>(), values.iter().map(|value| value.abs()).sum()])
    };
    let mut terms = vec![(-response.forces.clone() * direction.moves.clone()).flatten(0, 1)];
    if let (Some(stress), Some(strains), Some(inverse)) =
        (&response.stress, &direction.strains, atoms.inverse_volumes())
    {
        let volumes = inverse.clone().mask_fill(inverse.equal_scalar(0.0), 1.0).recip();
        terms.push((stress.clone().reshape(strains.shape()) * strains.clone() * volumes).flatten(0, 1));
    }
    let ([expected, size], [found, _]) = (sums(Tensor::cat(terms, 0))?, sums(slopes)?);
    if (found - expected).abs() <= 0.02 * size {
        return Ok(());
    }
    let [_, noise] = sums(respond(OPERATION, model, atoms)?.energies - response.energies.clone())?;
    // A GPU may add in another order each time.
    let rounding = 64.0 * f64::from(f32::EPSILON) * sums(response.energies.clone())?[1];
    match noise > rounding.max(0.02 * size * scale) {
        true => Err(MODEL.value_error("not deterministic", "repeatable energies. Remove any dropout")),
        false => Ok(()),
    }
}

/// Adds the gradients of a module's parameters to those of their ids.
struct Sum<'a> {
    found: &'a mut Gradients,
    sum: &'a mut GradientsParams,
}

impl ModuleVisitor for Sum<'_> {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        if let Some(gradient) = parameter.val().grad_remove(self.found) {
            let sum = self.sum.remove::<D>(parameter.id).into_iter().fold(gradient, Tensor::add);
            self.sum.register(parameter.id, sum);
        }
    }
}
