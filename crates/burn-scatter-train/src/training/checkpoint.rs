//! The file that an experiment resumes from.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::epochs::{Fit, Paused};
use crate::stored::{self, Envelope, Output, damaged};
use crate::{Config, Data, Encoding, Progress, Run};

const ENVELOPE: Envelope = Envelope { magic: b"burn-scatter gnn checkpoint\n", version: 3, flag: "--checkpoint" };

/// The next write waits this many times as long as the last one took, and at least a second.
const PAUSE_PER_WRITE: u32 = 50;

/// What the runs so far have come to.
#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub runs: Vec<Run>,
    /// The position of the run with the best validation score, and its model.
    pub kept: usize,
    pub model: Option<Kept>,
    /// Whether ids are the input of the first layer itself, as in format 1, and have no table of embeddings.
    #[serde(default = "where_missing")]
    pub has_plain_ids: bool,
    /// Whether training began in format 1 or 2, whose reading and scaling it then keeps.
    #[serde(default = "where_missing")]
    pub is_early: bool,
}

fn where_missing() -> bool {
    true
}

#[derive(Serialize, Deserialize)]
pub struct Kept {
    pub description: stored::Description,
    #[serde(skip)]
    pub weights: Vec<u8>,
}

/// The bytes after it are the kept model's weights, and then those of the fit.
#[derive(Serialize, Deserialize)]
struct Description<O, P> {
    /// The settings that were given, and digests of the data and of its names.
    command: Map<String, Value>,
    outcome: O,
    fit: Option<P>,
    lengths: Vec<usize>,
}

/// The runs that are done, and the one that was not.
pub type Saved = (Outcome, Option<Paused>);

pub struct Checkpoint {
    path: PathBuf,
    file: Output,
    command: Map<String, Value>,
    next_write: Instant,
    is_interrupted: Arc<AtomicBool>,
}

/// The error that training returns when it is told to stop. The checkpoint contains all progress up to that point.
#[derive(Debug, thiserror::Error)]
#[error("interrupted; the same command resumes from {}", .0.display())]
pub struct Interrupted(PathBuf);

impl Checkpoint {
    /// Reads the file if it is there. Training stops at the end of the step in which `is_interrupted` is set.
    pub fn open(path: &Path, config: &Config, data: &Data, is_interrupted: Arc<AtomicBool>) -> Result<(Self, Saved)> {
        let file = Output::check(path)?;
        let mut command: Map<_, _> = serde_json::from_value(serde_json::to_value(config)?)?;
        // So a later setting that is not given leaves earlier files good.
        command.retain(|_, value| !matches!(value, Value::Null | Value::Bool(false)));
        let mut resume = || {
            let file = path.exists().then(|| ENVELOPE.read::<Description<Outcome, Paused>>(path)).transpose()?;
            command
                .insert("data".into(), data.digest(file.as_ref().is_some_and(|file| file.0.outcome.is_early)).into());
            let targets = data.labels().targets().into_iter().map(|(name, labels)| (name, labels.class_names()));
            command.insert("names".into(), names(&data.encoding, targets));
            file.map(|file| checked(file, &command)).transpose()
        };
        let saved = resume().with_context(|| format!("cannot resume from {}", path.display()))?.unwrap_or_default();
        Ok((Self { path: path.to_owned(), file, command, next_write: Instant::now(), is_interrupted }, saved))
    }

    /// Writes, if it is time to.
    pub(super) fn offer(&mut self, outcome: &Outcome, fit: &Fit, report: &dyn Fn(Progress)) -> Result<()> {
        if self.is_interrupted.load(Ordering::Relaxed) {
            self.write(outcome, Some(&fit.pause()?))?;
            bail!(Interrupted(self.path.clone()));
        }
        let start = Instant::now();
        if start >= self.next_write {
            self.write_or_warn(outcome, Some(&fit.pause()?), report);
            self.next_write = Instant::now() + (start.elapsed() * PAUSE_PER_WRITE).max(Duration::from_secs(1));
        }
        Ok(())
    }

    /// A full disk must not end the training that it was to protect.
    pub(super) fn write_or_warn(&self, outcome: &Outcome, fit: Option<&Paused>, report: &dyn Fn(Progress)) {
        if let Err(error) = self.write(outcome, fit) {
            report(Progress::Warning(format!("{error:#}")));
        }
    }

    fn write(&self, outcome: &Outcome, fit: Option<&Paused>) -> Result<()> {
        let weights = outcome.model.iter().map(|model| &model.weights);
        let parts: Vec<_> = weights.chain(fit.iter().flat_map(|fit| &fit.bytes)).map(Vec::as_slice).collect();
        let lengths = parts.iter().map(|part| part.len()).collect();
        self.file.write(&ENVELOPE.seal(&Description { command: self.command.clone(), outcome, fit, lengths }, &parts)?)
    }
}

/// Whether a file holds training that began in format 1 or 2. Its data must then be read as it was, and its model was a GCN
/// unless one was named.
pub fn is_early_checkpoint(path: &Path) -> bool {
    ENVELOPE.read::<Description<Outcome, Paused>>(path).is_ok_and(|(saved, _)| saved.outcome.is_early)
}

/// A digest of the names of the columns, and of each target with its classes.
fn names<'a>(encoding: &Encoding, targets: impl Iterator<Item = (&'a str, &'a [String])>) -> Value {
    let targets: Vec<_> = targets.filter(|(name, classes)| !name.is_empty() || !classes.is_empty()).collect();
    format!("{:x}", Sha256::digest(json!([encoding.names(), targets]).to_string())).into()
}

fn checked((mut saved, bytes): (Description<Outcome, Paused>, Vec<u8>), command: &Map<String, Value>) -> Result<Saved> {
    // In formats 1 and 2, only the model of a finished run has names.
    let kept = saved.outcome.model.as_ref().map(|Kept { description, .. }| {
        names(&description.preparation.encoding, [("", &description.class_names[..])].into_iter())
    });
    saved.command.entry("names").or_insert(kept.unwrap_or_else(|| command["names"].clone()));
    if let Some(key) =
        command.keys().chain(saved.command.keys()).find(|&key| command.get(key) != saved.command.get(key))
    {
        let difference = match saved.command.get(key) {
            _ if key == "data" => "other data".into(),
            _ if key == "names" => "other names for the columns or the classes".into(),
            None => format!("no `{key}`"),
            Some(Value::Bool(_)) => format!("`{key}`"),
            Some(value) => format!(
                "`{key}` {}",
                value.to_string().replace(['"', '[', ']'], "").replace(&usize::MAX.to_string(), "all")
            ),
        };
        bail!("it was written with {difference}. To start again, remove it or name another file");
    }
    let weights = saved.outcome.model.iter_mut().map(|model| &mut model.weights);
    let mut rest = bytes.as_slice();
    for (part, &length) in weights.chain(saved.fit.iter_mut().flat_map(|fit| &mut fit.bytes)).zip(&saved.lengths) {
        *part = rest.split_off(..length).ok_or_else(damaged)?.to_vec();
    }
    Ok((saved.outcome, saved.fit))
}
