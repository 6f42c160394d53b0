//! Visits every statement to find which events can happen. When in doubt, it assumes that one can.

use std::collections::{HashMap, HashSet};

use crate::catalog::*;
use crate::script::{Play, StepKind};
use crate::walk::walk_with;

#[derive(Default)]
pub(super) struct Reachability {
    /// Each event that can be raised, with and without its name and each of its tags.
    events: HashSet<(EventKind, Option<EventName>, Option<TagId>)>,
    /// The tags that `before` rules add to hits.
    added_tags: HashSet<(EventKind, TagId)>,
    /// The carried tags of whatever applies an effect. Any effect's hits may inherit them.
    inherited_tags: HashSet<TagId>,
    appliers: HashSet<EventName>,
    /// The tags of any hit, and the carried tags of anything.
    pub hit_tags: HashSet<TagId>,
    /// For each effect that the catalog applies, whether it is always applied to an enemy.
    only_on_enemies: HashMap<EffectId, bool>,
    /// The archetypes that list each effect in a `has` line.
    pub holders: HashMap<EffectId, Vec<ArchetypeId>>,
    pub held_pools: HashSet<PoolId>,
    usable: HashSet<AbilityId>,
    /// Some `card` statement computes the ability that it adds, so any ability may be usable.
    any_card: bool,
    /// Some statement computes an effect or a tag, so any that is a value may be applied or given.
    any_effect: bool,
    any_tag: bool,
}

/// The context of a statement.
#[derive(Clone, Copy, Default)]
struct Context<'c> {
    /// The ability or effect, with its carried tags.
    owner: Option<(EventName, &'c TagSet)>,
    aims_at_enemy: bool,
    pattern: Option<&'c Pattern>,
    /// The variable of the innermost loop over enemies.
    enemy: Option<Slot>,
    in_play: bool,
}

impl Reachability {
    pub fn of<'p>(catalog: &Catalog, plays: impl Iterator<Item = &'p Play>) -> Self {
        let mut reachability = Self::default();
        catalog.effects.iter().for_each(|(id, effect)| reachability.effect(catalog, id, effect));
        catalog.abilities.iter().for_each(|(id, ability)| reachability.ability(id, ability));
        catalog.archetypes.iter().for_each(|(id, archetype)| reachability.archetype(id, archetype));
        for encounter in catalog.encounters.values() {
            reachability.blocks(
                encounter.on_start.iter().chain(&encounter.on_win).chain(&encounter.on_loss).chain(&encounter.on_draw),
                Context::default(),
            );
        }
        for step in plays.flat_map(|play| &play.steps) {
            if let StepKind::Run(statement) = &step.kind {
                reachability.block(std::slice::from_ref(statement), Context { in_play: true, ..Context::default() });
            }
        }
        reachability.add_computed(catalog);
        reachability.raise_lifecycles(catalog);
        reachability
    }

    pub fn can_raise(&self, kind: EventKind, name: Option<EventName>, tag: Option<TagId>) -> bool {
        if let Some(EventName::Either(ability, effect)) = name {
            let names = [EventName::Ability(ability), EventName::Effect(effect)];
            return names.into_iter().any(|name| self.can_raise(kind, Some(name), tag));
        }
        let may_inherit =
            matches!(kind, EventKind::Damage | EventKind::Heal) && !matches!(name, Some(EventName::Ability(_)));
        let is_added =
            |tag| self.added_tags.contains(&(kind, tag)) || may_inherit && self.inherited_tags.contains(&tag);
        self.events.contains(&(kind, name, tag.filter(|&tag| !is_added(tag))))
    }

    pub fn is_debuff(&self, effect: EffectId) -> bool {
        self.only_on_enemies.get(&effect) == Some(&true) && !self.holders.contains_key(&effect)
    }

    pub fn is_applied(&self, effect: EffectId) -> bool {
        self.can_raise(EventKind::Applied, Some(EventName::Effect(effect)), None)
    }

    fn effect(&mut self, catalog: &Catalog, id: EffectId, effect: &Effect) {
        let context = Context { owner: Some((EventName::Effect(id), &effect.carried)), ..Context::default() };
        self.usable.extend(&effect.grants);
        self.hit_tags.extend(effect.carried.iter());
        self.blocks(effect.on_apply.iter().chain(&effect.on_expire).chain(&effect.on_remove), context);
        self.blocks(periodic_and_reply_blocks(&effect.beats, &effect.questions), context);
        self.blocks(periodic_and_reply_blocks(&effect.thinks, &[]), context);
        for Aura { effect, selector, .. } in effect.auras.iter().map(|aura| &aura.value) {
            self.apply(Some(*effect), &Who::Selected(selector.clone()), context);
        }
        for rule in effect.rules.iter().map(|&rule| &catalog.rules[rule]) {
            self.blocks([&rule.body], Context { pattern: Some(&rule.pattern), ..context });
        }
    }

    fn ability(&mut self, id: AbilityId, ability: &Ability) {
        let owner = Some((EventName::Ability(id), &ability.carried));
        let context = Context { owner, aims_at_enemy: ability.target == Targeting::Enemy, ..Context::default() };
        self.hit_tags.extend(ability.carried.iter());
        self.blocks(ability.main_blocks().chain(&ability.on_stop), context);
        self.blocks(periodic_and_reply_blocks(&[], &ability.questions), context);
    }

    fn archetype(&mut self, id: ArchetypeId, archetype: &Archetype) {
        archetype.has.iter().for_each(|&effect| self.holders.entry(effect).or_default().push(id));
        self.held_pools.extend(archetype.pools.iter().map(|(pool, _)| pool));
        self.usable.extend(archetype.grants.iter().chain(archetype.cards.iter().map(|(_, card)| card)));
        self.blocks(periodic_and_reply_blocks(&archetype.thinks, &[]), Context::default());
    }

    fn add_computed(&mut self, catalog: &Catalog) {
        for symbol in catalog.symbols.values() {
            if let Some(effect) = symbol.effect.filter(|_| self.any_effect) {
                self.raise(EventKind::Applied, Some(EventName::Effect(effect)), &TagSet::default());
                self.only_on_enemies.insert(effect, false);
            }
            if let Some(tag) = symbol.tag.filter(|_| self.any_tag) {
                self.added_tags.extend([(EventKind::Damage, tag), (EventKind::Heal, tag)]);
                self.hit_tags.insert(tag);
            }
        }
    }

    /// Adds the events of effects and abilities, once it is known which of them anyone has.
    fn raise_lifecycles(&mut self, catalog: &Catalog) {
        for (id, effect) in catalog.effects.iter() {
            let name = Some(EventName::Effect(id));
            if self.is_applied(id) {
                self.raise(EventKind::Applied, name, &effect.tags);
            }
            if self.is_applied(id) || self.holders.contains_key(&id) {
                self.raise(EventKind::Removed, name, &effect.tags);
            }
        }
        for (id, ability) in catalog.abilities.iter() {
            if self.any_card || self.usable.contains(&id) {
                for kind in [EventKind::Started, EventKind::Finished, EventKind::Stopped, EventKind::Struck] {
                    self.raise(kind, Some(EventName::Ability(id)), &ability.tags);
                }
            }
        }
    }

    fn raise(&mut self, kind: EventKind, name: Option<EventName>, tags: &TagSet) {
        for tag in tags.iter().map(Some).chain([None]) {
            self.events.extend([(kind, name, tag), (kind, None, tag)]);
        }
    }

    fn blocks<'b>(&mut self, blocks: impl IntoIterator<Item = &'b Block>, context: Context) {
        blocks.into_iter().for_each(|block| self.block(block, context));
    }

    fn block(&mut self, block: &[Statement], context: Context) {
        walk_with(block, context, &mut |statement, context| self.statement(statement, context));
    }

    /// Records what one statement can cause, and returns the context of the statements nested in it.
    fn statement<'c>(&mut self, statement: &Statement, mut context: Context<'c>) -> Context<'c> {
        match &statement.action {
            Action::For(slot, selector, _) => {
                context.enemy = picks_enemies(selector).then_some(*slot).or(context.enemy)
            }
            Action::Adjust(Adjustment::Tag(Ref::Computed(_))) => self.any_tag = true,
            Action::Adjust(Adjustment::Tag(Ref::Fixed(tag))) => {
                self.added_tags.extend(context.pattern.map(|pattern| (pattern.kind, *tag)));
                self.hit_tags.insert(*tag);
            }
            Action::Launch(launch) => self.usable.extend([launch.ability]),
            Action::To(who, targeted_action) => self.targeted_action(who, targeted_action, context),
            Action::Adjust(
                Adjustment::Scale(_)
                | Adjustment::Add(_)
                | Adjustment::Set(_)
                | Adjustment::Absorb(_)
                | Adjustment::Cancel,
            )
            | Action::Let(..)
            | Action::If(..)
            | Action::ForKeys(..)
            | Action::Repeat(..)
            | Action::Call(_)
            | Action::Return
            | Action::RemoveSelf
            | Action::Finish
            | Action::Fail(_)
            | Action::Act(_)
            | Action::Plan(_)
            | Action::Spawn(..)
            | Action::Door { .. }
            | Action::Cue(..) => {}
        }
        context
    }

    fn targeted_action(&mut self, who: &Who, targeted_action: &TargetedAction, context: Context) {
        match targeted_action {
            TargetedAction::Hit { heal, tags, computed_tags, .. } => {
                self.any_tag |= !computed_tags.is_empty();
                self.hit(*heal, tags, context);
            }
            TargetedAction::Apply { effect, .. } => self.apply(effect.fixed(), who, context),
            TargetedAction::Card(AbilityExpr::Const(card), _) => self.usable.extend(card),
            TargetedAction::Card(AbilityExpr::Generic(_) | AbilityExpr::Named(_), _) => self.any_card = true,
            // These copy an ability that someone has already.
            TargetedAction::Card(AbilityExpr::AnyCard(..) | AbilityExpr::Event, _) => {}
            TargetedAction::Gain(..)
            | TargetedAction::Set(..)
            | TargetedAction::Remove { .. }
            | TargetedAction::Award(..)
            | TargetedAction::Stop
            | TargetedAction::Revive(_)
            | TargetedAction::Reset(_)
            | TargetedAction::Draw(_)
            | TargetedAction::MoveCards { .. }
            | TargetedAction::Shuffle(_)
            | TargetedAction::UnplanAll
            | TargetedAction::Ask { .. }
            | TargetedAction::Walk(_)
            | TargetedAction::Halt
            | TargetedAction::Face(_)
            | TargetedAction::Move(_)
            | TargetedAction::Push { .. }
            | TargetedAction::Dash(_)
            | TargetedAction::Despawn
            | TargetedAction::Clear(_) => {}
        }
    }

    fn hit(&mut self, heal: bool, tags: &TagSet, context: Context) {
        let kind = if heal { EventKind::Heal } else { EventKind::Damage };
        if let Some((name, carried)) = context.owner
            && !self.can_raise(kind, Some(name), None)
        {
            self.raise(kind, Some(name), carried);
        }
        self.raise(kind, context.owner.map(|(name, _)| name), tags);
        self.hit_tags.extend(tags.iter());
    }

    fn apply(&mut self, effect: Option<EffectId>, who: &Who, context: Context) {
        if let Some((name, carried)) = context.owner
            && self.appliers.insert(name)
        {
            self.inherited_tags.extend(carried.iter());
        }
        let Some(effect) = effect else { return self.any_effect = true };
        self.raise(EventKind::Applied, Some(EventName::Effect(effect)), &TagSet::default());
        // An effect that applies itself is classified only by the other statements that apply it.
        let spreads = context.owner.is_some_and(|(name, _)| name == EventName::Effect(effect));
        if !context.in_play && !spreads {
            *self.only_on_enemies.entry(effect).or_insert(true) &= context.is_enemy(who);
        }
    }
}

impl Context<'_> {
    fn is_enemy(&self, who: &Who) -> bool {
        let is_damage = |party| {
            self.pattern
                .is_some_and(|it| (it.kind, it.party, it.subject) == (EventKind::Damage, party, Subject::Holder))
        };
        match who {
            Who::Selected(selector) | Who::One(Ent::Pick(selector)) => picks_enemies(selector),
            Who::One(Ent::Target) => self.aims_at_enemy,
            Who::One(Ent::EventTarget) => is_damage(Party::By),
            Who::One(Ent::EventSource) => is_damage(Party::Of),
            Who::One(Ent::Generic(form)) => matches!(**form, Generic::Local(slot) if Some(slot) == self.enemy),
            Who::One(_) => false,
        }
    }
}

fn picks_enemies(selector: &Selector) -> bool {
    selector.relation == Relation::Enemies && matches!(selector.viewer, Ent::Holder | Ent::Source)
}

fn periodic_and_reply_blocks<'c>(beats: &'c [Beat], questions: &'c [Question]) -> impl Iterator<Item = &'c Block> {
    let replies = questions.iter().flat_map(|question| question.on_answer.iter().chain(&question.on_timeout));
    beats.iter().map(|beat| &beat.body).chain(replies)
}
