//! `--fanout`.

use crate::process::{assert_fails, fixture, gnn, in_tables, predict, saved, stdout, summary, table, train_on};

#[test]
fn classes_numbers_and_links_are_learnt_from_samples() {
    let learnt =
        |folder, flags| summary(&mut in_tables(folder, &format!("train {flags} --batch-size 128 --hidden 16")));
    let classes = learnt(
        "paper",
        "--nodes target.csv --edges edges.csv.gz --label target --source node_1 --target node_2 --fanout 4,4 --epochs 20",
    );
    assert!(classes["test_accuracy"].as_f64().unwrap() >= 0.85, "{classes}");
    let numbers = learnt("prices", "--data . --task regress --model sage --fanout 3 --epochs 10");
    let [ours, trivial] = [&numbers, &numbers["baseline"]].map(|scores| scores["test_rmse"].as_f64().unwrap());
    assert!(ours < trivial / 4.0, "{numbers}");
    let links = learnt(
        "neo4j",
        "--nodes places.csv --edges roads.csv --source src --target dst --task link --fanout 4,all --epochs 5",
    );
    assert!(links["test_auc"].as_f64().unwrap() >= 0.85, "{links}");
}

#[test]
fn a_sampled_model_predicts_every_node_and_any_link() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model");
    stdout(train_on(fixture("clubs"), "--model sage --fanout 2,2 --batch-size 4 --epochs 15 --save").arg(&model));
    let rows = table(predict(&model, fixture("clubs")).arg("--embeddings"));
    assert!(rows.len() == 19 && rows[6][..2] == ["fay", "chess"] && rows[6].len() == 3 + 16, "{rows:?}");
    stdout(
        train_on(fixture("clubs"), "--task link --model gatv2 --hidden 2 --fanout -1 --epochs 2 --save").arg(&model),
    );
    assert_eq!(table(predict(&model, fixture("clubs")).args(["--top", "2"])).len(), 1 + 2 * 18);
}

#[test]
fn the_threads_change_no_bit() {
    let trained = |threads| {
        saved(
            in_tables("prices", "train --data . --task regress --fanout 2,2 --hidden 4 --epochs 2")
                .env("RAYON_NUM_THREADS", threads),
        )
    };
    assert!(trained("1") == trained("5"));
}

#[test]
fn flags_that_do_not_fit_are_explained() {
    assert_fails(&mut gnn("train --fanout 5,5 --layers 3"), "needs one for each of 3 layers");
    assert_fails(&mut gnn("train --batch-size 5"), "needs --fanout");
    assert_fails(&mut train_on(fixture("shapes"), "--fanout 5"), "is for one graph");
    assert_fails(&mut gnn("train --fanout 5 --backend flex,flex"), "must all be ws://");
    assert_eq!(gnn("train --fanout 5,0").output().unwrap().status.code(), Some(2));
}
