//! How the operator reaches each host. These options shape commands and the inventory, and no host's files.

use super::prelude::*;
use crate::syntax::shell;

pub static COMPONENT: Component = Component {
    title: "SSH",
    options: OPTIONS,
    check_cluster,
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
    JUMP_HOST: Vec<String> = ("ssh.jumpHost", Kind::List(&Kind::Text(Format::JumpHost))).sensitive().basic();
}

/// A machine that two nodes' logins lead to would get the keys of both.
fn check_cluster(cluster: &Cluster, report: &mut Report) {
    if !cluster.hosts().any(|host| host.is_set(&HOST)) {
        return;
    }
    let mut seen = BTreeMap::new();
    for host in cluster.hosts().filter(|host| host.node.is_sound) {
        let route = format!(
            "{} {:?} {:?}",
            host.get(&HOST),
            host.get(&PORT),
            jumps(host)
        );
        let Some(other) = seen.insert(route, host) else {
            continue;
        };
        if let Some(blamed) = [host, other].into_iter().find(|host| host.is_set(&HOST)) {
            report.error(
                Code::DuplicateAddress,
                blamed.path(&HOST),
                "SSH would reach one machine for several nodes",
                "Give each node an `ssh.host` or an `ssh.port` of its own.",
            );
        }
    }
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
