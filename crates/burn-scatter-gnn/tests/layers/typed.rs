//! The typed layers and LightGCN against the files that tests/pyg/generate_typed.py writes.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, Param};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::activation::relu;
use burn::tensor::{DType, Tensor, TensorData, Tolerance};
use burn_scatter::Edges;
use burn_scatter_gnn::*;
use burn_store::{ModuleStore, bridge};

use crate::pyg::parameters;
use crate::stored::store;
use crate::{assert_close, assert_refused, device};

const TOLERANCE: f64 = 1e-5;
const KINDS: [(&str, [usize; 2]); 3] = [("user", [6, 3]), ("film", [4, 4]), ("genre", [2, 2])];
const RELATIONS: [[&str; 3]; 5] = [
    ["user", "follows", "user"],
    ["user", "rates", "film"],
    ["film", "rated_by", "user"],
    ["genre", "holds", "film"],
    ["film", "is_in", "genre"],
];

type Rows = BTreeMap<String, Tensor<2>>;

#[derive(Module, Debug)]
struct Layers {
    hetero_sum: HeteroConv<AnyConv>,
    hetero_mean: HeteroConv<AnyConv>,
    hetero_max: HeteroConv<AnyConv>,
    converted: Converted,
    hgt: HgtConv,
    light: LightGcn,
}

/// What `to_hetero` makes of a model.
#[derive(Module, Debug)]
struct Converted {
    conv1: HeteroConv<SageConv>,
    conv2: HeteroConv<GatConv>,
    lin: Named<Linear>,
}

fn shape(kind: &str) -> [usize; 2] {
    KINDS.into_iter().find(|it| it.0 == kind).unwrap().1
}

impl Layers {
    fn load(bytes: &[u8]) -> Self {
        let on = &device();
        let sage = |[from, _, to]: [&str; 3]| {
            SageConvConfig::new(shape(from)[1], 4).with_d_receiver(Some(shape(to)[1])).init(on)
        };
        let any = |relation: [&str; 3]| match relation[1] {
            "follows" => AnyConv::from(GcnConvConfig::new(3, 4).init(on)),
            "rates" => GatConvConfig::new(3, 2).with_heads(2).with_d_receiver(Some(4)).init(on).into(),
            _ => sage(relation).into(),
        };
        let mixed = |aggregation| HeteroConv::new(RELATIONS.map(|it| (it, any(it)))).with_aggregation(aggregation);
        let gats = HeteroConv::new(RELATIONS.map(|it| (it, GatConvConfig::new(4, 4).init(on))));
        let kinds = KINDS.map(|(kind, [_, width])| (kind.into(), width));
        let layers = Self {
            hetero_sum: mixed(Aggregation::Sum),
            hetero_mean: mixed(Aggregation::Mean),
            hetero_max: mixed(Aggregation::Max),
            converted: Converted {
                conv1: HeteroConv::new(RELATIONS.map(|it| (it, sage(it)))).with_aggregation(Aggregation::Mean),
                conv2: gats.with_aggregation(Aggregation::Mean).without_self_loops(),
                lin: KINDS.into_iter().map(|(kind, _)| (kind, LinearConfig::new(4, 4).init(on))).collect(),
            },
            hgt: HgtConvConfig::new(kinds.into(), RELATIONS.map(|it| it.map(String::from)).into(), 2)
                .with_heads(2)
                .init(on),
            light: LightGcnConfig::new(6, 4, 2).init(on),
        };
        load_pyg_weights(layers, store(bytes)).unwrap()
    }

    fn stored() -> Self {
        Self::load(include_bytes!("../pyg/typed.weights.safetensors"))
    }

    fn forward(&self, case: &str, x: &Rows) -> burn_scatter::Result<Tensor<2>> {
        let (edges, Converted { conv1, conv2, lin }) = (&edge_sets(|list| list), &self.converted);
        let rows = match case {
            "hetero_sum" => self.hetero_sum.forward(x, edges)?,
            "hetero_mean" => self.hetero_mean.forward(x, edges)?,
            "hetero_max" => self.hetero_max.forward(x, edges)?,
            "hgt" => self.hgt.forward(x, edges)?,
            "light" => {
                let weights = Tensor::from_data(data("weights").unwrap(), &device());
                return self.light.forward(&EdgeList::weighted(edges.get("follows")?.edges().clone(), weights)?);
            }
            _ => {
                let hidden: Rows =
                    conv1.forward(x, edges)?.into_iter().map(|(kind, rows)| (kind, relu(rows))).collect();
                conv2
                    .forward(&hidden, edges)?
                    .into_iter()
                    .map(|(kind, rows)| (kind.clone(), lin[&kind].forward(rows)))
                    .collect()
            }
        };
        Ok(stacked(rows))
    }
}

fn stacked(rows: Rows) -> Tensor<2> {
    Tensor::cat(rows.into_values().collect(), 0)
}

fn data(name: &str) -> Option<TensorData> {
    Some(bridge::to_data(store(include_bytes!("../pyg/typed.tensors.safetensors")).get_tensor(name).unwrap()?).unwrap())
}

fn tensor(name: &str) -> Tensor<2> {
    Tensor::from_data(data(name).unwrap(), &device())
}

fn features() -> Rows {
    KINDS.map(|(kind, _)| (kind.into(), tensor(kind).require_grad())).into()
}

fn edge_sets(change: impl Fn(EdgeList) -> EdgeList) -> EdgeSets {
    let list = |[from, name, to]: [&str; 3]| {
        let index = Tensor::<2, burn::tensor::Int>::from_data(data(name).unwrap(), &device());
        let [senders, receivers] = [0, 1].map(|end| index.clone().narrow(0, end, 1).flatten(0, 1));
        change(EdgeList::new(Edges::bipartite(senders, receivers, shape(from)[0], shape(to)[0]).unwrap()))
    };
    EdgeSets::new(RELATIONS.map(|relation| (relation, list(relation)))).unwrap()
}

#[test]
fn outputs_and_gradients_are_those_of_pyg() {
    let layers = Layers::stored();
    let expected = parameters(&Layers::load(include_bytes!("../pyg/typed.gradients.safetensors")), None);
    let mut compared = 0;
    for case in ["hetero_sum", "hetero_mean", "hetero_max", "converted", "hgt", "light"] {
        println!("{case}");
        let x = features();
        let output = layers.forward(case, &x).unwrap();
        assert_close(output.clone(), tensor(&format!("{case}.output")), TOLERANCE);
        let gradients = (output * tensor(&format!("{case}.upstream"))).sum().backward();
        for (kind, rows) in x.iter().filter(|_| case != "light") {
            assert_close(
                rows.grad(&gradients).unwrap(),
                tensor(&format!("{case}.{kind}")).without_autodiff(),
                TOLERANCE,
            );
        }
        let all = parameters(&layers, Some(&gradients)).into_iter().zip(&expected);
        for ((path, actual), (_, expected)) in all.filter(|((path, _), _)| path.starts_with(case)) {
            println!("{path}");
            let expected = expected.clone().unwrap();
            let actual = actual.unwrap_or_else(|| TensorData::zeros::<f32, _>(expected.shape().clone()));
            actual.assert_approx_eq::<f32>(&expected, Tolerance::rel_abs(TOLERANCE as f32, TOLERANCE as f32));
            compared += 1;
        }
    }
    assert_eq!(compared, expected.len());
}

struct Halve;

impl ModuleMapper for Halve {
    fn map_float<const D: usize>(&mut self, weight: Param<Tensor<D>>) -> Param<Tensor<D>> {
        weight.map(|weight| weight.cast(DType::F16))
    }
}

#[test]
fn hgt_takes_masks_and_f16() {
    let (layer, x) = (Layers::stored().hgt, features());
    let masked = |factor: f64| {
        let mask = |list: &EdgeList| Tensor::full([list.edges().len()], factor, &device());
        let edges =
            edge_sets(|list| if list.edges().len() == 3 { list } else { list.clone().with_mask(mask(&list)).unwrap() });
        layer.forward(&x, &edges).unwrap()
    };
    assert_close(stacked(masked(1.0)), tensor("hgt.output"), TOLERANCE);
    // Every edge into a user is masked, which leaves the bias.
    assert_close(
        masked(0.0)["user"].clone(),
        layer.out_lin["user"].forward(Tensor::zeros([6, 4], &device())),
        TOLERANCE,
    );

    let halves: Rows = x.into_iter().map(|(kind, rows)| (kind, rows.cast(DType::F16))).collect();
    let output = stacked(layer.map(&mut Halve).forward(&halves, &edge_sets(|list| list)).unwrap());
    assert_eq!(output.dtype(), DType::F16);
    assert_close(output, tensor("hgt.output"), 1e-2);
}

#[test]
fn what_does_not_fit_the_layer_is_refused() {
    let (layers, edges) = (Layers::stored(), edge_sets(|list| list));
    let fewer = EdgeSets::new(edges.iter().skip(1).map(|(relation, list)| (relation.clone(), list.clone()))).unwrap();
    assert_refused(
        layers.hetero_sum.forward(&features(), &fewer),
        "HeteroConv::forward: `edges` is a set of the relations",
    );
    assert_refused(layers.hgt.forward(&features(), &fewer), "HgtConv::forward: `edges` is a set of the relations");
    let mut x = features();
    x.insert("film".into(), Tensor::ones([5, 4], &device()));
    assert_refused(layers.hgt.forward(&x, &edges), "HgtConv::forward: `features` has shape [5, 4]");
    x.remove("film");
    assert_refused(
        layers.hetero_sum.forward(&x, &edges),
        "HeteroConv::forward: `features` is missing the kind \"film\"",
    );
    assert_refused(layers.light.forward(edges.get("rates").unwrap()), "LightGcn::forward: `edges`");
    let twice = [(); 2].map(|()| (RELATIONS[0], edges.get("follows").unwrap().clone()));
    assert_refused(EdgeSets::new(twice), "EdgeSets::new: `sets` is a list with user__follows__user twice");
}
