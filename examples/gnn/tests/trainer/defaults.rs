//! The model that is chosen from the data, its scaling, and the baselines beside it.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::process::{
    assert_fails, clubs_with_columns, edited, fixture, gnn, predict, saved, stderr, stdout, summary, summary_and_notes,
    table, train_on,
};

/// Each line of one file but its header, as `change` leaves its cells.
fn changed(name: &str, file: &str, change: impl Fn(&mut Vec<String>)) -> TempDir {
    let row = |line: &str| {
        let mut cells = line.split(',').map(String::from).collect();
        change(&mut cells);
        cells.join(",") + "\n"
    };
    edited(name, |own, text| {
        let (header, rows) = text.split_once('\n').unwrap();
        Some(if own == file { format!("{header}\n{}", String::from_iter(rows.lines().map(row))) } else { text })
    })
}

/// What a model that is trained on a folder says of `data`.
fn predictions(folder: impl AsRef<Path>, flags: &str, data: impl AsRef<Path>) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let model = scratch.path().join("model");
    stdout(train_on(folder, flags).arg("--save").arg(&model));
    stdout(predict(&model, data).arg("--probabilities"))
}

#[test]
fn the_printed_flags_make_the_same_model() {
    for (data, flags, choice) in [
        (fixture("shop"), "--directed", "--model gine --layers 3 --extras degrees,labels,reverses --repeats keep"),
        (fixture("ring.npz"), "--fanout 2", "--model sage --extras degrees,labels"),
        (fixture("chains"), "--task regress", "--model gine"),
        (fixture("shapes"), "", "--model gin"),
        (fixture("clubs"), "--task link", "--model gcn"),
    ] {
        let command = |more| train_on(&data, &format!("{flags} {more} --hidden 4 --epochs 2"));
        assert!(stderr(&mut command("")).contains(&format!("chosen from the data: {choice}\n")), "{choice}");
        assert!(saved(&mut command("")) == saved(&mut command(choice)), "{choice}");
    }
    assert_fails(&mut gnn("train --task link --extras degrees"), "--extras is for the labels of nodes or graphs");
    assert_fails(&mut gnn("train --extras reverses"), "needs --directed");
}

#[test]
fn neither_the_order_of_the_columns_nor_the_unit_of_the_weights_matters() {
    let reordered = clubs_with_columns("nodes.csv", &[5, 4, 3, 2, 1, 0]);
    assert!(saved(&mut train_on(&reordered, "--epochs 3")) == saved(&mut train_on(fixture("clubs"), "--epochs 3")));
    let scaled =
        changed("clubs", "edges.csv", |cells| cells[2] = format!("{:.12}", cells[2].parse::<f64>().unwrap() / 1024.0));
    for flags in ["--epochs 3", "--epochs 3 --model gcn"] {
        assert_eq!(predictions(&scaled, flags, &scaled), predictions(fixture("clubs"), flags, fixture("clubs")));
    }
}

#[test]
fn no_row_of_the_test_set_changes_a_scale_or_a_label_that_is_seen() {
    let other = changed("tables/outlier", "nodes.csv", |cells| {
        if cells[2] == "test" {
            cells[3] = "1".into();
        }
    });
    let (data, flags) = (fixture("tables/outlier"), "--epochs 2");
    assert_eq!(predictions(&other, flags, &other), predictions(&data, flags, &data));
    let richer = changed("tables/outlier", "nodes.csv", |cells| {
        if cells[2] == "test" {
            cells[1].push('0');
        }
    });
    let description = |folder: &Path| {
        let bytes = saved(&mut train_on(folder, "--epochs 1 --model sage"));
        bytes[59..].split(|&byte| byte == b'\n').next().unwrap().to_vec()
    };
    assert!(description(richer.path()) == description(&data));
}

#[test]
fn prediction_takes_the_labels_in_the_data_and_those_of_training() {
    let folder = tempfile::tempdir().unwrap();
    let (model, albums) = (folder.path().join("model"), fixture("tables/albums"));
    stdout(train_on(&albums, "--epochs 80 --save").arg(&model));
    let nodes = fs::read_to_string(albums.join("nodes.csv")).unwrap();
    let accuracy = |data: &Path| {
        let pairs =
            table(&mut predict(&model, data)).into_iter().zip(nodes.lines()).skip(1).filter(|it| !it.1.ends_with(','));
        let hits: Vec<_> = pairs.map(|(row, line)| line.ends_with(&format!(",{}", row[1]))).collect();
        hits.iter().filter(|&&hit| hit).count() as f64 / hits.len() as f64
    };
    let bare = changed("tables/albums", "nodes.csv", |cells| {
        if cells[0] != "t0" {
            cells[2].clear();
        }
    });
    assert!(
        accuracy(&albums) > 0.9
            && accuracy(bare.path()) > 0.9
            && !stderr(&mut predict(&model, &bare)).contains("warning")
    );

    // A node's own label changes nothing of what is said of it.
    let relabelled = changed("tables/albums", "nodes.csv", |cells| {
        if cells[0] == "t0" {
            cells[2] = "genre 5".into();
        }
    });
    let [before, after] = [&albums, relabelled.path()].map(|data| table(predict(&model, data).arg("--probabilities")));
    assert!(before[1] == after[1] && before[2] != after[2]);

    fs::write(bare.path().join("edges.csv"), "source,target\nt0,a0").unwrap();
    assert!(stderr(&mut predict(&model, &bare)).contains("warning: the model uses the known labels"));
}

#[test]
fn every_run_has_its_baselines_and_tells_if_it_was_cut_short() {
    let (nodes, notes) = summary_and_notes(&mut train_on(fixture("tables/albums"), "--model gcn --epochs 1"));
    let [features, neighbours] =
        ["features", "neighbours"].map(|name| nodes["baselines"][name]["test_accuracy"].as_f64().unwrap());
    assert!(
        features < 0.3 && neighbours > 0.95 && notes.contains("the best epoch was the last one allowed"),
        "{nodes} {notes}"
    );
    let rare = summary(&mut train_on(fixture("tables/payments"), "--model gcn --epochs 1"));
    let trivial = rare["baseline"]["test_average_precision"].as_f64().unwrap();
    assert!((trivial - 0.05).abs() < 1e-12 && rare["test_average_precision"].is_number(), "{rare}");
    let graphs = summary(&mut train_on(fixture("shapes"), "--epochs 1"));
    assert!(graphs["baselines"]["features"]["test_accuracy"].is_number(), "{graphs}");
}
