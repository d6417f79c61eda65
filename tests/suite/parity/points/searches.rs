//! The boundary of a radius, lists without a cap, the cosine metric, queries in only some clouds, and inner products.

use std::collections::HashSet;

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::support::{float_dtypes, floats, ids, read, refuses};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        the_boundary_is_inside_and_the_next_value_outside,
        lists_of_any_length_and_their_caps,
        cosine_ignores_length,
        queries_may_ask_in_some_clouds,
        the_top_k_by_inner_product_is_that_of_a_full_sort,
    );
}

fn the_boundary_is_inside_and_the_next_value_outside(target: Target, device: &Device) -> Result<()> {
    // Every radius is a call, and those are slow on the other targets.
    let step = if matches!(target, Target::Flex | Target::Ndarray) { 1 } else { 9 };
    for dtype in float_dtypes(device) {
        let beyond = 1.0 + 2.0 * dtype.finfo().expect("it is a float type").epsilon;
        for r in (1..=100).step_by(step).map(|hundredths| f64::from(hundredths) / 100.0) {
            let y = floats(vec![0.0, r, -r, r * beyond], [4], dtype, device);
            let found = radius(y.clone().narrow(0, 0, 1), y, r, 4)?;
            assert_eq!(read(found.index()), [0.0, 1.0, 2.0, -1.0], "{r} in {dtype:?}");
        }
    }
    let corner = floats(vec![0.0, 0.0, 0.3, 0.4], [2, 2], DType::F32, device);
    assert_eq!(radius_graph(corner, 0.5, 9, SelfLoops::Exclude)?.len(), 2);
    Ok(())
}

fn pairs(edges: &Edges) -> Vec<(usize, usize)> {
    let [senders, receivers] = [edges.senders(), edges.receivers()].map(|end| read(end.index()));
    senders.into_iter().zip(receivers).map(|(sender, receiver)| (sender as usize, receiver as usize)).collect()
}

/// Whole numbers, many of them repeated, with from 0 to 269 neighbours each in two clouds.
fn lists_of_any_length_and_their_caps(_: Target, device: &Device) -> Result<()> {
    let places = [Random::new(3).slots(270, 3, 0), vec![50, 60, 61], Random::new(4).slots(90, 8, 0), vec![99]].concat();
    let batch: Vec<usize> = (0..places.len()).map(|row| if row < 273 { 0 } else { 4 }).collect();
    let x = floats(places.iter().map(|&place| place as f64).collect(), [places.len()], DType::F32, device);
    let points = || (x.clone(), batch.clone());
    let lists = |with_self: bool| {
        let list = |query: usize| {
            let distance = |&row: &usize| places[row].abs_diff(places[query]);
            let near = |row: &usize| batch[*row] == batch[query] && distance(row) <= 2 && (with_self || *row != query);
            let mut rows: Vec<_> = (0..places.len()).filter(near).collect();
            rows.sort_by_key(distance);
            rows.into_iter().map(|row| (row, query)).collect::<Vec<_>>()
        };
        (0..places.len()).map(list).collect::<Vec<_>>()
    };
    let cut = |lists: Vec<Vec<_>>, k: usize| {
        let capped = lists.iter().filter(|list| list.len() > k).count();
        (lists.into_iter().flat_map(|list| list.into_iter().take(k)).collect::<Vec<_>>(), capped)
    };

    let all = NeighborSearch::within(2.0);
    let found = all.edges(points(), points())?;
    assert!((pairs(&found.edges), found.capped) == cut(lists(true), usize::MAX));
    for k in [0, 1, 64, 269] {
        let found = all.at_most(k).graph(points(), SelfLoops::Exclude)?;
        assert!((pairs(&found.edges), found.capped) == cut(lists(false), k), "k = {k}");
    }
    assert!(pairs(&radius_graph(points(), 2.0, 70, SelfLoops::Exclude)?) == cut(lists(false), 70).0);
    assert_eq!(radius(points(), points(), 2.0, 2)?.capped()?, cut(lists(true), 2).1);
    assert_eq!(knn(points(), points(), 2)?.capped()?, 0);
    assert!(all.graph(Tensor::<2>::zeros([0, 3], device), SelfLoops::Exclude)?.edges.is_empty());
    refuses(all.find(points(), points()), "`at_most`");
    Ok(())
}

fn cosine_ignores_length(_: Target, device: &Device) -> Result<()> {
    let (device, by_angle) = (device.clone().autodiff(), NeighborSearch::nearest(4).with_metric(Metric::Cosine));
    for (dtype, huge, tolerance) in [(DType::F32, 1e30, 1e-6), (DType::F64, 1e200, 1e-14)] {
        let x = floats(vec![3.0, 0.0], [1, 2], dtype, &device).require_grad();
        let y =
            floats(vec![-huge, 0.0, 0.0, 1.0 / huge, 3.0 * huge, 4.0 * huge, 1.0 / huge, 0.0], [4, 2], dtype, &device);
        let found = by_angle.find(x.clone(), y.clone())?;
        assert_eq!(read(found.index()), [3.0, 2.0, 1.0, 0.0]);
        let distances = found.squared_distances()?;
        assert_abs_diff_eq!(read(distances.clone())[..], [0.0, 0.8, 2.0, 4.0], epsilon = tolerance);
        assert_abs_diff_eq!(read(x.grad(&distances.backward()).unwrap())[..], [0.0, -1.2], epsilon = tolerance);
        for (r, count) in [(0.0, 1), (0.4, 2), (0.99, 2), (1.0, 3), (2.0, 4)] {
            assert_eq!(
                NeighborSearch::within(r).with_metric(Metric::Cosine).edges(x.clone(), y.clone())?.edges.len(),
                count
            );
        }
    }
    let rows = floats(vec![1.0, 0.0, -0.0, 0.0], [2, 2], DType::F32, &device);
    refuses(by_angle.graph(rows, SelfLoops::Exclude), "`x` is a zero vector in row 1");
    Ok(())
}

fn queries_may_ask_in_some_clouds(_: Target, device: &Device) -> Result<()> {
    let y =
        || (floats(vec![0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0], [8], DType::F32, device), [0, 0, 2, 2, 3, 3, 7, 9]);
    let x = |batch: [i32; 3]| (floats(vec![0.9, 0.1, 0.2], [3], DType::F32, device), batch);
    let search = NeighborSearch::nearest(2).in_some_clouds();
    assert_eq!(read(search.find(x([2, 2, 7]), y())?.index()), [3.0, 2.0, 2.0, 3.0, 6.0, -1.0]);
    let near = NeighborSearch::within(0.5).in_some_clouds().edges(x([0, 3, 9]), y())?;
    assert_eq!(pairs(&near.edges), [(1, 0), (4, 1), (7, 2)]);
    refuses(search.find(x([2, 2, 8]), y()), "cloud 8 has points in `x` but none in `y`");
    refuses(NeighborSearch::nearest(2).find(x([2, 2, 7]), y()), "cloud 0 has points in `y` but none in `x`");
    Ok(())
}

/// Small whole numbers have exact products and many ties. There are more queries and items than one tile holds.
fn the_top_k_by_inner_product_is_that_of_a_full_sort(_: Target, device: &Device) -> Result<()> {
    let (counts @ [queries, items], width, mut random) = ([200, 600], 5, Random::new(7));
    let values = counts.map(|count| random.multiples(count * width, 4, 1.0));
    let [x, y] = [0, 1].map(|at| floats(values[at].clone(), [counts[at], width], DType::F32, device));
    // The first query knows all items but three.
    let known =
        [[random.slots(3000, queries, 0), vec![0; items - 3]], [random.slots(3000, items, 0), (3..items).collect()]];
    let [from, to] = known.map(|parts| parts.concat());
    let edges = Edges::bipartite(ids(&from, device), ids(&to, device), queries, items)?;
    let known: HashSet<_> = from.into_iter().zip(to).collect();
    let sorted = |query: usize| {
        let score = |item: usize| {
            (0..width).map(|at| values[0][query * width + at] * values[1][item * width + at]).sum::<f64>()
        };
        let free = (0..items).filter(|&item| !known.contains(&(query, item)));
        let mut all: Vec<_> = free.map(|item| (item as f64, score(item) + 0.0)).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all.into_iter().chain(std::iter::repeat((-1.0, f64::NEG_INFINITY))).take(70).collect::<Vec<_>>()
    };
    let sorted: Vec<_> = (0..queries).map(sorted).collect();
    for k in [0, 1, 10, 70] {
        let top = top_k_by_inner_product(x.clone(), y.clone(), k, Some(&edges))?;
        assert!(
            (read(top.index), read(top.scores)) == sorted.iter().flat_map(|list| &list[..k]).copied().unzip(),
            "{k}"
        );
    }
    let one = |value| floats(vec![value], [1, 1], DType::F32, device);
    assert!(read(top_k_by_inner_product(one(0.0), one(-2.0), 1, None)?.scores)[0].is_sign_positive());
    refuses(top_k_by_inner_product(one(1.0), one(f64::NAN), 1, None), "NaN in row 0");
    refuses(top_k_by_inner_product(one(1e30), one(1e30), 1, None), "too large");
    refuses(top_k_by_inner_product(y, x.clone(), 1, Some(&edges)), "from the queries to the items");
    refuses(top_k_by_inner_product(x, one(1.0), 1, None), "as wide as `queries`");
    Ok(())
}
