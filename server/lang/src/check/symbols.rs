//! Names as values, and the declarations that a computed name stands for.

use std::collections::HashMap;

use super::Checker;
use super::constant::evaluate;
use super::names::{Declared, Kind};
use crate::catalog::*;
use crate::problem::{Problem, Res};
use crate::syntax::{Cursor, Node};

#[derive(Default)]
pub(super) struct Symbols(HashMap<String, SymbolId>);

impl Symbols {
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.0.get(name).copied()
    }
}

impl<'a> Checker<'a> {
    /// Makes a name a value, which counts as a use of all that is declared under it.
    pub(super) fn symbol(&mut self, name: &str) -> SymbolId {
        if let Some(known) = self.symbols.find(name) {
            return known;
        }
        let names = &self.names;
        let (tag, effect, ability, archetype) =
            (names.find(name), names.find(name), names.find(name), names.find(name));
        let id = self.catalog.symbols.push(Symbol { name: name.into(), tag, effect, ability, archetype });
        self.symbols.0.insert(name.into(), id);
        id
    }

    pub(super) fn symbol_name(&self, value: f64) -> &str {
        &self.catalog.symbols[SymbolId(value as u32)].name
    }

    /// The value of a bare word that is a declaration's name, or is in a sheet.
    pub(super) fn literal_name(&mut self, text: &'a str) -> Option<Expr> {
        let declared = Kind::VALUES.map(|kind| self.names.index(kind, text));
        let is_known = declared.iter().any(Option::is_some) || self.symbols.find(text).is_some();
        is_known.then(|| Expr::Name(Num::Const(self.symbol(text).0.into())))
    }

    /// Makes the name of each ability and archetype a value, since an expression can ask for any of them.
    pub(super) fn name_abilities_and_archetypes(&mut self) {
        for id in (0..self.catalog.abilities.len()).map(AbilityId::from_index) {
            self.catalog.abilities[id].symbol = self.symbol(&self.catalog.abilities[id].name.clone());
        }
        for id in (0..self.catalog.archetypes.len()).map(ArchetypeId::from_index) {
            self.catalog.archetypes[id].symbol = self.symbol(&self.catalog.archetypes[id].name.clone());
        }
    }

    /// Makes a value of every tag and effect, since a character's `keep` may hold any of them.
    pub(super) fn name_tags_and_effects(&mut self) {
        let effects = self.catalog.effects.values().filter(|effect| !effect.is_of_encounter).map(|it| it.name.clone());
        let names = Vec::from_iter(self.catalog.tags.values().map(|tag| tag.name.clone()).chain(effects));
        names.iter().for_each(|name| _ = self.symbol(name));
    }

    /// Checks a declaration's name, or a value that computes one.
    pub(super) fn reference<I: Declared + Nameable>(&mut self, node: &Node<'a>) -> Res<Ref<I>> {
        let is_value = |text| self.scope.locals.has(text) || self.names.index(Kind::Define, text).is_some();
        if let Some(name) = node.name().filter(|name| self.names.find::<I>(name.text).is_some() || !is_value(name.text))
        {
            return self.id(name).map(Ref::Fixed);
        }
        let name = self.name_value(node)?;
        self.check_stands_for::<I>(&name, node)?;
        let fixed = evaluate(&name).and_then(|value| I::of(&self.catalog.symbols[SymbolId(value as u32)]));
        Ok(fixed.map_or_else(|| Ref::Computed(name.into()), Ref::Fixed))
    }

    pub(super) fn read_reference<I: Declared + Nameable>(&mut self, c: &mut Cursor<'a>) -> Res<Ref<I>> {
        self.reference(&c.reference(I::KIND.a_noun())?)
    }

    /// Checks that every name that an expression can be seen to give is `none`, or is declared as this kind.
    pub(super) fn check_stands_for<I: Declared + Nameable>(&mut self, name: &Num, node: &Node<'a>) -> Res<()> {
        let fault = |this: &Self, value: f64| {
            let symbol = &this.catalog.symbols[SymbolId(value as u32)];
            let is_wrong = value != 0.0 && I::of(symbol).is_none() && !this.names.incomplete;
            is_wrong.then(|| format!("there is no {} named `{}`", I::KIND.noun(), symbol.name))
        };
        match evaluate(name).and_then(|value| fault(self, value)) {
            Some(message) => Problem::new(node.span, message).into(),
            None => self.check_names(name, I::KIND.noun(), node.span, fault),
        }
    }

    /// Remembers which cells of a sheet a local's name comes from.
    pub(super) fn note_origin(&mut self, slot: Slot, value: &Expr) {
        if let Expr::Name(name) = value
            && let Some(origin) = self.origin(name)
        {
            self.scope.origins.insert(slot, origin);
        }
    }
}
