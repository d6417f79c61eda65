//! What edges, labels, splits and features mean.

use burn_scatter_data::{Direction, Error, TableDataset, TableEncoding, Tables};

use crate::{assert_error, assert_notes, classes, csv_folder, ends, features, parts, read_csv, read_folder};

const NODES: &str = "id,label,x\na,c,1\nb,c,2\n99999999999999999999,c,3\n";
const EDGE: &str = "source,target\na,b\n";

fn predict(nodes: &str, encoding: &TableEncoding) -> Result<TableDataset, Error> {
    read_folder(csv_folder(nodes, EDGE).path(), Some(encoding))
}

#[test]
fn an_edge_may_be_listed_either_way_or_both() {
    let once = read_csv(NODES, EDGE).unwrap().data;
    assert_eq!((once.graph.edges().senders(), once.graph.edges().weights()), (vec![1, 0], None));
    assert_eq!(read_csv(NODES, "source,target\nb,a").unwrap().data, once);
    assert_eq!(read_csv(NODES, "source,target\na,b\nb,a").unwrap().data, once);
}

#[test]
fn directed_edges_keep_their_own_direction_and_weight() {
    let dir = csv_folder(NODES, "weight,target,source\n1,b,a\n2,a,b\n0,a,99999999999999999999");
    let data = Tables::in_folder(dir.path()).read(classes(Direction::Directed), None).unwrap().data;
    assert_eq!(ends(&data), [[1, 2, 0], [0, 0, 1]]);
    assert_eq!(data.graph.edges().weights().unwrap(), [2.0, 0.0, 1.0]);
}

#[test]
fn repeats_self_loops_and_other_columns_are_left_out_with_notes() {
    let read = read_csv(NODES, "source,target,weights\na,b,1\na,a,1\na,b,1\nb,b,1").unwrap();
    assert_eq!(read.data.graph, read_csv(NODES, EDGE).unwrap().data.graph);
    let expected = ["unused columns: \"weights\"", "line 3 and 1 more: an edge from a node to", "line 4: a repeated"];
    assert_notes(&read.data.notes, &expected);
}

#[test]
fn classes_are_sorted_by_number_and_then_by_text() {
    let read = read_csv("id,label\na,x\nb,10\nc,B\nd,9", EDGE).unwrap();
    assert_eq!(read.data.labels.class_names(), ["9", "10", "B", "x"]);
    assert_eq!(read.data.labels.strata(), [3, 1, 2, 0].map(Some));
}

#[test]
fn likely_mistakes_are_kept_and_noted() {
    for (row, note) in [
        ("c,NA,1", "\"NA\" is read as a class"),
        ("c,CAT,1", "\"CAT\" and \"cat\" look alike, but are read as different classes"),
        ("c,cat.,1", "are read as different classes"),
        ("c,ｃａｔ,1", "are read as different classes"),
        ("c,1.0,1", "\"1\" and \"1.0\" look alike, but are read as different classes"),
        ("Total,,2", "line 4: \"Total\" is read as a node"),
    ] {
        let read = read_csv(format!("id,label,x\na,cat,1\nb,1,1\n{row}"), EDGE).unwrap();
        assert_eq!(read.data.graph.num_nodes(), 3);
        assert_notes(&read.data.notes, &[note]);
    }
}

#[test]
fn a_split_column_is_kept_but_holds_no_unlabelled_node() {
    let read = read_csv("id,label,split,x\na,c,train,1\nb,,test,1\nc,c,,1\nd,c,test,1", EDGE).unwrap();
    assert_eq!(parts(&read.data), [vec![0], vec![], vec![3]]);
    assert_notes(&read.data.notes, &["line 3: a node with no label is left out"]);
}

#[test]
fn without_a_split_column_there_is_no_split() {
    assert_eq!(read_csv(NODES, EDGE).unwrap().data.splits, []);
}

#[test]
fn prediction_finds_features_by_name_and_needs_no_labels() {
    let encoding = read_csv("id,label,US,us,mean age\na,c,0,0,0\nb,c,0,0,0", EDGE).unwrap().encoding;
    for label in ["label", "remark"] {
        let read = predict(&format!("Mean_Age,us,id,US,{label}\n3,2,a,1,\n6,5,b,4,"), &encoding).unwrap();
        assert_eq!(features(&read.data), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(read.data.labels.strata(), [None, None]);
        assert_notes(&read.data.notes, if label == "label" { &[] } else { &["unused columns: \"remark\""] });
    }
    assert_error(predict("id,US,mean age\na,1,2", &encoding), "line 1: the model needs a column \"us\"");
}

#[test]
fn without_feature_columns_nodes_are_known_by_id() {
    let trained = read_csv("id,label\na,c\nb,d", EDGE).unwrap();
    assert_eq!(features(&trained.data), [1.0, 0.0, 0.0, 1.0]);
    assert_notes(&trained.data.notes, &["each node's id is its feature"]);
    let read = predict("id\nb\nnew\na", &trained.encoding).unwrap();
    assert_eq!(features(&read.data), [0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    assert_notes(&read.data.notes, &["line 3: this id was not in training"]);
}

#[test]
fn an_encoding_can_be_made_of_names_or_of_ids() {
    let read = |encoding| features(&predict("id,y,X\nb,1,2\na,3,4", &encoding).unwrap().data);
    assert_eq!(read(TableEncoding::of_numbers(vec!["x".into(), "y".into()])), [2.0, 1.0, 4.0, 3.0]);
    assert_eq!(read(TableEncoding::of_ids(vec!["a".into(), "b".into()])), [0.0, 1.0, 1.0, 0.0]);
    let stored = serde_json::to_string(&TableEncoding::of_ids(vec!["a".into()]));
    assert_eq!(stored.unwrap(), r#"{"nodes":{"ids":["a"]},"edges":[]}"#);
}

#[test]
fn a_named_month_with_a_time_of_day_is_a_date_but_was_a_category_to_early_checkpoints() {
    let nodes =
        |first: &str, second: &str| format!("id,label,seen\na,p,{first}\nb,q,{second}\nc,p,{first}\nd,q,{second}");
    let spelt = nodes("2 Jan 2020 09:30", "3 Jan 2020 09:30");
    let iso = read_csv(nodes("2020-01-02T09:30", "2020-01-03T09:30"), EDGE).unwrap().data;
    assert_eq!(features(&read_csv(&spelt, EDGE).unwrap().data), features(&iso));

    let mut early = classes(Direction::Undirected);
    early.as_for_early_checkpoint = true;
    let read =
        |nodes: &str| features(&Tables::in_folder(csv_folder(nodes, EDGE).path()).read(early, None).unwrap().data);
    assert_eq!(read(&spelt), read(&nodes("first", "second")));
}
