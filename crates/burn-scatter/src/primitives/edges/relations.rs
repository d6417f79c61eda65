use super::{Csr, Propagate};
use crate::primitives::define::prelude::*;
use crate::primitives::dense::{Linear, WeightGradient};
use crate::primitives::scatter::{Aux, Groups, SegmentReduce, Share, Sorted, Spread};

primitive! {
    /// For each of `size` receivers, the sum over relations of its senders' sum or mean times that relation's matrix.
    ///
    /// It takes the relations in turn, and in each only the nodes that it has. The backward pass goes by sender.
    pub struct RelationalMessages {
        settings {
            size: usize,
            reduce: Reduce,
            /// Where each relation's receivers, senders and edges start, and where the last's end.
            starts: Vec<[usize; 3]>,
        }
        inputs {
            x: Float,
            weights: Float,
            incoming: ByRelation,
            outgoing: ByRelation,
            /// For each outgoing edge, how many edges of its relation reach its receiver.
            degrees: Index,
            /// The numbers from 0, one for each edge.
            positions: Index,
        }
        output { Float }
    }
}

tensors! {
    /// Edges sorted by relation, and then by one end.
    pub struct ByRelation {
        /// Each relation's nodes at that end, once each.
        nodes: Index,
        /// Each relation's offsets, which start at 0 and are one more than its nodes.
        offsets: Index,
        neighbors: Index,
    }
}

/// One relation's part of the lists.
struct Relation {
    number: usize,
    from: [usize; 3],
    to: [usize; 3],
}

impl Relation {
    fn all(starts: &[[usize; 3]]) -> impl Iterator<Item = Self> {
        starts.windows(2).enumerate().map(|(number, pair)| Self { number, from: pair[0], to: pair[1] })
    }

    fn len(&self) -> usize {
        self.to[2] - self.from[2]
    }

    /// Its nodes and edges, from the lists by receiver (`end` 0) or by sender (1).
    fn lists<B: Execute>(&self, end: usize, all: &ByRelation<B>, positions: &IntTensor<B>) -> (IntTensor<B>, Csr<B>) {
        let (first, last) = (self.from[end], self.to[end]);
        let offsets = cut::<B>(&all.offsets, first + self.number, last + self.number + 1);
        let sorted = Sorted { order: cut::<B>(positions, 0, self.len()), offsets };
        (
            cut::<B>(&all.nodes, first, last),
            Csr { sorted, neighbors: cut::<B>(&all.neighbors, self.from[2], self.to[2]) },
        )
    }

    fn matrix<B: Execute>(&self, weights: &FloatTensor<B>) -> FloatTensor<B> {
        let [_, inputs, outputs] = weights.shape().dims();
        let own = [Slice::from(self.number..self.number + 1), Slice::from(0..inputs), Slice::from(0..outputs)];
        reshape::<B, 2>(B::float_slice(weights.clone(), &own), [inputs, outputs])
    }
}

fn cut<B: Execute>(list: &IntTensor<B>, from: usize, to: usize) -> IntTensor<B> {
    B::int_slice(list.clone(), &[Slice::from(from..to)])
}

/// Adds `rows · matrix` to those of `nodes`.
fn add_mapped<B: Execute>(
    base: FloatTensor<B>,
    nodes: IntTensor<B>,
    [rows, matrix]: [FloatTensor<B>; 2],
) -> FloatTensor<B> {
    let scatter = Scatter::new(Span::along(0), base.shape()[0], Reduce::Sum);
    let mapped = Values::Float(Linear::<B>::product(rows, matrix).run());
    let sum = SegmentReduce::new(mapped, Groups::<B>::unsorted(nodes), scatter);
    SegmentReduce { base: Some(Values::Float(base)), ..sum }.run().values.float()
}

impl Primitive for RelationalMessages {
    fn outputs(op: &RelationalMessages<Shapes>) -> Meta {
        op.x.reshaped([op.size, op.weights.shape[2]])
    }

    fn record<B: Execute, C: CheckpointStrategy>(
        op: RelationalMessages<Autodiff<B, C>>,
    ) -> FloatTensor<Autodiff<B, C>> {
        let mut node = Node::<B, C>::new();
        let (x, weights) = (node.parent(&op.x, op.weights.is_tracked()), node.parent(&op.weights, op.x.is_tracked()));
        let op = op.inner();
        let RelationalMessages { reduce, starts, outgoing, degrees, positions, .. } = op.clone();
        let (senders, [count, inputs, outputs]) = (op.x.shape()[0], op.weights.shape().dims());
        node.finish(op.run(), move |upstream, pass| {
            let mut of_x = pass.needs(x).then(|| zeros::<B, 2>([senders, inputs], &upstream));
            let mut of_weights = Vec::new();
            for relation in Relation::all(&starts).filter(|_| inputs * outputs > 0) {
                if relation.len() == 0 {
                    of_weights.push(zeros::<B, 2>([inputs, outputs], &upstream));
                    continue;
                }
                let weight = (reduce == Reduce::Mean).then(|| {
                    let gradient =
                        B::float_ones(Shape::new([relation.len()]), &upstream.device(), upstream.dtype().into());
                    Share::<B> { gradient, counts: cut::<B>(&degrees, relation.from[2], relation.to[2]) }.run()
                });
                let (nodes, incoming) = relation.lists(1, &outgoing, &positions);
                let sums = Propagate { reduce: Reduce::Sum, aux: Aux::None, x: upstream.clone(), incoming, weight };
                let sums = sums.run().values.float();
                if pass.needs(weights) {
                    let rows =
                        Spread::<B>::new(Values::Float(pass.saved(x)), nodes.clone(), Span::along(0), sums.shape()[0]);
                    of_weights.push(WeightGradient::<B> { x: rows.run().float(), upstream: sums.clone() }.run());
                }
                let matrix = || B::float_transpose(relation.matrix::<B>(&pass.saved(weights)));
                of_x = of_x.map(|of_x| add_mapped::<B>(of_x, nodes, [sums, matrix()]));
            }
            pass.give(x, || of_x.expect("it was needed"));
            pass.give(weights, || match of_weights.is_empty() {
                true => zeros::<B, 3>([count, inputs, outputs], &upstream),
                false => reshape::<B, 3>(B::float_cat(of_weights, 0), [count, inputs, outputs]),
            });
        })
    }
}

impl Steps for RelationalMessages {
    fn steps<B: Execute>(op: RelationalMessages<B>) -> FloatTensor<B> {
        let has_columns = op.weights.shape().num_elements() > 0;
        let relations = Relation::all(&op.starts).filter(|relation| has_columns && relation.len() > 0);
        relations.fold(zeros::<B, 2>([op.size, op.weights.shape()[2]], &op.x), |out, relation| {
            let (nodes, incoming) = relation.lists(0, &op.incoming, &op.positions);
            let reduced =
                Propagate { reduce: op.reduce, aux: Aux::None, x: op.x.clone(), incoming, weight: None }.run();
            add_mapped::<B>(out, nodes, [reduced.values.float(), relation.matrix::<B>(&op.weights)])
        })
    }
}
