use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::process::{assert_failed, assert_fails, gnn, summary};

const TOKEN: &str = "open sesame";

/// A process that has printed a line, and that is killed on drop.
struct Running {
    child: Child,
    first_line: String,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut running = Self { child, first_line: String::new() };
        BufReader::new(running.child.stdout.as_mut().unwrap()).read_line(&mut running.first_line).unwrap();
        assert!(!running.first_line.is_empty(), "{:?}", running.output_within(Duration::from_secs(10)));
        running
    }

    fn output_within(&mut self, limit: Duration) -> Output {
        let start = Instant::now();
        while self.child.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < limit, "still running after {limit:?}");
            thread::sleep(Duration::from_millis(20));
        }
        let mut stderr = Vec::new();
        self.child.stderr.as_mut().unwrap().read_to_end(&mut stderr).unwrap();
        Output { status: self.child.wait().unwrap(), stdout: Vec::new(), stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// A server and its address.
fn serve(backend: &str) -> (Running, String) {
    let server = Running::start(gnn("serve --listen 127.0.0.1:0 --backend").arg(backend).env("GNN_TOKEN", TOKEN));
    let url = server.first_line.trim().to_owned();
    assert!(url.starts_with("ws://127.0.0.1:"), "{url}");
    (server, url)
}

fn train(backend: &str, flags: &str) -> Command {
    let mut command = gnn(&format!("train --backend {backend} {flags}"));
    command.env("GNN_TOKEN", TOKEN);
    command
}

fn assert_serving_changes_no_result(backend: &str) {
    let (_server, url) = serve(backend);
    let accuracies = |backend| summary(&mut train(backend, "--epochs 3 --runs 4"))["test_accuracies"].clone();
    assert_eq!(accuracies(&url), accuracies(backend));
}

#[test]
fn a_flex_server_gives_the_local_result() {
    assert_serving_changes_no_result("flex");
}

#[cfg(feature = "ndarray")]
#[test]
fn an_ndarray_server_gives_the_local_result() {
    assert_serving_changes_no_result("ndarray");
}

#[test]
fn a_wrong_or_missing_token_is_refused_and_the_server_lives_on() {
    let (_server, url) = serve("flex");
    assert_fails(&mut train(&url, "--token wrong"), "the server refused the token");
    assert_fails(train(&url, "").env_remove("GNN_TOKEN"), "needs a token");
    assert!(summary(&mut train(&url, "--epochs 1"))["test_accuracy"].is_number());
}

#[test]
fn a_server_refuses_bad_settings() {
    let (_server, url) = serve("flex");
    assert_fails(&mut gnn("serve --listen 127.0.0.1:0"), "needs a token");
    assert_fails(&mut gnn("serve --listen 127.0.0.1:0 --token="), "must not be empty");
    assert_fails(&mut gnn(&format!("serve --listen 127.0.0.1:0 --token t --backend {url}")), "only a local backend");
    assert_fails(&mut gnn(&format!("serve --token t --listen {}", url.replace("ws://", ""))), "cannot listen on");
}

#[test]
fn a_killed_server_ends_the_run_and_takes_no_more() {
    let (server, url) = serve("flex");
    let mut trainer = Running::start(&mut train(&url, "--epochs 5 --runs 1000000"));
    drop(server);
    assert_failed(&trainer.output_within(Duration::from_secs(10)), &format!("lost the connection to {url}"));
    assert_fails(&mut train(&url, ""), "is `gnn serve` running there?");
}

#[cfg(unix)]
#[test]
fn a_frozen_server_ends_the_run() {
    let (server, url) = serve("flex");
    let mut trainer = Running::start(&mut train(&url, "--epochs 5 --runs 1000000 --timeout 5"));
    let freeze = format!("kill -STOP {}", server.child.id());
    assert!(Command::new("sh").args(["-c", &freeze]).status().unwrap().success());
    assert_failed(&trainer.output_within(Duration::from_secs(20)), "finished no epoch in 5s");
}

#[test]
fn a_peer_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_fails(&mut train(&format!("ws://{}", silent.local_addr().unwrap()), ""), "no answer within");
}
