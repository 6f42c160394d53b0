//! One client, and the message that a step makes for it.

use ledger_sim::{ActorId, SeatId, Sim, Tick};
use ledger_wire::frame::{self, Tag};
use ledger_wire::{Welcome, fact};

use crate::baseline::Baseline;
use crate::channel::{ChannelId, Channels, KEPT_BYTES};
use crate::limits::RESYNC_INTERVAL_STEPS;
use crate::view::{Vantage, View, Viewer};
use crate::visibility::Audience;

/// One whole message, length included. Each builds on the last, so one that is not sent must be given back
/// with [`crate::Room::suspend`].
#[derive(Clone, Copy, Debug)]
pub struct Outgoing<'a> {
    /// The client's own piece, then those that it shares with everyone, its side and its seat.
    pub pieces: [&'a [u8]; 4],
    /// Whether it should be sent without pacing, because it holds a snapshot, a hit on the client's entity, or the
    /// client's own verdicts, casts, fates or prompts.
    pub urgent: bool,
    /// Whether it replaces all the state that the client holds.
    pub snapshot: bool,
}

impl Outgoing<'_> {
    pub fn len(&self) -> usize {
        self.pieces.iter().map(|piece| piece.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn write_to(&self, out: &mut Vec<u8>) {
        self.pieces.iter().filter(|piece| !piece.is_empty()).for_each(|piece| out.extend_from_slice(piece));
    }
}

/// What all of a step's messages have in common.
pub(crate) struct StepContext<'a> {
    pub sim: &'a Sim,
    pub step: u64,
    pub tick: Tick,
    pub hashed: bool,
    pub summary: &'a [u8],
    pub baseline: &'a Baseline,
}

/// Whether a client is sent its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Feed {
    #[default]
    Live,
    /// It has missed a frame, so it is sent nothing. Its verdicts are kept.
    Suspended,
    /// Its next message is a snapshot with no events.
    CatchingUp,
}

#[derive(Debug, Default)]
pub(crate) struct Client {
    pub seat: Option<SeatId>,
    pub side: Option<ActorId>,
    /// It counts only while the client has no seat.
    pub vantage: Vantage,
    pub viewer: Viewer,
    /// The welcome, until it has been sent.
    pub welcome: Option<Welcome>,
    pub wants_resync: bool,
    /// The body of its next verdicts record, and how many commands that answers.
    pub verdicts: Vec<u8>,
    pub commands: u32,
    pub feed: Feed,
    /// The welcome and the verdicts of this step's message, which no snapshot could replace.
    sent_welcome: Option<Welcome>,
    sent_verdicts: Vec<u8>,
    /// The channels of its view, of its side and of its seat.
    channels: [ChannelId; 3],
    /// The step, the tick, the side and the viewer as of its last message.
    sent_step: u64,
    sent_tick: Tick,
    sent_side: Option<ActorId>,
    sent_viewer: Viewer,
    snapshot_step: u64,
    /// The records that take it to the view that it has just moved to, as that stood after the last step.
    moved: Vec<u8>,
    /// The part of this step's message that is for this client alone. It is empty if there is no message.
    own_piece: Vec<u8>,
    /// For everyone, its side and its seat: whether this step sends all the facts, and not only the changes.
    gets_snapshot: [bool; 3],
    omits_events: bool,
    urgent: bool,
}

impl Client {
    pub fn new(seat: Option<SeatId>, vantage: Vantage, welcome: Welcome) -> Self {
        Self { seat, vantage, welcome: Some(welcome), ..Self::default() }
    }

    pub fn is_due_resync(&self, step: u64) -> bool {
        self.wants_resync && self.feed != Feed::Suspended && step >= self.snapshot_step + RESYNC_INTERVAL_STEPS
    }

    pub fn is_waiting(&self) -> bool {
        match self.feed {
            Feed::Live => self.welcome.is_some() || self.wants_resync || !self.verdicts.is_empty(),
            Feed::Suspended => false,
            Feed::CatchingUp => true,
        }
    }

    /// Takes back this step's message, and makes no more until the client catches up.
    pub fn suspend(&mut self) {
        self.feed = Feed::Suspended;
        self.own_piece.clear();
        self.welcome = self.welcome.take().or(self.sent_welcome.take());
        self.verdicts.splice(..0, self.sent_verdicts.drain(..));
    }

    fn audiences(&self) -> [Option<Audience>; 3] {
        [Some(Audience::Everyone), self.side.map(Audience::Side), self.seat.map(Audience::Seat)]
    }

    /// Call this after [`Channels::open`].
    pub fn find_channels(&mut self, channels: &Channels) {
        let view = channels.view_of(self.viewer);
        let find = |audience: Option<_>| view.zip(audience).map(|(view, audience)| channels.find(view, audience).0);
        self.channels = self.audiences().map(|audience| find(audience).unwrap_or_default());
    }

    /// Returns the viewer of its last message, if it has since moved and can follow without a snapshot.
    pub fn moved_from(&self) -> Option<Viewer> {
        Some(self.sent_viewer).filter(|&sent| self.feed == Feed::Live && self.viewer.has_moved_from(sent))
    }

    /// Call this before the baseline takes in the step.
    pub fn follow_move(&mut self, change: Option<View>, baseline: &Baseline, now: Tick) {
        self.sent_viewer = self.viewer;
        change.inspect(|change| baseline.write_move(change, self.audiences(), now, &mut self.moved));
    }

    #[inline]
    fn shared<'a>(&self, channels: &'a Channels) -> [&'a [u8]; 3] {
        let piece = |at: usize| match &channels[self.channels[at]] {
            channel if self.omits_events => channel.state.as_deref().unwrap_or_default(),
            channel if self.gets_snapshot[at] => channel.snapshot.as_deref().unwrap_or_default(),
            channel => &channel.changes[..],
        };
        [piece(0), piece(1), piece(2)]
    }

    /// Makes this step's message, if there is anything to say.
    pub fn compose(&mut self, context: &StepContext, channels: &mut Channels, scratch: &mut Vec<u8>) {
        self.own_piece.clear();
        self.sent_verdicts.clear();
        self.commands = 0;
        if self.gets_snapshot[0] {
            // The last message was large if it held the summary.
            self.own_piece.shrink_to(KEPT_BYTES);
            self.sent_welcome = None;
        }
        if self.feed == Feed::Suspended {
            return;
        }
        self.omits_events = std::mem::take(&mut self.feed) == Feed::CatchingUp;
        let changed_view = std::mem::replace(&mut self.sent_viewer, self.viewer) != self.viewer;
        let snapshot = changed_view || self.omits_events || self.welcome.is_some() || self.is_due_resync(context.step);
        let changed_side = std::mem::replace(&mut self.sent_side, self.side) != self.side;
        self.gets_snapshot = [snapshot, snapshot || changed_side, snapshot];
        if snapshot || changed_side {
            self.encode_snapshots(context, channels);
        }
        let shared: usize = self.shared(channels).iter().map(|piece| piece.len()).sum();
        self.urgent = snapshot || !self.verdicts.is_empty() || channels[self.channels[2]].urgent;
        if shared > 0 || self.urgent || changed_side || context.hashed || !self.moved.is_empty() {
            scratch.clear();
            self.write_own(context, channels, scratch);
            frame::put_length(&mut self.own_piece, scratch.len() + shared);
            self.own_piece.extend_from_slice(scratch);
        }
    }

    #[cold]
    fn encode_snapshots(&self, context: &StepContext, channels: &mut Channels) {
        for at in (0..3).filter(|&at| self.gets_snapshot[at]) {
            let (Some(audience), id) = (self.audiences()[at], self.channels[at]) else { continue };
            if (if self.omits_events { &channels[id].state } else { &channels[id].snapshot }).is_some() {
                continue;
            }
            let view = channels.view_of(self.viewer).and_then(|view| channels.find(view, audience).1);
            let facts = context.baseline.snapshot(context.sim, audience, view);
            let (Some(channel), mut whole) = (channels.get_mut(id), Vec::new()) else { continue };
            if self.omits_events {
                frame::put_list(&mut whole, frame::facts_tag(audience.scope()), &facts);
                channel.state = Some(whole);
            } else {
                channel.write(&facts, &mut whole);
                channel.snapshot = Some(whole);
            }
        }
    }

    fn write_own(&mut self, context: &StepContext, channels: &Channels, out: &mut Vec<u8>) {
        let (&StepContext { step, tick, .. }, moved) = (context, std::mem::take(&mut self.moved));
        if self.gets_snapshot[0] {
            self.sent_welcome = self.welcome.take();
            if let Some(welcome) = &self.sent_welcome {
                frame::put_welcome(out, welcome);
                out.extend_from_slice(context.summary);
            }
            frame::put_snapshot(out, step, tick);
            (self.wants_resync, self.snapshot_step) = (false, step);
        } else {
            frame::put_clock(out, step - self.sent_step, tick - self.sent_tick);
            if self.gets_snapshot[1] {
                frame::put_record(out, Tag::ForgetSide, |_| ());
            }
            out.extend(moved);
        }
        (self.sent_step, self.sent_tick) = (step, tick);
        frame::put_list(out, Tag::Verdicts, &self.verdicts);
        std::mem::swap(&mut self.verdicts, &mut self.sent_verdicts);
        if context.hashed {
            let shares = self.channels.into_iter().map(|id| channels[id].hash);
            frame::put_hash(out, shares.fold(fact::hash_clock(step, tick), u64::wrapping_add));
        }
    }

    #[inline]
    pub fn outgoing<'a>(&'a self, channels: &'a Channels) -> Option<Outgoing<'a>> {
        (!self.own_piece.is_empty()).then(|| {
            let [everyone, side, seat] = self.shared(channels);
            Outgoing {
                pieces: [&self.own_piece, everyone, side, seat],
                urgent: self.urgent,
                snapshot: self.gets_snapshot[0],
            }
        })
    }
}
