//! The kinds of `expect`. Each says what it found, and what it wanted.

use ledger_lang::catalog::{AbilityId, Ent, Num};
use ledger_lang::reason::{Refusal, Standing, StopReason};
use ledger_lang::script::Expectation;
use ledger_sim::{ActorId, ActorView, Micros, Verdict};

use crate::runner::{Runner, StepError};
use ledger_log::printer::{list, reason};

type StepResult = Result<(), StepError>;

fn require(is_met: bool, found: &str, wanted: &str) -> StepResult {
    if is_met {
        Ok(())
    } else {
        Err(StepError::Failed(vec![format!("found:    {found}"), format!("expected: {wanted}")]))
    }
}

/// Compares two descriptions. Use it only where equal values always have equal descriptions.
fn require_same(found: &str, wanted: &str) -> StepResult {
    require(found == wanted, found, wanted)
}

impl Runner<'_> {
    pub(crate) fn expect(&mut self, expectation: &Expectation) -> StepResult {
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
                let name = |&cue| format!("cue {}", self.printer.catalog.cues[cue].name);
                let found = list(self.history.cues.iter().map(name), "no cue");
                let no = if *wanted { "" } else { "no " };
                require(self.history.cues.contains(cue) == *wanted, &found, &format!("{no}{}", name(cue)))
            }
            Expectation::Encounter(standing, winner) => {
                let Some(fight) = self.sim.fight() else { return require(false, "no encounter", "an encounter") };
                let words = |standing: Standing, winner: Option<u32>| {
                    let side = winner.and_then(|side| self.printer.catalog.encounters[fight.encounter].side_name(side));
                    standing.name().to_lowercase() + &side.map(|side| format!(" by {side}")).unwrap_or_default()
                };
                let is_met = fight.standing == *standing && (winner.is_none() || fight.winner == *winner);
                require(is_met, &words(fight.standing, fight.winner), &words(*standing, *winner))
            }
            Expectation::TimeHeld(held) => {
                let words = |held| if held { "time held" } else { "time running" };
                require_same(words(self.sim.pace() == 0), words(*held))
            }
        }
    }

    fn view(&self, actor: ActorId) -> Result<ActorView<'_>, StepError> {
        self.sim.actor(actor).ok_or_else(|| format!("{} has been despawned", self.printer.actor(actor)).into())
    }

    fn verdict_found(&self) -> String {
        self.verdict.map_or_else(|| "no command yet".into(), |verdict| self.printer.verdict(verdict))
    }

    fn expect_refused(&self, why: Refusal, message: Option<&str>) -> StepResult {
        let is_met = matches!(self.verdict, Some(Verdict::Refused(refused))
            if refused.reason == why && (message.is_none() || refused.message(self.printer.catalog) == message));
        require(is_met, &self.verdict_found(), &format!("refused {}", reason(why.name(), message)))
    }

    fn cast_words(&self, ability: AbilityId, elapsed: Option<Micros>, remaining: Option<Micros>) -> String {
        let part = |word, time: Option<Micros>| time.map(|time| format!(" {word} {}", self.printer.duration(time)));
        let times: String = part("elapsed", elapsed).into_iter().chain(part("remaining", remaining)).collect();
        format!("active {}{times}", self.printer.ability(ability))
    }

    fn cast_found(&self, view: ActorView) -> String {
        let Some(cast) = view.cast() else { return "idle".into() };
        self.cast_words(cast.ability, Some(cast.elapsed_at(self.sim.now())), Some(cast.remaining_at(self.sim.now())))
    }

    fn expect_active(
        &mut self,
        who: &Ent,
        ability: AbilityId,
        elapsed: Option<&Num>,
        remaining: Option<&Num>,
    ) -> StepResult {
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

    fn expect_ended(
        &mut self,
        who: &Ent,
        ability: AbilityId,
        why: Option<StopReason>,
        message: Option<&str>,
    ) -> StepResult {
        let actor = self.actor(who)?;
        let wanted = self.printer.ending(ability, why, message);
        let Some(last) = self.view(actor)?.last_cast() else { return require(false, "no cast has ended", &wanted) };
        let said = last.message.as_deref();
        let is_met = last.ability == ability && last.stopped == why && (message.is_none() || said == message);
        require(is_met, &self.printer.ending(last.ability, last.stopped, said), &wanted)
    }

    fn expect_timeline(&mut self, who: &Ent, entries: &[(AbilityId, Num)]) -> StepResult {
        let actor = self.actor(who)?;
        let wanted = entries.iter().map(|(ability, length)| Ok((*ability, self.ticks(length)?)));
        let wanted = wanted.collect::<Result<Vec<_>, StepError>>()?;
        let view = self.view(actor)?;
        let running = view.cast().map(|cast| (cast.ability, cast.total_remaining_at(self.sim.now())));
        let found = running.into_iter().chain(view.timeline().iter().map(|entry| (entry.order.ability, entry.length)));
        let words = |(ability, length)| format!("{} {}", self.printer.ability(ability), self.printer.duration(length));
        require_same(&list(found.map(words), "empty"), &list(wanted.into_iter().map(words), "empty"))
    }

    fn expect_spots(&mut self, who: &Ent, spots: &[Num]) -> StepResult {
        let actor = self.actor(who)?;
        let wanted = spots.iter().map(|spot| self.ticks(spot)).collect::<Result<Vec<_>, _>>()?;
        let words = |spots: Vec<Micros>| list(spots.into_iter().map(|spot| self.printer.duration(spot)), "no spots");
        require_same(&words(self.view(actor)?.spots()), &words(wanted))
    }

    fn expect_sees(&mut self, viewer: &Ent, other: &Ent, abilities: &[AbilityId]) -> StepResult {
        let (viewer, other) = (self.actor(viewer)?, self.actor(other)?);
        let (viewer, other) = (self.view(viewer)?, self.view(other)?);
        let planned = viewer.foresees(&other).iter().map(|entry| entry.order.ability);
        let found = other.cast().map(|cast| cast.ability).into_iter().chain(planned);
        let name = |ability| self.printer.ability(ability).to_owned();
        require_same(&list(found.map(name), "nothing"), &list(abilities.iter().copied().map(name), "nothing"))
    }

    fn expect_dropped(&mut self, who: &Ent, ability: AbilityId, why: Refusal) -> StepResult {
        let actor = self.actor(who)?;
        let words = |ability, why: Refusal| format!("dropped {} {}", self.printer.ability(ability), why.name());
        let found = self.history.dropped.get(&actor).map(|(ability, refused)| words(*ability, refused.reason));
        require_same(found.as_deref().unwrap_or("nothing dropped"), &words(ability, why))
    }
}
