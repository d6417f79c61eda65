//! The folder readers, on files that each test writes, and the parts of link prediction.

mod csv_errors;
mod csv_forms;
mod csv_meaning;
mod database;
mod edge_lists;
mod exports;
mod kinds_and_times;
mod links;
#[cfg(feature = "npz")]
mod npz;
mod ogb;
mod reference_energies;
mod tables;
mod tu;
mod tu_edges;
mod xyz;

use std::fmt::Debug;
use std::fs;
use std::io::Write;
use std::path::Path;

use burn_scatter_data::{
    Dataset, Direction, Error, FolderKind, Frame, LabelKind, ReadOptions, TableDataset, TableEncoding, Tables, read_xyz,
};
use flate2::write::GzEncoder;
use tempfile::TempDir;

/// A later file replaces an earlier one of the same name.
fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, contents) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    dir
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// With edge features.
fn options(labels: Option<LabelKind>) -> ReadOptions {
    let mut options = ReadOptions::default();
    (options.labels, options.edge_features) = (labels, true);
    options
}

fn csv_folder(nodes: impl AsRef<[u8]>, edges: impl AsRef<[u8]>) -> TempDir {
    folder(&[("nodes.csv", nodes.as_ref()), ("edges.csv", edges.as_ref())])
}

/// Classes, and no edge features.
fn classes(direction: Direction) -> ReadOptions {
    let mut options = ReadOptions::default();
    (options.labels, options.direction) = (Some(LabelKind::Classes), direction);
    options
}

fn read_folder(dir: &Path, trained: Option<&TableEncoding>) -> Result<TableDataset, Error> {
    Tables::in_folder(dir).read(classes(Direction::Undirected), trained)
}

fn read_csv(nodes: impl AsRef<[u8]>, edges: impl AsRef<[u8]>) -> Result<TableDataset, Error> {
    read_folder(csv_folder(nodes, edges).path(), None)
}

fn read_frames(text: impl AsRef<[u8]>) -> Result<Vec<Frame>, Error> {
    read_xyz(folder(&[("frames.xyz", text)]).path().join("frames.xyz"))
}

/// The senders and the receivers.
fn ends(data: &Dataset) -> [Vec<u32>; 2] {
    [data.graph.edges().senders(), data.graph.edges().receivers()]
}

fn features(data: &Dataset) -> Vec<f32> {
    data.graph.features().to_dense()
}

/// They must be dense.
fn edge_features(data: &Dataset) -> Vec<f32> {
    data.graph.edges().features().unwrap().stored().unwrap().to_vec()
}

/// The items that train, validate and test in the first split.
fn parts(data: &Dataset) -> [&[u32]; 3] {
    [&data.splits[0].train, &data.splits[0].validation, &data.splits[0].test]
}

#[track_caller]
fn assert_error<T: Debug>(outcome: Result<T, Error>, expected: &str) {
    let message = outcome.expect_err(expected).to_string();
    assert!(message.contains(expected), "{expected:?} is not in {message:?}");
}

#[track_caller]
fn assert_notes(notes: &[String], expected: &[&str]) {
    let agree = notes.len() == expected.len() && notes.iter().zip(expected).all(|(note, part)| note.contains(part));
    assert!(agree, "{notes:?} are not {expected:?}");
}

#[test]
fn folders_are_told_apart_by_their_file_names() {
    let kind = |names: &[&str]| FolderKind::of(folder(&Vec::from_iter(names.iter().map(|&name| (name, "")))).path());
    assert_eq!(kind(&["edges.csv", "README.txt"]).unwrap(), FolderKind::Csv);
    assert_eq!(kind(&["My_Set_A.txt"]).unwrap(), FolderKind::Tu);
    assert_error(kind(&["nodes.csv", "T_A.txt"]), "both CSV files and the TU data set T");
    assert_error(kind(&["nodes.xlsx", "._T_A.txt"]), "neither nodes.csv and edges.csv nor");
    assert_error(FolderKind::of(&TempDir::new().unwrap().path().join("absent")), "cannot read");
}
