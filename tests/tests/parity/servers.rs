//! A remote server whose defaults differ from Flex's.

use anyhow::Result;
use burn::tensor::remote::RemoteHost;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::prelude::*;
use gnn::backend::Backend;
use gnn::serve::Server;

use crate::support::{ids, read};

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
