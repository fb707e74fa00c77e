//! An HTTP proxy, for all that leaves the cluster: pulls of images and charts, and the installer's downloads.

use super::{dns, prelude::*};

pub static COMPONENT: Component = Component {
    title: "HTTP proxy",
    options: OPTIONS,
    runs_on: |host| is_used(host) || host.is_set(&LOGIN_FILE),
    check_host,
    build,
    ..Component::EMPTY
};

options! {
    /// The proxy for plain HTTP, used for images, charts and the installer's downloads.
    HTTP: Option<String> = ("httpProxy.http", Kind::Text(Format::Proxy)).sensitive();
    /// The proxy for HTTPS.
    HTTPS: Option<String> = ("httpProxy.https", Kind::Text(Format::Proxy)).inherits(&HTTP).sensitive();
    /// A file that holds `USER:PASSWORD`, for a proxy that wants a login.
    LOGIN_FILE: Option<Credential> = ("httpProxy.loginFile", Kind::CREDENTIAL).sensitive();
    /// More names and ranges to reach directly. The cluster's own are always included.
    NO_PROXY: Vec<String> = ("httpProxy.noProxy", Kind::List(&Kind::Text(Format::Bypass)));
}

const ENVIRONMENT_FILE: &str = "/run/kubeloom/proxy.env";

fn check_host(host: Host, report: &mut Report) {
    if !is_used(host) {
        report.error(
            Code::MissingValue,
            host.path(&LOGIN_FILE),
            "there is no proxy to log in to",
            "Set `httpProxy.http` too, or remove this.",
        );
    }
}

fn is_used(host: Host) -> bool {
    host.get(&HTTPS).is_some()
}

/// Nodes are covered by their networks, so that the list does not grow with them.
fn no_proxy(host: Host) -> String {
    let cluster = host.cluster;
    let ranges = [
        cluster.get(&general::CLUSTER_CIDR),
        cluster.get(&general::SERVICE_CIDR),
        cluster.host_networks().to_vec(),
    ];
    let names = [
        cluster.get(&general::APISERVER_ADDRESS).host,
        ".svc".to_owned(),
        format!(".{}", cluster.get(&dns::DOMAIN)),
    ];
    let entries = Request::loopback_names()
        .chain(ranges.iter().flatten().map(ToString::to_string))
        .chain(host.node.addresses.iter().map(ToString::to_string))
        .chain(names)
        .chain(host.get(&NO_PROXY));
    value::joined(entries, ",")
}

fn settings(host: Host) -> [Option<String>; 3] {
    [
        host.get(&HTTP),
        host.get(&HTTPS),
        is_used(host).then(|| no_proxy(host)),
    ]
}

fn set_variables(host: Host, service: &mut Service) {
    for (variable, value) in ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"]
        .into_iter()
        .zip(settings(host))
    {
        if let Some(value) = value {
            service.environment(variable, value);
        }
    }
}

/// For a script that adds the login by itself.
pub(super) fn for_helper(host: Host, service: &mut Service) {
    set_variables(host, service);
    if let Some(login) = host.get(&LOGIN_FILE) {
        let path = service.reads(login);
        service.environment("PROXY_LOGIN", path);
    }
}

pub(super) fn apply(host: Host, service: &mut Service) {
    set_variables(host, service);
    // Anyone can read a unit, so the login joins the proxy's address in a file of root's.
    if let Some(login) = host.get(&LOGIN_FILE) {
        let words = [
            service.out.helper("proxy-login"),
            service.needs(login),
            ENVIRONMENT_FILE.to_owned(),
            host.get(&HTTP).unwrap_or_default(),
            host.get(&HTTPS).unwrap_or_default(),
        ];
        service
            .add("ExecStartPre", command("", words))
            .set("EnvironmentFile", format!("-{ENVIRONMENT_FILE}"));
    }
}

fn build(host: Host, out: &mut Artifacts) {
    [
        out.facts.http_proxy,
        out.facts.https_proxy,
        out.facts.no_proxy,
    ] = settings(host);
    if let Some(login) = host.get(&LOGIN_FILE) {
        let path = out.credential(login, User::Root);
        out.expect(Need::Login, &path, "httpProxy.loginFile");
        out.facts.proxy_login = Some(path);
    }
}
