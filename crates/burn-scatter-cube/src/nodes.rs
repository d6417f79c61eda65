//! Where the nodes of a [tree](crate::tree) are kept.
//!
//! A workgroup builds a parent from children that it has just built. It passes those through workgroup memory, since a
//! barrier for the scratch buffer would be a fence for the whole device on CUDA and Metal.

use crate::prelude::*;
use crate::tree::{Pass, Task};

/// Reads and writes one scratch buffer, in which a column of a node has `size` elements.
#[derive(CubeType)]
pub struct Nodes<T: Numeric> {
    children: Shared<[T]>,
    #[cube(comptime)]
    size: usize,
    /// The threads of a workgroup that builds, and otherwise 0.
    #[cube(comptime)]
    builders: usize,
}

#[cube]
impl<T: Numeric> Nodes<T> {
    pub fn new(pass: &Pass, #[comptime] size: usize) -> Nodes<T> {
        let builders = comptime!(if pass.builds { pass.workgroup } else { 0 });
        Nodes::<T> { children: Shared::<[T]>::new_slice(comptime!((size * builders).max(1))), size, builders }
    }

    /// An element of a node that [`Pass::longest_run`] found for this task.
    pub fn get(&self, scratch: &[T], task: &Task, node: usize, element: usize) -> T {
        let at = node * self.size + element;
        if comptime!(self.builders > 0) {
            if task.is_parent { self.children[element * self.builders + node] } else { scratch[at] }
        } else {
            scratch[at]
        }
    }

    /// Sets an element of the node that a live task builds.
    pub fn set(&mut self, scratch: &mut [T], task: &Task, element: usize, value: T) {
        scratch[task.node * self.size + element] = value;
        self.children[element * self.builders + UNIT_POS as usize] = value;
    }

    pub fn vector<N: Size>(&self, scratch: &[T], task: &Task, node: usize, #[comptime] first: usize) -> Vector<T, N> {
        let mut vector = Vector::<T, N>::cast_from(0u32);
        #[unroll]
        for lane in 0..vector.vector_size() {
            vector.insert(lane, self.get(scratch, task, node, first + lane));
        }
        vector
    }

    pub fn set_vector<N: Size>(
        &mut self,
        scratch: &mut [T],
        task: &Task,
        #[comptime] first: usize,
        vector: Vector<T, N>,
    ) {
        #[unroll]
        for lane in 0..vector.vector_size() {
            self.set(scratch, task, first + lane, vector.extract(lane));
        }
    }
}
