use serde_json::json;

use super::{Random, case, named};
use crate::case::{Array, Case};

/// A random case of a label operation, with some rows masked.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// The operation's name.
    pub op: &'static str,
    /// The name of the values' type.
    pub dtype: &'static str,
    /// The rows and the classes.
    pub shape: [usize; 2],
    /// Seeds the inputs.
    pub seed: u64,
}

impl Labelled {
    /// The case, with its results.
    pub fn case(&self) -> Case {
        let (mut random, [rows, classes]) = (Random::new(self.seed), self.shape);
        let x = random.multiples(rows * classes, 16, 0.25);
        let labels: Vec<_> = (0..rows).map(|_| random.below(classes + 1) as i64 - 1).collect();
        let labelled: Vec<_> =
            (0..rows).filter_map(|row| Some((row, row * classes + usize::try_from(labels[row]).ok()?))).collect();
        let shape = match self.op {
            "update_scalar_in_rows" => vec![rows, classes],
            "select_scalar_from_rows" => vec![rows],
            _ => vec![1],
        };
        let upstream = random.multiples(shape.iter().product(), 8, 0.25);
        let (mut out, mut gradient) = (vec![0.0; upstream.len()], vec![0.0; x.len()]);
        if self.op == "update_scalar_in_rows" {
            (out, gradient) = (x.clone(), upstream.clone());
        }
        for &(row, at) in &labelled {
            match self.op {
                "update_scalar_in_rows" => out[at] -= 1.0,
                "select_scalar_from_rows" => (out[row], gradient[at]) = (x[at], upstream[row]),
                _ => {
                    let (count, columns) = (labelled.len() as f64, row * classes..(row + 1) * classes);
                    let total: f64 = x[columns.clone()].iter().map(|logit| logit.exp()).sum();
                    out[0] += (total.ln() - x[at]) / count;
                    for column in columns {
                        gradient[column] = upstream[0] * (x[column].exp() / total - f64::from(column == at)) / count;
                    }
                }
            }
        }
        Case {
            inputs: named([
                ("x", Some(Array::floats(&self.shape, x))),
                ("labels", Some(Array::index(&[rows], labels))),
            ]),
            outputs: named([("out", Some(Array::floats(&shape, out)))]),
            upstream: Some(Array::floats(&shape, upstream)),
            grads: named([("x", Some(Array::floats(&self.shape, gradient)))]),
            ..case(self, self.op, self.dtype, json!({}))
        }
    }
}
