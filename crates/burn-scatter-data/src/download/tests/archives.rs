use std::io::Cursor;

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;
use crate::{Dataset, LabelKind, ReadOptions, has_tu, tu};

const TOY: [(&str, &str); 3] =
    [("T/T_A.txt", "1, 2"), ("T/T_graph_indicator.txt", "1\n1"), ("T/T_graph_labels.txt", "7")];

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn serving(body: &[u8]) -> Server {
    Server::replying(&[[format!("200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()])
}

#[track_caller]
fn assert_leaves_nothing(server: Server, cause: &str) {
    let parent = TempDir::new().unwrap();
    let source = Source { max_bytes: 1000, ..direct(&server.base_url) };
    let message = tu::download(&source, "T", parent.path()).unwrap_err().to_string();
    let advice = format!("put its .txt files in {}", parent.path().join("T").display());
    for expected in [cause, "/data/T.zip", &advice] {
        assert!(message.contains(expected), "{expected:?} is not in {message:?}");
    }
    assert_eq!(contents(parent.path()), [""; 0]);
}

#[test]
fn an_archive_is_fetched_once_and_can_be_read() {
    let server = serving(&zipped(&TOY));
    let cache = TempDir::new().unwrap();
    let parent = cache.path().join("tu");
    assert!(!has_tu("T", &parent));
    let options = ReadOptions { labels: Some(LabelKind::Classes), ..ReadOptions::default() };
    for _ in 0..2 {
        let dir = tu::download(&direct(&server.base_url), "T", &parent).unwrap();
        assert_eq!(Dataset::read_tu(&dir, options, None).unwrap().0.labels.class_names(), ["7"]);
    }
    assert!(has_tu("T", &parent));
    assert_eq!(server.requested_paths(), ["/data/T.zip"]);
    assert_eq!(contents(&parent), ["T="]);
}

#[test]
fn paths_in_the_archive_are_not_followed() {
    let server = serving(&zipped(&[("../../T_A.txt", "a"), ("..\\T_graph_indicator.txt", "b"), ("../../other", "c")]));
    let cache = TempDir::new().unwrap();
    let parent = cache.path().join("tu");
    let dir = tu::download(&direct(&server.base_url), "T", &parent).unwrap();
    assert_eq!(contents(&dir), ["T_A.txt=a", "T_graph_indicator.txt=b"]);
    assert_eq!([contents(&parent), contents(cache.path())], [["T="], ["tu="]]);
}

#[test]
fn a_bad_archive_leaves_nothing() {
    assert_leaves_nothing(Server::replying(&["404 Not Found\r\nContent-Length: 0\r\n\r\n"]), "status: 404");
    assert_leaves_nothing(serving(b"<html>"), "cannot be unpacked");
    assert_leaves_nothing(serving(&[0; 1001]), "limit");
    assert_leaves_nothing(serving(&zipped(&TOY[1..])), "it holds no T_A.txt");
    assert_leaves_nothing(serving(&zipped(&[TOY[0], ("T_A.txt", "")])), "T_A.txt twice");
    let large = "1\n".repeat(2500);
    assert_leaves_nothing(serving(&zipped(&[(TOY[0].0, &large), (TOY[1].0, &large)])), "limit of 8000 bytes");
}

#[test]
fn a_wrong_checksum_in_the_archive_leaves_nothing() {
    let mut bytes = zipped(&TOY);
    let directory = bytes.windows(4).position(|signature| signature == b"PK\x01\x02").unwrap();
    bytes[directory + 16] ^= 1;
    assert_leaves_nothing(serving(&bytes), "checksum");
}

#[test]
fn a_bad_name_or_an_incomplete_folder_is_refused_without_a_request() {
    let server = serving(&zipped(&TOY));
    let parent = TempDir::new().unwrap();
    let download = |name| tu::download(&direct(&server.base_url), name, parent.path()).unwrap_err();
    for name in ["", "..", "../T", "a/b", "T?x"] {
        assert!(matches!(download(name), Error::Name { .. }), "{name}");
    }
    let dir = parent.path().join("T");
    fs::create_dir(&dir).unwrap();
    fs::write(dir.join("T_A.txt"), "mine").unwrap();
    assert!(download("T").to_string().contains("exists but lacks T_graph_indicator.txt"));
    assert_eq!(contents(&dir), ["T_A.txt=mine"]);
    assert_eq!(server.requested_paths(), [""; 0]);
}
