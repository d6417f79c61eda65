//! A program that calls the extension traits on each kind of backend. A change to it needs a note in the changelog.

use anyhow::Result;
use burn::backend::ops::{FloatTensorOps, IntTensorOps};
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Autodiff, AutodiffBackend, Dispatch, Flex, TensorData, TensorMetadata, read_sync};
use burn::tensor::{Device, Int, Tensor};
use burn_scatter::ops::{
    AccumulateOps, DropoutOps, EdgeLists, Formula, Grouping, LabelOps, NeighborOps, Sampling, Scatter, ScatterOps,
    Search, Span, Statistic, StatisticOps, Values,
};
use burn_scatter::prelude::*;
use burn_scatter_tile::{MachineSpec, TileBackend, Tiles};

fn floats<B: ScatterOps>(values: Values<B>) -> FloatTensor<B> {
    match values {
        Values::Float(tensor) => tensor,
        Values::Int(_) => panic!("expected floats"),
    }
}

/// Calls methods of every trait. `x` is `[[5], [5], [1]]`, and the index `[0, 0, 1]`.
fn every_method<B>(x: FloatTensor<B>, index: IntTensor<B>) -> Result<FloatTensor<B>>
where
    B: ScatterOps + StatisticOps + NeighborOps + LabelOps + DropoutOps + AccumulateOps,
{
    let ints = |tensor| Ok::<Vec<i32>, anyhow::Error>(read_sync(B::int_into_data(tensor))?.iter().collect());
    let check = |tensor, expected: &[f32]| {
        assert_eq!(read_sync(B::float_into_data(tensor))?.iter::<f32>().collect::<Vec<_>>(), expected);
        anyhow::Ok(())
    };
    let sorted = B::group_rows(index.clone(), 2);
    let (src, rows) = (Values::<B>::Float(x.clone()), Grouping::<B>::unsorted(index.clone()));
    let span = Span { first: 0, dim: 0, last: 0 };

    let mut scatter = Scatter::new(span, 2, Reduce::Sum);
    (scatter.base, scatter.scale) = (Base::Exclude, 2.0);
    let sums = B::scatter_reduce(src.clone(), sorted.clone(), None, scatter);
    check(floats(B::index_select(sums, sorted.clone(), 0)), &[20.0, 20.0, 2.0])?;
    assert_eq!(ints(B::scatter_arg(src.clone(), rows.clone(), Scatter::new(span, 2, Extremum::Min.into())).1)?, [0, 2]);
    check(B::scatter_statistic(x.clone(), sorted, Span::along(0), 2, Statistic::Variance(0)), &[0.0, 0.0])?;

    let mut search = Search::new(vec![0, 3], vec![0, 3], 1);
    (search.skips_self, search.max_squared_distance) = (true, 100.0);
    check(B::squared_distances(x.clone(), x.clone(), B::knn(x.clone(), x.clone(), search)), &[0.0, 0.0, 16.0])?;
    let sampling = Sampling { offsets: vec![0, 3], starts: vec![0], picks: vec![0, 2] };
    assert_eq!(ints(B::farthest_points(x.clone(), sampling))?, [0, 2]);

    let labels = B::int_mul_scalar(index.clone(), (-1).into());
    check(B::select_scalar_from_rows(B::update_scalar_in_rows(x.clone(), labels.clone()), labels), &[4.0, 4.0, 0.0])?;
    let key = B::int_from_data(TensorData::from([0, 0, 1, 1]), &index.device());
    check(B::keyed_dropout(x.clone(), key, 1.0), &[0.0; 3])?;
    let state = B::accumulate(src.clone(), Some(src.clone()), None, 2.0, Formula::DecayAdd);
    check(floats(B::sparse_accumulate(state, src, None, 1.0, index, 0)), &[25.0, 16.0, 3.0])?;

    let edges = EdgeLists::<B> { senders: rows.clone(), receivers: rows };
    let weight = Some(B::edge_dot(x.clone(), x.clone(), edges.clone()));
    let out = B::propagate(x, weight, edges, 3, Reduce::Mean);
    check(out.clone(), &[125.0, 125.0, 0.0])?;
    Ok(out)
}

pub fn every_method_runs_on_each_kind_of_backend() -> Result<()> {
    type Tracked = Autodiff<Flex>;
    let (x, index) = (TensorData::from([[5f32], [5.0], [1.0]]), TensorData::from([0, 0, 1]));

    let device = Default::default();
    every_method::<Flex>(Flex::float_from_data(x.clone(), &device), Flex::int_from_data(index.clone(), &device))?;
    let leaf = Tracked::float_set_require_grad(Tracked::float_from_data(x.clone(), &device), true);
    let out = every_method::<Tracked>(leaf.clone(), Tracked::int_from_data(index.clone(), &device))?;
    let gradient = Tracked::grad(&leaf, &Tracked::backward(out)).expect("the leaf is tracked");
    assert_eq!(read_sync(Flex::float_into_data(gradient))?, TensorData::from([[75f32], [75.0], [0.0]]));

    let tiles = Tiles::new(MachineSpec::custom(4, 64)?);
    let on_tiles = TileBackend::float_from_data(x.clone(), &tiles.device());
    every_method::<TileBackend>(on_tiles, TileBackend::int_from_data(index.clone(), &tiles.device()))?;
    burn_scatter::register_remote_ops(&mut burn_router::CustomOpRegistry::<TileBackend>::new());

    let (x, index) = (Tensor::<2>::from_data(x, &Device::flex()), Tensor::<1, Int>::from_data(index, &Device::flex()));
    every_method::<Dispatch>(x.clone().into_dispatch(), index.clone().into_dispatch())?;
    assert_eq!(burn_scatter::scatter_reduce(x, 0, index, 2, Reduce::Sum)?.try_into_vec_as::<f32>()?, [10.0, 1.0]);
    Ok(())
}
