//! Links: setting them, and the effects that replace them for a while.

use ledger_lang::catalog::{Id, LinkId};
use smallvec::SmallVec;

use super::{Handle, SimContext, flags, vision};
use crate::output::Part;
use crate::units::ActorId;

impl SimContext<'_> {
    pub(super) fn set_link(&mut self, who: Handle, link: LinkId, to: Option<Handle>) {
        let to = to.map(|to| to.id());
        match self.actor_mut(who).set_links.iter_mut().find(|set| set.0 == link) {
            Some(set) => {
                set.1 = to;
                self.after_link_change(who, link);
            }
            None => self.write_link(who, link, to),
        }
    }

    fn write_link(&mut self, who: Handle, link: LinkId, to: Option<ActorId>) {
        if std::mem::replace(&mut self.links_mut(who).0[link.index()], to) != to {
            self.after_link_change(who, link);
        }
    }

    fn after_link_change(&mut self, who: Handle, link: LinkId) {
        self.mark_changed(who, Part::Link(link));
        self.update_index(who);
        if self.catalog().allegiance == Some(link) {
            vision::note_jump(self, who);
        }
    }

    pub(super) fn clear_links_to(&mut self, who: Handle, gone: Handle) {
        for link in (0..self.catalog().links.len()).map(LinkId::from_index) {
            if self.actor(who).set_links.contains(&(link, Some(gone.id()))) {
                self.set_link(who, link, None);
            }
            if self.links(who).0[link.index()] == Some(gone.id()) {
                self.write_link(who, link, None);
            }
        }
    }

    /// Gives each link the value of its youngest modifier, or else the one that it was set to.
    pub(super) fn apply_link_modifiers(&mut self, who: Handle) {
        let mut wanted = SmallVec::<[(LinkId, Option<ActorId>); 4]>::new();
        self.scratch.work += self.effects(who).held.len() as u64;
        for instance in self.effects(who).flagged(flags::MODIFIES_LINKS) {
            for &(link, keep) in &self.catalog().effects[instance.effect].link_modifiers {
                wanted.retain(|earlier| earlier.0 != link);
                wanted.push((link, self.present(instance.keeps[keep as usize].entity()).map(|to| to.id())));
            }
        }
        while let Some(at) = self.actor(who).set_links.iter().position(|set| wanted.iter().all(|it| it.0 != set.0)) {
            let (link, to) = self.actor_mut(who).set_links.remove(at);
            self.write_link(who, link, to);
        }
        for (link, to) in wanted {
            if self.actor(who).set_links.iter().all(|set| set.0 != link) {
                let set = self.links(who).0[link.index()];
                self.actor_mut(who).set_links.push((link, set));
            }
            self.write_link(who, link, to);
        }
    }
}
