//! Scores and ranks links, in main memory.

use anyhow::Result;
use burn::tensor::{DType, Device, Tensor, TensorData};
use burn_scatter::{Edges, top_k_by_inner_product};
use burn_scatter_data::Table;
use burn_scatter_graph::internal::Random;
use rayon::prelude::*;

use super::blend::Terms;
use super::neighbours::Tally;
use super::{Blend, Neighbours, at_most};
use crate::model::Decoder;

/// So many validation links, each against so many other targets, fix the three weights of a blend well enough.
const FITTED_LINKS: usize = 4000;
const FITTED_RIVALS: usize = 100;

/// A scored pair of nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The source and the target. With two kinds of node, each is a position among the nodes of its own kind.
    pub pair: [u32; 2],
    /// The logit of an edge between the two nodes.
    ///
    /// It is a weighted sum of the network's score and the logarithms of the two [baselines'](crate::Baseline) scores.
    /// The three weights are fitted to the validation links after training. Three other weightings that favour
    /// `adamic_adar` or `item_cosine` are then tried. The best of them is kept if it raises the validation nDCG by more
    /// than two standard errors.
    pub score: f32,
}

impl Link {
    /// The probability of an edge, assuming that half of all candidate pairs are edges.
    ///
    /// Rank links by [`score`](Self::score) instead, because probabilities near 0 or 1 can tie.
    pub fn probability(&self) -> f64 {
        1.0 / (1.0 + (-f64::from(self.score)).exp())
    }
}

/// A model of links, or a baseline, on a joined graph.
#[derive(Clone, Copy)]
pub struct Scorer<'a> {
    /// A network's row for each node, which a baseline lacks.
    rows: Option<(&'a [f32], usize, Decoder)>,
    neighbours: &'a Neighbours,
    blend: Blend,
}

impl<'a> Scorer<'a> {
    pub fn new(rows: Option<(&'a Table, Decoder)>, neighbours: &'a Neighbours, blend: Blend) -> Self {
        if blend.overlap > 0.0 {
            neighbours.prepare_overlaps();
        }
        let rows =
            rows.map(|(rows, decoder)| (rows.stored().expect("a network's rows are dense"), rows.width(), decoder));
        Self { rows, neighbours, blend }
    }

    pub fn scores(&self, pairs: &[[u32; 2]]) -> Vec<f32> {
        let overlap = |pair| if self.blend.overlap > 0.0 { self.neighbours.overlap(pair) } else { 0.0 };
        pairs.par_iter().map(|&pair| self.blend.score(self.terms(pair, overlap(pair)))).collect()
    }

    /// The terms of some of these pairs, which are enough to fit a blend.
    pub fn some_terms(&self, pairs: &[[u32; 2]], seed: u64) -> Vec<Terms> {
        self.neighbours.prepare_overlaps();
        at_most(FITTED_LINKS, pairs, seed)
            .into_par_iter()
            .map(|pair| self.terms(pair, self.neighbours.overlap(pair)))
            .collect()
    }

    /// For some of these held-out `links`, its terms and then those of other `targets` for its source.
    pub fn with_rivals(&self, links: &[[u32; 2]], targets: &[u32], seed: u64) -> Vec<Vec<Terms>> {
        self.neighbours.prepare_overlaps();
        let terms = |pair: [u32; 2]| self.terms(pair, self.neighbours.overlap(pair));
        let all = self.neighbours.sides().by_source(links);
        let group = |(at, link @ [source, _]): (usize, [u32; 2])| {
            let (mut random, known) = (Random::new(!seed ^ at as u64), self.neighbours.targets(source));
            let rivals = (0..FITTED_RIVALS).map(|_| [source, targets[random.below(targets.len())]]);
            let is_free = |pair: &[u32; 2]| {
                pair[1] != source && known.binary_search(&pair[1]).is_err() && all.binary_search(pair).is_err()
            };
            [link].into_iter().chain(rivals.filter(is_free)).map(terms).collect()
        };
        at_most(FITTED_LINKS, &all, seed).into_par_iter().enumerate().map(group).collect()
    }

    /// For each of the `sources`, the `count` best of the `targets`, which ascend. A source gets neither itself, nor a node
    /// that it has an edge to, nor one that it has among the `passed` pairs, which ascend. A tie goes to the earlier target.
    pub fn top(&self, sources: &[u32], targets: &[u32], count: usize, passed: &[[u32; 2]]) -> Result<Vec<Vec<Link>>> {
        let mut places = vec![None; self.neighbours.sides().targets.end as usize];
        targets.iter().zip(0i32..).for_each(|(&node, place)| places[node as usize] = Some(place));
        let barred = |&source: &u32| {
            let own =
                &passed[passed.partition_point(|it| it[0] < source)..passed.partition_point(|it| it[0] <= source)];
            let mut barred = [self.neighbours.targets(source), &[source]].concat();
            barred.extend(own.iter().map(|pair| pair[1]));
            barred.sort_unstable();
            barred
        };
        let (barred, count) = (Vec::from_iter(sources.iter().map(barred)), count.min(targets.len()));
        if sources.is_empty() || count == 0 {
            return Ok(vec![Vec::new(); sources.len()]);
        }
        let known = (0i32..).zip(&barred).flat_map(|(at, nodes)| nodes.iter().map(move |&node| (at, node)));
        let known = known.filter_map(|(at, node)| Some((at, places[node as usize]?))).unzip();
        let best = self.top_without_overlaps([sources, targets], count, known)?;

        let lists = sources.par_iter().zip(&barred).zip(best.par_chunks(count)).with_min_len(256);
        let with_overlaps = |tally: &mut Tally, ((&source, barred), best): ((&u32, &Vec<u32>), &[i32])| {
            let mut others =
                if self.blend.overlap > 0.0 { self.neighbours.overlaps(source, tally) } else { Vec::new() };
            others.retain(|(node, _)| places[*node as usize].is_some() && barred.binary_search(node).is_err());
            let best = best.iter().filter_map(|&place| targets.get(place as usize));
            self.best_of(source, others.into_iter().chain(best.map(|&target| (target, 0.0))), count)
        };
        Ok(lists.map_init(|| self.neighbours.tally(), with_overlaps).collect())
    }

    /// Of targets with their overlaps. One that comes twice counts with its larger score.
    fn best_of(&self, source: u32, targets: impl Iterator<Item = (u32, f32)>, count: usize) -> Vec<Link> {
        let link = |(target, overlap)| Link {
            pair: [source, target],
            score: self.blend.score(self.terms([source, target], overlap)),
        };
        let (mut links, order) = (Vec::from_iter(targets.map(link)), |a: &Link, b: &Link| {
            b.score.total_cmp(&a.score).then(a.pair.cmp(&b.pair))
        });
        if links.len() > 2 * count {
            links.select_nth_unstable_by(2 * count, order);
            links.truncate(2 * count);
        }
        links.sort_unstable_by(|a, b| a.pair.cmp(&b.pair).then(order(a, b)));
        links.dedup_by_key(|link| link.pair);
        links.sort_unstable_by(order);
        links.truncate(count);
        links.shrink_to_fit();
        links
    }

    /// Without the overlap, and without what is the same for all targets of a source, a score is an inner product.
    fn top_without_overlaps(
        &self,
        [sources, targets]: [&[u32]; 2],
        count: usize,
        known: (Vec<i32>, Vec<i32>),
    ) -> Result<Vec<i32>> {
        let (device, Blend { network, degrees, .. }) = (&Device::flex(), self.blend);
        let matrix = |nodes: &[u32], end: usize, last: &dyn Fn(u32) -> f32| {
            let mut values = Vec::new();
            for &node in nodes {
                let (point, own) = self.end(node, end);
                let factor = if end == 0 { network } else { 1.0 };
                values.extend(point.iter().map(|value| factor * value));
                values.push(last(node) + if end == 0 { 0.0 } else { network * own });
            }
            let shape = [nodes.len(), values.len() / nodes.len()];
            Tensor::<2>::from_data(TensorData::new(values, shape), (device, DType::F32))
        };
        let items = matrix(targets, 1, &|node| degrees * self.neighbours.target_degree(node));
        let [from, to] = [known.0, known.1].map(|list| Tensor::from_data(list.as_slice(), (device, DType::I32)));
        let known = Edges::bipartite(from, to, sources.len(), targets.len())?;
        Ok(top_k_by_inner_product(matrix(sources, 0, &|_| 1.0), items, count, Some(&known))?.index.try_into_vec_as()?)
    }

    fn terms(&self, [source, target]: [u32; 2], overlap: f32) -> Terms {
        let network = self.rows.map_or(0.0, |(_, _, decoder)| decoder.score([self.row(source), self.row(target)]));
        [network, overlap.ln_1p(), self.neighbours.source_degree(source) + self.neighbours.target_degree(target)]
    }

    fn end(&self, node: u32, end: usize) -> (&[f32], f32) {
        self.rows.map_or((&[], 0.0), |(_, _, decoder)| decoder.as_product(self.row(node), end))
    }

    fn row(&self, node: u32) -> &[f32] {
        self.rows.map_or(&[], |(values, width, _)| &values[node as usize * width..][..width])
    }
}
