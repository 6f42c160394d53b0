//! One client, and the message that a step makes for it.

use ledger_sim::{ActorId, SeatId, Tick};
use ledger_wire::frame::{self, Tag};
use ledger_wire::{Welcome, fact};

use crate::baseline::Baseline;
use crate::channel::{ChannelId, Channels, KEPT_BYTES};
use crate::limits::RESYNC_INTERVAL_STEPS;
use crate::visibility::Audience;

/// One whole message, length included. Each builds on the last, so none may be left out.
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
    pub step: u64,
    pub tick: Tick,
    pub hashed: bool,
    pub summary: &'a [u8],
    pub baseline: &'a Baseline,
}

#[derive(Debug, Default)]
pub(crate) struct Client {
    pub seat: Option<SeatId>,
    pub side: Option<ActorId>,
    /// The welcome, until it has been sent.
    pub welcome: Option<Welcome>,
    pub wants_resync: bool,
    /// The body of its next verdicts record, and how many commands that answers.
    pub verdicts: Vec<u8>,
    pub commands: u32,
    /// The channels of its side and of its seat.
    channels: [ChannelId; 2],
    /// The step, the tick and the side as of its last message.
    sent_step: u64,
    sent_tick: Tick,
    sent_side: Option<ActorId>,
    snapshot_step: u64,
    /// The part of this step's message that is for this client alone. It is empty if there is no message.
    own_piece: Vec<u8>,
    /// For everyone, its side and its seat: whether this step sends all the facts, and not only the changes.
    gets_snapshot: [bool; 3],
    urgent: bool,
}

impl Client {
    pub fn new(seat: Option<SeatId>, welcome: Welcome) -> Self {
        Self { seat, welcome: Some(welcome), ..Self::default() }
    }

    pub fn is_due_resync(&self, step: u64) -> bool {
        self.wants_resync && step >= self.snapshot_step + RESYNC_INTERVAL_STEPS
    }

    pub fn is_waiting(&self) -> bool {
        self.welcome.is_some() || self.wants_resync || !self.verdicts.is_empty()
    }

    fn audiences(&self) -> [Option<Audience>; 3] {
        [Some(Audience::Everyone), self.side.map(Audience::Side), self.seat.map(Audience::Seat)]
    }

    /// Call this after [`Channels::open`].
    pub fn find_channels(&mut self, channels: &Channels) {
        let [_, narrower @ ..] = self.audiences();
        self.channels = narrower.map(|audience| audience.map(|audience| channels.find(audience)).unwrap_or_default());
    }

    fn channel_ids(&self) -> [ChannelId; 3] {
        [ChannelId::EVERYONE, self.channels[0], self.channels[1]]
    }

    #[inline]
    fn shared<'a>(&self, channels: &'a Channels) -> [&'a [u8]; 3] {
        let piece = |at: usize| match &channels[self.channel_ids()[at]] {
            channel if self.gets_snapshot[at] => channel.snapshot.as_deref().unwrap_or_default(),
            channel => &channel.changes[..],
        };
        [piece(0), piece(1), piece(2)]
    }

    /// Makes this step's message, if there is anything to say.
    pub fn compose(&mut self, context: &StepContext, channels: &mut Channels, scratch: &mut Vec<u8>) {
        self.own_piece.clear();
        self.commands = 0;
        if self.gets_snapshot[0] {
            // The last message was large if it held the summary.
            self.own_piece.shrink_to(KEPT_BYTES);
        }
        let snapshot = self.welcome.is_some() || self.is_due_resync(context.step);
        let changed_side = std::mem::replace(&mut self.sent_side, self.side) != self.side;
        self.gets_snapshot = [snapshot, snapshot || changed_side, snapshot];
        if snapshot || changed_side {
            self.encode_snapshots(context, channels);
        }
        let shared: usize = self.shared(channels).iter().map(|piece| piece.len()).sum();
        self.urgent = snapshot || !self.verdicts.is_empty() || channels[self.channels[1]].urgent;
        if shared > 0 || self.urgent || changed_side || context.hashed {
            scratch.clear();
            self.write_own(context, channels, scratch);
            frame::put_length(&mut self.own_piece, scratch.len() + shared);
            self.own_piece.extend_from_slice(scratch);
        }
    }

    #[cold]
    fn encode_snapshots(&self, context: &StepContext, channels: &mut Channels) {
        for audience in
            self.audiences().into_iter().zip(self.gets_snapshot).filter_map(|(of, whole)| of.filter(|_| whole))
        {
            if let Some(channel) = channels.get_mut(audience).filter(|channel| channel.snapshot.is_none()) {
                let mut whole = Vec::new();
                channel.write(&context.baseline.snapshot(audience, context.tick), &mut whole);
                channel.snapshot = Some(whole);
            }
        }
    }

    fn write_own(&mut self, context: &StepContext, channels: &Channels, out: &mut Vec<u8>) {
        let StepContext { step, tick, .. } = *context;
        if self.gets_snapshot[0] {
            if let Some(welcome) = self.welcome.take() {
                frame::put_welcome(out, &welcome);
                out.extend_from_slice(context.summary);
            }
            frame::put_snapshot(out, step, tick);
            (self.wants_resync, self.snapshot_step) = (false, step);
        } else {
            frame::put_clock(out, step - self.sent_step, tick - self.sent_tick);
            if self.gets_snapshot[1] {
                frame::put_record(out, Tag::ForgetSide, |_| ());
            }
        }
        (self.sent_step, self.sent_tick) = (step, tick);
        frame::put_list(out, Tag::Verdicts, &self.verdicts);
        self.verdicts.clear();
        if context.hashed {
            let shares = self.channel_ids().into_iter().map(|id| channels[id].hash);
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
