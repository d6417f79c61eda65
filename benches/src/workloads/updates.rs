//! Steps that change a dense `state`. Every form has a copy of its own.

use anyhow::{Context, Result};
use burn::module::Param;
use burn::optim::{GradientsParams, ModuleOptimizer};
use burn_scatter::{Accumulation, accumulate};

use crate::Library::{Burn, Ours};
use crate::{Form, Inputs, Library};

/// The moving average of the squares of `update`, in place.
pub fn moving_average_square(inputs: Inputs) -> Result<Vec<Form>> {
    let (update, decay) = (inputs.floats::<1>("update")?, inputs.number("decay")?);
    let stock_update = update.clone();
    let ours = Form::in_place(Ours, "accumulate", inputs.floats("state")?, move |mut state| {
        accumulate(&mut state, update.clone(), Accumulation::MovingAverageSquare(decay.into()))?;
        Ok(state)
    });
    let stock = Form::in_place(Burn, "tensor operations", inputs.floats("state")?, move |state| {
        Ok(state * decay + stock_update.clone().square() * (1.0 - decay))
    });
    Ok(vec![ours, stock])
}

/// One step of Adam on a module of one parameter, with the next row of `gradients`.
pub fn adam(inputs: Inputs) -> Result<Vec<Form>> {
    let ours = burn_scatter::optim::AdamConfig::new();
    let stock = burn::optim::AdamConfig::new().with_epsilon(ours.epsilon as f32);
    Ok(vec![stepping(Ours, ours.init()?, &inputs)?, stepping(Burn, stock.init(), &inputs)?])
}

fn stepping(library: Library, mut optimizer: ModuleOptimizer, inputs: &Inputs) -> Result<Form> {
    let (mut gradients, rate) = (inputs.float_rows("gradients")?.into_iter().cycle(), inputs.number("rate")?);
    let mut module = Some(Param::from_tensor(inputs.floats::<1>("state")?.autodiff()));
    Ok(Form::new(library, "Adam", move || {
        let parameter = module.take().context("an earlier step failed")?;
        let mut by_id = GradientsParams::new();
        by_id.register(parameter.id, gradients.next().context("there are no gradients")?);
        Ok(vec![Box::new(module.insert(optimizer.step(rate, parameter, by_id)).val())])
    }))
}
