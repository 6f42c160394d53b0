//! Damage and healing, and what `before` rules do to them.

use ledger_lang::Span;
use ledger_lang::catalog::*;

use super::bounds::Attribution;
use super::budget::cost;
use super::dispatch::TriggerEvent;
use super::numbers::in_range;
use super::places::Resolved;
use super::sections::Exit;
use super::tracing::{note_amount, provenance, trace};
use super::{EvalContext, Handle, SimContext};
use crate::output::{Cause, Event, Hit, HitSecret, Trace};

use crate::units::*;

impl SimContext<'_> {
    /// Returns what landed.
    pub(super) fn hit(
        &mut self,
        target: Handle,
        heal: bool,
        raw: Micros,
        attribution: Attribution,
        triggered: bool,
        span: Span,
    ) -> Micros {
        let pool = self.catalog().damage.filter(|&pool| self.pools(target).get(pool).is_some());
        let Some(pool) = pool.filter(|_| raw > 0 && self.is_alive(target)) else { return 0 };
        let Attribution { source, credit, cause, tags } = attribution;
        if !heal && self.is_immune(target, &tags) {
            return 0;
        }
        let ids = (source.map(|source| source.id()), target.id());
        trace(self, |ctx| Trace::Begun {
            heal,
            source: ids.0,
            target: ids.1,
            amount: raw,
            tags: tags.clone(),
            provenance: provenance(ctx, span),
        });
        let name = match cause {
            Cause::Ability(ability) => Some(EventName::Ability(ability)),
            Cause::Effect(effect) => Some(EventName::Effect(effect)),
            Cause::Other => None,
        };
        let kind = if heal { EventKind::Heal } else { EventKind::Damage };
        let flag = triggered.then_some(EventFlag::Triggered);
        let trigger =
            TriggerEvent { tags, flag, raw, amount: raw, ..TriggerEvent::new(kind, name, source, Some(target)) };
        self.with_trigger(trigger, |ctx, event| {
            let earlier_secrets = ctx.output.hit_secrets.len();
            let stands = ctx.dispatch_before(event, |ctx| ctx.is_alive(target));
            let secrets = match &mut ctx.output.hit_secrets {
                all if all.len() == earlier_secrets => Box::default(),
                all => all.drain(earlier_secrets..).map(|(_, secret)| secret).collect(),
            };
            if !stands {
                trace(ctx, |_| Trace::Cancelled);
                return 0;
            }
            let TriggerEvent { amount, absorbed, ref tags, .. } = ctx.scratch.triggers[event];
            let attribution = Attribution { source, credit, cause, tags: tags.clone() };
            let crossings = ctx.scratch.crossings.len();
            let landed = ctx.shift_pool_quietly(target, pool, if heal { amount } else { -amount }).abs();
            ctx.scratch.triggers[event].landed = landed;
            if !heal && amount > 0 && landed == 0 {
                ctx.record_emptied_again(target, pool);
            }
            ctx.meter_hit(source, credit, target, heal, landed);
            let tags = attribution.tags.clone();
            let hit = Hit {
                heal,
                source: ids.0,
                target: ids.1,
                cause,
                tags,
                triggered,
                raw,
                amount,
                absorbed,
                landed,
                secrets,
            };
            ctx.emit(Event::Hit(hit));
            ctx.raise_crossings(crossings, &attribution);
            ctx.dispatch_after(event);
            landed
        })
    }

    pub(super) fn is_immune(&self, who: Handle, tags: &TagSet) -> bool {
        self.effects(who).immune.intersects(tags)
    }

    /// Keeps what a rule did to a hit, unless everyone may see it.
    fn note_secret(&mut self, event: usize, secret: HitSecret) {
        let is_hit = matches!(self.scratch.triggers[event].kind, EventKind::Damage | EventKind::Heal);
        if is_hit && secret.seen_by.iter().any(|&(seen_by, _)| seen_by != SeenBy::All) {
            self.output.hit_secrets.push((event, secret));
        }
    }

    /// Who sees a single place, and its holder. None if the place has no `seen by` of its own.
    fn seen_by(&self, place: Resolved) -> Option<(SeenBy, ActorId)> {
        let catalog = self.catalog();
        match place {
            Resolved::Pool(who, pool) => Some((catalog.pools[pool].seen_by, who.id())),
            Resolved::Base(who, stat) => Some((catalog.stats[stat].seen_by, who.id())),
            Resolved::Row(who, table, _) => Some((catalog.tables[table].seen_by, who.id())),
            Resolved::Stacks(who, serial) | Resolved::Remaining(who, serial) => {
                Some((catalog.effects[self.effects(who).get(serial)?.effect].seen_by, who.id()))
            }
            Resolved::Cooldown(who, _) => Some((SeenBy::Owner, who.id())),
            Resolved::Link(..) | Resolved::Local(..) | Resolved::Keep(..) | Resolved::Each(..) => None,
        }
    }

    /// Changes the hit, or the length of the applying, that a `before` rule hears.
    pub(super) fn adjust(&mut self, adjustment: &Adjustment, span: Span, eval: &mut EvalContext) -> Result<(), Exit> {
        let (Some(event), Some(rule), Some(holder)) = (eval.event, eval.rule, eval.holder) else { return Ok(()) };
        let TriggerEvent { kind, source, target, amount: from, .. } = self.scratch.triggers[event];
        let set_amount = |ctx: &mut Self, from, to: Micros| {
            ctx.scratch.triggers[event].amount = to.max(0);
            if matches!(kind, EventKind::Damage | EventKind::Heal) {
                trace(ctx, |ctx| Trace::Adjusted {
                    rule,
                    holder: holder.id(),
                    provenance: provenance(ctx, span),
                    from,
                    to: to.max(0),
                });
            }
        };
        let effect = (self.catalog().effects[self.catalog().rules[rule].effect].seen_by, holder.id());
        if self.output.trace {
            let amount = match adjustment {
                Adjustment::Scale(amount) | Adjustment::Add(amount) | Adjustment::Set(amount) => Some(amount),
                _ => None,
            };
            note_amount(self, amount, span, eval);
        }
        let to = match adjustment {
            Adjustment::Scale(factor) => to_micros(in_range(from_micros(from) * self.number(factor, eval)?)?),
            Adjustment::Add(amount) => to_micros(in_range(from_micros(from) + self.number(amount, eval)?)?),
            Adjustment::Set(amount) => self.micros(amount, eval)?,
            Adjustment::Tag(tag) => {
                let Some(tag) = &self.id(tag, eval)? else { return Ok(()) };
                let given = TagSet::from_iter([*tag]);
                let immune = kind == EventKind::Damage && target.is_some_and(|target| self.is_immune(target, &given));
                // A hit keeps a tag's secret only while nothing public has given it that tag.
                let is_its_secret = |(of, secret): &(usize, HitSecret)| *of == event && secret.tag == Some(*tag);
                if effect.0 == SeenBy::All {
                    self.output.hit_secrets.retain(|secret| !is_its_secret(secret));
                } else if !self.scratch.triggers[event].tags.intersects(&given)
                    || self.output.hit_secrets.iter().any(is_its_secret)
                {
                    self.note_secret(event, HitSecret { seen_by: [effect; 2], absorbed: 0, tag: Some(*tag) });
                }
                let trigger = &mut self.scratch.triggers[event];
                trigger.tags.insert(*tag);
                trigger.cancelled |= immune;
                from
            }
            Adjustment::Cancel => {
                self.scratch.triggers[event].cancelled = true;
                set_amount(self, from, 0);
                return Err(Exit::Section);
            }
            Adjustment::Absorb(place) => {
                let Some(place) = self.resolve(place, Some(holder), eval)? else { return Ok(()) };
                let attribution = Attribution {
                    source,
                    credit: None,
                    cause: Cause::Other,
                    tags: self.scratch.triggers[event].tags.clone(),
                };
                for place in self.each_of(place) {
                    self.scratch.work += cost::ACTION;
                    self.check_work()?;
                    let from = self.scratch.triggers[event].amount;
                    let taken = self.held_in(place).map_or(0, to_micros).clamp(0, from);
                    let absorbed = &mut self.scratch.triggers[event].absorbed;
                    *absorbed = absorbed.saturating_add(taken);
                    if taken > 0 {
                        let seen_by = [effect, self.seen_by(place).unwrap_or(effect)];
                        self.note_secret(event, HitSecret { seen_by, absorbed: taken, tag: None });
                    }
                    set_amount(self, from, from - taken);
                    self.gain(place, -from_micros(taken), &attribution)?;
                }
                return Ok(());
            }
        };
        set_amount(self, from, to);
        Ok(())
    }
}
