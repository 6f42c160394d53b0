//! Dispatches events: finds the rules that listen, runs them in order, and then notifies casts.

use ledger_lang::catalog::*;
use ledger_lang::reason::StopReason;
use smallvec::SmallVec;

use super::budget::cost;
use super::casting::Stop;
use super::index::Listener;
use super::{EvalContext, Handle, SimContext, flags};

use crate::state::{Channel, OwnRule, Priority};
use crate::units::*;

/// An event while it is being dispatched.
#[derive(Clone, Debug)]
pub struct TriggerEvent {
    pub kind: EventKind,
    pub name: Option<EventName>,
    pub source: Option<Handle>,
    pub target: Option<Handle>,
    pub by: Option<Handle>,
    pub tags: TagSet,
    pub flag: Option<EventFlag>,
    /// The cast that it is about, which is not notified of its own event.
    pub cast: Option<Serial>,
    pub raw: Micros,
    pub amount: Micros,
    pub absorbed: Micros,
    pub landed: Micros,
    pub cancelled: bool,
}

impl TriggerEvent {
    pub fn new(kind: EventKind, name: Option<EventName>, source: Option<Handle>, target: Option<Handle>) -> Self {
        Self {
            kind,
            name,
            source,
            target,
            by: None,
            tags: TagSet::default(),
            flag: None,
            cast: None,
            raw: 0,
            amount: 0,
            absorbed: 0,
            landed: 0,
            cancelled: false,
        }
    }

    pub fn tagged(self, tags: &TagSet) -> Self {
        Self { tags: tags.clone(), ..self }
    }

    pub fn number(&self, number: EventNumber) -> Micros {
        match number {
            EventNumber::Raw => self.raw,
            EventNumber::Amount => self.amount,
            EventNumber::Absorbed => self.absorbed,
            EventNumber::Landed => self.landed,
            EventNumber::Over => self.amount - self.landed,
        }
    }

    fn party(&self, party: Party) -> Option<Handle> {
        match party {
            Party::By => self.source,
            Party::Of => self.target,
        }
    }

    #[inline]
    fn is_tagged_for(&self, pattern: &Pattern) -> bool {
        self.tags.contains_all(&pattern.having)
            && !self.tags.intersects(&pattern.without)
            && pattern.alternatives.iter().all(|sets| sets.iter().any(|set| self.tags.contains_all(set)))
    }

    /// The part of a pattern that nothing can change while the event is dispatched.
    fn is_named_by(&self, pattern: &Pattern) -> bool {
        pattern.kind == self.kind
            && pattern.name.is_none_or(|name| match name {
                EventName::Either(ability, effect) => {
                    self.name == Some(EventName::Ability(ability)) || self.name == Some(EventName::Effect(effect))
                }
                name => self.name == Some(name),
            })
    }
}

impl SimContext<'_> {
    pub(super) fn trigger(&self, eval: &EvalContext) -> Option<&TriggerEvent> {
        self.scratch.triggers.get(eval.event?)
    }

    /// Keeps an event where sections can refer to it, for as long as `run` takes.
    pub(super) fn with_trigger<T>(&mut self, trigger: TriggerEvent, run: impl FnOnce(&mut Self, usize) -> T) -> T {
        let event = self.scratch.triggers.len();
        self.scratch.triggers.push(trigger);
        let result = run(self, event);
        self.scratch.triggers.truncate(event);
        result
    }

    pub(super) fn raise(&mut self, trigger: TriggerEvent) {
        self.with_trigger(trigger, Self::dispatch_after);
    }

    pub(super) fn dispatch_after(&mut self, event: usize) {
        let start = self.gather_listeners(event, false, |_| true);
        for at in start..self.scratch.listeners.len() {
            self.run_rule(self.scratch.listeners[at], event);
        }
        self.scratch.listeners.truncate(start);
        self.dispatch_to_casts(event);
    }

    /// Runs the `before` rules stage by stage, for as long as `stands` says that the event does.
    pub(super) fn dispatch_before(&mut self, event: usize, stands: impl Fn(&Self) -> bool) -> bool {
        let rules = &self.catalog().rules;
        let mut done = None;
        loop {
            let version = self.index.instances_version;
            let start = self.gather_listeners(event, true, |rule| Some(rule.stage) > done);
            for at in start..self.scratch.listeners.len() {
                let listener = self.scratch.listeners[at];
                let stage = Some(rules[listener.rule].stage);
                // The list serves every stage unless what is held has changed.
                if stage != done && version != self.index.instances_version {
                    break;
                }
                done = stage;
                self.run_rule(listener, event);
                if self.scratch.triggers[event].cancelled || !stands(self) {
                    self.scratch.listeners.truncate(start);
                    return false;
                }
            }
            self.scratch.listeners.truncate(start);
            if version == self.index.instances_version {
                return true;
            }
        }
    }

    /// Pushes the rules that may match an event in running order, and tells where they start.
    #[inline]
    fn gather_listeners(&mut self, event: usize, before: bool, wanted: impl Fn(&Rule) -> bool) -> usize {
        let catalog = self.catalog();
        let scratch = &mut *self.scratch;
        if scratch.halted {
            return scratch.listeners.len();
        }
        let (trigger, listeners) = (&scratch.triggers[event], &mut scratch.listeners);
        let (start, channel) = (listeners.len(), Channel::new(trigger.kind, before));
        let matches = |rule: RuleId| trigger.is_named_by(&catalog.rules[rule].pattern) && wanted(&catalog.rules[rule]);
        for party in [Party::By, Party::Of] {
            let Some(holder) = trigger.party(party) else { continue };
            let effects = &self.effects[holder.row()];
            if effects.listens[party as usize] & channel.bit() == 0 {
                continue;
            }
            scratch.work += effects.own_rules.len() as u64 / 2;
            let own_rules = effects.own_rules.iter().filter(|own| own.channel == channel && own.party == party);
            for &OwnRule { serial, rule, priority, .. } in own_rules {
                if matches(rule) {
                    listeners.push(Listener { holder, serial, rule, priority });
                }
            }
        }
        listeners.extend(self.index.watchers.0[channel.index()].iter().filter(|watcher| matches(watcher.rule)));
        scratch.work +=
            self.index.watchers.0[channel.index()].len() as u64 + cost::RULE * (listeners.len() - start) as u64;
        listeners[start..].sort_unstable_by_key(|listener| (listener.priority, listener.rule, listener.serial));
        start
    }

    fn run_rule(&mut self, Listener { holder, serial, rule: id, .. }: Listener, event: usize) {
        let (rule, now) = (&self.catalog().rules[id], self.now());
        let effort = self.check_work();
        self.report_fault(effort, rule.span);
        let trigger = &self.scratch.triggers[event];
        let is_own = rule.pattern.subject == Subject::Holder;
        let answers_when_dead = || {
            matches!(rule.pattern.kind, EventKind::Died | EventKind::Revived | EventKind::Despawned)
                || (rule.before && rule.pattern.party == Party::By && is_own)
        };
        if self.scratch.halted
            || !trigger.is_tagged_for(&rule.pattern)
            || (trigger.flag == Some(EventFlag::Triggered) && !rule.hears_triggered)
            || !(self.is_alive(holder) || answers_when_dead())
            || self.scratch.running_rules.contains(&(serial, id))
        {
            return;
        }
        let Some(instance) = self.effects(holder).get(serial) else { return };
        let last_ran = || instance.ran.iter().find(|ran| ran.0 == id).map(|ran| ran.1);
        let resting = rule.once_per.as_ref().and_then(|rest| Some((rest, last_ran()?)));
        let mut eval =
            EvalContext { event: Some(event), rule: Some(id), ..EvalContext::of_effect(holder, rule.effect, serial) };
        if !is_own && self.catalog().effects[rule.effect].is_of_encounter {
            eval.source = None;
        }
        // One of the holder's own was gathered by its event's name and subject.
        if !(is_own || self.fits(&rule.pattern, &eval))
            || resting.is_some_and(|(rest, last_ran)| moment(now - last_ran) < self.length(rest, &eval))
            || !self.allows(&rule.pattern, &eval)
        {
            return;
        }
        if let Some(instance) = rule.once_per.as_ref().and_then(|_| self.effects_mut(holder).get_mut(serial)) {
            instance.ran.retain(|ran| ran.0 != id);
            instance.ran.push((id, now));
        }
        self.scratch.running_rules.push((serial, id));
        self.run_section(&rule.body, &eval);
        self.scratch.running_rules.pop();
    }

    /// Whether the section's event has the pattern's kind, name, subject and tags.
    fn fits(&self, pattern: &Pattern, eval: &EvalContext) -> bool {
        let (Some(trigger), Some(holder)) = (self.trigger(eval), eval.holder) else { return false };
        let concerns = |party: Handle| match pattern.subject {
            Subject::Holder => party == holder,
            Subject::Source => self.own_instance(eval).is_some_and(|instance| instance.source == Some(party.id())),
            Subject::Target => eval.target.actor() == Some(party.id()),
            Subject::Link(link) => self.links(holder).0[link.index()] == Some(party.id()),
            Subject::AnyAlly => self.related(Relation::Allies, holder, party),
            Subject::AnyEnemy => self.related(Relation::Enemies, holder, party),
            Subject::Anyone => true,
            Subject::Named(at) => {
                self.room.fight.as_ref().is_some_and(|fight| fight.named.get(at as usize) == Some(&Some(party.id())))
            }
        };
        trigger.is_named_by(pattern)
            && trigger.party(pattern.party).is_some_and(concerns)
            && trigger.is_tagged_for(pattern)
    }

    /// Whether the pattern's `when` holds.
    fn allows(&mut self, pattern: &Pattern, eval: &EvalContext) -> bool {
        pattern.when.as_ref().is_none_or(|when| self.test(when, eval) == Some(true))
    }

    #[inline]
    fn dispatch_to_casts(&mut self, event: usize) {
        let trigger = &self.scratch.triggers[event];
        let listens = |ability: &Ability| !ability.interrupts.is_empty() || !ability.pushes.is_empty();
        let may_react = |who: Option<Handle>| {
            let cast = who.and_then(|who| self.cast(who).running.as_deref());
            cast.is_some_and(|cast| listens(&self.catalog().abilities[cast.ability]))
        };
        if may_react(trigger.source) || may_react(trigger.target) || !self.index.watching_casts.is_empty() {
            self.dispatch_to_each_cast(event);
        }
    }

    #[inline(never)]
    fn dispatch_to_each_cast(&mut self, event: usize) {
        let trigger = &self.scratch.triggers[event];
        let mut casters: SmallVec<[Handle; 4]> = SmallVec::new();
        self.scratch.work += cost::RULE * self.index.watching_casts.len() as u64;
        for caster in trigger.source.iter().chain(&trigger.target).chain(&self.index.watching_casts) {
            // Only the source and the target can come twice.
            if self.cast(*caster).running.is_some() && !casters.iter().take(2).any(|first| first == caster) {
                casters.push(*caster);
            }
        }
        for caster in casters {
            self.dispatch_to_cast(caster, event);
        }
    }

    fn dispatch_to_cast(&mut self, caster: Handle, event: usize) {
        let TriggerEvent { source, cast: about, .. } = self.scratch.triggers[event];
        let Some(cast) =
            self.cast(caster).running.as_deref().filter(|cast| Some(cast.serial) != about && !cast.closing)
        else {
            return;
        };
        let (ability, serial) = (&self.catalog().abilities[cast.ability], cast.serial);
        let eval = EvalContext { event: Some(event), ..EvalContext::of_cast(caster, cast) };
        if ability.interrupts.iter().any(|pattern| self.fits(pattern, &eval) && self.allows(pattern, &eval)) {
            self.end_cast(caster, serial, Some(Stop { by: source, ..StopReason::Interrupted.into() }));
            return;
        }
        for (line, push) in ability.pushes.iter().enumerate() {
            let pushable =
                self.running(caster, serial).is_some_and(|cast| !cast.gone_off && cast.pushes[line] < push.at_most);
            if pushable && self.fits(&push.pattern, &eval) && self.allows(&push.pattern, &eval) {
                let by = self.length(&push.by, &eval);
                self.push_back(caster, line, by);
            }
        }
    }

    /// Indexes the rules of an instance that is now held.
    pub(super) fn start_listening(&mut self, holder: Handle, effect: EffectId, serial: Serial) {
        let catalog = self.catalog();
        self.index.instances += 1;
        self.index.instances_version += 1;
        let (effects, flags) = (&mut self.effects[holder.row()], flags::of(&catalog.effects[effect]));
        effects.count(flags, &catalog.effects[effect].immune, 1);
        if let Some(instance) = effects.get_mut(serial) {
            instance.flags = flags;
        }
        for &id in &catalog.effects[effect].rules {
            let rule = &catalog.rules[id];
            let (channel, priority) = (Channel::new(rule.pattern.kind, rule.before), Priority::of(rule));
            if rule.pattern.subject == Subject::Holder {
                let party = rule.pattern.party;
                effects.listens[party as usize] |= channel.bit();
                effects.own_rules.push(OwnRule { channel, party, serial, rule: id, priority });
            } else {
                self.index.watchers.0[channel.index()].push(Listener { holder, serial, rule: id, priority });
            }
        }
    }

    /// Takes an instance that is no longer held out of the indexes. Its rules stay listed until the sweep, but do not run.
    pub(super) fn stop_listening(&mut self, holder: Handle, effect: EffectId) {
        let catalog = self.catalog();
        self.index.instances -= 1;
        self.index.instances_version += 1;
        let effects = &mut self.effects[holder.row()];
        effects.count(flags::of(&catalog.effects[effect]), &catalog.effects[effect].immune, -1);
        if !std::mem::replace(&mut effects.has_tombstones, true) {
            self.scratch.unswept.push(holder);
        }
        watched_channels(catalog, effect).for_each(|channel| self.scratch.unswept_channels |= channel.bit());
    }

    /// Drops what ended instances have left in the lists. It ends every tick and input, so nobody else meets them.
    pub(super) fn sweep(&mut self) {
        for holder in self.scratch.unswept.drain(..) {
            self.effects[holder.row()].sweep();
        }
        let mut channels = std::mem::take(&mut self.scratch.unswept_channels);
        while channels != 0 {
            let watchers = &mut self.index.watchers.0[channels.trailing_zeros() as usize];
            watchers.retain(|watcher| self.effects[watcher.holder.row()].get(watcher.serial).is_some());
            channels &= channels - 1;
        }
    }

    /// Indexes a cast that listens for events of others than its caster.
    pub(super) fn start_watching(&mut self, caster: Handle, ability: AbilityId) {
        let ability = &self.catalog().abilities[ability];
        let mut patterns = ability.interrupts.iter().chain(ability.pushes.iter().map(|push| &push.pattern));
        if patterns.any(|pattern| pattern.subject != Subject::Holder) {
            let at = self.index.watching_casts.partition_point(|&other| other < caster);
            self.index.watching_casts.insert(at, caster);
        }
    }
}

fn watched_channels(catalog: &Catalog, effect: EffectId) -> impl Iterator<Item = Channel> {
    let rules = catalog.effects[effect].rules.iter().map(|&id| &catalog.rules[id]);
    rules
        .filter(|rule| rule.pattern.subject != Subject::Holder)
        .map(|rule| Channel::new(rule.pattern.kind, rule.before))
}
