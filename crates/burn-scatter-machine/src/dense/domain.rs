//! The two types that element-wise functions and folds compute in.

use std::cmp::Ordering;

use burn_scatter_cpu::number::{Holds, Number};
use burn_scatter_cpu::{Values, ValuesMut, with_type};

use crate::buffer::is_float;

/// f64, or i128 where there are only integers. Each result is rounded, or wrapped, once.
pub trait Domain: Number + std::ops::Div<Output = Self> {
    fn load(values: Values) -> Vec<Self>;
    fn store(numbers: impl IntoIterator<Item = Self>, out: ValuesMut);

    /// `other` if it compares to this in the `wanted` way. NaN wins.
    #[inline]
    fn extremum(self, other: Self, wanted: Ordering) -> Self {
        if other.is_nan() || other.partial_cmp(&self) == Some(wanted) { other } else { self }
    }
}

impl Domain for f64 {
    fn load(values: Values) -> Vec<Self> {
        match is_float(values.dtype) {
            true => with_type!(float T = values.dtype => values.cast::<T>().iter().map(|&x| Holds::load(x)).collect()),
            false => <i128 as Domain>::load(values).into_iter().map(|x| x as Self).collect(),
        }
    }

    fn store(numbers: impl IntoIterator<Item = Self>, out: ValuesMut) {
        match is_float(out.dtype) {
            true => with_type!(float T = out.dtype => {
                out.cast::<T>().iter_mut().zip(numbers).for_each(|(out, x)| *out = Holds::store(x))
            }),
            false => with_type!(integer I = out.dtype => {
                out.cast::<I>().iter_mut().zip(numbers).for_each(|(out, x)| *out = x as I)
            }),
        }
    }
}

impl Domain for i128 {
    fn load(values: Values) -> Vec<Self> {
        with_type!(integer I = values.dtype => values.cast::<I>().iter().map(|&x| x.into()).collect())
    }

    fn store(numbers: impl IntoIterator<Item = Self>, out: ValuesMut) {
        with_type!(integer I = out.dtype => out.cast::<I>().iter_mut().zip(numbers).for_each(|(out, x)| *out = x as I))
    }
}
