//! The searches agree with the CPU kernels.

use burn_scatter_core::Search;
use burn_scatter_cpu::{self as cpu, Clouds};
use burn_scatter_machine::{Dtype, Machine};

use crate::support::{Both, Host, Trial, WIDE_FLOATS, machine, on_every_machine};

fn offsets(lens: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut end = 0;
    let advance = |len| {
        end += len as u32;
        end
    };
    [0].into_iter().chain(lens).map(advance).collect()
}

/// On a grid, where distances tie; off it, where they are rounded; or so far out that they overflow.
fn points(trial: &Trial, dtype: Dtype, len: usize) -> Both {
    let far = if dtype == Dtype::F32 { 1e30 } else { 1e200 };
    let choices: [&[f64]; 3] = [&[0.0, 1.0, 2.0], &[0.1, 0.37, 0.7, 1.3, -0.9, 2.2], &[0.0, 1.0, far, -far, 3.0 * far]];
    trial.drawn(dtype, len, trial.one_of(&choices))
}

#[test]
fn knn() {
    on_every_machine(|trial| {
        let (clouds, width, dtype) = (trial.len(4), trial.one_of(&[0, 1, 3, 3, 20]), trial.one_of(&WIDE_FLOATS));
        let [x_offsets, y_offsets] = [15, 90].map(|most| offsets((0..clouds).map(|_| trial.len(most))));
        let (skips_self, max_squared_distance) = (trial.below(2) == 0, trial.one_of(&[f64::INFINITY, 2.0]));
        let search = Search { width, k: trial.one_of(&[1, 3, 8, 100]), max_squared_distance, skips_self };
        let [x, y] = [&x_offsets, &y_offsets].map(|offsets| points(trial, dtype, offsets[clouds] as usize * width));
        let expected = Host::made(Dtype::I32, x_offsets[clouds] as usize * search.k, |out| {
            let x = Clouds { points: x.values(), offsets: &x_offsets };
            cpu::knn(search, x, Clouds { points: y.values(), offsets: &y_offsets }, out.cast());
        });
        let actual = trial.program().knn(search, [&x.tiles, &y.tiles], [&x_offsets, &y_offsets]).unwrap();
        trial.assert_same(&actual, &expected);
    });
}

#[test]
fn farthest_points() {
    on_every_machine(|trial| {
        let (width, dtype) = (trial.one_of(&[0, 1, 3, 20]), trial.one_of(&WIDE_FLOATS));
        let lens: Vec<_> = (0..trial.len(4)).map(|_| trial.len(40)).collect();
        let (rows, picks) = (offsets(lens.iter().copied()), offsets(lens.iter().map(|&len| trial.below(len + 1))));
        let starts: Vec<_> =
            rows.iter().zip(&lens).map(|(first, &len)| first + trial.below(len.max(1)) as u32).collect();
        let x = points(trial, dtype, rows[lens.len()] as usize * width);
        let expected = Host::made(Dtype::I32, picks[lens.len()] as usize, |out| {
            cpu::farthest_points(width, Clouds { points: x.values(), offsets: &rows }, &starts, &picks, out.cast());
        });
        let actual = trial.program().farthest_points(width, &x.tiles, [&rows, &starts, &picks]).unwrap();
        trial.assert_same(&actual, &expected);
    });
}

#[test]
fn a_cloud_larger_than_a_tile_is_streamed() {
    let machine: Machine = machine(16, 8);
    let line: Vec<_> = (0..3000).map(|at| at as f32).collect();
    let x = machine.upload("x", &[3000, 1], Dtype::F32, &line).unwrap();
    let search = Search { width: 1, k: 1, max_squared_distance: f64::INFINITY, skips_self: true };
    let nearest = machine.start("knn", &[]).knn(search, [&x, &x], [&[0, 3000]; 2]).unwrap();
    assert_eq!(nearest.read::<i32>(), [1].into_iter().chain(0..2999).collect::<Vec<_>>());
    let picks = machine.start("sample", &[]).farthest_points(1, &x, [&[0, 3000], &[0], &[0, 3]]).unwrap();
    assert_eq!(picks.read::<i32>(), [0, 2999, 1499]);
}
