//! How another tool reaches a host.

use crate::{
    draft::{Draft, Host, Target},
    source::Place,
    tree,
};
use shared::cluster::Role;
use std::{collections::BTreeMap, net::IpAddr};

#[derive(Default)]
pub struct Login<'a> {
    pub host: Option<&'a str>,
    pub user: Option<&'a str>,
    pub port: Option<&'a str>,
    /// The nearest first.
    pub jumps: Vec<String>,
}

/// How many hosts of each role were given a name.
#[derive(Default)]
pub struct Names(BTreeMap<&'static str, usize>);

impl Login<'_> {
    /// Takes what the host lacks of an address and a name from where it is reached, or else makes up a name.
    pub fn complete(&self, host: &mut Host, names: &mut Names, draft: &mut Draft) {
        match self.host {
            Some(address) if address.parse::<IpAddr>().is_ok() => {
                host.addresses
                    .extend(host.addresses.is_empty().then(|| address.to_owned()));
            }
            Some(name) => {
                host.aliases.push(name.to_owned());
                host.name = host
                    .name
                    .take()
                    .or(name.split('.').next().map(str::to_owned));
            }
            None => {}
        }
        if host.name.is_none() {
            let stem = match host.roles.first() {
                Some(Role::ControlPlane) => "cp",
                Some(role) => role.as_str(),
                None => "node",
            };
            let count = names
                .0
                .entry(stem)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            host.name = Some(format!("{stem}{count}"));
            draft.explain(
                host.at,
                "the file names no host, so they are named by their roles".to_owned(),
            );
        }
    }

    pub fn set(&self, target: Target, at: Place, draft: &mut Draft) {
        let port = self.port.filter(|port| *port != "22");
        for (key, text) in [
            ("ssh.host", self.host),
            ("ssh.user", self.user),
            ("ssh.port", port),
        ] {
            draft.set(target, key, key, &tree::text(text.unwrap_or_default(), at));
        }
        draft.set(
            target,
            "ssh.jumpHost",
            "the jump host",
            &tree::texts(&self.jumps, at),
        );
    }
}

pub fn jump_host(user: Option<&str>, host: &str, port: Option<&str>) -> String {
    let user = user.map(|user| format!("{user}@")).unwrap_or_default();
    match port.filter(|port| *port != "22") {
        Some(port) if host.contains(':') => format!("{user}[{host}]:{port}"),
        Some(port) => format!("{user}{host}:{port}"),
        None => format!("{user}{host}"),
    }
}

/// The jump hosts that ssh's arguments name, and whether those say nothing else.
pub fn jumps_in(arguments: &str) -> (Vec<String>, bool) {
    let Some((options, rest)) = options_of(arguments) else {
        return (Vec::new(), false);
    };
    let jumps = |(letter, value): &(char, String)| {
        let (name, setting) = value.split_once(['=', ' ']).unwrap_or_default();
        match (letter, name.to_lowercase().as_str()) {
            ('J', _) => Some(value.clone()),
            ('o', "proxyjump") => Some(setting.to_owned()),
            ('o', "proxycommand") => forwarding_host(setting),
            _ => None,
        }
    };
    let found = options.iter().find_map(jumps).unwrap_or_default();
    let hops = Vec::from_iter(
        found
            .split(',')
            .filter(|hop| !hop.is_empty())
            .map(str::to_owned),
    );
    let is_all = !hops.is_empty() && options.len() == 1 && rest.is_empty();
    (hops, is_all)
}

/// Of `ssh -W %h:%p HOST`, which is the older way to jump.
fn forwarding_host(command: &str) -> Option<String> {
    let (options, rest) = options_of(command.trim().strip_prefix("ssh ")?)?;
    let option = |wanted| {
        options
            .iter()
            .find(|(letter, _)| *letter == wanted)
            .map(|(_, value)| value.as_str())
    };
    match (option('W'), &rest[..]) {
        (Some(_), [host]) => Some(jump_host(option('l'), host, option('p'))),
        _ => None,
    }
}

/// One of ssh's, by its letter, with its value.
type SshOption = (char, String);

/// The options that have a value, and the words that are no option.
fn options_of(arguments: &str) -> Option<(Vec<SshOption>, Vec<String>)> {
    let (mut options, mut rest) = (Vec::new(), Vec::new());
    let mut words = shlex::split(arguments)?.into_iter();
    while let Some(word) = words.next() {
        let Some(letters) = word.strip_prefix('-') else {
            rest.push(word);
            continue;
        };
        if let Some((at, letter)) = letters
            .char_indices()
            .find(|(_, letter)| "BbcDEeFIiJLlmOoPpRSWw".contains(*letter))
        {
            let attached = Some(letters[at + 1..].to_owned()).filter(|value| !value.is_empty());
            options.push((letter, attached.or_else(|| words.next())?));
        }
    }
    Some((options, rest))
}
