use serde_json::json;

use super::{Random, case, index, named, reduce};
use crate::case::{Array, Case};

/// A random case on a bipartite graph.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The name of the values' type.
    pub dtype: &'static str,
    /// The numbers of senders and receivers.
    pub nodes: [usize; 2],
    /// The number of edges.
    pub edges: usize,
    /// The shape of a node's features: `[F]` or `[H, F]`.
    pub features: Vec<usize>,
    /// The share of each end that names one node.
    pub hub_percent: usize,
    /// Seeds the inputs.
    pub seed: u64,
}

impl Graph {
    fn width(&self) -> usize {
        self.features.iter().product()
    }

    fn ends(&self, random: &mut Random) -> [Vec<usize>; 2] {
        self.nodes.map(|nodes| random.slots(self.edges, nodes, self.hub_percent))
    }

    /// The features of the senders, for end 0, or of the receivers.
    fn on_nodes(&self, end: usize, data: Vec<f64>) -> Option<Array> {
        Some(Array::floats(&[&[self.nodes[end]], &self.features[..]].concat(), data))
    }

    /// `[E]` or `[E, H]`, or nothing for rank 0.
    fn on_edges(&self, rank: usize, data: Vec<f64>) -> Option<Array> {
        (rank > 0).then(|| Array::floats(&[self.edges, self.features[0]][..rank], data))
    }

    fn list(&self, nodes: &[usize]) -> Option<Array> {
        Some(index(&[self.edges], nodes))
    }

    /// A `propagate` with weights of the given rank, or none for 0.
    pub fn propagate(&self, reduction: &str, weight_rank: usize) -> Case {
        let (mut random, width) = (Random::new(self.seed), self.width());
        let heads = if weight_rank == 2 { self.features[0] } else { 1 };
        let [senders, receivers] = self.ends(&mut random);
        let [x, upstream] = self.nodes.map(|nodes| random.multiples(nodes * width, 8, 0.25));
        let weight =
            if weight_rank == 0 { vec![1.0; self.edges] } else { random.multiples(self.edges * heads, 4, 0.25) };

        let mut incoming = vec![Vec::new(); self.nodes[1]];
        (0..self.edges).for_each(|edge| incoming[receivers[edge]].push(edge));
        let (mut out, mut x_gradient, mut weight_gradient) =
            (vec![0.0; upstream.len()], vec![0.0; x.len()], vec![0.0; weight.len()]);
        for at in (0..out.len()).filter(|at| !incoming[at / width].is_empty()) {
            let column = at % width;
            let factors = |&edge: &usize| (senders[edge] * width + column, edge * heads + column / (width / heads));
            let factors: Vec<_> = incoming[at / width].iter().map(factors).collect();
            let messages: Vec<_> = factors.iter().map(|&(in_x, in_weight)| x[in_x] * weight[in_weight]).collect();
            let (value, derivatives) = reduce(reduction, &messages);
            out[at] = value;
            for ((in_x, in_weight), derivative) in factors.into_iter().zip(derivatives) {
                x_gradient[in_x] += upstream[at] * derivative * weight[in_weight];
                weight_gradient[in_weight] += upstream[at] * derivative * x[in_x];
            }
        }
        Case {
            inputs: named([
                ("x", self.on_nodes(0, x)),
                ("weight", self.on_edges(weight_rank, weight)),
                ("senders", self.list(&senders)),
                ("receivers", self.list(&receivers)),
            ]),
            outputs: named([("out", self.on_nodes(1, out))]),
            upstream: self.on_nodes(1, upstream),
            grads: named([
                ("x", self.on_nodes(0, x_gradient)),
                ("weight", self.on_edges(weight_rank, weight_gradient)),
            ]),
            ..case(
                &(self, reduction, weight_rank),
                "propagate",
                self.dtype,
                json!({"size": self.nodes[1], "reduce": reduction}),
            )
        }
    }

    /// An `edge_dot`.
    pub fn edge_dot(&self) -> Case {
        let (mut random, width, rank) = (Random::new(self.seed), self.width(), self.features.len());
        let heads = if rank == 2 { self.features[0] } else { 1 };
        let [senders, receivers] = self.ends(&mut random);
        let [x, y] = self.nodes.map(|nodes| random.multiples(nodes * width, 8, 0.25));
        let upstream = random.multiples(self.edges * heads, 4, 0.25);

        let (mut out, mut x_gradient, mut y_gradient) =
            (vec![0.0; upstream.len()], vec![0.0; x.len()], vec![0.0; y.len()]);
        for (edge, column) in (0..self.edges).flat_map(|edge| (0..width).map(move |column| (edge, column))) {
            let at = edge * heads + column / (width / heads);
            let (in_x, in_y) = (senders[edge] * width + column, receivers[edge] * width + column);
            out[at] += x[in_x] * y[in_y];
            x_gradient[in_x] += upstream[at] * y[in_y];
            y_gradient[in_y] += upstream[at] * x[in_x];
        }
        Case {
            inputs: named([
                ("x", self.on_nodes(0, x)),
                ("y", self.on_nodes(1, y)),
                ("senders", self.list(&senders)),
                ("receivers", self.list(&receivers)),
            ]),
            outputs: named([("out", self.on_edges(rank, out))]),
            upstream: self.on_edges(rank, upstream),
            grads: named([("x", self.on_nodes(0, x_gradient)), ("y", self.on_nodes(1, y_gradient))]),
            ..case(self, "edge_dot", self.dtype, json!({}))
        }
    }
}
