//! Samples of typed graphs against the whole graph, and against graphs with another future.

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use burn_scatter_gnn::*;
use burn_scatter_sample::{Loader, Sampler, TypedBatch};

use crate::{assert_close, device, for_each_layer};

const KINDS: [(&str, u32); 3] = [("user", 12), ("item", 9), ("shop", 3)];
const RELATIONS: [[&str; 3]; 5] = [
    ["user", "knows", "user"],
    ["user", "buys", "item"],
    ["item", "sold_to", "user"],
    ["shop", "sells", "item"],
    ["item", "is_in", "shop"],
];
/// Times are below this.
const SPAN: u32 = 100;

fn hash(seed: u32, parts: [u32; 3]) -> u32 {
    let mix = |key: u64, part: u32| ((key ^ key >> 29) ^ u64::from(part)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (parts.into_iter().chain([0, 0]).fold(u64::from(seed) + 1, mix) >> 40) as u32
}

/// A random graph. From the time `now` on it is the one of the seed `future`, or has nothing if there is none.
fn log(seed: u32, now: u32, future: Option<u32>) -> Graph {
    let seed_at = |time: u32| if time < now { Some(seed) } else { future };
    let rows = |seeds: Vec<u32>, set| {
        let value = |(&seed, at): (&u32, u32)| [0, 1].map(|column| hash(seed, [set, at, column]) as f32 / 8e6 - 1.0);
        Table::dense(seeds.iter().zip(0..).flat_map(value).collect(), 2).unwrap()
    };
    // The items are born in turn, and the other nodes have no times.
    let birth = |kind, node: u32| if kind == "item" { node * 10 } else { 0 };
    let nodes = KINDS.map(|(kind, count)| {
        let seeds: Vec<_> = (0..count).map_while(|node| seed_at(birth(kind, node))).collect();
        let (set, births) =
            (NodeSet::new(kind, seeds.len()), (0..seeds.len() as u32).map(|node| birth(kind, node).into()));
        let set = set.with_features(rows(seeds, count)).unwrap();
        if kind == "item" { set.with_times(&Vec::from_iter(births)).unwrap() } else { set }
    });
    let edges = (100..).zip(RELATIONS).map(|(set, [from, name, to])| {
        let [from, to] = [from, to].map(|kind| KINDS.iter().position(|it| it.0 == kind).unwrap());
        let edge = |time: u32| {
            let seed = seed_at(time)?;
            let [a, b] = [(from, 2), (to, 3)].map(|(kind, part)| hash(seed, [set, time, part]) % KINDS[kind].1);
            let is_born = birth(KINDS[from].0, a).max(birth(KINDS[to].0, b)) <= time;
            (is_born && hash(seed, [set, time, 4]).is_multiple_of(2)).then_some((a, b, i64::from(time), seed))
        };
        let (senders, receivers, times, seeds): (_, Vec<_>, Vec<_>, _) = (0..SPAN).filter_map(edge).collect();
        let edges = EdgeSet::new(name, (&nodes[from], senders), (&nodes[to], &receivers)).unwrap();
        let weights = times.iter().map(|time| (time % 3 + 1) as f32).collect();
        edges.with_times(&times).unwrap().with_weights(weights).unwrap().with_features(rows(seeds, set)).unwrap()
    });
    let edges = edges.collect();
    Graph::from_sets(nodes.into(), edges).unwrap()
}

type Rows = BTreeMap<String, Tensor<2>>;
type Layer = Box<dyn Fn(&BTreeMap<String, Features>, &EdgeSets) -> burn_scatter::Result<Rows>>;

fn hetero<C: Conv + 'static>(make: impl Fn() -> C) -> HeteroConv<C> {
    HeteroConv::new(RELATIONS.map(|relation| (relation, make())))
}

/// Each keeps the width of 2.
fn layers() -> Vec<Layer> {
    let on = &Device::flex();
    let hgt = HgtConvConfig::for_graph(&log(0, SPAN, None), 1).with_heads(2).init(on);
    let (gcn, gat) = (|| GcnConvConfig::new(2, 2).init(on), || GatConvConfig::new(2, 2).with_d_edge(Some(2)).init(on));
    let any = |make: &dyn Fn() -> AnyConv| hetero(make);
    let pna = any(&|| PnaConvConfig::new(2, 2, vec![1, 1, 1]).init(on).into());
    let convs = [any(&|| gcn().into()), any(&|| gat().into()), pna];
    let bare = [any(&|| gcn().into()), any(&|| gat().into())].map(HeteroConv::without_self_loops);
    let convs =
        convs.into_iter().chain(bare).map(|layer| Box::new(move |x: &_, edges: &_| layer.forward(x, edges)) as Layer);
    convs.chain([Box::new(move |x: &_, edges: &_| hgt.forward(x, edges)) as Layer]).collect()
}

fn stack<'a>(layer: &Layer, features: &BTreeMap<String, Features>, edges: impl Iterator<Item = &'a EdgeSets>) -> Rows {
    let next = |x, edges| layer(&x, edges).unwrap().into_iter().map(|(kind, rows)| (kind, rows.into())).collect();
    edges.fold(features.clone(), next).into_iter().map(|(kind, rows)| (kind, rows.into_dense().unwrap())).collect()
}

fn on_sample(layer: &Layer, batch: TypedBatch) -> (Rows, SampledGraph) {
    let batch = SampledGraph::new(batch, &Device::flex()).unwrap();
    (stack(layer, &batch.features, batch.layers.iter()), batch)
}

#[test]
fn with_all_neighbours_samples_and_sweeps_give_the_rows_of_the_whole_graph() {
    let (graph, on) = (Arc::new(log(1, SPAN, None)), &Device::flex());
    let whole = DeviceGraph::new(Graph::clone(&graph), on).unwrap();
    for layer in layers() {
        let expected = stack(&layer, whole.node_sets(), [whole.edge_sets(); 2].into_iter());
        let loader = Loader::nodes_of(Sampler::new(graph.clone(), &[Sampler::ALL; 2]), "shop", vec![2, 0, 2]).unwrap();
        let (rows, batch) = on_sample(&layer, loader.batch(0, 0).unwrap());
        let chosen = expected["shop"].clone().select(0, Tensor::from_data([2, 0, 2], on));
        assert_close(batch.seeds.select(rows["shop"].clone(), 0).unwrap(), chosen, 1e-5);

        let sampler = Sampler::new(graph.clone(), &[Sampler::ALL]);
        let sweep =
            |tables| infer_typed_layer(&sampler, &tables, 40, on, |it| layer(&it.features, &it.layers[0])).unwrap();
        let tables = sweep(sweep(BTreeMap::new()));
        assert!(tables.keys().eq(expected.keys()));
        for (table, expected) in tables.into_values().zip(expected.into_values()) {
            assert_close(Features::from_table(Table::clone(&table), on).unwrap().into_dense().unwrap(), expected, 1e-5);
        }
    }
}

#[test]
fn every_layer_takes_the_relations_that_a_sample_leaves_empty() {
    fn check<C: Conv + Module + 'static>(make: impl Fn() -> C) {
        let loader = Loader::nodes_of(Sampler::new(log(1, SPAN, None), &[3]), "shop", vec![1]).unwrap();
        let batch = SampledGraph::new(loader.batch(0, 0).unwrap(), &device()).unwrap();
        match hetero(make).forward(&batch.features, &batch.layers[0]) {
            Ok(rows) => assert_eq!(Vec::from_iter(rows.values().map(|rows| rows.dims()[0])), [0, 1, 0]),
            Err(error) => {
                assert!(error.to_string().starts_with("RgcnConv::convolve: `edges` is a list without"), "{error}")
            }
        }
    }
    for_each_layer!(check);
}

/// The rows of both ends of a pair and of its negatives.
fn prediction(layer: &Layer, graph: Graph, (case, now): (u32, u32)) -> Vec<u32> {
    let sampler = Sampler::new(graph, &[3, 2]).with_fanouts("knows", &[1, 2]).unwrap();
    let sampler = match case % 3 {
        0 => sampler,
        1 => sampler.most_recent().unwrap(),
        _ => sampler.by_weight().unwrap(),
    };
    let loader =
        Loader::edges_of(sampler, "buys", vec![[case % 12, case % 3]], 2).unwrap().with_times(&[now.into()]).unwrap();
    let (rows, batch) = on_sample(layer, loader.with_seed(case.into()).batch(0, 0).unwrap());
    let ends = [batch.seeds.select(rows["user"].clone(), 0), batch.receivers.select(rows["item"].clone(), 0)];
    Tensor::cat(ends.map(Result::unwrap).into(), 0)
        .try_into_vec_as::<f32>()
        .unwrap()
        .into_iter()
        .map(f32::to_bits)
        .collect()
}

#[test]
fn changing_or_deleting_all_that_is_later_leaves_a_predictions_bits_alone() {
    for (case, layer) in (0..18).zip(layers().iter().cycle()) {
        let (case, now) = (case + case / 6, 45 + hash(case, [0; 3]) % 40);
        let predict = |graph| prediction(layer, graph, (case, now));
        // An edge of the example's own time is not seen, and only keeps its pair from being a negative.
        let expected = predict(log(case, SPAN, None));
        assert_eq!(predict(log(case, now + 1, None)), expected, "case {case}");
        assert_eq!(predict(log(case, now + 1, Some(case + 100))), expected, "case {case}");
        assert_ne!(predict(log(case, now - 30, Some(case + 100))), expected, "case {case}");
    }
}
