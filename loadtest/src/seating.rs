//! A bot that stays in its room, and takes a seat again after it is displaced or the room is restarted.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ledger_client::Client;

use crate::bot::{Bot, SessionEnd};
use crate::dialer::Dialer;
use crate::swarm::Swarm;

pub(crate) async fn play(swarm: Arc<Swarm>, client: Client, mut dialer: Dialer) {
    let mut bot = Bot::new(swarm.clone(), client, dialer.raid, dialer.index, dialer.dial_config.plan.first_bot());
    loop {
        match bot.play_session(None).await {
            SessionEnd::Failed => return,
            SessionEnd::Unseated => {}
            SessionEnd::Connected => bot.leave().await,
        }
        let _turn = swarm.connecting.acquire().await;
        if swarm.stopping.load(Relaxed) {
            return;
        }
        let client = match dialer.join().await {
            Ok(client) => client,
            Err(error) => return swarm.counters().count_disconnect(&error),
        };
        swarm.counters().unseated.reseated += u64::from(client.replica().seat().is_some());
        bot.move_to(client, &mut dialer);
    }
}
