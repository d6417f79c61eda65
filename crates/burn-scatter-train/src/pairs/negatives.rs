//! The pairs without an edge that held-out links are compared with.

use std::collections::HashSet;

use anyhow::Result;
use burn_scatter_data::{Direction, KnownEdges};
use burn_scatter_graph::internal::part;

use super::Sides;

/// A negative that another set has is drawn again so often, and then shared.
const MOST_DRAWS: u64 = 32;

/// The pairs that may be drawn.
pub struct Negatives<'a> {
    sides: &'a Sides,
    /// The nodes that a negative may have as its target, ascending.
    targets: &'a [u32],
    /// By position among those targets, and within one kind so are the sources.
    known: KnownEdges,
}

impl<'a> Negatives<'a> {
    /// All pairs to these `targets` but the `linked` ones.
    pub fn new(sides: &'a Sides, targets: &'a [u32], linked: impl Iterator<Item = [u32; 2]>) -> Result<Self> {
        let mut places = vec![None; sides.targets.end as usize];
        targets.iter().zip(0..).for_each(|(&node, place)| places[node as usize] = Some(place));
        let source = |node: u32| if sides.has_two_kinds() { Some(node) } else { places[node as usize] };
        let (senders, receivers): (Vec<_>, Vec<_>) =
            linked.filter_map(|[from, to]| source(from).zip(places[to as usize])).unzip();
        let known = match sides {
            _ if sides.has_two_kinds() => {
                KnownEdges::bipartite(&senders, &receivers, sides.sources.len(), targets.len())
            }
            Sides { is_directed: true, .. } => {
                KnownEdges::new(&senders, &receivers, targets.len(), Direction::Directed)
            }
            _ => KnownEdges::new(&senders, &receivers, targets.len(), Direction::Undirected),
        };
        Ok(Self { sides, targets, known: known? })
    }

    /// One for each of the `positives` that can have one, and how many of those are among the `taken` ones all the same.
    /// Between two kinds it has the source of its positive.
    pub fn draw(&self, positives: &[[u32; 2]], taken: &[[u32; 2]], seed: u64) -> (Vec<[u32; 2]>, usize) {
        let unordered = |&[a, b]: &[u32; 2]| if self.sides.is_symmetric() { [a.min(b), a.max(b)] } else { [a, b] };
        let taken: HashSet<_> = taken.iter().map(unordered).collect();
        let (mut drawn, mut pending) = (vec![None; positives.len()], Vec::from_iter(0..positives.len()));
        for round in 0..MOST_DRAWS {
            let sources = Vec::from_iter(pending.iter().map(|&at| positives[at][0]));
            let pairs = self.for_sources(&sources, if round == 0 { seed } else { part(seed, round) });
            pending.iter().zip(pairs).for_each(|(&at, pair)| drawn[at] = pair);
            pending.retain(|&at| drawn[at].is_some_and(|pair| taken.contains(&unordered(&pair))));
        }
        (drawn.into_iter().flatten().collect(), pending.len())
    }

    /// `None` where every pair is linked.
    fn for_sources(&self, sources: &[u32], seed: u64) -> Vec<Option<[u32; 2]>> {
        let node = |place: u32| self.targets[place as usize];
        if self.sides.has_two_kinds() {
            let target = |source, at| self.known.negative_receivers(&[source], part(seed, at)).ok();
            return sources.iter().zip(0..).map(|(&source, at)| Some([source, node(target(source, at)?[0])])).collect();
        }
        let (senders, receivers) = self.known.negatives(sources.len(), seed).unwrap_or_default();
        senders.into_iter().zip(receivers).map(|(from, to)| Some([node(from), node(to)])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_sets_share_no_negative_unless_too_few_exist() {
        let (sides, targets) = (Sides { sources: 0..1, targets: 1..9, is_directed: false }, Vec::from_iter(1..9));
        let negatives = Negatives::new(&sides, &targets, [[0, 1], [0, 2]].into_iter()).unwrap();
        let (drawn, shared) = negatives.draw(&[[0, 1]; 40], &[[0, 3], [0, 4], [0, 5]], 0);
        assert_eq!((HashSet::from_iter(drawn), shared), (HashSet::from([[0, 6], [0, 7], [0, 8]]), 0));
        assert_eq!(negatives.draw(&[[0, 1]; 5], &Vec::from_iter((3..9).map(|target| [0, target])), 0).1, 5);
    }
}
