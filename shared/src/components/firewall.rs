//! Each host's ports as firewall rules. The installer applies them only when asked to.

use super::{prelude::*, ssh};
use std::fmt::Write;

pub static COMPONENT: Component = Component {
    title: "Firewall",
    options: OPTIONS,
    ..Component::EMPTY
};

options! {
    /// The ports that the nftables rules keep open for SSH.
    SSH_PORTS: Vec<u16> = ("firewall.sshPorts", Kind::List(&Kind::PORT)).of_host("22, and `ssh.port`", |host| {
        [22].into_iter().chain(host.get(&ssh::PORT).filter(|port| *port != 22)).collect()
    });
    /// More TCP ports to open, for services of your own or an external CNI plugin.
    EXTRA_TCP_PORTS: Vec<u16> = ("firewall.extraTcpPorts", Kind::List(&Kind::PORT)).sensitive();
    /// More UDP ports to open.
    EXTRA_UDP_PORTS: Vec<u16> = ("firewall.extraUdpPorts", Kind::List(&Kind::PORT)).sensitive();
}

/// The host's own ports, and those that the user wants open besides.
pub fn ports(host: Host) -> Vec<Port> {
    let mut ports = host.ports();
    for (protocol, option) in [
        (Protocol::Tcp, &EXTRA_TCP_PORTS),
        (Protocol::Udp, &EXTRA_UDP_PORTS),
    ] {
        ports.extend(host.get(option).into_iter().map(|number| Port {
            protocol,
            numbers: number..=number,
            bind: None,
            service: "",
            purpose: "your own",
            option: &option.spec,
        }));
    }
    ports
}

pub fn nftables(host: Host, ports: &[Port]) -> String {
    let mut rules = String::new();
    for range in host.get(&general::CLUSTER_CIDR) {
        let _ = writeln!(
            rules,
            "    {} saddr {range} accept",
            if network::is_ipv6(&range) {
                "ip6"
            } else {
                "ip"
            }
        );
    }
    for port in ports.iter().filter(|port| port.is_open()) {
        let _ = match port.protocol {
            Protocol::Vrrp => writeln!(rules, "    meta l4proto 112 accept"),
            protocol => writeln!(
                rules,
                "    {} dport {} accept",
                protocol.as_str(),
                port.numbers_text('-')
            ),
        };
    }
    let ssh = Some(host.get(&SSH_PORTS))
        .filter(|ports| !ports.is_empty())
        .unwrap_or(vec![22]);
    format!(
        "define ssh_ports = {{ {} }}

table inet kubeloom
delete table inet kubeloom
table inet kubeloom {{
  chain input {{
    type filter hook input priority filter; policy drop;
    ct state established,related accept
    iifname lo accept
    meta l4proto {{ icmp, ipv6-icmp }} accept
    udp dport {{ 68, 546 }} accept
    tcp dport $ssh_ports accept
{rules}  }}
}}
",
        value::joined(ssh, ", ")
    )
}

/// The table of ports, and the commands that open them.
pub fn page(host: Host, ports: &[Port]) -> String {
    let (mut table, mut firewalld, mut ufw) = (String::new(), String::new(), String::new());
    for port in ports {
        let (protocol, numbers) = (port.protocol.as_str(), port.numbers_text('-'));
        let name = if port.protocol == Protocol::Vrrp {
            "VRRP".to_owned()
        } else {
            format!("{numbers}/{protocol}")
        };
        let _ = writeln!(
            table,
            "| {name} | {} | {} |",
            if port.is_open() { "yes" } else { "no" },
            port.purpose
        );
        if port.protocol == Protocol::Vrrp {
            firewalld.push_str("firewall-cmd --permanent --add-protocol=vrrp\n");
            for peer in host.cluster.apiservers() {
                let _ = writeln!(ufw, "ufw allow from {}", peer.address());
            }
        } else if port.is_open() {
            let _ = writeln!(firewalld, "firewall-cmd --permanent --add-port={name}");
            let _ = writeln!(ufw, "ufw allow {}/{protocol}", port.numbers_text(':'));
        }
    }
    for range in host.get(&general::CLUSTER_CIDR) {
        let _ = writeln!(
            firewalld,
            "firewall-cmd --permanent --zone=trusted --add-source={range}"
        );
        let _ = writeln!(
            ufw,
            "ufw allow from {range}\nufw route allow from {range}\nufw route allow to {range}"
        );
    }
    if host.get(&general::POD_NETWORK) != "external" {
        firewalld.push_str(&forwarding_policy(host));
    }
    format!(
        "# This host's ports

| Port | Open to other machines | For |
|---|---|---|
{table}
The installer changes no firewall unless you pass `--firewall nftables`, `firewalld` or `ufw`.
`firewall.nft` has the nftables rules. The commands for the other two are:

```sh
{firewalld}firewall-cmd --reload
```

```sh
{ufw}```
"
    )
}

/// Without a tunnel, another host's packets to a pod come from that host's own address.
fn forwarding_policy(host: Host) -> String {
    let rule = |range| {
        let family = if network::is_ipv6(range) {
            "ipv6"
        } else {
            "ipv4"
        };
        format!("--add-rich-rule='rule family={family} destination address={range} accept'")
    };
    let zones = ["--add-ingress-zone=ANY", "--add-egress-zone=ANY"].map(str::to_owned);
    let mut commands = String::from("firewall-cmd --permanent --new-policy=kubeloom\n");
    for setting in zones
        .into_iter()
        .chain(host.get(&general::CLUSTER_CIDR).iter().map(rule))
    {
        let _ = writeln!(
            commands,
            "firewall-cmd --permanent --policy=kubeloom {setting}"
        );
    }
    commands
}
