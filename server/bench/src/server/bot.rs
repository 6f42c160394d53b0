//! The benchmark's clients: the load tester's AI on the Rust client, with a tap that records what they receive.

use std::io;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use ledger_client::{Client, Connector};
use ledger_loadtest::{BotAi, Tactics};
use ledger_wire::{ClientMessage, Event, Hello, Intent, TagId, Update};
use quinn::{Connection, RecvStream};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::UdpSocket;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::workload::{LENGTH, WINDOW};
use crate::Outcome;

/// The time of each decision from the start of play, and the command that it sent, if any.
pub type Decisions = Vec<(Duration, Option<Intent>)>;

pub enum Behaviour {
    Plays,
    /// It makes its decisions when another bot did, and sends what that one sent.
    Repeats(Decisions),
    Idles,
}

pub struct Bot {
    pub connection: Connection,
    client: Client,
    received: Arc<Mutex<Vec<u8>>>,
    ai: BotAi,
}

/// What one bot did. The latencies and the hits are those of the measured window.
#[derive(Default)]
pub struct BotLog {
    pub received: Vec<u8>,
    pub first_step: u64,
    pub decisions: Decisions,
    pub latencies: Vec<Duration>,
    pub hits: u64,
    pub hash_checks: u64,
    pub desyncs: u64,
}

impl Bot {
    /// A bare server must be told the bot's number.
    pub async fn join(connector: &Connector, hello: Hello, number: usize, is_bare: bool) -> Outcome<Self> {
        let connection = connector.handshake_only().await?;
        let (mut send, stream) = connection.open_bi().await?;
        if is_bare {
            send.write_all(&(number as u32).to_be_bytes()).await?;
        }
        let received = Arc::new(Mutex::new(Vec::new()));
        let mut client = Client::over(tokio::io::join(Tap { stream, received: received.clone() }, send), hello);
        client.set_prediction(ledger_client::Prediction::Off);
        client.ready().await?;
        Ok(Self { connection, client, received, ai: BotAi::new(number as u64) })
    }

    pub async fn play(mut self, behaviour: Behaviour, tactics: Arc<Tactics<TagId>>, began: Instant) -> Outcome<BotLog> {
        let mut log = BotLog { first_step: self.client.replica().step(), ..BotLog::default() };
        let next_decision = |log: &BotLog, ai: &mut BotAi| match &behaviour {
            Behaviour::Plays => {
                log.decisions.last().map_or(Duration::ZERO, |(at, intent)| *at + ai.pause(intent.is_some()))
            }
            Behaviour::Repeats(decisions) => decisions.get(log.decisions.len()).map_or(LENGTH, |(at, _)| *at),
            Behaviour::Idles => LENGTH,
        };
        let mut decision = pin!(sleep_until(began + next_decision(&log, &mut self.ai)));
        let mut sent_at: Option<Instant> = None;
        while began.elapsed() < LENGTH {
            tokio::select! {
                biased;
                () = &mut decision => {
                    let at = began.elapsed();
                    let decided = self.ai.decide(self.client.view(), &tactics);
                    let intent = match &behaviour {
                        Behaviour::Plays => decided.filter(|_| sent_at.is_none()),
                        Behaviour::Repeats(decisions) => decisions.get(log.decisions.len()).and_then(|(_, it)| it.clone()),
                        Behaviour::Idles => None,
                    };
                    if let Some(intent) = &intent {
                        sent_at = Some(Instant::now());
                        self.client.send(intent.clone())?;
                    }
                    log.decisions.push((at, intent));
                    decision.as_mut().reset(began + next_decision(&log, &mut self.ai).min(LENGTH));
                }
                updates = self.client.next_frame() => for update in updates? {
                    self.ai.note(&update, self.client.replica());
                    match update {
                        Update::Verdict { .. } => {
                            let measured = sent_at.take().filter(|at| WINDOW.contains(&(*at - began)));
                            log.latencies.extend(measured.map(|at| at.elapsed()));
                        }
                        Update::Event { event: Event::Hit(_), .. } => {
                            log.hits += u64::from(WINDOW.contains(&began.elapsed()));
                        }
                        _ => {}
                    }
                }
            }
        }
        if matches!(behaviour, Behaviour::Plays) && sent_at.is_some_and(|at| at - began < WINDOW.end) {
            return Err("a command had no verdict by the end of the run".into());
        }
        let (stats, received) =
            (self.client.stats(), std::mem::take(&mut *self.received.lock().expect("a tap cannot panic")));
        Ok(BotLog { received, hash_checks: stats.hash_checks, desyncs: stats.desyncs, ..log })
    }
}

struct Tap {
    stream: RecvStream,
    received: Arc<Mutex<Vec<u8>>>,
}

impl AsyncRead for Tap {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = Pin::new(&mut self.stream).poll_read(cx, buffer);
        self.received.lock().expect("a tap cannot panic").extend(&buffer.filled()[before..]);
        read
    }
}

pub async fn join_by_udp(server: &str, number: usize) -> Outcome<UdpSocket> {
    let socket = UdpSocket::bind("127.0.0.1:0").await?;
    socket.connect(server).await?;
    socket.send(&(number as u32).to_be_bytes()).await?;
    socket.recv(&mut [0; 4]).await?;
    Ok(socket)
}

/// Sends another bot's commands, and returns how many datagrams arrived in the measured window.
pub async fn repeat_by_udp(socket: UdpSocket, decisions: Decisions, began: Instant) -> Outcome<u64> {
    let (mut datagrams, mut space) = (0, [0; 1_500]);
    for (number, (at, intent)) in (0..).zip(decisions.into_iter().chain([(LENGTH, None)])) {
        while let Ok(received) = timeout_at(began + at, socket.recv(&mut space)).await {
            received?;
            datagrams += u64::from(WINDOW.contains(&began.elapsed()));
        }
        if let Some(intent) = intent {
            let mut bytes = Vec::new();
            ClientMessage::Command { number, intent }.encode(&mut bytes);
            socket.send(&bytes).await?;
        }
    }
    Ok(datagrams)
}
