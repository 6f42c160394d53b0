//! What a caller passes in, and what every call returns.

use std::ffi::c_char;

/// The outcome of a call.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LedgerResult {
    Ok,
    /// The handle is 0, or has been closed.
    BadHandle,
    /// A pointer is null, text is not UTF-8, or a number is not finite.
    BadArgument,
    /// The address or the certificate cannot be used, or no thread could be started.
    Setup,
    /// Nothing was sent, as the client is connecting. Try again once it is live.
    NotLive,
    /// Nothing was sent, as 64 commands await their verdicts.
    Backlog,
    /// Nothing was sent, as the command is longer than a server takes.
    TooLarge,
    /// The client has ended for good, and its frame says why.
    Ended,
    /// The library has a fault. Close the handle.
    Internal,
}

/// How to reach a room. Start from all zeros. Text is UTF-8, is null where it is not given, and is copied.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LedgerOptions {
    /// The server, as `host:port`.
    pub server: *const c_char,
    /// The name that its certificate must bear, if that is not the host.
    pub server_name: *const c_char,
    /// The file of the certificates to trust, such as the server's `cert.pem`.
    pub certificate_file: *const c_char,
    /// Or those certificates themselves.
    pub certificate_pem: *const c_char,
    pub room: *const c_char,
    /// Null to watch as a spectator.
    pub player: *const c_char,
    pub token: *const c_char,
    /// What the room runs, if it has to be made.
    pub encounter: *const c_char,
    /// The role, the archetype, the seat and the side are wishes. A seat must fit all that are given.
    pub role: *const c_char,
    pub archetype: *const c_char,
    /// An earlier client's ticket, to take `seat` back.
    pub ticket: *const c_char,
    pub seat: u32,
    pub side: u32,
    pub has_seat: bool,
    pub has_side: bool,
    /// Whether the game answers a frame's `asks_location`, so that it can follow its room to another server.
    pub can_move: bool,
    /// How long to keep trying after a loss. With 0 it is a minute, and with less it does not try.
    pub reconnect_seconds: f64,
}

/// A place, in the catalog's units. The ground is x and y.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct LedgerPoint {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

/// What an ability is aimed at. All zeros is nothing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct LedgerAim {
    pub entity: u64,
    pub is_point: bool,
    pub point: LedgerPoint,
}
