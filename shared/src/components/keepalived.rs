//! A virtual address that moves to the control plane whose API server is doing best.

use super::{apiserver, prelude::*};
use crate::artifact::CONFINED_CONFIG_DIR;

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "Virtual address",
    options: OPTIONS,
    runs_on: |host| host.get(&VIRTUAL_ADDRESS).is_some() && host.get(&apiserver::ENABLE),
    ports: |_| {
        vec![Port {
            protocol: Protocol::Vrrp,
            numbers: 0..=0,
            bind: None,
            service: NAME,
            purpose: "electing the holder of the virtual address",
            option: &VIRTUAL_ADDRESS.spec,
        }]
    },
    check_host,
    build,
    ..Component::EMPTY
};

const NAME: &str = "kube-keepalived";
/// SELinux lets keepalived write only where the name starts with its own.
const RUNTIME_DIR: &str = "/run/keepalived-kube";

options! {
    /// A free address on the control planes' network. The distribution's keepalived keeps it on a
    /// healthy one, and everything reaches the API there.
    VIRTUAL_ADDRESS: Option<IpAddr> = ("keepalived.virtualAddress", Kind::ADDRESS).cluster_wide();
    /// The VRRP router ID, which no other virtual address on that network may have.
    ROUTER_ID: u8 = ("keepalived.routerId", Kind::Integer { min: 1, max: 255 }).default("51").cluster_wide();
}

/// The host's address in the family of the virtual one.
fn own_address(host: Host) -> Option<IpAddr> {
    let is_ipv6 = host.get(&VIRTUAL_ADDRESS)?.is_ipv6();
    host.node
        .addresses
        .iter()
        .copied()
        .find(|address| address.is_ipv6() == is_ipv6)
}

fn check_host(host: Host, report: &mut Report) {
    let conflict = |message: &str, path, help: &str| {
        Diagnostic::error(Code::ConflictingOptions, message)
            .at(path)
            .help(help)
    };
    if own_address(host).is_none() {
        report.error(
            Code::AddressFamily,
            host.path(&VIRTUAL_ADDRESS),
            format!(
                "{} has no address of the virtual address's family",
                host.node.name
            ),
            "Choose a free address on the control planes' network.",
        );
    }
    check_network(host, report);
    if !host.get(&apiserver::BIND_ADDRESS).is_unspecified() {
        let message = "bound to one address, the API server would not answer at the virtual one";
        report.add(
            conflict(message, host.path(&apiserver::BIND_ADDRESS), "Remove this.")
                .fix_by_removing(),
        );
    }
    let port = host.get(&apiserver::SECURE_PORT);
    if host
        .cluster
        .apiservers()
        .iter()
        .any(|other| other.get(&apiserver::SECURE_PORT) != port)
        && host.is_set(&apiserver::SECURE_PORT)
    {
        let message = "behind a virtual address, every API server needs the same port";
        report.add(conflict(
            message,
            host.path(&apiserver::SECURE_PORT),
            "Set it once, at the top level.",
        ));
    }
}

/// A description does not say how wide the network is, so this takes it to be the usual size, or to hold the control planes.
fn check_network(host: Host, report: &mut Report) {
    let (Some(address), Some(own)) = (host.get(&VIRTUAL_ADDRESS), own_address(host)) else {
        return;
    };
    let peers: Vec<IpAddr> = host
        .cluster
        .apiservers()
        .into_iter()
        .filter_map(own_address)
        .collect();
    let mut networks = std::iter::successors(network::usual(own), ipnet::IpNet::supernet);
    let network = networks.find(|net| peers.iter().all(|peer| net.contains(peer)));
    if let Some(network) = network.filter(|net| !net.contains(&address)) {
        let message = format!(
            "{address} lies outside {network}, where the control planes are, so no host may reach it"
        );
        report.warning(Code::DoubtfulAddress, host.path(&VIRTUAL_ADDRESS), message, "Choose a free address on their network. If that is wider, list `doubtful-address` in `checks.ignore`.");
    }
}

fn build(host: Host, out: &mut Artifacts) {
    let (Some(virtual_address), Some(own)) = (host.get(&VIRTUAL_ADDRESS), own_address(host)) else {
        return;
    };
    out.programs
        .insert(Program::new("keepalived", "keepalived", "keepalived"));
    out.expect(Need::SelinuxConnect, "keepalived", NAME);
    let others = host
        .cluster
        .apiservers()
        .into_iter()
        .filter_map(own_address)
        .filter(|address| *address != own);
    let peers: String = others.map(|address| format!("    {address}\n")).collect();
    let unicast = if peers.is_empty() {
        String::new()
    } else {
        format!("  unicast_src_ip {own}\n  unicast_peer {{\n{peers}  }}\n")
    };
    let api = Url::https(network::LOOPBACK, host.get(&apiserver::SECURE_PORT));
    let ask = |path: &str| {
        format!(
            "/usr/bin/curl --silent --insecure --max-time 4 --output /dev/null --write-out %{{http_code}} {api}{path}"
        )
    };
    // An API server that turns strangers away is ready too.
    let is_ready = ask("/readyz") + " | /bin/grep -q -e 200 -e 401 -e 403";
    // A failed check lowers the priority and never ends the candidacy, so someone always holds the address.
    // One whose API server is only busy comes before one without any: curl's status 7 is a refused connection.
    let listens = ask("/livez") + "; [ $? != 7 ]";
    let router_id = host.get(&ROUTER_ID);
    // A deprecated IPv6 address is never chosen as the source of the host's own connections.
    let lifetime = if virtual_address.is_ipv6() {
        " preferred_lft 0"
    } else {
        ""
    };
    let config = format!(
        r#"global_defs {{
  vrrp_version 3
  enable_script_security
  script_user kubernetes
}}

vrrp_script listens {{
  script "/bin/sh -c '{listens}'"
  weight -40
  interval 2
  timeout 6
  fall 1
  rise 1
  init_fail
}}

vrrp_script ready {{
  script "/bin/sh -c '{is_ready}'"
  weight -40
  interval 1
  timeout 5
  fall 2
  rise 1
  init_fail
}}

vrrp_instance kubernetes {{
  include {RUNTIME_DIR}/interface.conf
  state BACKUP
  priority 100
  virtual_router_id {router_id}
  advert_int 1
{unicast}  virtual_ipaddress {{
    {virtual_address}{lifetime}
  }}
  track_script {{
    listens
    ready
  }}
}}
"#
    );
    let find_interface = [
        out.helper("keepalived-interface"),
        own.to_string(),
        format!("{RUNTIME_DIR}/interface.conf"),
    ];
    let mut service = Service::new(
        out,
        NAME,
        "The virtual address of the Kubernetes API",
        "exec",
        User::Root,
    );
    service
        .set("RuntimeDirectory", RUNTIME_DIR.trim_start_matches("/run/"))
        .set("ProtectSystem", "full")
        .set("ProtectHome", "yes")
        .add("ExecStartPre", command("", find_interface));
    let config = service.config_at(
        format!("{CONFINED_CONFIG_DIR}/keepalived.conf"),
        Body::Text(config),
    );
    let files = [
        format!("--use-file={config}"),
        format!("--pid={RUNTIME_DIR}/main.pid"),
        format!("--vrrp_pid={RUNTIME_DIR}/vrrp.pid"),
    ];
    let words = [
        "/usr/sbin/keepalived",
        "--dont-fork",
        "--log-console",
        "--no-syslog",
        "--vrrp",
    ]
    .map(str::to_owned);
    service.run_words(words.into_iter().chain(files).collect());
}
