//! Training on a user's CSV files.

use serde_json::Value;

use crate::process::{MODELS, assert_fails, clubs_with_columns, edited, fixture, saved, stderr, summary, train_on};

#[test]
fn every_model_learns_from_features_of_any_scale() {
    for model in MODELS {
        let summary = summary(&mut train_on(fixture("clubs"), &format!("--model {model} --epochs 30")));
        assert_eq!(summary["test_accuracy"], 1.0, "{model}");
    }
}

#[test]
fn training_stops_early_and_keeps_the_best_epoch() {
    // With the validation labels wrong, learning soon makes their score worse.
    let misleading = edited("clubs", |_, text| {
        Some(
            text.replace("chess,val", "choir,val")
                .replace("rowing,val", "chess,val")
                .replace("pia,choir", "pia,rowing"),
        )
    });
    let summary = summary(&mut train_on(&misleading, "--patience 3"));
    let best = summary["best_epochs"][0].as_u64().unwrap();
    assert_eq!(summary["epochs_run"][0], best + 3);
    assert_eq!(
        saved(&mut train_on(&misleading, "--patience 3")),
        saved(&mut train_on(&misleading, &format!("--epochs {best}")))
    );
}

#[test]
fn test_labels_do_not_reach_the_model() {
    let relabelled = edited("clubs", |_, text| Some(text.replace("chess,test", "choir,test")));
    let flags = "--epochs 8 --runs 2";
    assert_eq!(saved(&mut train_on(fixture("clubs"), flags)), saved(&mut train_on(&relabelled, flags)));
}

#[test]
fn edge_weights_are_used_or_warned_of() {
    let heavier = edited("clubs", |_, text| Some(text.replace("ada,gus,0.5", "ada,gus,50")));
    let is_unchanged = |flags| saved(&mut train_on(fixture("clubs"), flags)) == saved(&mut train_on(&heavier, flags));
    assert!(!is_unchanged("--epochs 2") && is_unchanged("--epochs 2 --model sage"));
    for model in MODELS {
        let warnings = stderr(&mut train_on(fixture("clubs"), &format!("--epochs 1 --model {model}")));
        assert_eq!(warnings.contains("edge weights are ignored"), model != "gcn", "{warnings}");
    }
}

#[test]
fn the_split_may_be_drawn_or_have_no_test_set() {
    let drawn = summary(&mut train_on(clubs_with_columns("nodes.csv", &[0, 1, 3, 4]).path(), "--epochs 2"));
    assert!(drawn["test_accuracy"].is_number() && drawn["validation_accuracy"].is_number(), "{drawn}");
    let untested = edited("clubs", |_, text| Some(text.replace(",test,", ",train,")));
    assert_eq!(summary(&mut train_on(&untested, "--epochs 2"))["test_accuracy"], Value::Null);
}

#[test]
fn bad_folders_and_flags_are_explained() {
    let unknown = edited("clubs", |_, text| Some(text.replace("ada,gus", "ada,zed")));
    assert_fails(&mut train_on(&unknown, ""), "zed");
    assert_fails(&mut train_on(tempfile::tempdir().unwrap().path(), ""), "neither nodes.csv");
    assert_fails(&mut train_on(fixture("clubs"), "--folds 3"), "--folds is for a collection of graphs");
    assert_fails(&mut train_on("karate", "--directed"), "karate is undirected");
}

#[test]
fn classes_that_cannot_be_learnt_are_named() {
    let one_class = edited("clubs", |_, text| Some(text.replace(",choir,", ",chess,").replace(",rowing,", ",chess,")));
    assert_fails(&mut train_on(&one_class, ""), "at least two classes");
    let misspelt = edited("clubs", |_, text| Some(text.replace("chess,test", "ches,test")));
    assert!(stderr(&mut train_on(&misspelt, "--epochs 1")).contains("no training node has the label \"ches\""));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_output_does_not_cost_the_model() {
    let (folder, full) = (tempfile::tempdir().unwrap(), std::fs::File::create("/dev/full").unwrap());
    let mut command = train_on(fixture("clubs"), "--epochs 2 --runs 2 --save");
    assert_eq!(command.arg(folder.path().join("model")).stdout(full).output().unwrap().status.code(), Some(1));
    let expected = saved(&mut train_on(fixture("clubs"), "--epochs 2 --runs 2"));
    assert_eq!(std::fs::read(folder.path().join("model")).unwrap(), expected);
}
