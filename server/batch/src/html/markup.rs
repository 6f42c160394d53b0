//! The pieces of markup that all parts of the page share.

use std::fmt::{self, Formatter};

use ledger_plot::escape;

/// Opens the page. `conditions` is markup, and is not escaped.
pub fn head(f: &mut Formatter, title: &str, conditions: &str) -> fmt::Result {
    let title = escape(title);
    writeln!(f, "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>")?;
    writeln!(f, "<meta name='viewport' content='width=device-width, initial-scale=1'>")?;
    writeln!(f, "<title>{title} · ledger sim</title><style>\n{}</style></head><body>", include_str!("page.css"))?;
    writeln!(f, "<header><h1>{title}</h1><p>{conditions}</p></header>")
}

pub fn problems(f: &mut Formatter, problems: &[String]) -> fmt::Result {
    if problems.is_empty() {
        return Ok(());
    }
    card(f, "Faults", "The figures may be wrong until these are fixed.", |f| {
        problems.iter().try_for_each(|problem| writeln!(f, "<div class='fault'>{}</div>", escape(problem)))
    })
}

/// Writes a titled section. `note` is markup, and is not escaped.
pub fn card(
    f: &mut Formatter,
    title: &str,
    note: &str,
    body: impl FnOnce(&mut Formatter) -> fmt::Result,
) -> fmt::Result {
    writeln!(f, "<section><h2>{title}</h2><p>{note}</p>")?;
    body(f)?;
    writeln!(f, "</section>")
}

/// One entry of a legend.
pub fn key(class: &str, label: &str) -> String {
    format!("<span class='key'><i class='{class}'></i>{label}</span>")
}
