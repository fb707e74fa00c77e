//! How the operator reaches each host. These options shape commands and the inventory, and no host's files.

use super::prelude::*;
use crate::syntax::shell;

pub static COMPONENT: Component = Component {
    title: "SSH",
    options: OPTIONS,
    check_host,
    ..Component::EMPTY
};

options! {
    /// Who logs in, if not the user that ssh itself would choose. Anyone but root needs sudo.
    USER: Option<String> = ("ssh.user", Kind::Text(Format::User)).basic();
    /// The port, if not the one that ssh itself would choose.
    PORT: Option<u16> = ("ssh.port", Kind::PORT);
    /// The name or address at which SSH reaches the host. An alias from `~/.ssh/config` will do.
    HOST: String = ("ssh.host", Kind::Text(Format::SshHost))
        .of_host("the node's address", |host| host.address().to_string().into()).sensitive();
    /// The hosts to go through, in order, each as `[user@]host[:port]`.
    JUMP_HOST: Vec<String> = ("ssh.jumpHost", Kind::List(&Kind::Text(Format::JumpHost))).sensitive();
}

/// Two nodes behind one login would each get the other's keys.
fn check_host(host: Host, report: &mut Report) {
    let path = host.path(&HOST);
    let is_shared = host.is_set(&HOST) && !host.node.layer.mentions(&HOST.spec);
    let is_apart = |other: Host| {
        other.node.layer.mentions(&PORT.spec) || other.node.layer.mentions(&JUMP_HOST.spec)
    };
    if !is_shared || is_apart(host) {
        return;
    }
    let is_twin = |other: &Host| other.node.name != host.node.name && route(*other) == route(host);
    if host.cluster.hosts().any(|other| is_twin(&other)) {
        let problem = Diagnostic::error(
            Code::DuplicateAddress,
            "SSH would reach one machine for several nodes",
        );
        report.add(
            problem
                .at(path)
                .help("Set `ssh.host` on each node, or give each its own `ssh.port`."),
        );
    }
}

fn route(host: Host) -> (String, Option<u16>, Vec<String>) {
    (host.get(&HOST), host.get(&PORT), host.get(&JUMP_HOST))
}

/// The jump hosts as ssh takes them.
pub fn jumps(host: Host) -> Option<String> {
    Some(host.get(&JUMP_HOST).join(",")).filter(|jumps| !jumps.is_empty())
}

/// A command line that runs a script on the host. `script` gets what must stand before a command that needs root.
pub fn as_root(host: Host, script: impl Fn(&str) -> String) -> String {
    let user = host.get(&USER);
    let script = match user.as_deref() {
        Some("root") => script(""),
        Some(_) => script("sudo "),
        None => format!("s=$([ $(id -u) = 0 ] || echo sudo); {}", script("$s ")),
    };
    let mut words = vec!["ssh".to_owned()];
    if let Some(port) = host.get(&PORT) {
        words.extend(["-p".to_owned(), port.to_string()]);
    }
    if let Some(jumps) = jumps(host) {
        words.extend(["-J".to_owned(), jumps]);
    }
    let login = user.map(|user| user + "@").unwrap_or_default();
    words.extend([login + &host.get(&HOST), script]);
    value::joined(words.iter().map(|word| shell::word(word)), " ")
}
