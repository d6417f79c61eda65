use std::cell::Cell;
use std::num::NonZeroUsize;

use burn::tensor::Device;
use burn_scatter_data::{Dataset, Direction, LabelKind, ReadOptions, Tables};
use clap::ValueEnum;

use super::*;
use crate::model::{Model, Task};
use crate::saved::Encoding;
use crate::train::{Choices, Experiment};

fn data(folder: &str, task: Task, model: Model) -> Data {
    let (path, mut options) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(folder), ReadOptions::default());
    options.labels = [(Task::Classify, LabelKind::Classes), (Task::Regress, LabelKind::Numbers)]
        .into_iter()
        .find(|it| it.0 == task)
        .map(|it| it.1);
    options.edge_features = model.takes_edge_features();
    let set = match folder {
        "shapes" => Dataset::read_tu(&path, options, None).unwrap().0,
        _ => Tables::in_folder(&path).read(options, None).unwrap().data,
    };
    Data { set, encoding: Encoding::Npz, task, direction: Direction::Undirected }
}

/// All but the times, and the number of processes that it took if each is stopped after `stride` epochs.
fn outcome(plan: Plan, data: &Data, stride: usize) -> (Value, Vec<u8>, usize) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    for processes in 1.. {
        let (flag, epochs) = (Arc::<AtomicBool>::default(), Cell::new(0));
        let checkpoint =
            Some(Checkpoint::open(&path, Output::check(&path).unwrap(), &plan, data, flag.clone()).unwrap());
        let report = &|event| {
            epochs.set(epochs.get() + usize::from(matches!(event, Progress::Epoch { .. })));
            flag.store(epochs.get() == stride, Ordering::Relaxed);
        };
        match (Experiment { plan, data, device: &Device::flex(), wants_model: true, checkpoint, report }).run() {
            Ok(mut outcome) => {
                outcome.runs.iter_mut().for_each(|run| run.history.step_ms.clear());
                return (serde_json::to_value(&outcome).unwrap(), outcome.model.unwrap().weights, processes);
            }
            Err(error) => assert!(error.is::<Interrupted>(), "{error:#}"),
        }
    }
    unreachable!()
}

/// One test, since the device has one generator.
#[test]
fn a_resumed_experiment_has_the_bits_of_an_unbroken_one() {
    let count = |count| NonZeroUsize::new(count).unwrap();
    let mut cases = vec![("shapes", Task::Classify, Model::Gin), ("shapes", Task::Regress, Model::Pna)];
    cases.extend([("clubs", Task::Link, Model::Gat), ("clubs", Task::Link, Model::Gine)]);
    cases.extend(Model::value_variants().iter().map(|&model| ("clubs", Task::Classify, model)));
    for (folder, task, model) in cases {
        let (data, folds) = (data(folder, task, model), (folder == "shapes").then_some(2));
        let choices = Choices {
            hidden: Some(count(4)),
            dropout: Some(0.3),
            batch_size: folds.map(|_| count(5)),
            ..Choices::default()
        };
        let (runs, epochs) = (count(2 / folds.unwrap_or(1)), count(4));
        let plan = Plan { model, task, choices, balance: false, folds, seed: 3, runs, epochs, patience: epochs };
        let (unbroken, resumed) = (outcome(plan, &data, usize::MAX), outcome(plan, &data, 2));
        assert_eq!((unbroken.2, resumed.2), (1, 4 * plan.models_in_split() + 1), "{folder}, {task:?}, {model:?}");
        assert_eq!(unbroken.0, resumed.0, "{folder}, {task:?}, {model:?}");
        assert!(unbroken.1 == resumed.1, "{folder}, {task:?}, {model:?}");
    }
}
