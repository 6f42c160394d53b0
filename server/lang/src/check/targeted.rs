//! Checks the statements that act on a target.

use super::Checker;
use super::scope::SelfAccess;
use super::selector::is_selector;
use super::statement::assignments;
use super::types::Type;
use crate::catalog::*;
use crate::problem::{Problem, Res, all, both};
use crate::syntax::{Cursor, Name, Node};

impl<'a> Checker<'a> {
    pub(super) fn targeted_statement(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        match word.text {
            "deal" | "heal" => self.hit(word, c),
            "gain" | "lose" | "set" => self.change(word, c),
            "apply" => self.apply(word, c),
            "remove" => self.remove(word, c),
            "revive" => self.revive(word, c),
            "ask" => self.ask(word, c),
            "move" if c.contains("from") => self.move_cards(word, c),
            "move" | "walk" | "face" => self.movement(word, c),
            "dash" => self.dash(word, c),
            "push" => self.push(word, c),
            "stop" | "halt" | "despawn" => {
                let who = if c.is_done() { None } else { Some(c.expr()?) };
                self.with_target(word, who, |_| match word.text {
                    "stop" => Ok(TargetedAction::Stop),
                    "halt" => Ok(TargetedAction::Halt),
                    _ => Ok(TargetedAction::Despawn),
                })
            }
            "reset" => {
                let ability = c.operand()?;
                self.with_target(word, who_after("on", c)?, |this| {
                    this.ability_value(&ability).map(TargetedAction::Reset)
                })
            }
            "draw" => {
                let count = c.expr()?;
                self.with_target(word, who_after("to", c)?, |this| this.number(&count).map(TargetedAction::Draw))
            }
            "award" => {
                let (award, amount) = (self.award(c.name("a name for the award")?, true), c.expr()?);
                self.with_target(word, who_after("to", c)?, |this| {
                    Ok(TargetedAction::Award(award, this.number(&amount)?))
                })
            }
            "card" => self.card(word, c),
            "shuffle" => self
                .read_id(c)
                .and_then(|pile| self.with_target(word, who_after("on", c)?, |_| Ok(TargetedAction::Shuffle(pile)))),
            "clear" => self
                .read_id(c)
                .and_then(|table| self.with_target(word, who_after("on", c)?, |_| Ok(TargetedAction::Clear(table)))),
            "unplan" => c
                .expect("all")
                .and_then(|()| self.with_target(word, who_after("on", c)?, |_| Ok(TargetedAction::UnplanAll))),
            _ => Problem::new(word.span, format!("`{}` starts a line of its own", word.text)).into(),
        }
    }

    /// Checks an action and its target. If `who` is a selector, the action may read `it`.
    pub(super) fn with_target(
        &mut self,
        word: Name,
        who: Option<Node<'a>>,
        targeted: impl FnOnce(&mut Self) -> Res<TargetedAction>,
    ) -> Res<Action> {
        let targeted = self.with_it(is_selector(who.as_ref()), targeted);
        let (targeted, who) = both(targeted, self.who(who.as_ref(), word.span))?;
        Ok(Action::To(who, targeted))
    }

    fn hit(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let heal = word.text == "heal";
        *if heal { &mut self.scope.used.heals } else { &mut self.scope.used.deals } = true;
        let (amount, who) = (c.expr()?, c.expect("to").and_then(|()| c.expr())?);
        let mut tags = Vec::new();
        while c.is_word(0) && (c.word() != "by" || !tags.is_empty() || self.names.find::<TagId>("by").is_some()) {
            tags.push(c.reference("a tag")?);
        }
        if c.word() == "," && !tags.is_empty() {
            return Err(c.unexpected("a tag").help("write the names with only spaces between them"));
        }
        self.need_setting("damage", word.span, "a hit", "Pool")?;
        self.note_share(self.catalog.damage, &amount);
        self.with_target(word, Some(who), |this| {
            let (amount, mut computed_tags) =
                both(this.number(&amount), all(tags.iter().map(|tag| this.reference(tag))))?;
            let tags = computed_tags.iter().filter_map(Ref::fixed).collect();
            computed_tags.retain(|tag| tag.fixed().is_none());
            Ok(TargetedAction::Hit { heal, amount, tags, computed_tags })
        })
    }

    fn apply(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let effect = c.reference("an effect")?;
        let length = c.after("for", Cursor::expr)?;
        let who = c.after("to", Cursor::expr)?;
        let length = if length.is_none() { c.after("for", Cursor::expr)? } else { length };
        let given = assignments(c)?;
        let length = c.only(|c| if length.is_none() { c.after("for", Cursor::expr) } else { Ok(length) })?;
        self.with_target(word, who, |this| {
            let (effect, length) = both(this.reference(&effect), this.optional(length.as_ref(), Self::duration))?;
            let parameters =
                all(given.iter().map(|(name, node)| Ok((name.text.into(), this.parameter(&effect, *name, node)?))))?;
            Ok(TargetedAction::Apply { effect, length, parameters })
        })
    }

    /// Checks the value that `with` gives to a `keep`, which every effect that may be meant must have.
    fn parameter(&mut self, effect: &Ref<EffectId>, name: Name<'a>, node: &Node<'a>) -> Res<Expr> {
        let abilities = self.interfaces.partition_point(|interface| !interface.is_effect());
        let keep_of = |this: &Self, effect: EffectId| {
            let interface = abilities + effect.index();
            this.keep_position(interface, name.text).map(|keep| this.keep_type(interface, keep))
        };
        match effect {
            Ref::Fixed(effect) => self.keep_parameter(abilities + effect.index(), name, node).map(|(_, value)| value),
            Ref::Computed(effect) if self.origin(effect).is_some() => {
                let value = self.value(node)?;
                let wanted = format!("keep `{}` that holds {}", name.text, Type::of(&value).noun());
                self.check_names(effect, &wanted, name.span, |this, symbol| {
                    let found = keep_of(this, this.catalog.symbols[SymbolId(symbol as u32)].effect?);
                    let fits =
                        found.is_some_and(|found| found.is_err() || found.is_ok_and(|it| it == Type::of(&value)));
                    (!fits).then(|| format!("`{}` has no {wanted}", this.symbol_name(symbol)))
                })?;
                Ok(value)
            }
            Ref::Computed(_) => {
                Problem::new(name.span, "`with` needs an effect that is named outright, or read from a sheet").into()
            }
        }
    }

    /// `Effect` or `tagged Tag`.
    pub(super) fn what(&mut self, c: &mut Cursor<'a>) -> Res<What> {
        if c.is_word(1) && c.eat("tagged") {
            self.read_reference(c).map(What::Tagged)
        } else {
            self.read_reference(c).map(What::Effect)
        }
    }

    fn remove(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let mut after_first = *c;
        let is_computed = after_first.reference("").is_ok_and(|first| first.name().is_none())
            && matches!(after_first.word(), "" | "from" | "applied");
        let uncounted = is_computed
            || c.is_word(0) && (c.word() == "tagged" || matches!(c.peek(1), "" | "from" | "applied" | "to" | "on"))
            || self.names.find::<EffectId>(c.word()).is_some() && self.names.find::<EffectId>(c.peek(1)).is_none();
        let count = if uncounted || c.is_done() { None } else { Some(c.expr()?) };
        let what = self.what(c)?;
        let who = c.after("from", Cursor::expr)?;
        let source = c.only(|c| c.after("applied", |c| c.expect("by").and_then(|()| c.expr())))?;
        self.with_target(word, who, |this| {
            let count = this.optional(count.as_ref(), Self::number);
            let (count, applied_by) = both(count, this.optional(source.as_ref(), Self::entity))?;
            Ok(TargetedAction::Remove { count, what, applied_by })
        })
    }

    fn revive(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let (who, amount) = who_before("with", c, Cursor::expr)?;
        self.need_setting("damage", word.span, "`revive`", "Pool")?;
        self.with_target(word, who, |this| this.number(&amount).map(TargetedAction::Revive))
    }

    fn card(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let ability = c.operand()?;
        let pile = c.after("into", |c| self.read_id(c))?.unwrap_or(PileId::DISCARDS);
        self.with_target(word, who_after("to", c)?, |this| {
            Ok(TargetedAction::Card(this.ability_value(&ability)?, pile))
        })
    }

    fn move_cards(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let (mut count, mut one) = (None, None);
        if c.eat("card") {
            one = Some(c.operand()?);
        } else if !c.eat_pair("all", "cards")? {
            count = Some(c.expr()?);
            c.keyword(&["cards", "card"])?;
        }
        let from = c.expect("from").and_then(|()| self.read_id(c))?;
        let to = c.expect("to").and_then(|()| self.read_id(c))?;
        self.with_target(word, who_after("on", c)?, |this| {
            let cards = match (count, one) {
                (Some(count), _) => Cards::Count(this.number(&count)?),
                (_, Some(ability)) => Cards::One(this.ability_value(&ability)?),
                _ => Cards::All,
            };
            Ok(TargetedAction::MoveCards { cards, from, to })
        })
    }

    fn movement(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let (preposition, targeted): (_, fn(Point) -> TargetedAction) = match word.text {
            "face" => ("toward", TargetedAction::Face),
            "walk" => {
                ("to", self.need_setting("movement", word.span, "`walk`", "Stat").map(|()| TargetedAction::Walk)?)
            }
            _ => ("to", TargetedAction::Move),
        };
        let (who, place) = who_before(preposition, c, Cursor::position)?;
        self.with_target(word, who, |this| this.position(&place).map(targeted))
    }

    fn push(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        let (who, distance) = (c.expr()?, c.expect("by").and_then(|()| c.expr())?);
        let from = c.expect("from").and_then(|()| c.position())?;
        let over = c.only(|c| c.after("over", Cursor::expr))?;
        self.with_target(word, Some(who), |this| {
            let (distance, from) = both(this.number(&distance), this.position(&from))?;
            Ok(TargetedAction::Push { distance, from, over: this.optional(over.as_ref(), Self::duration)? })
        })
    }

    /// `ask Question ["text"] [to WHO] [from LO to HI] within D`
    fn ask(&mut self, word: Name<'a>, c: &mut Cursor<'a>) -> Res<Action> {
        // A selector can have its own `within`, so the last one on the line is split off first.
        let within = c.split_off("within");
        let (name, text) = (c.name("a name for the question")?, c.optional_text());
        let question = self.open_question(word, name, text)?;
        let who = c.after("to", Cursor::expr)?;
        let range = c.after("from", |c| Ok((c.expr()?, c.expect("to").and_then(|()| c.expr())?)))?;
        c.end()?;
        let within = within.ok_or_else(|| c.unexpected("`within` and a time"))?.only(Cursor::expr)?;
        self.with_target(word, who, |this| {
            let range = match &range {
                Some((low, high)) => both(this.number(low), this.number(high)),
                None => Ok((Num::Const(0.0), Num::Const(1.0))),
            };
            let ((low, high), within) = both(range, this.duration(&within))?;
            Ok(TargetedAction::Ask { question, low, high, within })
        })
    }

    /// Registers a question, and returns its position among those of its declaration.
    fn open_question(&mut self, word: Name, name: Name<'a>, text: Option<&str>) -> Res<u32> {
        let id = self.question(name, true);
        if let Some(text) = text.filter(|_| self.catalog.questions[id].text.is_empty()) {
            self.catalog.questions[id].text = text.into();
        }
        let lasting = self.scope.interface.map(|interface| &mut self.interfaces[interface]).and_then(|interface| {
            let next = interface.questions.len();
            let position = *interface.question_positions.entry(id).or_insert(next);
            interface.questions.extend((position == next).then_some(id));
            (interface.is_effect() || interface.is_cast).then_some(position as u32)
        });
        let help = "a question needs an effect, or a cast with a windup or a channel, that lasts until it is answered";
        lasting
            .filter(|_| self.scope.self_access >= SelfAccess::Running)
            .ok_or_else(|| self.misplaced(word.span, "`ask`", help))
    }
}

/// Reads `[PREPOSITION WHO]` at the end of a line.
pub(super) fn who_after<'a>(preposition: &'static str, c: &mut Cursor<'a>) -> Res<Option<Node<'a>>> {
    c.only(|c| c.after(preposition, Cursor::expr))
}

/// Reads `[WHO] PREPOSITION VALUE` at the end of a line.
fn who_before<'a>(
    preposition: &'static str,
    c: &mut Cursor<'a>,
    value: fn(&mut Cursor<'a>) -> Res<Node<'a>>,
) -> Res<(Option<Node<'a>>, Node<'a>)> {
    let who = if c.word() == preposition { None } else { Some(c.expr()?) };
    c.expect(preposition)?;
    Ok((who, c.only(value)?))
}
