//! What a careless caller gets. `make test-c` and `make test-csharp` play through the library.

use std::ffi::{CStr, CString};
use std::net::UdpSocket;
use std::ptr::{null, null_mut};

use crate::LedgerResult::*;
use crate::*;

/// A client of a socket that never answers.
fn connecting() -> (u64, UdpSocket) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let server = CString::new(socket.local_addr().unwrap().to_string()).unwrap();
    let pem = CString::new(rcgen::generate_simple_self_signed(["localhost".into()]).unwrap().cert.pem()).unwrap();
    let options = LedgerOptions { server: server.as_ptr(), certificate_pem: pem.as_ptr(), ..in_room() };
    let mut handle = 0;
    assert_eq!(unsafe { ledger_connect(&options, &mut handle, null_mut(), 0) }, Ok);
    (handle, socket)
}

fn in_room() -> LedgerOptions {
    LedgerOptions { room: c"hall".as_ptr(), ..unsafe { std::mem::zeroed() } }
}

#[test]
fn a_null_or_closed_handle_is_an_error() {
    let ((closed, _socket), mut frame) = (connecting(), null());
    assert_eq!(ledger_close(closed, false), Ok);
    for handle in [0, closed, u64::MAX] {
        let results =
            unsafe { [ledger_poll(handle, &mut frame), ledger_halt(handle, null_mut()), ledger_close(handle, true)] };
        assert_eq!((results, frame), ([BadHandle; 3], null()));
    }
}

#[test]
fn bad_arguments_send_nothing() {
    let ((handle, _socket), mut frame) = (connecting(), null());
    unsafe {
        let results = [
            ledger_poll(handle, null_mut()),
            ledger_walk_to(handle, f64::NAN, 0.0, null_mut()),
            ledger_act(handle, -1, null(), null(), 0, null_mut()),
            ledger_act(handle, 0, null(), null(), 2, null_mut()),
            ledger_check(handle, 0, null(), null_mut()),
            ledger_set_token(handle, null()),
            ledger_set_token(handle, c"\xff".as_ptr()),
        ];
        assert_eq!(results, [BadArgument; 7]);
        assert_eq!((ledger_halt(handle, null_mut()), ledger_poll(handle, &mut frame)), (NotLive, Ok));
        assert_eq!(((*frame).catalog, (*frame).me, (*frame).entity_count, (*frame).seat), (null(), null(), 0, -1));
    }
    assert_eq!(ledger_close(handle, false), Ok);
}

#[test]
fn unusable_options_are_explained_within_the_buffer() {
    let explain = |options: *const LedgerOptions, size| {
        let (mut handle, mut problem) = (7, [1; 100]);
        let result = unsafe { ledger_connect(options, &mut handle, problem.as_mut_ptr(), size) };
        assert_eq!((handle, problem[size as usize]), (0, 1));
        (result, unsafe { CStr::from_ptr(problem.as_ptr()) }.to_str().unwrap().to_owned())
    };
    assert_eq!(explain(null(), 12), (BadArgument, "the options".into()));
    assert_eq!(explain(&in_room(), 99), (BadArgument, "the certificate or its file must be given".into()));
    let missing = LedgerOptions { certificate_file: c"é.pem".as_ptr(), server: c"localhost:1".as_ptr(), ..in_room() };
    assert_eq!(explain(&missing, 14), (Setup, "cannot read ".into()));
}

#[test]
fn a_panic_is_an_error_and_the_handle_still_closes() {
    let (handle, _socket) = connecting();
    assert_eq!(handles::with(handle, |_| panic!("on purpose")), Internal);
    assert_eq!((unsafe { ledger_halt(handle, null_mut()) }, ledger_close(handle, false)), (Internal, Ok));
}
