//! A replay holds what a spectator was sent.

use ledger_journal::{Error, Recorder, Replay};
use ledger_room::{JoinRequest, Room};
use ledger_sim::{Input, Mode, Setup, Sim};
use ledger_wire::{Replica, Splitter, Update};

use crate::{RecordedRoom, catalog, tamper};

/// The replica at the end, and every event.
fn watch(stream: &[u8]) -> (Replica, Vec<Update>) {
    let (mut splitter, mut replica, mut updates) = (Splitter::for_server_messages(), Replica::new(), Vec::new());
    splitter.push(stream);
    while let Some(message) = splitter.next_message().unwrap() {
        replica.apply(message, &mut updates).unwrap();
    }
    updates.retain(|update| matches!(update, Update::Event { .. }));
    (replica, updates)
}

#[test]
fn a_raids_stream_has_the_events_and_the_facts_that_a_live_spectator_had() {
    const SEED: u64 = 0x5eed_0123_4567_89ab;
    let catalog = catalog(ledger_content::RAID, ledger_content::FILES);
    let mode = Mode::Encounter(catalog.encounters.iter().next().unwrap().0);
    let mut sim = Sim::new(catalog, Setup::new(mode, SEED)).unwrap();
    // The making of the room comes before any journal.
    sim.clear_output();
    let mut room = Room::new("yard", sim);
    let (mut journal, mut live) = (Vec::new(), Vec::new());
    let (mut recorder, spectator) =
        (Recorder::begin("yard", room.sim(), &mut journal), room.watch(Default::default()).unwrap());
    for step in 0..=400 {
        match step {
            0 => _ = room.apply(Input::Start),
            100 => _ = room.join(JoinRequest { player: "Ada".into(), ..JoinRequest::default() }).unwrap(),
            400 => _ = room.apply(Input::Reset),
            _ => {}
        }
        room.step();
        recorder.record(room.sim(), room.inputs(), &mut journal);
        room.outgoing_to(spectator).inspect(|message| message.write_to(&mut live));
    }
    let stream = crate::replay_of(&journal, 1).unwrap().into_stream().unwrap();
    let ((live, heard), (replayed, told)) = (watch(&live), watch(&stream));
    assert!(heard.len() > 100 && heard == told, "{} and {}", heard.len(), told.len());
    assert!(live.facts().eq(replayed.facts()));
    assert_eq!((live.summary(), live.welcome()), (replayed.summary(), replayed.welcome()));
    assert!(!stream.windows(8).any(|bytes| bytes == SEED.to_le_bytes()));
}

#[test]
fn an_unsound_stream_is_neither_shown_nor_verified() {
    let file = crate::replay_file(&RecordedRoom::won().journal, 1).unwrap();
    let forged = |change: fn(&mut Vec<u8>)| Replay::from_bytes(tamper::edit_part(&file, b'V', change)).unwrap();
    for (replay, why) in [
        (forged(Vec::clear), "it is cut short"),
        (forged(|stream| _ = stream.pop()), "it is cut short"),
        (forged(|stream| stream.extend([1, 5])), "a message is malformed"),
        (forged(|stream| tamper::replace(stream, b"Ada", b"Eve")), "a hash in it is wrong"),
    ] {
        assert_eq!(replay.verify(), Err(Error::BadStream(why)));
        assert_eq!(replay.into_stream(), Err(Error::BadStream(why)));
    }
    let with_a_despawning = forged(|stream| stream.extend([5, 12, 3, 96, 1, 7]));
    assert_eq!(with_a_despawning.verify(), Err(Error::BadStream("its events are not what the inputs give")));
}
