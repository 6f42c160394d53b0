//! Decides what a bot does next. It sees only its replica, and sends only what the replica says would be accepted.

use std::collections::BTreeMap;
use std::time::Duration;

use ledger_wire::*;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::perception::{Combatant, Perception, holds};
use crate::roster::Roster;
use crate::steering::Steering;
use crate::tactics::{Pick, Rule, Tactics};

/// The time between decisions varies around this, so that commands fall evenly across the server's step.
const DECISION_INTERVAL_MS: usize = 100;
/// No bot presses buttons faster than this.
const COMMAND_GAP: Duration = Duration::from_millis(250);
/// A refused ability is not tried for half a second of real time. The wait doubles with each refusal in a row, at most
/// this many times.
const MAX_DOUBLINGS: u32 = 6;
/// At each decision, a bot with no rules releases an open channel with a chance of one in this.
const RELEASE_ODDS: usize = 20;

/// A bot's decision making, with no connection. Give it a replica and its updates, and send what it decides.
pub struct BotAi {
    rng: Pcg32,
    /// Abilities that were refused for reasons that a replica cannot foresee.
    backoffs: BTreeMap<AbilityId, Backoff>,
    /// The ability of the last command, if that was an act.
    tried: Option<AbilityId>,
    /// The server has queued an act, until this tick at the latest. A second queued act would replace it.
    queued_until: Option<Tick>,
    /// The walk by which it is looking for enemies.
    search: Option<Intent>,
    roster: Roster,
}

#[derive(Default)]
struct Backoff {
    refusals: u32,
    until_step: u64,
}

type Ready<'a> = (AbilityId, &'a AbilityInfo);

impl BotAi {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Pcg32::seed_from_u64(seed),
            backoffs: BTreeMap::new(),
            tried: None,
            queued_until: None,
            search: None,
            roster: Roster::default(),
        }
    }

    /// Returns how long to wait before the next decision.
    pub fn pause(&mut self, has_sent: bool) -> Duration {
        let pause = Duration::from_millis((DECISION_INTERVAL_MS / 2 + self.random_below(DECISION_INTERVAL_MS)) as u64);
        if has_sent { COMMAND_GAP + pause / 2 } else { pause }
    }

    /// Learns how the bot's commands turned out.
    pub fn note(&mut self, update: &Update, replica: &Replica) {
        self.roster.note(update, replica.summary());
        match update {
            Update::Verdict { verdict, .. } => {
                let Some(ability) = self.tried.take() else { return };
                match verdict {
                    Verdict::Queued => self.queued_until = Some(replica.tick().saturating_add(replica.summary().queue)),
                    _ => self.learn(ability, verdict.is_accepted(), replica.step()),
                }
            }
            Update::Event { event: Event::Fate { entity, ability, result, .. }, .. }
                if replica.view().me().is_some_and(|me| me.id() == *entity) =>
            {
                self.queued_until = None;
                self.learn(*ability, result.is_ok(), replica.step());
            }
            _ => {}
        }
    }

    pub(crate) fn learn(&mut self, ability: AbilityId, accepted: bool, step: u64) {
        if accepted {
            self.backoffs.remove(&ability);
            return;
        }
        let backoff = self.backoffs.entry(ability).or_default();
        backoff.until_step = step.saturating_add((STEPS_PER_SECOND / 2) << backoff.refusals.min(MAX_DOUBLINGS));
        backoff.refusals += 1;
    }

    /// Returns what to send. Pass the verdict to [`Self::note`] before the next call.
    pub fn decide(&mut self, view: View, tactics: &Tactics<TagId>) -> Option<Intent> {
        let intent = self.choose(view, tactics)?;
        self.tried = if let Intent::Act(order) = &intent { Some(order.ability) } else { None };
        Some(intent)
    }

    fn choose(&mut self, view: View, tactics: &Tactics<TagId>) -> Option<Intent> {
        let is_over = view.fight().is_some_and(|fight| fight.is_over());
        let me = view.me().filter(|me| !me.is_dead() && !is_over)?;
        if let Some(prompt) = me.prompts().next() {
            let span = prompt.high.abs_diff(prompt.low).min(u32::MAX.into()) as usize;
            return Some(Intent::Answer { question: None, value: prompt.low + self.random_below(span + 1) as i64 });
        }
        let perception = Perception::new(view, me, tactics, &mut self.roster);
        let steering = Steering::new(&perception);
        if let Some(intent) = steering.urgent() {
            return Some(intent);
        }
        let search = steering.search();
        if search != self.search {
            self.search.clone_from(&search);
            return search.or(Some(Intent::Halt));
        }
        let mut ready = self.ready(&perception);
        ready.retain(|(_, info)| !info.interrupted_by_moving || steering.may_stand());
        let act = match tactics.rules_for(me, view.summary()) {
            Some(rules) => self.choose_by_rules(&perception, &steering, rules, &ready),
            None => self.choose_at_random(&perception, &steering, ready),
        };
        act.or_else(|| steering.roam([self.fraction(), self.fraction()]))
    }

    /// Returns the abilities that the bot can use now, or soon enough for the server's queue. It may have to halt
    /// first.
    fn ready<'a>(&self, perception: &Perception<'a>) -> Vec<Ready<'a>> {
        let Perception { view, me, .. } = *perception;
        let is_queued = self.queued_until.is_some_and(|until| view.tick() <= until);
        // Part of the queue is left unused, in case the bot's clock runs ahead of the room's.
        let lead = if is_queued { 0 } else { view.summary().queue - view.summary().queue / 8 };
        let soon = view.tick().saturating_add(lead);
        let Some(later) = view.later(lead).me() else { return Vec::new() };
        let is_ending = |cast: Cast| lead > 0 && cast.length.is_some() && cast.total_remaining_at(soon) == 0;
        let is_free = !is_queued && me.cast().is_none_or(is_ending);
        let is_ready = |&(ability, info): &Ready| match later.can_use(ability) {
            // An act during a cast must not start a shared cooldown, which would put off the next cast.
            Ok(()) => is_free || (info.instant && info.shares.is_empty()) || info.off_cast,
            Err(Refusal::Busy | Refusal::Moving) => {
                is_free && later.cooldown(ability) == 0 && can_pay(me, ability, info)
            }
            Err(_) => false,
        };
        let held = me.grants().into_iter().chain(me.pile(PileId::HAND).map(|cards| cards.card));
        let available =
            held.filter(|ability| self.backoffs.get(ability).is_none_or(|it| it.until_step <= view.replica().step()));
        available.filter_map(|ability| Some((ability, view.summary().ability(ability)?))).filter(is_ready).collect()
    }

    fn choose_by_rules(
        &mut self,
        perception: &Perception,
        steering: &Steering,
        rules: &[Rule],
        ready: &[Ready],
    ) -> Option<Intent> {
        let options = rules.iter().flat_map(|rule| {
            ready.iter().filter(|(_, info)| info.tags.contains(&rule.ability)).map(move |&ready| (ready, rule))
        });
        self.first_possible(perception, steering, options)
    }

    /// Tries what is ready in a random order, aimed by what the catalog says that each ability does.
    fn choose_at_random(
        &mut self,
        perception: &Perception,
        steering: &Steering,
        mut ready: Vec<Ready>,
    ) -> Option<Intent> {
        let channel = perception.me.cast().filter(|cast| cast.channelling && cast.length.is_none());
        let channel = channel.and_then(|cast| perception.view.summary().ability(cast.ability));
        if channel.is_some_and(|info| info.releasable) && self.random_below(RELEASE_ODDS) == 0 {
            return Some(Intent::Release);
        }
        for last in (1..ready.len()).rev() {
            ready.swap(last, self.random_below(last + 1));
        }
        let rules: Vec<_> = ready.iter().map(|(_, info)| Rule::from_hints(info)).collect();
        self.first_possible(perception, steering, ready.into_iter().zip(&rules))
    }

    /// Returns the first option that has a target in range, or else a walk toward the first target that is out of
    /// range or sight.
    fn first_possible<'r>(
        &mut self,
        perception: &Perception,
        steering: &Steering,
        options: impl Iterator<Item = (Ready<'r>, &'r Rule)>,
    ) -> Option<Intent> {
        let mut walk = None;
        for ((ability, info), rule) in options {
            if rule.shared && self.random_below(perception.peers().count()) > 0 {
                continue;
            }
            let (mut near, mut far) = (Vec::new(), Vec::new());
            for combatant in rule.targets(perception) {
                match perception.me.can_aim(ability, aim_at(info, combatant.entity)) {
                    Ok(()) if info.needs_sight && !perception.has_in_sight(combatant.entity) => far.push(combatant),
                    Ok(()) => near.push(combatant),
                    Err(Refusal::OutOfRange) => far.push(combatant),
                    Err(_) => {}
                }
            }
            if let Some(target) = self.pick(perception, rule, &near) {
                let must_halt = info.interrupted_by_moving && perception.me.is_moving();
                return Some(if must_halt { Intent::Halt } else { Intent::act(ability, aim_at(info, target)) });
            }
            walk = walk.or_else(|| {
                steering.approach(self.pick(perception, rule, &far)?, perception.me.figures(ability).range)
            });
        }
        walk
    }

    fn pick<'a>(&mut self, perception: &Perception<'a>, rule: &Rule, among: &[Combatant<'a>]) -> Option<Entity<'a>> {
        if among.len() < 2 {
            return among.first().map(|combatant| combatant.entity);
        }
        let preferred = among.iter().filter(|combatant| rule.prefer.is_some_and(|tag| holds(combatant.entity, tag)));
        let nearest = || lowest(among.iter(), |combatant| perception.me.distance_to(combatant.entity.position()));
        lowest(preferred, |combatant| combatant.health).or_else(|| match rule.pick_or_default() {
            Pick::MostHurt => lowest(among.iter(), |combatant| combatant.health),
            Pick::Nearest => nearest(),
            Pick::Random => Some(among[self.random_below(among.len())].entity),
            Pick::Focus => {
                among.iter().map(|combatant| combatant.entity).find(|&it| perception.is_focus(it)).or_else(nearest)
            }
        })
    }

    /// Returns a random number from 0 up to, but not including, `bound`.
    fn random_below(&mut self, bound: usize) -> usize {
        ((u64::from(self.rng.next_u32()) * bound as u64) >> 32) as usize
    }

    fn fraction(&mut self) -> f64 {
        f64::from(self.rng.next_u32()) / f64::from(u32::MAX)
    }
}

fn lowest<'b, 'a: 'b>(
    among: impl Iterator<Item = &'b Combatant<'a>>,
    by: impl Fn(&Combatant) -> f64,
) -> Option<Entity<'a>> {
    among
        .map(|combatant| (by(combatant), combatant.entity))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, entity)| entity)
}

fn can_pay(me: Entity, ability: AbilityId, info: &AbilityInfo) -> bool {
    info.costs
        .iter()
        .all(|cost| me.pool(cost.pool).zip(me.cost(ability, cost.pool)).is_none_or(|(pool, due)| due <= pool.value))
}

fn aim_at(info: &AbilityInfo, target: Entity) -> Aim {
    match info.targeting {
        Targeting::Own => Aim::Nothing,
        Targeting::Point => target.position().into(),
        _ => target.id().into(),
    }
}
