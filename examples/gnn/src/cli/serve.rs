//! `gnn serve`.

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;

use crate::backend::Backend;

#[derive(Args)]
pub struct Options {
    /// The backend to compute on: flex, ndarray or wgpu
    ///
    /// flex and ndarray use the CPU, and wgpu uses a GPU. ndarray and wgpu each need the cargo feature of that name.
    #[arg(long, default_value = "flex")]
    backend: Backend,
    /// The IP address and port to listen on. Port 0 picks a free port
    ///
    /// Traffic is not encrypted, so prefer a loopback address and an SSH tunnel. Any other address prints a warning.
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3000")]
    listen: SocketAddr,
    /// The secret token that clients must present (required)
    ///
    /// Prefer the environment variable, because other users can see a flag in the process list.
    #[arg(long, env = "GNN_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

#[cfg(feature = "remote")]
pub fn run(options: &Options) -> Result<()> {
    use anyhow::Context;

    let token = options.token.as_deref().context("a server needs a token: set GNN_TOKEN or pass --token")?;
    let server = crate::serve::Server::start(&options.backend, options.listen, token)?;
    if !options.listen.ip().to_canonical().is_loopback() {
        super::console::note(format_args!(
            "warning: other machines can reach {}, and the token and all tensors travel unencrypted; \
             use a trusted network, or listen on 127.0.0.1 and use an SSH tunnel",
            server.url()
        ));
    }
    super::console::print(server.url())?;
    server.wait()
}

#[cfg(not(feature = "remote"))]
pub fn run(options: &Options) -> Result<()> {
    let needed: Vec<_> = options.backend.feature().into_iter().chain(["remote"]).collect();
    Err(crate::backend::not_compiled_in("`gnn serve`", &needed))
}
