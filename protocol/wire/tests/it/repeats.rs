//! A stream that comes in pieces, out of order and more than once.

use ledger_wire::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn stream(messages: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    (1..=messages).for_each(|number| ClientMessage::Command { number, intent: Intent::Halt }.encode(&mut bytes));
    bytes
}

fn datagram(offset: u64, bytes: &[u8]) -> Vec<u8> {
    let mut datagram = Vec::new();
    put_datagram(&mut datagram, offset, bytes);
    datagram
}

fn take_numbers(splitter: &mut Splitter, numbers: &mut Vec<u64>) {
    while let Some(message) = splitter.next_message().unwrap() {
        let Ok(ClientMessage::Command { number, .. }) = ClientMessage::decode(message) else { panic!("{message:?}") };
        numbers.push(number);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_message_comes_once_and_in_order(pieces in prop::collection::vec((0..200usize, 0..40usize, 0..3), 0..60)) {
        let (bytes, mut splitter, mut numbers, mut streamed) = (stream(60), Splitter::with_limit(1 << 16), Vec::new(), 0);
        for (offset, length, way) in pieces {
            let end = bytes.len().min(streamed + length);
            match way {
                0 => splitter.push(&bytes[std::mem::replace(&mut streamed, end)..end]),
                1 => splitter.push_at(offset as u64, &bytes[offset..offset + length]).unwrap(),
                _ => splitter.push_datagram(&datagram(offset as u64, &bytes[offset..offset + length])),
            }
            take_numbers(&mut splitter, &mut numbers);
        }
        splitter.push(&bytes[streamed..]);
        take_numbers(&mut splitter, &mut numbers);
        prop_assert_eq!(numbers, Vec::from_iter(1..=60));
    }
}

#[test]
fn filling_a_gap_frees_what_follows_it() {
    let (bytes, mut splitter, mut numbers) = (stream(3), Splitter::for_server_messages(), Vec::new());
    splitter.push_at(4, &bytes[4..]).unwrap();
    assert_eq!(splitter.next_message(), Ok(None));
    splitter.push_datagram(&datagram(0, &bytes[..4]));
    take_numbers(&mut splitter, &mut numbers);
    assert_eq!(numbers, [1, 2, 3]);
}

#[test]
fn what_lies_beyond_a_gap_is_bounded_and_junk_is_ignored() {
    let mut splitter = Splitter::with_limit(1_000);
    assert_eq!((1..100).filter(|offset| splitter.push_at(offset * 10, &[0; 36]).is_ok()).count(), 10);
    [&[][..], &[0xff; 11], &datagram(u64::MAX, &[1])].iter().for_each(|junk| splitter.push_datagram(junk));
    assert_eq!((splitter.received(), splitter.pending()), (0, 0));
}
