//! Messages that a network makes of an edge and its two ends.

use burn::config::Config;
use burn::module::Module;
use burn::tensor::Tensor;
use burn_scatter::Result;
use burn_scatter::dense::{Epilogue, add_linear, linear};

use super::convolve::{Call, Conv};
use crate::arguments::Argument;
use crate::messages::aggregate;
use crate::{Aggregation, EdgeList, Features, Network};

/// One part of the concatenated input to the network of a [`MessageConv`].
#[derive(Config, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MessageInput {
    /// The sender's features: PyTorch Geometric's `x_j`.
    Sender,
    /// The receiver's features: `x_i`.
    Receiver,
    /// The edge's own features.
    Edge,
}

/// The settings of a [`MessageConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct MessageConvConfig {
    /// The parts of the network's input, in order. The default is the sender, the receiver and the edge.
    #[config(default = "vec![MessageInput::Sender, MessageInput::Receiver, MessageInput::Edge]")]
    pub inputs: Vec<MessageInput>,
    /// How a node's messages are combined: by default, their sum.
    #[config(default = "Aggregation::Sum")]
    pub aggregation: Aggregation,
}

impl MessageConvConfig {
    /// Makes the layer around `network`, whose input is as wide as the `inputs` together.
    ///
    /// # Panics
    ///
    /// If there are no inputs.
    pub fn init<N: Network>(&self, network: N) -> MessageConv<N> {
        assert!(!self.inputs.is_empty(), "MessageConvConfig::init: `inputs` is empty; expected at least one");
        MessageConv { nn: network, inputs: self.inputs.clone(), aggregation: self.aggregation }
    }
}

/// A layer whose messages come from any network: `out[i] = aggregate(nn([x[j], x[i], e[j → i]]))`, over the edges from
/// `j` to `i`. It has no `forward`, so call it through [`Conv::convolve`].
///
/// By default, it is the edge block of MeshGraphNet (Pfaff et al., ICLR 2021). For the layer of PointNet++ (Qi et al.,
/// NeurIPS 2017), use only the sender and the edge as inputs, differences of positions as edge features, and the max as
/// the aggregation.
///
/// The network's [first linear layer](Network::first_linear) runs once for each node, so the concatenated input is
/// never stored. Its later layers run on every edge.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::{Edges, Reduce};
/// # use burn_scatter_gnn::{Conv, EdgeList, MessageConvConfig, MlpConfig};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let (nodes, rows) = (Tensor::<2>::ones([3, 8], &device), Tensor::<2>::ones([2, 4], &device));
/// let edges = EdgeList::new(edges).with_features(rows.clone())?;
/// let layer = MessageConvConfig::new().init(MlpConfig::new(vec![8 + 8 + 4, 16, 4]).init(&device));
/// assert_eq!(layer.convolve(nodes.clone().into(), None, &edges)?.dims(), [3, 4]);
///
/// // MeshGraphNet also adds each message to its edge.
/// let messages = layer.messages(nodes.into(), None, &edges)?;
/// let (sums, rows) = (layer.aggregate(messages.clone(), &edges)?, rows + messages);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct MessageConv<N> {
    /// The network.
    pub nn: N,
    #[module(skip)]
    inputs: Vec<MessageInput>,
    /// How a node's messages are combined.
    #[module(skip)]
    pub aggregation: Aggregation,
}

impl<N: Network> MessageConv<N> {
    /// Returns the message of each edge, without aggregating. The arguments are those of [`Conv::convolve`]. Sparse
    /// features are made dense. `receivers` is ignored unless the inputs include [`MessageInput::Receiver`].
    ///
    /// # Errors
    ///
    /// The errors of [`Conv::convolve`].
    pub fn messages(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        self.run(self.call("MessageConv::messages", senders, receivers, edges)?, edges, Ok)
    }

    /// Combines [`messages`](Self::messages) into a row for each receiver, with the edges' mask.
    ///
    /// # Errors
    ///
    /// `messages` with the wrong number of rows, or on the wrong device.
    pub fn aggregate(&self, messages: Tensor<2>, edges: &EdgeList) -> Result<Tensor<2>> {
        let (argument, plain) = (Argument { operation: "MessageConv::aggregate", name: "messages" }, edges.plain()?);
        argument.check_shape(messages.dims(), [plain.len(), messages.dims()[1]], "with a row for each edge")?;
        argument.check_device(&messages.device(), &plain.device(), "`edges`")?;
        aggregate(plain, messages, edges.mask(), self.aggregation.into())
    }

    fn call(
        &self,
        operation: &'static str,
        senders: Features,
        given: Option<Features>,
        edges: &EdgeList,
    ) -> Result<Call> {
        let call = match self.inputs.contains(&MessageInput::Receiver) {
            true => Call::of(operation, senders, given, edges)?,
            false => Call::one(operation, senders),
        };
        Ok(call.with_rows(edges.features().filter(|_| self.inputs.contains(&MessageInput::Edge))))
    }

    /// `finish` gets the messages before they are rounded to a half type.
    fn run(
        &self,
        mut call: Call,
        edges: &EdgeList,
        finish: impl Fn(Tensor<2>) -> Result<Tensor<2>>,
    ) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, edges, finish)?.cast(dtype));
        }
        let (plain, dtype, of_rows) = (edges.plain()?, call.senders.dtype(), call.argument("edge_features"));
        let edge_rows = call.needs(call.rows.clone(), "features");
        let [senders, receivers] = call.dense()?.ends();
        let mut parts = Vec::new();
        for input in &self.inputs {
            let ((argument, features), end) = match input {
                MessageInput::Sender => (senders.clone(), Some(plain.senders())),
                MessageInput::Receiver => (receivers.clone(), Some(plain.receivers())),
                MessageInput::Edge => ((of_rows, edge_rows.clone()?.into()), None),
            };
            let (rows, count) = (features.into_dense()?, end.map_or(plain.len(), |end| end.num_slots()));
            argument.check_shape(rows.dims(), [count, rows.dims()[1]], "with a row for each node")?;
            argument.check_dtype(rows.dtype(), dtype, "the senders")?;
            argument.check_device(&rows.device(), &plain.device(), "`edges`")?;
            parts.extend((rows.dims()[1] > 0).then_some((rows, end)));
        }
        let (argument, widths) = (senders.0, Vec::from_iter(parts.iter().map(|(rows, _)| rows.dims()[1])));
        let Some(network) = self.nn.first_linear() else {
            let listed =
                parts.into_iter().map(|(rows, end)| end.into_iter().try_fold(rows, |rows, end| end.select(rows, 0)));
            return finish(self.nn.forward(Tensor::cat(listed.collect::<Result<_>>()?, 1)));
        };
        let weight = network.first.weight.val();
        if widths.iter().sum::<usize>() != weight.dims()[0] {
            let expected = format!("widths that add up to the network's {} inputs", weight.dims()[0]);
            return Err(argument.value_error(format!("one of the inputs with widths {widths:?}"), expected));
        }
        let (mut first, mut bias, mut sum) = (0, network.bias(), None::<Tensor<2>>);
        for (rows, end) in parts {
            argument.check_like(&rows, (rows.dims(), ""), &weight)?;
            let block = weight.clone().narrow(0, first, rows.dims()[1]);
            first += rows.dims()[1];
            sum = Some(match (end, sum) {
                (None, Some(sum)) => add_linear(sum, Some((rows, block)), None)?,
                (None, None) => linear(rows, block, bias.take(), Epilogue::NONE)?,
                (Some(end), sum) => {
                    let listed = end.select(linear(rows, block, bias.take(), Epilogue::NONE)?, 0)?;
                    sum.into_iter().fold(listed, Tensor::add)
                }
            });
        }
        finish(network.finish(sum.ok_or_else(|| argument.value_error("without columns", "at least one column"))?))
    }
}

impl<N: Network> Conv for MessageConv<N> {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let call = self.call("MessageConv::convolve", senders, receivers, edges)?;
        self.run(call, edges, |messages| self.aggregate(messages, edges))
    }
}
