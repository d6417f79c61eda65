//! The files that a command writes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use burn_scatter_train::internal::Output;

pub fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["html", "htm"].iter().any(|name| extension.eq_ignore_ascii_case(name)))
}

/// Checks that each output can be written. No two may be the same file, and none may be one of the `inputs`.
pub fn check(outputs: &[(&str, &Option<PathBuf>)], inputs: &[PathBuf]) -> Result<()> {
    let (mut earlier, is_same) =
        (Vec::<(_, Output)>::new(), |a: &Path, b: &Path| a == b || same_file::is_same_file(a, b).unwrap_or(false));
    for (flag, path) in outputs.iter().filter_map(|(flag, path)| Some((flag, path.as_ref()?))) {
        let output = Output::check(path)?;
        // To open a pipe would wait for its writer.
        if let Some(input) = inputs.iter().find(|input| input.is_file() && is_same(input, output.path())) {
            bail!("{flag} would overwrite {}, which is an input. Name another file", input.display());
        }
        for (other, taken) in &earlier {
            ensure!(!is_same(taken.path(), output.path()), "{other} and {flag} name the same file");
        }
        earlier.push((flag, output));
    }
    Ok(())
}
