//! Two kinds of node, times, and labels on edges.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::process::{
    assert_fails, edited, fixture, gnn, in_tables, saved, stderr, stdout, summary, summary_and_notes, table,
};

const SHOP: &str = "train --task link --source buyerId --target itemId --hidden 16 --edges";

fn number(scores: &Value, key: &str) -> f64 {
    scores[key].as_f64().unwrap_or_else(|| panic!("{scores} has no {key}"))
}

/// A copy of the log of ratings, whose rows are in the order of time and each pass through `edit` with their position.
fn log(edit: impl Fn(usize, &str) -> Option<String>) -> TempDir {
    let rows =
        |text: &str| text.lines().enumerate().filter_map(|(at, row)| edit(at, row)).map(|row| row + "\n").collect();
    edited("log", |name, text| Some(if name == "edges.csv" { rows(&text) } else { text }))
}

fn run_in(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = gnn(&format!("{arguments} --edges edges.csv"));
    command.current_dir(folder);
    command
}

#[test]
fn buyers_get_items_and_the_baselines_are_reported() {
    assert_fails(&mut in_tables("shop", &format!("{SHOP} orders.csv")), "with --kinds");
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model");
    let scores =
        summary(in_tables("shop", &format!("{SHOP} orders.csv --kinds buyer,item --epochs 6 --save")).arg(&model));
    assert!(number(&scores, "test_auc") >= 0.85 && number(&scores, "test_recall") > 0.3, "{scores}");
    assert!(number(&scores, "test_ndcg") > 5.0 * number(&scores["baselines"]["popularity"], "test_ndcg"), "{scores}");
    assert!(
        number(&scores["baselines"]["item_cosine"], "test_precision") > 0.05 && scores["chosen_by"] == "ndcg",
        "{scores}"
    );

    // There are more buyers than items, so a buyer's id in the second column would mostly be no item's.
    let orders = fs::read_to_string(fixture("tables/shop/orders.csv")).unwrap();
    let orders: Vec<_> = orders.lines().skip(1).map(|row| row.split_once(',').unwrap()).collect();
    let [buyers, items] = [0, 1].map(|end| HashSet::<_>::from_iter(orders.iter().map(|it| [it.0, it.1][end])));
    let top = table(in_tables("shop", "predict --edges orders.csv --top 2 --model").arg(&model));
    assert!(
        top[0] == ["source", "target", "probability", "score"]
            && top.len() == 1 + 2 * buyers.len()
            && buyers.len() > items.len()
    );
    assert!(top[1..].iter().all(|row| items.contains(&*row[1]) && !orders.contains(&(&*row[0], &*row[1]))));

    let pairs = folder.path().join("pairs.csv");
    fs::write(&pairs, top.iter().map(|row| row[..2].join(",") + "\n").collect::<String>()).unwrap();
    assert_eq!(
        table(in_tables("shop", "predict --edges orders.csv --model").arg(&model).arg("--pairs").arg(&pairs)),
        top
    );
}

#[test]
fn orders_at_random_get_no_good_score() {
    let (scores, notes) =
        summary_and_notes(&mut in_tables("shop", &format!("{SHOP} random-orders.csv --kinds buyer,item --epochs 4")));
    assert!(number(&scores, "test_auc") <= 0.56 && notes.contains("no better than the baseline"), "{scores} {notes}");
}

#[test]
fn a_new_source_and_a_target_without_edges_need_no_training() {
    let folder = log(|_, row| Some(row.into()));
    let notes =
        stderr(&mut run_in(&folder, "train --task link --target-nodes films.csv --hidden 8 --epochs 40 --save model"));
    assert!(notes.contains("sets of 3 categories") && notes.contains("\"day\" looks like times"), "{notes}");
    // The even films are of one genre, and the last is in no edge.
    let history: String = (0..9).map(|film| format!("new,f{}\n", 2 * film)).collect();
    fs::write(folder.path().join("edges.csv"), format!("source,target\n{history}")).unwrap();
    let top = table(&mut run_in(&folder, "predict --model model --target-nodes films.csv --top 1"));
    assert!(top.len() == 2 && top[1][..2] == ["new", "f18"], "{top:?}");
    assert_fails(&mut run_in(&folder, "predict --model model --top 1"), "Give the table with --target-nodes");
    let rows = table(&mut run_in(&folder, "predict --model model --target-nodes films.csv --embeddings"));
    assert!(
        rows[0][..3] == ["id", "kind", "embedding_1"] && rows[1][..2] == ["new", "source"] && rows.len() == 21,
        "{rows:?}"
    );
}

#[test]
fn the_nodes_of_one_kind_can_have_labels() {
    let folder = log(|_, row| Some(row.into()));
    let users: String = (0..24).map(|user| format!("u{user},{}\n", ["even", "odd"][user % 2])).collect();
    fs::write(folder.path().join("users.csv"), format!("id,label\n{users}")).unwrap();
    let tables = "--source-nodes users.csv --target-nodes films.csv";
    assert_eq!(
        summary(&mut run_in(&folder, &format!("train {tables} --epochs 30 --save model")))["test_accuracy"],
        1.0
    );
    let rows = table(&mut run_in(&folder, &format!("predict {tables} --model model")));
    assert!(rows.len() == 25 && rows[24][..2] == ["u23", "odd"], "{rows:?}");
    assert_fails(&mut run_in(&folder, &format!("train {tables} --time day")), "Add --until");
    assert_fails(
        &mut run_in(&folder, &format!("train {tables} --directed --model gcn")),
        "--directed edges bring them no messages",
    );
    assert_fails(
        &mut run_in(&folder, &format!("predict {tables} --model model --kinds a,a")),
        "was trained on two kinds",
    );
}

#[test]
fn labels_of_edges_are_learnt_as_numbers_and_as_classes() {
    let folder = log(|at, row| Some(if at == 1 { row.replace(",4,", ",,").replace(",3,", ",,") } else { row.into() }));
    for flags in ["", "--kinds x,x", "--kinds x,x --directed", "--time day"] {
        let flags = format!("train --task regress --edge-label stars --hidden 4 --epochs 60 --save model {flags}");
        let scores = summary(&mut run_in(&folder, &flags));
        let [ours, mean, biases] =
            [&scores, &scores["baseline"], &scores["baselines"]["biases"]].map(|it| number(it, "test_rmse"));
        assert!(ours < mean && biases < mean, "{flags}: {scores}");
    }
    let rows = table(&mut run_in(&folder, "predict --model model"));
    assert!(rows[0] == ["source", "target", "value"] && rows.len() == 1 + 168, "{rows:?}");
    assert_fails(&mut run_in(&folder, "predict --model model --top 1"), "predicts the labels of edges");

    stdout(&mut run_in(&folder, "train --edge-label stars --model sage --hidden 8 --epochs 2 --save model"));
    fs::write(folder.path().join("pairs.csv"), "source,target\nu3,f17").unwrap();
    let rows = table(&mut run_in(&folder, "predict --model model --pairs pairs.csv --probabilities"));
    assert!(rows[0][2..5] == ["label", "confidence", "probability_2"] && rows[1][..2] == ["u3", "f17"], "{rows:?}");
    assert_fails(&mut run_in(&folder, "train --task link --edge-label stars"), "is for --task classify or regress");
}

/// The last tenth of the log is the test period.
#[test]
fn nothing_of_the_test_period_reaches_the_model() {
    let other = |at: usize, row: &str| format!("u{},f{},1,{}", at - 156, at % 18, row.rsplit(',').next().unwrap());
    let swap = |at: usize, row: &str| Some(if at > 156 { other(at, row) } else { row.into() });
    let folders = [log(|_, row| Some(row.into())), log(swap)];
    for task in ["link", "link --kinds x,x", "link --model gat --layers 3", "regress --edge-label stars"] {
        let flags = format!("train --task {task} --time day --hidden 4 --epochs 2");
        let [real, changed] = folders.each_ref().map(|folder| saved(&mut run_in(folder, &flags)));
        assert!(real == changed, "{task}");
    }
}

#[test]
fn features_are_filled_and_scaled_by_the_period_that_trains() {
    let trained = |last: u32| {
        let amount = |at: usize| {
            if at == 0 {
                "amount".into()
            } else if at % 9 == 1 {
                "NA".into()
            } else {
                at.to_string()
            }
        };
        let row = |at: usize, row: &str| {
            if at < 168 { format!("{row},{}", amount(at)) } else { format!("u0,f18,1,2030-01-01,{last}") }
        };
        let (folder, films) =
            (log(|at, text| Some(row(at, text))), (0..18).map(|film| format!("f{film},{}\n", amount(film + 1))));
        fs::write(folder.path().join("films.csv"), format!("id,length\n{}f18,{last}", films.collect::<String>()))
            .unwrap();
        saved(&mut run_in(
            &folder,
            "train --task link --time day --target-nodes films.csv --model gine --hidden 4 --epochs 1",
        ))
    };
    assert!(trained(5) == trained(5_000_000));
}

#[test]
fn what_is_later_than_the_limit_changes_no_prediction() {
    let whole = log(|at, row| Some(if at == 0 { format!("{row}\nstranger,f99,1,2030-01-01") } else { row.into() }));
    let past = log(|at, row| (at <= 91).then(|| row.into()));
    let [whole, past] = [(whole, "--until 2024-03-31"), (past, "")].map(|(folder, limit)| {
        stdout(&mut run_in(
            &folder,
            &format!("train --task link --time day --hidden 4 --epochs 2 --save model {limit}"),
        ));
        stdout(&mut run_in(&folder, &format!("predict --model model --top 3 {limit}")))
    });
    assert!(whole == past && past.lines().count() > 60, "{whole} and {past}");
}

#[test]
fn a_graph_with_few_negatives_says_so() {
    let all: String =
        (1..144).filter(|at| at / 12 != at % 12).skip(1).map(|at| format!("{},{}\n", at / 12, at % 12)).collect();
    let folder = log(|at, _| (at == 0).then(|| format!("source,target\n{all}")));
    assert!(
        stderr(&mut run_in(&folder, "train --task link --directed --epochs 1")).contains("too few pairs have no edge")
    );
}
