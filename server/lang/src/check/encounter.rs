//! Encounters, and the lines about space and time that they share with the catalog.

use std::collections::HashMap;

use super::Checker;
use super::declarations::Declaration;
use super::keywords::ENCOUNTER_PROPERTIES;
use super::names::{Kind, named, unreserved};
use super::outline::{Outline, Section, duplicate_error};
use super::scope::{Scope, SelfAccess};
use super::statement::SpawnSyntax;
use super::types::Type;
use crate::catalog::*;
use crate::limits::MAX_SEATS;
use crate::problem::{Problem, Res, all, both};
use crate::syntax::{Cursor, Form, Name};

impl<'a> Checker<'a> {
    /// A role is declared by its first `seats` line, and may be read anywhere.
    pub(super) fn declare_roles(&mut self, encounter: &Declaration<'a>) {
        for mut c in encounter.lines.iter().copied() {
            if c.eat("seats")
                && let Ok(name) = c.expr().and_then(|_| c.name("a role"))
                && self.names.intern(Kind::Role, name).1
            {
                self.catalog.roles.push(named(name));
            }
        }
    }

    pub(super) fn encounter(&mut self, declaration: &Declaration<'a>) -> Encounter {
        let (name, arena) = (declaration.name, self.catalog.arena);
        let time = self.defines.charge(self.time_rules_size, name.span).map(|()| self.catalog.time.clone());
        let time = self.recover(name.span, time).unwrap_or_default();
        let mut encounter = Encounter {
            name: name.text.into(),
            span: name.span,
            arena,
            terrain: self.catalog.terrain.clone(),
            interest: self.catalog.interest,
            time,
            ..Encounter::default()
        };
        let (properties, sections) =
            self.split_sections(&declaration.lines, &["on", "every", "before", "after"], &ENCOUNTER_PROPERTIES);
        self.scope = Scope::holderless("an encounter");
        for &line in properties.iter().filter(|line| line.word() == "make") {
            encounter.makes.extend(self.line(line, Self::encounter_make));
        }
        self.make_names.push(self.scope.locals.names().to_vec());
        let mut seen = HashMap::new();
        for &line in properties.iter().filter(|line| line.word() != "make") {
            if self.is_orphan(&line, &ENCOUNTER_PROPERTIES) {
                continue;
            }
            let single = ENCOUNTER_PROPERTIES.contains(line.word())
                && !matches!((line.word(), line.peek(1)), ("seats" | "focus", _) | ("won", "by"));
            if let Some(first) = single.then(|| seen.insert(line.word(), line.span())).flatten() {
                self.report(duplicate_error(line.word(), line.span(), first));
            }
            self.scope = Scope { lenient: self.scope.lenient, ..self.encounter_scope("an encounter") };
            self.line(line, |this, c| this.encounter_property(c, &mut encounter));
        }
        self.assign_sides(&mut encounter);
        let (hooks, rules): (Vec<_>, Vec<_>) = sections.iter().partition(|section| section.header.word() == "on");
        for section in hooks {
            self.scope = self.encounter_scope("an encounter");
            if let Some(hook) = self.hook(section, &[("start", 0), ("win", 1), ("loss", 2), ("draw", 3)]) {
                let blocks =
                    [&mut encounter.on_start, &mut encounter.on_win, &mut encounter.on_loss, &mut encounter.on_draw];
                blocks[hook].push(self.section(&section.lines));
            }
        }
        encounter.rules = (!rules.is_empty()).then(|| self.encounter_rules(declaration, &rules));
        encounter
    }

    /// Compiles an encounter's `every` sections and rules as an effect, so that they work just as an effect's do.
    fn encounter_rules(&mut self, declaration: &Declaration<'a>, sections: &[&Section<'a>]) -> EffectId {
        let Name { text, span } = declaration.name;
        let presentation = Presentation { name: text.into(), ..Presentation::default() };
        // No declared effect can have a space in its name.
        let mut effect = Effect {
            name: format!("encounter {text}"),
            span,
            presentation,
            is_of_encounter: true,
            ..Effect::default()
        };
        let (index, interface) =
            (self.interfaces.len(), self.interface(Kind::Effect, declaration, &Outline::default()));
        self.interfaces.push(interface);
        for section in sections {
            self.scope = Scope {
                interface: Some(index),
                self_access: SelfAccess::Running,
                ..self.encounter_scope("an encounter")
            };
            match section.header.word() {
                "every" => effect.beats.extend(self.beat(section)),
                _ => effect.rules.extend(self.rule(section).map(|rule| self.catalog.rules.push(rule))),
            }
        }
        effect.questions = self.questions(index, Vec::new());
        self.catalog.effects.push(effect)
    }

    /// A seat is on the side that its `allegiance` link names.
    fn assign_sides(&self, encounter: &mut Encounter) {
        for seats in &mut encounter.seats {
            let link = seats.spec.value.links.iter().find(|(link, _)| Some(*link) == self.catalog.allegiance);
            let is_its = |(make, _): &(u32, _)| matches!(link, Some((_, Ent::Named(named))) if named == make);
            seats.side = encounter.sides.iter().position(is_its).unwrap_or(encounter.sides.len()) as u32;
        }
    }

    /// `by name when EXPR`
    fn side(&mut self, c: &mut Cursor<'a>, encounter: &Encounter) -> Res<(u32, Condition)> {
        let name = c.name("the name of a side")?;
        let (make, condition) = both(self.make_position(name), self.watched(c, "when"))?;
        match encounter.sides.iter().find(|side| side.0 == make) {
            Some((_, first)) => Err(duplicate_error(&format!("won by {}", name.text), name.span, first.test.span)),
            None => Ok((make, condition)),
        }
    }

    /// Returns a new scope with no holder, which takes over the names of the `make` lines from the current one.
    fn encounter_scope(&mut self, place: &'static str) -> Scope<'a> {
        let mut locals = std::mem::take(&mut self.scope.locals);
        locals.truncate(self.make_names.last().map_or(0, Vec::len));
        Scope { locals, ..Scope::holderless(place) }
    }

    fn encounter_make(&mut self, c: &mut Cursor<'a>) -> Res<(String, Property<SpawnSpec>)> {
        let span = c.span();
        c.skip();
        let name = self.fresh_name(c)?;
        self.names.references.declare(name.text, "local");
        let bind = |this: &mut Self| {
            let position = this.scope.locals.names().len() as u32;
            this.scope.locals.bind(name.text, Some(Expr::Entity(Ent::Named(position))));
        };
        let syntax = SpawnSyntax::read(c).inspect_err(|_| bind(self))?;
        Ok((name.text.into(), Property { value: self.spawn_spec(&syntax, bind)?, span }))
    }

    /// Reads a name for a new entity, which must not be taken.
    pub(super) fn fresh_name(&self, c: &mut Cursor<'a>) -> Res<Name<'a>> {
        let name = unreserved(c.name("a name")?)?;
        if self.scope.locals.has(name.text) || name.text == "it" {
            return Problem::new(name.span, format!("the name `{}` is taken", name.text))
                .help("pick another name")
                .into();
        }
        Ok(name)
    }

    fn encounter_property(&mut self, c: &mut Cursor<'a>, encounter: &mut Encounter) -> Res<()> {
        match c.keyword(&ENCOUNTER_PROPERTIES.all())? {
            "arena" => encounter.arena = Some(self.arena(c)?),
            "terrain" => encounter.terrain = self.terrain(c)?,
            "interest" => encounter.interest = self.interest(c)?,
            "seats" => {
                let seats = self.seats(c, MAX_SEATS - encounter.seats.iter().map(|seats| seats.count).sum::<u32>())?;
                encounter.seats.push(seats);
            }
            "focus" => {
                encounter.focus.extend(all(c.names("a name", &[])?.into_iter().map(|name| self.make_position(name)))?)
            }
            "starts" => encounter.starts = Some(self.watched(c, "when")?),
            "won" if c.eat("by") => {
                let side = self.side(c, encounter)?;
                encounter.sides.push(side);
            }
            "drawn" => encounter.drawn = Some(self.watched(c, "when")?),
            "loots" => encounter.looting = c.expect("for").and_then(|()| self.ticks(&c.expr()?))?,
            "won" => encounter.won = Some(self.watched(c, "when")?),
            "lost" => encounter.lost = Some(self.watched(c, "when")?),
            "resets" => encounter.resets_after = Some(c.expect("after").and_then(|()| self.ticks(&c.expr()?))?),
            "waits" => encounter.time.waits_while = Some(self.waits_while(c)?),
            _ => encounter.time.pace = Some(self.pace(c)?),
        }
        Ok(())
    }

    pub(super) fn make_position(&self, name: Name<'a>) -> Res<u32> {
        match self.local(name.text) {
            Some(Ok(Expr::Entity(Ent::Named(position)))) => Ok(position),
            _ => Err(self.names.unknown(name, "`make`", &[], self.scope.locals.names().iter().copied())),
        }
    }

    /// `N Role Archetype [with ...] [at P] [spread R]`
    fn seats(&mut self, c: &mut Cursor<'a>, free: u32) -> Res<Seats> {
        let (span, count, role) = (c.span(), c.expr()?, self.read_id(c)?);
        let (syntax, spread) = (SpawnSyntax::read(c)?, c.only(|c| c.after("spread", Cursor::expr))?);
        let (count, value) = both(self.whole(&count, 1, MAX_SEATS), self.spawn_spec(&syntax, |_| {}))?;
        if count > free {
            return Problem::new(span, format!("an encounter may have at most {MAX_SEATS} seats")).into();
        }
        let spread = spread.map_or(Ok(0.0), |node| self.not_negative(&node, Type::Number))?;
        let archetype =
            value.archetype.fixed().ok_or_else(|| Problem::new(span, "a seat's archetype must be named outright"))?;
        Ok(Seats { count, role, archetype, side: 0, spec: Property { value, span }, spread })
    }

    /// `X1, Y1 to X2, Y2`
    pub(super) fn arena(&mut self, c: &mut Cursor<'a>) -> Res<Arena> {
        let span = c.span();
        let (a, b) = (self.corner(c)?, c.expect("to").and_then(|()| self.corner(c))?);
        if a[0] == b[0] || a[1] == b[1] {
            return Problem::new(span, "this arena has no area").help("give two opposite corners").into();
        }
        Ok(Arena { min: [a[0].min(b[0]), a[1].min(b[1])], max: [a[0].max(b[0]), a[1].max(b[1])] })
    }

    pub(super) fn corner(&mut self, c: &mut Cursor<'a>) -> Res<[f64; 2]> {
        let node = c.position()?;
        if let Form::Coordinates(nodes) = &node.form
            && let [x, y] = nodes.as_slice()
        {
            return both(self.constant(x, Type::Number), self.constant(y, Type::Number)).map(Into::into);
        }
        Problem::new(node.span, "expected a point, as `X, Y`").into()
    }

    fn watched(&mut self, c: &mut Cursor<'a>, preposition: &'static str) -> Res<Condition> {
        c.expect(preposition)?;
        (self.scope.forbids_randomness, self.scope.watched, self.scope.place) =
            (true, true, "a condition that the room watches");
        let test = self.read_property(c, Self::clause)?;
        Ok(Condition { test, timed: self.scope.used.timed })
    }

    pub(super) fn waits_while(&mut self, c: &mut Cursor<'a>) -> Res<Condition> {
        self.scope = Scope { locals: std::mem::take(&mut self.scope.locals), ..Scope::held("`waits while`") };
        self.watched(c, "while")
    }

    pub(super) fn pace(&mut self, c: &mut Cursor<'a>) -> Res<Property<Num>> {
        self.scope =
            Scope { locals: std::mem::take(&mut self.scope.locals), ..Scope::held("`pace`").without_randomness() };
        self.read_property(c, Self::number)
    }
}
