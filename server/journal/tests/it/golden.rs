//! Files of each format, which every later build must open. Never rewrite one that has been released.

use std::path::{Path, PathBuf};

use ledger_journal::{Error, Outcome, Recorder, Replay, recover};
use ledger_sim::{RULES_VERSION, Sim, save};

use crate::{RecordedRoom, every_type, tamper};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name)
}

fn golden(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

/// The room at each of a journal's snapshots. Nothing is run, so this holds under any rules.
fn snapshots(journal: &[u8]) -> Vec<Sim> {
    let ends = tamper::records(journal).into_iter().enumerate().filter(|(_, record)| record.0 == b'S');
    ends.map(|(at, _)| recover(&tamper::edit(journal, |records| records.truncate(at + 1))).unwrap().sim).collect()
}

fn hashes(journal: &[u8]) -> String {
    snapshots(journal).iter().map(|sim| format!("{:016x}\n", sim.state_hash())).collect()
}

#[test]
#[ignore = "writes the golden files that are missing, and leaves those that exist"]
fn write_missing_files() {
    let write = |name: &str, bytes: &[u8]| {
        if !path(name).exists() {
            std::fs::write(path(name), bytes).unwrap();
        }
    };
    let (encounter, arena) = (every_type::encounter().journal, every_type::arena().journal);
    let format = encounter[8];
    write(&format!("v{format}.replay"), &crate::replay_file(&encounter, 1).unwrap());
    write(&format!("v{format}-encounter.journal"), &encounter);
    write(&format!("v{format}-arena.journal"), &arena);
    write(&format!("v{format}-troubles.journal"), &every_type::troubles().journal);
    write(&format!("v{format}-heroes.journal"), &every_type::heroes().journal);
    write(&format!("v{format}-world.journal"), &every_type::world().journal);
    for name in journals() {
        write(&name.replace(".journal", ".hashes"), hashes(&golden(&name)).as_bytes());
    }
}

fn journals() -> Vec<String> {
    let names = std::fs::read_dir(path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".journal")).collect()
}

#[test]
fn every_stored_snapshot_opens_to_the_state_that_it_always_has() {
    assert!(journals().len() >= 5);
    for name in journals() {
        let expected = String::from_utf8(golden(&name.replace(".journal", ".hashes"))).unwrap();
        assert_eq!(hashes(&golden(&name)), expected, "{name}");
    }
}

#[test]
fn every_stored_step_can_be_run() {
    for name in journals() {
        let journal = golden(&name);
        let (records, saved) = (tamper::records(&journal), snapshots(&journal));
        let ends = records.iter().enumerate().filter(|(_, record)| record.0 == b'S').map(|(at, _)| at);
        for (end, saved) in ends.zip(&saved).skip(1) {
            let found = recover(&tamper::edit(&journal, |records| records.truncate(end))).unwrap();
            let commands = |sim: &Sim| sim.seats().iter().map(|seat| seat.last_number).collect::<Vec<_>>();
            assert_eq!((found.sim.steps(), commands(&found.sim)), (saved.steps(), commands(saved)), "{name}");
        }
    }
}

/// Everything that can be read of a room, but for what rules version 2 added or changed: credit and facing.
fn describe(sim: &Sim) -> Vec<String> {
    let actors = sim.actors().map(|it| {
        let stats: Vec<_> = sim.catalog().stats.iter().map(|(stat, _)| it.stat(stat)).collect();
        let piles: Vec<_> = sim.catalog().piles.iter().map(|(pile, _)| it.pile(pile)).collect();
        let body = (it.id(), it.archetype(), it.is_dead(), it.side(), stats, it.pools(), it.motion().at(sim.now()));
        let plans: Vec<_> = it.timeline().iter().map(|entry| (&entry.order, entry.length, entry.number)).collect();
        let casts = (it.grants(), it.cast(), it.last_cast(), it.cooldowns(), plans, piles);
        format!("{:#?}", (body, casts, it.effects(), it.prompts(), it.rows()))
    });
    let seats =
        sim.seats().iter().map(|seat| format!("{:?}", (&seat.player, seat.actor, seat.last_number, seat.meter)));
    let all = actors.chain(seats).chain([format!("{:#?}", sim.missiles())]).collect::<Vec<_>>().join("\n");
    let without_credit = all.split("credit: ").map(|rest| match rest.strip_prefix("Some(") {
        Some(some) => some.split_once("),").unwrap().1,
        None => rest.strip_prefix("None,").unwrap_or(rest),
    });
    without_credit.collect::<String>().lines().map(String::from).collect()
}

/// Release 1 recorded the same inputs in format 1.
#[test]
fn format_1_is_migrated_to_the_state_that_format_2_holds() {
    for room in ["encounter", "arena"] {
        let [old, new] = [1, 2].map(|format| snapshots(&golden(&format!("v{format}-{room}.journal"))));
        assert_eq!(old.len(), new.len());
        for (old, new) in old.iter().zip(&new) {
            assert_eq!(describe(old), describe(new), "{room} at step {}", old.steps());
        }
    }
}

#[test]
fn a_journal_of_format_1_goes_on_in_format_2() {
    let journal = golden("v1.journal");
    let found = recover(&journal).unwrap();
    assert_eq!((&*found.name, found.good_bytes, &found.finished[..]), ("yard", journal.len(), &[1][..]));
    assert_eq!((found.sim.seats()[0].player.as_deref(), found.sim.seats()[0].meter.damage), (Some("Ada"), 60_000_000));

    let mut migrated = found.migrated.unwrap();
    Recorder::resume(&found.sim, &mut migrated);
    let again = recover(&migrated).unwrap();
    assert_eq!((again.sim.state_hash(), again.migrated, again.finished), (found.sim.state_hash(), None, vec![1]));
}

#[test]
fn a_fight_that_ended_under_other_rules_is_not_told_anew() {
    assert_eq!(crate::replay_of(&golden("v1-encounter.journal"), 1), Err(Error::OtherRules(1)));
}

#[test]
fn a_replay_of_format_1_opens_and_cannot_be_compared() {
    let replay = Replay::from_bytes(golden("v1.replay")).unwrap();
    let summary = replay.summary();
    assert_eq!((summary.outcome, summary.seats[0].damage, summary.started), (Outcome::Won, 60.0, 30));
    assert_eq!(replay.deaths().map(|death| death.victim).collect::<Vec<_>>(), ["Ogre#3"]);
    assert_eq!(replay.verify(), Err(Error::EarlierFormat(1)));
    assert_eq!(replay.into_stream().err(), None);
}

#[test]
fn a_replay_of_format_2_opens_and_verifies_under_its_own_rules() {
    let replay = Replay::from_bytes(golden("v2.replay")).unwrap();
    let summary = replay.summary();
    assert_eq!((summary.outcome, &summary.seats[1].players[..]), (Outcome::Won, &["Zoë".to_owned()][..]));
    let other_rules = (summary.rules_version != RULES_VERSION).then_some(Error::OtherRules(summary.rules_version));
    assert_eq!(replay.verify().err(), other_rules);
    assert_eq!(replay.into_stream().err(), None);
}

#[test]
fn a_newer_format_or_another_kind_of_file_is_refused() {
    let [mut journal, mut replay] = ["v2-arena.journal", "v2.replay"].map(golden);
    assert_eq!(recover(&replay).err(), Some(Error::WrongKind("journal")));
    assert_eq!(Replay::from_bytes(&journal), Err(Error::WrongKind("replay")));
    (journal[8], replay[8]) = (3, 3);
    assert_eq!(recover(&journal).err(), Some(Error::NewerFormat { found: 3, known: 2 }));
    assert_eq!(Replay::from_bytes(&replay), Err(Error::NewerFormat { found: 3, known: 2 }));
}

#[test]
fn a_field_or_an_input_of_a_later_release_is_refused_and_not_lost() {
    let mut room = RecordedRoom::spar();
    room.apply(ledger_sim::Input::Reset);
    room.turn(1);
    for (known, newer) in [("inputs", "orders"), ("Reset", "Pause")] {
        let journal = tamper::edit(&room.journal, |records| {
            records.truncate(3);
            tamper::replace(&mut records[2].1, known.as_bytes(), newer.as_bytes());
        });
        assert_eq!(recover(&journal).err(), Some(Error::Unreadable(save::Error::Newer(newer.into()))));
    }
}

/// Stands for a compiler that numbers the same text's declarations in another order.
#[test]
fn ids_go_by_name_whatever_their_numbers() {
    let journal = golden("v2-encounter.journal");
    let original = recover(&journal).unwrap().sim.catalog().clone();
    let mut declarations = Vec::<String>::new();
    for line in original.sources.files[0].text.lines() {
        match declarations.last_mut().filter(|_| line.starts_with(' ')) {
            Some(declaration) => *declaration += &format!("{line}\n"),
            None => declarations.push(format!("{line}\n")),
        }
    }
    declarations.reverse();
    let text = format!("stat First\nlink first\ntags Early\npile Top\ntable Fore\n{}", declarations.concat());
    let mut renumbered = (*crate::catalog("a.ledger", &[("a.ledger", &text)])).clone();
    renumbered.sources = original.sources.clone();
    assert_ne!(renumbered.ability_named("Burn"), original.ability_named("Burn"));
    let renumbered = std::sync::Arc::new(renumbered);

    for sim in snapshots(&journal) {
        assert_eq!(Sim::restore(renumbered.clone(), &sim.save()).unwrap().state_hash(), sim.state_hash());
    }

    let mut renamed = (*original).clone();
    renamed.archetypes[original.archetype_named("Hero").unwrap()].name = "Villain".into();
    let refused = Sim::restore(renamed.into(), &snapshots(&journal)[1].save()).err();
    assert_eq!(refused, Some(save::Error::UnknownName("Hero".into()).into()));
}
