//! Effects, and the sections that they share with abilities.

use super::Checker;
use super::outline::{Outline, Section};
use super::scope::{EventContext, Reads, Scope, SelfAccess};
use super::settings::{present, seen_by};
use crate::catalog::*;
use crate::problem::{CURSOR, Problem, Res, both};
use crate::syntax::{Cursor, Name};

/// An `on answer` or `on timeout`, which finds its question once every `ask` has been read.
pub(super) struct Reply<'a> {
    header: Name<'a>,
    question: Option<Name<'a>>,
    body: Block,
}

#[derive(Clone, Copy)]
enum Hook {
    Apply,
    Expire,
    Remove,
    Reply,
}

impl<'a> Checker<'a> {
    pub(super) fn effect(&mut self, outline: &Outline<'a>) -> Effect {
        let name = self.interfaces[outline.interface].name;
        let mut effect = Effect { name: name.text.into(), span: name.span, ..Effect::default() };
        effect.keeps = self.keeps(outline.interface);
        let as_modifier =
            |place| Scope { reads: Reads::Modifier, ..Scope::part(outline.interface, SelfAccess::Running, place) };
        for &line in &outline.properties {
            self.scope = match line.word() {
                "grants" => as_modifier("a rank"),
                _ => Scope::part(outline.interface, SelfAccess::Running, "an effect's property"),
            };
            self.line(line, |this, c| this.effect_property(c, &mut effect));
        }
        for &line in &outline.ability_modifiers {
            self.scope = as_modifier("a modifier");
            effect.ability_modifiers.extend(self.line(line, Self::ability_modifier));
        }
        for &line in &outline.modifiers {
            if self.names.find::<LinkId>(line.word()).is_some() {
                self.scope = Scope::part(outline.interface, SelfAccess::Running, "a link's modifier");
                self.line(line, |this, c| this.link_modifier(c, &mut effect));
                continue;
            }
            self.scope = as_modifier("a modifier");
            effect.modifiers.extend(self.line(line, Self::modifier));
        }
        if let Some(stray) = outline.body.first() {
            self.scope = Scope::part(outline.interface, SelfAccess::Running, "an effect");
            self.line(*stray, Self::stray_line);
        }
        let mut replies = Vec::new();
        for section in &outline.sections {
            self.effect_section(outline.interface, section, &mut effect, &mut replies);
        }
        self.check_drives(outline, &effect);
        effect.questions = self.questions(outline.interface, replies);
        effect.carried = self.carried(&effect.tags);
        (effect.grants, effect.ranks) = self.split_grants(effect.ranks);
        if effect.seen_by == SeenBy::None {
            effect.ranks.iter_mut().for_each(|rank| rank.is_secret = true);
            effect.ability_modifiers.iter_mut().for_each(|modifier| modifier.is_secret = true);
        }
        effect
    }

    fn stray_line(&mut self, c: &mut Cursor<'a>) -> Res<()> {
        if c.word() == CURSOR {
            return Err(self.effect_words(Problem::new(c.here(), CURSOR)));
        }
        if !self.is_statement(c) {
            return Err(self.unknown_statement(c));
        }
        let problem = Problem::new(c.span(), "an effect's statements stand in a section");
        Err(problem.help("put a header above it, such as `on apply`, `every 1s` or `after Damage of holder`"))
    }

    fn effect_property(&mut self, c: &mut Cursor<'a>, effect: &mut Effect) -> Res<()> {
        match c.take().text {
            "tagged" => effect.tags.extend(self.read_ids(c, &[])?),
            "immune" => effect.immune.extend(self.read_ids(c, &[])?),
            "grants" => effect.ranks.extend(self.grants(c)?),
            word @ ("name" | "text" | "icon") => present(word, c, &mut effect.presentation)?,
            "lasts" => effect.lasts = Some(self.read_property(c, Self::duration)?),
            "untargetable" => effect.untargetable = true,
            "hidden" => self.hidden(c, effect)?,
            "revealed" => effect.reveals = true,
            "drives" => effect.drives = true,
            "aura" => effect.auras.push(self.aura(c)?),
            "persists" => effect.persists = true,
            "seen" => effect.seen_by = seen_by(c)?,
            "stack" => {
                effect.per_source =
                    c.split_off("per").map(|mut c| c.only(|c| c.expect("source"))).transpose()?.is_some();
                effect.stacking = self.stacking(c)?;
            }
            "blocks" => self.blocks(c, effect)?,
            _ => c.skip_rest(),
        }
        Ok(())
    }

    fn stacking(&mut self, c: &mut Cursor<'a>) -> Res<Stacking> {
        Ok(match c.keyword(&["refresh", "extend", "count", "separate", "ignore", "strongest"])? {
            "extend" if c.eat_pair("up", "to")? => Stacking::Extend(Some(self.read_property(c, Self::duration)?)),
            "extend" => Stacking::Extend(None),
            "count" => {
                c.expect("up").and_then(|()| c.expect("to"))?;
                Stacking::Count(self.read_property(c, Self::number)?)
            }
            "strongest" => {
                c.expect("by")?;
                Stacking::Strongest(self.read_property(c, |this, node| Ok(this.quantity(node)?.0))?)
            }
            "separate" => Stacking::Separate,
            "ignore" => Stacking::Ignore,
            _ => Stacking::Refresh,
        })
    }

    fn blocks(&mut self, c: &mut Cursor<'a>, effect: &mut Effect) -> Res<()> {
        if c.eat("all") {
            let except = c.after("except", |c| self.read_ids::<TagId>(c, &[]))?;
            effect.stuns_except.get_or_insert_default().extend(except.unwrap_or_default());
            return Ok(());
        }
        for name in c.names("a tag, `all` or `moving`", &[])? {
            match name.text {
                "moving" => effect.roots = true,
                _ => effect.blocks.insert(self.id(name)?),
            }
        }
        Ok(())
    }

    fn modifier(&mut self, c: &mut Cursor<'a>) -> Res<Modifier> {
        use Operation::{Add, Multiply, Replace, Subtract};
        let (stat, operator) = (self.read_id(c), c.here());
        let operation = c.one_of(&[("+", Add), ("-", Subtract), ("x", Multiply), ("=", Replace)]);
        let operation = operation.map_err(|problem| problem.help("to multiply, write `x` with spaces: `Stat x 2`"))?;
        let node = c.expr();
        let value = node.and_then(|node| Ok((self.property(&node, Self::number)?, node)));
        let (stat, (value, node)) = both(stat, value)?;
        self.note_percentage(Some(Quantity::Stat(stat)), operator, &node, "x");
        self.record_reads(Derived::Value(stat), value.span);
        Ok(Modifier { stat, operation, value })
    }

    fn effect_section(
        &mut self,
        interface: usize,
        section: &Section<'a>,
        effect: &mut Effect,
        replies: &mut Vec<Reply<'a>>,
    ) {
        self.scope = Scope::part(interface, SelfAccess::Running, "this section");
        match section.header.word() {
            "think" => effect.thinks.extend(self.think(section)),
            "every" => effect.beats.extend(self.beat(section)),
            "on" => {
                use Hook::{Apply, Expire, Remove, Reply};
                let hooks =
                    [("apply", Apply), ("expire", Expire), ("remove", Remove), ("answer", Reply), ("timeout", Reply)];
                let (blocks, self_access, event_context) = match self.hook(section, &hooks) {
                    Some(Apply) => (&mut effect.on_apply, SelfAccess::Running, EventContext::Nothing),
                    Some(Expire) => (&mut effect.on_expire, SelfAccess::Ending, EventContext::Nothing),
                    Some(Remove) => {
                        (&mut effect.on_remove, SelfAccess::Ending, EventContext::Ending(EventKind::Removed))
                    }
                    Some(Reply) => return replies.push(self.reply(section)),
                    None => return,
                };
                (self.scope.self_access, self.scope.event_context) = (self_access, event_context);
                blocks.push(self.section(&section.lines));
            }
            _ => effect.rules.extend(self.rule(section).map(|rule| self.catalog.rules.push(rule))),
        }
    }

    /// Reads `on WORD`. If that fails, the statements are still checked.
    pub(super) fn hook<T: Copy>(&mut self, section: &Section<'a>, hooks: &[(&str, T)]) -> Option<T> {
        let hook = self.line(section.header, |_, c| {
            c.skip();
            let named = matches!(c.word(), "answer" | "timeout") && c.is_word(1);
            c.one_of(hooks).inspect(|_| {
                if named {
                    c.skip()
                }
            })
        });
        if hook.is_none() {
            self.scope.lenient = true;
            self.section(&section.lines);
        }
        hook
    }

    /// `every EXPR [partial] [restarts]`, or `think EXPR`.
    pub(super) fn beat(&mut self, section: &Section<'a>) -> Option<Beat> {
        let in_effect = self.scope.interface.is_some_and(|interface| self.interfaces[interface].is_effect());
        let header = self.line(section.header, |this, c| {
            c.skip();
            let interval = this.read_property(c, Self::duration)?;
            let partial = in_effect && c.eat("partial");
            let restarts = in_effect && c.eat("restarts");
            Ok((interval, partial || in_effect && c.eat("partial"), restarts))
        });
        if self.scope.interface.is_some() {
            self.scope.self_access = SelfAccess::Periodic;
        }
        let body = self.section(&section.lines);
        header.map(|(interval, partial, restarts)| Beat { interval, partial, restarts, body })
    }

    pub(super) fn reply(&mut self, section: &Section<'a>) -> Reply<'a> {
        let mut c = section.header;
        c.skip();
        let header = c.take();
        self.scope.answer = header.text == "answer";
        Reply { header, question: c.is_word(0).then(|| c.take()), body: self.section(&section.lines) }
    }

    pub(super) fn questions(&mut self, interface: usize, replies: Vec<Reply<'a>>) -> Vec<Question> {
        let blank = |&id| Question { id, on_answer: Vec::new(), on_timeout: Vec::new() };
        let mut questions: Vec<_> = self.interfaces[interface].questions.iter().map(blank).collect();
        self.scope = Scope::part(interface, SelfAccess::Running, "this section");
        for reply in replies {
            let position = self.replied_to(interface, &reply);
            if let Some(question) = self.recover(reply.header.span, position).map(|at| &mut questions[at]) {
                let blocks =
                    if reply.header.text == "answer" { &mut question.on_answer } else { &mut question.on_timeout };
                blocks.push(reply.body);
            }
        }
        questions
    }

    fn replied_to(&self, interface: usize, reply: &Reply<'a>) -> Res<usize> {
        let interface = &self.interfaces[interface];
        let Name { text: header, span } = reply.header;
        match (reply.question, interface.questions.len()) {
            (Some(name), _) => {
                let position = self.names.find(name.text).and_then(|id| interface.question_positions.get(&id).copied());
                position.ok_or_else(|| {
                    let asked = interface.questions.iter().map(|id| self.catalog.questions[*id].name.as_str());
                    self.names.unknown(name, &format!("question of `{}`", interface.name.text), &[], asked)
                })
            }
            (None, 1) => Ok(0),
            (None, 0) => {
                Problem::new(span, format!("`{}` has no `ask` for this to follow", interface.name.text)).into()
            }
            (None, _) => {
                let problem = Problem::new(span, format!("`{}` asks several questions", interface.name.text));
                Err(problem.help(format!("say which: `on {header} Question`")))
            }
        }
    }
}

/// Removes duplicates, and keeps the first of each.
pub(super) fn without_repeats<I: Id>(mut ids: Vec<I>) -> Vec<I> {
    let mut seen = std::collections::HashSet::new();
    ids.retain(|id| seen.insert(id.index()));
    ids
}
