//! A sheet's cells as text, without its titles and its empty rows and columns.

use csv::{ReaderBuilder, StringRecord};

use crate::Span;
use crate::limits::MAX_NAME_CHARS;
use crate::problem::{Problem, Res};

pub(crate) struct Grid<'a> {
    text: &'a str,
    pub(super) has_semicolons: bool,
    /// The header, and then at least one row. Each has the start of its line.
    rows: Vec<(StringRecord, Span)>,
    /// The positions in the file of the columns that have anything in them.
    columns: Vec<usize>,
}

impl<'a> Grid<'a> {
    pub fn parse(text: &'a str, file: u32) -> Res<Self> {
        // A title may hold either mark, but no value holds a semicolon.
        let has_semicolons =
            text.rsplit('\n').find(|line| line.contains([',', ';'])).is_some_and(|it| it.contains(';'));
        let delimiter = if has_semicolons { b';' } else { b',' };
        let mut reader =
            ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
        let (mut rows, mut is_used, mut record) = (Vec::new(), Vec::new(), StringRecord::new());
        let mut titles = 0;
        let start_of_file = Span { file, line: 1, ..Span::default() };
        while reader.read_record(&mut record).map_err(|error| Problem::new(start_of_file, error.to_string()))? {
            let filled = || record.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty());
            if filled().next().is_none() {
                continue;
            }
            if rows.len() == titles && filled().nth(1).is_none() {
                titles += 1;
            } else {
                is_used.resize(is_used.len().max(record.len()), false);
                filled().for_each(|(at, _)| is_used[at] = true);
            }
            // A record's position is that of any blank lines before it.
            let (byte, line) = record.position().map_or((0, 1), |at| (at.byte() as usize, at.line() as u32));
            let blank = text[byte..].bytes().take_while(|&byte| byte == b'\n').count();
            let start = (byte + blank) as u32;
            // Collecting makes a record of the exact size, where a clone would copy the buffer of the longest.
            rows.push((record.iter().collect(), Span { file, line: line + blank as u32, start, end: start }));
        }
        let columns = Vec::from_iter((0..is_used.len()).filter(|&at| is_used[at]));
        // One cell above the second of two columns is a header with an empty corner.
        let is_header = |(title, _): &(StringRecord, Span)| matches!(columns[..], [_, last] if title.get(last).is_some_and(|cell| !cell.trim().is_empty()));
        rows.drain(..titles - usize::from(rows[..titles].last().is_some_and(is_header)));
        if rows.len() < 2 {
            let problem = Problem::new(start_of_file, "a sheet needs a header and a row, each of two cells or more");
            return Err(problem.help("save it as CSV UTF-8, which has commas or semicolons between cells"));
        }
        Ok(Self { text, has_semicolons, rows, columns })
    }

    /// It counts the header, which is row 0.
    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// It counts the keys, which are column 0.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].0.get(self.columns[column]).unwrap_or_default().trim()
    }

    /// Every cell below the header.
    pub(super) fn body(&self) -> impl Iterator<Item = &str> {
        self.rows[1..].iter().flat_map(|(record, _)| record).map(str::trim)
    }

    pub(super) fn span(&self, row: usize, column: usize) -> Span {
        let start = self.rows[row].1;
        let line = self.text[start.start as usize..].split('\n').next().unwrap_or_default();
        let (delimiter, mut is_quoted) = (if self.has_semicolons { ';' } else { ',' }, false);
        let cells = Vec::from_iter(line.split(|c| {
            is_quoted ^= c == '"';
            c == delimiter && !is_quoted
        }));
        let at = self.columns[column];
        let offset = cells.iter().take(at).map(|cell| cell.len() + 1).sum::<usize>().min(line.len());
        let from = start.start + offset as u32;
        Span { start: from, end: from + cells.get(at).map_or(0, |cell| cell.len() as u32), ..start }
    }

    /// Names a cell as a spreadsheet does, and by its header.
    pub fn error(&self, row: usize, column: usize, cause: &str) -> Problem {
        let mut letters = Vec::from_iter(
            std::iter::successors(Some(self.columns[column]), |at| (at / 26).checked_sub(1))
                .map(|at| char::from(b'A' + (at % 26) as u8)),
        );
        letters.reverse();
        let header = Some(self.cell(0, column)).filter(|header| row > 0 && !header.is_empty());
        let header = header.map(|header| format!(" ({})", shortened(header))).unwrap_or_default();
        let (span, letters) = (self.span(row, column), String::from_iter(letters));
        Problem::new(span, format!("row {}, column {letters}{header}: {cause}", span.line))
    }
}

/// A cell as a message shows it.
pub(super) fn shortened(cell: &str) -> String {
    cell.chars().take(MAX_NAME_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}
