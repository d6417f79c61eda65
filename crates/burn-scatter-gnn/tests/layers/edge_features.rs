//! The layers of tests/pyg/generate_edges.py.

use burn::config::Config;
use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::DType::{F32, F64};
use burn::tensor::{Tensor, TensorData};
use burn_scatter::Relations;
use burn_scatter_gnn::*;

use crate::masks::Case;
use crate::pyg::parameters;
use crate::recorded::Recorded;
use crate::stored::{self, store};
use crate::{assert_close, device, edges, varied};

const RECORDED: Recorded = Recorded {
    weights: include_bytes!("../pyg/edges.weights.safetensors"),
    gradients: include_bytes!("../pyg/edges.gradients.safetensors"),
    tensors: include_bytes!("../pyg/edges.tensors.safetensors"),
};

const LEAVES: [&str; 4] = ["x", "narrow_receivers", "features", "distances"];

fn data(name: &str) -> Option<TensorData> {
    RECORDED.data(name)
}

fn matrix(name: &str) -> Tensor<2> {
    RECORDED.matrix(name)
}

#[derive(Module, Debug)]
pub struct Layers {
    gine: GineConv<Mlp>,
    gine_bipartite: GineConv<Linear>,
    gat: GatConv,
    gat_bipartite: GatConv,
    gatv2: Gatv2Conv,
    gatv2_edges: Gatv2Conv,
    gatv2_bipartite: Gatv2Conv,
    transformer: TransformerConv,
    transformer_edges: TransformerConv,
    transformer_bipartite: TransformerConv,
    pna: PnaConv,
    pna_edges: PnaConv,
    pna_deep: PnaConv,
    rgcn: RgcnConv,
    rgcn_bases: RgcnConv,
    schnet: SchNetBlock,
    edge_max: EdgeConv<Linear>,
    edge_sum: EdgeConv<Mlp>,
    edge_deep: EdgeConv<Mlp>,
    gcn_bipartite: GcnConv,
}

impl Layers {
    fn new() -> Self {
        use PnaAggregator::{Max, Mean, Min, Std, Sum, Var};
        use PnaScaler::{Amplification, Attenuation, Identity, InverseLinear};
        let (on, two) = (&device(), Some(2));
        let by_row = |sizes, activation| {
            MlpConfig::new(sizes).with_layer_norm(Some(true)).with_activation(Some(activation)).init(on)
        };
        let gat = |heads| GatConvConfig::new(4, 2).with_heads(heads).with_d_edge(two);
        let gatv2 = |d_head, heads| Gatv2ConvConfig::new(4, d_head).with_heads(heads);
        let transformer = |d_head, heads| TransformerConvConfig::new(4, d_head).with_heads(heads);
        let aggregators = [Sum, Mean, Min, Max, Var, Std];
        let scalers = [Identity, Amplification, Attenuation, PnaScaler::Linear, InverseLinear];
        let pna = |d_output, aggregators: &[_], scalers: &[_]| {
            PnaConvConfig::new(4, d_output, vec![0, 1])
                .with_aggregators(aggregators.into())
                .with_scalers(scalers.into())
        };
        let edge = |aggregation| EdgeConvConfig::new().with_aggregation(aggregation);
        Self {
            gine: GineConvConfig::new(4)
                .with_d_edge(two)
                .with_train_eps(true)
                .init(by_row(vec![4, 5, 2], Nonlinearity::Elu), on),
            gine_bipartite: GineConvConfig::new(2).init(LinearConfig::new(2, 3).init(on), on),
            gat: gat(3).init(on),
            gat_bipartite: gat(2).with_d_receiver(two).init(on),
            gatv2: gatv2(2, 3).with_share_weights(true).init(on),
            gatv2_edges: gatv2(3, 2).with_concat(false).with_negative_slope(0.1).with_d_edge(two).init(on),
            gatv2_bipartite: gatv2(4, 2).with_d_receiver(two).with_d_edge(two).with_bias(false).init(on),
            transformer: transformer(3, 2).with_root_weight(false).init(on),
            transformer_edges: transformer(4, 3).with_d_edge(two).init(on),
            transformer_bipartite: transformer(3, 2)
                .with_d_receiver(two)
                .with_concat(false)
                .with_beta(true)
                .with_d_edge(two)
                .init(on),
            pna: pna(6, &aggregators, &scalers).with_towers(2).init(on),
            pna_edges: pna(2, &aggregators[1..], &scalers[..3])
                .with_d_edge(two)
                .with_towers(2)
                .with_divide_input(true)
                .init(on),
            pna_deep: pna(3, &aggregators, &scalers[1..3])
                .with_pre_layers(2)
                .with_post_layers(3)
                .with_activation(Nonlinearity::Elu)
                .init(on),
            rgcn: RgcnConvConfig::new(4, 3, 4).init(on),
            rgcn_bases: RgcnConvConfig::new(4, 3, 4)
                .with_d_receiver(two)
                .with_bases(two)
                .with_aggregation(Aggregation::Sum)
                .init(on),
            schnet: SchNetBlockConfig::new(4, 2, 5, 2.0).init(on),
            edge_max: edge(Aggregation::Max).init(LinearConfig::new(8, 3).init(on)),
            edge_sum: edge(Aggregation::Sum).init(MlpConfig::new(vec![8, 3]).init(on)),
            edge_deep: edge(Aggregation::Mean).init(by_row(vec![8, 4, 2], Nonlinearity::LeakyRelu(0.01))),
            gcn_bipartite: GcnConvConfig::new(4, 2).init(on),
        }
    }

    pub fn stored() -> Self {
        load_pyg_weights(Self::new(), store(RECORDED.weights)).unwrap()
    }

    fn forward(&self, case: &str, [x, narrow, features, distances]: [Tensor<2>; 4]) -> Tensor<2> {
        let (edges, pairs) = (&stored::edges("edges", 6), &stored::edges("bipartite", 4));
        let (looped, paired) = (&GatGraph::new(edges).unwrap(), &GatGraph::as_given(pairs));
        let (few, distances) = (features.clone().narrow(0, 0, pairs.len()), distances.flatten::<1>(0, 1));
        let relations = |edges: &burn_scatter::Edges| {
            Relations::new(edges, Tensor::from_data(data("relations").unwrap(), &device()).narrow(0, 0, edges.len()), 4)
                .unwrap()
        };
        match case {
            "gine" => self.gine.forward(x, edges, features),
            "gine_bipartite" => self.gine_bipartite.forward_bipartite(x.narrow(1, 0, 2), narrow, pairs, few),
            "gat" => self.gat.forward_with_edge_features(x, looped, features).0,
            "gat_bipartite" => {
                let edges = EdgeList::new(pairs.clone()).with_features(few).unwrap();
                self.gat_bipartite.convolve(x.into(), Some(narrow.into()), &edges).unwrap()
            }
            "gatv2" => self.gatv2.forward(x, looped, None),
            "gatv2_edges" => self.gatv2_edges.forward(x, looped, Some(features)),
            "gatv2_bipartite" => self.gatv2_bipartite.forward_bipartite(x, narrow, paired, Some(few)),
            "transformer" => self.transformer.forward(x, edges, None),
            "transformer_edges" => self.transformer_edges.forward(x, edges, Some(features)),
            "transformer_bipartite" => self.transformer_bipartite.forward_bipartite(x, narrow, pairs, Some(few)),
            "pna" => self.pna.forward(x, edges, None),
            "pna_edges" => self.pna_edges.forward(x, edges, Some(features)),
            "pna_deep" => self.pna_deep.forward(x, edges, None),
            "rgcn" => self.rgcn.forward(x, &relations(edges)),
            "rgcn_bases" => self.rgcn_bases.forward_bipartite(x, narrow, &relations(pairs)),
            "schnet" => self.schnet.forward(x, edges, distances, features),
            "edge_max" => self.edge_max.forward(x, edges),
            "edge_sum" => self.edge_sum.forward(x, edges),
            "edge_deep" => self.edge_deep.forward(x, edges),
            "gcn_bipartite" => {
                let graph = GcnGraph::bipartite(pairs, Some(distances.narrow(0, 0, pairs.len()))).unwrap();
                self.gcn_bipartite.forward(x, &graph)
            }
            other => panic!("no case {other}"),
        }
    }
}

/// The edges carry all that any layer takes.
fn case<'a>(name: &str, layer: &'a dyn Conv) -> Case<'a> {
    let is_bipartite = name.ends_with("bipartite") || name == "rgcn_bases";
    let edges = if is_bipartite { stored::edges("bipartite", 4) } else { stored::edges("edges", 6) };
    let (count, rows) = (edges.len(), |name| matrix(name).narrow(0, 0, if is_bipartite { 6 } else { 11 }));
    let edges = EdgeList::weighted(edges, rows("distances").flatten(0, 1)).unwrap().with_features(rows("features"));
    let relations = Tensor::from_data(data("relations").unwrap(), &device()).narrow(0, 0, count);
    Case {
        name: format!("edges.{name}"),
        layer,
        senders: matrix("x").narrow(1, 0, if name == "gine_bipartite" { 2 } else { 4 }),
        receivers: is_bipartite.then(|| matrix("narrow_receivers")),
        edges: edges.unwrap().with_relations(relations, 4).unwrap(),
        upstream: matrix(&format!("{name}.upstream")),
        output: matrix(&format!("{name}.output")),
    }
}

macro_rules! cases {
    ($($case:ident)*) => {
        $(#[test]
        fn $case() {
            RECORDED.check(stringify!($case), Layers::new, LEAVES, Layers::forward)
        })*

        impl Layers {
            pub fn cases(&self) -> Vec<Case<'_>> {
                vec![$(case(stringify!($case), &self.$case)),*]
            }
        }
    };
}
cases! {
    gine gine_bipartite gat gat_bipartite gatv2 gatv2_edges gatv2_bipartite transformer transformer_edges
    transformer_bipartite pna pna_edges pna_deep rgcn rgcn_bases schnet edge_max edge_sum edge_deep gcn_bipartite
}

#[test]
fn weights_that_were_not_shared_do_not_load_as_shared() {
    let mut layers = Layers::new();
    layers.gatv2_edges.lin_r = None;
    let message = load_pyg_weights(layers, store(RECORDED.weights)).unwrap_err().to_string();
    assert!(message.contains("no place for `gatv2_edges.lin_r.weight`"), "{message}");
}

#[test]
fn configs_without_the_newer_keys_load() {
    let mlp = MlpConfig::load_binary(br#"{"sizes": [2, 3, 1], "batch_norm": true}"#).unwrap().init(&device());
    assert_eq!((mlp.activation, mlp.norms.len()), (Nonlinearity::Relu, 1));
    let gat = br#"{"d_input": 2, "d_head": 3, "heads": 1, "d_receiver": null, "concat": true, "negative_slope": 0.2,
        "dropout": 0.0, "bias": true, "initializer": "Ones"}"#;
    assert_eq!(GatConvConfig::load_binary(gat).unwrap().d_edge, None);
}

#[test]
fn the_deviation_of_pna_keeps_its_digits_far_from_zero() {
    let config = PnaConvConfig::new(1, 1, vec![0, 1]).with_aggregators(vec![PnaAggregator::Std]);
    let mut layer = config.with_scalers(vec![PnaScaler::Identity]).init(&device());
    let fixed = |weight: Tensor<2>| Linear { weight: burn::module::Param::from_tensor(weight), bias: None };
    let second = || fixed(Tensor::from_data([[0.0], [1.0]], &device()));
    (layer.pre_nns[0].lins[0], layer.post_nns[0].lins[0]) = (second(), second());
    layer.lin = fixed(Tensor::ones([1, 1], &device()));
    let x = Tensor::<2>::from_data([[9999.5], [10000.5]], &device());
    assert_close(
        layer.forward(x, &edges(&[(0, 0), (1, 0)], 2), None),
        Tensor::from_data([[0.5], [0.0]], &device()),
        1e-6,
    );
}

#[test]
fn layers_run_on_a_graph_without_edges() {
    let (layers, edges, x) = (Layers::new(), &edges(&[], 3), || varied([3, 4], F32));
    let (rows, relations) = (varied([0, 2], F32), Relations::new(edges, crate::ids([]), 4).unwrap());
    for out in [
        layers.gine.forward(x(), edges, rows.clone()),
        layers.gat.forward_with_edge_features(x(), &GatGraph::new(edges).unwrap(), rows.clone()).0,
        layers.gatv2_edges.forward(x(), &GatGraph::as_given(edges), Some(rows.clone())),
        layers.transformer_edges.forward(x(), edges, Some(rows.clone())),
        layers.pna.forward(x(), edges, None),
        layers.pna_edges.forward(x(), edges, Some(rows.clone())),
        layers.rgcn.forward(x(), &relations),
        layers.schnet.forward(x(), edges, varied([0], F32), rows.clone()),
        layers.edge_deep.forward(x(), edges),
    ] {
        let gradients = out.backward();
        assert!(out.dims()[0] == 3 && out.into_data().iter::<f32>().all(f32::is_finite));
        let found = parameters(&layers, Some(&gradients)).into_iter().filter_map(|(_, gradient)| gradient);
        assert!(found.into_iter().all(|gradient| gradient.iter::<f32>().all(f32::is_finite)));
    }
}

#[test]
#[should_panic(expected = "TransformerConv::forward: `edge_features` is missing")]
fn a_layer_with_edge_features_needs_them() {
    Layers::new().transformer_edges.forward(varied([2, 4], F32), &edges(&[(0, 1)], 2), None);
}

#[test]
#[should_panic(expected = "PnaConv::forward: `edge_features` is given; expected none")]
fn a_layer_without_does_not_ignore_them() {
    Layers::new().pna.forward(varied([2, 4], F32), &edges(&[(0, 1)], 2), Some(varied([1, 2], F32)));
}

#[test]
#[should_panic(expected = "Gatv2Conv::forward: `edge_features` has shape [3, 2]; expected [1, 2]")]
fn features_are_those_of_the_edges_before_their_loops() {
    let graph = GatGraph::new(&edges(&[(0, 1)], 2)).unwrap();
    Layers::new().gatv2_edges.forward(varied([2, 4], F32), &graph, Some(varied([3, 2], F32)));
}

#[test]
#[should_panic(expected = "GineConv::forward: `edge_features` has dtype f64; expected f32")]
fn edge_features_have_the_dtype_of_the_layer() {
    Layers::new().gine.forward(varied([2, 4], F32), &edges(&[(0, 1)], 2), varied([1, 2], F64));
}
