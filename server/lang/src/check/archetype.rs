//! Checks archetypes.

use std::collections::BTreeMap;

use super::Checker;
use super::declarations::Declaration;
use super::effect::without_repeats;
use super::keywords::{ARCHETYPE_PROPERTIES, Keywords};
use super::names::Kind;
use super::outline::Section;
use super::scope::Scope;
use super::settings::present;
use super::types::Type;
use crate::catalog::*;
use crate::problem::{Res, both};
use crate::syntax::Cursor;

/// The values that a later line overrides.
#[derive(Default)]
struct Overrides {
    bases: BTreeMap<StatId, f64>,
    pools: BTreeMap<PoolId, bool>,
}

impl<'a> Checker<'a> {
    pub(super) fn archetypes(&mut self, declarations: &[Declaration<'a>]) -> Table<ArchetypeId, Archetype> {
        let hierarchy = self.hierarchy(Kind::Archetype, declarations);
        let compile = |(index, declaration): (usize, &Declaration<'a>)| {
            let (name, parent) = (declaration.name, hierarchy.parents[index].map(ArchetypeId::from_index));
            let mut archetype = Archetype { name: name.text.into(), span: name.span, parent, ..Archetype::default() };
            let mut overrides = Overrides::default();
            for lines in self.inherited_lines(&hierarchy, declarations, index) {
                self.archetype_lines(&lines, &mut archetype, &mut overrides);
            }
            (archetype.grants, archetype.ranks) = self.split_grants(archetype.ranks);
            Archetype {
                bases: overrides.bases.into_iter().collect(),
                pools: overrides.pools.into_iter().collect(),
                has: without_repeats(archetype.has),

                ..archetype
            }
        };
        declarations.iter().enumerate().map(compile).collect()
    }

    /// Splits lines into properties and sections. A line before the first header counts as a property.
    pub(super) fn split_sections(
        &self,
        lines: &[Cursor<'a>],
        headers: &[&str],
        properties: &Keywords,
    ) -> (Vec<Cursor<'a>>, Vec<Section<'a>>) {
        let (mut own, mut sections) = (Vec::new(), Vec::<Section>::new());
        for &line in lines {
            match sections.last_mut() {
                _ if headers.contains(&line.word()) && self.starts_with(&line, properties) => {
                    sections.push(Section { header: line, lines: Vec::new() })
                }
                Some(section) if !self.starts_with(&line, properties) => section.lines.push(line),
                _ => own.push(line),
            }
        }
        (own, sections)
    }

    fn archetype_lines(&mut self, lines: &[Cursor<'a>], archetype: &mut Archetype, overrides: &mut Overrides) {
        let (properties, thinks) = self.split_sections(lines, &["think"], &ARCHETYPE_PROPERTIES);
        self.scope = Scope::held("an archetype");
        for line in properties {
            if !self.is_orphan(&line, &ARCHETYPE_PROPERTIES) {
                self.line(line, |this, c| this.archetype_property(c, archetype, overrides));
            }
        }
        for section in &thinks {
            self.scope = Scope::held("a brain");
            archetype.thinks.extend(self.beat(section));
        }
    }

    /// Whether this is a statement that follows a line already reported as unknown, which may have been its header.
    pub(super) fn is_orphan(&mut self, line: &Cursor<'a>, properties: &Keywords) -> bool {
        let unknown = !self.starts_with(line, properties);
        let orphan = unknown && self.scope.lenient && self.is_statement(line);
        self.scope.lenient |= unknown;
        orphan
    }

    fn archetype_property(
        &mut self,
        c: &mut Cursor<'a>,
        archetype: &mut Archetype,
        overrides: &mut Overrides,
    ) -> Res<()> {
        match c.keyword(&ARCHETYPE_PROPERTIES.all())? {
            "base" => {
                let (stat, value) = (c.name("a stat")?, c.only(Cursor::expr)?);
                overrides.bases.extend([both(self.plain_stat(stat), self.constant(&value, Type::Number))?]);
            }
            word @ ("full" | "pools") => {
                overrides.pools.extend(self.read_ids::<PoolId>(c, &[])?.into_iter().map(|pool| (pool, word == "full")));
            }
            "has" => archetype.has.extend(self.read_ids::<EffectId>(c, &[])?),
            "grants" => {
                let outer = std::mem::replace(&mut self.scope, Scope::formula("a rank"));
                let grants = self.grants(c);
                self.scope = outer;
                archetype.ranks.extend(grants?);
            }
            word @ ("name" | "text" | "icon") => present(word, c, &mut archetype.presentation)?,
            "radius" => archetype.radius = self.not_negative(&c.expr()?, Type::Number)?,
            word => {
                let pile = if word == "stock" { self.read_id(c)? } else { PileId::DRAW };
                archetype.cards.extend(self.read_ids::<AbilityId>(c, &[])?.into_iter().map(|card| (pile, card)));
            }
        }
        Ok(())
    }
}
