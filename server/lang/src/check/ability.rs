//! Checks abilities.

use super::Checker;
use super::effect::Reply;
use super::names::{Kind, named};
use super::outline::{Outline, Section};
use super::scope::{EventContext, Scope, SelfAccess};
use super::settings::present;
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::problem::{Problem, Res, both};
use crate::syntax::Cursor;

#[derive(Clone, Copy)]
enum Hook {
    Start,
    Finish,
    Stop,
    Hit,
    Miss,
    Land,
    Arrive,
    Reply,
}

impl<'a> Checker<'a> {
    pub(super) fn ability(&mut self, outline: &Outline<'a>) -> Ability {
        let interface = &self.interfaces[outline.interface];
        let (name, target) = (interface.name, interface.target.unwrap_or_default());
        let mut ability = Ability { name: name.text.into(), span: name.span, target, ..Ability::default() };
        ability.keeps = self.keeps(outline.interface);
        self.dashes = Default::default();
        for &line in &outline.properties {
            self.scope = property_scope(outline.interface, line.word());
            self.line(line, |this, c| this.ability_property(c, &mut ability));
        }
        self.scope = Scope::part(outline.interface, SelfAccess::Running, "an ability's body");
        ability.body = self.section(&outline.body);
        let mut replies = Vec::new();
        for section in &outline.sections {
            self.ability_section(outline.interface, section, &mut ability, &mut replies);
        }
        ability.questions = self.questions(outline.interface, replies);
        ability.carried = self.carried(&ability.tags);
        self.check_pairings(outline, target);
        // A parent may leave these for its children to complete.
        ability.cancellable = ability.cancellable.take().filter(|_| ability.windup.is_some());
        ability.flies = ability.flies.take().filter(|_| target != Targeting::Own);
        ability
    }

    fn ability_property(&mut self, c: &mut Cursor<'a>, ability: &mut Ability) -> Res<()> {
        let word = c.take();
        match word.text {
            "tagged" => ability.tags.extend(self.read_ids(c, &[])?),
            "name" | "text" | "icon" => present(word.text, c, &mut ability.presentation)?,
            "takes" => ability.takes.extend(self.takes(c)?),
            "range" => ability.range = Some(self.read_property(c, Self::number)?),
            "requires" => {
                let test = c.expr()?;
                c.expect("else").map_err(|problem| problem.help("end it with `else \"why it is refused\"`"))?;
                ability.requires.push((self.property(&test, Self::truth)?, c.text("a message in quotes")?.into()));
            }
            "costs" => ability.costs.push(self.cost(c)?),
            "cooldown" => ability.cooldown = Some(self.cooldown(c)?),
            "shares" => ability.shares.push((self.group(c)?, self.read_property(c, Self::duration)?)),
            "off" => ability.off_cast = c.expect("cast").map(|()| true)?,
            "windup" => ability.windup = Some(self.read_property(c, Self::duration)?),
            "channel" if c.size() == 1 && c.eat("open") => ability.channel = Some(Channel::Open),
            "channel" => ability.channel = Some(Channel::Timed(self.read_property(c, Self::duration)?)),
            "pushed" => ability.pushes.push(self.push_back(c)?),
            "interrupted" => match c.expect("by").map(|()| c.eat("moving"))? {
                true => ability.interrupted_by_moving = true,
                false => ability.interrupts.push(self.pattern(c)?),
            },
            "uninterruptible" => ability.uninterruptible = true,
            "releasable" => ability.releasable = true,
            "cancellable" if c.eat_pair("down", "to")? => {
                ability.cancellable = Some(self.read_property(c, Self::duration)?)
            }
            "cancellable" => ability.cancellable = Some(Property { value: Num::Const(1.0), span: word.span }),
            "flies" => {
                ability.flies = Some(self.read_property(c, Self::number)?);
                ability.sweep = c.after("for", |c| self.sweep(c))?;
            }
            "needs" => ability.needs_sight = c.expect("sight").map(|()| true)?,
            "holds" => ability.holds_facing = c.expect("facing").map(|()| true)?,
            _ => c.skip_rest(),
        }
        Ok(())
    }

    /// Returns `None` if the interface left this choice out, which has been reported already.
    fn takes(&mut self, c: &mut Cursor<'a>) -> Res<Option<Takes>> {
        let name = c.take().text;
        let takes = self.scope.interface.map_or(&[][..], |interface| &self.interfaces[interface].takes);
        let Some((position, &(_, of))) = takes.iter().enumerate().find(|(_, (taken, _))| *taken == name) else {
            c.skip_rest();
            return Ok(None);
        };
        self.names.references.declare(name, "choice");
        self.scope.choices = position;
        c.expect("from")?;
        let from = if of == Type::Ability {
            Choices::Pile(self.read_id(c)?)
        } else {
            let (low, high) = (c.expr()?, c.expect("to").and_then(|()| c.expr())?);
            let (low, high) = both(self.property(&low, Self::number), self.property(&high, Self::number))?;
            Choices::Range(low, high)
        };
        Ok(Some(Takes { name: name.into(), from }))
    }

    fn cost(&mut self, c: &mut Cursor<'a>) -> Res<Cost> {
        let (pool, amount) = (c.name("a pool")?, c.expr()?);
        let mut at_start = c.eat_pair("at", "start")?;
        let payer = c.after("from", Cursor::operand)?;
        at_start = at_start || c.eat_pair("at", "start")?;
        self.note_share(self.names.find(pool.text), &amount);
        let (pool, amount) = both(self.id(pool), self.property(&amount, Self::number))?;
        Ok(Cost { pool, amount, payer: self.optional(payer.as_ref(), Self::entity)?.unwrap_or(Ent::Holder), at_start })
    }

    fn cooldown(&mut self, c: &mut Cursor<'a>) -> Res<Cooldown> {
        let length = self.read_property(c, Self::duration)?;
        let from_start = c.eat_pair("from", "start")?;
        let charges = c.after("charges", |c| self.whole(&c.expr()?, 1, u32::MAX))?.unwrap_or(1);
        Ok(Cooldown { length, charges, from_start: from_start || c.eat_pair("from", "start")? })
    }

    fn group(&mut self, c: &mut Cursor<'a>) -> Res<GroupId> {
        let name = c.name(Kind::Group.a_noun())?;
        let (index, new) = self.names.intern(Kind::Group, name);
        Ok(if new { self.catalog.groups.push(named(name)) } else { GroupId::from_index(index) })
    }

    fn push_back(&mut self, c: &mut Cursor<'a>) -> Res<PushBack> {
        c.expect("back")?;
        let by = self.read_property(c, Self::duration)?;
        c.expect("at").and_then(|()| c.expect("most"))?;
        let at_most = self.whole(&c.expr()?, 0, u32::MAX)?;
        c.expect("by")?;
        Ok(PushBack { by, at_most, pattern: self.pattern(c)? })
    }

    fn ability_section(
        &mut self,
        interface: usize,
        section: &Section<'a>,
        ability: &mut Ability,
        replies: &mut Vec<Reply<'a>>,
    ) {
        use Hook::*;
        self.scope = Scope::part(interface, SelfAccess::Running, "this section");
        match section.header.word() {
            "every" => ability.beats.extend(self.beat(section)),
            "on" => {
                let hooks = [
                    ("start", Start),
                    ("finish", Finish),
                    ("stop", Stop),
                    ("hit", Hit),
                    ("miss", Miss),
                    ("land", Land),
                    ("arrive", Arrive),
                    ("answer", Reply),
                    ("timeout", Reply),
                ];
                let (blocks, self_access, event_context) = match self.hook(section, &hooks) {
                    Some(Start) => (&mut ability.on_start, SelfAccess::Running, EventContext::Nothing),
                    Some(Finish) => (&mut ability.on_finish, SelfAccess::Ending, EventContext::Nothing),
                    Some(Stop) => (&mut ability.on_stop, SelfAccess::Ending, EventContext::Ending(EventKind::Stopped)),
                    Some(Hit) => {
                        self.scope.has_met_target = ability.sweep.is_some() || !self.interfaces[interface].flies;
                        (&mut ability.on_hit, SelfAccess::Keeps, EventContext::Nothing)
                    }
                    Some(Miss) => (&mut ability.on_miss, SelfAccess::Keeps, EventContext::Nothing),
                    Some(Land) => (&mut ability.on_land, SelfAccess::Keeps, EventContext::Nothing),
                    Some(Arrive) => (&mut ability.on_arrive, SelfAccess::Keeps, EventContext::Nothing),
                    Some(Reply) => return replies.push(self.reply(section)),
                    None => return,
                };
                (self.scope.self_access, self.scope.event_context) = (self_access, event_context);
                blocks.push(self.section(&section.lines));
            }
            "think" => self
                .report(Problem::new(section.header.span(), "only an archetype, or an effect that `drives`, thinks")),
            _ => self.report(
                Problem::new(section.header.span(), "only an effect has rules")
                    .help("put this rule in an effect, and let the ability apply it"),
            ),
        }
    }

    /// Reports lines that need, or rule out, another line. It looks at the text as written, so an error in one line
    /// causes no second error.
    fn check_pairings(&mut self, outline: &Outline<'a>, target: Targeting) {
        let lines = || outline.properties.iter().chain(outline.sections.iter().map(|section| &section.header));
        let find = |first: &str, second: &str| -> Option<Span> {
            lines().find(|c| c.word() == first && (second.is_empty() || c.peek(1) == second)).map(Cursor::span)
        };
        let (windup, channel) = (find("windup", "").is_some(), find("channel", "").is_some());
        let (flies, on_hit) = (find("flies", ""), find("on", "hit"));
        let sweep = lines().find(|c| c.word() == "flies" && c.contains("for")).map(Cursor::span);
        let (on_miss, on_land) = (find("on", "miss"), find("on", "land"));
        let is_complete = !outline.is_parent;
        let errors = [
            (find("off", ""), windup || channel, "only an instant can be `off cast`"),
            (find("cancellable", ""), channel, "an ability with a channel cannot be `cancellable`"),
            (find("cancellable", ""), is_complete && !windup && !channel, "`cancellable` needs a `windup`"),
            (find("pushed", ""), is_complete && !windup && !channel, "`pushed back` needs a `windup`"),
            (
                find("interrupted", ""),
                is_complete && !windup && !channel,
                "`interrupted by` needs a `windup` or a `channel`",
            ),
            (find("releasable", ""), is_complete && !channel, "`releasable` needs a `channel`"),
            (find("every", ""), is_complete && !channel, "an ability's `every` needs a `channel`"),
            (flies, is_complete && target == Targeting::Own, "`flies` needs a `target` other than self"),
            (flies, is_complete && on_hit.or(on_miss).or(on_land).is_none(), "`flies` needs an `on hit` section"),
            (
                on_hit,
                is_complete && flies.is_none() && !self.dashes.hits,
                "`on hit` needs `flies SPEED`, or a `dash` that `hits`",
            ),
            (
                sweep,
                is_complete && !matches!(target, Targeting::Point | Targeting::Own),
                "`flies ... for RANGE` needs `target point`",
            ),
            (on_miss, is_complete && sweep.is_none(), "`on miss` needs `flies SPEED for RANGE`"),
            (on_land, is_complete && sweep.is_none(), "`on land` needs `flies SPEED for RANGE`"),
            (find("on", "arrive"), is_complete && !self.dashes.any, "`on arrive` needs a `dash`"),
            (
                find("needs", ""),
                is_complete && target == Targeting::Own,
                "`needs sight` needs a `target` other than self",
            ),
            (find("holds", ""), is_complete && !windup && !channel, "`holds facing` needs a `windup` or a `channel`"),
        ];
        self.scope = Scope::part(outline.interface, SelfAccess::Nothing, "an ability");
        for (span, _, message) in errors.into_iter().filter(|(_, wrong, _)| *wrong) {
            span.and_then(|span| self.recover::<()>(span, Problem::new(span, message).into()));
        }
    }
}

fn property_scope<'a>(interface: usize, word: &str) -> Scope<'a> {
    match word {
        "takes" => Scope::part(interface, SelfAccess::Nothing, "an ability's checks").without_randomness(),
        "range" | "requires" | "costs" => Scope::part(interface, SelfAccess::Nothing, "an ability's checks"),
        "cancellable" => Scope::part(interface, SelfAccess::Nothing, "`down to`").without_randomness(),
        "pushed" | "interrupted" => Scope::part(interface, SelfAccess::Running, "this property"),
        _ => Scope::part(interface, SelfAccess::Keeps, "this property"),
    }
}
