//! One room's journal and reports, and the order in which they are written.
//!
//! A result is claimed before the journal records its fight's end, so that no crash loses it. It is published only once
//! nothing in the folder could give the fight another outcome, and once its replay is sure to come. A
//! departure is claimed and published in the same way, around the record of its player's leaving.
//!
//! The methods whose names begin with `encode` make no file call, and all the others may block.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use ledger_journal::{Catalogs, Recovered};
use ledger_room::Room;
use ledger_sim::{Input, RULES_VERSION, STEPS_PER_SECOND, SeatId, Sim};

use crate::crash_marker::CrashMarker;
use crate::fight_id::{fight_id, tenure_id};
use crate::journal::Journal;
use crate::outbox::{Claim, Fallback, Outbox};
use crate::remote::{Bundle, Lease, Update};
use crate::report::{Report, ReportHeader, ReportKind};
use crate::result::FightResult;
use crate::room_store::RoomStore;
use crate::used_tokens::{TokenId, UsedTokens};

/// How often the fallback is brought up to date.
const STEPS_PER_FALLBACK: u64 = 10 * STEPS_PER_SECOND;
/// How many reports may wait for a disk on which no file can even be deleted.
const MAX_HELD_CLAIMS: usize = 1_024;

pub(crate) struct RoomFiles {
    name: String,
    outbox: Arc<Outbox>,
    pub journal: Option<Journal>,
    tokens: Arc<UsedTokens>,
    has_new_tokens: bool,
    new_tokens: Vec<TokenId>,
    pub lease: Option<Arc<Lease>>,
    /// The reports that wait to be claimed, and the claims that wait to be published.
    reports: Vec<Report>,
    claims: Vec<Claim>,
    fallback: Fallback,
    /// The attempt in progress, the count of players and the period that the fallback was last encoded for.
    fallback_version: Option<(Option<u64>, usize, u64)>,
    next_fallback: Option<Vec<Report>>,
}

impl RoomFiles {
    /// It makes no file call.
    pub(crate) fn new(name: &str, store: &RoomStore, lease: Option<Arc<Lease>>) -> Self {
        Self {
            name: name.to_owned(),
            fallback: Fallback::of(&store.outbox, name),
            outbox: store.outbox.clone(),
            journal: store.journals.clone().map(|store| Journal::new(store, name, lease.is_some())),
            lease,
            new_tokens: Vec::new(),
            tokens: store.tokens.clone(),
            // A restarted room begins with the tokens of the one that it replaces.
            has_new_tokens: true,
            reports: Vec::new(),
            claims: Vec::new(),
            fallback_version: None,
            next_fallback: None,
        }
    }

    pub(crate) fn encode_step(&mut self, room: &Room) {
        let sim = room.sim();
        self.journal.iter_mut().for_each(|journal| journal.encode_step(room));
        self.reports.extend(Report::of_output(&self.name, sim, room.endings(), room.departures()));

        let attempt = sim.fight().filter(|fight| fight.is_in_progress()).map(|fight| fight.attempt);
        let saves = sim.catalog().has_progress() && !sim.fight().is_some_and(|fight| fight.is_over());
        // Characters are too large to be written again at every join.
        let players = if saves { 0 } else { room.players() };
        let version = (attempt.is_some() || saves).then(|| (attempt, players, sim.steps() / STEPS_PER_FALLBACK));
        if std::mem::replace(&mut self.fallback_version, version) != version {
            self.next_fallback = Some(Report::if_abandoned(&self.name, sim));
        }
    }

    pub(crate) fn encode_token(&mut self, token: TokenId) {
        self.has_new_tokens = true;
        self.new_tokens.push(token);
    }

    pub(crate) fn has_encoded(&self) -> bool {
        self.journal.as_ref().is_some_and(Journal::has_encoded)
            || self.has_new_tokens
            || !self.reports.is_empty()
            || self.next_fallback.is_some()
    }

    /// Writes the encoded step, and publishes its reports.
    pub(crate) fn write(&mut self) {
        if std::mem::take(&mut self.has_new_tokens) {
            log_unstored_tokens(self.tokens.write());
            let new = std::mem::take(&mut self.new_tokens);
            let records = self.lease.as_ref().map(|lease| self.tokens.export(&lease.tokens(), &new));
            self.update().into_iter().for_each(|update| update.tokens = records.clone());
        }
        for mut report in std::mem::take(&mut self.reports) {
            if let Report::Result(result) = &mut report {
                let journal = self.journal.as_ref().filter(|journal| journal.finishes(result.attempt));
                result.replay = journal.and_then(|journal| journal.store.name_replay(&self.name, result.attempt));
            }
            self.claim(&report);
        }
        let mut recordings = Vec::new();
        let is_up_to_date = self
            .journal
            .as_mut()
            .is_none_or(|journal| journal.write(|journal| recordings = hand_over_recordings(journal, &self.claims)));
        // A journal that has missed a fight's end would play that fight again after a crash.
        if !self.claims.is_empty() && (is_up_to_date || self.journal.as_mut().is_none_or(Journal::remove)) {
            self.publish(self.claims.iter().any(|claim| claim.header.kind == ReportKind::Result));
        }
        self.queue_replays(recordings);
        self.next_fallback.take().inspect(|reports| self.put_fallback(reports));
        self.commit();
    }

    fn put_fallback(&mut self, reports: &[Report]) {
        let lines = Fallback::encode(reports);
        self.fallback.put(&lines);
        if let Some(update) = self.update() {
            update.fallback = Some(lines);
        }
    }

    fn update(&mut self) -> Option<&mut Update> {
        self.journal.as_mut()?.update.as_mut()
    }

    /// Gives the shared store all that has been written since the last call.
    fn commit(&mut self) {
        if let Some((update, lease)) = self.update().map(std::mem::take).zip(self.lease.as_ref()) {
            lease.commit(update);
        }
    }

    /// Writes the files of a room that has come from the shared store, for [`Self::resume`] to go on with.
    pub(crate) fn receive(&mut self, bundle: &Bundle) -> std::io::Result<()> {
        self.fallback.remove()?;
        self.journal.as_ref().map_or(Ok(()), |journal| journal.receive(bundle))
    }

    /// Ends a stored room that cannot be loaded, with the reports that it left for that case.
    pub(crate) fn give_up(&mut self, fallback: &[u8]) {
        self.fallback.put(fallback);
        self.claims = self.fallback.settle(|_| false, &BTreeSet::new());
        self.end(Vec::new());
    }

    /// Removes the files of a room that is now another server's.
    pub(crate) fn discard(&mut self) {
        self.journal.as_mut().map(Journal::remove);
        self.claims.drain(..).for_each(Claim::withdraw);
        self.fallback.remove().ok();
    }

    /// Gives the last reports of a room that is over for good, and removes its files.
    pub(crate) fn end(&mut self, reports: Vec<Report>) {
        for mut report in reports {
            // A fight that is cut short while it is being looted has been played to its end.
            if let Report::Result(result @ FightResult { outcome: "won", .. }) = &mut report {
                let journal = self.journal.as_ref().filter(|journal| journal.is_mid_fight());
                result.replay = journal.and_then(|journal| journal.store.name_replay(&self.name, result.attempt));
            }
            self.claim(&report);
        }
        let recordings = self.journal.as_mut().map(|journal| hand_over_recordings(journal, &self.claims));
        if self.journal.as_mut().is_none_or(Journal::remove) {
            self.publish(true);
        }
        self.queue_replays(recordings.unwrap_or_default());
        self.commit();
    }

    /// Goes on from a room that has just been loaded, and settles the reports that were claimed before.
    pub(crate) fn resume(&mut self, mut room: Recovered, claims: Vec<Claim>) -> Sim {
        let has_reset = self.skip_what_was_reported(&mut room.sim);
        let goes_on = unfinished(&self.name, &room.sim);
        for claim in std::mem::take(&mut self.claims).into_iter().chain(claims) {
            if self.outbox.find(&claim.header.id).is_some() || goes_on(&claim.header) {
                claim.withdraw();
            } else {
                self.claims.push(claim);
            }
        }

        let mut recordings = Vec::new();
        if let Some(journal) = &mut self.journal {
            journal.resume(&room);
            // A crash may have come after a recording was handed over, and before the shared store had it.
            let store = journal.store.clone();
            let handed = self.claims.iter().filter_map(Claim::replay).filter(|name| store.will_have_replay(name));
            handed.for_each(|name| journal.share_replay(name));
            if let Some(lease) = &self.lease {
                journal.share_recording(lease.journal_after_recording().as_deref());
            }
            if room.rules_version == RULES_VERSION && !journal.is_failing() {
                recordings = hand_over_recordings(journal, &self.claims);
            }
            if has_reset || room.sim.ending_if_cut_short().is_none() {
                journal.clear_recording();
            }
            journal.store.metrics.recovered_rooms.inc();
        }
        let claimed = BTreeSet::from_iter(self.claims.iter().map(|claim| claim.header.id.clone()));
        self.confirm_claims();
        self.queue_replays(recordings);
        self.claims = self.fallback.settle(goes_on, &claimed);
        self.confirm_claims();
        self.put_fallback(&Report::if_abandoned(&self.name, &room.sim));
        self.commit();
        room.sim
    }

    /// A power cut, or a journal that is put back, can bring back a fight whose outcome is known, or a player who has been
    /// paid. Returns whether the encounter had to be reset.
    fn skip_what_was_reported(&self, sim: &mut Sim) -> bool {
        let (is_reported, mut has_reset) = (|id: &str| self.outbox.find(id).is_some(), false);
        while let Some(attempt) = sim.fight().map(|fight| fight.attempt + u64::from(fight.is_over()))
            && is_reported(&fight_id(&self.name, sim, attempt))
        {
            tracing::warn!(attempt, "the recovered fight already has a result, so the encounter is reset");
            sim.apply(&Input::Reset);
            has_reset = true;
        }
        // After a reset the backend has later characters than the room has, so everyone must bring theirs again.
        for (id, seat) in tenures(sim) {
            if is_reported(&id) || (has_reset && sim.catalog().has_progress()) {
                tracing::warn!(
                    seat = seat.0,
                    "the recovered player's character has been saved since, so the seat is freed"
                );
                sim.apply(&Input::Leave(seat));
            }
        }
        sim.clear_output();
        has_reset
    }

    /// Records a panic, and loads the room again if that was its first. It needs a stack that can run rules.
    pub(crate) fn recover_from_panic(&mut self, catalogs: &Catalogs) -> Option<Sim> {
        (self.fallback_version, self.next_fallback) = (None, None);
        self.reports.clear();
        let journal = self.journal.as_mut()?;
        journal.note_panic().then_some(())?;
        let paths = &journal.file.paths;
        let room = journal.store.load(paths, &CrashMarker::read(paths.loading.clone(), 0), catalogs)?;
        Some(self.resume(room, Vec::new()))
    }

    fn claim(&mut self, report: &Report) {
        let header = report.header();
        if self.claims.len() >= MAX_HELD_CLAIMS && self.journal.as_ref().is_some_and(Journal::is_failing) {
            return self.outbox.note_lost(&header.id, "too many wait for a journal that cannot be removed");
        }
        self.claims.push(Claim::write(&self.outbox, &self.name, header, report.to_bytes()));
    }

    fn publish(&mut self, ends_fallback: bool) {
        // No power cut may leave a fight with a result and its tokens unused.
        log_unstored_tokens(self.tokens.sync());
        match if ends_fallback { self.fallback.remove() } else { Ok(()) } {
            Ok(()) => {
                self.update()
                    .into_iter()
                    .filter(|_| ends_fallback)
                    .for_each(|update| update.fallback = Some(Vec::new()));
                self.confirm_claims();
            }
            Err(error) => {
                tracing::error!(%error, "cannot remove a fight's fallback result, so its result is held back")
            }
        }
    }

    fn confirm_claims(&mut self) {
        let store = self.journal.as_ref().map(|journal| journal.store.clone());
        for claim in std::mem::take(&mut self.claims) {
            let claim = claim.with_replay_if(|name| store.as_ref().is_some_and(|it| it.will_have_replay(name)));
            match self.update() {
                // It is final only once the shared store has it.
                Some(update) => update.reports.push(claim),
                None => claim.publish(),
            }
        }
    }

    fn queue_replays(&self, recordings: Vec<PathBuf>) {
        if let Some(journal) = &self.journal {
            recordings.into_iter().for_each(|pending| journal.store.queue_replay(pending));
        }
    }
}

/// Returns the seats that have players, by the ids of their tenures.
fn tenures(sim: &Sim) -> BTreeMap<String, SeatId> {
    let taken = (0..).map(SeatId).zip(sim.seats()).filter_map(|(id, seat)| seat.tenure(id));
    taken.map(|tenure| (tenure_id(sim, &tenure), tenure.seat)).collect()
}

/// Returns a test of whether a report is of a fight that this room has yet to finish, or of a player who still sits in it.
fn unfinished<'a>(room: &str, sim: &'a Sim) -> impl Fn(&ReportHeader) -> bool + use<'a> {
    let (room, tenures) = (room.to_owned(), tenures(sim));
    let first = sim.fight().map(|fight| fight.attempt + u64::from(fight.is_over()));
    move |ReportHeader { kind, id, attempt, .. }| match kind {
        ReportKind::Result => first.is_some_and(|first| *attempt >= first) && *id == fight_id(&room, sim, *attempt),
        ReportKind::Departure => tenures.contains_key(id),
    }
}

fn log_unstored_tokens(outcome: std::io::Result<()>) {
    if let Err(error) = outcome {
        tracing::error!(%error, "cannot store the used tokens: they are kept in memory, and stored with the next");
    }
}

/// Makes a recording for each replay that a claim names and that has none yet. Returns their paths.
fn hand_over_recordings(journal: &mut Journal, claims: &[Claim]) -> Vec<PathBuf> {
    let store = journal.store.clone();
    let names = claims.iter().filter_map(Claim::replay).filter(|name| !store.will_have_replay(name));
    let hand_over = |name| {
        let path = store.pending_path(name);
        journal.hand_over_recording(&path).inspect_err(|why| store.lose_replay(&path, why)).ok()?;
        journal.share_replay(name);
        Some(path)
    };
    names.filter_map(hand_over).collect()
}
