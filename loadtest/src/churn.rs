//! A bot that keeps leaving and joining, dropping and resuming, and moving from room to room.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ledger_client::Client;
use ledger_wire::Welcome;
use tokio::time::{Instant, sleep};

use crate::bot::{Bot, SessionEnd};
use crate::dialer::Dialer;
use crate::swarm::Swarm;

const MIN_SESSION: Duration = Duration::from_secs(1);
const MAX_SESSION: Duration = Duration::from_secs(6);
const MIN_ABSENCE: Duration = Duration::from_millis(50);
const MAX_ABSENCE: Duration = Duration::from_secs(1);
/// A raid's bots join the same room for this long, and then a new one.
const EPOCH: Duration = Duration::from_secs(10);

pub(crate) async fn play(swarm: Arc<Swarm>, client: Client, mut dialer: Dialer) {
    let mut bot = Bot::new(swarm.clone(), client, dialer.raid, dialer.index, dialer.dial_config.plan.first_bot());
    let mut epoch = 0;
    loop {
        let end = bot.play_session(Some(dialer.rng.between(MIN_SESSION, MAX_SESSION))).await;
        if end == SessionEnd::Failed {
            return;
        }
        if swarm.stopping.load(Relaxed) {
            return bot.leave().await;
        }
        let (drops, held) = (dialer.rng.fraction() < 0.5, bot.client.replica().welcome().and_then(Welcome::resume));
        let drops = drops && end == SessionEnd::Connected;
        if drops {
            dialer.cut();
            swarm.counters().churn.drops += 1;
        } else if end == SessionEnd::Connected {
            bot.leave().await;
            swarm.counters().churn.leaves += 1;
        }
        sleep(dialer.rng.between(MIN_ABSENCE, MAX_ABSENCE)).await;

        // A bot that dropped from a room of an earlier epoch never goes back, so the server must free that seat itself.
        let left_epoch = std::mem::replace(&mut epoch, epoch_at(&swarm, Instant::now()));
        let resume = held.filter(|_| drops && epoch == left_epoch);
        let mut hello = dialer.hello(epoch);
        hello.resume = resume.clone();
        let client = match dialer.connect(hello).await {
            Ok(client) => client,
            Err(error) => return swarm.counters().count_disconnect(&error),
        };
        let mut counters = swarm.counters();
        match resume {
            Some(resume) if client.replica().seat() != Some(resume.seat) => counters.wrong_seats += 1,
            Some(_) => counters.churn.resumes += 1,
            None => counters.churn.joins += 1,
        }
        counters.count_room(dialer.raid, epoch);
        drop(counters);
        bot.move_to(client, &mut dialer);
    }
}

fn epoch_at(swarm: &Swarm, now: Instant) -> u64 {
    (now - swarm.began).as_secs() / EPOCH.as_secs()
}
