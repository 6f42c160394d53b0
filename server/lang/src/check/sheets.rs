//! Declares sheets, and checks the expressions that read them.

use std::collections::HashSet;
use std::sync::Arc;

use super::Checker;
use super::calls::check_arity;
use super::constant::evaluate;
use super::declarations::Declaration;
use super::names::Kind;
use super::types::Type;
use crate::Span;
use crate::catalog::*;
use crate::problem::{Problem, Res, both};
use crate::sheet::{Grid, SheetReader};
use crate::syntax::{Cursor, Name, Node};

/// Some cells of one sheet: its keys, one column, or every column.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cells {
    Keys,
    Column(usize),
    All,
}

#[derive(Default)]
pub(super) struct Sheets<'a> {
    /// An entry is `None` if its sheet has an error.
    all: Vec<Option<(Arc<Sheet>, Grid<'a>)>>,
    /// The cells that have passed a check, by the check's name, so that many uses cost no more than one.
    checked: HashSet<(usize, Cells, String)>,
}

/// Reads `from "file"`, and returns the span by which [`Checker::data_files`] knows the file.
pub(super) fn read_path(c: &mut Cursor) -> Res<Span> {
    c.expect("from")?;
    let span = c.here();
    c.text("a path in quotes").map(|_| span)
}

impl From<CellKind> for Type {
    fn from(kind: CellKind) -> Self {
        match kind {
            CellKind::Number => Self::Number,
            CellKind::Duration => Self::Duration,
            CellKind::Truth => Self::Truth,
            CellKind::Name => Self::Name,
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn read_sheets(&mut self, declarations: &[Declaration<'a>]) {
        for declaration in declarations {
            let sheet = self.line(declaration.lines[0], |this, c| this.read_sheet(declaration.name, c));
            self.sheets.all.push(sheet);
        }
    }

    /// `from "file.csv" [linear]`
    fn read_sheet(&mut self, name: Name<'a>, c: &mut Cursor<'a>) -> Res<(Arc<Sheet>, Grid<'a>)> {
        let span = read_path(c)?;
        let is_linear = c.only(|c| Ok(c.eat("linear")))?;
        let file = *self.data_files.get(&span).ok_or_else(Problem::reported)?;
        let grid = Grid::parse(&self.sources.files[file as usize].text, file)?;
        let sheet =
            SheetReader::new(&grid, self.catalog.rate, &mut |text| self.symbol(text)).read(name.text, is_linear)?;
        Ok((sheet.into(), grid))
    }

    pub(super) fn sheet(&self, name: Name<'a>) -> Res<(usize, Arc<Sheet>)> {
        let index = self.names.index(Kind::Sheet, name.text);
        let index = index.ok_or_else(|| self.names.unknown(name, "sheet", &[Kind::Sheet], []))?;
        match self.sheets.all.get(index) {
            Some(read) => read.as_ref().map(|(sheet, _)| (index, sheet.clone())).ok_or_else(Problem::reported),
            None => Problem::new(name.span, "`rate` cannot read a sheet, whose durations depend on it").into(),
        }
    }

    /// `Sheet(ROW).column`, or with no field `Sheet(ROW, COLUMN)`.
    pub(super) fn cell(
        &mut self,
        name: Name<'a>,
        nodes: &[Node<'a>],
        field: Option<Name<'a>>,
        span: Span,
    ) -> Res<Expr> {
        let (index, sheet) = self.sheet(name)?;
        if field.is_none() && nodes.len() == 1 {
            let problem = Problem::new(span, format!("this does not say which column of `{}` to read", name.text));
            return Err(problem.help(format!("write `{0}(KEY).column` or `{0}(ROW, COLUMN)`", name.text)));
        }
        let (usage, arity) = if field.is_some() { ("KEY", 1) } else { ("ROW, COLUMN", 2) };
        check_arity(name, usage, arity..=arity, nodes, span)?;
        let column = match field {
            Some(field) if self.grid(index).cell(0, 0) == field.text => Ok((None, sheet.rows.kind)),
            Some(field) => self.column(index, &sheet, &field.into(), true).map(|(key, kind)| (Some(key), kind)),
            None => self.column(index, &sheet, &nodes[1], false).map(|(key, kind)| (Some(key), kind)),
        };
        let (row, (column, kind)) = both(self.key(&sheet, &sheet.rows, "row", &nodes[0], false), column)?;
        let cell = Num::Cell(Box::new(Cell { sheet, row, column }));
        Ok(match (kind, evaluate(&cell)) {
            (CellKind::Truth, Some(value)) => Expr::Truth(Cond::Const(value != 0.0)),
            (CellKind::Truth, None) => {
                let [cell, zero] = [cell, Num::Const(0.0)].map(|side| Box::new(Expr::Number(side)));
                Expr::Truth(Cond::Compare(Comparison::NotEqual, cell, zero))
            }
            (_, constant) => Type::from(kind).quantity(constant.map_or(cell, Num::Const)),
        })
    }

    /// `pick Sheet by COLUMN`
    pub(super) fn pick_row(&mut self, name: Name<'a>, node: &Node<'a>) -> Res<Expr> {
        let (index, sheet) = self.sheet(name)?;
        let is_header = node.name().is_some_and(|name| self.position_of(&sheet.headers, name.text).is_some());
        let (column, kind) = self.column(index, &sheet, node, is_header)?;
        if kind != CellKind::Number {
            return Problem::new(node.span, format!("a weight is a number, but this is {}", kind.noun())).into();
        }
        let cells = cells_of(&sheet, Some(&column));
        self.check_cells(index, cells, "weights", node.span, |_, weight| {
            (weight < 0.0).then(|| "a weight cannot be negative".into())
        })?;
        if let Some(at) = columns_of(&sheet, cells).find(|&at| sheet.columns[at - 1].cells.iter().all(|&it| it == 0.0))
        {
            return Err(self
                .grid(index)
                .error(0, at, "every weight is 0")
                .origin(node.span, || "it is picked by".into()));
        }
        Ok(Type::from(sheet.rows.kind).quantity(Num::Pick(sheet, column.into())))
    }

    fn grid(&self, index: usize) -> &Grid<'a> {
        &self.sheets.all[index].as_ref().expect("a sheet that is read has no error").1
    }

    /// Returns a column's key, and what the column holds.
    fn column(&mut self, index: usize, sheet: &Sheet, node: &Node<'a>, is_literal: bool) -> Res<(Num, CellKind)> {
        let key = self.key(sheet, &sheet.headers, "column", node, is_literal)?;
        let mut kinds = columns_of(sheet, cells_of(sheet, Some(&key))).map(|at| (at, sheet.columns[at - 1].kind));
        let (_, kind) = kinds.next().ok_or_else(Problem::reported)?;
        let Some((at, other)) = kinds.find(|(_, other)| *other != kind) else { return Ok((key, kind)) };
        let cause = format!("this is {}, but the column before it holds {}", other.noun(), kind.noun());
        Err(self
            .grid(index)
            .error(1, at, &cause)
            .origin(node.span, || "a computed column needs all of one type,".into()))
    }

    fn position_of(&self, keys: &Keys, name: &str) -> Option<usize> {
        self.symbols.find(name).filter(|_| keys.kind == CellKind::Name).and_then(|symbol| keys.find(symbol.0.into()))
    }

    /// A bare word is the key of that name, unless a `let` or an argument has the name.
    fn key(&mut self, sheet: &Sheet, keys: &Keys, axis: &str, node: &Node<'a>, is_literal: bool) -> Res<Num> {
        if keys.kind != CellKind::Name && !is_literal {
            return self.amount_of(node, keys.kind.into());
        }
        let unknown = |this: &Self, text: &str| {
            let names = keys.keys.iter().filter(|_| keys.kind == CellKind::Name).map(|&key| this.symbol_name(key));
            this.names.suggest(
                Problem::new(node.span, format!("`{}` has no {axis} named `{text}`", sheet.name)),
                text,
                names,
            )
        };
        if let Some(Name { text, .. }) = node.name().filter(|name| is_literal || !self.scope.locals.has(name.text)) {
            Kind::VALUES.iter().for_each(|&kind| self.names.refer(kind, text));
            match self.position_of(keys, text) {
                Some(at) => return Ok(Num::Const(keys.keys[at])),
                None if is_literal || !self.is_value(text) => return Err(unknown(self, text)),
                None => {}
            }
        }
        let key = self.name_value(node)?;
        let lacks = |key| key != 0.0 && keys.find(key).is_none();
        if let Some(key) = evaluate(&key).filter(|&key| lacks(key)) {
            return Err(unknown(self, self.symbol_name(key)));
        }
        let what = format!("a {axis} of `{}`", sheet.name);
        self.check_names(&key, &what, node.span, |this, key| {
            lacks(key).then(|| format!("`{}` is not {what}", this.symbol_name(key)))
        })?;
        Ok(key)
    }

    /// Returns the sheet and the cells that a computed name comes from, if that can be seen.
    pub(super) fn origin(&self, name: &Num) -> Option<(usize, Cells)> {
        let (sheet, column) = match name {
            Num::Cell(cell) => (&cell.sheet, cell.column.as_ref()),
            Num::Pick(sheet, _) => (sheet, None),
            Num::Generic(form) => {
                return match &**form {
                    Generic::Local(slot) => self.scope.origins.get(slot).copied(),
                    Generic::Bind { body: Expr::Name(body), .. } => self.origin(body),
                    _ => None,
                };
            }
            _ => return None,
        };
        Some((self.names.index(Kind::Sheet, &sheet.name)?, cells_of(sheet, column)))
    }

    /// Checks every name that an expression can give, if it comes from a sheet. `fault` gives what is wrong with one.
    pub(super) fn check_names(
        &mut self,
        name: &Num,
        check: &str,
        span: Span,
        fault: impl Fn(&Self, f64) -> Option<String>,
    ) -> Res<()> {
        self.origin(name).map_or(Ok(()), |(index, cells)| self.check_cells(index, cells, check, span, fault))
    }

    fn check_cells(
        &mut self,
        index: usize,
        cells: Cells,
        check: &str,
        span: Span,
        fault: impl Fn(&Self, f64) -> Option<String>,
    ) -> Res<()> {
        let is_new = self.sheets.checked.insert((index, cells, check.into()));
        let Some((sheet, grid)) = self.sheets.all[index].as_ref().filter(|_| is_new) else { return Ok(()) };
        for column in columns_of(sheet, cells) {
            let values = column.checked_sub(1).map_or(&sheet.rows.keys, |at| &sheet.columns[at].cells);
            if let Some((row, cause)) = (1..).zip(values).find_map(|(row, &value)| Some((row, fault(self, value)?))) {
                return Err(grid.error(row, column, &cause).origin(span, || "it is read".into()));
            }
        }
        Ok(())
    }
}

fn cells_of(sheet: &Sheet, column: Option<&Num>) -> Cells {
    let Some(column) = column else { return Cells::Keys };
    evaluate(column).and_then(|key| sheet.headers.find(key)).map_or(Cells::All, Cells::Column)
}

/// The columns of a grid, in which the keys are column 0.
fn columns_of(sheet: &Sheet, cells: Cells) -> std::ops::RangeInclusive<usize> {
    match cells {
        Cells::Keys => 0..=0,
        Cells::Column(at) => at + 1..=at + 1,
        Cells::All => 1..=sheet.columns.len(),
    }
}
