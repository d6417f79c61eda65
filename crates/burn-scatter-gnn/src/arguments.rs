//! Checks that name this crate's arguments, where burn-scatter would name its own or Burn would panic.

use burn::tensor::kind::Basic;
use burn::tensor::{DType, Device, Element, Tensor};
pub use burn_scatter::internal::or_panic;
use burn_scatter::{Edges, Error, Result};

/// An operation and one of its arguments, as the documentation names them.
#[derive(Clone, Copy)]
pub struct Argument {
    pub operation: &'static str,
    pub name: &'static str,
}

impl Argument {
    pub fn check_shape<const D: usize>(self, shape: [usize; D], expected: [usize; D], reason: &str) -> Result<()> {
        if shape == expected {
            return Ok(());
        }
        let expected = format!("{expected:?}, {reason}");
        Err(Error::Shape { operation: self.operation, argument: self.name, shape: shape.to_vec(), expected })
    }

    pub fn check_dtype(self, dtype: DType, expected: DType, owner: &str) -> Result<()> {
        if dtype == expected {
            return Ok(());
        }
        let expected = format!("{}, like {owner}", expected.name());
        Err(Error::Dtype { operation: self.operation, argument: self.name, dtype, expected })
    }

    pub fn check_device(self, device: &Device, expected: &Device, owner: &str) -> Result<()> {
        if device == expected {
            return Ok(());
        }
        let (device, expected) = (format!("{device:?}"), format!("{expected:?}, like {owner}"));
        Err(Error::Device { operation: self.operation, argument: self.name, device, expected })
    }

    /// Checks the shape, and that the dtype and device are those of one of a layer's tensors.
    pub fn check_like<const D: usize, const L: usize>(
        self,
        tensor: &Tensor<D>,
        (shape, reason): ([usize; D], &str),
        like: &Tensor<L>,
    ) -> Result<()> {
        self.check_shape(tensor.dims(), shape, reason)?;
        self.check_dtype(tensor.dtype(), like.dtype(), "the layer")?;
        self.check_device(&tensor.device(), &like.device(), "the layer")
    }

    /// Admits a number for each edge.
    pub fn of_edges(self, values: Tensor<1>, edges: &Edges) -> Result<Tensor<1>> {
        self.check_shape(values.dims(), [edges.len()], "with one for each edge")?;
        self.check_device(&values.device(), &edges.device(), "`edges`")?;
        Ok(plain_unless_tracked(values))
    }

    /// The number of nodes, for edges whose senders and receivers are one set.
    pub fn one_node_set(self, edges: &Edges) -> Result<usize> {
        let (senders, receivers) = (edges.senders().num_slots(), edges.receivers().num_slots());
        if senders == receivers {
            return Ok(senders);
        }
        Err(self.value_error(format!("from {senders} nodes to {receivers}"), "edges among one set of nodes"))
    }

    pub fn value_error(self, value: impl Into<String>, expected: impl Into<String>) -> Error {
        Error::Value { operation: self.operation, argument: self.name, value: value.into(), expected: expected.into() }
    }
}

/// The set with this name, or else the only one.
pub fn find<'a, T>(operation: &'static str, sets: Vec<(&str, &'a T)>, name: Option<&str>) -> Result<&'a T> {
    let found = sets.iter().find(|(own, _)| name.map_or(sets.len() == 1, |name| name == *own));
    found.map(|&(_, set)| set).ok_or_else(|| {
        let (given, names) = (name.map_or("missing".into(), |name| format!("{name:?}")), sets.iter().map(|set| set.0));
        Argument { operation, name: "name" }.value_error(given, format!("one of {:?}", Vec::from_iter(names)))
    })
}

/// Takes a constant out of autodiff, so that it does not draw a `valid()` model back in.
pub fn plain_unless_tracked<const D: usize>(tensor: Tensor<D>) -> Tensor<D> {
    if tensor.is_tracked() { tensor } else { tensor.without_autodiff() }
}

/// All elements, on the host.
pub fn read<const D: usize, K: Basic, E: Element>(operation: &'static str, tensor: Tensor<D, K>) -> Result<Vec<E>> {
    if tensor.shape().num_elements() == 0 {
        return Ok(Vec::new());
    }
    tensor.try_into_vec_as().map_err(|cause| Error::Execution { operation, cause: cause.to_string() })
}
