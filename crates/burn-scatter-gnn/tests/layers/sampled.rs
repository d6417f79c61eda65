//! Sampled blocks against the whole graph.

use std::sync::Arc;

use burn::module::Param;
use burn::tensor::{DType, Tensor, TensorData};
use burn_scatter::{Edges, Reduce, Relations};
use burn_scatter_gnn::*;
use burn_scatter_sample::{Loader, Sampler};

use crate::{assert_close, assert_refused, device, edges, for_each_layer, ids, varied};

/// Unsorted, with a repeat, two self-loops at one node, and a node that no edge reaches.
const PAIRS: [(usize, usize); 9] = [(1, 0), (3, 2), (2, 2), (0, 1), (4, 2), (2, 2), (3, 2), (2, 3), (1, 2)];

fn graph() -> Graph {
    Graph::new(PAIRS.map(|pair| pair.0 as u32).into(), &PAIRS.map(|pair| pair.1 as u32), 5).unwrap()
}

fn table(rows: Tensor<2>) -> Table {
    Table::dense(rows.try_to_vec_as().unwrap(), rows.dims()[1]).unwrap()
}

/// The output for all nodes, from batches of a node or two.
fn swept<G: FromBlock>(graph: Graph, layer: impl Fn(Features, Features, &SampledBlock<G>) -> Tensor<2>) -> Tensor<2> {
    let graph = graph.with_edge_features(table(varied([9, 2], DType::F32))).unwrap();
    let loader = Loader::sweep(Sampler::new(graph, &[Sampler::ALL]), table(varied([5, 3], DType::F32)), 4).unwrap();
    let apply = |batch: SampledBatch<G>| {
        let own = batch.features.first_rows(batch.blocks[0].num_receivers)?;
        Ok(layer(batch.features, own, &batch.blocks[0]))
    };
    let rows = infer_layer(&loader, &device(), apply).unwrap();
    let shape = [rows.rows(), rows.width()];
    Tensor::from_data(TensorData::new(rows.into_dense(), shape), &device())
}

#[test]
fn inference_by_blocks_equals_that_on_the_whole_graph() {
    let (x, rows, whole) = (varied([5, 3], DType::F32), varied([9, 2], DType::F32), edges(&PAIRS, 5));
    let (gcn, weights) = (GcnConvConfig::new(3, 4).init(&device()), varied([9], DType::F32));
    let weighted = graph().with_weights(weights.try_to_vec_as().unwrap()).unwrap();
    for (sampled, whole) in [(graph(), GcnGraph::new(&whole)), (weighted, GcnGraph::weighted(&whole, weights))] {
        assert_close(
            swept(sampled, |x, _, block| gcn.forward(x, &block.graph)),
            gcn.forward(x.clone(), &whole.unwrap()),
            1e-5,
        );
    }
    let gat = Gatv2ConvConfig::new(3, 2).with_heads(2).with_d_edge(Some(2)).init(&device());
    let actual =
        swept(graph(), |x, own, block| gat.forward_bipartite(x, own, &block.graph, block.edge_features.clone()));
    assert_close(actual, gat.forward(x.clone(), &GatGraph::new(&whole).unwrap(), Some(rows.clone())), 1e-5);
    for d_edge in [None, Some(2)] {
        let pna = PnaConvConfig::new(3, 3, vec![1, 3, 1])
            .with_d_edge(d_edge)
            .with_towers(3)
            .with_divide_input(true)
            .init(&device());
        let actual = swept(graph(), |x, own, block| {
            pna.forward_bipartite(x, own, &block.graph, d_edge.and(block.edge_features.clone()))
        });
        assert_close(actual, pna.forward(x.clone(), &whole, d_edge.map(|_| rows.clone())), 1e-5);
    }
}

#[test]
fn through_the_trait_a_masked_block_gives_what_the_masked_graph_does() {
    let (x, rows, mask) = (varied([5, 3], DType::F32), varied([9, 2], DType::F32), varied([9], DType::F32));
    let graph = graph().with_edge_features(table(rows)).unwrap().with_weights((1..10).map(|it| it as f32).collect());
    let whole = DeviceGraph::new(graph.clone().unwrap(), &device()).unwrap().edges().clone().with_mask(mask.clone());
    let loader = Loader::nodes(Sampler::new(graph.unwrap(), &[Sampler::ALL]), table(x.clone()), vec![2, 4, 0]).unwrap();
    let batch = loader.batch(0, 0).unwrap();
    let drawn = ids(batch.sample.edges().iter().map(|&edge| edge as usize));
    let batch = SampledBatch::<EdgeList>::new(batch, &device()).unwrap();
    let (block, whole) = (batch.blocks[0].graph.clone().with_mask(mask.select(0, drawn)).unwrap(), whole.unwrap());
    let layers: [&dyn Conv; 5] = [
        &GcnConvConfig::new(3, 4).init(&device()),
        &SageConvConfig::new(3, 4).init(&device()),
        &GatConvConfig::new(3, 2).with_heads(2).with_d_edge(Some(2)).init(&device()),
        &Gatv2ConvConfig::new(3, 2).with_heads(2).with_d_edge(Some(2)).init(&device()),
        &SchNetBlockConfig::new(3, 2, 4, 20.0).init(&device()),
    ];
    for layer in layers {
        let expected = layer.convolve(x.clone().into(), None, &whole).unwrap().select(0, ids([2, 4, 0]));
        assert_close(layer.convolve(batch.features.clone(), None, &block).unwrap(), expected, 1e-5);
    }
}

/// The first row of a GCN that changes no feature, from each epoch's one batch.
fn gcn_sums(loader: &Loader) -> impl Iterator<Item = f32> {
    let mut gcn = GcnConvConfig::new(1, 1).init(&device());
    gcn.weight = Param::from_data([[1.0]], &device());
    (0..).map(move |epoch| {
        let batch = SampledBatch::<GcnGraph>::new(loader.batch(epoch, 0).unwrap(), &device()).unwrap();
        gcn.forward(batch.features, &batch.blocks[0].graph).narrow(0, 0, 1).into_scalar()
    })
}

#[test]
fn a_sampled_gcn_has_the_whole_graphs_sums_on_average() {
    // Node 0 hears a 1 with weight 9, and nine zeros with weight 1.
    let graph = Graph::new((1..11).collect(), &[0; 10], 11).unwrap().with_weights([&[9.0][..], &[1.0; 9]].concat());
    let (evenly, x) = (Sampler::new(graph.unwrap(), &[2]), (0..11).map(|node| f32::from(node == 1)));
    for sampler in [evenly.clone(), evenly.by_weight().unwrap()] {
        let loader = Loader::nodes(sampler, Table::dense(x.clone().collect(), 1).unwrap(), vec![0]).unwrap();
        let mean = gcn_sums(&loader).take(4000).sum::<f32>() / 4000.0;
        assert!((mean - 9.0 / 19f32.sqrt()).abs() < 0.2, "{mean}");
    }
}

#[test]
fn a_gcns_degrees_count_no_later_or_hidden_edge() {
    let sampler = Sampler::new(Graph::new(vec![1], &[0], 2).unwrap().with_times(&[9]).unwrap(), &[Sampler::ALL]);
    let ones = || Table::dense(vec![1.0; 2], 1).unwrap();
    let earlier = Loader::nodes(sampler.clone(), ones(), vec![0]).unwrap().with_times(&[5]).unwrap();
    for loader in [earlier, Loader::edges(sampler, ones(), vec![[0, 1]], 0).unwrap()] {
        assert_eq!(gcn_sums(&loader).next(), Some(1.0));
    }
}

/// A batch of node 0, whose six neighbours and edges are all alike. So any two of them tell the whole.
fn of_twins<G: FromBlock>(fanout: usize) -> SampledBatch<G> {
    of_star(6, fanout)
}

fn of_star<G: FromBlock>(twins: usize, fanout: usize) -> SampledBatch<G> {
    let graph = Graph::new((1..=twins as u32).collect(), &vec![0; twins], twins + 1).unwrap();
    let graph = graph.with_weights(vec![2.0; twins]).unwrap();
    let graph = graph.with_edge_features(Table::dense([0.3, -0.4].repeat(twins), 2).unwrap()).unwrap();
    let x = Table::dense([vec![1.0, -2.0], [0.5, 0.7].repeat(twins)].concat(), 2).unwrap();
    let loader = Loader::nodes(Sampler::new(graph, &[fanout]), x, vec![0]).unwrap();
    SampledBatch::new(loader.batch(0, 0).unwrap(), &device()).unwrap()
}

fn assert_makes_up_for_the_rest<M: Conv>(new: impl Fn() -> M) {
    let layer = new();
    // A softmax is no sum: beside the self-loop, it shares out among the drawn edges as if they were all.
    let all = if std::any::type_name::<M>().contains("Gat") { 2 } else { 6 };
    for factor in [None, Some(0.5)] {
        let [sampled, whole] = [(6, 2), (all, all)].map(|(twins, fanout)| {
            let batch = of_star::<EdgeList>(twins, fanout);
            let edges = batch.blocks[0].graph.clone().with_relations(ids(vec![1; fanout]), 2).unwrap();
            let edges =
                factor.into_iter().try_fold(edges, |it, by| it.with_mask(Tensor::full([fanout], by, &device())));
            layer.convolve(batch.features, None, &edges.unwrap()).unwrap()
        });
        assert_close(sampled, whole, 1e-5);
    }
}

#[test]
fn every_sum_and_degree_makes_up_for_the_edges_that_are_left_out() {
    for_each_layer!(assert_makes_up_for_the_rest);

    let gin = GinConvConfig::new().init(burn::nn::LinearConfig::new(2, 2).init(&device()), &device());
    let [sampled, whole] = [2, 6].map(|fanout| {
        let SampledBatch::<Edges> { features, blocks, .. } = of_twins(fanout);
        let (edges, x) = (blocks[0].graph.to_device(&device()).unwrap(), features.clone().into_dense().unwrap());
        let relations = Relations::new(&edges, ids(vec![0; fanout]), 1).unwrap();
        let by_relation = relations.propagate(x, varied([1, 2, 2], DType::F32), Reduce::Sum).unwrap();
        Tensor::cat(
            vec![gin.forward_bipartite(features.clone(), features.first_rows(1).unwrap(), &edges), by_relation],
            0,
        )
    });
    assert_close(sampled, whole, 1e-5);

    let block = of_twins::<EdgeList>(2).blocks.remove(0).graph;
    for list in [block.merged(Aggregation::Sum).unwrap(), block.clone()] {
        assert_eq!(list.in_degrees().unwrap().into_scalar::<f32>(), 12.0);
    }
    let gcn = GcnConvConfig::new(1, 1).with_initializer(burn::module::Initializer::Ones).init(&device());
    let of_sample = edges(&[(1, 0)], 2).with_sampling_weights(Tensor::from_data([3.0], &device())).unwrap();
    let [sampled, whole] = [of_sample, edges(&[(1, 0); 3], 2)].map(|edges| {
        let graphs = [GcnGraph::new(&edges), GcnGraph::bipartite(&edges, None)];
        Tensor::cat(graphs.map(|graph| gcn.forward(varied([2, 1], DType::F32), &graph.unwrap())).into(), 0)
    });
    assert_close(sampled, whole, 1e-6);

    let parts = [of_twins::<Edges>(2).blocks.remove(0).graph, edges(&[], 1), edges(&[(0, 0)], 1)];
    let joined = Edges::concat(&parts).unwrap().sampling_weights().unwrap();
    assert_eq!(joined.try_into_vec_as::<f32>().unwrap(), [3.0, 3.0, 1.0]);
    assert_refused(parts[2].clone().with_sampling_weights(varied([2], DType::F32)), "Edges::with_sampling_weights");
}

#[test]
fn a_shuffled_sweep_gives_its_rows_in_the_order_of_the_nodes() {
    let x = table(varied([5, 3], DType::F32));
    let loader = Loader::sweep(Sampler::new(graph(), &[]), x.clone(), 4).unwrap().shuffled();
    assert!(!loader.epoch(0).flat_map(|batch| batch.items).is_sorted());
    assert_eq!(infer_layer::<Edges>(&loader, &device(), |batch| batch.features.into_dense()).unwrap(), x);
}

#[test]
fn sparse_rows_are_selected_with_their_gradients() {
    let values = Tensor::<1>::from_data([1.0, 2.0, 4.0], &device()).require_grad();
    let sparse = SparseFeatures::new(ids([2, 0, 2]), ids([1, 1, 0]), values.clone(), [3, 2]).unwrap();
    let weight = || Tensor::<2>::from_data([[1.0], [10.0]], &device());
    let product = sparse.select_rows(&[2, 1, 2, 0]).unwrap().select_rows(&[0, 1, 2]).unwrap().matmul(weight()).unwrap();
    assert_eq!(product.try_to_vec_as::<f32>().unwrap(), [14.0, 0.0, 14.0]);
    assert_eq!(values.grad(&product.sum().backward()).unwrap().try_into_vec_as::<f32>().unwrap(), [20.0, 0.0, 2.0]);
    assert_eq!(sparse.select_rows(&[1]).unwrap().matmul(weight()).unwrap().try_into_vec_as::<f32>().unwrap(), [0.0]);
    assert_refused(sparse.select_rows(&[3]), "SparseFeatures::select_rows: `rows` holds 3");
    assert_refused(Features::from(sparse).first_rows(4), "Features::first_rows: `count` is 4");
}

#[test]
fn a_layer_that_gives_other_rows_is_refused() {
    let loader = Loader::sweep(Sampler::new(Arc::new(graph()), &[1]), table(varied([5, 3], DType::F32)), 100).unwrap();
    let outcome = infer_layer::<Edges>(&loader, &device(), |_| Ok(varied([4, 2], DType::F32)));
    assert_refused(outcome, "infer_layer: `layer` has shape [4, 2]");
}

#[cfg(feature = "dataset")]
#[test]
fn graphs_come_through_burns_loader_with_their_labels() {
    use burn::data::dataloader::DataLoaderBuilder;
    use burn::data::dataset::InMemDataset;

    let item = |nodes: usize| (crate::host_graph(&vec![1.0; nodes], &[0], &[1]), nodes as f32);
    let builder = DataLoaderBuilder::new(GraphBatcher).batch_size(3).shuffle(1).num_workers(2);
    let loader = builder.set_device(device()).build(InMemDataset::new((2..10).map(item).collect()));
    let mut graphs = 0;
    for (batch, labels) in loader.iter().map(Result::unwrap) {
        let sums = GlobalPoolConfig::new(Aggregation::Sum).init().forward(batch.features, &batch.graphs);
        assert_eq!((batch.edges.len(), sums.try_into_vec_as::<f32>().unwrap()), (labels.len(), labels.clone()));
        graphs += labels.len();
    }
    assert_eq!(graphs, 8);
}
