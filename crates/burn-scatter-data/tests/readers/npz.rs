//! NumPy's archives.

use std::io::{Cursor, Write};

use burn_scatter_data::{Dataset, Error, LabelKind};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{assert_error, assert_notes, ends, features, folder, options};

/// A name, a type, whether it is in Fortran's order, a shape, and the bytes.
type Array<'a> = (&'a str, &'a str, bool, &'a str, &'a [u8]);

const TOY: [Array; 6] = [
    ("node_features", "|u1", true, "3, 2", &[1, 2, 3, 4, 0, 6]),
    ("edges", ">i2", false, "2, 3", &[0, 0, 0, 1, 0, 2, 0, 1, 0, 2, 0, 2]),
    ("node_labels", "|i1", false, "3,", &[1, 255, 0]),
    ("train_masks", "|b1", false, "2, 3", &[1, 1, 0, 0, 0, 1]),
    ("val_masks", "|b1", false, "2, 3", &[0; 6]),
    ("test_masks", "|b1", false, "2, 3", &[0, 0, 1, 1, 0, 0]),
];

fn read(arrays: &[Array]) -> Result<Dataset, Error> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, dtype, is_fortran, shape, bytes) in arrays {
        let order = if *is_fortran { "True" } else { "False" };
        let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
        archive.start_file(format!("{name}.npy"), SimpleFileOptions::default()).unwrap();
        archive
            .write_all(&[b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), bytes].concat())
            .unwrap();
    }
    let dir = folder(&[("toy.npz", archive.finish().unwrap().into_inner())]);
    Dataset::read_npz(&dir.path().join("toy.npz"), options(Some(LabelKind::Classes)))
}

#[test]
fn arrays_of_any_type_and_order_are_read() {
    let data = read(&TOY).unwrap();
    assert_eq!(features(&data), [1.0, 4.0, 2.0, 0.0, 3.0, 6.0]);
    assert_eq!(ends(&data), [[1, 0, 2, 1], [0, 1, 1, 2]]);
    assert_eq!(data.labels.strata(), [Some(1), None, Some(0)]);
    assert_eq!(
        Vec::from_iter(data.splits.into_iter().map(|split| [split.train, split.test])),
        [[[0], [2]], [[2], [0]]]
    );
    assert_notes(&data.notes, &["1 of `edges`: an edge from a node to itself"]);
    assert!(read(&TOY[..3]).unwrap().splits.is_empty());
}

#[test]
fn wrong_arrays_are_refused() {
    let cases: [(Array, &str); _] = [
        (("edges", "|u1", false, "1, 2", &[0, 3]), "`edges`: it holds 3; expected nodes in 0..3"),
        (("edges", "|u1", false, "3, 3", &[0; 9]), "expected [edges, 2]"),
        (("edges", "|u1", false, "100000, 2", &[0, 1]), "`edges`: "),
        (("edges", "|u1", false, "4000000000, 2", &[]), "the limits are"),
        (("edges", "|u1", false, "4000000000000, 4000000000000", &[]), "the limits are"),
        (("node_labels", "|O", false, "3,", &[]), "is of type"),
        (("node_labels", "|u1", false, "2,", &[0, 1]), "expected [3]"),
        (("node_features", "<f4", false, "3, 1", &[255; 12]), "holds NaN"),
        (("val_masks", "|b1", false, "2, 3", &[1; 6]), "in two sets"),
        (("val_masks", "|b1", false, "3,", &[0; 3]), "that of `train_masks`"),
    ];
    for (change, expected) in cases {
        assert_error(read(&TOY.map(|array| if array.0 == change.0 { change } else { array })), expected);
    }
    assert_error(read(&TOY[1..3]), "it has no array `node_features`, but \"edges\", \"node_labels\"");
}
