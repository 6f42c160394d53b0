//! Runs the steps of one play in a room of its own.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ledger_lang::Span;
use ledger_lang::catalog::{Ent, Expr, Num, RoleId, Slot};
use ledger_lang::reason::{Refusal, Standing};
use ledger_lang::script::{Expectation, Play, Script, Step, StepKind};
use ledger_sim::*;

use crate::Options;
use crate::history::History;
use crate::report::Failure;
use ledger_log::printer::{Printer, list};

/// A long step looks this often whether it is cancelled.
const CANCEL_INTERVAL: Duration = Duration::from_millis(10);

/// Why a step went no further.
pub(crate) enum StepError {
    /// The fault is among the room's events, and the next step may expect it.
    Faulted,
    Failed(Vec<String>),
}

impl From<String> for StepError {
    fn from(problem: String) -> Self {
        Self::Failed(vec![problem])
    }
}

pub(crate) struct Runner<'a> {
    pub play: &'a Play,
    pub sim: Sim,
    pub locals: Vec<Value>,
    pub printer: Printer<'a>,
    pub history: History,
    /// The verdict on the last command.
    pub verdict: Option<Verdict>,
    /// The span of the running step.
    span: Span,
    /// A joiner's name follows its seat, which gets a new actor at each reset.
    joiners: Vec<(Slot, SeatId)>,
    pub answers: Vec<(Span, Vec<String>)>,
    cancel: Option<&'a AtomicBool>,
}

impl<'a> Runner<'a> {
    pub fn new(script: &'a Script, play: &'a Play, options: &'a Options) -> Result<Self, SetupError> {
        let mode = play.encounter.map_or(Mode::Empty, Mode::Encounter);
        let mut sim = Sim::new(script.catalog.clone(), Setup::new(mode, 0))?;
        sim.trace(options.trace);
        Ok(Self {
            play,
            sim,
            locals: Vec::new(),
            printer: Printer::new(&script.catalog, &script.sources),
            history: History::new(options.trace),
            verdict: None,
            span: play.span,
            joiners: Vec::new(),
            answers: Vec::new(),
            cancel: options.cancel.as_deref(),
        })
    }

    /// Runs the steps, up to the first that fails.
    pub fn run_steps(&mut self) -> Result<(), Box<Failure>> {
        let steps = &self.play.steps;
        self.take_events();
        self.check_unexpected_errors(None, steps).map_err(|problems| self.failure(self.play.span, problems))?;
        for (at, step) in steps.iter().enumerate() {
            self.take_step(step, &steps[at + 1..]).map_err(|problems| {
                let mut failure = self.failure(step.span, problems);
                if let StepKind::Expect(_, Some(note)) = &step.kind {
                    failure.set_note(note);
                }
                failure
            })?;
        }
        self.check_dice_used()
    }

    fn failure(&self, span: Span, problems: Vec<String>) -> Box<Failure> {
        let events = self.history.last_events(&self.printer);
        Box::new(Failure { events, ..Failure::new(self.printer.sources, span, problems) })
    }

    fn take_step(&mut self, step: &Step, later: &[Step]) -> Result<(), Vec<String>> {
        self.span = step.span;
        self.history.begin_step(step.span, &self.printer);
        let expects_error = expected_error(step).is_some();
        if !expects_error {
            self.history.faults.clear();
        }
        if !matches!(step.kind, StepKind::Expect(..) | StepKind::Why(..)) {
            self.history.cues.clear();
        }
        let result = self.run(&step.kind);
        self.take_events();
        match (result, &step.kind, self.verdict) {
            (Err(StepError::Failed(problems)), ..) => Err(problems),
            _ if expects_error => Ok(()),
            (_, StepKind::Command(..), Some(Verdict::Refused(refused))) => {
                self.check_unexpected_errors(Some(refused), later)
            }
            _ => self.check_unexpected_errors(None, later),
        }
    }

    /// Fails unless the next steps expect this step's refusal or fault. An act that was refused with `Fault` may be
    /// expected as either.
    fn check_unexpected_errors(&self, refused: Option<Refused>, later: &[Step]) -> Result<(), Vec<String>> {
        let expected = |kind| later.iter().map_while(expected_error).any(|next| next == kind);
        let is_refused_by_fault = refused.is_some_and(|refused| refused.reason == Refusal::Fault);
        if is_refused_by_fault && (expected(ErrorKind::Fault) || expected(ErrorKind::Refusal)) {
            return Ok(());
        }
        let mut problems = Vec::new();
        if !expected(ErrorKind::Fault) {
            problems.extend(self.history.faults.iter().map(|&fault| self.printer.fault(fault)));
        }
        // If the next step expects another verdict, it is left to fail there and show its note.
        let next = later.first().map(|step| &step.kind);
        let expects_verdict = matches!(next, Some(StepKind::Expect(Expectation::Done | Expectation::Queued, _)));
        if let Some(refused) = refused.filter(|_| !expected(ErrorKind::Refusal) && !expects_verdict) {
            problems.push(format!("{}, which the next step does not expect", self.printer.refusal(refused)));
        }
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    fn check_dice_used(&mut self) -> Result<(), Box<Failure>> {
        let left = self.director().dice_left().to_vec();
        match self.play.steps.iter().rfind(|step| matches!(step.kind, StepKind::Dice(_))) {
            Some(step) if !left.is_empty() => {
                let left = list(left.iter().map(u32::to_string), "");
                Err(self.failure(step.span, vec![format!("the play ended with dice left over: {left}")]))
            }
            _ => Ok(()),
        }
    }

    fn run(&mut self, kind: &StepKind) -> Result<(), StepError> {
        let span = self.span;
        self.check_cancelled()?;
        match kind {
            StepKind::Make(slot, spec) => {
                let made = self.director().make(spec, span);
                self.director().bind(*slot, Value::Entity(made));
            }
            StepKind::Join(slot, role) => self.join(*slot, *role)?,
            StepKind::Control(who) => {
                let actor = self.actor(who)?;
                self.director().control(actor);
            }
            StepKind::Start if self.sim.fight().is_some_and(|fight| fight.standing == Standing::Running) => {}
            StepKind::Start => {
                if let Reply::Denied(denial) = self.sim.apply(&Input::Start) {
                    let is_over = self.sim.fight().is_some_and(|fight| fight.standing.is_decided());
                    return Err(if is_over { "the fight is already over".into() } else { denial.to_string() }.into());
                }
            }
            StepKind::Command(who, command) => {
                // This verdict remains if evaluating the actor faults.
                self.verdict = Some(Verdict::Refused(Refusal::Fault.into()));
                let actor = self.actor(who)?;
                self.verdict = Some(self.director().command(actor, command, span));
            }
            StepKind::Advance(ticks) => self.advance(*ticks)?,
            StepKind::Wait(steps) => self.wait(*steps)?,
            StepKind::Save => self.save()?,
            StepKind::Seed(seed) => self.director().seed(*seed),
            StepKind::Dice(dice) => self.director().script_dice(dice),
            StepKind::Run(statement) => self.director().run(statement),
            StepKind::Why(who, quantity) => {
                let actor = self.actor(who)?;
                let lines = ledger_log::why(&mut self.sim, actor, *quantity, &self.printer);
                let lines =
                    lines.ok_or_else(|| format!("{} has no such pool, or is gone", self.printer.actor(actor)))?;
                self.history.add_to_trace(lines.iter().map(|line| format!("  {line}")));
                self.answers.push((span, lines));
            }
            StepKind::Expect(expectation, _) => self.expect(expectation)?,
        }
        Ok(())
    }

    fn join(&mut self, slot: Slot, role: RoleId) -> Result<(), StepError> {
        let player = self.slot_name(slot).unwrap_or_default().to_owned();
        match self.sim.apply(&Input::Join(Join { player, role: Some(role), ..Join::default() })) {
            Reply::Seated(seat) => self.joiners.push((slot, seat)),
            _ => return Err(format!("no {} seat is free", self.printer.catalog.roles[role].name).into()),
        }
        Ok(())
    }

    fn check_cancelled(&self) -> Result<(), StepError> {
        let is_cancelled = self.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed));
        if is_cancelled { Err("the play was cancelled".to_owned().into()) } else { Ok(()) }
    }

    /// How the ticks are divided changes no result.
    fn advance(&mut self, mut ticks: u64) -> Result<(), StepError> {
        let mut stride = 1_u64;
        while ticks > 0 {
            self.check_cancelled()?;
            let began = Instant::now();
            match self.sim.advance(ticks.min(stride)) {
                0 => return Err(format!("a room's time ends at tick {}", limits::LAST_TICK).into()),
                run => ticks -= run,
            }
            stride = if began.elapsed() < CANCEL_INTERVAL {
                stride.saturating_mul(2).min(ticks)
            } else {
                stride.div_ceil(2)
            };
            self.take_events();
        }
        Ok(())
    }

    /// Stops after each step that may do something, so that its events are taken before they overflow.
    fn wait(&mut self, mut steps: u64) -> Result<(), StepError> {
        while steps > 0 {
            self.check_cancelled()?;
            let together = self.sim.idle_steps().map_or(steps, |idle| idle.saturating_add(1).min(steps));
            self.sim.run_steps(together);
            steps -= together;
            self.take_events();
        }
        Ok(())
    }

    fn save(&mut self) -> Result<(), StepError> {
        let mut copy = Sim::restore(self.sim.catalog().clone(), &self.sim.save())
            .map_err(|error| format!("the saved room cannot be read back: {error}"))?;
        if copy.state_hash() != self.sim.state_hash() {
            return Err("the room that was read back differs from the one that was saved".to_owned().into());
        }
        copy.trace(self.history.is_tracing());
        self.sim = copy;
        Ok(())
    }

    fn take_events(&mut self) {
        self.update_names();
        for (tick, event) in &self.sim.output().events {
            self.history.record(*tick, event, &mut self.printer);
        }
        self.sim.clear_output();
    }

    fn update_names(&mut self) {
        for &(slot, seat) in &self.joiners {
            let actor = Value::Entity(self.sim.seats()[seat.0 as usize].actor);
            if self.locals.get(slot as usize) != Some(&actor) {
                self.sim.direct(&mut self.locals).bind(slot, actor);
            }
        }
        if let Some(fight) = self.sim.fight() {
            for (actor, (name, _)) in fight.named.iter().zip(&self.printer.catalog.encounters[fight.encounter].makes) {
                actor.inspect(|&actor| self.printer.name(actor, name));
            }
        }
        for (slot, name) in &self.play.names {
            if let Some(actor) = self.locals.get(*slot as usize).and_then(Value::entity) {
                self.printer.name(actor, name);
            }
        }
    }

    pub fn slot_name(&self, slot: Slot) -> Option<&'a str> {
        self.play.names.iter().find(|(named, _)| *named == slot).map(|(_, name)| name.as_str())
    }

    fn director(&mut self) -> Director<'_> {
        self.sim.direct(&mut self.locals)
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Result<Value, StepError> {
        let span = self.span;
        self.director().evaluate(expr, span).ok_or(StepError::Faulted)
    }

    pub fn ticks(&mut self, duration: &Num) -> Result<Micros, StepError> {
        Ok(to_micros(self.evaluate(&Expr::Duration(duration.clone()))?.number()))
    }

    pub fn actor(&mut self, who: &Ent) -> Result<ActorId, StepError> {
        let actor = self.evaluate(&Expr::Entity(who.clone()))?.entity();
        actor.ok_or_else(|| format!("{} is none", self.entity_label(who).as_deref().unwrap_or("the entity")).into())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ErrorKind {
    Refusal,
    Fault,
}

fn expected_error(step: &Step) -> Option<ErrorKind> {
    match step.kind {
        StepKind::Expect(Expectation::Refused(..), _) => Some(ErrorKind::Refusal),
        StepKind::Expect(Expectation::Fault, _) => Some(ErrorKind::Fault),
        _ => None,
    }
}
