use burn_scatter_core::{Attention, Score};

use super::terms::sum_of_nodes;
use super::{Attend, AttendGradient, Attended, Graph};
use crate::primitives::define::prelude::*;

primitive! {
    /// [`Attend`] with a backward pass, for GAT. Unlike `Attention` it computes its own key and query, which are each
    /// head's dot products of rows with a vector of `[1, heads, width]`. No tensor is empty.
    ///
    /// As one primitive it can put Burn's element-wise operations side by side, where a GPU fuses them.
    pub struct Gat {
        settings { slope: f64, dropout: f64 }
        inputs {
            sent: Float,
            received: Float,
            sender_vector: Float,
            receiver_vector: Float,
            key: Option<Index>,
            graph: Graph
        }
        output { Float }
    }
}

impl<B: Execute> Gat<B> {
    fn attend(self) -> Attend<B> {
        let ([_, heads, width], receivers) = (self.sent.shape().dims(), self.received.shape()[0]);
        let products =
            [B::float_mul(self.sent.clone(), self.sender_vector), B::float_mul(self.received, self.receiver_vector)];
        let [key, query] = products.map(|products| B::float_sum_dim(products, 2));
        let attention = Attention {
            score: Score::Additive(self.slope),
            dropout: self.dropout,
            heads,
            widths: [1, width, 0],
            query,
            key,
            value: self.sent,
            vector: None,
            edge: None,
            edge_query: None,
        };
        Attend { attention, key: self.key, graph: self.graph.by_receiver(receivers) }
    }
}

impl Primitive for Gat {
    fn outputs(op: &Gat<Shapes>) -> Meta {
        op.received.clone()
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Gat<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let mut node = Node::<B, C>::new();
        let [sent, received, sender_vector, receiver_vector] =
            [&op.sent, &op.received, &op.sender_vector, &op.receiver_vector].map(|input| node.parent(input, true));
        let attend = op.inner().attend();
        node.finish(attend.clone().run().values, move |upstream, pass| {
            let Attend { attention, key, graph } = attend;
            let (graph, upstream) =
                (graph.by_sender(attention.key.shape()[0]), Attended { values: upstream, shared_edge: None });
            let of = AttendGradient::<B> { of_edge: false, attention, key, upstream, graph }.run();
            let times = |gradient: &FloatTensor<B>, input| B::float_mul(pass.take(input), gradient.clone());
            let of_vectors = [(sender_vector, times(&of.key, sent)), (receiver_vector, times(&of.query, received))];
            pass.give(sent, || B::float_add(of.value, times(&of.key, sender_vector)));
            pass.give(received, || times(&of.query, receiver_vector));
            for (vector, products) in of_vectors {
                let [_, heads, width] = products.shape().dims();
                pass.give(vector, || reshape::<B, 3>(sum_of_nodes::<B>(products), [1, heads, width]));
            }
        })
    }
}

impl Steps for Gat {
    fn steps<B: Execute>(op: Gat<B>) -> FloatTensor<B> {
        op.attend().run().values
    }
}
