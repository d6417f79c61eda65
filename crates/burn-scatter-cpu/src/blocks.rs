//! Cuts rows into blocks whose length is known at compile time, so that they stay in registers.

use bytemuck::Zeroable;

/// Evaluates `$body` with `$N` as the longest block that fits a row of this width.
macro_rules! with_block {
    ($N:ident = $width:expr => $body:expr) => { with_block!($N = $width => $body, 64 16 8 4) };
    ($N:ident = $width:expr => $body:expr, $($len:literal)*) => {
        match $width {
            $($len.. => {
                const $N: usize = $len;
                $body
            })*
            _ => {
                const $N: usize = 1;
                $body
            }
        }
    };
}
pub(crate) use with_block;

/// The last block overlaps the one before, which spares a loop for the remainder.
#[inline(always)]
pub fn block_starts<const N: usize>(width: usize) -> impl Iterator<Item = usize> {
    (0..width.div_ceil(N)).map(move |block| (block * N).min(width.saturating_sub(N)))
}

#[inline(always)]
pub fn block<T, const N: usize>(values: &[T], start: usize) -> &[T; N] {
    values[start..start + N].try_into().expect("the slice has N elements")
}

/// Like [`with_block`], but a narrow row gets one block, which may reach past its end.
macro_rules! with_cover {
    ($N:ident = $width:expr => $body:expr) => { with_cover!($N = $width => $body, 256 128, 129 64, 97 128, 64 64, 17 32, 9 16, 5 8, 2 4, 0 1) };
    ($N:ident = $width:expr => $body:expr, $($least:literal $len:literal),*) => {
        match $width {
            $($least.. => {
                const $N: usize = $len;
                $body
            })*
        }
    };
}
pub(crate) use with_cover;

/// A block that may reach past the end of `values`, where it has zeros.
#[allow(unsafe_code)]
#[inline(always)]
pub fn cover<T: Zeroable + Copy, const N: usize>(values: &[T], start: usize) -> [T; N] {
    // Slicing would compare twice, in loops of about ten instructions.
    if start < values.len().saturating_sub(N - 1) {
        // SAFETY: `start + N <= values.len()`, and an array is aligned as its elements are.
        return unsafe { *values.as_ptr().add(start).cast::<[T; N]>() };
    }
    let mut padded = [T::zeroed(); N];
    copy_rest(values, start, &mut padded);
    padded
}

#[cold]
#[inline(never)]
fn copy_rest<T: Copy>(values: &[T], start: usize, padded: &mut [T]) {
    let rest = &values[start..];
    padded[..rest.len()].copy_from_slice(rest);
}

/// Writes as much of a block as there is room for.
#[allow(unsafe_code)]
#[inline(always)]
pub fn put_cover<T: Copy, const N: usize>(values: [T; N], out: &mut [T], start: usize) {
    if start < out.len().saturating_sub(N - 1) {
        // SAFETY: as in `cover`.
        unsafe { *out.as_mut_ptr().add(start).cast::<[T; N]>() = values }
    } else {
        fill_rest(&{ values }, out, start)
    }
}

#[cold]
#[inline(never)]
fn fill_rest<T: Copy>(values: &[T], out: &mut [T], start: usize) {
    let rest = &mut out[start..];
    rest.copy_from_slice(&values[..rest.len()]);
}
