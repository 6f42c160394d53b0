//! A bot that stays in its room, and takes a seat again after it is displaced or the room is restarted.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ledger_client::Client;
use serde::Serialize;

use crate::bot::{Bot, Stay};
use crate::route::Route;
use crate::swarm::Swarm;

/// Seats lost through no fault. `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unseated {
    pub displaced: u64,
    pub restarted: u64,
    pub reseated: u64,
    pub abandoned_commands: u64,
}

pub(crate) async fn play(swarm: Arc<Swarm>, client: Client, mut route: Route) {
    let mut bot = Bot::new(swarm.clone(), client, route.raid, route.place);
    loop {
        match bot.stay(None).await {
            Stay::Failed => return,
            Stay::Unseated => {}
            Stay::Connected => bot.leave().await,
        }
        let _turn = swarm.connecting.acquire().await;
        if swarm.stopping.load(Relaxed) {
            return;
        }
        let client = match route.enter().await {
            Ok(client) => client,
            Err(error) => return swarm.tally().count_disconnect(&error),
        };
        swarm.tally().unseated.reseated += u64::from(client.replica().seat().is_some());
        bot.move_to(client, &mut route);
    }
}
