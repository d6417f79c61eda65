//! What the stored cases do not reach: dropout, running statistics, and graphs with nothing in them.

use burn::module::Module;
use burn::tensor::DType::F32;
use burn::tensor::Tensor;
use burn_scatter_gnn::{GatConvConfig, GatGraph, MlpConfig, Network, SageConvConfig};

use crate::stored::{Layers, WEIGHTS};
use crate::{assert_close, device, edges, varied};

#[test]
fn attention_is_dropped_only_in_training() {
    const NODES: usize = 400;
    // Each node attends only to itself, so its row is either dropped or doubled.
    let (graph, x) = (GatGraph::new(&edges(&[], NODES)).unwrap(), Tensor::<2>::ones([NODES, 1], &device()));
    let layer = GatConvConfig::new(1, 1).with_dropout(0.5).init(&device());
    let weight: f32 = layer.weight.val().into_scalar();

    let (output, attention) = layer.forward_with_attention(x.clone(), &graph);
    let output = output.try_into_vec_as::<f32>().unwrap();
    assert!(output.iter().all(|value| [0.0, 2.0 * weight].contains(value)));
    assert!((130..270).contains(&output.iter().filter(|&&value| value == 0.0).count()));
    assert_close(attention, x.clone(), 0.0);
    assert_close(layer.valid().forward(x.clone(), &graph), x * weight, 1e-6);
}

#[test]
fn graphs_may_have_no_edges_or_no_nodes() {
    let layers = Layers::load(WEIGHTS);
    for nodes in [0, 2] {
        let (edges, x) = (edges(&[], nodes), varied([nodes, 3], F32).require_grad());
        for (output, width) in [
            (layers.sage_mean.forward(x.clone(), &edges), 2),
            (layers.sage_max.forward(x.clone(), &edges), 3),
            (layers.gat.forward(x.clone(), &GatGraph::new(&edges).unwrap()), 6),
            (layers.gat_averaged.forward(x.clone(), &GatGraph::as_given(&edges)), 3),
            (layers.gin.forward(x.clone(), &edges), 2),
            (layers.edge.forward(x.clone(), &edges), 2),
        ] {
            assert_eq!(output.dims(), [nodes, width]);
            let gradient = x.grad(&output.clone().sum().backward()).unwrap();
            let values = [output, gradient].map(|tensor| tensor.try_into_vec_as::<f32>().unwrap()).concat();
            assert!(values.iter().all(|value| value.is_finite()), "{values:?}");
        }
    }
}

#[test]
fn a_row_of_zeros_stays_zero_when_normalised() {
    let layer = SageConvConfig::new(3, 2).with_normalize(true).init(&device());
    let output = layer.forward(Tensor::<2>::zeros([2, 3], &device()), &edges(&[(0, 1)], 2));
    let gradient = layer.neighbor_weight.grad(&output.clone().sum().backward()).unwrap();
    assert_close(output, Tensor::zeros([2, 2], &device()), 0.0);
    assert_close(gradient, Tensor::zeros([3, 2], &device()), 0.0);
}

#[test]
fn an_mlp_keeps_the_running_statistics_that_burn_would() {
    let mlp = MlpConfig::new(vec![3, 4, 2]).with_batch_norm(true).init(&device());
    let stock = burn::nn::BatchNormConfig::new(4).init(&device());
    for rows in [5, 7] {
        mlp.forward(varied([rows, 3], F32));
        stock.forward(mlp.lins[0].forward(varied([rows, 3], F32)));
    }
    let (ours, stock) = (mlp.norms[0].valid(), stock.valid());
    assert_close(ours.running_mean.value(), stock.running_mean.value(), 1e-6);
    assert_close(ours.running_var.value(), stock.running_var.value(), 1e-6);
}

#[test]
fn a_single_row_is_normalised_by_the_running_statistics() {
    let mlp = MlpConfig::new(vec![3, 4, 2]).with_batch_norm(true).init(&device());
    mlp.forward(varied([5, 3], F32));
    let (variance, row) = (mlp.norms[0].valid().running_var.value(), varied([1, 3], F32));
    let rows = mlp.lins[0].valid().forward(row.clone().without_autodiff());
    let expected = mlp.lins[1].valid().forward(burn::tensor::activation::relu(mlp.norms[0].valid().forward(rows)));
    assert_close(mlp.forward(row).without_autodiff(), expected, 1e-6);
    assert_close(mlp.norms[0].valid().running_var.value(), variance, 0.0);
}

/// Which of a module's tensors would be trained.
fn trained(module: &impl Module) -> Vec<bool> {
    struct Trained(Vec<bool>);

    impl burn::module::ModuleVisitor for Trained {
        fn visit_float<const D: usize>(&mut self, param: &burn::module::Param<Tensor<D>>) {
            self.0.push(param.is_require_grad());
        }
    }
    let mut trained = Trained(Vec::new());
    module.visit(&mut trained);
    trained.0
}

#[test]
fn unfreezing_trains_no_constant() {
    use burn_scatter_gnn::*;

    fn check(layer: impl Module, constants: usize) {
        let before = trained(&layer);
        assert_eq!(before.iter().filter(|&&is_trained| !is_trained).count(), constants);
        assert!(!trained(&layer.clone().freeze()).contains(&true));
        assert_eq!(trained(&layer.clone().freeze().unfreeze()), before);
        assert_eq!(trained(&layer.valid().unfreeze().train()), before);
        assert_eq!(trained(&layer.set_require_grad(true)), before);
    }
    let network = || MlpConfig::new(vec![2, 2, 2]).with_batch_norm(true).init(&device());
    check(GinConvConfig::new().init(network(), &device()), 3);
    check(GinConvConfig::new().with_train_eps(true).init(network(), &device()), 2);
    let mut by_hand = GinConvConfig::new().init(network(), &device());
    by_hand.eps = by_hand.eps.set_require_grad(true);
    check(by_hand, 2);
    check(EdgeConvConfig::new().init(network()), 2);
    check(GcnConvConfig::new(2, 2).init(&device()), 0);
    check(SageConvConfig::new(2, 2).init(&device()), 0);
    check(GatConvConfig::new(2, 2).init(&device()), 0);
}
