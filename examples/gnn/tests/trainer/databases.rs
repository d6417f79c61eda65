//! `--database`, and `gnn schema`.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::process::{assert_fails, edited, fixture, gnn, saved, stdout, summary, summary_and_notes, table};

const STORE: &str = "train --database store.toml --table customers --hidden 16 --labels";
const GENRES: &str = "train --table tracks --label genre --hidden 16 --database";

fn run_in(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = gnn(arguments);
    command.current_dir(folder);
    command
}

/// The store, in which the orders from this day on and their lines pass through `edit`, with whether they are a line.
fn store_from(day: &str, edit: impl Fn(&str, bool) -> Option<String>) -> TempDir {
    let orders = fs::read_to_string(fixture("tables/store/orders.csv")).unwrap();
    let is_late: Vec<_> = orders.lines().skip(1).map(|row| row.rsplit(',').next().unwrap() >= day).collect();
    edited("tables/store", |name, text| {
        let Some(column) = ["orders.csv", "lines.csv"].iter().position(|&it| it == name) else { return Some(text) };
        let order = |row: &str| row.split(',').nth(column).unwrap().parse::<usize>().ok();
        let row = |row: &str| {
            if order(row).is_some_and(|at| is_late[at]) { edit(row, column == 1) } else { Some(row.into()) }
        };
        Some(text.lines().filter_map(row).map(|row| row + "\n").collect())
    })
}

/// The music's files, with this change to its description.
fn music(edit: impl Fn(String) -> String) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture("music")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    let description = copy.path().join("music.toml");
    fs::write(&description, edit(fs::read_to_string(&description).unwrap())).unwrap();
    copy
}

#[test]
fn earlier_orders_tell_a_label_and_later_ones_do_not() {
    let train =
        |labels| summary_and_notes(&mut run_in(fixture("tables/store"), &format!("{STORE} {labels} --epochs 6")));
    let (scores, notes) = train("labels-past.csv");
    assert!(scores["test_auc"].as_f64().unwrap() >= 0.95 && !notes.contains("warning"), "{scores} {notes}");
    assert!(notes.contains("read: table \"lines\": 7200 rows") && !notes.contains("does not see"), "{notes}");
    let (scores, notes) = train("labels-future.csv --layers 2");
    assert!(notes.contains("does not see \"products\""), "{notes}");
    assert!(scores["test_auc"].as_f64().unwrap() <= 0.62, "{scores}");
    assert!(notes.contains("warning: the model is no better than the baseline"), "{notes}");
}

#[test]
fn nothing_later_changes_a_bit_of_a_model_or_of_a_prediction() {
    // The first orders after the last label that validates have this time.
    const DAY: &str = "2023-07-31";
    let changed =
        |row: &str, is_line| Some(if is_line { format!("{},9999", row.rsplit_once(',')?.0) } else { row.into() });
    let stores = [store_from(DAY, |row, _| Some(row.into())), store_from(DAY, changed), store_from(DAY, |_, _| None)];
    let [model, others @ ..] =
        stores.each_ref().map(|it| saved(&mut run_in(it, &format!("{STORE} labels-past.csv --epochs 1"))));
    assert!(others.iter().all(|other| *other == model));

    let predict = |store: &TempDir, at: &str| {
        fs::write(store.path().join("model"), &model).unwrap();
        stdout(&mut run_in(store, &format!("predict --model model --database store.toml --probabilities --at {at}")))
    };
    let [first, others @ ..] = stores.each_ref().map(|store| predict(store, DAY));
    assert!(first.lines().count() == 901 && others.iter().all(|other| *other == first));
    assert_ne!(predict(&stores[0], "2023-08-01"), predict(&stores[1], "2023-08-01"));
}

#[test]
fn a_date_in_an_old_row_is_unknown_until_it_has_passed() {
    let with_delivery = |last: &str| {
        let row = |row: &str| match row.rsplit(',').next().unwrap() {
            "placed" => format!("{row},delivered\n"),
            day => format!("{row},{}\n", if day < "2023-03" { day } else { last }),
        };
        edited("tables/store", |name, text| {
            Some(if name == "orders.csv" { text.lines().map(row).collect() } else { text })
        })
    };
    let stores = ["2023-11-01", "2023-12-24", ""].map(with_delivery);
    let model = saved(&mut run_in(&stores[0], &format!("{STORE} labels-past.csv --epochs 1")));
    let predict = |store: &TempDir, at: &str| {
        fs::write(store.path().join("model"), &model).unwrap();
        stdout(&mut run_in(store, &format!("predict --model model --database store.toml --probabilities --at {at}")))
    };
    let [first, others @ ..] = stores.each_ref().map(|store| predict(store, "2023-11-01"));
    assert!(others.iter().all(|other| *other == first));
    assert_ne!(predict(&stores[0], "2023-11-02"), predict(&stores[1], "2023-11-02"));
}

#[test]
fn a_foreign_key_is_predicted_from_other_rows_and_never_from_its_own_cell() {
    let dir = music(|text| text);
    let scores =
        summary(&mut run_in(&dir, &format!("{GENRES} music.toml --learning-rate 0.02 --epochs 8 --save model")));
    let accuracy = |scores: &serde_json::Value| scores["test_accuracy"].as_f64().unwrap();
    assert!(accuracy(&scores) > 0.9 && accuracy(&scores["baselines"]["neighbours"]) > 0.9, "{scores}");
    assert!(accuracy(&scores["baselines"]["features"]) < 0.6, "{scores}");

    let predict = || table(&mut run_in(&dir, "predict --model model --database music.toml --probabilities"));
    let (before, tracks) = (predict(), fs::read_to_string(dir.path().join("tracks.csv")).unwrap());
    assert_eq!(before[0][..3], ["album", "number", "label"]);
    let own = format!("\n1,1,{},", before[1][2]);
    fs::write(dir.path().join("tracks.csv"), tracks.replace(&own, "\n1,1,,") + "1,9,,4.0,0.99\n").unwrap();
    let after = predict();
    assert!(after[1][2] == before[1][2] && after[2] != before[2], "{:?} {:?}", &before[..3], &after[..3]);
    assert_eq!(after[321][..3], ["1", "9", &before[1][2]]);
    fs::write(dir.path().join("tracks.csv"), tracks.replace(&own, "\n1,1,,")).unwrap();
    assert_eq!(predict()[1], before[1]);
}

#[test]
fn each_model_regresses_a_column_with_times_and_with_an_empty_table() {
    let dir = music(|text| {
        text.replace("key = \"id\"\nreferences = { artist", "key = \"id\"\ntime = \"released\"\nreferences = { artist")
    });
    fs::write(dir.path().join("plays.csv"), "album,number,seconds\n").unwrap();
    for model in ["sage", "gatv2", "transformer"] {
        let flags = format!("--model {model} --extras labels --hidden 4 --epochs 1 --save model");
        let train = format!("train --database music.toml --table tracks --label minutes --task regress {flags}");
        let (scores, notes) = summary_and_notes(&mut run_in(&dir, &train));
        assert!(
            scores["test_rmse"].as_f64().unwrap() < 2.5 && notes.contains("192 train (2020-01-10 09:30:00 to"),
            "{scores} {notes}"
        );
        let rows = table(&mut run_in(&dir, "predict --model model --database music.toml --at 2020-01-20 --embeddings"));
        assert_eq!((rows.len(), &rows[0][2], &rows[0][3]), (17, &"value".into(), &"embedding_1".into()));
    }
}

#[test]
fn one_table_without_references_trains() {
    let dir = music(|_| "[tables.tracks]\nfile = \"tracks.csv\"\n".into());
    stdout(&mut run_in(
        &dir,
        &format!("{GENRES} music.toml --epochs 1 --save model --checkpoint checkpoint --report page.html"),
    ));
    assert_eq!(table(&mut run_in(&dir, "predict --model model --database music.toml"))[320][0], "320");
}

#[test]
fn flags_that_do_not_fit_are_refused() {
    let dir = music(|text| text);
    for (flags, message) in [
        ("--model gcn", "sage, gatv2 or transformer"),
        ("--task link", "--task link does not work with --database"),
        ("--task regress", "is a foreign key"),
        ("--until 2020-01-01", "no table has times"),
        ("--time released", "file of --labels"),
        ("--extras degrees", "only labels"),
        ("--save tracks.csv", "tracks.csv"),
        ("--memory 0.01", "--memory allows"),
    ] {
        assert_fails(&mut run_in(&dir, &format!("{GENRES} music.toml {flags}")), message);
    }
    assert_fails(&mut run_in(&dir, "train --database music.toml"), "with --table");
    assert_fails(&mut run_in(&dir, "train --database . --table tracks"), "gnn schema");
    let predict = |model: &str, data: &str| {
        let mut command = run_in(&dir, &format!("predict {data} --model"));
        command.arg(fixture("models").join(model));
        command
    };
    assert_fails(
        &mut predict("4/store-past.model", "--database music.toml"),
        "differs from the one used in training: it lacks the tables",
    );
    assert_fails(&mut predict("4/store-past.model", "--data karate"), "needs --database");
    assert_fails(&mut predict("clubs-gcn.model", "--database music.toml"), "needs a folder with nodes.csv");
}

#[cfg(all(feature = "parquet", feature = "sqlite"))]
#[test]
fn csv_parquet_and_sqlite_give_the_same_model() {
    let dir = music(|text| text);
    let bytes = fs::read(dir.path().join("music.sqlite")).unwrap();
    let description = fs::read_to_string(dir.path().join("music.toml")).unwrap();
    let suggested = stdout(&mut run_in(&dir, "schema music.sqlite"));
    assert!(suggested.contains("\ntime = \"released\"") && suggested.contains("# time = \"born\""), "{suggested}");
    fs::write(dir.path().join("parquet.toml"), description.replace(".csv", ".parquet")).unwrap();
    fs::write(dir.path().join("suggested.toml"), suggested.replace("\ntime =", "\n# time =")).unwrap();
    let [model, others @ ..] = ["music.toml", "parquet.toml", "music.sqlite", "suggested.toml"]
        .map(|database| saved(&mut run_in(&dir, &format!("{GENRES} {database} --epochs 1"))));
    assert_eq!(others.map(|other| other == model), [true; 3]);
    assert!(fs::read(dir.path().join("music.sqlite")).unwrap() == bytes);

    fs::write(dir.path().join("by-artist.toml"), suggested.replace("key = \"id\"\ntime", "key = \"artist\"\ntime"))
        .unwrap();
    assert_fails(&mut run_in(&dir, &format!("{GENRES} by-artist.toml")), "table \"albums\": row ");
    for (file, database) in [("tracks.parquet", "parquet.toml"), ("music.sqlite", "music.sqlite")] {
        let bytes = fs::read(dir.path().join(file)).unwrap();
        fs::write(dir.path().join(file), &bytes[..bytes.len() / 2]).unwrap();
        assert_fails(&mut run_in(&dir, &format!("{GENRES} {database}")), file);
    }
}
