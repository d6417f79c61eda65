//! The library on servers in this process.

use std::time::Duration;

use burn::tensor::Device;
use burn_scatter_data::{LabelKind, ReadOptions, Tables, karate_club};
use burn_scatter_train::{Config, Experiment, Model, Predictor, Team, fit};
use gnn::backend::Backend;
use gnn::serve::Server;

use crate::process::fixture;

fn serve() -> (Server, Device) {
    let server = Server::start(&Backend::Flex, "127.0.0.1:0".parse().unwrap(), "token").unwrap();
    let device = Backend::Remote(server.url()).device(Some("token")).unwrap();
    (server, device)
}

/// They are one test, since Flex has one generator for the whole process.
#[test]
fn servers_compute_what_this_process_does() {
    let servers = [serve(), serve()];
    for model in [Model::Gcn, Model::Sage, Model::Gatv2, Model::Pna] {
        let [shared, here] = [servers.each_ref().map(|(_, device)| device.clone()), [Device::flex(), Device::flex()]];
        for (shared, here) in losses(model, shared).into_iter().zip(losses(model, here)) {
            assert!((shared - here).abs() < 1e-5, "{model:?}: {shared} and {here}");
        }
    }

    let [(server, device), _] = servers;
    let model = fit(karate_club(), &Config { epochs: 3, ..Config::default() }, &Device::flex()).unwrap().model;
    let first =
        |device| anyhow::Ok(Predictor::new(&model, device)?.predict(karate_club())?.probabilities(0).unwrap()[0]);
    let flex = Device::flex();
    assert!((first(&device).unwrap() - first(&flex).unwrap()).abs() < 1e-6);
    drop(server);
    assert!(first(&device).is_err());
}

/// Of each epoch of sampled training that a team shares.
fn losses(model: Model, devices: [Device; 2]) -> Vec<f64> {
    let mut options = ReadOptions::default();
    (options.labels, options.edge_features) = (Some(LabelKind::Classes), model.takes_edge_features());
    let data = Tables::in_folder(&fixture("clubs")).read(options, None).unwrap().data;
    let sampled = Config { fanout: Some(vec![2, 2]), batch_size: Some(4), ..Config::default() };
    let config = Config { model: Some(model), hidden: Some(4), dropout: Some(0.0), epochs: 2, ..sampled };
    let team = Team::new(devices.map(|device| (String::new(), device)).into(), Duration::from_secs(300));
    let fitted = Experiment::new(data, config).unwrap().with_team(team).unwrap().run(&Device::flex(), &drop);
    fitted.unwrap().runs[0].history.curve.iter().map(|epoch| epoch.loss).collect()
}
