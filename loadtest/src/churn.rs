//! A bot that keeps leaving and joining, dropping and resuming, and moving from room to room.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ledger_client::Client;
use ledger_wire::Welcome;
use serde::Serialize;
use tokio::time::{Instant, sleep};

use crate::bot::{Bot, Stay};
use crate::route::Route;
use crate::swarm::Swarm;

const SHORTEST_STAY: Duration = Duration::from_secs(1);
const LONGEST_STAY: Duration = Duration::from_secs(6);
const SHORTEST_ABSENCE: Duration = Duration::from_millis(50);
const LONGEST_ABSENCE: Duration = Duration::from_secs(1);
/// A raid's bots join the same room for this long, and then a new one.
const ERA: Duration = Duration::from_secs(10);

/// What `--churn` did. `docs/operators/loadtest.md` says what each field means.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ChurnCounts {
    pub leaves: u64,
    pub drops: u64,
    pub resumes: u64,
    pub joins: u64,
    pub rooms: u64,
}

pub(crate) async fn play(swarm: Arc<Swarm>, client: Client, mut route: Route) {
    let mut bot = Bot::new(swarm.clone(), client, route.raid, route.place);
    let mut era = 0;
    loop {
        let stay = bot.stay(Some(route.dice.between(SHORTEST_STAY, LONGEST_STAY))).await;
        if stay == Stay::Failed {
            return;
        }
        if swarm.stopping.load(Relaxed) {
            return bot.leave().await;
        }
        let (drops, held) = (route.dice.roll() < 0.5, bot.client.replica().welcome().and_then(Welcome::resume));
        let drops = drops && stay == Stay::Connected;
        if drops {
            route.cut();
            swarm.tally().churn.drops += 1;
        } else if stay == Stay::Connected {
            bot.leave().await;
            swarm.tally().churn.leaves += 1;
        }
        sleep(route.dice.between(SHORTEST_ABSENCE, LONGEST_ABSENCE)).await;

        // A bot that dropped from a room of an earlier epoch never goes back, so the server must free that seat itself.
        let left_era = std::mem::replace(&mut era, era_at(&swarm, Instant::now()));
        let resume = held.filter(|_| drops && era == left_era);
        let mut hello = route.hello(era);
        hello.resume = resume.clone();
        let client = match route.connect(hello).await {
            Ok(client) => client,
            Err(error) => return swarm.tally().count_disconnect(&error),
        };
        let mut tally = swarm.tally();
        match resume {
            Some(resume) if client.replica().seat() != Some(resume.seat) => tally.wrong_seats += 1,
            Some(_) => tally.churn.resumes += 1,
            None => tally.churn.joins += 1,
        }
        tally.count_room(route.raid, era);
        drop(tally);
        bot.move_to(client, &mut route);
    }
}

fn era_at(swarm: &Swarm, now: Instant) -> u64 {
    (now - swarm.began).as_secs() / ERA.as_secs()
}
