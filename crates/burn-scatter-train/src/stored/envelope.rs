//! The form of the files that the trainer stores.
//!
//! Each holds a line that tells its kind, its format's version as a little-endian u32, and the SHA-256
//! of the rest: a line of JSON, and then any bytes.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

pub struct Envelope {
    pub magic: &'static [u8],
    /// Raise it with any change that an older reader would misread, and keep reading the older formats.
    pub version: u32,
    /// The flag of `gnn train` that writes such a file.
    pub flag: &'static str,
}

impl Envelope {
    pub fn seal(&self, description: &impl Serialize, parts: &[&[u8]]) -> Result<Vec<u8>> {
        let (line, version) = (serde_json::to_vec(description)?, self.version.to_le_bytes());
        let contents = [&[&line, &b"\n"[..]], parts].concat();
        let checksum = contents.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
        Ok([&[self.magic, &version, &checksum], &contents[..]].concat().concat())
    }

    /// Reads the whole file now, so that what later happens to it does not matter.
    pub fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<(T, Vec<u8>)> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        // A foreign file may be huge.
        file.by_ref().take(self.magic.len() as u64).read_to_end(&mut bytes)?;
        ensure!(bytes == self.magic, "it is not a file that `gnn train {}` wrote", self.flag);
        file.read_to_end(&mut bytes)?;

        let (&version, bytes) = bytes[self.magic.len()..].split_first_chunk().ok_or_else(damaged)?;
        let (version, newest) = (u32::from_le_bytes(version), self.version);
        ensure!(
            version <= newest,
            "it has format version {version}, and this program reads up to {newest}; use a newer gnn"
        );
        let (checksum, contents) = bytes.split_first_chunk::<32>().ok_or_else(damaged)?;
        ensure!(version > 0 && Sha256::digest(contents)[..] == checksum[..], damaged());

        let line_end = contents.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)?;
        let description = serde_json::from_slice(&contents[..line_end])
            .context("this program cannot read its header; use a newer gnn")?;
        Ok((description, contents[line_end + 1..].to_vec()))
    }
}

pub fn damaged() -> Error {
    anyhow!("it is damaged or incomplete")
}
