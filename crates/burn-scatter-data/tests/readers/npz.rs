//! NumPy's archives.

use std::io::{Cursor, Write};

use burn_scatter_data::{Dataset, Error, LabelKind};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{assert_error, assert_notes, edge_features, ends, features, folder, options, parts};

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
    assert_notes(&data.notes, &["1 of the edges: an edge from a node to itself", "1 labels are -1 or -100"]);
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
        (("val_masks", "|b1", false, "3,", &[0; 3]), "the shape of `train_masks`"),
    ];
    for (change, expected) in cases {
        assert_error(read(&TOY.map(|array| if array.0 == change.0 { change } else { array })), expected);
    }
    assert_error(read(&[TOY[0], TOY[2]]), "`adj_indices`. Its arrays are \"node_features\", \"node_labels\"");
}

#[test]
fn pytorch_geometric_s_names_are_read_and_other_arrays_are_noted() {
    let data = read(&[
        // 1, 2 and -0.5 as float16.
        ("x", "<f2", false, "3, 1", &[0, 0x3c, 0, 0x40, 0, 0xb8]),
        ("edge_index", "|u1", false, "2, 2", &[0, 1, 2, 2]),
        ("edge_weight", "|u1", false, "2,", &[3, 4]),
        ("edge_attr", "|u1", false, "2, 1", &[5, 6]),
        ("y", "|i1", false, "3,", &[1, 156, 2]),
        ("train_idx", "|u1", false, "2,", &[2, 1]),
        ("test_idx", "|u1", false, "1,", &[0]),
        ("edge_time", "|u1", false, "2,", &[0, 0]),
    ])
    .unwrap();
    assert_eq!((features(&data), ends(&data)), (vec![1.0, 2.0, -0.5], [vec![2, 2, 0, 1], vec![0, 1, 2, 2]]));
    assert_eq!(
        (data.graph.edges().weights().unwrap(), edge_features(&data)),
        (vec![3.0, 4.0, 3.0, 4.0], vec![5.0, 6.0, 5.0, 6.0])
    );
    assert_eq!((data.labels.class_names(), parts(&data)), (&["1".to_owned(), "2".into()][..], [&[2][..], &[], &[0]]));
    assert_notes(&data.notes, &["1 labels are", "not used: \"edge_time\""]);
}

#[test]
fn sparse_matrices_are_read_with_one_mask_and_several_targets() {
    let mut arrays = [
        ("adj_indptr", "|u1", false, "4,", &[0, 1, 1, 1][..]),
        ("adj_indices", "|u1", false, "1,", &[2]),
        ("adj_data", "|u1", false, "1,", &[1]),
        ("adj_shape", "|u1", false, "2,", &[3, 3]),
        ("attr_indptr", "|u1", false, "4,", &[0, 2, 2, 3]),
        ("attr_indices", "|u1", false, "3,", &[1, 0, 1]),
        ("attr_data", "|u1", false, "3,", &[7, 8, 9]),
        ("attr_shape", "|u1", false, "2,", &[3, 2]),
        ("labels", "|u1", false, "3, 2", &[0, 1, 1, 1, 0, 0]),
        ("train_mask", "|b1", false, "3,", &[1, 1, 0]),
    ];
    let data = read(&arrays).unwrap();
    assert_eq!((features(&data), ends(&data)), (vec![8.0, 7.0, 0.0, 0.0, 0.0, 9.0], [vec![2, 0], vec![0, 2]]));
    assert!(
        data.graph.features().as_sparse().is_some() && data.graph.edges().weights().is_none() && data.notes.is_empty()
    );
    assert_eq!((data.labels.targets()[1].1.class_ids(), parts(&data)[0]), (vec![1, 1, 0], &[0, 1][..]));
    arrays[4].4 = &[0, 2, 1, 3];
    assert_error(read(&arrays), "do not form a sparse matrix of 3 rows");
}

#[test]
fn features_are_optional_and_large_ones_keep_their_differences() {
    assert_eq!(read(&TOY[1..3]).unwrap().graph.features().width(), 0);
    let times = [1_700_000_000u32, 1_700_000_001, 1_700_000_040].map(u32::to_le_bytes);
    let data = read(&[("x", "<u4", false, "3,", times.as_flattened()), TOY[1], TOY[2]]).unwrap();
    assert_eq!((features(&data), &data.origins[0]), (vec![0.0, 1.0, 40.0], &vec![1.7e9]));
}

#[test]
fn weights_that_cannot_be_used_are_left_out_with_a_note() {
    for (weights, cause) in [
        (("edge_weight", "|i1", false, "3,", &[1, 255, 1][..]), "some are negative"),
        (("weights", "|u1", false, "1,", &[1]), "shape"),
    ] {
        let data = read(&[TOY[1], TOY[2], weights]).unwrap();
        assert!(data.graph.edges().weights().is_none() && data.notes[0].contains(cause), "{:?}", data.notes);
    }
}
