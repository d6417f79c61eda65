//! The edge features of TU data sets.

use burn_scatter_data::{Dataset, Direction, Error, TuEncoding};

use crate::{assert_error, assert_notes, classes, edge_features, ends, folder};

const LABELS: &str = "T_edge_labels.txt";
const ATTRIBUTES: &str = "T_edge_attributes.txt";

/// Unsorted, with a blank line, a self-loop, a repeat, and the edge from 1 to 3 listed one way only.
const TOY: [(&str, &str); 3] = [
    ("T_A.txt", "3, 2\n1, 2\n\n2, 2\n2, 1\n1, 3\n2, 3\n1, 2\n"),
    ("T_graph_indicator.txt", "1\n1\n1\n"),
    ("T_graph_labels.txt", "0\n"),
];
const FEATURES: [(&str, &str); 2] = [(ATTRIBUTES, "32\n12\n22\n21\n13\n23\n12"), (LABELS, "7\n5\n5\n5\n7\n7\n5")];

fn read(changes: &[(&str, &str)], direction: Direction) -> Result<(Dataset, TuEncoding), Error> {
    let mut options = classes(direction);
    options.edge_features = true;
    Dataset::read_tu(folder(&[&TOY, changes].concat()).path(), options, None)
}

#[test]
fn each_edge_has_the_features_of_its_own_row() {
    let (toy, _) = read(&FEATURES, Direction::Undirected).unwrap();
    assert_eq!(ends(&toy), [[1, 2, 0, 2, 0, 1], [0, 0, 1, 1, 2, 2]]);
    let rows = [[21., 1., 0.], [13., 0., 1.], [12., 1., 0.], [32., 0., 1.], [13., 0., 1.], [23., 0., 1.]];
    assert_eq!(edge_features(&toy), rows.as_flattened());
    let (directed, _) = read(&FEATURES[..1], Direction::Directed).unwrap();
    assert_eq!(edge_features(&directed), [21.0, 12.0, 32.0, 13.0, 23.0]);
}

#[test]
fn edges_have_no_features_unless_they_are_asked_for_and_there() {
    let dir = folder(&[&TOY[..], &FEATURES].concat());
    let unasked = Dataset::read_tu(dir.path(), classes(Direction::Undirected), None);
    for (toy, encoding) in [unasked.unwrap(), read(&[], Direction::Undirected).unwrap()] {
        assert_eq!(toy.graph.edges().features(), None);
        assert_eq!(serde_json::to_string(&encoding).unwrap(), r#"{"attributes":0,"node_labels":[],"max_degree":2}"#);
    }
}

#[test]
fn prediction_encodes_edges_as_training_did() {
    let stored = r#"{"attributes":0,"node_labels":[],"max_degree":2,"edges":{"attributes":0,"labels":[[5,7]]}}"#;
    let encoding: TuEncoding = serde_json::from_str(stored).unwrap();
    assert_eq!(encoding, read(&FEATURES[1..], Direction::Undirected).unwrap().1);
    let predict = |files: &[_]| {
        Dataset::read_tu(folder(&[&TOY, files].concat()).path(), classes(Direction::Directed), Some(&encoding))
    };
    let (other, _) = predict(&[(LABELS, "7\n7\n7\n9\n7\n7\n7")]).unwrap();
    assert_eq!(edge_features(&other)[..4], [0.0, 0.0, 0.0, 1.0]);
    assert_notes(&other.notes, &["to itself", "counts once", "line 4: a label that the model has not seen"]);
    assert_error(predict(&[]), "no T_edge_labels.txt, which the model needs");
}

#[test]
fn features_that_fit_no_edge_are_refused() {
    let refusal = |files: &[_], expected| assert_error(read(files, Direction::Undirected), expected);
    refusal(&[("T_A.txt", ""), (LABELS, "")], "T_A.txt: it has no columns to use as edge features");
    refusal(&[(LABELS, "1\n2")], "it has 2 edges, but T_A.txt has 7");
    refusal(
        &[(LABELS, "7\n5\n5\n5\n7\n7\n6")],
        "line 7: the edge from 1 to 2 is repeated, with different values than on line 2",
    );
    refusal(&[(ATTRIBUTES, "1\n1\nnan\n1\n1\n1\n1")], "line 3: \"nan\" is not a finite");
}
