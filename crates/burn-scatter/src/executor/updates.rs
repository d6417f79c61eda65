//! Typed calls to the primitives that update state in place.

use burn::backend::TensorMetadata;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn_scatter_cpu::{Descent, Moments};

use super::{Execute, Inputs, Note, Op, Primitives};
use crate::Reduce;
use crate::ops::Values::{Float, Int};
use crate::ops::{Formula, Grouping, Scatter, Span, Values, wide_dtype};

impl<B: Execute> Primitives<B> {
    /// Sums the rows that share one of `count` slots, with no rounding to a half type. Returns a
    /// row for each slot that has any, and the list of those slots.
    pub fn sum_touched(rows: Values<B>, slots: IntTensor<B>, dim: usize, count: usize) -> (Values<B>, Values<B>) {
        let compacted = B::execute(&Op::Compact { count }, Inputs(vec![Some(Int(slots))]));
        let [ranks, order, offsets, touched] =
            Inputs(compacted.into_iter().map(Some).collect()).required().map(Values::int);
        let scatter = Scatter::new(Span::along(dim), touched.shape()[0], Reduce::Sum);
        let grouping = Grouping::sorted(ranks, order, offsets);
        let rows = match rows {
            Float(rows) => Float(Self::widen(rows)),
            integers => integers,
        };
        (Self::reduce(rows, grouping, None, scatter, Note::None).0, Int(touched))
    }

    /// Casts a half type to f32.
    pub fn widen(x: FloatTensor<B>) -> FloatTensor<B> {
        let wide = wide_dtype(x.dtype());
        if wide == x.dtype() { x } else { B::float_cast(x, wide.into()) }
    }

    /// The factor is a tensor, or else the constant. `touched` lists slots along its dim.
    pub fn accumulate(
        formula: Formula,
        state: Values<B>,
        update: Option<Values<B>>,
        (factor, constant): (Option<Values<B>>, f64),
        touched: Option<(Values<B>, usize)>,
    ) -> Values<B> {
        let (touched, dim) = touched.unzip();
        Self::run(Op::Accumulate { formula, constant, dim: dim.unwrap_or(0) }, [state], [update, factor, touched]).0
    }

    pub fn descend(
        descent: Descent,
        parameter: FloatTensor<B>,
        gradient: Values<B>,
        moments: Moments<Values<B>>,
        touched: Option<Values<B>>,
    ) -> (FloatTensor<B>, Moments<Values<B>>) {
        let Moments { second, first, peak } = moments;
        let present = Moments { second: (), first: first.as_ref().map(drop), peak: peak.as_ref().map(drop) };
        let inputs = vec![Some(Float(parameter)), Some(gradient), Some(second), first, peak, touched];
        let mut outputs = B::execute(&Op::Descend(descent), Inputs(inputs)).into_iter();
        let mut next = |()| outputs.next().expect("every tensor comes back");
        (next(()).float(), present.map(next))
    }
}
