//! Neighbouring threads that sum one row together, so that they also read it together.
//!
//! A team adds its halves until one value is left. Within a subgroup the values are shuffled, and otherwise they pass
//! through workgroup memory. The order is the same, and so are the bits.

use cubecl::ir::features::Plane;

use crate::prelude::*;
use crate::tuning::{TUNING, subgroup_size};

/// A team grows with its row, so that a thread takes no more vectors than this until the team is a whole workgroup.
pub const SHARE: usize = 8;

/// The most columns of a row that a thread may walk one at a time, within the limit on its loops.
pub const WIDEST_SUMMED: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Team {
    pub lanes: usize,
    /// How many of them are sure to be in one subgroup.
    together: usize,
    /// Whether a subgroup has a barrier of its own. CUDA shuffles only among the threads that happen to be in step.
    syncs: bool,
    workgroup: usize,
}

impl Team {
    /// For rows of so many vectors, with the numbers of `like`.
    pub fn new(like: &CubeTensor, vectors: usize) -> Self {
        let wanted = (32 / TUNING.subgroup_rows).min(vectors).max(vectors.div_ceil(SHARE));
        let lanes = wanted.next_power_of_two().min(TUNING.workgroup);
        // Shuffling wider numbers needs further features.
        let together = if number_dtype(like).size() == 4 { subgroup_size(&like.client).min(lanes) } else { 1 };
        let syncs = together > 1 && like.client.properties().features.plane.contains(Plane::Sync);
        Self { lanes, together, syncs, workgroup: TUNING.workgroup }
    }

    pub fn grid(self, like: &CubeTensor, rows: usize) -> CubeCount {
        cube_count(like, rows * self.lanes)
    }
}

/// No API promises that a subgroup's threads have neighbouring numbers, so those that shuffle are numbered by subgroup.
#[cube]
fn unit(#[comptime] team: Team) -> usize {
    if comptime!(team.together > 1) { (PLANE_POS * PLANE_DIM + UNIT_POS_PLANE) as usize } else { UNIT_POS as usize }
}

/// This thread's row, which may be past the last, and its lane in the team.
#[cube]
pub fn row_and_lane(#[comptime] team: Team) -> (usize, usize) {
    let lanes = comptime!(team.lanes);
    (CUBE_POS * comptime!(team.workgroup / lanes) + unit(team) / lanes, unit(team) % lanes)
}

/// Gives lane 0 the sum over its team. All of the workgroup must call it.
#[cube]
pub fn team_sum<A: Numeric, N: Size>(own: Vector<A, N>, #[comptime] team: Team) -> Vector<A, N> {
    let mut sum = own;
    if comptime!(team.lanes > team.together) {
        let unit = unit(team);
        let mut shared = Shared::<[Vector<A, N>]>::new_slice(comptime!(team.workgroup));
        #[unroll]
        for step in 0..comptime!((team.lanes / team.together).ilog2()) {
            // Only the half that is given away is written, so one barrier serves a step.
            let distance = comptime!(team.lanes >> (step + 1));
            let half = unit % comptime!(team.lanes) / distance;
            if half == 1 {
                shared[unit] = sum;
            }
            sync_cube();
            if half == 0 {
                sum += shared[unit + distance];
            }
        }
    }
    if comptime!(team.syncs) {
        sync_plane();
    }
    #[unroll]
    for step in 0..comptime!(team.together.ilog2()) {
        sum += plane_shuffle_xor(sum, comptime!((team.together >> (step + 1)) as u32));
    }
    sum
}

/// The sum of a vector's elements.
#[cube]
pub fn lane_sum<T: Numeric, N: Size>(lanes: Vector<T, N>) -> T {
    let mut sum = lanes.extract(0usize);
    #[unroll]
    for lane in 1..lanes.vector_size() {
        sum += lanes.extract(lane);
    }
    sum
}

/// Gives lane 0 the sum of all elements of its team's vectors. All of the workgroup must call it.
#[cube]
pub fn row_sum<A: Numeric, N: Size>(own: Vector<A, N>, #[comptime] team: Team) -> A {
    team_sum::<A, Const<1>>(Vector::new(lane_sum::<A, N>(own)), team).extract(0usize)
}
