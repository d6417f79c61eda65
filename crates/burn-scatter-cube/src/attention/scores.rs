//! The score of each edge and head, and with it the gradient of its weight.

use super::operands::{Keys, Mask, Operands, resized};
use crate::prelude::*;
use crate::team::{Team, lane_sum, row_and_lane, team_sum};
use crate::tree::Csr;

/// Fills tensors of `[edges, heads]`. The `products` are the gradients of the weights before dropout, times the scale.
pub fn measure(
    operands: &Operands,
    (incoming, receivers): (Csr, &CubeTensor),
    scores: &CubeTensor,
    products: Option<&CubeTensor>,
) {
    let [key_width, value_width, shared_width] = operands.widths;
    let team = Team::new(scores, key_width.max(shared_width).max(products.map_or(0, |_| value_width)));
    let lists = View::group([incoming.order, incoming.neighbors, receivers].map(Some), receivers, 1, 0);
    let ([order, senders, receivers], [upstream, second_upstream, value]) =
        (lists.each_ref().map(View::input), operands.values.each_ref().map(View::input));
    score_edges::launch(
        &scores.client,
        team.grid(scores, len(scores)),
        cube_dim(),
        operands.vectors[0],
        operands.vectors[1],
        order,
        senders,
        receivers,
        operands.keys(),
        upstream,
        second_upstream,
        value,
        operands.mask(),
        buffer(scores),
        optional(products, scores),
        len(scores),
        value_width,
        products.is_some(),
        team,
        element(scores),
    );
}

/// The edges are taken by receiver, so that neighbouring teams read the same queries.
#[cube(launch)]
fn score_edges<T: Numeric, K: Size, V: Size>(
    order: &Input<u32>,
    senders: &Input<u32>,
    receivers: &Input<u32>,
    keys: &Keys<T, K>,
    upstream: &Input<Vector<T, V>>,
    second_upstream: &Input<Vector<T, V>>,
    value: &Input<Vector<T, V>>,
    mask: &Mask,
    scores: &mut [T],
    products: &mut [T],
    count: usize,
    value_width: usize,
    #[comptime] has_products: bool,
    #[comptime] team: Team,
    #[define(T)] _type: ElemType,
) {
    let (row, lane) = row_and_lane(team);
    let lanes = comptime!(team.lanes);
    let head = row % keys.heads;
    let mut edge = 0usize;
    let mut score = Vector::<T, K>::cast_from(0u32);
    let mut product = Vector::<T, V>::cast_from(0u32);
    if row < count {
        edge = order.at(row / keys.heads) as usize;
        let sender = senders.at(row / keys.heads) as usize;
        let receiver = receivers.at(edge) as usize;
        for column in range_stepped(lane, keys.width, lanes) {
            let query = keys.query.at(keys.place(receiver, head, column));
            let key = keys.joined(keys.key.at(keys.place(sender, head, column)), edge, head, column);
            if comptime!(keys.form.is_dot) {
                score += key * query;
            } else {
                score += keys.leak(key + query, key + query) * keys.vector(head, column);
            }
        }
        if comptime!(keys.form.shares_edge) {
            for column in range_stepped(lane, keys.shared_width, lanes) {
                let own = keys.edge.at(edge * keys.shared_width + column);
                let at = (receiver * keys.heads + head) * keys.shared_width + column;
                score += own * keys.table.at(at);
                if has_products {
                    product += resized::<T, K, V>(own) * second_upstream.at(at);
                }
            }
        }
        if has_products {
            for column in range_stepped(lane, value_width, lanes) {
                let mut message = value.at((sender * keys.heads + head) * value_width + column);
                if comptime!(keys.form.sends_edge()) {
                    message += resized::<T, K, V>(keys.edge.at(keys.place(edge, head, column)));
                }
                product += message * upstream.at((receiver * keys.heads + head) * value_width + column);
            }
        }
    }

    let mut both = Vector::<T, Const<2>>::new(lane_sum::<T, K>(score));
    both.insert(1usize, lane_sum::<T, V>(product));
    let sums = team_sum::<T, Const<2>>(both, team) * Vector::new(keys.scale());
    if row < count && lane == 0 {
        let at = edge * keys.heads + head;
        scores[at] = sums.extract(0usize);
        if has_products {
            products[at] = mask.apply::<T>(sums.extract(1usize), at);
        }
    }
}
