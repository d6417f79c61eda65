//! Draws some of one node's edges, each with its sampling weight: the inverse of its chance to be drawn.

use std::cell::RefCell;

use burn_scatter_graph::internal::Random;

use crate::view::Seen;

thread_local! {
    /// 0, 1, 2 and so on between draws, up to the largest degree so far.
    static ORDER: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub struct Drawn {
    /// Positions in the graph's sorted order.
    pub edges: Vec<u32>,
    pub sampling_weights: Vec<f32>,
    /// Whether any edge was left to chance.
    pub is_partial: bool,
}

impl Drawn {
    /// Adds up to `count` of the `edges`, each set of them with the same probability.
    ///
    /// It is the start of a Fisher–Yates shuffle, which is then undone. So it costs what it draws, and not the degree.
    pub fn evenly(&mut self, edges: &Seen, count: usize, mut random: Random) {
        let len = edges.len();
        if len <= count {
            self.edges.extend((0..len).map(|rank| edges.at(rank) as u32));
            return self.sampling_weights.resize(self.edges.len(), 1.0);
        }
        ORDER.with_borrow_mut(|order| {
            order.extend(order.len() as u32..len as u32);
            for at in 0..count {
                order.swap(at, at + random.below(len - at));
                self.edges.push(edges.at(order[at] as usize) as u32);
            }
            // A later place has changed only if its own value was drawn.
            for at in 0..count {
                let value = std::mem::replace(&mut order[at], at as u32);
                if value as usize >= count {
                    order[value as usize] = value;
                }
            }
        });
        self.sampling_weights.resize(self.edges.len(), len as f32 / count as f32);
        self.is_partial = true;
    }

    /// Adds the last `count` of the `edges`, which are sorted by time. They stand for all, as if they were drawn
    /// evenly.
    pub fn latest(&mut self, edges: &Seen, count: usize) {
        let (len, taken) = (edges.len(), count.min(edges.len()));
        self.edges.extend((len - taken..len).map(|rank| edges.at(rank) as u32));
        self.sampling_weights.resize(self.edges.len(), len as f32 / taken as f32);
        self.is_partial |= taken < len;
    }

    /// Draws as [`evenly`](Self::evenly) does, one after another with a probability that follows the weight, as by
    /// Efraimidis and Spirakis (2006).
    ///
    /// An edge of weight 0 is never drawn. Each chance is that of arriving before the first edge that is left out,
    /// which makes sums unbiased (Cohen and Kaplan 2008).
    pub fn by_weight(&mut self, edges: &Seen, weights: &[f32], count: usize, mut random: Random) {
        let weight = |edge: u32| f64::from(weights[edge as usize]);
        let candidates = (0..edges.len()).map(|rank| edges.at(rank) as u32).filter(|&edge| weight(edge) > 0.0);
        let mut arrivals: Vec<_> = candidates.map(|edge| (random.exponential() / weight(edge), edge)).collect();
        let mut deadline = f64::INFINITY;
        if count < arrivals.len() {
            deadline = arrivals.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0)).1.0;
            arrivals.truncate(count);
            // The selection leaves an order that a later standard library may change.
            arrivals.sort_unstable_by_key(|&(_, edge)| edge);
            self.is_partial = true;
        }
        for (_, edge) in arrivals {
            self.edges.push(edge);
            self.sampling_weights.push((-1.0 / (-weight(edge) * deadline).exp_m1()) as f32);
        }
    }
}
