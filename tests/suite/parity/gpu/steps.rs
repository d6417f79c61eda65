//! What a training step on a fresh batch costs on a GPU. It reads nothing back, and has a handful of uploads.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use burn::module::{Module, ModuleDisplay};
use burn::tensor::{Device, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_data::{Database, Dataset, EdgeSet, LabelKind, NodeSet, ReadOptions, Tables, karate_club};
use burn_scatter_gnn::*;
use burn_scatter_sample::{Loader, Sampler};
use burn_scatter_tests::reference::Random;
use burn_scatter_train::internal::Start;
use burn_scatter_train::{Config, Data, Encoding, Experiment, Mark, Model, Progress, Task};

use super::counts::{Counter, Counts, count, gpu};
use crate::Suite;
use crate::support::{ids, lock_generators, read};

const FIXTURES: &str = "../../examples/gnn/tests/fixtures";

const KINDS: [(&str, usize); 3] = [("user", 60), ("item", 40), ("shop", 9)];
const RELATIONS: [[&str; 3]; 5] = [
    ["user", "knows", "user"],
    ["user", "buys", "item"],
    ["item", "sold_to", "user"],
    ["shop", "sells", "item"],
    ["item", "is_in", "shop"],
];
/// Burn copies a slice whose ends are not aligned. Rows of 256 bytes are aligned on every adapter.
const WIDTH: usize = 64;

/// The launches and the uploads of a step.
type Cost = [usize; 2];

/// Each model on a sample of nodes, and on a batch of graphs.
const TRAINED: [(Model, Cost, Cost); 8] = [
    (Model::Gcn, [59, 5], [127, 3]),
    (Model::Sage, [72, 7], [114, 3]),
    (Model::Gat, [103, 6], [150, 4]),
    (Model::Gin, [89, 5], [191, 3]),
    (Model::Gatv2, [200, 4], [331, 4]),
    (Model::Transformer, [214, 5], [348, 3]),
    (Model::Gine, [192, 5], [299, 3]),
    (Model::Pna, [423, 5], [773, 3]),
];

pub fn add(suite: &mut Suite) {
    let sampled = || Config { fanout: Some(vec![3, 3]), layers: Some(2), batch_size: Some(8), ..Config::default() };
    for (model, of_nodes, of_graphs) in TRAINED {
        let (name, model) = (format!("{model:?}").to_lowercase(), Some(model));
        suite.test(format!("steps::{name}_on_sampled_nodes"), move |_, _| {
            check_trainer(karate_club().into(), Config { model, ..sampled() }, of_nodes)
        });
        suite.test(format!("steps::{name}_on_graphs"), move |_, _| {
            let mut options = ReadOptions::default();
            options.labels = Some(LabelKind::Classes);
            let data = Dataset::read_tu(&Path::new(FIXTURES).join("shapes"), options, None)?.0;
            check_trainer(data.into(), Config { model, ..Config::default() }, of_graphs)
        });
    }
    suite.test("steps::sampled_links", move |_, _| {
        check_trainer(karate_club().into(), Config { model: Some(Model::Sage), task: Task::Link, ..sampled() }, [91, 5])
    });
    suite.test("steps::recommendations", |_, _| {
        let mut tables = Tables::new(None, Path::new(FIXTURES).join("log/edges.csv"));
        (tables.format.kinds, tables.format.time) = (Some(["user", "film"].map(String::from)), Some("day".into()));
        let config = Config { model: Some(Model::Sage), task: Task::Link, ..Config::default() };
        let read = tables.read(ReadOptions::default(), None)?;
        let encoding = Encoding::Tables(read.encoding, tables.format);
        check_trainer(Data { encoding, ..read.data.into() }, config, [165, 9])
    });
    suite.test("steps::a_database", |_, _| {
        let mut database = Database::new(Path::new(FIXTURES).join("music/music.toml"), "tracks");
        database.format.label = Some("genre".into());
        check_trainer(database.read(ReadOptions::default())?.into(), Config::for_database(), [801, 7])
    });

    fn hetero<C: Conv + Module + ModuleDisplay + 'static>(make: fn(&Device) -> C) -> impl Fn(&Device) -> Layer {
        move |on| {
            let layer = Start::Formula.fill(HeteroConv::new(RELATIONS.map(|relation| (relation, make(on)))), on);
            Box::new(move |x, edges| layer.forward(x, edges))
        }
    }
    suite.test("steps::typed_sage", |_, _| {
        check_typed(hetero(|on| SageConvConfig::new(WIDTH, WIDTH).init(on)), [127, 5])
    });
    suite.test("steps::typed_gcn", |_, _| check_typed(hetero(|on| GcnConvConfig::new(WIDTH, WIDTH).init(on)), [87, 7]));
    suite
        .test("steps::typed_gat", |_, _| check_typed(hetero(|on| GatConvConfig::new(WIDTH, WIDTH).init(on)), [235, 6]));
    suite.test("steps::hgt", |_, _| {
        let hgt = |on: &Device| -> Layer {
            let config = HgtConvConfig::for_graph(&shop().unwrap(), WIDTH / 2).with_heads(2);
            let layer = Start::Formula.fill(config.init(on), on);
            Box::new(move |x, edges| layer.forward(x, edges))
        };
        check_typed(hgt, [471, 7])
    });
}

#[track_caller]
fn check(counts: Counts, [launches, uploads]: Cost) {
    counts.assert_within(launches, 0);
    assert!(counts.uploads <= uploads, "{} uploads, and not {uploads}", counts.uploads);
}

/// A rehearsal is the trainer's own steps, but for reading the loss.
fn check_trainer(data: Data, config: Config, cost: Cost) -> Result<()> {
    let (_turn, counter, last) = (lock_generators(), RefCell::new(None), RefCell::new(None));
    let report = |progress| match progress {
        Progress::Mark(Mark::BeginStep) => *counter.borrow_mut() = Some(Counter::start().unwrap()),
        Progress::Mark(Mark::EndStep) => *last.borrow_mut() = counter.take().map(|counter| counter.end().unwrap()),
        _ => {}
    };
    for _ in 0..2 {
        Experiment::new(data.clone(), config.clone())?.rehearse(&gpu()?, &report)?;
    }
    check(last.take().context("no step was taken")?, cost);
    Ok(())
}

type Rows = BTreeMap<String, Tensor<2>>;
type Layer = Box<dyn Fn(&BTreeMap<String, Features>, &EdgeSets) -> burn_scatter::Result<Rows>>;

fn shop() -> Result<Graph> {
    let mut random = Random::new(1);
    let mut nodes = Vec::new();
    for (kind, count) in KINDS {
        let values = random.multiples(count * WIDTH, 16, 0.0625).into_iter().map(|value| value as f32);
        nodes.push(NodeSet::new(kind, count).with_features(Table::dense(values.collect(), WIDTH)?)?);
    }
    let edges = RELATIONS.map(|[from, name, to]| {
        let [from, to] = [from, to].map(|kind| nodes.iter().find(|set| set.name() == kind).unwrap());
        let [senders, receivers]: [Vec<_>; 2] =
            [from, to].map(|set| random.slots(300, set.count(), 0).into_iter().map(|node| node as u32).collect());
        EdgeSet::new(name, (from, senders), (to, &receivers))
    });
    Ok(Graph::from_sets(nodes, edges.into_iter().collect::<Result<_, _>>()?)?)
}

/// Two layers and their backward pass, which must give the loss that Flex does.
fn check_typed(layer: impl Fn(&Device) -> Layer, cost: Cost) -> Result<()> {
    let loader = Loader::nodes_of(Sampler::new(shop()?, &[3, 3]), "user", (0..8).collect())?;
    let step = |layer: &Layer, device: &Device| {
        let SampledGraph { features, layers, seeds, .. } =
            SampledGraph::new(loader.batch(0, 0).context("no batch")?, device)?;
        let hidden = layer(&features, &layers[0])?.into_iter().map(|(kind, rows)| (kind, rows.into())).collect();
        let logits = seeds.select(layer(&hidden, &layers[1])?["user"].clone(), 0)?;
        let loss = sparse_cross_entropy(logits, ids(&[0, 1, 2, 3, 0, 1, 2, 3], device))?;
        Ok((loss.backward(), loss))
    };
    let (device, flex) = (gpu()?.autodiff(), Device::flex().autodiff());
    let on_gpu = layer(&device);
    count(|| step(&on_gpu, &device))?;
    let ((_, loss), counts) = count(|| step(&on_gpu, &device))?;
    check(counts, cost);
    approx::assert_relative_eq!(read(loss)[0], read(step(&layer(&flex), &flex)?.1)[0], max_relative = 1e-5);
    Ok(())
}
