//! The program, on a graph that the test writes.

use std::fs;
use std::process::{Command, Output};

fn run(sets: [String; 3]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in ["train.txt", "valid.txt", "test.txt"].into_iter().zip(sets) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Command::new(env!("CARGO_BIN_EXE_distmult")).arg(folder.path()).output().unwrap()
}

#[test]
fn missing_links_within_groups_are_found() {
    let pairs = (0..24).flat_map(|a| (0..24).map(move |b| (a, b))).filter(|(a, b)| a % 4 == b % 4);
    let lines: Vec<_> = pairs.map(|(a, b)| format!("member {a}\tknows\tmember {b}\r\n")).collect();
    let part =
        |wanted: &dyn Fn(usize) -> bool| (0..lines.len()).filter(|at| wanted(at % 11)).map(|at| &*lines[at]).collect();
    let report = String::from_utf8(run([part(&|at| at > 1), part(&|at| at == 0), part(&|at| at == 1)]).stdout).unwrap();
    assert!(report.split_whitespace().last().unwrap().parse::<f64>().unwrap() > 0.9, "{report}");
}

#[test]
fn a_wrong_line_and_an_unknown_name_are_refused() {
    for (valid, message) in [("\na,r,b", r#"valid.txt: ["a,r,b"] is not"#), ("A\tr\tb", r#"valid.txt has "A", but"#)] {
        let output = run(["a\tr\tb".into(), valid.into(), String::new()]);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}
