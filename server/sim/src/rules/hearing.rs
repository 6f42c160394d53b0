//! Raises events: finds the rules that listen, runs them in order, and then lets casts hear.

use ledger_lang::catalog::*;
use ledger_lang::reason::StopReason;
use smallvec::SmallVec;

use super::casting::Stop;
use super::roster::Listener;
use super::{Frame, Handle, Rules, marks};
use crate::limits::RULE_EFFORT;
use crate::state::{OwnRule, Turn};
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

    #[inline]
    fn is_tagged_for(&self, pattern: &Pattern) -> bool {
        self.tags.contains_all(&pattern.having) && !self.tags.intersects(&pattern.without)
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
    #[inline]
    fn gather_listeners(&mut self, event: usize, before: bool, wanted: impl Fn(&Rule) -> bool) -> usize {
        let catalog = self.catalog();
        let scratch = &mut *self.scratch;
        let (happening, listeners) = (&scratch.happenings[event], &mut scratch.listeners);
        let (start, channel) = (listeners.len(), channel(happening.kind, before));
        let hears = |rule: RuleId| happening.is_named_by(&catalog.rules[rule].pattern) && wanted(&catalog.rules[rule]);
        for party in [Party::By, Party::Of] {
            let Some(holder) = happening.party(party) else { continue };
            let (effects, mark) = (&self.effects[holder.row()], marks::listens(channel, party));
            if effects.marks & mark == 0 {
                continue;
            }
            scratch.effort += effects.held.len();
            for &OwnRule { serial, rule, turn, .. } in effects.own_rules.iter().filter(|own| own.mark == mark) {
                if hears(rule) {
                    listeners.push(Listener { holder, serial, rule, turn });
                }
            }
        }
        listeners.extend(self.roster.watchers[channel].iter().filter(|watcher| hears(watcher.rule)));
        scratch.effort += self.roster.watchers[channel].len() + RULE_EFFORT * (listeners.len() - start);
        listeners[start..].sort_unstable_by_key(|listener| (listener.turn, listener.rule, listener.serial));
        start
    }

    fn run_rule(&mut self, Listener { holder, serial, rule: id, .. }: Listener, event: usize) {
        let (rule, now) = (&self.catalog().rules[id], self.now());
        let effort = self.check_effort();
        self.unless_faulted(effort, rule.span);
        let happening = &self.scratch.happenings[event];
        let is_own = rule.pattern.subject == Subject::Holder;
        let answers_when_dead = || {
            matches!(rule.pattern.kind, EventKind::Died | EventKind::Revived)
                || (rule.before && rule.pattern.party == Party::By && is_own)
        };
        if self.scratch.halted
            || !happening.is_tagged_for(&rule.pattern)
            || (happening.flag == Some(EventFlag::Triggered) && !rule.hears_triggered)
            || !(self.is_alive(holder) || answers_when_dead())
            || self.scratch.running_rules.contains(&(serial, id))
        {
            return;
        }
        let Some(instance) = self.effects(holder).get(serial) else { return };
        let last_ran = || instance.ran.iter().find(|ran| ran.0 == id).map(|ran| ran.1);
        let resting = rule.once_per.as_ref().and_then(|rest| Some((rest, last_ran()?)));
        let frame = Frame { event: Some(event), rule: Some(id), ..Frame::of_effect(holder, rule.effect, serial) };
        // One of the holder's own was gathered by its event's name and subject.
        if !(is_own || self.fits(&rule.pattern, &frame))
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
            Subject::Source => self.own_instance(frame).is_some_and(|instance| instance.source == Some(party.id())),
            Subject::Target => frame.target.actor() == Some(party.id()),
            Subject::Link(link) => self.links(holder).0[link.index()] == Some(party.id()),
            Subject::AnyAlly => self.related(Relation::Allies, holder, party),
            Subject::AnyEnemy => self.related(Relation::Enemies, holder, party),
            Subject::Anyone => true,
        };
        happening.is_named_by(pattern)
            && happening.party(pattern.party).is_some_and(concerns)
            && happening.is_tagged_for(pattern)
    }

    /// Whether the pattern's `when` holds.
    fn allows(&mut self, pattern: &Pattern, frame: &Frame) -> bool {
        pattern.when.as_ref().is_none_or(|when| self.test(when, frame) == Some(true))
    }

    #[inline]
    fn casts_hear(&mut self, event: usize) {
        let happening = &self.scratch.happenings[event];
        let listens = |ability: &Ability| !ability.interrupts.is_empty() || !ability.pushes.is_empty();
        let may_hear = |who: Option<Handle>| {
            let cast = who.and_then(|who| self.cast(who).running.as_deref());
            cast.is_some_and(|cast| listens(&self.catalog().abilities[cast.ability]))
        };
        if may_hear(happening.source) || may_hear(happening.target) || !self.roster.watching_casts.is_empty() {
            self.each_cast_hears(event);
        }
    }

    #[inline(never)]
    fn each_cast_hears(&mut self, event: usize) {
        let happening = &self.scratch.happenings[event];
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
        let Some(cast) = self.cast(caster).running.as_deref().filter(|cast| Some(cast.serial) != about) else { return };
        let (ability, serial) = (&self.catalog().abilities[cast.ability], cast.serial);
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
        let (effects, marks) = (&mut self.effects[holder.row()], marks::of(catalog, effect));
        effects.marks |= marks;
        effects.immune.insert_all(&catalog.effects[effect].immune);
        if let Some(instance) = effects.get_mut(serial) {
            instance.marks = marks;
        }
        for &id in &catalog.effects[effect].rules {
            let rule = &catalog.rules[id];
            let (channel, turn) = (channel(rule.pattern.kind, rule.before), Turn::of(rule));
            if rule.pattern.subject == Subject::Holder {
                let mark = marks::listens(channel, rule.pattern.party);
                effects.own_rules.push(OwnRule { mark, serial, rule: id, turn });
            } else {
                self.roster.watchers[channel].push(Listener { holder, serial, rule: id, turn });
            }
        }
    }

    /// Takes out those of one that is no longer.
    pub(super) fn stop_listening(&mut self, holder: Handle, effect: EffectId, serial: Serial) {
        let catalog = self.catalog();
        self.roster.instances -= 1;
        self.roster.instances_version += 1;
        let effects = self.effects_mut(holder);
        effects.marks = effects.held.iter().fold(0, |marks, held| marks | held.marks);
        if !catalog.effects[effect].rules.is_empty() {
            effects.own_rules.retain(|own| own.serial != serial);
        }
        if !catalog.effects[effect].immune.is_empty() {
            effects.immune = effects.held.iter().flat_map(|held| catalog.effects[held.effect].immune.iter()).collect();
        }
        for channel in watched_channels(catalog, effect) {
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

fn watched_channels(catalog: &Catalog, effect: EffectId) -> impl Iterator<Item = usize> {
    let rules = catalog.effects[effect].rules.iter().map(|&id| &catalog.rules[id]);
    rules.filter(|rule| rule.pattern.subject != Subject::Holder).map(|rule| channel(rule.pattern.kind, rule.before))
}
