//! The energies of elements, against fits that can be worked out by hand.

use burn_scatter_data::{Frame, ReferenceEnergies};

use crate::{assert_error, read_frames};

const ETHANOL: [u8; 9] = [6, 6, 8, 1, 1, 1, 1, 1, 1];

fn frames(listed: impl IntoIterator<Item = (Vec<u8>, Option<f64>)>) -> Vec<Frame> {
    let blank = read_frames("1\n\nH 0 0 0").unwrap().remove(0);
    let frame = |(elements, energy)| {
        let mut frame = blank.clone();
        (frame.elements, frame.energy) = (elements, energy);
        frame
    };
    listed.into_iter().map(frame).collect()
}

#[track_caller]
fn assert_sum(reference: &ReferenceEnergies, elements: &[u8], expected: f64) {
    let sum = reference.of(elements).unwrap();
    assert!((sum / expected - 1.0).abs() < 1e-11, "{sum} is not {expected}");
}

#[test]
fn each_frame_with_an_energy_counts_once() {
    let listed = [(vec![1], Some(-1.0)), (vec![1], Some(-2.0)), (vec![1, 1], Some(-6.0)), (vec![8], None)];
    let reference = ReferenceEnergies::fit(&frames(listed)).unwrap();
    assert_sum(&reference, &[1], -15.0 / 6.0);
    assert_eq!(reference.of(&[1, 8]), None);
    assert_eq!(reference, serde_json::from_str(&serde_json::to_string(&reference).unwrap()).unwrap());
}

#[test]
fn one_molecule_gives_the_fit_of_least_norm() {
    let listed = [(ETHANOL.to_vec(), Some(-4209.25)), (ETHANOL.repeat(3), Some(3.0 * -4209.25))];
    let reference = ReferenceEnergies::fit(&frames(listed)).unwrap();
    assert_sum(&reference, &ETHANOL, -4209.25);
    for (element, atoms) in [(1, 6.0), (6, 2.0), (8, 1.0)] {
        assert_sum(&reference, &[element], -4209.25 * atoms / 41.0);
    }
}

#[test]
fn large_energies_of_many_elements_are_recovered() {
    let energy = |elements: &[u8]| elements.iter().map(|&it| -13.6 * f64::from(it).powf(2.4)).sum::<f64>();
    // Elements 41 and 42 always come together, so only their sum can be known.
    let formula =
        |at: u32| (1..6).map(move |n| ((at * n + at * at / (n + 6)) % 40 + 1) as u8).chain([41, 42]).collect();
    let formulas: Vec<Vec<u8>> = (0..300).map(formula).chain([vec![1]]).collect();
    let reference = ReferenceEnergies::fit(&frames(formulas.iter().map(|it| (it.clone(), Some(energy(it)))))).unwrap();
    formulas[..300].iter().for_each(|formula| assert_sum(&reference, formula, energy(formula)));
    assert_sum(&reference, &[30], energy(&[30]));
    assert_sum(&reference, &[41], energy(&[41, 42]) / 2.0);
}

#[test]
fn one_small_frame_tells_the_elements_of_many_large_ones_apart() {
    let water = ([8, 1, 1].repeat(500), Some(500.0 * -2066.0));
    let reference = ReferenceEnergies::fit(&frames(vec![water; 50].into_iter().chain([(vec![1], Some(-13.0))])));
    assert_sum(&reference.unwrap(), &[8], -2040.0);
}

#[test]
fn a_fit_needs_finite_energies() {
    assert_error(ReferenceEnergies::fit(&frames([(vec![1], None)])), "none of the 1 frames has an energy");
    assert_error(ReferenceEnergies::fit(&frames([(vec![1], Some(f64::NAN))])), "line 1 has the energy NaN");
}
