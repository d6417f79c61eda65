//! The labels and the splits of an archive.

use super::Reader;
use super::archive::Checked;
use crate::labels::without_marks;
use crate::{LabelKind, Labels, Split};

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

impl Reader {
    /// A target for each column, named by its number.
    pub(super) fn labels(&mut self, nodes: usize, kind: LabelKind) -> Checked<Labels> {
        let label = |value: f64| (!(value as f32).is_infinite()).then_some(Some(value).filter(|it| !it.is_nan()));
        let array = self.archive.array(self.archive.require(&LABELS)?, "finite 32-bit numbers", label)?;
        array.expect(array.shape[0] == nodes && array.shape[1] > 0, &format!("[{nodes}] or [{nodes}, targets]"))?;
        let (mut columns, mut marked) = (Vec::new(), 0);
        for column in 0..array.shape[1] {
            let mut values: Vec<_> = (0..nodes).map(|node| array.at(node, column)).collect();
            without_marks(&mut values, kind);
            for (node, value) in values.iter_mut().enumerate() {
                let is_kept = self.options.as_for_early_checkpoint && array.at(node, column) == Some(-100.0);
                *value = value.or(is_kept.then_some(-100.0));
                marked += usize::from(*value != array.at(node, column));
            }
            columns.push(((column + 1).to_string(), Labels::of_numbers(values.into_iter(), kind)));
        }
        self.notes.extend((marked > 0).then(|| format!("{marked} labels are -1 or -100, which means none")));
        Ok(Labels::of_columns(columns))
    }

    /// From masks or from lists of nodes. Only those for training are needed.
    pub(super) fn splits(&mut self, labels: &[Option<u32>]) -> Checked<Vec<Split>> {
        let (nodes, mut parts) = (labels.len(), Vec::new());
        let are_masks = self.archive.find(MASKS[0]).is_some();
        if !are_masks && (self.archive.find(LISTS[0]).is_none() || self.options.as_for_early_checkpoint) {
            return Ok(Vec::new());
        }
        for name in if are_masks { MASKS } else { LISTS }.map(|names| self.archive.find(names)) {
            parts.push(match name {
                Some(name) if are_masks => {
                    let truth = |value| (value == 0.0 || value == 1.0).then_some(value == 1.0);
                    let masks = self
                        .archive
                        .array(name, "0 and 1", truth)?
                        .with_columns(nodes, &format!("[splits, {nodes}]"))?;
                    // PyTorch Geometric's WikiCS has one test for all of its splits.
                    let fits =
                        |train: &Vec<_>| masks.shape[0] == train.len() || (masks.shape[0] == 1 && parts.len() == 2);
                    masks.expect(parts.first().is_none_or(fits), "that of `train_masks`")?;
                    let set = |at| (0..).zip(masks.row(at)).filter(|&(_, is_set)| is_set).map(|it| it.0).collect();
                    (0..masks.shape[0]).map(set).collect()
                }
                Some(name) => {
                    let lists = self.archive.ids(name, "nodes", nodes)?;
                    lists.expect(lists.shape[0] == 1 || lists.shape[1] == 1, "one list")?;
                    vec![lists.into_rows()]
                }
                None => vec![Vec::new()],
            });
        }
        let split = |at: usize| Split::given([0, 1, 2].map(|part| parts[part][at % parts[part].len()].clone()), labels);
        Ok((0..parts[0].len()).map(split).collect::<Result<_, _>>()?)
    }
}
