//! What the edges alone say of a pair: its degrees, and how much its neighbourhoods overlap.

use std::sync::{Arc, OnceLock};

use burn_scatter_data::EdgeSet;
use rayon::prelude::*;

use super::Sides;

/// Each target keeps so many of the targets that are most like it, as is usual for item-based recommendation.
const SIMILAR_TARGETS: usize = 100;

/// Counting all pairs of a source's targets would take the square of its degree. Past this many, evenly spaced ones stand for the rest.
const COUNTED_TARGETS: usize = 2000;

/// A list for each node.
struct Lists<T> {
    offsets: Vec<usize>,
    values: Vec<T>,
}

impl<T> Lists<T> {
    fn new<L: IntoIterator<Item = T>>(lists: impl IntoIterator<Item = L>) -> Self {
        let (mut offsets, mut values) = (vec![0], Vec::new());
        for list in lists {
            values.extend(list);
            offsets.push(values.len());
        }
        values.shrink_to_fit();
        Self { offsets, values }
    }

    fn of(&self, node: u32) -> &[T] {
        &self.values[self.offsets[node as usize]..self.offsets[node as usize + 1]]
    }
}

/// The distinct neighbours of each node of a joined graph, ascending.
pub struct Neighbours {
    sides: Sides,
    /// Along the edges that leave it, along those that reach it, and along both.
    out: Arc<Lists<u32>>,
    into: Arc<Lists<u32>>,
    around: Arc<Lists<u32>>,
    /// Between two kinds, each target's most similar targets with their cosines, ascending.
    similar: OnceLock<Lists<(u32, f32)>>,
}

/// Sums for some of many nodes. It is empty between uses.
pub struct Tally {
    sums: Vec<f32>,
    nodes: Vec<u32>,
}

impl Tally {
    /// A term is above 0.
    fn add(&mut self, node: u32, term: f32) {
        let sum = &mut self.sums[node as usize];
        if *sum == 0.0 {
            self.nodes.push(node);
        }
        *sum += term;
    }

    fn take(&mut self) -> Vec<(u32, f32)> {
        self.nodes.drain(..).map(|node| (node, std::mem::take(&mut self.sums[node as usize]))).collect()
    }
}

impl Neighbours {
    pub fn new(edges: &EdgeSet, sides: &Sides) -> Self {
        let into = senders_of(&[edges]);
        let (out, around) = match sides.is_directed.then(|| edges.reversed("")) {
            Some(reversed) => (senders_of(&[&reversed]), senders_of(&[edges, &reversed])),
            None => (into.clone(), into.clone()),
        };
        Self { sides: sides.clone(), out, into, around, similar: OnceLock::new() }
    }

    /// Between two kinds, lets each source have the targets that reach it by these edges. Degrees and cosines stay.
    pub fn with_histories(self, edges: &EdgeSet) -> Self {
        Self { out: senders_of(&[edges]), ..self }
    }

    pub fn sides(&self) -> &Sides {
        &self.sides
    }

    /// The nodes that a source has an edge to.
    pub fn targets(&self, source: u32) -> &[u32] {
        self.out.of(source)
    }

    /// `ln(1 + degree)` of a source. Between two kinds it is 0, since only the targets of one source are compared.
    pub fn source_degree(&self, source: u32) -> f32 {
        if self.sides.has_two_kinds() { 0.0 } else { (self.out.of(source).len() as f32).ln_1p() }
    }

    /// `ln(1 + degree)` of a target.
    pub fn target_degree(&self, target: u32) -> f32 {
        (self.into.of(target).len() as f32).ln_1p()
    }

    /// The name of what [`overlap`](Self::overlap) measures.
    pub fn overlap_name(&self) -> &'static str {
        if self.sides.has_two_kinds() { "item_cosine" } else { "adamic_adar" }
    }

    /// Works out what overlaps need. Call it before they are asked for on several threads.
    pub fn prepare_overlaps(&self) {
        if self.sides.has_two_kinds() && self.similar.get().is_none() {
            let targets = self.sides.targets.clone().into_par_iter();
            let lists: Vec<_> =
                targets.map_init(|| self.tally(), |tally, target| self.most_similar(target, tally)).collect();
            self.similar.set(Lists::new(lists)).ok();
        }
    }

    /// Within one kind, Adamic and Adar's sum of `1 / ln(degree)` over the common neighbours. Between two, the sum of the
    /// cosines between the target and each target that the source has.
    pub fn overlap(&self, [source, target]: [u32; 2]) -> f32 {
        if self.sides.has_two_kinds() {
            let cosine =
                |list: &[(u32, f32)]| list.binary_search_by_key(&target, |it| it.0).map_or(0.0, |at| list[at].1);
            return self.targets(source).iter().fold(0.0, |sum, &known| sum + cosine(self.similar_to(known)));
        }
        let (own, others) = (self.around.of(source), self.around.of(target));
        let (fewer, more) = if own.len() < others.len() { (own, others) } else { (others, own) };
        fewer.iter().filter(|node| more.binary_search(node).is_ok()).fold(0.0, |sum, &common| sum + self.rarity(common))
    }

    /// Each node whose overlap with the source is not 0, with the same bits as [`overlap`](Self::overlap) gives.
    pub fn overlaps(&self, source: u32, tally: &mut Tally) -> Vec<(u32, f32)> {
        if self.sides.has_two_kinds() {
            let similar = self.targets(source).iter().flat_map(|&known| self.similar_to(known));
            similar.for_each(|&(target, cosine)| tally.add(target, cosine));
        } else {
            for (common, rarity) in self.around.of(source).iter().map(|&common| (common, self.rarity(common))) {
                self.around.of(common).iter().for_each(|&target| tally.add(target, rarity));
            }
        }
        tally.take()
    }

    pub fn tally(&self) -> Tally {
        Tally { sums: vec![0.0; self.sides.targets.end as usize], nodes: Vec::new() }
    }

    /// Only a node's overlap with itself has a common neighbour of degree 1.
    fn rarity(&self, node: u32) -> f32 {
        (self.around.of(node).len().max(2) as f32).ln().recip()
    }

    fn similar_to(&self, target: u32) -> &[(u32, f32)] {
        self.similar.get().expect("the overlaps were prepared").of(target - self.sides.targets.start)
    }

    fn most_similar(&self, target: u32, tally: &mut Tally) -> Vec<(u32, f32)> {
        let (sources, degree) = (self.around.of(target), |node| self.around.of(node).len() as f32);
        for others in sources.iter().map(|&source| self.around.of(source)) {
            let step = others.len().div_ceil(COUNTED_TARGETS);
            let counted = others.iter().skip(target as usize % step).step_by(step);
            counted.filter(|&&other| other != target).for_each(|&other| tally.add(other, step as f32));
        }
        let mut similar = tally.take();
        similar.iter_mut().for_each(|(other, common)| *common /= (degree(target) * degree(*other)).sqrt());
        if similar.len() > SIMILAR_TARGETS {
            similar.select_nth_unstable_by(SIMILAR_TARGETS, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            similar.truncate(SIMILAR_TARGETS);
            similar.shrink_to_fit();
        }
        similar.sort_unstable_by_key(|it| it.0);
        similar
    }
}

/// For each node, the other nodes that reach it in any of these sets.
fn senders_of(sets: &[&EdgeSet]) -> Arc<Lists<u32>> {
    Arc::new(Lists::new((0..sets[0].node_counts()[1] as u32).map(|node| {
        let mut list: Vec<_> =
            sets.iter().flat_map(|set| set.neighbors(node)).copied().filter(|&it| it != node).collect();
        list.sort_unstable();
        list.dedup();
        list
    })))
}

#[cfg(test)]
mod tests {
    use burn_scatter_data::Graph;

    use super::*;

    fn both_ways(pairs: &[[u32; 2]], sides: Sides) -> Neighbours {
        let (senders, receivers): (Vec<_>, Vec<_>) = pairs.iter().flat_map(|&[a, b]| [(a, b), (b, a)]).unzip();
        let neighbours = Neighbours::new(Graph::new(senders, &receivers, 5).unwrap().edges(), &sides);
        neighbours.prepare_overlaps();
        neighbours
    }

    #[test]
    fn overlaps_follow_their_definitions_and_count_a_repeated_edge_once() {
        let one = both_ways(
            &[[0, 2], [0, 2], [1, 2], [0, 3], [1, 3], [4, 3]],
            Sides { sources: 0..5, targets: 0..5, is_directed: false },
        );
        assert_eq!(one.overlap([0, 1]), 2f32.ln().recip() + 3f32.ln().recip());
        let two = both_ways(
            &[[0, 2], [0, 3], [1, 2], [1, 3], [1, 4]],
            Sides { sources: 0..2, targets: 2..5, is_directed: false },
        );
        assert_eq!(two.overlap([0, 4]), 2.0 / 2f32.sqrt());
        for neighbours in [one, two] {
            let listed = neighbours.overlaps(0, &mut neighbours.tally());
            assert!(
                listed.len() == 3 && listed.iter().all(|&(target, overlap)| neighbours.overlap([0, target]) == overlap)
            );
        }
    }
}
