//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use burn_scatter_train::Config;

/// Writes a line to standard output. `println!` would panic if that is closed.
pub fn print(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").context("cannot write to standard output")
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

pub fn warn(message: impl AsRef<str>) {
    note(format_args!("warning: {}", with_flags(message.as_ref())));
}

/// Spells the settings that a message of the library names as this program's flags.
pub fn with_flags(message: &str) -> String {
    let config = serde_json::json!(Config::default());
    let settings = config.as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str));
    settings.chain(["timeout", "time", "directed", "top", "pairs", "ignore", "memory"]).fold(
        message.into(),
        |message: String, setting| {
            message.replace(&format!("`{setting}`"), &format!("--{}", setting.replace('_', "-")))
        },
    )
}
