//! Reductions of sorted rows into slots: the scatter family and message passing.

mod kernels;
pub(crate) mod reducer;
pub(crate) mod tree;

use burn_cubecl::tensor::CubeTensor;
use burn_scatter_core::{Aux, Axis, Base, Centring, Geometry, Reduction, Spec};
use cubecl::prelude::*;

use crate::centre::Measure;
use crate::launch::{
    buffer, cube_count, cube_dim, element, element_and_number, factor, len, numbers, optional, positions, vector_size,
};
use kernels::{FinishLaunch, product_of_others, reduce_slots};
use reducer::Reducer;
use tree::{TermsLaunch, build_level, level_lens};

/// The rows of a source, sorted by slot.
#[derive(Clone, Copy, Debug)]
pub struct CsrSource<'a> {
    /// The source.
    pub src: &'a CubeTensor,
    /// The rows or edges, by slot.
    pub order: &'a CubeTensor,
    /// Where each slot starts in `order`, and where the last ends.
    pub offsets: &'a CubeTensor,
    /// The row of `src` that each entry of `order` reads.
    pub neighbors: &'a CubeTensor,
    /// `[edges]` or `[edges, heads]`, in the edges' unsorted order.
    pub weights: Option<&'a CubeTensor>,
    /// What is done to each element before it is reduced.
    pub shaping: Shaping<'a>,
}

/// What is done to an element before it is reduced.
#[derive(Clone, Copy, Debug)]
pub enum Shaping<'a> {
    /// Nothing.
    None,
    /// `x` and `extrema`: it counts only where its slot's row of `x`, weighted, equals its own row
    /// of `extrema`.
    Gated([&'a CubeTensor; 2]),
    /// It is measured from its slot's centre.
    Centred(Centring<&'a CubeTensor>),
}

impl<'a> CsrSource<'a> {
    /// Every row of `src` once, as it is.
    pub fn plain(src: &'a CubeTensor, order: &'a CubeTensor, offsets: &'a CubeTensor) -> Self {
        Self { src, order, offsets, neighbors: order, weights: None, shaping: Shaping::None }
    }
}

/// Reduces the rows into `out`, which holds the base if there is one, and is not empty.
pub fn reduce(spec: Spec, rows: CsrSource, out: &CubeTensor, aux_values: Option<&CubeTensor>) {
    let is_float = out.dtype.is_float();
    let extremum = |is_max| Reducer::Extremum { is_max, keeps_row: matches!(spec.aux, Aux::Arg(_)), is_float };
    let reducer = match spec.reduction {
        Reduction::Mean if !is_float => Reducer::IntegerMean,
        Reduction::Sum | Reduction::Mean => Reducer::Sum,
        Reduction::Prod => Reducer::Prod,
        Reduction::Min => extremum(false),
        Reduction::Max => extremum(true),
        Reduction::Assign => Reducer::Last,
    };
    let tree = Tree::build(rows, spec.geometry, reducer, spec.base == Base::Included);
    let axis = match spec.aux {
        Aux::Arg(axis) => axis,
        _ => Axis { len: 1, stride: 1 },
    };
    let finish = FinishLaunch::new(
        (spec.base != Base::None).into(),
        (spec.reduction == Reduction::Mean && is_float).into(),
        aux_values.is_some().into(),
        axis.len,
        axis.stride,
    );
    reduce_slots::launch(
        &out.client,
        cube_count(out, len(out) / tree.vector),
        cube_dim(),
        tree.vector,
        tree.terms(),
        buffer(&tree.nodes),
        buffer(&tree.node_aux),
        buffer(out),
        optional(aux_values, out),
        tree.level_lens.len(),
        finish,
        factor(out, spec.scale),
        element_and_number(out),
    );
}

/// Gives each element of the source its slot's `upstream` times the other elements of the slot.
pub fn product_gradient(geometry: Geometry, rows: CsrSource, upstream: &CubeTensor, out: &CubeTensor) {
    let tree = Tree::build(rows, geometry, Reducer::Prod, false);
    product_of_others::launch(
        &out.client,
        cube_count(out, len(out) / tree.vector),
        cube_dim(),
        tree.vector,
        tree.terms(),
        buffer(&tree.nodes),
        buffer(&tree.node_aux),
        buffer(upstream),
        buffer(out),
        tree.level_lens.len(),
        element(out),
    );
}

/// The partial results of long slots; see [`tree`].
struct Tree<'a> {
    rows: CsrSource<'a>,
    geometry: Geometry,
    reducer: Reducer,
    includes_base: bool,
    heads: usize,
    vector: usize,
    level_lens: Vec<usize>,
    nodes: CubeTensor,
    node_aux: CubeTensor,
}

impl<'a> Tree<'a> {
    fn build(rows: CsrSource<'a>, geometry: Geometry, reducer: Reducer, includes_base: bool) -> Self {
        let src = rows.src;
        let heads = rows.weights.map_or(0, |weights| weights.meta.shape()[1..].iter().product());
        let vector = vector_size(geometry.width / heads.max(1));
        let level_lens = level_lens(len(rows.order));
        let node_len = geometry.planes * geometry.width;
        let elements = level_lens.iter().sum::<usize>() * node_len;
        let (nodes, node_aux) =
            (numbers(src, elements), positions(src, if reducer.keeps_aux() { elements } else { 0 }));
        let tree = Self { rows, geometry, reducer, includes_base, heads, vector, level_lens, nodes, node_aux };

        let mut level_start = 0;
        for (level, level_len) in (1..).zip(&tree.level_lens) {
            build_level::launch(
                &src.client,
                cube_count(src, level_len * node_len / vector),
                cube_dim(),
                vector,
                tree.terms(),
                buffer(&tree.nodes),
                buffer(&tree.node_aux),
                level,
                level_start,
                element_and_number(src),
            );
            level_start += level_len;
        }
        tree
    }

    fn terms<T: Numeric, N: Size>(&self) -> TermsLaunch<T, N> {
        let CsrSource { src, order, offsets, neighbors, weights, shaping } = self.rows;
        let (tables, measure) = match shaping {
            Shaping::None => ([None, None], None),
            Shaping::Gated(tables) => (tables.map(Some), None),
            Shaping::Centred(centring) => ([Some(centring.centres), centring.shifts], Some(Measure::of(centring))),
        };
        TermsLaunch::new(
            buffer(src),
            buffer(neighbors),
            buffer(order),
            buffer(offsets),
            optional(weights, src),
            optional(tables[0], src),
            optional(tables[1], src),
            self.geometry.planes,
            self.geometry.rows,
            self.geometry.slots,
            self.geometry.width / self.vector,
            len(order),
            self.level_lens.iter().sum(),
            self.heads,
            self.includes_base.into(),
            matches!(shaping, Shaping::Gated(_)),
            measure,
            self.reducer,
        )
    }
}
