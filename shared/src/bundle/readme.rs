//! The bundle's README: the exact next commands for this cluster.

use crate::{
    cluster::{
        Cluster, Host, Settings,
        options::{BIN_DIR, KUBERNETES_VERSION, POD_NETWORK},
    },
    components::{apiserver, etcd, ssh},
    syntax::shell,
};
use std::fmt::Write;

/// Beyond this many hosts, the playbook is the way, and only the first are spelt out.
const FEW_HOSTS: usize = 5;

/// Where a host keeps its part of the bundle, less the keys. The playbook uses the same.
const PART_DIR: &str = "/opt/kubeloom";

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Step {
    pub title: String,
    pub commands: Vec<String>,
}

impl Step {
    pub fn new(title: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Self {
        Self {
            title: title.into(),
            commands: commands.into_iter().collect(),
        }
    }
}

/// Writes the commands that send a host its own part of the bundle and nothing else, and run the installer there.
#[derive(Clone, Copy, Default)]
pub struct Shipping<'a> {
    /// The folder of the keys, if not the bundle's `secrets/`.
    pub secrets: Option<&'a str>,
}

impl Shipping<'_> {
    pub fn install(self, host: Host, options: &str) -> String {
        self.ship_and_run(host, "", options)
    }

    /// Runs `option` on one host, about another.
    pub fn about(self, other: Host, on: Host, option: &str) -> String {
        let name = &other.node.name;
        self.ship_and_run(
            on,
            &format!(" --about {name}"),
            &format!(" {option} {name}"),
        )
    }

    fn ship_and_run(self, host: Host, about: &str, options: &str) -> String {
        let name = &host.node.name;
        let secrets = self
            .secrets
            .map(|folder| format!(" --secrets {}", shell::word(folder)));
        let remote = ssh::as_root(host, |sudo| {
            format!(
                r#"d={PART_DIR}; trap "{sudo}rm -rf $d/secrets" EXIT; {sudo}rm -rf $d && {sudo}mkdir -pm 700 $d && {sudo}tar -xzoC $d && {sudo}bash $d/install.sh {name}{options}"#
            )
        });
        format!(
            "sh pack.sh {name}{about}{} | {remote}",
            secrets.unwrap_or_default()
        )
    }
}

pub fn next_steps(cluster: &Cluster) -> Vec<Step> {
    let install = if cluster.nodes.len() > FEW_HOSTS {
        let playbook =
            "ansible-playbook -i ansible/inventory.yaml ansible/install.yaml -e init=true";
        Step::new(
            "Install every host. Each gets its own part of the bundle and nothing else.",
            [playbook.to_owned()],
        )
    } else {
        let commands = cluster.hosts().map(|host| {
            Shipping::default().install(
                host,
                if host.get(&etcd::ENABLE) {
                    " --init"
                } else {
                    ""
                },
            )
        });
        Step::new(
            "Install each host, in any order. Each gets its own part of the bundle and nothing else.",
            commands,
        )
    };
    let mut steps = vec![install];
    if cluster.get(&POD_NETWORK) == "external" {
        steps.push(Step::new(
            "Install your CNI plugin. Until then, the nodes are not Ready.",
            [],
        ));
    }
    // Behind a jump host, the API is out of this machine's reach.
    let hidden = cluster
        .apiservers()
        .into_iter()
        .find(|host| ssh::jumps(*host).is_some());
    let watch = match hidden {
        Some(host) => ssh::as_root(host, |sudo| {
            format!("{sudo}{}/kubectl get nodes --watch", host.get(&BIN_DIR))
        }),
        None => "kubectl --kubeconfig secrets/admin.kubeconfig get nodes --watch".to_owned(),
    };
    steps.push(Step::new(
        "Watch the nodes become Ready. The API takes a moment to answer.",
        [watch],
    ));
    steps
}

/// In Markdown.
pub fn steps_page(steps: &[Step]) -> String {
    let mut page = String::new();
    for step in steps {
        let _ = writeln!(page, "\n{}", step.title);
        if !step.commands.is_empty() {
            let _ = writeln!(page, "\n```sh\n{}\n```", step.commands.join("\n"));
        }
    }
    page
}

pub fn page(cluster: &Cluster) -> String {
    let (name, version, count) = (
        cluster.name(),
        cluster.get(&KUBERNETES_VERSION),
        cluster.nodes.len(),
    );
    let hosts = if count == 1 {
        "one host".to_owned()
    } else {
        format!("{count} hosts")
    };
    let mut page = format!(
        "# {name}

Kubernetes {version} on {hosts}, as plain systemd services. kubeloom rendered this from `cluster.yaml`.

`secrets/` holds the cluster's keys, and may be their only copy: back it up, and keep it out of git.
If it is missing because this bundle was made without keys, add them with `kubeloom render cluster.yaml -o .`
If you keep the keys elsewhere, give `--secrets DIR` to `kubeloom` and to `pack.sh`, and `-e secrets=DIR` to the playbooks.

## A new cluster

Run these from this folder. They log in as the `ssh` options in `cluster.yaml` say, and use sudo unless that is as root.
If sudo wants a password, use the playbooks in `ansible/` with `--ask-become-pass`.
"
    );
    page += &steps_page(&next_steps(cluster));
    let Some(first) = cluster.hosts().find(|host| host.get(&apiserver::ENABLE)) else {
        return page;
    };
    let (node, update) = (
        &first.node.name,
        Shipping::default().install(first, " --wait"),
    );
    let _ = write!(
        page,
        "
`--init` lets etcd found the cluster. Leave it out from then on.

## A change

Edit a copy of `cluster.yaml`. `kubeloom plan . COPY` says what would restart, and gives the steps in a safe order.
`kubeloom render COPY -o .` then updates this folder and keeps its keys. One host is updated like this:

```sh
{update}
```

## On a host

root's `crictl` works on every node, and `kubectl` and `etcdctl` on a control plane, without flags.
A host's part of the bundle, less the keys, stays in `{PART_DIR}`. Run these there, as root.

| Command | What it does |
|---|---|
| `bash install.sh {node} --check` | Checks the host and changes nothing. |
| `bash install.sh {node} --status` | Says what runs, what waits for what, and what is wrong. |
| `bash install.sh {node} --binaries DIR` | Installs offline. `bash install.sh --download DIR` fills DIR on a connected machine. |
| `bash install.sh {node} --firewall nftables` | Opens the ports of `nodes/{node}/firewall.md`. Also `firewalld` or `ufw`. |
| `bash install.sh --help` | Lists the rest. |
"
    );
    page
}
