//! What ties a host's services together: the target, the slice, users, folders and kernel settings.

use super::{apiserver, dns, prelude::*};
use crate::artifact::TARGET;

pub static COMPONENT: Component = Component {
    title: "Host",
    phase: Phase::Etcd,
    build,
    ..Component::EMPTY
};

const INSTALLERS_OWN: [Program; 7] = [
    Program::new("ip", "iproute2", "iproute"),
    Program::new("ss", "iproute2", "iproute"),
    Program::new("curl", "curl", "curl"),
    Program::new("openssl", "openssl", "openssl"),
    Program::new("tar", "tar", "tar"),
    Program::new("gzip", "gzip", "gzip"),
    Program::new("systemd-sysusers", "systemd", "systemd"),
];

/// A target that is active exactly while the service of that name runs.
pub(super) fn running_target(service: &mut Service, name: &str, description: &str) {
    let unit = format!("{name}.service");
    let mut target = Unit::new(format!("{name}.target"), description);
    target
        .set(Section::Unit, "BindsTo", &unit)
        .set(Section::Unit, "After", &unit);
    // With `Wants=`, the target would pull a service that fails to start straight back in, with no pause.
    let start = ["/bin/systemctl", "start", "--no-block", &target.name];
    service.add("ExecStartPost", command("", start));
    service.out.unit(target);
}

/// When a timer runs out, as the settings of its unit.
type When<'a> = [(&'static str, &'a str)];

pub(super) fn on_calendar(schedule: &str) -> [(&'static str, &str); 3] {
    [
        ("OnCalendar", schedule),
        ("RandomizedDelaySec", "15min"),
        ("Persistent", "yes"),
    ]
}

pub(super) fn with_pauses_of(pause: &str) -> [(&'static str, &str); 3] {
    [
        ("OnActiveSec", pause),
        ("OnUnitInactiveSec", pause),
        ("AccuracySec", "1s"),
    ]
}

pub(super) fn timer(
    out: &mut Artifacts,
    name: &str,
    description: &str,
    when: &When,
    words: Vec<String>,
) {
    let mut service = Unit::new(format!("{name}.service"), description);
    service
        .set(Section::Service, "Type", "oneshot")
        .add(Section::Service, "ExecStart", command("", words))
        .set(Section::Service, "Slice", "kubernetes.slice")
        // What the command says reaches the journal, but not systemd's lines about each run.
        .set(Section::Service, "SyslogLevel", "notice")
        .set(Section::Service, "LogLevelMax", "notice");
    out.unit(service);
    let mut timer = Unit::new(format!("{name}.timer"), description);
    for (key, value) in when {
        timer.set(Section::Timer, key, *value);
    }
    out.enabled_unit(timer);
}

/// Keeps DHCP clients and network managers off these interfaces, and udev off their MAC addresses.
pub(super) fn leave_interfaces_alone(out: &mut Artifacts, names: &[&str]) {
    let spaced = names.join(" ");
    let devices = value::joined(
        names.iter().map(|name| format!("interface-name:{name}")),
        ";",
    );
    let files = [
        (
            "/etc/systemd/network/10-kubernetes.link",
            format!("[Match]\nOriginalName={spaced}\n\n[Link]\nMACAddressPolicy=none\n"),
        ),
        (
            "/etc/systemd/network/10-kubernetes.network",
            format!("[Match]\nName={spaced}\n\n[Link]\nUnmanaged=yes\n"),
        ),
        (
            "/etc/NetworkManager/conf.d/kubernetes.conf",
            format!("[keyfile]\nunmanaged-devices+={devices}\n"),
        ),
    ];
    for (path, text) in files {
        out.file(path, Body::Text(text));
    }
}

fn build(host: Host, out: &mut Artifacts) {
    let mut target = Unit::new(TARGET, "Kubernetes");
    // By default the boot would wait for this target, and it for services that wait for other hosts.
    target
        .set(Section::Unit, "DefaultDependencies", "no")
        .set(Section::Unit, "Conflicts", "shutdown.target")
        .set(Section::Unit, "Before", "shutdown.target")
        .set(Section::Install, "WantedBy", "multi-user.target");
    out.unit(target);
    out.units.push(TARGET.to_owned());
    let mut slice = Unit::new("kubernetes.slice", "Kubernetes services");
    slice.set(Section::Unit, "Before", "slices.target");
    out.unit(slice);

    out.users.insert(User::Kubernetes);
    out.folder(host.get(&general::SECRETS_PATH), 0o755, User::Root);
    let users = out
        .users
        .iter()
        .filter(|user| **user != User::Root)
        .map(|user| {
            let home = if *user == User::Kubernetes {
                host.get(&general::DATA_DIR)
            } else {
                "-".to_owned()
            };
            format!("u {} - \"Kubernetes service\" {home}\n", user.name())
        });
    let folders = out
        .folders
        .iter()
        .map(|(path, (mode, owner))| format!("d {path} {mode:04o} {0} {0} -\n", owner.name()));
    let links = out.links.iter().flat_map(|(path, target)| {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        [
            format!("d {folder} - - - -\n"),
            format!("L {path} - - - - {target}\n"),
        ]
    });
    let files: [(&str, String); 4] = [
        ("/etc/sysusers.d/kubernetes.conf", users.collect()),
        (
            "/etc/tmpfiles.d/kubernetes.conf",
            folders.chain(links).collect(),
        ),
        (
            "/etc/modules-load.d/kubernetes.conf",
            out.modules
                .iter()
                .map(|module| format!("{module}\n"))
                .collect(),
        ),
        (
            "/etc/sysctl.d/90-kubernetes.conf",
            out.sysctls
                .iter()
                .map(|(key, value)| format!("{key} = {value}\n"))
                .collect(),
        ),
    ];
    for (path, text) in files.into_iter().filter(|(_, text)| !text.is_empty()) {
        out.file(path, Body::Text(text));
    }
    facts(host, out);
    let megabytes = if host.get(&apiserver::ENABLE) {
        1500
    } else {
        1024
    };
    out.expect(Need::AdvisedMemory, megabytes, "");
    out.programs.extend(INSTALLERS_OWN);
}

fn facts(host: Host, out: &mut Artifacts) {
    let facts = &mut out.facts;
    facts.cluster = host.cluster.name();
    facts.node = host.node.name.clone();
    facts.kubernetes_version = host.client_version().to_string();
    facts.bin_dir = host.get(&general::BIN_DIR);
    facts.secrets_path = host.get(&general::SECRETS_PATH);
    facts.pod_network = host.get(&general::POD_NETWORK);
    facts.api_endpoint = host.get(&general::APISERVER_ADDRESS).to_string();
    facts.dns_mode = host.get(&dns::ENABLE).then(|| host.get(&dns::MODE));
    for spec in general::OPTIONS.iter().filter(|spec| spec.fixed.is_some()) {
        out.fix(spec.key, value::flag_text(&host.value(spec)));
    }
    out.fix("podNet", value::joined(&host.node.pod_nets, ","));
    out.fix("dnsAddress", host.get(&dns::CLUSTER_IP));
    out.fix("dnsDomain", host.get(&dns::DOMAIN));
}
