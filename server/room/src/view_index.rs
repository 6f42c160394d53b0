//! Finds the views that may show an entity, so that a change in a crowd is not offered to every view.

use ledger_sim::ActorId;
use rustc_hash::FxHashMap;

use crate::view::{View, When};

/// Views are given by their positions.
#[derive(Debug, Default)]
pub(crate) struct ViewIndex {
    all: Vec<usize>,
    /// The views that have no area, and so may show anything.
    unlimited: Vec<usize>,
    /// Those, and the others that show each entity in this step or did in the last.
    by_actor: FxHashMap<ActorId, Vec<usize>>,
}

impl ViewIndex {
    pub fn rebuild(&mut self, views: &[View]) {
        self.all.clear();
        self.all.extend(0..views.len());
        self.unlimited.clear();
        self.unlimited.extend(self.all.iter().filter(|&&at| views[at].viewer.area.is_none()));
        self.by_actor.values_mut().for_each(Vec::clear);
        for (at, view) in views.iter().enumerate().filter(|(_, view)| view.viewer.area.is_some()) {
            let gone = view.has_changed().then(|| view.only(When::Before)).into_iter().flatten();
            for actor in view.shown(When::Now).iter().copied().chain(gone) {
                self.by_actor.entry(actor).or_default().push(at);
            }
        }
        self.by_actor.retain(|_, views| !views.is_empty());
        self.by_actor.values_mut().for_each(|views| views.extend(&self.unlimited));
    }

    /// With no subject, it returns every view.
    #[inline]
    pub fn of(&self, subject: impl FnOnce() -> Option<ActorId>) -> &[usize] {
        match (self.unlimited.len() < self.all.len()).then(subject).flatten() {
            Some(actor) => self.by_actor.get(&actor).unwrap_or(&self.unlimited),
            None => &self.all,
        }
    }
}
