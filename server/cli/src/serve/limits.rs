//! The flags of `ledger serve` that set its limits. Their defaults are the host's own.

use std::time::Duration;

use clap::value_parser;
use ledger_host::Limits;

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(clap::Args)]
#[group(id = "limits")]
#[command(next_help_heading = "Limits")]
pub struct Args {
    /// Connections in all
    #[arg(long, env = "LEDGER_MAX_CONNECTIONS", value_name = "N", default_value_t = Limits::default().connections)]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    max_connections: u32,
    /// Connections from one IPv4 address or IPv6 /64 [default: 256, and any number from loopback]
    #[arg(long, env = "LEDGER_MAX_CONNECTIONS_PER_ADDRESS", value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_connections_per_address: Option<u32>,
    /// Handshakes with unproven addresses, past which each must answer a QUIC Retry; 0 asks that of all
    #[arg(long, env = "LEDGER_RETRY_ABOVE", value_name = "N", default_value_t = Limits::default().unproven_handshakes)]
    retry_above: u16,
    /// From a connection's first packet to the end of its hello
    #[arg(long, env = "LEDGER_HANDSHAKE_TIMEOUT", value_name = "TIME", value_parser = timeout)]
    #[arg(default_value_t = Limits::default().hello_timeout.into())]
    handshake_timeout: humantime::Duration,
    /// The longest message from a client, its hello and token included
    #[arg(long, env = "LEDGER_MAX_MESSAGE_BYTES", value_name = "N")]
    #[arg(default_value_t = Limits::default().message_bytes as u32)]
    #[arg(value_parser = value_parser!(u32).range(256..=Limits::default().message_bytes as i64))]
    max_message_bytes: u32,
    /// Commands a second from one client
    #[arg(long, env = "LEDGER_MAX_COMMANDS_PER_SECOND", value_name = "N")]
    #[arg(default_value_t = Limits::default().commands_per_second, value_parser = value_parser!(u32).range(1..=1_000))]
    max_commands_per_second: u32,
    /// Packets a second to a client, beside those with its own verdicts, casts and hits: 60, 30 or 20
    #[arg(long, env = "LEDGER_SEND_RATE", value_name = "HZ", value_parser = send_rate)]
    #[arg(default_value_t = Limits::default().send_rate)]
    send_rate: u32,
    /// Bytes waiting for one client, beside a snapshot
    #[arg(long, env = "LEDGER_MAX_QUEUED_BYTES", value_name = "N", default_value_t = Limits::default().backlog_bytes)]
    max_queued_bytes: usize,
    /// Rooms open at once
    #[arg(long, env = "LEDGER_MAX_ROOMS", value_name = "N", default_value_t = Limits::default().rooms as u32)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_rooms: u32,
    /// Entities in one room
    #[arg(long, env = "LEDGER_MAX_ENTITIES", value_name = "N", default_value_t = Limits::default().room.entities)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_entities: u32,
    /// Effects in one room
    #[arg(long, env = "LEDGER_MAX_EFFECTS", value_name = "N", default_value_t = Limits::default().room.effects)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_effects: u32,
    /// Planned entries on one timeline
    #[arg(long, env = "LEDGER_MAX_TIMELINE", value_name = "N", default_value_t = Limits::default().room.timeline)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_timeline: u32,
    /// Players in one open arena
    #[arg(long, env = "LEDGER_MAX_ARENA_SEATS", value_name = "N", default_value_t = Limits::default().room.arena_seats)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_arena_seats: u32,
    /// How long a seat is held for a player whose connection was lost
    #[arg(long, env = "LEDGER_GRACE", value_name = "TIME", value_parser = wait)]
    #[arg(default_value_t = Limits::default().grace.into())]
    grace: humantime::Duration,
    /// How long a drain waits for running fights [default: 20s, or no limit if rooms cannot be recovered]
    #[arg(long, env = "LEDGER_DRAIN_GRACE", value_name = "TIME", value_parser = wait)]
    drain_grace: Option<humantime::Duration>,
}

impl Args {
    pub fn apply(&self, limits: &mut Limits) {
        limits.connections = self.max_connections;
        limits.connections_per_address = self.max_connections_per_address;
        limits.unproven_handshakes = self.retry_above;
        limits.hello_timeout = self.handshake_timeout.into();
        limits.message_bytes = self.max_message_bytes as usize;
        limits.commands_per_second = self.max_commands_per_second;
        limits.send_rate = self.send_rate;
        limits.backlog_bytes = self.max_queued_bytes;
        limits.rooms = self.max_rooms as usize;
        limits.room.entities = self.max_entities;
        limits.room.effects = self.max_effects;
        limits.room.timeline = self.max_timeline;
        limits.room.arena_seats = self.max_arena_seats;
        limits.grace = self.grace.into();
        limits.drain_grace = self.drain_grace.map(Into::into);
    }
}

fn send_rate(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|rate| [60, 30, 20].contains(rate)).ok_or("it must be 60, 30 or 20")
}

fn wait(text: &str) -> Result<humantime::Duration, String> {
    let time = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    if time <= LONGEST_WAIT { Ok(time.into()) } else { Err("it may be at most a day".into()) }
}

pub(super) fn timeout(text: &str) -> Result<humantime::Duration, String> {
    wait(text).and_then(|time| if time.is_zero() { Err("it must be more than 0".into()) } else { Ok(time) })
}
