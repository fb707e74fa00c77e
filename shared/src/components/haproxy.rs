//! A balancer on each host's loopback, so that the API stays reachable when a control plane fails.

use super::{apiserver, keepalived, kubelet, prelude::*};
use crate::artifact::CONFINED_CONFIG_DIR;

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "HAProxy",
    options: OPTIONS,
    runs_on: |host| host.get(&ENABLE),
    ports: |host| {
        vec![Port::tcp(
            host,
            &PORT,
            network::LOOPBACK,
            NAME,
            "this host's way to the API",
        )]
    },
    build,
    ..Component::EMPTY
};

const NAME: &str = "kube-haproxy";

options! {
    /// Whether this host reaches the API through the distribution's HAProxy on its own loopback.
    ENABLE: bool = ("haproxy.enable", Kind::Bool).of_host(
        "with several control planes, unless `apiserverAddress` or a virtual address is set",
        |host| {
            let cluster = host.cluster;
            let has_endpoint = cluster.is_set(&general::APISERVER_ADDRESS) || cluster.is_set(&keepalived::VIRTUAL_ADDRESS);
            let is_client = host.get(&kubelet::ENABLE) || host.node.has(Role::ControlPlane);
            (is_client && !has_endpoint && cluster.apiservers().len() > 1).into()
        }
    );
    /// The loopback port that it listens on.
    PORT: u16 = ("haproxy.port", Kind::PORT).default("6444");
}

fn build(host: Host, out: &mut Artifacts) {
    out.programs
        .insert(Program::new("haproxy", "haproxy", "haproxy"));
    out.expect(Need::SelinuxConnect, "haproxy", NAME);
    let server = |server: Host| {
        format!(
            "  server {} {}\n",
            server.node.name,
            apiserver::url(server).authority()
        )
    };
    let servers: String = host.cluster.apiservers().into_iter().map(server).collect();
    let listen = Url::https(network::LOOPBACK, host.get(&PORT)).authority();
    // TLS passes through, and clients verify it. The health check sends nothing that needs trust.
    let config = format!(
        "global
  maxconn 2000
  log stderr format short daemon notice

listen kubernetes-api
  bind {listen}
  mode tcp
  log global
  timeout connect 1s
  timeout client 4h
  timeout server 4h
  timeout check 5s
  retries 3
  option redispatch 1
  option httpchk GET /readyz
  http-check expect rstatus ^(200|401|403)
  default-server check check-ssl verify none inter 1s fall 2 rise 1 on-marked-down shutdown-sessions
{servers}"
    );
    let mut service = Service::new(
        out,
        NAME,
        "This host's balancer for the Kubernetes API",
        "exec",
        User::Network,
    );
    let config = service.config_at(
        format!("{CONFINED_CONFIG_DIR}/haproxy.cfg"),
        Body::Text(config),
    );
    service.set("SuccessExitStatus", "143");
    service.run_words(
        ["/usr/sbin/haproxy", "-db", "-f", &config]
            .map(str::to_owned)
            .into(),
    );
}
