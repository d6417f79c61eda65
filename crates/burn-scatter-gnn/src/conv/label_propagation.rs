//! Label propagation.

use burn::config::Config;
use burn::tensor::{Int, Shape, Tensor};
use burn_scatter::{Result, first_non_finite, update_scalar_in_rows};

use crate::EdgeList;
use crate::arguments::Argument;
use crate::graphs::Norm;
use crate::precision::working;

/// Spreads the known labels over a graph by repeating `y ← clamp(α · D^-½ A D^-½ y + (1 - α) · known, 0, 1)`.
///
/// From Zhou et al., "Learning with Local and Global Consistency", NeurIPS 2003, with the clamp of PyTorch Geometric's
/// `LabelPropagation`. It has no parameters, which makes it a useful baseline for node classification. It needs a whole
/// graph, not a sample.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::{Edges, MASKED_LABEL};
/// # use burn_scatter_gnn::{EdgeList, LabelPropagation};
/// # let device = Device::flex();
/// let edges = EdgeList::new(Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([1, 0], &device), 3)?);
/// let scores = LabelPropagation::new(3, 0.9).spread(Tensor::from_data([1, MASKED_LABEL, 0], &device), 2, &edges)?;
/// assert_eq!(scores.argmax(1).try_into_vec_as::<i32>()?, [1, 1, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct LabelPropagation {
    /// The number of propagations, which is how many hops a label can travel.
    pub steps: usize,
    /// `α`: the weight of the neighbours in each propagation.
    pub alpha: f64,
    /// Whether the edges are normalised. PyTorch Geometric normalises only edges without weights.
    #[config(default = true)]
    pub normalize: bool,
}

impl LabelPropagation {
    /// A score for each node and class, `[nodes, classes]`. Give [`MASKED_LABEL`](burn_scatter::MASKED_LABEL) to every
    /// node whose label is unknown or held out. A node that no label reaches has a row of zeros.
    ///
    /// # Errors
    ///
    /// The errors of [`spread_rows`](Self::spread_rows), `classes` of 0, or an unmasked label outside `0..classes`.
    pub fn spread(&self, labels: Tensor<1, Int>, classes: usize, edges: &EdgeList) -> Result<Tensor<2>> {
        let argument = |name| Argument { operation: "LabelPropagation::spread", name };
        if classes == 0 {
            return Err(argument("classes").value_error("0", "at least 1"));
        }
        let known = -update_scalar_in_rows(Tensor::zeros([labels.dims()[0], classes], &labels.device()), labels)?;
        if let Some(node) = first_non_finite(known.clone().narrow(1, 0, 1).reshape(Shape::new([known.dims()[0]])))? {
            let expected = format!("classes in 0..{classes}, or -1 for no label");
            return Err(argument("labels").value_error(format!("out of range at node {node}"), expected));
        }
        self.run(argument("labels"), known, edges)
    }

    /// Like [`spread`](Self::spread), but starts from a row of scores between 0 and 1 for each node. Use zeros where
    /// nothing is known. It uses the edges' weights and mask, and is differentiable.
    ///
    /// # Errors
    ///
    /// An `alpha` outside `0..=1`, edges that are sampled or bipartite, or `known` with the wrong number of rows or on
    /// the wrong device.
    pub fn spread_rows(&self, known: Tensor<2>, edges: &EdgeList) -> Result<Tensor<2>> {
        self.run(Argument { operation: "LabelPropagation::spread_rows", name: "known" }, known, edges)
    }

    fn run(&self, argument: Argument, known: Tensor<2>, edges: &EdgeList) -> Result<Tensor<2>> {
        if !(0.0..=1.0).contains(&self.alpha) {
            return Err(
                Argument { name: "alpha", ..argument }.value_error(self.alpha.to_string(), "a number from 0 to 1")
            );
        }
        let graph =
            edges.normalized_whole(argument.operation, if self.normalize { Norm::AsGiven } else { Norm::Raw })?;
        graph.check_rows(argument, &known)?;
        if known.shape().num_elements() == 0 {
            return Ok(known);
        }
        let (dtype, mut rows) = (known.dtype(), known.clone().cast(working(known.dtype())));
        let restart = rows.clone() * (1.0 - self.alpha);
        for _ in 0..self.steps {
            rows = (graph.propagate_masked(rows, edges.mask())? * self.alpha + restart.clone()).clamp(0.0, 1.0);
        }
        Ok(rows.cast(dtype))
    }
}
