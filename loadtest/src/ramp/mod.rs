//! Finds how many raids a server holds: it adds some, lets them settle, measures, and asks the policy what comes next.

mod chart;
mod gauge;
pub(crate) mod judge;
mod report;
pub(crate) mod stage;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ledger_client::{Client, Error};
use ledger_wire::{CloseCode, Summary};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use self::gauge::Gauge;
pub use self::gauge::GeneratorLoad;
pub use self::judge::{Conclusion, GeneratorLimit, Outcome, Reason};
use self::judge::{FIGHTING, Judge, Next};
pub use self::report::RampReport;
pub use self::stage::Stage;
use self::stage::Window;
use crate::fight::plain;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::report::failures;
use crate::route::{Roads, Route};
use crate::seating;
use crate::swarm::{Swarm, fit, players};
use crate::tally::Tally;

/// This lets handshakes, snapshots and the opening of a fight pass before a measurement.
const SETTLING: Duration = Duration::from_secs(2);
/// After waiting this long for fights to start, a stage is measured anyway.
const LONGEST_LULL: Duration = Duration::from_secs(30);
const GLANCE: Duration = Duration::from_millis(100);
/// The allowance for open files other than the bots' sockets.
const SPARE_FILES: u64 = 64;

/// Adds raids until the server, the plan or `interrupted` ends it. An error is a mistake in the plan or in its files.
pub async fn ramp(plan: &Plan, interrupted: impl Future<Output = ()>) -> Result<RampReport, String> {
    plan.check()?;
    let roads = Roads::new(plan)?;
    let is_loopback = roads.address().await.is_ok_and(|address| address.ip().is_loopback());
    let judge = Judge { bound_ms: plan.bound_ms(), first: plan.raids, ceiling: plan.ceiling(), is_loopback };

    let mut route = Route::new(roads.clone(), 0, 0, None);
    let mut scout = match route.enter().await {
        Ok(scout) => scout,
        Err(error) => return Ok(unstarted(&judge, &error)),
    };
    let summary = scout.replica().summary().clone();
    let tactics = match fit(plan, &roads.tactics, &summary) {
        Ok(tactics) => tactics,
        Err(error) => {
            scout.leave().await;
            return Err(error);
        }
    };
    let swarm = Swarm::new(0, tactics, false);
    swarm.tally().allows_reconnects = plan.allow_reconnects;
    swarm.playing.store(true, Relaxed);
    let mut climb = Climb {
        players: players(plan, &scout),
        scout: Some((scout, route)),
        progress: Progress::new(plan.quiet),
        bots: JoinSet::new(),
        raids: 0,
        stages: Vec::new(),
        refusal: None,
        roads,
        swarm,
        summary,
        judge,
    };
    let reason = tokio::select! {
        ended = climb.go() => ended.unwrap_or_else(|reason| reason),
        () = interrupted => Reason::Interrupted,
    };
    climb.swarm.stopping.store(true, Relaxed);
    climb.bots.join_all().await;
    let tally = climb.swarm.tally();
    // A server that has died looks slow or idle, until its bots find that they have lost it.
    let (reason, failures) = (if tally.is_harmed() { Reason::Failure } else { reason }, failures(&tally));
    let report = RampReport::new(&judge, climb.stages, reason, climb.refusal, failures);
    if plan.json {
        climb.progress.announce(&format!("{}.\n{}.", report.finding(), report.cause()));
    }
    Ok(report)
}

fn is_full(error: &Error) -> bool {
    error.close_code() == Some(CloseCode::ServerFull)
}

fn unstarted(judge: &Judge, error: &Error) -> RampReport {
    if is_full(error) {
        return RampReport::new(judge, Vec::new(), Reason::ServerFull, Some(plain(&error.to_string())), Vec::new());
    }
    let mut tally = Tally { clients: 1, ..Tally::default() };
    tally.count_unconnected(error);
    RampReport::new(judge, Vec::new(), Reason::Failure, None, failures(&tally))
}

/// A ramp in progress. An `Err` from its methods is the reason that it was cut short.
struct Climb {
    roads: Arc<Roads>,
    swarm: Arc<Swarm>,
    summary: Summary,
    judge: Judge,
    progress: Progress,
    players: u32,
    /// The first bot, until the rest of its raid have joined.
    scout: Option<(Client, Route)>,
    bots: JoinSet<()>,
    raids: u32,
    stages: Vec<Stage>,
    /// What the server said when it was full.
    refusal: Option<String>,
}

impl Climb {
    async fn go(&mut self) -> Result<Reason, Reason> {
        let mut blocked = None;
        loop {
            let raids = match self.judge.next(&self.stages, blocked) {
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
        let sockets = u64::from(self.raids + 1) * u64::from(self.players) * self.roads.plan.sockets_for_a_bot();
        if rlimit::increase_nofile_limit(u64::MAX).is_ok_and(|limit| limit < sockets + SPARE_FILES) {
            return Err(Reason::OutOfSockets);
        }
        let (mut joined, mut joining) = (Vec::from_iter(self.scout.take()), JoinSet::new());
        for place in joined.len() as u32..self.players {
            let mut route = Route::new(self.roads.clone(), self.raids, place, Some(&self.summary));
            let swarm = self.swarm.clone();
            joining.spawn(async move {
                let _turn = swarm.connecting.acquire().await;
                route.enter().await.map(|client| (client, route))
            });
        }
        let mut errors = Vec::new();
        for entered in joining.join_all().await {
            entered.map_or_else(|error| errors.push(error), |bot| joined.push(bot));
        }
        if errors.is_empty() {
            self.swarm.tally().clients += u64::from(self.players);
            for (client, route) in joined {
                self.bots.spawn(seating::play(self.swarm.clone(), client, route));
            }
            self.raids += 1;
            return Ok(());
        }
        for (mut client, route) in joined {
            self.bots.spawn(async move {
                client.leave().await;
                // The dialer owns the relay, which must outlive the leave.
                drop(route);
            });
        }
        self.refusal = errors.iter().find(|error| is_full(error)).map(|error| plain(&error.to_string()));
        let mut tally = self.swarm.tally();
        for error in errors.iter().filter(|error| !is_full(error)) {
            tally.clients += 1;
            tally.count_unconnected(error);
        }
        Err(if tally.is_harmed() { Reason::Failure } else { Reason::ServerFull })
    }

    async fn settle(&mut self) -> Result<(), Reason> {
        let began = Instant::now();
        while self.glance().await? < FIGHTING && began.elapsed() < LONGEST_LULL {
            self.show(0.0, "waiting for fights to start");
        }
        self.watch(SETTLING, "settling").await.map(drop)
    }

    async fn measure(&mut self) -> Result<Stage, Reason> {
        let gauge = Gauge::start();
        Window::open(&mut self.swarm.tally());
        let fighting = self.watch(self.roads.plan.longest(), "measuring").await?;
        let window = self.swarm.tally().window.take().expect("it was opened above");
        let mut stage = window.close(self.raids, self.players, fighting, &gauge);
        self.judge.mark(&mut stage);
        Ok(stage)
    }

    /// Waits for `length`, and returns the mean share of the rooms whose fight was running.
    async fn watch(&mut self, length: Duration, doing: &str) -> Result<f64, Reason> {
        let (began, mut sum, mut glances) = (Instant::now(), 0.0, 0.0);
        while glances == 0.0 || began.elapsed() < length {
            self.show(began.elapsed().div_duration_f64(length), doing);
            sum += self.glance().await?;
            glances += 1.0;
        }
        Ok(sum / glances)
    }

    /// Waits a moment, and returns the share of the rooms whose fight is running.
    async fn glance(&self) -> Result<f64, Reason> {
        sleep(GLANCE).await;
        let tally = self.swarm.tally();
        if tally.is_harmed() { Err(Reason::Failure) } else { Ok(tally.fighting.len() as f64 / f64::from(self.raids)) }
    }

    /// Without a bar, each stage's own line is progress enough.
    fn show(&mut self, filled: f64, doing: &str) {
        if matches!(self.progress, Progress::Bar(_)) {
            self.progress.show(filled, format!("{}: {doing}", report::raids(self.raids)));
        }
    }
}
