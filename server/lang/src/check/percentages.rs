//! Notes each percentage that is used as a plain amount, for the linter to judge.

use super::Checker;
use super::names::Kind;
use crate::catalog::*;
use crate::syntax::{Form, Node};
use crate::{Fix, Span};

pub(crate) struct Percentage {
    pub span: Span,
    pub value: f64,
    /// What it changes. It is `None` for an ability's cost, range or charges.
    pub of: Option<Quantity>,
    /// The multiplication that was probably meant, if there is one.
    pub fix: Option<Fix>,
}

impl<'a> Checker<'a> {
    /// The value of a percentage that is written here, or is the whole of a define.
    fn percentage(&self, node: &Node<'a>) -> Option<f64> {
        let define = node.name().filter(|name| !self.scope.locals.has(name.text));
        let define = define.and_then(|name| self.defines.value(self.names.index(Kind::Define, name.text)?));
        let (sign, node) = match define.unwrap_or(node) {
            Node { form: Form::Negate(inner), .. } => (-1.0, &**inner),
            node => (1.0, node),
        };
        let Form::Number(value) = node.form else { return None };
        self.sources.text(node.span).trim_end_matches([')', ' ']).ends_with('%').then_some(sign * value)
    }

    /// Notes `+ 20%`, `- 20%` or `add 20%`, for which `times` is the word that would multiply.
    pub(super) fn note_percentage(&mut self, of: Option<Quantity>, operator: Span, node: &Node<'a>, times: &str) {
        let Some(value) = self.percentage(node) else { return };
        let (sign, factor) = match self.sources.text(Span { end: node.span.start, ..operator }).trim() {
            "+" | "add" => ('+', 1.0 + value),
            "-" => ('-', 1.0 - value),
            _ => return,
        };
        let text = match node.name() {
            Some(define) => format!("{times} (1 {sign} {})", define.text),
            None => format!("{times} {}", millionths(factor)),
        };
        let span = Span { end: node.span.end, ..operator };
        self.lint_info.percentages.push(Percentage { span, value, of, fix: Some(Fix { span, text }) });
    }

    /// Notes `Stat + 20%` inside an expression.
    pub(super) fn note_sum(&mut self, left: &Num, left_span: Span, right: &Node<'a>) {
        let (&Num::Stat(_, stat) | &Num::Base(_, stat)) = left else { return };
        let between = self.sources.text(Span { start: left_span.end, end: right.span.start, ..left_span });
        let operator = Span { start: right.span.start - between.trim_start().len() as u32, ..right.span };
        self.note_percentage(Some(Quantity::Stat(stat)), operator, right, "*");
    }

    /// Notes an amount of a pool, such as `heal 20%`.
    pub(super) fn note_share(&mut self, pool: Option<PoolId>, node: &Node<'a>) {
        if let Some((pool, value)) = pool.zip(self.percentage(node)) {
            let of = Some(Quantity::Pool(pool));
            self.lint_info.percentages.push(Percentage { span: node.span, value, of, fix: None });
        }
    }
}
