//! Which frames train, validate and test.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use burn_scatter_data::Frame;

/// One training frame in so many is held out, to choose the epoch by.
const HELD_OUT: usize = 20;
/// In eV/Å. A frame without a larger force, such as a lone atom or a perfect crystal, cannot tell two models apart.
const LEAST_FORCE: f64 = 1e-4;

/// Takes the frames for validation from the end. Each has forces, and leaves a frame with each of its elements to train on.
pub fn hold_out(frames: &mut Vec<Frame>) -> Result<Vec<Frame>> {
    let has_forces = |frame: &Frame| frame.forces.iter().flatten().flatten().any(|force| force.abs() > LEAST_FORCE);
    ensure!(
        frames.iter().any(has_forces),
        "the forces of all training frames are 0, and this program trains on forces"
    );
    let elements = |frame: &Frame| HashSet::<u8>::from_iter(frame.elements.iter().copied());
    let (mut counts, mut validation, wanted) =
        (HashMap::<u8, usize>::new(), Vec::new(), frames.len().div_ceil(HELD_OUT));
    frames.iter().flat_map(elements).for_each(|element| *counts.entry(element).or_default() += 1);
    for at in (0..frames.len()).rev() {
        let own = elements(&frames[at]);
        if validation.len() < wanted && has_forces(&frames[at]) && own.iter().all(|element| counts[element] > 1) {
            own.into_iter().for_each(|element| *counts.entry(element).or_default() -= 1);
            validation.push(frames.swap_remove(at));
        }
    }
    ensure!(
        !validation.is_empty() && frames.iter().any(has_forces),
        "there are too few frames with forces to both train and validate"
    );
    Ok(validation)
}

/// How many of the `test` frames have exactly the positions and the cell of a training frame.
pub fn repeats(training: &[Frame], test: &[Frame]) -> usize {
    let bits = |frame: &Frame| {
        let vectors = frame.positions.iter().chain(frame.cell.iter().flatten());
        (frame.elements.clone(), Vec::from_iter(vectors.flatten().map(|number| number.to_bits())))
    };
    let seen: HashSet<_> = training.iter().map(bits).collect();
    test.iter().filter(|frame| seen.contains(&bits(frame))).count()
}
