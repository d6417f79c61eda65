//! `gnn explain`.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::process::{assert_fails, fixture, gnn, stderr, stdout, table};

fn with_model(command: &str, model: &str, arguments: &str) -> Command {
    let mut command = gnn(&format!("{command} --model ../models/{model}.model {arguments}"));
    command.current_dir(fixture("log"));
    command
}

/// The rows, and the three numbers of the summary.
fn explain(command: &mut Command) -> (Vec<Value>, [f64; 3]) {
    let output = command.arg("--json").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let [rows, notes] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let summary = notes.lines().find(|line| line.contains("Without the listed edges")).unwrap();
    let numbers = Vec::from_iter(summary.split(' ').filter_map(|word| word.trim_end_matches(['.', ',']).parse().ok()));
    (rows.lines().map(|row| serde_json::from_str(row).unwrap()).collect(), numbers.try_into().unwrap())
}

fn texts<'a>(rows: &'a [Value], part: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    rows.iter().filter(move |row| row["part"] == part).map(move |row| row[key].as_str().unwrap())
}

#[test]
fn what_is_explained_is_what_is_predicted() {
    for (model, data, column) in [
        ("clubs-gat", "--data ../clubs", "confidence"),
        ("clubs-gin", "--data ../clubs", "confidence"),
        ("shapes-gin", "--data ../shapes", "confidence"),
        ("2/chains-gine", "--data ../chains", "value"),
        ("2/shop-transformer", "--data ../shop", "value"),
        ("3/log-stars", "--edges edges.csv", "confidence"),
        ("4/shop-chosen", "--data ../shop", "confidence"),
        ("4/store-past", "--database ../tables/store/store.toml --at 2023-06-01", "confidence"),
        ("4/music-genre", "--database ../music/music.toml", "confidence"),
        ("4/tags-several", "--data ../tables/tags", "confidence_jazz"),
    ] {
        let predicted = table(&mut with_model("predict", model, data));
        let keys = predicted[0].iter().position(|name| name.starts_with("label") || name == "value").unwrap();
        let expected: f64 = predicted[2][predicted[0].iter().position(|name| name == column).unwrap()].parse().unwrap();
        let target = column.strip_prefix("confidence_").map(|name| format!("--of {name}")).unwrap_or_default();
        let arguments = format!("{} {data} {target} --top 2", predicted[2][..keys].join(" "));
        let (rows, [value, ..]) = explain(&mut with_model("explain", model, &arguments));
        assert!((value - expected).abs() < 1.5e-4 * expected.max(1.0), "{model}: {value} for {expected}");
        assert!(texts(&rows, "edge", "source").count() == 2, "{model}: {rows:?}");
        assert!(texts(&rows, "column", "column").count() > 0, "{model}: {rows:?}");
    }
}

#[test]
fn edges_that_a_model_has_learnt_to_ignore_are_not_passed_off_as_reasons() {
    let notes = stderr(&mut with_model("explain", "4/tags-several", "1 --of jazz --data ../tables/tags"));
    assert!(notes.contains("does not need the listed edges"), "{notes}");
    let notes = stderr(&mut with_model("explain", "clubs-sage", "ada --data ../clubs"));
    assert!(!notes.contains("does not need"), "{notes}");
}

#[test]
fn columns_have_the_names_of_the_files_and_no_constant_is_among_them() {
    let names = |model, arguments| {
        let (rows, _) = explain(&mut with_model("explain", model, arguments));
        Vec::from_iter(texts(&rows, "column", "column").map(String::from))
    };
    let of_shapes = names("shapes-gin", "1 --data ../shapes");
    assert!(!of_shapes.is_empty() && of_shapes.iter().all(|name| name.starts_with("degree=")), "{of_shapes:?}");
    // The customers have no time.
    let of_store = names("4/store-past", "1 --database ../tables/store/store.toml --top 1000");
    let has_times = |table| of_store.contains(&format!("(times and dates of {table})"));
    assert!(has_times("lines") && !has_times("customers"), "{of_store:?}");
}

#[test]
fn parts_that_change_a_prediction_on_their_own_are_ranked_by_that_effect() {
    let (rows, [value, ..]) = explain(&mut with_model("explain", "clubs-sage", "ada --data ../clubs --top 1000"));
    let edges = rows.iter().filter(|row| row["part"] == "edge");
    let probabilities = Vec::from_iter(edges.map(|row| row["without"].as_f64().unwrap().min(value - 0.01)));
    assert!(probabilities[1] < value - 0.01 && probabilities.is_sorted(), "{rows:?}");
}

#[test]
fn links_are_explained_by_edges_of_the_users_file() {
    let edges = fs::read_to_string(fixture("log/edges.csv")).unwrap();
    let listed: HashSet<_> = edges.lines().map(|row| Vec::from_iter(row.split(',').take(2))).collect();
    for (model, flags, is_undirected) in
        [("3/log-links", "--target-nodes films.csv", false), ("3/log-recent", "", true)]
    {
        let (rows, _) = explain(&mut with_model("explain", model, &format!("u12 f0 --edges edges.csv {flags}")));
        let pairs = Vec::from_iter(texts(&rows, "edge", "source").zip(texts(&rows, "edge", "target")));
        let is_listed = |&(from, to): &(&str, &str)| {
            listed.contains(&vec![from, to]) || (is_undirected && listed.contains(&vec![to, from]))
        };
        assert!(pairs.len() > 2 && pairs.iter().all(is_listed), "{model}: {pairs:?}");
    }
}

#[test]
fn rows_of_a_database_are_named_by_their_keys() {
    let arguments = "1 --database ../tables/store/store.toml --at 2023-06-01 --top 1000";
    let (rows, _) = explain(&mut with_model("explain", "4/store-past", arguments));
    let pairs = texts(&rows, "edge", "source").zip(texts(&rows, "edge", "target"));
    let own: HashSet<_> =
        pairs.filter(|(_, to)| to.starts_with("customers") && to.ends_with("=1")).map(|it| it.0).collect();
    let found: HashSet<_> = own.iter().map(|order| order.split_once('=').unwrap().1).collect();
    let orders = fs::read_to_string(fixture("tables/store/orders.csv")).unwrap();
    let earlier = orders
        .lines()
        .map(|row| Vec::from_iter(row.split(',')))
        .filter(|row| row[1] == "1" && row[row.len() - 1] < "2023-06-01");
    assert!(!found.is_empty() && found == earlier.map(|row| row[0]).collect(), "{own:?}");
}

/// An account is flagged if it was paid by one of the few with a high `risk`. Nothing else matters.
#[test]
fn the_edge_and_the_column_that_cause_a_label_come_first() {
    let (folder, payer) =
        (tempfile::tempdir().unwrap(), |node: usize, at: usize| (node * [7, 11, 17][at] + 13 * at + 1) % 300);
    let is_risky = |node: usize| node.is_multiple_of(7);
    let flagged = |node| (0..3).filter(|&at| is_risky(payer(node, at))).count();
    let node = |at| format!("a{at},{},{},{}\n", at * 37 % 11, u8::from(is_risky(at)), flagged(at) > 0);
    let edges = (0..300).flat_map(|node| (0..3).map(move |at| format!("a{},a{node}\n", payer(node, at))));
    fs::write(
        folder.path().join("nodes.csv"),
        format!("id,noise,risk,label\n{}", String::from_iter((0..300).map(node))),
    )
    .unwrap();
    fs::write(folder.path().join("edges.csv"), format!("source,target\n{}", String::from_iter(edges))).unwrap();
    let run = |arguments: &str| {
        let mut command = gnn(&format!("{arguments} --data ."));
        command.current_dir(&folder);
        command
    };
    stdout(&mut run("train --directed --model sage --layers 1 --hidden 16 --save model"));
    for node in (20..300).filter(|&node| flagged(node) == 1).take(3) {
        let (rows, [value, without_edges, _]) = explain(&mut run(&format!("explain a{node} --model model --top 1")));
        let cause = (0..3).map(|at| payer(node, at)).find(|&other| is_risky(other)).unwrap();
        let expected = [format!("a{cause}"), format!("a{node}"), "risk".into()].map(Value::from);
        assert_eq!([&rows[0]["source"], &rows[0]["target"], &rows[1]["column"]], expected.each_ref());
        assert!(
            value > 0.8 && without_edges < 0.5 && (rows[0]["without"].as_f64().unwrap() - without_edges).abs() < 1e-6
        );
    }
}

#[test]
fn a_subject_that_the_model_does_not_predict_is_refused() {
    for (model, arguments, message) in [
        ("clubs-gcn", "zed --data ../clubs", "the data has no id \"zed\". Its first id is \"ada\""),
        ("clubs-gcn", "ada ben --data ../clubs", "give one id"),
        ("clubs-gcn", "ada --of chess --data ../clubs", "--of is for a model of several labels"),
        ("3/log-stars", "u12 --edges edges.csv", "give two ids"),
        ("3/log-stars", "f14 u12 --edges edges.csv", "no id \"f14\" of the kind"),
        ("4/tags-several", "0 --data ../tables/tags", "Name the one to explain with --of"),
        ("4/music-genre", "1 --database ../music/music.toml", "the table's key is [\"album\", \"number\"]"),
    ] {
        assert_fails(&mut with_model("explain", model, arguments), message);
    }
}
