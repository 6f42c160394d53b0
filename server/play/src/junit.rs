//! A report as JUnit XML: a suite for each file, and a case for each play.

use std::fmt::{self, Display, Write};

use crate::{Outcome, Report, Unchecked};

impl Report {
    pub fn junit(&self) -> impl Display + '_ {
        fmt::from_fn(move |f| {
            let (errors, failures) = (self.unchecked.len(), self.failures().count());
            let tests = self.plays.len() + errors;
            writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
            writeln!(f, r#"<testsuites name="plays" tests="{tests}" failures="{failures}" errors="{errors}">"#)?;
            self.unchecked.iter().try_for_each(|file| write_unchecked(f, file))?;
            self.plays.chunk_by(|a, b| a.path == b.path).try_for_each(|plays| write_suite(f, plays))?;
            writeln!(f, "</testsuites>")
        })
    }
}

fn write_unchecked(f: &mut fmt::Formatter, file: &Unchecked) -> fmt::Result {
    let path = escaped(&file.path);
    writeln!(f, r#"  <testsuite name="{path}" tests="1" failures="0" errors="1">"#)?;
    writeln!(f, r#"    <testcase name="the file checks" classname="{path}" file="{path}">"#)?;
    writeln!(f, r#"      <error message="the file does not check">{}</error>"#, escaped(&file.errors))?;
    writeln!(f, "    </testcase>\n  </testsuite>")
}

fn write_suite(f: &mut fmt::Formatter, plays: &[Outcome]) -> fmt::Result {
    let (path, tests) = (escaped(&plays[0].path), plays.len());
    let failures = plays.iter().filter(|play| play.failure.is_some()).count();
    writeln!(f, r#"  <testsuite name="{path}" tests="{tests}" failures="{failures}" errors="0">"#)?;
    for play in plays {
        let (name, line, time) = (escaped(&play.name), play.line, play.took.as_secs_f64());
        write!(f, r#"    <testcase name="{name}" classname="{path}" file="{path}" line="{line}" time="{time:.3}""#)?;
        let Some(failure) = &play.failure else {
            writeln!(f, "/>")?;
            continue;
        };
        let (message, text) = (failure.problems.join("; "), failure.to_string());
        writeln!(f, ">\n      <failure message=\"{}\">{}</failure>", escaped(&message), escaped(&text))?;
        writeln!(f, "    </testcase>")?;
    }
    writeln!(f, "  </testsuite>")
}

fn escaped(text: &str) -> impl Display + '_ {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\n' | '\t' => f.write_char(character),
            // XML has no way to write these.
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(character),
        })
    })
}
