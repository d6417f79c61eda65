//! Cuts rows into blocks whose length is known at compile time, so that they stay in registers.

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
    (0..width.div_ceil(N)).map(move |block| (block * N).min(width - N))
}

#[inline(always)]
pub fn block<T, const N: usize>(values: &[T], start: usize) -> &[T; N] {
    values[start..start + N].try_into().expect("the slice has N elements")
}
