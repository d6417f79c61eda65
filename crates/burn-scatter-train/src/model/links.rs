//! From the embeddings of two nodes to the logit of an edge between them.

use burn::tensor::{Device, Tensor};
use burn_scatter::{Edges, Result};

/// A row for each node as a sender and one as a receiver, whose dot product is the logit.
pub struct LinkEnds {
    pub senders: Tensor<2>,
    pub receivers: Tensor<2>,
}

impl LinkEnds {
    pub fn edges(pairs: &[[u32; 2]], nodes: usize, device: &Device) -> Result<Edges> {
        let end = |at: usize| Tensor::from_data(Vec::from_iter(pairs.iter().map(|pair| pair[at])).as_slice(), device);
        Edges::new(end(0), end(1), nodes)
    }

    /// A column with the logit of each pair.
    pub fn along(self, pairs: &Edges) -> Result<Tensor<2>> {
        Ok(pairs.edge_dot::<2, 1>(self.senders, self.receivers)?.unsqueeze_dim(1))
    }

    /// From the embeddings of the senders of some pairs, and below them those of their receivers, to a column of logits.
    pub fn logits(embeddings: Tensor<2>, is_directed: bool) -> Tensor<2> {
        let (pairs, Self { senders, receivers }) = (embeddings.dims()[0] / 2, Self::new(embeddings, is_directed));
        (senders.narrow(0, 0, pairs) * receivers.narrow(0, pairs, pairs)).sum_dim(1)
    }

    /// The logit is `b + b′ − ‖p − p′‖² / 2` for embeddings `[p, b]` and `[p′, b′]`: near nodes link, and so do
    /// popular ones. For directed edges, one half of an embedding sends and the other receives.
    pub fn new(embeddings: Tensor<2>, is_directed: bool) -> Self {
        let width = embeddings.dims()[1] / if is_directed { 2 } else { 1 };
        let end = |start| {
            let place = embeddings.clone().narrow(1, start, width - 1);
            let own =
                embeddings.clone().narrow(1, start + width - 1, 1) - (place.clone() * place.clone()).sum_dim(1) / 2.0;
            let ones = Tensor::ones(own.shape(), &own.device());
            (place, own, ones)
        };
        let sending = end(0);
        let ((place, own, ones), receiving) = (sending.clone(), if is_directed { end(width) } else { sending });
        Self {
            senders: Tensor::cat(vec![place, own, ones], 1),
            receivers: Tensor::cat(vec![receiving.0, receiving.2, receiving.1], 1),
        }
    }
}
