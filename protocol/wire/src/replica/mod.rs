//! A client's copy of what it may see of a room.

mod entity;
mod figures;
mod obstacles;
pub(crate) mod overlay;
mod store;
mod usable;
mod view;

use std::time::Duration;

pub use entity::Entity;
pub use figures::Figures;
pub use obstacles::Obstacles;
use serde::de::DeserializeOwned;
pub(crate) use store::Store;
pub use view::View;

use crate::fact::{self, Key, Scope};
use crate::frame::{Outcome, Tag};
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
    /// Something happened in the room.
    Event {
        /// When it happened.
        tick: Tick,
        /// What happened.
        event: Event,
    },
    /// The server answered a command.
    Verdict {
        /// The command's number.
        number: u64,
        /// The answer.
        verdict: Verdict,
    },
    /// The replica was compared with the server's hash. After a mismatch, send [`ClientMessage::Resync`].
    HashChecked {
        /// The step that was hashed.
        step: u64,
        /// Whether the hashes were equal.
        matched: bool,
    },
    /// The server is ending the connection.
    Closed(Close),
    /// The connection was lost, and another is being made. Only a client gives this, never a replica.
    Reconnecting {
        /// Why it was lost, for a person.
        reason: String,
    },
    /// The client is back, and `Welcomed` and `Snapshot` follow. Only a client gives this, never a replica.
    Reconnected,
    /// An act of this player's is shown before the server has answered. Only a client that is asked to gives this.
    Predicted {
        /// The command's number.
        number: u64,
        /// A [`Event::Started`], or an instant's [`Event::Finished`].
        event: Event,
    },
    /// An event that was `Predicted` has happened. This comes in place of its [`Update::Event`].
    Confirmed {
        /// The command's number.
        number: u64,
        /// When it happened.
        tick: Tick,
        /// What happened.
        event: Event,
    },
    /// An act that was `Predicted` did not happen. The verdict or the [`Event::Fate`] beside this says why.
    TakenBack {
        /// The command's number.
        number: u64,
        /// The ability that seemed to start.
        ability: AbilityId,
    },
}

/// A client's copy of a room. It may be kept across connections, because each starts with a snapshot.
#[derive(Clone, Debug, Default)]
pub struct Replica {
    welcome: Option<Welcome>,
    summary: Summary,
    pub(crate) store: Store,
    step: u64,
    tick: Tick,
    /// How much of `tick` had passed at `step`, where a tick is longer than a step.
    phase: Micros,
    hash_checks: u64,
    desyncs: u64,
    /// For each event of the message being read, where it is among the updates, if its kind is known.
    positions: Vec<Option<usize>>,
}

impl Replica {
    /// Makes an empty replica.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes one whole message from a [`Splitter`], and appends what it brought to `updates`.
    ///
    /// After an error the state is not to be trusted until the next snapshot.
    pub fn apply(&mut self, message: &[u8], updates: &mut Vec<Update>) -> Result<(), WireError> {
        let (mut reader, mut hash) = (Reader(message), None);
        let most = updates.len() + MAX_UPDATES;
        let (step, foreseen, speed) = (self.step, moment(self.tick).saturating_add(self.phase), self.speed());
        self.positions.clear();
        while !reader.is_empty() {
            let (tag, mut body) = (reader.varint()?, Reader(reader.blob()?));
            let Some(tag) = Tag::from_code(tag) else { continue };
            match tag {
                Tag::Welcome => {
                    self.welcome = Some(decode(body)?);
                    updates.push(Update::Welcomed);
                }
                Tag::Summary => self.summary = decode(body)?,
                Tag::Extras => extras::decode(&mut self.summary, body)?,
                Tag::Close => updates.push(Update::Closed(decode(body)?)),
                Tag::Snapshot => {
                    (self.step, self.tick) = (body.varint()?, body.varint()?);
                    self.store = Store::default();
                    updates.push(Update::Snapshot);
                }
                Tag::Clock => {
                    let (steps, ticks) = if body.is_empty() { (1, 1) } else { (body.varint()?, body.varint()?) };
                    (self.step, self.tick) = (self.step.saturating_add(steps), self.tick.saturating_add(ticks));
                }
                Tag::ForgetSide => self.store.forget(Scope::Side),
                Tag::PublicFacts => self.store.read_record(Scope::Everyone, body, self.tick)?,
                Tag::SideFacts => self.store.read_record(Scope::Side, body, self.tick)?,
                Tag::SeatFacts => self.store.read_record(Scope::Seat, body, self.tick)?,
                Tag::Hash => hash = Some(body.0.try_into().map_err(|_| WireError::Malformed("a hash is 8 bytes"))?),
                Tag::Verdicts | Tag::Events | Tag::Amends => {
                    while !body.is_empty() && updates.len().max(self.positions.len()) <= most {
                        self.read_entry(tag, &mut body, updates)?;
                    }
                }
            }
            if updates.len().max(self.positions.len()) > most {
                return Err(WireError::Malformed("it holds too many events"));
            }
        }
        let passed = i128::from(self.step.saturating_sub(step)).saturating_mul(speed.into()) / STEPS_PER_SECOND as i128;
        let phase = i128::from(foreseen) + passed - i128::from(moment(self.tick));
        self.phase = if self.speed() > 0 && (0..MILLION.into()).contains(&phase) { phase as Micros } else { 0 };
        if let Some(hash) = hash {
            let matched = u64::from_le_bytes(hash) == self.hash();
            self.hash_checks += 1;
            self.desyncs += u64::from(!matched);
            updates.push(Update::HashChecked { step: self.step, matched });
        }
        Ok(())
    }

    /// Reads one verdict, event or amendment.
    fn read_entry(&mut self, tag: Tag, body: &mut Reader, updates: &mut Vec<Update>) -> Result<(), WireError> {
        if tag == Tag::Verdicts {
            let (number, mut fields) = (body.varint()?, [0; MAX_FIELDS]);
            body.fields(&mut fields, 0)?;
            let verdict = match Outcome::from_code(fields[0] as u64) {
                Some(Outcome::Done) => Verdict::Done,
                Some(Outcome::Queued) => Verdict::Queued,
                Some(Outcome::Forgotten) => Verdict::Forgotten,
                Some(Outcome::Refused) | None => Verdict::Refused(Refused::from_fields(&fields[1..])),
            };
            updates.push(Update::Verdict { number, verdict });
            return Ok(());
        }
        let amended = if tag == Tag::Amends { Some(body.varint()?) } else { None };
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

    /// Returns the last welcome, or `None` before the first message.
    pub fn welcome(&self) -> Option<&Welcome> {
        self.welcome.as_ref()
    }

    /// Returns the catalog's summary, which is empty before the first message.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Returns the client's seat, or `None` for a spectator.
    pub fn seat(&self) -> Option<SeatId> {
        self.welcome.as_ref()?.seat
    }

    /// Returns the step of the last frame.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Returns the tick of the last frame.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Returns how many hashes have been checked.
    pub fn hash_checks(&self) -> u64 {
        self.hash_checks
    }

    /// Returns how many hashes did not match. A snapshot does not reset the count.
    pub fn desyncs(&self) -> u64 {
        self.desyncs
    }

    /// Returns the hash of the replica, which should equal the server's for this step.
    pub fn hash(&self) -> u64 {
        self.store.hash().wrapping_add(fact::hash_clock(self.step, self.tick))
    }

    /// Returns every fact as it is stored, including those of unknown kinds.
    #[doc(hidden)]
    pub fn facts(&self) -> impl Iterator<Item = (Scope, Key, &[i64])> {
        self.store.all()
    }

    /// Returns the room as of the last frame.
    pub fn view(&self) -> View<'_> {
        self.at(self.tick)
    }

    /// Returns the room as it will be on a tick, if nothing happens until then.
    pub fn at(&self, tick: Tick) -> View<'_> {
        View { replica: self, tick: tick.max(self.tick), overlay: None, fraction: 0.0, seconds: 0.0 }
    }

    /// Returns the room as it will be when this much real time has passed since the last frame, at the room's pace.
    pub fn after(&self, elapsed: Duration) -> View<'_> {
        self.at(self.tick_after(elapsed).0)
    }

    /// Returns the tick when this much real time has passed since the last frame, and how much of it has passed.
    pub(crate) fn tick_after(&self, elapsed: Duration) -> (Tick, f64) {
        let million = MILLION as u128;
        let passed = elapsed.as_micros().saturating_mul(self.speed() as u128) / million + self.phase as u128;
        let ticks = (passed / million).try_into().unwrap_or(Tick::MAX);
        (self.tick.saturating_add(ticks), from_micros((passed % million) as Micros))
    }

    /// Returns the millionths of a tick in a second of real time.
    pub(crate) fn speed(&self) -> Micros {
        self.view().pace().max(0).saturating_mul(self.summary.rate.into())
    }
}

fn decode<T: DeserializeOwned>(body: Reader) -> Result<T, WireError> {
    codec::decode::<_, MAX_SERVER_MESSAGE_BYTES>(body.0)
}
