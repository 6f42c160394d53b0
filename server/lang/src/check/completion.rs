//! Lists the words that fit at an editor's cursor, where a mere suggestion would list too many or too few.

use super::Checker;
use super::calls::function_names;
use super::keywords::{ABILITY_PROPERTIES, EFFECT_PROPERTIES, HEADERS, PLAY_STEPS, STATEMENTS};
use super::names::Kind;
use super::scope::{EventContext, Reads, SelfAccess};
use super::types::Type;
use crate::Span;
use crate::problem::{CURSOR, Problem};
use crate::syntax::Name;

impl<'a> Checker<'a> {
    /// An entity fits wherever a number does, since one of its stats may follow.
    pub(super) fn values_that_fit(&self, cursor: Name<'a>, wanted: Option<Type>) -> Problem {
        use Kind::*;
        let (kinds, words): (&[Kind], &[&str]) = match wanted {
            Some(Type::Entity) => (&[Link], &["none", "all", "random", "lowest", "highest", "seat", "winner", "if"]),
            Some(Type::Point) => (&[Link], &["point", "position", "toward", "around", "ahead", "mark", "if"]),
            Some(Type::Ability) => (&[Ability], &["none", "anycard", "if"]),
            Some(Type::Name) => (&[Tag, Effect, Ability, Archetype, Sheet], &["none", "archetype", "pick", "if"]),
            _ if self.scope.reads != Reads::Anything => (&[Stat, Sheet], &[]),
            _ if self.scope.holder.is_none() => (&[Table, Sheet], &["true", "false", "not"]),
            _ => (&[Stat, Pool, Link, Table, Sheet], &["true", "false", "not"]),
        };
        let takes_any_function = !matches!(wanted, Some(Type::Entity | Type::Point | Type::Ability | Type::Name));
        let context = ["holder", "target", "source", "it", "answer"].into_iter();
        let context = context.filter(|word| wanted != Some(Type::Ability) && self.context_value(word).is_some());
        let takes = self.scope.interface.iter().flat_map(|&at| self.interfaces[at].takes.iter().map(|(name, _)| *name));
        Problem::new(cursor.span, CURSOR)
            .choices(self.names.of_kinds(kinds))
            .choices(words.iter().copied().chain(context))
            .choices((self.scope.self_access != SelfAccess::Nothing).then_some("self"))
            .choices((self.scope.event_context != EventContext::Nothing).then_some("event"))
            .choices(takes.chain(self.scope.locals.names().iter().copied()))
            .choices(self.names.of_kinds(&[Define]).filter(|name| !self.defines.is_statement(name)))
            .choices(function_names().filter(|_| takes_any_function))
    }

    pub(super) fn first_words_that_fit(&self, cursor: Span) -> Problem {
        let is_effect = self.scope.interface.map(|interface| self.interfaces[interface].is_effect());
        let fits = |word: &&str| match *word {
            "scale" | "add" | "tag" | "absorb" => matches!(self.scope.event_context, EventContext::Before(_)),
            "cancel" => matches!(self.scope.event_context, EventContext::Before(_)) || self.scope.in_play,
            "finish" | "fail" => is_effect == Some(false),
            "if" | "else" | "end" | "for" | "repeat" | "return" => !self.scope.in_play,
            _ => true,
        };
        let defines = self.names.of_kinds(&[Kind::Define]).filter(|name| self.defines.is_statement(name));
        let problem = Problem::new(cursor, CURSOR).choices(STATEMENTS.all().into_iter().filter(fits)).choices(defines);
        match is_effect {
            _ if self.scope.in_play => problem.choices(PLAY_STEPS.all()),
            Some(true) => self.effect_words(problem),
            Some(false) => problem.choices(ABILITY_PROPERTIES.all()).choices(["is", "on", "every"]),
            None => problem,
        }
    }

    /// Adds what can start one of an effect's own lines.
    pub(super) fn effect_words(&self, problem: Problem) -> Problem {
        let problem = problem.choices(EFFECT_PROPERTIES.all()).choices(HEADERS.all()).choices(["is"]);
        problem.choices(self.names.of_kinds(&[Kind::Stat]))
    }
}
