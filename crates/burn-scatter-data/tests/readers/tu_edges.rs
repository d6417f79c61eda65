//! The edge features of TU data sets.

use burn_scatter_data::{Direction, Error, TuDataset, TuEncoding};

use crate::{assert_error, assert_notes, folder};

const LABELS: &str = "T_edge_labels.txt";
const ATTRIBUTES: &str = "T_edge_attributes.txt";

/// Unsorted, with a blank line, a self-loop, a repeat, and the edge from 1 to 3 listed one way only.
const TOY: [(&str, &str); 3] = [
    ("T_A.txt", "3, 2\n1, 2\n\n2, 2\n2, 1\n1, 3\n2, 3\n1, 2\n"),
    ("T_graph_indicator.txt", "1\n1\n1\n"),
    ("T_graph_labels.txt", "0\n"),
];
const FEATURES: [(&str, &str); 2] = [(ATTRIBUTES, "32\n12\n22\n21\n13\n23\n12"), (LABELS, "7\n5\n5\n5\n7\n7\n5")];

fn read(changes: &[(&str, &str)], direction: Direction) -> Result<TuDataset, Error> {
    TuDataset::read_with_edge_features(folder(&[&TOY, changes].concat()).path(), direction)
}

#[test]
fn each_edge_has_the_features_of_its_own_row() {
    let toy = read(&FEATURES, Direction::Undirected).unwrap();
    assert_eq!([toy.senders, toy.receivers], [[1, 2, 0, 2, 0, 1], [0, 0, 1, 1, 2, 2]]);
    assert_eq!(toy.edge_origins, [3, 4, 1, 0, 4, 5]);
    let rows = [[21., 1., 0.], [13., 0., 1.], [12., 1., 0.], [32., 0., 1.], [13., 0., 1.], [23., 0., 1.]];
    assert_eq!(toy.edge_features.unwrap().to_dense(), rows.as_flattened());
    let directed = read(&FEATURES[..1], Direction::Directed).unwrap();
    assert_eq!(directed.edge_features.unwrap().to_dense(), [21.0, 12.0, 32.0, 13.0, 23.0]);
}

#[test]
fn a_plain_reading_has_the_origins_and_the_encoding_of_earlier_versions() {
    let toy = TuDataset::read(folder(&[&TOY[..], &FEATURES].concat()).path(), Direction::Undirected).unwrap();
    assert_eq!((toy.edge_features, toy.edge_origins), (None, vec![3, 4, 1, 0, 4, 5]));
    assert_eq!(serde_json::to_string(&toy.encoding).unwrap(), r#"{"attributes":0,"node_labels":[],"max_degree":2}"#);
}

#[test]
fn prediction_encodes_edges_as_training_did() {
    let stored = r#"{"attributes":0,"node_labels":[],"max_degree":2,"edges":{"attributes":0,"labels":[[5,7]]}}"#;
    let encoding: TuEncoding = serde_json::from_str(stored).unwrap();
    assert_eq!(encoding, read(&FEATURES[1..], Direction::Undirected).unwrap().encoding);
    let predict = |files: &[_]| {
        TuDataset::read_for_prediction(folder(&[&TOY[..2], files].concat()).path(), Direction::Directed, &encoding)
    };
    let other = predict(&[(LABELS, "7\n7\n7\n9\n7\n7\n7")]).unwrap();
    assert_eq!(other.edge_features.unwrap().dense_rows(0..2), [0.0, 0.0, 0.0, 1.0]);
    assert_notes(&other.notes, &["to itself", "counts once", "line 4: a label that the model has not seen"]);
    assert_error(predict(&[]), "no T_edge_labels.txt, which the model needs");
}

#[test]
fn features_that_fit_no_edge_are_refused() {
    let refusal = |files: &[_], expected| assert_error(read(files, Direction::Undirected), expected);
    refusal(&[], "no T_edge_labels.txt or T_edge_attributes.txt");
    refusal(&[(LABELS, "1\n2")], "it has 2 edges, but T_A.txt has 7");
    refusal(
        &[(LABELS, "7\n5\n5\n5\n7\n7\n6")],
        "line 7: the edge from 1 to 2 is repeated, with other values than on line 2",
    );
    refusal(&[(ATTRIBUTES, "1\n1\nnan\n1\n1\n1\n1")], "line 3: \"nan\" is not a finite");
}
