use super::{CRI, CRI_IMAGES, CRI_RUNTIME, EXTRA_CONFIG, Plugins, VERSION, config, registries};
use crate::{
    catalogue,
    components::{cni, prelude::*},
    diagnostic::quoted,
};

pub fn host(host: Host, report: &mut Report) {
    version(host, report);
    registries::check(host, report);
    if host.is_set(&EXTRA_CONFIG) {
        extra_config(host, report);
        registry_settings(host, report);
        fatal_settings(host, report);
    }
}

fn version(host: Host, report: &mut Report) {
    let (version, path) = (host.get(&VERSION), host.path(&VERSION));
    let kubernetes = host.get(&general::KUBERNETES_VERSION);
    let help = format!("Use {}.", release::DEFAULT_CONTAINERD);
    if !version.is_at_least(1, 6) || version.major > 2 {
        report.error(
            Code::UnsupportedVersion,
            path,
            format!("kubeloom runs containerd 1.6 to 2.x, not {version}"),
            help,
        );
    } else if (version.major, version.minor) < release::oldest_containerd(&kubernetes) {
        report.warning(
            Code::UnsupportedVersion,
            path,
            format!("containerd {version} is not made for Kubernetes {kubernetes}"),
            help,
        );
    }
}

/// The catalogue has nothing on containerd, so these are the mistakes that pasted files are known to bring.
fn extra_config(host: Host, report: &mut Report) {
    let (extra, ours) = (host.get(&EXTRA_CONFIG), config(host));
    let place = |key: &str| host.entry_path(&EXTRA_CONFIG, key);
    let (version, format) = (host.get(&VERSION), &ours["version"]);
    if !extra["version"].is_null() && extra["version"] != *format {
        let message = format!("kubeloom writes format {format} for containerd {version}");
        let problem = Diagnostic::error(Code::ManagedFlag, message).at(place("version"));
        report.add(problem.help("Remove this.").fix_by_removing());
    }
    let disabled = extra["disabled_plugins"].as_array().into_iter().flatten();
    for (index, name) in disabled.map(value::flag_text).enumerate() {
        let problem = if ["cri", CRI, CRI_IMAGES, CRI_RUNTIME].contains(&name.as_str()) {
            Some(
                Diagnostic::error(
                    Code::MissingComponent,
                    "the kubelet needs containerd's CRI plugin",
                )
                .help("Remove this."),
            )
        } else {
            short_name(&name)
        };
        if let Some(problem) = problem {
            report.add(problem.at(place("disabled_plugins").index(index)));
        }
    }
    for (name, settings) in extra["plugins"].as_object().into_iter().flatten() {
        let own = &ours["plugins"][name];
        let problem = short_name(name)
            .or_else(|| of_another_format(name, settings, &version))
            .or_else(|| at_odds(settings, own));
        if let Some(problem) = problem {
            report.add(problem.at(place("plugins").key(name)));
        }
    }
}

fn short_name(plugin: &str) -> Option<Diagnostic> {
    (plugin.split('.').count() < 4).then(|| {
        let message = format!(
            "containerd exits on a plugin's short name, such as {}",
            quoted(plugin)
        );
        Diagnostic::error(Code::InvalidValue, message)
            .help(format!("Write its full name, such as `{CRI}`."))
    })
}

fn of_another_format(plugin: &str, settings: &Value, version: &Version) -> Option<Diagnostic> {
    let has_moved = |key| !settings[key].is_null();
    let successor = if release::has_config_version_3(version) {
        let has_any_moved = ["containerd", "cni", "registry", "sandbox_image"]
            .into_iter()
            .any(has_moved);
        (plugin == CRI && has_any_moved).then(|| format!("`{CRI_RUNTIME}` or `{CRI_IMAGES}`"))
    } else {
        [CRI_IMAGES, CRI_RUNTIME]
            .contains(&plugin)
            .then(|| format!("`{CRI}`"))
    }?;
    let message = format!("containerd {version} does not look for these settings here");
    Some(
        Diagnostic::warning(Code::IneffectiveOption, message)
            .help(format!("Move them to {successor}.")),
    )
}

fn at_odds(settings: &Value, ours: &Value) -> Option<Diagnostic> {
    let driver = |plugin: &Value| {
        plugin["containerd"]["runtimes"]["runc"]["options"]["SystemdCgroup"].as_bool()
    };
    let registry = &settings["registry"];
    let (message, option) = if driver(settings)
        .zip(driver(ours))
        .is_some_and(|(theirs, ours)| theirs != ours)
    {
        (
            "with another cgroup driver than the kubelet's, pods fail or keep restarting",
            "kubelet.cgroupDriver",
        )
    } else if !value::is_empty(&registry["mirrors"]) && registry["config_path"] != "" {
        (
            "containerd's CRI plugin does not start with `registry.mirrors` beside a `config_path`",
            "containerd.registryMirrors",
        )
    } else {
        return None;
    };
    Some(Diagnostic::error(Code::ManagedFlag, message).help(format!("Use `{option}` instead.")))
}

fn registry_settings(host: Host, report: &mut Report) {
    let (extra, plugin) = (host.get(&EXTRA_CONFIG), Plugins::of(host).images);
    let path = host
        .entry_path(&EXTRA_CONFIG, "plugins")
        .key(plugin)
        .key("registry")
        .key("configs");
    let registry = &extra["plugins"][plugin]["registry"];
    for (server, settings) in registry["configs"].as_object().into_iter().flatten() {
        let help = format!("Put its files under `containerd.registries.{server}`.");
        let is_tls_read = plugin == CRI && registry["config_path"] == "";
        let problem = if !settings["tls"].is_null() && !is_tls_read {
            let harm = if plugin == CRI {
                "containerd's CRI plugin does not start with"
            } else {
                "containerd 2 ignores"
            };
            Diagnostic::error(Code::ManagedFlag, format!("{harm} a registry's `tls` here"))
                .at(path.key(server).key("tls"))
        } else if settings["auth"].is_null() {
            continue;
        } else {
            let remedy = format!(
                "Write USER:PASSWORD into a file of `secrets/user/`, and name that in `containerd.registries.{server}.loginFile`."
            );
            report.add(vet::secret(
                "a login",
                &path.key(server).key("auth"),
                &remedy,
            ));
            continue;
        };
        report.add(problem.help(help));
    }
}

/// What the CRI plugin's own validation refuses.
fn fatal_settings(host: Host, report: &mut Report) {
    let (mut config, names) = (config(host), Plugins::of(host));
    value::merge(&mut config, &host.get(&EXTRA_CONFIG), usize::MAX);
    let mut refuse = |plugin: &str, key: &str, message: String, help: &str| {
        let path = host
            .entry_path(&EXTRA_CONFIG, "plugins")
            .key(plugin)
            .keys(key);
        report.error(Code::InvalidValue, path, message, help);
    };
    for (plugin, key) in [
        (CRI, "stream_idle_timeout"),
        (names.images, "image_pull_progress_timeout"),
        (names.runtime, "drain_exec_sync_io_timeout"),
    ] {
        let value = &config["plugins"][plugin][key];
        let is_duration = |text: &str| text.is_empty() || catalogue::Scalar::Duration.takes(text);
        if !value.is_null() && !value.as_str().is_some_and(is_duration) {
            refuse(
                plugin,
                key,
                format!("`{key}` takes a duration"),
                "Write it as `5m` or `1h30m`.",
            );
        }
    }
    let settings = &config["plugins"][names.runtime];
    let runtimes = &settings["containerd"]["runtimes"];
    if let Some(name) = settings["containerd"]["default_runtime_name"]
        .as_str()
        .filter(|name| runtimes[name].is_null())
    {
        let message = format!("there is no runtime {}", quoted(name));
        refuse(
            names.runtime,
            "containerd.default_runtime_name",
            message,
            "Add it to `runtimes`, beside this.",
        );
    }
    if settings["systemd_cgroup"] == true && names.runtime == CRI {
        let message = "`systemd_cgroup` is for a runtime that containerd no longer uses".to_owned();
        refuse(
            CRI,
            "systemd_cgroup",
            message,
            "Remove this: `kubelet.cgroupDriver` sets the driver.",
        );
    }
    let (one, several) = (&settings["cni"]["bin_dir"], &settings["cni"]["bin_dirs"]);
    let has_several = !value::is_empty(several) && *several != json!([cni::BIN_DIR]);
    if has_several
        && one.as_str().is_some_and(|folder| !folder.is_empty())
        && release::has_cni_bin_dirs(&host.get(&VERSION))
    {
        let message = "containerd takes `bin_dir` or `bin_dirs`, not both".to_owned();
        refuse(
            names.runtime,
            "cni.bin_dir",
            message,
            "Add this folder to `bin_dirs`.",
        );
    }
}
