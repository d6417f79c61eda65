//! The trainer as its users run it. One test binary, since linking Burn is slow.

mod library;
mod local;
mod process;
#[cfg(feature = "remote")]
mod remote;
