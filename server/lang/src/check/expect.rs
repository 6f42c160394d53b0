//! The forms of `expect`.

use super::Checker;
use crate::Span;
use crate::catalog::*;
use crate::problem::{Problem, Res, both};
use crate::reason::{Refusal, Standing, StopReason};
use crate::script::{Expectation, StepKind};
use crate::syntax::{Cursor, Form};

/// The words that may follow an entity in an `expect`.
const STATES: [&str; 12] = [
    "has",
    "lacks",
    "remaining",
    "asked",
    "active",
    "idle",
    "finished",
    "stopped",
    "timeline",
    "spots",
    "sees",
    "dropped",
];
const STANDINGS: [(&str, Standing); 5] = [
    ("waiting", Standing::Waiting),
    ("running", Standing::Running),
    ("won", Standing::Won),
    ("lost", Standing::Lost),
    ("drawn", Standing::Drawn),
];

impl<'a> Checker<'a> {
    pub(super) fn expect(&mut self, c: &mut Cursor<'a>, encounter: Option<EncounterId>) -> Res<StepKind> {
        let note = c.truncate_at("from").map(|from| self.note(from, c.line)).transpose()?;
        Ok(StepKind::Expect(self.expectation(c, encounter)?, note))
    }

    /// `from Id: any text`, to the very end of the line.
    fn note(&self, from: Span, line: Span) -> Res<String> {
        let note = self.sources.text(Span { start: from.end, ..line }).trim();
        if !note.contains(':') {
            return Problem::new(from, "this note has no id").help("write `from Id: any text`").into();
        }
        Ok(note.into())
    }

    fn expectation(&mut self, c: &mut Cursor<'a>, encounter: Option<EncounterId>) -> Res<Expectation> {
        let mut rest = *c;
        let word = rest.take();
        let expectation = match (word.text, rest.word()) {
            _ if self.scope.locals.has(word.text) && (STATES.contains(&rest.word()) || !rest.is_word(0)) => None,
            ("done", "") => Some(Expectation::Done),
            ("queued", "") => Some(Expectation::Queued),
            ("fault", "") => Some(Expectation::Fault),
            ("refused", _) => Some(Expectation::Refused(refusal(&mut rest)?, message(&mut rest))),
            ("cue", _) | ("no", "cue") => {
                let is_raised = word.text == "cue" || !rest.eat("cue");
                Some(Expectation::Cue(self.cue(rest.name("a cue")?, false), is_raised))
            }
            ("encounter", _) => {
                let encounter = &self.catalog.encounters[self.in_encounter(word.span, encounter)?];
                let standing = rest.one_of(&STANDINGS)?;
                let winner = (standing == Standing::Won && rest.eat("by")).then(|| {
                    let (name, sides) = (rest.name("a side")?, (0..).map_while(|side| encounter.side_name(side)));
                    let side = sides.clone().position(|side| side == name.text);
                    side.map(|side| side as u32).ok_or_else(|| self.names.unknown(name, "side", &[], sides))
                });
                Some(Expectation::Encounter(standing, winner.transpose()?))
            }
            ("time", _) => Some(Expectation::TimeHeld(rest.one_of(&[("held", true), ("running", false)])?)),
            _ => None,
        };
        if let Some(expectation) = expectation {
            *c = rest;
            return Ok(expectation);
        }
        let node = c.expr()?;
        if c.is_done() {
            return self.truth(&node).map(Expectation::True);
        }
        if !c.is_word(0) || matches!(node.form, Form::Binary(..) | Form::Not(_)) {
            c.end()?;
        }
        let state = c.keyword(&STATES)?;
        let who = self.entity(&node)?;
        self.state(who, state, c)
    }

    fn state(&mut self, who: Ent, state: &str, c: &mut Cursor<'a>) -> Res<Expectation> {
        Ok(match state {
            "has" | "lacks" | "remaining" => Expectation::True(self.effect_condition(who, state, c)?),
            "asked" => {
                let question = c.is_word(0).then(|| self.question(c.take(), false));
                Expectation::True(Cond::Asked(who, question))
            }
            "active" => Expectation::Active {
                who,
                ability: self.read_id(c)?,
                elapsed: c.after("elapsed", |c| self.duration(&c.expr()?))?,
                remaining: c.after("remaining", |c| self.duration(&c.expr()?))?,
            },
            "idle" => Expectation::Idle(who),
            "finished" => Expectation::Finished(who, self.read_id(c)?),
            "stopped" => {
                let reasons: Vec<_> = StopReason::ALL.iter().map(|&reason| (reason.name(), reason)).collect();
                Expectation::Stopped(who, self.read_id(c)?, c.one_of(&reasons)?, message(c))
            }
            "dropped" => Expectation::Dropped(who, self.read_id(c)?, refusal(c)?),
            "timeline" => {
                let entry = |c: &mut Cursor<'a>| both(self.read_id(c), c.expr().and_then(|node| self.duration(&node)));
                Expectation::Timeline(who, listed(c, "empty", entry)?)
            }
            "spots" => {
                let mut spots = Vec::new();
                while !c.is_done() {
                    spots.push(self.duration(&c.operand()?)?);
                }
                Expectation::Spots(who, spots)
            }
            _ => {
                let other = self.entity(&c.operand()?)?;
                Expectation::Sees { viewer: who, other, abilities: listed(c, "nothing", |c| self.read_id(c))? }
            }
        })
    }

    fn effect_condition(&mut self, holder: Ent, state: &str, c: &mut Cursor<'a>) -> Res<Cond> {
        let instances = Box::new(Instances { holder, what: self.what(c)?, source: None });
        Ok(match state {
            "has" => Cond::Has(instances),
            "lacks" => Cond::Not(Cond::Has(instances).into()),
            _ => {
                let (how, length) = (c.comparison()?, self.duration(&c.expr()?)?);
                Cond::Compare(how, Expr::Duration(Num::Remaining(instances)).into(), Expr::Duration(length).into())
            }
        })
    }
}

fn refusal(c: &mut Cursor) -> Res<Refusal> {
    c.one_of(&Refusal::ALL.iter().map(|&reason| (reason.name(), reason)).collect::<Vec<_>>())
}

fn message(c: &mut Cursor) -> Option<String> {
    c.optional_text().map(Into::into)
}

/// Reads items with commas between them, or the single word that stands for an empty list.
fn listed<'a, T>(
    c: &mut Cursor<'a>,
    none: &'static str,
    mut item: impl FnMut(&mut Cursor<'a>) -> Res<T>,
) -> Res<Vec<T>> {
    if c.size() == 1 && c.eat(none) {
        return Ok(Vec::new());
    }
    let mut items = vec![item(c)?];
    while c.eat(",") {
        items.push(item(c)?);
    }
    Ok(items)
}
