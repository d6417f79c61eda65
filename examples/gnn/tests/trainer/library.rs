use burn::tensor::Device;
use burn_scatter_data::{NodeDataset, karate_club};
use gnn::examples::Examples;
use gnn::model::Model;

fn loss_curve(data: &NodeDataset, device: &Device, steps: usize) -> anyhow::Result<Vec<f32>> {
    gnn::train::loss_curve(&Examples::nodes(data, Model::Gcn, device)?, &data.train, steps)
}

#[test]
fn the_loss_curve_falls_and_ignores_the_seed() {
    let curve = |seed| {
        Device::flex().seed(seed);
        loss_curve(&karate_club(), &Device::flex(), 10).unwrap()
    };
    let first = curve(1);
    assert_eq!(first.len(), 10);
    assert!(first.is_sorted_by(|earlier, later| earlier > later), "{first:?}");
    assert_eq!(first, curve(2));
}

#[test]
fn a_loss_that_is_not_finite_is_an_error() {
    let mut data = karate_club();
    data.features.values.fill(f32::NAN);
    let error = loss_curve(&data, &Device::flex(), 3).unwrap_err();
    assert_eq!(error.to_string(), "training diverged: the loss is NaN in step 1");
}

#[cfg(feature = "remote")]
#[test]
fn a_server_in_this_process_computes_until_it_is_dropped() {
    use gnn::backend::Backend;
    use gnn::serve::Server;

    let server = Server::start(&Backend::Flex, "127.0.0.1:0".parse().unwrap(), "token").unwrap();
    let device = Backend::Remote(server.url()).device(Some("token")).unwrap();
    let curve = |device| loss_curve(&karate_club(), device, 3);
    let flex = Device::flex();
    for (remote, local) in curve(&device).unwrap().into_iter().zip(curve(&flex).unwrap()) {
        assert!((remote - local).abs() < 1e-6, "{remote} and {local}");
    }
    drop(server);
    assert!(curve(&device).is_err());
}
