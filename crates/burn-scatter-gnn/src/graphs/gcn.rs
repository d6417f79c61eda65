//! The normalised adjacency matrix of a GCN.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Bool, DType, Device, Int, Tensor};
use burn_scatter::elementary::inverse_sqrt;
use burn_scatter::{Edges, Error, Reduce, Result, Segments, first_non_finite};

use super::block::Norm;
use super::blocks::{BlockForm, Sibling};
use super::loops::{Given, Loops};
use crate::arguments::Argument;
use crate::messages::standing_for;
use crate::precision::working;

const WEIGHTS: Argument = Argument { operation: "GcnGraph::weighted", name: "weights" };

/// The argument to blame, if the degrees are to be checked.
type Check = Option<Argument>;

/// A graph with self-loops and symmetric normalisation, computed once for every [`GcnConv`](crate::GcnConv).
///
/// It is the matrix `D^-½ Â D^-½`, as PyTorch Geometric's `gcn_norm` builds it:
///
/// - `Â[r, s]` is the summed weight of the edges from `s` to `r`. List an undirected edge both ways.
/// - A node without a self-loop gets one of weight 1. A node with several keeps only the last.
/// - `D` holds the summed weight that reaches each node. A node whose sum is 0 sends and receives
///   nothing. Weights may be negative, but no sum may.
///
/// The graph is built on the device. It reads back as much as one call of [`Edges::new`] does. If there are weights, it
/// also reads back a check of their sums. It is cheap to clone, and works with every float type, with and without
/// autodiff.
#[derive(Clone, Debug)]
pub struct GcnGraph {
    /// The given edges, then a self-loop for each node if the form adds them.
    edges: Edges,
    form: Form,
    /// The entries of `Â`, in f32 or f64.
    weights: Tensor<1>,
    coefficients: Tensor<1>,
    /// For f64 features on an f32 graph. They are made on first use, since not every device has f64.
    wide_coefficients: Arc<OnceLock<Result<Tensor<1>>>>,
}

#[derive(Clone, Debug)]
enum Form {
    Whole(Norm),
    /// A sampled block, whose weights are the coefficients already, with the way to its self-loops if it gets any.
    Block(Norm, Option<Arc<Loops>>),
}

impl GcnGraph {
    /// The graph in which every edge has weight 1.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes, or a size that exceeds the device's limits.
    pub fn new(edges: &Edges) -> Result<Self> {
        Self::build("GcnGraph::new", edges, None, Norm::Looped)
    }

    /// The graph in which edge `e` has weight `weights[e]`.
    ///
    /// Weights may be negative, as long as no node's sum is, counting its self-loop. For a signed graph, pass the
    /// absolute values, or use a separate graph and layer for each sign.
    ///
    /// Gradients flow to `weights`. A backward pass consumes the autodiff record of the normalisation, so learnt
    /// weights need a new graph in each training step.
    ///
    /// # Errors
    ///
    /// The errors of [`GcnGraph::new`], weights with the wrong length or device, or weights whose sum at a node is
    /// negative or not finite. The error names that node.
    pub fn weighted(edges: &Edges, weights: Tensor<1>) -> Result<Self> {
        Self::build(WEIGHTS.operation, edges, Some(weights), Norm::Looped)
    }

    /// The graph between two sets of nodes, `D_r^-½ A D_s^-½`, where the two `D` hold the summed weight at each
    /// receiver and at each sender. It has no self-loops. Without `weights` every edge has weight 1.
    ///
    /// # Errors
    ///
    /// Weights that [`GcnGraph::weighted`] would reject, or a size that exceeds the device's limits.
    pub fn bipartite(edges: &Edges, weights: Option<Tensor<1>>) -> Result<Self> {
        Self::build("GcnGraph::bipartite", edges, weights, Norm::Bipartite)
    }

    /// Builds `D^-½ A D^-½` without adding self-loops, as LightGCN needs. Without `weights`, every edge has weight 1.
    ///
    /// # Errors
    ///
    /// The errors of [`GcnGraph::weighted`].
    pub fn as_given(edges: &Edges, weights: Option<Tensor<1>>) -> Result<Self> {
        Self::build("GcnGraph::as_given", edges, weights, Norm::AsGiven)
    }

    pub(crate) fn of_block(block: &Sibling, norm: Norm) -> Result<Self> {
        let (edges, coefficients) = block.on_device(BlockForm::Normalized(norm))?;
        let loops = norm.loop_weight().map(|_| Loops::new(Given::Block(block.host().clone())));
        Self::normalized(
            edges,
            coefficients.expect("a normalised form has coefficients"),
            Form::Block(norm, loops),
            None,
        )
    }

    pub(crate) fn edges(&self) -> &Edges {
        &self.edges
    }

    pub(crate) fn norm(&self) -> Norm {
        let (Form::Whole(norm) | Form::Block(norm, _)) = self.form;
        norm
    }

    pub(crate) fn num_senders(&self) -> usize {
        self.edges.senders().num_slots()
    }

    /// The number of nodes, or of receivers in a bipartite graph.
    pub fn num_nodes(&self) -> usize {
        self.edges.receivers().num_slots()
    }

    /// The device, without autodiff.
    pub fn device(&self) -> Device {
        self.edges.device()
    }

    /// The same graph on another device.
    ///
    /// # Errors
    ///
    /// A size that exceeds that device's limits.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        Ok(Self {
            edges: self.edges.to_device(device)?,
            form: if let Form::Block(norm, Some(loops)) = &self.form {
                Form::Block(*norm, Some(loops.to_device(device)?))
            } else {
                self.form.clone()
            },
            weights: self.weights.clone().to_device(device),
            coefficients: self.coefficients.clone().to_device(device),
            wide_coefficients: Arc::default(),
        })
    }

    /// Multiplies this matrix by `x`, which has a row for each sender. The result has a row for each receiver.
    /// Gradients flow to `x`.
    ///
    /// This is a GCN layer without its weight matrix. SGC, APPNP, GCNII and LightGCN apply it repeatedly. A graph from
    /// [`GcnGraph::new`] includes self-loops. For PyTorch Geometric's `LGConv`, which adds none, use
    /// [`GcnGraph::as_given`].
    ///
    /// ```
    /// # use burn::tensor::{Device, Tensor};
    /// # use burn_scatter::Edges;
    /// # use burn_scatter_gnn::GcnGraph;
    /// # let device = Device::flex();
    /// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([1, 0], &device), 2)?;
    /// let smoothed = GcnGraph::new(&edges)?.propagate(Tensor::from_data([[2.0], [0.0]], &device))?;
    /// assert!(smoothed.try_into_vec_as::<f32>()?.iter().all(|value| (value - 1.0).abs() < 1e-6));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `x` with the wrong number of rows, or on the wrong device.
    pub fn propagate(&self, x: Tensor<2>) -> Result<Tensor<2>> {
        self.propagate_as(Argument { operation: "GcnGraph::propagate", name: "x" }, x, None)
    }

    /// [`propagate_masked`](Self::propagate_masked) for rows that are not checked yet.
    pub(crate) fn propagate_as(&self, argument: Argument, x: Tensor<2>, mask: Option<Tensor<1>>) -> Result<Tensor<2>> {
        self.check_rows(argument, &x)?;
        let dtype = x.dtype();
        Ok(self.propagate_masked(x.cast(working(dtype)), mask)?.cast(dtype))
    }

    pub(crate) fn check_rows(&self, argument: Argument, x: &Tensor<2>) -> Result<()> {
        argument.check_shape(x.dims(), [self.num_senders(), x.dims()[1]], "with a row for each sender")?;
        argument.check_device(&x.device(), &self.device(), "the graph")
    }

    /// This matrix times `x`. The `mask` has a factor for each given edge.
    pub(crate) fn propagate_masked(&self, x: Tensor<2>, mask: Option<Tensor<1>>) -> Result<Tensor<2>> {
        let coefficients = self.coefficients(x.dtype(), mask)?;
        self.edges.propagate_weighted(x, coefficients, Reduce::Sum)
    }

    /// The entry of this matrix for each of its edges, times the mask.
    pub(crate) fn coefficients(&self, dtype: DType, mask: Option<Tensor<1>>) -> Result<Tensor<1>> {
        let coefficients = match dtype {
            dtype if dtype == self.coefficients.dtype() => self.coefficients.clone(),
            DType::F64 => {
                let widen = || normalize(&self.edges, self.weights.clone().cast(DType::F64), &self.form, Some(WEIGHTS));
                self.wide_coefficients.get_or_init(widen).clone()?
            }
            narrower => self.coefficients.clone().cast(narrower),
        };
        Ok(match (mask.map(|mask| mask.cast(dtype)), &self.form) {
            (None, _) => coefficients,
            (Some(mask), Form::Block(_, Some(loops))) => coefficients * loops.mask(mask)?,
            (Some(mask), Form::Whole(Norm::Looped | Norm::Improved)) => {
                let added = Tensor::ones([self.num_nodes()], (&mask.device(), dtype));
                coefficients * Tensor::cat(vec![mask, added], 0)
            }
            (Some(mask), _) => coefficients * mask,
        })
    }

    pub(super) fn build(
        operation: &'static str,
        given: &Edges,
        weights: Option<Tensor<1>>,
        norm: Norm,
    ) -> Result<Self> {
        let argument = |name| Argument { operation, name };
        let check = weights.is_some().then_some(argument("weights"));
        let weights = weights.map_or_else(|| Ok(ones(given)), |weights| admit(argument("weights"), weights, given))?;
        let (weights, nodes) = (standing_for(given, weights), given.receivers().num_slots());
        if !matches!(norm, Norm::Bipartite | Norm::Raw) {
            argument("edges").one_node_set(given)?;
        }
        let Some(loop_weight) = norm.loop_weight() else {
            return Self::normalized(given.clone(), weights, Form::Whole(norm), check);
        };
        let ends = [given.senders().index(), given.receivers().index()];
        let loops = Tensor::arange(0..nodes as i64, (&given.device(), ends[0].dtype()));
        let edges = Edges::unchecked(ends.map(|ends| Tensor::cat(vec![ends, loops.clone()], 0)), [nodes; 2], None)?;

        let loop_weights = Tensor::full([nodes], loop_weight, (&weights.device(), weights.dtype()));
        // Surplus loops are zeroed, since removing them would mean reading their number back.
        let weights = Tensor::cat(vec![weights, loop_weights], 0).mask_fill(surplus_loops(&edges, given.len())?, 0.0);
        Self::normalized(edges, weights, Form::Whole(norm), check)
    }

    fn normalized(edges: Edges, weights: Tensor<1>, form: Form, check: Check) -> Result<Self> {
        let coefficients = normalize(&edges, weights.clone(), &form, check)?;
        Ok(Self { edges, form, weights, coefficients, wide_coefficients: Arc::default() })
    }
}

fn ones(edges: &Edges) -> Tensor<1> {
    Tensor::ones([edges.len()], (&edges.device(), DType::F32))
}

fn admit(argument: Argument, weights: Tensor<1>, edges: &Edges) -> Result<Tensor<1>> {
    // The degree of a hub would overflow a half type.
    let dtype = if weights.dtype() == DType::F64 { DType::F64 } else { DType::F32 };
    Ok(argument.of_edges(weights, edges)?.cast(dtype))
}

/// Marks all of each node's self-loops but one: the last of the first `given` edges if there is
/// one among them, and otherwise the one that was added.
fn surplus_loops(edges: &Edges, given: usize) -> Result<Tensor<1, Bool>> {
    let (device, receivers) = (edges.device(), edges.receivers());
    let is_loop = edges.senders().index().equal(receivers.index());
    let given_ranks = Tensor::<1, Int>::arange(1..given as i64 + 1, (&device, DType::I32));
    let added_ranks = Tensor::zeros([edges.len() - given], (&device, DType::I32));
    let ranks = Tensor::cat(vec![given_ranks, added_ranks], 0).mask_fill(is_loop.clone().bool_not(), 0);
    let kept_ranks = receivers.select(receivers.reduce(ranks.clone(), 0, Reduce::Max)?, 0)?;
    Ok(is_loop.bool_and(ranks.not_equal(kept_ranks)))
}

/// `node_of` names a node and its degree.
fn check_degrees(argument: Argument, degrees: &Tensor<1>, node_of: impl Fn(usize, f64) -> String) -> Result<()> {
    if degrees.dims() == [0] {
        return Ok(());
    }
    let plain = degrees.clone().without_autodiff();
    // With −∞ in their place, one search finds the negative ones too.
    let unusable = plain.clone().mask_fill(plain.clone().lower_elem(0.0), f64::NEG_INFINITY);
    let Some(node) = first_non_finite(unusable)? else { return Ok(()) };
    let degree: f64 = (plain.narrow(0, node, 1).try_into_scalar())
        .map_err(|cause| Error::Execution { operation: argument.operation, cause: cause.to_string() })?;
    let advice = match degree.is_finite() {
        true => {
            "at least 0, since its square root is taken. For a signed graph, pass the weights' absolute values, or \
                 use a separate graph and layer for each sign, with the negative weights negated"
        }
        false => "finite. Look for NaN or infinity among the weights, or scale them down",
    };
    let found = format!("a list that gives {}", node_of(node, degree));
    Err(argument.value_error(found, format!("every degree to be {advice}")))
}

fn normalize(edges: &Edges, weights: Tensor<1>, form: &Form, check: Check) -> Result<Tensor<1>> {
    if let Form::Block(..) | Form::Whole(Norm::Raw) = form {
        return Ok(weights);
    }
    let is_bipartite = matches!(form, Form::Whole(Norm::Bipartite));
    let scales = |ends: &Segments, role: &str| {
        let degrees = ends.reduce(weights.clone(), 0, Reduce::Sum)?;
        let node_of = |node, degree| match form {
            Form::Whole(Norm::Looped | Norm::Improved) => {
                format!("node {node} the degree {degree}, with its self-loop")
            }
            _ => format!("{role} {node} the degree {degree}"),
        };
        check.map_or(Ok(()), |argument| check_degrees(argument, &degrees, node_of))?;
        let is_zero = degrees.clone().equal_scalar(0.0);
        // Masking only afterwards would leave 0 × ∞ in the gradient.
        Result::<_>::Ok(inverse_sqrt(degrees.mask_fill(is_zero.clone(), 1.0)).mask_fill(is_zero, 0.0))
    };
    let of_receivers = scales(edges.receivers(), "receiver")?;
    let of_senders = if is_bipartite { scales(edges.senders(), "sender")? } else { of_receivers.clone() };
    Ok(edges.senders().select(of_senders, 0)? * weights * edges.receivers().select(of_receivers, 0)?)
}
