//! The pieces of markup that all parts of the page share.

use std::fmt::{self, Formatter};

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
