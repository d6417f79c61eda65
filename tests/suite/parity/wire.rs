//! The encoding of primitives, which clients and servers of different builds must agree on.

use anyhow::Result;
use burn_ir::{CustomOpIr, ScalarIr};
use burn_scatter::internal::backend::{Bare, Op, decode, encode};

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
