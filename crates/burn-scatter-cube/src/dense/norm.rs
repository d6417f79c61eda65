//! Batch normalisation, and its gradients.

use super::column_sums;
use super::epilogue::{self, Epilogue, Keyed};
use super::sums::{Runs, sum_columns};
use crate::prelude::*;

/// Writes the means of a matrix's columns above their variances.
pub fn column_moments(x: &CubeTensor, out: &CubeTensor) {
    let [rows, columns] = x.meta.shape().dims();
    let ([sums, squares], share) = ([(); 2].map(|()| numbers(x, columns)), || factor(x, 1.0 / rows as f64));
    column_sums(x, &sums);
    sum_columns(x, [&squares], |runs, grid, vector, [squares]| {
        let (values, sums) = (input(x, vector), buffer(&sums));
        sum_squares::launch(&x.client, grid, fixed_dim(), vector, runs, values, sums, squares, share(), element(x));
    });
    let (grid, [sums, squares, out]) = (cube_count(x, columns), [&sums, &squares, out].map(buffer));
    stack_moments::launch(&x.client, grid, cube_dim(), sums, squares, out, columns, share(), element(x));
}

#[cube(launch)]
fn sum_squares<T: Float, N: Size>(
    runs: &Runs,
    x: &Input<Vector<T, N>>,
    sums: &[Vector<T, N>],
    squares: &mut [Vector<T, N>],
    share: InputScalar,
    #[define(T)] _type: ElemType,
) {
    let mean = sums[runs.column()] * Vector::new(share.get::<T>());
    let mut sum = Vector::<T, N>::cast_from(0u32);
    for turn in 0..runs.turns() {
        let centred = x.at(runs.at(turn)) - mean;
        sum += centred * centred;
    }
    runs.store::<T, N>(sum, squares);
}

#[cube(launch)]
fn stack_moments<T: Float>(
    sums: &[T],
    squares: &[T],
    out: &mut [T],
    columns: usize,
    share: InputScalar,
    #[define(T)] _type: ElemType,
) {
    if ABSOLUTE_POS < columns {
        out[ABSOLUTE_POS] = sums[ABSOLUTE_POS] * share.get::<T>();
        out[columns + ABSOLUTE_POS] = squares[ABSOLUTE_POS] * share.get::<T>();
    }
}

/// `epilogue((x − mean) / √(variance + epsilon) · gamma + beta)`, for each column of a matrix.
#[derive(Clone, Copy, Debug)]
pub struct BatchNorm<'a> {
    /// The scale of each column.
    pub gamma: &'a CubeTensor,
    /// The shift of each column.
    pub beta: &'a CubeTensor,
    /// The means above the variances.
    pub moments: &'a CubeTensor,
    /// What is added to each variance.
    pub epsilon: f64,
    /// What follows.
    pub epilogue: Keyed<'a>,
}

impl BatchNorm<'_> {
    /// Writes the result.
    pub fn forward(self, x: &CubeTensor, out: &CubeTensor) {
        let vector = vector_size(len(self.gamma));
        let threads = len(x) / vector;
        normalize::launch(
            &x.client,
            cube_count(x, threads),
            cube_dim(),
            vector,
            self.tables(vector),
            epilogue::argument(self.epilogue, x),
            input(x, vector),
            buffer(out),
            threads,
            element(x),
        );
    }

    /// Writes the gradients of `x`, `gamma` and `beta`. The moments are constants unless they are those `of_batch`.
    pub fn backward(self, x: &CubeTensor, upstream: &CubeTensor, of_batch: bool, [out, gamma, beta]: [&CubeTensor; 3]) {
        sum_columns(x, [gamma, beta], |runs, grid, vector, [gamma, beta]| {
            table_gradients::launch(
                &x.client,
                grid,
                fixed_dim(),
                vector,
                self.tables(vector),
                epilogue::argument(self.epilogue, x),
                runs,
                input(x, vector),
                input(upstream, vector),
                gamma,
                beta,
                element(x),
            );
        });
        let vector = vector_size(len(self.gamma));
        let threads = len(x) / vector;
        input_gradient::launch(
            &x.client,
            cube_count(x, threads),
            cube_dim(),
            vector,
            self.tables(vector),
            epilogue::argument(self.epilogue, x),
            input(x, vector),
            input(upstream, vector),
            buffer(gamma),
            buffer(beta),
            buffer(out),
            threads,
            of_batch.into(),
            factor(x, 1.0 / x.meta.shape()[0] as f64),
            element(x),
        );
    }

    /// They must be a kernel's first argument.
    fn tables<T: Float, N: Size>(self, vector: usize) -> TablesLaunch<T, N> {
        let views = View::group([self.gamma, self.beta, self.moments].map(Some), self.gamma, vector, 0);
        let [gamma, beta, moments] = views.each_ref().map(View::input);
        TablesLaunch::new(gamma, beta, moments, len(self.gamma) / vector, factor(self.gamma, self.epsilon))
    }
}

/// The width counts vectors.
#[derive(CubeLaunch, CubeType)]
struct Tables<T: Float, N: Size> {
    gamma: Input<Vector<T, N>>,
    beta: Input<Vector<T, N>>,
    moments: Input<Vector<T, N>>,
    width: usize,
    epsilon: InputScalar,
}

#[derive(CubeType)]
struct Column<T: Float, N: Size> {
    gamma: Vector<T, N>,
    beta: Vector<T, N>,
    mean: Vector<T, N>,
    inverse_deviation: Vector<T, N>,
}

#[cube]
impl<T: Float, N: Size> Tables<T, N> {
    fn column(&self, column: usize) -> Column<T, N> {
        let variance = self.moments.at(self.width + column) + Vector::new(self.epsilon.get::<T>());
        Column::<T, N> {
            gamma: self.gamma.at(column),
            beta: self.beta.at(column),
            mean: self.moments.at(column),
            inverse_deviation: Vector::<T, N>::cast_from(1u32) / variance.sqrt(),
        }
    }
}

#[cube]
impl<T: Float, N: Size> Column<T, N> {
    fn standard(&self, x: Vector<T, N>) -> Vector<T, N> {
        (x - self.mean) * self.inverse_deviation
    }

    fn result(&self, x: Vector<T, N>) -> Vector<T, N> {
        self.standard(x) * self.gamma + self.beta
    }
}

#[cube(launch)]
fn normalize<T: Float, N: Size>(
    tables: &Tables<T, N>,
    epilogue: &Epilogue,
    x: &Input<Vector<T, N>>,
    out: &mut [Vector<T, N>],
    threads: usize,
    #[define(T)] _type: ElemType,
) {
    let at = ABSOLUTE_POS;
    if at < threads {
        out[at] = epilogue.apply::<T, N>(tables.column(at % tables.width).result(x.at(at)), at);
    }
}

#[cube(launch)]
fn table_gradients<T: Float, N: Size>(
    tables: &Tables<T, N>,
    epilogue: &Epilogue,
    runs: &Runs,
    x: &Input<Vector<T, N>>,
    upstream: &Input<Vector<T, N>>,
    of_gamma: &mut [Vector<T, N>],
    of_beta: &mut [Vector<T, N>],
    #[define(T)] _type: ElemType,
) {
    let column = tables.column(runs.column());
    let mut gamma = Vector::<T, N>::cast_from(0u32);
    let mut beta = gamma;
    for turn in 0..runs.turns() {
        let at = runs.at(turn);
        let value = x.at(at);
        let passed = epilogue.pass_back::<T, N>(column.result(value), upstream.at(at), at);
        gamma += passed * column.standard(value);
        beta += passed;
    }
    runs.store::<T, N>(gamma, of_gamma);
    runs.store::<T, N>(beta, of_beta);
}

#[cube(launch)]
fn input_gradient<T: Float, N: Size>(
    tables: &Tables<T, N>,
    epilogue: &Epilogue,
    x: &Input<Vector<T, N>>,
    upstream: &Input<Vector<T, N>>,
    of_gamma: &[Vector<T, N>],
    of_beta: &[Vector<T, N>],
    out: &mut [Vector<T, N>],
    threads: usize,
    of_batch: u32,
    share: InputScalar,
    #[define(T)] _type: ElemType,
) {
    let at = ABSOLUTE_POS;
    if at < threads {
        let number = at % tables.width;
        let column = tables.column(number);
        let value = x.at(at);
        let mut passed = epilogue.pass_back::<T, N>(column.result(value), upstream.at(at), at);
        if of_batch == 1 {
            // What reaches `x` through its mean, and through its variance.
            passed -= (of_beta[number] + column.standard(value) * of_gamma[number]) * Vector::new(share.get::<T>());
        }
        out[at] = passed * column.gamma * column.inverse_deviation;
    }
}
