//! The kinds of `expect`. Each says what it found, and what it wanted.

use ledger_lang::catalog::{AbilityId, Ent, Num};
use ledger_lang::reason::{Refusal, StopReason};
use ledger_lang::script::Expectation;
use ledger_sim::{ActorId, ActorView, Micros, Verdict};

use crate::stage::{Stage, Trouble};
use crate::wording::{list, reason};

type Met = Result<(), Trouble>;

fn require(is_met: bool, found: &str, wanted: &str) -> Met {
    if is_met { Ok(()) } else { Err(Trouble::Wrong(vec![format!("found:    {found}"), format!("expected: {wanted}")])) }
}

/// Compares two descriptions. Use it only where equal values always have equal descriptions.
fn require_same(found: &str, wanted: &str) -> Met {
    require(found == wanted, found, wanted)
}

impl Stage<'_> {
    pub(crate) fn expect(&mut self, expectation: &Expectation) -> Met {
        match expectation {
            Expectation::True(condition) => self.expect_true(condition),
            Expectation::Done => require_same(&self.verdict_found(), "done"),
            Expectation::Queued => require_same(&self.verdict_found(), "queued"),
            Expectation::Refused(why, message) => self.expect_refused(*why, message.as_deref()),
            Expectation::Fault => require(!self.history.faults.is_empty(), "no fault", "a fault"),
            Expectation::Active { who, ability, elapsed, remaining } => {
                self.expect_active(who, *ability, elapsed.as_ref(), remaining.as_ref())
            }
            Expectation::Idle(who) => {
                let actor = self.actor(who)?;
                require_same(&self.cast_found(self.view(actor)?), "idle")
            }
            Expectation::Finished(who, ability) => self.expect_ended(who, *ability, None, None),
            Expectation::Stopped(who, ability, why, message) => {
                self.expect_ended(who, *ability, Some(*why), message.as_deref())
            }
            Expectation::Timeline(who, entries) => self.expect_timeline(who, entries),
            Expectation::Spots(who, spots) => self.expect_spots(who, spots),
            Expectation::Sees { viewer, other, abilities } => self.expect_sees(viewer, other, abilities),
            Expectation::Dropped(who, ability, why) => self.expect_dropped(who, *ability, *why),
            Expectation::Cue(cue, wanted) => {
                let name = |&cue| format!("cue {}", self.wording.catalog.cues[cue].name);
                let found = list(self.history.cues.iter().map(name), "no cue");
                let no = if *wanted { "" } else { "no " };
                require(self.history.cues.contains(cue) == *wanted, &found, &format!("{no}{}", name(cue)))
            }
            Expectation::Encounter(standing) => {
                let found = self.sim.fight().map_or("no encounter", |fight| fight.standing.name());
                require_same(&found.to_lowercase(), &standing.name().to_lowercase())
            }
            Expectation::TimeHeld(held) => {
                let words = |held| if held { "time held" } else { "time running" };
                require_same(words(self.sim.pace() == 0), words(*held))
            }
        }
    }

    fn view(&self, actor: ActorId) -> Result<ActorView<'_>, Trouble> {
        self.sim.actor(actor).ok_or_else(|| format!("{} has been despawned", self.wording.actor(actor)).into())
    }

    fn verdict_found(&self) -> String {
        self.verdict.map_or_else(|| "no command yet".into(), |verdict| self.wording.verdict(verdict))
    }

    fn expect_refused(&self, why: Refusal, message: Option<&str>) -> Met {
        let is_met = matches!(self.verdict, Some(Verdict::Refused(refused))
            if refused.reason == why && (message.is_none() || refused.message(self.wording.catalog) == message));
        require(is_met, &self.verdict_found(), &format!("refused {}", reason(why.name(), message)))
    }

    fn cast_words(&self, ability: AbilityId, elapsed: Option<Micros>, remaining: Option<Micros>) -> String {
        let part = |word, time: Option<Micros>| time.map(|time| format!(" {word} {}", self.wording.duration(time)));
        let times: String = part("elapsed", elapsed).into_iter().chain(part("remaining", remaining)).collect();
        format!("active {}{times}", self.wording.ability(ability))
    }

    fn cast_found(&self, view: ActorView) -> String {
        let Some(cast) = view.cast() else { return "idle".into() };
        self.cast_words(cast.ability, Some(cast.elapsed_at(self.sim.now())), Some(cast.remaining_at(self.sim.now())))
    }

    fn expect_active(&mut self, who: &Ent, ability: AbilityId, elapsed: Option<&Num>, remaining: Option<&Num>) -> Met {
        let actor = self.actor(who)?;
        let elapsed = elapsed.map(|time| self.ticks(time)).transpose()?;
        let remaining = remaining.map(|time| self.ticks(time)).transpose()?;
        let (view, now) = (self.view(actor)?, self.sim.now());
        let is_met = view.cast().is_some_and(|cast| {
            cast.ability == ability
                && elapsed.is_none_or(|time| time == cast.elapsed_at(now))
                && remaining.is_none_or(|time| time == cast.remaining_at(now))
        });
        require(is_met, &self.cast_found(view), &self.cast_words(ability, elapsed, remaining))
    }

    fn expect_ended(&mut self, who: &Ent, ability: AbilityId, why: Option<StopReason>, message: Option<&str>) -> Met {
        let actor = self.actor(who)?;
        let wanted = self.wording.ending(ability, why, message);
        let Some(last) = self.view(actor)?.last_cast() else { return require(false, "no cast has ended", &wanted) };
        let said = last.message.as_deref();
        let is_met = last.ability == ability && last.stopped == why && (message.is_none() || said == message);
        require(is_met, &self.wording.ending(last.ability, last.stopped, said), &wanted)
    }

    fn expect_timeline(&mut self, who: &Ent, entries: &[(AbilityId, Num)]) -> Met {
        let actor = self.actor(who)?;
        let wanted = entries.iter().map(|(ability, length)| Ok((*ability, self.ticks(length)?)));
        let wanted = wanted.collect::<Result<Vec<_>, Trouble>>()?;
        let view = self.view(actor)?;
        let running = view.cast().map(|cast| (cast.ability, cast.total_remaining_at(self.sim.now())));
        let found = running.into_iter().chain(view.timeline().iter().map(|entry| (entry.order.ability, entry.length)));
        let words = |(ability, length)| format!("{} {}", self.wording.ability(ability), self.wording.duration(length));
        require_same(&list(found.map(words), "empty"), &list(wanted.into_iter().map(words), "empty"))
    }

    fn expect_spots(&mut self, who: &Ent, spots: &[Num]) -> Met {
        let actor = self.actor(who)?;
        let wanted = spots.iter().map(|spot| self.ticks(spot)).collect::<Result<Vec<_>, _>>()?;
        let words = |spots: Vec<Micros>| list(spots.into_iter().map(|spot| self.wording.duration(spot)), "no spots");
        require_same(&words(self.view(actor)?.spots()), &words(wanted))
    }

    fn expect_sees(&mut self, viewer: &Ent, other: &Ent, abilities: &[AbilityId]) -> Met {
        let (viewer, other) = (self.actor(viewer)?, self.actor(other)?);
        let (viewer, other) = (self.view(viewer)?, self.view(other)?);
        let planned = viewer.foresees(&other).iter().map(|entry| entry.order.ability);
        let found = other.cast().map(|cast| cast.ability).into_iter().chain(planned);
        let name = |ability| self.wording.ability(ability).to_owned();
        require_same(&list(found.map(name), "nothing"), &list(abilities.iter().copied().map(name), "nothing"))
    }

    fn expect_dropped(&mut self, who: &Ent, ability: AbilityId, why: Refusal) -> Met {
        let actor = self.actor(who)?;
        let words = |ability, why: Refusal| format!("dropped {} {}", self.wording.ability(ability), why.name());
        let found = self.history.dropped.get(&actor).map(|(ability, refused)| words(*ability, refused.reason));
        require_same(found.as_deref().unwrap_or("nothing dropped"), &words(ability, why))
    }
}
