//! The program, on frames that the test writes.

use std::fs;
use std::process::{Command, Output};

/// A pair of atoms on a spring, with a total energy that f32 could not resolve.
fn frames(count: usize, phase: f64, element: &str) -> String {
    let frame = |at: usize| {
        let length = 1.0 + 0.2 * (at as f64 + phase).sin();
        let (energy, force) = (-1e7 + 2.0 * (length - 1.0).powi(2), 4.0 * (length - 1.0));
        let header = format!("2\nProperties=species:S:1:pos:R:3:forces:R:3 energy={energy}");
        format!("{header}\nH 0 0 0 {force} 0 0\n{element} {length} 0 0 {} 0 0\n", -force)
    };
    (0..count).map(frame).collect()
}

fn run(train: &str, test: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("train.xyz", train), ("test.xyz", test)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let arguments = "train.xyz test.xyz --epochs 25 --width 8 --rate 0.02".split(' ');
    Command::new(env!("CARGO_BIN_EXE_potential")).args(arguments).current_dir(&folder).output().unwrap()
}

#[test]
fn a_spring_is_learnt_from_large_total_energies() {
    let output = run(&frames(42, 0.0, "F"), &frames(20, 0.5, "F"));
    let report = String::from_utf8(output.stdout).unwrap();
    let error = |name| report.lines().find_map(|line| line.strip_prefix(name)?.split(' ').next()?.parse::<f64>().ok());
    // Zero forces give 170 meV/Å, and a constant energy 25 meV.
    assert!(error("test force MAE in meV/Å: ").unwrap() < 25.0, "{report}");
    assert!(error("test energy MAE in meV: ").unwrap() < 10.0 && output.stderr.is_empty(), "{report}");
}

#[test]
fn frames_that_would_give_a_meaningless_score_are_refused() {
    for (test, message) in [
        (frames(1, 0.5, "Cl"), "test.xyz, line 1: no training frame has the element Cl"),
        ("2\nenergy=1\nH 0 0 0\nF 1 0 0\n".into(), "test.xyz, line 1: this frame has no forces"),
        (frames(1, 0.0, "F").replace("F 1 ", "F 0 "), "atoms 0 and 1 at the same position"),
    ] {
        let output = run(&frames(4, 0.0, "F"), &test);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}

#[test]
fn only_frames_with_forces_and_common_elements_validate() {
    let lone = "1\nProperties=species:S:1:pos:R:3:forces:R:3 energy=-13\nH 0 0 0 0 0 0\n".repeat(15);
    let output = run(&(frames(2, 1.0, "F") + &frames(1, 1.0, "Cl") + &lone), &frames(1, 0.5, "Cl"));
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains("test energy MAE") && !report.contains("validation force MAE in meV/Å: 0.00"), "{report}");
}

#[test]
fn the_energy_of_an_unknown_formula_gets_a_warning() {
    let triple =
        "3\nProperties=species:S:1:pos:R:3:forces:R:3 energy=-1e7\nH 0 0 0 1 0 0\nH 2 0 0 -1 0 0\nF 1 0 0 0 0 0\n";
    let notes = String::from_utf8(run(&frames(4, 1.0, "F"), triple).stderr).unwrap();
    assert!(notes.contains("the formula at line 1 of test.xyz is too unlike"), "{notes}");
}
