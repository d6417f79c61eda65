use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::sealed::Sealed;
use crate::primitives::{CrossEntropy, Execute, NormalizeLabels, SelectFromRows, UpdateInRows};

/// Operations on one labelled element in each row.
pub trait LabelOps: Backend + Sealed {
    /// Turns labels of any integer type into those that the other methods take: a
    /// class, −1 for a masked label, and −2 for anything else.
    fn normalize_labels(labels: IntTensor<Self>, classes: usize) -> IntTensor<Self>;

    /// Subtracts 1 from each row's labelled element.
    fn update_scalar_in_rows(x: FloatTensor<Self>, labels: IntTensor<Self>) -> FloatTensor<Self>;

    /// Each row's labelled element.
    fn select_scalar_from_rows(x: FloatTensor<Self>, labels: IntTensor<Self>) -> FloatTensor<Self>;

    /// The mean cross-entropy of the rows that are not masked, as a tensor of one element.
    fn sparse_cross_entropy(logits: FloatTensor<Self>, labels: IntTensor<Self>) -> FloatTensor<Self>;
}

impl<B: Execute> LabelOps for B {
    fn normalize_labels(labels: IntTensor<B>, classes: usize) -> IntTensor<B> {
        NormalizeLabels::<B> { classes, labels }.run()
    }

    fn update_scalar_in_rows(x: FloatTensor<B>, labels: IntTensor<B>) -> FloatTensor<B> {
        UpdateInRows::<B> { x, labels }.run()
    }

    fn select_scalar_from_rows(x: FloatTensor<B>, labels: IntTensor<B>) -> FloatTensor<B> {
        SelectFromRows::<B> { x, labels }.run()
    }

    fn sparse_cross_entropy(logits: FloatTensor<B>, labels: IntTensor<B>) -> FloatTensor<B> {
        CrossEntropy::<B> { logits, labels }.run()
    }
}
