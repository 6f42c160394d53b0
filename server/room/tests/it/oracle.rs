//! Compares a replica's reads with the simulation's, by rules of visibility written apart from the room's.

use ledger_lang::catalog::SeenBy;
use ledger_sim::{ActorView, CooldownKey, SeatId, Sim};
use ledger_wire::{self as wire, Entity, Replica};

struct Viewer<'a> {
    sim: &'a Sim,
    seat: Option<SeatId>,
    actor: Option<ActorView<'a>>,
}

pub fn assert_replica_matches(sim: &Sim, replica: &Replica) {
    let view = replica.at(sim.now());
    let seat = replica.seat().map(|seat| SeatId(seat.0));
    let viewer = Viewer { sim, seat, actor: seat.and_then(|seat| sim.actor(sim.seats()[seat.0 as usize].actor?)) };
    let is_seen = |actor: &ActorView| viewer.actor.is_none_or(|me| me.sees(actor));
    assert!(view.entities().map(|entity| entity.id().0).eq(sim.actors().filter(is_seen).map(|actor| actor.id().0)));
    for (entity, actor) in view.entities().zip(sim.actors().filter(is_seen)) {
        viewer.assert_body(entity, &actor);
        viewer.assert_actions(entity, &actor);
    }
    let seats = view.seats().map(|seat| (seat.entity.map(|id| id.0), view.player(seat.id).map(|player| player.name)));
    assert!(seats.eq(sim.seats().iter().map(|seat| (seat.actor.map(|id| id.0), seat.player.clone()))));
    let is_shown = |id| sim.actor(id).is_none_or(|actor| is_seen(&actor));
    let missiles = sim
        .missiles()
        .iter()
        .filter(|it| is_shown(it.caster) && it.cast.target.actor().into_iter().chain(it.origin).all(is_shown));
    let missiles = missiles.map(|missile| (missile.caster.0, missile.from, missile.lands));
    assert_same(view.missiles().map(|missile| (missile.caster.0, missile.from, missile.lands)), missiles);
    let fight = sim.fight().map(|fight| (fight.attempt, fight.standing.name(), fight.since, fight.started));
    assert_eq!(view.fight().map(|fight| (fight.attempt, fight.standing.name(), fight.since, fight.started)), fight);
}

#[track_caller]
fn assert_same<T: Ord + std::fmt::Debug>(replica: impl Iterator<Item = T>, world: impl Iterator<Item = T>) {
    let (mut replica, mut world): (Vec<_>, Vec<_>) = (replica.collect(), world.collect());
    replica.sort();
    world.sort();
    assert_eq!(replica, world);
}

impl Viewer<'_> {
    fn sees(&self, seen_by: SeenBy, holder: &ActorView) -> bool {
        let owns = self.seat.is_some() && holder.owner() == self.seat;
        match seen_by {
            SeenBy::All => true,
            SeenBy::Allies if holder.side().is_some() => self.actor.is_some_and(|me| me.is_ally_of(holder)),
            SeenBy::Allies | SeenBy::Owner => owns,
            SeenBy::None => false,
        }
    }

    fn assert_body(&self, entity: Entity, actor: &ActorView) {
        let (catalog, now) = (self.sim.catalog(), self.sim.now());
        assert_eq!((entity.is_dead(), entity.is_controlled()), (actor.is_dead(), actor.is_controlled()));
        assert_eq!((entity.position(), entity.motion().facing), (actor.motion().at(now), actor.motion().facing));
        for (id, stat) in catalog.stats.iter() {
            assert_eq!(entity.stat(wire::StatId(id.0)), self.sees(stat.seen_by, actor).then(|| actor.stat(id)));
        }
        for (id, pool) in catalog.pools.iter() {
            let value = actor.pool(id).filter(|_| self.sees(pool.seen_by, actor));
            assert_eq!(entity.pool(wire::PoolId(id.0)).map(|pool| pool.value), value);
        }
        for (id, _) in catalog.links.iter() {
            assert_eq!(entity.link(wire::LinkId(id.0)).map(|other| other.0), actor.link(id).map(|other| other.0));
        }
        for (id, table) in catalog.tables.iter() {
            let rows = actor.rows().iter().filter(|row| row.0.0 == id && self.sees(table.seen_by, actor));
            assert_same(
                entity.rows(wire::TableId(id.0)).map(|row| (row.0.0, row.1)),
                rows.map(|row| (row.0.1.0, row.1)),
            );
        }
        let held = actor.effects().iter().filter(|held| self.sees(catalog.effects[held.effect].seen_by, actor));
        assert_same(
            entity.effects().map(|held| (held.effect.0, held.source.map(|id| id.0), held.stacks, held.ends)),
            held.map(|held| (held.effect.0, held.source.map(|id| id.0), held.stacks, held.ends)),
        );
    }

    fn assert_actions(&self, entity: Entity, actor: &ActorView) {
        let now = self.sim.now();
        assert_eq!(
            entity.cast().map(|cast| (cast.ability.0, cast.elapsed_at(now), cast.total_remaining_at(now))),
            actor.cast().map(|cast| (cast.ability.0, cast.elapsed_at(now), cast.total_remaining_at(now))),
        );
        let foreseen = || self.actor.map_or(&[][..], |me| me.foresees(actor));
        let plans = if self.sees(SeenBy::Allies, actor) { actor.timeline() } else { foreseen() };
        let plans = plans.iter().map(|entry| (entry.order.ability.0, entry.length));
        assert!(entity.plans().map(|plan| (plan.ability.0, plan.length)).eq(plans));
        for (id, pile) in self.sim.catalog().piles.iter() {
            let cards = entity.pile(wire::PileId(id.0)).flat_map(|cards| vec![cards.card.0; cards.count as usize]);
            assert_same(cards, actor.pile(id).iter().map(|card| card.0).filter(|_| self.sees(pile.seen_by, actor)));
        }
        if self.sees(SeenBy::Allies, actor) {
            assert_eq!(entity.spots(), actor.spots());
        }
        let owns = self.sees(SeenBy::Owner, actor);
        assert!(entity.grants().iter().map(|id| id.0).eq(actor.grants().iter().map(|id| id.0).filter(|_| owns)));
        let prompts = actor.prompts().iter().map(|prompt| (prompt.question.0, prompt.high, prompt.due));
        assert!(
            entity.prompts().map(|prompt| (prompt.question.0, prompt.high, prompt.due)).eq(prompts.filter(|_| owns))
        );
        for charges in actor.cooldowns() {
            let key = match charges.key {
                CooldownKey::Ability(id) => wire::CooldownKey::Ability(wire::AbilityId(id.0)),
                CooldownKey::Group(id) => wire::CooldownKey::Group(wire::GroupId(id.0)),
            };
            let spent = charges.spent(now).iter().copied().filter(|_| owns);
            assert!(entity.spent_charges(key).map(|charge| charge.returns).eq(spent));
        }
    }
}
