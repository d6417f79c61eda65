use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::process::{assert_failed, assert_fails, fixture, gnn, saved, summary};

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
    assert_failed(&trainer.output_within(Duration::from_secs(20)), "did not finish one step in 5s");
}

#[test]
fn a_peer_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_fails(&mut train(&format!("ws://{}", silent.local_addr().unwrap()), ""), "no answer within");
}

const TEAM_FLAGS: &str = "--fanout 3,3 --batch-size 1 --hidden 4 --epochs 2 --runs 16";

fn team() -> ([Running; 2], [String; 2]) {
    let ((first, a), (second, b)) = (serve("flex"), serve("flex"));
    ([first, second], [a, b])
}

/// The trainer is stopped while the server is harmed, so that it cannot finish first.
#[cfg(unix)]
fn harm(trainer: &Running, signal: &str, servers: &[&Running]) {
    let servers: Vec<_> = servers.iter().map(|server| server.child.id().to_string()).collect();
    let script =
        format!("kill -STOP {0} && kill -{signal} {1} && kill -CONT {0}", trainer.child.id(), servers.join(" "));
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_run_outlives_one_of_two_servers_and_has_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model");
    let unbroken = {
        let (_servers, urls) = team();
        saved(&mut train(&urls.join(","), TEAM_FLAGS))
    };
    for (signal, victim, flags, loss) in
        [("KILL", 0, "", "lost the connection to"), ("STOP", 1, "--timeout 8", "finished no batch in 8s")]
    {
        let (servers, urls) = team();
        let mut trainer = Running::start(train(&urls.join(","), &format!("{TEAM_FLAGS} {flags} --save")).arg(&model));
        harm(&trainer, signal, &[&servers[victim]]);
        let output = trainer.output_within(Duration::from_secs(300));
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !stderr.contains("panicked"), "{stderr}");
        assert!(
            [loss, &urls[victim], "goes on with 1 of 2 servers"].iter().all(|part| stderr.contains(part)),
            "{stderr}"
        );
        assert!(std::fs::read(&model).unwrap() == unbroken, "{signal}");
    }
}

#[cfg(unix)]
#[test]
fn the_checkpoint_outlives_all_servers() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("{TEAM_FLAGS} --checkpoint {}", folder.path().join("checkpoint").display());
    let (servers, urls) = team();
    let mut trainer = Running::start(&mut train(&urls.join(","), &flags));
    harm(&trainer, "KILL", &servers.each_ref());
    let output = trainer.output_within(Duration::from_secs(60));
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("all 2 servers are lost"),
        "{output:?}"
    );
    let (_servers, urls) = team();
    assert!(saved(&mut train(&urls.join(","), &flags)) == saved(&mut train(&urls.join(","), TEAM_FLAGS)));
}

#[test]
fn two_servers_train_on_graphs_but_on_no_whole_graph() {
    let (_servers, urls) = team();
    let mut graphs = train(&urls.join(","), "--model gin --epochs 12 --batch-size 3 --hidden 8 --data");
    assert_eq!(summary(graphs.arg(fixture("shapes")))["test_accuracy"], 1.0);
    assert_fails(&mut train(&urls.join(","), ""), "needs --fanout");
    assert_fails(&mut train(&format!("{0},{0}/", urls[0]), "--fanout 2"), "twice");
}

/// Asks a server for a WebSocket, and returns the connection and the answer's status.
fn upgrade(url: &str, route: &str, headers: &str) -> (BufReader<TcpStream>, String) {
    let mut stream = TcpStream::connect(url.strip_prefix("ws://").unwrap()).unwrap();
    let usual = "Host: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13";
    let request =
        format!("GET {route} HTTP/1.1\r\n{usual}\r\nSec-WebSocket-Key: {}==\r\n{headers}\r\n", "A".repeat(22));
    stream.write_all(request.as_bytes()).unwrap();
    let mut stream = BufReader::new(stream);
    let head = Vec::from_iter(stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()));
    (stream, head[0].split(' ').nth(1).unwrap().into())
}

#[track_caller]
fn assert_closed_within(seconds: u64, mut stream: TcpStream) {
    stream.set_read_timeout(Some(Duration::from_secs(seconds))).unwrap();
    let outcome = stream.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
    assert!(matches!(outcome, Ok(_) | Err(ErrorKind::ConnectionReset)), "{outcome:?}");
}

#[test]
fn a_peer_without_the_token_gets_no_memory_and_little_time() {
    let (_server, url) = serve("flex");
    let (unasked, (silent, status)) =
        (TcpStream::connect(&url["ws://".len()..]).unwrap(), upgrade(&url, "/session", ""));
    assert_eq!(status, "101");
    assert_eq!(upgrade(&url, "/session", "oRIGIN: http://localhost\r\n").1, "403");
    assert_eq!(upgrade(&url, "/data", "").1, "403");

    // The start of a binary frame of 1 GiB.
    let mut greedy = upgrade(&url, "/session", "").0.into_inner();
    greedy.write_all(&[&[0x82, 0xff][..], &(1u64 << 30).to_be_bytes(), &[0; 4]].concat()).unwrap();
    assert_closed_within(5, greedy);

    // One with the token is served meanwhile, and for longer.
    let mut training = Running::start(&mut train(&url, "--epochs 5 --runs 1000000"));
    [unasked, silent.into_inner()].into_iter().for_each(|stream| assert_closed_within(60, stream));
    thread::sleep(Duration::from_secs(2));
    assert!(training.child.try_wait().unwrap().is_none());
}
