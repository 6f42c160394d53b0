//! Sorts the lines of an effect or an ability, with those that it inherits, into properties, body and sections.

use std::collections::HashMap;

use super::Checker;
use super::declarations::Declaration;
use super::keeps::Keeps;
use super::keywords::{ABILITY_PROPERTIES, EFFECT_PROPERTIES, HEADERS, STATEMENTS};
use super::names::{Kind, unreserved};
use super::talents::is_ability_modifier;
use super::types::Type;

use crate::Span;
use crate::catalog::*;
use crate::limits::MAX_ANCESTORS;
use crate::problem::{Problem, Res};
use crate::syntax::{Cursor, Name};

/// The properties for which a child's line replaces its parent's.
const SINGLE_PROPERTIES: [&str; 14] = [
    "lasts",
    "stack",
    "seen",
    "target",
    "range",
    "cooldown",
    "windup",
    "channel",
    "cancellable",
    "flies",
    "hidden",
    "name",
    "text",
    "icon",
];

pub(super) struct Section<'a> {
    pub header: Cursor<'a>,
    pub lines: Vec<Cursor<'a>>,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub interface: usize,
    pub properties: Vec<Cursor<'a>>,
    pub modifiers: Vec<Cursor<'a>>,
    pub ability_modifiers: Vec<Cursor<'a>>,
    pub body: Vec<Cursor<'a>>,
    pub sections: Vec<Section<'a>>,
    /// Another declaration inherits from this one, so a line that it lacks may be supplied by a child.
    pub is_parent: bool,
    /// Those that it inherits from, and then itself.
    pub ancestry: Vec<usize>,
}

/// What the expressions of an effect or an ability may read of it.
pub(super) struct Interface<'a> {
    pub name: Name<'a>,
    last_line: u32,
    /// This is `None` for an effect.
    pub target: Option<Targeting>,
    pub is_cast: bool,
    pub flies: bool,
    pub takes: Vec<(&'a str, Type)>,
    pub keeps: Keeps<'a>,
    /// The questions that its sections ask, in order.
    pub questions: Vec<QuestionId>,
    pub question_positions: HashMap<QuestionId, usize>,
}

impl Interface<'_> {
    pub fn is_effect(&self) -> bool {
        self.target.is_none()
    }

    pub fn holds(&self, span: Span) -> bool {
        span.file == self.name.span.file && (self.name.span.line..=self.last_line).contains(&span.line)
    }
}

/// The parent of each declaration of one kind. It has no cycle and no chain beyond the limit.
pub(super) struct Hierarchy {
    pub parents: Vec<Option<usize>>,
}

impl Hierarchy {
    /// Returns the ancestors of `member` from the root down, and then `member` itself.
    pub fn ancestry(&self, member: usize) -> Vec<usize> {
        let mut ancestry: Vec<_> = std::iter::successors(Some(member), |&at| self.parents[at]).collect();
        ancestry.reverse();
        ancestry
    }
}

impl<'a> Checker<'a> {
    pub(super) fn hierarchy(&mut self, kind: Kind, members: &[Declaration<'a>]) -> Hierarchy {
        let mut links: Vec<_> = members.iter().map(|member| self.parent(kind, member)).collect();
        for member in 0..members.len() {
            let Some((_, span)) = links[member] else { continue };
            let chain = std::iter::successors(Some(member), |&at| links[at].map(|(parent, _)| parent));
            let chain: Vec<_> = chain.take(MAX_ANCESTORS + 2).collect();
            let message = if let Some(length) = chain[1..].iter().position(|&at| at == member) {
                let names: Vec<_> = chain[..length + 2].iter().map(|&at| members[at].name.text).collect();
                format!("`{}` is its own ancestor: {}", names[0], names.join(" -> "))
            } else if chain.len() > MAX_ANCESTORS + 1 && !chain[..=MAX_ANCESTORS].contains(&chain[MAX_ANCESTORS + 1]) {
                format!("a chain of `is` may be at most {MAX_ANCESTORS} long")
            } else {
                continue;
            };
            self.report(Problem::new(span, message));
            links[member] = None;
        }
        Hierarchy { parents: links.into_iter().map(|link| link.map(|(parent, _)| parent)).collect() }
    }

    fn parent(&mut self, kind: Kind, member: &Declaration<'a>) -> Option<(usize, Span)> {
        let mut parent = None;
        for mut c in member.lines.iter().copied().filter(|c| is_parent_line(c)) {
            let span = c.take().span;
            let found = c.only(|c| c.name(kind.a_noun())).and_then(|name| match self.names.index(kind, name.text) {
                _ if parent.is_some() => Problem::new(span, "a declaration has at most one `is`").into(),
                Some(index) => Ok((index, name.span)),
                None => Err(self.names.unknown(name, kind.noun(), &[kind], [])),
            });
            parent = self.recover(span, found).or(parent);
        }
        parent
    }

    /// Returns the lines of each of `member`'s ancestors and then its own, without their `is` lines.
    pub(super) fn inherited_lines(
        &mut self,
        hierarchy: &Hierarchy,
        all: &[Declaration<'a>],
        member: usize,
    ) -> Vec<Vec<Cursor<'a>>> {
        let span = all[member].name.span;
        let mut inherited_lines = Vec::new();
        for at in hierarchy.ancestry(member) {
            let paid = if at == member { Ok(()) } else { self.defines.charge(all[at].size, span) };
            if self.recover(span, paid).is_some() {
                inherited_lines.push(all[at].lines.iter().copied().filter(|c| !is_parent_line(c)).collect());
            }
        }
        inherited_lines
    }

    pub(super) fn outlines(&mut self, kind: Kind, members: &[Declaration<'a>]) -> Vec<Outline<'a>> {
        let hierarchy = self.hierarchy(kind, members);
        let mut outlines = Vec::new();
        for (index, member) in members.iter().enumerate() {
            let mut outline =
                Outline { interface: self.interfaces.len(), ancestry: hierarchy.ancestry(index), ..Outline::default() };
            for lines in self.inherited_lines(&hierarchy, members, index) {
                self.classify_lines(kind, &lines, &mut outline);
            }
            let interface = self.interface(kind, member, &outline);
            self.interfaces.push(interface);
            outlines.push(outline);
        }
        hierarchy.parents.iter().flatten().for_each(|&parent| outlines[parent].is_parent = true);
        outlines
    }

    /// Adds one declaration's lines to those of its ancestors.
    fn classify_lines(&mut self, kind: Kind, lines: &[Cursor<'a>], outline: &mut Outline<'a>) {
        let words = if kind == Kind::Effect { EFFECT_PROPERTIES } else { ABILITY_PROPERTIES };
        let inherited_sections = outline.sections.len();
        let mut properties = Vec::new();
        for &line in lines {
            if kind == Kind::Effect && self.is_modifier(&line) {
                outline.modifiers.push(line);
            } else if kind == Kind::Effect && is_ability_modifier(&line) {
                outline.ability_modifiers.push(line);
            } else if self.starts_with(&line, &words) {
                properties.push(line);
            } else if self.starts_with(&line, &HEADERS) {
                outline.sections.push(Section { header: line, lines: Vec::new() });
            } else if let Some(section) = outline.sections[inherited_sections..].last_mut() {
                section.lines.push(line);
            } else {
                outline.body.push(line);
            }
        }
        self.inherit(&mut outline.properties, properties);
    }

    /// Appends `own` to `all`. A line that sets the same property as an inherited one replaces it.
    fn inherit(&mut self, all: &mut Vec<Cursor<'a>>, own: Vec<Cursor<'a>>) {
        let mut places: HashMap<_, _> = all.iter().enumerate().filter_map(|(at, c)| Some((subject(c)?, at))).collect();
        let mut seen = HashMap::new();
        for line in own {
            let Some(subject) = subject(&line) else {
                all.push(line);
                continue;
            };
            if let Some(first) = seen.insert(subject, line.span()) {
                self.report(duplicate_error(format!("{} {}", subject.0, subject.1).trim(), line.span(), first));
            }
            match *places.entry(subject).or_insert(all.len()) {
                at if at == all.len() => all.push(line),
                at => all[at] = line,
            }
        }
    }

    fn is_modifier(&self, c: &Cursor<'a>) -> bool {
        let word = c.word();
        let keyword = [STATEMENTS, HEADERS, EFFECT_PROPERTIES].iter().any(|keywords| keywords.contains(word));
        let operator = matches!(c.peek(1), "+" | "-" | "x" | "=");
        if self.names.find::<StatId>(word).is_some() {
            operator || !keyword
        } else {
            operator && (!keyword || self.names.find::<LinkId>(word).is_some())
        }
    }

    pub(super) fn interface(&mut self, kind: Kind, member: &Declaration<'a>, outline: &Outline<'a>) -> Interface<'a> {
        let mut interface = Interface {
            name: member.name,
            last_line: member.lines.last().map_or(member.name.span.line, Cursor::last_line),
            target: (kind == Kind::Ability).then_some(Targeting::Own),
            is_cast: false,
            flies: false,
            takes: Vec::new(),
            keeps: Keeps::default(),
            questions: Vec::new(),
            question_positions: HashMap::new(),
        };
        for mut c in outline.properties.iter().copied() {
            let Name { text, span } = c.take();
            let read = match text {
                "target" => c.only(targeting).map(|target| interface.target = Some(target)),
                "takes" => interface.takes(c),
                "keep" => interface.keeps.add(c),
                _ => Ok(()),
            };
            interface.flies |= text == "flies";
            interface.is_cast |= matches!(text, "windup" | "channel");
            if self.recover(span, read).is_none() && text == "target" {
                interface.target = Some(Targeting::Any);
            }
        }
        interface
    }
}

impl<'a> Interface<'a> {
    fn takes(&mut self, mut c: Cursor<'a>) -> Res<()> {
        let name = unreserved(c.name("a name for the choice")?)?;
        if self.takes.len() == MAX_CHOICES {
            return Problem::new(name.span, format!("an ability may take at most {MAX_CHOICES} choices")).into();
        }
        self.takes.push((name.text, if c.size() == 2 && c.is_word(1) { Type::Ability } else { Type::Number }));
        Ok(())
    }
}

fn is_parent_line(c: &Cursor) -> bool {
    c.word() == "is" && !matches!(c.peek(1), "+" | "-" | "=")
}

/// Returns the key of a property that only one line may set.
fn subject<'a>(c: &Cursor<'a>) -> Option<(&'a str, &'a str)> {
    match c.word() {
        word @ ("keep" | "takes" | "shares") => Some((word, c.peek(1))),
        word => SINGLE_PROPERTIES.contains(&word).then_some((word, "")),
    }
}

pub(super) fn duplicate_error(what: &str, span: Span, first: Span) -> Problem {
    Problem::new(span, format!("`{what}` is said twice")).help("keep one of them").origin(first, || "first said".into())
}

fn targeting(c: &mut Cursor) -> Res<Targeting> {
    let (own, point) = (Some(Targeting::Own), Some(Targeting::Point));
    if let Some(target) = c.one_of(&[("self", own), ("one", None), ("point", point)])? {
        return Ok(target);
    }
    use Targeting::{Ally, Any, DeadAlly, Enemy};
    match c.one_of(&[("enemy", Enemy), ("ally", Ally), ("any", Any), ("dead", DeadAlly)])? {
        DeadAlly => c.expect("ally").map(|()| DeadAlly),
        target => Ok(target),
    }
}
