//! Lines of coloured text.

use engine::highlight::{Token, tokens};
use leptos::prelude::*;
use std::sync::Arc;

/// Must agree with `.line` in code.css.
pub const LINE_HEIGHT: i32 = 20;
/// A longer line, such as minified JSON, is left plain.
const LONGEST_COLOURED: usize = 1000;

/// Its number counts from 0, and its mark is a class of code.css.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Line {
    pub number: usize,
    pub text: String,
    pub mark: &'static str,
    pub removed_above: Vec<String>,
}

/// May give a control to stand in the place of a key or a flag.
type Link = dyn Fn(&str) -> Option<AnyView> + Send + Sync;

/// Only the lines that differ are drawn anew.
pub fn lines(lines: Memo<Vec<Line>>, link: Arc<Link>) -> AnyView {
    let draw = move |line: Line| {
        let mut views = struck(line.removed_above);
        views.push(coloured(line.number, &line.text, line.mark, &*link));
        views.into_any()
    };
    view! { <For each=move || lines.get() key=Line::clone children=draw /> }.into_any()
}

pub fn struck(lines: Vec<String>) -> Vec<AnyView> {
    let line = |text| view! { <del class="line removed" data-number="−">{text}</del> }.into_any();
    lines.into_iter().map(line).collect()
}

fn coloured(number: usize, text: &str, mark: &str, link: &Link) -> AnyView {
    let piece = |(token, word): (Token, &str)| {
        let class = match token {
            Token::Plain => return word.to_owned().into_any(),
            Token::Key => "token-key",
            Token::Flag => "token-flag",
            Token::String => "token-string",
            Token::Literal => "token-literal",
            Token::Heading => "token-heading",
            Token::Comment => "token-comment",
        };
        let control = matches!(token, Token::Key | Token::Flag)
            .then(|| link(word))
            .flatten();
        let content = control.unwrap_or_else(|| word.to_owned().into_any());
        view! { <span class=class>{content}</span> }.into_any()
    };
    let pieces = match text.len() {
        ..=LONGEST_COLOURED => tokens(text),
        _ => vec![(Token::Plain, text)],
    };
    let pieces: Vec<AnyView> = pieces.into_iter().map(piece).collect();
    view! { <span class=format!("line {mark}") data-number=number + 1>{pieces}</span> }.into_any()
}

/// Scrolls a line into the middle of `frame`, unless it is in sight.
pub fn show_line(frame: &web_sys::Element, line: usize) {
    let top = i32::try_from(line).unwrap_or(0) * LINE_HEIGHT;
    let (scrolled, height) = (frame.scroll_top(), frame.client_height());
    if top < scrolled || top + 2 * LINE_HEIGHT > scrolled + height {
        frame.set_scroll_top(top - height / 2);
    }
}
