//! Play files, and every step but `expect`.

use super::Checker;
use super::keywords::{PLAY_FILE_LINES, PLAY_STEPS};
use super::names::Kind;
use super::place::as_place;
use super::scope::Scope;
use super::statement::SpawnSyntax;
use super::types::Type;
use crate::catalog::*;
use crate::lines::Lines;
use crate::problem::{Problem, Res, all, both};
use crate::script::{Command, Play, Step, StepKind};
use crate::syntax::{Cursor, Line, Name, Paragraph, paragraphs};
use crate::{Diagnostics, Span};

/// A server steps a room this many times a second.
const STEPS_PER_SECOND: u32 = 60;

impl<'a> Checker<'a> {
    /// No play file spends the limits of another, or sees what another raises.
    pub fn read_play_file(&mut self, Lines { lines, dropped }: &'a Lines<'a>) -> (Vec<Play>, Diagnostics) {
        let (own_reports, expanded) = (self.reports.next(), self.defines.expanded());
        let catalog_reports = std::mem::replace(&mut self.reports, own_reports);
        self.dropped = *dropped;
        self.names.set_suggesting(true);
        let plays = self.plays(lines);
        self.end_reading();
        self.defines.refund_to(expanded);
        self.raised_by_plays.clear();
        (plays, std::mem::replace(&mut self.reports, catalog_reports).finish(self.sources))
    }

    fn plays(&mut self, lines: &'a [Line<'a>]) -> Vec<Play> {
        let mut plays = Vec::new();
        let mut catalog_line = None;
        for paragraph in paragraphs(lines) {
            let Ok(Paragraph { head, body }) = paragraph.map_err(|problem| self.report(problem)) else { continue };
            self.scope = Scope { in_play: true, ..Scope::holderless("a play") };
            if head.word() == "play" {
                plays.push(self.play(head, &body));
                continue;
            }
            self.line(head, |this, c| {
                let indent = |problem: Problem| problem.help("a step is indented under its `play`");
                match c.keyword(&PLAY_FILE_LINES).map_err(indent)? {
                    "row" => this.row(c)?,
                    _ if catalog_line.replace(head.span()).is_some() => {
                        return Problem::new(head.span(), "a play file has one `catalog`").into();
                    }
                    _ => c.skip_rest(),
                }
                body.first().map_or(Ok(()), |step| Problem::new(step.span(), "this step is in no `play`").into())
            });
        }
        plays
    }

    /// An id runs to the next space, whatever is in it.
    fn identifier(&self, c: &mut Cursor<'a>) -> &'a str {
        let first = c.take().span;
        while !c.is_done() && c.here().start == c.since(first).end {
            c.skip();
        }
        self.sources.text(c.since(first))
    }

    /// `row Id Name...`
    fn row(&mut self, c: &mut Cursor<'a>) -> Res<()> {
        self.identifier(c);
        let known = |name: Name<'a>| match self.names.kind_of(name.text) {
            Some(kind) => {
                self.names.refer(kind, name.text);
                Ok(())
            }
            None => Err(self.names.unknown(name, "declaration", Kind::ALL, [])),
        };
        all(c.names("the name of a declaration", &[])?.into_iter().map(known)).map(drop)
    }

    fn play(&mut self, head: Cursor<'a>, body: &[Cursor<'a>]) -> Play {
        let header = self.line(head, |this, c| {
            c.skip();
            let id = (c.size() > 1 && !c.at_text()).then(|| this.identifier(c).to_owned());
            Ok((id, c.text("a title in quotes")?.to_owned()))
        });
        let (id, title) = header.unwrap_or_default();
        let mut play = Play { id, title, span: head.span(), encounter: None, names: Vec::new(), steps: Vec::new() };
        let mut steps = body;
        if let Some((&first, rest)) = body.split_first().filter(|(first, _)| first.word() == "encounter") {
            play.encounter = self.line(first, Self::enter_encounter);
            steps = rest;
        }
        let incomplete = self.names.incomplete;
        self.names.incomplete |= steps.len() < body.len() && play.encounter.is_none();
        for &line in steps {
            self.scope.lenient = false;
            let known = self.scope.locals.names().len();
            let kind = self.line(line, |this, c| this.step_of_play(c, play.encounter));
            let slot =
                self.scope.locals.names().get(known).and_then(|&name| Some((self.slot_of(name)?, name.to_owned())));
            play.names.extend(slot);
            play.steps.extend(kind.map(|kind| Step { kind, span: line.span() }));
        }
        self.names.incomplete = incomplete;
        play
    }

    fn slot_of(&self, name: &str) -> Option<Slot> {
        match as_place(self.scope.locals.get(name)?.ok()?)? {
            Place::Local(slot) => Some(slot),
            _ => None,
        }
    }

    fn enter_encounter(&mut self, c: &mut Cursor<'a>) -> Res<EncounterId> {
        let span = c.take().span;
        let encounter: EncounterId = self.read_id(c)?;
        self.defines.charge(self.make_names[encounter.index()].len(), span)?;
        for (position, name) in self.make_names[encounter.index()].iter().enumerate() {
            self.scope.locals.bind(name, Some(Expr::Entity(Ent::Named(position as u32))));
        }
        Ok(encounter)
    }

    fn step_of_play(&mut self, c: &mut Cursor<'a>, encounter: Option<EncounterId>) -> Res<StepKind> {
        let is_command = is_command(*c) && !self.defines.is_statement(c.word());
        if !self.starts_with(c, &PLAY_STEPS) && !is_command {
            return self.statement(c).map(StepKind::Run);
        }
        let word = c.take();
        Ok(match word.text {
            "encounter" => return Problem::new(word.span, "`encounter` must be a play's first step").into(),
            "make" => self.make(c)?,
            "join" => self.join(c, word.span, encounter)?,
            "control" => StepKind::Control(self.entity(&c.expr()?)?),
            "start" => self.in_encounter(word.span, encounter).map(|_| StepKind::Start)?,
            "advance" => StepKind::Advance(self.whole_units(&c.expr()?, self.catalog.rate, "ticks")?),
            "wait" => StepKind::Wait(self.whole_units(&c.expr()?, STEPS_PER_SECOND, "steps")?),
            "save" => StepKind::Save,
            "seed" => {
                StepKind::Seed(c.word().parse().map_err(|_| c.unexpected("a whole number")).inspect(|_| c.skip())?)
            }
            "dice" => {
                let mut faces = vec![c.operand()?];
                while !c.is_done() {
                    faces.push(c.operand()?);
                }
                StepKind::Dice(all(faces.iter().map(|face| self.whole(face, 1, u32::MAX)))?)
            }
            "expect" => self.expect(c, encounter)?,
            "why" => {
                let node = c.expr()?;
                match self.number(&node)? {
                    Num::Stat(who, stat) => StepKind::Why(who, Quantity::Stat(stat)),
                    Num::Pool(who, pool) => StepKind::Why(who, Quantity::Pool(pool)),
                    _ => {
                        return Problem::new(node.span, "`why` takes a stat or a pool")
                            .help("write `why n.Stat`")
                            .into();
                    }
                }
            }
            _ => {
                let actor = c.operand()?;
                let (actor, command) = both(self.entity(&actor), self.command(word.text, c))?;
                StepKind::Command(actor, command)
            }
        })
    }

    pub(super) fn in_encounter(&self, span: Span, encounter: Option<EncounterId>) -> Res<EncounterId> {
        encounter.ok_or_else(|| match self.names.incomplete {
            true => Problem::reported(),
            false => Problem::new(span, "this play has no encounter").help("make `encounter Name` its first step"),
        })
    }

    fn make(&mut self, c: &mut Cursor<'a>) -> Res<StepKind> {
        let name = self.fresh_name(c)?;
        let spec = SpawnSyntax::read(c).and_then(|syntax| {
            let help = format!("a play links one to itself afterwards, with `set LINK {0} on {0}`", name.text);
            match syntax.link_to(name.text) {
                Some(span) => Problem::new(span, format!("`{}` is not made yet", name.text)).help(help).into(),
                None => self.spawn_spec(&syntax, |_| {}),
            }
        });
        Ok(StepKind::Make(self.bind(name, Some(Type::Entity))?, spec?))
    }

    fn join(&mut self, c: &mut Cursor<'a>, span: Span, encounter: Option<EncounterId>) -> Res<StepKind> {
        let slot = self.fresh_name(c).and_then(|name| self.bind(name, Some(Type::Entity)))?;
        let name = c.name("a role")?;
        let encounter = &self.catalog.encounters[self.in_encounter(span, encounter)?];
        let role = self.id(name)?;
        if encounter.seats.iter().all(|seats| seats.role != role) && self.reports.is_empty() {
            return Problem::new(name.span, format!("`{}` has no seat for `{}`", encounter.name, name.text)).into();
        }
        Ok(StepKind::Join(slot, role))
    }

    fn command(&mut self, word: &str, c: &mut Cursor<'a>) -> Res<Command> {
        Ok(match word {
            "act" => Command::Act(self.ability_use(c)?),
            "plan" => Command::Plan(self.ability_use(c)?, c.after("on", |c| self.duration(&c.expr()?))?),
            "unplan" => Command::Unplan(c.expect("on").and_then(|()| self.duration(&c.expr()?))?),
            "answer" if c.eat("yes") => Command::Answer(Num::Const(1.0)),
            "answer" if c.eat("no") => Command::Answer(Num::Const(0.0)),
            "answer" => Command::Answer(self.number(&c.expr()?)?),
            "walk" => match c.keyword(&["to", "toward"])? {
                "to" => Command::WalkTo(self.position(&c.position()?)?),
                _ => Command::WalkToward(self.position(&c.position()?)?),
            },
            "cancel" => Command::Cancel,
            "release" => Command::Release,
            _ => Command::Halt,
        })
    }
}

/// Whether a play's line is a player's command. With `as`, `when` or a selector, the same words are statements.
fn is_command(mut c: Cursor) -> bool {
    let word = c.take().text;
    let hosted = c.contains("as") || c.contains("when") || c.at_selector() || word == "unplan" && c.word() == "all";
    word == "cancel" || matches!(word, "act" | "plan" | "unplan" | "walk" | "halt") && !hosted
}
