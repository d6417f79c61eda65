//! PaiNN.

use std::f64::consts::PI;

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::nn::{Embedding, EmbeddingConfig, Linear, LinearConfig};
use burn::tensor::{Device, Shape, Tensor};
use burn_scatter::dense::{self, Epilogue, add_linear, linear_sum};
use burn_scatter::elementary::{cos, exp, inverse_sqrt};
use burn_scatter::{Combine, Edges, Reduce, Result};

use super::batch::ELEMENTS;
use super::vectors::{Axes, Directions};
use super::{Atoms, Potential};
use crate::arguments::Argument;
use crate::dense::linear;

/// Under the root of a vector's norm. It rounds off the kink at 0, where forces would jump and their differences go
/// wrong.
const EPSILON: f64 = 1e-2;

/// The settings of a [`Painn`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct PainnConfig {
    /// The distance at which messages have faded to 0.
    pub cutoff: f64,
    /// The number of scalar features of an atom, and of its vector features.
    #[config(default = 64)]
    pub d_model: usize,
    /// The number of blocks, each of a message and an update.
    #[config(default = 3)]
    pub blocks: usize,
    /// The number of Gaussians in which a distance is expanded, from 0 to the cutoff.
    #[config(default = 20)]
    pub gaussians: usize,
}

impl PainnConfig {
    /// Makes the model, with weights from Glorot's uniform distribution and biases of 0.
    ///
    /// # Panics
    ///
    /// If the cutoff is not positive and finite, or there are no blocks, or fewer than two features or Gaussians.
    pub fn init(&self, device: &Device) -> Painn {
        let Self { cutoff, d_model, blocks, gaussians } = *self;
        let is_usable = cutoff > 0.0 && cutoff.is_finite() && blocks > 0 && d_model.min(gaussians) > 1;
        assert!(
            is_usable,
            "PainnConfig::init: got {self:?}; expected `cutoff` > 0, `blocks` > 0, `d_model` > 1, `gaussians` > 1"
        );
        // Several matrices are parts of one in the paper, and are drawn as that one would be.
        let weight = |inputs, fans: [usize; 2]| {
            let bound = (6.0 / (fans[0] + fans[1]) as f64).sqrt();
            let start = Initializer::Uniform { min: -bound, max: bound };
            move |outputs| {
                LinearConfig::new(inputs, outputs).with_bias(false).with_initializer(start.clone()).init(device)
            }
        };
        let biased = |layer: Linear| Linear {
            bias: Some(Initializer::Zeros.init([layer.weight.lazy_shape()[1]], device)),
            ..layer
        };
        let [one, of_two, of_three] = [1, 2, 3].map(|parts| weight(d_model, [d_model, parts * d_model]));
        let filter = weight(gaussians + 1, [gaussians, 3 * d_model]);
        let gate = || Gate { of_sender: biased(of_three(d_model)), filter: filter(d_model) };
        let block = |at| Block {
            hidden: biased(one(d_model)),
            scalars: gate(),
            directions: gate(),
            vectors: (at > 0).then(gate),
            measured: of_two(d_model),
            mixed: of_two(d_model),
            from_scalars: biased(of_two(d_model)),
            from_norms: of_two(d_model),
            to_scalars: biased(of_three(d_model)),
            to_vectors: (at + 1 < blocks).then(|| biased(of_three(d_model))),
            to_products: biased(of_three(d_model)),
        };
        let readout = [[d_model, d_model / 2], [d_model / 2, 1]].map(|fans| biased(weight(fans[0], fans)(fans[1])));
        Painn {
            embedding: EmbeddingConfig::new(ELEMENTS, d_model).init(device),
            blocks: (0..blocks).map(block).collect(),
            readout: readout.into(),
            cutoff,
            gaussians,
        }
    }
}

/// PaiNN: a [`Potential`] whose atoms have vector features that rotate with the molecule. They let it detect angles as
/// well as distances.
///
/// From Schütt, Unke and Gastegger, "Equivariant message passing for the prediction of tensorial properties and
/// molecular spectra", ICML 2021. Distances are expanded in Gaussians, where the paper has sines, and the norm of a
/// vector feature is `√(|v|² + 0.01)`, which is smooth at 0.
///
/// [`force_gradients`](crate::force_gradients) shows how to train it.
///
/// ```
/// # use burn::tensor::Device;
/// # use burn_scatter_gnn::{Atoms, PainnConfig, Structure, predict_forces};
/// # let device = Device::flex();
/// let cell = [[0.0, 2.8, 2.8], [2.8, 0.0, 2.8], [2.8, 2.8, 0.0]];
/// let salt = Structure { elements: &[11, 17], positions: &[[0.0; 3], [2.8; 3]], cell, periodic: [true; 3] };
/// let model = PainnConfig::new(5.0).with_d_model(8).init(&device);
/// let response = predict_forces(&model, &Atoms::new(&[salt], 5.0, &device)?)?;
/// assert_eq!(response.stress.unwrap().dims(), [1, 3, 3]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
pub struct Painn {
    embedding: Embedding,
    blocks: Vec<Block>,
    readout: Vec<Linear>,
    cutoff: f64,
    gaussians: usize,
}

/// The paper's wide layers are kept in parts, since slicing their outputs would cost more than the products do.
#[derive(Module, Debug)]
struct Block {
    hidden: Linear,
    scalars: Gate,
    directions: Gate,
    /// The first block has no vectors to send.
    vectors: Option<Gate>,
    measured: Linear,
    mixed: Linear,
    from_scalars: Linear,
    from_norms: Linear,
    to_scalars: Linear,
    /// Nothing reads the last block's vectors.
    to_vectors: Option<Linear>,
    to_products: Linear,
}

/// A factor of a message: a function of its sender times one of its distance.
#[derive(Module, Debug)]
struct Gate {
    of_sender: Linear,
    filter: Linear,
}

/// What all blocks need of the geometry.
struct Neighborhood<'a> {
    edges: &'a Edges,
    axes: &'a Axes,
    /// `[edges, gaussians + 1]`: the Gaussians and a 1, times the fade. The last is for a filter's bias.
    basis: Tensor<2>,
    directions: Directions,
}

/// The scalars and the vectors of the atoms.
type State = (Tensor<2>, Option<Tensor<2>>);

impl Painn {
    /// The energy of each atom, `[atoms]`.
    ///
    /// # Errors
    ///
    /// `atoms` with a shorter cutoff than the model's, or with the wrong dtype or device.
    pub fn atom_energies(&self, atoms: &Atoms) -> Result<Tensor<1>> {
        let (argument, table) = (Argument { operation: "Painn::energies", name: "atoms" }, self.embedding.weight.val());
        if atoms.cutoff() < self.cutoff {
            let expected = format!("at least the model's cutoff of {}", self.cutoff);
            return Err(argument.value_error(format!("built with a cutoff of {}", atoms.cutoff()), expected));
        }
        argument.check_dtype(atoms.dtype(), table.dtype(), "the model")?;
        argument.check_device(&atoms.edges().device(), &table.device(), "the model")?;
        let (around, axes) = (self.neighborhood(atoms)?, atoms.axes()?);
        let mut state = (atoms.elements().select(table, 0)?, None);
        for block in &self.blocks {
            state = block.update(around.iter().try_fold(state, |state, around| block.message(state, around))?, axes)?;
        }
        let hidden = linear(&self.readout[0], state.0, Epilogue::SILU)?;
        Ok(linear(&self.readout[1], hidden, Epilogue::NONE)?.reshape(Shape::new([atoms.elements().len()])))
    }

    fn neighborhood<'a>(&self, atoms: &'a Atoms) -> Result<Option<Neighborhood<'a>>> {
        /// A Gaussian is cut off at this exponent, before its products become subnormal and slow.
        const FAINTEST: f64 = -50.0;
        let (edges, axes, ways) = (atoms.edges(), atoms.axes()?, atoms.displacements()?);
        if edges.is_empty() {
            return Ok(None);
        }
        let squares = (ways.clone() * ways.clone()).sum_dim(1);
        let inverses = inverse_sqrt(squares.clone());
        let distances = squares * inverses.clone();
        let row = |entry: &dyn Fn(usize) -> f64| {
            let entries = Vec::from_iter((0..self.gaussians).map(entry).chain([0.0]));
            Tensor::<1>::from_data(&entries[..], (&edges.device(), atoms.dtype()))
        };
        let density = (self.gaussians - 1) as f64 / self.cutoff;
        let offsets = dense::linear(
            distances.clone(),
            row(&|_| density).unsqueeze(),
            Some(row(&|at| -(at as f64))),
            Epilogue::NONE,
        )?;
        let bells = exp((offsets.clone() * offsets * -0.5).clamp_min(FAINTEST))?;
        let fade = cos(distances.clamp_max(self.cutoff) * (PI / self.cutoff)) * 0.5 + 0.5;
        Ok(Some(Neighborhood { edges, axes, basis: bells * fade, directions: axes.directions(ways * inverses)? }))
    }
}

impl Potential for Painn {
    fn energies(&self, atoms: &Atoms) -> Result<Tensor<1>> {
        atoms.structures().reduce(self.atom_energies(atoms)?, 0, Reduce::Sum)
    }
}

impl Block {
    fn message(&self, (scalars, vectors): State, around: &Neighborhood) -> Result<State> {
        let (Neighborhood { edges, axes, .. }, hidden) =
            (around, linear(&self.hidden, scalars.clone(), Epilogue::SILU)?);
        let factors = |gate: &Gate| {
            let of_senders = linear(&gate.of_sender, hidden.clone(), Epilogue::NONE)?;
            Result::<_>::Ok((of_senders, linear(&gate.filter, around.basis.clone(), Epilogue::NONE)?))
        };
        let (sent, filters) = factors(&self.scalars)?;
        let scalars = edges.propagate_with(sent, filters, Combine::Mul, Reduce::Sum)? + scalars;
        let (sent, filters) = factors(&self.directions)?;
        let mut sum = axes.along_edges(edges.senders().select(sent, 0)? * filters, &around.directions)?;
        if let Some((gate, vectors)) = self.vectors.as_ref().zip(vectors) {
            let (sent, filters) = factors(gate)?;
            sum = sum + axes.propagate(edges, axes.scale(vectors.clone(), sent)?, filters)? + vectors;
        }
        Ok((scalars, Some(sum)))
    }

    fn update(&self, (scalars, vectors): State, axes: &Axes) -> Result<State> {
        let ([atoms, width], bias) = (scalars.dims(), |layer: &Linear| layer.bias.as_ref().map(Param::val));
        let vectors =
            vectors.unwrap_or_else(|| Tensor::zeros([3 * atoms, width], (&scalars.device(), scalars.dtype())));
        let measured = linear(&self.measured, vectors.clone(), Epilogue::NONE)?;
        let mixed = linear(&self.mixed, vectors.clone(), Epilogue::NONE)?;
        let norms = root(axes.dot(measured.clone(), measured.clone())? + EPSILON);
        let (own, of_norms) =
            ((scalars.clone(), self.from_scalars.weight.val()), (norms, self.from_norms.weight.val()));
        let hidden = linear_sum(own, of_norms, bias(&self.from_scalars), Epilogue::SILU)?;
        let products =
            linear(&self.to_products, hidden.clone(), Epilogue::NONE)? * axes.dot(measured, mixed.clone())?;
        let moved =
            |layer| Result::<_>::Ok(axes.scale(mixed, linear(layer, hidden.clone(), Epilogue::NONE)?)? + vectors);
        let vectors = self.to_vectors.as_ref().map(moved).transpose()?;
        Ok((
            add_linear(products + scalars, Some((hidden, self.to_scalars.weight.val())), bias(&self.to_scalars))?,
            vectors,
        ))
    }
}

/// The root as its own tangent. The gradient of Burn's takes a power, which is slow, and wrong in f64 on wgpu.
fn root(x: Tensor<2>) -> Tensor<2> {
    let root = x.clone().without_autodiff().sqrt();
    x * (root.clone().recip() * 0.5) + root * 0.5
}
