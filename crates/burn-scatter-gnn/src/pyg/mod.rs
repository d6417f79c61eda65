//! Weights that PyTorch Geometric trained.

mod paths;

use burn::module::Module;
use burn::tensor::{Shape, TensorData};
use burn_store::burn_pack::Tensor as Stored;
use burn_store::{
    ModuleAdapter, ModuleContext, ModuleSnapshot, ModuleStore, PyTorchToBurnAdapter, SafetensorsStore,
    SafetensorsStoreError, bridge,
};

/// Loads the `state_dict` of a PyTorch Geometric 2 model, saved as safetensors, into `module`.
///
/// The module's fields must have the names of the Python model's attributes. Where the names differ, as for the
/// numbered layers of a `Sequential`, add `with_key_remapping` to `store`. Names and layouts are translated
/// automatically inside this crate's layers, and inside Burn's linear and normalisation layers.
///
/// Tensors keep the file's dtype. A `state_dict` does not record settings such as the aggregation, so give `module` the
/// same settings yourself.
///
/// Python's `save_file` rejects shared tensors. They occur in SchNet, in GATv2 with `share_weights`, and in GAT up to
/// PyTorch Geometric 2.4. For those models, use `safetensors.torch.save_model`, or clone each tensor.
///
/// # Errors
///
/// A damaged file, a parameter that is missing from the file or has the wrong shape, or a tensor in the file that
/// matches no parameter. The error names the parameter or tensor.
///
/// ```no_run
/// # use burn::tensor::Device;
/// use burn_scatter_gnn::{GatConvConfig, load_pyg_weights};
/// use burn_store::SafetensorsStore;
///
/// // safetensors.torch.save_file(GATConv(5, 4, heads=2).state_dict(), "gat.safetensors")
/// let store = SafetensorsStore::from_bytes(Some(std::fs::read("gat.safetensors")?));
/// let layer = load_pyg_weights(GatConvConfig::new(5, 4).with_heads(2).init(&Device::flex()), store)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn load_pyg_weights<M: Module>(mut module: M, store: SafetensorsStore) -> Result<M, SafetensorsStoreError> {
    let mut store = paths::renamings(&module)
        .into_iter()
        .fold(store, |store, (theirs, ours)| store.with_key_remapping(theirs, ours))
        // PyTorch Geometric wraps PyTorch's normalising layers.
        .with_key_remapping(r"\.module\.(weight|bias|running_mean|running_var)$", ".$1")
        // What a `GATConv` calls its senders' weight depends on whether the receivers have their own.
        .with_key_remapping(r"(^|\.)lin_src\.weight$", "${1}lin.weight")
        .with_from_adapter(PygAdapter.chain(PyTorchToBurnAdapter))
        .allow_partial(true)
        .validate(false);
    let outcome = module.load_from(&mut store)?;
    let missing = outcome.missing.iter().map(|(path, _)| format!("the file has nothing for `{path}`"));
    let unused = outcome.unused.iter().filter(|path| !is_spare(path, &mut store));
    let unused = unused.map(|path| format!("the module has no place for `{path}`"));
    let faults: Vec<_> = outcome.errors.iter().map(ToString::to_string).chain(missing).chain(unused).collect();
    if faults.is_empty() { Ok(module) } else { Err(SafetensorsStoreError::ValidationFailed(faults.join("; "))) }
}

/// Whether a tensor is one that PyTorch Geometric saves without needing it.
fn is_spare(path: &str, store: &mut SafetensorsStore) -> bool {
    let mut data = |path: &str| bridge::to_data(store.get_tensor(path).ok()??).ok();
    match path.rsplit('.').take(2).collect::<Vec<_>>()[..] {
        // A `TransformerConv` has this layer even without `root_weight`.
        ["num_batches_tracked", ..] | [_, "lin_skip"] => true,
        // A `GATv2Conv` that shares its weights saves them twice, as a `GATConv` does up to PyTorch Geometric 2.4.
        [parameter, part @ ("lin_r" | "lin_dst")] => {
            let layer = &path[..path.len() - format!("{part}.{parameter}").len()];
            let twin = if part == "lin_r" { "lin_l" } else { "lin" };
            data(&format!("{layer}{twin}.{parameter}")).is_some_and(|twin| Some(twin) == data(path))
        }
        _ => false,
    }
}

/// A layer, one of its parameters, and PyTorch Geometric's name for that.
const NAMES: [(&str, &str, &str); 14] = [
    ("Struct:GcnConv", "weight", "lin.weight"),
    ("Struct:SageConv", "neighbor_weight", "lin_l.weight"),
    ("Struct:SageConv", "root_weight", "lin_r.weight"),
    ("Struct:SageConv", "bias", "lin_l.bias"),
    ("Struct:GatConv", "weight", "lin.weight"),
    ("Struct:GatConv", "receiver_weight", "lin_dst.weight"),
    ("Struct:GatConv", "sender_attention", "att_src"),
    ("Struct:GatConv", "receiver_attention", "att_dst"),
    ("Struct:GatConv", "edge_weight", "lin_edge.weight"),
    ("Struct:GatConv", "edge_attention", "att_edge"),
    ("Struct:Gatv2Conv", "attention", "att"),
    ("Struct:TopKPool", "weight", "select.weight"),
    ("Struct:PnaConv", "avg_deg_lin", "aggr_module.avg_deg_lin"),
    ("Struct:PnaConv", "avg_deg_log", "aggr_module.avg_deg_log"),
];

fn pyg_name(layer: &str, parameter: &str) -> Option<&'static str> {
    NAMES.iter().find(|entry| (entry.0, entry.1) == (layer, parameter)).map(|entry| entry.2)
}

#[derive(Clone)]
struct PygAdapter;

impl ModuleAdapter for PygAdapter {
    fn adapt(&self, tensor: Stored, context: ModuleContext<'_>) -> Stored {
        let parameter = tensor.name.rsplit('.').next().unwrap_or_default();
        let is_ours = context.module_type().and_then(|layer| pyg_name(layer, parameter)).is_some();
        let (name, dtype) = (tensor.name.clone(), tensor.dtype);
        match tensor.shape[..] {
            [outputs, inputs] if is_ours && parameter.ends_with("weight") => {
                bridge::map_data(tensor, name, dtype, Shape::new([inputs, outputs]), transposed)
            }
            [1, heads, d_head] if is_ours => {
                let reshape = move |data: TensorData| {
                    TensorData::from_bytes_vec(data.as_bytes().to_vec(), [heads, d_head], dtype)
                };
                bridge::map_data(tensor, name, dtype, Shape::new([heads, d_head]), reshape)
            }
            _ => tensor,
        }
    }

    fn get_alternative_param_name(&self, parameter: &str, layer: &str) -> Option<String> {
        pyg_name(layer, parameter).map(String::from)
    }

    fn clone_box(&self) -> Box<dyn ModuleAdapter> {
        Box::new(Self)
    }
}

fn transposed(matrix: TensorData) -> TensorData {
    let ([rows, columns], size, bytes) = (matrix.shape().dims(), matrix.dtype().size(), matrix.as_bytes());
    let starts = (0..columns).flat_map(|column| (0..rows).map(move |row| (row * columns + column) * size));
    let bytes = starts.flat_map(|start| &bytes[start..start + size]).copied().collect();
    TensorData::from_bytes_vec(bytes, [columns, rows], matrix.dtype())
}
