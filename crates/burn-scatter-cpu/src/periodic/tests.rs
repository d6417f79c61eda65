use std::collections::BTreeSet;

use super::lattice::{dot, step};
use super::*;

type Edge = (u32, u32, [i32; 3]);

const CUBE: [Vector; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

fn search(clouds: &[Cloud], r: f64) -> Vec<Edge> {
    let Pairs { offsets, senders, shifts } = periodic_pairs(clouds, r).unwrap();
    let receivers =
        (0..).zip(offsets.windows(2)).flat_map(|(receiver, ends)| (ends[0]..ends[1]).map(move |_| receiver));
    let others = senders.iter().zip(shifts.as_chunks().0);
    receivers.zip(others).map(|(receiver, (&sender, &shift))| (receiver, sender as u32, shift)).collect()
}

/// Tries every shift of up to `most` cells.
fn brute_force(cloud: &Cloud, first: u32, r: f64, most: i32) -> Vec<Edge> {
    let along = |axis: usize| if cloud.periodic[axis] { -most..=most } else { 0..=0 };
    let mut edges = Vec::new();
    for shift in along(0).flat_map(|a| along(1).flat_map(move |b| along(2).map(move |c| [a, b, c]))) {
        for (receiver, &to) in (first..).zip(cloud.points) {
            for (sender, &from) in (first..).zip(cloud.points) {
                let way = cloud.shifted(step(from, -1.0, to), shift);
                if dot(way, way) <= r * r && (sender != receiver || shift != [0; 3]) {
                    assert!(shift.iter().all(|count| count.abs() < most), "more images are needed");
                    edges.push((receiver, sender, shift));
                }
            }
        }
    }
    edges
}

fn assert_same(mut found: Vec<Edge>, mut expected: Vec<Edge>) {
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

/// Numbers from −1 to 1.
fn generator() -> impl FnMut() -> f64 {
    let mut state = 1u64;
    move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    }
}

#[test]
fn batches_of_triclinic_cells_give_the_pairs_of_brute_force() {
    let mut random = generator();
    for r in [0.0, 0.7, 1.9, 4.2] {
        let points: Vec<Vec<Vector>> =
            (0..8).map(|cloud| (0..cloud % 6 + 1).map(|_| [(); 3].map(|()| 3.0 * random())).collect()).collect();
        let clouds: Vec<_> = (points.iter().enumerate())
            .map(|(axes, points)| Cloud {
                points,
                cell: CUBE.map(|vector| vector.map(|part| 2.0 * part + 0.6 * random())),
                periodic: [1, 2, 4].map(|axis| axes & axis != 0),
            })
            .collect();
        let firsts = points.iter().scan(0, |next, points| Some(std::mem::replace(next, *next + points.len() as u32)));
        let expected = clouds.iter().zip(firsts).flat_map(|(cloud, first)| brute_force(cloud, first, r, 14));
        assert_same(search(&clouds, r), expected.collect());
    }
}

#[test]
fn many_points_give_the_pairs_of_brute_force() {
    let mut random = generator();
    let points: Vec<_> = (0..500).map(|_| [(); 3].map(|()| 0.5 * random())).collect();
    let cloud = Cloud { points: &points, cell: CUBE, periodic: [true; 3] };
    assert_same(search(&[cloud], 0.3), brute_force(&cloud, 0, 0.3, 2));
}

#[test]
fn neighbours_at_exactly_the_radius_count_in_both_directions() {
    let points: Vec<_> =
        (0..27).map(|at| [at % 3, at / 3 % 3, at / 9].map(|steps| 0.1 * f64::from(steps) + 7.0)).collect();
    let cloud = Cloud { points: &points, cell: CUBE.map(|vector| vector.map(|part| 0.3 * part)), periodic: [true; 3] };
    let found = search(&[cloud], 0.1);
    assert_same(found.clone(), brute_force(&cloud, 0, 0.1, 2));
    let reversed = found.iter().map(|&(receiver, sender, shift)| (sender, receiver, shift.map(|count| -count)));
    assert_same(reversed.collect(), found);
    assert_eq!(search(&[Cloud { points: &[[0.5; 3]], cell: CUBE, periodic: [true; 3] }], 1.0).len(), 6);
}

#[test]
fn a_very_skewed_cell_of_a_cubic_lattice_gives_its_neighbours() {
    let cell = [[1.0, 0.0, 0.0], [900.0, 1.0, 0.0], [-700.0, 800.0, 1.0]];
    let cloud = Cloud { points: &[[0.25; 3]], cell, periodic: [true; 3] };
    let ways = search(&[cloud], 1.8).into_iter().map(|(.., shift)| cloud.shifted([0.0; 3], shift).map(|x| x as i32));
    let expected = (0..27).map(|at| [at % 3 - 1, at / 3 % 3 - 1, at / 9 - 1]).filter(|way| way != &[0; 3]);
    assert_eq!(BTreeSet::from_iter(ways), BTreeSet::from_iter(expected));
}

#[test]
fn an_open_axis_needs_no_vector_and_no_bounds() {
    let points = [[0.0, 0.0, 0.0], [0.5, 0.0, 0.1], [0.0, 0.0, 1e5]];
    let cloud = Cloud { points: &points, cell: [CUBE[0], [0.0; 3], [0.0; 3]], periodic: [true, false, false] };
    assert_same(search(&[cloud], 1.2), brute_force(&cloud, 0, 1.2, 3));
}

#[test]
fn what_cannot_be_searched_is_refused() {
    let refusal = |points, cell, r| periodic_pairs(&[Cloud { points, cell, periodic: [true; 3] }], r).unwrap_err().1;
    assert_eq!(refusal(&[[0.0; 3]], [CUBE[0], CUBE[1], [2.0, 3.0, 0.0]], 1.0), Refusal::Flat);
    assert_eq!(refusal(&[[0.0; 3]], [[0.0; 3]; 3], 1.0), Refusal::Flat);
    assert_eq!(refusal(&[[1e8; 3]], CUBE, 0.1), Refusal::Far);
    assert_eq!(refusal(&[[1e30; 3]], CUBE, 0.1), Refusal::Images);
    assert_eq!(refusal(&[[0.0; 3]], CUBE, 1e3), Refusal::Images);
    assert_eq!(refusal(&vec![[0.5; 3]; 50_000], CUBE, 0.1), Refusal::Candidates);
}
