//! The tensors of a primitive, which may stand for a backend's own, for shapes, or for buffers.

use std::marker::PhantomData;
use std::vec::IntoIter;

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, DType, Shape};
use burn_scatter_core::{Attention, Moments, Terms};
use serde::{Deserialize, Serialize};

use crate::arguments::Values;

/// What stands for each kind of tensor. Every backend is one, and so is [`All`].
pub trait Kinds: Clone {
    type Float: Clone;
    type Int: Clone;
    type Any: Clone;

    fn from_float(tensor: Self::Float) -> Self::Any;
    fn from_int(tensor: Self::Int) -> Self::Any;
    fn into_float(tensor: Self::Any) -> Self::Float;
    fn into_int(tensor: Self::Any) -> Self::Int;
}

impl<B: Backend> Kinds for B {
    type Float = FloatTensor<B>;
    type Int = IntTensor<B>;
    type Any = Values<B>;

    fn from_float(tensor: FloatTensor<B>) -> Values<B> {
        Values::Float(tensor)
    }

    fn from_int(tensor: IntTensor<B>) -> Values<B> {
        Values::Int(tensor)
    }

    fn into_float(tensor: Values<B>) -> FloatTensor<B> {
        tensor.float()
    }

    fn into_int(tensor: Values<B>) -> IntTensor<B> {
        tensor.int()
    }
}

/// One type for every kind of tensor.
#[derive(Clone)]
pub struct All<T>(PhantomData<T>);

impl<T: Clone> Kinds for All<T> {
    type Float = T;
    type Int = T;
    type Any = T;

    fn from_float(tensor: T) -> T {
        tensor
    }

    fn from_int(tensor: T) -> T {
        tensor
    }

    fn into_float(tensor: T) -> T {
        tensor
    }

    fn into_int(tensor: T) -> T {
        tensor
    }
}

/// Where a tensor was taken out. It has braces so that no format takes it for a `None`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Gap {}

pub type Bare = All<Gap>;

pub type Shapes = All<Meta>;

/// A tensor's shape and dtype.
#[derive(Clone, Debug)]
pub struct Meta {
    pub shape: Shape,
    pub dtype: DType,
}

impl Meta {
    pub(crate) fn positions(len: usize) -> Self {
        Self { shape: Shape::new([len]), dtype: DType::I32 }
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.num_elements()
    }

    pub(crate) fn reshaped<const D: usize>(&self, dims: [usize; D]) -> Self {
        Self { shape: Shape::new(dims), dtype: self.dtype }
    }

    pub(crate) fn resized(&self, dim: usize, len: usize) -> Self {
        let mut resized = self.clone();
        resized.shape[dim] = len;
        resized
    }
}

/// What kernels assume of a tensor's dtype.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is that of the primitive's other values.
    Value,
    /// It is i32.
    Index,
    /// Nothing.
    Free,
}

pub type Convert<'a, K, L> = &'a mut dyn FnMut(<K as Kinds>::Any, Role) -> <L as Kinds>::Any;

/// The declared type of an input or output: a tensor, or several.
pub trait Field {
    type Of<K: Kinds>: Clone;

    /// Converts each tensor, in the order of declaration.
    fn map<K: Kinds, L: Kinds>(field: Self::Of<K>, convert: Convert<K, L>) -> Self::Of<L>;

    /// The inverse of [`Self::list`], if only the last tensors are optional.
    fn take<K: Kinds>(tensors: &mut IntoIter<K::Any>) -> Self::Of<K>;

    fn list<K: Kinds>(field: Self::Of<K>) -> Vec<K::Any> {
        let mut tensors = Vec::new();
        Self::map::<K, Bare>(field, &mut |tensor, _| {
            tensors.push(tensor);
            Gap {}
        });
        tensors
    }
}

macro_rules! tensor_fields {
    ($($(#[$doc:meta])* $name:ident: $kind:ident, $role:ident, $wrap:expr, $unwrap:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Field for $name {
            type Of<K: Kinds> = K::$kind;

            fn map<K: Kinds, L: Kinds>(tensor: K::$kind, convert: Convert<K, L>) -> L::$kind {
                $unwrap(convert($wrap(tensor), Role::$role))
            }

            fn take<L: Kinds>(tensors: &mut IntoIter<L::Any>) -> L::$kind {
                $unwrap(tensors.next().expect("a tensor is missing"))
            }
        }
    )*};
}
tensor_fields! {
    /// Floats, in the dtype of the other values.
    Float: Float, Value, K::from_float, L::into_float;
    /// Floats or integers, in the dtype of the other values.
    Number: Any, Value, std::convert::identity, std::convert::identity;
    /// Positions or counts. Those of another integer type are converted to i32.
    Index: Int, Index, K::from_int, L::into_int;
}

/// Tensors whose dtype the kernel looks at, and which may differ from the others'.
pub struct AnyDtype<F>(PhantomData<F>);

impl<F: Field> Field for AnyDtype<F> {
    type Of<K: Kinds> = F::Of<K>;

    fn map<K: Kinds, L: Kinds>(field: F::Of<K>, convert: Convert<K, L>) -> F::Of<L> {
        F::map::<K, L>(field, &mut |tensor, _| convert(tensor, Role::Free))
    }

    fn take<K: Kinds>(tensors: &mut IntoIter<K::Any>) -> F::Of<K> {
        F::take::<K>(tensors)
    }
}

/// Integers of any type.
pub type Int = AnyDtype<Index>;

impl<F: Field> Field for Option<F> {
    type Of<K: Kinds> = Option<F::Of<K>>;

    fn map<K: Kinds, L: Kinds>(field: Self::Of<K>, convert: Convert<K, L>) -> Self::Of<L> {
        field.map(|field| F::map::<K, L>(field, convert))
    }

    fn take<K: Kinds>(tensors: &mut IntoIter<K::Any>) -> Self::Of<K> {
        (tensors.len() > 0).then(|| F::take::<K>(tensors))
    }
}

/// It can only be the last field.
impl<F: Field> Field for Vec<F> {
    type Of<K: Kinds> = Vec<F::Of<K>>;

    fn map<K: Kinds, L: Kinds>(fields: Self::Of<K>, convert: Convert<K, L>) -> Self::Of<L> {
        fields.into_iter().map(|field| F::map::<K, L>(field, convert)).collect()
    }

    fn take<K: Kinds>(tensors: &mut IntoIter<K::Any>) -> Self::Of<K> {
        std::iter::from_fn(|| <Option<F> as Field>::take::<K>(tensors)).collect()
    }
}

impl<F: Field> Field for Moments<F> {
    type Of<K: Kinds> = Moments<F::Of<K>>;

    fn map<K: Kinds, L: Kinds>(moments: Self::Of<K>, convert: Convert<K, L>) -> Self::Of<L> {
        moments.map(|moment| F::map::<K, L>(moment, convert))
    }

    fn take<K: Kinds>(tensors: &mut IntoIter<K::Any>) -> Self::Of<K> {
        let (second, optional) = (F::take::<K>(tensors), <Option<F> as Field>::take::<K>);
        Moments { second, first: optional(tensors), peak: optional(tensors) }
    }
}

/// Lets the kernels' own groups of tensors be inputs.
macro_rules! input_fields {
    ($($name:ident),*) => {$(
        impl Field for $name<Float> {
            type Of<K: Kinds> = $name<K::Float>;

            fn map<K: Kinds, L: Kinds>(field: Self::Of<K>, convert: Convert<K, L>) -> Self::Of<L> {
                field.map(|tensor| Float::map::<K, L>(tensor, convert))
            }

            fn take<K: Kinds>(_: &mut IntoIter<K::Any>) -> Self::Of<K> {
                unreachable!("{} is never an output", stringify!($name))
            }
        }
    )*};
}
input_fields!(Attention, Terms);
