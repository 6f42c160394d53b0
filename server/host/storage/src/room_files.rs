//! One room's journal and results, and the order in which they are written.
//!
//! A result is claimed before the journal records its fight's end, so that no crash loses it. It is published only once
//! nothing in the folder could give the fight another outcome, and once its replay is sure to come.
//!
//! The methods whose names begin with `encode` make no file call, and all the others may block.

use std::path::PathBuf;
use std::sync::Arc;

use ledger_journal::{Catalogs, Recovered};
use ledger_lang::reason::Standing;
use ledger_room::Room;
use ledger_sim::{Input, RULES_VERSION, STEPS_PER_SECOND, Sim};

use crate::crash_marker::CrashMarker;
use crate::fight_id::fight_id;
use crate::journal::Journal;
use crate::outbox::{Claim, Fallback, Outbox};
use crate::result::FightResult;
use crate::room_store::RoomStore;
use crate::used_tokens::UsedTokens;

/// How often a running fight's fallback result is brought up to date.
const STEPS_PER_FALLBACK: u64 = 10 * STEPS_PER_SECOND;
/// How many results may wait for a disk on which no file can even be deleted.
const MAX_HELD_CLAIMS: usize = 1_024;

pub(crate) struct RoomFiles {
    name: String,
    outbox: Arc<Outbox>,
    pub journal: Option<Journal>,
    tokens: Arc<UsedTokens>,
    pub has_new_tokens: bool,
    /// The results that wait to be claimed, and the claims that wait to be published.
    results: Vec<FightResult>,
    claims: Vec<Claim>,
    fallback: Fallback,
    /// The attempt, the count of players and the period that the fallback was last encoded for.
    fallback_version: Option<(u64, usize, u64)>,
    next_fallback: Option<FightResult>,
}

impl RoomFiles {
    /// It makes no file call.
    pub(crate) fn new(name: &str, store: &RoomStore) -> Self {
        Self {
            name: name.to_owned(),
            fallback: Fallback::of(&store.outbox, name),
            outbox: store.outbox.clone(),
            journal: store.journals.clone().map(|store| Journal::new(store, name)),
            tokens: store.tokens.clone(),
            // A restarted room begins with the tokens of the one that it replaces.
            has_new_tokens: true,
            results: Vec::new(),
            claims: Vec::new(),
            fallback_version: None,
            next_fallback: None,
        }
    }

    pub(crate) fn encode_step(&mut self, room: &Room) {
        let sim = room.sim();
        self.journal.iter_mut().for_each(|journal| journal.encode_step(room));
        self.results.extend(FightResult::of_endings(&self.name, sim, room.endings()));
        let running = sim.fight().filter(|fight| fight.standing == Standing::Running);
        let version = running.map(|fight| (fight.attempt, room.players(), sim.steps() / STEPS_PER_FALLBACK));
        if std::mem::replace(&mut self.fallback_version, version) != version {
            self.next_fallback = FightResult::if_abandoned(&self.name, sim);
        }
    }

    pub(crate) fn has_encoded(&self) -> bool {
        self.journal.as_ref().is_some_and(Journal::has_encoded)
            || self.has_new_tokens
            || !self.results.is_empty()
            || self.next_fallback.is_some()
    }

    /// Writes the encoded step, and publishes the results of the fights that it ended.
    pub(crate) fn write(&mut self) {
        if std::mem::take(&mut self.has_new_tokens) {
            log_unstored_tokens(self.tokens.write());
        }
        for mut result in std::mem::take(&mut self.results) {
            let journal = self.journal.as_ref().filter(|journal| journal.finishes(result.attempt));
            result.replay = journal.and_then(|journal| journal.store.name_replay(&self.name, result.attempt));
            self.claim(result);
        }
        let mut recordings = Vec::new();
        let is_up_to_date = self
            .journal
            .as_mut()
            .is_none_or(|journal| journal.write(|journal| recordings = hand_over_recordings(journal, &self.claims)));
        // A journal that has missed a fight's end would play that fight again after a crash.
        if !self.claims.is_empty() && (is_up_to_date || self.journal.as_mut().is_none_or(Journal::remove)) {
            self.publish();
        }
        self.queue_replays(recordings);
        self.next_fallback.take().inspect(|result| self.fallback.put(result));
    }

    /// Gives the last results of a room that is over for good, and removes its files.
    pub(crate) fn end(&mut self, results: Vec<FightResult>) {
        results.into_iter().for_each(|result| self.claim(result));
        if self.journal.as_mut().is_none_or(Journal::remove) {
            self.publish();
        }
    }

    /// Goes on from a room that has just been loaded, and settles the results that were claimed before.
    pub(crate) fn resume(&mut self, mut room: Recovered, claims: Vec<Claim>) -> Sim {
        let (outbox, name, is_same_rules) =
            (self.outbox.clone(), self.name.clone(), room.rules_version == RULES_VERSION);
        let has_result = |sim: &Sim, attempt| outbox.find(&fight_id(&name, sim, attempt)).is_some();
        for claim in std::mem::take(&mut self.claims).into_iter().chain(claims) {
            if outbox.find(claim.fight()).is_some()
                || self.unfinished_fight(&room.sim, claim.attempt()) == Some(claim.fight().into())
            {
                claim.withdraw();
            } else {
                self.claims.push(claim);
            }
        }
        let mut has_reset = false;
        // A power cut, or a journal that is put back, can bring back a fight whose outcome is already known.
        while let Some(attempt) = room.sim.fight().map(|fight| fight.attempt)
            && self.unfinished_fight(&room.sim, attempt).is_some()
            && has_result(&room.sim, attempt)
        {
            tracing::warn!(attempt, "the recovered fight already has a result, so the encounter is reset");
            room.sim.apply(&Input::Reset);
            room.sim.clear_output();
            has_reset = true;
        }

        let mut recordings = Vec::new();
        if let Some(journal) = &mut self.journal {
            journal.resume(&room);
            if is_same_rules && !journal.is_failing() {
                recordings = hand_over_recordings(journal, &self.claims);
            }
            if has_reset || room.sim.ending_if_cut_short().is_none() {
                journal.clear_recording();
            }
            journal.store.metrics.recovered_rooms.inc();
        }
        self.confirm_claims();
        self.queue_replays(recordings);
        self.fallback.settle(|fight, attempt| self.unfinished_fight(&room.sim, attempt).as_deref() == Some(fight));
        FightResult::if_abandoned(&name, &room.sim).inspect(|result| self.fallback.put(result));
        room.sim
    }

    /// Records a panic, and loads the room again if that was its first. It needs a stack that can run rules.
    pub(crate) fn recover_from_panic(&mut self, catalogs: &Catalogs) -> Option<Sim> {
        (self.fallback_version, self.next_fallback) = (None, None);
        self.results.clear();
        let journal = self.journal.as_mut()?;
        journal.note_panic().then_some(())?;
        let paths = &journal.file.paths;
        let room = journal.store.load(paths, &CrashMarker::read(paths.loading.clone(), 0), catalogs)?;
        Some(self.resume(room, Vec::new()))
    }

    /// Returns the id of an attempt that this simulation has yet to finish.
    fn unfinished_fight(&self, sim: &Sim, attempt: u64) -> Option<String> {
        let fight = sim.fight()?;
        let is_over = matches!(fight.standing, Standing::Won | Standing::Lost);
        (attempt > fight.attempt || (attempt == fight.attempt && !is_over)).then(|| fight_id(&self.name, sim, attempt))
    }

    fn claim(&mut self, result: FightResult) {
        if self.claims.len() >= MAX_HELD_CLAIMS && self.journal.as_ref().is_some_and(Journal::is_failing) {
            return self.outbox.note_lost(&result.fight, "too many wait for a journal that cannot be removed");
        }
        self.claims.push(Claim::new(&self.outbox, &result));
    }

    fn publish(&mut self) {
        // No power cut may leave a fight with a result and its tokens unused.
        log_unstored_tokens(self.tokens.sync());
        match self.fallback.remove() {
            Ok(()) => self.confirm_claims(),
            Err(error) => {
                tracing::error!(%error, "cannot remove a fight's fallback result, so its result is held back")
            }
        }
    }

    fn confirm_claims(&mut self) {
        let store = self.journal.as_ref().map(|journal| &journal.store);
        self.claims.drain(..).for_each(|claim| claim.confirm(|name| store.is_some_and(|it| it.will_have_replay(name))));
    }

    fn queue_replays(&self, recordings: Vec<PathBuf>) {
        if let Some(journal) = &self.journal {
            recordings.into_iter().for_each(|pending| journal.store.queue_replay(pending));
        }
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
    let paths = names.map(|name| store.pending_path(name));
    paths
        .filter(|path| journal.hand_over_recording(path).inspect_err(|why| store.lose_replay(path, why)).is_ok())
        .collect()
}
