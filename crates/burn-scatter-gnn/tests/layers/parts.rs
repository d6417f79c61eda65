//! The layers and options of tests/pyg/generate_parts.py.

use burn::config::Config;
use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::DType::{F16, F32};
use burn::tensor::Tensor;
use burn_scatter::{MASKED_LABEL, Reduce, Segments, knn_interpolate};
use burn_scatter_gnn::*;

use crate::recorded::Recorded;
use crate::stored::{self, store};
use crate::{assert_close, assert_refused, device, edges, ids, pairs, varied};

pub const RECORDED: Recorded = Recorded {
    weights: include_bytes!("../pyg/parts.weights.safetensors"),
    gradients: include_bytes!("../pyg/parts.gradients.safetensors"),
    tensors: include_bytes!("../pyg/parts.tensors.safetensors"),
};

const SORTED: [usize; 6] = [0, 0, 0, 0, 2, 2];

#[derive(Module, Debug)]
pub struct Layers {
    gcn_improved: GcnConv,
    gcn_without_loops: GcnConv,
    pub gcn_sum: GcnConv,
    mlp_silu: Mlp,
    mlp_gelu: Mlp,
    mlp_tanh: Mlp,
    edge_ending: EdgeConv<Mlp>,
    gps: GpsConv<GineConv<Linear>>,
    gps_graph: GpsConv<GcnConv>,
    gps_node: GpsConv<AnyConv>,
    gps_alone: GpsConv<GcnConv>,
    pool: TopKPool,
    pool_count: TopKPool,
    mesh: MessageConv<Mlp>,
    mesh_bipartite: MessageConv<Linear>,
    point_net: MessageConv<Mlp>,
}

pub fn weighted() -> EdgeList {
    EdgeList::weighted(stored::edges("edges", 6), RECORDED.matrix("weights").flatten(0, 1)).unwrap()
}

impl Layers {
    fn new() -> Self {
        use MessageInput::{Edge, Receiver, Sender};
        let (on, yes, no) = (&device(), Some(true), Some(false));
        let mlp = |sizes: &[usize], activation| MlpConfig::new(sizes.into()).with_activation(Some(activation));
        let ending = |activation| mlp(&[4, 5, 3], activation).with_plain_last(no);
        let gps = |heads, norm| GpsConvConfig::new(4).with_heads(heads).with_norm(norm);
        let gine = GineConvConfig::new(4).with_d_edge(Some(2)).init(LinearConfig::new(4, 4).init(on), on);
        let message = |inputs: &[_], how| MessageConvConfig::new().with_inputs(inputs.into()).with_aggregation(how);
        Self {
            gcn_improved: GcnConvConfig::new(4, 2).with_improved(yes).init(on),
            gcn_without_loops: GcnConvConfig::new(4, 2).with_add_self_loops(no).init(on),
            gcn_sum: GcnConvConfig::new(4, 5).with_normalize(no).init(on),
            mlp_silu: ending(Nonlinearity::Silu).with_act_first(yes).with_batch_norm(true).init(on),
            mlp_gelu: ending(Nonlinearity::Gelu).with_layer_norm(yes).init(on),
            mlp_tanh: mlp(&[4, 5, 3], Nonlinearity::Tanh).with_act_first(yes).init(on),
            edge_ending: EdgeConvConfig::new().init(mlp(&[8, 3], Nonlinearity::Silu).with_plain_last(no).init(on)),
            gps: gps(2, GpsNorm::Batch).init(Some(gine), on),
            gps_graph: gps(1, GpsNorm::Graph)
                .with_activation(Nonlinearity::Gelu)
                .init(Some(GcnConvConfig::new(4, 4).init(on)), on),
            gps_node: gps(4, GpsNorm::Node).init(Some(SageConvConfig::new(4, 4).init(on).into()), on),
            gps_alone: gps(2, GpsNorm::Off).init(None, on),
            pool: TopKPoolConfig::new(4).with_ratio(0.6).init(on),
            pool_count: TopKPoolConfig::new(4).with_count(Some(3)).with_multiplier(2.0).init(on),
            mesh: MessageConvConfig::new().init(MlpConfig::new(vec![10, 5, 3]).init(on)),
            mesh_bipartite: message(&[Edge, Receiver, Sender], Aggregation::Mean)
                .init(LinearConfig::new(8, 3).init(on)),
            point_net: message(&[Sender, Edge], Aggregation::Max).init(MlpConfig::new(vec![6, 5, 3]).init(on)),
        }
    }

    pub fn stored() -> Self {
        load_pyg_weights(Self::new(), store(RECORDED.weights)).unwrap()
    }

    fn forward(&self, case: &str, [x, narrow, features, points]: [Tensor<2>; 4]) -> Tensor<2> {
        let (plain, bipartite) = (stored::edges("edges", 6), stored::edges("bipartite", 4));
        let edges = &EdgeList::new(plain.clone()).with_features(features.clone()).unwrap();
        let between = |rows| EdgeList::new(bipartite.clone()).with_features(rows).unwrap();
        let sorted = &Segments::new(ids(SORTED), 3).unwrap();
        let gcn = |layer: &GcnConv| {
            let out = layer.forward(x.clone(), &layer.graph(&weighted()).unwrap());
            assert_close(layer.convolve(x.clone().into(), None, &weighted()).unwrap(), out.clone(), 0.0);
            Ok(out)
        };
        let pooled = |layer: &TopKPool| {
            let graphs = Segments::new(ids([0, 0, 2, 2, 2, 0]), 4)?;
            let Pooled { features, edges, graphs, nodes, .. } = layer.forward(x.clone(), edges, &graphs)?;
            let of_edges = edges.edges().receivers().reduce(edges.features().unwrap(), 0, Reduce::Sum)?;
            let sums = [features.clone(), edges.edges().propagate(features, Reduce::Sum)?, of_edges];
            let ids = [graphs, nodes].map(|segments| segments.index().float().unsqueeze_dim(1));
            Ok(Tensor::cat([&sums[..], &ids].concat(), 1))
        };
        let out = match case {
            "gcn_improved" => gcn(&self.gcn_improved),
            "gcn_without_loops" => gcn(&self.gcn_without_loops),
            "gcn_sum" => gcn(&self.gcn_sum),
            "mlp_silu" => Ok(self.mlp_silu.forward(x)),
            "mlp_gelu" => Ok(self.mlp_gelu.forward(x)),
            "mlp_tanh" => Ok(self.mlp_tanh.forward(x)),
            "edge_ending" => Ok(self.edge_ending.forward(x, &plain)),
            "gps" => self.gps.forward(x, edges, sorted),
            "gps_graph" => self.gps_graph.forward(x, edges, sorted),
            "gps_node" => self.gps_node.forward(x, edges, sorted),
            "gps_alone" => self.gps_alone.forward(x, edges, sorted),
            "pool" => pooled(&self.pool),
            "pool_count" => pooled(&self.pool_count),
            "mesh" => self.mesh.convolve(x.into(), None, edges),
            "mesh_bipartite" => {
                self.mesh_bipartite.convolve(x.into(), Some(narrow.into()), &between(features.narrow(0, 0, 6)))
            }
            "point_net" => {
                let ways =
                    bipartite.senders().select(points, 0).unwrap() - bipartite.receivers().select(narrow, 0).unwrap();
                self.point_net.convolve(x.into(), None, &between(ways))
            }
            "appnp" => AppnpConfig::new(3, 0.2).init().forward(x, &weighted()),
            "appnp_sum" => AppnpConfig::new(2, 0.4).with_normalize(false).init().convolve(x.into(), None, &weighted()),
            "padded" => sorted.padding(None).and_then(|padding| {
                Ok(Tensor::cat(vec![padding.pad(x)?, padding.mask().float().unsqueeze_dim(2)], 2).flatten(0, 1))
            }),
            "interpolated" => knn_interpolate(
                (narrow.detach().without_autodiff(), [0, 0, 2, 2]),
                (points.without_autodiff(), SORTED),
                x,
                3,
            ),
            other => panic!("no case {other}"),
        };
        out.unwrap()
    }
}

macro_rules! cases {
    ($($case:ident)*) => {$(
        #[test]
        fn $case() {
            RECORDED.check(stringify!($case), Layers::new, ["x", "narrow_receivers", "features", "points"], Layers::forward)
        }
    )*};
}
cases! {
    gcn_improved gcn_without_loops gcn_sum mlp_silu mlp_gelu mlp_tanh edge_ending gps gps_graph gps_node gps_alone pool
    pool_count mesh mesh_bipartite point_net appnp appnp_sum padded interpolated
}

#[test]
fn labels_spread_as_in_pyg() {
    let labels = || Tensor::from_data([0, MASKED_LABEL, 1, 1, MASKED_LABEL, MASKED_LABEL], &device());
    let plain = EdgeList::new(stored::edges("edges", 6));
    assert_close(LabelPropagation::new(3, 0.8).spread(labels(), 3, &plain).unwrap(), RECORDED.matrix("spread"), 1e-6);
    let raw = LabelPropagation::new(2, 0.9).with_normalize(false);
    assert_close(raw.spread(labels(), 3, &weighted()).unwrap(), RECORDED.matrix("spread_raw"), 1e-6);
    assert_refused(raw.spread(labels(), 1, &plain), "LabelPropagation::spread: `labels` is out of range at node 2");
    assert_refused(
        LabelPropagation::new(1, 1.5).spread(labels(), 3, &plain),
        "LabelPropagation::spread: `alpha` is 1.5",
    );
}

#[test]
fn improved_loops_count_twice_without_weights_too() {
    let (layer, list) = (Layers::stored().gcn_improved, EdgeList::new(stored::edges("edges", 6)));
    let ones = EdgeList::weighted(list.edges().clone(), Tensor::ones([11], &device())).unwrap();
    let [actual, expected] =
        [list, ones].map(|edges| layer.convolve(RECORDED.matrix("x").into(), None, &edges).unwrap());
    assert_close(actual, expected, 0.0);
}

#[test]
#[should_panic(expected = "`graph` is not normalised as the layer's settings require")]
fn a_graph_cannot_overrule_a_layers_settings() {
    Layers::stored().gcn_improved.forward(RECORDED.matrix("x"), &weighted().normalized().unwrap());
}

#[test]
#[should_panic(expected = "`add_self_loops` needs `normalize`")]
fn loops_without_normalisation_are_refused() {
    GcnConvConfig::new(2, 2).with_normalize(Some(false)).with_add_self_loops(Some(true)).init(&device());
}

#[test]
fn configs_that_were_saved_without_the_options_load() {
    let mlp = MlpConfig::load_binary(br#"{"sizes": [2, 3], "batch_norm": false}"#).unwrap();
    assert_eq!((mlp.dropout, mlp.act_first, mlp.plain_last), (None, None, None));
    let gcn = br#"{"d_input": 2, "d_output": 3, "bias": true, "initializer": "Zeros"}"#;
    assert_eq!(GcnConvConfig::load_binary(gcn).unwrap().normalize, None);
}

#[test]
fn dropout_is_for_training_alone() {
    let (x, list) = (varied([200, 4], F32), EdgeList::new(edges(&[], 200)));
    let zeros = |rows: Tensor<2>| rows.clone().equal_scalar(0.0).float().mean().into_scalar::<f64>();
    for activation in [Nonlinearity::Tanh, Nonlinearity::ShiftedSoftplus] {
        let config = MlpConfig::new(vec![4, 8]).with_activation(Some(activation)).with_dropout(Some(0.25));
        assert_eq!(zeros(config.init(&device()).forward(x.clone())), 0.0);
        let network = config.with_plain_last(Some(false)).init(&device());
        assert!((zeros(network.forward(x.clone())) - 0.25).abs() < 0.07);
        assert_eq!(zeros(network.valid().forward(x.clone())), 0.0);
    }
    let appnp = AppnpConfig::new(1, 0.0).with_dropout(0.5).init();
    assert!((zeros(appnp.forward(x.clone(), &list).unwrap()) - 0.5).abs() < 0.22);
    assert_close(appnp.valid().forward(x.clone(), &list).unwrap(), x, 1e-6);
}

#[test]
fn a_network_without_a_first_linear_step_gives_the_same_messages() {
    #[derive(Module, Debug)]
    struct Opaque {
        inner: Mlp,
    }
    impl Network for Opaque {
        fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
            self.inner.forward(rows)
        }
    }
    let (x, layer) = (RECORDED.matrix("x"), Layers::stored().mesh);
    let list = weighted().with_features(RECORDED.matrix("features")).unwrap();
    let opaque = MessageConvConfig::new().init(Opaque { inner: layer.nn.clone() });
    let messages = layer.messages(x.clone().into(), None, &list).unwrap();
    assert_close(opaque.messages(x.clone().into(), None, &list).unwrap(), messages.clone(), 1e-5);
    assert_close(layer.aggregate(messages, &list).unwrap(), RECORDED.matrix("mesh.output"), 1e-5);
    assert_refused(
        layer.convolve(x.clone().into(), None, &weighted()),
        "MessageConv::convolve: `edges` is a list without features",
    );
    assert_refused(
        layer.convolve(x.narrow(1, 0, 3).into(), None, &list),
        "MessageConv::convolve: `features` is one of the inputs with widths",
    );
    let lone = EdgeList::new(edges(&[], 2)).with_features(Tensor::zeros([0, 2], &device())).unwrap();
    assert_close(
        layer.convolve(varied([2, 4], F32).into(), None, &lone).unwrap(),
        Tensor::zeros([2, 3], &device()),
        0.0,
    );
}

#[test]
fn pooling_carries_what_the_kept_edges_have() {
    let (values, graphs) =
        (|| Tensor::from_data([1.0, 2.0, 3.0], &device()), Segments::from_offsets(&[0, 3], &device()).unwrap());
    let list = EdgeList::weighted(edges(&[(0, 1), (2, 0), (1, 2)], 3), values()).unwrap();
    let list = list.with_mask(values() * 10).unwrap().with_relations(ids([0, 1, 0]), 2).unwrap();
    let pool = |count: usize| {
        let picks = graphs.top_k(Tensor::from_data([0.5, 0.1, 0.9], &device()), count).unwrap();
        Pooled::new(varied([3, 2], F32), &list, picks).unwrap()
    };
    let kept = pool(2).edges;
    assert_eq!(pairs(kept.edges()), [(0, 1)]);
    assert_eq!([kept.weights(), kept.mask()].map(|it| it.unwrap().into_scalar::<f32>()), [2.0, 20.0]);
    assert!(RgcnConvConfig::new(2, 2, 2).init(&device()).convolve(pool(2).features.into(), None, &kept).is_ok());
    assert_eq!(
        [0, 1].map(|count| (pool(count).features.dims(), pool(count).edges.edges().len())),
        [([0, 2], 0), ([1, 2], 0)]
    );
}

#[test]
fn layers_of_whole_graphs_keep_a_half_type() {
    let (layers, graphs) = (Layers::stored(), Segments::new(ids(SORTED), 3).unwrap());
    let halves = layers.clone().map(&mut crate::precision::Cast(F16));
    let run = |layers: &Layers, dtype| {
        let list = weighted().with_features(RECORDED.matrix("features").cast(dtype)).unwrap();
        let x = RECORDED.matrix("x").cast(dtype);
        let rows =
            [layers.gps.forward(x.clone(), &list, &graphs), AppnpConfig::new(2, 0.1).init().forward(x.clone(), &list)];
        let rows =
            rows.into_iter().map(Result::unwrap).chain([layers.pool.forward(x, &list, &graphs).unwrap().features]);
        Tensor::cat(rows.inspect(|rows| assert_eq!(rows.dtype(), dtype)).collect(), 0)
    };
    assert_close(run(&halves, F16), run(&layers, F32), 1e-2);
}
