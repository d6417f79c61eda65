//! Tables in the shapes of real exports.

use crate::process::{assert_fails, in_tables, summary, summary_and_notes, table};

/// For data whose labels follow from each node's own columns.
const GRAPH_IS_IDLE: &str = "warning: the graph may not help";

#[track_caller]
fn assert_learns(folder: &str, flags: &str, key: &str, floor: f64, notes: &[&str]) {
    let (summary, stderr) = summary_and_notes(&mut in_tables(folder, &format!("train {flags}")));
    assert!(
        summary[key].as_f64().unwrap() >= floor && !stderr.contains("than the trivial predictor"),
        "{summary} {stderr}"
    );
    assert!(stderr.contains("the graph may not help") == notes.contains(&GRAPH_IS_IDLE), "{stderr}");
    assert!(notes.iter().all(|note| stderr.contains(note)), "{stderr}");
}

#[test]
fn gephi_needs_its_label_named() {
    let files = "--nodes books-nodes.csv --edges books-edges.csv";
    assert_fails(
        &mut in_tables("gephi", &format!("train {files}")),
        r#""Id", "Label", "shelf"; choose one with --label"#,
    );
    let notes = [r#"nearly unique: "Label""#, r#"always the same: "Type""#];
    assert_learns("gephi", &format!("{files} --label shelf"), "test_accuracy", 0.85, &notes);
}

#[test]
fn neo4j_has_links_with_or_without_its_nodes() {
    let mut unnamed = in_tables("neo4j", "train --nodes places.csv --edges roads.csv --task link");
    assert_fails(
        &mut unnamed,
        r#""src", "dst", "relationship", "cost". Name the column to use with --source and --target"#,
    );
    let flags = "--edges roads.csv --source src --target dst --weight cost --epochs 60";
    assert_learns("neo4j", &format!("{flags} --task link --nodes places.csv"), "test_auc", 0.85, &[]);
    assert_learns("neo4j", &format!("{flags} --task link"), "test_auc", 0.75, &[]);
    assert_fails(&mut in_tables("neo4j", &format!("train {flags}")), "no labels. Give the table with --nodes");
}

#[test]
fn gremlin_has_columns_that_are_no_features() {
    let flags =
        "--nodes ports-nodes.csv --edges ports-edges.csv --id ~id --label coast:string --source ~from --target ~to";
    let notes =
        [r#"nodes.csv: columns left out, as their text is always the same: "~label""#, r#"unique: "code:string""#];
    assert_learns("gremlin", flags, "test_accuracy", 0.85, &notes);
    let notes = [r#"edges.csv: unused columns: "~id""#, r#"edges.csv: numbers: "dist:int""#];
    assert_learns(
        "gremlin",
        &format!("{flags} --model transformer --hidden 4 --epochs 60"),
        "test_accuracy",
        0.85,
        &notes,
    );
}

#[test]
fn a_paper_has_gzipped_edges() {
    let flags = "--nodes target.csv --edges edges.csv.gz --label target --source node_1 --target node_2";
    assert_learns("paper", flags, "test_accuracy", 0.85, &[]);
}

#[test]
fn customers_have_every_kind_of_column() {
    assert_fails(&mut in_tables("customers", "train --data ."), "with --encoding");
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model").display().to_string();
    let notes = [
        r#""zürich"): "town""#,
        r#"dates: "joined""#,
        r#"false: "member""#,
        r#"marked by an extra feature: "spent""#,
        GRAPH_IS_IDLE,
    ];
    let flags = format!("--data . --encoding windows-1252 --model sage --save {model}");
    assert_learns("customers", &flags, "test_accuracy", 0.85, &notes);
    assert_eq!(table(&mut in_tables("customers", &format!("predict --data . --model {model}"))).len(), 801);
}

#[test]
fn prices_are_regressed_in_their_own_units() {
    assert_fails(&mut in_tables("prices", "train --data ."), "pass --task regress");
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model");
    let summary =
        summary(in_tables("prices", "train --data . --task regress --model sage --epochs 60 --save").arg(&model));
    let [ours, trivial] = [&summary, &summary["baseline"]].map(|scores| scores["test_rmse"].as_f64().unwrap());
    assert!(ours < trivial / 4.0 && (1e5..2e5).contains(&trivial), "{summary}");
    assert!(summary["task"] == "regress" && summary["test_accuracy"].is_null(), "{summary}");
    let rows = table(in_tables("prices", "predict --data . --model").arg(&model));
    assert!(
        rows[0] == ["id", "value"] && (rows[1][1].parse::<f64>().unwrap() - 253_380.0).abs() < 3.0 * ours,
        "{:?}",
        rows[1]
    );
}

#[test]
fn payments_are_told_by_their_amounts() {
    let choice = ["chosen from the data: --model gine --layers 3 --extras degrees,labels,reverses --repeats keep\n"];
    assert_learns("payments", "--data . --directed --epochs 40", "test_auc", 0.95, &choice);
    let (summary, stderr) = summary_and_notes(&mut in_tables("payments", "train --data . --model gcn"));
    assert!(stderr.contains("no better than the trivial predictor"), "{stderr}");
    assert!(
        summary["test_accuracy"] == summary["baseline"]["test_accuracy"] && summary["chosen_by"] == "auc",
        "{summary}"
    );
    assert_fails(&mut in_tables("payments", "train --data . --directed --model gine"), "with --repeats");
    assert_learns(
        "payments",
        "--data . --directed --model gine --repeats mean --balance --epochs 50",
        "test_auc",
        0.95,
        &[],
    );
}

#[test]
fn a_wild_income_is_named_and_harms_no_other_row() {
    assert_learns(
        "outlier",
        "--data . --epochs 60",
        "test_accuracy",
        0.9,
        &["2 in the column \"income\"", GRAPH_IS_IDLE],
    );
}

#[test]
fn unix_times_keep_their_seconds() {
    assert_learns("seconds", "--data . --epochs 30", "test_accuracy", 0.95, &[GRAPH_IS_IDLE]);
}

#[test]
fn a_track_is_told_by_the_labels_of_its_album() {
    assert_learns(
        "albums",
        "--data . --epochs 80",
        "test_accuracy",
        0.9,
        &[r#"the baseline "neighbours" does about as well"#],
    );
}

#[test]
fn a_data_frame_has_row_numbers() {
    assert_learns("frames", "--data . --epochs 60", "test_accuracy", 0.85, &["holds row numbers", r#"dates: "seen""#]);
}

#[test]
fn snap_has_no_header() {
    assert_fails(&mut in_tables("snap", "train --edges links.txt --task link"), "with --edge-header");
    let flags = "--nodes groups.txt --node-header id,label --edges links.txt --edge-header source,target --epochs 40";
    assert_learns("snap", flags, "test_accuracy", 0.85, &[]);
}

#[test]
fn a_column_that_is_not_found_lists_the_header_and_names_the_flag() {
    for flag in ["id", "label", "split", "source", "target", "weight", "ignore", "categorical"] {
        let mut command = in_tables("payments", &format!("train --data . --{flag} nothing"));
        assert_fails(&mut command, &format!(" --{flag}"));
        let of_nodes = ["id", "label", "split"].contains(&flag);
        assert_fails(
            &mut command,
            if of_nodes { r#""id", "age", "label""# } else { r#""source", "target", "amount""# },
        );
    }
}
