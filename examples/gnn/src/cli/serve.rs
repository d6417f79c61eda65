//! `gnn serve`.

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;

use crate::backend::Backend;

#[derive(Args)]
pub struct Options {
    /// flex, ndarray or wgpu
    #[arg(long, default_value = "flex")]
    backend: Backend,
    /// The IP address and port to bind; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3000")]
    listen: SocketAddr,
    /// The secret that clients must present; other users can see a flag, so prefer the variable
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
             use a trusted network, or bind loopback and tunnel",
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
