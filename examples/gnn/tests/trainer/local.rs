use std::{fs, io};

use crate::process::{assert_fails, gnn, stdout, summary};

#[test]
fn no_arguments_learn_the_karate_club() {
    let output = gnn("").output().unwrap();
    let has_only_notes = String::from_utf8_lossy(&output.stderr).lines().all(|line| line.starts_with("note: "));
    assert!(output.status.success() && has_only_notes, "{output:?}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    let summary = stdout.lines().last().unwrap().strip_prefix("test accuracy ").unwrap();
    let accuracy: f64 = summary.split(',').next().unwrap().parse().unwrap();
    assert!(accuracy >= 0.9, "{stdout}");
}

#[test]
fn json_summarises_the_runs() {
    let summary = summary(&mut gnn("train --data karate --model gcn --epochs 2 --runs 2"));
    let number = |pointer| summary.pointer(pointer).unwrap().as_f64().unwrap();
    let (first, second) = (number("/test_accuracies/0"), number("/test_accuracies/1"));
    assert_eq!(number("/test_accuracy"), (first + second) / 2.0);
    assert_eq!(number("/test_accuracy_std"), (first - second).abs() / 2.0);
    assert!(number("/step_ms") > 0.0);
}

#[test]
fn the_seed_alone_decides_a_run() {
    let accuracies =
        |flags| summary(&mut gnn(&format!("train --epochs 2 {flags}")))["test_accuracies"].as_array().unwrap().clone();
    let from_five = accuracies("--seed 5 --runs 8");
    assert_eq!(from_five[2..], accuracies("--seed 7 --runs 6"));
    assert!(from_five.iter().any(|accuracy| *accuracy != from_five[0]));
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_learns_the_karate_club() {
    let summary = summary(&mut gnn("train --backend ndarray --epochs 50"));
    assert!(summary["test_accuracy"].as_f64().unwrap() >= 0.85, "{summary}");
}

#[cfg(not(feature = "ndarray"))]
#[test]
fn a_backend_that_is_not_compiled_in_names_its_build_command() {
    assert_fails(&mut gnn("train --backend ndarray"), "cargo install --locked --path examples/gnn --features ndarray");
}

#[cfg(not(any(feature = "parquet", feature = "sqlite")))]
#[test]
fn a_format_that_is_not_compiled_in_names_its_build_command() {
    let music = crate::process::fixture("music");
    assert_fails(gnn("train --table tracks --database music.sqlite").current_dir(&music), "sqlite`");
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(music.join("tracks.parquet"), folder.path().join("tracks.parquet")).unwrap();
    assert_fails(gnn("schema").arg(folder.path()), "parquet`");
}

#[cfg(all(feature = "wgpu", target_os = "linux"))]
#[test]
fn a_missing_adapter_is_reported() {
    // The Vulkan and EGL loaders then find no driver.
    let no_drivers =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"].map(|name| (name, "none"));
    assert_fails(gnn("train --backend wgpu").envs(no_drivers), "no usable GPU adapter");
}

#[test]
fn bad_arguments_are_explained() {
    for (arguments, message) in [
        ("train --epochs 0", "at least 1"),
        ("train --runs 0", "at least 1"),
        ("train --data pubmed", "karate, cora, citeseer"),
        ("train --data src/main.rs", "name the folder that contains it"),
        ("train --data shop.toml", "name it with --database"),
        ("train --model mlp", "gcn, sage, gat, gin"),
        ("train --folds 1", "--folds"),
        ("train --hidden 1000000", "from 1 to 8192"),
        ("train --dropout 1", "from 0 to below 1"),
        ("train --learning-rate nan", "above 0"),
        ("train --backend tpu", "flex, ndarray, wgpu, tile or ws://HOST:PORT"),
        ("serve --listen nowhere", "--listen"),
    ] {
        let output = gnn(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}

#[test]
fn help_hides_the_token() {
    for arguments in ["train --help", "serve --help"] {
        let help = stdout(gnn(arguments).env("GNN_TOKEN", "swordfish"));
        assert!(help.contains("GNN_TOKEN") && !help.contains("swordfish"), "{help}");
    }
}

#[test]
fn a_damaged_file_is_named() {
    let dir = tempfile::tempdir().unwrap();
    // With all eight present, nothing is downloaded.
    for part in ["x", "y", "allx", "ally", "tx", "ty", "graph", "test.index"] {
        fs::write(dir.path().join(format!("ind.cora.{part}")), "damaged").unwrap();
    }
    let message = format!("invalid file {}", dir.path().join("ind.cora.").display());
    assert_fails(gnn("train --data cora --data-dir").arg(dir.path()), &message);
}

#[test]
fn a_closed_standard_output_is_reported() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    assert_fails(gnn("train --epochs 20").stdout(writer), "cannot write to standard output");
}
