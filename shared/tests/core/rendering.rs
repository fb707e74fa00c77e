//! What hosts get, where a wrong value would fail late and quietly. The lab boots the rest.

use crate::support::*;
use serde_json::json;
use shared::examples;

#[track_caller]
fn has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[test]
fn the_pinned_description_gives_the_same_bundle() {
    for example in examples::ALL {
        expect_clean(example.text);
        let bundle = files(example.text);
        assert!(files(&bundle["cluster.yaml"]) == bundle, "{}", example.name);
    }
}

#[test]
fn one_service_range_feeds_everything() {
    let text = with("serviceCidr: 172.20.0.128/25");
    has(
        &unit(&text, "cp1", "kube-apiserver"),
        "--service-cluster-ip-range=172.20.0.128/25",
    );
    has(
        &unit(&text, "cp1", "kube-controller-manager"),
        "--service-cluster-ip-range=172.20.0.128/25",
    );
    has(
        &files(&text)["manifests/coredns.yaml"],
        "clusterIP: 172.20.0.138",
    );
    assert_eq!(
        yaml(&file(&text, "w1", "/etc/kubernetes/kubelet.yaml"))["clusterDNS"],
        json!(["172.20.0.138"])
    );
}

#[test]
fn each_family_has_its_mask_and_the_first_leads() {
    let text = "clusterCidr: 'fd00:1::/56, 10.244.0.0/16'\nnodes: [{name: a, address: '10.0.0.1, fd00::1', roles: [master, node]}]";
    has(
        &unit(text, "a", "kube-controller-manager"),
        "--node-cidr-mask-size-ipv6=64",
    );
    has(
        &unit(text, "a", "kube-controller-manager"),
        "--node-cidr-mask-size-ipv4=24",
    );
    has(
        &unit(text, "a", "kube-apiserver"),
        "--advertise-address=fd00::1",
    );
    has(&unit(text, "a", "kubelet"), "--node-ip=fd00::1,10.0.0.1");
    has(
        &file(text, "a", "/etc/kubernetes/kubelet.kubeconfig"),
        "https://[fd00::1]:6443",
    );
}

#[test]
fn a_node_has_one_name_everywhere() {
    let text = and_nodes(
        "",
        &["name: w2, address: 192.168.1.22, roles: worker, kubelet: {hostname: Box.Lan}"],
    );
    has(&unit(&text, "w2", "kubelet"), "--hostname-override=box.lan");
    has(&unit(&text, "w2", "flannel"), "NODE_NAME=box.lan");
    has(
        &file(&text, "w2", "/etc/kubernetes/kube-proxy.yaml"),
        "hostnameOverride: box.lan",
    );
}

#[test]
fn reserved_labels_go_through_the_api() {
    let text = with("kubelet: {labels: {node-role.kubernetes.io/storage: '', disk: ssd}}");
    has(&unit(&text, "w1", "kubelet"), "--node-labels=disk=ssd\n");
    has(
        &files(&text)["common/nodes.tsv"],
        "w1\tdisk=ssd,node-role.kubernetes.io/storage=\t",
    );
}

#[test]
fn only_a_low_port_brings_a_capability() {
    has(
        &unit(
            &with("apiserver: {securePort: 443}"),
            "cp1",
            "kube-apiserver",
        ),
        "AmbientCapabilities=CAP_NET_BIND_SERVICE",
    );
    assert!(!unit(&with(""), "cp1", "kube-apiserver").contains("CAP_"));
}

#[test]
fn an_external_network_gets_no_cni_file_and_another_runtime_no_containerd() {
    let bundle = files(&with(
        "podNetwork: external\nkubelet: {containerRuntimeEndpoint: /run/crio/crio.sock}",
    ));
    let unwanted = ["/cni/", "flannel.", "containerd"];
    assert_eq!(
        bundle
            .keys()
            .find(|path| unwanted.iter().any(|part| path.contains(part))),
        None
    );
}

#[test]
fn cni_configurations_keep_their_order_and_static_pods_can_be_switched_off() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: c, image: a}]}}";
    let options = format!(
        "kubelet: {{manifests: {{web: {pod}}}, cni: {{config: [{{name: a, type: ptp}}, {{name: b, type: bridge}}]}}}}"
    );
    let bundle = files(&and_nodes(
        &options,
        &["name: w2, address: 192.168.1.22, roles: worker, kubelet: {manifests: {web: false}}"],
    ));
    let in_folder = |folder: &str| {
        bundle
            .keys()
            .filter_map(|path| path.strip_prefix(folder))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        in_folder("nodes/w1/rootfs/etc/cni/net.d/"),
        ["10-ptp.conf", "11-bridge.conf"]
    );
    assert_eq!(
        in_folder("nodes/w1/rootfs/etc/kubernetes/manifests/"),
        ["web.yaml"]
    );
    assert!(in_folder("nodes/w2/rootfs/etc/kubernetes/manifests/").is_empty());
}

#[test]
fn no_proxy_covers_the_cluster() {
    let text = with(
        "apiserverAddress: k8s.example.net\nhttpProxy: {http: 'http://proxy.example.net:3128'}",
    );
    for part in [
        "10.244.0.0/16",
        "10.96.0.0/16",
        "192.168.0.0/16",
        "k8s.example.net",
        ".cluster.local",
        "HTTPS_PROXY=http://proxy",
    ] {
        has(&unit(&text, "w1", "containerd"), part);
    }
}

#[test]
fn a_workers_files_do_not_grow_with_the_cluster() {
    let small = with("podNetwork: routes\nhttpProxy: {http: 'http://proxy.example.net'}");
    let of_w1 = |text: &str| {
        files(text)
            .into_iter()
            .filter(|(path, _)| path.starts_with("nodes/w1/"))
            .collect::<Vec<_>>()
    };
    assert!(of_w1(&small) == of_w1(&(small.clone() + &workers(50))));
}

#[test]
fn subnets_are_assigned_around_those_given_and_recorded() {
    let text = and_nodes(
        "",
        &["name: w2, address: 192.168.1.22, roles: worker, podNet: 10.244.0.0/23"],
    );
    let nodes = yaml(&files(&text)["cluster.yaml"])["nodes"].take();
    let subnets: Vec<_> = nodes
        .as_array()
        .unwrap()
        .iter()
        .map(|node| node["podNet"].as_str().unwrap())
        .collect();
    assert_eq!(subnets, ["10.244.2.0/24", "10.244.3.0/24", "10.244.0.0/23"]);
    has(
        &unit(&text, "cp1", "kube-controller-manager"),
        "--allocate-node-cidrs=false",
    );
}

#[test]
fn every_path_is_portable_and_every_listed_source_exists() {
    let mirrors = with(
        "containerd: {registryMirrors: {'registry.example.net:5000': 'https://mirror.example.net'}}",
    );
    for text in examples::ALL
        .iter()
        .map(|example| example.text)
        .chain([mirrors.as_str()])
    {
        let bundle = files(text);
        for (path, contents) in &bundle {
            assert!(
                path.chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)),
                "{path}"
            );
            let rows = contents
                .lines()
                .filter(|_| path.ends_with("/install.tsv"))
                .filter(|row| row.starts_with("file\t"));
            for source in rows.map(|row| row.split('\t').nth(4).unwrap()) {
                assert!(
                    bundle.contains_key(source) || source.starts_with("secrets/"),
                    "{source}"
                );
            }
        }
    }
}

#[test]
fn a_mirror_with_a_whole_path_keeps_it() {
    let hosts = |url: &str| {
        let text = with(&format!(
            "containerd: {{registryMirrors: {{docker.io: '{url}'}}}}"
        ));
        file(&text, "w1", "/etc/containerd/certs.d/docker.io/hosts.toml")
    };
    assert!(hosts("https://example.net/v2/hub").contains("override_path = true"));
    assert!(!hosts("https://example.net/v2/").contains("override_path"));
}

#[test]
fn an_empty_field_leaves_ours_as_it_is() {
    let config = |options| file(&with(options), "w1", "/etc/kubernetes/kubelet.yaml");
    assert_eq!(
        config("kubelet: {extraConfig: {cgroupDriver: , authentication: }}"),
        config("")
    );
}

#[test]
fn an_item_with_a_comma_stays_one_item() {
    let text = with("apiserver: {apiAudiences: [a, 'b,c']}");
    assert!(unit(&text, "cp1", "kube-apiserver").contains(r#"--api-audiences=a,\"b,c\""#));
}

#[test]
fn no_node_hides_one_of_ansibles_names() {
    let nodes = ["all", "etcd", "workers", "localhost"].into_iter().zip(1..);
    let nodes = Vec::from_iter(
        nodes.map(|(name, n)| format!("name: {name}, address: 10.0.0.{n}, roles: worker")),
    );
    let text = and_nodes("", &Vec::from_iter(nodes.iter().map(String::as_str)));
    let inventory = yaml(&files(&text)["ansible/inventory.yaml"]);
    let workers = inventory["all"]["children"]["workers"]["hosts"]
        .as_object()
        .unwrap();
    assert_eq!(
        Vec::from_iter(workers.keys()),
        [
            "w1",
            "all_node",
            "etcd_node",
            "workers_node",
            "localhost_node"
        ]
    );
}

#[test]
fn coredns_has_a_disruption_budget_wherever_a_drain_could_meet_it() {
    let has_budget =
        |text: &str| files(text)["manifests/coredns.yaml"].contains("PodDisruptionBudget");
    let alone = "nodes: [{name: a, address: 10.0.0.1, roles: [control-plane, worker]}]";
    assert_eq!(
        [&with(""), alone, &with("dns: {mode: host}")].map(has_budget),
        [true, false, false]
    );
}

#[test]
fn containerd_syncs_what_it_unpacks_and_keeps_a_transfer_service_that_was_configured() {
    let config = |options: &str| file(&with(options), "w1", "/etc/containerd/config.toml");
    has(&config("name: a"), "\nsync_fs = true");
    has(&config("name: a"), "use_local_image_pull = true");
    has(
        &config("kubernetesVersion: 1.34.3\ncontainerd: {version: 1.7.24}"),
        "image_pull_with_sync_fs = true",
    );
    let verified = "containerd: {extraConfig: {plugins: {io.containerd.image-verifier.v1.bindir: {max_verifiers: 2}}}}";
    assert!(!config(verified).contains("use_local_image_pull"));
}
