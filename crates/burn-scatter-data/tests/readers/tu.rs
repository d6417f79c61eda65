//! TU data sets.

use burn_scatter_data::{Dataset, Direction, Error, ReadOptions, TuEncoding};

use crate::{assert_error, assert_notes, classes, ends, features, folder};

const EDGES: &str = "T_A.txt";
const INDICATOR: &str = "T_graph_indicator.txt";
const CLASSES: &str = "T_graph_labels.txt";
const LABELS: &str = "T_node_labels.txt";
const ATTRIBUTES: &str = "T_node_attributes.txt";

/// A path of three nodes, an empty graph, a single node and another empty graph.
const TOY: [(&str, &str); 3] =
    [(EDGES, "1, 2\n2, 1\n3, 2\n2, 3\n"), (INDICATOR, "1\n1\n1\n3\n"), (CLASSES, "10\n-1\n2\n10\n")];
const FEATURES: [(&str, &str); 2] = [(LABELS, "9000000000\n0\n0\n0"), (ATTRIBUTES, " 0.5\n-1\n0\n2e1")];

fn train(changes: &[(&str, &str)], direction: Direction) -> Result<(Dataset, TuEncoding), Error> {
    Dataset::read_tu(folder(&[&TOY, changes].concat()).path(), classes(direction), None)
}

fn read(changes: &[(&str, &str)]) -> Result<Dataset, Error> {
    train(changes, Direction::Undirected).map(|(data, _)| data)
}

fn predict(changes: &[(&str, &str)], encoding: &TuEncoding) -> Result<Dataset, Error> {
    let dir = folder(&[&TOY[..2], changes].concat());
    Dataset::read_tu(dir.path(), ReadOptions::default(), Some(encoding)).map(|(data, _)| data)
}

/// The width of the features, and the column of each entry.
fn columns(data: &Dataset) -> (usize, &[u32]) {
    (data.graph.features().width(), &data.graph.features().as_sparse().unwrap().columns)
}

#[test]
fn graphs_keep_their_order_even_when_empty() {
    let toy = read(&[FEATURES[0], ("T_edge_labels.txt", "")]).unwrap();
    let sizes = toy.graphs().unwrap().map(|graph| [graph.num_nodes(), graph.num_edges()]);
    assert_eq!(Vec::from_iter(sizes), [[3, 4], [0, 0], [1, 0], [0, 0]]);
    assert_eq!(ends(&toy), [[1, 0, 2, 1], [0, 1, 1, 2]]);
    assert_eq!(toy.labels.class_names(), ["-1", "2", "10"]);
    assert_eq!(toy.labels.strata(), [2, 0, 1, 2].map(Some));
    assert_notes(&toy.notes, &["no nodes are kept: 2 of 4", "T_edge_labels.txt: this file is not used"]);
}

#[test]
fn edges_in_any_order_are_grouped_by_graph() {
    let senders = |direction| {
        let (data, _) =
            train(&[(EDGES, "4, 3\n1, 2"), (INDICATOR, "1\n1\n2\n2"), (CLASSES, "0\n1")], direction).unwrap();
        Vec::from_iter(data.graphs().unwrap().map(|graph| graph.edges().senders()))
    };
    assert_eq!(senders(Direction::Directed), [[0], [1]]);
    assert_eq!(senders(Direction::Undirected), [[1, 0], [1, 0]]);
}

#[test]
fn features_are_attributes_and_then_one_hot_labels() {
    let rows = Vec::from_iter(read(&FEATURES).unwrap().graphs().unwrap().map(|graph| graph.features().to_dense()));
    assert_eq!(rows, [&[0.5, 0.0, 1.0, -1.0, 1.0, 0.0, 0.0, 1.0, 0.0][..], &[], &[20.0, 1.0, 0.0], &[]]);
    let two_columns = read(&[(LABELS, "0, 5\n1, 0\n0, 0\n0, 0")]).unwrap();
    assert_eq!(features(&two_columns)[..8], [1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn without_either_the_degree_is_the_feature() {
    assert_eq!(columns(&read(&[]).unwrap()), (3, &[1, 2, 1, 0][..]));
    let (_, narrow) = train(&[(EDGES, "1, 2")], Direction::Undirected).unwrap();
    assert_eq!(columns(&predict(&FEATURES, &narrow).unwrap()), (2, &[1, 1, 1, 0][..]));
    let star: String = (2..=300).map(|leaf| format!("1, {leaf}\n")).collect();
    let hub = read(&[(EDGES, &star), (INDICATOR, &"1\n".repeat(300))]).unwrap();
    assert_eq!((columns(&hub).0, columns(&hub).1[0]), (256, 255));
}

#[test]
fn prediction_encodes_features_as_training_did() {
    let stored = r#"{"attributes":1,"node_labels":[[0,9000000000]],"max_degree":null}"#;
    let encoding: TuEncoding = serde_json::from_str(stored).unwrap();
    assert_eq!(encoding, train(&FEATURES, Direction::Undirected).unwrap().1);
    let other = predict(&[(LABELS, "9000000000\n4\n4\n4"), FEATURES[1]], &encoding).unwrap();
    assert_eq!(features(&other)[..6], [0.5, 0.0, 1.0, -1.0, 0.0, 0.0]);
    assert_eq!(other.graphs().unwrap().len(), 3);
    assert_notes(&other.notes, &["no nodes are kept", "line 2 and 2 more: a label that the model has not seen"]);

    assert_error(predict(&FEATURES[..1], &encoding), "no T_node_attributes.txt, which the model needs");
    assert_error(predict(&[(ATTRIBUTES, "1, 2")], &encoding), "line 1: the number of values is 2, but should be 1");
    assert_error(predict(&[(INDICATOR, "1\n4000000000")], &encoding), "line 2: graph 4000000000 is out of range");
}

#[test]
fn other_forms_give_the_same_graphs() {
    let clean = read(&[]).unwrap();
    for edges in [
        "\u{feff}1,2\r\n\r\n2,3\r\n",
        "1 2\n2   3",
        "1\t2\n2,\t3",
        "1; 2\n;\n2;3;",
        "\"1\",\" 2\",\n,,\n2,3",
        "1.000e+00 2.000e+00\n2.0 3.0",
    ] {
        assert_eq!(read(&[(EDGES, edges)]).unwrap().graph, clean.graph, "{edges:?}");
    }
}

#[test]
fn wrong_files_are_refused() {
    for (file, text, expected) in [
        (EDGES, "1, 2\n\n0, 1", ", line 3: unknown node 0"),
        (EDGES, "1, 9223372036854775807", ", line 1: unknown node 9223372036854775807"),
        (EDGES, "3, 4", ", line 1: this edge joins graph 1 to graph 3"),
        (EDGES, "1, 2\n2,", ", line 2: the number of values is 1, but should be 2"),
        (INDICATOR, "", ": it lists no nodes"),
        (INDICATOR, "0", ", line 1: graph ids start at 1"),
        (INDICATOR, "2\n1", ", line 2: graph 1 follows graph 2"),
        (INDICATOR, "5", ", line 1: graph 5 is out of range: T_graph_labels.txt has 4 labels"),
        (CLASSES, "cat", ", line 1: \"cat\" is not a finite"),
        (LABELS, "0.5", ", line 1: \"0.5\" is not a whole number"),
        (LABELS, "1\n2", ": it has 2 nodes, but T_graph_indicator.txt has 4"),
        (ATTRIBUTES, "1\nnan", ", line 2: \"nan\" is not a finite"),
        (ATTRIBUTES, "0,5;1,5", ", line 1: \"0,5\" is not a finite"),
    ] {
        assert_error(read(&[(file, text)]), &format!("{file}{expected}"));
    }
    assert_error(read(&[("U_A.txt", "")]), "it holds both T and U");
    assert_error(
        Dataset::read_tu(folder(&TOY[..2]).path(), classes(Direction::Undirected), None),
        "which training needs",
    );
}

#[test]
fn node_ids_that_restart_in_every_graph_are_noticed() {
    let triangles =
        |edges: &str| read(&[(EDGES, edges), (INDICATOR, "1\n1\n1\n2\n2\n2\n3\n3\n3\n3"), (CLASSES, "0\n1\n0")]);
    let cause = "Do the node ids restart in every graph?";
    assert_error(triangles("1, 2\n2, 3\n1, 2\n2, 3\n1, 2\n1, 3"), "so 2 of the 3 graphs have none");
    assert!(triangles("1, 2\n2, 3\n1, 3").unwrap().notes.iter().any(|note| note.contains(cause)));
    assert!(!triangles("1, 2\n1, 2\n4, 5").unwrap().notes.iter().any(|note| note.contains(cause)));

    let later_is_larger =
        [(EDGES, "1, 2\n1, 3\n1, 2"), (INDICATOR, "1\n1\n2\n2\n2\n3\n3\n4\n4"), (CLASSES, "0\n1\n0\n1")];
    assert_error(read(&later_is_larger), "this edge joins graph 1 to graph 2; no edge names a node above 3");
}
