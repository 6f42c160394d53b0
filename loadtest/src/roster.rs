//! What a bot remembers of each entity, since reading every side and effect at each decision would be most of its cost.

use ledger_wire::*;

/// Only an event or a new entity changes what is remembered sooner than this.
const REFRESH_STEPS: u64 = STEPS_PER_SECOND;

#[derive(Default)]
pub struct Roster {
    /// It is sorted by id.
    known: Vec<Known>,
    refresh_step: u64,
    gather_tag: Option<TagId>,
}

#[derive(Clone, Copy)]
pub struct Known {
    id: EntityId,
    /// It is the bot, or on its side.
    pub is_ours: bool,
    /// It may hold an effect with the tag to gather on.
    pub may_be_marked: bool,
}

impl Roster {
    pub fn note(&mut self, update: &Update, summary: &Summary) {
        match *update {
            Update::Snapshot => self.refresh_step = 0,
            Update::Event { event: Event::Applied { effect, holder, .. }, .. }
                if self
                    .gather_tag
                    .is_some_and(|tag| summary.effect(effect).is_some_and(|it| it.tags.contains(&tag))) =>
            {
                self.known.retain(|known| known.id != holder)
            }
            _ => {}
        }
    }

    /// Calls `visit` with every entity that has an archetype.
    pub fn survey<'a>(
        &mut self,
        view: View<'a>,
        me: Entity<'a>,
        gather_tag: Option<TagId>,
        mut visit: impl FnMut(Entity<'a>, Known),
    ) {
        let (step, my_side) = (view.replica().step(), me.side());
        if step >= self.refresh_step || gather_tag != self.gather_tag {
            self.known.clear();
            (self.refresh_step, self.gather_tag) = (step.saturating_add(REFRESH_STEPS), gather_tag);
        }
        let fresh = Vec::with_capacity(self.known.len());
        let mut before = std::mem::replace(&mut self.known, fresh).into_iter().peekable();
        for entity in view.entities().filter(|entity| entity.archetype().is_some()) {
            let id = entity.id();
            while before.next_if(|known| known.id < id).is_some() {}
            let known = before.next_if(|known| known.id == id).unwrap_or_else(|| {
                let is_ours = id == me.id() || (my_side.is_some() && entity.side() == my_side);
                let is_marked = |tag| entity.effects_tagged(tag).next().is_some();
                Known { id, is_ours, may_be_marked: is_ours && gather_tag.is_some_and(is_marked) }
            });
            self.known.push(known);
            visit(entity, known);
        }
    }
}
