//! The bundle's README: the exact next commands for this cluster.

use super::steps::{PART_DIR, Shipping, Step, steps_page};
use crate::plan::{
    Task, procedure,
    procedure::{Action, Gate},
    {self},
};
use shared::{
    cluster::{Cluster, Settings},
    components::{
        ClusterExt, apiserver,
        general::{BIN_DIR, KUBERNETES_VERSION, POD_NETWORK},
        ssh,
    },
};
use std::fmt::Write;

/// Beyond this many hosts, the playbook is the way, and only the first are spelt out.
const FEW_HOSTS: usize = 5;

pub fn next_steps(cluster: &Cluster) -> Vec<Step> {
    let mut steps = if cluster.nodes.len() > FEW_HOSTS {
        let playbook =
            "ansible-playbook -i ansible/inventory.yaml ansible/install.yaml -e init=true";
        let title = "Install every host. Each gets its own part of the bundle and nothing else.";
        vec![Step::new(title, [playbook.to_owned()])]
    } else {
        let stages = plan::stages(
            &[procedure::FOUNDING],
            cluster,
            cluster,
            &Default::default(),
        );
        stages
            .iter()
            .flat_map(|stage| Shipping::default().of_stage(stage))
            .collect()
    };
    if cluster.get(&POD_NETWORK) == "external" {
        steps.push(Step::new(
            "Install your CNI plugin. Until then, the nodes are not Ready.",
            [],
        ));
    }
    if let Some(pool) = cluster.pools.first() {
        let commands = [
            "kubeloom apply .".to_owned(),
            format!("kubeloom join . --pool {} >user-data.yaml", pool.name),
        ];
        steps.push(Step::new(
            "Open the pools, and give that user data to the machines that are to join.",
            commands,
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

`kubeloom apply .` does all of this, and every later change. Without kubeloom, run these from this folder.
They log in as the `ssh` options in `cluster.yaml` say, and use sudo unless that is as root.
If sudo wants a password, use the playbooks in `ansible/` with `--ask-become-pass`.
"
    );
    page += &steps_page(&next_steps(cluster));
    let Some(first) = cluster.hosts().find(|host| host.get(&apiserver::ENABLE)) else {
        return page;
    };
    let (node, task) = (
        &first.node.name,
        Task {
            action: Action::Install,
            on: first,
        },
    );
    let update = Shipping::default().command(first, task, Gate::Healthy);
    let _ = write!(
        page,
        "
`--init` lets etcd found the cluster. Leave it out from then on.

## A change

Edit `cluster.yaml`, and run `kubeloom apply .`

Or edit a copy of it. `kubeloom plan . COPY` says what would restart, and gives the steps in a safe order.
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
