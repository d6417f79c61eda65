//! Compiles the examples of `docs/backends.md`, which need this package's dependencies for remote servers.

#[cfg(all(doctest, feature = "targets"))]
#[doc = include_str!("../../../docs/backends.md")]
struct Backends;
