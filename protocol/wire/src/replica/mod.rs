//! A client's copy of what it may see of a room.

mod entity;
mod store;
mod usable;
mod view;

use std::time::Duration;

pub use entity::Entity;
use store::Store;
pub use view::View;

use crate::fact::{self, Key, Scope};
use crate::frame::tag;
use crate::limits::{MAX_FIELDS, MAX_SERVER_MESSAGE_BYTES, MAX_UPDATES};
use crate::number::Reader;
use crate::*;

/// What a message brought, beside changes of state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// [`Replica::welcome`] and [`Replica::summary`] are set.
    Welcomed,
    /// All state was replaced.
    Snapshot,
    Event {
        tick: Tick,
        event: Event,
    },
    Verdict {
        number: u64,
        verdict: Verdict,
    },
    /// After a mismatch, send [`ClientMessage::Resync`].
    HashChecked {
        step: u64,
        matched: bool,
    },
    Closed(Close),
    /// From a client and never a replica: the connection was lost, and another is being made.
    Reconnecting {
        reason: String,
    },
    /// From a client and never a replica: it is back. `Welcomed` and `Snapshot` follow.
    Reconnected,
}

/// It may be kept across connections: a new one starts with a snapshot.
#[derive(Clone, Debug, Default)]
pub struct Replica {
    welcome: Option<Welcome>,
    summary: Summary,
    store: Store,
    step: u64,
    tick: Tick,
    hash_checks: u64,
    desyncs: u64,
    /// For each event of the message being read, where it is among the updates, if its kind is known.
    positions: Vec<Option<usize>>,
}

impl Replica {
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes one whole message from a [`Splitter`], and appends what it brought to `updates`.
    ///
    /// After an error the state is not to be trusted until the next snapshot.
    pub fn apply(&mut self, message: &[u8], updates: &mut Vec<Update>) -> Result<(), WireError> {
        let (mut reader, mut hash) = (Reader(message), None);
        let most = updates.len() + MAX_UPDATES;
        self.positions.clear();
        while !reader.is_empty() {
            let (tag, mut body) = (reader.varint()?, Reader(reader.blob()?));
            match tag {
                tag::HASH => hash = Some(body.0.try_into().map_err(|_| WireError::Malformed("a hash is 8 bytes"))?),
                tag::VERDICTS | tag::EVENTS | tag::AMENDS => {
                    while !body.is_empty() && updates.len().max(self.positions.len()) <= most {
                        self.read_entry(tag, &mut body, updates)?;
                    }
                }
                _ => updates.extend(self.read_record(tag, body)?),
            }
            if updates.len().max(self.positions.len()) > most {
                return Err(WireError::Malformed("it holds too many events"));
            }
        }
        if let Some(hash) = hash {
            let matched = u64::from_le_bytes(hash) == self.hash();
            self.hash_checks += 1;
            self.desyncs += u64::from(!matched);
            updates.push(Update::HashChecked { step: self.step, matched });
        }
        Ok(())
    }

    fn read_record(&mut self, tag: u64, mut body: Reader) -> Result<Option<Update>, WireError> {
        const LIMIT: usize = MAX_SERVER_MESSAGE_BYTES;
        match tag {
            tag::WELCOME => {
                self.welcome = Some(codec::decode::<_, LIMIT>(body.0)?);
                return Ok(Some(Update::Welcomed));
            }
            tag::CLOSE => return Ok(Some(Update::Closed(codec::decode::<_, LIMIT>(body.0)?))),
            tag::SNAPSHOT => {
                (self.step, self.tick) = (body.varint()?, body.varint()?);
                self.store = Store::default();
                return Ok(Some(Update::Snapshot));
            }
            tag::SUMMARY => self.summary = codec::decode::<_, LIMIT>(body.0)?,
            tag::CLOCK => {
                let (steps, ticks) = if body.is_empty() { (1, 1) } else { (body.varint()?, body.varint()?) };
                (self.step, self.tick) = (self.step.saturating_add(steps), self.tick.saturating_add(ticks));
            }
            tag::FORGET_SIDE => self.store.forget(Scope::Side),
            tag::FACTS..tag::EVENTS => {
                let scope = [Scope::Everyone, Scope::Side, Scope::Seat][(tag - tag::FACTS) as usize];
                self.store.read_record(scope, body, self.tick)?;
            }
            _ => {}
        }
        Ok(None)
    }

    /// Reads one verdict, event or amendment.
    fn read_entry(&mut self, tag: u64, body: &mut Reader, updates: &mut Vec<Update>) -> Result<(), WireError> {
        if tag == tag::VERDICTS {
            let (number, mut fields) = (body.varint()?, [0; MAX_FIELDS]);
            body.fields(&mut fields, 0)?;
            let verdict = match fields[0] {
                0 => Verdict::Done,
                1 => Verdict::Queued,
                3 => Verdict::Forgotten,
                _ => Verdict::Refused(Refused::from_fields(&fields[1..])),
            };
            updates.push(Update::Verdict { number, verdict });
            return Ok(());
        }
        let amended = if tag == tag::AMENDS { Some(body.varint()?) } else { None };
        let update = Event::decode(body, self.tick)?.map(|(tick, event)| Update::Event { tick, event });
        let Some(amended) = amended else {
            self.positions.push(update.is_some().then_some(updates.len()));
            updates.extend(update);
            return Ok(());
        };
        let position = usize::try_from(amended).ok().and_then(|amended| self.positions.get(amended));
        if let (Some(&Some(at)), Some(update)) = (position, update) {
            updates[at] = update;
        }
        Ok(())
    }

    /// None until the first message.
    pub fn welcome(&self) -> Option<&Welcome> {
        self.welcome.as_ref()
    }

    /// Empty until the first message.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// None for a spectator.
    pub fn seat(&self) -> Option<SeatId> {
        self.welcome.as_ref()?.seat
    }

    /// Of the last frame.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Of the last frame.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    pub fn hash_checks(&self) -> u64 {
        self.hash_checks
    }

    /// How many hashes did not match. A snapshot does not clear it.
    pub fn desyncs(&self) -> u64 {
        self.desyncs
    }

    /// What the server's hash of this step should be.
    pub fn hash(&self) -> u64 {
        self.store.hash().wrapping_add(fact::hash_clock(self.step, self.tick))
    }

    /// Every fact as it is stored, those of unknown kinds included.
    pub fn facts(&self) -> impl Iterator<Item = (Scope, Key, &[i64])> {
        self.store.all()
    }

    /// The room as of the last frame.
    pub fn view(&self) -> View<'_> {
        self.at(self.tick)
    }

    /// The room as it will be on a tick, if nothing happens until then.
    pub fn at(&self, tick: Tick) -> View<'_> {
        View { replica: self, tick: tick.max(self.tick) }
    }

    /// The room as it will be when so much real time has passed since the last frame, at the room's pace.
    pub fn after(&self, elapsed: Duration) -> View<'_> {
        let a_second = self.view().pace().max(0) as u128 * u128::from(self.summary.rate);
        let ticks = elapsed.as_micros().saturating_mul(a_second) / (MILLION * MILLION) as u128;
        self.at(self.tick.saturating_add(ticks.try_into().unwrap_or(Tick::MAX)))
    }
}
