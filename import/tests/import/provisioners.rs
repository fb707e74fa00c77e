//! k0sctl, Terraform, and the way to hosts over SSH.

use crate::*;
use serde_json::json;

const K0SCTL: &str = r#"apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
metadata: {name: shop}
spec:
  hosts:
    - role: controller+worker
      noTaints: true
      privateAddress: 10.0.0.10
      ssh: {address: one.example.net, user: admin, port: 22, keyPath: ~/.ssh/shop}
    - role: worker
      ssh:
        address: 10.0.0.21
        port: 2222
        bastion: {address: gate.example.net, user: ops, port: 2200}
      installFlags: ["--labels=rack=a", '--kubelet-extra-args="--max-pods=50"', --debug]
    - {role: worker, reset: true, ssh: {address: 10.0.0.22}}
  k0s:
    version: v1.36.2+k0s.0
    config:
      spec:
        api: {externalAddress: api.example.net}
        storage: {type: kine}
        network: {provider: custom, podCIDR: 10.128.0.0/16}
        extensions:
          helm:
            repositories: [{name: mine, url: "https://charts.example.net"}]
            charts:
              - {name: net, chartname: mine/net, version: 1.2.3, namespace: kube-system, values: "mtu: 1400"}
              - {name: db, chartname: mine/db, version: 1.0.0, values: "password: hunter2hunter2"}
"#;

#[test]
fn k0sctl_gives_hosts_logins_and_charts() {
    let imported = one(K0SCTL);
    assert_description(
        &imported,
        "name: shop
kubernetesVersion: 1.36.2
clusterCidr: 10.128.0.0/16
apiserverAddress: https://api.example.net:6443
podNetwork: external
addons: {charts: {net: {chart: net, repository: 'https://charts.example.net', version: 1.2.3, namespace: kube-system, values: {mtu: 1400}}}}
nodes:
- {name: one, address: 10.0.0.10, roles: [control-plane, worker], ssh: {user: admin, host: one.example.net}}
- name: worker1
  address: 10.0.0.21
  roles: [worker]
  ssh: {user: root, port: 2222, jumpHost: ['ops@gate.example.net:2200']}
  kubelet: {labels: {rack: a}, maxPods: 50}",
    );
    assert_accepted(&imported);
    assert_remarks(
        &imported,
        &[
            "file:10: the file names no host",
            "file:15: `--debug` was left out",
            "file:16: `this host` was left out",
            "file:22: `storage.type` was left out",
            "file:23: `podNetwork` is `external`",
            "file:29: `extensions.helm.charts.db` was left out: it holds a token, a password",
            "file:9: `keyPath` was left out",
        ],
    );
}

fn outputs(values: Value) -> Import {
    let output = |(name, value): (&String, &Value)| {
        let is_sensitive = name.contains("secret");
        (
            name.clone(),
            json!({"sensitive": is_sensitive, "type": "any", "value": value}),
        )
    };
    let all: Value = values
        .as_object()
        .into_iter()
        .flatten()
        .map(output)
        .collect();
    one(&format!("{all:#}"))
}

#[test]
fn terraform_lists_that_belong_together_are_one_host_each() {
    let imported = outputs(json!({
        "bastion_public_ip": "203.0.113.5",
        "control_plane_ip": "10.0.0.10",
        "load_balancer_ip": "10.0.0.99",
        "ssh_user": "admin",
        "worker_names": ["a", "b"],
        "worker_private_ips": ["10.0.0.21", "10.0.0.22/24"],
        "workers_public_ips": ["203.0.113.21", "203.0.113.22"],
        "worker_secret_ips": ["10.0.0.66"],
    }));
    assert_description(
        &imported,
        "ssh: {user: admin, jumpHost: [admin@203.0.113.5]}
nodes:
- {name: cp1, address: 10.0.0.10, roles: [control-plane]}
- {name: a, address: 10.0.0.21, roles: [worker], ssh: {host: 203.0.113.21}}
- {name: b, address: 10.0.0.22, roles: [worker], ssh: {host: 203.0.113.22}}",
    );
    assert_accepted(&imported);
}

#[test]
fn terraform_maps_and_objects_name_their_hosts() {
    let nodes = "nodes: [{name: k8s-master-1, address: 10.0.0.10, roles: [control-plane]}, {name: k8s-worker-1, address: 10.0.0.21, roles: [worker]}]";
    for values in [
        json!({"vm_ips": {"k8s-master-1": "10.0.0.10", "k8s-worker-1": "10.0.0.21"}, "dns_servers": ["10.0.0.53"]}),
        json!({"nodes": {"k8s-master-1": {"ip": "10.0.0.10"}, "k8s-worker-1": {"ip": "10.0.0.21"}}}),
        json!({"machines": [
            {"name": "k8s-master-1", "ipv4_address": "10.0.0.10", "role": "controlplane"},
            {"name": "k8s-worker-1", "ipv4_address": "10.0.0.21", "role": "worker"},
        ]}),
    ] {
        assert_description(&outputs(values), nodes);
    }
    assert_eq!(outputs(json!({"bucket": "logs"})).description, None);
}

#[test]
fn an_inventorys_jump_host_is_carried_over_in_each_spelling() {
    for (arguments, rest) in [
        ("-J ops@gate:2200", 0),
        ("-o ProxyJump=ops@gate:2200", 0),
        (r#"-o ProxyCommand="ssh -q -W %h:%p -p 2200 ops@gate""#, 0),
        ("-o StrictHostKeyChecking=no -oProxyJump=ops@gate:2200", 1),
    ] {
        let imported = one(&format!(
            "[workers]\nw1 ansible_host=10.0.0.21\n[all:vars]\nansible_ssh_common_args='{arguments}'"
        ));
        assert_eq!(
            description(&imported)["ssh"]["jumpHost"],
            json!(["ops@gate:2200"]),
            "{arguments}"
        );
        assert_eq!(imported.remarks.len(), rest, "{arguments}");
    }
}

#[test]
fn hosts_that_have_only_a_name_get_their_addresses_as_the_help_says() {
    let inventory = "[masters]\ncp1 ansible_host=one.example.net\n[workers]\nw1.example.net";
    let problems = one(inventory).problems();
    assert!(
        problems[0]
            .diagnostic
            .help
            .contains("`getent hosts one.example.net w1.example.net`"),
        "{problems:?}"
    );
    let getent = "10.0.0.10       one.example.net\n10.0.0.21       w1.example.net\n";
    assert_accepted(&import(&[("hosts.ini", inventory), ("-", getent)]));
}
