//! Tensors that kernels read: in place where their rows are padded, and from one buffer where bindings are few.
//!
//! CUDA allocates tensors with padded rows. Only points and indices are copied to remove the padding.

use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::launch::{MAX_ELEMENTS, allocate, buffer, cube_count, cube_dim, element, len, stand_in, vector_size};

/// The most buffers that a kernel binds if each input has its own. CubeCL adds one for the scalars.
const UNPACKED_BINDINGS: u32 = 13;

/// The most buffers that a kernel binds if its inputs are packed. With that of the scalars, WebGPU guarantees them.
pub const MAX_BINDINGS: u32 = 7;

/// The most inputs that are packed into one buffer.
pub const MAX_PACKED: usize = 5;

/// Whether a device has so few bindings that inputs are packed.
pub fn packs(client: &Client) -> bool {
    client.properties().hardware.max_bindings < UNPACKED_BINDINGS
}

/// A tensor whose elements are numbered in row-major order.
#[derive(CubeLaunch, CubeType)]
pub struct Input<E: CubePrimitive> {
    values: Box<[E]>,
    start: usize,
    /// The [`reciprocal`] of the length of a row, and how much further the next row starts, modulo 2³².
    multiplier: u32,
    shift: u32,
    gap: u32,
    #[cube(comptime)]
    is_strided: bool,
}

#[cube]
impl<E: CubePrimitive> Input<E> {
    pub fn at(&self, index: usize) -> E {
        if comptime!(self.is_strided) {
            let row = ((index as u32).mul_hi(self.multiplier) + index as u32) >> self.shift;
            self.values[(index as u32 + row * self.gap) as usize]
        } else {
            self.values[self.start + index]
        }
    }

    /// The elements of a tensor of rank 1.
    pub fn list(&self) -> &[E] {
        &self.values[self.start..self.values.len()]
    }
}

/// Where an [`Input`] lies. Lengths count vectors.
#[derive(Clone)]
pub struct View {
    tensor: CubeTensor,
    /// The kernel's buffer that holds the tensor, if another input has bound it.
    alias: Option<usize>,
    start: usize,
    row_and_stride: Option<[usize; 2]>,
}

impl View {
    pub fn new(tensor: &CubeTensor, vector: usize) -> Self {
        let rows =
            row_and_stride(tensor).filter(|lens| len(tensor) > 0 && lens.iter().all(|len| len.is_multiple_of(vector)));
        let tensor = match rows {
            _ if len(tensor) == 0 => stand_in(tensor),
            None => into_contiguous(tensor.clone()),
            Some(_) => tensor.clone(),
        };
        Self { tensor, alias: None, start: 0, row_and_stride: rows.map(|lens| lens.map(|len| len / vector)) }
    }

    pub fn optional(tensor: Option<&CubeTensor>, like: &CubeTensor, vector: usize) -> Self {
        tensor.map_or_else(|| Self::new(&stand_in(like), vector), |tensor| Self::new(tensor, vector))
    }

    /// Inputs of one type that a kernel takes in a row. Where the device [`packs`] them, they share its buffer
    /// number `position`.
    pub fn group<const K: usize>(
        tensors: [Option<&CubeTensor>; K],
        like: &CubeTensor,
        vector: usize,
        position: usize,
    ) -> [Self; K] {
        const { assert!(K <= MAX_PACKED) };
        if !packs(&like.client) {
            return tensors.map(|tensor| Self::optional(tensor, like, vector));
        }
        let present = Vec::from_iter(tensors.into_iter().flatten().filter(|tensor| len(tensor) > 0));
        let whole = match present[..] {
            [] | [_] => Self::optional(present.first().copied(), like, vector),
            _ => Self::new(&concatenate(&present, vector), vector),
        };
        let mut views = std::array::from_fn(|at| Self { alias: (at > 0).then_some(position), ..whole.clone() });
        let mut start = 0;
        for (view, tensor) in views.iter_mut().zip(tensors) {
            view.start = tensor.map_or(0, |_| start);
            start += tensor.map_or(0, len) / vector;
        }
        views
    }

    pub fn input<E: CubePrimitive>(&self) -> InputLaunch<E> {
        let values = match self.alias {
            Some(position) => BufferArg::alias(position, len(&self.tensor)),
            None => self.tensor.clone().into_buffer_arg(),
        };
        let [row, stride] = self.row_and_stride.unwrap_or([1, 1]).map(|len| len as u32);
        let (multiplier, shift) = reciprocal(row);
        InputLaunch::new(values, self.start, multiplier, shift, stride.wrapping_sub(row), self.row_and_stride.is_some())
    }
}

/// The multiplier and the shift that divide any number below 2³¹ by `divisor` (Granlund and Montgomery, 1994). A GPU takes
/// dozens of instructions to divide integers, and CubeCL's `FastDivmod` falls back on that without 64-bit integers.
fn reciprocal(divisor: u32) -> (u32, u32) {
    let (divisor, power) = (u64::from(divisor), u64::from(divisor).next_power_of_two());
    ((((power - divisor) << 32) / divisor + 1) as u32, power.ilog2())
}

pub fn input<E: CubePrimitive>(tensor: &CubeTensor, vector: usize) -> InputLaunch<E> {
    View::new(tensor, vector).input()
}

pub fn optional_input<E: CubePrimitive>(
    tensor: Option<&CubeTensor>,
    like: &CubeTensor,
    vector: usize,
) -> InputLaunch<E> {
    View::optional(tensor, like, vector).input()
}

/// A tensor itself if it is row-major and nothing else holds it, and otherwise such a copy.
pub fn writable(tensor: CubeTensor) -> CubeTensor {
    if len(&tensor) == 0
        || (tensor.can_mut() && tensor.is_contiguous() && !tensor.meta.is_tiled() && !awaits_read(&tensor))
    {
        return tensor;
    }
    let out = allocate(&tensor, tensor.meta.shape().clone(), tensor.dtype);
    let columns = tensor.meta.shape().last().copied().unwrap_or(1);
    copy(&tensor, vector_size(columns), &out, 0);
    out
}

/// Bytes that were read back are copied only at their first use, and until then hold a binding, which `can_mut` ignores.
fn awaits_read(tensor: &CubeTensor) -> bool {
    let is_bound = || tensor.handle.memory.is_bound();
    // Launches hold bindings too, until the server has taken them up. A call that waits for its answer lets it.
    is_bound() && (tensor.client.check([]).is_err() || is_bound())
}

/// The length of the rows and the distance between them, if the tensor is row-major but for one gap after each row.
fn row_and_stride(tensor: &CubeTensor) -> Option<[usize; 2]> {
    let (shape, strides) = (tensor.meta.shape(), tensor.meta.strides());
    if shape.len() < 2 || tensor.meta.is_tiled() {
        return None;
    }
    let (mut elements, mut next_stride, mut found) = (1, 1, None);
    for (&len, &stride) in shape.iter().zip(strides.iter()).rev().filter(|(len, _)| **len != 1) {
        if stride != next_stride && found.replace([elements, stride]).is_some() {
            return None;
        }
        (elements, next_stride) = (elements * len, stride * len);
    }
    found.filter(|_| next_stride <= MAX_ELEMENTS)
}

fn concatenate(tensors: &[&CubeTensor], vector: usize) -> CubeTensor {
    let out = allocate(tensors[0], [tensors.iter().map(|tensor| len(tensor)).sum::<usize>()], tensors[0].dtype);
    let mut start = 0;
    for tensor in tensors {
        copy(tensor, vector, &out, start);
        start += len(tensor) / vector;
    }
    out
}

fn copy(tensor: &CubeTensor, vector: usize, out: &CubeTensor, start: usize) {
    let threads = len(tensor) / vector;
    let (grid, values) = (cube_count(out, threads), input(tensor, vector));
    copy_kernel::launch(&out.client, grid, cube_dim(), vector, values, buffer(out), start, threads, element(out));
}

#[cube(launch)]
fn copy_kernel<T: Numeric, N: Size>(
    values: &Input<Vector<T, N>>,
    out: &mut [Vector<T, N>],
    start: usize,
    threads: usize,
    #[define(T)] _type: ElemType,
) {
    if ABSOLUTE_POS < threads {
        out[start + ABSOLUTE_POS] = values.at(ABSOLUTE_POS);
    }
}
