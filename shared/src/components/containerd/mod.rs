mod checks;
mod host;
mod registries;

pub use registries::{files_for, servers_for};

use super::{addons, cni, http_proxy, kubelet, prelude::*};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "containerd",
    options: OPTIONS,
    downloads: &["containerd containerd-shim-runc-v2 ctr", "runc"],
    runs_on: |host| host.get(&ENABLE),
    check_host: checks::host,
    build,
    ..Component::EMPTY
};

const NAME: &str = "containerd";
pub const SOCKET: &str = "/run/containerd/containerd.sock";
const REGISTRY_DIR: &str = "/etc/containerd/certs.d";
const WITH_LOGINS: &str = "/run/kubeloom/containerd.toml";
const CRI: &str = "io.containerd.grpc.v1.cri";
const CRI_IMAGES: &str = "io.containerd.cri.v1.images";
const CRI_RUNTIME: &str = "io.containerd.cri.v1.runtime";
const DIFF_SERVICE: &str = "io.containerd.service.v1.diff-service";
const TRANSFER_PLUGINS: [&str; 2] = [
    "io.containerd.transfer.v1.local",
    "io.containerd.image-verifier.v1.bindir",
];

service_options! {
    "containerd";
    /// Whether this host runs containerd.
    ENABLE: bool = ("containerd.enable", Kind::Bool).of_host("wherever the kubelet uses its socket", |host| {
        (host.get(&kubelet::ENABLE) && kubelet::uses_containerd(host)).into()
    });
    /// The version of containerd.
    VERSION: Version = ("containerd.version", Kind::VERSION).default(release::DEFAULT_CONTAINERD).pinned();
    /// The version of runc.
    RUNC_VERSION: Version = ("containerd.runcVersion", Kind::VERSION).default(release::DEFAULT_RUNC).pinned();
    /// The image that holds each pod's namespaces.
    PAUSE_IMAGE: String = ("containerd.pauseImage", Kind::Text(Format::Image)).default(release::DEFAULT_PAUSE_IMAGE).sensitive().pinned();
    /// For each registry, the mirrors to try before it.
    REGISTRY_MIRRORS: BTreeMap<String, Vec<String>> =
        ("containerd.registryMirrors", Kind::Map(Format::Registry, &Kind::List(&Kind::URL))).sensitive().also_used(addons::runs_on);
    /// For each private registry or mirror, its CA, a client certificate with its key, and a file that holds `USER:PASSWORD`.
    REGISTRIES: BTreeMap<String, BTreeMap<String, Credential>> =
        ("containerd.registries", Kind::Map(Format::Registry, &registries::FILES)).sensitive().also_used(addons::runs_on);
    /// Where images and containers are stored.
    ROOT: String = ("containerd.root", Kind::FOLDER).default("/var/lib/containerd").field("root").sensitive()
        .fixed(kubelet::ORPHANS, kubelet::REBOOT);
    /// The least severe messages that it logs.
    LOG_LEVEL: Option<String> = ("containerd.logLevel", Kind::Choice(&["debug", "info", "warn", "error"])).flag("log-level");
    /// More settings for config.toml, merged over kubeloom's.
    EXTRA_CONFIG: Value = ("containerd.extraConfig", Kind::Object).sensitive();
}

pub fn binary(out: &mut Artifacts, name: &str) -> String {
    let version = out.host.get(&VERSION);
    // The static build needs no particular glibc. It is published from 1.7 on.
    let build = if version.is_at_least(1, 7) {
        "static-"
    } else {
        ""
    };
    let download = Download::github(
        "containerd/containerd",
        &version,
        &format!("containerd-{build}{version}-linux-{{arch}}.tar.gz"),
    );
    out.binary(
        name,
        download
            .checked_by_suffix(".sha256sum")
            .member(format!("bin/{name}")),
    )
}

fn build(host: Host, out: &mut Artifacts) {
    let [program, ..] = [NAME, "containerd-shim-runc-v2", "ctr"].map(|name| binary(out, name));
    let runc = Download::github(
        "opencontainers/runc",
        &host.get(&RUNC_VERSION),
        "runc.{arch}",
    );
    out.binary("runc", runc.checked_by_list("runc.sha256sum"));
    out.expect(Need::Apparmor, "", NAME);
    out.expect(Need::NoPackagedContainerd, "", NAME);

    let mut service = Service::new(
        out,
        NAME,
        "containerd, the container runtime",
        "notify",
        User::Root,
    );
    service
        .environment("PATH", kubelet::search_path(host, Vec::new()))
        .set("Delegate", "yes")
        // Containers outlive a restart of the runtime.
        .set("KillMode", "process")
        .set("LimitNOFILE", "1048576")
        .set("TasksMax", "infinity")
        .set("OOMScoreAdjust", "-999");
    http_proxy::apply(host, &mut service);
    let logins = registries::build(host, &mut service);
    let mut config = service.extended(config(host), &EXTRA_CONFIG);
    // containerd seeks a relative import beside the file that it reads, which may be the copy.
    for import in config
        .get_mut("imports")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        if let Some(path) = import.as_str().filter(|path| !path.starts_with('/')) {
            *import = format!("/etc/containerd/{path}").into();
        }
    }
    host::prepare(host, &config, &mut service);
    let mut path = service.config_at("/etc/containerd/config.toml".to_owned(), Body::Toml(config));
    // Only the configuration's logins reach the pause image. They join it in a copy that only root can read.
    if !logins.is_empty() {
        let words = [
            service.out.helper("registry-logins"),
            path,
            WITH_LOGINS.to_owned(),
            Plugins::of(host).images.to_owned(),
        ];
        service.add("ExecStartPre", command("", words.into_iter().chain(logins)));
        path = WITH_LOGINS.to_owned();
    }
    let mut flags = service.flags(OPTIONS);
    flags.set("config", path);
    service.upgrades(
        &program,
        Project::Containerd.predecessors(&host.get(&VERSION)),
        Care::Drain,
    );
    service.run(program, flags, &EXTRA_OPTS);
}

/// The plugins under which a version keeps these parts of the CRI's settings.
struct Plugins {
    images: &'static str,
    runtime: &'static str,
}

impl Plugins {
    fn of(host: Host) -> Self {
        let (images, runtime) = match release::has_config_version_3(&host.get(&VERSION)) {
            true => (CRI_IMAGES, CRI_RUNTIME),
            false => (CRI, CRI),
        };
        Self { images, runtime }
    }
}

fn config(host: Host) -> Value {
    let version = host.get(&VERSION);
    let mut cni = json!({"conf_dir": host.get(&cni::CONFIG_DIRECTORY)});
    if release::has_cni_bin_dirs(&version) {
        cni["bin_dirs"] = json!([cni::BIN_DIR]);
    } else {
        cni["bin_dir"] = cni::BIN_DIR.into();
    }
    // Without `runtime_type`, containerd ignores the options beside it.
    let runtimes = json!({"runtimes": {"runc": {
        "runtime_type": "io.containerd.runc.v2",
        "options": {"SystemdCgroup": host.get(&kubelet::CGROUP_DRIVER) == "systemd"},
    }}});
    let (pause, registry) = (host.get(&PAUSE_IMAGE), json!({"config_path": REGISTRY_DIR}));
    let (format, mut plugins) = if release::has_config_version_3(&version) {
        let plugins = json!({
            CRI_IMAGES: {"pinned_images": {"sandbox": pause}, "registry": registry},
            CRI_RUNTIME: {"cni": cni, "containerd": runtimes},
        });
        (3, plugins)
    } else {
        let cri = json!({"sandbox_image": pause, "cni": cni, "containerd": runtimes, "registry": registry});
        (2, json!({CRI: cri}))
    };
    value::merge(&mut plugins, &synced_images(host), usize::MAX);
    // Otherwise containerd only logs that the CRI failed to load, and reports ready.
    json!({"version": format, "root": host.get(&ROOT), "required_plugins": [CRI], "plugins": plugins})
}

/// containerd records a layer before its files reach the disk, so a power cut would leave them empty for good.
fn synced_images(host: Host) -> Value {
    let version = host.get(&VERSION);
    if !release::has_config_version_3(&version) {
        return json!({CRI: {"image_pull_with_sync_fs": true}});
    }
    let mut plugins = json!({DIFF_SERVICE: {"sync_fs": true}});
    // The transfer service cannot sync, but it alone heeds its own settings and runs image verifiers.
    let extra = host.value(&EXTRA_CONFIG.spec);
    let is_configured = |plugin: &&str| !extra["plugins"][plugin].is_null();
    if release::pulls_by_transfer_service(&version) && !TRANSFER_PLUGINS.iter().any(is_configured) {
        plugins[CRI_IMAGES] = json!({"use_local_image_pull": true});
    }
    plugins
}
