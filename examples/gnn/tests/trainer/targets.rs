//! Several targets at once.

use std::fs;

use crate::process::{edited, fixture, predict, summary, table, train_on};

#[test]
fn several_columns_are_learnt_at_once_and_an_empty_cell_is_no_label() {
    let folder = tempfile::tempdir().unwrap();
    let (model, tags) = (folder.path().join("model"), fixture("tables/tags"));
    let scores = summary(train_on(&tags, "--label rock,jazz,folk --epochs 40 --save").arg(&model));
    let aucs = ["rock", "jazz", "folk"].map(|name| scores["targets"][name]["test_auc"].as_f64().unwrap());
    assert!((aucs.iter().sum::<f64>() / 3.0 - scores["test_auc"].as_f64().unwrap()).abs() < 1e-12, "{scores}");
    assert!(scores["chosen_by"] == "auc" && aucs.iter().all(|&auc| auc >= 0.9), "{scores}");
    let rows = table(predict(&model, &tags).arg("--probabilities"));
    assert_eq!(
        rows[0][..6],
        ["id", "label_rock", "confidence_rock", "probability_rock_0", "probability_rock_1", "label_jazz"]
    );
    assert_eq!([&rows[1][1], &rows[1][5], &rows[1][9]], ["0", "1", "1"]);
}

#[test]
fn labels_with_bars_are_sets() {
    let set = |line: &str| {
        let (id, cells) = line.split_once(',').unwrap();
        let tags = ["rock", "jazz", "folk"].into_iter().zip(cells.split(',')).filter(|it| it.1 == "1").map(|it| it.0);
        format!("\n{id},{}", if cells.len() == 5 { Vec::from_iter(tags).join("|") } else { String::new() })
    };
    let sets = edited("tables/tags", |name, text| {
        Some(if name == "nodes.csv" {
            text.lines().skip(1).map(set).fold("id,label".to_owned(), |all, row| all + &row)
        } else {
            text
        })
    });
    let model = sets.path().join("model");
    let scores = summary(train_on(&sets, "--epochs 40 --save").arg(&model));
    assert!(scores["test_auc"].as_f64().unwrap() >= 0.9, "{scores}");
    let rows = table(predict(&model, &sets).arg("--probabilities"));
    assert_eq!(rows[0], ["id", "label", "probability_folk", "probability_jazz", "probability_rock"]);
    assert_eq!(rows[1][1], "folk|jazz");
}

#[test]
fn targets_may_differ_in_their_classes_and_their_units() {
    let folder = tempfile::tempdir().unwrap();
    let row = |node: usize| {
        let (x, or_empty) = (node % 12, |text: String| if node.is_multiple_of(7) { String::new() } else { text });
        format!(
            "{node},{x},{},{},{},{}\n",
            x / 6,
            or_empty(format!("c{}", x / 4)),
            1000 * x,
            or_empty(format!("{}", x as f64 / -100.0))
        )
    };
    fs::write(
        folder.path().join("nodes.csv"),
        "id,x,two,three,large,small\n".to_owned() + &String::from_iter((0..120).map(row)),
    )
    .unwrap();
    fs::write(folder.path().join("edges.csv"), "source,target\n0,1").unwrap();
    let model = folder.path().join("model");
    let train =
        |flags| summary(train_on(&folder, &format!("{flags} --layers 1 --dropout 0 --epochs 80 --save")).arg(&model));

    let classes = train("--label two,three --ignore large,small");
    assert!(classes["chosen_by"] == "accuracy" && classes["test_accuracy"].as_f64().unwrap() > 0.95, "{classes}");
    let last = table(predict(&model, &folder).arg("--probabilities")).pop().unwrap();
    assert!(last.len() == 10 && [&last[1], &last[5]] == ["1", "c2"], "{last:?}");

    let numbers = train("--label large,small --ignore two,three --task regress");
    assert!(
        numbers["chosen_by"] == "r2" && numbers["targets"]["small"]["test_rmse"].as_f64().unwrap() < 0.01,
        "{numbers}"
    );
    let rows = table(&mut predict(&model, &folder));
    let [large, small] = [1, 2].map(|at| rows[8][at].parse::<f64>().unwrap());
    assert!(
        rows[0] == ["id", "value_large", "value_small"]
            && (large - 7000.0).abs() < 1000.0
            && (small + 0.07).abs() < 0.01,
        "{:?}",
        rows[8]
    );
}
