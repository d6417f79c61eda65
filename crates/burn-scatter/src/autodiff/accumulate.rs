//! [`AccumulateOps`] for `Autodiff`.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Autodiff, DType, Shape, TensorMetadata, get_device_settings};
use burn_scatter_cpu::{Blend, Form, Weight};

use super::node::{Node, Parent, Rule};
use crate::executor::{Execute, Gate, Primitives};
use crate::ops::Values::{Float, Int};
use crate::ops::{AccumulateOps, Formula, MaybeValues, Span, Values};

impl<B: Execute, C: CheckpointStrategy> AccumulateOps for Autodiff<B, C> {
    fn accumulate(
        state: Values<Self>,
        update: MaybeValues<Self>,
        factor: MaybeValues<Self>,
        constant: f64,
        formula: Formula,
    ) -> Values<Self> {
        record(state, update.into_option(), factor, constant, formula, None, |state, update, factor| {
            B::accumulate(state, update.into(), factor, constant, formula)
        })
    }

    fn sparse_accumulate(
        state: Values<Self>,
        update: Values<Self>,
        factor: MaybeValues<Self>,
        constant: f64,
        slots: IntTensor<B>,
        dim: usize,
    ) -> Values<Self> {
        let rows = Some((slots.clone(), dim));
        record(state, Some(update), factor, constant, Formula::DampenedAdd, rows, |state, update, factor| {
            B::sparse_accumulate(state, update.expect("there is an update"), factor, constant, slots, dim)
        })
    }
}

/// Runs `forward`, and saves only what a gradient needs, so that the state can be updated in place.
fn record<B: Execute, C: CheckpointStrategy>(
    state: Values<Autodiff<B, C>>,
    update: Option<Values<Autodiff<B, C>>>,
    factor: MaybeValues<Autodiff<B, C>>,
    constant: f64,
    formula: Formula,
    rows: Option<(IntTensor<B>, usize)>,
    forward: impl FnOnce(Values<B>, Option<Values<B>>, MaybeValues<B>) -> Values<B>,
) -> Values<Autodiff<B, C>> {
    let state = match state {
        Float(state) => state,
        Int(state) => return Int(forward(Int(state), update.map(|update| Int(update.int())), MaybeValues::None).int()),
    };
    let (blend, factor) = (formula.blend(), factor.into_option());
    let is_tracked =
        |values: &Option<Values<Autodiff<B, C>>>| matches!(values, Some(Float(tensor)) if tensor.is_tracked());
    let (tracks_update, tracks_factor) = (is_tracked(&update), is_tracked(&factor));
    let compares = blend.form == Form::Peak && (state.is_tracked() || tracks_update || tracks_factor);
    let saves_state = compares || (tracks_factor && blend.weights[0] != Weight::One);
    let saves_update = compares || tracks_factor || (tracks_update && blend.form == Form::SquareSum);

    let mut dtypes = Vec::new();
    let mut node = Node::<B, C>::new();
    let mut input = |tensor: FloatTensor<Autodiff<B, C>>, save| {
        dtypes.push(tensor.dtype());
        Float(node.input(tensor, save))
    };
    let state = input(state, saves_state);
    let update = update.map(|update| input(update.float(), saves_update));
    let factor = factor.map(|factor| match factor {
        Float(factor) => input(factor, false),
        Int(factor) => Int(factor),
    });
    let rule = AccumulateRule { blend, constant, factor: factor.clone(), rows, dtypes };
    Float(node.finish(forward(state, update, factor.into()).float(), rule))
}

/// The parents are the state, the update if the form has one, and the factor if it is a float tensor.
#[derive(Clone, Debug)]
struct AccumulateRule<B: Execute> {
    blend: Blend,
    constant: f64,
    factor: Option<Values<B>>,
    /// The slots of a sparse update, and their dim.
    rows: Option<(IntTensor<B>, usize)>,
    /// Those of the parents.
    dtypes: Vec<DType>,
}

impl<B: Execute> Rule<B> for AccumulateRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let Blend { form, weights: [old, new] } = self.blend;
        let has_update = !matches!(form, Form::Scale | Form::Zero);
        let [t, x] = [0, 1].map(|at| move || Primitives::<B>::widen(parents[at].value()));
        let upstream = Primitives::<B>::widen(upstream);
        let weight = |weight| self.weight(weight, &upstream);
        let times = |gradient, by| if by == Weight::One { gradient } else { B::float_mul(gradient, weight(by)) };
        let one_more = || B::float_add_scalar(weight(old), 1.0.into());

        // The gradients of the two terms, `a·t` and the update's.
        let [of_old, of_new] = match (form, &self.rows) {
            (_, Some((slots, dim))) => {
                let (table, len) = (Float(upstream.clone()), slots.shape()[0]);
                let picked = Primitives::<B>::spread(table, slots.clone(), Span::along(*dim), len, Gate::Scaled(1.0));
                [upstream.clone(), picked.float()]
            }
            (Form::Peak, _) => split_between::<B>(upstream.clone(), times(t(), old), B::float_abs(x())),
            (Form::Mean, _) => std::array::repeat(B::float_div(upstream.clone(), one_more())),
            (Form::Zero, _) => {
                std::array::repeat(B::float_zeros(upstream.shape(), &upstream.device(), upstream.dtype().into()))
            }
            (Form::Sum | Form::SquareSum | Form::Scale, _) => std::array::repeat(upstream.clone()),
        };

        let mut gradients = vec![parents[0].gradient(|| times(of_old.clone(), old))];
        if has_update {
            gradients.push(parents[1].gradient(|| match form {
                Form::SquareSum => B::float_mul(times(of_new.clone(), new), B::float_mul_scalar(x(), 2.0.into())),
                Form::Peak => B::float_mul(of_new.clone(), B::float_sign(x())),
                _ => times(of_new.clone(), new),
            }));
        }
        if let Some(factor) = parents.get(gradients.len()) {
            let new_term = || if form == Form::SquareSum { B::float_mul(x(), x()) } else { x() };
            gradients.push(factor.gradient(|| {
                Primitives::<B>::total(match (form, old, new) {
                    (Form::Mean, ..) => B::float_mul(of_old, B::float_div(B::float_sub(t(), x()), one_more())),
                    (.., Weight::One) => B::float_mul(of_old, t()),
                    (_, Weight::One, _) => B::float_mul(of_new, new_term()),
                    _ => B::float_mul(of_old, B::float_sub(t(), new_term())),
                })
            }));
        }
        let narrow =
            |(gradient, dtype): (Option<_>, DType)| gradient.map(|gradient| B::float_cast(gradient, dtype.into()));
        gradients.into_iter().zip(self.dtypes).map(narrow).collect()
    }
}

impl<B: Execute> AccumulateRule<B> {
    /// A weight, with the rank and the dtype of `like`.
    fn weight(&self, weight: Weight, like: &FloatTensor<B>) -> FloatTensor<B> {
        let (shape, dtype) = (Shape::from(vec![1; like.rank()]), like.dtype().into());
        let factor = match self.factor.clone() {
            None => return B::float_full(shape, weight.at(self.constant).into(), &like.device(), dtype),
            Some(Float(factor)) => B::float_cast(factor, dtype),
            Some(Int(factor)) => B::int_into_float(factor, dtype),
        };
        let sloped = B::float_mul_scalar(B::float_reshape(factor, shape), f64::from(weight.slope()).into());
        B::float_add_scalar(sloped, weight.at(0.0).into())
    }
}

/// Gives the gradient to the greater of `left` and `right`, or half to each if they tie.
fn split_between<B: Execute>(
    gradient: FloatTensor<B>,
    left: FloatTensor<B>,
    right: FloatTensor<B>,
) -> [FloatTensor<B>; 2] {
    let bool_dtype = get_device_settings::<B>(&gradient.device()).bool_dtype;
    let ties = B::float_equal(left.clone(), right.clone(), bool_dtype);
    let shares = B::float_mask_where(gradient.clone(), ties, B::float_mul_scalar(gradient, 0.5.into()));
    [(left.clone(), right.clone()), (right, left)]
        .map(|(own, other)| B::float_mask_fill(shares.clone(), B::float_lower(own, other, bool_dtype), 0.0.into()))
}
