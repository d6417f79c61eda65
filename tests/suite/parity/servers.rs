//! Remote servers: what they run, and those that differ from the client.

use std::net::TcpListener;

use anyhow::Result;
use burn::backend::ops::IntTensorOps;
use burn::backend::{Flex, TensorData};
use burn::tensor::remote::RemoteHost;
use burn::tensor::{DType, Device, Tensor};
use burn_remote::server::{BackendServer, TokenAuthorizer, WebSocketTransport};
use burn_router::CustomOpRegistry;
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;
use gnn::backend::Backend;
use gnn::serve::Server;

use crate::support::{floats, ids, read, refuses, uneven};

/// Positions must be widened for it, and Burn's own cast would end the connection.
pub fn with_i64_as_default() -> Result<()> {
    let server = Server::start(&Backend::NdArray, ([127, 0, 0, 1], 0).into(), "token")?;
    let device = Device::remote_options(&RemoteHost::websocket(&server.url()).with_credential("token")).init()?;
    let x = Tensor::<2>::from_data([[1.0], [3.0]], &device);
    let (_, winners) = scatter_arg(x.clone(), 0, ids(&[0, 0], &device), 2, Extremum::Max)?;
    assert_eq!((winners.dtype(), read(winners)), (DType::I64, vec![1.0, 2.0]));
    assert_eq!(read(sparse_cross_entropy(x, ids(&[0, 0], &device))?), [0.0]);
    Ok(())
}

/// The fused softmax rounds otherwise than its steps, which the tiles take.
pub fn a_flex_server_runs_the_fused_kernels() -> Result<()> {
    let bits = |target: Target| {
        target.run(|device| {
            let scores = floats(uneven(&mut Random::new(1), 400), [100, 4], DType::F32, device);
            Ok(read(scatter_softmax(scores, 0, ids(&Random::new(2).slots(100, 7, 0), device), 7)?))
        })
    };
    assert_eq!(bits(Target::Remote)?, bits(Target::Flex)?);
    assert_ne!(bits(Target::Tile)?, bits(Target::Flex)?);
    Ok(())
}

pub fn another_encoding_is_named() -> Result<()> {
    for (answer, mention) in [
        (3 << 16 | 99, "the server speaks version 3 of burn-scatter's encoding, and this program version 2"),
        (2 << 16 | 5, "the server knows 5 of burn-scatter's primitives"),
    ] {
        let mut registry = CustomOpRegistry::<Flex>::new();
        registry.register("burn_scatter::greeting", move |handles, custom, device| {
            handles.get_int_tensor::<Flex>(&custom.inputs[0]);
            let answer = Flex::int_from_data(TensorData::from([answer]), device);
            handles.register_int_tensor::<Flex>(&custom.outputs[0].id, answer);
        });
        with_server(registry, |device| {
            refuses(Segments::new(ids(&[0], device), 1), mention);
            // The session lives on, for Burn's own operations.
            assert_eq!(read(ids(&[4], device) + 1), [5.0]);
        })?;
    }
    Ok(())
}

pub fn missing_operations_are_named() -> Result<()> {
    with_server(CustomOpRegistry::new(), |device| refuses(Segments::new(ids(&[0], device), 1), "register_remote_ops"))
}

fn with_server(registry: CustomOpRegistry<Flex>, test: impl FnOnce(&Device)) -> Result<()> {
    let (runtime, listener) = (tokio::runtime::Runtime::new()?, TcpListener::bind("127.0.0.1:0")?);
    let host = RemoteHost::websocket(&format!("ws://{}", listener.local_addr()?)).with_credential("token");
    let server = BackendServer::<Flex>::new([Default::default()]).with_authorizer(TokenAuthorizer::new("token")?);
    runtime.spawn(server.with_custom_ops(registry).serve_async(WebSocketTransport::from_listener(listener)));
    test(&Device::remote_options(&host).init()?);
    runtime.shutdown_background();
    Ok(())
}
