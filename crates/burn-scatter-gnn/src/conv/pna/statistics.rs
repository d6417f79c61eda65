//! What PNA measures of a node's messages, and how it scales that by the node's degree.

use burn::config::Config;
use burn::tensor::Tensor;
use burn_scatter::elementary::ln_1p;
use burn_scatter::{Edges, Reduce, Result};

use crate::messages::{aggregate, propagate};

/// A variance of at most this has no deviation, as in PyTorch Geometric.
const LEAST_VARIANCE: f64 = 1e-5;

/// A statistic of each column of a node's messages. It is 0 for a node without messages.
#[derive(Config, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PnaAggregator {
    /// Their sum.
    Sum,
    /// Their mean.
    Mean,
    /// Their minimum.
    Min,
    /// Their maximum.
    Max,
    /// Their variance, without Bessel's correction.
    Var,
    /// Their standard deviation, or 0 where the variance is at most 1e-5.
    Std,
}

/// A factor that depends on a node's degree `d`. The averages are over the training graphs.
#[derive(Config, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PnaScaler {
    /// 1.
    Identity,
    /// `ln(d + 1)` divided by its average.
    Amplification,
    /// The inverse of [`Amplification`](Self::Amplification).
    Attenuation,
    /// `d` divided by its average.
    Linear,
    /// The inverse of [`Linear`](Self::Linear).
    InverseLinear,
}

impl PnaAggregator {
    pub(super) fn reduce(self) -> Option<Reduce> {
        match self {
            Self::Sum => Some(Reduce::Sum),
            Self::Mean => Some(Reduce::Mean),
            Self::Min => Some(Reduce::Min),
            Self::Max => Some(Reduce::Max),
            Self::Var | Self::Std => None,
        }
    }

    /// Of a row for each edge.
    pub(super) fn of_edges(self, messages: Tensor<2>, edges: &Edges) -> Result<Tensor<2>> {
        match self.reduce() {
            Some(reduce) => aggregate(edges, messages, None, reduce),
            None => edges.receivers().var(messages, 0, 0).map(|variances| self.of_variances(variances)),
        }
    }

    /// Of the senders' rows.
    pub(super) fn of_senders(self, rows: Tensor<2>, edges: &Edges) -> Result<Tensor<2>> {
        match self.reduce() {
            Some(reduce) => propagate(edges, rows, None, reduce),
            None => edges.propagate_var(rows).map(|variances| self.of_variances(variances)),
        }
    }

    /// The root is written as its tangent. That keeps one tensor, and Burn's own gradient is slow, and wrong in
    /// f64 on wgpu.
    fn of_variances(self, variances: Tensor<2>) -> Tensor<2> {
        if self == Self::Var {
            return variances;
        }
        let constants = variances.clone().without_autodiff();
        let is_small = constants.clone().lower_equal_scalar(LEAST_VARIANCE);
        let slopes = (constants.clone().sqrt().recip() * 0.5).mask_fill(is_small, 0.0);
        (variances + constants) * slopes
    }
}

impl PnaScaler {
    /// For degrees of at least 1, and the averages of the degrees and of their logarithms.
    pub(super) fn factors(self, degrees: Tensor<2>, [linear, log]: [Tensor<2>; 2]) -> Result<Tensor<2>> {
        Ok(match self {
            Self::Identity => degrees.ones_like(),
            Self::Amplification => ln_1p(degrees)? / log,
            Self::Attenuation => log / ln_1p(degrees)?,
            Self::Linear => degrees / linear,
            Self::InverseLinear => linear / degrees,
        })
    }
}
