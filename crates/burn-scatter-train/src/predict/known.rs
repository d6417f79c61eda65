//! The labels that a model takes as an input when it predicts.

use std::collections::HashMap;

use burn_scatter_data::{Dataset, Labels, Table};

use crate::batches::Targets;
use crate::data::{Votes, fingerprint};
use crate::stored::{Description, Target};

/// Each node's row of the labels around it. Those are the data's, but for any that its one split holds out. Data without labels
/// has those of training if it is the same graph. The graph of `set` is prepared.
pub fn votes(model: &Description, set: &Dataset, warnings: &mut Vec<String>) -> Table {
    let (nodes, mut labels) = (set.graph.num_nodes(), set.labels.select((0..set.graph.num_nodes()).map(Some)));
    let mut known: Vec<_> = (0..).zip(labels.strata()).filter(|it| it.1.is_some()).map(|it| it.0).collect();
    if let [split] = &set.splits[..] {
        known.retain(|node| [&split.validation, &split.test].iter().all(|part| part.binary_search(node).is_err()));
    }
    if known.is_empty() {
        match model.known.as_ref().filter(|stored| stored.fingerprint == fingerprint(&set.graph)) {
            Some(stored) => {
                let places: HashMap<_, _> = stored.nodes.iter().copied().zip(0..).collect();
                (labels, known) = (stored.labels.select((0..nodes as u32).map(|node| places.get(&node).copied())), stored.nodes.clone());
            }
            None => warnings.push(
                "the model uses the known labels of each node's neighbours, and this data has none, so it may do worse than in \
                 its test. Keep the labels that you know in the data, or train with `extras` degrees"
                    .into(),
            ),
        }
    }
    let given: HashMap<_, _> = labels.targets().into_iter().collect();
    let each = model.targets().into_iter().map(|target| match model.are_sets {
        true => of_tag(&target, &labels, given.get(target.name.as_str()).copied(), nodes),
        false => aligned(&target, given.get(target.name.as_str()).copied(), nodes, warnings),
    });
    Votes::new(&set.graph, model.preparation.is_symmetric(), &Targets::Several(each.collect()), &known).inputs()
}

/// With the classes and the scale of training.
fn aligned(target: &Target, labels: Option<&Labels>, nodes: usize, warnings: &mut Vec<String>) -> Targets {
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
        warnings.push(format!("a label that the model does not know, such as {name:?}, counts as none"));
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
