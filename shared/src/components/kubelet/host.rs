//! What the kubelet's settings expect of a host: generated where a bundle can bring it, and checked where not.

use super::{NAME, options::*};
use crate::{catalogue, components::prelude::*, kind::Flags};

/// The kubelet wants exactly these.
const KERNEL_SETTINGS: [(&str, u32); 6] = [
    ("kernel.keys.root_maxbytes", 25_000_000),
    ("kernel.keys.root_maxkeys", 1_000_000),
    ("kernel.panic", 10),
    ("kernel.panic_on_oops", 1),
    ("vm.overcommit_memory", 1),
    ("vm.panic_on_oom", 0),
];

/// Each container takes an instance, and root's usual 128 run out at about 30 pods.
const INOTIFY_LIMITS: &str =
    "fs.inotify.max_user_instances = 8192\nfs.inotify.max_user_watches = 1048576\n";

fn is_true(text: &str) -> bool {
    ["true", "t", "1"].contains(&text.to_ascii_lowercase().as_str())
}

/// The settings that the kubelet ends up with: a flag wins over its field.
pub(super) struct Effective<'a> {
    pub config: &'a Value,
    pub flags: Flags,
}

impl Effective<'_> {
    fn flag(&self, name: &str) -> Option<String> {
        self.flags.get(name).map(|values| values.join(","))
    }

    /// In the form of a flag's value, and empty where it is unset.
    fn text(&self, field: &str, flag: &str) -> String {
        let written = field.split('.').fold(self.config, |value, key| &value[key]);
        let written = (!written.is_null()).then(|| value::flag_text(written));
        self.flag(flag).or(written).unwrap_or_default()
    }

    fn switch(&self, field: &str, flag: &str) -> Option<bool> {
        let text = self.text(field, flag);
        (!text.is_empty()).then(|| is_true(&text))
    }

    /// One value of a map, which a flag writes as `a=1,b=2` or `a<1`.
    fn entry(&self, field: &str, flag: &str, key: &str) -> Option<String> {
        let text = self.text(field, flag);
        let mut pairs = text
            .split(',')
            .filter_map(|pair| pair.split_once(['=', '<']));
        let (_, value) = pairs.find(|(name, _)| name.trim() == key)?;
        Some(value.trim().to_owned())
    }

    fn reserved(&self, resource: &str) -> f64 {
        [
            ("kubeReserved", "kube-reserved"),
            ("systemReserved", "system-reserved"),
        ]
        .into_iter()
        .filter_map(|(field, flag)| catalogue::quantity(&self.entry(field, flag, resource)?))
        .sum()
    }

    fn eviction_threshold(&self, signal: &str) -> f64 {
        let threshold = self.entry("evictionHard", "eviction-hard", signal);
        threshold
            .and_then(|text| catalogue::quantity(&text))
            .unwrap_or(0.0)
    }
}

pub(super) fn prepare(host: Host, settings: &Effective, service: &mut Service) {
    cgroups(host, settings, service);
    let out = &mut *service.out;
    kernel(settings, out);
    capacity(host, settings, out);
    managers(host, settings, out);
    files(settings, out);
    addresses(host, settings, out);
    shutdown(settings, out);
    out.programs
        .insert(Program::new("mount", "mount", "util-linux"));
    if settings.switch("failSwapOn", "fail-swap-on") != Some(false) {
        out.expect(Need::NoSwap, "", NAME);
    }
    out.expect(Need::NameServer, "", NAME);
    let ids = settings.config["userNamespaces"]["idsPerPod"]
        .as_u64()
        .unwrap_or(65536);
    let pods = settings.text("maxPods", "max-pods");
    out.expect(Need::SubordinateIds, format!("{ids} {pods}"), NAME);
}

fn kernel(settings: &Effective, out: &mut Artifacts) {
    // Early in the order, so that an administrator's own limits win.
    out.file(
        "/etc/sysctl.d/10-kubernetes.conf",
        Body::Text(INOTIFY_LIMITS.to_owned()),
    );
    let gate = settings.entry("featureGates", "feature-gates", "KubeletInUserNamespace");
    let by_default =
        || release::runs_in_user_namespaces(&out.host.get(&general::KUBERNETES_VERSION));
    let is_excused = gate.map_or_else(by_default, |gate| is_true(&gate));
    let excuse = if is_excused { "excused" } else { "" };
    if settings.switch("protectKernelDefaults", "protect-kernel-defaults") == Some(true) {
        for (key, value) in KERNEL_SETTINGS {
            out.sysctl(key, value, "protectKernelDefaults");
        }
    } else {
        for (key, value) in KERNEL_SETTINGS {
            out.expect(
                Need::WritableSysctl,
                format!("{key}={value} {excuse}").trim_end(),
                NAME,
            );
        }
    }
    out.expect(Need::KernelLog, excuse, NAME);
}

fn cgroups(host: Host, settings: &Effective, service: &mut Service) {
    let out = &mut *service.out;
    out.expect(Need::Cgroups, "cpu cpuset memory pids", NAME);
    let refuses_v1 = settings
        .switch("failCgroupV1", "fail-cgroupv1")
        .unwrap_or_else(|| release::refuses_cgroup_v1(&host.get(&general::KUBERNETES_VERSION)));
    if refuses_v1 {
        out.expect(
            Need::NoCgroupV1,
            host.get(&general::KUBERNETES_VERSION),
            NAME,
        );
    }
    if settings.text("memorySwap.swapBehavior", "") == "LimitedSwap" {
        out.expect(Need::CgroupV2, "", "memorySwap.swapBehavior");
    }
    if settings.switch("singleProcessOOMKill", "") == Some(false) {
        out.expect(Need::CgroupV2, "", "singleProcessOOMKill");
    }

    let uses_systemd = settings.text("cgroupDriver", "cgroup-driver") == "systemd";
    let enforced = settings.text("enforceNodeAllocatable", "enforce-node-allocatable");
    let reserved = [
        ("kubeReservedCgroup", "kube-reserved"),
        ("systemReservedCgroup", "system-reserved"),
    ]
    .into_iter()
    .filter(|(_, kind)| enforced.contains(kind))
    .map(|(field, kind)| settings.text(field, &format!("{kind}-cgroup")))
    .map(|name| {
        if uses_systemd {
            parts_of_slice(&name)
        } else {
            parts_of_path(&name)
        }
    });
    let root = parts_of_path(&settings.text("cgroupRoot", "cgroup-root"));
    for parts in reserved.chain([root]).filter(|parts| !parts.is_empty()) {
        let path = if uses_systemd { slices(&parts) } else { parts };
        if let Some(slice) = path.last().filter(|_| uses_systemd) {
            service.relate("Wants", slice).relate("After", slice);
        }
        let helper = service.out.helper("make-cgroup");
        service.add("ExecStartPre", command("", [helper, path.join("/")]));
    }
}

fn parts_of_path(path: &str) -> Vec<String> {
    let is_plain = |part: &&str| Format::Word.read(part).is_ok();
    path.split('/')
        .filter(is_plain)
        .map(str::to_owned)
        .collect()
}

/// The systemd driver reads only the last name of a reserved cgroup, and takes it for a slice's.
fn parts_of_slice(path: &str) -> Vec<String> {
    let name = parts_of_path(path).pop().unwrap_or_default();
    parts_of_path(&name.trim_end_matches(".slice").replace('-', "/"))
}

/// `a` and `b` become `a.slice` and `a-b.slice`.
fn slices(parts: &[String]) -> Vec<String> {
    let escaped: Vec<String> = parts.iter().map(|part| part.replace('-', "_")).collect();
    (1..=escaped.len())
        .map(|end| escaped[..end].join("-") + ".slice")
        .collect()
}

fn capacity(host: Host, settings: &Effective, out: &mut Artifacts) {
    const RESERVING: &str = "kubeReserved, systemReserved and evictionHard";
    let cpus = settings.text("reservedSystemCPUs", "reserved-cpus");
    let millicores = (settings.reserved("cpu") * 1000.0) as u64;
    if !cpus.is_empty() {
        out.expect(Need::Cpus, cpus, "reservedSystemCPUs");
    } else if millicores > 0 {
        out.expect(Need::Millicores, millicores, RESERVING);
    }
    let memory =
        (settings.reserved("memory") + settings.eviction_threshold("memory.available")) as u64;
    if memory > 0 {
        out.expect(Need::Memory, memory, RESERVING);
    }
    let disk = (settings.reserved("ephemeral-storage")
        + settings.eviction_threshold("nodefs.available")) as u64;
    if disk > 0 {
        out.expect(
            Need::Disk,
            format!("{} {disk}", host.get(&ROOT_DIR)),
            RESERVING,
        );
    }
}

fn managers(host: Host, settings: &Effective, out: &mut Artifacts) {
    for (field, name) in [
        ("cpuManagerPolicy", "cpu"),
        ("memoryManagerPolicy", "memory"),
    ] {
        let policy = settings.text(field, &format!("{name}-manager-policy"));
        let policy = if policy.is_empty() { "none" } else { &policy };
        let state = format!("{}/{name}_manager_state", host.get(&ROOT_DIR));
        out.expect(Need::Policy, format!("{state} {policy}"), field);
    }
    if settings.text("memoryManagerPolicy", "memory-manager-policy") == "Static" {
        let of_field = settings.config["reservedMemory"]
            .as_array()
            .into_iter()
            .flatten();
        let of_field = of_field.filter_map(|entry| entry["numaNode"].as_u64());
        let flag = settings.flag("reserved-memory").unwrap_or_default();
        let of_flag = flag
            .split([',', ';'])
            .filter_map(|entry| entry.split_once(':')?.0.parse().ok());
        for node in of_field.chain(of_flag) {
            out.expect(Need::NumaNode, node, "reservedMemory");
        }
    }
    let topology = settings.text("topologyManagerPolicy", "topology-manager-policy");
    if !["", "none"].contains(&topology.as_str()) {
        let most = settings.entry(
            "topologyManagerPolicyOptions",
            "topology-manager-policy-options",
            "max-allowable-numa-nodes",
        );
        let most = most.and_then(|most| most.parse::<u32>().ok());
        out.expect(
            Need::NumaNodesAtMost,
            most.unwrap_or(8),
            "topologyManagerPolicy",
        );
    }
}

fn files(settings: &Effective, out: &mut Artifacts) {
    let resolvers = settings.text("resolvConf", "resolv-conf");
    if !resolvers.is_empty() && resolvers != super::UPSTREAM_RESOLVERS {
        out.expect(Need::File, resolvers, "resolvConf");
    }
    for flag in [
        "--image-credential-provider-config",
        "--image-credential-provider-bin-dir",
        "--config-dir",
    ] {
        if let Some(path) = settings.flag(&flag[2..]).filter(|path| !path.is_empty()) {
            out.expect(Need::File, path, flag);
        }
    }
    let lock = settings.flag("lock-file").unwrap_or_default();
    if let Some((folder, _)) = lock
        .rsplit_once('/')
        .filter(|(folder, _)| !folder.is_empty())
    {
        out.expect(Need::File, folder, "--lock-file");
    }
}

fn addresses(host: Host, settings: &Effective, out: &mut Artifacts) {
    out.expect_address(&settings.text("address", "address"), "kubelet.address");
    // A cloud's controller may know the node by an address that the host does not have.
    if settings.flag("cloud-provider").is_none() {
        for address in host.get(&NODE_IP) {
            out.expect_address(&address.to_string(), "kubelet.nodeIp");
        }
    }
}

/// The kubelet raises logind's limit in a file that Ubuntu's sorts after, and then only logs that it gives up.
fn shutdown(settings: &Effective, out: &mut Artifacts) {
    let by_priority = settings.config["shutdownGracePeriodByPodPriority"]
        .as_array()
        .into_iter()
        .flatten();
    let by_priority = by_priority.filter_map(|entry| entry["shutdownGracePeriodSeconds"].as_u64());
    let whole = catalogue::number(&settings.text("shutdownGracePeriod", "")).unwrap_or(0.0);
    let seconds = by_priority.fold(whole.ceil() as u64, u64::saturating_add);
    if seconds > 0 {
        let limit = format!("[Login]\nInhibitDelayMaxSec={seconds}\n");
        out.file(
            "/etc/systemd/logind.conf.d/zz-kubernetes.conf",
            Body::Text(limit),
        );
        out.expect(
            Need::File,
            "/run/dbus/system_bus_socket",
            "shutdownGracePeriod",
        );
    }
}
