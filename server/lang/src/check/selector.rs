//! Checks selectors, and the targets of statements.

use super::{Checker, Kind};
use crate::Span;
use crate::catalog::*;
use crate::problem::{Problem, Res, both};
use crate::syntax::{Clause, Form, Node, Rank, Selection};

impl<'a> Checker<'a> {
    pub(super) fn selector(&mut self, node: &Node<'a>) -> Res<Box<Selector>> {
        match &node.form {
            Form::Selector(selection) => self.with_depth(1, node.span, |this| this.selection(selection, node.span)),
            _ => {
                let problem =
                    Problem::new(node.span, "expected a selector").choices(["all", "random", "lowest", "highest"]);
                Err(problem.help("such as `all enemies` or `random 2 allies`"))
            }
        }
    }

    /// Checks a selector that is used as a single entity.
    pub(super) fn single_selector(&mut self, selection: &Selection<'a>, span: Span) -> Res<Expr> {
        if !matches!(selection.count, Some(Node { form: Form::Number(1.0), .. })) {
            let problem = Problem::new(span, "this selector may pick several, so it is not one entity");
            return Err(problem.help("pick one, as in `lowest 1`, or go through them with `for`"));
        }
        Ok(Expr::Entity(Ent::Pick(self.selection(selection, span)?)))
    }

    pub(super) fn who(&mut self, node: Option<&Node<'a>>, span: Span) -> Res<Who> {
        match node {
            Some(node) if is_selector(Some(node)) => self.selector(node).map(Who::Selected),
            Some(node) => self.entity(node).map(Who::One),
            None => self.holder(span, "say whom it is done to").map(Who::One),
        }
    }

    pub(super) fn need_setting(&self, setting: &str, span: Span, what: &str, example: &str) -> Res<()> {
        if self.settings.contains(setting) || self.names.incomplete {
            return Ok(());
        }
        let problem = Problem::new(span, format!("{what} needs the catalog to declare `{setting}`"));
        Err(problem.help(format!("add the line `{setting} {example}`")))
    }

    fn selection(&mut self, selection: &Selection<'a>, span: Span) -> Res<Box<Selector>> {
        self.need_setting("damage", span, "a selector", "Pool")?;
        let viewer = match clause(selection, Clause::Of) {
            Some(node) => self.entity(node),
            None => self.holder(span, "say who is looking, as in `all enemies of someone`"),
        };
        if let Some((Kind::Effect, index)) = self.names.reading
            && selection.relation == Relation::Enemies
            && clause(selection, Clause::Of).is_none()
        {
            self.lint_info.bare_enemies.push((EffectId::from_index(index), span, self.defines.outermost()));
        }
        let area = self.area(selection);
        let filter = self.with_it(true, |this| this.optional(clause(selection, Clause::Where), Self::truth));
        let ((viewer, area), (filter, pick)) = both(both(viewer, area), both(filter, self.pick(selection, span)))?;
        Ok(Box::new(Selector { pick, dead: selection.dead, relation: selection.relation, viewer, area, filter }))
    }

    fn pick(&mut self, selection: &Selection<'a>, span: Span) -> Res<Pick> {
        let Some(count) = &selection.count else { return Ok(Pick::All) };
        let count = self.number(count)?;
        if selection.rank == Rank::Random {
            return self.check_randomness(span).map(|()| Pick::Random(count));
        }
        let by = clause(selection, Clause::By).ok_or_else(|| {
            Problem::new(span, "`lowest` and `highest` need `by`")
                .help("end it with what to rank them by: `by it.Stat`")
        })?;
        let (by, _) = self.with_it(true, |this| this.quantity(by))?;
        Ok(if selection.rank == Rank::Lowest { Pick::Lowest { count, by } } else { Pick::Highest { count, by } })
    }

    fn area(&mut self, selection: &Selection<'a>) -> Res<Option<Area>> {
        let is_area = |kind: &Clause| matches!(kind, Clause::Within | Clause::Cone | Clause::Line);
        let Some((kind, nodes)) = selection.clauses.iter().find(|(kind, _)| is_area(kind)) else { return Ok(None) };
        self.scope.used.timed = true;
        Ok(Some(match (kind, nodes.as_slice()) {
            (Clause::Within, [radius, centre]) => {
                let (radius, centre) = both(self.number(radius), self.point(centre))?;
                Area::Circle { radius, centre }
            }
            (_, [length, breadth, of]) => {
                let ((length, breadth), of) = both(both(self.number(length), self.number(breadth)), self.entity(of))?;
                match kind {
                    Clause::Cone => Area::Cone { length, degrees: breadth, of },
                    _ => Area::Line { length, width: breadth, of },
                }
            }
            _ => {
                let problem = Problem::new(nodes[0].span, "a cone or a line has two measures");
                return Err(problem.help("write `in cone LENGTH, DEGREES of E` or `in line LENGTH, WIDTH of E`"));
            }
        }))
    }
}

pub(super) fn is_selector(node: Option<&Node>) -> bool {
    matches!(node, Some(Node { form: Form::Selector(_), .. }))
}

fn clause<'s, 'a>(selection: &'s Selection<'a>, wanted: Clause) -> Option<&'s Node<'a>> {
    selection.clauses.iter().find(|(kind, _)| *kind == wanted).and_then(|(_, nodes)| nodes.first())
}
