//! Evaluates an expression a second time, slowly and with no effect on the room, to show the values inside it.

use ledger_lang::Span;
use ledger_lang::catalog::*;

use super::numbers::{binary, unary};
use super::scratch::Owner;
use super::{EvalContext, Evaluated, SimContext};
use crate::explanation::{Formula, Piece};
use crate::units::*;
use crate::value::Value;

/// A `let` or an argument that has more pieces than this is shown by its value alone.
const MAX_SUBSTITUTED_PIECES: usize = 40;

/// Draws the same random numbers as the evaluation that follows it will.
pub(super) fn explain(ctx: &mut SimContext, expr: &Num, span: Span, eval: &EvalContext) -> Formula {
    let (draws, before) = (ctx.room.rng.mark(), (ctx.scratch.work, ctx.scratch.halted, ctx.scratch.depends_on_time));
    let mut writer = Writer { ctx, eval: *eval, pieces: Vec::new() };
    let value = writer.number(expr, 0).ok();
    let pieces = writer.pieces;
    ctx.room.rng.seek(draws);
    (ctx.scratch.work, ctx.scratch.halted, ctx.scratch.depends_on_time) = before;
    Formula { pieces, value, span }
}

struct Writer<'c, 'w> {
    ctx: &'c mut SimContext<'w>,
    eval: EvalContext,
    pieces: Vec<Piece>,
}

impl Writer<'_, '_> {
    fn text(&mut self, text: &'static str) {
        self.pieces.push(Piece::Text(text));
    }

    fn input(&mut self, of: Option<ActorId>, name: impl Into<String>, value: Value) -> Value {
        self.pieces.push(Piece::Input(of, name.into(), value.clone()));
        value
    }

    /// Writes `open`, whatever `inner` writes, and a closing parenthesis.
    fn enclosed<T>(&mut self, open: &'static str, inner: impl FnOnce(&mut Self) -> Evaluated<T>) -> Evaluated<T> {
        self.text(open);
        inner(self).inspect(|_| self.text(")"))
    }

    /// An operator whose precedence is below `outer` gets parentheses.
    fn number(&mut self, expr: &Num, outer: u8) -> Evaluated<f64> {
        let catalog = self.ctx.catalog();
        let (of, name) = match expr {
            Num::Const(value) => {
                self.pieces.push(Piece::Constant(Value::Number(*value)));
                return Ok(*value);
            }
            Num::Generic(form) => return self.generic(form, outer).map(|value| value.number()),
            Num::Unary(how, operand) => return unary(*how, self.enclosed(call_of(*how), |it| it.number(operand, 0))?),
            Num::Binary(how, left, right) => return self.binary(*how, [left, right], outer),
            Num::Cell(cell) => return self.cell(cell),
            Num::Stat(of, stat) | Num::Base(of, stat) => (of, &catalog.stats[*stat].name),
            Num::Pool(of, pool) => (of, &catalog.pools[*pool].name),
            _ => {
                let value = self.ctx.number(expr, &mut self.eval)?;
                return Ok(self.input(None, name_of(expr, catalog), Value::Number(value)).number());
            }
        };
        // The entity is found only once, since it may be a random one.
        let who = self.ctx.entity(of, &mut self.eval)?;
        let (own, name) = match *expr {
            Num::Base(_, stat) => (Num::Base(Ent::It, stat), format!("base {name}")),
            Num::Stat(_, stat) => (Num::Stat(Ent::It, stat), name.clone()),
            Num::Pool(_, pool) => (Num::Pool(Ent::It, pool), name.clone()),
            _ => return Ok(0.0),
        };
        let value = self.ctx.number(&own, &mut EvalContext { it: who, ..self.eval })?;
        let shown = who.filter(|_| !matches!(of, Ent::Holder)).map(|who| who.id());
        Ok(self.input(shown, name, Value::Number(value)).number())
    }

    fn binary(&mut self, how: Binary, [left, right]: [&Num; 2], outer: u8) -> Evaluated<f64> {
        let (open, between, precedence) = match how {
            Binary::Add => ("(", " + ", 1),
            Binary::Subtract => ("(", " - ", 1),
            Binary::Multiply => ("(", " * ", 2),
            Binary::Divide => ("(", " / ", 2),
            Binary::Min => ("min(", ", ", 0),
            Binary::Max => ("max(", ", ", 0),
            Binary::Power => ("pow(", ", ", 0),
            Binary::Modulo => ("mod(", ", ", 0),
        };
        let operands = |this: &mut Self| {
            let left = this.number(left, precedence)?;
            this.text(between);
            binary(how, left, this.number(right, precedence + 1)?)
        };
        if precedence < outer.max(1) { self.enclosed(open, operands) } else { operands(self) }
    }

    fn cell(&mut self, cell: &Cell) -> Evaluated<f64> {
        let row = self.ctx.number(&cell.row, &mut self.eval)?;
        let column = cell.column.as_ref().map(|column| self.ctx.number(column, &mut self.eval)).transpose()?;
        let key = |keys: &Keys, key: f64| match keys.kind {
            CellKind::Name => self.ctx.catalog().symbols[SymbolId(key as u32)].name.clone(),
            _ => from_micros(to_micros(key)).to_string(),
        };
        let header = column.map(|column| format!(", {}", key(&cell.sheet.headers, column))).unwrap_or_default();
        let name = format!("{}({}{header})", cell.sheet.name, key(&cell.sheet.rows, row));
        Ok(self.input(None, name, Value::Number(cell.read(row, column))).number())
    }

    fn value(&mut self, expr: &Expr, outer: u8) -> Evaluated<Value> {
        match expr {
            Expr::Number(number) | Expr::Duration(number) => self.number(number, outer).map(Value::Number),
            Expr::Truth(test) => self.truth(test).map(Value::Truth),
            _ => self.ctx.value(expr, &mut self.eval).inspect(|value| self.pieces.push(Piece::Constant(value.clone()))),
        }
    }

    fn generic(&mut self, form: &Generic, outer: u8) -> Evaluated<Value> {
        let name = match form {
            Generic::If(test, yes, no) => {
                return self.enclosed("if(", |this| {
                    let holds = this.truth(test)?;
                    this.text(if holds { ", " } else { ", …, " });
                    this.value(if holds { yes } else { no }, 0).inspect(|_| this.text(if holds { ", …" } else { "" }))
                });
            }
            Generic::Bind { slot, value, body } => {
                let start = self.pieces.len();
                let value = self.value(value, 0)?;
                let local = (value.clone(), self.pieces.split_off(start));
                self.ctx.output.tracer.locals.insert(self.eval.base + *slot as usize, local);
                self.ctx.set_local(&self.eval, *slot, value);
                return self.value(body, outer);
            }
            Generic::Local(slot) => return Ok(self.local(*slot, outer)),
            Generic::Keep(at) => self.keep_name(*at as usize).map(|name| format!("self.{name}")),
            Generic::CastKeep(..) => Some("a cast's keep".into()),
            Generic::Choice(at) => match self.eval.owner {
                Owner::Cast(ability, _) => Some(self.ctx.catalog().abilities[ability].takes[*at as usize].name.clone()),
                _ => None,
            },
        };
        let value = self.ctx.generic(form, &mut self.eval)?;
        Ok(self.input(None, name.unwrap_or_default(), value))
    }

    fn keep_name(&self, at: usize) -> Option<&str> {
        let keeps = match self.eval.owner {
            Owner::Effect(effect, _) => &self.ctx.catalog().effects[effect].keeps,
            Owner::Cast(ability, _) => &self.ctx.catalog().abilities[ability].keeps,
            Owner::Nobody => return None,
        };
        Some(&keeps.get(at)?.name)
    }

    /// Writes the expression that gave a local its value, unless it has been changed since.
    fn local(&mut self, slot: Slot, outer: u8) -> Value {
        let value = self.ctx.local(&self.eval, slot);
        let known = self.ctx.output.tracer.locals.get(&(self.eval.base + slot as usize));
        match known.filter(|(first, pieces)| *first == value && pieces.len() <= MAX_SUBSTITUTED_PIECES) {
            Some((_, pieces)) if pieces.len() == 1 || outer == 0 => self.pieces.extend(pieces.clone()),
            Some((_, pieces)) => self.pieces.extend([&[Piece::Text("(")], &pieces[..], &[Piece::Text(")")]].concat()),
            None => self.pieces.push(Piece::Constant(value.clone())),
        }
        value
    }

    fn truth(&mut self, test: &Cond) -> Evaluated<bool> {
        match test {
            Cond::Generic(form) => self.generic(form, 0).map(|value| value.truth()),
            Cond::Not(inner) => self.enclosed("not (", |this| this.truth(inner)).map(|holds| !holds),
            Cond::And(left, right) | Cond::Or(left, right) => self.enclosed("(", |this| {
                let (first, is_and) = (this.truth(left)?, matches!(test, Cond::And(..)));
                this.text(if is_and { " and " } else { " or " });
                if first == is_and {
                    return this.truth(right);
                }
                this.text("…");
                Ok(first)
            }),
            Cond::Compare(how, left, right) => {
                // The room compares the two, so that this cannot disagree with it.
                let draws = self.ctx.room.rng.mark();
                self.value(left, 0)?;
                self.text(match how {
                    Comparison::Equal => " = ",
                    Comparison::NotEqual => " != ",
                    Comparison::Less => " < ",
                    Comparison::LessOrEqual => " <= ",
                    Comparison::Greater => " > ",
                    Comparison::GreaterOrEqual => " >= ",
                });
                self.value(right, 0)?;
                self.ctx.room.rng.seek(draws);
                self.ctx.truth(test, &mut self.eval)
            }
            _ => {
                let holds = self.ctx.truth(test, &mut self.eval)?;
                Ok(self.input(None, test_name(test, self.ctx.catalog()), Value::Truth(holds)).truth())
            }
        }
    }
}

fn call_of(how: Unary) -> &'static str {
    match how {
        Unary::Negate => "-(",
        Unary::Abs => "abs(",
        Unary::Floor => "floor(",
        Unary::Ceil => "ceil(",
        Unary::Round => "round(",
        Unary::Sqrt => "sqrt(",
        Unary::Log => "log(",
        Unary::Exp => "exp(",
        Unary::Sin => "sin(",
        Unary::Cos => "cos(",
    }
}

fn what_name<'c>(instances: &Instances, catalog: &'c Catalog) -> &'c str {
    match &instances.what {
        What::Effect(effect) => effect.fixed().map_or("an effect", |effect| &catalog.effects[effect].name),
        What::Tagged(tag) => tag.fixed().map_or("a tag", |tag| &catalog.tags[tag].name),
    }
}

/// The word by which a designer knows an input. One with no word here is shown by its value alone.
fn name_of(input: &Num, catalog: &Catalog) -> String {
    String::from(match input {
        Num::Stacks(instances) => return format!("stacks of {}", what_name(instances, catalog)),
        Num::Row(table, ..) => &catalog.tables[*table].name,
        Num::Event(which) => return format!("event.{which:?}").to_lowercase(),
        Num::Beats => "self.beats",
        Num::OwnStacks => "self.stacks",
        Num::Elapsed => "self.elapsed, in ticks",
        Num::Share => "self.share",
        Num::Answer => "answer",
        Num::CastRemaining(_) | Num::Remaining(_) => "remaining, in ticks",
        Num::Cooldown(..) | Num::Recharge(..) => "cooldown, in ticks",
        Num::EncounterElapsed => "elapsed, in ticks",
        Num::Charges(..) => "charges",
        Num::Distance(..) => "distance",
        Num::PathLength(..) => "pathlength",
        Num::Radius(_) => "radius",
        Num::Count(_) => "count",
        Num::Random(..) => "random",
        Num::Sum(_) | Num::AtLeast(..) | Num::AtMost(..) => "dice",
        Num::Cards(..) => "cards",
        Num::Players => "players",
        Num::Rank(..) => "rank",
        Num::Paid(_) => "paid",
        _ => "",
    })
}

fn test_name(test: &Cond, catalog: &Catalog) -> String {
    String::from(match test {
        Cond::Has(instances) => return format!("has {}", what_name(instances, catalog)),
        Cond::Event(which) => return format!("event.{which:?}").to_lowercase(),
        Cond::Chance(_) => "chance",
        Cond::Dead(_) => "dead",
        Cond::Moving(_) => "moving",
        Cond::Casting(..) => "casting",
        Cond::Having(_) => "having",
        Cond::Is(..) => "is",
        _ => "",
    })
}
