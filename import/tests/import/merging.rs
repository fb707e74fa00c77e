use crate::*;

const KUBEADM: (&str, &str) = ("kubeadm.yaml", include_str!("../files/kubeadm.yaml"));
const INVENTORY: (&str, &str) = ("hosts.ini", include_str!("../files/inventory.ini"));

#[test]
fn an_inventory_has_the_hosts_and_kubeadm_the_ranges() {
    let imported = import(&[INVENTORY, KUBEADM]);
    assert_eq!(description(&imported)["nodes"].as_array().unwrap().len(), 3);
    assert_eq!(description(&imported)["clusterCidr"], "10.50.0.0/16");
    assert_accepted(&imported);
}

#[test]
fn where_files_disagree_the_earlier_wins_and_both_are_named() {
    let variables = ("all.yml", "\nkube_pods_subnet: 10.70.0.0/16\n");
    let list = ("hosts.csv", "name,ip\ncp1,192.168.5.2\n");
    let imported = import(&[variables, list, KUBEADM]);
    assert_eq!(description(&imported)["clusterCidr"], "10.70.0.0/16");
    let conflicts = imported
        .remarks
        .iter()
        .filter(|remark| remark.diagnostic.code.as_str() == "import-conflict");
    let messages: Vec<&str> = conflicts
        .map(|remark| remark.diagnostic.message.as_str())
        .collect();
    assert_eq!(
        messages,
        [
            "the address of `cp1` is `192.168.5.2` in hosts.csv:2, but `192.168.5.1` in kubeadm.yaml:1",
            "`clusterCidr` is `10.70.0.0/16` in all.yml:2, but `10.50.0.0/16` in kubeadm.yaml:20",
        ]
    );
}

#[test]
fn etc_hosts_gives_an_inventory_its_addresses() {
    let imported = import(&[
        ("inventory", "[kube_node]\nw1\nw2 ansible_host=two.lan\n"),
        ("hosts", "10.0.0.1 w1.lan w1\n10.0.0.2 two.lan\n"),
    ]);
    assert_description(
        &imported,
        "nodes: [{name: w1, address: 10.0.0.1, roles: [worker]}, {name: w2, address: 10.0.0.2, roles: [worker], ssh: {host: two.lan}}]",
    );
}

#[test]
fn a_join_configuration_without_a_name_stands_for_every_worker() {
    let join = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\nnodeRegistration: {kubeletExtraArgs: {max-pods: '9'}}\n";
    let imported = import(&[
        ("list", "m,10.0.0.1,master\nw,10.0.0.2,worker\n"),
        ("join", join),
    ]);
    assert_description(
        &imported,
        "nodes: [{name: m, address: 10.0.0.1, roles: [control-plane]}, {name: w, address: 10.0.0.2, roles: [worker], kubelet: {maxPods: 9}}]",
    );
}

#[test]
fn what_is_missing_or_doubled_is_an_ordinary_problem() {
    let imported = one("name,ip,role\na,10.0.0.1,master\nb,10.0.0.1,worker\nc,,worker\n");
    let problems: Vec<String> = imported
        .problems()
        .iter()
        .map(|it| format!("{} {}", it.diagnostic.code.as_str(), it.diagnostic.path))
        .collect();
    assert_eq!(
        problems,
        [
            "duplicate-address nodes[1].address",
            "missing-value nodes[2].address"
        ]
    );
}

#[test]
fn a_spreadsheet_reads_alike_in_every_encoding() {
    let text = "Geräte;;\r\nName;IP;Role\r\nw1;10.0.0.2;worker\r\n";
    let utf16 = [0xff, 0xfe]
        .into_iter()
        .chain(text.encode_utf16().flat_map(u16::to_le_bytes))
        .collect();
    let code_page = text.chars().map(|c| c as u8).collect();
    for bytes in [utf16, code_page, format!("\u{feff}{text}").into_bytes()] {
        let imported = kubeloom_import::import([("list".to_owned(), bytes)]);
        assert_description(
            &imported,
            "nodes: [{name: w1, address: 10.0.0.2, roles: [worker]}]",
        );
    }
}

#[test]
fn machines_txt_is_a_whole_cluster() {
    let imported = one("10.0.0.1 server.k8s.test server\n10.0.0.2 w.k8s.test w 10.200.1.0/24\n");
    assert_eq!(description(&imported)["clusterCidr"], "10.200.0.0/16");
    assert_accepted(&imported);
}

#[test]
fn text_copied_from_a_web_page_reads_as_the_file_does() {
    for (_, text) in [KUBEADM, INVENTORY] {
        let copied = format!("```\n{}```\n", text.replace(' ', "\u{a0}"));
        assert_eq!(one(&copied).description, one(text).description);
    }
}

#[test]
fn a_value_that_groups_repeat_cannot_outgrow_the_limit() {
    let imported = one(&format!(
        "[kube_node]\nw[1:9000]\n[kube_node:vars]\nkubelet_custom_flags=--a={}",
        "x".repeat(5000)
    ));
    assert_remarks(&imported, &["these files describe more than"]);
}
