use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::Values::{Float, Int};
use super::sealed::Sealed;
use crate::executor::{Execute, Op, Primitives};

super::extension! {
    /// Operations on one labelled element in each row.
    pub trait LabelOps: Backend + Sealed {
        /// Turns labels of any integer type into the i32 ones that the other methods take: a
        /// class, −1 for a masked label, and −2 for anything else.
        fn normalize_labels(labels: IntTensor<Self>, classes: usize) -> IntTensor<Self>;

        /// Subtracts 1 from each row's labelled element.
        fn update_scalar_in_rows(x: FloatTensor<Self>, labels: IntTensor<Self>) -> FloatTensor<Self>;

        /// Each row's labelled element.
        fn select_scalar_from_rows(x: FloatTensor<Self>, labels: IntTensor<Self>) -> FloatTensor<Self>;
    }
}

impl<B: Execute> LabelOps for B {
    fn normalize_labels(labels: IntTensor<B>, classes: usize) -> IntTensor<B> {
        Primitives::<B>::single(Op::NormalizeLabels { classes }, [Int(labels)]).int()
    }

    fn update_scalar_in_rows(x: FloatTensor<B>, labels: IntTensor<B>) -> FloatTensor<B> {
        Primitives::<B>::single(Op::UpdateInRows, [Float(x), Int(labels)]).float()
    }

    fn select_scalar_from_rows(x: FloatTensor<B>, labels: IntTensor<B>) -> FloatTensor<B> {
        Primitives::<B>::single(Op::SelectFromRows, [Float(x), Int(labels)]).float()
    }
}
