//! The declarations that take one line: stats, pools, and the catalog's settings.

use super::Checker;
use super::declarations::Declaration;
use super::names::Kind;
use super::outline::duplicate_error;
use super::scope::Scope;
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::limits::MAX_RATE;
use crate::problem::{Problem, Res, all, both};
use crate::syntax::{Cursor, Name, Node};

pub(super) const SETTINGS: [&str; 14] = [
    "rate",
    "damage",
    "allegiance",
    "phases",
    "foresight",
    "movement",
    "queue",
    "respawn",
    "arena",
    "waits",
    "pace",
    "terrain",
    "vision",
    "interest",
];
const DEFAULT_RATE: u32 = 60;
const DEFAULT_RESPAWN_SECONDS: u64 = 5;

/// Reads what follows `seen`.
pub(super) fn seen_by(c: &mut Cursor) -> Res<SeenBy> {
    c.expect("by")?;
    c.one_of(&[("none", SeenBy::None), ("owner", SeenBy::Owner), ("allies", SeenBy::Allies), ("all", SeenBy::All)])
}

/// Reads the text after `name`, `text` or `icon`.
pub(super) fn present(word: &str, c: &mut Cursor, presentation: &mut Presentation) -> Res<()> {
    let line = match word {
        "name" => &mut presentation.name,
        "text" => &mut presentation.text,
        _ => &mut presentation.icon,
    };
    c.text("text in quotes").map(|text| *line = text.into())
}

pub(super) fn trailing_seen_by(c: &mut Cursor) -> Res<Option<SeenBy>> {
    c.after("seen", seen_by)
}

/// Reads the expression after each of `words` that is present, in any order, and then `seen by`.
fn clauses<'a, const N: usize>(c: &mut Cursor<'a>, words: [&'static str; N]) -> Res<([Option<Node<'a>>; N], SeenBy)> {
    let mut nodes = [const { None }; N];
    while let Some(at) = (0..N).find(|&at| nodes[at].is_none() && c.eat(words[at])) {
        nodes[at] = Some(c.expr()?);
    }
    Ok((nodes, c.only(trailing_seen_by)?.unwrap_or_default()))
}

impl<'a> Checker<'a> {
    pub(super) fn record_setting(&mut self, line: Cursor<'a>, lines: &mut Vec<Cursor<'a>>) -> Res<()> {
        if let Some(first) = lines.iter().find(|first| first.word() == line.word()) {
            return Err(duplicate_error(line.word(), line.span(), first.span()));
        }
        self.settings.insert(line.word());
        lines.push(line);
        Ok(())
    }

    /// The rate is read before all else, since durations are compiled to ticks.
    pub(super) fn read_rate(&mut self, settings: &[Cursor<'a>]) {
        self.catalog.rate = DEFAULT_RATE;
        self.scope = Scope::formula("`rate`");
        let line = settings.iter().find(|line| line.word() == "rate");
        let rate = line.and_then(|&line| {
            self.line(line, |this, c| {
                c.skip();
                this.whole(&c.expr()?, 1, MAX_RATE)
            })
        });
        self.catalog.rate = rate.unwrap_or(DEFAULT_RATE);
        self.catalog.respawn_after = DEFAULT_RESPAWN_SECONDS * u64::from(self.catalog.rate);
    }

    pub(super) fn read_settings(&mut self, settings: &[Cursor<'a>]) {
        for &line in settings {
            self.scope = Scope::formula("this setting");
            let expanded = self.defines.expanded();
            self.line(line, Self::setting);
            if matches!(line.word(), "waits" | "pace") {
                self.time_rules_size += line.size() + self.defines.expanded() - expanded;
            }
        }
    }

    fn setting(&mut self, c: &mut Cursor<'a>) -> Res<()> {
        match c.take().text {
            "damage" => self.catalog.damage = Some(self.read_id(c)?),
            "allegiance" => self.catalog.allegiance = Some(self.read_id(c)?),
            "movement" => self.catalog.movement = Some(self.read_id(c)?),
            "foresight" => self.catalog.foresight = Some(self.read_property(c, Self::duration)?),
            "queue" => self.catalog.queue = self.ticks(&c.expr()?)?,
            "respawn" => self.catalog.respawn_after = c.expect("after").and_then(|()| self.ticks(&c.expr()?))?,
            "arena" => self.catalog.arena = Some(self.arena(c)?),
            "waits" => self.catalog.time.waits_while = Some(self.waits_while(c)?),
            "pace" => self.catalog.time.pace = Some(self.pace(c)?),
            "terrain" => self.catalog.terrain = self.terrain(c)?,
            "vision" => {
                self.need_setting("allegiance", c.span(), "`vision`", "link")?;
                self.need_setting("damage", c.span(), "`vision`", "Pool")?;
                self.catalog.vision = Some(self.read_id(c)?);
            }
            "interest" => self.catalog.interest = self.interest(c)?,
            "phases" => self.phases(c)?,
            _ => c.skip_rest(),
        }
        Ok(())
    }

    /// A distance, or `none`.
    pub(super) fn interest(&mut self, c: &mut Cursor<'a>) -> Res<Option<f64>> {
        if c.eat("none") {
            return Ok(None);
        }
        let node = c.expr()?;
        match self.constant(&node, Type::Number)? {
            distance if distance > 0.0 => Ok(Some(distance)),
            _ => Problem::new(node.span, "this distance must be above 0")
                .help("write `interest none` to tell every player of everything")
                .into(),
        }
    }

    /// What follows `saves`. A name that several kinds have means them all.
    pub(super) fn saves(&mut self, c: &mut Cursor<'a>) -> Res<()> {
        let kinds = [Kind::Stat, Kind::Pool, Kind::Effect, Kind::Ability];
        let mut save = |name: Name<'a>| {
            if kinds.iter().all(|&kind| self.names.index(kind, name.text).is_none()) {
                return Err(self.names.unknown(name, "stat, pool, effect or ability", &kinds, []));
            }
            let stat = self.names.find::<StatId>(name.text).map(|_| self.plain_stat(name)).transpose()?;
            let saves = &mut self.catalog.saves;
            saves.stats.extend(stat);
            saves.pools.extend(self.names.find::<PoolId>(name.text));
            saves.effects.extend(self.names.find::<EffectId>(name.text));
            saves.abilities.extend(self.names.find::<AbilityId>(name.text));
            Ok(())
        };
        all(c.names("a stat, a pool, an effect or an ability", &[])?.into_iter().map(&mut save)).map(drop)
    }

    fn phases(&mut self, c: &mut Cursor<'a>) -> Res<()> {
        let slot = |c: &mut Cursor| c.after("slot", |c| c.one_of(&[("all", true), ("casts", false)]));
        let first = slot(c)?;
        self.catalog.clock = c.after("clock", |c| self.read_id(c))?;
        self.catalog.slot_all = if first.is_none() { slot(c)? } else { first }.unwrap_or(false);
        Ok(())
    }

    /// `stat Name [default N | = EXPR] [min EXPR] [max EXPR] [seen by ...]`
    pub(super) fn stat(&mut self, index: usize, declaration: &Declaration<'a>) -> Stat {
        let (id, name) = (StatId::from_index(index), declaration.name);
        let mut stat = Stat { name: name.text.into(), span: name.span, ..Stat::default() };
        let read = self.line(declaration.lines[0], |this, c| {
            let ([default, formula, min, max], seen_by) = clauses(c, ["default", "=", "min", "max"])?;
            stat.seen_by = seen_by;
            if let (Some(default), Some(_)) = (&default, &formula) {
                return Problem::new(default.span, "a stat has a default or a formula, not both").into();
            }
            this.scope = Scope::formula("a default");
            let default = default.map_or(Ok(0.0), |node| this.constant(&node, Type::Number));
            let (base, bounded) = (&[Derived::Base(id)][..], &[Derived::Base(id), Derived::Value(id)][..]);
            let parts =
                [(formula, &mut stat.formula, base), (min, &mut stat.min, bounded), (max, &mut stat.max, bounded)];
            let parts = all(parts.into_iter().map(|(node, part, readers)| {
                *part = node.map(|node| this.derived(&node, readers, "a stat's formula or bound")).transpose()?;
                Ok(())
            }));
            stat.default = both(default, parts)?.0;
            Ok(())
        });
        if read.is_none() {
            self.names.broken.insert(name.text);
        }
        stat
    }

    /// `pool Name max EXPR [regen EXPR] [seen by ...]`
    pub(super) fn pool(&mut self, index: usize, declaration: &Declaration<'a>) -> Pool {
        let (what, name) = (Derived::Pool(PoolId::from_index(index)), declaration.name);
        let read = self.line(declaration.lines[0], |this, c| {
            let ([max, regen], seen_by) = clauses(c, ["max", "regen"])?;
            let max = max.ok_or_else(|| {
                Problem::new(name.span, "a pool needs a `max`")
                    .help("add one, as in `max 100`")
                    .fix(Span { start: name.span.end, ..name.span }, " max 100")
            })?;
            let max = this.derived(&max, &[what], "a pool's max");
            let regen = regen.map(|node| this.derived(&node, &[what], "a pool's regen")).transpose();
            Ok((both(max, regen)?, seen_by))
        });
        let ((max, regen), seen_by) =
            read.unwrap_or(((Property { value: Num::Const(0.0), span: name.span }, None), SeenBy::All));
        Pool { name: name.text.into(), span: name.span, seen_by, max, regen, rank: 0 }
    }

    fn derived(&mut self, node: &Node<'a>, readers: &[Derived], place: &'static str) -> Res<Property<Num>> {
        self.scope = Scope::formula(place);
        let property = self.property(node, Self::number)?;
        readers.iter().for_each(|&reader| self.record_reads(reader, node.span));
        Ok(property)
    }
}
