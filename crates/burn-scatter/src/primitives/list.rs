//! The one list of primitives, and the greeting by which a client learns whether a server has the same.

use super::define::prelude::*;
use super::*;

/// Makes an enum of each list of primitives. [`Op`] holds either.
macro_rules! list {
    ($(#[$basic_doc:meta])* Basic $basic:tt $(#[$composite_doc:meta])* Composite $composite:tt) => {
        list! { @enum $(#[$basic_doc])* Basic $basic }
        list! { @enum $(#[$composite_doc])* Composite $composite }
        list! { @steps $composite }
    };
    (@enum $(#[$doc:meta])* $list:ident { $($name:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Serialize, Deserialize)]
        #[serde(bound = "K: Kinds<Float = Gap, Int = Gap, Any = Gap>")]
        pub enum $list<K: Kinds> {
            $($name($name<K>),)*
        }

        $(impl<K: Kinds> From<$name<K>> for Op<K> {
            fn from(op: $name<K>) -> Self {
                Self::$list($list::$name(op).into())
            }
        })*

        impl $list<Shapes> {
            const COUNT: usize = [$(stringify!($name)),*].len();

            pub(super) fn outputs(&self) -> Vec<Meta> {
                match self {
                    $(Self::$name(op) => outputs::<$name, Shapes>(<$name>::outputs(op)),)*
                }
            }
        }

        impl<K: Kinds> $list<K> {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }

            pub fn map<L: Kinds>(self, convert: Convert<K, L>) -> $list<L> {
                match self {
                    $(Self::$name(op) => $list::$name(op.map(convert)),)*
                }
            }
        }

        impl<B: Execute, C: CheckpointStrategy> $list<Autodiff<B, C>> {
            pub(super) fn record(self) -> Vec<Values<Autodiff<B, C>>> {
                match self {
                    $(Self::$name(op) => outputs::<$name, Autodiff<B, C>>(<$name>::record::<B, C>(op)),)*
                }
            }
        }
    };
    (@steps { $($name:ident,)* }) => {
        impl<B: Execute> Composite<B> {
            pub fn steps(self) -> Vec<Values<B>> {
                match self {
                    $(Self::$name(op) => outputs::<$name, B>(<$name>::steps::<B>(op)),)*
                }
            }
        }
    };
}

fn outputs<P: Declared, K: Kinds>(outputs: Output<P, K>) -> Vec<K::Any> {
    P::Output::list::<K>(outputs)
}

// On the wire a primitive is its name and its fields in order. Changing those, or removing a
// primitive, needs a new `VERSION`; adding one does not. Each family has its own lines.
list! {
    /// The primitives that every backend has a kernel for.
    Basic {
        CastPositions, FirstBadIndex, IndexToSlots, ProductGradient, SegmentReduce, Share, Sort, Spread,
        Centre, CentredSum, Logarithm,
        Dropout, NormalizeLabels, PlaceInRows, SelectFromRows, UpdateInRows,
        EdgeDot, ExtremumGradient, Propagate,
        BestItems, FarthestPoints, FindRuns, FirstNonFinite, Knn,
        Accumulate, Compact, Descend,
    }

    /// The primitives that have [`Steps`]. A backend may override one with a fused kernel.
    Composite {
        IndexSelect, Product, Split,
        SlotStatistic, Softmax, SoftmaxGradient,
        Activate, ActivationGradient, ColumnMoments, ColumnSums, CrossEntropy, CrossEntropyGradient,
        GatedProduct, Linear, Normalize, NormalizeGradient, WeightGradient,
        Attend, AttendGradient, Attention, DivideByDegree, EdgeScores, EdgeTerms, Gat, MessagePassing,
        RelationalMessages,
        AttendWithin, AttendWithinGradient, BatchedProduct,
        SquaredDistances,
        DescendRows, SparseAccumulate,
        Greeting,
    }
}

primitive! {
    /// Asks a server which encoding it speaks. The answer is its [`ANSWER`].
    ///
    /// The input only says which device is asked.
    pub struct Greeting {
        inputs { zero: Index }
        output { Index }
    }
}

/// The version of the encoding.
pub const VERSION: i32 = 2;

/// A server of one version knows every primitive of a client that has no more than it.
pub const PRIMITIVES: i32 = (Basic::COUNT + Composite::COUNT) as i32;

pub const ANSWER: i32 = VERSION << 16 | PRIMITIVES;

impl Primitive for Greeting {
    fn outputs(_: &Greeting<Shapes>) -> Meta {
        Meta::positions(1)
    }
}

impl Steps for Greeting {
    fn steps<B: Execute>(op: Greeting<B>) -> IntTensor<B> {
        B::int_full(Shape::new([1]), ANSWER.into(), &op.zero.device(), IntDType::I32)
    }
}
