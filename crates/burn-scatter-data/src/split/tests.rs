use super::*;

/// Classes of these sizes, and one unlabelled item.
fn labels(sizes: &[usize]) -> Vec<Option<u32>> {
    (0..).zip(sizes).flat_map(|(class, &size)| vec![Some(class); size]).chain([None]).collect()
}

fn count(items: &[u32], labels: &[Option<u32>], class: u32) -> usize {
    items.iter().filter(|&&item| labels[item as usize] == Some(class)).count()
}

#[track_caller]
fn assert_partition(parts: &[&[u32]], items: u32) {
    assert!(parts.iter().all(|part| part.is_sorted()));
    let mut all = parts.concat();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..items));
}

#[test]
fn each_class_is_split_in_proportion_and_trains() {
    let labels = labels(&[100, 13, 3, 2, 1]);
    let split = Split::stratified(&labels, 1);
    let parts = [&split.train[..], &split.validation, &split.test];
    let sizes = [0, 1, 2, 3, 4].map(|class| parts.map(|part| count(part, &labels, class)));
    assert_eq!(sizes, [[60, 20, 20], [7, 3, 3], [1, 1, 1], [2, 0, 0], [1, 0, 0]]);
    assert_partition(&parts, 119);
    assert_ne!(split, Split::stratified(&labels, 2));
}

#[test]
fn folds_are_balanced_and_keep_their_parts_apart() {
    let labels = labels(&[63, 125]);
    let folds = Split::folds(&labels, 10, 0).unwrap();
    assert_partition(&Vec::from_iter(folds.iter().map(|fold| &fold.test[..])), 188);
    for Split { train, validation, test } in &folds {
        assert_partition(&[train, validation, test], 188);
        assert!(matches!((test.len(), count(test, &labels, 0), count(test, &labels, 1)), (18..=19, 6..=7, 12..=13)));
        assert!(matches!((validation.len(), count(validation, &labels, 0)), (17, 5..=6)));
    }
    assert_ne!(folds, Split::folds(&labels, 10, 1).unwrap());
}

#[test]
fn folds_have_no_empty_part_or_are_refused() {
    for items in 0..14 {
        for folds in (0..16).chain([usize::MAX]) {
            let possible = items >= 3 && (2..=items).contains(&folds) && (items, folds) != (3, 2);
            let outcome = Split::folds(&labels(&[items]), folds, 0);
            assert_eq!(outcome.is_ok(), possible, "{items} items, {folds} folds");
            for split in outcome.unwrap_or_default() {
                assert!(![split.train, split.validation, split.test].iter().any(Vec::is_empty));
            }
        }
    }
}

/// Users reproduce results by seed, so these values must never change.
#[test]
fn a_seed_always_gives_the_same_sets() {
    let labels = labels(&[10, 5]);
    let split = Split::stratified(&labels, 7);
    assert_eq!((split.validation, split.test), (vec![5, 9, 14], vec![1, 8, 12]));
    let fold = Split::folds(&labels, 3, 7).unwrap().remove(0);
    assert_eq!((fold.validation, fold.test), (vec![6], vec![3, 7, 8, 9, 11]));
}
