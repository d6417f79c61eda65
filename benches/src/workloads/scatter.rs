//! Reductions of `src` by `index` into `slots` rows, along the dim `dim` if the inputs name one.

use anyhow::Result;
use burn::tensor::{IndexingUpdateOp, Tensor};
use burn_scatter::{Reduce, Segments, index_add, scatter_reduce};

use super::stock::{ASSIGNS, Assign, Slots};
use crate::Library::{Burn, Ours};
use crate::{Form, Inputs};

/// A sum in one call.
pub fn scatter_sum<const D: usize>(inputs: Inputs) -> Result<Vec<Form>> {
    let src = inputs.floats::<D>("src")?;
    let ours = Form::forward(Ours, "scatter_reduce", &src, one_call(&inputs, Reduce::Sum)?);
    beside_stock(ours, &inputs, &src, Slots::sum)
}

/// A maximum in one call.
pub fn scatter_max(inputs: Inputs) -> Result<Vec<Form>> {
    let src = inputs.floats::<2>("src")?;
    let ours = Form::forward(Ours, "scatter_reduce", &src, one_call(&inputs, Reduce::Max)?);
    beside_stock(ours, &inputs, &src, Slots::max)
}

/// A maximum in one call, forward and backward.
pub fn scatter_max_train(inputs: Inputs) -> Result<Vec<Form>> {
    let inputs = inputs.autodiff();
    Ok(vec![Form::train(Ours, "scatter_reduce", &inputs.floats::<2>("src")?, one_call(&inputs, Reduce::Max)?)])
}

/// A sum by a prepared index.
pub fn segments_sum(inputs: Inputs) -> Result<Vec<Form>> {
    let (src, segments, dim) = (inputs.floats::<2>("src")?, segments(&inputs)?, dim(&inputs));
    let ours = Form::forward(Ours, "Segments::reduce", &src, move |src| Ok(segments.reduce(src, dim, Reduce::Sum)?));
    beside_stock(ours, &inputs, &src, Slots::sum)
}

/// The softmax among the edges that reach each node, by a prepared index.
pub fn edge_softmax(inputs: Inputs) -> Result<Vec<Form>> {
    let (src, segments, dim) = (inputs.floats::<2>("src")?, segments(&inputs)?, dim(&inputs));
    let ours = Form::forward(Ours, "Segments::softmax", &src, move |src| Ok(segments.softmax(src, dim)?));
    beside_stock(ours, &inputs, &src, Slots::softmax)
}

/// A sum into `base`, in place.
pub fn add_in_place(inputs: Inputs) -> Result<Vec<Form>> {
    let (src, index, dim) = (inputs.floats::<2>("src")?, inputs.index("index")?, dim(&inputs));
    let rows = src.clone();
    let add = move |base| Ok(index_add(base, dim, index.clone(), rows.clone(), 1.0)?);
    let mut forms = vec![Form::in_place(Ours, "index_add", inputs.floats("base")?, add)];
    for (name, assign) in ASSIGNS {
        let (slots, rows) = (stock_slots(&inputs, assign)?, src.clone());
        let add = move |base| Ok(slots.combine(base, rows.clone(), IndexingUpdateOp::Add));
        forms.push(Form::in_place(Burn, name, inputs.floats("base")?, add));
    }
    Ok(forms)
}

fn one_call<const D: usize>(
    inputs: &Inputs,
    reduce: Reduce,
) -> Result<impl Fn(Tensor<D>) -> Result<Tensor<D>> + use<D>> {
    let (index, slots, dim) = (inputs.index("index")?, inputs.size("slots")?, dim(inputs));
    Ok(move |src| Ok(scatter_reduce(src, dim, index.clone(), slots, reduce)?))
}

fn beside_stock<const D: usize>(
    ours: Form,
    inputs: &Inputs,
    src: &Tensor<D>,
    operation: fn(&Slots, Tensor<D>) -> Tensor<D>,
) -> Result<Vec<Form>> {
    let mut forms = vec![ours];
    for (name, assign) in ASSIGNS {
        let slots = stock_slots(inputs, assign)?;
        forms.push(Form::forward(Burn, name, src, move |src| Ok(operation(&slots, src))));
    }
    Ok(forms)
}

fn segments(inputs: &Inputs) -> Result<Segments> {
    Ok(Segments::new(inputs.index("index")?, inputs.size("slots")?)?)
}

fn stock_slots(inputs: &Inputs, assign: Assign) -> Result<Slots> {
    Ok(Slots { assign, dim: dim(inputs), index: inputs.index("index")?, count: inputs.size("slots")? })
}

fn dim(inputs: &Inputs) -> usize {
    inputs.size("dim").unwrap_or(0)
}
