//! Tells classes from labels that only look like them.

use anyhow::{Result, bail};

/// Up to so many classes may have one labelled example each, or be whole numbers without remark.
const FEW_CLASSES: usize = 20;
/// Ratings in half stars are ten classes.
const FEW_FRACTIONS: usize = 10;

/// Refuses numbers and names, and perhaps returns a note. `header` is that of a table of nodes.
pub fn check(names: &[String], classes: &[Option<u32>], header: &[String]) -> Result<Option<String>> {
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
    let insist = "To use them as classes anyway, pass --task classify";
    match (are_numbers, are_distinct) {
        (true, _) if are_distinct || are_measured => {
            bail!("{found}, so they look like measurements: pass --task regress.{others} {insist}")
        }
        (false, true) => bail!("{found}, so they look like names, not classes.{others} {insist}"),
        (true, _) if count > FEW_CLASSES => Ok(Some(format!("{found}. If they are quantities, pass --task regress"))),
        _ => Ok(None),
    }
}
