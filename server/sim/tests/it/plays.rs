//! The rules are tested as designers test them: by the plays in `tests/plays`.

use ledger_lang::Disk;
use ledger_play::{Options, run_file};

macro_rules! play_files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/plays/", stringify!($name), ".play");
            let report = run_file(path, &Disk, &Options::default());
            assert!(report.passed(), "{report}");
        }
    )*};
}

play_files!(cards, casts, corners, data, edges, effects, encounters, held, numbers, order, space, vision, world);
