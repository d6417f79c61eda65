//! The one way to call any layer.

use burn::module::{Module, Param};
use burn::tensor::{DType, Tensor};
use burn_scatter::Result;

use crate::arguments::Argument;
use crate::graphs::Ends;
use crate::precision::{working, working_copy};
use crate::{EdgeList, Features};

/// The common interface of the graph convolutions. It lets you write a model or an explainer once for all of them.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{Conv, EdgeList, GatConvConfig, GcnConvConfig};
/// # let device = Device::flex().autodiff();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let mask = Tensor::<1>::ones([2], &device).require_grad();
/// let edges = EdgeList::new(edges).with_mask(mask.clone())?;
///
/// let layers: [&dyn Conv; 2] = [&GcnConvConfig::new(5, 4).init(&device), &GatConvConfig::new(4, 2).init(&device)];
/// let mut rows = Tensor::<2>::ones([3, 5], &device);
/// for layer in layers {
///     rows = layer.convolve(rows.into(), None, &edges)?;
/// }
/// // How much the output depends on each edge.
/// assert_eq!(mask.grad(&rows.sum().backward()).unwrap().dims(), [2]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
pub trait Conv {
    /// Computes a row for each receiver, from the features of the senders and the receivers.
    ///
    /// Pass `receivers` only if they are a different set of nodes from the senders. No self-loops are added in that
    /// case. Pass `None` if they are the same nodes. Also pass `None` for a sampled block with one kind of node, whose
    /// receivers are its first senders.
    ///
    /// Each message is multiplied by its edge's factor in the [mask](EdgeList::with_mask) before it is aggregated. A
    /// layer ignores any edge weights, features or relations that it does not use.
    ///
    /// # Errors
    ///
    /// Features whose shape, dtype or device does not match the layer and the edges, or edges without data that the
    /// layer needs. The input width of your own [`Network`](crate::Network) is checked only if it implements
    /// [`first_linear`](crate::Network::first_linear).
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>>;
}

/// What one call of a layer was given beside its edges, with the name that its errors have.
pub struct Call {
    pub operation: &'static str,
    pub senders: Features,
    /// `None` if they are the senders.
    pub receivers: Option<Features>,
    /// The edges' features.
    pub rows: Option<Tensor<2>>,
    pub mask: Option<Tensor<1>>,
}

impl Call {
    pub fn one(operation: &'static str, features: impl Into<Features>) -> Self {
        Self { operation, senders: features.into(), receivers: None, rows: None, mask: None }
    }

    pub fn two(operation: &'static str, senders: impl Into<Features>, receivers: impl Into<Features>) -> Self {
        Self { receivers: Some(receivers.into()), ..Self::one(operation, senders) }
    }

    /// A call of [`Conv::convolve`].
    pub fn of(operation: &'static str, senders: Features, given: Option<Features>, edges: &EdgeList) -> Result<Self> {
        let mut call = Self::as_given(operation, senders, given, edges)?;
        if let (None, Ends::Block(block)) = (&call.receivers, edges.ends()) {
            call.receivers = Some(call.senders.first_rows(block.host().num_receivers())?);
        }
        Ok(call)
    }

    /// The same for a layer that reads no features of receivers, so that a block's are not picked out.
    pub fn as_given(
        operation: &'static str,
        senders: Features,
        receivers: Option<Features>,
        edges: &EdgeList,
    ) -> Result<Self> {
        let (shape, call) = (senders.dims(), Self::one(operation, senders));
        let [count, _] = edges.node_counts();
        call.argument("senders").check_shape(shape, [count, shape[1]], "with a row for each sender")?;
        if receivers.is_none() && edges.has_two_sets(false) {
            let expected = "their features, since the edges are between two sets of nodes";
            return Err(call.argument("receivers").value_error("missing", expected));
        }
        Ok(Self { receivers, mask: edges.mask(), ..call })
    }

    pub fn with_rows(self, rows: impl Into<Option<Tensor<2>>>) -> Self {
        Self { rows: rows.into(), ..self }
    }

    pub fn argument(&self, name: &'static str) -> Argument {
        Argument { operation: self.operation, name }
    }

    /// Something that the edges must carry for this layer.
    pub fn needs<T>(&self, carried: Option<T>, name: &str) -> Result<T> {
        carried.ok_or_else(|| {
            self.argument("edges").value_error(format!("a list without {name}"), format!("an `EdgeList` with {name}"))
        })
    }

    /// The edges' features with the weight that maps them. A layer that has one needs them, and no other takes any.
    pub fn mapped_rows(&mut self, edges: usize, weight: Option<&Param<Tensor<2>>>) -> Result<Option<[Tensor<2>; 2]>> {
        let argument = self.argument("edge_features");
        match (self.rows.take(), weight.map(Param::val)) {
            (None, None) => Ok(None),
            (Some(_), None) => Err(argument.value_error("given", "none, since the layer was made without `d_edge`")),
            (None, _) => Err(argument.value_error("missing", "a row for each edge, since the layer has a `d_edge`")),
            (Some(rows), Some(weight)) => {
                argument.check_like(
                    &rows,
                    ([edges, weight.dims()[0]], "the number of edges by the layer's `d_edge`"),
                    &weight,
                )?;
                Ok(Some([rows, weight]))
            }
        }
    }

    /// The senders and the receivers.
    pub fn ends(self) -> [(Argument, Features); 2] {
        let names = if self.receivers.is_some() { ["senders", "receivers"] } else { ["features"; 2] };
        let [first, second] = names.map(|name| self.argument(name));
        [(first, self.senders.clone()), (second, self.receivers.unwrap_or(self.senders))]
    }

    /// The [working copy](crate::precision) of a layer that needs one, and the dtype that its result is rounded to. The
    /// features are then cast for it. Features of several dtypes are left for the layer to refuse.
    pub fn prepare<M: Module>(&mut self, layer: &M) -> Option<(M, DType)> {
        let dtype = self.senders.dtype();
        let mut others = self.receivers.iter().map(Features::dtype).chain(self.rows.iter().map(Tensor::dtype));
        let copy = others.all(|other| other == dtype).then(|| working_copy(layer, dtype))??;
        drop(others);
        self.receivers.iter_mut().chain([&mut self.senders]).for_each(|it| *it = it.clone().cast(working(dtype)));
        self.rows = self.rows.take().map(|rows| rows.cast(working(dtype)));
        Some((copy, dtype))
    }

    /// Features that serve both ends are made dense once.
    pub fn dense(self) -> Result<Self> {
        let dense = |features: Features| features.into_dense().map(Features::Dense);
        Ok(Self { senders: dense(self.senders)?, receivers: self.receivers.map(dense).transpose()?, ..self })
    }
}

impl EdgeList {
    /// Returns the senders' and the receivers' features, given the arguments of [`Conv::convolve`]. Use it to implement
    /// that trait for your own layer.
    ///
    /// # Errors
    ///
    /// `senders` with the wrong number of rows, or no `receivers` for edges between two sets of nodes.
    pub fn both_ends(&self, senders: Features, receivers: Option<Features>) -> Result<[Features; 2]> {
        Ok(Call::of("EdgeList::both_ends", senders, receivers, self)?.ends().map(|(_, features)| features))
    }
}
