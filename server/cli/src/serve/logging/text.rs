//! The text log. Only the start of an entry is at the margin, so a peer's text cannot pose as an entry.

use std::fmt::{self, Debug};

use tracing::Subscriber;
use tracing::field::Field;
use tracing_subscriber::Layer;
use tracing_subscriber::field::MakeExt;
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::registry::LookupSpan;

use super::queue::LOG;
use crate::console;

pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    let layer = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false);
    layer.with_ansi(console::colour()).with_writer(|| &LOG).fmt_fields(debug_fn(write_field).delimited(" "))
}

/// Writes a message as it is, whatever the filter.
pub fn write_line(message: &str) {
    LOG.push(format!("{message}\n").into());
}

fn write_field(out: &mut Writer, field: &Field, value: &dyn Debug) -> fmt::Result {
    if field.name() != "message" {
        write!(out, "{field}=")?;
    }
    write_escaped(out, &format!("{value:?}"))
}

fn write_escaped(out: &mut impl fmt::Write, text: &str) -> fmt::Result {
    text.chars().try_for_each(|letter| match letter {
        '\n' => out.write_str("\n  | "),
        _ if letter.is_control() => write!(out, "{}", letter.escape_default()),
        _ => out.write_char(letter),
    })
}

#[test]
fn no_text_reaches_the_margin_or_the_terminal() {
    let mut line = String::new();
    write_escaped(&mut line, "é\nERROR\r\u{1b}[2J").unwrap();
    assert_eq!(line, "é\n  | ERROR\\r\\u{1b}[2J");
}
