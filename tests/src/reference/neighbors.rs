use serde_json::json;

use super::{Random, case, index, named};
use crate::case::{Array, Case};

/// Random clouds on a grid, where every distance is exact in f32 and many are equal.
#[derive(Clone, Debug)]
pub struct Grid {
    /// The name of the coordinates' type.
    pub dtype: &'static str,
    /// The numbers of queries and of points in each cloud.
    pub clouds: Vec<[usize; 2]>,
    /// The coordinates of a point.
    pub width: usize,
    /// How many steps the grid reaches from its centre. With 0, all points are equal.
    pub steps: usize,
    /// Every coordinate of the grid's centre.
    pub centre: f64,
    /// Seeds the inputs.
    pub seed: u64,
}

struct Side {
    coordinates: Vec<f64>,
    clouds: Vec<usize>,
    width: usize,
}

impl Side {
    fn row(&self, row: usize) -> &[f64] {
        &self.coordinates[row * self.width..][..self.width]
    }

    fn rows_of(&self, cloud: usize) -> std::ops::Range<usize> {
        self.clouds.partition_point(|&other| other < cloud)..self.clouds.partition_point(|&other| other <= cloud)
    }

    fn like(&self, data: Vec<f64>) -> Option<Array> {
        Some(Array::floats(&[self.clouds.len(), self.width], data))
    }

    fn arrays(&self) -> [Option<Array>; 2] {
        [self.like(self.coordinates.clone()), Some(index(&[self.clouds.len()], &self.clouds))]
    }

    /// The first `k` rows of a cloud that `keeps`, by their distance from `point` and then by row.
    fn closest(&self, point: &[f64], cloud: usize, k: usize, keeps: impl Fn(f64, usize) -> bool) -> Vec<usize> {
        let mut best: Vec<(f64, usize)> = Vec::new();
        for row in self.rows_of(cloud) {
            let distance = squared_distance(point, self.row(row));
            if (best.len() < k || best.last().is_some_and(|worst| distance < worst.0)) && keeps(distance, row) {
                best.insert(best.partition_point(|other| other.0 <= distance), (distance, row));
                best.truncate(k);
            }
        }
        best.into_iter().map(|(_, row)| row).collect()
    }
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

impl Grid {
    fn side(&self, side: usize) -> Side {
        let sizes = self.clouds.iter().map(|sizes| sizes[side]).enumerate();
        let clouds: Vec<_> = sizes.flat_map(|(cloud, size)| std::iter::repeat_n(3 * cloud + 1, size)).collect();
        let offsets = Random::new(self.seed ^ side as u64).multiples(clouds.len() * self.width, self.steps, 0.5);
        Side { coordinates: offsets.iter().map(|offset| self.centre + offset).collect(), clouds, width: self.width }
    }

    fn pair_case(&self, op: &str, args: serde_json::Value) -> (Side, Side, Case) {
        let (x, y) = (self.side(0), self.side(1));
        let ([x_array, batch_x], [y_array, batch_y]) = (x.arrays(), y.arrays());
        let inputs = named([("x", x_array), ("batch_x", batch_x), ("y", y_array), ("batch_y", batch_y)]);
        (x, y, Case { inputs, ..case(&(self, &args), op, self.dtype, args.clone()) })
    }

    fn single_case(&self, op: &str, args: serde_json::Value) -> (Side, Case) {
        let points = self.side(1);
        let [x, batch] = points.arrays();
        (
            points,
            Case { inputs: named([("x", x), ("batch", batch)]), ..case(&(self, &args), op, self.dtype, args.clone()) },
        )
    }

    /// A `nearest`, with its gradients.
    pub fn nearest(&self) -> Case {
        let (x, y, case) = self.pair_case("nearest", json!({}));
        let rows = x.clouds.len();
        let nearest: Vec<_> = (0..rows).map(|row| y.closest(x.row(row), x.clouds[row], 1, |_, _| true)[0]).collect();
        let upstream = Random::new(self.seed).multiples(rows, 4, 0.25);
        let (mut x_gradient, mut y_gradient) = (vec![0.0; x.coordinates.len()], vec![0.0; y.coordinates.len()]);
        for (at, gradient) in x_gradient.iter_mut().enumerate() {
            let in_y = nearest[at / self.width] * self.width + at % self.width;
            *gradient = 2.0 * upstream[at / self.width] * (x.coordinates[at] - y.coordinates[in_y]);
            y_gradient[in_y] -= *gradient;
        }
        let distances = (0..rows).map(|row| squared_distance(x.row(row), y.row(nearest[row])));
        Case {
            outputs: named([
                ("out", Some(Array::floats(&[rows], distances))),
                ("index", Some(index(&[rows], &nearest))),
            ]),
            upstream: Some(Array::floats(&[rows], upstream)),
            grads: named([("x", x.like(x_gradient)), ("y", y.like(y_gradient))]),
            ..case
        }
    }

    /// A `radius`, or a `knn` without `r`.
    pub fn knn(&self, k: usize, r: Option<f64>) -> Case {
        let (x, y, case) = self.pair_case(if r.is_some() { "radius" } else { "knn" }, json!({"k": k, "r": r}));
        let found = (0..x.clouds.len()).flat_map(|row| {
            let rows = y.closest(x.row(row), x.clouds[row], k, |distance, _| r.is_none_or(|r| distance <= r * r));
            rows.into_iter().map(|row| row as i64).chain(std::iter::repeat(-1)).take(k)
        });
        Case { outputs: named([("index", Some(Array::index(&[x.clouds.len(), k], found)))]), ..case }
    }

    /// A `knn_graph` of the points.
    pub fn knn_graph(&self, k: usize) -> Case {
        let (x, case) = self.single_case("knn_graph", json!({"k": k}));
        let edges = (0..x.clouds.len()).flat_map(|row| {
            x.closest(x.row(row), x.clouds[row], k, |_, other| other != row).into_iter().map(move |other| (other, row))
        });
        let ends: (Vec<_>, Vec<_>) = edges.unzip();
        let [senders, receivers] = [ends.0, ends.1].map(|rows| Some(index(&[rows.len()], &rows)));
        Case { outputs: named([("senders", senders), ("receivers", receivers)]), ..case }
    }

    /// A `farthest_points` of the points.
    pub fn farthest_points(&self, count: usize) -> Case {
        let (x, case) = self.single_case("farthest_points", json!({"count": count}));
        let mut picks = Vec::new();
        for cloud in 0..self.clouds.len() {
            let mut left: Vec<_> = x.rows_of(3 * cloud + 1).map(|row| (f64::INFINITY, row)).collect();
            for _ in 0..count.min(left.len()) {
                let widest = left.iter().map(|&(gap, _)| gap).fold(0.0, f64::max);
                let (_, pick) = left.remove(left.iter().take_while(|&&(gap, _)| gap != widest).count());
                left.iter_mut().for_each(|(gap, row)| *gap = gap.min(squared_distance(x.row(*row), x.row(pick))));
                picks.push(pick);
            }
        }
        Case { outputs: named([("index", Some(index(&[picks.len()], &picks)))]), ..case }
    }
}
