//! The library as another program uses it.

use std::sync::{Mutex, MutexGuard};

use burn::tensor::Device;
use burn_scatter_data::{Dataset, EdgeSet, Graph, Labels, NodeSet, Split, Table, TableEncoding, karate_club};
use burn_scatter_train::internal::{Examples, Settings, Start, Trainer};
use burn_scatter_train::*;

/// Flex has one generator for all threads.
fn generator() -> MutexGuard<'static, ()> {
    static GENERATOR: Mutex<()> = Mutex::new(());
    GENERATOR.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, expected: &str) {
    let message = outcome.err().expect(expected).to_string();
    assert!(message.contains(expected), "{message}");
}

/// A ring with an edge each way, whose nodes have the features `sizes`.
fn ring(sizes: &[f32]) -> Graph {
    let count = sizes.len() as u32;
    let both_ways = |node| [(node, (node + 1) % count), ((node + 1) % count, node)];
    let (senders, receivers): (_, Vec<_>) = (0..count).flat_map(both_ways).unzip();
    Graph::new(senders, &receivers, sizes.len()).unwrap().with_features(Table::dense(sizes.into(), 1).unwrap()).unwrap()
}

/// Twenty nodes near 1,000 and then twenty near 2,000.
fn sizes() -> Vec<f32> {
    (0..40).map(|node| (1000 + node / 20 * 1000 + node) as f32).collect()
}

fn labelled(labels: Labels) -> Dataset {
    let mut data = Dataset::from(ring(&sizes()));
    data.labels = labels;
    data
}

fn halves() -> Dataset {
    let classes = (0..40).map(|node| Some(node / 20)).collect();
    labelled(Labels::Classes { names: vec!["small".into(), "large".into()], classes })
}

fn trained(data: Dataset, config: Config) -> (Fitted, Predictor) {
    let _generator = generator();
    let fitted = fit(data, &Config { model: Some(Model::Sage), epochs: 60, ..config }, &Device::flex()).unwrap();
    let predictor = Predictor::new(&fitted.model, &Device::flex()).unwrap();
    (fitted, predictor)
}

#[test]
fn a_saved_model_scales_a_new_graph_as_in_training_on_any_thread() {
    let ((fitted, kept), folder) = (trained(halves(), Config::default()), tempfile::tempdir().unwrap());
    fitted.model.save(folder.path().join("model")).unwrap();
    let loaded = Predictor::load(folder.path().join("model"), &Device::flex()).unwrap();
    std::thread::scope(|scope| {
        for (size, class) in [(1010.0, "small"), (2030.0, "large")] {
            let (loaded, kept) = (&loaded, &kept);
            scope.spawn(move || {
                let [loaded, kept] = [loaded, kept].map(|it| it.predict(ring(&[size; 3])).unwrap());
                assert_eq!((loaded.class(2), loaded.probabilities(2)), (Some(class), kept.probabilities(2)));
                assert_eq!((loaded.class(3), loaded.value(0), loaded.embedding(0)), (None, None, None));
            });
        }
    });
}

#[test]
fn dense_features_may_have_the_names_of_columns() {
    let encoding = Encoding::Tables(TableEncoding::of_numbers(vec!["size".into()]), Default::default());
    let (data, _generator) = (Data { encoding: encoding.clone(), ..halves().into() }, generator());
    let fitted = fit(data, &Config { epochs: 2, ..Config::default() }, &Device::flex()).unwrap();
    assert_eq!(*fitted.model.encoding(), encoding);
}

#[test]
fn numbers_come_in_the_units_of_the_labels() {
    let data = labelled(Labels::Numbers(sizes().into_iter().map(|size| Some(size * 3.0)).collect()));
    let (_, predictor) = trained(data, Config { task: Task::Regress, ..Config::default() });
    let query = predictor.query(ring(&[2030.0; 3])).unwrap().with_embeddings();
    let predictions = predictor.answer(query, &|| ()).unwrap();
    assert!((predictions.value(0).unwrap() - 6090.0).abs() < 300.0, "{predictions:?}");
    assert_eq!((predictions.class(0), predictions.embedding(2).unwrap().len()), (None, 64));
    assert_refused(predictions.pairs(&[[0, 1]]), "does not predict links");
}

#[test]
fn the_top_links_are_the_best_pairs_that_are_no_edges() {
    let (_, predictor) = trained(karate_club(), Config { task: Task::Link, ..Config::default() });
    let (graph, mut top) = (karate_club().graph, Vec::new());
    let predictions = predictor.predict(graph.clone()).unwrap();
    predictions.top(1, |links| top.extend(links)).unwrap();
    let others = (0..34).filter(|node| *node != 5 && !graph.edges().neighbors(5).contains(node));
    let scored = predictions.pairs(&Vec::from_iter(others.map(|node| [5, node]))).unwrap();
    let best = scored.into_iter().map(|link| link.score).fold(f32::MIN, f32::max);
    assert!(top.len() == 34 && (top[5].score - best).abs() < 1e-4, "{:?} and {best}", top[5]);
}

#[test]
fn a_graph_that_is_not_like_those_of_training_is_refused() {
    let ((_, predictor), (other, _)) = (trained(halves(), Config::default()), trained(halves(), Config::default()));
    let one_way = Graph::new(vec![0], &[1], 2).unwrap().with_features(Table::dense(vec![1.0; 2], 1).unwrap());
    assert_refused(predictor.predict(one_way.unwrap()), "each edge must be listed as often as its reverse");
    assert_refused(predictor.predict(karate_club()), "the nodes have 34 features, but the model expects 1");
    assert_refused(predictor.predict(Graph::default()), "no nodes");
    assert_refused(predictor.predict(ring(&[f32::NAN; 3])), "some node has a feature that is NaN or infinite");
    assert_refused(predictor.answer(Query::new(&other.model, ring(&[1.0; 3])).unwrap(), &|| ()), "another model");
    assert_eq!(predictor.predict(labelled(Labels::Numbers(vec![None]))).unwrap().count(), 40);
    let weighted = predictor.predict(ring(&[1.0; 3]).with_weights(vec![2.0; 6]).unwrap()).unwrap();
    assert!(weighted.warnings[0].contains("weights are ignored"));
}

#[test]
fn data_that_does_not_hang_together_is_refused() {
    let changed = |change: &dyn Fn(&mut Dataset)| {
        let mut data = halves();
        change(&mut data);
        Experiment::new(data, Config::default())
    };
    let classes = |classes| Labels::Classes { names: vec!["a".into(), "b".into()], classes };
    assert_refused(changed(&|data| data.labels = Labels::None), "needs classes as labels");
    assert_refused(changed(&|data| data.labels = classes(vec![Some(0); 39])), "39 labels for 40 nodes");
    assert_refused(changed(&|data| data.labels = classes(vec![Some(2); 40])), "out of range for 2 classes");
    assert_refused(changed(&|data| data.node_offsets = Some(vec![0, 41])), "must ascend from 0");
    assert_refused(
        changed(&|data| data.node_offsets = Some(vec![0, 20, 40])),
        "graph 0 has an edge from a node of another graph",
    );
    let bare = Graph::new(vec![], &[], 40).unwrap();
    assert_refused(changed(&|data| (data.graph, data.node_offsets) = (bare.clone(), Some(vec![0, 40]))), "no features");
    let numbers = labelled(Labels::Numbers((0..40).map(|node| Some(1.0 / node as f32)).collect()));
    assert_refused(
        Experiment::new(numbers, Config { task: Task::Regress, ..Config::default() }),
        "label is not finite",
    );
    let mut one_way = Data::from(halves());
    one_way.set.graph = one_way.set.graph.select_edges(&[0]).unwrap();
    assert_refused(Experiment::new(one_way, Config::default()), "declared undirected");
    assert_refused(changed(&|_| ()).unwrap().with_team(Team::new(Vec::new(), Default::default())), "no servers");
    let mut split = Split::default();
    (split.train, split.test) = (vec![0, 39], vec![39]);
    assert_refused(changed(&|data| data.splits = vec![split.clone()]), "a split contains node 39");
    let [users, items] = ["user", "item"].map(|name| NodeSet::new(name, 1));
    let bought = EdgeSet::new("bought", (&users, vec![0]), (&items, &[0])).unwrap();
    let typed = Graph::from_sets(vec![users, items], vec![bought.reversed("sold_to"), bought]).unwrap();
    assert_refused(changed(&|data| data.graph = typed.clone()), "has 2 node sets and 2 edge sets");
    let timed = changed(&|data| data.graph = data.graph.clone().with_times(&[0; 80]).unwrap()).unwrap();
    assert!(timed.warnings()[0].contains("times are ignored"));
}

#[test]
fn a_config_reads_from_json_and_is_checked() {
    let read = |json| serde_json::from_str::<Config>(json);
    assert_eq!(read(r#"{"model": "gatv2"}"#).unwrap(), Config { model: Some(Model::Gatv2), ..Config::default() });
    assert!(read(r#"{"epoch": 3}"#).unwrap_err().to_string().contains("unknown field `epoch`"));
    for (json, expected) in [
        (r#"{"runs": 0}"#, "`runs` cannot be 0"),
        (r#"{"fanout": [2, 0]}"#, "`fanout` cannot be 0"),
        (r#"{"fanout": []}"#, "`fanout` has 0 numbers"),
        (r#"{"hidden": 8193}"#, "`hidden` is 8193; expected at most 8192"),
        (r#"{"dropout": 1}"#, "`dropout` is 1"),
        (r#"{"learning_rate": 0}"#, "`learning_rate` is 0"),
        (r#"{"folds": 2}"#, "`folds` is for a collection"),
        (r#"{"folds": 1}"#, "`folds` is 1; expected at least 2"),
        (r#"{"task": "regress"}"#, "needs numbers as labels"),
    ] {
        assert_refused(Experiment::new(halves(), read(json).unwrap()), expected);
    }
}

/// Without dropout, and from weights that follow a formula.
fn losses(data: Dataset, seed: u64) -> Result<Vec<f32>> {
    let (_generator, config) = (generator(), Config { dropout: Some(0.0), ..Config::default() });
    Device::flex().seed(seed);
    let examples = Examples::new(data, None, &Device::flex())?;
    let mut trainer = Trainer::new(&examples, &Settings::new(&config, &examples), Start::Formula)?;
    (0..10).map(|_| trainer.step(&examples.batch(&[0, 33])?)).collect()
}

#[test]
fn the_loss_falls_and_without_dropout_ignores_the_seed() {
    let first = losses(karate_club(), 1).unwrap();
    assert!(first.is_sorted_by(|earlier, later| earlier > later), "{first:?}");
    assert_eq!(first, losses(karate_club(), 2).unwrap());
}

#[test]
fn a_loss_that_is_not_finite_is_an_error() {
    let mut data = halves();
    data.graph = ring(&[f32::NAN; 40]);
    assert_refused(losses(data, 0), "training diverged: the loss is NaN in step 1");
}

#[test]
fn a_graph_without_features_knows_its_nodes_by_position() {
    let mut club = karate_club();
    let bare = Graph::new(club.graph.edges().senders(), &club.graph.edges().receivers(), 34).unwrap();
    club.graph = bare.clone();
    let (_, predictor) = trained(club, Config::default());
    let predictions = predictor.predict(bare).unwrap();
    assert_eq!([predictions.class(0), predictions.class(33)], [Some("0"), Some("1")]);
    let warnings = predictor.predict(Graph::new(vec![], &[], 35).unwrap()).unwrap().warnings;
    assert!(warnings[0].contains("only by position and was trained on 34 nodes"), "{warnings:?}");
}

#[test]
fn features_from_another_origin_are_moved_to_that_of_training() {
    let from = |origin: f64| {
        let mut data = halves();
        let values = Table::dense((0..40).map(|node| (1.7e9 + f64::from(node) - origin) as f32).collect(), 1).unwrap();
        (data.graph, data.origins[0]) = (data.graph.with_features(values).unwrap(), vec![origin]);
        data
    };
    let (_, predictor) = trained(from(1.7e9), Config::default());
    let [same, other] = [1.7e9, 1.7e9 + 25.0].map(|origin| predictor.predict(from(origin)).unwrap().probabilities(30));
    assert_eq!(same, other);
}
