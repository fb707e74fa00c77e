//! The texts that reach an `ssh` command line. None can pass for an option there, or mean anything to a shell.

use super::{Format, Rejection};
use crate::diagnostic::quoted;

fn is_plain(text: &str, marks: &str) -> bool {
    text.len() <= 253
        && text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

fn rejection(text: &str, what: &str, help: &str) -> Rejection {
    Rejection::invalid(format!("{} is not {what}", quoted(text)), help)
}

pub fn user(text: &str) -> Result<String, Rejection> {
    // A directory's users are called `name@domain`.
    if is_plain(text, "_-.@") {
        return Ok(text.to_owned());
    }
    Err(rejection(
        text,
        "a user's name",
        "Use letters, digits, `_`, `-` and `.`, as in `admin`.",
    ))
}

pub fn host(text: &str) -> Result<String, Rejection> {
    let is_address =
        text.matches(':').count() > 1 || text.chars().all(|c| c.is_ascii_digit() || c == '.');
    if is_address && !text.contains('@') {
        Format::Address.read(text.trim_matches(['[', ']']))
    } else if is_plain(text, "_-.") {
        Ok(text.to_owned())
    } else {
        let help = "Write it as `cp1.example.net`. The user goes in `ssh.user`, the port in `ssh.port`, and all else in `~/.ssh/config`.";
        Err(rejection(text, "a host's name or address", help))
    }
}

pub fn jump_host(text: &str) -> Result<String, Rejection> {
    let read = || {
        let (login, place) = match text.rsplit_once('@') {
            Some((name, place)) => (user(name).ok()? + "@", place),
            None => (String::new(), text),
        };
        let (name, port) = match place.rsplit_once(':') {
            Some((name, port)) if name.ends_with(']') || !name.contains(':') => (
                name,
                format!(":{}", port.parse::<std::num::NonZeroU16>().ok()?),
            ),
            _ => (place, String::new()),
        };
        let name = host(name).ok()?;
        Some(if name.contains(':') {
            format!("{login}[{name}]{port}")
        } else {
            login + &name + &port
        })
    };
    let help = "Write it as `ops@bastion.example.net:2222`. All else belongs in `~/.ssh/config`.";
    read().ok_or_else(|| rejection(text, "a jump host", help))
}

/// `[user@]host:folder`, where a folder that does not start with `/` lies in the user's home.
pub fn folder(text: &str) -> Result<String, Rejection> {
    let read = || {
        let (place, folder) = text.rsplit_once(':')?;
        let is_bare_ipv6 = place.contains(':') && !place.ends_with(']');
        let place = jump_host(place).ok().filter(|_| !is_bare_ipv6)?;
        let folder = match folder.strip_prefix("~/").unwrap_or(folder) {
            "" | "~" => ".",
            folder => folder,
        };
        (!folder.starts_with(['-', '~']) && !folder.starts_with("//"))
            .then(|| format!("{place}:{folder}"))
    };
    let help = "Write `/mnt/backup/etcd` or `backup@nas.example.net:/srv/etcd`. A port belongs in root's `~/.ssh/config`.";
    read().ok_or_else(|| rejection(text, "a folder, here or where SSH reaches", help))
}
