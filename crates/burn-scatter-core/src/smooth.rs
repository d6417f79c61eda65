//! The constants of SiLU, GELU and tanh.

/// Beyond this magnitude, the sigmoid and the normal distribution are 0 or 1 in f64. Bounding `x` keeps ∞ × 0 away.
pub const SATURATION: f64 = 1024.0;

/// The normal density at 0.
pub const NORMAL_PEAK: f64 = 0.398_942_280_401_432_7;

/// For `a ≥ 0`, `Φ(−a) = exp(−a² / 2) · P((a − c) / (a + c)) / (a + c)`, where `c` is this.
pub const TAIL_CENTRE: f64 = 4.0;

/// That `P` from its highest power down: a Chebyshev fit for `a` up to 40, within 4e-16.
pub const TAIL_F64: [f64; 21] = [
    7.754056101691036e-9,
    1.3322113810338022e-8,
    -6.16316776446724e-8,
    -1.497168938734232e-7,
    2.450376423004324e-7,
    1.0133616922931425e-6,
    -6.109827630245343e-7,
    -5.913988815438334e-6,
    7.082189953987049e-7,
    3.514198357537013e-5,
    -1.905787306824859e-6,
    -0.00023109422773409552,
    0.0001333438561459581,
    0.0016308183494814514,
    -0.0034796923175219297,
    -0.0075401889578512555,
    0.06039657488809536,
    -0.18652185795998427,
    0.38713740074227876,
    -0.6078966419718886,
    0.7552851304157513,
];

/// The same within 4e-8.
pub const TAIL_F32: [f32; 10] = [
    -0.00016076276,
    0.00012768287,
    0.0015706829,
    -0.0034733098,
    -0.007516755,
    0.060393795,
    -0.18652563,
    0.3871378,
    -0.60789645,
    0.75528514,
];

/// `tanh(x) / x` as a polynomial of `x²`, from its highest power down. Near 0 the exponentials would cancel.
pub const TANH_SERIES: [f64; 4] = [-17.0 / 315.0, 2.0 / 15.0, -1.0 / 3.0, 1.0];

/// The magnitude below which that series is exact in a float of so many bytes.
pub const fn tanh_series_reach(bytes: usize) -> f64 {
    if bytes == size_of::<f64>() { 0.015625 } else { 0.1875 }
}
