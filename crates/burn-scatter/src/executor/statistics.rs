//! The forward passes of the statistics over slots.

use burn::backend::tensor::FloatTensor;
use burn::backend::{TensorMetadata, get_device_settings};
use burn_scatter_cpu::Curve;

use super::{Centres, Execute, Primitives, Slots};
use crate::Reduce;
use crate::ops::Statistic;

/// What a statistic learns of each slot on its way, and its backward pass needs.
#[derive(Clone, Debug)]
pub struct Summary<B: Execute> {
    pub slots: Slots<B>,
    /// The maximum, or for a variance the mean.
    pub centres: Centres<B>,
    /// The sum of the exponentials, or the count less the correction. Either is at least 1 in a
    /// slot that has a gradient, and otherwise 0.
    pub totals: FloatTensor<B>,
}

impl<B: Execute> Summary<B> {
    /// The totals, but 1 where they are 0.
    pub fn divisors(&self) -> FloatTensor<B> {
        B::float_clamp_min(self.totals.clone(), 1.0.into())
    }

    /// Divides a table by the totals, and gives 0 where they are 0.
    pub fn divide(&self, table: FloatTensor<B>) -> FloatTensor<B> {
        Self::zero_where_zero(B::float_div(table, self.divisors()), self.totals.clone())
    }

    pub fn zero_where_zero(values: FloatTensor<B>, judge: FloatTensor<B>) -> FloatTensor<B> {
        let bool_dtype = get_device_settings::<B>(&judge.device()).bool_dtype;
        B::float_mask_fill(values, B::float_equal_elem(judge, 0.0.into(), bool_dtype), 0.0.into())
    }
}

/// A statistic of any float type, with nothing kept for a backward pass.
pub fn statistic_of<B: Execute>(src: FloatTensor<B>, slots: Slots<B>, statistic: Statistic) -> FloatTensor<B> {
    if statistic == Statistic::Softmax
        && let Some(out) = slots.fused_softmax(&src)
    {
        return out;
    }
    let dtype = src.dtype();
    let (out, _) = summarize(Primitives::<B>::widen(src), slots, statistic);
    if out.dtype() == dtype { out } else { B::float_cast(out, dtype.into()) }
}

/// A statistic of f32 or f64.
pub fn summarize<B: Execute>(
    src: FloatTensor<B>,
    slots: Slots<B>,
    statistic: Statistic,
) -> (FloatTensor<B>, Summary<B>) {
    let empty = (statistic == Statistic::LogSumExp).then_some(f64::NEG_INFINITY);
    let maxima = Centres::at(slots.reduce(src.clone(), Reduce::Max, empty));
    let (centres, totals) = match statistic {
        // From one of the elements, equal values are at exactly 0, and distant ones lose no digits.
        Statistic::Variance(correction) | Statistic::StandardDeviation(correction) => {
            let (means, counts) = slots.centred_mean(src.clone(), maxima.clone());
            let correction = i32::try_from(correction).unwrap_or(i32::MAX);
            let freedom = B::int_clamp_min(B::int_sub_scalar(counts, correction.into()), 0.into());
            (maxima.shifted(means), B::int_into_float(freedom, src.dtype().into()))
        }
        _ => (maxima.clone(), slots.centred_sum(src.clone(), maxima, Curve::Exp)),
    };
    let summary = Summary { slots, centres: centres.clone(), totals };
    let (slots, logarithms) = (&summary.slots, || Primitives::<B>::logarithm(summary.divisors()));
    let out = match statistic {
        Statistic::Softmax => slots.centre(src, centres, Curve::Exp, Some(B::float_recip(summary.divisors()))),
        Statistic::LogSoftmax => slots.centre(src, centres.shifted(logarithms()), Curve::Identity, None),
        Statistic::LogSumExp => B::float_add(centres.rough, logarithms()),
        Statistic::Variance(_) => summary.divide(slots.centred_sum(src, centres, Curve::Square)),
        Statistic::StandardDeviation(_) => {
            B::float_sqrt(summary.divide(slots.centred_sum(src, centres, Curve::Square)))
        }
    };
    (out, summary)
}
