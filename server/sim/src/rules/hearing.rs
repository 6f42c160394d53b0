//! Raises events: finds the rules that listen, runs them in order, and then lets casts hear.

use ledger_lang::catalog::*;
use ledger_lang::reason::StopReason;
use smallvec::SmallVec;

use super::casting::Stop;
use super::roster::Listener;
use super::{Frame, Handle, Rules, marks};
use crate::limits::RULE_EFFORT;
use crate::units::*;

/// Each kind of event, before and after.
pub const CHANNELS: usize = 2 * (EventKind::Revived as usize + 1);

pub fn channel(kind: EventKind, before: bool) -> usize {
    2 * kind as usize + usize::from(before)
}

/// An event while it is being heard.
#[derive(Clone, Debug)]
pub struct Happening {
    pub kind: EventKind,
    pub name: Option<EventName>,
    pub source: Option<Handle>,
    pub target: Option<Handle>,
    pub by: Option<Handle>,
    pub tags: TagSet,
    pub flag: Option<EventFlag>,
    /// The cast that it is about, which does not hear of itself.
    pub cast: Option<Serial>,
    pub raw: Micros,
    pub amount: Micros,
    pub absorbed: Micros,
    pub landed: Micros,
    pub cancelled: bool,
}

impl Happening {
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

    /// The part of a pattern that nothing can change while the event is heard.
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

impl Rules<'_> {
    pub(super) fn happening(&self, frame: &Frame) -> Option<&Happening> {
        self.scratch.happenings.get(frame.event?)
    }

    /// Keeps an event where frames can refer to it, for as long as `run` takes.
    pub(super) fn during<T>(&mut self, happening: Happening, run: impl FnOnce(&mut Self, usize) -> T) -> T {
        let event = self.scratch.happenings.len();
        self.scratch.happenings.push(happening);
        let result = run(self, event);
        self.scratch.happenings.truncate(event);
        result
    }

    pub(super) fn raise(&mut self, happening: Happening) {
        self.during(happening, Self::hear_after);
    }

    pub(super) fn hear_after(&mut self, event: usize) {
        let start = self.gather_listeners(event, false, |_| true);
        for at in start..self.scratch.listeners.len() {
            self.run_rule(self.scratch.listeners[at], event);
        }
        self.scratch.listeners.truncate(start);
        self.casts_hear(event);
    }

    /// Runs the `before` rules stage by stage, for as long as `stands` says that the event does.
    pub(super) fn hear_before(&mut self, event: usize, stands: impl Fn(&Self) -> bool) -> bool {
        let rules = &self.catalog().rules;
        let mut done = None;
        loop {
            let version = self.roster.instances_version;
            let start = self.gather_listeners(event, true, |rule| Some(rule.stage) > done);
            for at in start..self.scratch.listeners.len() {
                let listener = self.scratch.listeners[at];
                let stage = Some(rules[listener.rule].stage);
                // The list serves every stage unless what is held has changed.
                if stage != done && version != self.roster.instances_version {
                    break;
                }
                done = stage;
                self.run_rule(listener, event);
                if self.scratch.happenings[event].cancelled || !stands(self) {
                    self.scratch.listeners.truncate(start);
                    return false;
                }
            }
            self.scratch.listeners.truncate(start);
            if version == self.roster.instances_version {
                return true;
            }
        }
    }

    /// Pushes the rules that may hear an event in running order, and tells where they start.
    fn gather_listeners(&mut self, event: usize, before: bool, wanted: impl Fn(&Rule) -> bool) -> usize {
        let catalog = self.catalog();
        let scratch = &mut *self.scratch;
        let (happening, listeners) = (&scratch.happenings[event], &mut scratch.listeners);
        let (start, channel) = (listeners.len(), channel(happening.kind, before));
        let hears = |rule: &Rule| rule.before == before && happening.is_named_by(&rule.pattern) && wanted(rule);
        for party in [Party::By, Party::Of] {
            let Some(holder) = happening.party(party) else { continue };
            let (effects, mark) = (&self.effects[holder.row.index()], marks::listens(channel, party));
            if effects.marks & mark == 0 {
                continue;
            }
            scratch.effort += effects.held.len();
            for instance in effects.marked(mark) {
                for &id in &catalog.effects[instance.effect].rules {
                    let rule = &catalog.rules[id];
                    if hears(rule) && rule.pattern.party == party && rule.pattern.subject == Subject::Holder {
                        listeners.push(Listener { holder, serial: instance.serial, rule: id });
                    }
                }
            }
        }
        listeners.extend(self.roster.watchers[channel].iter().filter(|watcher| hears(&catalog.rules[watcher.rule])));
        scratch.effort += self.roster.watchers[channel].len() + RULE_EFFORT * (listeners.len() - start);
        listeners[start..].sort_unstable_by_key(|listener| {
            let rule = &catalog.rules[listener.rule];
            (rule.stage, rule.pattern.party, listener.rule, listener.serial)
        });
        start
    }

    fn run_rule(&mut self, Listener { holder, serial, rule: id }: Listener, event: usize) {
        let (rule, now) = (&self.catalog().rules[id], self.now());
        let effort = self.check_effort();
        self.unless_faulted(effort, rule.span);
        let Some(instance) = self.effects(holder).get(serial).filter(|_| !self.scratch.halted) else { return };
        let last_ran = instance.ran.iter().find(|ran| ran.0 == id).map(|ran| ran.1);
        let answers_when_dead = matches!(rule.pattern.kind, EventKind::Died | EventKind::Revived)
            || (rule.before && rule.pattern.party == Party::By && rule.pattern.subject == Subject::Holder);
        let triggered = self.scratch.happenings[event].flag == Some(EventFlag::Triggered);
        if (triggered && !rule.hears_triggered)
            || !(answers_when_dead || self.is_alive(holder))
            || self.scratch.running_rules.contains(&(serial, id))
        {
            return;
        }
        let frame = Frame { event: Some(event), rule: Some(id), ..Frame::of_effect(holder, rule.effect, serial) };
        let resting = rule.once_per.as_ref().zip(last_ran);
        if !self.fits(&rule.pattern, &frame)
            || resting.is_some_and(|(rest, last_ran)| moment(now - last_ran) < self.length(rest, &frame))
            || !self.allows(&rule.pattern, &frame)
        {
            return;
        }
        if let Some(instance) = rule.once_per.as_ref().and_then(|_| self.effects_mut(holder).get_mut(serial)) {
            instance.ran.retain(|ran| ran.0 != id);
            instance.ran.push((id, now));
        }
        self.scratch.running_rules.push((serial, id));
        self.run_section(&rule.body, &frame);
        self.scratch.running_rules.pop();
    }

    /// Whether the frame's event has the pattern's kind, name, subject and tags.
    fn fits(&self, pattern: &Pattern, frame: &Frame) -> bool {
        let (Some(happening), Some(holder)) = (self.happening(frame), frame.holder) else { return false };
        let concerns = |party: Handle| match pattern.subject {
            Subject::Holder => party == holder,
            Subject::Source => self.own_instance(frame).is_some_and(|instance| instance.source == Some(party.id)),
            Subject::Target => frame.target.actor() == Some(party.id),
            Subject::Link(link) => self.links(holder).0[link.index()] == Some(party.id),
            Subject::AnyAlly => self.related(Relation::Allies, holder, party),
            Subject::AnyEnemy => self.related(Relation::Enemies, holder, party),
            Subject::Anyone => true,
        };
        happening.is_named_by(pattern)
            && happening.party(pattern.party).is_some_and(concerns)
            && happening.tags.contains_all(&pattern.having)
            && !happening.tags.intersects(&pattern.without)
    }

    /// Whether the pattern's `when` holds.
    fn allows(&mut self, pattern: &Pattern, frame: &Frame) -> bool {
        pattern.when.as_ref().is_none_or(|when| self.test(when, frame) == Some(true))
    }

    fn casts_hear(&mut self, event: usize) {
        let happening = &self.scratch.happenings[event];
        let is_casting = |who: Option<Handle>| who.is_some_and(|who| self.cast(who).running.is_some());
        if !is_casting(happening.source) && !is_casting(happening.target) && self.roster.watching_casts.is_empty() {
            return;
        }
        let mut casters: SmallVec<[Handle; 4]> = SmallVec::new();
        for caster in happening.source.iter().chain(&happening.target).chain(&self.roster.watching_casts) {
            if self.cast(*caster).running.is_some() && !casters.contains(caster) {
                casters.push(*caster);
            }
        }
        for caster in casters {
            self.cast_hears(caster, event);
        }
    }

    fn cast_hears(&mut self, caster: Handle, event: usize) {
        let Happening { source, cast: about, .. } = self.scratch.happenings[event];
        let Some(cast) = self.cast(caster).running.as_ref().filter(|cast| Some(cast.serial) != about) else { return };
        let (ability, serial) = (&self.catalog().abilities[cast.ability], cast.serial);
        if ability.interrupts.is_empty() && ability.pushes.is_empty() {
            return;
        }
        let frame = Frame { event: Some(event), ..Frame::of_cast(caster, cast) };
        if ability.interrupts.iter().any(|pattern| self.fits(pattern, &frame) && self.allows(pattern, &frame)) {
            self.end_cast(caster, serial, Some(Stop { by: source, ..StopReason::Interrupted.into() }));
            return;
        }
        for (line, push) in ability.pushes.iter().enumerate() {
            let pushable =
                self.running(caster, serial).is_some_and(|cast| !cast.gone_off && cast.pushes[line] < push.at_most);
            if pushable && self.fits(&push.pattern, &frame) && self.allows(&push.pattern, &frame) {
                let by = self.length(&push.by, &frame);
                self.push_back(caster, line, by);
            }
        }
    }

    /// Indexes the rules of an instance that is now held.
    pub(super) fn start_listening(&mut self, holder: Handle, effect: EffectId, serial: Serial) {
        let catalog = self.catalog();
        self.roster.instances += 1;
        self.roster.instances_version += 1;
        let (effects, marks) = (self.effects_mut(holder), marks::of(catalog, effect));
        effects.marks |= marks;
        if let Some(instance) = effects.get_mut(serial) {
            instance.marks = marks;
        }
        for (channel, rule) in watching_rules(catalog, effect) {
            self.roster.watchers[channel].push(Listener { holder, serial, rule });
        }
    }

    /// Takes out those of one that is no longer.
    pub(super) fn stop_listening(&mut self, holder: Handle, effect: EffectId, serial: Serial) {
        let catalog = self.catalog();
        self.roster.instances -= 1;
        self.roster.instances_version += 1;
        let effects = self.effects_mut(holder);
        effects.marks = effects.held.iter().fold(0, |marks, held| marks | held.marks);
        for (channel, _) in watching_rules(catalog, effect) {
            self.roster.watchers[channel].retain(|watcher| watcher.serial != serial);
        }
    }

    /// Indexes a cast that listens for events of others than its caster.
    pub(super) fn start_watching(&mut self, caster: Handle, ability: AbilityId) {
        let ability = &self.catalog().abilities[ability];
        let mut patterns = ability.interrupts.iter().chain(ability.pushes.iter().map(|push| &push.pattern));
        if patterns.any(|pattern| pattern.subject != Subject::Holder) {
            let at = self.roster.watching_casts.partition_point(|&other| other < caster);
            self.roster.watching_casts.insert(at, caster);
        }
    }
}

fn watching_rules(catalog: &Catalog, effect: EffectId) -> impl Iterator<Item = (usize, RuleId)> {
    let rules = catalog.effects[effect].rules.iter().map(|&id| (id, &catalog.rules[id]));
    let watching = rules.filter(|(_, rule)| rule.pattern.subject != Subject::Holder);
    watching.map(|(id, rule)| (channel(rule.pattern.kind, rule.before), id))
}
