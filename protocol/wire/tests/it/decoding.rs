//! No bytes make a reader panic, and every number comes back exactly.

use std::time::Duration;

use ledger_wire::fact::{Fields, Key};
use ledger_wire::frame::{self, Tag};
use ledger_wire::limits::MAX_HELLO_BYTES;
use ledger_wire::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::samples::*;

fn read_everything(replica: &Replica) {
    for view in [replica.view(), replica.after(Duration::MAX), replica.at(Tick::MAX)] {
        view.missiles().for_each(|missile| _ = view.missile_position(&missile));
        view.seats().for_each(|seat| _ = (view.player(seat.id), view.meter(seat.id)));
        for entity in view.entities().chain(view.focus()) {
            _ = (entity.name(), entity.pools().count(), entity.position(), entity.grants(), entity.spots());
            _ = (entity.timeline().count(), entity.rows(TableId(0)).count(), entity.cooldown(AbilityId(0)));
            _ = (entity.can_use(AbilityId(0)), entity.can_aim(AbilityId(0), entity.id()), entity.prompts().count());
            _ = entity.cast().map(|cast| (cast.progress_at(view.tick()), cast.total_remaining_at(view.tick())));
            entity.effects().for_each(|effect| _ = effect.remaining(view.tick()));
        }
    }
}

fn number() -> impl Strategy<Value = i64> {
    let scaled =
        (any::<i64>(), 0..64u32, 0..8u32).prop_map(|(bits, cut, zeros)| (bits >> cut).wrapping_mul(10i64.pow(zeros)));
    prop_oneof![scaled, select(vec![0, -1, 127, 128, i64::MIN, i64::MAX, TICK as i64, moment(TICK + 3)])]
}

fn fields() -> impl Strategy<Value = Fields> {
    vec(number(), fact::FIELDS).prop_map(|numbers| fact::padded(&numbers))
}

fn mutated(mut bytes: Vec<u8>, edits: &[(Index, u8)]) -> Vec<u8> {
    edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_fields_come_back_exactly_and_can_be_read(new in fields(), which in any::<Index>()) {
        let &(scope, key, old) = which.get(&facts());
        let mut message = Vec::new();
        frame::put_record(&mut message, frame::facts_tag(scope), |body| put_fact(body, &key, Some(&old), Some(&new), TICK));
        let (replica, _) = replay(&[&opening(), &message]);
        prop_assert_eq!(replica.facts().find(|held| held.1 == key).map(|held| fact::padded(held.2)), Some(new));
        read_everything(&replica);
    }

    #[test]
    fn repeats_mean_what_full_headings_do(list in vec((0..80u64, 0..2u64, 0..2u64, proptest::option::of(0..3i64)), 0..40)) {
        let (mut writer, mut short, mut full) = (frame::FactWriter::default(), Vec::new(), Vec::new());
        for (subject, item, slot, value) in list {
            let (key, new) = (fact::Key { kind: fact::ActorKind::Stat as u8, subject, item, slot }, value.map(|it| fact::padded(&[it])));
            writer.put(&mut short, &key, None, new.as_ref(), TICK);
            put_fact(&mut full, &key, None, new.as_ref(), TICK);
        }
        let [short, full] = [short, full].map(|body| {
            let mut message = Vec::new();
            frame::put_list(&mut message, Tag::PublicFacts, &body);
            replay(&[&message]).0
        });
        prop_assert!(short.facts().eq(full.facts()));
    }

    #[test]
    fn damaged_server_messages_never_panic(edits in vec(any::<(Index, u8)>(), 1..4), junk in vec(any::<u8>(), 0..60), tag in 0..17u64) {
        let mut replica = Replica::new();
        for message in [mutated(opening(), &edits), mutated(sequel(), &edits), record(tag, &junk), junk] {
            _ = replica.apply(&message, &mut Vec::new());
            read_everything(&replica);
        }
    }

    #[test]
    fn a_client_message_that_decodes_means_one_thing(message in select(client_messages()), edits in vec(any::<(Index, u8)>(), 1..4)) {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        if let Ok(read) = ClientMessage::decode(&mutated(bytes.split_off(1), &edits)) {
            bytes.clear();
            read.encode(&mut bytes);
            prop_assert_eq!(ClientMessage::decode(&bytes[1..]), Ok(read));
        }
    }

    #[test]
    fn a_stream_splits_the_same_however_it_arrives(messages in vec(vec(any::<u8>(), 0..300), 0..8), chunk in 1..200usize) {
        let mut stream = Vec::new();
        for message in &messages {
            frame::put_length(&mut stream, message.len());
            stream.extend(message);
        }
        let (mut splitter, mut read) = (Splitter::for_client_messages(), Vec::new());
        for bytes in stream.chunks(chunk) {
            splitter.push(bytes);
            while let Some(message) = splitter.next_message().unwrap() {
                read.push(message.to_vec());
            }
        }
        prop_assert_eq!((read, splitter.pending()), (messages, 0));
    }
}

#[test]
fn an_oversized_message_is_refused_by_its_length_alone() {
    let mut over = Vec::new();
    frame::put_length(&mut over, MAX_HELLO_BYTES + 1);
    for prefix in [&over[..], &[0xff; 4], &[0x80; 40]] {
        let mut splitter = Splitter::for_client_messages();
        splitter.push(prefix);
        assert_eq!(splitter.next_message().map_err(|error| Close::from(error).code), Err(CloseCode::TooLarge));
    }
}

#[test]
fn trailing_bytes_and_lying_lengths_are_malformed() {
    let endless_name = [&[0, 1, 253][..], &[0xff; 8]].concat();
    let endless_choices = [&[1, 1, 0, 0, 0, 253][..], &[0x7f; 8]].concat();
    for bytes in [&[2, 0][..], &[], &[9], &endless_name, &endless_choices] {
        assert!(matches!(ClientMessage::decode(bytes), Err(WireError::Malformed(_))), "{bytes:?}");
    }
}

#[test]
fn a_round_change_to_a_large_pool_takes_six_bytes() {
    let (key, old) =
        (Key { kind: fact::ActorKind::Pool as u8, subject: 3, ..Key::default() }, fact::padded(&[987_654_321_123]));
    let mut record = Vec::new();
    frame::put_record(&mut record, Tag::PublicFacts, |body| {
        put_fact(body, &key, Some(&old), Some(&fact::padded(&[old[0] - 90 * MILLION])), TICK);
    });
    assert_eq!(record, [9, 6, 36, 3, 0, 1, 0xb9, -90i8 as u8]);
}

#[test]
fn a_token_does_not_print() {
    assert!(!format!("{:?}", client_messages()[0]).contains("a.b.c"));
}

#[test]
fn a_fact_like_the_last_has_a_heading_of_one_byte_if_its_subject_is_near() {
    let (mut writer, mut body) = (frame::FactWriter::default(), Vec::new());
    for subject in [1, 2, 34, 67, 67] {
        let key = fact::Key { kind: fact::ActorKind::Stat as u8, subject, item: 0, slot: 0 };
        writer.put(&mut body, &key, None, Some(&fact::padded(&[5])), TICK);
    }
    assert_eq!(body, [32, 1, 0, 1, 5, 96, 5, 127, 5, 32, 67, 0, 1, 5, 32, 67, 0, 1, 5]);
}
