//! Measures of ranked lists.

use std::collections::HashSet;

use crate::Error;
use crate::error::ensure;
use crate::links::check_scores;

/// Ranking metrics for the first `k` items of one query's list. Average each metric over the queries that have relevant
/// items.
///
/// ```
/// let ranking = burn_scatter_data::Ranking::of(&[7, 3, 9, 4], &[3, 5], 4)?;
/// assert_eq!((ranking.precision, ranking.recall, ranking.average_precision), (0.25, 0.5, 0.25));
/// # Ok::<(), burn_scatter_data::Error>(())
/// ```
#[non_exhaustive]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ranking {
    /// The fraction of the first `k` places that have a relevant item.
    pub precision: f64,
    /// The fraction of the relevant items that are in the first `k` places.
    pub recall: f64,
    /// The sum of `1 / log₂(place + 1)` over the places with a relevant item, divided by its largest possible value.
    pub ndcg: f64,
    /// The sum of the precision at each place with a relevant item, divided by the smaller of `k` and the number of
    /// relevant items.
    pub average_precision: f64,
}

impl Ranking {
    /// Scores a list that has the best item first. Places past its end count as misses.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] if `k` is 0, no item is relevant, or one of the first `k` is listed twice.
    pub fn of(listed: &[u32], relevant: &[u32], k: usize) -> Result<Self, Error> {
        const OPERATION: &str = "Ranking::of";
        let (listed, relevant) = (&listed[..k.min(listed.len())], HashSet::<_>::from_iter(relevant));
        ensure(OPERATION, k > 0, || "`k` is 0; expected at least 1".into())?;
        ensure(OPERATION, !relevant.is_empty(), || "`relevant` is empty".into())?;
        ensure(OPERATION, HashSet::<_>::from_iter(listed).len() == listed.len(), || {
            "`listed` has an item twice".into()
        })?;
        let places: Vec<_> =
            (1usize..).zip(listed).filter(|(_, item)| relevant.contains(item)).map(|it| it.0).collect();
        let (gain, most) = (|place: usize| (place as f64 + 1.0).log2().recip(), relevant.len().min(k));
        // An empty sum of floats is −0.
        let sum = |terms: &mut dyn Iterator<Item = f64>| terms.fold(0.0, |sum, term| sum + term);
        Ok(Self {
            precision: places.len() as f64 / k as f64,
            recall: places.len() as f64 / relevant.len() as f64,
            ndcg: sum(&mut places.iter().copied().map(gain)) / sum(&mut (1..=most).map(gain)),
            average_precision: sum(&mut (1..).zip(&places).map(|(hits, &place)| f64::from(hits) / place as f64))
                / most as f64,
        })
    }
}

/// The area under the precision-recall curve, as in scikit-learn's `average_precision_score`.
///
/// It is the mean, over the positives, of the precision among all scores that are at least as high.
///
/// # Errors
///
/// [`Error::Argument`] if either list is empty, or holds NaN.
pub fn average_precision(positives: &[f32], negatives: &[f32]) -> Result<f64, Error> {
    check_scores("average_precision", "positives", positives)?;
    check_scores("average_precision", "negatives", negatives)?;
    let [positives, negatives] = [positives, negatives].map(|scores| {
        let mut scores = scores.to_vec();
        scores.sort_unstable_by(f32::total_cmp);
        scores
    });
    let at_least = |scores: &[f32], own: f32| (scores.len() - scores.partition_point(|&score| score < own)) as f64;
    let precision = |&own: &f32| at_least(&positives, own) / (at_least(&positives, own) + at_least(&negatives, own));
    Ok(positives.iter().map(precision).sum::<f64>() / positives.len() as f64)
}
