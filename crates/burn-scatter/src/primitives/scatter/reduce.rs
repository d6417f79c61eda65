//! The reduction over segments, and the primitives of its gradient.

use super::{Extrema, Groups, Sorted, Spread};
use crate::primitives::define::prelude::*;

primitive! {
    /// Reduces the rows of `src` into their slots, in `base` if there is one.
    pub struct SegmentReduce {
        settings { scatter: Scatter, aux: Aux }
        inputs { src: Number, groups: Groups, base: Option<Number> }
        output { Reduced }
    }
}

/// The auxiliary output of a reduction: an i32 beside each result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aux {
    None,
    /// How many elements share the gradient: the tied ones of an extremum, otherwise all.
    Count,
    /// The chosen element's position along the dim, or the dim's length if there is none.
    Arg,
}

tensors! {
    pub struct Reduced {
        values: Number,
        aux: Option<Index>,
    }
}

impl Reduced<Shapes> {
    pub fn of(values: Meta, aux: Aux) -> Self {
        Self { aux: (aux != Aux::None).then(|| Meta { dtype: DType::I32, ..values.clone() }), values }
    }
}

impl<B: Execute> SegmentReduce<B> {
    /// With no base and no aux.
    pub fn new(src: Values<B>, groups: Groups<B>, scatter: Scatter) -> Self {
        Self { scatter, aux: Aux::None, src, groups, base: None }
    }

    /// Runs it on floats, with no base and no aux.
    pub fn of_floats(src: FloatTensor<B>, groups: Groups<B>, scatter: Scatter) -> FloatTensor<B> {
        Self::new(Values::Float(src), groups, scatter).run().values.float()
    }

    /// Runs it, or for a product of floats the [`Product`] that stands for it.
    pub fn reduce(self) -> Reduced<B> {
        match self {
            Self { scatter, aux, src: Values::Float(src), groups, base } if scatter.reduce == Reduce::Prod => {
                Product { scatter, aux, src, groups, base: base.map(Values::float) }.run()
            }
            other => other.run(),
        }
    }
}

/// Whether a reduction must be recorded in f32. A backward pass of several steps would round a half
/// type after each, and could not recognise an extremum once it is rounded.
pub fn needs_f32(reduce: Reduce, dtype: DType) -> bool {
    !matches!(reduce, Reduce::Sum | Reduce::Assign) && matches!(dtype, DType::F16 | DType::BF16)
}

impl Primitive for SegmentReduce {
    fn outputs(op: &SegmentReduce<Shapes>) -> Reduced<Shapes> {
        Reduced::of(op.src.resized(op.scatter.span.dim, op.scatter.size), op.aux)
    }

    /// If the caller asks for [`Aux::Arg`], the chosen element alone gets the gradient.
    fn record<B: Execute, C: CheckpointStrategy>(op: SegmentReduce<Autodiff<B, C>>) -> Reduced<Autodiff<B, C>> {
        let Values::Float(src) = &op.src else {
            let Reduced { values, aux } = op.inner().run();
            return Reduced { values: Values::Int(values.int()), aux };
        };
        let (scatter, base, dtype) = (op.scatter, op.base.as_ref().and_then(Values::as_float), src.dtype());
        let tracks_base = base.is_some_and(|base| base.is_tracked());
        let (tracked, by_arg) =
            (src.is_tracked() || tracks_base, op.aux == Aux::Arg || scatter.reduce == Reduce::Assign);
        if tracked && !by_arg && needs_f32(scatter.reduce, dtype) {
            let widen = |values: Values<_>| values.map_float(widen::<Autodiff<B, C>>);
            let out = Self::record::<B, C>(SegmentReduce { src: widen(op.src), base: op.base.map(widen), ..op });
            return Reduced { values: out.values.map_float(|values| narrow::<Autodiff<B, C>>(values, dtype)), ..out };
        }
        let is_extremum = !by_arg && matches!(scatter.reduce, Reduce::Min | Reduce::Max);
        let saves = tracked && (is_extremum || scatter.reduce == Reduce::Prod);
        let aux = match scatter.reduce {
            _ if !tracked => op.aux,
            _ if by_arg => Aux::Arg,
            Reduce::Sum | Reduce::Prod if !(scatter.base == Base::Exclude && tracks_base) => op.aux,
            _ => Aux::Count,
        };
        let (mut node, len, is_asked) = (Node::<B, C>::new(), src.shape()[scatter.span.dim], op.aux != Aux::None);
        let src = node.parent(src, saves);
        let base = base.map(|base| node.parent(base, saves && scatter.base == Base::Include));

        let op = SegmentReduce { aux, ..op.inner() };
        let groups = op.groups.clone();
        let Reduced { values, aux } = op.reduce();
        let (out, asked) = (values.float(), aux.clone().filter(|_| is_asked));
        let gradient =
            Gradient { scatter, len, by_arg, groups, aux, extrema: is_extremum.then(|| out.clone()), src, base };
        Reduced { values: Values::Float(node.finish(out, |upstream, pass| gradient.give(upstream, pass))), aux: asked }
    }
}

/// What the backward pass keeps.
struct Gradient<B: Execute> {
    scatter: Scatter,
    /// The source's length along the dim.
    len: usize,
    /// Whether `aux` holds positions, and not counts.
    by_arg: bool,
    groups: Groups<B>,
    aux: Option<IntTensor<B>>,
    extrema: Option<FloatTensor<B>>,
    src: Parent,
    base: Option<Parent>,
}

impl<B: Execute> Gradient<B> {
    fn give(self, upstream: FloatTensor<B>, pass: &Backprop<B>) {
        let shares = match self.scatter.reduce {
            Reduce::Mean | Reduce::Min | Reduce::Max if !self.by_arg => {
                Share::<B> { gradient: upstream, counts: self.aux() }.run()
            }
            _ => upstream,
        };
        pass.give(self.src, || self.for_src(shares.clone(), pass));
        if let Some(base) = self.base {
            pass.give(base, || self.for_base(shares, base, pass));
        }
    }

    fn aux(&self) -> IntTensor<B> {
        self.aux.clone().expect("the forward pass keeps an aux for this reduction")
    }

    fn extrema(&self) -> FloatTensor<B> {
        self.extrema.clone().expect("the forward pass keeps its extrema")
    }

    fn for_src(&self, shares: FloatTensor<B>, pass: &Backprop<B>) -> FloatTensor<B> {
        let Scatter { span, reduce, scale, .. } = self.scatter;
        if reduce == Reduce::Prod {
            let base = self.base.filter(|_| self.scatter.base == Base::Include).map(|base| pass.saved(base));
            let src = pass.saved(self.src);
            let sorted = self.groups.clone().into_sorted(span.geometry(&src.shape(), &shares.shape()).slots);
            return product_gradient(ProductGradient { span, src, upstream: shares, sorted }, base);
        }
        let equal = self.extrema.clone().map(|extrema| Extrema { src: pass.saved(self.src), extrema });
        let spread = Spread::<B>::new(Values::Float(shares), self.groups.slots.clone(), span, self.len);
        Spread { scale, equal, winners: self.by_arg.then(|| self.aux()), ..spread }.run().float()
    }

    /// In a slot that got no element, the base's share is the whole gradient.
    fn for_base(&self, shares: FloatTensor<B>, base: Parent, pass: &Backprop<B>) -> FloatTensor<B> {
        let dtype = bool_dtype::<B>(&shares);
        let aux_other_than = |value: usize| B::int_not_equal_elem(self.aux(), (value as i64).into(), dtype);
        let lost = match (self.scatter.reduce, self.scatter.base) {
            (Reduce::Assign, _) => aux_other_than(self.len),
            (_, Base::Exclude) => aux_other_than(0),
            (Reduce::Min, _) => B::float_greater(pass.saved(base), self.extrema(), dtype),
            (Reduce::Max, _) => B::float_lower(pass.saved(base), self.extrema(), dtype),
            (Reduce::Sum | Reduce::Mean, _) => return shares,
            (Reduce::Prod, _) => {
                let product =
                    SegmentReduce::new(Values::Float(pass.saved(self.src)), self.groups.clone(), self.scatter);
                return SegmentReduce { base: Some(Values::Float(shares)), ..product }.reduce().values.float();
            }
        };
        B::float_mask_fill(shares, lost, 0.0.into())
    }
}

primitive! {
    /// Divides a gradient, in f32 or f64, by the number of elements that share it, where there are any.
    pub struct Share {
        inputs { gradient: Float, counts: Index }
        output { Float }
    }
}

impl Primitive for Share {
    fn outputs(op: &Share<Shapes>) -> Meta {
        op.gradient.clone()
    }
}

primitive! {
    /// A [`SegmentReduce`] that multiplies floats, and gives 0 for a slot of finite values that holds a zero.
    ///
    /// Floats multiplied in turn may overflow before they meet a zero, and ∞ × 0 is NaN. So the same
    /// product is taken of their signs, which is 0 just where a zero meets finite values only.
    pub struct Product {
        settings { scatter: Scatter, aux: Aux }
        inputs { src: Float, groups: Groups, base: Option<Float> }
        output { Reduced }
    }
}

impl<B: Execute> Product<B> {
    fn plain(self) -> SegmentReduce<B> {
        let Self { scatter, aux, src, groups, base } = self;
        SegmentReduce { scatter, aux, src: Values::Float(src), groups, base: base.map(Values::Float) }
    }
}

impl Primitive for Product {
    fn outputs(op: &Product<Shapes>) -> Reduced<Shapes> {
        Reduced::of(op.src.resized(op.scatter.span.dim, op.scatter.size), op.aux)
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Product<Autodiff<B, C>>) -> Reduced<Autodiff<B, C>> {
        <SegmentReduce>::record(op.plain())
    }
}

impl Steps for Product {
    fn steps<B: Execute>(op: Product<B>) -> Reduced<B> {
        if op.src.shape().num_elements() == 0 {
            return op.plain().run();
        }
        let (src, base) = (signs::<B>(op.src.clone()), op.base.clone().map(signs::<B>));
        let of_signs =
            Product { aux: Aux::None, src, groups: op.groups.clone(), base, ..op }.plain().run().values.float();
        let Reduced { values, aux } = op.plain().run();
        Reduced { values: Values::Float(with_zeros_of::<B>(of_signs, values.float())), aux }
    }
}

/// Runs the gradient of a product that a `base` may have joined, with zeros where the same rule gives them.
fn product_gradient<B: Execute>(op: ProductGradient<B>, base: Option<FloatTensor<B>>) -> FloatTensor<B> {
    if op.src.shape().num_elements() == 0 {
        return op.run();
    }
    let of = |convert: fn(FloatTensor<B>) -> FloatTensor<B>| {
        let upstream = base.clone().into_iter().map(convert).fold(convert(op.upstream.clone()), B::float_mul);
        ProductGradient { src: convert(op.src.clone()), upstream, ..op.clone() }.run()
    };
    with_zeros_of::<B>(of(signs::<B>), of(|x| x))
}

/// ±1 for each value but 0, ±∞ and NaN, which stay as they are.
fn signs<B: Execute>(x: FloatTensor<B>) -> FloatTensor<B> {
    let (size, dtype) = (B::float_abs(x.clone()), bool_dtype::<B>(&x));
    let is_finite = B::float_lower_elem(size.clone(), f64::INFINITY.into(), dtype);
    let has_sign = B::bool_and(is_finite, B::float_greater_elem(size, 0.0.into(), dtype));
    B::float_mask_where(x.clone(), has_sign, B::float_sign(x))
}

fn with_zeros_of<B: Execute>(of_signs: FloatTensor<B>, values: FloatTensor<B>) -> FloatTensor<B> {
    let is_zero = B::float_equal_elem(of_signs.clone(), 0.0.into(), bool_dtype::<B>(&values));
    B::float_mask_where(values, is_zero, of_signs)
}

primitive! {
    /// Gives each element of `src` its slot's `upstream` times the other elements of the slot.
    pub struct ProductGradient {
        settings { span: Span }
        inputs { src: Float, upstream: Float, sorted: Sorted }
        output { Float }
    }
}

impl Primitive for ProductGradient {
    fn outputs(op: &ProductGradient<Shapes>) -> Meta {
        op.src.clone()
    }
}
