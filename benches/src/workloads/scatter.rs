//! Reductions of `src` by `index` into `slots` rows.

use anyhow::Result;
use burn::tensor::{Int, Tensor};
use burn_scatter::{Reduce, Segments, scatter_reduce};

use super::stock::{self, Assign};
use crate::Library::{Burn, Ours};
use crate::{Form, Inputs};

/// A sum in one call.
pub fn scatter_sum<const D: usize>(inputs: Inputs) -> Result<Vec<Form>> {
    let src = inputs.floats::<D>("src")?;
    let ours = Form::forward(Ours, "scatter_reduce", &src, one_call(&inputs, Reduce::Sum)?);
    beside_stock(ours, &inputs, &src, stock::sum)
}

/// A maximum in one call.
pub fn scatter_max(inputs: Inputs) -> Result<Vec<Form>> {
    let src = inputs.floats::<2>("src")?;
    let ours = Form::forward(Ours, "scatter_reduce", &src, one_call(&inputs, Reduce::Max)?);
    beside_stock(ours, &inputs, &src, stock::max)
}

/// A maximum in one call, forward and backward.
pub fn scatter_max_train(inputs: Inputs) -> Result<Vec<Form>> {
    let inputs = inputs.autodiff();
    Ok(vec![Form::train(Ours, "scatter_reduce", &inputs.floats::<2>("src")?, one_call(&inputs, Reduce::Max)?)])
}

/// A sum by a prepared index.
pub fn segments_sum(inputs: Inputs) -> Result<Vec<Form>> {
    let src = inputs.floats::<2>("src")?;
    let segments = Segments::new(inputs.index("index")?, inputs.size("slots")?)?;
    let ours = Form::forward(Ours, "Segments::reduce", &src, move |src| Ok(segments.reduce(src, 0, Reduce::Sum)?));
    beside_stock(ours, &inputs, &src, stock::sum)
}

fn one_call<const D: usize>(
    inputs: &Inputs,
    reduce: Reduce,
) -> Result<impl Fn(Tensor<D>) -> Result<Tensor<D>> + use<D>> {
    let (index, slots) = (inputs.index("index")?, inputs.size("slots")?);
    Ok(move |src| Ok(scatter_reduce(src, 0, index.clone(), slots, reduce)?))
}

fn beside_stock<const D: usize>(
    ours: Form,
    inputs: &Inputs,
    src: &Tensor<D>,
    reduce: fn(Assign<D>, Tensor<D>, Tensor<1, Int>, usize) -> Tensor<D>,
) -> Result<Vec<Form>> {
    let mut forms = vec![ours];
    for (name, assign) in stock::assigns() {
        let (index, slots) = (inputs.index("index")?, inputs.size("slots")?);
        forms.push(Form::forward(Burn, name, src, move |src| Ok(reduce(assign, src, index.clone(), slots))));
    }
    Ok(forms)
}
