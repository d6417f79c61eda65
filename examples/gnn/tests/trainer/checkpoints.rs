//! `--checkpoint`. That a resumed run has the same bits is tested beside its code.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::process::{assert_fails, edited, fixture, gnn, in_tables, summary, summary_and_notes, train_on};

#[test]
fn ctrl_c_ends_the_step_and_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let mut endless = gnn("train --epochs 1000000000 --checkpoint");
    let mut child = endless.arg(&path).stderr(Stdio::piped()).spawn().unwrap();
    while !path.exists() && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(5));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("the same command resumes from"), "{output:?}");
    assert_fails(gnn("train --checkpoint").arg(&path), "it was written with --epochs 1000000000");
}

#[test]
fn a_checkpoint_of_format_1_resumes_with_its_own_command_only() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    fs::copy(fixture("models/clubs.checkpoint"), &path).unwrap();
    let flags = "--hidden 4 --runs 2 --epochs 20";
    let resume = |data, more| {
        let mut command = train_on(data, &format!("{flags} {more} --checkpoint"));
        command.arg(&path);
        command
    };
    let changed = edited("clubs", |_, text| Some(text.replace("1958", "1959")));
    assert_fails(&mut resume(changed.path().into(), ""), "it was written with other data");
    assert_fails(&mut resume(fixture("clubs"), "--balance"), "it was written with no --balance");

    // What the release that wrote it gives without a break.
    let unbroken = serde_json::json!({ "test_accuracies": [0.6666666666666666, 0.6666666666666666], "best_epochs": [20, 20], "epochs_run": [20, 20] });
    // The second time, all is done already.
    for _ in 0..2 {
        let (resumed, notes) = summary_and_notes(&mut resume(fixture("clubs"), ""));
        assert!(notes.contains("resumes from the checkpoint"), "{notes}");
        for key in ["test_accuracies", "best_epochs", "epochs_run"] {
            assert_eq!(resumed[key], unbroken[key]);
        }
    }
}

/// A checkpoint holds a digest of its data, which must come out the same for every kind of data in every release.
/// Each score is that of an unbroken run of the version that wrote the file.
#[test]
fn released_checkpoints_of_every_kind_of_data_resume() {
    let cases = [
        ("shop", "sampled", "--repeats sum --fanout 3,3 --batch-size 8", "test_accuracy", 1.0000),
        ("shop", "gine", "--repeats sum --model gine", "test_accuracy", 0.6667),
        ("shop", "chosen", "--directed", "test_accuracy", 1.0),
        ("log", "links", "--task link --time day", "test_auc", 0.8477),
        ("log", "stars", "--task regress --edge-label stars", "test_rmse", 0.6814),
        ("shapes", "gin", "--model gin --layers 2", "test_accuracy", 0.5000),
        ("chains", "gine", "--model gine --task regress --layers 2", "test_rmse", 2.6072),
    ];
    for (data, name, flags, key, unbroken) in cases {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("checkpoint");
        fs::copy(fixture(&format!("models/{data}-{name}.checkpoint")), &path).unwrap();
        let mut command = train_on(fixture(data), &format!("{flags} --hidden 4 --epochs 20 --checkpoint"));
        let (resumed, notes) = summary_and_notes(command.arg(&path));
        assert!(notes.contains("resumes from the checkpoint"), "{notes}");
        // Its first steps were taken on one kind of processor, which decides their last bits.
        let resumed = resumed[key].as_f64().unwrap();
        assert!((resumed - unbroken).abs() < 1e-3, "{data}-{name}: {resumed} and {unbroken}");
    }
}

#[test]
fn a_released_checkpoint_of_a_database_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    fs::copy(fixture("models/store-past.checkpoint"), &path).unwrap();
    let train = "train --database store.toml --table customers --labels labels-past.csv --hidden 4 --epochs 20";
    let (resumed, notes) = summary_and_notes(in_tables("store", train).arg("--checkpoint").arg(&path));
    assert!(notes.contains("resumes from the checkpoint") && resumed["test_accuracy"] == 1.0, "{resumed} {notes}");
}

/// Its epochs have no nDCG, which new runs are chosen by.
#[test]
fn a_link_checkpoint_of_format_1_goes_on_choosing_by_auc() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    fs::copy(fixture("models/clubs-link.checkpoint"), &path).unwrap();
    let (resumed, notes) =
        summary_and_notes(train_on(fixture("clubs"), "--task link --hidden 4 --epochs 20 --checkpoint").arg(&path));
    assert!(notes.contains("resumes from the checkpoint") && resumed["chosen_by"] == "auc", "{resumed} {notes}");
    assert!(resumed["epochs_run"][0] == 20 && resumed["test_auc"].is_number(), "{resumed}");
}

#[test]
fn renamed_classes_and_columns_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let [early, new] = ["early", "new"].map(|name| folder.path().join(name));
    fs::copy(fixture("models/clubs.checkpoint"), &early).unwrap();
    for path in [early, new] {
        let flags = "--hidden 4 --runs 2 --epochs 20 --checkpoint";
        summary(train_on(fixture("clubs"), flags).arg(&path));
        for (old, new) in [("rowing", "sailing"), ("hours", "hourz")] {
            let renamed = edited("clubs", |_, text| Some(text.replace(old, new)));
            assert_fails(train_on(&renamed, flags).arg(&path), "other names for the columns or the classes");
        }
    }
}

#[test]
fn another_file_is_not_overwritten() {
    let copy = edited("clubs", |_, text| Some(text));
    let mut command = train_on(fixture("clubs"), "--checkpoint");
    assert_fails(command.arg(copy.path().join("edges.csv")), "not a file that `gnn train --checkpoint` wrote");
}
