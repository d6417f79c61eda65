use serde_json::json;

use super::{Random, Scatter, case, index, named};
use crate::case::{Array, Case};

const CORRECTION: usize = 1;

impl Scatter {
    /// The case of the statistic that `reduction` names: `softmax`, `log_softmax`, `logsumexp`, `var` or `std`.
    pub fn statistic_case(&self) -> Case {
        let keeps_shape = self.reduction.ends_with("softmax");
        let mut slots_shape = self.shape.clone();
        slots_shape[self.dim] = self.size;
        let out_shape = if keeps_shape { &self.shape } else { &slots_shape };
        let (len, out_len) = (self.shape.iter().product(), out_shape.iter().product());

        let mut random = Random::new(self.seed);
        let slots = random.slots(self.index_shape.iter().product(), self.size, self.hub_percent);
        let (src, upstream) = (random.multiples(len, 16, 0.25), random.multiples(out_len, 8, 0.25));
        let mut members = vec![Vec::new(); slots_shape.iter().product()];
        (0..len).for_each(|at| members[self.target(at, &slots)].push(at));

        let (mut out, mut gradient) = (vec![0.0; out_len], vec![0.0; len]);
        for (slot, members) in members.iter().enumerate() {
            let sum = |term: &dyn Fn(usize) -> f64| members.iter().map(|&at| term(at)).sum::<f64>();
            let total = sum(&|at| src[at].exp());
            let share = |at: usize| src[at].exp() / total;
            let mean = sum(&|at| src[at]) / members.len() as f64;
            let freedom = members.len().saturating_sub(CORRECTION) as f64;
            let variance = if freedom == 0.0 { 0.0 } else { sum(&|at| (src[at] - mean).powi(2)) / freedom };
            let pulled = match self.reduction {
                "softmax" => sum(&|at| upstream[at] * share(at)),
                "log_softmax" => sum(&|at| upstream[at]),
                other => {
                    out[slot] = if other == "var" {
                        variance
                    } else if other == "std" {
                        variance.sqrt()
                    } else {
                        total.ln()
                    };
                    upstream[slot]
                }
            };
            for &at in members {
                gradient[at] = match self.reduction {
                    "softmax" => share(at) * (upstream[at] - pulled),
                    "log_softmax" => upstream[at] - share(at) * pulled,
                    "logsumexp" => share(at) * pulled,
                    _ if variance == 0.0 => 0.0,
                    "var" => 2.0 * (src[at] - mean) / freedom * pulled,
                    _ => (src[at] - mean) / freedom / variance.sqrt() * pulled,
                };
                if keeps_shape {
                    out[at] = if self.reduction == "softmax" { share(at) } else { share(at).ln() };
                }
            }
        }

        let op = format!("scatter_{}", self.reduction.trim_start_matches("log_"));
        let args = json!({"dim": self.dim, "size": self.size, "log": self.reduction == "log_softmax", "correction": CORRECTION});
        let like_src = |data| Some(Array::floats(&self.shape, data));
        Case {
            inputs: named([("src", like_src(src)), ("index", Some(index(&self.index_shape, &slots)))]),
            outputs: named([("out", Some(Array::floats(out_shape, out)))]),
            upstream: Some(Array::floats(out_shape, upstream)),
            grads: named([("src", like_src(gradient))]),
            ..case(self, &op, self.dtype, args)
        }
    }
}
