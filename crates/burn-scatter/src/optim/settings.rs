//! The optimizers' settings: their ranges, and the coefficients of a step that follow from them.

use burn_scatter_core::Descent;

use crate::{Error, Result};

/// Checks the settings of one optimizer.
pub struct Ranges(pub &'static str);

impl Ranges {
    pub fn betas(&self, beta_1: f64, beta_2: f64) -> Result<[f64; 2]> {
        let beta = |name, value| self.check(name, value, (0.0..1.0).contains(&value), "a number from 0 to below 1");
        Ok([beta("beta_1", beta_1)?, beta("beta_2", beta_2)?])
    }

    /// An epsilon that is 0 in f32 would turn a gradient of 0 into NaN.
    pub fn epsilon(&self, value: f64) -> Result<f64> {
        let is_valid = value > 0.0 && (value as f32).is_normal();
        self.check("epsilon", value, is_valid, "a number above 0, within the range of f32")
    }

    pub fn not_negative(&self, argument: &'static str, value: f64) -> Result<f64> {
        self.check(argument, value, value >= 0.0 && value.is_finite(), "a finite number of at least 0")
    }

    fn check(&self, argument: &'static str, value: f64, is_valid: bool, expected: &str) -> Result<f64> {
        is_valid.then_some(value).ok_or_else(|| Error::value(self.0, argument, value, expected))
    }
}

/// A step of Adagrad.
pub fn adagrad(lr: f64, epsilon: f64) -> Descent {
    Descent {
        penalty: 0.0,
        first_rate: 1.0,
        second_keep: 1.0,
        second_rate: 1.0,
        shrink: 1.0,
        opposed_shrink: 1.0,
        size: lr,
        root_scale: 1.0,
        epsilon,
        is_first: false,
    }
}

/// The step of Adam with this number, counted from 1, with no weight decay.
pub fn adam(lr: f64, [beta_1, beta_2]: [f64; 2], epsilon: f64, step: u64) -> Descent {
    let correction = |beta: f64| 1.0 - beta.powf(step as f64);
    Descent {
        first_rate: 1.0 - beta_1,
        second_keep: beta_2,
        second_rate: 1.0 - beta_2,
        root_scale: correction(beta_2).sqrt().recip(),
        ..adagrad(lr / correction(beta_1), epsilon)
    }
}
