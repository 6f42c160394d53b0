//! Checks rules, and the event patterns that rules and casts match.

use super::Checker;
use super::names::Kind;
use super::outline::Section;
use super::scope::EventContext;
use crate::catalog::*;
use crate::problem::{Problem, Res, both};
use crate::syntax::{Cursor, Name};

const KINDS: [(&str, EventKind); 15] = [
    ("Damage", EventKind::Damage),
    ("Heal", EventKind::Heal),
    ("Applied", EventKind::Applied),
    ("Removed", EventKind::Removed),
    ("Started", EventKind::Started),
    ("Finished", EventKind::Finished),
    ("Stopped", EventKind::Stopped),
    ("Filled", EventKind::Filled),
    ("LeftFull", EventKind::LeftFull),
    ("Emptied", EventKind::Emptied),
    ("LeftEmpty", EventKind::LeftEmpty),
    ("Died", EventKind::Died),
    ("Revived", EventKind::Revived),
    ("Struck", EventKind::Struck),
    ("Despawned", EventKind::Despawned),
];
const CLAUSES: [&str; 6] = ["having", "without", "even", "at", "when", "once"];

impl<'a> Checker<'a> {
    /// `before|after EVENT [even triggered] [at Stage] [when EXPR] [once per D]`, and its statements.
    pub(super) fn rule(&mut self, section: &Section<'a>) -> Option<Rule> {
        self.scope.place = "this rule";
        let header = self.line(section.header, Self::rule_header);
        self.scope.lenient = self.scope.event_context == EventContext::Nothing;
        let body = self.section(&section.lines);
        let rule = header?;
        let retriggers = match self.scope.event_context {
            EventContext::After(EventKind::Damage) => self.scope.used.deals,
            EventContext::After(EventKind::Heal) => self.scope.used.heals,
            _ => false,
        };
        Some(Rule { hears_triggered: rule.hears_triggered || !retriggers, body, ..rule })
    }

    fn rule_header(&mut self, c: &mut Cursor<'a>) -> Res<Rule> {
        let span = c.span();
        let before = c.take().text == "before";
        let pattern = self.event(c, before)?;
        let effect = EffectId::from_index(self.catalog.effects.len());
        let mut rule = Rule {
            effect,
            before,
            stage: None,
            pattern,
            hears_triggered: false,
            once_per: None,
            body: Vec::new(),
            span,
        };
        loop {
            let here = c.here();
            if c.eat_pair("even", "triggered")? {
                if !matches!(rule.pattern.kind, EventKind::Damage | EventKind::Heal) {
                    return Problem::new(c.since(here), "only a hit can be triggered").into();
                }
                rule.hears_triggered = true;
            } else if rule.stage.is_none() && c.eat("at") {
                rule.stage = Some(self.read_id(c)?);
                if !before {
                    return Problem::new(c.since(here), "only `before` rules have stages").into();
                }
            } else if rule.once_per.is_none() && c.eat_pair("once", "per")? {
                let event_context = std::mem::take(&mut self.scope.event_context);
                let length = self.read_property(c, Self::duration);
                self.scope.event_context = event_context;
                rule.once_per = Some(length?);
            } else if !self.filter(c, &mut rule.pattern)? {
                return Ok(rule);
            }
        }
    }

    /// Reads what follows `pushed back ... by` or `interrupted by`.
    pub(super) fn pattern(&mut self, c: &mut Cursor<'a>) -> Res<Pattern> {
        let mut pattern = self.event(c, false)?;
        while self.filter(c, &mut pattern)? {}
        Ok(pattern)
    }

    /// `Kind [Name] of|by SUBJECT`
    fn event(&mut self, c: &mut Cursor<'a>, before: bool) -> Res<Pattern> {
        let span = c.here();
        let kind = c.one_of(&KINDS)?;
        if before && !matches!(kind, EventKind::Damage | EventKind::Heal | EventKind::Applied | EventKind::Struck) {
            let problem = Problem::new(span, "only `Damage`, `Heal`, `Applied` and `Struck` have `before` rules");
            return Err(problem.help("write `after`"));
        }
        self.scope.event_context = if before { EventContext::Before(kind) } else { EventContext::After(kind) };
        self.catalog.has_strikes |= kind == EventKind::Struck;
        self.catalog.hears_despawns |= kind == EventKind::Despawned;
        let is_party = |word| matches!(word, "of" | "by");
        let named = is_party(c.peek(1)) || self.names.kind_of(c.word()).is_some();
        let name = (named && c.is_word(0) && !is_party(c.word())).then(|| c.take());
        let party = c.one_of(&[("of", Party::Of), ("by", Party::By)])?;
        let name = match name {
            Some(name) => self.event_name(kind, name).map(Some),
            None if is_bound(kind) => {
                Problem::new(span, "this event needs the name of a pool or a stat").help("put it before `of`").into()
            }
            None => Ok(None),
        };
        let (name, subject) = both(name, self.subject(c))?;
        let (having, alternatives, without) = Default::default();
        Ok(Pattern { kind, name, party, subject, having, alternatives, without, when: None })
    }

    /// Reads one `having`, `without` or `when`, if one is next.
    fn filter(&mut self, c: &mut Cursor<'a>, pattern: &mut Pattern) -> Res<bool> {
        if c.eat("having") {
            let until = [&CLAUSES[..], &["or"]].concat();
            let mut sets = Vec::<TagSet>::new();
            while sets.is_empty() || c.eat("or") {
                sets.push(self.read_ids(c, &until)?.into_iter().collect());
            }
            match &sets[..] {
                [only] => pattern.having.insert_all(only),
                _ => pattern.alternatives.push(sets),
            }
        } else if c.eat("without") {
            pattern.without.extend(self.read_ids(c, &CLAUSES)?);
        } else if pattern.when.is_none() && c.eat("when") {
            pattern.when = Some(self.read_property(c, Self::truth)?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn event_name(&self, kind: EventKind, name: Name<'a>) -> Res<EventName> {
        use EventKind::*;
        match kind {
            Damage | Heal => match (self.names.find(name.text), self.names.find(name.text)) {
                (Some(ability), Some(effect)) => Ok(EventName::Either(ability, effect)),
                (Some(ability), None) => Ok(EventName::Ability(ability)),
                (None, Some(effect)) => Ok(EventName::Effect(effect)),
                _ => Err(self.names.unknown(name, "ability or effect", &[Kind::Ability, Kind::Effect], [])),
            },
            Applied | Removed => self.id(name).map(EventName::Effect),
            Started | Finished | Stopped | Struck => self.id(name).map(EventName::Ability),
            Filled | LeftFull => self.bounded(name, "max", |stat| stat.max.is_some()),
            Emptied | LeftEmpty => self.bounded(name, "min", |stat| stat.min.is_some()),
            Died | Revived | Despawned => Problem::new(name.span, "this event takes no name").into(),
        }
    }

    fn bounded(&self, name: Name<'a>, bound: &str, has_bound: fn(&Stat) -> bool) -> Res<EventName> {
        match (self.names.find(name.text), self.names.find::<StatId>(name.text)) {
            (Some(pool), _) => Ok(EventName::Pool(pool)),
            (_, Some(stat)) if has_bound(&self.catalog.stats[stat]) => Ok(EventName::Stat(stat)),
            (_, Some(_)) if !self.names.broken.contains(name.text) => {
                let problem = Problem::new(name.span, format!("`{}` has no {bound}, so this never happens", name.text));
                Err(problem.help(format!("give the stat a `{bound}`")))
            }
            _ => Err(self.names.unknown(name, "pool or stat", &[Kind::Pool, Kind::Stat], [])),
        }
    }

    fn subject(&self, c: &mut Cursor<'a>) -> Res<Subject> {
        let name = c.name("whose event it is, such as `holder`")?;
        if self.scope.holder.is_none() {
            return match name.text {
                "anyone" if !self.scope.locals.has("anyone") => Ok(Subject::Anyone),
                _ => self
                    .make_position(name)
                    .map(Subject::Named)
                    .map_err(|it| it.help("write `anyone`, or a `make`'s name")),
            };
        }
        match (self.context_value(name.text), self.names.find(name.text), name.text) {
            (Some(Expr::Entity(Ent::Holder)), ..) => Ok(Subject::Holder),
            (Some(Expr::Entity(Ent::Source)), ..) => Ok(Subject::Source),
            (Some(Expr::Entity(Ent::Target)), ..) => Ok(Subject::Target),
            (_, Some(link), _) => Ok(Subject::Link(link)),
            (.., "anyone") => Ok(Subject::Anyone),
            (.., "any") => c.one_of(&[("ally", Subject::AnyAlly), ("enemy", Subject::AnyEnemy)]),
            (.., "source") => Err(self.misplaced(name.span, "`source`", "only an effect has a source")),
            (.., "target") => Err(self.misplaced(name.span, "`target`", "only a cast aimed at an entity has one")),
            _ => Err(self
                .names
                .unknown(name, "link", &[Kind::Link], ["holder", "source", "target", "anyone"])
                .help("write `holder`, `source`, `target`, a link, `any ally`, `any enemy` or `anyone`")),
        }
    }
}

fn is_bound(kind: EventKind) -> bool {
    matches!(kind, EventKind::Filled | EventKind::LeftFull | EventKind::Emptied | EventKind::LeftEmpty)
}
