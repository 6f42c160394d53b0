//! Checks what the bots saw against a copy of the journal as the kill left it, without asking the server.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use ledger_journal::recover;
use ledger_room::{ClientId, Room};
use ledger_sim::Sim;
use ledger_sim::limits::REMEMBERED_VERDICTS;
use ledger_wire::{Intent, Replica, SeatId, Secret, Splitter, Update};

use crate::bot::{Fingerprint, SessionLog, ViewKey};
use crate::{Outcome, ROOM};

pub struct CrashRecord {
    pub kill: u32,
    pub journal: Vec<u8>,
    pub sessions: Vec<SessionLog>,
    /// The time from the kill until the next server was ready. The next two run from then until the last bot had
    /// noticed, and until it had reconnected.
    pub down: Duration,
    pub noticed: Duration,
    pub returned: Duration,
}

/// Prints a line about the kill, and returns true if nothing was lost.
pub fn report(crash: &CrashRecord) -> bool {
    match audit(crash) {
        Ok(found) => println!("kill {:2}: {found}", crash.kill),
        Err(loss) => {
            println!("kill {:2}: LOST: {loss}", crash.kill);
            return false;
        }
    }
    true
}

fn audit(CrashRecord { journal, sessions, down, noticed, returned, .. }: &CrashRecord) -> Outcome<String> {
    let sim = recover(journal)?.sim;
    let (reached, observations) = (sim.steps(), || sessions.iter().flat_map(|it| &it.observations));
    let seen = observations().map(|observation| observation.key.step).max().ok_or("the bots saw nothing")?;
    if seen > reached {
        return Err(format!("a bot saw step {seen}, and the journal ends at {reached}").into());
    }
    let mut room = Room::new(ROOM, sim);
    let verdicts = sessions.iter().map(|it| check_seat(&mut room, it)).sum::<Outcome<usize>>()?;
    check_views(journal, sessions)?;
    let hashes = observations().filter(|observation| matches!(observation.fingerprint, Fingerprint::Hash(_))).count();
    let resent = sessions.iter().filter(|it| it.was_waiting).count();
    Ok(format!(
        "down {down:.2?}, noticed in {noticed:.2?}, {} bots back in {returned:.2?} with {resent} commands to resend; \
         seen to step {seen}, recovered to {reached}; {verdicts} verdicts, {hashes} hashes and {} last frames match",
        sessions.len(),
        observations().count() - hashes,
    ))
}

/// Checks that the restarted server agrees with the copy, and that the copy repeats each verdict that the bot received.
/// Returns the number of verdicts checked.
fn check_seat(room: &mut Room, session: &SessionLog) -> Outcome<usize> {
    let SessionLog { seat, verdicts, welcome_step, welcome_number, .. } = session;
    let last_number = room.sim().seats().get(seat.index()).ok_or("a seat is gone")?.last_number;
    let (welcomed, recovered) = ((*welcome_step, *welcome_number), (room.sim().steps(), last_number));
    if welcomed != recovered {
        return Err(format!("{seat:?} came back to step and command {welcomed:?}, and not {recovered:?}").into());
    }
    if let Some((number, _)) = verdicts.last().filter(|(number, _)| *number > last_number) {
        return Err(format!("{seat:?} had a verdict on {number}, and the journal ends at {last_number}").into());
    }
    let client = enter(room, *seat)?;
    let remembered = || verdicts.iter().filter(|(number, _)| last_number - number < REMEMBERED_VERDICTS as u64);
    for &(number, _) in remembered() {
        room.submit(client, number, Intent::Halt).map_err(|close| close.to_string())?;
    }
    room.run_steps(0);
    let (_, updates) = first_frame(room, client)?;
    match remembered().find(|&&(number, verdict)| !updates.contains(&Update::Verdict { number, verdict })) {
        Some(lost) => Err(format!("{seat:?} had the verdict {lost:?}, and the recovered room has not").into()),
        None => Ok(remembered().count()),
    }
}

/// Recovers the room at each observed step, seats the bots in it, and compares what they are sent with what they saw.
fn check_views(journal: &[u8], sessions: &[SessionLog]) -> Outcome {
    let mut by_key = BTreeMap::<&ViewKey, Vec<_>>::new();
    for SessionLog { seat, observations, .. } in sessions {
        observations
            .iter()
            .for_each(|observation| by_key.entry(&observation.key).or_default().push((*seat, observation.fingerprint)));
    }
    let mut reaches = BTreeMap::new();
    for (ViewKey { step, connected, is_paused }, fingerprints) in by_key {
        let mut room = Room::new(ROOM, recover_to(journal, *step, &mut reaches)?);
        let clients = enter_all(&mut room, connected)?;
        if *is_paused {
            room.pause_for_recovery();
        }
        room.run_steps(0);
        for (seat, seen) in fingerprints {
            let (replica, _) = first_frame(&room, *clients.get(&seat).ok_or("a bot saw itself as away")?)?;
            let found = if let Fingerprint::Hash(_) = seen {
                Fingerprint::Hash(replica.hash())
            } else {
                Fingerprint::of_frame(&replica)
            };
            if found != seen {
                return Err(format!("at step {step} {seat:?} saw {seen:x?}, and the journal gives {found:x?}").into());
            }
        }
    }
    Ok(())
}

/// Recovers the shortest part of the journal that reaches the step. `reaches` keeps how far each length has gone.
fn recover_to(journal: &[u8], step: u64, reaches: &mut BTreeMap<usize, u64>) -> Outcome<Sim> {
    loop {
        let too_short = reaches.iter().rfind(|(_, reach)| **reach < step).map_or(0, |(&length, _)| length);
        let enough = reaches.iter().find(|(_, reach)| **reach >= step);
        let length = enough.map_or(journal.len(), |(&length, _)| length);
        if length - too_short <= 1 {
            let sim = recover(&journal[..length])?.sim;
            return if sim.steps() == step { Ok(sim) } else { Err(format!("step {step} has no record").into()) };
        }
        // The record that was found is nearly always the first at this step, so try cutting just before its end.
        let cut = if enough.is_some_and(|(_, &reach)| reach == step) { length - 1 } else { too_short.midpoint(length) };
        // A part that ends before the first snapshot reaches nothing.
        let (whole, reach) = recover(&journal[..cut]).map_or((cut, 0), |it| (it.good_bytes, it.sim.steps()));
        reaches.extend([(whole, reach), (cut, reach)]);
    }
}

fn enter_all(room: &mut Room, seats: &BTreeSet<SeatId>) -> Outcome<BTreeMap<SeatId, ClientId>> {
    seats.iter().map(|&seat| Ok((seat, enter(room, seat)?))).collect()
}

fn enter(room: &mut Room, seat: SeatId) -> Outcome<ClientId> {
    Ok(room.resume(seat, Secret::default()).map_err(|_| format!("the recovered room has nobody in {seat:?}"))?.0)
}

fn first_frame(room: &Room, client: ClientId) -> Outcome<(Replica, Vec<Update>)> {
    let (mut splitter, mut replica, mut updates) = (Splitter::for_server_messages(), Replica::new(), Vec::new());
    room.outgoing_to(client).ok_or("no frame was made")?.pieces.iter().for_each(|piece| splitter.push(piece));
    replica.apply(splitter.next_message()?.ok_or("a frame is cut short")?, &mut updates)?;
    Ok((replica, updates))
}
