//! Whom a joiner displaces, and when it displaces nobody.

use ledger_room::{ClientId, JoinRequest, Room};
use ledger_sim::{Character, Input, Mode, Setup, Sim};
use ledger_wire::*;

use crate::harness::{EVERYTHING, Harness, wishes};

/// Seat 0 is a Lead, and the three after it are Hands. The first `count` have stand-ins.
fn with_stand_ins(count: usize) -> Harness {
    let encounter = "encounter Duel\n  seats 1 Lead Duellist\n  seats 3 Hand Duellist\n";
    let mut harness = Harness::new(&format!("{EVERYTHING}{encounter}"), 1);
    (0..count).for_each(|_| stand_in(&mut harness));
    harness.room.apply(Input::Start);
    harness.run(1);
    harness
}

fn stand_in(harness: &mut Harness) {
    let peer = harness.join(None);
    harness.room.set_stand_in(harness.peers[peer].id, true);
}

fn request(player: &str, wishes: Wishes) -> JoinRequest {
    JoinRequest { player: player.into(), wishes, ..JoinRequest::default() }
}

/// Returns the seat that was taken, and the client that was displaced.
fn visit(harness: &mut Harness, request: JoinRequest) -> Result<(u32, Option<ClientId>), CloseCode> {
    let (id, displaced) = harness.room.join_or_displace(request).map_err(|close| close.code)?;
    harness.follow(id);
    Ok((harness.room.seat_of(id).unwrap().0, displaced))
}

#[test]
fn a_free_seat_goes_first_then_a_dropped_stand_ins_then_the_last_and_never_a_players() {
    let mut harness = with_stand_ins(3);
    let ids = [0, 1, 2].map(|peer| harness.peers[peer].id);
    harness.room.disconnect(ids[1]);
    let visits = ["a", "b", "c", "d", "e"].map(|player| visit(&mut harness, request(player, Wishes::default())));
    let full = Err(CloseCode::RoomFull);
    assert_eq!(visits, [Ok((3, None)), Ok((1, None)), Ok((2, Some(ids[2]))), Ok((0, Some(ids[0]))), full]);
}

#[test]
fn a_wish_displaces_in_mid_fight_and_keeps_the_entity() {
    let mut harness = with_stand_ins(2);
    let (bot, entity) = (harness.peers[0].id, harness.peers[0].me().id());
    assert!(harness.peers[1].replica.view().player(SeatId(0)).unwrap().stand_in);
    assert_eq!(visit(&mut harness, request("Ada", wishes(None, Some("Lead")))), Ok((0, Some(bot))));
    harness.run(1);
    assert!(matches!(harness.room.inputs(), [(_, Input::Leave(_)), (_, Input::Join(_))]));
    harness.run(60);
    assert_eq!((harness.peers[2].me().id(), harness.peers[2].me().is_controlled()), (entity, true));
    let other = &harness.peers[1].replica;
    assert_eq!(other.view().fight().unwrap().standing, Standing::Running);
    assert_eq!(
        other.view().player(SeatId(0)),
        Some(Player { name: "Ada".into(), connected: true, ..Default::default() })
    );
    assert_eq!((other.hash_checks(), other.desyncs()), (1, 0));
}

#[test]
fn a_join_that_would_fail_displaces_nobody() {
    let mut harness = with_stand_ins(4);
    let before = harness.room.sim().state_hash();
    let archetype = ledger_lang::catalog::ArchetypeId(999);
    let character = Some(Character::new(archetype));
    for (request, code) in [
        (request("", Wishes::default()), CloseCode::BadName),
        (request("a", wishes(Some(0), Some("Hand"))), CloseCode::NoSuchSeat),
        (JoinRequest { character, ..request("a", Wishes::default()) }, CloseCode::BadCharacter),
    ] {
        assert_eq!(visit(&mut harness, request), Err(code));
    }
    assert_eq!((harness.room.sim().state_hash(), harness.room.clients()), (before, 4));
}

#[test]
fn a_full_arena_gives_up_a_stand_in_only_if_that_makes_room() {
    let catalog = Harness::new(EVERYTHING, 1).room.sim().catalog().clone();
    let arena = |seats, entities| {
        let mut setup = Setup::new(Mode::Arena, 1);
        (setup.limits.arena_seats, setup.limits.entities) = (seats, entities);
        Harness { room: Room::new("test", Sim::new(catalog.clone(), setup).unwrap()), peers: Vec::new() }
    };
    let mut harness = arena(2, 100);
    (0..2).for_each(|_| stand_in(&mut harness));
    let last = harness.peers[1].id;
    assert_eq!(visit(&mut harness, request("a", Wishes::default())), Ok((1, Some(last))));

    // Two sides and three players fill it, and one player's going leaves less than a joiner may need.
    let mut harness = arena(9, 5);
    let peers = [0, 0, 1].map(|side| harness.join(Some(side)));
    harness.room.set_stand_in(harness.peers[peers[0]].id, true);
    assert_eq!(
        (visit(&mut harness, request("a", Wishes::default())), harness.room.clients()),
        (Err(CloseCode::RoomFull), 3)
    );
}

#[test]
fn a_namesake_displaces_a_stand_in_like_anyone_else() {
    let mut harness = with_stand_ins(4);
    let bot = harness.peers[0].id;
    assert_eq!(visit(&mut harness, request("Zoë the 0th", wishes(Some(0), None))), Ok((0, Some(bot))));
}
