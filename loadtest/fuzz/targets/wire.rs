//! Any bytes as a stream from a client, and as one from a server.

#![no_main]

use std::time::Duration;

use ledger_wire::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    each_message(Splitter::for_client_messages(), bytes, |message| _ = ClientMessage::decode(message));
    let mut replica = Replica::new();
    each_message(Splitter::for_server_messages(), bytes, |message| _ = replica.apply(message, &mut Vec::new()));
    for view in [replica.view(), replica.after(Duration::MAX)] {
        view.missiles().for_each(|missile| _ = view.missile_position(&missile));
        for entity in view.entities() {
            _ = (entity.name(), entity.pools().count(), entity.position(), entity.timeline().count());
            entity.grants().into_iter().for_each(|ability| _ = entity.can_use_at(ability, entity.id()));
        }
    }
});

fn each_message(mut splitter: Splitter, bytes: &[u8], mut read: impl FnMut(&[u8])) {
    splitter.push(bytes);
    while let Ok(Some(message)) = splitter.next_message() {
        read(message);
    }
}
