use serde_json::json;

use super::{Random, case, index, named, reduce};
use crate::case::{Array, Arrays, Case};

/// A random case of the scatter family.
#[derive(Clone, Debug)]
pub struct Scatter {
    /// A reduction, `argmin`, `argmax`, or `index_add`.
    pub reduction: &'static str,
    /// The name of the values' type.
    pub dtype: &'static str,
    /// The source's shape.
    pub shape: Vec<usize>,
    /// The index's shape, as the operation takes it.
    pub index_shape: Vec<usize>,
    /// The dim that the index runs along.
    pub dim: usize,
    /// The number of slots.
    pub size: usize,
    /// Whether there is a base, and then whether it is included.
    pub base: Option<bool>,
    /// The share of the index that names one slot.
    pub hub_percent: usize,
    /// Seeds the inputs.
    pub seed: u64,
}

const ALPHA: f64 = -3.0;

impl Scatter {
    /// Rows of one width into uniformly chosen slots, in f32.
    pub fn rows(reduction: &'static str, rows: usize, width: usize, size: usize) -> Self {
        let (shape, index_shape) = (vec![rows, width], vec![rows]);
        Self { reduction, dtype: "f32", shape, index_shape, dim: 0, size, base: None, hub_percent: 0, seed: 1 }
    }

    /// The case, with its results.
    pub fn case(&self) -> Case {
        let (is_arg, is_add) = (self.reduction.starts_with("arg"), self.reduction == "index_add");
        let includes = if is_add { Some(true) } else { self.base.filter(|_| !is_arg) };
        let (reduction, alpha) = if is_add { ("sum", ALPHA) } else { (self.reduction, 1.0) };
        let is_float = !self.dtype.starts_with('i');
        let mut out_shape = self.shape.clone();
        out_shape[self.dim] = self.size;
        let (len, out_len) = (self.shape.iter().product(), out_shape.iter().product());

        let mut random = Random::new(self.seed);
        let slots = random.slots(self.index_shape.iter().product(), self.size, self.hub_percent);
        let (src, base) = (self.values(&mut random, len), self.values(&mut random, out_len));
        let upstream = random.multiples(out_len, 8, 0.25);
        let mut members = vec![Vec::new(); out_len];
        (0..len).for_each(|at| members[self.target(at, &slots)].push(at));

        let stride: usize = self.shape[self.dim + 1..].iter().product();
        let mut out = if includes.is_some() { base.clone() } else { vec![f64::from(reduction == "prod"); out_len] };
        let mut winners = vec![self.shape[self.dim]; out_len];
        let (mut src_gradient, mut base_gradient) = (vec![0.0; len], upstream.clone());
        for (at, members) in members.iter().enumerate().filter(|(_, members)| !members.is_empty()) {
            let first = (includes == Some(true)).then_some(base[at]);
            let values: Vec<_> = first.into_iter().chain(members.iter().map(|&member| alpha * src[member])).collect();
            let (value, mut derivatives) = reduce(reduction, &values);
            out[at] = if is_float { value } else { value.floor() };
            base_gradient[at] *= first.map_or(0.0, |_| derivatives.remove(0));
            for (&member, derivative) in members.iter().zip(derivatives) {
                src_gradient[member] = alpha * derivative * upstream[at];
                if derivative == 1.0 {
                    winners[at] = member / stride % self.shape[self.dim];
                }
            }
        }

        let op = if is_arg {
            "scatter_arg"
        } else if is_add {
            "index_add"
        } else {
            "scatter_reduce"
        };
        let name = reduction.trim_start_matches("arg");
        let args =
            json!({"dim": self.dim, "size": self.size, "reduce": name, "include_base": includes, "alpha": alpha});
        let like_src = |data| Some(Array::floats(&self.shape, data));
        let like_out = |data| Some(Array::floats(&out_shape, data));
        let (like_base, slots) = (|data| includes.and(like_out(data)), index(&self.index_shape, &slots));
        Case {
            inputs: named([("src", like_src(src)), ("index", Some(slots)), ("base", like_base(base))]),
            outputs: named([("out", like_out(out)), ("arg", is_arg.then(|| index(&out_shape, &winners)))]),
            upstream: like_out(upstream).filter(|_| is_float),
            grads: named([("src", like_src(src_gradient)), ("base", like_base(base_gradient))]),
            ..case(self, op, self.dtype, args)
        }
    }

    /// The `index_select` that is the adjoint of this case's sum, which has a rank-1 index.
    pub fn select_case(&self) -> Case {
        let sum = Self { reduction: "sum", dtype: "f32", base: None, ..self.clone() }.case();
        Case {
            inputs: named([("src", sum.upstream), ("index", sum.inputs.get("index").cloned())]),
            outputs: named([("out", sum.grads.get("src").cloned())]),
            upstream: sum.inputs.get("src").cloned(),
            grads: named([("src", sum.outputs.get("out").cloned())]),
            ..case(self, "index_select", self.dtype, json!({"dim": self.dim}))
        }
    }

    /// The `sparse_accumulate` that does what this case's `index_add` does.
    pub fn sparse_case(&self) -> Case {
        let add = Self { reduction: "index_add", ..self.clone() }.case();
        let renamed = |arrays: &Arrays| {
            named(
                [("state", "base"), ("update", "src"), ("index", "index")]
                    .map(|(new, old)| (new, arrays.get(old).cloned())),
            )
        };
        let args = json!({"dim": self.dim, "factor": add.args["alpha"]});
        let named = case(self, "sparse_accumulate", self.dtype, args);
        Case {
            inputs: renamed(&add.inputs),
            grads: renamed(&add.grads),
            outputs: add.outputs,
            upstream: add.upstream,
            ..named
        }
    }

    fn values(&self, random: &mut Random, len: usize) -> Vec<f64> {
        if self.reduction != "prod" {
            return random.multiples(len, 16, if self.dtype.starts_with('i') { 1.0 } else { 0.25 });
        }
        // Signs, with a 0 or a 2 about once in the longest slot, keep products within every type.
        let longest = self.shape[self.dim] * self.hub_percent / 100 + self.shape[self.dim] / self.size.max(1);
        let factor = |_| match random.below(2 * longest + 4) {
            0 => 0.0,
            1 => 2.0,
            other => [1.0, -1.0][other % 2],
        };
        (0..len).map(factor).collect()
    }

    /// The position in the output of the source's element `at`.
    pub(super) fn target(&self, at: usize, slots: &[usize]) -> usize {
        let mut coordinates = vec![0; self.shape.len()];
        let mut rest = at;
        for (coordinate, len) in coordinates.iter_mut().zip(&self.shape).rev() {
            (*coordinate, rest) = (rest % len, rest / len);
        }
        let in_index = match self.index_shape[..] {
            [_] => coordinates[self.dim],
            ref dims => dims.iter().zip(&coordinates).fold(0, |flat, (len, at)| flat * len + at % len),
        };
        coordinates[self.dim] = slots[in_index];
        let len = |dim| if dim == self.dim { self.size } else { self.shape[dim] };
        coordinates.iter().enumerate().fold(0, |flat, (dim, at)| flat * len(dim) + at)
    }
}
