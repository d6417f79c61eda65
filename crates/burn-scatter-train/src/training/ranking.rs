//! How well held-out links are told from negatives, and ranked among all targets.

use anyhow::{Context, Result};
use burn_scatter_data::{Ranking, Table};
use burn_scatter_graph::internal::permuted;

use crate::batches::Targets;
use crate::model::Architecture;
use crate::pairs::{Blend, Pairs, Scorer, Snapshot};
use crate::scores::{RANKED, mean};
use crate::{Baseline, Measure, Scores, Task};

/// Ranking scores every target, so only so many sources are ranked for: in validation, and in the test.
const MOST_SOURCES: [usize; 2] = [2000, 20_000];

/// A network's row for each node.
pub type Rows<'a> = (&'a Table, Architecture);

pub struct HeldOutLinks<'a> {
    pairs: &'a Pairs,
    snapshot: &'a Snapshot,
    targets: &'a Targets,
    items: &'a [u32],
    /// The links, and the negatives.
    classes: [Vec<[u32; 2]>; 2],
    /// The sources that are ranked for, and the held-out targets of each.
    asked: (Vec<u32>, Vec<Vec<u32>>),
    /// In a test, the links of validation. They are neither right nor wrong.
    passed: Vec<[u32; 2]>,
}

pub struct Scored {
    pub scores: Scores,
    /// That of each source.
    ndcgs: Vec<f64>,
}

impl<'a> HeldOutLinks<'a> {
    pub fn new(
        (pairs, snapshot): (&'a Pairs, &'a Snapshot),
        targets: &'a Targets,
        items: &'a [u32],
        validation: Option<&[u32]>,
    ) -> Self {
        let of_class = |items: &[u32], class: usize| {
            pairs.ends_of(&Vec::from_iter(items.iter().copied().filter(|&item| targets.output(item, class) == 1.0)))
        };
        let classes = [of_class(items, 1), of_class(items, 0)];
        let links = pairs.sides.by_source(&classes[0]);
        let all: Vec<_> = links.chunk_by(|a, b| a[0] == b[0]).collect();
        let some = (0..all.len().min(MOST_SOURCES[usize::from(validation.is_some())]))
            .map(|at| all[permuted(at, all.len(), 0)]);
        let asked = some.map(|links| (links[0][0], links.iter().map(|link| link[1]).collect())).unzip();
        let passed = pairs.sides.by_source(&of_class(validation.unwrap_or_default(), 1));
        Self { pairs, snapshot, targets, items, classes, asked, passed }
    }

    /// Of a network with this blend, or without one of a baseline.
    pub fn score(&self, rows: Option<Rows>, blend: Blend) -> Result<Scored> {
        let scorer = self.scorer(rows, blend);
        let logits: Vec<_> =
            scorer.scores(&self.pairs.ends_of(self.items)).into_iter().flat_map(|score| [0.0, score]).collect();
        let scores = Scores::new(Task::Link, self.targets, self.items.iter().copied().zip(logits.chunks(2)));
        let lists = scorer.top(&self.asked.0, &self.snapshot.targets, RANKED, &self.passed)?;
        let ranking = |(list, relevant): (&Vec<crate::Link>, &Vec<u32>)| {
            Ranking::of(&Vec::from_iter(list.iter().map(|link| link.pair[1])), relevant, RANKED)
        };
        let rankings = lists.iter().zip(&self.asked.1).map(ranking).collect::<Result<Vec<_>, _>>()?;
        let of = |measure: fn(&Ranking) -> f64| mean(rankings.iter().map(measure));
        let (precision, recall, ndcg) = (of(|it| it.precision), of(|it| it.recall), of(|it| it.ndcg));
        let scores = Scores { precision, recall, ndcg, ..scores.context("no links are held out")? };
        Ok(Scored { scores, ndcgs: rankings.iter().map(|it| it.ndcg).collect() })
    }

    pub fn fit(&self, rows: Rows, seed: u64) -> Blend {
        self.scorer(Some(rows), Blend::default()).fit(
            self.classes.each_ref().map(Vec::as_slice),
            &self.snapshot.targets,
            seed,
        )
    }

    /// The product of the degrees, and the overlap of the neighbourhoods.
    pub fn baselines(&self, ours: &Scored, measure: Measure) -> Result<Vec<Baseline>> {
        let degrees = if self.pairs.sides.has_two_kinds() { "popularity" } else { "degrees" };
        let overlap = self.snapshot.neighbours().overlap_name();
        let baseline = |(name, blend): (&str, Blend)| {
            let Scored { scores, ndcgs } = self.score(None, blend)?;
            // Both rank for the same sources, so the error of their difference is that of the differences.
            let leads = || ours.ndcgs.iter().zip(&ndcgs).map(|(ours, theirs)| ours - theirs);
            let variance = mean(leads()).and_then(|centre| mean(leads().map(|lead| (lead - centre).powi(2))));
            let chance = match measure {
                Measure::Ndcg => variance.map(|variance| (variance / ndcgs.len() as f64).sqrt()),
                _ => measure.chance(&scores, self.targets, self.items),
            };
            Ok(Baseline { name: name.into(), scores, chance })
        };
        [(degrees, Blend { degrees: 1.0, ..Blend::NOTHING }), (overlap, Blend { overlap: 1.0, ..Blend::NOTHING })]
            .into_iter()
            .map(baseline)
            .collect()
    }

    fn scorer<'b>(&'b self, rows: Option<Rows<'b>>, blend: Blend) -> Scorer<'b> {
        let rows = rows.and_then(|(rows, architecture)| Some((rows, architecture.decoder()?)));
        Scorer::new(rows, self.snapshot.neighbours(), blend)
    }
}
