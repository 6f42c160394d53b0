//! Takes each new connection from the transport to its room.

use std::sync::Arc;

use ledger_host_transport::{Connections, Handler, Link};
use ledger_wire::ClientMessage;

use crate::auth::Authenticator;
use crate::registry::RoomRegistry;
use crate::room::RoomOwner;
use crate::session::PendingClient;

/// Authenticates a client's hello, and routes the client to the room that it names.
pub struct JoinHandler {
    pub authenticator: Arc<Authenticator>,
    pub connections: Arc<Connections>,
    pub rooms: Arc<RoomRegistry>,
}

impl Handler for JoinHandler {
    fn accept(&self, first: ClientMessage, link: Link) {
        match self.authenticator.authenticate(first) {
            Ok((hello, token)) => self.rooms.route(PendingClient { hello, token, link }),
            Err(close) => self.connections.disconnect(link, close.into()),
        }
    }
}
