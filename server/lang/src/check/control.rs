//! The lines by which an effect hides its holder, drives it, changes its links, or gives others an effect.

use super::Checker;
use super::outline::{Outline, Section};
use crate::catalog::*;
use crate::problem::{Problem, Res, both};
use crate::syntax::Cursor;

/// Adds a `keep` for a value that is read at each applying, and returns its position. No declared name has a space.
fn add_keep(effect: &mut Effect, name: String, value: Property<Expr>) -> u32 {
    effect.keeps.push(Keep { name, shared_name: None, value });
    effect.keeps.len() as u32 - 1
}

impl<'a> Checker<'a> {
    /// `from enemies [beyond EXPR]`
    pub(super) fn hidden(&mut self, c: &mut Cursor<'a>, effect: &mut Effect) -> Res<()> {
        c.expect("from").and_then(|()| c.expect("enemies"))?;
        let beyond = c.after("beyond", |c| self.read_property(c, |this, node| this.number(node).map(Expr::Number)))?;
        effect.hidden = Some(Hidden { beyond: beyond.map(|value| add_keep(effect, "hidden beyond".into(), value)) });
        Ok(())
    }

    /// `link = EXPR`
    pub(super) fn link_modifier(&mut self, c: &mut Cursor<'a>, effect: &mut Effect) -> Res<()> {
        let name = c.take();
        c.expect("=").map_err(|problem| problem.help("a link's modifier only replaces it"))?;
        let (link, value) =
            both(self.id(name), self.read_property(c, |this, node| this.entity(node).map(Expr::Entity)))?;
        let keep = add_keep(effect, format!("link {} {}", name.text, effect.link_modifiers.len()), value);
        effect.link_modifiers.push((link, keep));
        Ok(())
    }

    /// `Effect to SELECTOR`
    pub(super) fn aura(&mut self, c: &mut Cursor<'a>) -> Res<Property<Aura>> {
        let (span, effect) = (c.span(), self.read_id(c));
        let node = c.expect("to").and_then(|()| c.expr())?;
        (self.scope.forbids_randomness, self.scope.place) = (true, "an aura");
        let (effect, selector) = both(effect, self.selector(&node))?;
        let reads_only_places = matches!(
            (&selector.pick, &selector.filter, &selector.area),
            (
                Pick::All,
                None,
                None | Some(Area::Circle { radius: Num::Const(_) | Num::Stat(..), centre: Point::Of(_) })
            )
        );
        Ok(Property { value: Aura { effect, selector, is_timed: self.scope.used.timed && !reads_only_places }, span })
    }

    /// An effect's `think EXPR`.
    pub(super) fn think(&mut self, section: &Section<'a>) -> Option<Beat> {
        let interval = self.line(section.header, |this, c| {
            c.skip();
            this.read_property(c, Self::duration)
        });
        let body = self.section(&section.lines);
        interval.map(|interval| Beat { interval, partial: false, restarts: false, body })
    }

    pub(super) fn check_drives(&mut self, outline: &Outline<'a>, effect: &Effect) {
        let think = outline.sections.iter().find(|section| section.header.word() == "think");
        if let Some(span) = think.filter(|_| !effect.drives && !outline.is_parent).map(|section| section.header.span())
        {
            self.recover::<()>(span, Problem::new(span, "an effect's `think` needs `drives`").into());
        }
    }

    pub(super) fn note_auras_and_hiding(&mut self) {
        let catalog = &mut self.catalog;
        let given = Vec::from_iter(catalog.effects.values().flat_map(|it| &it.auras).map(|aura| aura.value.effect));
        given.iter().for_each(|&effect| catalog.effects[effect].is_of_aura = true);
        catalog.has_auras = !given.is_empty();
        catalog.hides = catalog.vision.is_some() || catalog.effects.values().any(|effect| effect.hidden.is_some());
    }
}
