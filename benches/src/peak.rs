//! The most that the processor can multiply, as a floor for dense products.

use std::hint::black_box;
use std::time::Instant;

use pulp::Simd;

/// Sums enough to fill every unit, and few enough for the registers of AVX2.
const SUMS: usize = 12;
const STEPS: usize = 5_000_000;
const TURNS: usize = 9;

/// Of f32 multiply-adds on registers, on all of rayon's threads: the best of several turns.
pub fn peak_gflops() -> f64 {
    let turn = |_| {
        let start = Instant::now();
        let operations: usize = rayon::broadcast(|_| pulp::Arch::new().dispatch(Spin)).into_iter().sum();
        operations as f64 / start.elapsed().as_secs_f64() / 1e9
    };
    (0..TURNS).map(turn).fold(0.0, f64::max)
}

struct Spin;

impl pulp::WithSimd for Spin {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let (mut sums, factor) = (black_box([simd.splat_f32s(1.0); SUMS]), black_box(simd.splat_f32s(0.5)));
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, factor, factor);
            }
        }
        black_box(sums);
        2 * STEPS * SUMS * S::F32_LANES
    }
}
