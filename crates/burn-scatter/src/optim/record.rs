//! The saved form of a sparse optimizer's state; `docs/optimizers.md` has the format.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use burn::optim::{StateSink, StateSource};
use burn::tensor::{Bytes, TensorData};
use burn_pack::{Reader, Writer};

use super::state::OptimizerState;
use crate::{Error, Result};

const KIND_KEY: &str = "burn_scatter.optimizer";
const VERSION_KEY: &str = "burn_scatter.version";
const VERSION: &str = "1";

/// The state of each table, by its parameter's id.
pub type States = BTreeMap<u64, OptimizerState<2>>;

/// One reading or writing.
pub struct Record {
    pub operation: &'static str,
    pub is_adam: bool,
}

impl Record {
    pub fn encode(&self, states: &States) -> Result<Bytes> {
        self.writer(states)?.into_bytes().map_err(|cause| self.error(cause))
    }

    pub fn save(&self, states: &States, path: &Path) -> Result<()> {
        let written = self.writer(states)?.auto_extension(false).overwrite(true).write_to_file(path);
        written.map_err(|cause| self.error(format_args!("cannot write {}: {cause}", path.display())))
    }

    pub fn decode(&self, bytes: Bytes) -> Result<States> {
        self.states(bytes).map_err(|cause| self.error(format_args!("cannot read the saved state: {cause}")))
    }

    /// Reads the whole file at once. burnpack's own reading is lazy, and would see later changes.
    pub fn load(&self, path: &Path) -> Result<States> {
        let bytes = std::fs::read(path).map_err(|cause| Error::Io {
            operation: self.operation,
            path: path.into(),
            kind: cause.kind(),
            cause: cause.to_string(),
        })?;
        let states = self.states(Bytes::from_bytes_vec(bytes));
        states.map_err(|cause| self.error(format_args!("cannot read {}: {cause}", path.display())))
    }

    fn kind(&self) -> &'static str {
        if self.is_adam { "sparse Adam" } else { "sparse Adagrad" }
    }

    fn writer(&self, states: &States) -> Result<Writer> {
        let mut sink = StateSink::default();
        states.iter().try_for_each(|(id, state)| state.write(self.operation, &id.to_string(), &mut sink))?;
        let tensors = sink.tensors.into_iter().map(|(name, data)| {
            let (bytes, shape, dtype) = data.into_parts();
            burn_pack::Tensor::new(name, dtype, shape, None, bytes)
        });
        let writer =
            Writer::new(tensors.collect()).with_metadata(KIND_KEY, self.kind()).with_metadata(VERSION_KEY, VERSION);
        Ok(sink.scalars.into_iter().fold(writer, |writer, (name, value)| writer.with_scalar(&name, value)))
    }

    fn states(&self, bytes: Bytes) -> Result<States, Box<dyn std::error::Error>> {
        let reader = Reader::from_bytes(bytes)?;
        match [KIND_KEY, VERSION_KEY].map(|key| reader.metadata().get(key)) {
            [None, _] | [_, None] => return Err("it is not that of a sparse optimizer".into()),
            [_, Some(version)] if version != VERSION => {
                return Err(format!("its format is version {version}, and this release reads version {VERSION}").into());
            }
            [Some(kind), _] if kind != self.kind() => {
                return Err(format!("it is that of {kind}, not {}", self.kind()).into());
            }
            _ => {}
        }
        let names = reader.tensor_names().into_iter().chain(reader.scalars().keys().map(String::as_str));
        let ids: BTreeSet<_> = names.map(|name| name.split('.').next().unwrap_or(name).to_owned()).collect();
        let mut source = StateSource::new(reader.scalars().clone());
        for tensor in reader.into_tensors()? {
            let (name, dtype, shape, _, bytes) = tensor.into_parts()?;
            let len = shape.iter().try_fold(dtype.size(), |len, &dim| len.checked_mul(dim));
            if !dtype.is_float() || shape.len() != 2 || len != Some(bytes.len()) {
                return Err(format!("`{name}` is not a table of floats").into());
            }
            source.insert_tensor(name, TensorData::from_bytes(bytes, shape, dtype));
        }
        let state = |id: String| {
            let state = OptimizerState::read(&id, &mut source).filter(|state| state.has_first_moment() == self.is_adam);
            Ok(id.parse().ok().zip(state).ok_or_else(|| format!("the state of table {id} is incomplete"))?)
        };
        ids.into_iter().map(state).collect()
    }

    fn error(&self, cause: impl Display) -> Error {
        Error::Record { operation: self.operation, cause: cause.to_string() }
    }
}
