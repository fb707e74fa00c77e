//! Commands for people to copy into a shell.

pub fn word(text: &str) -> String {
    let quoted = shlex::Quoter::new().allow_nul(true).quote(text);
    quoted.unwrap_or_default().into_owned()
}
