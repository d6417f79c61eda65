//! The labels and the splits of an archive.

use super::archive::{Archive, Checked};
use crate::{LabelKind, Labels, ReadOptions, Split};

pub(super) const LABELS: [&str; 5] = ["node_labels", "y", "labels", "node_label", "label"];

/// For training, validation and the test.
const MASKS: [&[&str]; 3] = [
    &["train_masks", "train_mask"],
    &["val_masks", "val_mask", "valid_masks", "valid_mask"],
    &["test_masks", "test_mask"],
];
const LISTS: [&[&str]; 3] = [
    &["train_idx", "idx_train", "train_index"],
    &["val_idx", "valid_idx", "idx_val", "val_index", "valid_index"],
    &["test_idx", "idx_test", "test_index"],
];

/// A target for each column, named by its number.
pub(super) fn labels(
    archive: &mut Archive,
    nodes: usize,
    kind: LabelKind,
    options: ReadOptions,
    notes: &mut Vec<String>,
) -> Checked<Labels> {
    let label = |value: f64| (!(value as f32).is_infinite()).then_some(Some(value).filter(|it| !it.is_nan()));
    let array = archive.array(archive.require(&LABELS)?, "finite 32-bit numbers", label)?;
    array.expect(array.shape[0] == nodes && array.shape[1] > 0, &format!("[{nodes}] or [{nodes}, targets]"))?;
    let (mut columns, mut marked) = (Vec::new(), 0);
    for column in 0..array.shape[1] {
        let mut values: Vec<_> = (0..nodes).map(|node| array.at(node, column)).collect();
        // PyTorch marks a missing class with -100, and PyTorch Geometric with -1.
        let marks = [(-100.0, !options.as_for_early_checkpoint), (-1.0, values.contains(&Some(0.0)))];
        let is_mark = |value: &mut f64| kind == LabelKind::Classes && marks.contains(&(*value, true));
        marked += values.iter_mut().filter_map(|value| value.take_if(is_mark)).count();
        columns.push(((column + 1).to_string(), Labels::of_numbers(values.into_iter(), kind)));
    }
    notes.extend((marked > 0).then(|| format!("{marked} labels are -1 or -100, which means unlabelled")));
    Ok(Labels::of_columns(columns))
}

/// From masks or from lists of nodes. Only those for training are needed.
pub(super) fn splits(archive: &mut Archive, labels: &[Option<u32>], options: ReadOptions) -> Checked<Vec<Split>> {
    let (nodes, mut parts) = (labels.len(), Vec::new());
    let are_masks = archive.find(MASKS[0]).is_some();
    if !are_masks && (archive.find(LISTS[0]).is_none() || options.as_for_early_checkpoint) {
        return Ok(Vec::new());
    }
    for name in if are_masks { MASKS } else { LISTS }.map(|names| archive.find(names)) {
        parts.push(match name {
            Some(name) if are_masks => {
                let truth = |value| (value == 0.0 || value == 1.0).then_some(value == 1.0);
                let masks =
                    archive.array(name, "0 and 1", truth)?.with_columns(nodes, &format!("[splits, {nodes}]"))?;
                // PyTorch Geometric's WikiCS has one test for all of its splits.
                let fits = |train: &Vec<_>| masks.shape[0] == train.len() || (masks.shape[0] == 1 && parts.len() == 2);
                masks.expect(parts.first().is_none_or(fits), "the shape of `train_masks`")?;
                let set = |at| (0..).zip(masks.row(at)).filter(|&(_, is_set)| is_set).map(|it| it.0).collect();
                (0..masks.shape[0]).map(set).collect()
            }
            Some(name) => {
                let lists = archive.ids(name, "nodes", nodes)?;
                lists.expect(lists.shape[0] == 1 || lists.shape[1] == 1, "one list")?;
                vec![lists.into_rows()]
            }
            None => vec![Vec::new()],
        });
    }
    let split = |at: usize| Split::given([0, 1, 2].map(|part| parts[part][at % parts[part].len()].clone()), labels);
    Ok((0..parts[0].len()).map(split).collect::<Result<_, _>>()?)
}
