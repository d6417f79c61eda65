//! What `--save` and `--plot` write.

use std::fs;

use crate::process::{assert_fails, edited, fixture, gnn, stdout, train_on};

#[test]
fn a_plot_has_a_line_for_each_curve() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("curves.svg");
    // The karate club has no validation set.
    for (data, flags, lines) in [(fixture("clubs"), "--epochs 5", 3), ("karate".into(), "--epochs 1", 1)] {
        stdout(train_on(data, flags).arg("--plot").arg(&path));
        let svg = fs::read_to_string(&path).unwrap();
        assert!(svg.starts_with("<svg ") && svg.ends_with("</svg>\n") && !svg.contains("NaN"), "{svg}");
        assert_eq!(svg.matches("id=\"poloto_plot").count(), lines, "{svg}");
    }
}

#[test]
fn a_place_that_cannot_be_written_is_refused_before_training() {
    let folder = tempfile::tempdir().unwrap();
    let endless = |flags| {
        let mut command = gnn(&format!("train --epochs 1000000000 {flags}"));
        command.current_dir(&folder);
        command
    };
    assert_fails(&mut endless("--save missing/model"), "its folder is missing");
    assert_fails(&mut endless("--plot ."), "not a plain file");
    assert_fails(&mut endless("--save same --plot ./same"), "the same file");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_or_is_killed_leaves_the_earlier_save() {
    use std::process::Command;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    stdout(gnn("train --epochs 1 --save").arg(&path));
    let earlier = fs::read(&path).unwrap();
    // Past the limit, a write kills the process, or fails as on a full disk if the signal is ignored.
    let limited = |setup| {
        let script = format!("{setup}; ulimit -c 0; ulimit -f 1; exec \"$0\" train --epochs 2 --save \"$1\"");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_gnn")]).arg(&path);
        command
    };
    assert_fails(&mut limited("trap '' XFSZ"), "cannot write");
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (earlier.clone(), 1));
    assert_eq!(limited("true").output().unwrap().status.code(), None);
    assert_eq!(fs::read(&path).unwrap(), earlier);
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    stdout(gnn("train --epochs 1 --save").arg(&link));
    let written = fs::metadata(&file).unwrap();
    assert!(link.is_symlink() && written.len() > 0 && written.permissions().mode() & 0o777 == 0o640);
}

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input_under_any_name() {
    let (clubs, shapes) = (edited("clubs", |_, text| Some(text)), edited("shapes", |_, text| Some(text)));
    std::os::unix::fs::symlink("nodes.csv", clubs.path().join("soft.html")).unwrap();
    fs::hard_link(clubs.path().join("edges.csv"), clubs.path().join("hard")).unwrap();
    for (folder, flags) in [
        (&clubs, "--data . --save nodes.csv"),
        (&clubs, "--nodes nodes.csv --edges edges.csv --plot ././edges.csv"),
        (&clubs, "--data . --report soft.html"),
        (&clubs, "--nodes soft.html --edges edges.csv --save nodes.csv"),
        (&clubs, "--data . --checkpoint hard"),
        (&shapes, "--data . --save shapes_A.txt"),
    ] {
        assert_fails(gnn(&format!("train {flags}")).current_dir(folder), "which is an input");
    }
    assert_eq!(fs::read(clubs.path().join("nodes.csv")).unwrap(), fs::read(fixture("clubs/nodes.csv")).unwrap());
    // A model beside the data is no input.
    (0..2).for_each(|_| drop(stdout(gnn("train --data . --epochs 1 --save model").current_dir(&shapes))));
}
