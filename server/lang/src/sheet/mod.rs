//! Makes a [`Sheet`] of a CSV file, as spreadsheets save one.

mod cell;
mod grid;

use self::cell::{DecimalMarks, Literal};
pub(crate) use self::grid::Grid;
use crate::catalog::{CellKind, Column, Keys, Sheet, SymbolId};
use crate::problem::{Problem, Res};

/// Reads the cells of a grid as values. It stops at the first error, since one cause tends to spoil a whole column.
pub(crate) struct SheetReader<'r, 'a> {
    grid: &'r Grid<'a>,
    marks: DecimalMarks,
    rate: u32,
    intern: &'r mut dyn FnMut(&str) -> SymbolId,
}

impl CellKind {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::Duration => "a duration",
            Self::Truth => "true or false",
            Self::Name => "a name",
        }
    }
}

impl<'r, 'a> SheetReader<'r, 'a> {
    pub fn new(grid: &'r Grid<'a>, rate: u32, intern: &'r mut dyn FnMut(&str) -> SymbolId) -> Self {
        Self { marks: DecimalMarks::of(grid.body(), grid.has_semicolons), grid, rate, intern }
    }

    pub fn read(mut self, name: &str, is_linear: bool) -> Res<Sheet> {
        let (height, width) = (self.grid.height(), self.grid.width());
        if let Some(column) = (1..width).find(|&column| self.grid.cell(0, column).is_empty()) {
            return Err(self.grid.error(0, column, "this column has cells but no name"));
        }
        let headers = self.keys((1..width).map(|column| (0, column)), "a column's name is one word, or a number")?;
        let rows = self.keys((1..height).map(|row| (row, 0)), "the keys are all numbers, or all one-word names")?;
        if is_linear && rows.kind == CellKind::Name {
            return Err(self.grid.error(1, 0, "a `linear` sheet needs numbers as its keys"));
        }
        let column = |column| {
            let (kind, cells) = self.cells((1..height).map(|row| (row, column)))?;
            Ok(Column::new(kind, cells))
        };
        let columns = (1..width).map(column).collect::<Res<_>>()?;
        Ok(Sheet { name: name.into(), is_linear, rows, headers, columns })
    }

    fn keys(&mut self, places: impl Iterator<Item = (usize, usize)> + Clone, rule: &str) -> Res<Keys> {
        let (grid, (kind, keys)) = (self.grid, self.cells(places.clone()).map_err(|problem| problem.help(rule))?);
        let place = |nth| places.clone().nth(nth).unwrap_or_default();
        if kind == CellKind::Truth {
            return Err(grid.error(place(0).0, place(0).1, "a key cannot be true or false").help(rule));
        }
        Keys::new(kind, keys).map_err(|[first, second]| {
            let ((row, column), (first_row, first_column)) = (place(second), place(first));
            let problem = grid.error(row, column, &format!("`{}` is repeated", grid.cell(row, column)));
            problem.origin(grid.span(first_row, first_column), || "first given".into())
        })
    }

    /// Reads cells that must all be of one kind.
    fn cells(&mut self, places: impl Iterator<Item = (usize, usize)>) -> Res<(CellKind, Vec<f64>)> {
        let (mut first, mut values) = (None, Vec::new());
        for (row, column) in places {
            let error = |(message, help): (String, &str)| with_help(self.grid.error(row, column, &message), help);
            let text = self.grid.cell(row, column);
            let (kind, value) = match self.marks.read(text).map_err(error)? {
                Literal::Number(value, None) => (CellKind::Number, value),
                Literal::Number(amount, Some(unit)) => (CellKind::Duration, unit.ticks(amount, self.rate)),
                Literal::Truth(truth) => (CellKind::Truth, truth.into()),
                Literal::Name => (CellKind::Name, (self.intern)(text).0.into()),
            };
            if value.abs() > crate::limits::MAX_MAGNITUDE {
                return Err(error((format!("`{text}` is more than a value can be"), "")));
            }
            let expected = *first.get_or_insert(kind);
            if kind != expected {
                let message = format!("`{text}` is {}, but the cell before it is {}", kind.noun(), expected.noun());
                let lacks_unit = [kind, expected].iter().all(|it| matches!(it, CellKind::Number | CellKind::Duration));
                return Err(error((
                    message,
                    if lacks_unit { "give each duration its unit, as in 0s or 1.5s" } else { "" },
                )));
            }
            values.push(value);
        }
        Ok((first.unwrap_or(CellKind::Number), values))
    }
}

fn with_help(problem: Problem, help: &str) -> Problem {
    if help.is_empty() { problem } else { problem.help(help) }
}
