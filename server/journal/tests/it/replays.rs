//! A fight is cut from its journal, told, and verified.

use ledger_journal::{Error, Outcome, Recorder, Replay, recover};
use ledger_sim::{Input, Mode, RULES_VERSION, SeatId, Setup, Sim, Target, from_micros};
use serde_json::{Value, json};

use crate::{RecordedRoom, catalog, tamper};

/// By way of its file, and verified.
#[track_caller]
fn replay(room: &RecordedRoom, attempt: u64) -> Replay {
    let read = crate::replay_of(&room.journal, attempt).unwrap();
    assert!(read.verify().unwrap() >= 1);
    read
}

fn lines(text: impl Iterator<Item = String>) -> Vec<Value> {
    text.map(|line| serde_json::from_str(&line).unwrap()).collect()
}

#[test]
fn a_replay_tells_the_fight_as_it_was() {
    let room = RecordedRoom::won();
    let replay = replay(&room, 1);
    let (summary, fight) = (replay.summary(), room.sim.fight().unwrap());
    assert_eq!((&*summary.room, &*summary.encounter, summary.outcome), ("yard", "Spar", Outcome::Won));
    assert_eq!((summary.logged_from, summary.started, summary.ended), (30, 30, fight.since));
    let seat = &summary.seats[0];
    assert_eq!((seat.damage, seat.taken), (60.0, from_micros(room.sim.seats()[0].meter.taken)));
    assert_eq!((&seat.players[..], seat.actor.as_deref()), (&["Ada".to_owned()][..], Some("Fencer#4")));
    assert_eq!(lines(replay.log()).last().unwrap()["state_hash"], format!("{:016x}", room.sim.state_hash()));
    let life: Vec<_> = lines(replay.keyframes()).iter().map(|at| at["entities"][2]["pools"]["Life"].clone()).collect();
    assert_eq!(life, [json!([60.0, 60.0]), json!([0.0, 60.0])]);
}

#[test]
fn each_attempt_has_its_own_replay_however_it_ends() {
    let mut room = RecordedRoom::won();
    room.wait_until(|room| room.finished.len() == 2);
    room.wait_until(|room| room.recorder.is_mid_fight());
    room.turn(70);
    let taken = from_micros(room.sim.seats()[0].meter.taken);
    room.apply(Input::Reset);
    room.turn(1);
    assert_eq!(room.finished, [1, 2, 3]);
    let summaries = [1, 2, 3].map(|attempt| replay(&room, attempt).summary().clone());
    assert_eq!(summaries.each_ref().map(|each| each.outcome), [Outcome::Won, Outcome::Lost, Outcome::Reset]);
    assert_eq!((summaries[1].seats[0].taken, summaries[2].seats[0].taken, taken > 0.0), (60.0, taken, true));
    assert!(summaries.iter().all(|each| each.logged_from <= each.started));
    for attempt in [0, 4, 5, u64::MAX] {
        assert_eq!(crate::replay_of(&room.journal, attempt), Err(Error::NoSuchFight(attempt)));
    }
}

#[test]
fn a_death_is_recapped() {
    let mut room = RecordedRoom::spar();
    room.join("Ada");
    room.wait_until(|room| room.sim.seats()[0].meter.taken > 0);
    room.act("Mend", Target::Nothing);
    room.wait_until(|room| !room.finished.is_empty());
    let deaths: Vec<_> = replay(&room, 1).deaths().collect();
    let [death] = &deaths[..] else { panic!("{deaths:?}") };
    assert_eq!((&*death.victim, death.killer.as_deref()), ("Fencer#4", Some("Ogre#3")));
    let hits: Vec<_> = death.hits.iter().map(|hit| (hit.is_heal, hit.landed)).collect();
    assert_eq!(hits, [(false, 25.0), (true, 3.0), (false, 25.0), (false, 13.0)]);
}

#[test]
fn a_crash_in_mid_fight_leaves_no_mark() {
    let mut room = RecordedRoom::spar();
    room.turn(30);
    room.join("Ada");
    room.act("Jab", Target::Actor(crate::OGRE));
    room.turn(10);
    room.sim = recover(&room.journal).unwrap().sim;
    room.recorder = Recorder::resume(&room.sim, &mut room.journal);
    room.win();
    assert_eq!(lines(replay(&room, 1).log()), lines(replay(&RecordedRoom::won(), 1).log()));
}

#[test]
fn a_fight_whose_last_snapshot_is_torn_still_has_a_replay() {
    let mut room = RecordedRoom::won();
    room.journal.pop();
    assert_eq!(recover(&room.journal).unwrap().finished, [1]);
    assert_eq!(replay(&room, 1).summary().outcome, Outcome::Won);
}

#[test]
fn a_journal_begun_in_mid_fight_gives_the_rest_and_the_whole_meter() {
    let mut room = RecordedRoom::spar();
    room.join("Ada");
    room.jab();
    let mut room = RecordedRoom::new(room.sim);
    room.win();
    let summary = replay(&room, 1).summary().clone();
    assert_eq!((summary.started, summary.logged_from, summary.seats[0].damage), (0, 11, 60.0));
}

#[test]
fn a_tampered_replay_fails() {
    let room = RecordedRoom::won();
    let file = crate::replay_file(&room.journal, 1).unwrap();
    let verify = |tag, old: &[u8], new: &[u8]| {
        Replay::from_bytes(tamper::edit_part(&file, tag, |part| tamper::replace(part, old, new))).unwrap().verify()
    };
    assert!(matches!(verify(b'P', b"Ada", b"Eve"), Err(Error::Diverged { step: 31, .. })));
    let last_hash = verify(b'P', &room.sim.state_hash().to_be_bytes(), &[1; 8]);
    assert!(matches!(last_hash, Err(Error::Diverged { recorded: 0x0101_0101_0101_0101, .. })));
    assert!(matches!(verify(b'P', b"deal 25", b"deal 15"), Err(Error::Snapshot(_))));
    assert!(matches!(verify(b'M', b"60.0", b"90.0"), Err(Error::Mismatch { part: "summary", .. })));
    assert_eq!(verify(b'L', b"Spar", b"Boss"), Err(Error::Mismatch { part: "log", line: 1 }));
    assert!(matches!(verify(b'K', b"true", b"false"), Err(Error::Mismatch { line: 2, .. })));
}

#[test]
fn a_replay_of_other_rules_can_be_viewed_but_not_compared() {
    let original = replay(&RecordedRoom::won(), 1);
    let version = |version| format!("\"rules_version\": {version}").into_bytes();
    let file = tamper::edit_part(&crate::replay_file(&RecordedRoom::won().journal, 1).unwrap(), b'P', |part| {
        *part = b"inputs of another day".into()
    });
    let file = tamper::edit_part(&file, b'M', |part| tamper::replace(part, &version(RULES_VERSION), &version(0)));
    let old = Replay::from_bytes(&file).unwrap();
    assert_eq!(
        (lines(old.log()), old.deaths().count(), old.verify()),
        (lines(original.log()), 1, Err(Error::OtherRules(0)))
    );
}

#[test]
fn the_built_in_raid_is_recovered_and_replayed() {
    let catalog = catalog(ledger_content::RAID, ledger_content::FILES);
    let mode = Mode::Encounter(catalog.encounters.iter().next().unwrap().0);
    let mut room = RecordedRoom::new(Sim::new(catalog, Setup::new(mode, 3)).unwrap());
    room.apply(Input::Start);
    room.join("Ada");
    room.apply(Input::Leave(SeatId(0)));
    (0..12).for_each(|_| room.turn(50));
    assert_eq!(recover(&room.journal).unwrap().sim.state_hash(), room.sim.state_hash());
    let dealt: Vec<_> = room.sim.seats().iter().map(|seat| from_micros(seat.meter.damage).round()).collect();
    room.apply(Input::Reset);
    room.turn(1);
    let told: Vec<_> = replay(&room, 1).summary().seats.iter().map(|seat| seat.damage.round()).collect();
    assert!(told == dealt && dealt.iter().sum::<f64>() > 0.0, "{told:?} {dealt:?}");
}
