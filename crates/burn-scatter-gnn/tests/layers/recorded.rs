//! Compares layers with the outputs and gradients that a script in tests/pyg has recorded.

use burn::module::Module;
use burn::tensor::{Tensor, TensorData, Tolerance};
use burn_scatter_gnn::load_pyg_weights;
use burn_store::{ModuleStore, bridge};

use crate::pyg::parameters;
use crate::stored::store;
use crate::{assert_close, device};

const TOLERANCE: f64 = 1e-5;

/// The three files that generate.py describes.
pub struct Recorded {
    pub weights: &'static [u8],
    pub gradients: &'static [u8],
    pub tensors: &'static [u8],
}

pub fn data(file: &[u8], name: &str) -> Option<TensorData> {
    store(file).get_tensor(name).unwrap().map(|tensor| bridge::to_data(tensor).unwrap())
}

impl Recorded {
    pub fn data(&self, name: &str) -> Option<TensorData> {
        data(self.tensors, name)
    }

    /// A vector comes as a column.
    pub fn matrix(&self, name: &str) -> Tensor<2> {
        let data = self.data(name).unwrap();
        let shape = [data.shape()[0], data.num_elements() / data.shape()[0]];
        Tensor::from_data(TensorData::new(data.iter::<f32>().collect(), shape), &device())
    }

    /// `new` makes a module with a field for each case that has parameters.
    pub fn check<M: Module, const N: usize>(
        &self,
        case: &str,
        new: fn() -> M,
        names: [&str; N],
        forward: fn(&M, &str, [Tensor<2>; N]) -> Tensor<2>,
    ) {
        let (load, of_case) = (|file| load_pyg_weights(new(), store(file)).unwrap(), |name| format!("{case}.{name}"));
        let (layers, leaves) = (load(self.weights), names.map(|name| self.matrix(name).require_grad()));
        let output = forward(&layers, case, leaves.clone());
        assert_close(output.clone(), self.matrix(&of_case("output")), TOLERANCE);
        let gradients = (output * self.matrix(&of_case("upstream"))).sum().backward();
        for (name, leaf) in names.map(of_case).iter().zip(leaves) {
            match leaf.grad(&gradients) {
                Some(gradient) => assert_close(gradient, self.matrix(name), TOLERANCE),
                None => assert!(self.data(name).is_none(), "{name}"),
            }
        }
        let expected = parameters(&load(self.gradients), None);
        for ((path, actual), (_, expected)) in parameters(&layers, Some(&gradients)).iter().zip(expected) {
            assert_eq!(actual.is_some(), path.starts_with(&of_case("")), "{path}");
            if let Some(actual) = actual {
                println!("{path}");
                actual.assert_approx_eq::<f32>(&expected.unwrap(), Tolerance::rel_abs(1e-5, 1e-5));
            }
        }
        let plain = forward(&load(self.weights).valid(), case, names.map(|name| self.matrix(name).without_autodiff()));
        assert_close(plain, self.matrix(&of_case("valid_output")), TOLERANCE);
    }
}
