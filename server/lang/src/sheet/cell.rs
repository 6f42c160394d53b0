//! Reads one cell, whether its spreadsheet was set to English or to German.

use super::grid::shortened;
use crate::syntax::{Unit, is_name, literal};

pub(super) enum Literal {
    Number(f64, Option<Unit>),
    Truth(bool),
    Name,
}

const MARKS: [char; 2] = ['.', ','];

/// What a sheet shows of its decimal mark, which decides whether `1,500` is one and a half.
#[derive(Clone, Copy)]
pub(super) struct DecimalMarks {
    /// For each of [`MARKS`], whether some number makes sense only with that as its decimal mark.
    proven: [bool; 2],
}

/// A cell that may be a number, cut into its sign, its digits with their marks, and what follows them.
struct Numeral<'t> {
    is_negative: bool,
    digits: &'t str,
    suffix: &'t str,
}

impl<'t> Numeral<'t> {
    fn of(text: &'t str) -> Self {
        let unsigned = text.strip_prefix(['-', '−', '–', '+']).unwrap_or(text);
        let (digits, suffix) = unsigned
            .split_at(unsigned.find(|c: char| !c.is_ascii_digit() && !MARKS.contains(&c)).unwrap_or(unsigned.len()));
        Self { is_negative: unsigned.len() < text.len() && !text.starts_with('+'), digits, suffix: suffix.trim_start() }
    }

    /// Whether the digits are well formed with this decimal mark, and the other between thousands.
    fn fits(&self, mark: usize) -> bool {
        let (whole, fraction) = self.digits.split_once(MARKS[mark]).unwrap_or((self.digits, ""));
        let mut groups = whole.split(MARKS[1 - mark]);
        let first = groups.next().unwrap_or_default();
        let is_grouped = (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(|it| it.len() == 3);
        !fraction.contains(MARKS) && (first.len() == whole.len() || is_grouped)
    }

    fn value(&self, mark: usize) -> Option<Literal> {
        if self.suffix.starts_with(|c: char| c.is_ascii_digit() || MARKS.contains(&c)) {
            return None;
        }
        let plain = self.digits.replace(MARKS[1 - mark], "").replace(',', ".") + self.suffix;
        // Spreadsheets write very large and very small numbers with an exponent.
        let (value, unit) =
            if self.suffix.starts_with(['E', 'e']) { (plain.parse().ok()?, None) } else { literal(&plain)? };
        Some(Literal::Number(if self.is_negative { -value } else { value }, unit))
    }
}

impl DecimalMarks {
    pub fn of<'t>(cells: impl Iterator<Item = &'t str>, has_semicolons: bool) -> Self {
        let mut proven = [false; 2];
        // A duration is text to a spreadsheet, so its mark is the typist's and says nothing of the settings.
        for numeral in cells.map(Numeral::of).filter(|it| it.digits.contains(MARKS) && matches!(it.suffix, "" | "%")) {
            let fits = [numeral.fits(0), numeral.fits(1)];
            proven = [proven[0] || fits == [true, false], proven[1] || fits == [false, true]];
        }
        // Semicolons go with a decimal comma, so one typed point does not outweigh them.
        Self { proven: [proven[0], proven[1] || (proven[0] && has_semicolons)] }
    }

    /// The error is a cause and its help.
    pub fn read(self, text: &str) -> Result<Literal, (String, &'static str)> {
        if text.is_empty() {
            return Err(("this cell is empty".into(), "fill it in: write 0, 0s, false or none for nothing"));
        }
        let is_any = |words: [&str; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        if is_any(["true", "wahr"]) || is_any(["false", "falsch"]) {
            return Ok(Literal::Truth(is_any(["true", "wahr"])));
        }
        if is_name(text) {
            return Ok(Literal::Name);
        }
        let numeral = Numeral::of(text);
        let mark = match (numeral.fits(0), numeral.fits(1), self.proven) {
            (false, false, _) => None,
            (true, false, _) => Some(0),
            (false, true, _) => Some(1),
            _ if !numeral.digits.contains(MARKS) => Some(0),
            (.., [point, comma]) if point != comma && matches!(numeral.suffix, "" | "%") => Some(comma.into()),
            (.., proven) if proven[0] != proven[1] && numeral.digits.contains(MARKS[usize::from(proven[1])]) => {
                Some(proven[1].into())
            }
            _ => {
                let cause = format!(
                    "`{}` is ambiguous: its mark may be a decimal one, or stand between thousands",
                    shortened(text)
                );
                return Err((
                    cause,
                    "format the column with no separator between thousands, or with other than three decimals",
                ));
            }
        };
        mark.and_then(|mark| numeral.value(mark)).ok_or_else(|| {
            (
                format!(
                    "`{}` is not a number, a percentage, a duration, true, false or a one-word name",
                    shortened(text)
                ),
                "",
            )
        })
    }
}
