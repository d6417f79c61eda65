//! Sixteen values at once, in as many vectors as the processor needs. The instructions are spelled
//! out because the compiler does not find them reliably in loops this short.

use pulp::Simd;

pub const LANES: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes<T>(pub [T; LANES]);

impl<T: Copy> Lanes<T> {
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self([value; LANES])
    }
}

/// How far [`Lanewise::next_below`] has come through one set of lanes.
#[derive(Clone, Copy, Default)]
pub struct Cursor(u64);

/// Arithmetic on each lane, which rounds as it does on one value.
pub trait Lanewise: Copy {
    fn sums<S: Simd>(simd: S, a: Lanes<Self>, b: Lanes<Self>) -> Lanes<Self>;
    fn differences<S: Simd>(simd: S, a: Lanes<Self>, b: Lanes<Self>) -> Lanes<Self>;
    fn products<S: Simd>(simd: S, a: Lanes<Self>, b: Lanes<Self>) -> Lanes<Self>;
    fn minima<S: Simd>(simd: S, a: Lanes<Self>, b: Lanes<Self>) -> Lanes<Self>;
    fn maxima<S: Simd>(simd: S, a: Lanes<Self>, b: Lanes<Self>) -> Lanes<Self>;

    /// Steps through the lanes whose distance and row sort before `bar`, roughly closest first. The
    /// bar may fall between calls. No distance may be negative, or −0.
    fn next_below<S: Simd>(
        simd: S,
        distances: &Lanes<Self>,
        rows: &Lanes<u32>,
        bar: (Self, u32),
        cursor: &mut Cursor,
    ) -> Option<usize>;

    /// The least distance, and the lowest row that has it, if that distance is at most `reach`.
    fn least<S: Simd>(simd: S, distances: &Lanes<Self>, rows: &Lanes<u32>, reach: Self) -> Option<(Self, u32)>;

    #[inline(always)]
    fn add_squared_differences<S: Simd>(simd: S, sums: Lanes<Self>, a: Lanes<Self>, b: Lanes<Self>) -> Lanes<Self> {
        let differences = Self::differences(simd, a, b);
        Self::sums(simd, sums, Self::products(simd, differences, differences))
    }
}

macro_rules! lanewise {
    (
        $type:ty, $bits:ty, [$($name:ident $operation:ident),*],
        $view:ident $view_mut:ident $view_bits:ident $splat:ident $less:ident $select:ident $and:ident $or:ident $min:ident
    ) => {
        impl Lanewise for $type {
            $(#[inline(always)]
            fn $name<S: Simd>(simd: S, mut a: Lanes<Self>, b: Lanes<Self>) -> Lanes<Self> {
                for (a, &b) in S::$view_mut(&mut a.0).0.iter_mut().zip(S::$view(&b.0).0) {
                    *a = simd.$operation(*a, b);
                }
                a
            })*

            #[inline(always)]
            fn least<S: Simd>(simd: S, distances: &Lanes<Self>, rows: &Lanes<u32>, reach: Self) -> Option<(Self, u32)> {
                let distances = S::$view_bits(bytemuck::cast_slice(&distances.0)).0;
                let mut least = simd.$splat(<$bits>::MAX);
                for &distance in distances {
                    least = simd.$min(least, distance);
                }
                let least = bytemuck::cast_slice(&[least]).iter().copied().fold(<$bits>::MAX, <$bits>::min);
                if least > reach.to_bits() {
                    return None;
                }
                let (wide_rows, none) = (Lanes(rows.0.map(<$bits>::from)), simd.$splat(<$bits>::MAX));
                let mut lowest = none;
                for (&distance, &row) in distances.iter().zip(S::$view_bits(&wide_rows.0).0) {
                    lowest = simd.$min(lowest, simd.$select(simd.$less(simd.$splat(least), distance), none, row));
                }
                let lowest = bytemuck::cast_slice(&[lowest]).iter().copied().fold(<$bits>::MAX, <$bits>::min);
                Some((Self::from_bits(least), lowest as u32))
            }

            #[inline(always)]
            fn next_below<S: Simd>(
                simd: S,
                distances: &Lanes<Self>,
                rows: &Lanes<u32>,
                bar: (Self, u32),
                cursor: &mut Cursor,
            ) -> Option<usize> {
                const LANE_BITS: $bits = LANES as $bits - 1;
                const NUMBERS: Lanes<$bits> = Lanes([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
                let mut wide_rows = Lanes::<$bits>::splat(0);
                for lane in 0..LANES {
                    wide_rows.0[lane] = rows.0[lane].into();
                }
                // Floats that are not negative sort as their bits do.
                let distances = S::$view_bits(bytemuck::cast_slice(&distances.0)).0;
                let (rows, numbers) = (S::$view_bits(&wide_rows.0).0, S::$view_bits(&NUMBERS.0).0);
                let none = simd.$splat(<$bits>::MAX);
                let mut least = none;
                for vector in 0..distances.len() {
                    let wins_ties = simd.$less(rows[vector], simd.$splat(bar.1.into()));
                    let limit = simd.$select(wins_ties, simd.$splat(bar.0.to_bits() + 1), simd.$splat(bar.0.to_bits()));
                    // With the lane in its lowest bits each rank is distinct, and one minimum finds both.
                    let rank = simd.$or(simd.$and(distances[vector], simd.$splat(!LANE_BITS)), numbers[vector]);
                    let rank = simd.$select(simd.$less(rank, simd.$splat(cursor.0 as $bits)), none, rank);
                    least = simd.$min(least, simd.$select(simd.$less(distances[vector], limit), rank, none));
                }
                let least = bytemuck::cast_slice(&[least]).iter().copied().fold(<$bits>::MAX, <$bits>::min);
                cursor.0 = least.checked_add(1)?.into();
                Some((least & LANE_BITS) as usize)
            }
        }
    };
}
lanewise! {
    f32, u32, [sums add_f32s, differences sub_f32s, products mul_f32s, minima min_f32s, maxima max_f32s],
    as_simd_f32s as_mut_simd_f32s as_simd_u32s splat_u32s less_than_u32s select_u32s and_u32s or_u32s min_u32s
}
lanewise! {
    f64, u64, [sums add_f64s, differences sub_f64s, products mul_f64s, minima min_f64s, maxima max_f64s],
    as_simd_f64s as_mut_simd_f64s as_simd_u64s splat_u64s less_than_u64s select_u64s and_u64s or_u64s min_u64s
}
