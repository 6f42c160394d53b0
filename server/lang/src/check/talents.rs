//! What effects and archetypes do to abilities: grants with their ranks, and ability modifiers.

use std::collections::HashSet;

use super::Checker;
use super::effect::without_repeats;
use super::types::Type;
use crate::catalog::*;
use crate::problem::{Res, all, both};
use crate::syntax::Cursor;

pub(super) const FIGURES: [(&str, Figure); 6] = [
    ("cost", Figure::Cost),
    ("windup", Figure::Windup),
    ("channel", Figure::Channel),
    ("cooldown", Figure::Cooldown),
    ("range", Figure::Range),
    ("charges", Figure::Charges),
];

pub(crate) fn is_ability_modifier(c: &Cursor) -> bool {
    c.peek(1) == "of" && FIGURES.iter().any(|(word, _)| *word == c.word())
}

impl<'a> Checker<'a> {
    /// `FIGURE of Ability|tagged Tag + | - | x EXPR`
    pub(super) fn ability_modifier(&mut self, c: &mut Cursor<'a>) -> Res<AbilityModifier> {
        use Operation::{Add, Multiply, Subtract};
        let figure = c.one_of(&FIGURES)?;
        c.skip();
        let is_tag = c.is_word(1) && matches!(c.peek(2), "+" | "-" | "x") && c.eat("tagged");
        let of = if is_tag { self.read_id(c).map(Abilities::Tagged) } else { self.read_id(c).map(Abilities::One) };
        let operator = c.here();
        let operation = c.one_of(&[("+", Add), ("-", Subtract), ("x", Multiply)])?;
        let is_time = operation != Multiply && matches!(figure, Figure::Windup | Figure::Channel | Figure::Cooldown);
        let node = c.expr()?;
        let (of, value) = both(of, self.amount_of(&node, if is_time { Type::Duration } else { Type::Number }))?;
        self.note_percentage(None, operator, &node, "x");
        self.catalog.has_talents = true;
        self.catalog.tracks_payments |= figure == Figure::Cost;
        let value = Property { value, span: node.span };
        Ok(AbilityModifier { figure, of, operation, value, is_secret: self.take_secret_reads() })
    }

    /// `Ability [rank EXPR]...`. An ability with no rank has rank 1.
    pub(super) fn grants(&mut self, c: &mut Cursor<'a>) -> Res<Vec<Rank>> {
        let until: &[_] = if self.names.find::<AbilityId>("rank").is_some() { &[] } else { &["rank"] };
        let mut grants = Vec::new();
        while grants.is_empty() || c.is_word(0) {
            let span = c.here();
            let plain = |name| {
                Ok(Rank { ability: self.id(name)?, value: Property { value: Num::Const(1.0), span }, is_secret: false })
            };
            grants.extend(all(c.names("an ability", until)?.into_iter().map(plain))?);
            if let Some(last) = grants.last_mut().filter(|_| c.word() == "rank") {
                c.skip();
                last.value = self.read_property(c, Self::number)?;
                last.is_secret = self.take_secret_reads();
            }
        }
        Ok(grants)
    }

    /// Returns the abilities that a declaration grants, and every grant of those that have a rank.
    pub(super) fn split_grants(&mut self, mut grants: Vec<Rank>) -> (Vec<AbilityId>, Vec<Rank>) {
        let abilities = without_repeats(grants.iter().map(|grant| grant.ability).collect());
        let ranked = grants.iter().filter(|grant| !matches!(grant.value.value, Num::Const(1.0)));
        let ranked: HashSet<_> = ranked.map(|grant| grant.ability).collect();
        grants.retain(|grant| ranked.contains(&grant.ability));
        self.catalog.has_talents |= !grants.is_empty();
        (abilities, grants)
    }

    /// Whether the scope has read a stat that is seen by none, since this was last asked.
    fn take_secret_reads(&mut self) -> bool {
        std::mem::take(&mut self.scope.used.stats).into_iter().any(|read| match read {
            Derived::Base(stat) | Derived::Value(stat) => self.catalog.stats[stat].seen_by == SeenBy::None,
            Derived::Pool(_) => false,
        })
    }
}
