//! Keeps peers without the token away from burn-remote's server.
//!
//! That server takes messages of 1 GiB from anyone, waits for them without limit, and serves web pages too. It has no
//! hook for any of this, and accepts only from a TCP listener. So it listens on a secret loopback address, and the gate
//! passes the bytes on: first a request and one short message, and the rest once the token in that has been accepted.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use burn_remote::server::{AuthorizationRequest, ClientId, PeerAuthorizer, TokenAuthorizer};
use burn_scatter::internal::backend::hidden_listener;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_buf};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout_at};

/// How long a peer may take to show the token.
const PATIENCE: Duration = Duration::from_secs(10);

const LONGEST_REQUEST: u64 = 8 << 10;
const MOST_HEADERS: usize = 64;

/// The bytes that are passed on at a time.
const BUFFER: usize = 256 << 10;

/// Ends the session of a peer that has vanished, as the server would.
const KEEPALIVE: TcpKeepalive =
    TcpKeepalive::new().with_time(Duration::from_secs(10)).with_interval(Duration::from_secs(5));

const REFUSAL: &[u8] = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

pub struct Gate {
    token: TokenAuthorizer,
    server: SocketAddr,
    /// The connections to the server whose token has not been judged, by their own address.
    waiting: Mutex<HashMap<SocketAddr, oneshot::Sender<()>>>,
}

impl Gate {
    /// The gate, and what the server behind it must listen on.
    pub fn new(token: TokenAuthorizer) -> Result<(Arc<Self>, std::net::TcpListener)> {
        let listener = hidden_listener(getrandom::u32()?)?;
        Ok((Arc::new(Self { token, server: listener.local_addr()?, waiting: Mutex::default() }), listener))
    }

    /// The server's question, which only a peer that came through the gate can pass.
    pub fn authorize(&self, request: AuthorizationRequest) -> Result<(), String> {
        let own =
            if let ClientId::WebSocket(address) = request.client { self.waiting().remove(&address) } else { None };
        let own = own.ok_or("the peer did not come through the gate")?;
        self.token.authorize(request)?;
        own.send(()).map_err(|()| "the peer has left".into())
    }

    pub async fn serve(self: Arc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((peer, _)) => drop(tokio::spawn(self.clone().pass(peer))),
                // As when the process has no file left. Connections that end will free some.
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    }

    /// An error ends this connection alone.
    async fn pass(self: Arc<Self>, mut peer: TcpStream) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        SockRef::from(&peer).set_tcp_keepalive(&KEEPALIVE)?;
        peer.set_nodelay(true)?;
        let (from_peer, mut to_peer) = peer.split();
        let mut from_peer = BufReader::new(from_peer);
        let request = timeout_at(deadline, read_request(&mut from_peer)).await??;
        if !is_for_a_session(&request) {
            return Ok(to_peer.write_all(REFUSAL).await?);
        }

        let mut server = TcpStream::connect(self.server).await?;
        server.set_nodelay(true)?;
        let (own, (admit, admitted)) = (server.local_addr()?, oneshot::channel());
        self.waiting().insert(own, admit);
        let (from_server, mut to_server) = server.split();
        let inwards = async {
            to_server.write_all(&request).await?;
            timeout_at(deadline, pass_short_frame(&mut from_peer, &mut to_server)).await??;
            if timeout_at(deadline, admitted).await?.is_err() {
                // The server's refusal is on its way out, and ends the connection.
                tokio::time::sleep_until(deadline).await;
                bail!("the token is wrong");
            }
            Ok(copy_buf(&mut BufReader::with_capacity(BUFFER, &mut from_peer), &mut to_server).await?)
        };
        let mut from_server = BufReader::with_capacity(BUFFER, from_server);
        let outcome = tokio::select! {
            outcome = inwards => outcome,
            outcome = copy_buf(&mut from_server, &mut to_peer) => outcome.map_err(Into::into),
        };
        self.waiting().remove(&own);
        outcome.map(drop)
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<SocketAddr, oneshot::Sender<()>>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Up to the empty line, the limit or the end.
async fn read_request(peer: &mut BufReader<ReadHalf<'_>>) -> io::Result<Vec<u8>> {
    let (mut peer, mut request) = (peer.take(LONGEST_REQUEST), Vec::new());
    while peer.read_until(b'\n', &mut request).await? > b"\r\n".len() {}
    Ok(request)
}

/// The only other route, `/data`, never asks for the token. Browsers always name an origin, and Burn never does.
fn is_for_a_session(bytes: &[u8]) -> bool {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(bytes) == Ok(httparse::Status::Complete(bytes.len()))
        && request.path == Some("/session")
        && !request.headers.iter().any(|header| header.name.eq_ignore_ascii_case("origin"))
}

/// Passes on one masked WebSocket frame (RFC 6455, section 5.2), if its length fits 16 bits.
async fn pass_short_frame(peer: &mut BufReader<ReadHalf<'_>>, server: &mut WriteHalf<'_>) -> Result<()> {
    const MASK_BYTES: u64 = 4;
    let mut frame = peer.read_u16().await?.to_be_bytes().to_vec();
    let mut len = u16::from(frame[1] & 0x7f);
    ensure!(len < 127, "the first message is too long");
    if len == 126 {
        len = peer.read_u16().await?;
        frame.extend(len.to_be_bytes());
    }
    peer.take(MASK_BYTES + u64::from(len)).read_to_end(&mut frame).await?;
    Ok(server.write_all(&frame).await?)
}
