//! Masks that tell which edges and features a prediction rests on.

use burn::config::Config;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::{Error, sparse_cross_entropy};

use crate::arguments::{Argument, read};
use crate::{EdgeList, Features};

const OPERATION: &str = "Explainer::explain";

/// The type of output that an [`Explainer`] explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Explained {
    /// A logit for each class. The masks are trained to keep the predicted class likely.
    Class,
    /// Regression outputs, on a scale of about 1. The masks are trained to keep them near their original values.
    Numbers,
}

/// Finds the edges and the feature columns that one prediction depends on.
///
/// From Ying et al., "GNNExplainer: Generating Explanations for Graph Neural Networks", NeurIPS 2019. It learns a mask
/// value between 0 and 1 for each edge and column, so as to preserve the prediction while masking out as much as
/// possible. The loss is that of PyTorch Geometric's `GNNExplainer` with `node_mask_type="common_attributes"`. The
/// result is deterministic.
///
/// The defaults differ from PyTorch Geometric's, which you get from [`like_pyg`](Self::like_pyg). There, masks start
/// near 0.5, where a model may predict something quite different. Here they start near 1, which finds the planted
/// motifs of synthetic graphs far more often.
///
/// ```
/// # use burn::module::Module;
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{Conv, EdgeList, Explained, Explainer, GcnConvConfig};
/// # let device = Device::flex();
/// let edges = EdgeList::new(Edges::new(Tensor::from_data([0, 2], &device), Tensor::from_data([1, 3], &device), 4)?);
/// let (model, features) = (GcnConvConfig::new(5, 2).init(&device).valid(), Tensor::<2>::ones([4, 5], &device));
///
/// // Why does node 1 get its class?
/// let explanation = Explainer::new().explain(features, &edges, Explained::Class, |features, edges| {
///     Ok::<_, burn_scatter::Error>(model.convolve(features, None, edges)?.narrow(0, 1, 1))
/// })?;
/// assert!(explanation.edges[0] > 0.0 && explanation.edges[1] == 0.0);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct Explainer {
    /// The number of Adam steps, each of which runs the model forward and backward.
    #[config(default = 100)]
    pub epochs: usize,
    /// The value from which every mask starts, between 0 and 1.
    #[config(default = 0.99)]
    pub start: f64,
    /// Adam's learning rate.
    #[config(default = 0.1)]
    pub learning_rate: f64,
    /// The penalty for each edge that is kept.
    #[config(default = 0.05)]
    pub edge_size: f64,
    /// The penalty on the mean entropy of the edge mask, which pushes its values towards 0 or 1.
    #[config(default = 0.0)]
    pub edge_entropy: f64,
    /// The penalty on the mean of the column mask.
    #[config(default = 1.0)]
    pub column_size: f64,
    /// The penalty on the mean entropy of the column mask.
    #[config(default = 0.0)]
    pub column_entropy: f64,
}

/// The result of an [`Explainer`]. A higher value marks a more important edge or column, and 0 means that the
/// prediction does not depend on it at all. Values from different explanations are not comparable.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// A number from 0 to 1 for each edge.
    pub edges: Vec<f64>,
    /// A number from 0 to 1 for each column of the features.
    pub columns: Vec<f64>,
}

impl Explainer {
    /// The defaults of PyTorch Geometric.
    pub fn like_pyg() -> Self {
        Self {
            start: 0.5,
            learning_rate: 0.01,
            edge_size: 0.005,
            edge_entropy: 1.0,
            column_entropy: 0.1,
            ..Self::new()
        }
    }

    /// Explains one prediction of any model that is built from this crate's layers.
    ///
    /// The closure `model` receives the masked features and edges. It must return the single row of outputs to explain,
    /// as `[1, outputs]`. Use a `valid()` model. On a large graph, first extract the nodes that can affect the
    /// prediction with [`Graph::k_hop`](crate::Graph::k_hop).
    ///
    /// # Errors
    ///
    /// The errors of [`explain_masks`](Self::explain_masks).
    pub fn explain<E: From<Error>>(
        &self,
        features: impl Into<Features>,
        edges: &EdgeList,
        explained: Explained,
        mut model: impl FnMut(Features, &EdgeList) -> Result<Tensor<2>, E>,
    ) -> Result<Explanation, E> {
        let features = features.into();
        let counts = [edges.plain()?.len(), features.dims()[1]];
        self.explain_masks(counts, &features.device(), explained, |of_edges, of_columns| {
            let of_edges =
                edges.mask().into_iter().fold(of_edges, |mask, own| mask.cast(own.dtype()) * own.without_autodiff());
            model(features.clone().scale_columns(of_columns)?, &edges.clone().with_mask(of_edges)?)
        })
    }

    /// Like [`explain`](Self::explain), for a model that applies the masks itself, such as a model for a typed graph.
    /// `model` receives two f32 masks, of the lengths `edges` and `columns`.
    ///
    /// # Errors
    ///
    /// - `model` returns an error.
    /// - A setting is out of range.
    /// - The outputs have the wrong shape or are not finite. [`Explained::Class`] needs at least two logits.
    /// - The model uses neither mask.
    pub fn explain_masks<E: From<Error>>(
        &self,
        [edges, columns]: [usize; 2],
        device: &Device,
        explained: Explained,
        mut model: impl FnMut(Tensor<1>, Tensor<1>) -> Result<Tensor<2>, E>,
    ) -> Result<Explanation, E> {
        self.check()?;
        let device = &device.clone().without_autodiff();
        let [whole_edges, whole_columns] = [edges, columns].map(|count| Tensor::ones([count], (device, DType::F32)));
        let goal = Goal::new(model(whole_edges, whole_columns)?.without_autodiff(), explained)?;
        let first = Entry { logit: (self.start / (1.0 - self.start)).ln(), moments: [0.0; 2], is_used: false };
        let mut masks = [edges, columns].map(|count| vec![first.clone(); count]);
        for epoch in 0..self.epochs {
            let leaves = masks.each_ref().map(|mask| {
                let factors = Vec::from_iter(mask.iter().map(|entry| entry.factor() as f32));
                Tensor::<1>::from_data(&factors[..], (&device.clone().autodiff(), DType::F32)).require_grad()
            });
            let loss = goal.loss(model(leaves[0].clone(), leaves[1].clone())?)?;
            let unmasked = || {
                argument("model")
                    .value_error("independent of the masks", "a function of the masked inputs that it is given")
            };
            let gradients = loss.is_tracked().then(|| loss.backward()).ok_or_else(unmasked)?;
            let prices = [[self.edge_size, self.edge_entropy], [self.column_size, self.column_entropy]];
            for (at, (mask, [size, entropy])) in masks.iter_mut().zip(prices).enumerate() {
                let slopes =
                    leaves[at].grad(&gradients).map_or(Ok(Vec::new()), |slopes| finite(slopes, "gradients"))?;
                // The edges pay for the sum of their masks, and the columns for the mean.
                let used = mask.iter().filter(|entry| entry.is_used).count() as f64;
                let prices = [if at == 0 { size } else { size / used }, entropy / used];
                mask.iter_mut()
                    .zip(slopes)
                    .for_each(|(entry, slope)| entry.step(slope, prices, epoch, self.learning_rate));
            }
        }
        let importance = |entry: Entry| if entry.is_used { entry.factor() } else { 0.0 };
        let [edges, columns] = masks.map(|mask| mask.into_iter().map(importance).collect());
        Ok(Explanation { edges, columns })
    }

    fn check(&self) -> Result<(), Error> {
        let prices = [self.edge_size, self.edge_entropy, self.column_size, self.column_entropy];
        let rate = self.learning_rate;
        if self.start > 0.0
            && self.start < 1.0
            && self.epochs > 0
            && rate > 0.0
            && prices.iter().chain([&rate]).all(|value| (0.0..f64::INFINITY).contains(value))
        {
            return Ok(());
        }
        let expected =
            "a start between 0 and 1, epochs and a learning rate above 0, and finite penalties of at least 0";
        Err(argument("self").value_error(format!("{self:?}"), expected))
    }
}

/// What the model said without masks.
enum Goal {
    Class(i32),
    Numbers(Box<Tensor<2>>),
}

impl Goal {
    fn new(outputs: Tensor<2>, explained: Explained) -> Result<Self, Error> {
        let least = if explained == Explained::Class { 2 } else { 1 };
        let reason = "the row of one prediction, with a logit for each class or with its numbers";
        argument("model").check_shape(outputs.dims(), [1, outputs.dims()[1].max(least)], reason)?;
        let values = finite(outputs.clone(), "outputs")?;
        let class = (0..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best });
        Ok(match explained {
            Explained::Class => Self::Class(class as i32),
            Explained::Numbers => Self::Numbers(outputs.into()),
        })
    }

    fn loss(&self, found: Tensor<2>) -> Result<Tensor<1>, Error> {
        match self {
            Self::Class(class) => sparse_cross_entropy(found.clone(), Tensor::from_data([*class], &found.device())),
            Self::Numbers(numbers) => Ok((found - Tensor::clone(numbers)).square().mean()),
        }
    }
}

/// The mask of one edge or column, with Adam's state.
#[derive(Clone)]
struct Entry {
    logit: f64,
    moments: [f64; 2],
    /// Whether the prediction has depended on it.
    is_used: bool,
}

impl Entry {
    fn factor(&self) -> f64 {
        1.0 / (1.0 + (-self.logit).exp())
    }

    /// `slope` is that of the prediction's loss by the factor. The prices start with the step after its first use.
    fn step(&mut self, slope: f64, [size, entropy]: [f64; 2], epoch: usize, rate: f64) {
        const DECAYS: [f64; 2] = [0.9, 0.999];
        if slope == 0.0 && !self.is_used {
            return;
        }
        // The entropy's slope is the negated logit.
        let price = if self.is_used { size - entropy * self.logit } else { 0.0 };
        let gradient = (slope + price) * self.factor() * (1.0 - self.factor());
        self.is_used |= slope != 0.0;
        let [mean, square] = [0, 1].map(|at| {
            self.moments[at] += (1.0 - DECAYS[at]) * (gradient.powi(at as i32 + 1) - self.moments[at]);
            self.moments[at] / (1.0 - DECAYS[at].powf(epoch as f64 + 1.0))
        });
        self.logit -= rate * mean / (square.sqrt() + 1e-8);
    }
}

fn argument(name: &'static str) -> Argument {
    Argument { operation: OPERATION, name }
}

fn finite<const D: usize>(tensor: Tensor<D>, what: &str) -> Result<Vec<f64>, Error> {
    let values: Vec<f64> = read(OPERATION, tensor)?;
    match values.iter().find(|value| !value.is_finite()) {
        Some(value) => {
            Err(argument("model").value_error(format!("one with {value} among its {what}"), "finite values"))
        }
        None => Ok(values),
    }
}
