//! Optimizers know a parameter by its id, and weights from a safetensors file come with new ones.

use std::collections::{BTreeMap, HashSet};

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::tensor::{Bytes, Shape, Tensor};
use burn_pack::Reader;

use crate::{Error, Result};

/// What to do about state that matches no parameter.
pub const REMEDY: &str = "Weights from a safetensors file have new ids: pass the model and the saved state to \
    `burn_scatter::optim::restore_ids` first";

/// Gives a model's parameters the ids that they have in an optimizer's saved `state`.
///
/// Call it once for each optimizer after loading weights from a file that keeps no ids, such as safetensors. The state
/// of Burn's `ModuleOptimizer` is matched by each parameter's path. The state of a
/// [`SparseOptimizer`](super::SparseOptimizer) is matched by each table's shape. Ids that already match are kept.
///
/// # If you do not call it
///
/// The loaded state then matches no parameter. Whether you are told depends on the optimizer:
///
/// - A sparse optimizer's `step` returns an error if the state has a table of the same shape, and otherwise warns.
/// - An Adam or AdamW from `init` panics in its second `step`, because Burn's `step` cannot return an error.
/// - If its thread has other Adams, it only warns, because Burn does not say which optimizer a state was loaded for.
/// - If the state was loaded while another Adam had not yet stepped, nothing is reported.
/// - Burn's own optimizers report nothing.
///
/// Clones of an optimizer count as one optimizer here. To compare a resumed run with a fresh run, call `init` for each.
///
/// # Errors
///
/// Bytes that are not an optimizer's state, or state that matches no parameter of its shape. Several tables of the same
/// shape are also an error, because they cannot be told apart. For those, save each `weight.id` with the weights, and
/// set it yourself after loading.
///
/// ```
/// use burn::nn::LinearConfig;
/// use burn::optim::GradientsParams;
/// use burn::tensor::{Device, Tensor};
/// use burn_scatter::optim::{AdamConfig, restore_ids};
///
/// let device = Device::flex().autodiff();
/// let (model, mut optimizer) = (LinearConfig::new(4, 1).init(&device), AdamConfig::new().init()?);
/// let gradients = GradientsParams::from_grads(model.forward(Tensor::<2>::ones([8, 4], &device)).backward(), &model);
/// let model = optimizer.step(0.01, model, gradients);
/// let state = optimizer.into_bytes()?;
///
/// // In the next run, after the weights are loaded.
/// let resumed = restore_ids(LinearConfig::new(4, 1).init(&device), state.clone())?;
/// let optimizer = AdamConfig::new().init()?.from_bytes(state)?;
/// assert_eq!(resumed.weight.id, model.weight.id);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn restore_ids<M: Module>(model: M, state: Bytes) -> Result<M> {
    let error = |cause: String| Error::Record { operation: "restore_ids", cause };
    let saved = saved_parameters(state).map_err(|cause| error(format!("cannot read the saved state: {cause}")))?;
    let mut listing = Listing::default();
    model.visit(&mut listing);
    let present: HashSet<_> = listing.parameters.iter().map(|parameter| parameter.id).collect();

    let mut renamed = BTreeMap::new();
    for (&id, Saved { path, shape }) in saved.iter().filter(|(id, _)| !present.contains(id)) {
        let fits = |parameter: &&Listed| match path {
            Some(path) => parameter.path == *path && shape.iter().all(|shape| *shape == parameter.shape),
            None => parameter.is_table && Some(&parameter.shape) == shape.as_ref(),
        };
        let free = listing.parameters.iter().filter(|parameter| !saved.contains_key(&parameter.id)).filter(fits);
        let name = path.as_ref().map_or_else(|| format!("table {id}"), |path| format!("`{path}`"));
        let name = shape.iter().fold(name, |name, shape| format!("{name}, of shape {:?},", shape.as_slice()));
        match free.collect::<Vec<_>>()[..] {
            [only] if renamed.insert(only.id, id).is_none() => {}
            [] => return Err(error(format!("the state of {name} matches no parameter of the model"))),
            _ => {
                return Err(error(format!(
                    "the state of {name} has no unique match in the model; set each `weight.id` yourself"
                )));
            }
        }
    }
    Ok(model.map(&mut Renaming(renamed)))
}

struct Saved {
    path: Option<String>,
    /// That of its second moment, if the optimizer keeps one as ours do.
    shape: Option<Shape>,
}

fn saved_parameters(state: Bytes) -> Result<BTreeMap<u64, Saved>, Box<dyn std::error::Error>> {
    let reader = Reader::from_bytes(state)?;
    let id_of = |name: &str| name.split('.').next().and_then(|id| id.parse::<u64>().ok());
    let entry = |id: u64| (id, Saved { path: reader.metadata().get(&id.to_string()).cloned(), shape: None });
    let mut saved: BTreeMap<_, _> = reader.scalars().keys().filter_map(|name| id_of(name)).map(entry).collect();
    for tensor in reader.into_tensors()? {
        let parameter =
            id_of(&tensor.name).and_then(|id| saved.get_mut(&id)).ok_or("it is not the state of an optimizer")?;
        if tensor.name.ends_with(".moment_2") {
            parameter.shape = Some(tensor.shape.clone());
        }
    }
    Ok(saved)
}

struct Listed {
    id: u64,
    path: String,
    shape: Shape,
    is_table: bool,
}

#[derive(Default)]
struct Listing {
    path: Vec<String>,
    is_in_table: bool,
    parameters: Vec<Listed>,
}

impl ModuleVisitor for Listing {
    fn enter_module(&mut self, name: &str, container: &str) {
        self.path.push(name.into());
        self.is_in_table = container == "Struct:SparseEmbedding";
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let (id, shape) = (param.id.val(), param.lazy_shape());
        self.parameters.push(Listed { id, path: self.path.join("."), shape, is_table: self.is_in_table });
    }
}

struct Renaming(BTreeMap<u64, u64>);

impl ModuleMapper for Renaming {
    fn map_float<const D: usize>(&mut self, mut param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.id = self.0.get(&param.id.val()).map_or(param.id, |&id| ParamId::from(id));
        param
    }
}
