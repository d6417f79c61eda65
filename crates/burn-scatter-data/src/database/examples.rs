//! Which labels are examples, and their split.

use super::labels::Listed;
use crate::tables::NO_TIME;
use crate::{Error, Split};

/// The shares of the examples that come before those that validate, and before those that test.
const CUTS: [f64; 2] = [0.6, 0.8];
/// Of examples that have two times, every so many of the earlier ones validates.
const VALIDATING: usize = 5;

/// Keeps the examples with a label, and with a time if others have one.
pub(super) fn usable(listed: &Listed, table: &str, notes: &mut Vec<String>) -> Listed {
    let strata = listed.labels.strata();
    let is_undated = |at: usize| listed.times.as_ref().is_some_and(|times| times[at] == NO_TIME);
    let undated = (0..strata.len()).filter(|&at| strata[at].is_some() && is_undated(at)).count();
    notes.extend(
        (undated > 0).then(|| format!("table {table:?}: {undated} labelled rows have no time, and are left out")),
    );
    listed.select(|at| strata[at].is_some() && !is_undated(at))
}

/// That of the files, or else one by time. Without either, each run draws its own.
pub(super) fn split(listed: &Listed, notes: &mut Vec<String>) -> Result<Option<Split>, Error> {
    let Some(parts) = &listed.parts else {
        let split = listed.times.as_deref().map(by_time);
        notes.extend(
            matches!(split, Some(None)).then(|| "all labels have the same time, so they are split at random".into()),
        );
        return Ok(split.flatten());
    };
    let part = |part| (0..).zip(parts).filter(|it| *it.1 == Some(part)).map(|it| it.0).collect();
    let split = Split { train: part(0), validation: part(1), test: part(2) };
    if split.train.is_empty() {
        let cause = "no label has the split `train`. Mark some, or remove the column".into();
        return Err(Error::Argument { operation: "reading a database", cause });
    }
    if let Some(times) = &listed.times
        && let Some(first) = split.test.iter().map(|&at| times[at as usize]).min()
        && split.train.iter().any(|&at| times[at as usize] > first)
    {
        notes.push(
            "some training labels are later than a test label, so the test score may be too good. Remove the split \
             column to split the labels by time"
                .into(),
        );
    }
    Ok(Some(split))
}

/// Examples of one time stay together, but for those that validate where there are only two times.
fn by_time(times: &[i64]) -> Option<Split> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable();
    let starts: Vec<_> = (1..sorted.len()).filter(|&at| sorted[at] != sorted[at - 1]).collect();
    let nearest = |starts: &[usize], share: f64| {
        starts.iter().copied().min_by_key(|&start| start.abs_diff((share * times.len() as f64) as usize))
    };
    let test = nearest(&starts[usize::from(starts.len() > 1)..], CUTS[1])?;
    let validation = nearest(&starts[..starts.partition_point(|&start| start < test)], CUTS[0]);
    let mut split = Split::default();
    for (at, &time) in (0..).zip(times) {
        let earlier = split.train.len() + split.validation.len();
        let validates = validation.map_or(earlier % VALIDATING == VALIDATING - 1, |start| time >= sorted[start]);
        match (time >= sorted[test], validates) {
            (true, _) => split.test.push(at),
            (_, true) => split.validation.push(at),
            _ => split.train.push(at),
        }
    }
    Some(split)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(times: &[i64]) -> Option<[usize; 3]> {
        by_time(times).map(|Split { train, validation, test }| [train.len(), validation.len(), test.len()])
    }

    #[test]
    fn a_split_by_time_keeps_equal_times_together_and_leaves_no_part_empty() {
        assert_eq!(by_time(&[4, 3, 2, 1, 0]), Some(Split { train: vec![2, 3, 4], validation: vec![1], test: vec![0] }));
        assert_eq!(sizes(&[0, 0, 0, 0, 0, 0, 0, 0, 1, 2]), Some([8, 1, 1]));
        assert_eq!(sizes(&[0, 1, 2, 2, 2, 2, 2, 2, 2, 2]), Some([1, 1, 8]));
        assert_eq!(sizes(&[0, 0, 0, 0, 0, 1]), Some([4, 1, 1]));
        assert_eq!(sizes(&[7, 7]), None);
    }
}
