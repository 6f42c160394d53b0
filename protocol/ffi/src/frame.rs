//! Lays a view of the room out for C.

use ledger_client::wire::*;

use crate::arena::{Arena, aim, entity, flat, id, point};
use crate::types::*;

/// Fills in the room, and leaves the frame's other fields as they are.
pub(crate) fn lay_out(arena: &Arena, view: View, frame: &mut LedgerFrame) {
    let (summary, me) = (view.summary(), view.me());
    let until = |tick: Tick| summary.seconds(moment(tick.saturating_sub(view.tick())));
    (frame.time, frame.pace) = (summary.seconds(moment(view.tick())), from_micros(view.pace()));
    frame.fight = view.fight().map_or(LedgerFight { winner: -1, ..LedgerFight::default() }, |fight| LedgerFight {
        attempt: fight.attempt,
        standing: fight.standing.code(),
        winner: id(fight.winner),
        seconds: fight.started.map_or(0.0, |tick| summary.seconds(moment(view.tick().saturating_sub(tick)))),
        looting: fight.looting_until.map_or(0.0, until),
    });

    let focus = Vec::from_iter(view.focus().map(Entity::id));
    let bodies = Vec::from_iter(view.entities().filter(|it| it.archetype().is_some()));
    (frame.entities, frame.entity_count) = arena.list(bodies.iter().map(|&it| body(arena, view, it, me, &focus)));
    if let Some(at) = me.and_then(|me| bodies.iter().position(|it| it.id() == me.id())) {
        frame.me = frame.entities.wrapping_add(at);
    }
    if let Some(me) = me {
        let hand = me.pile(PileId::HAND).map(|cards| cards.card).filter(|&card| !me.is_granted(card));
        let abilities = me.grants().into_iter().chain(hand);
        (frame.slots, frame.slot_count) = arena.list(abilities.map(|ability| slot(arena, summary, me, ability)));
        (frame.prompts, frame.prompt_count) = arena.list(me.prompts().map(|Prompt { question, low, high, due }| {
            LedgerPrompt { question: question.0 as i32, low, high, remaining: until(due) }
        }));
        let spots = if summary.plans { me.spots() } else { Vec::new() };
        (frame.spots, frame.spot_count) = arena.list(spots.into_iter().map(|spot| summary.seconds(spot)));
    }
    (frame.missiles, frame.missile_count) = arena.list(view.missiles().map(|missile| LedgerMissile {
        ability: missile.ability.0 as i32,
        caster: missile.caster.0,
        aim: aim(missile.aim),
        position: point(view.missile_position(&missile)),
    }));
    (frame.seats, frame.seat_count) = arena.list(view.seats().map(|it| seat(arena, view, it)));
    let doors = 0..summary.map.as_ref().map_or(0, |map| map.doors.len());
    (frame.open_doors, frame.door_count) = arena.list(doors.map(|door| view.is_open(door)));
}

fn body(arena: &Arena, view: View, it: Entity, me: Option<Entity>, focus: &[EntityId]) -> LedgerEntity {
    let (summary, now) = (view.summary(), view.tick());
    let timed = |time: Option<Micros>| time.map_or(f64::INFINITY, |time| summary.seconds(time));
    let (pools, pool_count) = arena.list(it.pools().map(|pool| {
        let [value, max, regen] = [pool.value, pool.max, pool.regen].map(from_micros);
        LedgerPool { pool: pool.pool.0 as i32, value, max, regen }
    }));
    let stat = |id: u32| Some(LedgerAmount { id: id as i32, value: from_micros(it.stat(StatId(id))?) });
    let (stats, stat_count) = arena.list((0..summary.stats.len() as u32).filter_map(stat));
    let row = |id: u32, other: EntityId, value| LedgerRow { id: id as i32, entity: other.0, value: from_micros(value) };
    let link = |id: u32| Some(row(id, it.link(LinkId(id))?, 0));
    let (links, link_count) = arena.list((0..summary.links.len() as u32).filter_map(link));
    let rows_of = |id: u32| it.rows(TableId(id)).map(move |(other, value)| row(id, other, value));
    let (rows, row_count) = arena.list((0..summary.tables.len() as u32).flat_map(rows_of));
    let (effects, effect_count) = arena.list(it.effects().map(|held| LedgerEffect {
        effect: held.effect.0 as i32,
        stacks: held.stacks,
        source: entity(held.source),
        remaining: timed(held.remaining(now)),
        length: timed(held.remaining(held.applied)),
    }));
    let (plans, plan_count) = arena.list(it.timeline().map(|(start, plan)| LedgerPlan {
        ability: plan.ability.0 as i32,
        aim: aim(plan.aim),
        start: summary.seconds(start),
        length: summary.seconds(plan.length),
    }));
    let piles = (0..summary.piles.len() as u32).flat_map(|pile| it.pile(PileId(pile)));
    let (cards, card_count) = arena.list(piles.map(|Cards { pile, card, count }| LedgerCards {
        pile: pile.0 as i32,
        ability: card.0 as i32,
        count,
    }));
    LedgerEntity {
        id: it.id().0,
        name: arena.text(&it.name()),
        archetype: id(it.archetype().map(|archetype| archetype.0)),
        owner: id(it.owner().map(|seat| seat.0)),
        dead: it.is_dead(),
        moving: it.is_moving(),
        is_ally: me.is_some_and(|me| me.is_ally_of(it)),
        is_enemy: me.is_some_and(|me| me.is_enemy_of(it)),
        side: entity(it.side()),
        focus: id(focus.iter().position(|&focus| focus == it.id()).map(|rank| rank as u32)),
        position: point(it.position()),
        facing: flat(it.motion().facing),
        radius: from_micros(it.radius()),
        cast: it.cast().map_or(LedgerCast { ability: -1, ..LedgerCast::default() }, |cast| LedgerCast {
            ability: cast.ability.0 as i32,
            channelling: cast.channelling,
            aim: aim(cast.aim),
            elapsed: summary.seconds(cast.elapsed_at(now)),
            length: timed(cast.length),
        }),
        pools,
        pool_count,
        stats,
        stat_count,
        links,
        link_count,
        rows,
        row_count,
        effects,
        effect_count,
        plans,
        plan_count,
        cards,
        card_count,
    }
}

fn slot(arena: &Arena, summary: &Summary, me: Entity, ability: AbilityId) -> LedgerSlot {
    let Figures { rank, charges, range, windup, channel, cooldown, .. } = me.figures(ability);
    let [windup, channel, cooldown] =
        [windup, channel, cooldown].map(|it| it.map_or(f64::NAN, |it| summary.seconds(it)));
    let cost = |pool: u32| LedgerAmount {
        id: pool as i32,
        value: me.cost(ability, PoolId(pool)).map_or(f64::NAN, from_micros),
    };
    let (costs, cost_count) = arena.list((0..summary.pools.len() as u32).map(cost).filter(|cost| cost.value != 0.0));
    LedgerSlot {
        ability: ability.0 as i32,
        refusal: me.can_use(ability).err().map_or(0, Refusal::code),
        rank,
        charges: charges.max(1).saturating_sub(me.spent_charges(CooldownKey::Ability(ability)).count() as u32),
        max_charges: charges.max(1),
        ready_in: summary.seconds(moment(me.cooldown(ability))),
        range: range.map_or(f64::NAN, from_micros),
        cooldown,
        windup,
        channel,
        costs,
        cost_count,
    }
}

fn seat(arena: &Arena, view: View, seat: Seat) -> LedgerSeat {
    let (player, meter) = (view.player(seat.id), view.meter(seat.id));
    let [damage, healing, taken] = [meter.damage, meter.healing, meter.taken].map(from_micros);
    LedgerSeat {
        player: arena.optional_text(player.as_ref().map(|player| &player.name[..])),
        connected: player.is_some_and(|player| player.connected),
        id: seat.id.0 as i32,
        role: id(seat.role.map(|role| role.0)),
        side: seat.side,
        entity: entity(seat.entity),
        damage,
        healing,
        taken,
        deaths: meter.deaths,
    }
}
