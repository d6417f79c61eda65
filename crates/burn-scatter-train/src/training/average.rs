//! A moving average of a network's weights, which is steadier than those of any one step.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::Tensor;

use crate::model::Network;

/// A step's weights count about as much as its number to this power.
const DECAY: f64 = 3.0;

/// It has no autodiff.
pub struct Average(pub Network);

/// A network's tensors, flattened, in the order in which they are visited.
struct Flattened(Vec<Tensor<1>>);

struct Blend {
    latest: std::vec::IntoIter<Tensor<1>>,
    share: f64,
}

impl Average {
    pub fn new(network: &Network) -> Self {
        Self(network.valid())
    }

    /// Takes in the weights after so many `steps`. The span that it averages grows with them.
    pub fn add(&mut self, network: &Network, steps: usize) {
        let mut latest = Flattened(Vec::new());
        network.valid().visit(&mut latest);
        let mut blend = Blend { latest: latest.0.into_iter(), share: (DECAY + 1.0) / (DECAY + steps as f64) };
        self.0 = std::mem::take(&mut self.0).map(&mut blend);
    }
}

impl ModuleVisitor for Flattened {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        self.0.push(parameter.val().reshape([-1]));
    }
}

impl ModuleMapper for Blend {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let latest = self.latest.next().expect("the two networks have one shape").reshape(parameter.lazy_shape());
        parameter.map(|average| average * (1.0 - self.share) + latest * self.share)
    }
}
