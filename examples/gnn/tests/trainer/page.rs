//! `--report FILE.html`.

use std::fs;

use crate::process::{edited, fixture, stdout, train_on};

#[test]
fn the_page_has_the_columns_curves_scores_and_mistakes_of_every_task() {
    let odd = edited("clubs", |_, text| Some(text.replace("chess", "<b>chess").replace("hours", "<script>")));
    let file = odd.path().join("report.html");
    for (data, flags, parts) in [
        (
            odd.path().into(),
            "--runs 2",
            &["baseline: neighbours", "&#60;b&#62;chess", "&#60;script&#62;", "Confusion matrix", " ± "][..],
        ),
        (odd.path().into(), "--task link", &["baseline: adamic_adar", "no link"]),
        (fixture("chains"), "--task regress", &["baseline: features", "Half of these errors", "chosen by RMSE"]),
        ("karate".into(), "", &["There is no validation set"]),
        (fixture("tables/tags"), "--label rock,jazz", &["Scores for each target", "<h3>jazz</h3>"]),
    ] {
        stdout(train_on(data, &format!("{flags} --hidden 4 --epochs 3 --report")).arg(&file));
        let page = fs::read_to_string(&file).unwrap();
        assert!(parts.iter().chain(&["How the data was read", "<svg "]).all(|part| page.contains(part)), "{page}");
        assert!(!["<script", "<b>chess", "NaN"].iter().any(|part| page.contains(part)), "{page}");
    }
}
