//! The examples of a database, and their samples.

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter::internal::{Pending, Uploads};
use burn_scatter_data::{Graph, NodeSet, RowExamples, Table};
use burn_scatter_gnn::{EdgeList, EdgeSets, SampledGraph};
use burn_scatter_graph::internal::{Random, part};
use burn_scatter_sample::{Block, Loader, Sampler, TypedBatch};

use crate::model::{Input, Layout, RelationShape, SampledTables, ages};

/// How much a row counts beside the next later one that references the same row.
const DECAY: f32 = 0.8;

/// Each example sees the most recent rows before its time, so nothing is left to chance, or to the rest of its batch.
pub struct Rows {
    sampler: Sampler,
    examples: RowExamples,
    /// The examples that test, ascending.
    test: Vec<u32>,
    pub layout: Layout,
}

/// A sample with all that a network takes of it, in main memory.
#[derive(Clone)]
pub struct HostTables {
    pub batch: TypedBatch,
    /// For each table, with the width of a row.
    ages: Vec<(Vec<f32>, usize)>,
    degrees: Vec<(Vec<f32>, usize)>,
    receivers: Vec<Vec<usize>>,
    /// For each layer, the factors of the edges of each relation that has times.
    recency: Vec<Vec<Option<Vec<f32>>>>,
}

impl Rows {
    pub fn new(graph: Graph, examples: RowExamples, test: &[u32], fanouts: &[usize]) -> Result<Self> {
        let layout = Layout::new(&graph, &examples);
        let mut graph = graph.map_features(Table::in_cheaper_form)?;
        if layout.relations.is_empty() {
            // A sampler takes seeds with times only if its graph has some.
            let dated = |nodes: &NodeSet| nodes.clone().with_times(&vec![i64::MIN; nodes.count()]);
            graph = Graph::from_sets(graph.node_sets().iter().map(dated).collect::<Result<_, _>>()?, Vec::new())?;
        }
        Ok(Self { sampler: Sampler::new(graph, fanouts).most_recent()?, examples, test: test.into(), layout })
    }

    /// Of the examples at these positions, in their order. Its random choices follow from `key`.
    pub fn loader(&self, items: &[u32], batch_size: usize, key: u64) -> Result<Loader<TypedBatch>> {
        let RowExamples { table, rows, .. } = &self.examples;
        let (rows, times): (_, Vec<_>) = items.iter().map(|&item| (rows[item as usize], self.time(item, key))).unzip();
        let loader = Loader::nodes_of(self.sampler.clone(), self.tables()[*table].name(), rows)?;
        Ok(loader.with_times(&times)?.with_batch_size(batch_size)?)
    }

    /// Where test labels lie past the end of the database, every other example lags as much as one of those does, so that the
    /// model learns the task that it is tested on. It still sees its own row.
    fn time(&self, item: u32, key: u64) -> i64 {
        let RowExamples { table, rows, times, lags, row_times, .. } = &self.examples;
        let time = times[item as usize];
        if self.test.is_empty() || self.test.binary_search(&item).is_ok() {
            return time;
        }
        let lag = lags[self.test[Random::new(part(key, item.into())).below(self.test.len())] as usize];
        let birth = row_times[*table].as_ref().map_or(i64::MIN, |times| times[rows[item as usize] as usize]);
        time.saturating_sub(lag).max(birth.min(time))
    }

    /// As many examples as `train`, in a random order. With times the later ones come more often, since they are most like
    /// those to come.
    pub fn draw_epoch(&self, train: &[u32], key: u64) -> Vec<u32> {
        let (mut random, mut drawn) = (Random::new(key), train.to_vec());
        random.shuffle(&mut drawn);
        if self.examples.have_times {
            drawn.sort_by_key(|&item| self.examples.times[item as usize]);
            // The square root makes an example's chance follow its rank.
            let (count, offset) = (train.len() as f64, random.below(1000) as f64 / 1000.0);
            drawn = (0..train.len()).map(|at| drawn[((at as f64 + offset) * count).sqrt() as usize]).collect();
            random.shuffle(&mut drawn);
        }
        drawn
    }

    /// Of a batch from the [`loader`](Self::loader).
    pub fn complete(&self, batch: TypedBatch) -> Result<HostTables> {
        let (mut all_ages, mut degrees) = (Vec::new(), Vec::new());
        let blocks = batch.sample.layers().next().unwrap_or_default();
        for (at, (table, times)) in self.tables().iter().zip(&self.examples.row_times).enumerate() {
            let (rows, nows) = (batch.sample.nodes_of(table.name())?, batch.sample.times_of(table.name())?);
            let width = ages::width(self.layout.tables[at]);
            let mut values = Vec::with_capacity(rows.len() * width);
            for (&row, now) in rows.iter().zip(nows) {
                ages::push(&mut values, times.as_deref(), &self.examples.dates[at], row as usize, now);
            }
            all_ages.push((values, width));
            degrees.push(log_degrees(&Vec::from_iter(self.layout.reaching(at).map(|(at, _)| blocks[at]))));
        }
        // A table without references has no rows in a sample but its seeds.
        let receivers = |blocks: Vec<Block>| {
            let first = |table| self.layout.reaching(table).next().map(|(at, _)| blocks[at].num_receivers());
            batch.features.iter().enumerate().map(|(table, rows)| first(table).unwrap_or(rows.rows())).collect()
        };
        let receivers = batch.sample.layers().map(receivers).collect();
        let of_relation = |(block, relation): (&Block, &RelationShape)| {
            let times = self.examples.row_times[relation.senders].as_deref().filter(|_| relation.has_many)?;
            Some(recency(block.offsets, |edge| times[block.nodes[block.senders[edge] as usize] as usize]))
        };
        let of_layer = |blocks: Vec<Block>| blocks.iter().zip(&self.layout.relations).map(of_relation).collect();
        let recency = batch.sample.layers().map(of_layer).collect();
        Ok(HostTables { batch, ages: all_ages, degrees, receivers, recency })
    }

    fn tables(&self) -> &[NodeSet] {
        self.sampler.graph().node_sets()
    }
}

/// For each receiver of these blocks, `ln(1 + degree)` in each. A degree counts the older rows that were not drawn too.
fn log_degrees(blocks: &[Block]) -> (Vec<f32>, usize) {
    let degree = |block: &Block, receiver: usize| {
        let [first, end] = [receiver, receiver + 1].map(|at| block.offsets[at] as usize);
        let stands_for = block.sampling_weights.filter(|_| first < end).map_or(1.0, |weights| weights[first]);
        ((end - first) as f32 * stands_for).round().ln_1p()
    };
    let receivers = 0..blocks.first().map_or(0, Block::num_receivers);
    (receivers.flat_map(|receiver| blocks.iter().map(move |block| degree(block, receiver))).collect(), blocks.len())
}

/// A factor for each edge, which falls with each later time among its receiver's edges. The sampler gives those from
/// the oldest to the latest. Each receiver's factors have a mean of 1, so its mean of messages becomes a weighted one.
fn recency(offsets: &[u32], time: impl Fn(usize) -> i64) -> Vec<f32> {
    let mut factors = vec![0.0; offsets.last().map_or(0, |&edges| edges as usize)];
    for ends in offsets.windows(2) {
        let (edges, mut later_times) = (ends[0] as usize..ends[1] as usize, 0);
        for edge in edges.clone().rev() {
            factors[edge] = DECAY.powi(later_times);
            later_times += i32::from(edge > edges.start && time(edge - 1) < time(edge));
        }
        let mean = factors[edges.clone()].iter().sum::<f32>() / edges.len() as f32;
        factors[edges].iter_mut().for_each(|factor| *factor /= mean);
    }
    factors
}

impl HostTables {
    /// `device` has no autodiff.
    pub fn upload(self, device: &Device) -> Result<Input> {
        let (graph, rows) =
            (self.batch.sample.graph().clone(), Vec::from_iter(self.batch.features.iter().map(Table::rows)));
        let SampledGraph { features, layers, seeds, .. } = SampledGraph::new(self.batch, device)?;
        let uploads = Uploads::new(device);
        let matrix = |((values, width), rows): ((Vec<f32>, usize), &usize)| {
            let rows = values.len().checked_div(width).unwrap_or(*rows);
            uploads.floats(values, [rows, width])
        };
        let matrices = [self.ages, self.degrees].map(|all| Vec::from_iter(all.into_iter().zip(&rows).map(matrix)));
        let stage = |factors: Option<Vec<f32>>| {
            let len = factors.as_ref().map_or(0, Vec::len);
            factors.filter(|_| len > 0).map(|factors| uploads.floats(factors, [len]))
        };
        let recency =
            Vec::from_iter(self.recency.into_iter().map(|layer| Vec::from_iter(layer.into_iter().map(stage))));
        let [ages, degrees] = matrices.map(|all| all.into_iter().map(|matrix| matrix()).collect());
        let features: Vec<_> = graph.node_sets().iter().map(|table| features[table.name()].clone()).collect();
        let list = |(edges, factors): (&EdgeList, Option<Pending<_>>)| match factors {
            Some(factors) => edges.clone().with_mask(factors()),
            None => Ok(edges.clone()),
        };
        let lists = |(sets, recency): (&EdgeSets, Vec<_>)| sets.iter().map(|it| it.1).zip(recency).map(list).collect();
        let input = Input::new(features[0].clone(), Vec::new());
        let tables = SampledTables {
            features,
            ages,
            degrees,
            edges: layers.iter().zip(recency).map(lists).collect::<Result<_, _>>()?,
            receivers: self.receivers,
            seeds,
        };
        Ok(Input { tables: Some(tables.into()), ..input })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_counts_less_for_each_later_time_and_rows_of_one_time_count_alike() {
        let times = [1, 5, 5, 900, 7, 3, 3];
        let factors = recency(&[0, 4, 4, 5, 7], |edge| times[edge]);
        let expected = [0.64 / 0.81, 0.8 / 0.81, 0.8 / 0.81, 1.0 / 0.81, 1.0, 1.0, 1.0];
        assert_eq!(factors.len(), expected.len());
        assert!(factors.iter().zip(expected).all(|(factor, expected)| (factor - expected).abs() < 1e-6), "{factors:?}");
    }
}
