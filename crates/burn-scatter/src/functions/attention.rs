//! Attention over the edges that reach each node.

use burn::backend::{Dispatch, DispatchTensor, TensorMetadata};
use burn::tensor::{Tensor, TensorData};
use burn_scatter_core::{self as core, Score};

use super::call::{Call, reshaped};
use super::dropout::{DropoutModule, check_probability};
use super::messages::check_finite;
use crate::primitives::{self, Gat, Linear};
use crate::{Edges, Reduce, Result};

/// The scoring function and options of [`Edges::attend`].
///
/// Below, `edge` is the edge's own row of features, or 0 if none is given. `H` counts heads, and `K` is the width of a
/// key. At 0, the derivative of the leaky ReLU is its slope.
///
/// | | score of an edge from `s` to `r`, for each head | message |
/// |---|---|---|
/// | [`dot`](Self::dot) | `scale · ⟨query[r], key[s] + edge⟩` | `value[s] + edge` |
/// | [`additive`](Self::additive) | `⟨vector, leaky_relu(key[s] + query[r] + edge)⟩` | `value[s]` |
/// | [`gat`](Self::gat) | `leaky_relu(key[s] + query[r] + edge)`, for keys of one column | `value[s]` |
#[derive(Clone, Debug)]
pub struct Attention {
    score: Score,
    vector: Option<Tensor<2>>,
    edge: Option<EdgeRows>,
    dropout: f64,
    /// Whether a module has said if the model is training, so that the weights need not.
    knows_mode: bool,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a call has one")]
enum EdgeRows {
    Given(Tensor<3>),
    Mapped { features: Tensor<2>, weight: Tensor<2> },
}

impl Attention {
    /// Scaled dot-product attention, as in a transformer. The scale is usually `1 / √K`.
    pub fn dot(scale: f64) -> Self {
        Self { score: Score::Dot(scale), vector: None, edge: None, dropout: 0.0, knows_mode: false }
    }

    /// Additive attention as in GATv2, with a `vector` of `[H, K]`. GATv2 passes the same tensor as key and value.
    pub fn additive(vector: Tensor<2>, negative_slope: f64) -> Self {
        Self { vector: Some(vector), ..Self::gat(negative_slope) }
    }

    /// Attention as in GAT, where a node's key and its query are each one number for each head.
    pub fn gat(negative_slope: f64) -> Self {
        Self { score: Score::Additive(negative_slope), ..Self::dot(1.0) }
    }

    /// Sets `edge` to these rows of `[E, H, K]`, listed in the order in which the edges were given.
    pub fn with_edge_rows(self, rows: Tensor<3>) -> Self {
        Self { edge: Some(EdgeRows::Given(rows)), ..self }
    }

    /// Sets `edge` to the product of `features`, `[E, C]`, and `weight`, `[C, H · K]`.
    ///
    /// With [`dot`](Self::dot) scores, that product is never computed. The weight is applied once for each receiver
    /// instead.
    pub fn with_edge_features(self, features: Tensor<2>, weight: Tensor<2>) -> Self {
        Self { edge: Some(EdgeRows::Mapped { features, weight }), ..self }
    }

    /// Applies [`dropout`](crate::dropout) to the attention weights in training, with the mask that `dropout` would
    /// draw for a tensor of `[E, H]`.
    ///
    /// It drops only if the `vector` or the edge features' `weight` has autodiff, so a `valid()` model never drops. If
    /// there is neither tensor, it drops if the inputs have autodiff.
    pub fn with_dropout(self, probability: f64) -> Self {
        Self { dropout: probability, knows_mode: false, ..self }
    }

    /// Applies dropout with the probability of a model's `Dropout` module, if that module is in training and any tensor
    /// in the call has autodiff. After `valid()` or `freeze()` it never drops, whatever the inputs are.
    pub fn with_dropout_of(self, dropout: &impl DropoutModule) -> Self {
        Self { dropout: dropout.probability(), knows_mode: true, ..self }
    }

    fn is_evaluated(&self) -> bool {
        let map = if let Some(EdgeRows::Mapped { weight, .. }) = &self.edge { Some(weight) } else { None };
        !self.knows_mode && self.vector.iter().chain(map).map(Tensor::is_autodiff).max() == Some(false)
    }
}

impl Edges {
    /// For each receiver and head, the sum of its messages, weighted by the softmax of their scores.
    ///
    /// `query` is `[receivers, H, K]`, `key` is `[senders, H, K]`, `value` is `[senders, H, F]`, and the result is
    /// `[receivers, H, F]`. A receiver with no edges, or whose scores are all −∞, gives zeros. The backward pass keeps
    /// only the inputs. Half types are computed from f32 copies.
    ///
    /// ```
    /// # use burn::tensor::{Device, Tensor};
    /// # use burn_scatter::prelude::*;
    /// # let device = Device::flex();
    /// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([1, 1], &device), 2)?;
    /// let (query, key) = (Tensor::ones([2, 1, 4], &device), Tensor::ones([2, 1, 4], &device));
    /// let value = Tensor::from_data([[[1.0]], [[2.0]]], &device);
    /// let out = edges.attend(query, key, value, Attention::dot(0.5))?;
    /// assert_eq!(out.try_into_vec_as::<f32>()?, [0.0, 1.5]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - Shapes, dtypes or devices that do not match. `F` must equal `K` if `edge` is added to the values.
    /// - A scale or slope that is not finite.
    /// - A dropout probability outside `0..=1`.
    pub fn attend(&self, query: Tensor<3>, key: Tensor<3>, value: Tensor<3>, options: Attention) -> Result<Tensor<3>> {
        let (mut call, is_evaluated) = (self.senders().call("attend"), options.is_evaluated());
        let Attention { score, vector, edge, dropout, .. } = options;
        let (senders, receivers) = (self.senders().num_slots(), self.receivers().num_slots());
        let ([_, heads, mut width], mut value_width) = (query.dims(), value.dims()[2]);
        match score {
            Score::Dot(scale) => {
                check_finite(&call, "scale", scale)?;
                value_width = if edge.is_some() { width } else { value_width };
            }
            Score::Additive(slope) => {
                check_finite(&call, "negative_slope", slope)?;
                width = if vector.is_some() { width } else { 1 };
            }
        }
        check_probability(&call, "dropout", dropout)?;
        let dropout = if is_evaluated { 0.0 } else { dropout };
        let mut attention = core::Attention {
            score,
            dropout,
            heads,
            widths: [width, value_width, 0],
            query: call.rows("query", query, [receivers, heads, width], "receiver")?,
            key: call.rows("key", key, [senders, heads, width], "sender")?,
            value: call.rows("value", value, [senders, heads, value_width], "sender")?,
            vector: vector.map(|vector| call.rows("vector", vector, [heads, width], "head")).transpose()?,
            edge: None,
            edge_query: None,
        };
        let edge_map = edge.map(|edge| edge.admit(&mut call, self.len(), &mut attention)).transpose()?.flatten();
        call.check_wide_output_fits(&[receivers, heads, value_width.max(attention.widths[2])])?;
        call.check_fits(&"the set of weights", &[self.len(), heads], attention.query.dtype().size())?;
        let (key, graph) = (dropout_key(&call, dropout), self.lists(call.has_autodiff(), true).into());
        Ok(call.narrowed(primitives::Attention::<Dispatch> { attention, edge_map, key, graph }.run()))
    }

    /// Attention with [`Attention::gat`] scores that also computes the keys and queries.
    ///
    /// `rows` contains the senders' `[senders, H, F]` and the receivers' `[receivers, H, F]`. `vectors` contains one
    /// `[H, F]` for each of the two. A key is the dot product of a sender's row with the first vector, and a query that
    /// of a receiver's row with the second. The senders' rows are the values.
    ///
    /// On a GPU this needs fewer kernel launches than separate products and [`attend`](Self::attend).
    ///
    /// # Errors
    ///
    /// The errors of [`attend`](Self::attend).
    pub fn attend_gat(
        &self,
        rows: [Tensor<3>; 2],
        vectors: [Tensor<2>; 2],
        slope: f64,
        dropout: &impl DropoutModule,
    ) -> Result<Tensor<3>> {
        let dropout = dropout.probability();
        let (mut call, [sent, received]) = (self.senders().call("attend_gat"), rows);
        let [_, heads, width] = sent.dims();
        check_finite(&call, "negative_slope", slope)?;
        check_probability(&call, "dropout", dropout)?;
        if self.is_empty() || heads * width == 0 {
            return self.propagate(sent, Reduce::Sum);
        }
        let sent = call.rows("rows", sent, [self.senders().num_slots(), heads, width], "sender")?;
        let received = call.rows("rows", received, [self.receivers().num_slots(), heads, width], "receiver")?;
        let [sender_vector, receiver_vector] =
            vectors.map(|vector| call.rows("vectors", vector.unsqueeze(), [1, heads, width], "head"));
        let (sender_vector, receiver_vector) = (sender_vector?, receiver_vector?);
        call.check_fits(&"the set of weights", &[self.len(), heads], sent.dtype().size())?;
        let (key, graph) = (dropout_key(&call, dropout), self.lists(call.has_autodiff(), true).into());
        Ok(call.narrowed(
            Gat::<Dispatch> { slope, dropout, sent, received, sender_vector, receiver_vector, key, graph }.run(),
        ))
    }
}

fn dropout_key(call: &Call, dropout: f64) -> Option<DispatchTensor> {
    (dropout > 0.0 && call.has_autodiff()).then(|| call.dropout_key())
}

impl EdgeRows {
    /// Sets the attention's `edge`, and returns its map if it has one.
    fn admit(
        self,
        call: &mut Call,
        edges: usize,
        attention: &mut core::Attention<DispatchTensor>,
    ) -> Result<Option<DispatchTensor>> {
        let (heads, width) = (attention.heads, attention.widths[0]);
        let (features, weight) = match self {
            Self::Mapped { features, weight } => (features, weight),
            Self::Given(rows) => {
                attention.edge = Some(call.rows("rows", rows, [edges, heads, width], "edge")?);
                return Ok(None);
            }
        };
        let (columns, is_tracked) = (features.dims()[1], features.is_tracked());
        let features = call.rows("features", features, [edges, columns], "edge")?;
        let weight = call.rows("weight", weight, [columns, heads * width], "column of `features`")?;
        // Burn's reshape panics on a GPU for no heads.
        if heads * width == 0 {
            return Ok(None);
        }
        let (edge, shape, map) = if matches!(attention.score, Score::Dot(_)) && columns > 0 {
            if is_tracked {
                let subject = "each head's gradient of `features`";
                call.check_fits(&subject, &[edges, heads, columns], weight.dtype().size())?;
            }
            attention.widths[2] = columns;
            (features, [edges, 1, columns], Some(block_diagonal(Tensor::from_dispatch(weight), heads).into_dispatch()))
        } else {
            call.check_fits(&"the product of `features` and `weight`", &[edges, heads, width], weight.dtype().size())?;
            (Linear::<Dispatch>::product(features, weight).run(), [edges, heads, width], None)
        };
        attention.edge = Some(reshaped::<2, 3, _>(Tensor::<2>::from_dispatch(edge), &shape).into_dispatch());
        Ok(map)
    }
}

/// From `[C, H · K]` to `[H · C, H · K]`, in which each head has rows of its own.
fn block_diagonal(weight: Tensor<2>, heads: usize) -> Tensor<2> {
    let [rows, columns] = weight.dims();
    let is_own = (0..heads * columns).map(|at| f32::from(at / columns == at % columns * heads / columns));
    let is_own = TensorData::new(is_own.collect(), [heads, 1, columns]);
    (Tensor::<3>::from_data(is_own, (&weight.device(), weight.dtype())) * weight.unsqueeze())
        .reshape([heads * rows, columns])
}
