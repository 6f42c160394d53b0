//! Finds how many raids a server holds: it adds some, lets them settle, measures, and asks the policy what comes next.

mod chart;
mod monitor;
pub(crate) mod policy;
mod report;
mod stage;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ledger_client::{Client, Error};
use ledger_wire::{CloseCode, Summary};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

pub use self::monitor::GeneratorLoad;
use self::monitor::LoadMonitor;
pub use self::policy::{Conclusion, Reason};
use self::policy::{MIN_FIGHTING, Next, RampPolicy};
pub use self::report::RampReport;
pub use self::stage::{GeneratorLimit, Outcome, RampStage};
use crate::counters::Counters;
use crate::dialer::{DialConfig, Dialer};
use crate::fight::sanitize;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::report::failures;
use crate::run::{players, resolve_tactics};
use crate::seating;
use crate::swarm::Swarm;

/// This lets handshakes, snapshots and the opening of a fight pass before a measurement.
const SETTLE_TIME: Duration = Duration::from_secs(2);
/// After waiting this long for fights to start, a stage is measured anyway.
const MAX_WAIT_FOR_FIGHTS: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The allowance for open files other than the bots' sockets.
const SPARE_FILES: u64 = 64;

/// Adds raids until the server, the plan or `interrupted` ends it. An error is a mistake in the plan or in its files.
pub async fn ramp(plan: &Plan, interrupted: impl Future<Output = ()>) -> Result<RampReport, String> {
    plan.check()?;
    let dial_config = DialConfig::new(plan)?;
    let is_loopback = dial_config.address().await.is_ok_and(|address| address.ip().is_loopback());
    let policy = RampPolicy { bound_ms: plan.bound_ms(), first: plan.raids, ceiling: plan.ceiling(), is_loopback };

    let mut dialer = Dialer::new(dial_config.clone(), 0, 0, None);
    let mut first_client = match dialer.join().await {
        Ok(first_client) => first_client,
        Err(error) => return Ok(unstarted(&policy, &error)),
    };
    let summary = first_client.replica().summary().clone();
    let tactics = resolve_tactics(&dial_config, &mut first_client).await?;
    let swarm = Swarm::new(0, tactics, false);
    swarm.counters().allows_reconnects = plan.allow_reconnects;
    swarm.playing.store(true, Relaxed);
    let mut state = Ramp {
        players: players(plan, &first_client),
        first_client: Some((first_client, dialer)),
        progress: Progress::new(plan.quiet),
        bots: JoinSet::new(),
        raids: 0,
        stages: Vec::new(),
        refusal: None,
        dial_config,
        swarm,
        summary,
        policy,
    };
    let reason = tokio::select! {
        ended = state.run() => ended.unwrap_or_else(|reason| reason),
        () = interrupted => Reason::Interrupted,
    };
    state.swarm.stopping.store(true, Relaxed);
    state.bots.join_all().await;
    let counters = state.swarm.counters();
    // A server that has died looks slow or idle, until its bots find that they have lost it.
    let (reason, failures) = (if counters.has_failed() { Reason::Failure } else { reason }, failures(&counters));
    let report = RampReport::new(&policy, state.stages, reason, state.refusal, failures);
    if plan.json {
        state.progress.announce(&format!("{}.\n{}.", report.finding(), report.cause()));
    }
    Ok(report)
}

fn is_full(error: &Error) -> bool {
    error.close_code() == Some(CloseCode::ServerFull)
}

fn unstarted(policy: &RampPolicy, error: &Error) -> RampReport {
    if is_full(error) {
        return RampReport::new(policy, Vec::new(), Reason::ServerFull, Some(sanitize(&error.to_string())), Vec::new());
    }
    let mut counters = Counters { clients: 1, ..Counters::default() };
    counters.count_unconnected(error);
    RampReport::new(policy, Vec::new(), Reason::Failure, None, failures(&counters))
}

/// A ramp in progress. An `Err` from its methods is the reason that it was cut short.
struct Ramp {
    dial_config: Arc<DialConfig>,
    swarm: Arc<Swarm>,
    summary: Summary,
    policy: RampPolicy,
    progress: Progress,
    players: u32,
    /// The first bot, until the rest of its raid have joined.
    first_client: Option<(Client, Dialer)>,
    bots: JoinSet<()>,
    raids: u32,
    stages: Vec<RampStage>,
    /// What the server said when it was full.
    refusal: Option<String>,
}

impl Ramp {
    async fn run(&mut self) -> Result<Reason, Reason> {
        let mut blocked = None;
        loop {
            let raids = match self.policy.next(&self.stages, blocked) {
                Next::Measure(raids) => raids,
                Next::Stop(reason) => return Ok(reason),
            };
            let before = self.raids;
            while self.raids < raids && blocked.is_none() {
                blocked = self.add_raid().await.err();
            }
            // The raids that joined before a refusal are still measured as a stage.
            if blocked != Some(Reason::Failure) && (self.raids > before || raids == before) {
                self.settle().await?;
                let stage = self.measure().await?;
                self.progress.announce(&stage.headline());
                self.stages.push(stage);
            }
            if let Some(reason) = blocked.filter(|&reason| reason == Reason::Failure || self.raids == 0) {
                return Ok(reason);
            }
        }
    }

    /// Adds a raid only if all of its bots can join.
    async fn add_raid(&mut self) -> Result<(), Reason> {
        self.show(0.0, "joining");
        let sockets = u64::from(self.raids + 1) * u64::from(self.players) * self.dial_config.plan.sockets_for_a_bot();
        if rlimit::increase_nofile_limit(u64::MAX).is_ok_and(|limit| limit < sockets + SPARE_FILES) {
            return Err(Reason::OutOfSockets);
        }
        let (mut joined, mut joining) = (Vec::from_iter(self.first_client.take()), JoinSet::new());
        for index in joined.len() as u32..self.players {
            let mut dialer = Dialer::new(self.dial_config.clone(), self.raids, index, Some(&self.summary));
            let swarm = self.swarm.clone();
            joining.spawn(async move {
                let _turn = swarm.connecting.acquire().await;
                dialer.join().await.map(|client| (client, dialer))
            });
        }
        let mut errors = Vec::new();
        for entered in joining.join_all().await {
            entered.map_or_else(|error| errors.push(error), |bot| joined.push(bot));
        }
        if errors.is_empty() {
            self.swarm.counters().clients += u64::from(self.players);
            for (client, dialer) in joined {
                self.bots.spawn(seating::play(self.swarm.clone(), client, dialer));
            }
            self.raids += 1;
            return Ok(());
        }
        for (mut client, dialer) in joined {
            self.bots.spawn(async move {
                client.leave().await;
                // The dialer owns the relay, which must outlive the leave.
                drop(dialer);
            });
        }
        self.refusal = errors.iter().find(|error| is_full(error)).map(|error| sanitize(&error.to_string()));
        let mut counters = self.swarm.counters();
        for error in errors.iter().filter(|error| !is_full(error)) {
            counters.clients += 1;
            counters.count_unconnected(error);
        }
        Err(if counters.has_failed() { Reason::Failure } else { Reason::ServerFull })
    }

    async fn settle(&mut self) -> Result<(), Reason> {
        let began = Instant::now();
        while self.poll().await? < MIN_FIGHTING && began.elapsed() < MAX_WAIT_FOR_FIGHTS {
            self.show(0.0, "waiting for fights to start");
        }
        self.watch(SETTLE_TIME, "settling").await.map(drop)
    }

    async fn measure(&mut self) -> Result<RampStage, Reason> {
        let monitor = LoadMonitor::start();
        self.swarm.counters().open_window();
        let fighting = self.watch(self.dial_config.plan.longest(), "measuring").await?;
        let window = self.swarm.counters().window.take().expect("it was opened above");
        let mut stage = RampStage::new(window, self.raids, self.players, fighting, &monitor);
        self.policy.judge(&mut stage);
        Ok(stage)
    }

    /// Waits for `length`, and returns the mean share of the rooms whose fight was running.
    async fn watch(&mut self, length: Duration, doing: &str) -> Result<f64, Reason> {
        let (began, mut sum, mut polls) = (Instant::now(), 0.0, 0.0);
        while polls == 0.0 || began.elapsed() < length {
            self.show(began.elapsed().div_duration_f64(length), doing);
            sum += self.poll().await?;
            polls += 1.0;
        }
        Ok(sum / polls)
    }

    /// Waits a moment, and returns the share of the rooms whose fight is running.
    async fn poll(&self) -> Result<f64, Reason> {
        sleep(POLL_INTERVAL).await;
        let counters = self.swarm.counters();
        if counters.has_failed() {
            Err(Reason::Failure)
        } else {
            Ok(counters.fighting.len() as f64 / f64::from(self.raids))
        }
    }

    /// Without a bar, each stage's own line is progress enough.
    fn show(&mut self, filled: f64, doing: &str) {
        if matches!(self.progress, Progress::Bar(_)) {
            self.progress.show(filled, format!("{}: {doing}", report::raids(self.raids)));
        }
    }
}
