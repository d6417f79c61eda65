//! The part of an energy that follows from the elements alone.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::frame::Frame;
use super::least_squares::solve;
use crate::Error;
use crate::error::ensure;

/// An energy for each element, whose sum over a frame's atoms is as close as possible to the frame's energy.
///
/// A total energy is too large for `f32` to resolve its changes. Subtract this sum, train the model on the remainder,
/// and save the fit with the model through serde.
///
/// ```
/// use burn_scatter_data::{ReferenceEnergies, read_xyz};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("frames.xyz");
/// std::fs::write(&path, "1\nenergy=-13\nH 0 0 0\n2\nenergy=-2053\nO 0 0 0\nH 0 0 1\n")?;
/// let reference = ReferenceEnergies::fit(&read_xyz(&path)?)?;
///
/// let water = reference.of(&[8, 1, 1]).unwrap();
/// assert!((water + 2066.0).abs() < 1e-9);
/// assert_eq!(reference.of(&[6, 8]), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReferenceEnergies {
    /// Each atomic number with its energy.
    energies: Vec<(u8, f64)>,
}

impl ReferenceEnergies {
    /// Fits the energies by least squares, in `f64`, to the frames that have an energy.
    ///
    /// If the frames cannot tell the elements apart, as when all show the same molecule, the solution of least norm is
    /// returned. Its sums are then meaningful only for a formula that is a combination of the fitted formulas.
    ///
    /// # Errors
    ///
    /// No frame has an energy, or an energy is not finite.
    pub fn fit(frames: &[Frame]) -> Result<Self, Error> {
        let operation = "ReferenceEnergies::fit";
        // Frames of one formula make one equation, from their number and the sum of their energies.
        let mut formulas = BTreeMap::<_, (f64, f64)>::new();
        for (frame, energy) in frames.iter().filter_map(|frame| Some((frame, frame.energy?))) {
            ensure(operation, energy.is_finite(), || {
                format!("the frame of line {} has the energy {energy}", frame.line)
            })?;
            let mut formula = frame.elements.clone();
            formula.sort_unstable();
            let (count, sum) = formulas.entry(formula).or_default();
            (*count, *sum) = (*count + 1.0, *sum + energy);
        }
        ensure(operation, !formulas.is_empty(), || format!("none of the {} frames has an energy", frames.len()))?;

        let mut elements = BTreeSet::<u8>::new();
        elements.extend(formulas.keys().flatten());
        let equations = formulas.iter().map(|(formula, &(count, sum))| {
            let atoms =
                |element| formula.partition_point(|it| it <= element) - formula.partition_point(|it| it < element);
            let equation = elements.iter().map(|element| atoms(element) as f64).chain([sum / count]);
            equation.map(|value| value * count.sqrt()).collect()
        });
        let energies = solve(elements.len(), equations);
        Ok(Self { energies: elements.into_iter().zip(energies).collect() })
    }

    /// The total reference energy of atoms with these atomic numbers, or `None` if no fitted frame had one of the
    /// elements.
    pub fn of(&self, elements: &[u8]) -> Option<f64> {
        elements.iter().map(|element| self.energies.iter().find(|it| it.0 == *element).map(|it| it.1)).sum()
    }
}
