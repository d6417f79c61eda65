//! The baseline for labels of edges: a mean, plus a bias for the source and one for the target.

use crate::batches::Targets;
use crate::pairs::Sides;

/// A node's bias is shrunk as if it had so many more edges with the mean as their label.
const PRIOR_EDGES: f64 = 5.0;
const SWEEPS: usize = 10;
/// A sum of biases may leave the range of a probability.
const LEAST_PROBABILITY: f64 = 1e-3;

/// Fitted by alternating least squares, for classes to each one's indicator.
pub struct Biases {
    means: Vec<f64>,
    /// A row of biases for each node, and then a second for each as a target if the edges are directed.
    rows: Vec<f64>,
    first_target: usize,
    are_classes: bool,
}

impl Biases {
    /// From the examples that train, and their pairs.
    pub fn fit(pairs: &[[u32; 2]], train: &[u32], targets: &Targets, sides: &Sides) -> Self {
        let (width, nodes) = (targets.width(), sides.targets.end as usize);
        let (first_target, are_classes) = (if sides.is_directed { nodes } else { 0 }, targets.are_classes());
        let ends = |at: usize| [pairs[at][0] as usize, first_target + pairs[at][1] as usize];
        let mut degrees = vec![PRIOR_EDGES; first_target + nodes];
        (0..pairs.len()).flat_map(ends).for_each(|node| degrees[node] += 1.0);
        let mut fitted = Self { means: Vec::new(), rows: vec![0.0; degrees.len() * width], first_target, are_classes };
        for column in 0..width {
            let label = |at: usize| targets.output(train[at], column);
            let mean = (0..pairs.len()).map(label).sum::<f64>() / pairs.len() as f64;
            let mut biases = vec![0.0; degrees.len()];
            for end in [1, 0].into_iter().cycle().take(2 * SWEEPS) {
                let (mut slopes, mut is_moved) =
                    (Vec::from_iter(biases.iter().map(|bias| -PRIOR_EDGES * bias)), vec![false; biases.len()]);
                for (at, nodes) in (0..pairs.len()).map(|at| (at, ends(at))) {
                    nodes
                        .into_iter()
                        .for_each(|node| slopes[node] += label(at) - mean - biases[nodes[0]] - biases[nodes[1]]);
                    is_moved[nodes[end]] = true;
                }
                // Within one kind both ends of an edge may move at once, and then each must go half of the way.
                let share = if sides.is_symmetric() { 0.5 } else { 1.0 };
                (0..biases.len())
                    .filter(|&node| is_moved[node])
                    .for_each(|node| biases[node] += share * slopes[node] / degrees[node]);
            }
            fitted.means.push(mean);
            biases.into_iter().enumerate().for_each(|(node, bias)| fitted.rows[node * width + column] = bias);
        }
        fitted
    }

    /// What a network would give for each pair: logits, or a standardised number.
    pub fn outputs(&self, pairs: &[[u32; 2]]) -> Vec<f32> {
        let width = self.means.len();
        let output = |[source, target]: [u32; 2], column: usize| {
            let bias = |row: usize| self.rows[row * width + column];
            let sum = self.means[column] + bias(source as usize) + bias(self.first_target + target as usize);
            (if self.are_classes { sum.max(LEAST_PROBABILITY).ln() } else { sum }) as f32
        };
        pairs.iter().flat_map(|&pair| (0..width).map(move |column| output(pair, column))).collect()
    }
}
