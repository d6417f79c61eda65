//! A network's first weights.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Device, Tensor, TensorData};

/// Where a network's first weights come from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Start {
    /// The device's generator, which is given this seed and later draws the dropout masks too.
    Seed(u64),
    /// A formula, so that they are the same on every device. Entry `p`, counted from 1 in row-major
    /// order, of each matrix is `2 · frac(p² √2) - 1` times Glorot's bound, and biases are 0.
    Formula,
}

impl Start {
    /// Gives a fresh model on `device` its weights.
    pub fn fill<M: Module>(self, network: M, device: &Device) -> M {
        match self {
            Self::Seed(seed) => {
                device.seed(seed);
                network.visit(&mut Draw);
                network
            }
            Self::Formula => network.map(&mut ByFormula { is_bias: false }),
        }
    }
}

/// Burn draws a parameter when it is first used, from whatever state the generator then has.
struct Draw;

impl ModuleVisitor for Draw {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        parameter.val();
    }
}

struct ByFormula {
    is_bias: bool,
}

impl ModuleMapper for ByFormula {
    fn enter_module(&mut self, name: &str, _container: &str) {
        self.is_bias = name == "bias";
    }

    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        // The other vectors, such as a normalisation's scale, start as constants anyway.
        if D == 1 && !self.is_bias {
            return parameter;
        }
        let (id, shape, device) = (parameter.id, parameter.lazy_shape(), parameter.lazy_device());
        let bound = if D == 1 { 0.0 } else { (6.0 / shape.iter().sum::<usize>() as f64).sqrt() };
        let unit = |position: usize| ((position as f64).powi(2) * std::f64::consts::SQRT_2).fract();
        let values = (1..=shape.num_elements()).map(|position| ((2.0 * unit(position) - 1.0) * bound) as f32);
        parameter.transform_for_load(Tensor::from_data(TensorData::new(values.collect(), shape), &device), id)
    }
}
