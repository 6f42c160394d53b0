//! The shared walk over compiled statements.

use crate::catalog::{Action, Statement};

/// Calls `visit` for each statement and for all that are nested in it, in the order written.
pub fn walk<'c>(block: &'c [Statement], visit: &mut impl FnMut(&'c Statement)) {
    walk_with(block, (), &mut |statement, ()| visit(statement));
}

/// Walks as [`walk`] does. What `visit` returns is the context for the statements nested in that one.
pub(crate) fn walk_with<'c, C: Copy>(
    block: &'c [Statement],
    context: C,
    visit: &mut impl FnMut(&'c Statement, C) -> C,
) {
    for statement in block {
        let inner = visit(statement, context);
        match &statement.action {
            Action::If(_, yes, no) => {
                walk_with(yes, inner, visit);
                walk_with(no, inner, visit);
            }
            Action::For(_, _, body) | Action::ForKeys(_, _, body) | Action::Repeat(_, body) | Action::Call(body) => {
                walk_with(body, inner, visit)
            }
            Action::Let(..)
            | Action::Return
            | Action::RemoveSelf
            | Action::Finish
            | Action::Fail(_)
            | Action::Adjust(_)
            | Action::Act(_)
            | Action::Plan(_)
            | Action::Spawn(..)
            | Action::Cue(..)
            | Action::Launch(_)
            | Action::Door { .. }
            | Action::To(..) => {}
        }
    }
}
