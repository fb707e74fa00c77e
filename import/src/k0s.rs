//! k0sctl's file, with the configuration of k0s in it or beside it.

use crate::{
    draft::{Draft, Host, Target},
    login::{self, Login},
    program::Program,
    tree,
};
use shared::{
    cluster::Role,
    kind::Url,
    text::{self, Entry, Node},
};

const OPTIONS: [(&str, &str); 5] = [
    ("api.sans", "apiserver.extraSANs"),
    ("api.port", "apiserver.securePort"),
    ("network.clusterDomain", "dns.domain"),
    ("network.kubeProxy.mode", "proxy.mode"),
    ("storage.etcd.externalCluster.endpoints", "etcd.servers"),
];

const FLAGS: [(&str, &str); 5] = [
    ("api.extraArgs", "apiserver"),
    ("controllerManager.extraArgs", "controllerManager"),
    ("scheduler.extraArgs", "scheduler"),
    ("storage.etcd.extraArgs", "etcd"),
    ("network.kubeProxy.extraArgs", "proxy"),
];

/// These concern k0s itself, or are read with a neighbour.
const OF_K0S: &str = "api.address api.k0sApiPort telemetry konnectivity installConfig images network.dualStack extensions.helm.repositories";

pub fn is_document(document: &Node) -> bool {
    tree::word(document, "apiVersion").is_some_and(|api| api.contains(".k0sproject.io/"))
}

pub fn read(documents: &[Node], draft: &mut Draft) {
    for document in documents {
        match document.get("spec").filter(|_| is_document(document)) {
            Some(spec) if spec.get("hosts").is_some() => cluster(document, spec, draft),
            Some(spec) if tree::word(document, "kind") == Some("ClusterConfig") => {
                fields("", spec, spec, draft)
            }
            _ => draft.leave_out(
                document.span.start,
                "this document",
                "see `addons.manifests`",
            ),
        }
    }
}

fn at<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    path.split('.').try_fold(node, Node::get)
}

fn cluster(document: &Node, spec: &Node, draft: &mut Draft) {
    if let Some(name) = at(document, "metadata.name") {
        draft.set(Target::Cluster, "name", "metadata.name", name);
    }
    if let Some(version) = at(spec, "k0s.version") {
        let release = version.text().unwrap_or_default().split('+').next();
        let release = tree::text(release.unwrap_or_default(), version.span.start);
        draft.set(
            Target::Cluster,
            "kubernetesVersion",
            "k0s.version",
            &release,
        );
    }
    if let Some(config) = at(spec, "k0s.config.spec") {
        fields("", config, config, draft);
    }
    let mut counts = login::Names::default();
    for written in spec.get("hosts").map(Node::items).unwrap_or_default() {
        host(written, &mut counts, draft);
    }
}

fn host(written: &Node, names: &mut login::Names, draft: &mut Draft) {
    let at = written.span.start;
    let is_on = |key| written.get(key).and_then(tree::boolean) == Some(true);
    if is_on("reset") || written.get("winRM").is_some() {
        return draft.leave_out(at, "this host", "it is to be reset, or runs Windows");
    }
    let roles = match tree::word(written, "role") {
        Some("worker") => vec![Role::Worker],
        Some("single") => vec![Role::ControlPlane, Role::Worker],
        Some("controller+worker") if is_on("noTaints") => vec![Role::ControlPlane, Role::Worker],
        Some("controller+worker") => {
            let message = "k0s keeps pods off a `controller+worker` without `noTaints`, so it is only a `control-plane` here";
            draft.explain(at, message.to_owned());
            vec![Role::ControlPlane]
        }
        Some("controller") => vec![Role::ControlPlane],
        _ => Vec::new(),
    };
    let connection = written.get("ssh").or(written.get("openSSH"));
    let mut login = connection.map(self::login).unwrap_or_default();
    // Its own client has this default, and OpenSSH has the user's configuration.
    if written.get("ssh").is_some() {
        login.user = login.user.or(Some("root"));
    }
    let mut host = Host {
        at,
        roles,
        name: tree::word(written, "hostname").map(str::to_owned),
        addresses: Vec::from_iter(tree::word(written, "privateAddress").map(str::to_owned)),
        is_listed: true,
        ..Host::default()
    };
    login.complete(&mut host, names, draft);
    let node = Target::Node(draft.add_host(host));
    login.set(node, at, draft);
    for Entry { key, value, .. } in written
        .entries()
        .iter()
        .chain(connection.map(Node::entries).unwrap_or_default())
    {
        let at = value.span.start;
        match key.as_str() {
            "role" | "noTaints" | "reset" | "hostname" | "privateAddress" | "ssh" | "openSSH"
            | "address" | "user" | "port" | "bastion" => {}
            _ if tree::is_blank(value) => {}
            "installFlags" => install_flags(value, node, draft),
            "keyPath" | "options" | "configPath" => {
                draft.pass_over(at, key, "that belongs in `~/.ssh/config`")
            }
            "privateInterface" if written.get("privateAddress").is_none() => {
                draft.leave_out(
                    at,
                    key,
                    "write that interface's address as the node's `address`",
                );
            }
            "files" | "hooks" | "environment" => {
                draft.leave_out(at, key, "kubeloom puts only its own files on a host")
            }
            _ => draft.pass_over(at, key, "it says how k0sctl installs k0s"),
        }
    }
}

fn login(connection: &Node) -> Login<'_> {
    let hops = std::iter::successors(connection.get("bastion"), |hop| hop.get("bastion"));
    let hops = hops.filter_map(|hop| {
        let user = tree::word(hop, "user").or(Some("root"));
        Some(login::jump_host(
            user,
            tree::word(hop, "address")?,
            tree::word(hop, "port"),
        ))
    });
    Login {
        host: tree::word(connection, "address"),
        user: tree::word(connection, "user"),
        port: tree::word(connection, "port"),
        jumps: Vec::from_iter(hops).into_iter().rev().collect(),
    }
}

fn install_flags(flags: &Node, target: Target, draft: &mut Draft) {
    for item in flags.items() {
        let (text, at) = (item.text().unwrap_or_default(), item.span.start);
        let (flag, value) = text.split_once(['=', ' ']).unwrap_or((text, ""));
        let value = value.trim().trim_matches(['"', '\'']);
        let (flags, section) = match flag {
            "--labels" => {
                let label = |(key, value)| tree::entry(key, tree::text(value, at));
                let labels = value
                    .split(',')
                    .map(|it| label(it.split_once('=').unwrap_or((it, ""))));
                draft.set(target, "kubelet.labels", flag, &tree::map(labels, at));
                continue;
            }
            "--taints" => {
                draft.set(target, "kubelet.taints", flag, &tree::text(value, at));
                continue;
            }
            "--kubelet-extra-args" => (tree::text(value, at), "kubelet"),
            _ => {
                draft.leave_out(at, flag, "kubeloom has no counterpart for this flag of k0s");
                continue;
            }
        };
        Program {
            draft,
            target,
            section,
        }
        .flags(flag, &flags);
    }
}

/// The part of `spec` that `prefix` names.
fn fields(prefix: &str, part: &Node, spec: &Node, draft: &mut Draft) {
    let (target, find) = (
        Target::Cluster,
        |table: &[(&str, &'static str)], name: &str| {
            table
                .iter()
                .find(|(field, _)| *field == name)
                .map(|(_, it)| *it)
        },
    );
    for Entry { key, value, .. } in part
        .entries()
        .iter()
        .filter(|it| !tree::is_blank(&it.value))
    {
        let (name, place, word) = (
            &format!("{prefix}{key}"),
            value.span.start,
            value.text().unwrap_or_default(),
        );
        let with_ipv6 = |field: &str| {
            let dual = at(spec, "network.dualStack")
                .filter(|it| it.get("enabled").and_then(tree::boolean) == Some(true));
            tree::texts(
                [word]
                    .into_iter()
                    .chain(dual.and_then(|it| tree::word(it, field))),
                place,
            )
        };
        match name.as_str() {
            _ if let Some(option) = find(&OPTIONS, name) => draft.set(target, option, name, value),
            _ if let Some(section) = find(&FLAGS, name) => Program {
                draft,
                target,
                section,
            }
            .flags(name, value),
            _ if OF_K0S.split(' ').any(|own| own == name) => {}
            "network.podCIDR" => draft.set(target, "clusterCidr", name, &with_ipv6("IPv6podCIDR")),
            "network.serviceCIDR" => {
                draft.set(target, "serviceCidr", name, &with_ipv6("IPv6serviceCIDR"))
            }
            "api.externalAddress" => {
                let port = at(spec, "api.port").and_then(|port| port.text()?.parse().ok());
                draft.set(
                    target,
                    "apiserverAddress",
                    name,
                    &tree::text(Url::https(word, port.unwrap_or(6443)), place),
                );
            }
            "network.provider" if word == "kuberouter" => {
                draft.explain(place, "flannel takes the place of kube-router".to_owned())
            }
            "network.provider" => {
                draft.set(target, "podNetwork", name, &tree::text("external", place));
                draft.explain(
                    place,
                    "`podNetwork` is `external`, so its chart must be in `addons.charts`"
                        .to_owned(),
                );
            }
            "network.kubeProxy.disabled" if tree::boolean(value) == Some(true) => {
                draft.set(target, "proxy.enable", name, &tree::plain(false, place))
            }
            "extensions.helm.charts" => value.items().iter().for_each(|it| chart(it, spec, draft)),
            "storage.type" if word == "etcd" => {}
            _ if tree::boolean(value) == Some(false) => {}
            _ if value.entries().is_empty() => {
                draft.leave_out(place, name, "kubeloom has no counterpart for this field")
            }
            _ => fields(&format!("{name}."), value, spec, draft),
        }
    }
}

fn chart(written: &Node, spec: &Node, draft: &mut Draft) {
    let (place, name) = (
        written.span.start,
        tree::word(written, "name").unwrap_or_default(),
    );
    let source = tree::word(written, "chartname").unwrap_or_default();
    let repositories = at(spec, "extensions.helm.repositories")
        .map(Node::items)
        .unwrap_or_default();
    let in_repository = source.split_once('/').and_then(|(alias, chart)| {
        let repository = repositories
            .iter()
            .find(|it| tree::word(it, "name") == Some(alias))?;
        Some((chart, tree::word(repository, "url")?))
    });
    let texts = [
        (
            "chart",
            Some(in_repository.map_or(source, |(chart, _)| chart)),
        ),
        ("repository", in_repository.map(|(_, url)| url)),
        ("version", tree::word(written, "version")),
        ("namespace", tree::word(written, "namespace")),
    ];
    let mut entries = Vec::from_iter(
        texts
            .into_iter()
            .filter_map(|(key, text)| Some(tree::entry(key, tree::text(text?, place)))),
    );
    if let Some(values) = tree::word(written, "values") {
        let Ok(mut values) = text::parse(values) else {
            return draft.leave_out(place, name, "this chart's values are not YAML");
        };
        tree::relocate(&mut values, &|_| place);
        entries.push(tree::entry("values", values));
    }
    let charts = tree::map([tree::entry(name, tree::map(entries, place))], place);
    draft.set(
        Target::Cluster,
        "addons.charts",
        "extensions.helm.charts",
        &charts,
    );
}
