//! What every launch needs: buffers, element types and a grid.

use burn::backend::cubecl::dtype_to_storage_type;
use burn::backend::{DType, Shape};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::calculate_cube_count_elemwise;
use cubecl::prelude::*;

use crate::tuning::TUNING;

/// The most elements of a tensor: kernels address them with 32 bits.
pub const MAX_ELEMENTS: usize = i32::MAX as usize;

/// The threads of a workgroup, in the kernels that are written for that number.
pub const UNITS: usize = 256;

/// So many workgroups keep a large GPU busy. Work that has fewer is cut into parts.
pub const WORKGROUPS: usize = 512;

/// An uninitialised row-major tensor on the device of `like`.
pub fn allocate(like: &CubeTensor, shape: impl Into<Shape>, dtype: DType) -> CubeTensor {
    empty_device_contiguous_dtype(like.client.clone(), like.device.clone(), shape.into(), dtype)
}

/// A row-major tensor that shares the elements of a contiguous `list` from `start` on. Burn's `slice` would copy them unless
/// their end is aligned too.
pub fn part_of(list: &CubeTensor, start: usize, shape: Shape) -> CubeTensor {
    let after = len(list).checked_sub(start + shape.num_elements()).expect("a part lies within its list");
    let [before, after] = [start, after].map(|elements| (elements * list.dtype.size()) as u64);
    assert!(before.is_multiple_of(list.client.properties().memory.alignment), "a part starts where it can be bound");
    let handle = list.handle.clone().offset_start(before).offset_end(after);
    CubeTensor::new_contiguous(list.client.clone(), list.device.clone(), shape, handle, list.dtype)
}

pub fn positions(like: &CubeTensor, len: usize) -> CubeTensor {
    allocate(like, [len], DType::I32)
}

pub fn upload(like: &CubeTensor, words: &[u32]) -> CubeTensor {
    let handle = like.client.create_from_slice(u32::as_bytes(words));
    CubeTensor::new_contiguous(like.client.clone(), like.device.clone(), [words.len()].into(), handle, DType::I32)
}

/// Waits for the device, and reads a list that was [uploaded](upload). A fault is a panic that names the `work`.
pub fn download(words: &CubeTensor, work: &str) -> Vec<u32> {
    let bytes = words.client.read_one(words.handle.clone());
    u32::from_bytes(&bytes.unwrap_or_else(|cause| panic!("{work} failed on the device: {cause}")))[..len(words)]
        .to_vec()
}

pub fn len(tensor: &CubeTensor) -> usize {
    tensor.meta.num_elements()
}

/// A tensor that is written, which must be row-major, or a small one that is read. Others are an
/// [`Input`](crate::input::Input).
pub fn buffer(tensor: &CubeTensor) -> BufferArg {
    optional(Some(tensor), tensor)
}

pub fn optional(tensor: Option<&CubeTensor>, like: &CubeTensor) -> BufferArg {
    match tensor {
        Some(tensor) if len(tensor) > 0 => into_contiguous(tensor.clone()).into_buffer_arg(),
        _ => stand_in(like).into_buffer_arg(),
    }
}

/// An absent or empty tensor cannot be bound, so a few unused bytes stand in for it.
pub fn stand_in(like: &CubeTensor) -> CubeTensor {
    allocate(like, [4], DType::I64)
}

pub fn element(tensor: &CubeTensor) -> ElemType {
    dtype_to_storage_type(tensor.dtype)
}

pub fn number_dtype(tensor: &CubeTensor) -> DType {
    if matches!(tensor.dtype, DType::F16 | DType::BF16) { DType::F32 } else { tensor.dtype }
}

/// The tensor's element type, and the type that arithmetic on it is done in.
pub fn element_and_number(tensor: &CubeTensor) -> [ElemType; 2] {
    [element(tensor), dtype_to_storage_type(number_dtype(tensor))]
}

/// Memory for `len` intermediate results of arithmetic on `tensor`.
pub fn numbers(tensor: &CubeTensor, len: usize) -> CubeTensor {
    allocate(tensor, [len], number_dtype(tensor))
}

/// A factor in the type that arithmetic on `tensor` is done in. Integers wrap.
pub fn factor(tensor: &CubeTensor, value: f64) -> InputScalar {
    let [_, number] = element_and_number(tensor);
    match number_dtype(tensor) {
        DType::I32 => InputScalar::new(value as i64 as i32, number),
        DType::I64 => InputScalar::new(value as i64, number),
        DType::F32 => InputScalar::new(value as f32, number),
        _ => InputScalar::new(value, number),
    }
}

/// How many elements a thread loads at once from rows of this width.
pub fn vector_size(width: usize) -> usize {
    if width.is_multiple_of(TUNING.vector) { TUNING.vector } else { 1 }
}

/// For a kernel that works with workgroups of any size.
pub fn cube_dim() -> CubeDim {
    CubeDim::new_1d(TUNING.workgroup as u32)
}

/// At least `threads` threads. Kernels must ignore the surplus.
pub fn cube_count(like: &CubeTensor, threads: usize) -> CubeCount {
    calculate_cube_count_elemwise(&like.client, threads, cube_dim())
}

/// For a kernel that is written for workgroups of [`UNITS`] threads.
pub fn fixed_dim() -> CubeDim {
    CubeDim::new_1d(UNITS as u32)
}

/// At least so many of those workgroups. Kernels must ignore the surplus.
pub fn fixed_count(like: &CubeTensor, workgroups: usize) -> CubeCount {
    calculate_cube_count_elemwise(&like.client, workgroups * UNITS, fixed_dim())
}
