use super::*;
use crate::dense::matmul::{self, Matrix};
use crate::fixtures::numbers;

const ROWS: usize = 77;

/// Inputs and outputs around the edges of masks, panels and chains.
const SIZES: [[usize; 2]; 8] = [[3, 2], [31, 17], [64, 64], [65, 40], [100, 129], [256, 256], [515, 70], [1100, 33]];

/// With both depths, and so with those of other processors too.
fn cases() -> Vec<(Shape, [usize; 2])> {
    let shape = Shape::get().expect("the tests need a processor with fused multiply-add in vectors");
    [32, 64].into_iter().flat_map(|depth| SIZES.map(|sizes| (Shape { depth, ..shape }, sizes))).collect()
}

fn hidden(len: usize) -> Vec<f32> {
    numbers(1, len).into_iter().map(|value| if value > 0.7 { value } else { 0.0 }).collect()
}

fn check(actual: &[f32], expected: impl Fn(usize) -> f64, sizes: [usize; 2]) {
    for (at, &actual) in actual.iter().enumerate() {
        let (actual, expected) = (f64::from(actual), expected(at));
        let is_near = (actual - expected).abs() <= 1e-5 * (8.0 + expected.abs());
        assert!(
            is_near || actual == expected || actual.is_nan() && expected.is_nan(),
            "{actual} for {expected}, {sizes:?}"
        );
    }
}

#[test]
fn a_product_keeps_the_bits_of_the_dense_one() {
    for ((shape, [inputs, outputs]), adds) in cases().into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let (mut x, weight) = (hidden(ROWS * inputs), numbers(2, inputs * outputs));
        x[5 * inputs + 1] = f32::INFINITY;
        let [mut dense, mut skipping] = [(); 2].map(|()| numbers(3, ROWS * outputs));
        let factors = [Matrix::row_major(&x, inputs), Matrix::row_major(&weight, outputs)];
        matmul::multiply(factors, inputs, &mut dense, outputs, adds);
        multiply(&x, &Panels::new(shape, factors[1], [inputs, outputs]).unwrap(), &mut skipping, adds);
        assert!(dense == skipping, "{inputs} by {outputs}, {shape:?}");
    }
}

#[test]
fn a_weight_s_gradient_shows_what_is_not_finite() {
    for ((shape, sizes @ [inputs, outputs]), rows) in cases().into_iter().zip([ROWS, 2100, 64].into_iter().cycle()) {
        let rows = if inputs * outputs > 5000 { ROWS } else { rows };
        let (mut x, mut upstream) = (hidden(rows * inputs), numbers(2, rows * outputs));
        (x[inputs + 2], upstream[rows * outputs - 1]) = (f32::NAN, f32::INFINITY);
        let mut out = vec![f32::NAN; inputs * outputs];
        multiply_transposed(shape, (&x, inputs), &upstream, &mut out, outputs);
        let term = |at: usize, row: usize| x[row * inputs + at / outputs] * upstream[row * outputs + at % outputs];
        check(&out, |at| (0..rows).map(|row| f64::from(term(at, row))).sum(), sizes);
    }
}

#[test]
fn a_gated_product_is_right_where_the_gate_is_open() {
    for (shape, sizes @ [inputs, outputs]) in cases() {
        let (x, upstream, weight) = (hidden(ROWS * inputs), numbers(2, ROWS * outputs), numbers(3, inputs * outputs));
        let mut out = x.clone();
        let transposed = Matrix::row_major(&weight, inputs).transposed();
        multiply_gated(&upstream, &Panels::new(shape, transposed, sizes).unwrap(), &mut out);
        let term = |at: usize, of: usize| upstream[at / inputs * outputs + of] * weight[of * inputs + at % inputs];
        check(&out, |at| if x[at] == 0.0 { 0.0 } else { (0..outputs).map(|of| f64::from(term(at, of))).sum() }, sizes);
    }
}

#[test]
fn zeros_are_skipped_where_they_are_many() {
    let (sparse, dense) = (hidden(1000 * 256), numbers(1, 1000 * 256));
    assert!(skipping_shape(&sparse, [256, 256]).is_some() && skipping_shape(&dense, [256, 256]).is_none());
    assert!(gating_shape(&sparse, &dense, [256, 256]).is_some() && gating_shape(&dense, &dense, [256, 256]).is_none());
    assert!(Panels::new(Shape::get().unwrap(), Matrix::row_major(&[1.0, f32::INFINITY], 2), [1, 2]).is_none());
}
