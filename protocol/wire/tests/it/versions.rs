//! What a later version may add without breaking this one.

use ledger_wire::fact::{self, Key, Scope};
use ledger_wire::frame::{self, Tag};
use ledger_wire::*;

use crate::samples::*;

#[test]
fn unknown_records_are_skipped() {
    let mut message = Vec::new();
    message.extend(record(999, &[0xff; 300]));
    message.extend(sequel());
    message.extend(record(14, &[1]));
    assert_eq!(replay(&[&opening(), &message]).1, replay(&[&opening(), &sequel()]).1);
}

#[test]
fn unknown_facts_and_fields_are_kept_so_that_the_hash_still_matches() {
    let key = Key { kind: 23, subject: 3, item: 0, slot: 0 };
    let mut fields = [0; 21];
    fields[20] = 5;
    let mut message = Vec::new();
    frame::put_list(&mut message, Tag::PublicFacts, &[23 * 4, 3, 0, 0x80, 0x80, 0x40, 5]);
    let hash = hash_of(&facts(), STEP, TICK).wrapping_add(fact::hash(Scope::Everyone, &key, &fields));
    frame::put_hash(&mut message, hash);
    assert_eq!(replay(&[&opening(), &message]).1, [Update::HashChecked { step: STEP, matched: true }]);
}

#[test]
fn an_unknown_event_is_skipped_but_counted_by_amendments() {
    let mut message = Vec::new();
    frame::put_record(&mut message, Tag::Events, |body| {
        frame::put_length(body, 40 * 8 + 4);
        body.extend([1, 9, 2, b'h', b'i']);
        events()[1].encode(0, 0, body);
    });
    frame::put_record(&mut message, Tag::Amends, |body| frame::put_amend(body, 1, &events()[0], 0, 0));
    assert_eq!(replay(&[&message]).1, [Update::Event { tick: 0, event: events().remove(0) }]);
}

#[test]
fn an_unknown_code_keeps_its_number() {
    let mut bytes = Vec::new();
    Close::new(CloseCode::Other(900), "later").encode(&mut bytes);
    let [Update::Closed(close)] = &replay(&[&bytes[1..]]).1[..] else { panic!("a close") };
    assert_eq!((close.code.code(), close.to_string()), (900, "later".to_owned()));
}

#[test]
fn a_hello_of_another_version_is_told_so_whatever_follows() {
    assert_eq!(ClientMessage::decode(&[0, 2, 0xff, 0xff]), Err(WireError::Version(2)));
}

#[test]
fn an_extra_leaves_the_summary_record_as_it_was() {
    let (mut extended, mut plain, mut message) = (summary(), Vec::new(), Vec::new());
    extended.effects[0].persists = true;
    frame::put_summary(&mut plain, &summary());
    frame::put_summary(&mut message, &extended);
    assert_eq!(message, [plain, record(Tag::Extras as u64, &[1, 0, 3, 1, 1, 1])].concat());
    assert_eq!(replay(&[&message]).0.summary(), &extended);
}

#[test]
fn a_wide_kind_of_event_is_not_taken_for_a_known_one() {
    for kind in [0x100, 0x1_0000].map(|high| high + EventKind::Despawned as usize) {
        let mut body = Vec::new();
        frame::put_length(&mut body, kind * 8);
        body.extend([1, 7]);
        assert_eq!(replay(&[&record(Tag::Events as u64, &body)]).1, []);
    }
}
