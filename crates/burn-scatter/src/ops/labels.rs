use burn::backend::tensor::{FloatTensor, IntTensor};

use crate::primitives::{CrossEntropy, Execute, SelectFromRows, UpdateInRows};

/// Operations on one labelled element in each row. A label is a class, or −1 for a row that is masked.
pub trait LabelOps: Execute {
    /// Subtracts 1 from each row's labelled element.
    fn update_scalar_in_rows(x: FloatTensor<Self>, labels: IntTensor<Self>) -> FloatTensor<Self> {
        UpdateInRows::<Self> { x, labels }.run()
    }

    /// Each row's labelled element.
    fn select_scalar_from_rows(x: FloatTensor<Self>, labels: IntTensor<Self>) -> FloatTensor<Self> {
        SelectFromRows::<Self> { x, labels }.run()
    }

    /// The mean cross-entropy of the rows that are not masked, as a tensor of one element.
    fn sparse_cross_entropy(logits: FloatTensor<Self>, labels: IntTensor<Self>) -> FloatTensor<Self> {
        CrossEntropy::<Self> { logits, labels }.run()
    }
}

impl<B: Execute> LabelOps for B {}
