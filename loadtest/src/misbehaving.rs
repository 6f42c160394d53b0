//! Bots that misbehave for a whole run, each on one connection at a time, and what becomes of them.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ledger_wire::{ALPN, ClientMessage, CloseCode, Intent, Replica, Resume, Splitter, Update, frame};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::pki_types::CertificateDer;
use quinn::rustls::pki_types::pem::PemObject;
use quinn::{ClientConfig, Connection, ConnectionError, Endpoint, RecvStream, SendStream, TransportConfig, rustls};
use tokio::time::{sleep, timeout};

use crate::dialer::{Dialer, server_name};
use crate::relay::{MAX_PACKET_BYTES, port_toward, socket_toward};
use crate::swarm::Swarm;

/// The wait between one connection's end and the next.
const PAUSE: Duration = Duration::from_millis(250);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The window is small, so that unread data soon backs up at the server.
const RECEIVE_WINDOW_BYTES: u32 = 16 << 10;
const FLOOD_INTERVAL: Duration = Duration::from_millis(50);
const FLOOD_COMMANDS: usize = 100;
const JUNK_BYTES: usize = 1_200;
const JUNK_DATAGRAMS: usize = 16;
/// This many QUIC handshakes are begun and abandoned before each unfinished hello.
const HALF_HANDSHAKES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MisbehaviourKind {
    NeverReads,
    Floods,
    SendsJunk,
    NeverGreets,
}

impl MisbehaviourKind {
    /// Spreads the share evenly over a run's bots, and gives them each kind in turn. The first bot always behaves.
    pub fn of(bot: u64, share: f64) -> Option<Self> {
        let among_first = |bots: u64| (bots as f64 * share + 1e-9) as usize;
        let kinds = [Self::NeverReads, Self::Floods, Self::SendsJunk, Self::NeverGreets];
        (bot > 0 && among_first(bot + 1) > among_first(bot)).then(|| kinds[among_first(bot) % kinds.len()])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NeverReads => "never_reads",
            Self::Floods => "floods",
            Self::SendsJunk => "sends_junk",
            Self::NeverGreets => "never_greets",
        }
    }
}

/// How a connection ended: a close code's name, or a word of the report's own.
struct CloseReason(&'static str);

impl From<ConnectionError> for CloseReason {
    fn from(error: ConnectionError) -> Self {
        match error {
            ConnectionError::ApplicationClosed(close) => {
                Self(CloseCode::from(u32::try_from(close.error_code.into_inner()).unwrap_or(u32::MAX)).name())
            }
            ConnectionError::ConnectionClosed(_) => Self("Refused"),
            _ => Self("Lost"),
        }
    }
}

impl From<std::io::Error> for CloseReason {
    fn from(_: std::io::Error) -> Self {
        Self("NoSocket")
    }
}

/// The client library cannot be made to misbehave, so these bots speak QUIC themselves.
pub(crate) fn quic_config(ca_pem: &str) -> Result<ClientConfig, String> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(ca_pem.as_bytes()).flatten());
    #[allow(deprecated, reason = "quinn is built with one provider, so there is none to choose")]
    let mut tls = rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.to_vec()];
    let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(|e| e.to_string())?));
    let mut transport = TransportConfig::default();
    transport.stream_receive_window(RECEIVE_WINDOW_BYTES.into());
    config.transport_config(Arc::new(transport));
    Ok(config)
}

pub(crate) struct MisbehavingBot {
    kind: MisbehaviourKind,
    dialer: Dialer,
    config: ClientConfig,
    /// It asks for its own seat back, so that it never takes another bot's.
    resume: Option<Resume>,
    attempts: u64,
}

impl MisbehavingBot {
    pub fn new(kind: MisbehaviourKind, dialer: Dialer, config: ClientConfig) -> Self {
        Self { kind, dialer, config, resume: None, attempts: 0 }
    }

    pub async fn play(mut self, swarm: Arc<Swarm>) {
        let name = self.kind.name();
        swarm.counters().misbehaving.entry(name.into()).or_default().bots += 1;
        let stopped = || async {
            while !swarm.stopping.load(Relaxed) {
                sleep(POLL_INTERVAL).await;
            }
        };
        while !swarm.stopping.load(Relaxed) {
            if swarm.playing.load(Relaxed) {
                let CloseReason(reason) = tokio::select! {
                    Err(reason) = self.attempt() => reason,
                    () = stopped() => CloseReason("StillOpen"),
                };
                if reason == CloseCode::CannotResume.name() {
                    self.resume = None;
                }
                *swarm
                    .counters()
                    .misbehaving
                    .entry(name.into())
                    .or_default()
                    .fates
                    .entry(reason.into())
                    .or_default() += 1;
            }
            sleep(PAUSE).await;
        }
    }

    async fn attempt(&mut self) -> Result<Infallible, CloseReason> {
        self.attempts += 1;
        let server = self.dialer.dial_config.address().await.map_err(|_| CloseReason("Lost"))?;
        match self.kind {
            MisbehaviourKind::SendsJunk => self.send_junk_datagrams(server).await?,
            MisbehaviourKind::NeverGreets => self.abandon_handshakes(server).await?,
            MisbehaviourKind::NeverReads | MisbehaviourKind::Floods => {}
        }
        let connection = self.connect(server)?.await?;
        let (mut send, mut receive) = connection.open_bi().await?;
        // The streams are kept open after this, since dropping them would count as leaving.
        self.misbehave(&connection, &mut send, &mut receive).await;
        Err(connection.closed().await.into())
    }

    fn connect(&self, address: SocketAddr) -> Result<quinn::Connecting, CloseReason> {
        let endpoint = Endpoint::client(port_toward(address))?;
        endpoint
            .connect_with(self.config.clone(), address, server_name(&self.dialer.dial_config.plan))
            .map_err(|_| CloseReason("Lost"))
    }

    /// Returns when there is nothing left to do but wait for the server to close the connection.
    async fn misbehave(&mut self, quic: &Connection, send: &mut SendStream, receive: &mut RecvStream) -> Option<()> {
        let (mut hello, mut encoded_hello) = (self.dialer.hello(0), Vec::new());
        hello.resume = self.resume.clone();
        ClientMessage::from(hello).encode(&mut encoded_hello);
        match self.kind {
            MisbehaviourKind::NeverGreets => {
                return send.write_all(&encoded_hello[..encoded_hello.len() / 2]).await.ok();
            }
            MisbehaviourKind::SendsJunk if self.attempts % 2 == 1 => return send.write_all(&self.junk()).await.ok(),
            _ => send.write_all(&encoded_hello).await.ok()?,
        }
        let last_number = self.read_welcome(receive).await?;
        match self.kind {
            MisbehaviourKind::SendsJunk => send.write_all(&self.junk()).await.ok(),
            MisbehaviourKind::Floods => tokio::select! {
                _ = quic.closed() => None,
                _ = async { tokio::join!(flood(send, last_number), drain(receive)) } => None,
            },
            _ => None,
        }
    }

    /// Returns the number of the last command that the seat has run.
    async fn read_welcome(&mut self, receive: &mut RecvStream) -> Option<u64> {
        let (mut splitter, mut replica) = (Splitter::for_server_messages(), Replica::new());
        loop {
            if let Some(message) = splitter.next_message().ok()? {
                let mut updates: Vec<Update> = Vec::new();
                replica.apply(message, &mut updates).ok()?;
                let welcome = replica.welcome()?;
                self.resume = welcome.resume();
                return Some(welcome.last_number);
            }
            splitter.push(&receive.read_chunk(usize::MAX, true).await.ok()??.bytes);
        }
    }

    /// A message of random bytes, or the start of one that is far too long.
    fn junk(&mut self) -> Vec<u8> {
        let mut junk = Vec::new();
        frame::put_length(&mut junk, if self.dialer.rng.fraction() < 0.25 { 1 << 30 } else { JUNK_BYTES });
        junk.extend(self.dialer.rng.bytes(JUNK_BYTES));
        junk
    }

    async fn send_junk_datagrams(&mut self, server: SocketAddr) -> Result<(), CloseReason> {
        let socket = socket_toward(server)?;
        for _ in 0..JUNK_DATAGRAMS {
            socket.send_to(&self.dialer.rng.bytes(JUNK_BYTES), server).await.ok();
        }
        Ok(())
    }

    /// Catches a handshake's first packet on a socket of its own, passes it on, and never answers the reply.
    async fn abandon_handshakes(&self, server: SocketAddr) -> Result<(), CloseReason> {
        let mut packet = [0; MAX_PACKET_BYTES];
        for _ in 0..HALF_HANDSHAKES {
            let catcher = socket_toward((Ipv4Addr::LOCALHOST, 0).into())?;
            let _dialling = self.connect(catcher.local_addr()?)?;
            if let Ok(length) = timeout(PAUSE, catcher.recv(&mut packet)).await {
                socket_toward(server)?.send_to(&packet[..length?], server).await.ok();
            }
        }
        Ok(())
    }
}

async fn flood(send: &mut SendStream, mut number: u64) {
    loop {
        let mut batch = Vec::new();
        ClientMessage::Resync.encode(&mut batch);
        for _ in 0..FLOOD_COMMANDS {
            number += 1;
            ClientMessage::Command { number, intent: Intent::Halt }.encode(&mut batch);
        }
        if send.write_all(&batch).await.is_err() {
            return;
        }
        sleep(FLOOD_INTERVAL).await;
    }
}

async fn drain(receive: &mut RecvStream) {
    while let Ok(Some(_)) = receive.read_chunk(usize::MAX, true).await {}
}
