//! Lends the pool's memory to Burn, which gives it back by dropping it.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

use burn::backend::Bytes;
use burn_scatter_cpu::pool::Block;
use burn_std::{AccessError, AccessPolicy, AllocationController, AllocationProperty};

pub fn into_bytes(block: Block) -> Bytes {
    let len = block.len();
    // SAFETY: a block's bytes are all initialised.
    unsafe { Bytes::from_controller(Box::new(Pooled(block)), len) }
}

/// It cannot be detached, so Burn copies it to make a `Vec`, and never frees it as one.
struct Pooled(Block);

impl AllocationController for Pooled {
    /// The most that Burn can allocate for a copy. The block has more.
    fn alloc_align(&self) -> usize {
        align_of::<u128>()
    }

    fn property(&self) -> AllocationProperty {
        AllocationProperty::Native
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        // SAFETY: the two types have one layout, and nothing is written through this borrow.
        Ok(unsafe { &*(ptr::from_ref::<[u8]>(&self.0) as *const [MaybeUninit<u8>]) })
    }

    unsafe fn memory_mut(&mut self, _: AccessPolicy) -> Result<&mut [MaybeUninit<u8>], AccessError> {
        // SAFETY: the two types have one layout, and the caller promises to write only initialised bytes.
        Ok(unsafe { &mut *(ptr::from_mut::<[u8]>(&mut self.0) as *mut [MaybeUninit<u8>]) })
    }

    fn duplicate(&self) -> Option<Box<dyn AllocationController>> {
        let mut copy = Block::stale(self.0.len());
        copy.copy_from_slice(&self.0);
        Some(Box::new(Self(copy)))
    }
}
