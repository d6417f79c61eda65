//! Refuses labels that no model could mean anything for.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use burn_scatter_data::{Dataset, Labels};

use super::load::Remarks;

const MAX_CLASSES: usize = 20_000;
/// The logits of all nodes are dense, so this many take 4 GiB.
const MAX_LOGITS: usize = 1 << 30;
/// Up to so many classes may have one labelled example each, or be whole numbers without remark.
const FEW_CLASSES: usize = 20;
/// Ratings in half stars are ten classes.
const FEW_FRACTIONS: usize = 10;

/// `header` is that of a table of nodes. Classes that the user `has_chosen` may look like anything.
pub fn check(set: &Dataset, header: &[String], has_chosen: bool, remarks: &mut Remarks) -> Result<()> {
    let (names, classes) = match &set.labels {
        Labels::Classes { names, classes } => (names, classes),
        Labels::Numbers(numbers) => {
            let mut numbers = numbers.iter().flatten();
            let first = numbers.next();
            ensure!(
                numbers.any(|number| Some(number) != first),
                "every label is the same, so there is nothing to regress"
            );
            return Ok(());
        }
        _ => return Ok(()),
    };
    let count = names.len();
    ensure!(count > 1, "every label is the same, but a classifier needs at least two classes");
    if !has_chosen {
        check_meaning(names, classes, header, remarks)?;
    }
    ensure!(count <= MAX_CLASSES, "{count} classes are past the limit of {MAX_CLASSES}");
    ensure!(
        set.graphs().is_some() || classes.len() * count <= MAX_LOGITS,
        "{} nodes with {count} classes are past the limit of {MAX_LOGITS} logits",
        classes.len()
    );
    if let [split] = &set.splits[..] {
        let trained: HashSet<_> = split.train.iter().map(|&item| classes[item as usize]).collect();
        let untrained = (0..).zip(names).filter(|&(class, _)| !trained.contains(&Some(class)));
        let item = if set.graphs().is_some() { "graph" } else { "node" };
        remarks.add(
            "warning",
            untrained.map(|(_, name)| format!("no training {item} has the label {name:?}, so it will not be learnt")),
        );
    }
    Ok(())
}

fn check_meaning(names: &[String], classes: &[Option<u32>], header: &[String], remarks: &mut Remarks) -> Result<()> {
    let (count, labelled) = (names.len(), classes.iter().flatten().count());
    let number = |name: &String| name.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
    let numbers: Vec<_> = names.iter().filter_map(number).collect();
    // A few may be words such as `NA`.
    let are_numbers = 10 * numbers.len() >= 9 * count;
    let are_distinct = (count > FEW_CLASSES && 2 * count > labelled) || (count > 4 && 2 * count > classes.len());
    let are_measured = (count > FEW_FRACTIONS && numbers.iter().any(|number| number.fract() != 0.0))
        || (count > FEW_CLASSES && 5 * count > labelled);

    let found = format!("{labelled} labels have {count} distinct values, such as {:?}", names[count / 2]);
    let shown: Vec<_> = header.iter().take(40).map(|name| format!("{name:?}")).collect();
    let others = if header.is_empty() {
        String::new()
    } else {
        format!(" The columns are {}; choose one with --label.", shown.join(", "))
    };
    let insist = "To take them as classes all the same, pass --task classify";
    match (are_numbers, are_distinct) {
        (true, _) if are_distinct || are_measured => {
            bail!("{found}, so they are numbers: pass --task regress.{others} {insist}")
        }
        (false, true) => bail!("{found}, so they are names and no classes.{others} {insist}"),
        (true, _) if count > FEW_CLASSES => {
            remarks.add("note", [format!("{found}. If they are quantities, pass --task regress")])
        }
        _ => {}
    }
    Ok(())
}
