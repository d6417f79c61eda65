//! Passing `x` along prepared edges, from `senders` to `receivers`.

use anyhow::Result;
use burn::tensor::Tensor;
use burn_scatter::{Edges, Reduce};

use super::stock::{ASSIGNS, Assign, Slots};
use crate::Library::{Burn, Ours};
use crate::{Form, Inputs};

/// The sum over each node's neighbours.
pub fn propagate_sum(inputs: Inputs) -> Result<Vec<Form>> {
    let x = inputs.floats("x")?;
    let mut forms = vec![Form::forward(Ours, "Edges::propagate", &x, propagate(&inputs, &x, Reduce::Sum)?)];
    for (name, assign) in ASSIGNS {
        forms.push(Form::forward(Burn, name, &x, stock_sum(&inputs, &x, assign)?));
    }
    Ok(forms)
}

/// The sum over each node's neighbours, forward and backward.
pub fn propagate_sum_train(inputs: Inputs) -> Result<Vec<Form>> {
    let inputs = inputs.autodiff();
    let x = inputs.floats("x")?;
    let mut forms = vec![Form::train(Ours, "Edges::propagate", &x, propagate(&inputs, &x, Reduce::Sum)?)];
    for (name, assign) in ASSIGNS {
        forms.push(Form::train(Burn, name, &x, stock_sum(&inputs, &x, assign)?));
    }
    Ok(forms)
}

/// The maximum over each node's neighbours, forward and backward.
pub fn propagate_max_train(inputs: Inputs) -> Result<Vec<Form>> {
    let inputs = inputs.autodiff();
    let x = inputs.floats("x")?;
    Ok(vec![Form::train(Ours, "Edges::propagate", &x, propagate(&inputs, &x, Reduce::Max)?)])
}

fn propagate(
    inputs: &Inputs,
    x: &Tensor<2>,
    reduce: Reduce,
) -> Result<impl Fn(Tensor<2>) -> Result<Tensor<2>> + use<>> {
    let edges = Edges::new(inputs.index("senders")?, inputs.index("receivers")?, x.dims()[0])?;
    Ok(move |x| Ok(edges.propagate(x, reduce)?))
}

fn stock_sum(
    inputs: &Inputs,
    x: &Tensor<2>,
    assign: Assign,
) -> Result<impl Fn(Tensor<2>) -> Result<Tensor<2>> + use<>> {
    let senders = inputs.index("senders")?;
    let receivers = Slots { assign, dim: 0, index: inputs.index("receivers")?, count: x.dims()[0] };
    Ok(move |x: Tensor<2>| Ok(receivers.sum(x.select(0, senders.clone()))))
}
