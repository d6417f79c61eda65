//! What a primitive declares, and the macros that spare it the rest.

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;

use super::Op;
use super::execute::{Execute, without_gradient};
use super::fields::{Field, Kinds, Shapes};

/// What [`primitive!`] implements.
pub trait Declared {
    type Of<K: Kinds>;
    type Output: Field;

    fn into_op<K: Kinds>(op: Self::Of<K>) -> Op<K>;
}

pub type Output<P, K> = <<P as Declared>::Output as Field>::Of<K>;

/// What is true of a primitive on every backend.
pub trait Primitive: Declared {
    /// The shapes and dtypes of what it returns.
    fn outputs(op: &Self::Of<Shapes>) -> Output<Self, Shapes>;

    /// Runs it under autodiff, and registers its backward pass. By default it has none.
    fn record<B: Execute, C: CheckpointStrategy>(op: Self::Of<Autodiff<B, C>>) -> Output<Self, Autodiff<B, C>> {
        Self::Output::take::<Autodiff<B, C>>(&mut without_gradient(Self::into_op(op)).into_iter())
    }
}

/// A primitive that can be made of others, and of Burn's operations.
pub trait Steps: Primitive {
    fn steps<B: Execute>(op: Self::Of<B>) -> Output<Self, B>;
}

/// Declares a struct of settings and of [`Field`]s, for any [`Kinds`].
macro_rules! declare {
    ($(#[$doc:meta])* $name:ident
        { $($(#[$setting_doc:meta])* $setting:ident: $setting_type:ty),* }
        { $($(#[$field_doc:meta])* $field:ident: $field_type:ty),* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        #[serde(bound = "K: Kinds<Float = Gap, Int = Gap, Any = Gap>")]
        pub struct $name<K: Kinds = Bare> {
            $($(#[$setting_doc])* pub $setting: $setting_type,)*
            $($(#[$field_doc])* pub $field: <$field_type as Field>::Of<K>,)*
        }

        impl<K: Kinds> $name<K> {
            pub fn map<L: Kinds>(self, convert: Convert<K, L>) -> $name<L> {
                $name {
                    $($setting: self.$setting,)*
                    $($field: <$field_type as Field>::map::<K, L>(self.$field, convert),)*
                }
            }
        }
    };
}

/// Declares tensors that travel together, as one input or as several outputs.
macro_rules! tensors {
    ($($(#[$doc:meta])* pub struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        declare! { $(#[$doc])* $name {} { $($(#[$field_doc])* $field: $type),* } }

        impl Field for $name {
            type Of<K: Kinds> = $name<K>;

            fn map<K: Kinds, L: Kinds>(field: $name<K>, convert: Convert<K, L>) -> $name<L> {
                field.map(convert)
            }

            fn take<K: Kinds>(tensors: &mut std::vec::IntoIter<K::Any>) -> $name<K> {
                $name { $($field: <$type as Field>::take::<K>(tensors),)* }
            }
        }

        impl<T: Clone> From<$name<All<T>>> for Vec<T> {
            fn from(field: $name<All<T>>) -> Self {
                <$name as Field>::list(field)
            }
        }
    )*};
}

/// Declares a primitive. `Name::<B> { .. }.run()` then runs it on the backend `B`.
macro_rules! primitive {
    ($(#[$doc:meta])* pub struct $name:ident {
        $(settings { $($(#[$setting_doc:meta])* $setting:ident: $setting_type:ty),* $(,)? })?
        inputs { $($(#[$field_doc:meta])* $field:ident: $field_type:ty),* $(,)? }
        output { $output:ty }
    }) => {
        declare! {
            $(#[$doc])* $name
            { $($($(#[$setting_doc])* $setting: $setting_type),*)? }
            { $($(#[$field_doc])* $field: $field_type),* }
        }

        impl Declared for $name {
            type Of<K: Kinds> = $name<K>;
            type Output = $output;

            fn into_op<K: Kinds>(op: $name<K>) -> super::Op<K> {
                op.into()
            }
        }

        impl<B: Execute> $name<B> {
            pub fn run(self) -> Output<$name, B> {
                <$output as Field>::take::<B>(&mut B::execute(self.into()).into_iter())
            }
        }

        impl<B: Execute, C: CheckpointStrategy> $name<Autodiff<B, C>> {
            /// The same with its tensors taken out of autodiff.
            #[allow(dead_code, reason = "not every primitive has a backward pass")]
            pub fn inner(self) -> $name<B> {
                self.map(&mut |tensor, _| super::execute::untracked(tensor))
            }
        }
    };
}

/// Makes an enum of each list of primitives, and [`Op`] of both.
macro_rules! list {
    ($(#[$basic_doc:meta])* Basic $basic:tt $(#[$composite_doc:meta])* Composite $composite:tt) => {
        define::list! { @enum $(#[$basic_doc])* Basic $basic }
        define::list! { @enum $(#[$composite_doc])* Composite $composite }
        define::list! { @steps $composite }
        pub use execute::Op;
    };
    (@enum $(#[$doc:meta])* $list:ident { $($module:ident::$name:ident,)* }) => {
        $(pub use $module::$name;)*

        $(#[$doc])*
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        #[serde(bound = "K: fields::Kinds<Float = fields::Gap, Int = fields::Gap, Any = fields::Gap>")]
        pub enum $list<K: fields::Kinds> {
            $($name($name<K>),)*
        }

        $(impl<K: fields::Kinds> From<$name<K>> for Op<K> {
            fn from(op: $name<K>) -> Self {
                Self::$list($list::$name(op))
            }
        })*

        impl $list<Shapes> {
            const COUNT: usize = [$(stringify!($name)),*].len();

            fn outputs(&self) -> Vec<Meta> {
                match self {
                    $(Self::$name(op) => define::outputs::<$name, Shapes>(<$name>::outputs(op)),)*
                }
            }
        }

        impl<K: fields::Kinds> $list<K> {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            pub fn map<L: fields::Kinds>(self, convert: fields::Convert<K, L>) -> $list<L> {
                match self {
                    $(Self::$name(op) => $list::$name(op.map(convert)),)*
                }
            }
        }

        impl<B: Execute, C: define::prelude::CheckpointStrategy> $list<burn::backend::Autodiff<B, C>> {
            fn record(self) -> Vec<crate::arguments::Values<burn::backend::Autodiff<B, C>>> {
                match self {
                    $(Self::$name(op) => {
                        define::outputs::<$name, burn::backend::Autodiff<B, C>>(<$name>::record::<B, C>(op))
                    })*
                }
            }
        }
    };
    (@steps { $($module:ident::$name:ident,)* }) => {
        impl<B: Execute> Composite<B> {
            pub fn steps(self) -> Vec<crate::arguments::Values<B>> {
                match self {
                    $(Self::$name(op) => define::outputs::<$name, B>(<$name>::steps::<B>(op)),)*
                }
            }
        }
    };
}

pub(super) use {declare, list, primitive, tensors};

pub fn outputs<P: Declared, K: Kinds>(outputs: Output<P, K>) -> Vec<K::Any> {
    P::Output::list::<K>(outputs)
}

/// What the file of a primitive needs, its macros included.
pub mod prelude {
    pub use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
    pub use burn::backend::tensor::FloatTensor;
    pub use burn::backend::{Autodiff, TensorMetadata};

    pub use super::super::execute::Execute;
    pub use super::super::fields::*;
    pub use super::{Declared, Output, Primitive, Steps};
    pub(in super::super) use super::{declare, primitive, tensors};
    pub use crate::autodiff::Node;
}
