//! The statements that are done to someone: each reads its expressions, and hands over to its mechanic.

use ledger_lang::catalog::*;
use ledger_lang::reason::StopReason;
use smallvec::SmallVec;

use super::applying::Application;
use super::bounds::Attribution;
use super::budget::cost;
use super::casting::Stop;
use super::numbers::whole_count;
use super::scratch::Owner;
use super::values::InstanceFilter;
use super::{EvalContext, Evaluated, Handle, SimContext, dashes, tracing};
use crate::output::Removal;
use crate::state::Goal;
use crate::units::*;
use crate::value::Value;

impl SimContext<'_> {
    pub(super) fn run_targeted(
        &mut self,
        statement: &Statement,
        who: Option<Handle>,
        action: &TargetedAction,
        eval: &mut EvalContext,
    ) -> Evaluated<Value> {
        let source = self.source(statement, eval)?;
        self.scratch.work += cost::ACTION;
        let credit = eval.credit.filter(|_| source == eval.source);
        let attribution = Attribution { source, credit, cause: eval.cause(), tags: TagSet::default() };
        match action {
            TargetedAction::Gain(place, amount) => {
                if let Some(place) = self.resolve(place, who, eval)? {
                    let amount = self.number(amount, eval)?;
                    self.gain(place, amount, &attribution)?;
                }
            }
            TargetedAction::Set(place, value) => {
                if let Some(place) = self.resolve(place, who, eval)? {
                    let value = self.value(value, eval)?;
                    self.set(place, value, &attribution)?;
                }
            }
            _ => {
                // A question to someone who is gone must still time out.
                let is_question = matches!(action, TargetedAction::Ask { .. });
                if let Some(who) = who.filter(|&who| is_question || !self.is_gone(who))
                    && (!self.catalog().has_strikes || self.strike_bystander(who, action, eval))
                {
                    return self.run_on(who, action, attribution, statement, eval);
                }
            }
        }
        Ok(Value::Unset)
    }

    fn run_on(
        &mut self,
        who: Handle,
        action: &TargetedAction,
        mut attribution: Attribution,
        statement: &Statement,
        eval: &mut EvalContext,
    ) -> Evaluated<Value> {
        let source = attribution.source;

        match action {
            TargetedAction::Hit { heal, amount, tags, computed_tags } => {
                if self.output.trace {
                    tracing::note_amount(self, Some(amount), statement.span, eval);
                }
                let amount = self.micros(amount, eval)?;
                attribution.tags = self.carried_by(eval);
                attribution.tags.insert_all(tags);
                for tag in computed_tags {
                    attribution.tags.extend(self.id(tag, eval)?);
                }
                let landed = self.hit(who, *heal, amount, attribution, eval.rule.is_some(), statement.span);
                return Ok(Value::Number(from_micros(landed)));
            }
            TargetedAction::Apply { effect, length, parameters } => {
                let Some(effect) = self.id(effect, eval)? else { return Ok(Value::Truth(false)) };
                let keeps = if parameters.is_empty() { Vec::new() } else { self.parameters(effect, parameters, eval)? };
                let length = length.as_ref().map(|length| self.micros(length, eval)).transpose()?;
                let credit = self.credit_for(source, attribution.credit);
                let application = Application {
                    source,
                    credit,
                    carried: self.carried_by(eval),
                    length,
                    keeps: &keeps,
                    ..Application::of(effect)
                };
                return Ok(Value::Truth(self.apply(who, application)?));
            }
            TargetedAction::Remove { count, what, applied_by } => {
                let count = count.as_ref().map(|count| self.number(count, eval)).transpose()?.map(whole_count);
                let applied_by = applied_by.as_ref().map(|by| self.entity(by, eval)).transpose()?;
                self.scratch.work += self.effects(who).held.len() as u64;
                let what = self.matcher(what, eval)?;
                let matching = self.matching(InstanceFilter { holder: Some(who), what, source: applied_by });
                let serials = matching.map(|instance| instance.serial);
                let serials: SmallVec<[_; 8]> = match count {
                    Some(count) => serials.rev().take(count).collect(),
                    None => serials.collect(),
                };
                for &serial in &serials {
                    if self.scratch.halted {
                        break;
                    }
                    self.check_work()?;
                    self.remove_instance(who, serial, Removal::Removed, source);
                }
                return Ok(Value::Truth(!serials.is_empty()));
            }
            TargetedAction::Award(award, amount) => {
                let amount = self.micros(amount, eval)?;
                self.award(who, *award, amount)?;
            }
            TargetedAction::Stop => {
                let stop = Stop { by: source, ..StopReason::Interrupted.into() };
                return Ok(Value::Truth(self.stop_cast_if(who, stop, |ability| !ability.uninterruptible)));
            }
            TargetedAction::Revive(amount) => {
                let amount = self.micros(amount, eval)?;
                self.revive(who, amount, &attribution);
            }
            TargetedAction::Reset(ability) => {
                if let Some(ability) = self.ability(ability, eval)? {
                    self.reset_cooldown(who, ability);
                }
            }
            TargetedAction::Draw(count) => {
                let count = whole_count(self.number(count, eval)?);
                self.draw(who, count);
            }
            TargetedAction::Card(card, pile) => {
                if let Some(card) = self.ability(card, eval)? {
                    self.add_card(who, *pile, card)?;
                }
            }
            TargetedAction::MoveCards { cards, from, to } => self.move_cards(who, cards, *from, *to, eval)?,
            TargetedAction::Shuffle(pile) => self.shuffle(who, *pile),
            TargetedAction::UnplanAll => self.unplan_all(who),
            TargetedAction::Ask { question, low, high, within } => {
                let range = (self.micros(low, eval)?, self.micros(high, eval)?);
                let within = self.micros(within, eval)?;
                self.ask(who, *question, range, within, eval)?;
            }
            TargetedAction::Walk(to) | TargetedAction::Face(to) | TargetedAction::Move(to) => {
                match (self.place(to, eval)?, action) {
                    (Some(to), TargetedAction::Walk(_)) => self.walk(who, Some(Goal::Place(to_fixed(to)))),
                    (Some(to), TargetedAction::Face(_)) => self.face(who, to),
                    (Some(to), _) => self.put_at(who, to_fixed(to)),
                    (None, _) => {}
                }
            }
            TargetedAction::Halt => self.walk(who, None),
            TargetedAction::Push { distance, from, over } => {
                let (distance, from) = (self.number(distance, eval)?, self.place(from, eval)?);
                let over = over.as_ref().map_or(Ok(0), |over| self.micros(over, eval))?;
                if let Some(from) = from {
                    self.push(who, from, distance, due_tick(over));
                }
            }
            TargetedAction::Dash(dash) => dashes::begin(self, who, dash, eval)?,
            TargetedAction::Despawn => self.despawn(who),
            TargetedAction::Clear(table) => self.drop_rows(who, *table, None),
            TargetedAction::Gain(..) | TargetedAction::Set(..) => {}
        }
        Ok(Value::Unset)
    }

    /// Reads what `with` gives an effect's `keep`s, in the applier's place.
    #[inline(never)]
    fn parameters(
        &mut self,
        effect: EffectId,
        parameters: &[(String, Expr)],
        eval: &mut EvalContext,
    ) -> Evaluated<Vec<(u32, Value)>> {
        let (keeps, mut given) = (&self.catalog().effects[effect].keeps, Vec::new());
        for (name, value) in parameters {
            self.scratch.work += keeps.len() as u64;
            let value = self.value(value, eval)?;
            // A `let` may have been set to an effect other than those that were checked.
            let at = keeps.iter().position(|keep| keep.name == *name && value.is_of_type(&keep.value.value));
            given.extend(at.map(|at| (at as u32, value)));
        }
        Ok(given)
    }

    /// The tags that ride on what a section does.
    fn carried_by(&self, eval: &EvalContext) -> TagSet {
        match eval.owner {
            Owner::Nobody => TagSet::default(),
            Owner::Cast(ability, _) => self.catalog().abilities[ability].carried.clone(),
            Owner::Effect(effect, _) => {
                let mut tags = self.catalog().effects[effect].carried.clone();
                if let Some(instance) = self.own_instance(eval).filter(|_| eval.rule.is_none()) {
                    tags.insert_all(&instance.carried);
                }
                tags
            }
        }
    }
}
