//! Verified downloads into a folder.

mod archive;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

use crate::{Error, MAX_FILE_BYTES};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const FILE_TIMEOUT: Duration = Duration::from_secs(120);

/// `burn-scatter` in the user's cache folder, such as `~/.cache/burn-scatter`. It is not created.
///
/// # Errors
///
/// [`Error::NoCacheDir`] if the user has no home folder.
pub fn cache_dir() -> Result<PathBuf, Error> {
    Ok(dirs::cache_dir().ok_or(Error::NoCacheDir)?.join("burn-scatter"))
}

pub(crate) struct RemoteFile<'a> {
    pub name: String,
    /// In lower-case hexadecimal.
    pub sha256: &'a str,
}

/// A folder on a server, and how to reach it.
pub(crate) struct Source<'a> {
    /// Ends with a slash.
    base_url: &'a str,
    proxy: Option<Proxy>,
    timeout: Duration,
    max_bytes: u64,
}

impl<'a> Source<'a> {
    pub fn new(base_url: &'a str) -> Self {
        Self { base_url, proxy: Proxy::try_from_env(), timeout: FILE_TIMEOUT, max_bytes: MAX_FILE_BYTES }
    }

    pub fn download_missing(&self, files: &[RemoteFile], dir: &Path) -> Result<(), Error> {
        let agent = self.agent();
        let mut missing = files.iter().filter(|file| !dir.join(&file.name).is_file());
        while let Some(file) = missing.next() {
            let url = format!("{}{}", self.base_url, file.name);
            let path = dir.join(&file.name);
            let outcome = self
                .fetch_verified(&agent, &url, file.sha256)
                .and_then(|bytes| save(&bytes, dir, &path).map_err(|error| format!("it cannot be saved: {error}")));
            if let Err(cause) = outcome {
                let also_missing = missing.map(|file| file.name.clone()).collect();
                return Err(Error::Download { url, path, cause, also_missing });
            }
        }
        Ok(())
    }

    fn agent(&self) -> Agent {
        #[allow(deprecated, reason = "ring has no post-quantum secrecy, and these files are public and have checksums")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).build())
            .proxy(self.proxy.clone())
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(self.timeout))
            .build()
            .new_agent()
    }

    fn fetch(&self, agent: &Agent, url: &str) -> Result<Vec<u8>, String> {
        agent
            .get(url)
            .call()
            .and_then(|response| response.into_body().into_with_config().limit(self.max_bytes).read_to_vec())
            .map_err(|error| error.to_string())
    }

    fn fetch_verified(&self, agent: &Agent, url: &str, sha256: &str) -> Result<Vec<u8>, String> {
        let bytes = self.fetch(agent, url)?;
        let received = format!("{:x}", Sha256::digest(&bytes));
        if received != sha256 {
            return Err(format!("its SHA-256 is {received}, not {sha256}"));
        }
        Ok(bytes)
    }
}

/// Makes `path` appear in `dir` whole or not at all, unless it is already there.
fn save(bytes: &[u8], dir: &Path, path: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    // Opened as any other file is, since `tempfile` would make it private to its owner.
    let mut temporary = tempfile::Builder::new().make_in(dir, |path| fs::File::create_new(path))?;
    temporary.write_all(bytes)?;
    temporary.as_file().sync_all()?;
    match temporary.persist_noclobber(path) {
        Ok(_) => Ok(()),
        // Another process got there first.
        Err(_) if path.is_file() => Ok(()),
        Err(failure) => Err(failure.error),
    }
}
