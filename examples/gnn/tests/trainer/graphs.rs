//! Classifying whole graphs: rings against stars.

use crate::process::{MODELS, edited, fixture, predict, stdout, summary, train_on};

#[test]
fn every_model_tells_rings_from_stars() {
    for model in MODELS {
        let flags = format!("--model {model} --epochs 12 --batch-size 5 --hidden 8");
        assert_eq!(summary(&mut train_on(fixture("shapes"), &flags))["test_accuracy"], 1.0, "{model}");
    }
}

#[test]
fn folds_report_both_protocols() {
    let summary = summary(&mut train_on(fixture("shapes"), "--model gin --folds 3 --epochs 12 --hidden 8"));
    assert_eq!(summary["test_accuracies"].as_array().unwrap().len(), 3);
    for key in ["test_accuracy", "best_mean_accuracy"] {
        assert!(summary[key].as_f64().unwrap() >= 0.9, "{summary}");
    }
}

#[test]
fn too_many_folds_are_refused() {
    let output = train_on(fixture("shapes"), "--folds 21").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("21 folds"), "{output:?}");
}

#[test]
fn a_data_set_is_found_by_its_name() {
    let flags = "--epochs 1 --hidden 2";
    let by_name = summary(train_on("tu:shapes", flags).arg("--data-dir").arg(fixture("")));
    assert_eq!(by_name["test_accuracy"], summary(&mut train_on(fixture("shapes"), flags))["test_accuracy"]);
}

#[test]
fn a_saved_classifier_labels_graphs_that_have_no_labels() {
    let unlabelled = edited("shapes", |name, text| (!name.contains("graph_labels")).then_some(text));
    let model = unlabelled.path().join("model");
    stdout(train_on(fixture("shapes"), "--model gin --epochs 20 --hidden 8 --save").arg(&model));
    let table = stdout(&mut predict(&model, &unlabelled));
    let labelled: Vec<_> = table.lines().skip(1).map(|row| row.rsplit_once(',').unwrap().0).collect();
    let expected: Vec<_> = (1..=20).map(|id| format!("{id},{}", if id % 2 == 1 { -1 } else { 1 })).collect();
    assert_eq!(labelled, expected);
}
