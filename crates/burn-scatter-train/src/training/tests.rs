//! Sampled and shared gradients against those of the whole graph, and resumed runs against unbroken ones.

use std::cell::Cell;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use burn::tensor::Device;
use burn_scatter_data::{Database, Dataset, LabelKind, ReadOptions, Repeats, Tables};
use serde_json::Value;

use super::Settings;
use super::gradients::{HostGradients, Job, Part};
use crate::batches::Examples;
use crate::model::{Architecture, Network, Parameters, Start};
use crate::workers::{Inference, Workers, read_finite};
use crate::{Config, Data, Experiment, Extra, Interrupted, Model, Progress, Task, Team};

const TRAIN: [u32; 7] = [0, 2, 7, 8, 12, 13, 14];

/// Flex has one generator for all threads.
fn generator() -> MutexGuard<'static, ()> {
    static GENERATOR: Mutex<()> = Mutex::new(());
    GENERATOR.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn data(folder: &str, task: Task, model: Model) -> Data {
    if folder == "music" {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/gnn/tests/fixtures/music/music.toml");
        let mut database = Database::new(path, "tracks");
        database.format.label = Some("genre".into());
        return database.read(ReadOptions::default()).unwrap().into();
    }
    let (path, mut options) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/gnn/tests/fixtures").join(folder),
        ReadOptions::default(),
    );
    let kinds = [(Task::Classify, LabelKind::Classes), (Task::Regress, LabelKind::Numbers)];
    options.labels = kinds.into_iter().find(|it| it.0 == task).map(|it| it.1);
    options.edge_features = model.takes_edge_features();
    let mut tables = Tables::in_folder(&path);
    tables.format.repeats = Some(Repeats::Keep);
    let set = match folder {
        "log" | "timed log" => {
            let mut tables = Tables::new(None, path.with_file_name("log").join("edges.csv"));
            tables.format.time = (folder != "log").then(|| "day".into());
            (tables.format.edge_label, options.infers_kinds) = (options.labels.map(|_| "stars".into()), true);
            tables.read(options, None).unwrap().data
        }
        "shapes" => Dataset::read_tu(&path, options, None).unwrap().0,
        "karate" => burn_scatter_data::karate_club(),
        _ => tables.read(options, None).unwrap().data,
    };
    set.into()
}

fn config(model: Model, task: Task, fanout: Option<Vec<usize>>) -> Config {
    let is_batched = fanout.is_some();
    let small = Config { hidden: Some(4), dropout: Some(0.3), seed: 3, epochs: 4, patience: 4, ..Config::default() };
    Config { model: Some(model), task, fanout, batch_size: is_batched.then_some(5), ..small }
}

/// Scaled examples, and a network for them without dropout.
fn prepared(folder: &str, config: &Config) -> (Examples, Architecture, Network) {
    let mut data = data(folder, config.task, config.model());
    let split = data.splits(0, None).unwrap().remove(0);
    let examples = data.trial([true, false], (split, 0), config, &Device::flex()).unwrap().examples;
    let (architecture, device) = (Settings::new(config, &examples).architecture(&examples), Device::flex().autodiff());
    let network = Start::Seed(1).fill(Network::new(&architecture, (&examples.degrees, None), 0.0, &device), &device);
    (examples, architecture, network)
}

/// The nodes of [`TRAIN`], in two batches of different sizes.
fn parcels(examples: &Examples) -> Vec<Job> {
    let job = |batch| Job { parcel: examples.parcel(batch, &TRAIN).unwrap(), embeddings: Vec::new(), seed: 0 };
    examples.loader(&TRAIN, 4, 0).unwrap().epoch(0).map(job).collect()
}

fn flattened(gradients: HostGradients) -> Vec<f32> {
    let values = |part| if let Part::Gradient(values) = part { values } else { Vec::new() };
    gradients.parts.into_iter().flat_map(values).chain([gradients.loss]).collect()
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], case: impl std::fmt::Debug) {
    let largest = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-5 * largest;
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_close),
        "{case:?}: {actual:?} for {expected:?}"
    );
}

#[test]
fn with_all_neighbours_gradients_and_outputs_are_those_of_the_whole_graph() {
    let _generator = generator();
    let workers = Workers { device: &Device::flex(), team: None, report: &|_| () };
    // With weights or one edge feature; with repeated edges and several; and with sparse features.
    for (folder, layers, has_extras) in
        [("clubs", 2, false), ("shop", 3, false), ("karate", 2, false), ("shop", 2, true)]
    {
        for model in Model::ALL {
            let mut config = config(model, Task::Classify, None);
            config.extras = has_extras.then(|| vec![Extra::Degrees, Extra::Labels, Extra::Reverses]);
            (config.layers, config.hidden) = (Some(layers), Some(12));
            let (whole, ..) = prepared(folder, &config);
            let (sampled, architecture, network) =
                prepared(folder, &Config { fanout: Some(vec![Config::ALL; layers]), ..config });
            let mut batch = whole.batch(&TRAIN).unwrap();
            let expected = flattened(HostGradients::of_batch(&network, (&batch, &[]), 1.0, 0.0).unwrap());
            let replica = workers.replica(&network, architecture, 0.0).unwrap();
            let actual = flattened(HostGradients::of(parcels(&sampled), replica, 0.0, &workers).unwrap());
            assert!(expected.iter().filter(|&&value| value != 0.0).count() > 10, "{folder}, {model:?}");
            assert_close(&actual, &expected, (folder, model));

            let network = burn::module::Module::valid(&network);
            batch = whole.batch(&[0]).unwrap();
            let rows = network.rows(&batch.input(&[]).unwrap(), 0.0, true).unwrap();
            let (parameters, graph) = (&Parameters { network, table: None }, sampled.sampled().unwrap());
            let votes = sampled.votes.as_deref();
            let inferred =
                Inference { parameters, architecture, recent: None, graph, histories: None, sources: 0..0, votes }
                    .run(&workers)
                    .unwrap();
            for (actual, expected) in inferred.into_iter().zip([rows.embeddings.unwrap(), rows.outputs]) {
                assert_close(
                    &Arc::unwrap_or_clone(actual).into_dense(),
                    &read_finite(expected).unwrap(),
                    (folder, model),
                );
            }
        }
    }
}

/// The trainer's own tests do the same with servers.
#[test]
fn a_team_gives_the_gradients_of_one_device() {
    let _generator = generator();
    let members = ["a", "b"].map(|name| (name.into(), Device::flex()));
    let (device, team) = (&Device::flex(), Some(Team::new(members.into(), Duration::from_secs(300))));
    let both = [team, None].map(|team| Workers { device, team, report: &|_| panic!("a server is lost") });
    for model in [Model::Gcn, Model::Sage, Model::Gatv2, Model::Pna] {
        let (examples, architecture, network) = prepared("clubs", &config(model, Task::Classify, Some(vec![2, 2])));
        let [shared, alone] = both.each_ref().map(|workers| {
            let replica = workers.replica(&network, architecture, 0.0).unwrap();
            flattened(HostGradients::of(parcels(&examples), replica, 0.0, workers).unwrap())
        });
        assert_close(&shared, &alone, model);
    }
}

#[test]
fn a_team_steps_a_table_of_embeddings_and_a_database_as_one_device_does() {
    let _generator = generator();
    let cases =
        [("log", Task::Link, None), ("log", Task::Regress, Some(vec![3])), ("music", Task::Classify, Some(vec![2, 2]))];
    for (folder, task, fanout) in cases {
        let model = if folder == "music" { Model::Sage } else { Model::Gcn };
        let config = Config { dropout: Some(0.0), batch_size: Some(16), ..config(model, task, fanout) };
        let [shared, alone] = [Some(Team::new(vec![("a".into(), Device::flex())], Duration::from_secs(300))), None]
            .map(|team| {
                let experiment = Experiment::new(data(folder, task, model), config.clone()).unwrap();
                let fitted = team
                    .into_iter()
                    .try_fold(experiment, Experiment::with_team)
                    .unwrap()
                    .run(&Device::flex(), &drop)
                    .unwrap();
                Vec::from_iter(fitted.runs[0].history.curve.iter().map(|epoch| epoch.loss as f32))
            });
        assert!(alone[3] < alone[0], "{alone:?}");
        assert_close(&shared, &alone, task);
    }
}

/// All but the times, the weights, and how many processes it took if each is stopped after `stride` events.
fn outcome(folder: &str, config: &Config, stride: usize) -> (Value, Vec<u8>, usize) {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("checkpoint");
    for processes in 1.. {
        let (flag, events, data) = (
            Arc::<AtomicBool>::default(),
            Cell::new(0),
            data(folder, config.task, config.model.unwrap_or(Model::Gine)),
        );
        let experiment = Experiment::new(data, config.clone()).unwrap().with_checkpoint(&path, flag.clone()).unwrap();
        let report = &|event| {
            events.set(events.get() + usize::from(matches!(event, Progress::Batch(..) | Progress::Epoch(_))));
            flag.store(events.get() >= stride, Ordering::Relaxed);
        };
        match experiment.run(&Device::flex(), report) {
            Ok(mut fitted) => {
                fitted.runs.iter_mut().for_each(|run| run.history.step_ms.clear());
                return (
                    serde_json::json!([fitted.runs, fitted.kept, *fitted.model.description]),
                    fitted.model.weights,
                    processes,
                );
            }
            Err(error) => assert!(error.is::<Interrupted>(), "{error:#}"),
        }
    }
    unreachable!()
}

#[test]
fn a_resumed_experiment_has_the_bits_of_an_unbroken_one() {
    let _generator = generator();
    let twice = |model, task, fanout| Config { runs: 2, ..config(model, task, fanout) };
    let mut cases = vec![
        ("shapes", Config { folds: Some(2), batch_size: Some(5), ..config(Model::Gin, Task::Classify, None) }),
        ("shapes", Config { batch_size: Some(5), ..twice(Model::Pna, Task::Regress, None) }),
        ("clubs", twice(Model::Gat, Task::Link, None)),
        ("clubs", twice(Model::Sage, Task::Classify, Some(vec![1, 2]))),
        ("clubs", config(Model::Gine, Task::Link, Some(vec![2]))),
        ("shop", Config { model: None, ..twice(Model::Gine, Task::Classify, None) }),
        ("shop", Config { model: None, ..twice(Model::Gine, Task::Classify, Some(vec![2])) }),
        ("log", config(Model::Gcn, Task::Link, Some(vec![Config::ALL]))),
        ("log", Config { runs: 3, ..config(Model::Gcn, Task::Regress, None) }),
        ("timed log", Config { batch_size: Some(40), ..config(Model::Sage, Task::Classify, Some(vec![3])) }),
        (
            "music",
            Config {
                model: None,
                epochs: 2,
                batch_size: Some(32),
                ..twice(Model::Sage, Task::Classify, Some(vec![2, 2]))
            },
        ),
    ];
    cases.extend(Model::ALL.map(|model| ("clubs", twice(model, Task::Classify, None))));
    for (folder, config) in cases {
        let (unbroken, resumed) = (outcome(folder, &config, usize::MAX), outcome(folder, &config, 3));
        let case = (folder, config.task, config.model());
        assert!(unbroken.2 == 1 && resumed.2 > 5, "{case:?}");
        assert_eq!(unbroken.0, resumed.0, "{case:?}");
        assert!(unbroken.1 == resumed.1, "{case:?}");
    }
}
