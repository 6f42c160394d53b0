//! The figures of an actor's abilities, where they differ from those in the summary.

use ledger_lang::catalog::{Ability, AbilityId, SeenBy};
use ledger_sim::{ActorView, Sim};
use ledger_wire::fact::Layout;
use ledger_wire::{self as wire, Figure};

use super::list::{Appender, FactList};
use crate::summary::constant;
use crate::visibility::{ActorTopic, Topic};

pub(super) fn read(sim: &Sim, actor: &ActorView, facts: &mut FactList, abilities: &mut Vec<AbilityId>) {
    if !sim.catalog().has_varying_figures {
        return;
    }
    let Some(mut facts) = facts.on(sim, Topic::Actor(actor, ActorTopic::Grants)) else { return };
    abilities.clear();
    abilities.extend(actor.grants_with_repeats().chain(actor.known_cards().iter().copied()));
    abilities.sort_unstable();
    abilities.dedup();
    for &ability in &*abilities {
        read_ability(sim, actor, ability, &mut facts);
    }
}

fn read_ability(sim: &Sim, actor: &ActorView, id: AbilityId, facts: &mut Appender) {
    let (catalog, own) = (sim.catalog(), actor.figures(id));
    let ability @ Ability { range, windup, cooldown, .. } = &catalog.abilities[id];
    let mut put = |figure, pool, value: Option<i64>, in_summary| {
        if let Some(value) = value.filter(|_| value != in_summary) {
            facts.put(id.0.into(), wire::OwnFigure { figure, value, pool: wire::PoolId(pool) }.to_fields());
        }
    };
    put(Figure::Rank, 0, Some(own.rank.max(1).into()), Some(1));
    put(Figure::Windup, 0, own.windup, windup.as_ref().and_then(constant));
    put(Figure::Channel, 0, own.channel, ability.timed_channel().and_then(constant));
    put(Figure::Cooldown, 0, own.cooldown, cooldown.as_ref().and_then(|it| constant(&it.length)));
    put(Figure::Range, 0, own.range, range.as_ref().and_then(constant));
    put(Figure::Charges, 0, Some(own.charges.into()), Some(cooldown.as_ref().map_or(0, |it| it.charges.into())));
    for &(pool, sum) in own.costs.iter().filter(|(pool, _)| catalog.pools[*pool].seen_by != SeenBy::None) {
        let mut lines = ability.own_costs().filter(|cost| cost.pool == pool);
        let in_summary = lines.try_fold(0, |sum: i64, cost| Some(sum.saturating_add(constant(&cost.amount)?.max(0))));
        put(Figure::Cost, pool.0, sum, in_summary);
    }
}
