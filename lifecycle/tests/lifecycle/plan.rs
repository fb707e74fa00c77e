use crate::support::*;
use lifecycle::{
    plan::{Kind, NodeChange, Running},
    views::{Shipping, Step},
};
use shared::{components::general::subnets, diagnostic::Diagnostic};

const CP2: &str = "name: cp2, address: 192.168.1.11, roles: control-plane";
const CP3: &str = "name: cp3, address: 192.168.1.12, roles: control-plane";
const W2: &str = "name: w2, address: 192.168.1.22, roles: worker";

struct Plan {
    diagnostics: Vec<Diagnostic>,
    nodes: Vec<NodeChange>,
    steps: Vec<Step>,
}

fn plan(old: &str, text: &str) -> Plan {
    let old = cluster(old);
    let new = after(&old, text);
    let plan = lifecycle::plan::plan(Running::described(&old), &new, text, &Default::default());
    Plan {
        steps: Shipping::default().steps(&plan, Step::new("", ["RENDER".to_owned()])),
        diagnostics: plan.diagnostics,
        nodes: plan.nodes,
    }
}

fn restarts(plan: &Plan) -> Vec<String> {
    plan.nodes
        .iter()
        .map(|node| {
            format!(
                "{} {:?} {}",
                node.name,
                node.action,
                node.restarts.join(" ")
            )
            .trim()
            .to_owned()
        })
        .collect()
}

/// Each step's commands, less the part that ships the bundle.
fn commands(plan: &Plan) -> Vec<&str> {
    let commands = plan.steps.iter().flat_map(|step| &step.commands);
    commands
        .map(|command| {
            command
                .rsplit("/install.sh ")
                .next()
                .unwrap()
                .trim_end_matches('\'')
        })
        .collect()
}

#[test]
fn only_what_changes_is_listed() {
    assert!(plan(&with(""), &with("# a comment")).nodes.is_empty());
    assert_eq!(
        restarts(&plan(&with(""), &and_nodes("", &[W2]))),
        ["cp1 Change", "w2 Add"]
    );
    assert_eq!(
        restarts(&plan(&with(""), &with("proxy: {verbosity: 4}"))),
        [
            "cp1 Change kube-proxy.service",
            "w1 Change kube-proxy.service"
        ]
    );

    let san = plan(&with(""), &with("apiserver: {extraSANs: k8s.example.net}"));
    assert_eq!(restarts(&san), ["cp1 Change kube-apiserver.service"]);
    assert_eq!(
        san.nodes[0].files,
        [
            "/etc/kubernetes/certificates.tsv",
            "/etc/kubernetes/pki/apiserver.crt",
            "/etc/kubernetes/pki/apiserver.key"
        ]
    );
    assert_eq!(san.nodes[0].certificates, ["apiserver.crt"]);
    assert!(
        san.nodes[0]
            .diffs
            .iter()
            .all(|diff| !diff.path.contains("/pki/"))
    );
}

#[test]
fn what_would_break_a_running_cluster_is_refused() {
    let three = and_nodes("", &[CP2, CP3]);
    let routes = with("podNetwork: routes");
    for (old, new, expected) in [
        (
            with(""),
            with("clusterCidr: 10.245.0.0/16"),
            "error immutable clusterCidr",
        ),
        (
            with(""),
            with("serviceCidr: 10.97.0.0/16"),
            "error immutable serviceCidr",
        ),
        (
            routes.clone(),
            routes.replace("name: w1,", "name: w1, podNet: 10.244.9.0/24,"),
            "error subnet-moved nodes[1].podNet",
        ),
        (
            with(""),
            with("").replace("name: w1,", "name: w1, podNet: 10.244.9.0/24,"),
            "error subnet-moved nodes[1].podNet",
        ),
        (
            with("kubernetesVersion: 1.32"),
            with("kubernetesVersion: 1.34"),
            "error skipped-release kubernetesVersion",
        ),
        (
            with("kubernetesVersion: 1.34"),
            with("kubernetesVersion: 1.33"),
            "error downgrade kubernetesVersion",
        ),
        (
            with("etcd: {version: 3.5.30}"),
            with("etcd: {version: 3.7.1}"),
            "error skipped-release etcd.version",
        ),
        (
            with("etcd: {version: 3.5.16}"),
            with("etcd: {version: 3.6.14}"),
            "error skipped-release etcd.version",
        ),
        (
            with(""),
            with("kubelet: {cgroupDriver: cgroupfs}"),
            "error immutable kubelet.cgroupDriver",
        ),
        (
            with(""),
            with("kubelet: {extraConfig: {cpuManagerPolicy: static, reservedSystemCPUs: '0'}}"),
            "error immutable kubelet.extraConfig.cpuManagerPolicy",
        ),
        (
            with(""),
            with("").replace("cp1", "cp9"),
            "error etcd-quorum nodes",
        ),
        (
            three.clone(),
            three
                .replace("192.168.1.12", "192.168.1.13")
                .replace("192.168.1.11", "192.168.1.14"),
            "error etcd-quorum nodes[3].address",
        ),
    ] {
        let plan = plan(&old, &new);
        assert_eq!(
            plan.diagnostics.iter().map(summary).collect::<Vec<_>>(),
            [expected]
        );
        assert!(plan.steps.is_empty());
    }
}

#[test]
fn removing_or_reordering_nodes_moves_no_subnet() {
    let old = and_nodes("podNetwork: routes", &[W2]);
    let new = "podNetwork: routes
nodes:
- {name: w3, address: 192.168.1.23, roles: worker}
- {name: w2, address: 192.168.1.22, roles: worker}
- {name: cp1, address: 192.168.1.10, roles: control-plane}";
    let before = subnets::of(&cluster(&old));
    let after = subnets::of(after(&cluster(&old), new).accepted().unwrap());
    assert_eq!(
        (&after["cp1"], &after["w2"]),
        (&before["cp1"], &before["w2"])
    );
    assert_ne!(after["w3"], before["w1"]);
    assert_eq!(plan(&old, new).nodes.last().unwrap().action, Kind::Remove);
}

#[test]
fn an_upgrade_goes_in_phases_after_a_snapshot() {
    let plan = plan(
        &with("kubernetesVersion: 1.33"),
        &with("kubernetesVersion: 1.34"),
    );
    let expected = [
        "cp1 --snapshot",
        "RENDER",
        "cp1 --phase etcd --wait",
        "cp1 --phase apiserver --wait",
        "cp1 --phase controllers --wait",
        "cp1 --drain cp1 --for-update",
        "cp1 --wait",
        "cp1 --uncordon cp1 --for-update",
        "cp1 --drain w1 --for-update",
        "w1 --wait",
        "cp1 --uncordon w1 --for-update",
    ];
    assert_eq!(commands(&plan), expected);
}

#[test]
fn a_replaced_control_plane_leaves_before_its_successor_joins() {
    let old = and_nodes("", &[CP2, CP3]);
    let plan = plan(
        &old,
        &old.replace("cp3", "cp4")
            .replace("192.168.1.12", "192.168.1.13"),
    );
    let expected = [
        "cp1 --snapshot",
        "cp1 --remove-node cp3",
        "cp3 --uninstall --purge",
        "RENDER",
        "cp1 --wait",
        "cp2 --wait",
        "cp4 --wait",
        "w1 --wait",
    ];
    assert_eq!(commands(&plan), expected);
}

#[test]
fn members_are_taken_out_one_by_one_however_many_leave() {
    let plan = plan(&and_nodes("", &[CP2, CP3]), &with(""));
    assert_eq!(plan.diagnostics, []);
    let removals = plan
        .steps
        .iter()
        .filter(|step| step.commands[0].contains("--remove-node"));
    assert_eq!(removals.count(), 2);
}

#[test]
fn a_node_that_left_stays_out_until_it_is_listed_again() {
    let follow = |old, text: &str| after(old, text).accepted().unwrap().clone();
    let list = |cluster| {
        let mut files = lifecycle::bundle::files(cluster);
        files
            .find(|file| file.path == "manifests/removed-nodes.yaml")
            .unwrap()
            .contents
    };
    let both = and_nodes("", &[&format!("{W2}, kubelet: {{hostname: known-as}}")]);
    let first = cluster(&both);
    let without = follow(&first, &with(""));
    let later = follow(&without, &with("proxy: {verbosity: 2}"));
    let (back, forgotten) = (
        follow(&later, &both),
        follow(&later, &with("removedNodes: []")),
    );
    let is_listed =
        [&first, &without, &later, &back, &forgotten].map(|it| list(it).contains("known-as:"));
    assert_eq!(is_listed, [false, true, true, false, false]);
}

#[test]
fn a_node_is_drained_whenever_its_kubelet_or_runtime_changes_release() {
    let w1 = |options: &str| with("").replace("name: w1,", &format!("name: w1, {options},"));
    let drained = [
        "RENDER",
        "cp1 --drain w1 --for-update",
        "w1 --wait",
        "cp1 --uncordon w1 --for-update",
    ];
    assert_eq!(
        commands(&plan(&w1("kubernetesVersion: 1.36.8"), &with(""))),
        drained
    );
    assert_eq!(
        commands(&plan(&w1("containerd: {version: 2.2.1}"), &with(""))),
        drained
    );
    assert_eq!(
        commands(&plan(&w1("kubernetesVersion: 1.37.1"), &with(""))),
        ["RENDER", "w1 --wait"]
    );
}

#[test]
fn a_release_candidate_comes_before_its_release() {
    let [candidate, release] =
        ["1.37.3-rc.1", "1.37.3"].map(|version| with(&format!("kubernetesVersion: {version}")));
    assert_eq!(plan(&candidate, &release).diagnostics, []);
    assert_eq!(
        summary(&plan(&release, &candidate).diagnostics[0]),
        "error downgrade kubernetesVersion"
    );
}

#[test]
fn the_firewall_is_part_of_the_plan() {
    let plan = plan(
        &with("firewall: {extraUdpPorts: 53}"),
        &with("firewall: {extraTcpPorts: 8080}"),
    );
    let w1 = &plan.nodes[1];
    assert_eq!(
        [&w1.opens, &w1.closes, &w1.files],
        [&["8080/tcp"], &["53/udp"], &["/etc/kubeloom/firewall.nft"]]
    );
    assert!(w1.diffs[0].unified.contains("+    tcp dport 8080 accept"));
    assert_eq!(commands(&plan), ["RENDER", "cp1 --wait", "w1 --wait"]);
}

#[test]
fn an_upgrade_is_seen_also_where_the_programs_move() {
    let plan = plan(&with("kubernetesVersion: 1.36"), &with("binDir: /opt/bin"));
    assert_eq!(commands(&plan), ["RENDER", "cp1 --wait", "w1 --wait"]);
    let plan = self::plan(
        &with("kubernetesVersion: 1.36"),
        &with("binDir: /opt/bin\nkubernetesVersion: 1.37"),
    );
    assert!(
        commands(&plan).contains(&"cp1 --phase apiserver --wait")
            && commands(&plan).contains(&"cp1 --drain w1 --for-update")
    );
}

#[test]
fn a_member_that_moves_goes_first() {
    let old = and_nodes("", &[CP2, CP3]);
    let plan = plan(&old, &old.replace("192.168.1.12", "192.168.1.13"));
    assert_eq!(
        commands(&plan),
        [
            "RENDER",
            "cp3 --wait",
            "cp1 --wait",
            "cp2 --wait",
            "w1 --wait"
        ]
    );
}
