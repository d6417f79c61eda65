//! Neighbour search against brute force, and in composition with the other operations.

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::tensor::activation::relu;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Grid;
use proptest::prelude::*;
use proptest::sample::select;

use crate::properties::{dtypes, hold};
use crate::suite::has_kernels;
use crate::support::{floats, ids, lock_generators, read};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    let grid =
        |clouds: Vec<[usize; 2]>, width, steps| Grid { dtype: "f32", clouds, width, steps, centre: 0.0, seed: 11 };
    suite.case("neighbors::nearest_of_100000", move || grid(vec![[24, 100_000]], 3, 40).nearest());
    suite.case("neighbors::knn_of_100000", move || grid(vec![[12, 100_000]], 3, 40).knn(5, None));
    suite.case("neighbors::farthest_of_100000", move || grid(vec![[1, 100_000], [1, 3]], 3, 40).farthest_points(6));
    suite.case("neighbors::many_picks", move || grid(vec![[1, 700]], 24, 2).farthest_points(600));
    // Most points are copies of others, so the rows decide.
    suite.case("neighbors::many_picks_of_large_clouds", move || {
        grid(vec![[1, 8_300], [1, 50], [1, 9_000]], 2, 3).farthest_points(150)
    });
    suite.case("neighbors::many_clouds", move || grid(vec![[2, 5]; 1_500], 2, 2).knn(3, Some(1.0)));
    suite.case("neighbors::tree", move || grid(vec![[600, 1_500], [300, 40]], 3, 6).knn(4, None));
    let mixed = move |width| grid(vec![[40, 2_100], [3, 5], [20, 2_500]], width, 12);
    suite.case("neighbors::large_clouds_in_rounds", move || mixed(3).knn(70, Some(2.5)));
    suite.case("neighbors::rounds_in_five_dimensions", move || mixed(5).knn(70, None));
    // On a software adapter these take several launches, the second in each of two parts.
    for points in [300, 600] {
        suite.case(format!("neighbors::{points}_wide_points"), move || grid(vec![[2, points]], 3_000, 2).knn(20, None));
    }
    suite.case("neighbors::large_clouds_in_a_plane", move || {
        Grid { dtype: "f64", centre: 1e5, ..mixed(2) }.knn(5, None)
    });
    suite.case("neighbors::large_cloud_of_one_point", move || grid(vec![[3, 12_000]], 3, 0).knn(5, None));
    suite.case("neighbors::graph_of_a_large_cloud", move || grid(vec![[2_100, 2_100]], 3, 9).knn_graph(5));
    suite
        .case("neighbors::many_dimensions", move || Grid { centre: 1e4, ..grid(vec![[150, 600]], 40, 2) }.knn(3, None));
    suite.case("neighbors::wider_than_a_tile", move || grid(vec![[5, 70]], 300, 1).nearest());
    suite.only(has_kernels, |suite| {
        tests!(suite, nearest_on_grids, knn_and_radius_on_grids, graphs_on_grids, farthest_points_on_grids);
    });
    tests!(
        suite,
        padding_has_a_mask_no_distance_and_no_edge,
        graphs_take_self_loops_and_any_k,
        samples_by_ratio_and_from_a_seeded_start,
        chamfer_loss_averages_the_clouds,
        set_abstraction_composes,
    );
}

/// Full of ties and duplicates, and sometimes far from the origin.
fn grids(device: &Device) -> impl Strategy<Value = Grid> + use<> {
    let clouds = proptest::collection::vec([1..40usize, 1..120], 1..4);
    let shape = (select(&[0, 1, 2, 3, 7, 20][..]), select(&[0, 1, 5][..]), select(&[0.0, 1e5][..]));
    (dtypes(&["f32", "f64"], device), clouds, shape, any::<u64>())
        .prop_map(|(dtype, clouds, (width, steps, centre), seed)| Grid { dtype, clouds, width, steps, centre, seed })
}

fn counts() -> impl Strategy<Value = usize> {
    select(&[0, 1, 4, 32, 70][..])
}

fn nearest_on_grids(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 16, grids(device), |grid| grid.nearest())
}

fn knn_and_radius_on_grids(target: Target, device: &Device) -> Result<()> {
    let radii = proptest::option::of(select(&[0.0, 1.0, 2.5][..]));
    hold(target, device, 32, (grids(device), counts(), radii), |(grid, k, r)| grid.knn(k, r))
}

fn graphs_on_grids(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 12, (grids(device), counts()), |(grid, k)| grid.knn_graph(k))
}

fn farthest_points_on_grids(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 16, (grids(device), counts()), |(grid, count)| grid.farthest_points(count))
}

fn line(values: &[f64], device: &Device) -> Tensor<1> {
    floats(values.to_vec(), [values.len()], DType::F32, device)
}

fn padding_has_a_mask_no_distance_and_no_edge(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let (x, y) = (line(&[0.0, 50.0, 9.0], &device).require_grad(), line(&[7.0, 2.0, -1.0], &device).require_grad());
    let found = radius(x.clone(), y.clone(), 2.0, 2)?;
    assert_eq!(read(found.index()), [2.0, 1.0, -1.0, -1.0, 0.0, -1.0]);
    assert_eq!(read(found.mask().int()), [1.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    let distances = found.squared_distances()?;
    assert_eq!(read(distances.clone()), [1.0, 4.0, f64::INFINITY, f64::INFINITY, 4.0, f64::INFINITY]);
    let gradients = distances.backward();
    assert_eq!([x, y].map(|points| read(points.grad(&gradients).unwrap())), [[-2.0, 0.0, 4.0], [-4.0, 4.0, -2.0]]);
    let edges = found.edges()?;
    assert_eq!([read(edges.senders().index()), read(edges.receivers().index())], [[2.0, 1.0, 0.0], [0.0, 0.0, 2.0]]);
    assert!(radius(line(&[0.0], &device), line(&[9.0], &device), 1.0, 3)?.edges()?.is_empty());
    Ok(())
}

fn graphs_take_self_loops_and_any_k(_: Target, device: &Device) -> Result<()> {
    let senders = |loops| {
        radius_graph(line(&[0.0, 1.0, 5.0], device), 1.0, usize::MAX, loops).map(|edges| read(edges.senders().index()))
    };
    assert_eq!(senders(SelfLoops::Exclude)?, [1.0, 0.0]);
    assert_eq!(senders(SelfLoops::Include)?, [0.0, 1.0, 1.0, 0.0, 2.0]);
    assert!(knn_graph(line(&[], device), 3, SelfLoops::Exclude)?.is_empty());
    Ok(())
}

fn samples_by_ratio_and_from_a_seeded_start(_: Target, device: &Device) -> Result<()> {
    let values: Vec<_> = (0..103).map(f64::from).collect();
    let clouds = (line(&values, device), (0..103).map(|row| row / 100).collect::<Vec<i32>>());
    assert_eq!(farthest_points(clouds.clone(), Sample::Ratio(0.07), Start::First)?.dims(), [7 + 1]);

    let _turn = lock_generators();
    let starts = |seed| {
        device.seed(seed);
        farthest_points(clouds.clone(), 1, Start::Random).map(read)
    };
    let drawn: Vec<_> = (0..6).map(starts).collect::<Result<_, _>>()?;
    assert!(drawn.iter().all(|rows| rows[0] < 100.0 && (100.0..103.0).contains(&rows[1])));
    assert!(drawn.iter().any(|rows| *rows != drawn[0]));
    assert_eq!(starts(2)?, drawn[2]);
    Ok(())
}

fn chamfer_loss_averages_the_clouds(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let (x, y) = (line(&[0.0, 3.0, 10.0], &device).require_grad(), line(&[1.0, 12.0], &device).require_grad());
    let loss = chamfer_loss((x.clone(), [0, 0, 1]), (y.clone(), ids(&[0, 1], &device)))?;
    assert_abs_diff_eq!(read(loss.clone())[0], ((1.0 + 4.0) / 2.0 + 1.0 + 4.0 + 4.0) / 2.0, epsilon = 1e-6);
    let gradients = loss.backward();
    assert_abs_diff_eq!(read(x.grad(&gradients).unwrap())[..], [-1.5, 1.0, -4.0][..], epsilon = 1e-6);
    assert_abs_diff_eq!(read(y.grad(&gradients).unwrap())[..], [0.5, 4.0][..], epsilon = 1e-6);
    Ok(())
}

/// A step of PointNet++ (Qi et al. 2017): sample, group, MLP, max.
fn set_abstraction_composes(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let points =
        Tensor::<2>::from_data([[0.0, 0.0], [1.0, 0.0], [0.0, 0.5], [9.0, 0.0], [0.5, 0.5], [0.5, -0.5]], &device);
    let batch = ids(&[0, 0, 0, 0, 1, 1], &device);
    let weight = Tensor::<2>::from_data([[1.0, 0.0], [1.0, -2.0]], &device).require_grad();

    let sampled = farthest_points((points.clone(), batch.clone()), Sample::Ratio(0.5), Start::First)?;
    let centres = index_select(points.clone(), 0, sampled.clone())?;
    let centre_batch = index_select(batch.clone(), 0, sampled)?;
    let groups = radius((centres.clone(), centre_batch), (points.clone(), batch), 1.0, 4)?.edges()?;
    let local = groups.senders().select(points, 0)? - groups.receivers().select(centres, 0)?;
    let features = groups.receivers().reduce(relu(local.matmul(weight.clone())), 0, Reduce::Max)?;

    assert_eq!(read(groups.receivers().counts()), [3.0, 1.0, 2.0]);
    assert_eq!(read(features.clone()), [1.0, 0.0, 0.0, 0.0, 0.0, 2.0]);
    assert_eq!(read(weight.grad(&features.backward()).unwrap()), [1.0, 0.0, 0.0, -1.0]);
    Ok(())
}
