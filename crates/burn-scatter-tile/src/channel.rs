//! The backend. As a router, it gets all of Burn's operations through the one method of a client.

use burn::backend::flex::FlexDevice;
use burn::backend::{DType, DeviceId, DeviceOps, DeviceSettings, Shape, TensorData};
use burn_ir::TensorIr;
use burn_router::{BackendRouter, MultiBackendBridge, RouterChannel, RouterTensor};

use crate::Result;
use crate::client::TileClient;

/// The backend whose tensors live on the tiles of a [`Tiles`](crate::Tiles). It has all of burn-scatter's
/// extension traits, also under `Autodiff`.
pub type TileBackend = BackendRouter<TileChannel>;

/// Its tensor primitive, of any kind.
pub type TileTensor = RouterTensor<TileClient>;

/// Its device. The default one has no machine, and fails every read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TileDevice(pub(crate) u32);

impl burn::backend::Device for TileDevice {
    fn from_id(id: DeviceId) -> Self {
        Self(u32::from(id.type_id) << 16 | u32::from(id.index_id))
    }

    fn to_id(&self) -> DeviceId {
        DeviceId::new((self.0 >> 16) as u16, self.0 as u16)
    }
}

impl DeviceOps for TileDevice {
    fn defaults(&self) -> DeviceSettings {
        FlexDevice.defaults()
    }
}

#[derive(Clone, Debug)]
pub struct TileChannel;

impl RouterChannel for TileChannel {
    type Device = TileDevice;
    type Bridge = Self;
    type Client = TileClient;

    fn name(_: &TileDevice) -> String {
        "tile".to_owned()
    }

    /// A running machine has registered its client, so this device has none.
    fn init_client(device: &TileDevice) -> TileClient {
        TileClient::new(*device, None)
    }

    fn get_tensor_handle(tensor: &TensorIr, client: &TileClient) -> Result<TensorData> {
        client.read(tensor)
    }

    fn register_tensor(client: &TileClient, data: Result<TensorData>, shape: Shape, dtype: DType) -> TileTensor {
        client.upload(data, shape, dtype)
    }
}

/// Tensors move between machines through the host.
impl MultiBackendBridge for TileChannel {
    type TensorHandle = Result<TensorData>;
    type Device = TileDevice;

    fn change_backend_float(data: Result<TensorData>, _: Shape, _: &TileDevice) -> Result<TensorData> {
        data
    }

    fn change_backend_int(data: Result<TensorData>, _: Shape, _: &TileDevice) -> Result<TensorData> {
        data
    }

    fn change_backend_bool(data: Result<TensorData>, _: Shape, _: &TileDevice) -> Result<TensorData> {
        data
    }
}
