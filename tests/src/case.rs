//! One line of a case file; `docs/testing.md` has the format.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use burn::tensor::DType;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Tensors by name.
pub type Arrays = BTreeMap<String, Array>;

/// An operation's arguments, with what it must return.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub op: String,
    pub dtypes: Vec<String>,
    pub args: serde_json::Map<String, Value>,
    pub inputs: Arrays,
    #[serde(default)]
    pub outputs: Arrays,
    pub upstream: Option<Array>,
    #[serde(default)]
    pub grads: Arrays,
    pub error: Option<Vec<String>>,
}

/// A row-major tensor.
#[derive(Clone, Debug, Deserialize)]
pub struct Array {
    /// Its dims.
    pub shape: Vec<usize>,
    /// Its elements.
    pub data: Vec<Number>,
    /// `index` for any integer type, a fixed type, or none for the type being run.
    pub dtype: Option<String>,
}

/// An element. Integers never pass through a float.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub enum Number {
    Int(i64),
    Float(f64),
}

impl TryFrom<Value> for Number {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let float = || value.as_f64().or_else(|| value.as_str()?.parse().ok()).map(Self::Float);
        value.as_i64().map(Self::Int).or_else(float).ok_or_else(|| format!("{value} is not a number"))
    }
}

impl Number {
    /// As a float.
    pub fn float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// As an integer.
    pub fn int(self) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i64,
        }
    }
}

impl Array {
    /// Values of the type being run.
    pub fn floats(shape: &[usize], data: impl IntoIterator<Item = f64>) -> Self {
        Self { shape: shape.to_vec(), data: data.into_iter().map(Number::Float).collect(), dtype: None }
    }

    /// An index.
    pub fn index(shape: &[usize], data: impl IntoIterator<Item = i64>) -> Self {
        Self { shape: shape.to_vec(), data: data.into_iter().map(Number::Int).collect(), dtype: Some("index".into()) }
    }

    /// Whether it takes any integer type.
    pub fn is_index(&self) -> bool {
        self.dtype.as_deref() == Some("index")
    }

    /// The dtype that it has whatever is being run.
    pub fn fixed_dtype(&self) -> Result<Option<DType>> {
        self.dtype.as_deref().filter(|_| !self.is_index()).map(parse_dtype).transpose()
    }
}

impl Case {
    /// Reads a file of cases.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        let parse = |(line, number)| serde_json::from_str(line).with_context(|| format!("{}:{number}", path.display()));
        let cases: Vec<Self> = lines.map(parse).collect::<Result<_>>()?;
        anyhow::ensure!(!cases.is_empty(), "{} holds no case", path.display());
        Ok(cases)
    }

    /// A plain argument, which may be absent if `T` is an `Option`.
    pub fn arg<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let value = self.args.get(name).cloned().unwrap_or_default();
        serde_json::from_value(value).with_context(|| format!("argument `{name}`"))
    }

    /// An input tensor.
    pub fn input(&self, name: &str) -> Result<&Array> {
        self.inputs.get(name).with_context(|| format!("no input `{name}`"))
    }
}

/// A dtype by its name in the case files.
pub fn parse_dtype(name: &str) -> Result<DType> {
    Ok(match name {
        "f16" => DType::F16,
        "bf16" => DType::BF16,
        "f32" => DType::F32,
        "f64" => DType::F64,
        "i32" => DType::I32,
        "i64" => DType::I64,
        _ => bail!("unknown dtype `{name}`"),
    })
}
