//! Runs the passes over a catalog. All names are collected first, so that declarations may come in any order.

use std::collections::{BTreeSet, HashMap};

use super::Checker;
use super::keywords::{ABILITY_PROPERTIES, EFFECT_PROPERTIES, HEADERS, STATEMENTS};
use super::names::{Kind, named};
use super::outline::Outline;
use super::scope::Scope;
use super::settings::{SETTINGS, trailing_seen_by};
use crate::Span;
use crate::catalog::*;
use crate::lines::Lines;
use crate::problem::{Problem, Res};
use crate::syntax::{Cursor, Name, Paragraph, paragraphs};

const DECLARATIONS: [(&str, Kind); 14] = [
    ("stat", Kind::Stat),
    ("pool", Kind::Pool),
    ("link", Kind::Link),
    ("table", Kind::Table),
    ("pile", Kind::Pile),
    ("sheet", Kind::Sheet),
    ("map", Kind::Map),
    ("stages", Kind::Stage),
    ("tags", Kind::Tag),
    ("define", Kind::Define),
    ("effect", Kind::Effect),
    ("ability", Kind::Ability),
    ("archetype", Kind::Archetype),
    ("encounter", Kind::Encounter),
];

pub(crate) fn declaration_words<'w>() -> impl Iterator<Item = &'w str> {
    let words = DECLARATIONS.map(|(word, _)| word).into_iter().chain(SETTINGS).chain(["include", "saves"]);
    words.map(|word| -> &'w str { word })
}

/// Whether a line that starts with this word declares a name.
pub(crate) fn declares(word: &str) -> bool {
    DECLARATIONS.iter().any(|(known, _)| *known == word)
}

/// A declaration whose name is known, and whose meaning is still to be read.
pub(super) struct Declaration<'a> {
    pub name: Name<'a>,
    /// The rest of its first line, if there is any, and then its indented lines.
    pub lines: Vec<Cursor<'a>>,
    /// The number of tokens in those lines.
    pub size: usize,
}

#[derive(Default)]
struct Pending<'a> {
    named: HashMap<Kind, Vec<Declaration<'a>>>,
    settings: Vec<Cursor<'a>>,
    saves: Vec<Cursor<'a>>,
}

impl<'a> Checker<'a> {
    pub fn read_catalog(&mut self, Lines { lines, dropped }: &'a Lines<'a>) {
        self.dropped = *dropped;
        self.declare_built_ins();
        let mut pending = Pending::default();
        for paragraph in paragraphs(lines) {
            let span = paragraph.as_ref().map_or(Span::default(), |paragraph| paragraph.head.span());
            let declared = paragraph.and_then(|paragraph| self.declaration(paragraph, &mut pending));
            self.recover(span, declared);
        }
        let mut take = |kind| pending.named.remove(&kind).unwrap_or_default();
        let (stats, pools, abilities, effects) =
            (take(Kind::Stat), take(Kind::Pool), take(Kind::Ability), take(Kind::Effect));
        let (archetypes, encounters, sheets) = (take(Kind::Archetype), take(Kind::Encounter), take(Kind::Sheet));

        let maps = take(Kind::Map);
        self.read_rate(&pending.settings);
        self.read_sheets(&sheets);
        self.catalog.maps = maps.iter().map(|map| self.map(map)).collect();
        encounters.iter().for_each(|encounter| self.declare_roles(encounter));
        let abilities = self.outlines(Kind::Ability, &abilities);
        let effects = self.outlines(Kind::Effect, &effects);
        self.catalog.stats = stats.iter().enumerate().map(|(index, stat)| self.stat(index, stat)).collect();
        self.catalog.pools = pools.iter().enumerate().map(|(index, pool)| self.pool(index, pool)).collect();
        self.infer_keeps();
        self.read_settings(&pending.settings);
        pending.saves.iter().for_each(|&line| _ = self.line(line, Self::saves));
        add_descendants(&mut self.catalog.saves.effects, &effects);
        add_descendants(&mut self.catalog.saves.abilities, &abilities);
        for (index, outline) in effects.iter().enumerate() {
            self.names.reading = Some((Kind::Effect, index));
            let effect = self.effect(outline);
            self.catalog.effects.push(effect);
        }
        let ability = |(index, outline)| {
            self.names.reading = Some((Kind::Ability, index));
            self.ability(outline)
        };
        self.catalog.abilities = abilities.iter().enumerate().map(ability).collect();
        self.names.reading = None;
        self.scope = Scope::default();
        self.catalog.archetypes = self.archetypes(&archetypes);
        self.catalog.encounters = encounters.iter().map(|encounter| self.encounter(encounter)).collect();
        self.order_derivations();
        self.check_unused_defines();
        self.end_reading();
    }

    fn declare_built_ins(&mut self) {
        self.symbol("none");
        for text in ["hand", "drawpile", "discards"] {
            let span = Span::default();
            self.names.intern(Kind::Pile, Name { text, span });
            self.catalog.piles.push(Restricted { name: text.into(), span, seen_by: SeenBy::Owner });
        }
    }

    fn declaration(&mut self, Paragraph { head: mut c, body }: Paragraph<'a>, pending: &mut Pending<'a>) -> Res<()> {
        let head = c;
        let word = c.take();
        let kind = DECLARATIONS.iter().find(|(known, _)| *known == word.text).map(|(_, kind)| *kind);
        if kind.is_none() && !SETTINGS.contains(&word.text) && !matches!(word.text, "include" | "saves") {
            return Err(self.unknown_declaration(head));
        }
        let has_lines = matches!(
            kind,
            Some(Kind::Define | Kind::Effect | Kind::Ability | Kind::Archetype | Kind::Encounter | Kind::Map)
        );
        if let Some(line) = body.first().filter(|_| !has_lines) {
            let problem = Problem::new(line.span(), format!("`{}` has no indented lines", word.text));
            self.report(problem.help("a declaration starts at the very beginning of its line"));
            self.names.broken.extend(body.iter().map(|line| line.peek(1)));
        }
        match kind {
            None if word.text == "include" => Ok(()),
            None if word.text == "saves" => {
                pending.saves.push(c);
                Ok(())
            }
            None => self.record_setting(head, &mut pending.settings),
            Some(kind @ (Kind::Stage | Kind::Tag)) => self.declare_list(kind, c),
            Some(kind) => {
                let name = c.name(&format!("a name for the {}", kind.noun()))?;
                self.declare(kind, name)?;
                let paragraph = Paragraph { head: c, body: if has_lines { body } else { Vec::new() } };
                self.defer(kind, name, paragraph, pending)
            }
        }
    }

    fn defer(&mut self, kind: Kind, name: Name<'a>, paragraph: Paragraph<'a>, pending: &mut Pending<'a>) -> Res<()> {
        let mut c = paragraph.head;
        match kind {
            Kind::Define => return self.defines.add(name, paragraph),
            Kind::Link => drop(self.catalog.links.push(named(name))),
            Kind::Table | Kind::Pile => {
                let default = if kind == Kind::Table { SeenBy::None } else { SeenBy::Owner };
                let seen_by = self.line(c, |_, c| trailing_seen_by(c)).flatten().unwrap_or(default);
                let guarded = Restricted { name: name.text.into(), span: name.span, seen_by };
                if kind == Kind::Table {
                    self.catalog.tables.push(guarded);
                } else {
                    self.catalog.piles.push(guarded);
                }
                c.skip_rest();
            }
            _ => {
                let mut lines = paragraph.body;
                if matches!(kind, Kind::Stat | Kind::Pool | Kind::Sheet | Kind::Map)
                    || kind != Kind::Encounter && c.word() == "is"
                {
                    lines.insert(0, c);
                    c.skip_rest();
                }
                lines.shrink_to_fit();
                let size = lines.iter().map(Cursor::size).sum();
                pending.named.entry(kind).or_default().push(Declaration { name, lines, size });
            }
        }
        c.end()
    }

    /// `stages Name...` and `tags Name... [carried]`.
    fn declare_list(&mut self, kind: Kind, mut c: Cursor<'a>) -> Res<()> {
        let mut rest = c;
        let names = c.names(kind.a_noun(), if kind == Kind::Tag { &["carried"] } else { &[] }).inspect_err(|_| {
            self.names.broken.extend(std::iter::from_fn(|| (!rest.is_done()).then(|| rest.take().text)));
        })?;
        let carried = kind == Kind::Tag && c.eat("carried");
        for name in names {
            if let Err(problem) = self.declare(kind, name) {
                self.report(problem);
            } else if kind == Kind::Stage {
                self.catalog.stages.push(named(name));
            } else {
                let tag = self.catalog.tags.push(named(name));
                self.carried_tags.extend(carried.then_some(tag));
            }
        }
        c.end()
    }

    fn unknown_declaration(&mut self, mut c: Cursor<'a>) -> Problem {
        if !c.is_word(0) {
            return c.unexpected("a declaration");
        }
        let word = c.take();
        let problem = Problem::new(word.span, format!("`{}` does not start a declaration", word.text));
        let inner = [EFFECT_PROPERTIES, ABILITY_PROPERTIES, STATEMENTS, HEADERS];
        if inner.iter().any(|words| words.contains(word.text)) && word.text != "tag" {
            return problem
                .help("indent this line, so that it belongs to the declaration above")
                .fix(Span { end: word.span.start, ..word.span }, "  ");
        }
        if matches!(word.text, "catalog" | "play") {
            return problem.help("this looks like a play file, whose name ends in .play");
        }
        while c.is_word(0) {
            self.names.broken.insert(c.take().text);
        }
        if let Some(&setting) = SETTINGS.iter().find(|known| strsim::osa_distance(known, &word.text.to_lowercase()) < 2)
        {
            self.settings.insert(setting);
        }
        self.names.incomplete |= strsim::osa_distance("include", &word.text.to_lowercase()) < 3;
        self.names.suggest(problem, word.text, declaration_words())
    }

    pub(super) fn carried(&self, tags: &TagSet) -> TagSet {
        tags.iter().filter(|tag| self.carried_tags.contains(tag)).collect()
    }
}

fn add_descendants<I: Id + Ord>(ids: &mut BTreeSet<I>, outlines: &[Outline]) {
    for (index, outline) in outlines.iter().enumerate() {
        if outline.ancestry.iter().any(|&ancestor| ids.contains(&I::from_index(ancestor))) {
            ids.insert(I::from_index(index));
        }
    }
}
