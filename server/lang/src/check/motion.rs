//! Dashes, and missiles that can miss or that a statement launches.

use super::Checker;
use super::selector::is_selector;
use super::statement::assignments;
use crate::catalog::*;
use crate::problem::{Problem, Res, all, both};
use crate::syntax::{Cursor, Name, Node, RELATIONS};

#[derive(Default)]
pub(super) struct Dashes {
    pub any: bool,
    pub hits: bool,
}

impl<'a> Checker<'a> {
    /// What follows `flies SPEED for`.
    pub(super) fn sweep(&mut self, c: &mut Cursor<'a>) -> Res<Sweep> {
        let (range, span) = (self.read_property(c, Self::number)?, c.span());
        Ok(Sweep { range, hits: Property { value: self.hits(c)?, span } })
    }

    /// `[width W] hits N|all enemies|allies|others`
    fn hits(&mut self, c: &mut Cursor<'a>) -> Res<Hits> {
        let width = c.after("width", Cursor::expr)?;
        self.need_setting("damage", c.span(), "`hits`", "Pool")?;
        c.expect("hits").map_err(|problem| problem.help("say whom it meets, as in `hits 1 enemies`"))?;
        let count = if c.eat("all") { None } else { Some(c.operand()?) };
        let relation = c.one_of(&RELATIONS)?;
        let (width, count) =
            both(self.optional(width.as_ref(), Self::number), self.optional(count.as_ref(), Self::number))?;
        Ok(Hits { width: width.unwrap_or(Num::Const(0.0)), count, relation })
    }

    /// `dash [WHO] to P at SPEED [unstoppable] [through obstacles] [following] [[width W] hits N RELATION]`
    pub(super) fn dash(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        (self.catalog.has_dashes, self.dashes.any) = (true, true);
        self.dashes.hits |= c.contains("hits");
        let who = if c.word() == "to" { None } else { Some(c.expr()?) };
        let to = c.expect("to").and_then(|()| c.position())?;
        let speed = c.expect("at").map_err(|it| it.help("give its speed, as in `at 12`")).and_then(|()| c.expr())?;
        let (place, speed) =
            self.with_it(is_selector(who.as_ref()), |this| both(this.position(&to), this.number(&speed)))?;
        let mut dash =
            Dash { to: place, speed, is_unstoppable: false, passes_obstacles: false, follows: false, hits: None };
        while !c.is_done() {
            let mut rest = *c;
            match rest.keyword(&["unstoppable", "through", "following", "width", "hits"])? {
                "unstoppable" => dash.is_unstoppable = true,
                "through" => dash.passes_obstacles = rest.expect("obstacles").map(|()| true)?,
                "following" if matches!(dash.to, Point::Of(_)) => dash.follows = true,
                "following" => return Problem::new(to.span, "a dash can follow only an entity").into(),
                _ if self.scope.interface.is_none_or(|interface| self.interfaces[interface].is_effect()) => {
                    return Err(self.misplaced(c.span(), "`hits`", "it runs the `on hit` of the ability that dashes"));
                }
                _ => {
                    rest = *c;
                    dash.hits = Some(self.hits(&mut rest)?);
                }
            }
            *c = rest;
        }
        self.with_target(word, who, |_| Ok(TargetedAction::Dash(dash.into())))
    }

    /// `launch Ability [from P] at E|P [with keep = EXPR, ...]`
    pub(super) fn launch(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        self.holder(word.span, "say whose missile it is, with `as` and a name")?;
        let name = c.name("an ability")?;
        let from = c.after("from", Cursor::position)?;
        let (at, given) = (c.expect("at").and_then(|()| c.position())?, assignments(c)?);
        let ability: AbilityId = self.id(name)?;
        let aim = match &self.interfaces[ability.index()] {
            interface if !interface.flies || interface.target == Some(Targeting::Own) => {
                let problem = Problem::new(name.span, format!("`{}` has no missile", name.text));
                return Err(problem.help("give it a `target` and a `flies` line"));
            }
            interface if !interface.takes.is_empty() => {
                let problem =
                    Problem::new(name.span, format!("`{}` takes a choice, which `launch` cannot make", name.text));
                return Err(problem.help("give it a `keep` instead, and set that with `with`"));
            }
            interface if interface.target == Some(Targeting::Point) => self.position(&at).map(Aim::Point),
            _ => self.entity(&at).map(Aim::Entity),
        };
        let parameters = all(given.iter().map(|(name, node)| self.keep_parameter(ability.index(), *name, node)));
        let ((from, aim), parameters) = both(both(self.optional(from.as_ref(), Self::position), aim), parameters)?;
        Ok(Action::Launch(Launch { ability, from, aim, parameters }.into()))
    }

    /// Checks the value that `with` gives to a `keep` of an effect or an ability, and returns that `keep`'s position too.
    pub(super) fn keep_parameter(&mut self, interface: usize, name: Name<'a>, node: &Node<'a>) -> Res<(u32, Expr)> {
        let declared = &self.interfaces[interface];
        let unknown =
            || self.names.unknown(name, &format!("keep of `{}`", declared.name.text), &[], declared.keeps.names());
        let keep = self.keep_position(interface, name.text).ok_or_else(unknown)?;
        Ok((keep as u32, self.value_of(node, self.keep_type(interface, keep)?)?))
    }
}
