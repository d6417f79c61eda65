//! The tensors that the kernels of attention read.

use burn_scatter_core::{Score, dropout_threshold};

use crate::dropout::is_kept;
use crate::edges::leak;
use crate::prelude::*;

pub type Attention<'a> = burn_scatter_core::Attention<&'a CubeTensor>;

/// The kind of attention. A model has one or two kinds, so each gets shaders of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub is_dot: bool,
    has_vector: bool,
    /// Whether an edge has a row for each head, which is added to its sender's key.
    joins_edge: bool,
    /// Whether an edge has one row for all heads, which is a second message.
    pub shares_edge: bool,
}

impl Form {
    /// Whether an edge's row is added to its sender's value too.
    pub fn sends_edge(self) -> bool {
        self.is_dot && self.joins_edge
    }
}

/// Where inputs are packed, a kernel's buffers are its lists, the keys, and then the values.
pub struct Operands<'a> {
    pub attention: Attention<'a>,
    pub form: Form,
    dropout_key: Option<&'a CubeTensor>,
    /// The vector size of all that makes a score, and that of the values. GAT's keys have one column, and its values many.
    pub vectors: [usize; 2],
    /// Of a head of the keys, the values and a shared edge, in vectors.
    pub widths: [usize; 3],
    keys: [View; 4],
    /// The gradients of both outputs, and the values that they multiply. The forward pass has none.
    pub values: [View; 3],
}

impl<'a> Operands<'a> {
    pub fn new(
        attention: Attention<'a>,
        dropout_key: Option<&'a CubeTensor>,
        [upstream, second_upstream]: [Option<&CubeTensor>; 2],
    ) -> Self {
        let Attention { query, key, value, vector, edge, edge_query, widths, .. } = attention;
        let of_keys = widths.into_iter().map(vector_size).fold(usize::MAX, usize::min);
        let (is_dot, shares_edge) = (matches!(attention.score, Score::Dot(_)), edge_query.is_some());
        let joins_edge = edge.is_some() && !shares_edge;
        let of_values = if is_dot && edge.is_some() { of_keys } else { vector_size(widths[1]) };
        Self {
            attention,
            form: Form { is_dot, has_vector: vector.is_some(), joins_edge, shares_edge },
            dropout_key,
            vectors: [of_keys, of_values],
            widths: [widths[0] / of_keys, widths[1] / of_values, widths[2] / of_keys],
            keys: View::group([Some(query), Some(key), vector.or(edge_query), edge], query, of_keys, 1),
            values: View::group([upstream, second_upstream, upstream.and(Some(value))], query, of_values, 2),
        }
    }

    pub fn keys<T: Numeric, K: Size>(&self) -> KeysLaunch<T, K> {
        let Attention { score, heads, query: like, .. } = self.attention;
        let (Score::Dot(scale_or_slope) | Score::Additive(scale_or_slope)) = score;
        let ([query, key, table, edge], [width, _, shared]) = (self.keys.each_ref().map(View::input), self.widths);
        KeysLaunch::new(query, key, table, edge, heads, width, shared, factor(like, scale_or_slope), self.form)
    }

    pub fn mask(&self) -> MaskLaunch {
        let (Attention { dropout, query: like, .. }, key) = (self.attention, self.dropout_key);
        let scale = factor(like, 1.0 / (1.0 - dropout));
        MaskLaunch::new(optional(key, like), dropout_threshold(dropout), scale, key.is_some())
    }
}

/// All that makes a score.
#[derive(CubeLaunch, CubeType)]
pub struct Keys<T: Numeric, K: Size> {
    pub query: Input<Vector<T, K>>,
    pub key: Input<Vector<T, K>>,
    /// The `vector` of an additive score, or the `edge_query` of a dot product.
    pub table: Input<Vector<T, K>>,
    pub edge: Input<Vector<T, K>>,
    pub heads: usize,
    pub width: usize,
    /// That of an edge that all heads share, or 0.
    pub shared_width: usize,
    scale_or_slope: InputScalar,
    #[cube(comptime)]
    pub form: Form,
}

#[cube]
impl<T: Numeric, K: Size> Keys<T, K> {
    pub fn scale(&self) -> T {
        if comptime!(self.form.is_dot) { self.scale_or_slope.get::<T>() } else { T::from_int(1) }
    }

    /// Where a column of a row's head is, in a tensor that is as wide as the keys.
    pub fn place(&self, row: usize, head: usize, column: usize) -> usize {
        (row * self.heads + head) * self.width + column
    }

    /// A sender's key, plus the edge's row if that joins it.
    pub fn joined(&self, key: Vector<T, K>, edge: usize, head: usize, column: usize) -> Vector<T, K> {
        let mut sum = key;
        if comptime!(self.form.joins_edge) {
            sum += self.edge.at(self.place(edge, head, column));
        }
        sum
    }

    /// The `vector` of an additive score, or ones.
    pub fn vector(&self, head: usize, column: usize) -> Vector<T, K> {
        let mut vector = Vector::<T, K>::cast_from(1u32);
        if comptime!(self.form.has_vector) {
            vector = self.table.at(head * self.width + column);
        }
        vector
    }

    /// `value` times the slope of an additive score's activation at `z`.
    pub fn leak(&self, value: Vector<T, K>, z: Vector<T, K>) -> Vector<T, K> {
        leak::<T, K>(value, z, self.scale_or_slope.get::<T>())
    }
}

/// The dropout of a tensor of `[edges, heads]`.
#[derive(CubeLaunch, CubeType)]
pub struct Mask {
    key: Box<[u32]>,
    threshold: u32,
    scale: InputScalar,
    #[cube(comptime)]
    drops: bool,
}

#[cube]
impl Mask {
    pub fn apply<T: Numeric>(&self, value: T, at: usize) -> T {
        let mut kept = value;
        if comptime!(self.drops) {
            kept = select(is_kept(&self.key, at, self.threshold), value * self.scale.get::<T>(), T::from_int(0));
        }
        kept
    }
}

/// The same vector under the name of another size. Where an edge is part of a message, the two sizes are equal.
#[cube]
pub fn resized<T: Numeric, A: Size, B: Size>(vector: Vector<T, A>) -> Vector<T, B> {
    let mut out = Vector::<T, B>::cast_from(0u32);
    let (from, to) = (vector.vector_size().comptime(), out.vector_size().comptime());
    #[unroll]
    for lane in 0..comptime!(from.min(to)) {
        out.insert(lane, vector.extract(lane));
    }
    out
}
