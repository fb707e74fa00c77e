//! Hosts renew the certificates that kubeloom issued to them. Control planes sign their own, and answer the others' requests.

use super::{addons, apiserver, etcd, kubelet, pki, pools, prelude::*, system, table, tools};
use crate::{
    artifact::Usage,
    cluster::{Fallback, Spec},
};
use std::sync::LazyLock;

pub static COMPONENT: Component = Component {
    title: "Renewal",
    runs_on: |host| !renewable_authorities(host).is_empty(),
    certificates: |host| Vec::from_iter(own_identity(host)),
    build,
    common,
    tables,
    ..Component::EMPTY
};

/// What each host may ask for. Only control planes read it.
pub const GRANTS: &str = "common/grants.tsv";
const IDENTITY: &str = "renewal";
const GROUP: &str = "kubeloom:hosts";

/// A host that asks must also know the API, and be known to it, by the cluster's CA.
fn renewable_authorities(host: Host) -> Vec<Authority> {
    if host.get(&apiserver::ENABLE) {
        return pki::authorities_held(host);
    }
    let signer = host.cluster.apiservers().first().copied();
    let held = signer.map(pki::authorities_held).unwrap_or_default();
    let can_ask = held.contains(&Authority::Cluster) && host.get(&general::CA_FILE).is_issued();
    if can_ask { held } else { Vec::new() }
}

/// Those that the user has not replaced with their own.
fn issued(host: Host, requests: Vec<Request>) -> impl Iterator<Item = Request> {
    static OPTIONS: LazyLock<BTreeMap<&str, &Spec>> = LazyLock::new(|| {
        let by_name = |spec: &'static Spec| match spec.default {
            Fallback::Issued(file) => Some((file.strip_suffix(".crt")?, spec)),
            _ => None,
        };
        table::all().filter_map(by_name).collect()
    });
    requests.into_iter().filter(move |request| {
        let is_ours = |value: Value| Credential::from(value::flag_text(&value)).is_issued();
        OPTIONS
            .get(request.name)
            .is_none_or(|spec| is_ours(host.value(spec)))
    })
}

/// A node asks as its kubelet. Any other host needs a certificate to ask by.
fn own_identity(host: Host) -> Option<Request> {
    let is_node = host.get(&kubelet::ENABLE) && host.get(&kubelet::CERT_FILE).is_issued();
    (!is_node && !host.get(&apiserver::ENABLE)).then(|| {
        Request::client(IDENTITY, format!("kubeloom:host:{}", host.node.name)).in_group(GROUP)
    })
}

fn asker(host: Host) -> Request {
    own_identity(host).unwrap_or_else(|| kubelet::identity(host))
}

/// A certificate's name, CA, subject, usages and other names, as openssl takes them.
fn columns(request: &Request) -> Vec<String> {
    let groups = request.groups.iter().map(|group| format!("/O={group}"));
    let usages = match request.usage {
        Usage::Client => "clientAuth",
        Usage::Server => "serverAuth",
        Usage::Peer => "serverAuth,clientAuth",
    };
    let typed = |name: &String| match name.parse::<IpAddr>() {
        Ok(_) => format!("IP:{name}"),
        Err(_) => format!("DNS:{name}"),
    };
    vec![
        request.name.to_owned(),
        request.authority.name().to_owned(),
        format!("{}/CN={}", String::from_iter(groups), request.common_name),
        usages.to_owned(),
        value::joined(request.sans.iter().map(typed), ","),
    ]
}

/// For a timer that looks often enough for the certificates' life, and at least every `most` seconds.
fn every(cluster: &Cluster, most: u64) -> String {
    format!("{}s", (pki::lifetime(cluster) / 40).clamp(5, most))
}

fn build(host: Host, out: &mut Artifacts) {
    let is_signer = host.get(&apiserver::ENABLE);
    let (files, servers) = if is_signer {
        let files = [&addons::CA_FILE, &addons::CERT_FILE, &addons::KEY_FILE];
        (files.map(|file| host.get(file)), vec![apiserver::url(host)])
    } else {
        let name = asker(host).name;
        let files = [
            "ca.crt".to_owned(),
            format!("{name}.crt"),
            format!("{name}.key"),
        ];
        let servers = match host.get(&kubelet::ENABLE) {
            true => vec![host.get(&kubelet::SERVER)],
            false => host
                .cluster
                .apiservers()
                .into_iter()
                .map(apiserver::url)
                .collect(),
        };
        (files.map(Credential::Issued), servers)
    };
    let files = files.map(|file| out.credential(file, User::Root));

    let (authorities, folder) = (renewable_authorities(host), out.site.secrets_path.clone());
    let row = |request: &Request| {
        let file = out.secrets.get(&format!("{folder}/{}.crt", request.name))?;
        // etcd reads its certificates anew for each connection.
        let units = file
            .restarts
            .iter()
            .filter(|unit| unit.strip_suffix(".service") != Some(etcd::COMPONENT.service));
        let row = [columns(request), vec![value::joined(units, " ")]].concat();
        authorities.contains(&request.authority).then_some(row)
    };
    let rows = out.requests.iter().filter_map(row).collect();
    let (table, lifetime) = (
        format!("{CONFIG_DIR}/certificates.tsv"),
        pki::lifetime(host.cluster).to_string(),
    );
    out.file(&table, Body::Table(rows));

    let mut words = vec![
        out.helper("pki-renew"),
        table,
        folder.clone(),
        lifetime.clone(),
        out.facts.kubelet_dir.clone().unwrap_or("-".to_owned()),
    ];
    words.extend(files.into_iter().chain(servers.iter().map(Url::to_string)));
    let pause = every(host.cluster, 3600);
    // A machine without a clock of its own learns the time after it has booted.
    let when = [
        ("OnActiveSec", "15s"),
        ("OnUnitInactiveSec", &pause),
        ("OnClockChange", "yes"),
        ("AccuracySec", "1s"),
    ];
    system::timer(
        out,
        "kube-renew",
        "Renew this host's certificates",
        &when,
        words,
    );

    if is_signer {
        let grants = format!("{CONFIG_DIR}/grants.tsv");
        out.common_file(&grants, GRANTS);
        let mut words = vec![
            out.helper("pki-sign"),
            grants,
            folder,
            lifetime,
            out.kubectl(),
            tools::ROOT_KUBECONFIG.to_owned(),
        ];
        let has_pools = !host.cluster.pools.is_empty();
        words.extend(has_pools.then(|| pools::INSTALLED_TABLE.to_owned()));
        let pause = every(
            host.cluster,
            if has_pools {
                pools::SECONDS_BETWEEN_LOOKS
            } else {
                60
            },
        );
        system::timer(
            out,
            "kube-sign",
            "Answer other hosts' requests for certificates",
            &system::with_pauses_of(&pause),
            words,
        );
    }
}

fn common(_: &Cluster) -> Vec<CommonFile> {
    // That role may make and read requests, and nothing else.
    let binding =
        |name, group| rbac::binding(name, "system:node-bootstrapper", &Subject::Group(group));
    let bindings = vec![
        binding("kubeloom:renewal-by-hosts", GROUP),
        binding("kubeloom:renewal-by-nodes", "system:nodes"),
    ];
    vec![rbac::file("renewal", bindings)]
}

/// What a host that holds no CA key may ask for: who asks, and then the [`columns`].
pub(super) fn grants(host: Host) -> impl Iterator<Item = Vec<String>> {
    let (authorities, requester) = (renewable_authorities(host), asker(host).common_name);
    issued(host, host.certificates())
        .filter(move |request| authorities.contains(&request.authority))
        .map(move |request| [vec![requester.clone()], columns(&request)].concat())
}

fn tables(cluster: &Cluster) -> Vec<CommonFile> {
    let askers = cluster.hosts().filter(|host| !host.get(&apiserver::ENABLE));
    let mut rows = Vec::from_iter(askers.flat_map(grants));
    rows.sort();
    vec![CommonFile::new(GRANTS, Body::Table(rows))]
}
