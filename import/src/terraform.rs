//! What `terraform output -json` and `tofu output -json` print. Authors name outputs freely, so their words decide.

use crate::{
    ansible,
    draft::{Draft, Host, Target},
    login::{self, Login, Names},
    tree,
};
use shared::{
    cluster::Role,
    text::{Entry, Node},
};
use std::{collections::BTreeMap, net::IpAddr};

/// The words of an output's name that say what it holds, and not of whom.
const OF_FORM: &str = "ip ips ipv4 address addresses addrs private internal public external dns name names hostname hostnames vm vms instance instances host hosts all";
/// In a host's map, the best first.
const NAMES: [&str; 3] = ["name", "hostname", "vm_name"];
const ADDRESSES: [&str; 9] = [
    "private_ip",
    "private_ipv4",
    "private_address",
    "internal_ip",
    "ip",
    "ip_address",
    "ipv4",
    "ipv4_address",
    "address",
];
const LOGINS: [&str; 5] = [
    "public_ip",
    "public_ipv4",
    "external_ip",
    "public_dns",
    "fqdn",
];

pub fn is_output(root: &Node) -> bool {
    let is_one = |entry: &Entry| {
        ["value", "type"]
            .iter()
            .all(|key| entry.value.get(key).is_some())
    };
    !root.entries().is_empty() && root.entries().iter().all(is_one)
}

/// A host, as all outputs together have it.
#[derive(Default)]
struct Found<'a> {
    host: Host,
    login: Login<'a>,
}

pub fn read(root: &Node, draft: &mut Draft) {
    // Outputs such as `worker_names` and `worker_ips` tell of the same hosts, in one order or under the same keys.
    let mut found: BTreeMap<(String, String), Found> = BTreeMap::new();
    let (mut shared, mut bastion) = (Login::default(), None);
    for Entry {
        key, value: output, ..
    } in root.entries()
    {
        let (Some(value), at) = (output.get("value"), output.span.start) else {
            continue;
        };
        let name = key.to_lowercase();
        let words = Vec::from_iter(name.split(['_', '-']));
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let subject = Vec::from_iter(
            words
                .iter()
                .copied()
                .filter(|word| !OF_FORM.split(' ').any(|it| it == *word)),
        )
        .join("_");
        if output.get("sensitive").and_then(tree::boolean) == Some(true) {
            draft.pass_over(at, key, "it is marked as sensitive");
        } else if ["ssh_user", "ssh_username"].contains(&name.as_str()) {
            shared.user = value.text();
        } else if name == "ssh_port" {
            shared.port = value.text();
        } else if ["bastion", "jump", "jumphost"].contains(&subject.as_str())
            && value.text().is_some()
        {
            bastion = value
                .text()
                .filter(|_| !has(&["private", "internal"]))
                .or(bastion);
        } else {
            let (role, mut is_used) = (ansible::role_of_group(&subject), false);
            for (label, key, member) in members(value) {
                let is_name = has(&["name", "names", "hostname", "hostnames"]) && !has(&["dns"]);
                let is_host = match member.text() {
                    Some(text) => {
                        role.is_some() && (is_name || has(&["dns"]) || address(text).is_some())
                            || key.is_some()
                                && address(text).is_some()
                                && (subject.is_empty() || role_of_name(&label).is_some())
                    }
                    None => {
                        first(member, &ADDRESSES)
                            .or(first(member, &LOGINS))
                            .is_some()
                            && (role.is_some()
                                || subject.is_empty()
                                || first(member, &["role"]).is_some())
                    }
                };
                if is_host {
                    let one = found
                        .entry((subject.trim_end_matches('s').to_owned(), label))
                        .or_default();
                    one.host.at = member.span.start;
                    one.host.name = one.host.name.take().or(key.map(str::to_owned));
                    one.host.roles = Vec::from_iter(role);
                    one.learn(member, is_name, has(&["public", "external", "dns"]));
                    is_used = true;
                }
            }
            if !is_used {
                draft.pass_over(
                    at,
                    key,
                    "it lists no hosts, or its name has no role such as `workers`",
                );
            }
        }
    }
    shared
        .jumps
        .extend(bastion.map(|host| login::jump_host(shared.user, host, None)));
    shared.set(Target::Cluster, root.span.start, draft);
    let (mut names, mut found) = (Names::default(), Vec::from_iter(found.into_values()));
    found.sort_by_key(|it| it.host.at);
    for Found { mut host, login } in found {
        // `nodes` is often all of them.
        if host.roles.iter().all(|role| *role == Role::Worker)
            && let Some(role) = host.name.as_deref().and_then(role_of_name)
        {
            host.roles = vec![role];
        }
        host.is_listed = true;
        login.complete(&mut host, &mut names, draft);
        let at = host.at;
        login.set(Target::Node(draft.add_host(host)), at, draft);
    }
}

/// Each with its place, and its key if it has one.
fn members(value: &Node) -> Vec<(String, Option<&str>, &Node)> {
    let is_one =
        value.text().is_some() || first(value, &ADDRESSES).or(first(value, &LOGINS)).is_some();
    let listed = if is_one {
        std::slice::from_ref(value)
    } else {
        value.items()
    };
    let listed = listed
        .iter()
        .enumerate()
        .map(|(index, item)| (index.to_string(), None, item));
    let keyed = value
        .entries()
        .iter()
        .filter(|_| !is_one)
        .map(|it| (it.key.clone(), Some(it.key.as_str()), &it.value));
    listed.chain(keyed).collect()
}

fn first<'a>(map: &'a Node, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| tree::word(map, key))
}

/// Some providers give it with its prefix length.
fn address(text: &str) -> Option<&str> {
    text.split('/')
        .next()
        .filter(|it| it.parse::<IpAddr>().is_ok())
}

/// As in `k8s-master-1` and `cp2`.
fn role_of_name(name: &str) -> Option<Role> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || "-_".contains(c));
    ansible::role_of_group(stem)
}

impl<'a> Found<'a> {
    fn learn(&mut self, member: &'a Node, is_name: bool, is_public: bool) {
        let Self { host, login } = self;
        match member.text() {
            Some(name) if is_name => host.name = Some(name.to_owned()),
            Some(text) if is_public => login.host = address(text).or(Some(text)),
            Some(text) => host.addresses = Vec::from_iter(address(text).map(str::to_owned)),
            None => {
                let own = first(member, &ADDRESSES);
                host.name = first(member, &NAMES)
                    .map(str::to_owned)
                    .or(host.name.take());
                host.addresses = Vec::from_iter(own.and_then(address).map(str::to_owned));
                if let Some(role) = first(member, &["role"]).and_then(ansible::role_of_group) {
                    host.roles = vec![role];
                }
                login.host = first(member, &LOGINS).or(own.filter(|it| address(it).is_none()));
                login.user = first(member, &["ssh_user", "user", "username"]);
                login.port = first(member, &["ssh_port"]);
            }
        }
    }
}
