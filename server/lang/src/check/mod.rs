//! Reads lines into the compiled form, resolving names and checking types and context on the way.
//!
//! Only expressions have a syntax tree. Each other rule reads its line with a [`Cursor`] and checks it at once, so
//! a define or an inherited line is simply read again wherever it is used.

mod ability;
mod archetype;
mod block;
mod calls;
mod completion;
mod constant;
mod control;
mod declarations;
mod defines;
mod dependency;
mod derivations;
mod effect;
mod encounter;
mod expect;
mod expr;
mod fields;
mod keeps;
pub(crate) mod keywords;
mod maps;
mod motion;
mod names;
mod outline;
mod pattern;
mod percentages;
mod place;
mod play;
mod references;
mod scope;
mod selector;
mod settings;
mod sheets;
mod statement;
mod symbols;
mod talents;
mod targeted;
mod types;

use std::collections::{HashMap, HashSet};

use crate::catalog::*;
use crate::problem::{Problem, Reports, Res};

use crate::syntax::{Cursor, Name};
use crate::{Diagnostics, Sources, Span};

pub(crate) use calls::function_usage;
pub(crate) use declarations::{declaration_words, declares};
pub(crate) use keywords::first_words;
pub(crate) use names::{Declaration, Kind};
pub(crate) use percentages::Percentage;
pub use references::{Location, Reference};
pub(crate) use talents::is_ability_modifier;

/// What the linter needs from the text, and the compiled form does not keep.
#[derive(Default)]
pub(crate) struct LintInfo {
    /// The declarations that no other declaration or play refers to.
    pub unused: Vec<Declaration>,
    /// Each selector of `enemies` with no `of` in an effect, and the use of a define that led to it.
    pub bare_enemies: Vec<(EffectId, Span, Option<Span>)>,
    pub percentages: Vec<Percentage>,
    pub carried_tags: HashSet<TagId>,
}

pub(crate) struct Checker<'a> {
    sources: &'a Sources,
    reports: Reports,
    catalog: Catalog,
    names: names::Names<'a>,
    scope: scope::Scope<'a>,
    defines: defines::Defines<'a>,
    /// The file of each sheet and map, by the span of its path.
    data_files: HashMap<Span, u32>,
    sheets: sheets::Sheets<'a>,
    maps: maps::Maps,
    /// What the `dash` statements of the ability being checked have asked for.
    dashes: motion::Dashes,
    symbols: symbols::Symbols,
    /// The interfaces of the abilities in id order, followed by those of the effects.
    interfaces: Vec<outline::Interface<'a>>,
    cast_keeps: keeps::CastKeeps<'a>,
    carried_tags: HashSet<TagId>,
    /// The names of each encounter's `make` lines.
    make_names: Vec<Vec<&'a str>>,
    /// The tokens in the catalog's `waits while` and `pace`, of which each encounter takes a copy.
    time_rules_size: usize,
    graph: derivations::Graph,
    /// The settings that have been seen so far. Each may appear only once.
    settings: HashSet<&'a str>,
    /// The questions, cues and awards that are read, and those that are raised. Any line may declare one, so the two are
    /// compared at the end.
    mentioned: Vec<(names::Kind, Name<'a>)>,
    raised: HashSet<(names::Kind, &'a str)>,
    /// What the play file being read raises, and its catalog does not.
    raised_by_plays: HashSet<(names::Kind, &'a str)>,
    /// The first line that was dropped without an error of its own. It is reported if no other line has an error.
    dropped: Option<Span>,
    lint_info: LintInfo,
}

impl<'a> Checker<'a> {
    pub fn new(
        sources: &'a Sources,
        data_files: HashMap<Span, u32>,
        reports: Reports,
        incomplete: bool,
        finds_references: bool,
    ) -> Self {
        Self {
            sources,
            reports,
            catalog: Catalog::default(),
            names: names::Names::new(incomplete, references::References::new(sources, finds_references)),
            scope: scope::Scope::default(),
            defines: defines::Defines::default(),
            data_files,
            sheets: sheets::Sheets::default(),
            maps: maps::Maps::default(),
            dashes: motion::Dashes::default(),
            symbols: symbols::Symbols::default(),
            interfaces: Vec::new(),
            cast_keeps: keeps::CastKeeps::default(),
            carried_tags: HashSet::new(),
            make_names: Vec::new(),
            time_rules_size: 0,
            graph: derivations::Graph::default(),
            settings: HashSet::new(),
            mentioned: Vec::new(),
            raised: HashSet::new(),
            raised_by_plays: HashSet::new(),
            dropped: None,
            lint_info: LintInfo::default(),
        }
    }

    pub fn finish(mut self) -> (Catalog, Diagnostics, LintInfo, Vec<Reference>) {
        self.catalog.has_varying_figures =
            self.catalog.has_talents || self.catalog.abilities.values().any(Ability::computes_figures);
        self.make_terrains();
        self.note_auras_and_hiding();
        let unused = self.names.unused();
        self.name_abilities_and_archetypes();
        let mut keeps = self.catalog.effects.values().flat_map(|effect| &effect.keeps);
        if keeps.any(|keep| matches!(keep.value.value, Expr::Name(_))) {
            self.name_tags_and_effects();
        }
        let lint_info = LintInfo { unused, carried_tags: self.carried_tags, ..self.lint_info };
        (self.catalog, self.reports.finish(self.sources), lint_info, self.names.references.finish())
    }

    /// Makes the checks that need a whole catalog, or a whole play file.
    fn end_reading(&mut self) {
        self.check_mentions();
        if let Some(span) = self.dropped.take().filter(|_| self.reports.is_empty()) {
            self.reports.error(Problem::new(span, "this line cannot be compiled"));
        }
    }

    /// Reads a whole line by `rule`, and reports what is wrong with it.
    fn line<T>(&mut self, mut c: Cursor<'a>, rule: impl FnOnce(&mut Self, &mut Cursor<'a>) -> Res<T>) -> Option<T> {
        let span = c.span();
        let result = c.only(|c| rule(self, c));
        self.recover(span, result)
    }

    /// Reports the error of the line at `span`, if it has one, so that checking can go on with the next line.
    fn recover<T>(&mut self, span: Span, result: Res<T>) -> Option<T> {
        let problem = match result {
            Ok(value) => return Some(value),
            Err(problem) => problem,
        };
        if problem.is_reported() && !self.scope.lenient {
            self.dropped.get_or_insert(span);
        }
        let problem = self.defines.with_origin(problem);
        self.report(match self.scope.interface.map(|interface| &self.interfaces[interface]) {
            Some(interface) if !interface.holds(span) => {
                problem.origin(interface.name.span, || format!("inherited by `{}`", interface.name.text))
            }
            _ => problem,
        });
        None
    }

    fn report(&mut self, problem: Problem) {
        self.reports.error(problem);
        if self.reports.is_full() {
            self.names.set_suggesting(false);
        }
    }
}
