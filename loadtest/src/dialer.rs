//! Connects a bot to its room, directly or through a relay, and with a token if the run has a key.

use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use ledger_client::{Client, Connector, Error, Location, Prediction, Trust};
use ledger_token::{Claims, SigningKey};
use ledger_wire::{CloseCode, Hello, Secret, Summary};

use crate::conditioner::SeededRng;
use crate::plan::Plan;
use crate::relay::{PacketCounts, Relay};
use crate::tactics::Tactics;

/// How long a token outlasts the run's duration, which starts only when all have joined.
const TOKEN_MARGIN: Duration = Duration::from_secs(3_600);

/// What all the dialers of a run share.
pub(crate) struct DialConfig {
    pub plan: Plan,
    pub packets: Arc<PacketCounts>,
    /// These still use names, which are resolved against each room's catalog.
    pub tactics: Tactics,
    /// The certificates to trust, for the bots that speak QUIC themselves.
    pub ca_pem: String,
    trust: Trust,
    direct: Connector,
    room: String,
    key: Option<SigningKey>,
}

impl DialConfig {
    pub fn new(plan: &Plan) -> Result<Arc<Self>, String> {
        let ca_pem = read_text(&plan.ca)?;
        let trust =
            Trust::from_pem(ca_pem.as_bytes()).map_err(|error| format!("cannot use {}: {error}", plan.ca.display()))?;
        let direct = Connector::new(&plan.server, &trust).map_err(|error| error.to_string())?;
        let direct = direct.server_name(server_name(plan));
        let room = plan.room.clone().unwrap_or_else(|| format!("bots-{:08x}", RandomState::new().hash_one(()) as u32));
        let key = plan.token_key.as_ref().map(|path| {
            SigningKey::from_pem(&read_text(path)?).map_err(|error| format!("cannot use {}: {error}", path.display()))
        });
        let (key, tactics) = (key.transpose()?, read_tactics(plan)?);
        Ok(Arc::new(Self { plan: plan.clone(), packets: Arc::default(), tactics, ca_pem, trust, direct, room, key }))
    }

    /// Resolves the server's address. IPv4 is preferred, since that is where a server listens by default.
    pub async fn address(&self) -> Result<SocketAddr, Error> {
        let unreachable = |problem: String| Error::Unreachable(format!("{}: {problem}", host(&self.plan)));
        let found = tokio::net::lookup_host(&self.plan.server).await.map_err(|e| unreachable(e.to_string()))?;
        found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| unreachable("it has no address".into()))
    }
}

/// Stands in for a matchmaker: each attempt to reconnect goes to the next server.
fn with_other_servers(connector: Connector, plan: &Plan) -> Connector {
    if plan.other_server.is_empty() {
        return connector;
    }
    let (servers, attempts) =
        (Vec::from_iter(plan.other_server.iter().chain([&plan.server]).cloned()), AtomicUsize::new(0));
    connector.locate(move |_| {
        std::future::ready(Some(Location::new(&servers[attempts.fetch_add(1, Ordering::Relaxed) % servers.len()])))
    })
}

fn read_text(path: &Path) -> Result<String, String> {
    ledger_text::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

fn read_tactics(plan: &Plan) -> Result<Tactics, String> {
    let Some(path) = &plan.tactics else { return Tactics::built_in() };
    Tactics::parse(&read_text(path)?).map_err(|error| format!("{}: {error}", path.display()))
}

fn host(plan: &Plan) -> &str {
    plan.server.rsplit_once(':').map_or("", |(host, _)| host.trim_matches(['[', ']']))
}

/// The name that the server's certificate must bear.
pub(crate) fn server_name(plan: &Plan) -> &str {
    plan.server_name.as_deref().unwrap_or(host(plan))
}

pub(crate) struct Dialer {
    pub dial_config: Arc<DialConfig>,
    pub raid: u32,
    pub index: u32,
    pub rng: SeededRng,
    relay: Option<Relay>,
    /// The room and the token are filled in for each connection.
    hello: Hello,
}

impl Dialer {
    pub fn new(dial_config: Arc<DialConfig>, raid: u32, index: u32, summary: Option<&Summary>) -> Self {
        let index = dial_config.plan.first_bot() + index;
        let mut hello = Hello::join("", format!("bot-{}", index + 1));
        hello.encounter = dial_config.plan.encounter.clone();
        hello.stand_in = dial_config.plan.stand_in;
        if let Some(arena) = summary.filter(|summary| summary.encounter.is_none()) {
            // Each archetype goes to both sides in turn, so that they are even.
            let mut playable = arena.archetypes.iter().filter(|archetype| archetype.playable).cycle();
            hello.wishes.archetype = playable.nth(index as usize / 2).map(|archetype| archetype.name.clone());
            hello.wishes.side = Some(index % 2);
        }
        let rng = SeededRng::new(dial_config.plan.seed, u64::from(raid) << 32 | u64::from(index));
        Self { dial_config, raid, index, rng, relay: None, hello }
    }

    /// Under churn a raid moves to a new room in each epoch. Otherwise the epoch is 0.
    pub fn hello(&self, epoch: u64) -> Hello {
        let DialConfig { plan, room, key, .. } = &*self.dial_config;
        let mut hello = self.hello.clone();
        hello.room = if self.raid == 0 { room.clone() } else { format!("{room}-{}", self.raid + 1) };
        if epoch > 0 {
            hello.room += &format!(".{epoch}");
        }
        hello.token = key.as_ref().map(|key| {
            let valid_for = plan.longest().saturating_add(TOKEN_MARGIN);
            let mut claims = Claims::new(&plan.audience, &hello.player, &hello.room, valid_for);
            claims.encounter = hello.encounter.clone();
            Secret(key.mint(&claims))
        });
        hello
    }

    /// Joins afresh. A stand-in that finds no seat watches.
    pub async fn join(&mut self) -> Result<Client, Error> {
        let mut hello = self.hello(0);
        match self.connect(hello.clone()).await {
            Err(error) if hello.stand_in && error.close_code() == Some(CloseCode::RoomFull) => {
                hello.watch = true;
                self.connect(hello).await
            }
            entered => entered,
        }
    }

    pub async fn connect(&mut self, hello: Hello) -> Result<Client, Error> {
        let mut client = self.open(hello).await?;
        client.set_prediction(if self.dial_config.plan.predict { Prediction::StateAndEvents } else { Prediction::Off });
        Ok(client)
    }

    async fn open(&mut self, hello: Hello) -> Result<Client, Error> {
        let DialConfig { plan, packets, trust, direct, .. } = &*self.dial_config;
        if !plan.needs_relay() {
            return with_other_servers(direct.clone(), plan).connect(hello).await;
        }
        let relay = match &mut self.relay {
            Some(relay) => relay,
            none => {
                let relay = Relay::start(
                    self.dial_config.address().await?,
                    plan.conditions(),
                    self.rng.fork(),
                    packets.clone(),
                );
                none.insert(relay.map_err(|error| Error::Setup(format!("cannot start a relay: {error}")))?)
            }
        };
        Connector::new(relay.address, trust)?.server_name(server_name(plan)).connect(hello).await
    }

    /// The server hears no more from the present connection, not even that it has closed.
    pub fn cut(&self) {
        self.relay.iter().for_each(Relay::cut);
    }
}
