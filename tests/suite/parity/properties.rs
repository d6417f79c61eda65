//! Seeded random cases against the plain reference.

use anyhow::{Result, anyhow};
use burn::tensor::Device;
use burn_scatter_tests::case::{Case, parse_dtype};
use burn_scatter_tests::reference::{Graph, Labelled, Scatter};
use burn_scatter_tests::{Outcome, Target, Variants, run_case};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseError, TestRng, TestRunner};

use crate::skips::has;
use crate::suite::variants;
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        scatter_any_layout,
        scatter_any_width,
        index_add,
        index_select,
        propagate,
        edge_dot,
        labels,
        statistics,
        sparse_accumulate
    );
}

const FLOATS: &[&str] = &["f16", "bf16", "f32", "f64"];
const VALUES: &[&str] = &["f16", "bf16", "f32", "f64", "i32", "i64"];
const REDUCTIONS: &[&str] = &["sum", "mean", "prod", "min", "max", "assign", "argmin", "argmax"];
const STATISTICS: &[&str] = &["softmax", "log_softmax", "logsumexp", "var", "std"];

/// On either side of every width at which a kernel changes its blocks or vectors.
const WIDTHS: &[usize] = &[0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 36, 63, 64, 65, 130];

pub fn hold<T: std::fmt::Debug>(
    target: Target,
    device: &Device,
    cases: u32,
    inputs: impl Strategy<Value = T>,
    case: impl Fn(T) -> Case,
) -> Result<()> {
    let config = Config { cases, max_shrink_iters: 64, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&inputs, |input| {
        // The case has drawn one dtype, and runs in that one's share of the variants.
        let mut case = case(input);
        let dtype = case.dtypes.remove(0);
        let kin = if FLOATS.contains(&&*dtype) { FLOATS } else { &VALUES[FLOATS.len()..] };
        case.dtypes = kin.iter().map(ToString::to_string).collect();
        let outcome = run_case(&case, &dtype, variants(target, Variants::Dealt), device);
        let outcome = outcome.map_err(|error| TestCaseError::fail(format!("{error:#}")))?;
        prop_assert_eq!(outcome, Outcome::Passed);
        Ok(())
    });
    outcome.map_err(|error| anyhow!("{error}"))
}

pub fn dtypes(names: &[&'static str], device: &Device) -> impl Strategy<Value = &'static str> + use<> {
    let present = names.iter().copied().filter(|name| parse_dtype(name).is_ok_and(|dtype| has(device, dtype)));
    select(present.collect::<Vec<_>>())
}

/// A source's shape, an index's shape and the dim.
type Layout = (Vec<usize>, Vec<usize>, usize);

fn any_layout() -> impl Strategy<Value = Layout> {
    let dims = proptest::collection::vec((prop_oneof![1 => Just(0), 15 => 1..7usize], any::<bool>()), 1..=5);
    (dims, any::<usize>(), any::<usize>()).prop_map(|(dims, dim, rank)| {
        let dim = dim % dims.len();
        let shape: Vec<_> = dims.iter().map(|&(len, _)| len).collect();
        let index = dims.iter().enumerate().map(|(at, &(len, spans))| if spans || at == dim { len } else { 1 });
        (shape, index.take(dim + 1 + rank % (dims.len() - dim)).collect(), dim)
    })
}

fn row_layout() -> impl Strategy<Value = Layout> {
    (1..3usize, 0..400usize, select(WIDTHS))
        .prop_map(|(planes, rows, width)| (vec![planes, rows, width], vec![rows], 1))
}

fn scatters(
    layouts: impl Strategy<Value = Layout>,
    reductions: &'static [&'static str],
    dtypes: impl Strategy<Value = &'static str>,
) -> impl Strategy<Value = Scatter> {
    (layouts, select(reductions), dtypes, 1..40usize, any::<Option<bool>>(), select(&[0, 90][..]), any::<u64>())
        .prop_map(|((shape, index_shape, dim), reduction, dtype, size, base, hub_percent, seed)| Scatter {
            reduction,
            dtype,
            shape,
            index_shape,
            dim,
            size,
            base,
            hub_percent,
            seed,
        })
}

fn graphs(device: &Device) -> impl Strategy<Value = Graph> + use<> {
    let features = (proptest::option::of(1..4usize), select(WIDTHS));
    (dtypes(FLOATS, device), [1..30usize, 1..30], 0..400usize, features, select(&[0, 90][..]), any::<u64>()).prop_map(
        |(dtype, nodes, edges, (heads, width), hub_percent, seed)| {
            let features = heads.into_iter().chain([width]).collect();
            Graph { dtype, nodes, edges, features, hub_percent, seed }
        },
    )
}

fn scatter_any_layout(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 128, scatters(any_layout(), REDUCTIONS, dtypes(VALUES, device)), |scatter| scatter.case())
}

fn scatter_any_width(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 96, scatters(row_layout(), REDUCTIONS, dtypes(VALUES, device)), |scatter| scatter.case())
}

fn index_add(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 24, scatters(row_layout(), &["index_add"], dtypes(VALUES, device)), |scatter| scatter.case())
}

fn index_select(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 24, scatters(row_layout(), &["sum"], dtypes(FLOATS, device)), |scatter| scatter.select_case())
}

fn propagate(target: Target, device: &Device) -> Result<()> {
    let inputs = (graphs(device), select(&["sum", "mean", "min", "max"][..]), 0..3usize);
    hold(target, device, 64, inputs, |(graph, reduction, rank)| {
        graph.propagate(reduction, rank.min(graph.features.len()))
    })
}

fn edge_dot(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 32, graphs(device), |graph| graph.edge_dot())
}

fn labels(target: Target, device: &Device) -> Result<()> {
    let ops = select(&["update_scalar_in_rows", "select_scalar_from_rows", "sparse_cross_entropy"][..]);
    let inputs = (ops, dtypes(FLOATS, device), [select(WIDTHS), select(WIDTHS)], any::<u64>());
    hold(target, device, 48, inputs, |(op, dtype, shape, seed)| Labelled { op, dtype, shape, seed }.case())
}

fn statistics(target: Target, device: &Device) -> Result<()> {
    let layouts = prop_oneof![any_layout(), row_layout()];
    hold(target, device, 64, scatters(layouts, STATISTICS, dtypes(FLOATS, device)), |scatter| scatter.statistic_case())
}

fn sparse_accumulate(target: Target, device: &Device) -> Result<()> {
    hold(target, device, 24, scatters(row_layout(), &["sum"], dtypes(FLOATS, device)), |scatter| scatter.sparse_case())
}
