//! What bytes mean, as JSON that names each field.

use ledger_wire::*;
use serde_json::{Value, json};

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Turns into strings the integers that a double cannot hold.
pub fn widen(value: &mut Value) {
    match value {
        Value::Number(number) if number.as_i128().is_some_and(|whole| whole.abs() >= 1 << 53) => {
            *value = number.to_string().into();
        }
        Value::Array(items) => items.iter_mut().for_each(widen),
        Value::Object(fields) => fields.values_mut().for_each(widen),
        _ => {}
    }
}

/// An object of the named fields of a structure.
macro_rules! fields {
    ($from:ident: $($field:ident)*) => { json!({ $(stringify!($field): $from.$field),* }) };
}

fn with(mut object: Value, name: &str, value: Value) -> Value {
    object[name] = value;
    object
}

fn cause(cause: Cause) -> Value {
    match cause {
        Cause::Ability(ability) => json!({ "ability": ability }),
        Cause::Effect(effect) => json!({ "effect": effect }),
        _ => Value::Null,
    }
}

fn refusal(refused: Refused) -> Value {
    fields!(refused: reason requirement)
}

pub fn event(event: &Event) -> Value {
    macro_rules! named {
        ($kind:literal: $($field:ident)*) => { json!({ "kind": $kind, $(stringify!($field): $field),* }) };
    }
    match event {
        Event::Hit(hit) => {
            let fields = fields!(hit: source target tags triggered hidden raw amount absorbed landed);
            with(with(fields, "cause", cause(hit.cause)), "kind", json!(if hit.heal { "Heal" } else { "Damage" }))
        }
        Event::Applied { effect, holder, source, stacks, fresh } => {
            named!("Applied": effect holder source stacks fresh)
        }
        Event::Removed { effect, holder, why, by } => named!("Removed": effect holder why by),
        Event::Started { ability, caster, aim } => named!("Started": ability caster aim),
        Event::Pushed { ability, caster, by } => named!("Pushed": ability caster by),
        Event::Finished { ability, caster, aim } => named!("Finished": ability caster aim),
        Event::Stopped { ability, caster, reason, by, message } => named!("Stopped": ability caster reason by message),
        Event::Died { entity, by, cause: of } => with(named!("Died": entity by), "cause", cause(*of)),
        Event::Revived { entity, by } => named!("Revived": entity by),
        Event::Made { entity, archetype, owner } => named!("Made": entity archetype owner),
        Event::Despawned { entity } => named!("Despawned": entity),
        Event::Cue { cue, entity, at } => named!("Cue": cue entity at),
        Event::Fate { entity, number, ability, result } => {
            with(named!("Fate": entity number ability), "refusal", json!(result.err().map(refusal)))
        }
        Event::Standing(standing) => named!("Standing": standing),
        other => panic!("{other:?} has no JSON"),
    }
}

pub fn update(update: &Update) -> Value {
    match update {
        Update::Welcomed => json!({ "kind": "Welcomed" }),
        Update::Snapshot => json!({ "kind": "Snapshot" }),
        Update::Event { tick, event: what } => json!({ "kind": "Event", "tick": tick, "event": event(what) }),
        Update::HashChecked { step, matched } => json!({ "kind": "HashChecked", "step": step, "matched": matched }),
        Update::Closed(close) => with(fields!(close: code text), "kind", json!("Closed")),
        Update::Verdict { number, verdict } => {
            let (outcome, refused) = match *verdict {
                Verdict::Done => ("Done", None),
                Verdict::Queued => ("Queued", None),
                Verdict::Refused(refused) => ("Refused", Some(refusal(refused))),
                Verdict::Forgotten => ("Forgotten", None),
                other => panic!("{other:?} has no JSON"),
            };
            json!({ "kind": "Verdict", "number": number, "outcome": outcome, "refusal": refused })
        }
        other => panic!("{other:?} has no JSON"),
    }
}

/// A replica's clock, hash and facts.
pub fn state(replica: &Replica) -> Value {
    let facts = replica.facts().map(|(scope, key, fields)| {
        with(with(fields!(key: kind subject item slot), "scope", json!(scope as u8)), "fields", json!(fields))
    });
    let (hash, facts) = (replica.hash().to_string(), Vec::from_iter(facts));
    json!({ "step": replica.step(), "tick": replica.tick(), "hash": hash, "facts": facts })
}

/// Every kind of fact about the room and its seats, by its fields' names.
pub fn room(view: View) -> Value {
    let seats = view.seats().map(|seat| {
        let player = view.player(seat.id).map(|player| fields!(player: name connected stand_in));
        let meter = view.meter(seat.id);
        let seat = with(fields!(seat: id role archetype side entity), "player", json!(player));
        with(seat, "meter", fields!(meter: damage healing taken deaths))
    });
    let missiles = view.missiles().map(|missile| fields!(missile: ability caster aim from launched lands));
    json!({
        "pace": view.pace(),
        "fight": view.fight().map(|fight| fields!(fight: attempt standing since started)),
        "focus": Vec::from_iter(view.focus().map(Entity::id)),
        "seats": Vec::from_iter(seats),
        "missiles": Vec::from_iter(missiles),
        "entities": Vec::from_iter(view.entities().map(entity)),
    })
}

fn entity(it: Entity) -> Value {
    let (motion, piles) = (it.motion(), [PileId::HAND, PileId::DRAW, PileId::DISCARDS]);
    let cast = it.cast().map(|cast| fields!(cast: ability aim channelling elapsed since clock length then leeway));
    let effects = it.effects().map(|effect| fields!(effect: effect source stacks began applied ends));
    let cards = piles.into_iter().flat_map(|pile| it.pile(pile)).map(|cards| fields!(cards: pile card count));
    json!({
        "id": it.id(),
        "name": it.name(),
        "archetype": it.archetype(),
        "owner": it.owner(),
        "dead": it.is_dead(),
        "controlled": it.is_controlled(),
        "stats": [it.stat(StatId(0))],
        "links": [it.link(LinkId(0))],
        "rows": [Vec::from_iter(it.rows(TableId(0)))],
        "pools": Vec::from_iter(it.pools().map(|pool| fields!(pool: pool value max regen))),
        "effects": Vec::from_iter(effects),
        "grants": it.grants(),
        "cast": cast,
        "plans": Vec::from_iter(it.plans().map(|plan| fields!(plan: ability aim length leeway from_hand))),
        "cards": Vec::from_iter(cards),
        "prompts": Vec::from_iter(it.prompts().map(|prompt| fields!(prompt: question low high due))),
        "motion": fields!(motion: from since velocity until to facing),
    })
}

/// All that time alone changes, of the client's own entity.
pub fn reading(view: View) -> Value {
    let (tick, me) = (view.tick(), view.me().unwrap());
    json!({
        "tick": tick,
        "pool": me.damage_pool().map(|pool| pool.value),
        "cast_elapsed": me.cast().map(|cast| cast.elapsed_at(tick)),
        "cast_left": me.cast().map(|cast| cast.total_remaining_at(tick)),
        "effects_left": Vec::from_iter(me.effects().map(|effect| effect.remaining(tick))),
        "cooldown": me.cooldown(AbilityId(0)),
        "position": me.position(),
        "plan_starts": Vec::from_iter(me.timeline().map(|(start, _)| start)),
        "spots": me.spots(),
    })
}
