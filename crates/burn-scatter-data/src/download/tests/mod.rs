mod archives;

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use tempfile::TempDir;

use super::*;

const ABC_SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const ABC: &str = "200 OK\r\nConnection: close\r\nContent-Length: 3\r\n\r\nabc";

/// A loopback server that gives one reply per connection.
struct Server {
    base_url: String,
    requests: Receiver<String>,
}

impl Server {
    fn replying(replies: &[impl AsRef<[u8]>]) -> Self {
        let replies: Vec<_> = replies.iter().map(|reply| [b"HTTP/1.1 ", reply.as_ref()].concat()).collect();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let base_url = base_url(listener.local_addr().unwrap().port());
        let (log, requests) = channel();
        thread::spawn(move || {
            for reply in replies {
                let (mut stream, _) = listener.accept().unwrap();
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                log.send(head[0].split(' ').nth(1).unwrap().to_owned()).unwrap();
                stream.write_all(&reply).unwrap();
            }
        });
        Self { base_url, requests }
    }

    fn requested_paths(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}

fn base_url(port: u16) -> String {
    format!("http://127.0.0.1:{port}/data/")
}

/// Ignores the proxy variables, which would send the request elsewhere.
fn direct(base_url: &str) -> Source<'_> {
    Source { proxy: None, ..Source::new(base_url) }
}

fn download(source: &Source, names: &[&str], dir: &Path) -> Result<(), Error> {
    let files: Vec<_> = names.iter().map(|&name| RemoteFile { name: name.into(), sha256: ABC_SHA256 }).collect();
    source.download_missing(&files, dir)
}

/// Every file in the folder as `name=contents`.
fn contents(dir: &Path) -> Vec<String> {
    let describe = |entry: fs::DirEntry| {
        let text = fs::read_to_string(entry.path()).unwrap_or_default();
        format!("{}={text}", entry.file_name().display())
    };
    let mut files: Vec<_> = fs::read_dir(dir).unwrap().map(Result::unwrap).map(describe).collect();
    files.sort();
    files
}

#[track_caller]
fn assert_fails_cleanly(source: &Source, cause: &str) {
    let dir = TempDir::new().unwrap();
    let message = download(source, &["a"], dir.path()).unwrap_err().to_string();
    let url = format!("{}a", source.base_url);
    let path = dir.path().join("a").display().to_string();
    for expected in [cause, &url, &path] {
        assert!(message.contains(expected), "{expected:?} is not in {message:?}");
    }
    assert_eq!(contents(dir.path()), [""; 0]);
}

#[test]
fn only_missing_files_are_fetched() {
    let server = Server::replying(&[ABC, ABC]);
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("b"), "mine").unwrap();
    download(&direct(&server.base_url), &["a", "b", "c"], dir.path()).unwrap();
    assert_eq!(server.requested_paths(), ["/data/a", "/data/c"]);
    assert_eq!(contents(dir.path()), ["a=abc", "b=mine", "c=abc"]);
    let permissions = |name| fs::metadata(dir.path().join(name)).unwrap().permissions();
    assert_eq!(permissions("a"), permissions("b"));
}

#[test]
fn a_redirect_is_followed_into_a_new_folder() {
    let server =
        Server::replying(&["302 Found\r\nConnection: close\r\nLocation: /moved\r\nContent-Length: 0\r\n\r\n", ABC]);
    let parent = TempDir::new().unwrap();
    let dir = parent.path().join("new/folder");
    download(&direct(&server.base_url), &["a"], &dir).unwrap();
    assert_eq!(server.requested_paths(), ["/data/a", "/moved"]);
    assert_eq!(contents(&dir), ["a=abc"]);
}

#[test]
fn a_wrong_checksum_fails() {
    let server = Server::replying(&["200 OK\r\nContent-Length: 3\r\n\r\nabd"]);
    assert_fails_cleanly(&direct(&server.base_url), &format!("not {ABC_SHA256}"));
}

#[test]
fn a_404_fails() {
    let server = Server::replying(&["404 Not Found\r\nContent-Length: 0\r\n\r\n"]);
    assert_fails_cleanly(&direct(&server.base_url), "status: 404");
}

#[test]
fn a_cut_off_body_fails() {
    let server = Server::replying(&["200 OK\r\nContent-Length: 3\r\n\r\nab"]);
    assert_fails_cleanly(&direct(&server.base_url), "disconnected");
}

#[test]
fn an_oversized_body_fails() {
    let server = Server::replying(&[ABC]);
    assert_fails_cleanly(&Source { max_bytes: 2, ..direct(&server.base_url) }, "limit");
}

#[test]
fn a_silent_server_times_out() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = base_url(listener.local_addr().unwrap().port());
    assert_fails_cleanly(&Source { timeout: Duration::from_millis(100), ..direct(&url) }, "timeout");
}

#[test]
fn a_refused_connection_fails() {
    // A client's port has no listener and, unlike a closed port, cannot pass to another server.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = base_url(client.local_addr().unwrap().port());
    assert_fails_cleanly(&direct(&url), "refused");
}

#[test]
fn a_failure_keeps_earlier_files_and_lists_later_ones() {
    let server = Server::replying(&[ABC, "500 Oops\r\nContent-Length: 0\r\n\r\n"]);
    let dir = TempDir::new().unwrap();
    let error = download(&direct(&server.base_url), &["a", "b", "c", "d"], dir.path()).unwrap_err();
    assert!(error.to_string().ends_with("b (also missing: c, d)"), "{error}");
    assert_eq!(contents(dir.path()), ["a=abc"]);
}

#[test]
fn a_folder_in_the_way_fails_and_leaves_no_temporary_file() {
    let server = Server::replying(&[ABC]);
    let dir = TempDir::new().unwrap();
    fs::create_dir(dir.path().join("a")).unwrap();
    let error = download(&direct(&server.base_url), &["a"], dir.path()).unwrap_err();
    assert!(error.to_string().contains("cannot be saved"), "{error}");
    assert_eq!(contents(dir.path()), ["a="]);
}

#[test]
fn a_file_that_appears_during_the_download_is_kept() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("a");
    fs::write(&path, "theirs").unwrap();
    save(b"abc", dir.path(), &path).unwrap();
    assert_eq!(contents(dir.path()), ["a=theirs"]);
}
