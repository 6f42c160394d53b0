//! One bot's connection: it follows the room, acts when it can, and accounts for every command.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ledger_client::{Client, Error};
use ledger_wire::{Event, Standing, Update, Verdict};
use tokio::time::{Instant, sleep, timeout};

use crate::fight::{FightRecord, Glimpse, cue_line};
use crate::mind::Mind;
use crate::swarm::Swarm;

/// How long the last verdict, and then the server's goodbye, is waited for.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Bot {
    swarm: Arc<Swarm>,
    client: Client,
    mind: Mind,
    raid: u32,
    /// It keeps the score for its raid.
    is_scribe: bool,
    /// A bot has one command out at a time.
    pending: Option<Pending>,
    bytes_before_play: Option<u64>,
    /// Those that it has added to the tally.
    desyncs: u64,
}

struct Pending {
    number: u64,
    sent: Instant,
}

impl Bot {
    pub fn new(swarm: Arc<Swarm>, client: Client, raid: u32, place: u32) -> Self {
        swarm.tally().connected += 1;
        let mind = Mind::new(u64::from(raid) << 32 | u64::from(place));
        Self { swarm, client, mind, raid, is_scribe: place == 0, pending: None, bytes_before_play: None, desyncs: 0 }
    }

    pub async fn play(mut self) {
        let mut result = self.play_until_stopped().await;
        let bytes = self.client.stats().bytes_received;
        self.swarm.tally().bytes += bytes - self.bytes_before_play.unwrap_or(bytes);
        if result.is_ok() {
            // A verdict that does not come in time stays uncounted, which fails the run.
            result = timeout(PATIENCE, self.await_verdict()).await.unwrap_or(Ok(()));
        }
        match result {
            Ok(()) => drop(timeout(PATIENCE, self.client.leave()).await),
            Err(error) => self.swarm.tally().count_disconnect(&error),
        }
        // The client's own count includes what came while leaving.
        self.swarm.tally().desyncs += self.client.stats().desyncs - self.desyncs;
    }

    async fn play_until_stopped(&mut self) -> Result<(), Error> {
        let mut thought = pin!(sleep(Duration::ZERO));
        while !self.swarm.stopping.load(Relaxed) {
            tokio::select! {
                biased;
                () = &mut thought => {
                    let has_sent = self.think()?;
                    thought.as_mut().reset(Instant::now() + self.mind.pause(has_sent));
                }
                update = self.client.next() => self.note(update?),
            }
        }
        Ok(())
    }

    async fn await_verdict(&mut self) -> Result<(), Error> {
        while self.pending.is_some() {
            let update = self.client.next().await?;
            self.note(update);
        }
        Ok(())
    }

    /// Its replica is the one that progress and the raid's counts are read from.
    fn is_witness(&self) -> bool {
        self.is_scribe && self.raid == 0
    }

    /// Tells whether it sent a command.
    fn think(&mut self) -> Result<bool, Error> {
        if !self.swarm.playing.load(Relaxed) {
            return Ok(false);
        }
        self.bytes_before_play.get_or_insert_with(|| self.client.stats().bytes_received);
        let view = self.client.view();
        if self.is_witness() {
            let mut tally = self.swarm.tally();
            tally.glimpse = Glimpse::of(view);
            tally.census.sample(view);
        }
        if self.pending.is_some() {
            return Ok(false);
        }
        let Some(intent) = self.mind.decide(self.client.replica(), view.tick(), &self.swarm.tactics) else {
            return Ok(false);
        };
        self.pending = Some(Pending { sent: Instant::now(), number: self.client.send(intent)? });
        let mut tally = self.swarm.tally();
        tally.commands += 1;
        if self.raid == 0 {
            tally.census.count_command();
        }
        Ok(true)
    }

    fn note(&mut self, update: Update) {
        self.mind.note(&update, self.client.replica());
        match update {
            Update::Verdict { number, verdict } => self.note_verdict(number, verdict),
            Update::HashChecked { matched, .. } => {
                let mut tally = self.swarm.tally();
                tally.hash_checks += 1;
                tally.desyncs += u64::from(!matched);
                self.desyncs += u64::from(!matched);
            }
            Update::Event { event: Event::Standing(standing), .. } if self.is_scribe => {
                let mut tally = self.swarm.tally();
                tally.won += u64::from(standing == Standing::Won);
                tally.lost += u64::from(standing == Standing::Lost);
                if tally.first_fight.is_none() {
                    tally.first_fight = FightRecord::of(self.client.view());
                }
            }
            Update::Event { event: Event::Hit(_), .. } if self.is_witness() => self.swarm.tally().census.count_hit(),
            Update::Event { event: Event::Cue { cue, entity, .. }, tick } if self.is_witness() => {
                self.swarm.tally().note_cue(cue_line(self.client.view(), tick, cue, entity));
            }
            _ => {}
        }
    }

    fn note_verdict(&mut self, number: u64, verdict: Verdict) {
        let Some(pending) = self.pending.take_if(|pending| pending.number == number) else {
            self.swarm.tally().stray_verdicts += 1;
            return;
        };
        self.swarm.tally().count_verdict(verdict, pending.sent.elapsed());
    }
}
