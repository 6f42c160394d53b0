//! One client, and the message that a step makes for it.

use ledger_sim::{ActorId, SeatId, Tick};
use ledger_wire::frame::{self, tag};
use ledger_wire::{Welcome, fact};

use crate::audience::Audience;
use crate::channel::{ChannelId, Channels, KEPT_BYTES};
use crate::limits::RESYNC_INTERVAL_STEPS;
use crate::mirror::Mirror;

/// Never used again in a room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub(crate) u64);

impl ClientId {
    /// For logs and operators.
    pub fn number(self) -> u64 {
        self.0
    }
}

/// One whole message, length included. Each builds on the last, so none may be left out.
#[derive(Clone, Copy, Debug)]
pub struct Outgoing<'a> {
    /// The client's own piece, then those that it shares with everyone, its side and its seat.
    pub pieces: [&'a [u8]; 4],
    /// It holds the client's own verdicts, casts, fates or prompts, a hit on its entity or a snapshot, and should not
    /// be paced.
    pub urgent: bool,
    /// It replaces all that the client holds.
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
pub(crate) struct Occasion<'a> {
    pub step: u64,
    pub tick: Tick,
    pub hashed: bool,
    pub summary: &'a [u8],
    pub mirror: &'a Mirror,
}

#[derive(Debug, Default)]
pub(crate) struct Client {
    pub seat: Option<SeatId>,
    pub side: Option<ActorId>,
    /// Until it has been sent.
    pub welcome: Option<Welcome>,
    pub wants_resync: bool,
    /// The body of its next verdicts record, and how many commands that answers.
    pub verdicts: Vec<u8>,
    pub commands: u32,
    /// Its side's and its seat's.
    channels: [ChannelId; 2],
    /// What its last message told it.
    told_step: u64,
    told_tick: Tick,
    told_side: Option<ActorId>,
    snapshot_step: u64,
    /// This step's message: its own piece (empty if there is no message), and which audiences it gets whole.
    own: Vec<u8>,
    whole: [bool; 3],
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

    /// Finds its channels, once they have been opened.
    pub fn tune_in(&mut self, channels: &Channels) {
        let [_, narrower @ ..] = self.audiences();
        self.channels = narrower.map(|audience| audience.map(|audience| channels.find(audience)).unwrap_or_default());
    }

    fn channel_ids(&self) -> [ChannelId; 3] {
        [ChannelId::EVERYONE, self.channels[0], self.channels[1]]
    }

    #[inline]
    fn shared<'a>(&self, channels: &'a Channels) -> [&'a [u8]; 3] {
        let piece = |at: usize| match &channels[self.channel_ids()[at]] {
            channel if self.whole[at] => channel.whole.as_deref().unwrap_or_default(),
            channel => &channel.changes[..],
        };
        [piece(0), piece(1), piece(2)]
    }

    /// Makes this step's message, if there is anything to say.
    pub fn compose(&mut self, occasion: &Occasion, channels: &mut Channels, scratch: &mut Vec<u8>) {
        self.own.clear();
        self.commands = 0;
        if self.whole[0] {
            // It held the summary.
            self.own.shrink_to(KEPT_BYTES);
        }
        let snapshot = self.welcome.is_some() || self.is_due_resync(occasion.step);
        let changed_side = std::mem::replace(&mut self.told_side, self.side) != self.side;
        self.whole = [snapshot, snapshot || changed_side, snapshot];
        if snapshot || changed_side {
            self.make_wholes(occasion, channels);
        }
        let shared: usize = self.shared(channels).iter().map(|piece| piece.len()).sum();
        self.urgent = snapshot || !self.verdicts.is_empty() || channels[self.channels[1]].urgent;
        if shared > 0 || self.urgent || changed_side || occasion.hashed {
            scratch.clear();
            self.write_own(occasion, channels, scratch);
            frame::put_length(&mut self.own, scratch.len() + shared);
            self.own.extend_from_slice(scratch);
        }
    }

    #[cold]
    fn make_wholes(&self, occasion: &Occasion, channels: &mut Channels) {
        for audience in self.audiences().into_iter().zip(self.whole).filter_map(|(of, whole)| of.filter(|_| whole)) {
            if let Some(channel) = channels.get_mut(audience).filter(|channel| channel.whole.is_none()) {
                let mut whole = Vec::new();
                channel.write(&occasion.mirror.snapshot(audience, occasion.tick), &mut whole);
                channel.whole = Some(whole);
            }
        }
    }

    fn write_own(&mut self, occasion: &Occasion, channels: &Channels, out: &mut Vec<u8>) {
        let Occasion { step, tick, .. } = *occasion;
        if self.whole[0] {
            if let Some(welcome) = self.welcome.take() {
                frame::put_welcome(out, &welcome);
                out.extend_from_slice(occasion.summary);
            }
            frame::put_snapshot(out, step, tick);
            (self.wants_resync, self.snapshot_step) = (false, step);
        } else {
            frame::put_clock(out, step - self.told_step, tick - self.told_tick);
            if self.whole[1] {
                frame::put_record(out, tag::FORGET_SIDE, |_| ());
            }
        }
        (self.told_step, self.told_tick) = (step, tick);
        frame::put_list(out, tag::VERDICTS, &self.verdicts);
        self.verdicts.clear();
        if occasion.hashed {
            let shares = self.channel_ids().into_iter().map(|id| channels[id].hash);
            frame::put_hash(out, shares.fold(fact::hash_clock(step, tick), u64::wrapping_add));
        }
    }

    #[inline]
    pub fn outgoing<'a>(&'a self, channels: &'a Channels) -> Option<Outgoing<'a>> {
        (!self.own.is_empty()).then(|| {
            let [everyone, side, seat] = self.shared(channels);
            Outgoing { pieces: [&self.own, everyone, side, seat], urgent: self.urgent, snapshot: self.whole[0] }
        })
    }
}
