//! What containerd's configuration expects of a host.

use super::{NAME, Plugins};
use crate::components::prelude::*;

pub(super) fn prepare(host: Host, config: &Value, service: &mut Service) {
    if let Some(path) = config["cgroup"]["path"]
        .as_str()
        .filter(|path| !path.is_empty())
    {
        let helper = service.out.helper("make-cgroup");
        service.add("ExecStartPre", command("", [helper.as_str(), path]));
    }
    let (out, names) = (&mut *service.out, Plugins::of(host));
    let plugin = |name: &str| &config["plugins"][name];
    let snapshotter = plugin(names.images)["snapshotter"].as_str();
    let snapshotter = snapshotter.or(plugin(names.runtime)["containerd"]["snapshotter"].as_str());
    snapshots(snapshotter.unwrap_or("overlayfs"), config, out);
    runtimes(&plugin(names.runtime)["containerd"], out);
    if let Some(address) = plugin(super::CRI)["stream_server_address"].as_str() {
        out.expect_address(address, "stream_server_address");
    }
}

fn snapshots(snapshotter: &str, config: &Value, out: &mut Artifacts) {
    const WHO: &str = "containerd's snapshotter";
    let (module, program) = match snapshotter {
        "overlayfs" => (Some("overlay"), None),
        "erofs" => (
            Some("erofs"),
            Some(Program::new("mkfs.erofs", "erofs-utils", "erofs-utils")),
        ),
        "devmapper" => (
            Some("dm_thin_pool"),
            Some(Program::new("dmsetup", "dmsetup", "device-mapper")),
        ),
        _ => (None, None),
    };
    if let Some(module) = module {
        out.module(module, NAME);
    }
    out.programs.extend(program);
    if snapshotter == "zfs" {
        out.expect(Need::Executable, "zfs", WHO);
    }
    if ["overlayfs", "btrfs", "zfs"].contains(&snapshotter) {
        let name = format!("io.containerd.snapshotter.v1.{snapshotter}");
        let folder = match config["plugins"][&name]["root_path"].as_str() {
            Some(own) if !own.is_empty() => own.to_owned(),
            _ => format!("{}/{name}", value::flag_text(&config["root"])),
        };
        out.expect(Need::FileSystem, format!("{snapshotter} {folder}"), WHO);
    }
}

fn runtimes(settings: &Value, out: &mut Artifacts) {
    const WHO: &str = "a runtime in containerd.extraConfig";
    let default = settings["default_runtime_name"].as_str().unwrap_or("runc");
    for (name, runtime) in settings["runtimes"].as_object().into_iter().flatten() {
        let text = |value: &Value| {
            value
                .as_str()
                .filter(|text| !text.is_empty())
                .map(str::to_owned)
        };
        let shim =
            text(&runtime["runtime_path"]).or_else(|| shim_of(runtime["runtime_type"].as_str()?));
        let need = if name == default {
            Need::Executable
        } else {
            Need::OptionalRuntime
        };
        for program in [shim, text(&runtime["options"]["BinaryName"])]
            .into_iter()
            .flatten()
        {
            if program != "containerd-shim-runc-v2" {
                out.expect(need, program, WHO);
            }
        }
        if let Some(file) = text(&runtime["base_runtime_spec"]) {
            out.expect(Need::File, file, "base_runtime_spec");
        }
        if runtime["cgroup_writable"] == true {
            out.expect(Need::CgroupV2, "", "cgroup_writable");
        }
    }
}

/// `io.containerd.kata.v2` is run by `containerd-shim-kata-v2`.
fn shim_of(runtime_type: &str) -> Option<String> {
    if runtime_type.starts_with('/') {
        return Some(runtime_type.to_owned());
    }
    let mut parts = runtime_type.rsplit('.');
    let (version, name) = (parts.next()?, parts.next()?);
    Some(format!("containerd-shim-{name}-{version}"))
}
