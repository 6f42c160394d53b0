//! The symbol table, and the errors for names that are not in it.

use std::cell::Cell;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use super::Checker;
use super::references::References;
use crate::Span;
use crate::catalog::*;
use crate::limits::MAX_ERRORS;
use crate::problem::{CURSOR, Problem, Res, all};
use crate::syntax::{Cursor, Name};

/// A suggestion scans every name, so only this many are made.
const MAX_SUGGESTIONS: usize = 4 * MAX_ERRORS;
const RESERVED: [&str; 10] = ["and", "or", "not", "as", "when", "true", "false", "none", "self", "event"];

/// An id that a name stands for.
pub(super) trait Declared: Id {
    const KIND: Kind;
}

macro_rules! kinds {
    ($($kind:ident $noun:literal $($id:ident)?),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Kind { $($kind),* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn a_noun(self) -> &'static str {
                match self { $(Self::$kind => $noun),* }
            }
        }

        $($(impl Declared for $id { const KIND: Kind = Kind::$kind; })?)*
    };
}

kinds! {
    Stat "a stat" StatId, Pool "a pool" PoolId, Link "a link" LinkId, Table "a table" TableId,     Define "a define",
    Sheet "a sheet",

    Effect "an effect" EffectId, Ability "an ability" AbilityId, Archetype "an archetype" ArchetypeId,
    Encounter "an encounter" EncounterId, Tag "a tag" TagId, Stage "a stage" StageId, Pile "a pile" PileId,
    Group "a cooldown group" GroupId, Cue "a cue" CueId, Question "a question" QuestionId,     Role "a role" RoleId,
    Award "an award" AwardId, Map "a map" MapId, Door "a door" DoorId,

}

impl Kind {
    /// The kinds whose names can be values, and so can be in a sheet.
    pub const VALUES: [Self; 4] = [Self::Tag, Self::Effect, Self::Ability, Self::Archetype];

    pub fn noun(self) -> &'static str {
        self.a_noun().split_once(' ').map_or("", |(_, noun)| noun)
    }

    /// Stats, pools, links, tables, sheets and defines are all read by name in expressions, so they share one namespace.
    fn namespace(self) -> Self {
        if matches!(self, Self::Pool | Self::Link | Self::Table | Self::Define | Self::Sheet) {
            Self::Stat
        } else {
            self
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub kind: Kind,
    pub index: usize,
    pub span: Span,
}

pub(super) struct Names<'a> {
    /// Each declaration has a flag that is set once another declaration refers to it.
    declared: HashMap<(Kind, &'a str), (Declaration, Cell<bool>)>,
    /// The effect or ability being checked. Its references to itself do not count as uses.
    pub reading: Option<(Kind, usize)>,
    counts: HashMap<Kind, usize>,
    /// Names whose declaration could not be parsed. Their uses cause no further error.
    pub broken: HashSet<&'a str>,
    /// A file could not be read, so any name may be declared.
    pub incomplete: bool,
    suggestions: Cell<usize>,
    pub references: References,
}

impl<'a> Names<'a> {
    pub fn new(incomplete: bool, references: References) -> Self {
        let (declared, counts, broken, suggestions) = Default::default();
        Self { declared, reading: None, counts, broken, incomplete, suggestions, references }
    }

    /// Looks a name up, which counts as a use of it.
    pub fn index(&self, kind: Kind, name: &'a str) -> Option<usize> {
        let (found, named) = self.entry(kind, name)?;
        named.set(named.get() || self.reading != Some((kind, found.index)));
        self.refer(kind, name);
        Some(found.index)
    }

    /// Notes for an editor that this word means a declaration.
    pub fn refer(&self, kind: Kind, name: &'a str) {
        if self.references.is_on()
            && let Some(((_, declared), _)) = self.declared.get_key_value(&(kind.namespace(), name))
        {
            self.references.add(name, declared, kind.noun());
        }
    }

    pub fn of_kinds(&self, kinds: &[Kind]) -> impl Iterator<Item = &'a str> {
        self.declared.iter().filter(|(_, (found, _))| kinds.contains(&found.kind)).map(|((_, name), _)| *name)
    }

    fn entry(&self, kind: Kind, name: &'a str) -> Option<&(Declaration, Cell<bool>)> {
        self.declared.get(&(kind.namespace(), name)).filter(|(found, _)| found.kind == kind)
    }

    /// Returns the catalog's own declarations that nothing refers to, in no order.
    pub fn unused(&self) -> Vec<Declaration> {
        let unused = self.declared.values().filter(|(found, named)| !named.get() && found.span.line > 0);
        unused.map(|(found, _)| *found).collect()
    }

    pub fn find<I: Declared>(&self, name: &'a str) -> Option<I> {
        self.index(I::KIND, name).map(I::from_index)
    }

    pub fn kind_of(&self, name: &'a str) -> Option<Kind> {
        Kind::ALL.iter().copied().find(|&kind| self.entry(kind, name).is_some())
    }

    /// Returns the index of a name, and whether this call declared it.
    pub fn intern(&mut self, kind: Kind, name: Name<'a>) -> (usize, bool) {
        let interned = match self.declared.entry((kind.namespace(), name.text)) {
            Entry::Occupied(found) => (found.get().0.index, false),
            Entry::Vacant(place) => {
                let count = self.counts.entry(kind).or_default();
                *count += 1;
                place.insert((Declaration { kind, index: *count - 1, span: name.span }, Cell::new(false)));
                (*count - 1, true)
            }
        };
        self.refer(kind, name.text);
        interned
    }

    /// Suggestions are not worth seeking once no further error will be shown.
    pub fn set_suggesting(&self, is_on: bool) {
        self.suggestions.set(if is_on { 0 } else { MAX_SUGGESTIONS });
    }

    /// Builds the error for an unknown name, with a suggestion from `kinds` or `others`.
    pub fn unknown<'k>(
        &'k self,
        name: Name<'a>,
        noun: &str,
        kinds: &[Kind],
        others: impl IntoIterator<Item = &'k str>,
    ) -> Problem {
        if (self.incomplete || self.broken.contains(name.text)) && name.text != CURSOR {
            return Problem::reported();
        }
        let problem = Problem::new(name.span, format!("there is no {noun} named `{}`", name.text));
        if let Some(kind) = self.kind_of(name.text).filter(|kind| !kinds.contains(kind)) {
            return problem.help(format!("`{}` is {}", name.text, kind.a_noun()));
        }
        self.suggest(problem, name.text, others.into_iter().chain(self.of_kinds(kinds).map(|name| -> &'k str { name })))
    }

    /// Adds "did you mean", unless too many suggestions have been sought.
    pub fn suggest<'k>(&self, problem: Problem, word: &str, known: impl IntoIterator<Item = &'k str>) -> Problem {
        if self.suggestions.replace(self.suggestions.get() + 1) >= MAX_SUGGESTIONS && word != CURSOR {
            return problem;
        }
        problem.suggest(word, known)
    }
}

pub(super) fn unreserved(name: Name) -> Res<Name> {
    if RESERVED.contains(&name.text) {
        return Err(
            Problem::new(name.span, format!("`{}` is a word of the language", name.text)).help("pick another name")
        );
    }
    Ok(name)
}

impl<'a> Checker<'a> {
    pub(super) fn declare(&mut self, kind: Kind, name: Name<'a>) -> Res<usize> {
        if let Some(&(first, _)) = self.names.declared.get(&(kind.namespace(), unreserved(name)?.text)) {
            let problem = Problem::new(name.span, format!("`{}` is already {}", name.text, first.kind.a_noun()));
            self.names.broken.insert(name.text);
            if first.span.line == 0 {
                return Err(problem.help("it is built in"));
            }
            return Err(problem.origin(first.span, || "first declared".into()));
        }
        Ok(self.names.intern(kind, name).0)
    }

    pub(super) fn id<I: Declared>(&self, name: Name<'a>) -> Res<I> {
        self.names.find(name.text).ok_or_else(|| self.names.unknown(name, I::KIND.noun(), &[I::KIND], []))
    }

    pub(super) fn read_id<I: Declared>(&self, c: &mut Cursor<'a>) -> Res<I> {
        self.id(c.name(I::KIND.a_noun())?)
    }

    /// Reads one name or more, up to the end of the line or to any of `until`.
    pub(super) fn read_ids<I: Declared>(&self, c: &mut Cursor<'a>, until: &[&str]) -> Res<Vec<I>> {
        all(c.names(I::KIND.a_noun(), until)?.into_iter().map(|name| self.id(name)))
    }

    /// Declares or finds a cue, which this line either raises or only reads.
    pub(super) fn cue(&mut self, name: Name<'a>, raises: bool) -> CueId {
        let (index, new) = self.mention(Kind::Cue, name, raises);
        if new {
            self.catalog.cues.push(named(name));
        }
        CueId::from_index(index)
    }

    /// Declares or finds an award, which this line either gives or only reads.
    pub(super) fn award(&mut self, name: Name<'a>, gives: bool) -> AwardId {
        let (index, new) = self.mention(Kind::Award, name, gives);
        if new {
            self.catalog.awards.push(named(name));
        }
        AwardId::from_index(index)
    }

    /// Declares or finds a question, which this line either asks or only reads.
    pub(super) fn question(&mut self, name: Name<'a>, asks: bool) -> QuestionId {
        let (index, new) = self.mention(Kind::Question, name, asks);
        if new {
            self.catalog.questions.push(QuestionText { name: name.text.into(), text: String::new() });
        }
        QuestionId::from_index(index)
    }

    fn mention(&mut self, kind: Kind, name: Name<'a>, raises: bool) -> (usize, bool) {
        match (raises && name.text != CURSOR, self.scope.in_play) {
            (true, true) => _ = self.raised_by_plays.insert((kind, name.text)),
            (true, false) => _ = self.raised.insert((kind, name.text)),
            (false, _) => self.mentioned.push((kind, name)),
        }
        self.names.intern(kind, name)
    }

    pub(super) fn check_mentions(&mut self) {
        for (kind, name) in std::mem::take(&mut self.mentioned) {
            if ![&self.raised, &self.raised_by_plays].iter().any(|raised| raised.contains(&(kind, name.text))) {
                let problem = self.names.unknown(name, kind.noun(), &[kind], []);
                self.report(problem);
            }
        }
    }
}

pub(super) fn named(name: Name) -> Named {
    Named { name: name.text.into(), span: name.span }
}
