//! What lets a machine join a pool: the rights of the pool's tokens, and the table by which control planes judge its request.

mod checks;

use super::{
    addons, apiserver, flannel, haproxy, keepalived, kubelet, load_balancer, pki, prelude::*,
    removed_nodes, renewal, system, tools,
};
use crate::{
    cluster::{Pool, pool::STAND_IN},
    network::Span,
};
use std::collections::BTreeSet;

pub static COMPONENT: Component = Component {
    title: "Pools",
    runs_on: |host| {
        host.node.pool.is_some() || !host.cluster.pools.is_empty() && host.get(&apiserver::ENABLE)
    },
    check_cluster: checks::cluster,
    build,
    common,
    tables,
    ..Component::EMPTY
};

const TABLE: &str = "common/pools.tsv";
pub const INSTALLED_TABLE: &str = "/etc/kubernetes/pools.tsv";
/// A machine that joins waits for two of them.
pub(super) const SECONDS_BETWEEN_LOOKS: u64 = 10;

/// The group of a pool's bootstrap tokens.
pub fn token_group(pool: &str) -> String {
    format!("system:bootstrappers:kubeloom:{pool}")
}

/// The Secret in `kube-system` from which a machine gets its files.
pub fn offer_name(pool: &str) -> String {
    format!("kubeloom-pool-{pool}")
}

/// Where a machine reaches the API while nothing is installed on it.
pub fn endpoints(host: Host) -> Vec<Url> {
    match host.get(&haproxy::ENABLE) && !host.is_set(&kubelet::SERVER) {
        true => host
            .cluster
            .apiservers()
            .into_iter()
            .map(apiserver::url)
            .collect(),
        false => vec![host.get(&kubelet::SERVER)],
    }
}

fn build(host: Host, out: &mut Artifacts) {
    let lifetime = pki::lifetime(host.cluster).to_string();
    if let Some(name) = &host.node.pool {
        let ranges = host.cluster.pool(name).into_iter().flat_map(range_rows);
        let rows = ranges.chain([vec!["lifetime".to_owned(), lifetime]]);
        out.file(
            format!("{CONFIG_DIR}/pool.tsv"),
            Body::Table(rows.collect()),
        );
        out.facts.pool = Some(name.clone());
        return;
    }
    out.common_file(INSTALLED_TABLE, TABLE);
    let words = vec![
        out.helper("pool-admit"),
        INSTALLED_TABLE.to_owned(),
        lifetime,
        out.kubectl(),
        tools::ROOT_KUBECONFIG.to_owned(),
    ];
    let pause = format!("{SECONDS_BETWEEN_LOOKS}s");
    system::timer(
        out,
        "kube-admit",
        "Let machines join their pools",
        &system::with_pauses_of(&pause),
        words,
    );
}

fn common(cluster: &Cluster) -> Vec<CommonFile> {
    let rights = |pool: &Pool| {
        let (name, group) = (
            format!("kubeloom:pool:{}", pool.name),
            token_group(&pool.name),
        );
        let mut rule = rbac::rule("", &["secrets"], &["get"]);
        rule["resourceNames"] = json!([offer_name(&pool.name)]);
        let mut reading = rbac::binding(&name, &name, &Subject::Group(&group));
        reading["kind"] = "RoleBinding".into();
        reading["metadata"]["namespace"] = "kube-system".into();
        // That role may make and read requests. Nothing lets Kubernetes approve them by itself.
        let asking = rbac::binding(&name, "system:node-bootstrapper", &Subject::Group(&group));
        [rbac::cluster_role(&name, vec![rule]), reading, asking]
    };
    if cluster.pools.is_empty() {
        return Vec::new();
    }
    let objects = cluster
        .pools
        .iter()
        .flat_map(rights)
        .chain(flannel_limits());
    vec![rbac::file("pools", objects.collect())]
}

/// Each node's flannel may write every Node's status, and its metadata with it. With pools, whoever has a token gets that key.
fn flannel_limits() -> [Value; 2] {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes/status"]});
    let fields = [
        "metadata.?labels",
        "metadata.?ownerReferences",
        "metadata.?finalizers",
        "?status.?addresses",
    ];
    let unchanged = value::joined(
        fields.map(|field| format!("object.{field} == oldObject.{field}")),
        " && ",
    );
    let message = "flannel may not change a node's labels, owners or addresses";
    let [mut policy, binding] =
        rbac::admission("kubeloom-flannel", rule, (&unchanged, message), "Deny");
    policy["spec"]["matchConditions"] = json!([{"name": "flannel", "expression": format!("request.userInfo.username == '{}'", flannel::USER)}]);
    [policy, binding]
}

/// An address as `pool-lib` compares it: its family, and then its digits.
fn key(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => format!("4{:08x}", address.to_bits()),
        IpAddr::V6(address) => format!("6{:032x}", address.to_bits()),
    }
}

fn span_row(kind: &str, pool: &str, span: Span) -> Vec<String> {
    vec![
        kind.to_owned(),
        pool.to_owned(),
        key(span.first),
        key(span.last),
        span.to_string(),
    ]
}

fn range_rows(pool: &Pool) -> impl Iterator<Item = Vec<String>> {
    pool.addresses
        .iter()
        .map(|span| span_row("range", &pool.name, *span))
}

/// The names and addresses that no machine may take. It would get a certificate for them.
fn reserved_rows(cluster: &Cluster) -> impl Iterator<Item = Vec<String>> {
    let mut all = BTreeSet::from_iter(cluster.get(&removed_nodes::NAMES));
    for host in cluster.hosts() {
        all.extend([host.node.name.clone(), host.node_name()]);
        all.extend(
            host.certificates()
                .into_iter()
                .flat_map(|request| request.sans),
        );
        all.extend(host.node.addresses.iter().map(ToString::to_string));
    }
    all.extend(
        cluster
            .get(&keepalived::VIRTUAL_ADDRESS)
            .map(|it| it.to_string()),
    );
    all.extend(cluster.pool_hosts().flat_map(endpoints).map(|url| url.host));
    let row = |text: String| match text.parse::<IpAddr>() {
        Ok(address) => span_row("held", "", address.into()),
        Err(_) => vec!["taken".to_owned(), text],
    };
    let balanced = cluster.get(&load_balancer::ADDRESSES).into_iter();
    all.into_iter()
        .map(row)
        .chain(balanced.map(|span| span_row("held", "", span)))
}

/// A control plane makes it before the machine may, so that no pod sees it without its labels and taints.
fn node_object(host: Host) -> Value {
    let [labels, taints] = addons::labels_and_taints(host).map(|text| {
        if text.is_empty() {
            "-".to_owned()
        } else {
            text
        }
    });
    let mut objects = Vec::from_iter(kubelet::taints(host).iter().map(kubelet::taint_object));
    // Such a kubelet would register with it, and its cloud's controller waits for it.
    if host
        .get(&kubelet::EXTRA_OPTS)
        .get("cloud-provider")
        .is_some_and(|names| names == &["external"])
    {
        objects.push(json!({"key": "node.cloudprovider.kubernetes.io/uninitialized", "value": "true", "effect": "NoSchedule"}));
    }
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": STAND_IN, "labels": kubelet::labels(host), "annotations": {"kubeloom/labels": labels, "kubeloom/taints": taints}},
        "spec": {"taints": objects},
    })
}

fn tables(cluster: &Cluster) -> Vec<CommonFile> {
    if cluster.pools.is_empty() {
        return Vec::new();
    }
    let mut rows = Vec::new();
    for pool in &cluster.pools {
        let host = Host {
            cluster,
            node: &pool.node.stand_in(),
        };
        let row = |kind: &str, rest: Vec<String>| {
            [vec![kind.to_owned(), pool.name.clone()], rest].concat()
        };
        rows.extend(range_rows(pool));
        rows.push(row("node", vec![node_object(host).to_string()]));
        rows.extend(renewal::grants(host).map(|grant| row("grant", grant)));
    }
    rows.extend(reserved_rows(cluster));
    vec![CommonFile::new(TABLE, Body::Table(rows))]
}
