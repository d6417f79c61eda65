use burn_scatter_core::{Blend, Form, Weight};

use super::Compact;
use crate::arguments::{Formula, wide_dtype};
use crate::primitives::define::prelude::*;
use crate::primitives::scatter::{Spread, total};

primitive! {
    /// Blends the update into the state, in place. `constant` stands for an absent factor.
    pub struct Accumulate {
        settings { formula: Formula, constant: f64, dim: usize }
        inputs {
            state: Number,
            update: Option<AnyDtype<Number>>,
            factor: Option<AnyDtype<Number>>,
            /// The slot of each of the update's rows along `dim`. This form has no gradient.
            touched: Option<Index>,
        }
        output { Number }
    }
}

impl Primitive for Accumulate {
    fn outputs(op: &Accumulate<Shapes>) -> Meta {
        let (state, update) = (op.state.dtype, op.update.as_ref().unwrap_or(&op.state).dtype);
        let fits = state == update || state == wide_dtype(update) || update == wide_dtype(state);
        assert!(fits, "Accumulate: got values of both {} and {}", state.name(), update.name());
        op.state.clone()
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Accumulate<Autodiff<B, C>>) -> Values<Autodiff<B, C>> {
        assert!(op.touched.is_none(), "SparseAccumulate has the gradient for touched rows");
        let Values::Float(state) = &op.state else { return Values::Int(op.inner().run().int()) };
        let mut node = Node::<B, C>::new();
        let gradient =
            Gradient::new(&mut node, op.formula, state, op.update.as_ref(), (op.factor.as_ref(), op.constant));
        Values::Float(node.finish(op.inner().run().float(), |upstream, pass| gradient.give(upstream, None, pass)))
    }
}

/// What the backward pass keeps. Each parent comes with its dtype.
struct Gradient<B: Execute> {
    blend: Blend,
    constant: f64,
    factor_value: Option<Values<B>>,
    state: (Parent, DType),
    update: Option<(Parent, DType)>,
    factor: Option<(Parent, DType)>,
}

impl<B: Execute> Gradient<B> {
    /// Saves only what a gradient needs, so that the state can be updated in place.
    fn new<C: CheckpointStrategy>(
        node: &mut Node<B, C>,
        formula: Formula,
        state: &FloatTensor<Autodiff<B, C>>,
        update: Option<&Values<Autodiff<B, C>>>,
        (factor, constant): (Option<&Values<Autodiff<B, C>>>, f64),
    ) -> Self {
        let (blend, factor_value) = (formula.blend(), factor.cloned().map(untracked));
        let [update, factor] = [update, factor].map(|values| values.and_then(Values::as_float));
        let [tracks_update, tracks_factor] =
            [update, factor].map(|tensor| tensor.is_some_and(|tensor| tensor.is_tracked()));
        let compares = blend.form == Form::Peak && (state.is_tracked() || tracks_update || tracks_factor);
        let saves_state = compares || (tracks_factor && blend.weights[0] != Weight::One);
        let saves_update = compares || tracks_factor || (tracks_update && blend.form == Form::SquareSum);

        let mut parent = |tensor: &FloatTensor<Autodiff<B, C>>, save| (node.parent(tensor, save), tensor.dtype());
        let state = parent(state, saves_state);
        let update = update.map(|update| parent(update, saves_update));
        Self { blend, constant, factor_value, state, update, factor: factor.map(|factor| parent(factor, false)) }
    }

    /// `rows` are the slots of a sparse update, and their dim.
    fn give(self, upstream: FloatTensor<B>, rows: Option<(IntTensor<B>, usize)>, pass: &Backprop<B>) {
        let Blend { form, weights: [old, new] } = self.blend;
        let t = || widen::<B>(pass.saved(self.state.0));
        let x = || widen::<B>(pass.saved(self.update.expect("this formula has an update").0));
        let upstream = widen::<B>(upstream);
        let weight = |weight| self.weight(weight, &upstream);
        let times = |gradient, by| if by == Weight::One { gradient } else { B::float_mul(gradient, weight(by)) };
        let one_more = || B::float_add_scalar(weight(old), 1.0.into());

        // The gradients of the two terms, `a·t` and the update's.
        let [of_old, of_new] = match (form, rows) {
            (_, Some((slots, dim))) => {
                let (table, len) = (Values::Float(upstream.clone()), slots.shape()[0]);
                [upstream.clone(), Spread::<B>::new(table, slots, Span::along(dim), len).run().float()]
            }
            (Form::Peak, _) => split_between::<B>(upstream.clone(), times(t(), old), B::float_abs(x())),
            (Form::Mean, _) => std::array::repeat(B::float_div(upstream.clone(), one_more())),
            (Form::Zero, _) => std::array::repeat(zeros_like::<B>(&upstream)),
            (Form::Sum | Form::SquareSum | Form::Scale, _) => std::array::repeat(upstream.clone()),
        };

        let give = |parent: Option<(Parent, DType)>, gradient: &dyn Fn() -> FloatTensor<B>| {
            parent.into_iter().for_each(|(parent, dtype)| pass.give(parent, || narrow::<B>(gradient(), dtype)))
        };
        give(Some(self.state), &|| times(of_old.clone(), old));
        give(self.update, &|| match form {
            Form::SquareSum => B::float_mul(times(of_new.clone(), new), B::float_mul_scalar(x(), 2.0.into())),
            Form::Peak => B::float_mul(of_new.clone(), B::float_sign(x())),
            _ => times(of_new.clone(), new),
        });
        let new_term = || if form == Form::SquareSum { B::float_mul(x(), x()) } else { x() };
        give(self.factor, &|| {
            total::<B>(match (form, old, new) {
                (Form::Mean, ..) => B::float_mul(of_old.clone(), B::float_div(B::float_sub(t(), x()), one_more())),
                (.., Weight::One) => B::float_mul(of_old.clone(), t()),
                (_, Weight::One, _) => B::float_mul(of_new.clone(), new_term()),
                _ => B::float_mul(of_old.clone(), B::float_sub(t(), new_term())),
            })
        });
    }

    /// A weight, with the rank and the dtype of `like`.
    fn weight(&self, weight: Weight, like: &FloatTensor<B>) -> FloatTensor<B> {
        let (shape, dtype) = (Shape::from(vec![1; like.rank()]), like.dtype().into());
        let factor = match self.factor_value.clone() {
            None => return B::float_full(shape, weight.at(self.constant).into(), &like.device(), dtype),
            Some(Values::Float(factor)) => B::float_cast(factor, dtype),
            Some(Values::Int(factor)) => B::int_into_float(factor, dtype),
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
    let bool_dtype = bool_dtype::<B>(&gradient);
    let ties = B::float_equal(left.clone(), right.clone(), bool_dtype);
    let shares = B::float_mask_where(gradient.clone(), ties, B::float_mul_scalar(gradient, 0.5.into()));
    [(left.clone(), right.clone()), (right, left)]
        .map(|(own, other)| B::float_mask_fill(shares.clone(), B::float_lower(own, other, bool_dtype), 0.0.into()))
}

primitive! {
    /// Adds the rows of `update` along `dim`, times the factor or else the constant, to their slots of the state.
    pub struct SparseAccumulate {
        settings { constant: f64, dim: usize }
        inputs {
            state: Number,
            update: AnyDtype<Number>,
            factor: Option<AnyDtype<Number>>,
            slots: Index,
        }
        output { Number }
    }
}

impl Primitive for SparseAccumulate {
    fn outputs(op: &SparseAccumulate<Shapes>) -> Meta {
        op.state.clone()
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: SparseAccumulate<Autodiff<B, C>>) -> Values<Autodiff<B, C>> {
        let Values::Float(state) = &op.state else { return Values::Int(op.inner().run().int()) };
        let (mut node, rows) = (Node::<B, C>::new(), Some((op.slots.clone(), op.dim)));
        let gradient =
            Gradient::new(&mut node, Formula::DampenedAdd, state, Some(&op.update), (op.factor.as_ref(), op.constant));
        Values::Float(node.finish(op.inner().run().float(), move |upstream, pass| gradient.give(upstream, rows, pass)))
    }
}

impl Steps for SparseAccumulate {
    fn steps<B: Execute>(op: SparseAccumulate<B>) -> Values<B> {
        let SparseAccumulate { constant, dim, state, update, factor, slots } = op;
        let (sums, touched) = Compact::<B> { count: state.shape()[dim], slots }.coalesce(update, dim);
        let (formula, update, touched) = (Formula::DampenedAdd, Some(sums), Some(touched));
        Accumulate::<B> { formula, constant, dim, state, update, factor, touched }.run()
    }
}
