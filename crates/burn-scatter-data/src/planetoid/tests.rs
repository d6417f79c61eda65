use std::fs;
use std::io::Write;

use tempfile::TempDir;

use super::files::{Folder, Part};
use super::*;
use crate::pickle::writer::{csr, dict_of_lists, int_array};
use crate::{Dataset, Error, MAX_FILE_BYTES, Split};

/// Six nodes: 0 trains, 1 validates, 2 is in no split, 5 and 3 test, and 4 has no row.
fn tiny(part: Part) -> Vec<u8> {
    match part {
        Part::X => csr([1, 3], &[0, 2], &[0, 2], &[1.0, 2.0]),
        Part::Y => int_array(&[1, 2], &[0, 1]),
        Part::AllX => csr([3, 3], &[0, 2, 2, 3], &[0, 2, 1], &[1.0, 2.0, 3.0]),
        Part::AllY => int_array(&[3, 2], &[0, 1, 1, 0, 0, 1]),
        Part::Tx => csr([2, 3], &[0, 1, 2], &[0, 2], &[4.0, 5.0]),
        Part::Ty => int_array(&[2, 2], &[0, 1, 1, 0]),
        Part::Graph => dict_of_lists(&[(0, &[5, 1, 1, 0]), (1, &[0]), (2, &[]), (4, &[3]), (3, &[4, 3]), (5, &[0])]),
        Part::TestIndex => b"5\n3\n".to_vec(),
    }
}

struct Fixture {
    dataset: Planetoid,
    dir: TempDir,
}

impl Fixture {
    fn new(dataset: Planetoid) -> Self {
        let fixture = Self { dataset, dir: TempDir::new().unwrap() };
        for part in Part::ALL {
            fixture.write(part, &tiny(part));
        }
        fixture
    }

    fn folder(&self) -> Folder<'_> {
        Folder { dataset: self.dataset, dir: self.dir.path() }
    }

    fn write(&self, part: Part, bytes: &[u8]) {
        // Overwritten in place, since emptying a file first makes ext4 flush it on close.
        let mut file =
            fs::File::options().write(true).create(true).truncate(false).open(self.folder().path(part)).unwrap();
        file.write_all(bytes).unwrap();
        file.set_len(bytes.len() as u64).unwrap();
    }

    fn read(&self) -> Result<Dataset, Error> {
        assemble::read(self.folder(), 1)
    }

    fn read_with(&self, part: Part, bytes: &[u8]) -> Result<Dataset, Error> {
        self.write(part, bytes);
        let result = self.read();
        self.write(part, &tiny(part));
        result
    }

    #[track_caller]
    fn assert_refuses(&self, part: Part, bytes: &[u8], cause: &str) {
        let message = self.read_with(part, bytes).unwrap_err().to_string();
        assert!(message.contains(&part.file_name(self.dataset)), "{message}");
        assert!(message.contains(cause), "{cause:?} is not in {message:?}");
    }
}

/// Everything that the documentation of `Dataset` promises, and `Graph` does not check.
fn assert_well_formed(data: &Dataset) {
    let (features, classes) = (data.graph.features(), data.labels.strata());
    assert_eq!(classes.len(), data.graph.num_nodes());
    assert!((0..features.rows()).all(|row| features.as_sparse().unwrap().row(row).is_sorted_by(|a, b| a.0 < b.0)));
    assert!(features.to_dense().iter().all(|value| value.is_finite()));
    let edges: Vec<_> = data.graph.edges().receivers().into_iter().zip(data.graph.edges().senders()).collect();
    assert!(edges.is_sorted_by(|a, b| a < b));
    assert!(edges.iter().all(|&(a, b)| a != b && edges.contains(&(b, a))));
    let Split { train, validation, test } = &data.splits[0];
    let splits = [&train[..], validation, test].concat();
    assert!(splits.is_sorted_by(|a, b| a < b));
    assert!(splits.iter().all(|&node| (classes[node as usize].unwrap() as usize) < data.labels.class_names().len()));
}

#[test]
fn test_rows_move_to_their_ids_and_gaps_stay_empty() {
    let data = Fixture::new(Planetoid::Citeseer).read().unwrap();
    let (features, edges) = (data.graph.features(), data.graph.edges());
    let entries = features.as_sparse().unwrap();
    assert_eq!((features.width(), &entries.offsets[..]), (3, &[0, 2, 2, 3, 4, 4, 5][..]));
    assert_eq!(entries.columns, [0, 2, 1, 2, 0]);
    assert_eq!(entries.values, [1.0, 2.0, 3.0, 5.0, 4.0]);
    assert_eq!(data.labels.class_names(), ["0", "1"]);
    assert_eq!(data.labels.strata(), [Some(1), Some(0), Some(1), Some(0), None, Some(1)]);
    assert_eq!([edges.senders(), edges.receivers()], [[1, 5, 0, 4, 3, 0], [0, 0, 1, 3, 4, 5]]);
    assert_eq!(data.splits, [Split { train: vec![0], validation: vec![1], test: vec![3, 5] }]);
}

#[test]
fn the_500_nodes_after_the_training_nodes_validate() {
    let fixture = Fixture::new(Planetoid::Cora);
    let read = || Planetoid::Cora.read(fixture.dir.path());
    let message = read().unwrap_err().to_string();
    assert!(message.contains("3 rows are too few"), "{message}");

    // A star of 1,001 nodes needs long memo slots, long strings and a second batch of keys.
    let leaves = Vec::from_iter(1..=1000);
    let mut star = vec![(0, &leaves[..])];
    star.extend(leaves.iter().map(|&leaf| (leaf, &[0][..])));
    fixture.write(Part::Graph, &dict_of_lists(&star));
    fixture.write(Part::AllX, &csr([999, 3], &[0; 1000], &[], &[]));
    fixture.write(Part::AllY, &int_array(&[999, 2], &[0, 1].repeat(999)));
    fixture.write(Part::TestIndex, b"1000\n999\n");
    let data = read().unwrap();
    assert_eq!((data.graph.num_nodes(), data.graph.num_edges()), (1001, 2000));
    assert_eq!(data.splits[0].validation, Vec::from_iter(1..501));
    assert_eq!(data.labels.strata()[999..], [Some(0), Some(1)]);
}

#[test]
fn cora_may_not_have_gaps() {
    Fixture::new(Planetoid::Cora).assert_refuses(Part::Graph, &tiny(Part::Graph), "6 nodes, but");
}

#[test]
fn a_missing_file_is_noticed_and_named() {
    for part in Part::ALL {
        let fixture = Fixture::new(Planetoid::Citeseer);
        assert!(Planetoid::Citeseer.is_present(fixture.dir.path()));
        assert!(!Planetoid::Cora.is_present(fixture.dir.path()));
        let missing = fixture.folder().path(part);
        fs::remove_file(&missing).unwrap();
        assert!(!Planetoid::Citeseer.is_present(fixture.dir.path()));
        assert!(matches!(fixture.read(), Err(Error::Read { path, .. }) if path == missing));
    }
}

#[test]
fn files_that_disagree_are_refused() {
    let fixture = Fixture::new(Planetoid::Citeseer);
    let cases = [
        (Part::X, csr([1, 4], &[0, 0], &[], &[]), "4 columns"),
        (Part::Tx, csr([2, i32::MAX], &[0; 3], &[], &[]), "2147483647 columns"),
        (Part::Y, int_array(&[1, 3], &[0, 0, 1]), "3 classes"),
        (Part::Ty, int_array(&[2, 1], &[1, 1]), "1 classes"),
        (Part::AllY, int_array(&[2, 2], &[0, 1, 0, 1]), "2 rows"),
        (Part::Graph, dict_of_lists(&[(0, &[]), (1, &[])]), "2 nodes"),
        (Part::TestIndex, b"5\n3\n4\n".to_vec(), "3 rows"),
        (Part::X, tiny(Part::Y), "not a SciPy CSR matrix"),
        (Part::Y, tiny(Part::Graph), "not a NumPy array"),
        (Part::Graph, tiny(Part::X), "not a dict"),
    ];
    for (part, bytes, cause) in cases {
        fixture.assert_refuses(part, &bytes, cause);
    }
}

#[test]
fn labels_must_be_one_hot() {
    let fixture = Fixture::new(Planetoid::Citeseer);
    for row in [[0, 0], [1, 1], [0, 2], [-1, 0]] {
        fixture.assert_refuses(Part::Y, &int_array(&[1, 2], &row), "row 0 is not one-hot");
    }
    for shape in [[i32::MAX, 0], [0, i32::MAX]] {
        fixture.assert_refuses(Part::Y, &int_array(&shape, &[]), "no labels");
    }
}

#[test]
fn damaged_neighbour_lists_are_refused() {
    let fixture = Fixture::new(Planetoid::Citeseer);
    let refuses = |lists: &[(i32, &[i32])], cause| fixture.assert_refuses(Part::Graph, &dict_of_lists(lists), cause);
    refuses(&[(i32::MAX, &[])], "node 2147483647 is out of range");
    refuses(&[(0, &[1])], "node 1 is out of range");
    refuses(&[(0, &[-1])], "negative (-1)");
    refuses(&[(0, &[]), (0, &[])], "node 0 has two");
    refuses(&[(0, &[1]), (1, &[])], "node 0 lists node 1, which does not");
}

#[test]
fn the_test_index_may_be_untidy() {
    let fixture = Fixture::new(Planetoid::Citeseer);
    let expected = fixture.read().unwrap();
    for text in ["5\n3", "\u{feff}5\r\n3\r\n", "\n 5\t\n \n3 \n\n"] {
        assert_eq!(fixture.read_with(Part::TestIndex, text.as_bytes()).unwrap(), expected);
    }
}

#[test]
fn a_bad_test_id_is_reported_with_its_line() {
    let fixture = Fixture::new(Planetoid::Citeseer);
    let cases: [(&[u8], &str); 7] = [
        (b"5\n\nthree\n", "line 3: `three`"),
        (b"5\n-3\n", "line 2: `-3`"),
        (b"99999999999\n", "line 1: `99999999999`"),
        (b"\xff\xfe5\0\n\0", "UTF-8"),
        (b"5\n4000000000\n", "line 2: id 4000000000 is outside 3..6"),
        (b"2\n5\n", "line 1: id 2 is outside 3..6"),
        (b"5\n\n5\n", "line 3: id 5 repeats line 1"),
    ];
    for (text, cause) in cases {
        fixture.assert_refuses(Part::TestIndex, text, cause);
    }
}

#[test]
fn an_oversized_file_is_refused() {
    let bytes = vec![0; MAX_FILE_BYTES as usize + 1];
    Fixture::new(Planetoid::Citeseer).assert_refuses(Part::X, &bytes, "larger than 16 MiB");
}

#[test]
fn every_truncation_is_refused() {
    let fixture = Fixture::new(Planetoid::Citeseer);
    for part in Part::ALL {
        // The index is complete without its last newline.
        let bytes = tiny(part);
        for length in 0..bytes.trim_ascii_end().len() {
            fixture.assert_refuses(part, &bytes[..length], "invalid file");
        }
    }
}

#[test]
fn every_flip_is_refused_by_name_or_leaves_a_well_formed_data_set() {
    let fixture = Fixture::new(Planetoid::Citeseer);
    for part in Part::ALL {
        let original = tiny(part);
        for at in 0..original.len() {
            for mask in [1, 2, 4, 8, 16, 32, 64, 128, 255] {
                let mut bytes = original.clone();
                bytes[at] ^= mask;
                match fixture.read_with(part, &bytes) {
                    Ok(data) => assert_well_formed(&data),
                    Err(error) => assert!(
                        error.to_string().contains(&part.file_name(fixture.dataset)),
                        "{part:?}, byte {at} ^ {mask}: {error}"
                    ),
                }
            }
        }
    }
}
