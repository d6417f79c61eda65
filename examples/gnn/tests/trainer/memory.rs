//! Runs that would not fit are refused, and many categories fit.

use std::fs;

use crate::process::{assert_fails, fixture, gnn, predict, summary, table, train_on};

#[test]
fn a_run_that_would_not_fit_names_the_flag_to_change() {
    assert_fails(
        &mut gnn("train --hidden 8192 --model transformer --memory 6"),
        "--memory allows 6.00. Lower --hidden",
    );
    let payments = |flags| train_on(fixture("tables/payments"), flags);
    assert_fails(&mut payments("--memory 0.01"), "Sample the graph with --fanout");
    assert_fails(&mut payments("--memory 0.0001"), "edges.csv: reading it takes more than");
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_the_process_is_heeded() {
    let script = "ulimit -v 6000000; exec \"$0\" train --hidden 2048 --model transformer";
    assert_fails(
        std::process::Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_gnn")]),
        "--memory allows 4.6",
    );
}

/// Each node's label is told only by which half of the 300 categories its edges have.
#[test]
fn many_categories_of_edges_are_embedded() {
    let folder = tempfile::tempdir().unwrap();
    let nodes: String = (0..200).map(|node| format!("{node},1,{}\n", node % 2)).collect();
    let edges: String = (0..1200).map(|edge| format!("hub,{},k{}\n", edge % 200, edge % 300)).collect();
    fs::write(folder.path().join("nodes.csv"), format!("id,x,label\nhub,0,\n{nodes}")).unwrap();
    fs::write(folder.path().join("edges.csv"), format!("source,target,kind\n{edges}")).unwrap();
    let model = folder.path().join("model");
    for flags in ["--directed --layers 1", "--model gatv2 --repeats mean --fanout all --hidden 4 --learning-rate 0.02"]
    {
        let scores = summary(train_on(&folder, &format!("{flags} --epochs 40 --save")).arg(&model));
        assert!(scores["test_accuracy"].as_f64().unwrap() > 0.8, "{flags}: {scores}");
        let rows = table(&mut predict(&model, &folder));
        assert!(rows[2..].iter().zip(["0", "1"].iter().cycle()).filter(|(row, label)| row[1] == **label).count() > 170);
    }
}
