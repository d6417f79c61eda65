//! A dot product for every edge.

mod listed;
mod products;
mod sorted;
mod sums;

pub use listed::{EdgeGate, edge_dot};
pub use sorted::sorted_edge_dot;
pub use sums::{PAIRS, sum, sum_pairwise};

#[cfg(test)]
mod tests {
    use burn_scatter_core::Dtype;
    use bytemuck::{cast_slice, cast_slice_mut};

    use super::*;
    use crate::fixtures::{EDGES, Graph, NODES, SHAPES, caches, numbers};
    use crate::{Values, ValuesMut};

    #[test]
    fn sorted_edges_and_slabs_change_no_bit() {
        let graph = Graph::new();
        for [heads, width] in SHAPES {
            let rows = [1, 2].map(|seed| numbers(seed, NODES * heads * width));
            let values = rows.each_ref().map(|rows| Values { dtype: Dtype::F32, bytes: cast_slice(rows) });
            let mut expected = vec![f32::NAN; EDGES * heads];
            let out = ValuesMut { dtype: Dtype::F32, bytes: cast_slice_mut(&mut expected) };
            edge_dot([heads, width], values, [&graph.senders, &graph.receivers], None, out);
            for cache in caches(1) {
                let mut actual = vec![f32::NAN; EDGES * heads];
                sorted::run(cache, [heads, width], [&rows[0], &rows[1]], graph.incoming(), &mut actual);
                assert!(actual == expected, "{heads} heads of {width}, {cache:?}");
            }
        }
    }
}
