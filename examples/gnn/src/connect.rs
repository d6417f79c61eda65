//! Opens a session with a `gnn serve`, or fails promptly.

use std::net::TcpStream;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use burn::tensor::remote::{ConnectError, RemoteHost};
use burn::tensor::{Device, DeviceConfig, IntDType};

const TIMEOUT: Duration = Duration::from_secs(10);

/// `address` is the `HOST:PORT` of the `url`.
pub fn connect(url: &str, address: String, token: Option<&str>) -> Result<Device> {
    let token = token.filter(|token| !token.is_empty());
    let token = token.with_context(|| format!("{url} needs a token: set GNN_TOKEN or pass --token"))?;
    let host = RemoteHost::websocket(url).with_credential(token);

    // Burn waits for ever on a peer that accepts the connection and then says nothing.
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(open_session(&address, &host)).ok());
    let outcome = receiver.recv_timeout(TIMEOUT).unwrap_or_else(|_| Err(anyhow!("no answer within {TIMEOUT:?}")));
    outcome.with_context(|| format!("cannot connect to {url}"))
}

fn open_session(address: &str, host: &RemoteHost) -> Result<Device> {
    // Burn would retry a refused connection for 16 seconds.
    TcpStream::connect(address).map_err(|cause| anyhow!("{cause}; is `gnn serve` running there?"))?;
    let mut device = Device::remote_options(host).init().map_err(|cause| match cause {
        ConnectError::Unauthorized => anyhow!("the server refused the token"),
        other => other.into(),
    })?;
    // A cast between integer types panics Burn's server, and NdArray's default of i64 would call for
    // some. This fails only if the device has been opened, and so configured, before.
    device.configure(DeviceConfig::default().int_dtype(IntDType::I32)).ok();
    // Burn keeps one session for each address and token, even after it has ended.
    device.sync().map_err(|_| anyhow!("the session has ended"))?;
    Ok(device)
}
