//! The edges and columns that an explainer ranks first, and what the prediction is without them.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use burn::tensor::Tensor;
use burn_scatter_gnn::{Explained, Explainer};

use super::masks::Numbering;
use super::scene::SceneBuilder;
use super::{Node, Subject};
use crate::scores::Probabilities;
use crate::workers::read_finite;
use crate::{Predictor, Query, Task};

/// So many of the highest masks are also taken away one by one. Masks alone can mislead: many may end near 1, and behind a
/// normalisation all may shrink together.
const MOST_TRIED: usize = 256;
/// A smaller change of a probability, or of a standardised number, counts as none.
const LEAST_EFFECT: f64 = 0.01;

/// An edge or a column that a prediction can depend on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// All edges from the first node to the second, or between the two if edges have no direction.
    Edge([Node; 2]),
    /// A column's name, or one of its categories as `column=category`. An input that the trainer computes itself has a
    /// name in parentheses, such as `(degrees)`.
    Column(String),
}

/// One line of an explanation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reason {
    /// The edge or column.
    pub part: Part,
    /// The mask value that the explainer learnt for this part, from 0 to 1. Compare edges only with edges, and columns
    /// only with columns.
    pub importance: f64,
    /// The [value](Reasons::value) with this one part masked out.
    pub without: f64,
}

/// The result of [`Predictor::explain`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reasons {
    /// The predicted class, if the model is a classifier.
    pub class: Option<String>,
    /// The probability of that class, the predicted number, or the network's share of a link's score.
    pub value: f64,
    /// The most important edges, followed by the most important columns. In each group, the parts that change the
    /// prediction on their own come first, ordered by that change. The rest are ordered by importance.
    pub reasons: Vec<Reason>,
    /// The value with all the listed edges masked out, and the value with all the listed columns masked out.
    pub without_all: [f64; 2],
    /// Whether masking out all the listed edges weakens the prediction, and the same for the columns. If it does not,
    /// their order means little.
    pub are_needed: [bool; 2],
}

impl Predictor {
    /// Lists up to `count` edges and `count` columns that one prediction depends on, using an [`Explainer`].
    ///
    /// `target` is a position in [`SavedModel::targets`](crate::SavedModel::targets), so it is 0 for a model with one
    /// label. `on_step` is called after each forward pass.
    ///
    /// A masked edge sends no message, but still counts for degrees and for the labels of neighbours. A masked column
    /// is 0 after scaling, which for most numeric columns is their mean.
    ///
    /// ```
    /// # use burn::tensor::Device;
    /// # use burn_scatter_data::karate_club;
    /// # use burn_scatter_train::{Config, Model, Predictor, Subject, fit};
    /// # let device = Device::flex();
    /// # let fitted = fit(karate_club(), &Config { model: Some(Model::Gcn), ..Config::default() }, &device)?;
    /// let predictor = Predictor::new(&fitted.model, &device)?;
    /// let found = predictor.explain(predictor.query(karate_club())?, Subject::Example(33), 0, 3, &|| ())?;
    /// assert!(found.without_all[0] < found.value);
    /// # anyhow::Ok(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`answer`](Self::answer) does. It also fails if the model does not predict this subject or target, or
    /// if it is a link model that gives its network a weight of 0.
    pub fn explain(
        &self,
        query: Query,
        subject: Subject,
        target: usize,
        count: usize,
        on_step: &dyn Fn(),
    ) -> Result<Reasons> {
        ensure!(Arc::ptr_eq(&query.model, &self.model), "the query was prepared for another model");
        let Self { model, parameters, device } = self;
        let (task, targets, share) =
            (model.architecture.task, model.targets.len().max(1), model.blend.unwrap_or_default().network);
        ensure!(target < targets, "target {target} is out of range: the model has {targets} targets, numbered from 0");
        ensure!(
            share > 0.0,
            "this model has no network score to explain: it scores links only by common neighbours and \
             degrees, which did best in validation"
        );
        let mut builder =
            SceneBuilder { model, parameters, device, edges: Numbering::new(), columns: Numbering::new() };
        let scene = builder.scene(query, subject)?;
        let parts: [Vec<_>; 2] = [
            builder.edges.into_list().into_iter().map(Part::Edge).collect(),
            builder.columns.into_list().into_iter().map(Part::Column).collect(),
        ];
        let (counts, (classes, scale)) = (parts.each_ref().map(Vec::len), model.target(target));
        let outputs = |masks: [Tensor<1>; 2]| {
            let all = scene.outputs(&masks)?;
            on_step();
            anyhow::Ok(all.clone().narrow(1, target * all.dims()[1] / targets, classes.len().max(1)))
        };
        let without = |side: usize, hidden: &[usize]| {
            let mut masks = counts.map(|count| vec![1f32; count]);
            hidden.iter().for_each(|&at| masks[side][at] = 0.0);
            read_finite(outputs(masks.map(|mask| Tensor::from_data(&mask[..], device)))?)
        };
        let whole = without(0, &[])?;
        let class = (task == Task::Classify).then(|| Probabilities::new(&whole).class());
        let value = |outputs: &[f32]| match (class, task) {
            (Some(class), _) => Probabilities::new(outputs).0[class].exp(),
            (_, Task::Link) => f64::from(share * outputs[0]),
            _ => scale.number(outputs[0]),
        };

        let explained = if class.is_some() { Explained::Class } else { Explained::Numbers };
        let found =
            Explainer::new().explain_masks(counts, device, explained, |edges, columns| outputs([edges, columns]));
        let found = found.context("cannot explain this prediction")?;
        // A class that grows likelier without a part does not rest on it. Numbers are standardised here.
        let effect = |outputs: &[f32]| match class {
            Some(_) => value(&whole) - value(outputs),
            None => f64::from(whole[0] - outputs[0]).abs(),
        };
        let (mut reasons, mut without_all, mut are_needed) = (Vec::new(), [0.0; 2], [false; 2]);
        for (side, masks) in [found.edges, found.columns].into_iter().enumerate() {
            let mut used = Vec::from_iter((0..masks.len()).filter(|&at| masks[at] > 0.0));
            used.sort_by(|&a, &b| masks[b].total_cmp(&masks[a]));
            let tried = used.into_iter().take(MOST_TRIED.max(count)).map(|at| Ok((at, without(side, &[at])?)));
            let mut first = tried.collect::<Result<Vec<_>>>()?;
            let own = |outputs: &[f32]| Some(effect(outputs)).filter(|&effect| effect >= LEAST_EFFECT).unwrap_or(0.0);
            first.sort_by(|a, b| own(&b.1).total_cmp(&own(&a.1)));
            first.truncate(count);
            let outputs = without(side, &Vec::from_iter(first.iter().map(|&(at, _)| at)))?;
            (without_all[side], are_needed[side]) = (value(&outputs), effect(&outputs) >= LEAST_EFFECT);
            reasons.extend(first.into_iter().map(|(at, outputs)| Reason {
                part: parts[side][at].clone(),
                importance: masks[at],
                without: value(&outputs),
            }));
        }
        let class = class.map(|class| classes[class].clone());
        Ok(Reasons { class, value: value(&whole), reasons, without_all, are_needed })
    }
}
