//! What can go wrong.

/// An invalid argument, or a file that cannot be used.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{operation}: {cause}")]
pub struct Error {
    /// The function that was called.
    pub operation: &'static str,
    /// What is wrong.
    pub cause: String,
}

/// A function that checks its arguments.
#[derive(Clone, Copy)]
pub struct Operation(pub &'static str);

#[allow(missing_docs, reason = "only `internal` exports it")]
impl Operation {
    pub fn ensure(self, holds: bool, cause: impl FnOnce() -> String) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.error(cause())) }
    }

    pub fn error(self, cause: String) -> Error {
        Error { operation: self.0, cause }
    }

    pub fn check_ids(self, name: &str, ids: &[u32], count: usize) -> Result<(), Error> {
        match ids.iter().position(|&id| id as usize >= count) {
            Some(at) => Err(self.error(format!("`{name}` holds {} at position {at}, outside 0..{count}", ids[at]))),
            None => Ok(()),
        }
    }

    /// `each` says what there is to be one for.
    pub fn check_len(self, name: &str, len: usize, expected: usize, each: &str) -> Result<(), Error> {
        self.ensure(len == expected, || format!("`{name}` has {len} entries; expected {expected}, one for each {each}"))
    }

    pub(crate) fn check_size(self, nodes: usize, edges: usize) -> Result<(), Error> {
        let too_large = || format!("{nodes} nodes and {edges} edges are past the limit of 2³² − 2 of each");
        self.ensure(nodes.max(edges) < u32::MAX as usize, too_large)
    }

    /// The position of a set among its like.
    pub fn find<'a>(self, name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize, Error> {
        let unknown =
            || self.error(format!("no set is named {name:?}; the sets are {:?}", Vec::from_iter(names.clone())));
        names.clone().position(|other| other == name).ok_or_else(unknown)
    }
}
