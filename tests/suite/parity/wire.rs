//! The encoding of primitives, which clients and servers of different builds must agree on.

use anyhow::Result;
use burn_ir::{CustomOpIr, ScalarIr};
use burn_scatter::internal::backend::{Bare, Op, decode, encode};

use crate::support::panics;

/// Each line has a primitive's scalars, and then the primitive. Its fields are in the order of its tensors.
pub fn the_stored_encoding_holds() -> Result<()> {
    for line in include_str!("../../fixtures/wire.v2.txt").lines() {
        let (words, named) = line.split_once(' ').expect("a line has two parts");
        let scalars = words.split(',').map(|word| u64::from_str_radix(word, 16).map(ScalarIr::UInt));
        let stored = CustomOpIr::with_scalars("burn_scatter::v2", &[], &[], scalars.collect::<Result<_, _>>()?);
        let op: Op<Bare> = serde_json::from_str(named)?;
        assert_eq!(encode(&op, &[], &[], || unreachable!()), stored, "{named}");
        assert_eq!(serde_json::to_string(&decode(&stored))?, named);
    }
    Ok(())
}

pub fn an_older_client_is_named() -> Result<()> {
    let sort = [*b"\x92\x81\xa4Sort\x91", *b"\x03\x91\xc3\0\0\0\0\0"].map(u64::from_le_bytes).map(ScalarIr::UInt);
    let custom = CustomOpIr::with_scalars("burn_scatter::v1", &[], &[], sort.into());
    panics(|| decode(&custom), "a client speaks version 1 of burn-scatter's encoding, and this server version 2");
    Ok(())
}
