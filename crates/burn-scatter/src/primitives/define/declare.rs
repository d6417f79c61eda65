//! What a primitive declares, and the macros that spare it the rest.

use burn::backend::Autodiff;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;

use super::execute::{Execute, Op, without_gradient};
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
        #[derive(Clone, Serialize, Deserialize)]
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

            fn into_op<K: Kinds>(op: $name<K>) -> Op<K> {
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
                self.map(&mut |tensor, _| untracked(tensor))
            }
        }
    };
}

pub(crate) use {declare, primitive, tensors};
