//! Matrix products. Burn's own rounds f32 to the 11 bits of TF32 on CUDA, and leaves a long sum to one workgroup.
//!
//! A workgroup is a square of threads that makes a tile of the result. It moves a slice of both factors through shared
//! memory at a time, and loads the next into registers while it multiplies.
//!
//! A tile has up to 128 × 128 results. Matrix units are not used, because they would round the factors.

use super::column_sums;
use crate::prelude::*;

/// The side of the square of threads, and the depth of a slice.
const SIDE: usize = 16;

/// A thread has this many rows or columns of a block, [`SIDE`] apart, so that neighbours read and write together.
const LANES: usize = 4;

const BLOCK: usize = SIDE * LANES;

/// The most terms of a sum that a workgroup adds in one launch, which bounds a thread's loops.
const LONGEST: usize = 1 << 15;

/// A long sum is cut into parts until there are enough workgroups, but into none shorter than this.
const SHORTEST_PART: usize = 256;

type Lanes<T> = Vector<T, Const<LANES>>;

/// Writes `x · weight + bias`, or adds it to what `out` holds if that `has_base`.
pub fn linear([x, weight]: [&CubeTensor; 2], bias: Option<&CubeTensor>, has_base: bool, out: &CubeTensor) {
    Product::new([(x, 0), (weight, 1)]).run(1, bias, has_base, out);
}

/// Writes the product of each of `left`'s matrices with its own of `right`. Both have three dims.
pub fn batched_product([left, right]: [&CubeTensor; 2], out: &CubeTensor) {
    Product::new([(left, 1), (right, 2)]).run(left.meta.shape()[0], None, false, out);
}

/// Writes `xᵀ · upstream`.
pub fn weight_gradient(x: &CubeTensor, upstream: &CubeTensor, out: &CubeTensor) {
    let product = Product::new([(x, 1), (upstream, 1)]);
    let room = out.client.properties().memory.max_page_size as usize / (len(out) * out.dtype.size());
    match (WORKGROUPS / product.tiles()).min(product.depth / SHORTEST_PART).min(room) {
        0 | 1 => product.run(1, None, false, out),
        parts => {
            let partial = allocate(out, [parts, len(out)], out.dtype);
            product.run(parts, None, false, &partial);
            column_sums(&partial, out);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Tile {
    /// The blocks along the rows of the result, and along its columns.
    blocks: [usize; 2],
    /// The distance in shared memory between the depths of a slice. One more than [`SIDE`] spreads them over the banks.
    pitch: usize,
}

struct Product {
    /// Each with its dim that the result keeps. They are read in place, whatever their strides.
    factors: [(CubeTensor, usize); 2],
    depth: usize,
    tile: Tile,
}

impl Product {
    fn new(factors: [(&CubeTensor, usize); 2]) -> Self {
        let (left, kept) = factors[0];
        let padded_bytes = 4 * (SIDE + 1) * BLOCK * size_of::<f32>();
        let is_roomy = left.client.properties().hardware.max_shared_memory_size >= padded_bytes;
        let may_double = is_roomy && left.dtype == DType::F32;
        let blocks = factors.map(|(factor, kept)| 1 + usize::from(may_double && factor.meta.shape()[kept] > BLOCK));
        let untiled = |it: &CubeTensor| if it.meta.is_tiled() { into_contiguous(it.clone()) } else { it.clone() };
        Self {
            depth: left.meta.shape()[summed_dim(left, kept)],
            tile: Tile { blocks, pitch: SIDE + usize::from(is_roomy) },
            factors: factors.map(|(factor, kept)| (untiled(factor), kept)),
        }
    }

    fn tiles_along(&self, side: usize) -> usize {
        let (factor, kept) = &self.factors[side];
        factor.meta.shape()[*kept].div_ceil(self.tile.blocks[side] * BLOCK)
    }

    fn tiles(&self) -> usize {
        self.tiles_along(0) * self.tiles_along(1)
    }

    fn factor<T: Float>(&self, side: usize) -> FactorLaunch<T> {
        let (factor, kept) = &self.factors[side];
        let (len, strides, tiles) = (factor.meta.shape()[*kept], factor.meta.strides(), self.tiles_along(side));
        let (depth_stride, part_stride) =
            (strides[summed_dim(factor, *kept)], if self.is_batch() { strides[0] } else { 0 });
        FactorLaunch::new(factor.clone().into_buffer_arg(), len, tiles, strides[*kept], depth_stride, part_stride)
    }

    fn is_batch(&self) -> bool {
        self.factors[0].0.meta.shape().len() == 3
    }

    /// `out` has a result for each part, which is a share of the sum or a matrix of the batch.
    fn run(&self, parts: usize, bias: Option<&CubeTensor>, has_base: bool, out: &CubeTensor) {
        let shares = if self.is_batch() { 1 } else { parts };
        let slices = self.depth.div_ceil(shares).min(LONGEST).div_ceil(SIDE);
        let part_depth = if self.is_batch() { 0 } else { slices * SIDE };
        for first in (0..self.depth).step_by(shares * slices * SIDE) {
            let (has_base, bias) = (has_base || first > 0, bias.filter(|_| first == 0));
            kernel::launch(
                &out.client,
                fixed_count(out, parts * self.tiles()),
                fixed_dim(),
                self.factor(0),
                self.factor(1),
                optional(bias, out),
                buffer(out),
                SumLaunch::new(first, self.depth, parts, part_depth, slices, has_base.into(), bias.is_some().into()),
                self.tile,
                element(out),
            );
        }
    }
}

/// The other of a factor's last two dims.
fn summed_dim(factor: &CubeTensor, kept: usize) -> usize {
    2 * factor.meta.shape().len() - 3 - kept
}

/// A matrix of `len` by the depth of the sum.
#[derive(CubeLaunch, CubeType)]
struct Factor<T: Float> {
    values: Box<[T]>,
    len: usize,
    tiles: usize,
    stride: usize,
    depth_stride: usize,
    part_stride: usize,
}

/// The terms of one launch: for each part, this many slices.
#[derive(CubeLaunch, CubeType)]
struct Sum {
    first: usize,
    depth: usize,
    parts: usize,
    /// How much deeper each part starts than the one before.
    part_depth: usize,
    slices: usize,
    has_base: u32,
    has_bias: u32,
}

#[cube]
impl<T: Float> Factor<T> {
    /// The place along a block and the depth that this thread loads. Neighbours follow the shorter stride.
    fn share(&self) -> (usize, usize) {
        let fast = UNIT_POS as usize % SIDE;
        let slow = UNIT_POS as usize / SIDE;
        let is_deep = self.depth_stride < self.stride;
        (select(is_deep, slow, fast), select(is_deep, fast, slow))
    }

    /// Zeros stand in past either end.
    fn load(
        &self,
        part: usize,
        first: usize,
        depth: usize,
        end: usize,
        next: &mut Array<Lanes<T>>,
        #[comptime] blocks: usize,
    ) {
        let left = select(depth < end && first < self.len, self.len - first, 0usize);
        let start = part * self.part_stride + first * self.stride + depth * self.depth_stride;
        #[unroll]
        for block in 0..blocks {
            let mut lanes = Lanes::<T>::cast_from(0u32);
            #[unroll]
            for lane in 0..LANES {
                let offset = comptime!(block * BLOCK + lane * SIDE);
                if offset < left {
                    lanes.insert(lane, self.values[start + offset * self.stride]);
                }
            }
            next[block] = lanes;
        }
    }
}

#[cube(launch)]
fn kernel<T: Float>(
    left: &Factor<T>,
    right: &Factor<T>,
    bias: &[T],
    out: &mut [T],
    sum: &Sum,
    #[comptime] tile: Tile,
    #[define(T)] _type: ElemType,
) {
    let down = comptime!(tile.blocks[0]);
    let across = comptime!(tile.blocks[1]);
    let pitch = comptime!(tile.pitch);
    let first_column = CUBE_POS % right.tiles * comptime!(across * BLOCK);
    let first_row = CUBE_POS / right.tiles % left.tiles * comptime!(down * BLOCK);
    let part = CUBE_POS / right.tiles / left.tiles;
    let from = sum.first + part * sum.part_depth;
    let end = select(part < sum.parts, sum.depth.min(from + sum.slices * SIDE), 0usize);
    let own_row = UNIT_POS as usize / SIDE;
    let own_column = UNIT_POS as usize % SIDE;
    let (left_place, left_depth) = left.share();
    let (right_place, right_depth) = right.share();

    let mut left_slice = Shared::<[Lanes<T>]>::new_slice(comptime!(down * SIDE * pitch));
    let mut right_slice = Shared::<[Lanes<T>]>::new_slice(comptime!(across * SIDE * pitch));
    let mut next_left = Array::<Lanes<T>>::new(down);
    let mut next_right = Array::<Lanes<T>>::new(across);
    let mut sums = Array::<Lanes<T>>::new(comptime!(down * LANES * across));
    #[unroll]
    for at in 0..comptime!(down * LANES * across) {
        sums[at] = Lanes::<T>::cast_from(0u32);
    }

    left.load(part, first_row + left_place, from + left_depth, end, &mut next_left, down);
    right.load(part, first_column + right_place, from + right_depth, end, &mut next_right, across);
    for slice in 0..sum.slices {
        #[unroll]
        for block in 0..down {
            left_slice[(block * SIDE + left_depth) * pitch + left_place] = next_left[block];
        }
        #[unroll]
        for block in 0..across {
            right_slice[(block * SIDE + right_depth) * pitch + right_place] = next_right[block];
        }
        sync_cube();
        let next = from + (slice + 1) * SIDE;
        left.load(part, first_row + left_place, next + left_depth, end, &mut next_left, down);
        right.load(part, first_column + right_place, next + right_depth, end, &mut next_right, across);
        for depth in 0..SIDE {
            #[unroll]
            for row_block in 0..down {
                let rows = left_slice[(row_block * SIDE + depth) * pitch + own_row];
                #[unroll]
                for column_block in 0..across {
                    let columns = right_slice[(column_block * SIDE + depth) * pitch + own_column];
                    #[unroll]
                    for lane in 0..LANES {
                        let at = comptime!((row_block * LANES + lane) * across + column_block);
                        sums[at] = fma(Vector::new(rows.extract(lane)), columns, sums[at]);
                    }
                }
            }
        }
        sync_cube();
    }

    #[unroll]
    for number in 0..comptime!(across * LANES) {
        let column = first_column + own_column + number * SIDE;
        if column < right.len && part < sum.parts {
            let mut shift = T::from_int(0);
            if sum.has_bias == 1 {
                shift = bias[column];
            }
            #[unroll]
            for row_number in 0..comptime!(down * LANES) {
                let row = first_row + own_row + row_number * SIDE;
                if row < left.len {
                    let at = (part * left.len + row) * right.len + column;
                    let lanes = sums[comptime!(row_number * across + number / LANES)];
                    let mut value = lanes.extract(comptime!(number % LANES));
                    if sum.has_base == 1 {
                        value += out[at];
                    }
                    out[at] = value + shift;
                }
            }
        }
    }
}
