//! Reductions of sorted rows into slots: the scatter family and message passing.
//!
//! A thread computes one vector of one output row, so neighbouring threads read a row together. Long slots are first
//! reduced in parts by the tree of `tree.rs`.

mod kernels;
mod reducer;
pub(crate) mod terms;

use burn_scatter_core::{Aux, Axis, Base, Centring, Geometry, Reduction, Spec};

use crate::centre::Measure;
use crate::prelude::*;
use crate::tree::{Csr, PassLaunch, Tree};
use crate::tuning::TUNING;
use kernels::{FinishLaunch, build_nodes, product_of_others, reduce_slots};
use reducer::Reducer;
use terms::TermsLaunch;

/// The rows of a source, sorted by slot.
#[derive(Clone, Copy, Debug)]
pub struct CsrSource<'a> {
    /// The source.
    pub src: &'a CubeTensor,
    /// Which of its rows each slot reads.
    pub csr: Csr<'a>,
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
    let plan = Plan::new(rows, spec.geometry, reducer, spec.base == Base::Included);
    let axis = match spec.aux {
        Aux::Arg(axis) => axis,
        _ => Axis { len: 1, stride: 1 },
    };
    plan.run(spec.geometry.slots, |pass, grid| {
        let finish = FinishLaunch::new(
            (spec.base != Base::None).into(),
            (spec.reduction == Reduction::Mean && is_float).into(),
            aux_values.is_some().into(),
            axis.len,
            axis.stride,
        );
        reduce_slots::launch(
            &out.client,
            grid,
            cube_dim(),
            plan.vector,
            pass,
            plan.terms(),
            buffer(&plan.nodes),
            buffer(&plan.node_aux),
            buffer(out),
            optional(aux_values, out),
            finish,
            factor(out, spec.scale),
            element_and_number(out),
        );
    });
}

/// Gives each element of the source its slot's `upstream` times the other elements of the slot.
pub fn product_gradient(geometry: Geometry, rows: CsrSource, upstream: &CubeTensor, out: &CubeTensor) {
    let plan = Plan::new(rows, geometry, Reducer::Prod, false);
    plan.run(geometry.rows, |pass, grid| {
        product_of_others::launch(
            &out.client,
            grid,
            cube_dim(),
            plan.vector,
            pass,
            plan.terms(),
            buffer(&plan.nodes),
            buffer(&plan.node_aux),
            input(upstream, plan.vector),
            buffer(out),
            element(out),
        );
    });
}

/// What the launches of one reduction share.
struct Plan<'a> {
    rows: CsrSource<'a>,
    geometry: Geometry,
    reducer: Reducer,
    includes_base: bool,
    heads: usize,
    vector: usize,
    tree: Tree,
    src_and_tables: [View; 3],
    weights: View,
    nodes: CubeTensor,
    node_aux: CubeTensor,
}

impl<'a> Plan<'a> {
    fn new(rows: CsrSource<'a>, geometry: Geometry, reducer: Reducer, includes_base: bool) -> Self {
        let (src, number) = (rows.src, number_dtype(rows.src));
        let heads = rows.weights.map_or(0, |weights| weights.meta.shape()[1..].iter().product());
        let vector = vector_size(geometry.width / heads.max(1));
        let tree = Tree::new(rows.csr, geometry.planes * geometry.width / vector, vector * number.size());
        let [first, second] = match rows.shaping {
            Shaping::None => [None, None],
            Shaping::Gated(tables) => tables.map(Some),
            Shaping::Centred(centring) => [Some(centring.centres), centring.shifts],
        };
        Self {
            src_and_tables: View::group([Some(src), first, second], src, vector, 1),
            weights: View::optional(rows.weights, src, 1),
            nodes: tree.scratch(vector, number),
            node_aux: tree.scratch(if reducer.keeps_aux() { vector } else { 0 }, DType::I32),
            rows,
            geometry,
            reducer,
            includes_base,
            heads,
            vector,
            tree,
        }
    }

    /// Builds the tree, and then calls `finish`, whose grid has `count` threads for each column.
    fn run(&self, count: usize, finish: impl Fn(PassLaunch, CubeCount)) {
        let src = self.rows.src;
        self.tree.run(count, |pass, grid| {
            if !pass.builds {
                return finish(pass, grid);
            }
            let ([nodes, node_aux], types) = ([&self.nodes, &self.node_aux].map(buffer), element_and_number(src));
            build_nodes::launch(&src.client, grid, cube_dim(), self.vector, pass, self.terms(), nodes, node_aux, types);
        });
    }

    fn terms<T: Numeric, N: Size>(&self) -> TermsLaunch<T, N> {
        let [src, first_table, second_table] = self.src_and_tables.each_ref().map(View::input);
        let measure = match self.rows.shaping {
            Shaping::Centred(centring) => Some(Measure::of(centring)),
            _ => None,
        };
        TermsLaunch::new(
            src,
            first_table,
            second_table,
            self.weights.input(),
            self.geometry.rows,
            self.geometry.width / self.vector,
            self.heads,
            self.includes_base.into(),
            matches!(self.rows.shaping, Shaping::Gated(_)),
            measure,
            self.reducer,
            TUNING.batch,
        )
    }
}
