//! What a saved model keeps of the run that made it.

use burn_scatter_data::Labels;

use crate::batches::Targets;
use crate::data::Trial;
use crate::model::Architecture;
use crate::pairs::Blend;
use crate::stored::{Description, KnownLabels, Target};

pub fn describe(trial: &Trial, labels: &Labels, architecture: Architecture, blend: Option<Blend>) -> Description {
    let Trial { examples, split, .. } = trial;
    let target = |((name, labels), own): ((&str, &Labels), &Targets)| Target {
        name: name.into(),
        class_names: labels.class_names().to_vec(),
        scale: own.scale(),
    };
    let several = labels
        .targets()
        .into_iter()
        .zip(examples.targets.each())
        .filter(|_| matches!(examples.targets, Targets::Several(_)));
    let known = trial.fingerprint.map(|fingerprint| KnownLabels {
        fingerprint,
        share: split.train.len() as f64 / examples.targets.len() as f64,
        nodes: split.train.clone(),
        labels: labels.select(split.train.iter().map(|&node| Some(node as usize))),
    });
    Description {
        architecture,
        sampled: examples.sampled().is_some(),
        class_names: labels.class_names().to_vec(),
        label_scale: examples.targets.scale(),
        preparation: trial.preparation.clone(),
        recent: trial.recent.clone(),
        blend,
        offsets: examples.offsets.clone(),
        labels_targets: trial.labels_targets,
        targets: several.map(target).collect(),
        are_sets: matches!(labels, Labels::Sets(_)),
        known,
        layout: examples.rows().map(|rows| rows.layout.clone()),
    }
}
