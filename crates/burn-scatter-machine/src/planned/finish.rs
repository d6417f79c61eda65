//! Turns merged results into a reduction's output: the base, the mean, empty slots and the one rounding.

use burn_scatter_core::{Aux, Base, Dtype, Reduction, Spec};
use burn_scatter_cpu::number::{Element, Holds};
use burn_scatter_cpu::{Values, ValuesMut, with_type};

use super::grid::WithAux;
use super::merge::Rule;
use crate::program::Read;
use crate::{Program, Result, Tensor};

impl Program<'_> {
    /// The output, and its aux values if `spec` asks for any. `merged` has the mapping of the base. For the
    /// mean of integers it sums their lower 32 bits, and `upper` the rest.
    pub(super) fn finish(
        &mut self,
        spec: Spec,
        dtype: Dtype,
        merged: WithAux,
        upper: Option<&Tensor>,
        base: Option<Tensor>,
    ) -> Result<(Tensor, Option<Tensor>)> {
        let WithAux { values, mut aux_values } = merged;
        if aux_values.is_none() && values.dtype() == dtype {
            return Ok((values, None));
        }
        let mut out = match base {
            Some(base) => self.writable(base)?,
            None => self.output(values.shape(), dtype, Some(values.mapping()))?,
        };
        let inputs = [Read::Aligned(&values), Read::aligned_if_any(upper)];
        self.map(
            values.mapping(),
            inputs,
            [Some(&mut out), aux_values.as_mut()],
            move |_, inputs, [out, aux_values]| {
                finish_piece(spec, inputs, out, aux_values.cast());
            },
        )?;
        Ok((out, aux_values.filter(|_| !matches!(spec.aux, Aux::None))))
    }
}

fn finish_piece(spec: Spec, [merged, upper]: [Values; 2], out: ValuesMut, aux_values: &mut [u32]) {
    match merged.dtype {
        Dtype::F32 => with_type!(float T = out.dtype => {
            finish_as::<T, f64>(spec, merged.cast::<f32>().iter().map(|&value| value.into()), out.cast(), aux_values)
        }),
        Dtype::F64 => finish_as::<f64, f64>(spec, merged.cast().iter().copied(), out.cast(), aux_values),
        Dtype::I32 => {
            finish_as::<i32, i64>(spec, merged.cast::<i32>().iter().map(|&sum| sum.into()), out.cast(), aux_values)
        }
        _ => {
            let upper = upper.cast::<i64>().iter().chain(std::iter::repeat(&0));
            let sums =
                merged.cast::<i64>().iter().zip(upper).map(|(&low, &up)| (i128::from(up) << 32) + i128::from(low));
            match out.dtype {
                Dtype::I32 => finish_as::<i32, i64>(spec, sums.map(|sum| sum as i64), out.cast(), aux_values),
                _ => finish_as::<i64, i128>(spec, sums, out.cast(), aux_values),
            }
        }
    }
}

/// `out` holds the base, and `aux_values` those of the merge.
fn finish_as<T: Element, A: Holds<T>>(
    spec: Spec,
    merged: impl Iterator<Item = A>,
    out: &mut [T],
    aux_values: &mut [u32],
) {
    let rule = Rule::of(&spec);
    if !rule.has_aux() {
        return out.iter_mut().zip(merged).for_each(|(out, value)| *out = value.store());
    }
    let includes_base = spec.base == Base::Included && !rule.aux_rows();
    for ((out, aux), mut value) in out.iter_mut().zip(aux_values).zip(merged) {
        if *aux > 0 {
            if spec.scale != 1.0 {
                value = value.times(A::from_f64(spec.scale));
            }
            if includes_base {
                (value, *aux) = rule.combine((A::load(*out), 1), (value, *aux));
            }
            *out = if spec.reduction == Reduction::Mean { value.divided_by(*aux) } else { value }.store();
        } else if spec.base == Base::None {
            *out = if rule == Rule::Product { A::ONE } else { A::ZERO }.store();
        } else if includes_base && !matches!(rule, Rule::Ties(_)) {
            *aux = 1;
        }
        if let Aux::Arg(axis) = spec.aux {
            *aux = aux.checked_sub(1).map_or(axis.len, |row| row / axis.stride % axis.len);
        }
    }
}
