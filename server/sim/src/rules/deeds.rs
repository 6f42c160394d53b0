//! The statements that are done to someone: each reads its expressions, and hands over to its mechanic.

use ledger_lang::catalog::*;
use ledger_lang::reason::StopReason;
use smallvec::SmallVec;

use super::applying::Application;
use super::bounds::Blame;
use super::casting::Stop;
use super::numbers::whole_count;
use super::scratch::Owner;
use super::values::Which;
use super::{Evaluated, Frame, Handle, Rules};
use crate::output::Removal;
use crate::state::Goal;
use crate::units::*;
use crate::value::Value;

impl Rules<'_> {
    pub(super) fn do_deed(
        &mut self,
        statement: &Statement,
        who: Option<Handle>,
        deed: &Deed,
        frame: &mut Frame,
    ) -> Evaluated<Value> {
        let source = self.doer(statement, frame)?;
        let blame = Blame { source, cause: frame.cause(), tags: TagSet::default() };
        match deed {
            Deed::Gain(place, amount) => {
                if let Some(place) = self.resolve(place, who, frame)? {
                    let amount = self.number(amount, frame)?;
                    self.gain(place, amount, &blame)?;
                }
            }
            Deed::Set(place, value) => {
                if let Some(place) = self.resolve(place, who, frame)? {
                    let value = self.value(value, frame)?;
                    self.set(place, value, &blame);
                }
            }
            _ => {
                if let Some(who) = who.filter(|&who| !self.is_gone(who)) {
                    return self.do_to(who, deed, blame, statement, frame);
                }
            }
        }
        Ok(Value::Unset)
    }

    fn do_to(
        &mut self,
        who: Handle,
        deed: &Deed,
        mut blame: Blame,
        statement: &Statement,
        frame: &mut Frame,
    ) -> Evaluated<Value> {
        let source = blame.source;
        self.scratch.effort += self.effects(who).held.len();
        match deed {
            Deed::Hit { heal, amount, tags } => {
                let amount = self.micros(amount, frame)?;
                blame.tags = self.carried_by(frame);
                blame.tags.insert_all(tags);
                let landed = self.hit(who, *heal, amount, blame, frame.rule.is_some(), statement.span);
                return Ok(Value::Number(from_micros(landed)));
            }
            Deed::Apply(effect, length) => {
                let length = length.as_ref().map(|length| self.micros(length, frame)).transpose()?;
                let application = Application { effect: *effect, source, carried: self.carried_by(frame), length };
                return Ok(Value::Truth(self.apply(who, application)?));
            }
            Deed::Remove { count, what, applied_by } => {
                let count = count.as_ref().map(|count| self.number(count, frame)).transpose()?.map(whole_count);
                let applied_by = applied_by.as_ref().map(|by| self.entity(by, frame)).transpose()?;
                let matching = self.matching(Which { holder: Some(who), what: *what, source: applied_by });
                let serials = matching.map(|instance| instance.serial);
                let serials: SmallVec<[_; 8]> = match count {
                    Some(count) => serials.rev().take(count).collect(),
                    None => serials.collect(),
                };
                for &serial in &serials {
                    self.remove_instance(who, serial, Removal::Removed, source);
                }
                return Ok(Value::Truth(!serials.is_empty()));
            }
            Deed::Stop => {
                let stop = Stop { by: source, ..StopReason::Interrupted.into() };
                return Ok(Value::Truth(self.stop_cast_if(who, stop, |ability| !ability.uninterruptible)));
            }
            Deed::Revive(amount) => {
                let amount = self.micros(amount, frame)?;
                self.revive(who, amount, &blame);
            }
            Deed::Reset(ability) => {
                if let Some(ability) = self.ability(ability, frame)? {
                    self.reset_cooldown(who, ability);
                }
            }
            Deed::Draw(count) => {
                let count = whole_count(self.number(count, frame)?);
                self.draw(who, count);
            }
            Deed::Card(card, pile) => {
                if let Some(card) = self.ability(card, frame)? {
                    self.add_card(who, *pile, card)?;
                }
            }
            Deed::MoveCards { cards, from, to } => self.move_cards(who, cards, *from, *to, frame)?,
            Deed::Shuffle(pile) => self.shuffle(who, *pile),
            Deed::UnplanAll => self.unplan_all(who),
            Deed::Ask { question, low, high, within } => {
                let range = (self.micros(low, frame)?, self.micros(high, frame)?);
                let within = self.micros(within, frame)?;
                self.ask(who, *question, range, within, frame)?;
            }
            Deed::Walk(to) | Deed::Face(to) | Deed::Move(to) => match (self.place(to, frame)?, deed) {
                (Some(to), Deed::Walk(_)) => self.walk(who, Some(Goal::Place(to_spot(to)))),
                (Some(to), Deed::Face(_)) => self.face(who, to),
                (Some(to), _) => self.put_at(who, to_spot(to)),
                (None, _) => {}
            },
            Deed::Halt => self.walk(who, None),
            Deed::Push { distance, from, over } => {
                let (distance, from) = (self.number(distance, frame)?, self.place(from, frame)?);
                let over = over.as_ref().map_or(Ok(0), |over| self.micros(over, frame))?;
                if let Some(from) = from {
                    self.push(who, from, distance, due_tick(over));
                }
            }
            Deed::Despawn => self.despawn(who),
            Deed::Clear(table) => self.drop_rows(who, |(of, _)| of == *table),
            Deed::Gain(..) | Deed::Set(..) => {}
        }
        Ok(Value::Unset)
    }

    /// The tags that ride on what a section does.
    fn carried_by(&self, frame: &Frame) -> TagSet {
        match frame.owner {
            Owner::Nobody => TagSet::default(),
            Owner::Cast(ability, _) => self.catalog().abilities[ability].carried.clone(),
            Owner::Effect(effect, _) => {
                let mut tags = self.catalog().effects[effect].carried.clone();
                if let Some(instance) = self.own_instance(frame).filter(|_| frame.rule.is_none()) {
                    tags.insert_all(&instance.carried);
                }
                tags
            }
        }
    }
}
