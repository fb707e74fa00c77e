use crate::support::Desk;

const HOSTS: &str =
    "Name;IP;Role;Rack\r\ncp1;192.168.1.10;master;4\r\nw1;192.168.1.21;worker;4\r\n";
const KUBEADM: &str = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nnetworking: {podSubnet: 10.50.0.0/16}\n";

#[test]
fn standard_output_is_a_description_that_renders() {
    let desk = Desk::new();
    desk.write("hosts.csv", HOSTS);
    let ran = desk.pipe(KUBEADM, "import hosts.csv -").succeeds();
    assert!(
        ran.stderr
            .contains("hosts.csv:1: the column `Rack` was left out")
    );
    desk.write("imported.yaml", ran.stdout);
    desk.run("render imported.yaml -o out").succeeds();
    assert!(desk.read("out/cluster.yaml").contains("10.50.0.0/16"));
}

#[test]
fn json_names_files_and_lines_and_an_incomplete_description_is_no_failure() {
    let desk = Desk::new();
    desk.write(
        "inventory",
        "[kube_control_plane]\ncp1 ansible_become=yes\n",
    );
    let json = desk.run("import inventory --json").succeeds().json();
    assert_eq!(json["description"]["nodes"][0]["name"], "cp1");
    let (left_out, missing) = (&json["diagnostics"][0], &json["diagnostics"][1]);
    assert_eq!(left_out["code"], "not-imported");
    assert_eq!(left_out["file"], "inventory");
    assert_eq!(left_out["line"], 2);
    assert_eq!(missing["path"], "nodes[0].address");
    assert!(missing["file"].is_null());
}

#[test]
fn reading_nothing_fails() {
    let desk = Desk::new();
    let ran = desk
        .run("import demo.yaml")
        .ends(1, "a kubeloom description already");
    assert_eq!(ran.stdout, "");
    assert!(
        desk.run("import demo.yaml --json")
            .ends(1, "wrong-file")
            .json()["description"]
            .is_null()
    );
    desk.run("import absent.nix").ends(2, "absent.nix");
}

#[test]
fn an_inventorys_folder_says_whose_variables_each_file_holds() {
    let desk = Desk::new();
    desk.write(
        "site/hosts.ini",
        "[kube_control_plane]\ncp1 ip=10.0.0.1\n[kube_node]\nw1 ip=10.0.0.2\n",
    );
    desk.write(
        "site/group_vars/kube_node/main.yml",
        "node_taints: ['a:NoExecute']\n",
    );
    desk.write("site/credentials/token.creds", "hunter2");
    desk.write("site/README.md", "Ours.");
    let json = desk.run("import site --json").succeeds().json();
    assert_eq!(json["diagnostics"], serde_json::json!([]));
    assert_eq!(
        json["description"]["nodes"][1]["kubelet"]["taints"][0],
        "a:NoExecute"
    );
    assert!(json["description"]["kubelet"].is_null());
}
