use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::{DType, Gradients, Tensor, TensorData, Tolerance};
use burn_scatter::{Edges, Segments};
use burn_scatter_gnn::*;
use burn_store::{ModuleSnapshot, SafetensorsStore};

use crate::stored::{self, GRADIENTS, Layers, WEIGHTS, tensor};
use crate::{assert_close, device, ids, pairs};

const TOLERANCE: f64 = 1e-5;
const LEAVES: [&str; 3] = ["x", "narrow_receivers", "wide_receivers"];
const CASES: [&str; 15] = [
    "gcn",
    "gcn_weighted",
    "sage_mean",
    "sage_max",
    "sage_bipartite",
    "gat",
    "gat_averaged",
    "gat_bipartite",
    "gin",
    "gin_bipartite",
    "edge",
    "edge_bipartite",
    "pool_sum",
    "pool_mean",
    "pool_max",
];

fn forward(case: &str, layers: &Layers, [x, narrow, wide]: [Features; 3]) -> Tensor<2> {
    let (edges, bipartite): (&Edges, _) = (&stored::edges("edges", 6), &stored::edges("bipartite", 4));
    let pool = |aggregation, x: Features| {
        let graphs = Segments::new(Tensor::from_data(stored::data("graphs").unwrap(), &device()), 4).unwrap();
        let dense = x.matmul(Tensor::eye(3, &device())).unwrap();
        GlobalPoolConfig::new(aggregation).init().forward(dense, &graphs)
    };
    match case {
        "gcn" => layers.gcn.forward(x, &GcnGraph::new(edges).unwrap()),
        "gcn_weighted" => layers.gcn_weighted.forward(x, &GcnGraph::weighted(edges, tensor("weights")).unwrap()),
        "sage_mean" => layers.sage_mean.forward(x, edges),
        "sage_max" => layers.sage_max.forward(x, edges),
        "sage_bipartite" => layers.sage_bipartite.forward_bipartite(x, narrow, bipartite),
        "gat" => layers.gat.forward(x, &GatGraph::new(edges).unwrap()),
        "gat_averaged" => layers.gat_averaged.forward(x, &GatGraph::new(edges).unwrap()),
        "gat_bipartite" => layers.gat_bipartite.forward_bipartite(x, narrow, &GatGraph::as_given(bipartite)).0,
        "gin" => layers.gin.forward(x, edges),
        "gin_bipartite" => layers.gin_bipartite.forward_bipartite(x, wide, bipartite),
        "edge" => layers.edge.forward(x, edges),
        "edge_bipartite" => layers.edge_bipartite.forward_bipartite(x, wide, bipartite),
        "pool_sum" => pool(Aggregation::Sum, x),
        "pool_mean" => pool(Aggregation::Mean, x),
        "pool_max" => pool(Aggregation::Max, x),
        other => panic!("no case {other}"),
    }
}

/// The path of each parameter that is learnt, with its gradient or, without `gradients`, its value.
pub fn parameters(layers: &impl Module, gradients: Option<&Gradients>) -> Vec<(String, Option<TensorData>)> {
    struct Visitor<'a> {
        path: Vec<String>,
        gradients: Option<&'a Gradients>,
        found: Vec<(String, Option<TensorData>)>,
    }
    impl ModuleVisitor for Visitor<'_> {
        fn enter_module(&mut self, name: &str, _: &str) {
            self.path.push(name.into());
        }
        fn exit_module(&mut self, _: &str, _: &str) {
            self.path.pop();
        }
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            if parameter.is_require_grad() {
                let tensor = self.gradients.map_or(Some(parameter.val()), |gradients| parameter.grad(gradients));
                self.found.push((self.path.join("."), tensor.map(Tensor::into_data)));
            }
        }
    }
    let mut visitor = Visitor { path: Vec::new(), gradients, found: Vec::new() };
    layers.visit(&mut visitor);
    visitor.found
}

#[test]
fn outputs_and_gradients_are_those_of_pyg() {
    let layers = Layers::load(WEIGHTS);
    let expected_gradients = parameters(&Layers::load(GRADIENTS), None);
    let mut compared = 0;
    for case in CASES {
        println!("{case}");
        let leaves = LEAVES.map(|name| tensor::<2>(name).require_grad());
        let output = forward(case, &layers, leaves.clone().map(Features::from));
        assert_close(output.clone(), tensor(&format!("{case}.output")), TOLERANCE);

        let gradients = (output * tensor(&format!("{case}.upstream"))).sum().backward();
        for (name, leaf) in LEAVES.iter().zip(leaves) {
            let name = format!("{case}.{name}");
            match leaf.grad(&gradients) {
                Some(gradient) => assert_close(gradient, tensor(&name), TOLERANCE),
                None => assert!(stored::data(&name).is_none(), "{name}"),
            }
        }
        for ((path, actual), (_, expected)) in parameters(&layers, Some(&gradients)).iter().zip(&expected_gradients) {
            assert_eq!(actual.is_some(), path.starts_with(&format!("{case}.")), "{path}");
            if let Some((actual, expected)) = actual.as_ref().zip(expected.as_ref()) {
                println!("{path}");
                actual.assert_approx_eq::<f32>(expected, Tolerance::rel_abs(1e-5, 1e-5));
                compared += 1;
            }
        }
    }
    // The number of parameters in the script's model.
    assert_eq!(compared, 43);
}

#[test]
fn sparse_features_give_the_outputs_of_pyg_in_evaluation() {
    let sparse = |name| {
        let (values, [rows, columns]) = (tensor::<2>(name).flatten(0, 1), tensor::<2>(name).dims());
        let positions = 0..rows * columns;
        let (row_ids, column_ids) = (positions.clone().map(|at| at / columns), positions.map(|at| at % columns));
        SparseFeatures::new(ids(row_ids), ids(column_ids), values, [rows, columns]).unwrap().into()
    };
    let layers = Layers::load(WEIGHTS).valid();
    for case in CASES {
        println!("{case}");
        assert_close(forward(case, &layers, LEAVES.map(sparse)), tensor(&format!("{case}.valid_output")), TOLERANCE);
    }
}

#[test]
fn attention_is_that_of_pyg() {
    let graph = GatGraph::new(&stored::edges("edges", 6)).unwrap();
    let (_, attention) = Layers::load(WEIGHTS).gat.forward_with_attention(tensor::<2>("x"), &graph);
    assert_eq!(pairs(graph.edges()), pairs(&stored::edges("gat.edges", 6)));
    assert_close(attention, tensor("gat.attention"), TOLERANCE);
}

#[test]
fn weights_that_do_not_fit_are_refused() {
    #[derive(Module, Debug)]
    struct Misfit {
        gcn: GcnConv,
        other: GcnConv,
    }
    let layer = GcnConvConfig::new(5, 3).init(&device());
    let load = |bytes| {
        let misfit = Misfit { gcn: layer.clone(), other: layer.clone() };
        load_pyg_weights(misfit, stored::store(bytes)).unwrap_err().to_string()
    };
    let message = load(WEIGHTS);
    for fault in ["Shape mismatch for 'gcn.weight'", "nothing for `other.bias`", "no place for `gat.att_src`"] {
        assert!(message.contains(fault), "{message}");
    }
    assert!(load(&WEIGHTS[..WEIGHTS.len() - 1]).starts_with("SafeTensors error"));
}

/// Up to version 2.4 it has `lin_src` and `lin_dst`, which are one layer unless the ends have different widths.
#[test]
fn a_gat_loads_with_its_shared_weight_saved_twice() {
    #[derive(Module, Debug)]
    struct Saved {
        lin_src: Weight,
        lin_dst: Weight,
        att_src: Param<Tensor<3>>,
        att_dst: Param<Tensor<3>>,
    }
    #[derive(Module, Debug)]
    struct Weight {
        weight: Param<Tensor<2>>,
    }
    let (weight, vector) =
        (crate::varied([4, 3], DType::F32), || Param::from_tensor(crate::varied([1, 2, 2], DType::F32)));
    let load = |factor: f64| {
        let [lin_src, lin_dst] =
            [1.0, factor].map(|by| Weight { weight: Param::from_tensor((weight.clone() * by).detach()) });
        let mut file = SafetensorsStore::from_bytes(None);
        Saved { lin_src, lin_dst, att_src: vector(), att_dst: vector() }.save_into(&mut file).unwrap();
        let layer = GatConvConfig::new(3, 2).with_heads(2).with_bias(false).init(&device());
        load_pyg_weights(layer, stored::store(&file.get_bytes().unwrap()))
    };
    assert_close(load(1.0).unwrap().weight.val(), weight.clone().transpose(), 0.0);
    assert!(load(2.0).unwrap_err().to_string().contains("no place for `lin_dst.weight`"));
}
