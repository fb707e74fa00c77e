//! etcd's members. Whether one founds or joins is the host's state: see the `etcd-prepare` helper.

pub mod snapshots;
pub mod upkeep;

use super::prelude::*;
use crate::artifact::{STATE_DIR, Usage};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "etcd",
    options: OPTIONS,
    downloads: &["etcd etcdctl etcdutl"],
    phase: Phase::Etcd,
    runs_on: |host| host.get(&ENABLE),
    ports,
    check_cluster,
    check_host,
    certificates,
    build,
    ..Component::EMPTY
};

const NAME: &str = "etcd";
pub const LOCAL_NAME: &str = "etcd.local";

service_options! {
    "etcd";
    /// Whether this host is a member of etcd.
    ENABLE: bool = ("etcd.enable", Kind::Bool).of_host(
        "on nodes with the role `etcd`, or else on control planes; never with `etcd.servers`",
        |host| {
            let role = if host.cluster.has_etcd_role() { Role::Etcd } else { Role::ControlPlane };
            (host.node.has(role) && !is_external(host.cluster)).into()
        }
    );
    /// The version of etcd.
    VERSION: Version = ("etcd.version", Kind::VERSION).default(release::DEFAULT_ETCD).cluster_wide().pinned();
    /// The servers of an etcd that you run yourself. kubeloom then runs none.
    SERVERS: Vec<Url> = ("etcd.servers", Kind::List(&Kind::Text(Format::Endpoint(2379)))).cluster_wide().sensitive();
    /// The CAs by which the API server and the members know etcd and its clients.
    CA_FILE: Credential = ("etcd.caFile", Kind::CREDENTIAL).issued("etcd-ca.crt").sensitive().also_used(super::apiserver::runs_on);
    /// The certificate that the API server shows to etcd.
    CERT_FILE: Credential = ("etcd.certFile", Kind::CREDENTIAL).issued("apiserver-etcd-client.crt").sensitive().also_used(super::apiserver::runs_on);
    /// That certificate's key.
    KEY_FILE: Credential = ("etcd.keyFile", Kind::CREDENTIAL).issued("apiserver-etcd-client.key").sensitive().also_used(super::apiserver::runs_on);
    /// Where a member keeps its data.
    DATA_DIR: String = ("etcd.dataDir", Kind::FOLDER).default("/var/lib/etcd").flag("data-dir").sensitive()
        .fixed("the member's data is in the old folder", "Remove the node in one change, and add it again in the next.");
    /// The port for clients.
    CLIENT_PORT: u16 = ("etcd.clientPort", Kind::PORT).default("2379");
    /// The port for the other members.
    PEER_PORT: u16 = ("etcd.peerPort", Kind::PORT).default("2380");
    /// The least severe messages that it logs.
    LOG_LEVEL: Option<String> = ("etcd.logLevel", Kind::Choice(&["debug", "info", "warn", "error"])).flag("log-level");
    /// The certificate that a member serves to clients.
    SERVER_CERT_FILE: Credential = ("etcd.serverCertFile", Kind::CREDENTIAL).issued("etcd-server.crt").flag("cert-file").sensitive();
    /// That certificate's key.
    SERVER_KEY_FILE: Credential = ("etcd.serverKeyFile", Kind::CREDENTIAL).issued("etcd-server.key").flag("key-file").sensitive();
    /// The CAs by which members know each other.
    PEER_CA_FILE: Credential = ("etcd.peerTrustedCaFile", Kind::CREDENTIAL).inherits(&CA_FILE).flag("peer-trusted-ca-file").sensitive();
    /// The certificate that a member shows to the others.
    PEER_CERT_FILE: Credential = ("etcd.peerCertFile", Kind::CREDENTIAL).issued("etcd-peer.crt").flag("peer-cert-file").sensitive();
    /// That certificate's key.
    PEER_KEY_FILE: Credential = ("etcd.peerKeyFile", Kind::CREDENTIAL).issued("etcd-peer.key").flag("peer-key-file").sensitive();
    /// The certificate with which a member's host joins, checks health and takes snapshots.
    ADMIN_CERT_FILE: Credential = ("etcd.adminCertFile", Kind::CREDENTIAL).issued("etcd-client.crt").sensitive();
    /// That certificate's key.
    ADMIN_KEY_FILE: Credential = ("etcd.adminKeyFile", Kind::CREDENTIAL).issued("etcd-client.key").sensitive();
}

pub fn is_external(cluster: &Cluster) -> bool {
    !cluster.get(&SERVERS).is_empty() || !cluster.can_read(&SERVERS)
}

/// A lone member beside the only API server has no other client.
fn serves_other_hosts(host: Host) -> bool {
    let cluster = host.cluster;
    cluster.etcd_members().len() > 1
        || cluster
            .apiservers()
            .iter()
            .any(|other| other.node.name != host.node.name)
}

fn local_url(host: Host) -> Url {
    Url::https(network::LOOPBACK, host.get(&CLIENT_PORT))
}

fn client_url(host: Host) -> Url {
    if serves_other_hosts(host) {
        Url::https(host.address(), host.get(&CLIENT_PORT))
    } else {
        local_url(host)
    }
}

pub fn peer_url(host: Host) -> Url {
    Url::https(host.address(), host.get(&PEER_PORT))
}

/// An API server beside a member asks that one alone: a dead host then stalls no other's requests.
pub fn servers_for(host: Host) -> Vec<Url> {
    if is_external(host.cluster) {
        host.get(&SERVERS)
    } else if host.get(&ENABLE) {
        vec![local_url(host)]
    } else {
        host.cluster
            .etcd_members()
            .into_iter()
            .map(client_url)
            .collect()
    }
}

/// The CA, certificate and key of an API server. External servers know nothing of those that kubeloom issues.
pub fn apiserver_files(host: Host) -> [Option<Credential>; 3] {
    [&CA_FILE, &CERT_FILE, &KEY_FILE]
        .map(|file| (!is_external(host.cluster) || host.is_set(file)).then(|| host.get(file)))
}

/// Lets root reach etcd from a control plane that is no member, as its API server does.
pub(super) fn as_apiserver(host: Host, out: &mut Artifacts) {
    let etcdctl = binary(out, "etcdctl");
    out.optional_binaries.insert(etcdctl);
    let path = |file: Credential| file.path_on(&out.site, User::Kubernetes);
    let facts = &mut out.facts;
    facts.etcd_endpoint = Some(value::joined(servers_for(host), ","));
    [facts.etcd_ca, facts.etcd_cert, facts.etcd_key] =
        apiserver_files(host).map(|file| file.map(path));
}

fn ports(host: Host) -> Vec<Port> {
    let clients = if serves_other_hosts(host) {
        host.cluster.any_address()
    } else {
        network::LOOPBACK
    };
    vec![
        Port::tcp(host, &CLIENT_PORT, clients, NAME, "etcd's clients"),
        Port::tcp(
            host,
            &PEER_PORT,
            host.address(),
            NAME,
            "etcd's other members",
        ),
    ]
}

fn check_cluster(cluster: &Cluster, report: &mut Report) {
    let version = cluster.get(&VERSION);
    if version.major != 3 || !release::can_restore(&version) {
        report.error(Code::UnsupportedVersion, cluster.path(&VERSION), format!(
                "kubeloom runs etcd 3.5.10 and later, which can restore a snapshot safely, not {version}"
            ), format!("Use {}.", release::DEFAULT_ETCD));
    }
    if is_external(cluster) {
        return check_external(cluster, report);
    }
    let members = cluster.etcd_members();
    if !cluster.has_sound_nodes() || cluster.apiservers().is_empty() {
        return;
    }
    match members.last() {
        None => report.error(
            Code::MissingComponent,
            cluster.apiservers()[0].path(&ENABLE),
            "no host runs etcd",
            "Leave `etcd.enable` unset, or name your own servers in `etcd.servers`.",
        ),
        Some(last) if members.len().is_multiple_of(2) => {
            let (count, survives) = (members.len(), (members.len() - 1) / 2);
            let failures = if survives == 1 {
                "1 failure".to_owned()
            } else {
                format!("{survives} failures")
            };
            report.warning(
                Code::EtcdEvenMembers,
                last.node.path().key("roles"),
                format!(
                    "{count} etcd members survive {failures}, no more than {} would",
                    count - 1
                ),
                format!("Run {} or {} members.", count - 1, count + 1),
            );
        }
        Some(_) => {}
    }
}

fn check_external(cluster: &Cluster, report: &mut Report) {
    let conflict = |path| {
        Diagnostic::error(
            Code::ConflictingOptions,
            "etcd is either external or run by kubeloom, not both",
        )
        .at(path)
        .help("Remove this, or remove `etcd.servers`.")
    };
    for host in cluster.hosts() {
        if host.get(&ENABLE) {
            report.add(conflict(host.path(&ENABLE)));
        } else if host.node.has(Role::Etcd) {
            report.add(conflict(host.node.path().key("roles")));
        }
    }
    let (servers, path) = (cluster.get(&SERVERS), cluster.path(&SERVERS));
    let is_plain = |server: &Url| server.scheme == "http";
    if servers.iter().any(is_plain) && !servers.iter().all(is_plain) {
        report.error(
            Code::InvalidValue,
            path,
            "etcd's client cannot mix http and https servers",
            "Use https for all of them.",
        );
    } else if servers.iter().any(is_plain) {
        report.warning(
            Code::Insecure,
            path,
            "anyone who reaches this etcd owns the cluster",
            "Use https, with `etcd.caFile`, `etcd.certFile` and `etcd.keyFile`.",
        );
    } else if cluster
        .apiservers()
        .iter()
        .any(|host| !host.is_set(&CA_FILE))
    {
        report.warning(
            Code::MissingValue,
            path,
            "without `etcd.caFile`, these servers need a certificate that the host already trusts",
            "Set `etcd.caFile`, and `etcd.certFile` and `etcd.keyFile` if etcd asks for them.",
        );
    }
}

fn check_host(host: Host, report: &mut Report) {
    if host.get(&DATA_DIR) == host.get(&general::DATA_DIR) {
        let blamed = if host.is_set(&DATA_DIR) {
            &DATA_DIR
        } else {
            &general::DATA_DIR
        };
        report.error(
            Code::ConflictingOptions,
            host.path(blamed),
            "etcd and the control plane cannot share a folder: they run as different users",
            "Give etcd a folder of its own.",
        );
    }
}

fn binary(out: &mut Artifacts, name: &str) -> String {
    let version = out.host.get(&VERSION);
    let folder = format!("etcd-v{version}-linux-{{arch}}");
    let download = Download::github("etcd-io/etcd", &version, &format!("{folder}.tar.gz"));
    out.binary(
        name,
        download
            .checked_by_list("SHA256SUMS")
            .member(format!("{folder}/{name}")),
    )
}

/// The CA, certificate and key that root's tools reach etcd with.
fn admin_files(out: &mut Artifacts) -> [String; 3] {
    [&CA_FILE, &ADMIN_CERT_FILE, &ADMIN_KEY_FILE]
        .map(|file| out.credential(out.host.get(file), User::Root))
}

fn certificates(host: Host) -> Vec<Request> {
    // etcd's gateway dials its own server with the serving certificate, so that is a client's too.
    let member = |name, more: Vec<String>| Request {
        usage: Usage::Peer,
        ..host.serving(name, more).signed_by(Authority::Etcd)
    };
    let local = Request::loopback_names().chain([LOCAL_NAME.to_owned()]);
    vec![
        member("etcd-server", local.collect()),
        member("etcd-peer", Vec::new()),
        Request::client("etcd-client", "etcd-client").signed_by(Authority::Etcd),
    ]
}

fn build(host: Host, out: &mut Artifacts) {
    let [program, etcdctl, etcdutl] = ["etcd", "etcdctl", "etcdutl"].map(|name| binary(out, name));
    out.optional_binaries.insert(etcdutl);
    let [ca, cert, key] = admin_files(out);
    let (name, data_dir) = (&host.node.name, host.get(&DATA_DIR));
    let facts = &mut out.facts;
    [facts.etcd_ca, facts.etcd_cert, facts.etcd_key] =
        [&ca, &cert, &key].map(|path| Some(path.clone()));
    facts.etcd_endpoint = Some(local_url(host).to_string());
    facts.etcd_data_dir = Some(data_dir.clone());
    out.fix("etcdDataDir", &data_dir);

    let members_file = format!("{CONFIG_DIR}/etcd-members.tsv");
    let row = |member: Host| {
        vec![
            member.node.name.clone(),
            peer_url(member).to_string(),
            client_url(member).to_string(),
        ]
    };
    out.file(
        &members_file,
        Body::Table(host.cluster.etcd_members().into_iter().map(row).collect()),
    );
    let prepare = out.helper("etcd-prepare");
    let arguments =
        [&etcdctl, name, &data_dir, &members_file, &ca, &cert, &key].map(String::as_str);

    let mut service = Service::new(
        out,
        NAME,
        "etcd, the store of Kubernetes",
        "notify",
        User::Etcd,
    );
    service
        .set("EnvironmentFile", format!("-{STATE_DIR}/etcd.env"))
        .add(
            "ExecStartPre",
            command("+", [prepare.as_str()].iter().chain(&arguments)),
        )
        .add(
            "ExecStartPost",
            command(
                "+",
                [prepare.as_str(), "--started"].iter().chain(&arguments),
            ),
        )
        .set("LimitNOFILE", "65536")
        .writes_to(data_dir.clone(), 0o700);
    // etcd panics once its data outgrows what it may lock in memory.
    if host
        .get(&EXTRA_OPTS)
        .keys()
        .any(|flag| flag.ends_with("memory-mlock"))
    {
        service.set("LimitMEMLOCK", "infinity");
    }
    let mut listen = vec![local_url(host), client_url(host)];
    listen.dedup();
    let mut flags = service.flags(OPTIONS);
    flags
        .set("name", name)
        .set("listen-client-urls", value::joined(listen, ","))
        .set("advertise-client-urls", client_url(host))
        .set("listen-peer-urls", peer_url(host))
        .set("initial-advertise-peer-urls", peer_url(host))
        .set("trusted-ca-file", service.needs_option(&CA_FILE))
        .set("client-cert-auth", true)
        .set("peer-client-cert-auth", true);
    service.upgrades(
        &program,
        Project::Etcd.predecessors(&host.get(&VERSION)),
        Care::Upgrade,
    );
    service.run(program, flags, &EXTRA_OPTS);
}
