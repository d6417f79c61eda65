//! The models with edge features, depth, rare classes, and the field's own formats.

use std::fs;

use crate::process::{assert_fails, edited, fixture, gnn, in_tables, saved, stderr, summary, train_on};

const EDGE_MODELS: [&str; 4] = ["gatv2", "transformer", "gine", "pna"];

#[test]
fn every_model_with_edge_features_learns_and_uses_them() {
    let changed = edited("clubs", |_, text| Some(text.replace("ada,gus,0.5", "ada,gus,50")));
    for model in EDGE_MODELS {
        let flags = format!("--model {model} --hidden 8 --learning-rate 0.02 --epochs");
        assert_eq!(summary(&mut train_on(fixture("clubs"), &format!("{flags} 30")))["test_accuracy"], 1.0, "{model}");
        let weights = |folder| saved(&mut train_on(folder, &format!("{flags} 1"))).split_off(2000);
        assert!(weights(fixture("clubs")) != weights(changed.path().into()), "{model}");
    }
}

#[test]
fn any_depth_learns() {
    for layers in [1, 12] {
        let flags = format!("--layers {layers} --hidden 16 --learning-rate 0.01 --epochs 30");
        assert_eq!(summary(&mut train_on(fixture("clubs"), &flags))["test_accuracy"], 1.0, "{layers}");
    }
}

#[test]
fn balance_gives_the_rare_class_its_share() {
    let accuracy = |flags| {
        summary(&mut in_tables("payments", &format!("train --data . --model gcn --epochs 60 {flags}")))["test_accuracy"]
            .as_f64()
    };
    // The age says nothing, so only a model that weighs the classes alike ever names the rare one.
    assert!(accuracy("--balance --dropout 0") < Some(0.9) && accuracy("--dropout 0") == Some(0.95));
}

#[test]
fn labels_that_are_no_classes_are_refused_unless_the_task_is_given() {
    let labelled = |label: fn(usize) -> String| {
        let rows: String = (0..300).map(|node| format!("{node},{}\n", label(node))).collect();
        edited("clubs", |name, _| {
            Some(if name == "nodes.csv" { format!("id,label\n{rows}") } else { "source,target\n0,1".into() })
        })
    };
    let (fractions, names) = (labelled(|node| format!("{}.5", node % 12)), labelled(|node| format!("n{}", node % 200)));
    assert_fails(&mut train_on(&fractions, ""), "pass --task regress");
    assert_fails(&mut train_on(&names, ""), "they look like names");
    assert!(summary(&mut train_on(&fractions, "--task classify --epochs 1"))["test_accuracy"].is_number());
    let (codes, seeds) = (
        labelled(|node| (node % 30).to_string()),
        labelled(|node| if node < 7 { format!("c{node}") } else { String::new() }),
    );
    assert!(stderr(&mut train_on(&codes, "--epochs 1")).contains("If they are quantities"));
    assert!(summary(&mut train_on(&seeds, "--epochs 1"))["test_accuracy"].is_null());
    assert_fails(&mut train_on(&names, "--task regress"), "\"n0\" in column \"label\" is not a number");
}

#[test]
fn flags_that_mean_nothing_for_the_data_are_refused() {
    assert_fails(&mut gnn("train --task regress"), "karate has classes");
    assert_fails(&mut gnn("train --task link --balance"), "--balance is for classes");
    assert_fails(&mut gnn("train --repeats sum"), "are for CSV tables");
    assert_fails(&mut train_on(fixture("shapes"), "--task link"), "is for one graph");
    assert_fails(&mut train_on(fixture("shapes"), "--label class"), "a column's number");
}

#[test]
fn an_ogb_folder_is_regressed_from_its_bonds() {
    let summary = summary(&mut train_on(
        fixture("chains"),
        "--task regress --model gine --hidden 16 --layers 1 --epochs 60 --learning-rate 0.01 --dropout 0",
    ));
    let [ours, trivial] = [&summary, &summary["baseline"]].map(|scores| scores["test_rmse"].as_f64().unwrap());
    assert!(ours < trivial / 2.0, "{summary}");
}

#[test]
fn the_seed_chooses_among_the_splits_of_an_archive() {
    let baseline = |seed| {
        summary(&mut train_on(fixture("ring.npz"), &format!("--epochs 1 --seed {seed}")))["baseline"]["test_accuracy"]
            .clone()
    };
    assert_eq!([0, 1, 2].map(baseline), [1.0, 0.0, 1.0]);
}

#[test]
fn graph_attributes_are_regressed_in_the_layout_of_pyg() {
    let root = tempfile::tempdir().unwrap();
    let raw = root.path().join("shapes/raw");
    fs::create_dir_all(&raw).unwrap();
    for (from, to) in [("A", "A"), ("graph_indicator", "graph_indicator"), ("graph_labels", "graph_attributes")] {
        fs::copy(fixture(&format!("shapes/shapes_{from}.txt")), raw.join(format!("shapes_{to}.txt"))).unwrap();
    }
    let flags = "--task regress --model gin --hidden 8 --layers 1 --epochs 30 --learning-rate 0.02 --folds 2";
    let by_path = summary(&mut train_on(root.path().join("shapes"), flags));
    assert!(by_path["test_rmse"].as_f64().unwrap() < 0.5 && by_path.get("best_mean_accuracy").is_none(), "{by_path}");
    assert_eq!(
        summary(train_on("tu:shapes", flags).arg("--data-dir").arg(root.path()))["test_rmse"],
        by_path["test_rmse"]
    );
}
