use crate::*;

#[test]
fn ini_and_yaml_read_alike_under_present_and_former_group_names() {
    for text in [
        include_str!("../files/inventory.ini"),
        include_str!("../files/inventory.yaml"),
    ] {
        let imported = one(text);
        assert_description(&imported, "
            kubernetesVersion: 1.33.4
            nodes:
            - {name: cp1, address: 192.168.5.1, roles: [control-plane, etcd], ssh: {host: 203.0.113.1}}
            - {name: w1, address: 192.168.5.11, roles: [worker], kubelet: {labels: {accelerator: a100}}}
            - {name: w2, address: 192.168.5.12, roles: [worker], ssh: {port: 2222}, kubelet: {labels: {accelerator: a100}, taints: ['gpu:NoSchedule']}}");
        assert_eq!(imported.remarks.len(), 2, "the bastion and the password");
        assert_accepted(&imported);
    }
}

#[test]
fn ranges_expand() {
    let imported = one("[workers]\nw[08:10]\nr[a:b]-[0:4:4].lan\n10.0.0.[1:2]\n");
    let names: Vec<_> = description(&imported)["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|node| node["name"].as_str().unwrap())
        .collect();
    assert_eq!(
        names,
        [
            "w08", "w09", "w10", "ra-0.lan", "ra-4.lan", "rb-0.lan", "rb-4.lan", "10.0.0.1",
            "10.0.0.2"
        ]
    );
    assert_eq!(description(&imported)["nodes"][8]["address"], "10.0.0.2");
}

#[test]
fn a_host_is_over_its_group_and_a_child_over_its_parent() {
    let imported = one("\
[kube_node:children]
a
[a]
w1 ansible_host=10.0.0.1
w2 ansible_host=10.0.0.2 kubelet_max_pods=30
[kube_node]
w3 ansible_host=10.0.0.3
[a:vars]
kubelet_max_pods=20
[kube_node:vars]
kubelet_max_pods=10
ip={{ ansible_host }}
");
    assert_description(
        &imported,
        "
        nodes:
        - {name: w1, address: 10.0.0.1, roles: [worker], kubelet: {maxPods: 20}}
        - {name: w2, address: 10.0.0.2, roles: [worker], kubelet: {maxPods: 30}}
        - {name: w3, address: 10.0.0.3, roles: [worker], kubelet: {maxPods: 10}}",
    );
}

#[test]
fn a_group_of_all_nodes_makes_no_workers() {
    let imported = one("[masters]\nm\n[workers]\nw\n[nodes:children]\nmasters\nworkers\n");
    assert_description(
        &imported,
        "nodes: [{name: m, roles: [control-plane]}, {name: w, roles: [worker]}]",
    );
}

#[test]
fn kubesprays_variables_give_ranges_and_version() {
    let variables = "\
kube_version: 1.32.3
kube_network_plugin: calico
kube_pods_subnet: 10.233.64.0/18
kube_pods_subnet_ipv6: fd00:1::/56
kube_service_addresses: 10.233.0.0/18
cluster_name: k8s.test
dns_domain: '{{ cluster_name }}'
kube_apiserver_port: \"{{ ports | first }}\"
";
    let imported = import(&[
        ("hosts.ini", "[kube_node]\nw1\n"),
        ("group_vars/k8s_cluster/k8s-cluster.yml", variables),
        ("host_vars/w1.yml", "ip: 10.0.0.1\n"),
    ]);
    assert_description(&imported, "
        {kubernetesVersion: 1.32.3, podNetwork: external, clusterCidr: 10.233.64.0/18, serviceCidr: 10.233.0.0/18, dns: {domain: k8s.test},
         nodes: [{name: w1, address: 10.0.0.1, roles: [worker]}]}");
    let file = "group_vars/k8s_cluster/k8s-cluster.yml";
    assert_remarks(
        &imported,
        &[
            &format!("{file}:2: `podNetwork` is `external`, so install `calico`"),
            &format!("{file}:8: `kube_apiserver_port` was left out: its value is a placeholder"),
            &format!("{file}:4: `kube_pods_subnet_ipv6` was left out: IPv6 is not turned on"),
        ],
    );
    let dual = one(&format!("{variables}enable_dual_stack_networks: true"));
    assert_eq!(
        description(&dual)["clusterCidr"],
        serde_json::json!(["10.233.64.0/18", "fd00:1::/56"])
    );
}

#[test]
fn the_variables_of_a_group_that_is_not_there_apply_to_no_host() {
    let imported = import(&[
        ("hosts.ini", "[kube_node]\nw1 ip=10.0.0.1\n"),
        ("group_vars/gpu.yml", "kubelet_max_pods: 20\n"),
    ]);
    assert_description(
        &imported,
        "nodes: [{name: w1, address: 10.0.0.1, roles: [worker]}]",
    );
    assert_remarks(&imported, &["group_vars/gpu.yml:1:"]);
}

#[test]
fn the_most_hosts_may_stand_in_many_groups_with_many_variables() {
    let rack = |n: usize| {
        format!(
            "[rack{n}]\n10.{}.{}.[1:10]\n[rack{n}:vars]\nrack={n}\n[workers:children]\nrack{n}\n",
            n / 250,
            n % 250
        )
    };
    let variables = (0..120).map(|n| format!("setting{n}=1\n"));
    let text = String::from_iter(
        (0..1000)
            .map(rack)
            .chain(["[all:vars]\n".to_owned()])
            .chain(variables),
    );
    assert_eq!(
        description(&one(&text))["nodes"].as_array().map(Vec::len),
        Some(10_000)
    );
}

const PAIR: (&str, &str) = (
    "hosts.ini",
    "[kube_control_plane]\ncp1 ip=10.0.0.1\n[kube_node]\nw1 ip=10.0.0.2\n",
);
const NODES: &str = "nodes: [{name: cp1, address: 10.0.0.1, roles: [control-plane]}, {name: w1, address: 10.0.0.2, roles: [worker]}]";

#[test]
fn variables_whose_owner_is_not_known_apply_to_no_host() {
    for name in ["node6.yml", "main.yml", "host_vars/node6.yml"] {
        let imported = import(&[PAIR, (name, "node_taints: ['a:NoExecute']\n")]);
        assert_description(&imported, NODES);
        assert_remarks(&imported, &[&format!("{name}:1:")]);
    }
}

#[test]
fn the_order_in_which_files_are_picked_changes_no_precedence() {
    let inventory = format!("{}[k8s_cluster:vars]\nkubelet_max_pods=10\n", PAIR.1);
    for [all, cluster] in [
        ["all.yml", "k8s-cluster.yml"],
        ["group_vars/all/z.yml", "group_vars/k8s_cluster/a.yml"],
    ] {
        let mut files = [
            (PAIR.0, inventory.as_str()),
            (cluster, "kube_proxy_mode: nftables\n"),
            (all, "kube_proxy_mode: ipvs\nkubelet_max_pods: 20\n"),
        ];
        for _ in 0..2 {
            assert_description(
                &import(&files),
                &format!("proxy: {{mode: nftables}}\nkubelet: {{maxPods: 20}}\n{NODES}"),
            );
            files.reverse();
        }
    }
}

#[test]
fn a_zip_reads_as_its_folder_does() {
    use std::io::Write;
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in [
        PAIR,
        (
            "group_vars/all/main.yml",
            "kubelet_max_pods: 20\nsecret: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n",
        ),
        ("group_vars/all/aws.yml", "# nothing yet\n"),
        ("__MACOSX/._hosts.ini", "\0"),
    ] {
        zip.start_file(
            format!("site/{name}"),
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let imported =
        kubeloom_import::import([("a.zip".to_owned(), zip.finish().unwrap().into_inner())]);
    assert_description(&imported, &format!("kubelet: {{maxPods: 20}}\n{NODES}"));
    assert_remarks(
        &imported,
        &["a.zip/site/group_vars/all/main.yml:2: `secret` was left out"],
    );
}

#[test]
fn what_ansible_inventory_lists_is_read() {
    let imported = one(r#"{
      "_meta": {"hostvars": {
        "cp1": {"ip": "10.0.0.1", "kube_version": "1.36.8", "ntp": "a"},
        "w1": {"ip": {"__ansible_unsafe": "10.0.0.2"}, "kube_version": "1.36.8", "ntp": "a"}
      }},
      "all": {"children": ["ungrouped", "k8s_cluster"]},
      "k8s_cluster": {"children": ["kube_control_plane", "kube_node"]},
      "kube_control_plane": {"hosts": ["cp1"]},
      "kube_node": {"hosts": ["w1"]}
    }"#);
    assert_description(&imported, &format!("kubernetesVersion: 1.36.8\n{NODES}"));
    assert_remarks(&imported, &["file:3: `ntp` was left out"]);
}

#[test]
fn a_variable_counts_without_its_companions_and_the_weighty_remarks_come_first() {
    let imported = one("\
retry_stagger: 5
apiserver_loadbalancer_domain_name: k8s.example.net
enable_dual_stack_networks: true
kube_pods_subnet: 10.50.0.0/16
kube_service_addresses: 10.60.0.0/16
kube_service_addresses_ipv6: fd00:60::/112
http_proxy: p.corp:3128
no_proxy: a.corp,b.corp
audit_policy_custom_rules: '- level: RequestResponse'
");
    assert_description(
        &imported,
        "
        clusterCidr: [10.50.0.0/16, 'fd85:ee78:d8a6:8607::1:0/112']
        serviceCidr: [10.60.0.0/16, 'fd00:60::/112']
        nodeCidrMaskSizeIpv6: 120
        apiserver: {extraSANs: [k8s.example.net]}
        httpProxy: {http: 'http://p.corp:3128', noProxy: [a.corp, b.corp]}",
    );
    assert_remarks(
        &imported,
        &[
            "file:2: `apiserver_loadbalancer_domain_name` is on the API's certificate",
            "file:3: `kube_network_node_prefix_ipv6` is 120",
            "file:3: `kube_pods_subnet_ipv6` is fd85:",
            "file:9: `audit_policy_custom_rules` was left out: kubeloom's own policy",
            "file:1: `retry_stagger` was left out",
        ],
    );
}
