//! The labels that a model takes as an input when it predicts.

use std::collections::HashMap;

use burn_scatter_data::{Dataset, Labels, Table};

use crate::batches::Targets;
use crate::data::{Votes, fingerprint};
use crate::stored::{Description, KnownLabels, Target};

/// Each node's row of the labels around it. Those are the data's, but for any that its split holds out. In the graph of training,
/// the training labels fill the gaps. The graph of `set` is prepared.
pub fn votes(model: &Description, set: &Dataset, warnings: &mut Vec<String>) -> Table {
    let nodes = set.graph.num_nodes();
    let stored = model.known.as_ref().filter(|stored| stored.fingerprint == fingerprint(&set.graph));
    // Of several splits, only the stored labels tell which one trained.
    let mut is_used = vec![stored.is_none() || set.splits.len() <= 1; nodes];
    if let [split] = &set.splits[..] {
        let held_out = split.validation.iter().chain(&split.test).filter(|&&node| (node as usize) < nodes);
        held_out.for_each(|&node| is_used[node as usize] = false);
    }
    let mut each =
        targets(model, &set.labels.select((0..nodes).map(|node| is_used[node].then_some(node))), nodes, warnings);
    if let Some(KnownLabels { nodes: trained, labels, .. }) = stored {
        let places: HashMap<_, _> = trained.iter().copied().zip(0..).collect();
        let labels = labels.select((0..nodes as u32).map(|node| places.get(&node).copied()));
        each.iter_mut().zip(targets(model, &labels, nodes, warnings)).for_each(|(own, stored)| fill(own, stored));
    }
    let known: Vec<_> =
        (0..nodes as u32).filter(|&node| each.iter().any(|target| target.label(node).is_some())).collect();
    let usual = model.known.as_ref().map_or(0.0, |stored| stored.share);
    if (known.len() as f64) < usual * nodes as f64 / 2.0 {
        warnings.push(format!(
            "the model uses the known labels of each node's neighbours, but only {1} of {nodes} nodes have a \
             label here, against {0:.1}% in training. It may do far worse than its test score. Keep the \
             labels that you know in the data, or train with `extras` degrees",
            100.0 * usual,
            known.len()
        ));
    }
    Votes::new(&set.graph, model.preparation.is_symmetric(), &Targets::Several(each), &known).inputs()
}

/// One for each of the model's.
fn targets(model: &Description, labels: &Labels, nodes: usize, warnings: &mut Vec<String>) -> Vec<Targets> {
    let given: HashMap<_, _> = labels.targets().into_iter().collect();
    let each = model.targets().into_iter().map(|target| match model.are_sets {
        true => of_tag(&target, labels, given.get(target.name.as_str()).copied(), nodes),
        false => aligned(&target, given.get(target.name.as_str()).copied(), nodes, warnings),
    });
    each.collect()
}

/// Gives the nodes without a label that of the `others`.
fn fill(own: &mut Targets, others: Targets) {
    fn each<T: Copy>(own: &mut [Option<T>], others: Vec<Option<T>>) {
        own.iter_mut().zip(others).for_each(|(own, other)| *own = own.or(other));
    }
    match (own, others) {
        (Targets::Classes { labels, .. }, Targets::Classes { labels: others, .. }) => each(labels, others),
        (Targets::Numbers { labels, .. }, Targets::Numbers { labels: others, .. }) => each(labels, others),
        _ => {}
    }
}

/// With the classes and the scale of training.
pub(super) fn aligned(target: &Target, labels: Option<&Labels>, nodes: usize, warnings: &mut Vec<String>) -> Targets {
    if target.class_names.is_empty() {
        let labels = if let Some(Labels::Numbers(numbers)) = labels { numbers.clone() } else { vec![None; nodes] };
        return Targets::Numbers { labels, scale: target.scale };
    }
    let places: HashMap<_, _> = target.class_names.iter().cloned().zip(0..).collect();
    // pandas writes 1 as 1.0 once a column has an empty cell.
    let place = |name: &str| {
        let spellings = [name, name.strip_suffix(".0").unwrap_or(name), &format!("{name}.0")];
        spellings.into_iter().find_map(|name| places.get(name).copied())
    };
    let names = labels.map_or(&[][..], Labels::class_names);
    let found: Vec<_> = names.iter().map(|name| place(name)).collect();
    if let Some((name, _)) = names.iter().zip(&found).find(|it| it.1.is_none()) {
        warnings.push(format!("labels that the model was not trained on, such as {name:?}, are treated as missing"));
    }
    let mut classes = labels.map_or_else(Vec::new, Labels::strata);
    classes.resize(nodes, None);
    Targets::classes(places.len(), classes.into_iter().map(|class| *found.get(class? as usize)?).collect())
}

/// A labelled node lacks a tag that `all` labels never name. Where no cell has two tags, they were read as classes.
fn of_tag(tag: &Target, all: &Labels, own: Option<&Labels>, nodes: usize) -> Targets {
    let has_tag = |class: u32| all.class_names().get(class as usize) == Some(&tag.name);
    let mut classes =
        own.map_or_else(|| all.strata().into_iter().map(|it| Some(has_tag(it?).into())).collect(), Labels::strata);
    classes.resize(nodes, None);
    Targets::classes(2, classes)
}
