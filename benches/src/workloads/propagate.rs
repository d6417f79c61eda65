//! Passing `x` along prepared edges, from `senders` to `receivers`.

use anyhow::Result;
use burn::tensor::Tensor;
use burn_scatter::{Edges, Reduce};

use super::stock::{self, Assign};
use crate::Library::{Burn, Ours};
use crate::{Form, Inputs};

/// The sum over each node's neighbours.
pub fn propagate_sum(inputs: Inputs) -> Result<Vec<Form>> {
    let x = inputs.floats("x")?;
    let mut forms = vec![Form::forward(Ours, "Edges::propagate", &x, propagate(&inputs, &x, Reduce::Sum)?)];
    for (name, assign) in stock::assigns() {
        forms.push(Form::forward(Burn, name, &x, stock_sum(&inputs, assign)?));
    }
    Ok(forms)
}

/// The sum over each node's neighbours, forward and backward.
pub fn propagate_sum_train(inputs: Inputs) -> Result<Vec<Form>> {
    let inputs = inputs.autodiff();
    let x = inputs.floats("x")?;
    let mut forms = vec![Form::train(Ours, "Edges::propagate", &x, propagate(&inputs, &x, Reduce::Sum)?)];
    for (name, assign) in stock::assigns() {
        forms.push(Form::train(Burn, name, &x, stock_sum(&inputs, assign)?));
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

fn stock_sum(inputs: &Inputs, assign: Assign<2>) -> Result<impl Fn(Tensor<2>) -> Result<Tensor<2>> + use<>> {
    let (senders, receivers) = (inputs.index("senders")?, inputs.index("receivers")?);
    Ok(move |x: Tensor<2>| {
        let [nodes, _] = x.dims();
        Ok(stock::sum(assign, x.select(0, senders.clone()), receivers.clone(), nodes))
    })
}
