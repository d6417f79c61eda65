//! Every layer through `Conv`, without a mask and with one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::tensor::DType::F32;
use burn::tensor::Tensor;
use burn_scatter_gnn::*;
use burn_store::{ModuleStore, bridge};

use crate::stored::{self, store, tensor};
use crate::{assert_close, assert_refused, device, edge_features, edges, ids, pairs, varied};

/// From tests/pyg/generate_masks.py.
const MASKS: &[u8] = include_bytes!("../pyg/masks.safetensors");
const TOLERANCE: f64 = 1e-5;

/// A stored layer with its arguments, and what PyTorch Geometric gives without a mask.
pub struct Case<'a> {
    pub name: String,
    pub layer: &'a dyn Conv,
    pub senders: Tensor<2>,
    pub receivers: Option<Tensor<2>>,
    pub edges: EdgeList,
    pub upstream: Tensor<2>,
    pub output: Tensor<2>,
}

impl Case<'_> {
    fn run(&self, edges: &EdgeList) -> Tensor<2> {
        self.layer.convolve(self.senders.clone().into(), self.receivers.clone().map(Into::into), edges).unwrap()
    }

    fn masked(&self, mask: Tensor<1>) -> Tensor<2> {
        self.run(&self.edges.clone().with_mask(mask).unwrap())
    }

    /// The output, and the gradient of the mask.
    fn explained(&self, mask: Tensor<1>) -> (Tensor<2>, Tensor<1>) {
        let mask = mask.require_grad();
        let output = self.masked(mask.clone());
        (output.clone(), mask.grad(&(output * self.upstream.clone()).sum().backward()).unwrap())
    }
}

fn for_each_case(check: impl Fn(&Case)) {
    let (plain, with_edges) = (stored::Layers::load(stored::WEIGHTS), edge_features::Layers::stored());
    let layers: [(&str, &dyn Conv, Option<&str>); 12] = [
        ("gcn", &plain.gcn, None),
        ("gcn_weighted", &plain.gcn_weighted, None),
        ("sage_mean", &plain.sage_mean, None),
        ("sage_max", &plain.sage_max, None),
        ("sage_bipartite", &plain.sage_bipartite, Some("narrow_receivers")),
        ("gat", &plain.gat, None),
        ("gat_averaged", &plain.gat_averaged, None),
        ("gat_bipartite", &plain.gat_bipartite, Some("narrow_receivers")),
        ("gin", &plain.gin, None),
        ("gin_bipartite", &plain.gin_bipartite, Some("wide_receivers")),
        ("edge", &plain.edge, None),
        ("edge_bipartite", &plain.edge_bipartite, Some("wide_receivers")),
    ];
    let case = |(name, layer, receivers): (&str, _, Option<&str>)| {
        let edges = if receivers.is_some() { stored::edges("bipartite", 4) } else { stored::edges("edges", 6) };
        let edges = match name {
            "gcn_weighted" => EdgeList::weighted(edges, tensor("weights")).unwrap(),
            _ => EdgeList::new(edges),
        };
        let [upstream, output] = ["upstream", "output"].map(|part| tensor(&format!("{name}.{part}")));
        Case {
            name: name.into(),
            layer,
            senders: tensor("x"),
            receivers: receivers.map(tensor),
            edges,
            upstream,
            output,
        }
    };
    for case in layers.map(case).into_iter().chain(with_edges.cases()) {
        println!("{}", case.name);
        check(&case);
    }
}

fn of_pyg<const D: usize>(case: &Case, part: &str) -> Option<Tensor<D>> {
    let data = store(MASKS).get_tensor(&format!("{}.{part}", case.name)).unwrap().map(bridge::to_data)?;
    Some(Tensor::from_data(data.unwrap(), &device()))
}

#[test]
fn without_a_mask_or_with_ones_the_output_is_that_of_pyg() {
    for_each_case(|case| {
        assert_close(case.run(&case.edges), case.output.clone(), TOLERANCE);
        assert_close(case.masked(Tensor::ones([case.edges.edges().len()], &device())), case.output.clone(), TOLERANCE);
    });
}

#[test]
fn masked_outputs_and_the_gradients_of_masks_are_those_of_pyg() {
    for_each_case(|case| {
        let Some(mask) = of_pyg(case, "mask") else {
            return assert!(["edges.rgcn", "edges.rgcn_bases", "edges.gcn_bipartite"].contains(&case.name.as_str()));
        };
        let (output, gradient) = case.explained(mask);
        assert_close(output, of_pyg(case, "output").unwrap(), TOLERANCE);
        // PyG gives no gradient to a self-loop that a layer replaces.
        let replaces_loops = case.receivers.is_none() && ["gcn", "gat"].iter().any(|kind| case.name.contains(kind));
        let compared = pairs(case.edges.edges()).into_iter().enumerate();
        let compared = ids(compared.filter(|(_, (from, to))| !replaces_loops || from != to).map(|(edge, _)| edge));
        let [actual, expected] =
            [gradient, of_pyg(case, "gradient").unwrap()].map(|all| all.select(0, compared.clone()));
        assert_close(actual, expected, TOLERANCE);
    });
}

/// These layers are linear in their messages, so the output is what the others and each edge alone add up to.
#[test]
fn where_pyg_has_no_masks_each_factor_scales_its_own_message() {
    for_each_case(|case| {
        if of_pyg::<1>(case, "mask").is_some() {
            return;
        }
        let (count, ends) = (case.edges.edges().len(), pairs(case.edges.edges()));
        let (mask, none) = (varied([count], F32), case.masked(Tensor::zeros([count], &device())));
        let ((output, gradient), mut sum) = (case.explained(mask.clone()), none.clone());
        for (edge, (_, receiver)) in ends.into_iter().enumerate() {
            let alone = Tensor::<2>::eye(count, &device()).narrow(0, edge, 1).flatten(0, 1);
            let message = case.masked(alone) - none.clone();
            let sizes = message.clone().abs().sum_dim(1).try_into_vec_as::<f32>().unwrap();
            assert!((0..).zip(sizes).all(|(node, size)| (size > 0.0) == (node == receiver)), "edge {edge}");
            assert_close(
                gradient.clone().narrow(0, edge, 1),
                (message.clone() * case.upstream.clone()).sum(),
                TOLERANCE,
            );
            sum = sum + message * mask.clone().narrow(0, edge, 1).unsqueeze();
        }
        assert_close(output, sum, TOLERANCE);
    });
}

#[test]
fn an_added_loop_has_the_factor_of_the_last_given_one() {
    let list = EdgeList::new(edges(&[(0, 0), (0, 0)], 2)).with_mask(Tensor::from_data([5.0, 3.0], &device())).unwrap();
    let layers: [&dyn Conv; 3] = [
        &GcnConvConfig::new(3, 2).with_bias(false).init(&device()),
        &GatConvConfig::new(3, 2).with_bias(false).init(&device()),
        &Gatv2ConvConfig::new(3, 2).with_bias(false).init(&device()),
    ];
    for layer in layers {
        let run = |edges| layer.convolve(varied([2, 3], F32).into(), None, edges).unwrap();
        let plain = EdgeList::new(list.edges().clone());
        assert_close(run(&list), run(&plain) * Tensor::from_data([[3.0], [1.0]], &device()), TOLERANCE);
    }
}

#[test]
fn weights_that_are_learnt_get_a_gradient_in_every_step() {
    let (layer, weights) = (GcnConvConfig::new(3, 2).init(&device()), varied([2], F32).require_grad());
    let list = EdgeList::weighted(edges(&[(0, 1), (1, 0)], 2), weights.clone()).unwrap();
    let step = || weights.grad(&layer.convolve(varied([2, 3], F32).into(), None, &list).unwrap().backward()).unwrap();
    assert_close(step(), step(), 0.0);
}

#[test]
fn what_does_not_fit_is_an_error_and_no_panic() {
    for_each_case(|case| {
        let run = |senders: Tensor<2>, receivers: Option<Tensor<2>>, edges| {
            case.layer.convolve(senders.into(), receivers.map(Into::into), edges).unwrap_err().to_string()
        };
        let [rows, width] = case.senders.dims();
        let refuses = |shape| {
            let message = run(varied(shape, F32), case.receivers.clone(), &case.edges);
            assert!(message.contains("::convolve: "), "{message}");
        };
        refuses([rows + 1, width]);
        if case.name == "edge" {
            // Only this user's network knows its width, and it answers as Burn's `Linear` does.
            let panic = catch_unwind(AssertUnwindSafe(|| refuses([rows, width + 1]))).unwrap_err();
            assert!(panic.downcast_ref::<String>().unwrap().contains("d_input"));
        } else {
            refuses([rows, width + 1]);
        }
        if case.receivers.is_some() {
            let message = run(case.senders.clone(), None, &case.edges);
            assert!(message.contains("`receivers` is missing"), "{message}");
        }
    });
    let (x, bare) = (|| Features::from(varied([2, 4], F32)), EdgeList::new(edges(&[(0, 1)], 2)));
    let edge = EdgeConvConfig::new().init(MlpConfig::new(vec![6, 4, 2]).init(&device())).convolve(x(), None, &bare);
    assert_refused(edge, "EdgeConv::convolve: `features` is 4 wide");
    let rgcn = RgcnConvConfig::new(4, 2, 1).init(&device()).convolve(x(), None, &bare);
    assert_refused(rgcn, "RgcnConv::convolve: `edges` is a list without relations");
    let schnet = SchNetBlockConfig::new(4, 2, 2, 1.0).init(&device()).convolve(x(), None, &bare);
    assert_refused(schnet, "SchNetBlock::convolve: `edges` is a list without weights");
    let gat = GatConvConfig::new(4, 2).with_d_edge(Some(1)).init(&device()).convolve(x(), None, &bare);
    assert_refused(gat, "GatConv::convolve: `edge_features` is missing");
    assert_refused(bare.clone().with_mask(varied([2], F32)), "EdgeList::with_mask: `mask` has shape [2]");
    assert_refused(
        bare.with_mask(varied([1], F32)).unwrap().with_self_loops(),
        "EdgeList: `self` is a list with a mask",
    );
}
