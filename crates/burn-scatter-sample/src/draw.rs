//! Draws some of one node's edges.

use std::cell::RefCell;
use std::ops::Range;

use burn_scatter_graph::internal::Random;

thread_local! {
    /// 0, 1, 2 and so on between draws, up to the largest degree so far.
    static ORDER: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// Adds up to `count` of the `edges` that are `allowed` to `drawn`, each set of them with the same probability.
///
/// It is the start of a Fisher–Yates shuffle, which is then undone. So it costs what it draws, and not the degree.
pub fn evenly(
    edges: Range<usize>,
    count: usize,
    allowed: impl Fn(usize) -> bool,
    mut random: Random,
    drawn: &mut Vec<u32>,
) {
    if edges.len() <= count {
        return drawn.extend(edges.filter(|&edge| allowed(edge)).map(|edge| edge as u32));
    }
    ORDER.with_borrow_mut(|order| {
        order.extend(order.len() as u32..edges.len() as u32);
        let (end, mut tried) = (drawn.len() + count, 0);
        while drawn.len() < end && tried < edges.len() {
            order.swap(tried, tried + random.below(edges.len() - tried));
            let edge = edges.start + order[tried] as usize;
            drawn.extend(allowed(edge).then_some(edge as u32));
            tried += 1;
        }
        // A later place has changed only if its own value was drawn.
        for at in 0..tried {
            let value = std::mem::replace(&mut order[at], at as u32);
            if value as usize >= tried {
                order[value as usize] = value;
            }
        }
    });
}

/// The same, one after another with a probability that follows the weight, as by Efraimidis and Spirakis (2006).
///
/// An edge of weight 0 is never drawn.
pub fn by_weight(
    edges: Range<usize>,
    weights: &[f32],
    count: usize,
    allowed: impl Fn(usize) -> bool,
    mut random: Random,
    drawn: &mut Vec<u32>,
) {
    let candidates = edges.filter(|&edge| weights[edge] > 0.0 && allowed(edge));
    let mut arrivals: Vec<_> =
        candidates.map(|edge| (random.exponential() / f64::from(weights[edge]), edge as u32)).collect();
    if count < arrivals.len() {
        arrivals.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
        arrivals.truncate(count);
        // The selection leaves an order that a later standard library may change.
        arrivals.sort_unstable_by_key(|&(_, edge)| edge);
    }
    drawn.extend(arrivals.into_iter().map(|(_, edge)| edge));
}
