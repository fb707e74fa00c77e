//! Each host's ports as firewall rules. The installer applies them only when asked to.

use super::{etcd, kubelet, prelude::*, ssh};
use crate::{contract::Firewall, syntax::shell};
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

/// A host without pods has no reason to trust their addresses.
fn pod_ranges(host: Host) -> Vec<ipnet::IpNet> {
    let has_pods = host.get(&kubelet::ENABLE);
    host.get(&general::CLUSTER_CIDR)
        .into_iter()
        .filter(|_| has_pods)
        .collect()
}

pub fn nftables(host: Host, ports: &[Port]) -> String {
    let mut rules = String::new();
    for range in pod_ranges(host) {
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
                protocol,
                port.numbers_text('-')
            ),
        };
    }
    // The kernel tracks no connection until a rule asks for it, and etcd only reads the streams that it opens.
    // So the first load would take their packets for new connections, and writes would stall for five seconds.
    if host.get(&etcd::ENABLE) {
        let peer = host.get(&etcd::PEER_PORT);
        let _ = writeln!(
            rules,
            "    tcp sport {peer} tcp dport >= 32768 tcp flags & syn == 0 accept"
        );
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

/// The arguments that add each rule of firewalld and ufw.
pub fn rules(host: Host, ports: &[Port]) -> Vec<(Firewall, String)> {
    use Firewall::{Firewalld, Policy, Ufw};
    let mut rules = Vec::new();
    for port in ports.iter().filter(|port| port.is_open()) {
        let protocol = port.protocol;
        if protocol == Protocol::Vrrp {
            rules.push((Firewalld, "--add-protocol=vrrp".to_owned()));
            // keepalived sends to each control plane directly, and not every ufw can name its protocol.
            let peers = host.cluster.apiservers().into_iter();
            rules.extend(peers.map(|peer| (Ufw, format!("allow from {}", peer.address()))));
        } else {
            rules.push((
                Firewalld,
                format!("--add-port={}/{protocol}", port.numbers_text('-')),
            ));
            rules.push((Ufw, format!("allow {}/{protocol}", port.numbers_text(':'))));
        }
    }
    for range in pod_ranges(host) {
        rules.push((Firewalld, format!("--zone=trusted --add-source={range}")));
        rules.extend(
            ["allow from", "route allow from", "route allow to"]
                .map(|rule| (Ufw, format!("{rule} {range}"))),
        );
        // Without a tunnel, another host's packets to a pod come from that host's own address, and only a policy forwards them.
        if host.get(&general::POD_NETWORK) != "external" {
            let family = network::family_name(network::is_ipv6(&range)).to_lowercase();
            rules.push((
                Policy,
                format!("--add-rich-rule=rule family={family} destination address={range} accept"),
            ));
        }
    }
    if let Some(first) = rules.iter().position(|(firewall, _)| *firewall == Policy) {
        let zones = ["--add-ingress-zone=ANY", "--add-egress-zone=ANY"];
        rules.splice(first..first, zones.map(|zone| (Policy, zone.to_owned())));
    }
    rules
}

/// The table of ports, and the commands that open them.
pub fn page(host: Host, ports: &[Port]) -> String {
    let row = |port: &Port| {
        let name = match port.protocol {
            Protocol::Vrrp => "VRRP".to_owned(),
            protocol => format!("{}/{protocol}", port.numbers_text('-')),
        };
        format!(
            "| {name} | {} | {} |\n",
            if port.is_open() { "yes" } else { "no" },
            port.purpose
        )
    };
    let table: String = ports.iter().map(row).collect();
    let [mut firewalld, mut policy, mut ufw] = [const { String::new() }; 3];
    for (firewall, rule) in rules(host, ports) {
        let _ = match firewall {
            Firewall::Firewalld => writeln!(firewalld, "firewall-cmd --permanent {rule}"),
            Firewall::Policy => writeln!(
                policy,
                "firewall-cmd --permanent --policy=kubeloom {}",
                shell::word(&rule)
            ),
            Firewall::Ufw => writeln!(ufw, "ufw {rule}"),
        };
    }
    if !policy.is_empty() {
        firewalld += "firewall-cmd --permanent --new-policy=kubeloom\n";
    }
    format!(
        "# This host's ports

| Port | Open to other machines | For |
|---|---|---|
{table}
The installer changes no firewall until you pass `--firewall nftables`, `firewalld` or `ufw`.
`firewall.nft` has the nftables rules. The commands for the other two are:

```sh
{firewalld}{policy}firewall-cmd --reload
```

```sh
{ufw}```
"
    )
}
