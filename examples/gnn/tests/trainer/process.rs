//! Runs the binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const MODELS: [&str; 4] = ["gcn", "sage", "gat", "gin"];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// A copy of a fixture's folder, with each file's text passed through `edit`, or left out for `None`.
pub fn edited(name: &str, edit: impl Fn(&str, String) -> Option<String>) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture(name)).unwrap().map(Result::unwrap) {
        if let Some(text) = edit(file.file_name().to_str().unwrap(), fs::read_to_string(file.path()).unwrap()) {
            fs::write(copy.path().join(file.file_name()), text).unwrap();
        }
    }
    copy
}

/// The clubs, with only these columns of one file, in this order.
pub fn clubs_with_columns(file: &str, columns: &[usize]) -> TempDir {
    let row = |line: &str| columns.iter().map(|&at| line.split(',').nth(at).unwrap()).collect::<Vec<_>>().join(",");
    edited("clubs", |name, text| {
        Some(if name == file { text.lines().map(|line| row(line) + "\n").collect() } else { text })
    })
}

/// `gnn train` on a folder.
pub fn train_on(folder: impl AsRef<Path>, flags: &str) -> Command {
    let mut command = gnn("train --data");
    command.arg(folder.as_ref()).args(flags.split_whitespace());
    command
}

/// `gnn` in one of the folders of tables.
pub fn in_tables(folder: &str, arguments: &str) -> Command {
    let mut command = gnn(arguments);
    command.current_dir(fixture("tables").join(folder));
    command
}

/// The header and the rows that a `gnn predict` prints.
#[track_caller]
pub fn table(command: &mut Command) -> Vec<Vec<String>> {
    stdout(command).lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

/// The summary and the standard error of a `gnn train`.
#[track_caller]
pub fn summary_and_notes(command: &mut Command) -> (Value, String) {
    let output = command.arg("--json").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (serde_json::from_str(stdout.lines().last().unwrap()).unwrap(), stderr)
}

pub fn predict(model: impl AsRef<Path>, folder: impl AsRef<Path>) -> Command {
    let mut command = gnn("predict --model");
    command.arg(model.as_ref()).arg("--data").arg(folder.as_ref());
    command
}

/// The model file that a `gnn train` saves.
#[track_caller]
pub fn saved(command: &mut Command) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    stdout(command.arg("--save").arg(folder.path().join("model")));
    fs::read(folder.path().join("model")).unwrap()
}

/// The standard error of a command that must succeed.
#[track_caller]
pub fn stderr(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// `gnn` with these space-separated arguments.
pub fn gnn(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gnn"));
    command.args(arguments.split_whitespace()).env_remove("GNN_TOKEN");
    command
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn summary(command: &mut Command) -> Value {
    summary_and_notes(command).0
}

#[track_caller]
pub fn assert_fails(command: &mut Command, message: &str) {
    assert_failed(&command.output().unwrap(), message);
}

/// Checks for exit status 1 and a single line on standard error, which rules out a panic.
#[track_caller]
pub fn assert_failed(output: &Output, message: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), stderr.lines().count()), (Some(1), 1), "{stderr}");
    assert!(stderr.starts_with("error: ") && stderr.contains(message), "{stderr}");
}
