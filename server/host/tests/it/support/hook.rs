//! Runs a test's code on a room's thread, in the middle of a turn.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use ledger_host::Host;
use ledger_wire::{ClientMessage, Hello};
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};

/// A stream that has nothing to say. After its hello, only its room reads it.
struct Hook<F>(F);

impl<F: FnMut() -> bool + Unpin> AsyncRead for Hook<F> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, _: &mut ReadBuf) -> Poll<io::Result<()>> {
        if (self.0)() {
            cx.waker().wake_by_ref();
        }
        Poll::Pending
    }
}

/// Calls `hook` in each turn of an open room, for as long as it returns true.
pub fn in_turns_of(host: &Host, room: &str, hook: impl FnMut() -> bool + Unpin + Send + 'static) {
    let mut hello = Vec::new();
    ClientMessage::from(Hello::watch(room)).encode(&mut hello);
    host.service().serve(tokio::io::join(io::Cursor::new(hello).chain(Hook(hook)), tokio::io::sink()));
}

pub fn cause_a_panic(host: &Host, room: &str) {
    in_turns_of(host, room, || panic!("this panic is part of a test"));
}
