use crate::process::{assert_fails, gnn};

#[test]
fn the_flags_of_the_tiles_need_their_backend() {
    for flag in ["--tiles bow", "--report report.json", "--plan"] {
        assert_fails(&mut gnn(&format!("train {flag}")), " --backend tile");
    }
}

#[cfg(not(feature = "tile"))]
#[test]
fn tiles_that_are_not_compiled_in_name_their_build_command() {
    assert_fails(
        &mut gnn("train --backend tile --tiles bow"),
        "cargo install --locked --path examples/gnn --features ",
    );
}

#[cfg(feature = "tile")]
mod compiled_in {
    use std::collections::BTreeSet;
    use std::fs;

    use serde_json::Value;

    use crate::process::{assert_failed, assert_fails, fixture, gnn, stdout, summary, train_on};

    #[test]
    fn the_karate_club_is_learnt_and_the_report_does_not_grow() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("report.JSON");
        let train = |epochs| {
            let summary =
                summary(gnn(&format!("train --backend tile --tiles gc2 --epochs {epochs} --report")).arg(&file));
            (summary, serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap())
        };
        let ((_, short), (summary, long)) = (train(3), train(50));
        assert!(summary["test_accuracy"].as_f64().unwrap() >= 0.85, "{summary}");
        assert_eq!((&long["machine"]["tiles"], &long["overflow"]), (&Value::from(1216), &Value::Null));
        let [short, long] = [&short, &long].map(|report| report["operations"].as_array().unwrap());
        assert_eq!(short.len(), long.len());
        assert!(long.iter().any(|row| row["name"] == "Propagate Sum" && row["calls"].as_u64().unwrap() >= 50));
    }

    #[test]
    fn an_overflow_fails_the_run_and_is_drawn() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("report.html");
        let mut train = gnn("train --backend tile --tiles 2x4 --token swordfish --report");
        assert_fails(train.arg(&file), "is out of memory: ");
        let page = fs::read_to_string(file).unwrap();
        assert!(page.contains("The model does not fit") && page.contains("--tiles 2x4") && !page.contains("swordfish"));
    }

    #[test]
    fn the_tiles_add_their_sections_to_the_page() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("report.html");
        stdout(
            train_on(fixture("shop"), "--backend tile --tiles gc2 --directed --epochs 2 --hidden 4 --report")
                .arg(&file),
        );
        let page = fs::read_to_string(file).unwrap();
        assert!(page.contains("baseline: neighbours") && page.contains("Peak memory per tile"), "{page}");
    }

    #[test]
    fn a_plan_is_the_step_of_a_run() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("report.json");
        for model in ["gcn", "gat", "gin", "gine"] {
            let [planned, ran] = ["--plan", "--epochs 2"].map(|flags| {
                let mut train = train_on(fixture("clubs"), &format!("--backend tile --model {model} {flags} --report"));
                let text = stdout(train.arg(&file));
                assert_eq!(text.starts_with("The model fits on a GC200"), flags == "--plan", "{text}");
                serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap()["step"].take()
            });
            // A plan reads no loss, and keeps no best weights that a step would have to copy.
            let work = |step: &Value| {
                let kinds = step["kinds"].as_array().unwrap().iter().filter(|total| total["kind"] != "transfer");
                let work =
                    kinds.map(|total| format!("{} {} {}", total["kind"], total["calls"], total["cycles"]["compute"]));
                work.collect::<BTreeSet<_>>()
            };
            assert_eq!((work(&planned), &ran["not_modelled"]), (work(&ran), &Value::from(0.0)), "{model}");
        }
    }

    #[test]
    fn a_plan_that_does_not_fit_names_enough_tiles() {
        let train = |flags: &str| gnn(&format!("train --backend tile --hidden 64 {flags}"));
        let output = train("--plan --tiles 2x16").output().unwrap();
        assert_failed(&output, "To make it fit, shrink ");
        let advice = String::from_utf8(output.stderr).unwrap();
        let flag = advice.rsplit(['(', ')']).nth(1).unwrap();
        assert!(flag.starts_with("--tiles ") && flag.ends_with("x16"), "{advice}");
        stdout(&mut train(&format!("--epochs 2 {flag}")));
    }

    #[test]
    fn bad_flags_are_explained() {
        for (flags, message) in [
            ("--tiles mk3", "--tiles: expected gc200, bow, gc2 or COUNTxKIB"),
            ("--tiles 0x64", "1 to 65536 tiles"),
            ("--report report.txt", ".html or .json"),
            ("--report no/such/folder/report.html", "no/such/folder"),
        ] {
            assert_fails(&mut gnn(&format!("train --backend tile {flags}")), message);
        }
    }
}
