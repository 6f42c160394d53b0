//! Sheets, and the names that they hold.

use std::sync::{Arc, OnceLock};

use super::evaluate::millionths;
use super::expr::Num;
use super::ids::*;

/// What the cells of one column, or the keys of one axis, hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    Number,
    Duration,
    Truth,
    Name,
}

/// Every cell is a number: a duration is in ticks, false and true are 0 and 1, and a name is its [`SymbolId`].
#[derive(Debug)]
pub struct Sheet {
    pub name: String,
    pub is_linear: bool,
    pub rows: Keys,
    pub headers: Keys,
    /// One for each of `headers`.
    pub columns: Vec<Column>,
}

#[derive(Debug)]
pub struct Column {
    pub kind: CellKind,
    pub cells: Vec<f64>,
    /// The running totals of `cells`, made when a row is first picked by them.
    totals: OnceLock<Vec<f64>>,
}

/// The keys of a sheet's rows, or of its columns.
#[derive(Debug)]
pub struct Keys {
    pub kind: CellKind,
    /// In the order of the file.
    pub keys: Vec<f64>,
    /// Each key with its position, ascending.
    sorted: Vec<(f64, usize)>,
}

impl Keys {
    /// The error is the positions of two equal keys.
    pub(crate) fn new(kind: CellKind, keys: Vec<f64>) -> Result<Self, [usize; 2]> {
        // Adding 0 makes -0 equal to 0 in the total order.
        let mut sorted: Vec<_> = keys.iter().map(|&key| millionths(key) + 0.0).zip(0..).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        match sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err([pair[0].1, pair[1].1]),
            None => Ok(Self { kind, keys, sorted }),
        }
    }

    /// How many keys are not above this one.
    fn count_up_to(&self, key: f64) -> usize {
        let key = millionths(key);
        self.sorted.partition_point(|entry| entry.0 <= key)
    }

    /// The position of a name, if it is a key. A number finds the greatest key that is not above it, or else the least.
    pub fn find(&self, key: f64) -> Option<usize> {
        let (found, position) = self.sorted[self.count_up_to(key).saturating_sub(1)];
        (self.kind != CellKind::Name || found == key).then_some(position)
    }
}

impl Column {
    pub(crate) fn new(kind: CellKind, cells: Vec<f64>) -> Self {
        Self { kind, cells, totals: OnceLock::new() }
    }
}

impl Sheet {
    /// A name that is not a key reads as 0, false or `none`.
    pub fn read(&self, row: f64, column: f64) -> f64 {
        let Some((at, column)) = self.rows.find(row).zip(self.headers.find(column)) else { return 0.0 };
        let Column { kind, cells, .. } = &self.columns[column];
        if self.is_linear
            && matches!(kind, CellKind::Number | CellKind::Duration)
            && let Some(below) = self.rows.count_up_to(row).checked_sub(1)
            && let [(low, _), (high, next), ..] = self.rows.sorted[below..]
        {
            return cells[at] + (cells[next] - cells[at]) * (millionths(row) - low) / (high - low);
        }
        cells[at]
    }

    /// The key of the row on which `unit`, from 0 up to 1, falls when each row is as wide as its cell in a column.
    pub fn pick(&self, column: f64, unit: f64) -> f64 {
        let Some(column) = self.headers.find(column).map(|at| &self.columns[at]) else { return 0.0 };
        let totals = column.totals.get_or_init(|| {
            let add = |total: &mut f64, weight: &f64| {
                *total += weight;
                Some(*total)
            };
            column.cells.iter().scan(0.0, add).collect()
        });
        let whole = totals[totals.len() - 1];
        // The second test keeps a product that rounds up to the whole from passing the last row that has a weight.
        self.rows.keys[totals.partition_point(|&total| total <= unit * whole && total < whole)]
    }
}

/// `Sheet(ROW).column` and `Sheet(ROW, COLUMN)`
#[derive(Clone, Debug)]
pub struct Cell {
    pub sheet: Arc<Sheet>,
    pub row: Num,
    /// None reads the row's own key.
    pub column: Option<Num>,
}

impl Cell {
    pub fn read(&self, row: f64, column: Option<f64>) -> f64 {
        let rows = &self.sheet.rows;
        column.map_or_else(|| rows.find(row).map_or(0.0, |at| rows.keys[at]), |column| self.sheet.read(row, column))
    }
}

/// A name as a value, with all that is declared under it.
#[derive(Clone, Debug, Default)]
pub struct Symbol {
    pub name: String,
    pub tag: Option<TagId>,
    pub effect: Option<EffectId>,
    pub ability: Option<AbilityId>,
    pub archetype: Option<ArchetypeId>,
}

/// A kind of declaration that a computed name can stand for.
pub trait Nameable: Id {
    fn of(symbol: &Symbol) -> Option<Self>;
}

macro_rules! nameable {
    ($($id:ident: $field:ident),*) => {$(
        impl Nameable for $id {
            fn of(symbol: &Symbol) -> Option<Self> {
                symbol.$field
            }
        }
    )*};
}

nameable!(TagId: tag, EffectId: effect, AbilityId: ability, ArchetypeId: archetype);

/// A declaration that is named outright, or by a computed name, which may stand for none.
#[derive(Clone, Debug)]
pub enum Ref<I> {
    Fixed(I),
    Computed(Box<Num>),
}

impl<I: Copy> Ref<I> {
    pub fn fixed(&self) -> Option<I> {
        if let Self::Fixed(id) = self { Some(*id) } else { None }
    }
}
