//! Runs the binary.

use std::process::{Command, Output};

use serde_json::Value;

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
    serde_json::from_str(stdout(command.arg("--json")).lines().last().unwrap()).unwrap()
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
