//! Any bytes as a catalog, and what follows their first NUL as its play file.

#![no_main]

use ledger_lang::{Linter, Memory};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let (catalog, plays) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let plays = [b"catalog a.ledger\n", plays].concat();
    let files = Memory::new([("a.ledger", catalog), ("a.play", &plays), ("whole.ledger", bytes)]);
    let mut linter = Linter::new(&files);
    linter.plays("a.play").render(false);
    // UTF-16 contains NULs, so a file with its byte-order mark is also tried whole.
    if matches!(bytes.first(), Some(0xfe | 0xff)) {
        linter.catalog("whole.ledger").render(false);
    }
    linter.warnings().render(false);
});
