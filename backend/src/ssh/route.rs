//! The way to one machine, as ssh's arguments.

use crate::operator::without_passwords;
use shared::{
    cluster::{Host, Settings},
    components::ssh,
};
use std::process::{Command, Stdio};

/// An earlier option wins over a later one, and over the user's configuration.
const OPTIONS: [&str; 8] = [
    "StrictHostKeyChecking=yes",
    "LogLevel=ERROR",
    "ConnectTimeout=10",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=6",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    /// What a person calls it.
    pub name: String,
    pub jumps: Vec<String>,
    destination: Vec<String>,
}

impl Route {
    pub fn to(host: Host) -> Self {
        let user = host.get(&ssh::USER).map(|user| ["-l".to_owned(), user]);
        let port = host
            .get(&ssh::PORT)
            .map(|port| ["-p".to_owned(), port.to_string()]);
        let place = host.get(&ssh::HOST);
        Self {
            name: format!("{} ({place})", host.node.name),
            jumps: host.get(&ssh::JUMP_HOST),
            destination: user
                .into_iter()
                .chain(port)
                .flatten()
                .chain(["--".to_owned(), place])
                .collect(),
        }
    }

    /// To the jump host at this position.
    pub fn hop(&self, position: usize) -> Option<Self> {
        let name = self.jumps.get(position)?.clone();
        let destination = vec!["--".to_owned(), format!("ssh://{name}")];
        Some(Self {
            name,
            jumps: self.jumps[..position].to_vec(),
            destination,
        })
    }

    pub fn command(&self, first: &[&str]) -> Command {
        let mut command = Command::new("ssh");
        command
            .arg("-T")
            .args(first)
            .args(OPTIONS.map(|option| format!("-o{option}")));
        if !self.jumps.is_empty() {
            command.args(["-J", &self.jumps.join(",")]);
        }
        command.args(&self.destination).stdin(Stdio::null());
        without_passwords(&mut command);
        command
    }
}
