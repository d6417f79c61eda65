//! What an optimizer keeps for one parameter, and the step that updates both.

use std::sync::Arc;

use burn::backend::Dispatch;
use burn::optim::{RecordState, StateSink, StateSource};
use burn::tensor::{DType, Device, Int, Shape, Tensor, TensorData};
use burn_scatter_core::{Descent, Moments};

use super::embedding::appended;
use super::loads::Load;
use crate::arguments::{Values, wide_dtype};
use crate::functions::call::{Call, resized};
use crate::primitives::{Descend, DescendRows, State, widen};
use crate::{Result, backends};

/// The names are those of Burn's Adam, so that either can continue a run of the other.
const NAMES: Moments<&str> =
    Moments { second: "momentum.moment_2", first: Some("momentum.moment_1"), peak: Some("momentum.max_moment_2") };
const STEPS: &str = "momentum.time";

/// The moments of one parameter, and the number of its steps.
#[derive(Clone, Debug)]
pub struct OptimizerState<const D: usize> {
    steps: u64,
    moments: Moments<Moment<D>>,
    /// What read it, until its first step.
    load: Option<Arc<Load>>,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "the larger one is the usual one")]
enum Moment<const D: usize> {
    /// Waits for the parameter's device. The default one, which Burn loads to, may lack the dtype.
    Loaded(TensorData),
    Live(Tensor<D>),
}

impl<const D: usize> Moment<D> {
    fn shape(&self) -> Shape {
        match self {
            Self::Loaded(data) => data.shape().clone(),
            Self::Live(tensor) => tensor.shape(),
        }
    }

    /// Burn's optimizers read their file lazily, and it may be written again before the next step.
    fn into_memory(self) -> Self {
        let Self::Loaded(data) = self else { return self };
        Self::Loaded(TensorData::from_bytes_vec(data.as_bytes().to_vec(), data.shape().clone(), data.dtype()))
    }

    fn into_tensor(self, device: &Device, dtype: DType) -> Tensor<D> {
        match self {
            Self::Loaded(data) => Tensor::from_data(data.convert_dtype(dtype), (device, dtype)),
            Self::Live(tensor) if tensor.device() == *device && tensor.dtype() == dtype => tensor,
            Self::Live(tensor) => tensor.to_device(device).cast(dtype),
        }
    }
}

/// A step whose arguments are checked, so that it cannot fail.
pub(super) struct Step<const D: usize> {
    call: Call,
    gradient: Tensor<D>,
    /// The parameter's row for each row of the gradient, on the site's worker. Without them, the
    /// gradient has the parameter's shape.
    rows: Option<Tensor<1, Int>>,
}

impl<const D: usize> Step<D> {
    /// The tensors have no autodiff.
    pub fn check(
        operation: &'static str,
        parameter: &Tensor<D>,
        gradient: Tensor<D>,
        rows: Option<Tensor<1, Int>>,
        state: Option<&OptimizerState<D>>,
    ) -> Result<Self> {
        let (mut call, shape) = (Call::new(operation, &parameter.device())?, parameter.dims());
        call.check_values("parameter", parameter)?;
        let wide = wide_dtype(parameter.dtype());
        call.check_fits(&"the optimizer's state", &shape, wide.size())?;
        match gradient.dtype() == wide {
            true => call.check_place("gradient", &gradient)?,
            false => call.check_values("gradient", &gradient)?,
        }
        if rows.is_none() {
            call.check_shape("gradient", &gradient.dims(), &shape, "the shape of the parameter")?;
        }
        for moment in state.into_iter().flat_map(|state| state.moments.as_ref().present()) {
            call.check_shape("state", &moment.shape(), &shape, "the shape of the parameter")?;
        }
        Ok(Self { call, gradient, rows })
    }

    /// Steps the parameter. The moments that are `needed` and missing start at 0.
    pub fn run(
        self,
        parameter: Tensor<D>,
        state: Option<OptimizerState<D>>,
        needed: Moments<()>,
        descent: impl FnOnce(u64) -> Descent,
    ) -> (Tensor<D>, OptimizerState<D>) {
        let (call, shape, dtype) = (&self.call, parameter.shape(), wide_dtype(parameter.dtype()));
        let (steps, [second, first, peak]) = match state {
            Some(OptimizerState { steps, moments: Moments { second, first, peak }, load }) => {
                load.inspect(|load| load.note_match());
                (steps, [Some(second), first, peak])
            }
            None => (0, [None, None, None]),
        };
        let is_first = !matches!(second, Some(Moment::Live(_)));
        let enter = |moment: Option<Moment<D>>| {
            let zeros = || Tensor::zeros(shape.clone(), (&call.site.home, dtype));
            call.enter(moment.map_or_else(zeros, |moment| moment.into_tensor(&call.site.home, dtype)))
        };
        let moments = Moments { second, first: needed.first.map(|()| first), peak: needed.peak.map(|()| peak) };
        let moments = moments.map(|moment| enter(moment).float());
        let state = State::<Dispatch> { parameter: call.enter(parameter).float(), moments };
        let steps = steps.saturating_add(1);
        let (descent, gradient) = (Descent { is_first, ..descent(steps) }, call.enter(self.gradient).float());
        let State { parameter, moments } = match self.rows.map(Tensor::into_dispatch) {
            None => Descend { descent, state, gradient, touched: None }.run(),
            Some(slots) => DescendRows { descent, state, gradient: widen::<Dispatch>(gradient), slots }.run(),
        };
        let moments = moments.map(|moment| Moment::Live(call.output(Values::Float(moment))));
        (call.output(Values::Float(parameter)), OptimizerState { steps, moments, load: None })
    }
}

impl<const D: usize> OptimizerState<D> {
    pub(super) fn shape(&self) -> Shape {
        self.moments.second.shape()
    }

    /// Whether it has not been stepped since it was read.
    pub(super) fn is_loaded(&self) -> bool {
        matches!(self.moments.second, Moment::Loaded(_))
    }

    /// Gives each moment zeros for the rows that `parameter` has gained.
    pub(super) fn grown(self, parameter: &Tensor<D>) -> Self {
        let (device, dtype) = (parameter.device().without_autodiff(), wide_dtype(parameter.dtype()));
        let added = resized(&parameter.dims(), 0, parameter.dims()[0] - self.shape()[0]);
        let grow = |moment: Moment<D>| {
            appended(moment.into_tensor(&device, dtype), Tensor::zeros(added.clone(), (&device, dtype)))
        };
        Self { moments: self.moments.map(|moment| Moment::Live(grow(moment))), ..self }
    }

    pub(super) fn has_first_moment(&self) -> bool {
        self.moments.first.is_some()
    }

    pub(super) fn write(&self, operation: &'static str, prefix: &str, out: &mut StateSink) -> Result<()> {
        out.push_scalar(prefix, STEPS, self.steps.into());
        let Moments { second, first, peak } = self.moments.as_ref();
        for (name, moment) in NAMES.present().zip([Some(second), first, peak]) {
            let data = match moment {
                None => continue,
                Some(Moment::Loaded(data)) => data.clone(),
                Some(Moment::Live(tensor)) => backends::read(operation, tensor.clone())?,
            };
            out.push_tensor(prefix, name, data);
        }
        Ok(())
    }

    pub(super) fn read(prefix: &str, src: &mut StateSource) -> Option<Self> {
        let steps = src.take_scalar(prefix, STEPS)?.try_into().ok()?;
        let Moments { second, first, peak } = NAMES.map(|name| src.take_tensor(prefix, name).map(Moment::Loaded));
        let moments = Moments { second: second?, first: first.flatten(), peak: peak.flatten() };
        Some(Self { steps, moments, load: None })
    }
}

impl<const D: usize> RecordState for OptimizerState<D> {
    fn state_flatten(&self, prefix: &str, out: &mut StateSink) {
        self.write("Adam", prefix, out).unwrap_or_else(|error| panic!("{error}"));
    }

    fn state_unflatten(prefix: &str, src: &mut StateSource, _: &Device) -> Option<Self> {
        let Self { steps, moments, .. } = Self::read(prefix, src)?;
        Some(Self { steps, moments: moments.map(Moment::into_memory), load: Load::current() })
    }
}
