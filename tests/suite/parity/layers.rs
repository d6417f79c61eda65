//! The layers, where a backend's own operations could lead them astray.

use std::collections::BTreeMap;

use anyhow::Result;
use approx::{assert_abs_diff_eq, assert_relative_eq};
use burn::module::{Module, ModuleMapper, Param};
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::elementary::{cos, exp, ln_1p};
use burn_scatter::first_non_finite;
use burn_scatter::prelude::*;
use burn_scatter_gnn::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;
use burn_scatter_train::internal::Start;

use crate::support::{float_dtypes, floats, ids, lock_generators, read, refuses};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        activations_are_exact_in_f64,
        roots_are_exact_in_f64,
        elementary_functions_are_exact_in_f64,
        a_negative_degree_is_refused,
        what_is_not_finite_is_found,
        gat_is_the_same_without_its_attention,
        gat_graphs_have_one_loop_for_each_node
    );
    for layer in ["gine", "gatv2", "transformer", "pna", "rgcn", "schnet", "edge"] {
        let run = move |device: &Device| run_layer(layer, false, DType::F32, device);
        suite.follows_flex(format!("layers::{layer}_follows_flex"), 1e-5, run);
    }
    for layer in ["gcn", "sage", "gat", "gine", "gatv2", "transformer", "pna", "rgcn", "schnet", "edge"] {
        let run = move |device: &Device| run_layer(layer, true, DType::F32, device);
        suite.follows_flex(format!("layers::masked_{layer}_follows_flex"), 1e-5, run);
    }
    for layer in ["improved", "message", "appnp", "labels", "gps", "pool"] {
        let run = move |device: &Device| run_layer(layer, true, DType::F32, device);
        suite.follows_flex(format!("layers::masked_{layer}_follows_flex"), 1e-5, run);
    }
    suite.follows_flex("layers::an_explanation_follows_flex", 1e-5, explanation);
    for layer in ["hetero", "hgt", "light_gcn"] {
        suite.follows_flex(format!("layers::{layer}_follows_flex"), 1e-5, move |device: &Device| {
            run_typed(layer, device)
        });
    }
    // These take exponentials, logarithms or cosines. Flex's own f64 is held to its f32, which is held to PyG.
    for layer in ["gated", "pna", "schnet"] {
        suite.test(format!("layers::{layer}_is_exact_in_f64"), move |_, device| {
            let run = |dtype, device: &Device| run_layer(layer, false, dtype, device);
            let exact = run(DType::F64, &Device::flex())?;
            assert_abs_diff_eq!(run(DType::F32, &Device::flex())?[..], exact[..], epsilon = 1e-5);
            assert_abs_diff_eq!(run(DType::F64, device)?[..], exact[..], epsilon = 1e-12);
            Ok(())
        });
    }
}

/// Casts every weight.
struct Cast(DType);

impl ModuleMapper for Cast {
    fn map_float<const D: usize>(&mut self, weight: Param<Tensor<D>>) -> Param<Tensor<D>> {
        weight.map(|weight| weight.cast(self.0))
    }
}

/// What is no `Conv`, as one.
struct Step<F>(F);

impl<F: Fn(Tensor<2>, &EdgeList) -> burn_scatter::Result<Tensor<2>>> Conv for Step<F> {
    fn convolve(&self, senders: Features, _: Option<Features>, edges: &EdgeList) -> burn_scatter::Result<Tensor<2>> {
        self.0(senders.into_dense()?, edges)
    }
}

fn explanation(device: &Device) -> Result<Vec<f64>> {
    let edges = EdgeList::new(Edges::new(ids(&[1, 2, 0], device), ids(&[0, 0, 2], device), 3)?);
    let layer = Start::Formula.fill(SageConvConfig::new(2, 3).init(device), device);
    let x = floats(vec![1.0, -2.0, 0.5, 3.0, -1.5, 0.25], [3, 2], DType::F32, device);
    let model = |x, edges: &EdgeList| layer.convolve(x, None, edges).map(|rows| rows.narrow(0, 0, 1));
    let found = Explainer::new().with_epochs(4).explain(x, &edges, Explained::Class, model)?;
    Ok([found.edges, found.columns].concat())
}

/// The output of a layer, and the gradients of its features and mask. The layers' own tests compare Flex with PyG.
fn run_layer(name: &str, is_masked: bool, dtype: DType, device: &Device) -> Result<Vec<f64>> {
    fn filled<M: Module + Conv + 'static>(layer: M, (device, dtype): (&Device, DType)) -> Box<dyn Conv> {
        Box::new(Start::Formula.fill(layer, device).map(&mut Cast(dtype)))
    }
    let (on, mut random) = (&device.clone().autodiff(), Random::new(1));
    let edges = Edges::new(ids(&random.slots(14, 6, 0), device), ids(&random.slots(14, 5, 0), device), 6)?;
    let mut draw = |shape: [usize; 2]| floats(random.multiples(shape[0] * shape[1], 1000, 1e-3), shape, dtype, on);
    let (x, rows) = (draw([6, 4]).require_grad(), draw([14, 4]));
    let [weights, mask] = [(); 2].map(|()| (draw([14, 1]) + 1.0).flatten::<1>(0, 1));
    let (mask, edges) = (mask.detach().require_grad(), EdgeList::weighted(edges, weights)?.with_features(rows)?);
    let edges = edges.with_relations(ids(&Random::new(2).slots(14, 3, 0), device), 3)?;
    let edges = if is_masked { edges.with_mask(mask.clone())? } else { edges };
    let graphs = Segments::new(ids(&[1, 0, 1, 1, 0, 1], device), 2)?;
    let layer: Box<dyn Conv> = match name {
        "gcn" => filled(GcnConvConfig::new(4, 4).init(on), (on, dtype)),
        "sage" => filled(SageConvConfig::new(4, 4).init(on), (on, dtype)),
        "gat" => filled(GatConvConfig::new(4, 4).with_heads(2).with_d_edge(Some(4)).init(on), (on, dtype)),
        "gine" => filled(GineConvConfig::new(4).init(MlpConfig::new(vec![4, 4]).init(on), on), (on, dtype)),
        "gatv2" => filled(Gatv2ConvConfig::new(4, 4).with_heads(2).with_d_edge(Some(4)).init(on), (on, dtype)),
        "transformer" => {
            filled(TransformerConvConfig::new(4, 4).with_heads(2).with_d_edge(Some(4)).init(on), (on, dtype))
        }
        "gated" => filled(TransformerConvConfig::new(4, 4).with_beta(true).init(on), (on, dtype)),
        "pna" => filled(PnaConvConfig::new(4, 4, vec![1, 2, 3]).init(on), (on, dtype)),
        "rgcn" => filled(RgcnConvConfig::new(4, 4, 3).with_bases(Some(2)).init(on), (on, dtype)),
        "schnet" => filled(SchNetBlockConfig::new(4, 4, 4, 1.5).init(on), (on, dtype)),
        "improved" => filled(GcnConvConfig::new(4, 4).with_improved(Some(true)).init(on), (on, dtype)),
        "message" => filled(MessageConvConfig::new().init(MlpConfig::new(vec![12, 4, 4]).init(on)), (on, dtype)),
        "appnp" => Box::new(AppnpConfig::new(2, 0.2).init()),
        "labels" => {
            Box::new(Step(|x, edges: &EdgeList| LabelPropagation::new(2, 0.5).spread_rows(x * 0.1 + 0.3, edges)))
        }
        "gps" => {
            let layer = GpsConvConfig::new(4).with_heads(2).with_norm(GpsNorm::Graph);
            let layer = Start::Formula.fill(layer.init(Some(GcnConvConfig::new(4, 4).init(on)), on), on);
            Box::new(Step(move |x, edges: &EdgeList| layer.forward(x, edges, &graphs)))
        }
        "pool" => {
            let layer = Start::Formula.fill(TopKPoolConfig::new(4).with_ratio(0.7).init(on), on);
            Box::new(Step(move |x, edges: &EdgeList| {
                let Pooled { features, edges, .. } = layer.forward(x, edges, &graphs)?;
                AppnpConfig::new(1, 0.5).init().forward(features, &edges)
            }))
        }
        _ => filled(EdgeConvConfig::new().init(MlpConfig::new(vec![8, 4]).init(on)), (on, dtype)),
    };
    let out = layer.convolve(x.clone().into(), None, &edges)?;
    let gradients = (out.clone() * draw(out.dims())).backward();
    let of_mask = if is_masked { read(mask.grad(&gradients).expect("the mask is tracked")) } else { Vec::new() };
    Ok([read(out), read(x.grad(&gradients).expect("x is tracked")), of_mask].concat())
}

/// The output of a layer for several kinds of node, and the gradient of its first input.
fn run_typed(name: &str, device: &Device) -> Result<Vec<f64>> {
    let (on, mut random) = (&device.clone().autodiff(), Random::new(1));
    let (relations, count) =
        ([["a", "knows", "a"], ["a", "likes", "b"], ["b", "draws", "a"]], |kind| if kind == "a" { 6 } else { 3 });
    let list = |relation @ [from, _, to]: [&'static str; 3]| {
        let [senders, receivers] = [from, to].map(|kind| ids(&random.slots(9, count(kind), 0), device));
        Ok((relation, EdgeList::new(Edges::bipartite(senders, receivers, count(from), count(to))?)))
    };
    let edges = EdgeSets::new(relations.into_iter().map(list).collect::<Result<Vec<_>>>()?)?;
    let mut draw = |shape: [usize; 2]| floats(random.multiples(shape[0] * shape[1], 1000, 1e-3), shape, DType::F32, on);
    let x = BTreeMap::from(["a", "b"].map(|kind| (kind.to_owned(), draw([count(kind), 4]).require_grad())));
    let rows = match name {
        "hetero" => {
            let layer = HeteroConv::new(relations.map(|relation| (relation, GcnConvConfig::new(4, 4).init(on))));
            Start::Formula.fill(layer.with_aggregation(Aggregation::Max), on).forward(&x, &edges)?
        }
        "hgt" => {
            let config = HgtConvConfig::new(
                vec![("a".into(), 4), ("b".into(), 4)],
                relations.map(|it| it.map(String::from)).into(),
                2,
            );
            Start::Formula.fill(config.with_heads(2).init(on), on).forward(&x, &edges)?
        }
        _ => {
            let mut model = LightGcnConfig::new(6, 4, 2).init(on);
            model.embedding = model.embedding.map(|_| x["a"].clone());
            [("a".into(), model.forward(edges.get("knows")?)?)].into()
        }
    };
    let out = Tensor::cat(rows.into_values().collect(), 0);
    let gradients = (out.clone() * draw(out.dims())).backward();
    Ok([read(out), read(x["a"].grad(&gradients).expect("x is tracked"))].concat())
}

/// The output, and then the gradient of its sum.
fn with_gradient(
    values: &[f64],
    device: &Device,
    function: impl Fn(Tensor<1>) -> Result<Tensor<1>>,
) -> Result<Vec<f64>> {
    let x = floats(values.to_vec(), [values.len()], DType::F64, &device.clone().autodiff()).require_grad();
    let out = function(x.clone())?;
    Ok([read(out.clone()), read(x.grad(&out.backward()).expect("x is tracked"))].concat())
}

fn activations_are_exact_in_f64(_: Target, device: &Device) -> Result<()> {
    let x = [-800.0, -3.7, -1e-3, 0.0, 2.5, 800.0];
    let expected = [x.map(|x| if x > 0.0 { x } else { f64::exp_m1(x) }), x.map(|x| f64::min(x, 0.0).exp())].concat();
    assert_abs_diff_eq!(with_gradient(&x, device, |x| Ok(elu(x)))?[..], expected[..], epsilon = 1e-14);
    let expected = [x.map(|x| f64::max(x, 0.1 * x)), x.map(|x| if x > 0.0 { 1.0 } else { 0.1 })].concat();
    assert_abs_diff_eq!(with_gradient(&x, device, |x| Ok(leaky_relu(x, 0.1)))?[..], expected[..], epsilon = 1e-13);
    let special = with_gradient(&[f64::NEG_INFINITY, f64::INFINITY], device, |x| Ok(elu(x)))?;
    assert_eq!(special, [-1.0, f64::INFINITY, 0.0, 1.0]);
    Ok(())
}

fn elementary_functions_are_exact_in_f64(_: Target, device: &Device) -> Result<()> {
    let x = [f64::NEG_INFINITY, -30.0, -1.7, 0.0, 0.9];
    assert_abs_diff_eq!(
        with_gradient(&x, device, |x| Ok(exp(x)?))?[..],
        x.map(f64::exp).repeat(2)[..],
        epsilon = 1e-15
    );
    let x = [-0.75, 0.0, 1e-17, 1e-12, 0.7, 2e9, 1e30];
    let expected = [x.map(f64::ln_1p), x.map(|x| 1.0 / (1.0 + x))].concat();
    let found = with_gradient(&x, device, |x| Ok(ln_1p(x)?))?;
    assert_relative_eq!(found[..], expected[..], epsilon = 0.0, max_relative = 1e-14);
    let x = [-std::f64::consts::PI, -0.3, 0.0, 2.9, 20.0];
    let expected = [x.map(f64::cos), x.map(|x| -x.sin())].concat();
    assert_abs_diff_eq!(with_gradient(&x, device, |x| Ok(cos(x)))?[..], expected[..], epsilon = 1e-14);
    Ok(())
}

fn roots_are_exact_in_f64(_: Target, device: &Device) -> Result<()> {
    let tracked = device.clone().autodiff();
    let matrix = |values: &[f64], shape| floats(values.to_vec(), shape, DType::F64, &tracked);
    let edges = Edges::new(ids(&[0], device), ids(&[1], device), 2)?;

    // The second node gets w / √(w + 1) of the first's feature.
    let mut gcn = GcnConvConfig::new(1, 1).with_bias(false).init(&tracked);
    gcn.weight = Param::from_tensor(matrix(&[1.0], [1, 1]));
    let found = with_gradient(&[2.0], device, |weight| {
        Ok(gcn.forward(matrix(&[1.0, 0.0], [2, 1]), &GcnGraph::weighted(&edges, weight)?).flatten(0, 1))
    })?;
    assert_abs_diff_eq!(found[..], [1.0, 2.0 / 3f64.sqrt(), 2.0 / 27f64.sqrt()], epsilon = 1e-14);

    let mut sage = SageConvConfig::new(2, 2).with_bias(false).with_normalize(true).init(&tracked);
    sage.neighbor_weight = Param::from_tensor(matrix(&[0.0; 4], [2, 2]));
    sage.root_weight = Some(Param::from_tensor(matrix(&[1.0, 0.0, 0.0, 1.0], [2, 2])));
    let found =
        with_gradient(&[3.0, 4.0, 0.0, 2.0], device, |x| Ok(sage.forward(x.reshape([2, 2]), &edges).flatten(0, 1)))?;
    assert_abs_diff_eq!(found[..], [0.6, 0.8, 0.0, 1.0, 0.032, -0.024, 0.5, 0.0], epsilon = 1e-14);
    Ok(())
}

fn a_negative_degree_is_refused(_: Target, device: &Device) -> Result<()> {
    let edges = Edges::new(ids(&[0, 1], device), ids(&[1, 2], device), 3)?;
    let graph = |weights: [f64; 2]| GcnGraph::weighted(&edges, floats(weights.into(), [2], DType::F32, device));
    refuses(graph([-2.0, 1.0]), "gives node 1 the degree -1");
    refuses(graph([-2.0, 1.0]), "absolute values");
    refuses(graph([1.0, f64::NAN]), "gives node 2 the degree NaN");
    refuses(graph([f64::INFINITY, 1.0]), "gives node 1 the degree inf");
    assert_eq!(graph([-1.0, -0.5])?.num_nodes(), 3);
    Ok(())
}

fn what_is_not_finite_is_found(_: Target, device: &Device) -> Result<()> {
    for dtype in float_dtypes(device) {
        let first = |values: &[f64]| first_non_finite(floats(values.into(), [values.len()], dtype, device));
        assert_eq!([first(&[])?, first(&[0.0, -6e4])?], [None; 2]);
        assert_eq!([first(&[1.0, f64::NAN, f64::INFINITY])?, first(&[f64::NEG_INFINITY])?], [Some(1), Some(0)]);
    }
    Ok(())
}

/// A GPU takes other kernels where the attention is not asked for.
fn gat_is_the_same_without_its_attention(_: Target, device: &Device) -> Result<()> {
    let (on, mut random, _generators) = (&device.clone().autodiff(), Random::new(1), lock_generators());
    let edges = Edges::new(ids(&random.slots(14, 6, 0), device), ids(&random.slots(14, 5, 0), device), 6)?;
    let graph = GatGraph::new(&edges)?;
    let mut draw = |shape: [usize; 2]| floats(random.multiples(shape[0] * shape[1], 1000, 1e-3), shape, DType::F32, on);
    let (x, upstream) = (draw([6, 4]).require_grad(), draw([6, 8]));
    for d_receiver in [None, Some(4)] {
        let config = GatConvConfig::new(4, 4).with_heads(2).with_d_receiver(d_receiver).with_dropout(0.25);
        let layer = Start::Formula.fill(config.init(on), on);
        let run = |forward: &dyn Fn() -> Tensor<2>| {
            on.seed(1);
            let out = forward();
            let gradients = (out.clone() * upstream.clone()).backward();
            let inputs = [x.clone(), layer.weight.val(), layer.sender_attention.val(), layer.receiver_attention.val()];
            [read(out), inputs.map(|input| read(input.grad(&gradients).unwrap())).concat()].concat()
        };
        let expected = run(&|| layer.forward_with_attention(x.clone(), &graph).0);
        assert_abs_diff_eq!(run(&|| layer.forward(x.clone(), &graph))[..], expected[..], epsilon = 1e-5);
    }
    Ok(())
}

fn gat_graphs_have_one_loop_for_each_node(_: Target, device: &Device) -> Result<()> {
    let listed = |senders: &[usize], receivers: &[usize]| Edges::new(ids(senders, device), ids(receivers, device), 2);
    let (mixed, sorted) = (listed(&[1, 1, 0], &[1, 0, 1])?, Edges::from_offsets(&[0, 3, 3], &[0, 1, 0], 2, device)?);
    for (edges, expected) in [
        (listed(&[], &[])?, vec![[0, 0], [1, 1]]),
        (listed(&[1, 1], &[1, 1])?, vec![[0, 0], [1, 1]]),
        (listed(&[1], &[0])?, vec![[1, 0], [0, 0], [1, 1]]),
        (GatGraph::new(&mixed)?.edges().to_device(device)?, vec![[1, 0], [0, 1], [0, 0], [1, 1]]),
        (Edges::concat([&mixed, &sorted])?, vec![[1, 0], [0, 1], [3, 2], [0, 0], [1, 1], [2, 2], [3, 3]]),
    ] {
        let graph = GatGraph::new(&edges)?;
        let [senders, receivers] = [graph.edges().senders(), graph.edges().receivers()].map(|end| read(end.index()));
        assert_eq!(Vec::from_iter(senders.iter().zip(receivers).map(|(&from, to)| [from as i32, to as i32])), expected);
    }
    Ok(())
}
