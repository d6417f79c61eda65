//! Frames with their labels, and batches of them on the device.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter_data::{Frame, ReferenceEnergies, XyzKeys, element_symbol};
use burn_scatter_gnn::{Atoms, Response, Structure};

/// The weights of the squared errors in the loss, beside 1 for those of the forces. An energy's is divided by its atoms.
const ENERGY_WEIGHT: f64 = 0.5;
const STRESS_WEIGHT: f64 = 100.0;

/// Reads frames that all have forces, and that a model can take.
pub fn read(path: &Path, keys: &XyzKeys, cutoff: f64) -> Result<Vec<Frame>> {
    let frames = keys.read(path)?;
    for frame in &frames {
        let place = || format!("{}, line {}", path.display(), frame.line);
        ensure!(
            frame.forces.is_some(),
            "{}: this frame has no forces. If they have another name, pass --forces",
            place()
        );
        Atoms::new(&[structure(frame)], cutoff, &Device::flex()).with_context(place)?;
    }
    Ok(frames)
}

fn structure(frame: &Frame) -> Structure<'_> {
    let Frame { elements, positions, cell, periodic, .. } = frame;
    Structure { elements, positions, cell: cell.unwrap_or_default(), periodic: *periodic }
}

/// Turns labels into numbers near 1, with what the training frames show.
pub struct Scaling {
    cutoff: f64,
    reference: Option<ReferenceEnergies>,
    elements: Vec<u8>,
    /// The root mean square of the forces.
    unit: f64,
}

impl Scaling {
    pub fn fit(frames: &[Frame], cutoff: f64) -> Result<Self> {
        let forces = Vec::from_iter(frames.iter().flat_map(|frame| frame.forces.iter().flatten().flatten()));
        let unit = (forces.iter().map(|&force| force * force).sum::<f64>() / forces.len() as f64).sqrt();
        let reference = frames.iter().any(|frame| frame.energy.is_some()).then(|| ReferenceEnergies::fit(frames));
        let mut elements = Vec::from_iter(frames.iter().flat_map(|frame| frame.elements.clone()));
        elements.sort_unstable();
        elements.dedup();
        Ok(Self { cutoff, reference: reference.transpose()?, elements, unit })
    }

    /// Fits the reference energies to what a model leaves of the `frames`' energies. Forces say nothing of such an offset, so
    /// training corrects it slowly.
    pub fn refit(&mut self, mut frames: Vec<Frame>, predicted: &[f32]) -> Result<()> {
        for (frame, &predicted) in frames.iter_mut().zip(predicted) {
            frame.energy = frame.energy.map(|energy| energy - f64::from(predicted) * self.unit);
        }
        if frames.iter().any(|frame| frame.energy.is_some()) {
            self.reference = Some(ReferenceEnergies::fit(&frames)?);
        }
        Ok(())
    }

    /// An element that training has not seen would keep its random first weights.
    pub fn check_elements(&self, frames: &[Frame], path: &Path) -> Result<()> {
        for frame in frames {
            let unknown = frame.elements.iter().find(|number| !self.elements.contains(number));
            let symbol = unknown.and_then(|&number| element_symbol(number)).unwrap_or_default();
            ensure!(
                unknown.is_none(),
                "{}, line {}: no training frame has the element {symbol}",
                path.display(),
                frame.line
            );
        }
        Ok(())
    }

    /// The first `test` frame with an energy that the reference energies cannot give, or miss by far more than any in `training`.
    pub fn first_stranger<'a>(&self, training: &[Frame], test: &'a [Frame]) -> Option<&'a Frame> {
        let per_atom = |frame: &Frame| Some(self.rest(frame)?.abs() / frame.elements.len() as f64);
        let bound = 10.0 * training.iter().filter_map(per_atom).fold(0.0, f64::max) + 1.0;
        test.iter().find(|frame| frame.energy.is_some() && per_atom(frame).is_none_or(|rest| rest > bound))
    }

    /// The mean absolute error of the reference energies alone, in thousandths of the file's unit.
    pub fn energy_baseline(&self, frames: &[Frame]) -> Option<f64> {
        let errors = Vec::from_iter(frames.iter().filter_map(|frame| self.rest(frame).map(f64::abs)));
        (!errors.is_empty()).then(|| 1000.0 * errors.iter().sum::<f64>() / errors.len() as f64)
    }

    /// The subtraction is in f64, since an f32 holds a total energy only to about a meV.
    fn rest(&self, frame: &Frame) -> Option<f64> {
        Some(frame.energy? - self.reference.as_ref()?.of(&frame.elements)?)
    }

    pub fn batch(&self, frames: &[Frame], device: &Device) -> Result<Batch> {
        let atoms = Atoms::new(&Vec::from_iter(frames.iter().map(structure)), self.cutoff, device)?;
        let (mut energies, mut forces, mut stress) = (Labels::default(), Labels::default(), Labels::default());
        for frame in frames {
            energies.push(self.rest(frame), ENERGY_WEIGHT / frame.elements.len() as f64, self.unit);
            frame.forces.iter().flatten().flatten().for_each(|&force| forces.push(Some(force), 1.0, self.unit));
            let known = frame.stress.filter(|_| frame.periodic.contains(&true));
            (0..9).for_each(|at| stress.push(known.map(|rows| rows[at / 3][at % 3]), STRESS_WEIGHT, self.unit));
        }
        Ok(Batch { atoms, labels: [energies, forces, stress], unit: self.unit })
    }
}

/// A label that a frame lacks has the weight 0.
#[derive(Default)]
struct Labels {
    values: Vec<f32>,
    weights: Vec<f32>,
}

impl Labels {
    fn push(&mut self, value: Option<f64>, weight: f64, unit: f64) {
        self.values.push(value.map_or(0.0, |value| value / unit) as f32);
        self.weights.push(value.map_or(0.0, |_| weight) as f32);
    }
}

pub struct Batch {
    pub atoms: Atoms,
    /// The energies, the forces and the stress.
    labels: [Labels; 3],
    unit: f64,
}

impl Batch {
    pub fn loss(&self, response: Response) -> Tensor<1> {
        let term = |(found, labels): (Option<Tensor<1>>, &Labels)| {
            let found = found.filter(|_| labels.weights.iter().any(|&weight| weight > 0.0))?;
            let [values, weights] = [&labels.values, &labels.weights]
                .map(|list| Tensor::<1>::from_data(TensorData::from(&list[..]), &self.atoms.edges().device()));
            Some(((found - values).square() * weights).mean())
        };
        flattened(response)
            .into_iter()
            .zip(&self.labels)
            .filter_map(term)
            .reduce(Tensor::add)
            .expect("there are forces")
    }

    /// Adds the errors of the energies, the forces and the stress.
    pub fn score(&self, response: Response, errors: &mut [Errors; 3]) -> Result<()> {
        for ((found, labels), errors) in flattened(response).into_iter().zip(&self.labels).zip(errors) {
            let found = found.map(Tensor::try_into_vec_as::<f32>).transpose()?.unwrap_or_default();
            for ((found, label), _) in found.iter().zip(&labels.values).zip(&labels.weights).filter(|it| *it.1 > 0.0) {
                errors.sums[0] += f64::from((found - label).abs()) * self.unit;
                errors.sums[1] += f64::from(label.abs()) * self.unit;
                errors.count += 1;
            }
        }
        Ok(())
    }
}

fn flattened(Response { energies, forces, stress, .. }: Response) -> [Option<Tensor<1>>; 3] {
    [Some(energies), Some(forces.flatten(0, 1)), stress.map(|stress| stress.flatten(0, 2))]
}

#[derive(Clone, Copy, Default)]
pub struct Errors {
    sums: [f64; 2],
    count: usize,
}

impl Errors {
    /// The mean absolute error of the model, and that of predicting 0, in thousandths of the file's unit.
    pub fn means(self) -> Option<[f64; 2]> {
        (self.count > 0).then(|| self.sums.map(|sum| 1000.0 * sum / self.count as f64))
    }
}
