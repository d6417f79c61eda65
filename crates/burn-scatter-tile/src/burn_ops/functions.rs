//! Element-wise operations, casts and constants. Each gives what Flex gives, up to rounding.

use std::f64::consts::{PI, SQRT_2};
use std::ops::Rem;

use burn::backend::{DType, bf16, f16};
use burn_ir::OperationIr::{
    self, Activation, BaseBool, BaseFloat, BaseInt, Bool, Float, Int, NumericFloat, NumericInt,
};
use burn_ir::{
    ActivationOperationIr, BaseOperationIr, BoolOperationIr, FloatOperationIr, IntOperationIr, NumericOperationIr,
    ScalarIr, ScalarOpIr,
};
use burn_scatter_machine::internal::Class::{self, Arithmetic, Routine, Scalar};
use burn_scatter_machine::internal::{Function, Operand};

use super::call::{Call, Lowered, only};

/// A function that is written alike for floats and integers.
macro_rules! both {
    ($function:expr) => {
        Function { class: Arithmetic, float: $function, integer: $function }
    };
}

pub const fn of_floats(class: Class, float: fn(f64, f64, f64) -> f64) -> Function {
    Function { class, float, integer: |_, _, _| panic!("this function takes no integers") }
}

const fn of_integers(integer: fn(i128, i128, i128) -> i128) -> Function {
    Function { class: Arithmetic, float: |_, _, _| panic!("this function takes no floats"), integer }
}

pub const ADD: Function = both!(|a, b, _| a + b);
pub const ABS: Function = both!(|x, _, _| x.abs());
pub const IS_NOT_ZERO: Function = both!(|x, zero, _| (x != zero).into());

/// A function, and the numbers that follow the operation's tensors as its operands.
type Entry = (Function, Vec<Operand>);

fn plain(function: Function) -> Entry {
    (function, Vec::new())
}

fn with(function: Function, op: &ScalarOpIr) -> Entry {
    (function, vec![number(op.rhs, op.lhs.dtype)])
}

/// Rounded to `dtype`, so that an element that was made from the same number equals it.
pub fn number(scalar: ScalarIr, dtype: DType) -> Operand {
    let (float, integer) = match scalar {
        ScalarIr::Float(x) => (x, x as i128),
        ScalarIr::Int(x) => (x as f64, x.into()),
        ScalarIr::UInt(x) => (x as f64, x.into()),
        ScalarIr::Bool(x) => (x.into(), x.into()),
    };
    let rounded = match dtype {
        DType::F16 => f16::from_f64(float).to_f64(),
        DType::BF16 => bf16::from_f64(float).to_f64(),
        DType::F32 | DType::Flex32 => f64::from(float as f32),
        _ => float,
    };
    Operand::Number(rounded, integer)
}

fn exact(scalar: ScalarIr) -> Operand {
    number(scalar, DType::F64)
}

pub fn lower(call: &mut Call) -> Lowered {
    let Some((function, numbers)) = entry(call.operation) else { return Ok(None) };
    let operands: Vec<_> = call.inputs.drain(..).map(Operand::Tensor).chain(numbers).collect();
    only(call.program.elementwise(function, &operands, call.shape, call.dtype))
}

fn entry(operation: &OperationIr) -> Option<Entry> {
    match operation {
        BaseFloat(op) | BaseInt(op) | BaseBool(op) => base(op),
        NumericFloat(_, op) | NumericInt(_, op) => numeric(op),
        Float(_, op) => float(op),
        Int(op) => integer(op),
        Bool(op) => Some(plain(boolean(op))),
        Activation(op) => activation(op),
        _ => None,
    }
}

fn base(op: &BaseOperationIr) -> Option<Entry> {
    use BaseOperationIr::*;
    let (equal, unequal) = (both!(|a, b, _| (a == b).into()), both!(|a, b, _| (a != b).into()));
    let choice = both!(|x, mask, other| if mask as u8 == 0 { x } else { other });
    Some(match op {
        Cast(_) | Expand(_) | Empty(_) | Zeros(_) => plain(Function::COPY),
        Ones(_) => (Function::COPY, vec![Operand::Number(1.0, 1)]),
        MaskWhere(_) => plain(choice),
        MaskFill(op) => (choice, vec![exact(op.value)]),
        Equal(_) => plain(equal),
        EqualElem(op) => with(equal, op),
        NotEqual(_) => plain(unequal),
        NotEqualElem(op) => with(unequal, op),
        _ => return None,
    })
}

/// It has the sign of the divisor.
fn remainder<N: Copy + Default + PartialOrd + Rem<Output = N> + std::ops::Add<Output = N>>(a: N, b: N, _: N) -> N {
    let (rest, zero) = (a % b, N::default());
    if rest != zero && (rest < zero) != (b < zero) { rest + b } else { rest }
}

fn at_least(x: f64, low: f64, _: f64) -> f64 {
    if x.is_nan() || x > low { x } else { low }
}

fn at_most(x: f64, high: f64, _: f64) -> f64 {
    if x.is_nan() || x < high { x } else { high }
}

const POWER: Function =
    Function { class: Scalar, float: |x, power, _| x.powf(power), integer: |x, power, _| x.wrapping_pow(power as u32) };

fn numeric(op: &NumericOperationIr) -> Option<Entry> {
    use NumericOperationIr::*;
    let (subtract, divide) = (both!(|a, b, _| a - b), Function { class: Scalar, ..both!(|a, b, _| a / b) });
    let multiply = Function { class: Arithmetic, float: |a, b, _| a * b, integer: |a, b, _| a.wrapping_mul(b) };
    let remainder = Function { class: Scalar, ..both!(remainder) };
    let (above, from) = (both!(|a, b, _| (a > b).into()), both!(|a, b, _| (a >= b).into()));
    let (below, up_to) = (both!(|a, b, _| (a < b).into()), both!(|a, b, _| (a <= b).into()));
    let clamp = |float, integer| Function { class: Arithmetic, float, integer };
    Some(match op {
        Full(op) => (Function::COPY, vec![exact(op.value)]),
        Add(_) => plain(ADD),
        AddScalar(op) => with(ADD, op),
        Sub(_) => plain(subtract),
        SubScalar(op) => with(subtract, op),
        Mul(_) => plain(multiply),
        MulScalar(op) => with(multiply, op),
        Div(_) => plain(divide),
        DivScalar(op) => with(divide, op),
        Rem(_) => plain(remainder),
        RemScalar(op) => with(remainder, op),
        Powi(_) => plain(POWER),
        PowiScalar(op) => (POWER, vec![exact(op.rhs)]),
        Greater(_) => plain(above),
        GreaterElem(op) => with(above, op),
        GreaterEqual(_) => plain(from),
        GreaterEqualElem(op) => with(from, op),
        Lower(_) => plain(below),
        LowerElem(op) => with(below, op),
        LowerEqual(_) => plain(up_to),
        LowerEqualElem(op) => with(up_to, op),
        Abs(_) => plain(ABS),
        Neg(_) => plain(both!(|x, _, _| -x)),
        Sign(_) => plain(both!(|x, zero, _| (i8::from(x > zero) - i8::from(x < zero)).into())),
        ClampMin(op) => with(clamp(at_least, |x, low, _| x.max(low)), op),
        ClampMax(op) => with(clamp(at_most, |x, high, _| x.min(high)), op),
        Clamp(op) => {
            let function =
                clamp(|x, low, high| at_most(at_least(x, low, 0.0), high, 0.0), |x, low, high| x.clamp(low, high));
            (function, vec![exact(op.min), exact(op.max)])
        }
        _ => return None,
    })
}

fn float(op: &FloatOperationIr) -> Option<Entry> {
    use FloatOperationIr::*;
    macro_rules! unary {
        ($class:ident, $function:expr) => {
            of_floats($class, |x, _, _| $function(x).into())
        };
    }
    Some(plain(match op {
        PowfScalar(op) => return Some(with(POWER, op)),
        IntoInt(_) => Function::COPY,
        Round(_) => unary!(Arithmetic, f64::round_ties_even),
        Floor(_) => unary!(Arithmetic, f64::floor),
        Ceil(_) => unary!(Arithmetic, f64::ceil),
        Trunc(_) => unary!(Arithmetic, f64::trunc),
        IsNan(_) => unary!(Arithmetic, f64::is_nan),
        IsInf(_) => unary!(Arithmetic, f64::is_infinite),
        Recip(_) => unary!(Scalar, f64::recip),
        Sqrt(_) => unary!(Scalar, f64::sqrt),
        Exp(_) => unary!(Scalar, f64::exp),
        Log(_) => unary!(Scalar, f64::ln),
        Log1p(_) => unary!(Scalar, f64::ln_1p),
        Tanh(_) => unary!(Scalar, f64::tanh),
        Powf(_) => POWER,
        Hypot(_) => of_floats(Scalar, |a, b, _| a.hypot(b)),
        Erf(_) => unary!(Routine, libm::erf),
        Sin(_) => unary!(Routine, f64::sin),
        Cos(_) => unary!(Routine, f64::cos),
        Tan(_) => unary!(Routine, f64::tan),
        Sinh(_) => unary!(Routine, f64::sinh),
        Cosh(_) => unary!(Routine, f64::cosh),
        ArcSin(_) => unary!(Routine, f64::asin),
        ArcCos(_) => unary!(Routine, f64::acos),
        ArcTan(_) => unary!(Routine, f64::atan),
        ArcSinh(_) => unary!(Routine, f64::asinh),
        ArcCosh(_) => unary!(Routine, f64::acosh),
        ArcTanh(_) => unary!(Routine, f64::atanh),
        ArcTan2(_) => of_floats(Routine, |y, x, _| y.atan2(x)),
        _ => return None,
    }))
}

fn integer(op: &IntOperationIr) -> Option<Entry> {
    use IntOperationIr::*;
    // A shift wraps at the width of its type, which is the last operand.
    let (left, right) =
        (of_integers(|x, by, bits| x << (by & (bits - 1))), of_integers(|x, by, bits| x >> (by & (bits - 1))));
    let bits = |dtype: DType| Operand::Number(0.0, 8 * dtype.size() as i128);
    Some(match op {
        IntoFloat(_) => plain(Function::COPY),
        BitwiseNot(_) => plain(of_integers(|x, _, _| !x)),
        BitwiseAnd(_) => plain(AND),
        BitwiseAndScalar(op) => with(AND, op),
        BitwiseOr(_) => plain(OR),
        BitwiseOrScalar(op) => with(OR, op),
        BitwiseXor(_) => plain(XOR),
        BitwiseXorScalar(op) => with(XOR, op),
        BitwiseLeftShift(op) => (left, vec![bits(op.lhs.dtype)]),
        BitwiseLeftShiftScalar(op) => (left, vec![exact(op.rhs), bits(op.lhs.dtype)]),
        BitwiseRightShift(op) => (right, vec![bits(op.lhs.dtype)]),
        BitwiseRightShiftScalar(op) => (right, vec![exact(op.rhs), bits(op.lhs.dtype)]),
        Matmul(_) => return None,
    })
}

const AND: Function = of_integers(|a, b, _| a & b);
const OR: Function = of_integers(|a, b, _| a | b);
const XOR: Function = of_integers(|a, b, _| a ^ b);

fn boolean(op: &BoolOperationIr) -> Function {
    match op {
        BoolOperationIr::IntoFloat(_) | BoolOperationIr::IntoInt(_) => Function::COPY,
        BoolOperationIr::Not(_) => of_integers(|x, _, _| x ^ 1),
        BoolOperationIr::And(_) => AND,
        BoolOperationIr::Or(_) => OR,
        BoolOperationIr::Xor(_) => XOR,
    }
}

fn sigmoid(x: f64) -> f64 {
    x.min(0.0).exp() / (1.0 + (-x.abs()).exp())
}

/// The share of a normal distribution that lies below `x`.
fn normal_share(x: f64) -> f64 {
    0.5 * (1.0 + libm::erf(x / SQRT_2))
}

fn activation(op: &ActivationOperationIr) -> Option<Entry> {
    use ActivationOperationIr::*;
    let leaky = of_floats(Arithmetic, |x, slope, _| if x >= 0.0 { x } else { slope * x });
    Some(plain(match op {
        LeakyRelu(op) => return Some((leaky, vec![exact(op.rhs)])),
        HardSigmoid(op) => {
            let function = of_floats(Arithmetic, |x, slope, middle| (slope * x + middle).clamp(0.0, 1.0));
            return Some((function, vec![exact(op.alpha), exact(op.beta)]));
        }
        PRelu(_) => leaky,
        Relu(_) => of_floats(Arithmetic, at_least),
        ReluBackward(_) => of_floats(Arithmetic, |out, upstream, _| if out <= 0.0 { 0.0 } else { upstream }),
        Sigmoid(_) => of_floats(Scalar, |x, _, _| sigmoid(x)),
        SigmoidBackward(_) => of_floats(Arithmetic, |out, upstream, _| upstream * out * (1.0 - out)),
        LogSigmoid(_) => of_floats(Scalar, |x, _, _| x.min(0.0) - (-x.abs()).exp().ln_1p()),
        LogSigmoidBackward(_) => of_floats(Scalar, |x, upstream, _| upstream * sigmoid(-x)),
        Gelu(_) => of_floats(Routine, |x, _, _| x * normal_share(x)),
        GeluBackward(_) => of_floats(Routine, |x, upstream, _| {
            upstream * (normal_share(x) + x * (-0.5 * x * x).exp() / (2.0 * PI).sqrt())
        }),
        Softmax(_) | LogSoftmax(_) | Softmin(_) => return None,
    }))
}
