//! Infers the types of `keep`s, which may read themselves, each other, and those of other abilities.

use std::collections::HashMap;

use super::Checker;
use super::fields::SELF_FIELDS;
use super::scope::{Scope, SelfAccess};
use super::types::Type;
use crate::catalog::*;
use crate::problem::{Problem, Res};
use crate::syntax::{Cursor, Name, Node};

/// The types to try, in order, for a keep that reads itself.
const GUESSES: [Type; 7] =
    [Type::Number, Type::Duration, Type::Truth, Type::Entity, Type::Point, Type::Ability, Type::Name];

#[derive(Clone, Copy, PartialEq)]
enum State {
    Pending,
    Known(Type),
    Broken,
}

struct Declared<'a> {
    name: Name<'a>,
    value: Option<Node<'a>>,
    size: usize,
    state: State,
}

/// The keeps of one effect or ability.
#[derive(Default)]
pub(super) struct Keeps<'a> {
    all: Vec<Declared<'a>>,
    positions: HashMap<&'a str, usize>,
}

impl<'a> Keeps<'a> {
    /// `name = EXPR`
    pub fn add(&mut self, mut c: Cursor<'a>) -> Res<()> {
        let (size, name) = (c.size(), c.name("a name for the keep")?);
        if SELF_FIELDS.contains(&name.text) {
            return Problem::new(name.span, format!("`self.{}` is built in", name.text))
                .help("pick another name")
                .into();
        }
        let value = c.expect("=").and_then(|()| c.only(Cursor::expr));
        let state = if value.is_ok() { State::Pending } else { State::Broken };
        self.positions.insert(name.text, self.all.len());
        self.all.push(Declared { name, value: value.as_ref().ok().cloned(), size, state });
        value.map(drop)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.all.iter().map(|keep| keep.name.text)
    }
}

struct Shared {
    id: KeepName,
    state: State,
    /// Two abilities give it different types.
    mixed: bool,
}

/// The keeps of all abilities, by name.
#[derive(Default)]
pub(super) struct CastKeeps<'a> {
    shared: HashMap<&'a str, Shared>,
    /// The type to assume for a keep whose own is not yet known.
    guess: Option<Type>,
}

impl CastKeeps<'_> {
    fn read(&self, state: State) -> Res<Type> {
        match (state, self.guess) {
            (State::Known(of), _) | (State::Pending, Some(of)) => Ok(of),
            _ => Err(Problem::reported()),
        }
    }
}

/// The index of an interface, and the position of one of its keeps.
type Key = (usize, usize);

impl<'a> Checker<'a> {
    pub(super) fn keep_type(&self, interface: usize, keep: usize) -> Res<Type> {
        self.cast_keeps.read(self.interfaces[interface].keeps.all[keep].state)
    }

    /// Finds a keep's position, which counts as a reference to it.
    pub(super) fn keep_position(&self, interface: usize, name: &str) -> Option<usize> {
        let keeps = &self.interfaces[interface].keeps;
        keeps.position(name).inspect(|&at| self.names.references.add(name, keeps.all[at].name.text, "keep"))
    }

    /// `cast(E).NAME`
    pub(super) fn cast_keep(&self, caster: Ent, name: Name<'a>) -> Res<Expr> {
        if self.names.references.is_on() {
            let abilities = self.interfaces.partition_point(|interface| !interface.is_effect());
            (0..abilities).for_each(|ability| _ = self.keep_position(ability, name.text));
        }
        match self.cast_keeps.shared.get(name.text) {
            None => Err(self.names.unknown(name, "ability's keep", &[], self.cast_keeps.shared.keys().copied())),
            Some(Shared { mixed: true, .. }) => {
                let problem = Problem::new(name.span, format!("abilities keep `{}` with different types", name.text));
                Err(problem.help("give it one type in all of them, or rename one"))
            }
            Some(shared) => Ok(self.cast_keeps.read(shared.state)?.wrap(Generic::CastKeep(caster, shared.id))),
        }
    }

    /// Infers types in three rounds: keeps that need no guess, keeps that only one guess fits, and the rest by the
    /// first guess that fits.
    pub(super) fn infer_keeps(&mut self) {
        let mut pending = self.register_keeps();
        let stages: [fn(&mut Self, Key) -> Option<State>; 3] = [
            |this, key| this.try_keep(key, None),
            |this, key| <[_; 1]>::try_from(this.fitting_guesses(key)).ok().map(|[only]| State::Known(only)),
            |this, key| this.fitting_guesses(key).first().copied().map(State::Known),
        ];
        let mut stage = 0;
        while stage < stages.len() {
            let before = pending.len();
            pending.retain(|&key| stages[stage](self, key).map(|state| self.resolve_keep(key, state)).is_none());
            stage = if pending.len() < before { 0 } else { stage + 1 };
        }
        pending.into_iter().for_each(|key| self.give_up_on_keep(key));
        self.scope = Scope::default();
    }

    fn register_keeps(&mut self) -> Vec<Key> {
        let mut pending = Vec::new();
        for (index, interface) in self.interfaces.iter().enumerate() {
            for (position, keep) in interface.keeps.all.iter().enumerate() {
                pending.extend((keep.state == State::Pending).then_some((index, position)));
                if !interface.is_effect() {
                    let id = KeepName::from_index(self.cast_keeps.shared.len());
                    self.cast_keeps.shared.entry(keep.name.text).or_insert(Shared {
                        id,
                        state: keep.state,
                        mixed: false,
                    });
                }
            }
        }
        pending
    }

    fn keep_value(&mut self, (interface, keep): Key) -> Res<Property<Expr>> {
        let self_access = if self.interfaces[interface].is_effect() { SelfAccess::Running } else { SelfAccess::Keeps };
        self.scope = Scope::part(interface, self_access, "a keep");
        let node = self.interfaces[interface].keeps.all[keep].value.clone().ok_or_else(Problem::reported)?;
        match self.property(&node, Self::value)? {
            Property { value: Expr::Dice(_), span } => {
                Problem::new(span, "a keep cannot hold dice").help("keep their `sum`, `atleast` or `atmost`").into()
            }
            value => Ok(value),
        }
    }

    /// Returns `None` while the keep depends on one whose type is not known.
    fn try_keep(&mut self, key: Key, guess: Option<Type>) -> Option<State> {
        let Declared { name, size, .. } = self.interfaces[key.0].keeps.all[key.1];
        if let Err(problem) = self.defines.charge(size, name.span) {
            self.report(problem);
            return Some(State::Broken);
        }
        self.cast_keeps.guess = guess;
        let reports = std::mem::take(&mut self.reports);
        let dropped = self.dropped;
        let value = self.keep_value(key);
        let clean = std::mem::replace(&mut self.reports, reports).is_empty();
        (self.cast_keeps.guess, self.dropped) = (None, dropped);
        match value {
            Ok(value) if clean => Some(State::Known(Type::of(&value.value))),
            Err(problem) if clean && problem.is_reported() => None,
            _ => Some(State::Broken),
        }
    }

    fn fitting_guesses(&mut self, key: Key) -> Vec<Type> {
        GUESSES.into_iter().filter(|&guess| self.try_keep(key, Some(guess)) == Some(State::Known(guess))).collect()
    }

    fn resolve_keep(&mut self, (interface, keep): Key, state: State) {
        let interface = &mut self.interfaces[interface];
        interface.keeps.all[keep].state = state;
        let shared =
            self.cast_keeps.shared.get_mut(interface.keeps.all[keep].name.text).filter(|_| !interface.is_effect());
        match (shared, state) {
            (Some(Shared { state: State::Known(first), mixed, .. }), State::Known(of)) => *mixed |= *first != of,
            (Some(shared), _) if !matches!(shared.state, State::Known(_)) => shared.state = state,
            _ => {}
        }
    }

    fn give_up_on_keep(&mut self, key: Key) {
        self.cast_keeps.guess = Some(Type::Number);
        let name = self.interfaces[key.0].keeps.all[key.1].name;
        let result: Res<()> = self.keep_value(key).and_then(|_| {
            let problem = Problem::new(name.span, format!("the type of `{}` depends on itself", name.text));
            Err(problem.help("where it reads its own value, that must be of the type that it gives"))
        });
        self.cast_keeps.guess = None;
        self.recover(name.span, result);
        self.resolve_keep(key, State::Broken);
    }

    pub(super) fn keeps(&mut self, interface: usize) -> Vec<Keep> {
        let count = self.interfaces[interface].keeps.all.len();
        let compile = |position| {
            let value = self.keep_value((interface, position));
            let Declared { name, state, .. } = self.interfaces[interface].keeps.all[position];
            self.names.references.declare(name.text, "keep");
            let value = value.and_then(|value| match state {
                State::Known(of) if of == Type::of(&value.value) => Ok(value),
                State::Known(_) => {
                    Problem::new(name.span, format!("the type of `{}` depends on itself", name.text)).into()
                }
                _ => Err(Problem::reported()),
            });
            let shared = self.cast_keeps.shared.get(name.text).filter(|_| !self.interfaces[interface].is_effect());
            let shared_name = shared.map(|shared| shared.id);
            Some(Keep { name: name.text.into(), shared_name, value: self.recover(name.span, value)? })
        };
        (0..count).filter_map(compile).collect()
    }
}
