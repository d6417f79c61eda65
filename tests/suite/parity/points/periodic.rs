//! Periodic graphs of several clouds, and what is refused. The CPU crate compares the search with brute force.

use anyhow::Result;
use burn::tensor::{Device, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;

use crate::support::{read, refuses};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(suite, each_cloud_has_its_own_cell, points_out_of_reach_have_no_edges, bad_cells_are_refused);
}

fn cubes<const N: usize>(sides: [f32; N], device: &Device) -> Tensor<3> {
    Tensor::from_data(sides.map(|side| [[side, 0.0, 0.0], [0.0, side, 0.0], [0.0, 0.0, side]]), device)
}

fn each_cloud_has_its_own_cell(_: Target, device: &Device) -> Result<()> {
    let device = &device.clone().autodiff();
    // No cloud has the middle cell, and the last point lies two cells out.
    let x = Tensor::<2>::from_data([[0.0, 0.0, 0.0], [0.5, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 16.0]], device)
        .require_grad();
    let vectors = cubes([4.0, 0.0, 8.0], device).require_grad();
    let cells = Cells::from(vectors.clone()).each_periodic_along([[false; 3], [true; 3], [false, false, true]]);
    let graph = periodic_radius_graph((x.clone(), [0, 0, 2, 2]), cells, 1.0)?;
    let ends = [graph.edges.senders(), graph.edges.receivers()].map(|ends| read(ends.index()));
    assert_eq!(ends, [[1.0, 0.0, 3.0, 2.0], [0.0, 1.0, 2.0, 3.0]]);
    assert_eq!(read(graph.shifts()), [[0.0; 3], [0.0; 3], [0.0, 0.0, -2.0], [0.0, 0.0, 2.0]].as_flattened());

    let ways = graph.displacements(x.clone(), vectors.clone())?;
    assert_eq!(
        read(ways.clone()),
        [[0.5, 0.0, 0.0], [-0.5, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 0.0, 1.0]].as_flattened()
    );
    let gradients = (ways.clone() * ways).backward();
    let of_x = [[-2.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 0.0, 4.0], [0.0, 0.0, -4.0]];
    assert_eq!(x.grad(&gradients).map(read), Some(of_x.concat()));
    assert_eq!(vectors.grad(&gradients).map(read), Some([vec![0.0; 26], vec![8.0]].concat()));
    Ok(())
}

fn points_out_of_reach_have_no_edges(_: Target, device: &Device) -> Result<()> {
    for points in [0, 1] {
        let (x, cell) = (Tensor::<2>::zeros([points, 3], device), cubes([4.0], device).squeeze_dim::<2>(0));
        let graph = periodic_radius_graph((x.clone(), vec![7; points]), cell.clone(), 1.0)?;
        assert_eq!([graph.shifts().dims(), graph.displacements(x, cell)?.dims()], [[0, 3]; 2]);
        assert_eq!(read(Tensor::<2>::full([1, 3], 7.0, device)), [7.0; 3]);
    }
    Ok(())
}

fn bad_cells_are_refused(_: Target, device: &Device) -> Result<()> {
    let x = Tensor::<2>::zeros([1, 3], device);
    let graph = |side, r| periodic_radius_graph(x.clone(), cubes([side], device), r);
    refuses(graph(0.0, 1.0), "`cells` is flat for cloud 0");
    refuses(graph(f32::NAN, 1.0), "`cells` holds NaN in row 0");
    refuses(graph(1.0, f64::INFINITY), "`r` is inf");
    refuses(graph(1.0, 1e4), "past the limit of 67108864 images");
    refuses(periodic_radius_graph((x.clone(), [1]), cubes([1.0], device), 1.0), "cloud 1; expected clouds in 0..1");
    refuses(periodic_radius_graph(Tensor::<2>::zeros([1, 2], device), cubes([1.0], device), 1.0), "three coordinates");
    refuses(graph(1.0, 1.0)?.displacements(x.clone(), cubes([1.0, 1.0], device)), "`cells` has shape [2, 3, 3]");
    Ok(())
}
