//! Whom a joiner displaces, and when it displaces nobody.

use ledger_room::{ClientId, Entrant, Room};
use ledger_sim::{Character, Input, Mode, Setup, Sim};
use ledger_wire::*;

use crate::stage::{EVERYTHING, Stage, wishes};

/// Seat 0 is a Lead, and the three after it are Hands. The first `count` have stand-ins.
fn with_stand_ins(count: usize) -> Stage {
    let encounter = "encounter Duel\n  seats 1 Lead Duellist\n  seats 3 Hand Duellist\n";
    let mut stage = Stage::new(&format!("{EVERYTHING}{encounter}"), 1);
    (0..count).for_each(|_| stand_in(&mut stage));
    stage.room.apply(Input::Start);
    stage.run(1);
    stage
}

fn stand_in(stage: &mut Stage) {
    let peer = stage.join(None);
    stage.room.set_stand_in(stage.peers[peer].id, true);
}

fn entrant(player: &str, wishes: Wishes) -> Entrant {
    Entrant { player: player.into(), wishes, ..Entrant::default() }
}

/// The seat, and whom it displaced.
fn visit(stage: &mut Stage, entrant: Entrant) -> Result<(u32, Option<ClientId>), CloseCode> {
    let (id, displaced) = stage.room.join_or_displace(entrant).map_err(|close| close.code)?;
    stage.follow(id);
    Ok((stage.room.seat_of(id).unwrap().0, displaced))
}

#[test]
fn a_free_seat_goes_first_then_a_dropped_stand_ins_then_the_last_and_never_a_players() {
    let mut stage = with_stand_ins(3);
    let ids = [0, 1, 2].map(|peer| stage.peers[peer].id);
    stage.room.disconnect(ids[1]);
    let visits = ["a", "b", "c", "d", "e"].map(|player| visit(&mut stage, entrant(player, Wishes::default())));
    let full = Err(CloseCode::RoomFull);
    assert_eq!(visits, [Ok((3, None)), Ok((1, None)), Ok((2, Some(ids[2]))), Ok((0, Some(ids[0]))), full]);
}

#[test]
fn a_wish_displaces_in_mid_fight_and_keeps_the_entity() {
    let mut stage = with_stand_ins(2);
    let (bot, entity) = (stage.peers[0].id, stage.peers[0].me().id());
    assert!(stage.peers[1].replica.view().player(SeatId(0)).unwrap().stand_in);
    assert_eq!(visit(&mut stage, entrant("Ada", wishes(None, Some("Lead")))), Ok((0, Some(bot))));
    stage.run(1);
    assert!(matches!(stage.room.inputs(), [(_, Input::Leave(_)), (_, Input::Join(_))]));
    stage.run(60);
    assert_eq!((stage.peers[2].me().id(), stage.peers[2].me().is_controlled()), (entity, true));
    let other = &stage.peers[1].replica;
    assert_eq!(other.view().fight().unwrap().standing, Standing::Running);
    assert_eq!(
        other.view().player(SeatId(0)),
        Some(Player { name: "Ada".into(), connected: true, ..Default::default() })
    );
    assert_eq!((other.hash_checks(), other.desyncs()), (1, 0));
}

#[test]
fn a_join_that_would_fail_displaces_nobody() {
    let mut stage = with_stand_ins(4);
    let before = stage.room.sim().state_hash();
    let archetype = ledger_lang::catalog::ArchetypeId(999);
    let character = Some(Character { archetype, bases: Vec::new(), effects: Vec::new(), grants: Vec::new() });
    for (entrant, code) in [
        (entrant("", Wishes::default()), CloseCode::BadName),
        (entrant("a", wishes(Some(0), Some("Hand"))), CloseCode::NoSuchSeat),
        (Entrant { character, ..entrant("a", Wishes::default()) }, CloseCode::BadCharacter),
        (entrant("Zoë the 0th", wishes(Some(0), None)), CloseCode::RoomFull),
    ] {
        assert_eq!(visit(&mut stage, entrant), Err(code));
    }
    assert_eq!((stage.room.sim().state_hash(), stage.room.clients()), (before, 4));
}

#[test]
fn a_full_arena_gives_up_a_stand_in_only_if_that_makes_room() {
    let catalog = Stage::new(EVERYTHING, 1).room.sim().catalog().clone();
    let arena = |seats, entities| {
        let mut setup = Setup::new(Mode::Arena, 1);
        (setup.limits.arena_seats, setup.limits.entities) = (seats, entities);
        Stage { room: Room::new("test", Sim::new(catalog.clone(), setup)), peers: Vec::new() }
    };
    let mut stage = arena(2, 100);
    (0..2).for_each(|_| stand_in(&mut stage));
    let last = stage.peers[1].id;
    assert_eq!(visit(&mut stage, entrant("a", Wishes::default())), Ok((1, Some(last))));

    // Two sides and three players fill it, and one player's going leaves less than a joiner may need.
    let mut stage = arena(9, 5);
    let peers = [0, 0, 1].map(|side| stage.join(Some(side)));
    stage.room.set_stand_in(stage.peers[peers[0]].id, true);
    assert_eq!(
        (visit(&mut stage, entrant("a", Wishes::default())), stage.room.clients()),
        (Err(CloseCode::RoomFull), 3)
    );
}
