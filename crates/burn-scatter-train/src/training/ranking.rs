//! How well held-out links are told from negatives, and ranked among all targets.

use anyhow::{Context, Result};
use burn_scatter_data::{Ranking, Table};

use crate::batches::Targets;
use crate::model::Architecture;
use crate::pairs::{Blend, Pairs, Scorer, Snapshot, at_most};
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
    /// Of no edge and of an edge, for each example.
    pub logits: Vec<f32>,
    /// That of each source.
    ndcgs: Vec<f64>,
}

impl Scored {
    /// In nDCG, with its standard error. Both rank for the same sources, so that is the error of the differences.
    fn lead_over(&self, other: &Self) -> Option<(f64, f64)> {
        let leads = || self.ndcgs.iter().zip(&other.ndcgs).map(|(ours, theirs)| ours - theirs);
        let lead = mean(leads())?;
        Some((lead, (mean(leads().map(|it| (it - lead).powi(2)))? / self.ndcgs.len() as f64).sqrt()))
    }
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
        let some = at_most(MOST_SOURCES[usize::from(validation.is_some())], &all, 0).into_iter();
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
        Ok(Scored { scores, logits, ndcgs: rankings.iter().map(|it| it.ndcg).collect() })
    }

    /// The blend that best tells these links from random rivals, unless a leaning of it clearly ranks them better.
    pub fn fit(&self, rows: Rows, seed: u64) -> Result<Blend> {
        let scorer = self.scorer(Some(rows), Blend::default());
        let groups = scorer.with_rivals(&self.classes[0], &self.snapshot.targets, seed);
        let fitted = Blend::fit(&groups);
        let (first, mut best) = (self.score(Some(rows), fitted)?, (0.0, fitted));
        for blend in fitted.leanings() {
            if let Some((lead, error)) = self.score(Some(rows), blend)?.lead_over(&first)
                && lead > f64::max(2.0 * error, best.0)
            {
                best = (lead, blend.rescaled(&groups));
            }
        }
        let [links, negatives] = self.classes.each_ref().map(|pairs| scorer.some_terms(pairs, seed));
        Ok(best.1.calibrated(&links, &negatives))
    }

    /// The product of the degrees, and the overlap of the neighbourhoods.
    pub fn baselines(&self, ours: &Scored, measure: Measure) -> Result<Vec<Baseline>> {
        let degrees = if self.pairs.sides.has_two_kinds() { "popularity" } else { "degrees" };
        let overlap = self.snapshot.neighbours().overlap_name();
        let baseline = |(name, blend): (&str, Blend)| {
            let theirs = self.score(None, blend)?;
            let scores = theirs.scores;
            let chance = match measure {
                Measure::Ndcg => ours.lead_over(&theirs).map(|(_, error)| error),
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
