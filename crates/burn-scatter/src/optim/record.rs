//! The saved form of a sparse optimizer's state; `docs/optimizers.md` has the format.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use burn::optim::{StateSink, StateSource};
use burn::tensor::{Bytes, TensorData};
use burn_pack::{Reader, Writer};

use super::sparse::{SparseOptimizer, States};
use super::state::OptimizerState;
use crate::{Error, Result};

const KIND_KEY: &str = "burn_scatter.optimizer";
const VERSION_KEY: &str = "burn_scatter.version";
const VERSION: &str = "1";

impl SparseOptimizer {
    /// The optimizer's state, in Burn's burnpack format. The settings are not included.
    ///
    /// # Errors
    ///
    /// A device that cannot be read.
    pub fn to_bytes(&self) -> Result<Bytes> {
        let operation = "SparseOptimizer::to_bytes";
        self.writer(operation)?.into_bytes().map_err(|cause| Error::Record { operation, cause: cause.to_string() })
    }

    /// Writes [`to_bytes`](Self::to_bytes) to a file, atomically.
    ///
    /// # Errors
    ///
    /// A device that cannot be read, or a file that cannot be written. After an error, an existing file is unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (operation, path) = ("SparseOptimizer::save", path.as_ref());
        let written = self.writer(operation)?.auto_extension(false).overwrite(true).write_to_file(path);
        written.map_err(|cause| Error::Record { operation, cause: format!("cannot write {}: {cause}", path.display()) })
    }

    /// Replaces the state by one from [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    ///
    /// Bytes that are damaged, or that come from another kind of optimizer or a later format version. After an error,
    /// the state is unchanged.
    pub fn load_bytes(&mut self, bytes: Bytes) -> Result<()> {
        self.replace_states("SparseOptimizer::load_bytes", "the saved state", bytes)
    }

    /// Replaces the state by one from [`save`](Self::save).
    ///
    /// # Errors
    ///
    /// The errors of [`load_bytes`](Self::load_bytes), and a file that cannot be read.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let (operation, path) = ("SparseOptimizer::load", path.as_ref());
        // The whole file at once: burnpack's own reading is lazy, and would see later changes.
        let bytes = std::fs::read(path).map_err(|cause| Error::Io {
            operation,
            path: path.into(),
            kind: cause.kind(),
            cause: cause.to_string(),
        })?;
        self.replace_states(operation, path.display(), Bytes::from_bytes_vec(bytes))
    }

    fn replace_states(&mut self, operation: &'static str, source: impl Display, bytes: Bytes) -> Result<()> {
        let error = |cause| Error::Record { operation, cause: format!("cannot read {source}: {cause}") };
        self.states = self.decode(bytes).map_err(error)?;
        Ok(())
    }

    fn kind(&self) -> &'static str {
        if self.is_adam() { "sparse Adam" } else { "sparse Adagrad" }
    }

    fn writer(&self, operation: &'static str) -> Result<Writer> {
        let mut sink = StateSink::default();
        self.states.iter().try_for_each(|(id, state)| state.write(operation, &id.to_string(), &mut sink))?;
        let tensors = sink.tensors.into_iter().map(|(name, data)| {
            let (bytes, shape, dtype) = data.into_parts();
            burn_pack::Tensor::new(name, dtype, shape, None, bytes)
        });
        let writer =
            Writer::new(tensors.collect()).with_metadata(KIND_KEY, self.kind()).with_metadata(VERSION_KEY, VERSION);
        Ok(sink.scalars.into_iter().fold(writer, |writer, (name, value)| writer.with_scalar(&name, value)))
    }

    fn decode(&self, bytes: Bytes) -> Result<States, Box<dyn std::error::Error>> {
        let reader = Reader::from_bytes(bytes)?;
        match [KIND_KEY, VERSION_KEY].map(|key| reader.metadata().get(key)) {
            [None, _] | [_, None] => return Err("it is not the state of a sparse optimizer".into()),
            [_, Some(version)] if version != VERSION => {
                return Err(format!("its format is version {version}, and this release reads version {VERSION}").into());
            }
            [Some(kind), _] if kind != self.kind() => {
                return Err(format!("it is the state of {kind}, not of {}", self.kind()).into());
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
            let state =
                OptimizerState::read(&id, &mut source).filter(|state| state.has_first_moment() == self.is_adam());
            Ok(id.parse().ok().zip(state).ok_or_else(|| format!("the state of table {id} is incomplete"))?)
        };
        ids.into_iter().map(state).collect()
    }
}
