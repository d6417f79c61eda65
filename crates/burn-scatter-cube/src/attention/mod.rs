//! Attention along edges, or [within] segments, and its gradient, in f32 or f64. No tensor may be empty.
//!
//! Along edges, a [team](crate::team) of threads computes each score once, so a hub's scores are shared out like any others. The
//! threads of a head then read it while they sum the messages. The backward pass gets the scores and the gradients of the
//! weights from one visit of the edges, and then visits each receiver, each sender and, for edge rows, each edge.
//!
//! The scores are stored in a tensor of edges × heads. The backward pass computes the softmax and its gradient in one
//! pass over the scores and the weights' gradients.

mod by_edge;
mod by_node;
mod messages;
mod operands;
mod scores;
mod within;

pub use within::Within;

use burn_scatter_core::Geometry;

use crate::dropout::dropout;
use crate::prelude::*;
use crate::softmax::softmax_with_gradient;
use crate::team::WIDEST_SUMMED;
use crate::tree::Csr;
use crate::tuning::TURNS;
use operands::{Attention, Operands};

/// Whether a thread's loops over the heads, and over its share of one, stay within every adapter's limit.
pub fn can_attend(heads: usize, widths: [usize; 3]) -> bool {
    heads <= TURNS && widths.iter().sum::<usize>() <= WIDEST_SUMMED
}

/// Fills an output for each of the attention's messages. `receivers` has that of each edge.
pub fn attend(
    attention: Attention,
    key: Option<&CubeTensor>,
    (incoming, receivers): (Csr, &CubeTensor),
    out: &CubeTensor,
    second_out: Option<&CubeTensor>,
) {
    let operands = Operands::new(attention, key, [None, None]);
    let scores = numbers(out, len(receivers) * attention.heads);
    scores::measure(&operands, (incoming, receivers), &scores, None);
    messages::sum(&operands, incoming, &scores, out, second_out);
}

/// What [`attend_backward`] fills, as the core crate's `AttentionBackward` names it. `table` may be empty.
#[allow(missing_docs)]
pub struct AttentionGradients<'a> {
    pub query: &'a CubeTensor,
    pub table: &'a CubeTensor,
    pub key: &'a CubeTensor,
    pub value: &'a CubeTensor,
    pub edge: Option<&'a CubeTensor>,
}

/// The gradient of [`attend`]. The edges come by receiver, by sender, and as their senders and receivers.
pub fn attend_backward(
    attention: Attention,
    key: Option<&CubeTensor>,
    upstream: [Option<&CubeTensor>; 2],
    (incoming, outgoing, ends): (Csr, Csr, [&CubeTensor; 2]),
    out: AttentionGradients,
) {
    let operands = Operands::new(attention, key, upstream);
    let geometry = Geometry { planes: 1, rows: len(ends[0]), slots: len(incoming.offsets) - 1, width: attention.heads };
    let [scores, products, mut weights, slopes] = [(); 4].map(|()| numbers(out.query, geometry.rows * geometry.width));
    scores::measure(&operands, (incoming, ends[1]), &scores, Some(&products));
    softmax_with_gradient(geometry, [&scores, &products], incoming, [&weights, &slopes]);
    if let Some(key) = key {
        dropout(&weights, key, attention.dropout, &scores);
        weights = scores;
    }
    let factors = View::group([Some(&slopes), Some(&weights)], &slopes, 1, 3);
    by_node::sum(&operands, &factors, (false, incoming), [out.query, out.table]);
    by_node::sum(&operands, &factors, (true, outgoing), [out.key, out.value]);
    if let Some(out) = out.edge {
        by_edge::list(&operands, &factors, ends, out);
    }
}
