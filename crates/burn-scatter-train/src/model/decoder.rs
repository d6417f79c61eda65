//! From the rows of two nodes to what is predicted of their pair.

use burn::tensor::{Device, Tensor};
use burn_scatter::{Edges, Result};
use burn_scatter_data::Table;

/// Where edges are directed within one kind of node, the first half of a row is for a source and the second for a target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decoder {
    /// The logit of a link within one kind is `b + b′ − ‖p − p′‖² / 2` for rows `[p, b]` and `[p′, b′]`: near nodes link, and
    /// so do popular ones.
    Distance { is_directed: bool },
    /// That of a link between two kinds is `p · p′ + b′`.
    Product,
    /// A row is `[p, b]` for each of the `count` outputs of an edge's label, which is `p · p′ + b + b′`.
    Labels { count: usize, is_directed: bool },
}

impl Decoder {
    /// For links, or for labels of edges that have so many `outputs`.
    pub fn new(outputs: Option<usize>, has_two_kinds: bool, is_directed: bool) -> Self {
        match outputs {
            Some(count) => Self::Labels { count, is_directed },
            None if has_two_kinds => Self::Product,
            None => Self::Distance { is_directed },
        }
    }

    /// Whether each node also has a row of its own in the table of embeddings, which is added to the network's.
    pub fn has_own_rows(self) -> bool {
        !matches!(self, Self::Distance { .. })
    }

    /// The width of a row whose points have so many coordinates together.
    pub fn width(self, coordinates: usize) -> usize {
        let half = match self {
            Self::Distance { .. } | Self::Product => coordinates + 1,
            Self::Labels { count, .. } => count * ((coordinates / count).max(2) + 1),
        };
        if self.is_directed() { 2 * half } else { half }
    }

    pub fn edges(pairs: &[[u32; 2]], nodes: usize, device: &Device) -> Result<Edges> {
        let end = |at: usize| Tensor::from_data(Vec::from_iter(pairs.iter().map(|pair| pair[at])).as_slice(), device);
        Edges::new(end(0), end(1), nodes)
    }

    /// From a row for each node to the outputs of these pairs of them.
    pub fn along(self, rows: Tensor<2>, pairs: &Edges) -> Result<Tensor<2>> {
        let [sources, targets] = self.factors(rows);
        let (nodes, outputs) = (sources.dims()[0], self.outputs());
        let [sources, targets] =
            [sources, targets].map(|rows| rows.clone().reshape([nodes, outputs, rows.dims()[1] / outputs]));
        pairs.edge_dot::<3, 2>(sources, targets)
    }

    /// From the rows of the sources of some pairs, and below them those of their targets, to the pairs' outputs.
    pub fn of_ends(self, rows: Tensor<2>) -> Tensor<2> {
        let (pairs, outputs, [sources, targets]) = (rows.dims()[0] / 2, self.outputs(), self.factors(rows));
        let products = sources.narrow(0, 0, pairs) * targets.narrow(0, pairs, pairs);
        products.clone().reshape([pairs * outputs, products.dims()[1] / outputs]).sum_dim(1).reshape([pairs, outputs])
    }

    /// Each node's row as a source and as a target, whose inner product is the pair's output. Several outputs lie side by side.
    pub fn factors(self, rows: Tensor<2>) -> [Tensor<2>; 2] {
        let ([nodes, width], outputs) = (rows.dims(), self.outputs());
        let width = if self.is_directed() { width / 2 } else { width };
        let end = |start| {
            let (rows, each) = (rows.clone().narrow(1, start, width), width / outputs);
            let rows = if outputs == 1 { rows } else { rows.reshape([nodes * outputs, each]) };
            let (point, mut own) = (rows.clone().narrow(1, 0, each - 1), rows.narrow(1, each - 1, 1));
            if let Self::Distance { .. } = self {
                own = own - (point.clone() * point.clone()).sum_dim(1) / 2.0;
            }
            let ones = Tensor::ones(own.shape(), &own.device());
            (point, own, ones)
        };
        let source = end(0);
        let target = if self.is_directed() { end(width) } else { source.clone() };
        let [sources, targets] = match self {
            Self::Product => [vec![source.0, source.2], vec![target.0, target.1]],
            _ => [vec![source.0, source.1, source.2], vec![target.0, target.2, target.1]],
        };
        [sources, targets]
            .map(|parts| Tensor::cat(parts, 1))
            .map(|rows| rows.clone().reshape([nodes, outputs * rows.dims()[1]]))
    }

    /// In main memory, the logit of a link from the rows of its source and its target.
    pub fn score(self, rows: [&[f32]; 2]) -> f32 {
        let [(source, own), (target, other)] = [0, 1].map(|end| point_and_bias(self.half(rows[end], end)));
        match self {
            Self::Distance { .. } => own + other - sum(source, target, |a, b| (a - b) * (a - b)) / 2.0,
            _ => sum(source, target, |a, b| a * b) + other,
        }
    }

    /// In main memory, the outputs of these pairs with `offsets` added, from a row for each node.
    pub fn labels(self, rows: &Table, pairs: &[[u32; 2]], offsets: &[f32]) -> Vec<f32> {
        let (values, width) = (rows.stored().expect("a network's rows are dense"), rows.width());
        let outputs = |pair: &[u32; 2]| {
            let [sources, targets] = [0, 1].map(|end| self.half(&values[pair[end] as usize * width..][..width], end));
            let (each, offsets) = (sources.len() / self.outputs(), offsets.iter().chain(std::iter::repeat(&0.0)));
            sources.chunks(each).zip(targets.chunks(each)).zip(offsets).map(|((source, target), offset)| {
                let [(source, own), (target, other)] = [source, target].map(point_and_bias);
                sum(source, target, |a, b| a * b) + own + other + offset
            })
        };
        pairs.iter().flat_map(outputs).collect()
    }

    /// A source's or a target's point, and a number. A link's logit is the inner product of its points, plus its target's
    /// number, plus something of its source alone.
    pub fn as_product(self, row: &[f32], end: usize) -> (&[f32], f32) {
        let (point, own) = point_and_bias(self.half(row, end));
        (point, if let Self::Distance { .. } = self { own - sum(point, point, |a, b| a * b) / 2.0 } else { own })
    }

    fn half(self, row: &[f32], end: usize) -> &[f32] {
        if self.is_directed() { &row[end * row.len() / 2..][..row.len() / 2] } else { row }
    }

    fn outputs(self) -> usize {
        if let Self::Labels { count, .. } = self { count } else { 1 }
    }

    fn is_directed(self) -> bool {
        matches!(self, Self::Distance { is_directed: true } | Self::Labels { is_directed: true, .. })
    }
}

fn point_and_bias(row: &[f32]) -> (&[f32], f32) {
    (&row[..row.len() - 1], row[row.len() - 1])
}

/// In eight lanes, which the compiler may not choose for itself.
fn sum(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((left, left_rest), (right, right_rest), mut lanes) = (left.as_chunks::<8>(), right.as_chunks::<8>(), [0.0; 8]);
    for (left, right) in left.iter().zip(right) {
        (0..8).for_each(|lane| lanes[lane] += term(left[lane], right[lane]));
    }
    lanes.into_iter().chain(left_rest.iter().zip(right_rest).map(|(&a, &b)| term(a, b))).sum()
}
