//! `gnn predict`. Every later version must read the files in fixtures/models. Those in its folders 2 to 4 are of those formats.

use std::fs;
use std::process::Command;

use crate::process::{
    MODELS, assert_fails, clubs_with_columns, edited, fixture, gnn, in_tables, predict, stderr, stdout, table, train_on,
};

const GCN: &str = "models/clubs-gcn.model";

/// Checks ids and labels exactly, and confidences but for their last digit.
#[track_caller]
fn assert_predicts(command: &mut Command, expected: &str) {
    let rows = |table: &str| -> Vec<(String, f64)> {
        let body = table.strip_prefix("id,label,confidence\n").unwrap().lines();
        body.map(|row| row.rsplit_once(',').unwrap()).map(|(start, end)| (start.into(), end.parse().unwrap())).collect()
    };
    let (actual, expected) = (rows(&stdout(command)), rows(&fs::read_to_string(fixture(expected)).unwrap()));
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(&expected) {
        assert!(actual.0 == expected.0 && (actual.1 - expected.1).abs() < 1.5e-4, "{actual:?} for {expected:?}");
    }
}

#[test]
fn models_of_format_1_predict_what_they_did() {
    for (data, model) in MODELS.map(|model| ("clubs", model)).into_iter().chain([("shapes", "gin")]) {
        let name = format!("models/{data}-{model}");
        assert_predicts(&mut predict(fixture(&format!("{name}.model")), fixture(data)), &format!("{name}.csv"));
    }
}

#[test]
fn models_of_formats_2_to_4_predict_what_they_did() {
    for (name, data, flags) in [
        ("2/shop-gatv2", "--data ../shop", "--probabilities"),
        ("2/shop-transformer", "--data ../shop", "--embeddings"),
        ("2/shop-pna", "--data ../shop", "--top 1"),
        ("2/chains-gine", "--data ../chains", ""),
        ("2/ring-sage", "--data ../ring.npz", ""),
        ("3/log-links", "--edges edges.csv --target-nodes films.csv", "--top 1"),
        ("3/log-recent", "--edges edges.csv", "--top 1"),
        ("3/log-stars", "--edges edges.csv", "--probabilities"),
        ("4/shop-chosen", "--data ../shop", "--probabilities"),
        ("4/store-past", "--database ../tables/store/store.toml", "--at 2023-06-01"),
        ("4/music-genre", "--database ../music/music.toml", ""),
        ("4/tags-several", "--data ../tables/tags", ""),
    ] {
        let path = |extension| fixture(&format!("models/{name}.{extension}"));
        let actual =
            table(gnn(&format!("predict {data} {flags} --model")).arg(path("model")).current_dir(fixture("log")));
        let expected = fs::read_to_string(path("csv")).unwrap();
        let expected: Vec<Vec<_>> = expected.lines().map(|line| line.split(',').collect()).collect();
        assert_eq!(actual.len(), expected.len(), "{name}");
        // The links of format 2 were printed without their score.
        assert!(actual[0].starts_with(&expected[0].iter().map(ToString::to_string).collect::<Vec<_>>()), "{name}");
        for (actual, &expected) in
            actual.iter().zip(&expected).flat_map(|(actual, expected)| actual.iter().zip(expected))
        {
            let numbers = actual.parse::<f64>().ok().zip(expected.parse::<f64>().ok());
            let agree = numbers.map_or(actual == expected, |(a, b)| (a - b).abs() < 1.5e-4);
            assert!(agree, "{name}: {actual} for {expected}");
        }
    }
}

#[test]
fn probabilities_and_embeddings_are_further_columns() {
    let rows = table(predict(fixture(GCN), fixture("clubs")).args(["--probabilities", "--embeddings"]));
    assert_eq!(
        rows[0][2..7],
        ["confidence", "probability_chess", "probability_choir", "probability_rowing", "embedding_1"]
    );
    for row in &rows[1..] {
        let numbers: Vec<f64> = row[2..].iter().map(|cell| cell.parse().unwrap()).collect();
        let column = rows[0].iter().position(|name| *name == format!("probability_{}", row[1])).unwrap();
        assert!(
            (numbers[1..4].iter().sum::<f64>() - 1.0).abs() < 1e-6 && (numbers[column - 2] - numbers[0]).abs() < 1e-4
        );
        assert!(row.len() == rows[0].len() && numbers[4..].iter().any(|&value| value > 0.0), "{row:?}");
    }
    assert_fails(predict(fixture(GCN), fixture("clubs")).args(["--top", "3"]), "are for a model of links");
}

#[test]
fn a_new_category_is_noted() {
    let moved = edited("shop", |_, text| Some(text.replace("Oslo", "Lima")));
    let notes = stderr(&mut predict(fixture("models/2/shop-gatv2.model"), &moved));
    assert!(notes.contains("a new category, such as \"Lima\" in column \"town\""), "{notes}");
}

#[cfg(feature = "wgpu")]
#[test]
fn wgpu_predicts_the_same() {
    let has_adapter = gnn::backend::Backend::Wgpu.device(None).is_ok();
    if has_adapter || std::env::var_os("BURN_SCATTER_REQUIRE_GPU").is_some() {
        assert_predicts(predict(fixture(GCN), fixture("clubs")).args(["--backend", "wgpu"]), "models/clubs-gcn.csv");
        let store = "predict --model ../../models/4/store-past.model --database store.toml --at 2023-06-01";
        assert_predicts(in_tables("store", store).args(["--backend", "wgpu"]), "models/4/store-past.csv");
    } else {
        eprintln!("not checked: there is no GPU adapter");
    }
}

#[test]
fn columns_are_matched_by_name_and_labels_are_not_needed() {
    let shuffled = clubs_with_columns("nodes.csv", &[5, 4, 0, 3]);
    assert_predicts(&mut predict(fixture(GCN), &shuffled), "models/clubs-gcn.csv");
    assert_fails(&mut predict(fixture(GCN), clubs_with_columns("nodes.csv", &[0, 3, 5]).path()), "hours");
}

#[test]
fn features_are_scaled_as_in_training() {
    // Scaling by this folder's own columns would change every row.
    let outlier = edited("clubs", |name, text| Some(if name == "nodes.csv" { text + "zed,,,0,900,0\n" } else { text }));
    let table = stdout(&mut predict(fixture(GCN), &outlier));
    assert!(table.starts_with(&stdout(&mut predict(fixture(GCN), fixture("clubs")))), "{table}");
}

#[test]
fn edges_count_as_in_training() {
    let reversed = edited("clubs", |_, text| Some(text.replace("source,target", "target,source")));
    let model = reversed.path().join("model");
    for (flags, is_symmetric) in [("--epochs 2 --save", true), ("--epochs 2 --directed --save", false)] {
        stdout(train_on(fixture("clubs"), flags).arg(&model));
        let tables = [reversed.path(), &fixture("clubs")].map(|folder| stdout(&mut predict(&model, folder)));
        assert_eq!(tables[0] == tables[1], is_symmetric);
    }
    let unweighted = clubs_with_columns("edges.csv", &[0, 1]);
    assert!(stderr(&mut predict(fixture(GCN), &unweighted)).contains("trained with edge weights"));
    assert!(stderr(&mut predict(fixture("models/clubs-gat.model"), fixture("clubs"))).contains("weights are ignored"));
}

#[test]
fn a_new_process_labels_every_node_safely_for_a_spreadsheet() {
    let odd = edited("clubs", |_, text| Some(text.replace("fay", "\"=SUM(1,2)\"").replace("chess", "@chess")));
    let model = odd.path().join("model");
    stdout(train_on(&odd, "--model gcn --epochs 30 --save").arg(&model));
    let table = stdout(&mut predict(&model, &odd));
    for row in ["\nada,'@chess,0.", "\n\"'=SUM(1,2)\",'@chess,0.", "\njune,rowing,0.", "\nrosa,choir,0."] {
        assert!(table.contains(row), "{table}");
    }
}

#[test]
fn data_of_another_kind_is_refused() {
    assert_fails(&mut predict(fixture(GCN), fixture("shapes")), "the model classifies nodes");
    assert_fails(&mut predict(fixture("models/shapes-gin.model"), "karate"), "the model classifies graphs");
}

#[test]
fn damaged_foreign_and_newer_files_are_refused() {
    let (good, folder) = (fs::read(fixture(GCN)).unwrap(), tempfile::tempdir().unwrap());
    let changed = |at: usize| [&good[..at], &[good[at] ^ 4], &good[at + 1..]].concat();
    let after_magic = good.iter().position(|&byte| byte == b'\n').unwrap() + 1;
    let path = folder.path().join("model");
    assert_fails(&mut predict(&path, fixture("clubs")), "cannot load the model");
    for (bytes, message) in [
        (Vec::new(), "not a file that `gnn train --save` wrote"),
        (fs::read(fixture("clubs/nodes.csv")).unwrap(), "not a file that `gnn train --save` wrote"),
        (changed(after_magic), "format version 5, and this program reads up to 4"),
        (changed(good.len() - 1), "damaged"),
        (good[..good.len() - 1].to_vec(), "damaged"),
        (good[..after_magic + 2].to_vec(), "damaged"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert_fails(&mut predict(&path, fixture("clubs")), message);
    }
}

#[test]
fn ids_that_look_like_formulas_are_read_back_and_are_exact_in_json() {
    let folder = tempfile::tempdir().unwrap();
    let [model, pairs] = ["model", "pairs.csv"].map(|name| folder.path().join(name));
    stdout(in_tables("handles", "train --edges edges.csv --task link --epochs 2 --save").arg(&model));
    let predict = |flags: &str| {
        let mut command = in_tables("handles", &format!("predict --edges edges.csv {flags} --model"));
        command.arg(&model);
        command
    };
    let top = stdout(&mut predict("--top 1"));
    assert!(top.contains("\n'@user0,'@user") && stderr(&mut predict("--top 1")).contains("got an apostrophe"), "{top}");
    fs::write(&pairs, &top).unwrap();
    assert_eq!(stdout(predict("").arg("--pairs").arg(&pairs)), top);
    let first: serde_json::Value =
        serde_json::from_str(stdout(&mut predict("--top 1 --json")).lines().next().unwrap()).unwrap();
    assert!(first["source"] == "@user0" && first["score"].is_number(), "{first}");
}

#[test]
fn a_reader_that_wants_no_more_rows_is_no_error() {
    // The embeddings overflow the writer's buffer, so the write fails before the last flush.
    for flags in ["", "--json", "--embeddings", "--embeddings --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = predict(fixture("models/4/tags-several.model"), fixture("tables/tags"));
        assert!(!stderr(command.args(flags.split_whitespace()).stdout(writer)).contains("error"), "{flags}");
    }
}
