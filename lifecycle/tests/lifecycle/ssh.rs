use crate::support::*;
use serde_json::json;

fn command_for_cp1(options: &str) -> String {
    let readme = &files(&with(options))["README.md"];
    let line = readme
        .lines()
        .find(|line| line.contains("install.sh cp1 --init"))
        .unwrap();
    line.split_once(" | ").unwrap().1.to_owned()
}

#[test]
fn commands_and_the_inventory_follow_the_options() {
    let options = "ssh: {user: admin, port: 2222, jumpHost: 'ops@bastion.example.net:22, fd00::1'}";
    let command = command_for_cp1(options);
    let start = "ssh -p 2222 -J 'ops@bastion.example.net:22,[fd00::1]' admin@192.168.1.10 '";
    assert!(
        command.starts_with(start) && command.contains("&& sudo bash "),
        "{command}"
    );
    assert!(!command_for_cp1("ssh: {user: root}").contains("sudo"));
    assert!(command_for_cp1("").starts_with("ssh 192.168.1.10 's=$("));

    let bundle = files(&with(options));
    assert_eq!(
        yaml(&bundle["ansible/inventory.yaml"])["all"]["children"]["workers"]["hosts"]["w1"],
        json!({
            "ansible_host": "192.168.1.21", "ansible_user": "admin", "ansible_port": 2222,
            "ansible_ssh_common_args": "-o ProxyJump=ops@bastion.example.net:22,[fd00::1]",
        })
    );
    assert!(bundle["nodes/w1/firewall.nft"].starts_with("define ssh_ports = { 22, 2222 }"));
}

#[test]
fn no_value_reaches_ssh_as_an_option_or_ansible_as_a_template() {
    for key in ["user", "host", "jumpHost"] {
        for value in [
            "-oProxyCommand=x",
            "a b",
            "$(id)",
            "{{ a }}",
            "a@-o",
            "a:b",
            "a%h",
        ] {
            let text = with(&format!("ssh: {{{key}: '{value}'}}"));
            // `a@-o` is one word that starts with a letter, so it is only an odd user.
            if (key, value) != ("user", "a@-o") {
                expect(&text, &format!("error invalid-value ssh.{key}"), value);
            }
        }
    }
    expect(
        &with("ssh: {host: admin@cp1}"),
        "error invalid-value ssh.host",
        "`ssh.user`",
    );
}

#[test]
fn two_nodes_cannot_share_one_login() {
    let shared = with("ssh: {host: gateway.example.net}");
    expect(
        &shared,
        "error duplicate-address ssh.host",
        "one machine for several nodes",
    );
    let pasted = with("").replace("roles:", "ssh: {host: a}, roles:");
    expect(
        &pasted,
        "error duplicate-address nodes[1].ssh.host",
        "one machine",
    );
    expect_clean(&shared.replace("name: w1,", "name: w1, ssh: {port: 2201},"));
}
