//! Joins a line that ends inside parentheses to those that follow.

use super::lexer::Line;

pub(crate) fn join_continued(lines: Vec<Line>) -> Vec<Line> {
    let mut joined = Vec::<Line>::with_capacity(lines.len());
    for (is_continuation, line) in continuations(&lines).into_iter().zip(lines) {
        match joined.last_mut().filter(|_| is_continuation) {
            Some(first) => {
                first.tokens.extend(line.tokens);
                first.span.end = line.span.end;
            }
            None => joined.push(line),
        }
    }
    joined
}

/// Returns whether each line goes on from the one before. A parenthesis that its file never closes joins nothing, so
/// that its error costs only its own line.
pub(crate) fn continuations(lines: &[Line]) -> Vec<bool> {
    // For each line, the last one that closes a parenthesis of its own.
    let mut ends = Vec::from_iter(0..lines.len());
    let mut open = Vec::<usize>::new();
    for (at, line) in lines.iter().enumerate() {
        if open.last().is_some_and(|&opened| lines[opened].span.file != line.span.file) {
            open.clear();
        }
        // The note that may end an `expect` is free text.
        let has_note =
            line.cursor().word() == "expect" || open.last().is_some_and(|&it| lines[it].cursor().word() == "expect");
        for token in line.tokens.iter().take_while(|token| !has_note || token.text != "from") {
            match token.text {
                "(" => open.push(at),
                ")" => open.pop().into_iter().for_each(|opened| ends[opened] = at),
                _ => {}
            }
        }
    }
    let mut end = 0;
    let is_continuation = |(at, own_end): (usize, usize)| {
        let earlier_end = end;
        end = end.max(own_end);
        (1..=earlier_end).contains(&at)
    };
    ends.into_iter().enumerate().map(is_continuation).collect()
}
