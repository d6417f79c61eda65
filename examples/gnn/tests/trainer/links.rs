//! Link prediction.

use std::fs;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::process::{
    assert_fails, edited, fixture, in_tables, predict, stdout, summary, summary_and_notes, table, train_on,
};

#[test]
fn a_random_graph_has_no_links_to_find() {
    let mut random = StdRng::seed_from_u64(0);
    let nodes: String =
        (0..500).map(|node| format!("{node},{},{}\n", random.random::<f32>(), random.random::<f32>())).collect();
    let edges: String =
        (0..4000).map(|_| format!("{},{}\n", random.random_range(0..500), random.random_range(0..500))).collect();
    let graph = edited("clubs", |name, _| {
        Some(if name == "nodes.csv" { format!("id,x,y\n{nodes}") } else { format!("source,target\n{edges}") })
    });
    // With ids as features, a held-out edge that reached training in any way would be remembered.
    let (summary, notes) = summary_and_notes(&mut train_on(&graph, "--task link --ignore x,y --epochs 40 --hidden 32"));
    assert!(
        (summary["test_auc"].as_f64().unwrap() - 0.5).abs() < 0.06 && notes.contains("no better"),
        "{summary} {notes}"
    );
}

#[test]
fn a_folder_of_links_needs_no_nodes() {
    let folder = edited("clubs", |name, text| (name == "edges.csv").then_some(text));
    assert!(summary_and_notes(&mut train_on(&folder, "--task link --epochs 1")).0["test_auc"].is_number());
    assert_fails(&mut train_on(&folder, ""), "nodes.csv");
}

#[test]
fn directed_links_have_a_direction() {
    let edges: String = (0..400).map(|at| format!("a{},b{}\n", at / 20, at % 20)).collect();
    let folder = edited("clubs", |name, _| {
        Some(if name == "edges.csv" { format!("source,target\n{edges}") } else { "source,target\na0,b0\nb0,a0".into() })
    });
    let run = |arguments| table(in_tables("neo4j", arguments).current_dir(&folder));
    run("train --edges edges.csv --task link --kinds node,node --directed --hidden 8 --epochs 60 --save model");
    let rows = run("predict --edges edges.csv --model model --pairs nodes.csv");
    let [forward, back] = [1, 2].map(|row| rows[row][2].parse::<f64>().unwrap());
    assert!(forward > 0.7 && back < 0.3, "{rows:?}");
}

#[test]
fn the_top_links_are_the_best_pairs_that_are_no_edges() {
    let folder = tempfile::tempdir().unwrap();
    let (model, pairs) = (folder.path().join("model"), folder.path().join("pairs.csv"));
    stdout(train_on(fixture("clubs"), "--task link --epochs 10 --hidden 8 --save").arg(&model));
    let command = || predict(&model, fixture("clubs"));
    let ids: Vec<_> = table(command().arg("--embeddings")).split_off(1).into_iter().map(|row| row[0].clone()).collect();
    let others = ids.iter().filter(|id| !["ada", "ben", "fay", "gus"].contains(&id.as_str()));
    fs::write(&pairs, others.fold("source,target".to_owned(), |text, id| text + "\nada," + id)).unwrap();

    let probability = |row: &Vec<String>| row[2].parse::<f64>().unwrap();
    let mut scored = table(command().arg("--pairs").arg(&pairs)).split_off(1);
    scored.sort_by(|a, b| probability(b).total_cmp(&probability(a)));
    let top = table(command().args(["--top", "3"]));
    assert!(top[0] == ["source", "target", "probability", "score"] && top.len() == 1 + 3 * 18, "{top:?}");
    for (top, scored) in top[1..4].iter().zip(&scored) {
        assert!(
            top[..2] == scored[..2] && (probability(top) - probability(scored)).abs() < 1e-5,
            "{top:?} for {scored:?}"
        );
    }
    assert_eq!(table(command().args(["--top", "99"])).len(), 1 + 18 * 17 - 2 * 20);

    fs::write(&pairs, "source,target\nada,zed").unwrap();
    assert_fails(command().arg("--pairs").arg(&pairs), "line 2: unknown id: the target \"zed\" is not in the graph");
    assert_fails(&mut command(), "needs --pairs, --top or --embeddings");
}

#[test]
fn a_sampled_step_leaves_a_small_graph_most_of_its_edges() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model");
    let flags = "train --data . --task link --model sage --fanout all,all --epochs 25 --batch-size 512 --save";
    let scores = summary(in_tables("cliques", flags).arg(&model));
    assert!(scores["test_auc"].as_f64().unwrap() >= 0.98, "{scores}");
    let rows = table(predict(&model, fixture("tables/cliques")).arg("--embeddings")).split_off(1);
    let points: Vec<Vec<f64>> =
        rows.iter().map(|row| row[1..65].iter().map(|it| it.parse().unwrap()).collect()).collect();
    let distance = |a: usize, b: usize| points[a].iter().zip(&points[b]).map(|(x, y)| (x - y).powi(2)).sum::<f64>();
    // Common neighbours alone would give that score, so the network's points are checked too. Each eight nodes are a clique.
    let is_near_its_own = |&node: &usize| distance(node, node ^ 1) < distance(node, (node + 8) % 120);
    assert!((0..120).filter(is_near_its_own).count() >= 118);
}
