//! What edges, labels, splits and features mean.

use burn_scatter_data::{CsvDataset, CsvEncoding, Direction, Error, Split};

use crate::{assert_error, assert_notes, csv_folder, read_csv};

const NODES: &str = "id,label,x\na,c,1\nb,c,2\n99999999999999999999,c,3\n";
const EDGE: &str = "source,target\na,b\n";

fn predict(nodes: &str, encoding: &CsvEncoding) -> Result<CsvDataset, Error> {
    CsvDataset::read_for_prediction(csv_folder(nodes, EDGE).path(), Direction::Undirected, encoding)
}

#[test]
fn an_edge_may_be_listed_either_way_or_both() {
    let once = read_csv(NODES, EDGE).unwrap();
    assert_eq!((&once.data.senders, &once.data.weights), (&vec![1, 0], &None));
    assert_eq!(read_csv(NODES, "source,target\nb,a").unwrap(), once);
    assert_eq!(read_csv(NODES, "source,target\na,b\nb,a").unwrap(), once);
}

#[test]
fn directed_edges_keep_their_own_direction_and_weight() {
    let dir = csv_folder(NODES, "weight,target,source\n1,b,a\n2,a,b\n0,a,99999999999999999999");
    let data = CsvDataset::read(dir.path(), Direction::Directed).unwrap().data;
    assert_eq!([data.senders, data.receivers], [[1, 2, 0], [0, 0, 1]]);
    assert_eq!(data.weights.unwrap(), [2.0, 0.0, 1.0]);
}

#[test]
fn repeats_self_loops_and_other_columns_are_left_out_with_notes() {
    let read = read_csv(NODES, "source,target,weights\na,b,1\na,a,1\na,b,1\nb,b,1").unwrap();
    assert_eq!(read.data, read_csv(NODES, EDGE).unwrap().data);
    let expected = ["unused columns: \"weights\"", "line 3 and 1 more: an edge from a node to", "line 4: a repeated"];
    assert_notes(&read.notes, &expected);
}

#[test]
fn classes_are_sorted_by_number_and_then_by_text() {
    let read = read_csv("id,label\na,x\nb,10\nc,B\nd,9", EDGE).unwrap();
    assert_eq!(read.class_names, ["9", "10", "B", "x"]);
    assert_eq!(read.data.labels, [3, 1, 2, 0].map(Some));
}

#[test]
fn likely_mistakes_are_kept_and_noted() {
    for (row, note) in [
        ("c,NA,1", "\"NA\" is a class"),
        ("c,CAT,1", "\"CAT\" and \"cat\" are different classes"),
        ("c,cat.,1", "are different classes"),
        ("c,ｃａｔ,1", "are different classes"),
        ("c,1.0,1", "\"1\" and \"1.0\" are different classes"),
        ("Total,,2", "line 4: \"Total\" is read as a node"),
    ] {
        let read = read_csv(format!("id,label,x\na,cat,1\nb,1,1\n{row}"), EDGE).unwrap();
        assert_eq!(read.data.nodes, 3);
        assert_notes(&read.notes, &[note]);
    }
}

#[test]
fn a_split_column_is_kept_but_holds_no_unlabelled_node() {
    let mut read = read_csv("id,label,split,x\na,c,train,1\nb,,test,1\nc,c,,1\nd,c,test,1", EDGE).unwrap();
    read.redraw_split(1);
    assert!(read.has_split_column);
    assert_eq!([read.data.train, read.data.validation, read.data.test], [vec![0], vec![], vec![3]]);
    assert_notes(&read.notes, &["line 3: a node with no label is left out"]);
}

#[test]
fn without_a_split_column_the_seed_decides() {
    let rows: String = (0..20).map(|node| format!("{node},{}\n", node % 2)).collect();
    let mut read = read_csv(format!("id,label\n{rows}"), "source,target").unwrap();
    assert_eq!(read.data.test, Split::stratified(&read.data.labels, 0).test);
    read.redraw_split(5);
    let Split { train, validation, test, .. } = Split::stratified(&read.data.labels, 5);
    assert_eq!([read.data.train, read.data.validation, read.data.test], [train, validation, test]);
}

#[test]
fn prediction_finds_features_by_name_and_needs_no_labels() {
    let encoding = read_csv("id,label,US,us,mean age\na,c,0,0,0\nb,c,0,0,0", EDGE).unwrap().encoding;
    for label in ["label", "remark"] {
        let read = predict(&format!("Mean_Age,us,id,US,{label}\n3,2,a,1,\n6,5,b,4,"), &encoding).unwrap();
        assert_eq!(read.data.features.to_dense(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(read.data.labels, [None, None]);
        assert_notes(&read.notes, if label == "label" { &[] } else { &["unused columns: \"remark\""] });
    }
    assert_error(predict("id,US,mean age\na,1,2", &encoding), "line 1: the model needs a column \"us\"");
}

#[test]
fn without_feature_columns_nodes_are_known_by_id() {
    let trained = read_csv("id,label\na,c\nb,d", EDGE).unwrap();
    assert_eq!(trained.data.features.to_dense(), [1.0, 0.0, 0.0, 1.0]);
    assert_notes(&trained.notes, &["each node's id is its feature"]);
    let read = predict("id\nb\nnew\na", &trained.encoding).unwrap();
    assert_eq!(read.data.features.to_dense(), [0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    assert_notes(&read.notes, &["line 3: the model knows nodes by id"]);
}

#[test]
fn stored_encodings_keep_their_form() {
    let stored = serde_json::to_string(&[CsvEncoding::Columns(vec!["x".into()]), CsvEncoding::Ids(vec!["a".into()])]);
    assert_eq!(stored.unwrap(), r#"[{"columns":["x"]},{"ids":["a"]}]"#);
}
