//! The GPU kernels of the dense steps.

use burn_cubecl::kernel::cast;
use burn_cubecl::tensor::CubeTensor;
use burn_scatter_core::Epilogue;
use burn_scatter_cube::{self as cube, dense};

use super::cube_inputs::Tensors;
use crate::arguments::wide_dtype;
use crate::primitives::*;

/// Half types keep Burn's product, which has the matrix units, but not its sums over the rows.
pub fn has_kernel(op: &Composite<Shapes>) -> bool {
    let suits = |x: &Meta| x.len() > 0 && x.dtype == wide_dtype(x.dtype);
    match op {
        Composite::Linear(Linear { first: Some(first), second, .. }) => {
            [first].into_iter().chain(second).all(|term| suits(&term.x) && suits(&term.weight))
        }
        Composite::WeightGradient(WeightGradient { x, upstream }) => x.len() > 0 && upstream.len() > 0,
        Composite::BatchedProduct(BatchedProduct { left, right }) => suits(left) && suits(right),
        Composite::ColumnSums(ColumnSums { x }) => x.len() > 0,
        Composite::Normalize(Normalize { x, tables, .. })
        | Composite::NormalizeGradient(NormalizeGradient { x, tables, .. }) => suits(x) && tables.moments.is_some(),
        Composite::ColumnMoments(ColumnMoments { x }) | Composite::DivideByDegree(DivideByDegree { x, .. }) => suits(x),
        // Without dropout, Burn can fuse the steps with its operations around them.
        Composite::Activate(Activate { x, key, .. })
        | Composite::ActivationGradient(ActivationGradient { x, key, .. }) => suits(x) && key.is_some(),
        _ => false,
    }
}

pub fn launch(op: Composite<Tensors>, outputs: &[Meta]) -> Vec<CubeTensor> {
    let output = &outputs[0];
    let out = match op {
        Composite::Linear(op) => linear(op, output),
        Composite::WeightGradient(WeightGradient { x, upstream }) => {
            fresh(&x, output, |out| dense::weight_gradient(&wide(&x), &wide(&upstream), out))
        }
        Composite::BatchedProduct(BatchedProduct { left, right }) => {
            fresh(&left, output, |out| dense::batched_product([&left, &right], out))
        }
        Composite::ColumnSums(ColumnSums { x }) => fresh(&x, output, |out| dense::column_sums(&wide(&x), out)),
        Composite::ColumnMoments(ColumnMoments { x }) => fresh(&x, output, |out| dense::column_moments(&x, out)),
        Composite::Activate(Activate { epilogue, x, key }) => {
            fresh(&x, output, |out| dense::activate((epilogue, key.as_ref()), &x, out))
        }
        Composite::ActivationGradient(ActivationGradient { epilogue, x, upstream, key }) => {
            fresh(&x, output, |out| dense::activation_gradient((epilogue, key.as_ref()), &x, &upstream, out))
        }
        Composite::Normalize(Normalize { norm, x, tables }) => {
            fresh(&x, output, |out| batch_norm(norm, &tables).forward(&x, out))
        }
        Composite::NormalizeGradient(NormalizeGradient { norm, x, upstream, tables }) => {
            let outs = [0, 1, 2].map(|at| cube::allocate(&x, outputs[at].shape.clone(), x.dtype));
            batch_norm(norm, &tables).backward(&x, &upstream, norm.statistics == Statistics::Batch, outs.each_ref());
            return outs.into();
        }
        Composite::DivideByDegree(DivideByDegree { x, offsets }) => {
            fresh(&x, output, |out| cube::divide_by_degree(&x, &offsets, out))
        }
        other => unreachable!("{} has no fused kernel", other.name()),
    };
    vec![out]
}

fn linear(Linear { epilogue, base, first, second, mut bias, key }: Linear<Tensors>, output: &Meta) -> CubeTensor {
    let mut sum = base.map(cube::writable);
    for Term { x, weight } in first.into_iter().chain(second) {
        let has_base = sum.is_some();
        let out = sum.get_or_insert_with(|| cube::allocate(&x, output.shape.clone(), output.dtype));
        dense::linear([&x, &weight], bias.take().as_ref(), has_base, out);
    }
    let sum = sum.expect("there is a term");
    match epilogue.activation == Epilogue::NONE.activation && key.is_none() {
        true => sum,
        false => fresh(&sum, output, |out| dense::activate((epilogue, key.as_ref()), &sum, out)),
    }
}

fn batch_norm(Norm { epsilon, epilogue, .. }: Norm, tables: &Tables<Tensors>) -> dense::BatchNorm<'_> {
    let Tables { gamma, beta, moments, key } = tables;
    let moments = moments.as_ref().expect("a layer's normalisation takes the steps");
    dense::BatchNorm { gamma, beta, moments, epsilon, epilogue: (epilogue, key.as_ref()) }
}

/// `kernel` fills the output in f32 or f64.
fn fresh(like: &CubeTensor, output: &Meta, kernel: impl FnOnce(&CubeTensor)) -> CubeTensor {
    let out = cube::allocate(like, output.shape.clone(), wide_dtype(output.dtype));
    kernel(&out);
    cast(out, output.dtype)
}

fn wide(x: &CubeTensor) -> CubeTensor {
    cast(x.clone(), wide_dtype(x.dtype))
}
