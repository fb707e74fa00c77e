//! Tab-separated rows, for the installer and its helpers.

/// `read` in bash folds empty fields away, so they are written as `-`.
/// No option that reaches a table may hold a control character; one would become a space.
pub fn row<S: AsRef<str>>(fields: impl IntoIterator<Item = S>) -> String {
    let mut out = String::new();
    for field in fields {
        match field.as_ref() {
            "" => out.push('-'),
            text if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) => out.push_str(text),
            text => out.extend(text.chars().map(|c| if c.is_control() { ' ' } else { c })),
        }
        out.push('\t');
    }
    out.pop();
    out + "\n"
}

pub fn fields(row: &str) -> impl Iterator<Item = &str> {
    row.split('\t')
        .map(|field| if field == "-" { "" } else { field })
}
