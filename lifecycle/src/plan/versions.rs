//! The upgrades that upstream supports.

use shared::{
    cluster::{Cluster, Host, Opt, Settings},
    components::{containerd, etcd, general::KUBERNETES_VERSION, kubelet},
    diagnostic::{Code, Diagnostic},
    release::{
        Project, Version, {self},
    },
    report::Report,
};

pub fn of_cluster(old: &Cluster, new: &Cluster, report: &mut Report) {
    one_step(Project::Kubernetes, &KUBERNETES_VERSION, old, new, report);
    if etcd::is_external(new) {
        return;
    }
    one_step(Project::Etcd, &etcd::VERSION, old, new, report);
    let (before, after) = (old.get(&etcd::VERSION), new.get(&etcd::VERSION));
    let needed = release::last_patch_needed_of_etcd(&before);
    if after.minor == before.minor.saturating_add(1) && before.patch < needed {
        let message = format!("etcd cannot go from {before} to {after}");
        report.error(
            Code::SkippedRelease,
            new.path(&etcd::VERSION),
            message,
            format!(
                "Upgrade to 3.{}.{needed} or a later patch first.",
                before.minor
            ),
        );
    }
}

pub fn of_host(old: Host, new: Host, report: &mut Report) {
    let (kubelet, api) = (
        old.get(&KUBERNETES_VERSION),
        new.cluster.get(&KUBERNETES_VERSION),
    );
    if old.get(&kubelet::ENABLE) && api.minor == kubelet.minor.saturating_add(4) {
        let message = format!(
            "during the upgrade, kubelets of {kubelet} would be four releases behind the API"
        );
        report.error(
            Code::VersionSkew,
            new.cluster.path(&KUBERNETES_VERSION),
            message,
            "Upgrade those kubelets first.",
        );
    }
    let is_cluster_downgrade = api < old.cluster.get(&KUBERNETES_VERSION);
    if new.get(&KUBERNETES_VERSION).minor < kubelet.minor && !is_cluster_downgrade {
        one_step(Project::Kubernetes, &KUBERNETES_VERSION, &old, &new, report);
    }
    if old.get(&containerd::ENABLE) && new.get(&containerd::ENABLE) {
        one_step(
            Project::Containerd,
            &containerd::VERSION,
            &old,
            &new,
            report,
        );
    }
}

fn one_step(
    project: Project,
    option: &Opt<Version>,
    old: &impl Settings,
    new: &impl Settings,
    report: &mut Report,
) {
    let (name, before, after) = (project.name(), old.get(option), new.get(option));
    let (from, to) = ((before.major, before.minor), (after.major, after.minor));
    let next = project.successors(&before);
    // containerd's patches share their formats, so going back to one is how a bad one is undone.
    let is_older = to < from || to == from && after < before && project != Project::Containerd;
    let problem = if to > from && !next.contains(&to) {
        let on_the_way = next.iter().rfind(|release| **release < to);
        let (major, minor) = on_the_way.copied().unwrap_or(from);
        Diagnostic::error(
            Code::SkippedRelease,
            format!("{name} cannot go from {before} to {after} in one step"),
        )
        .help(format!("Upgrade to {major}.{minor} first."))
    } else if is_older {
        let undo = match project {
            Project::Containerd => {
                "To go back, drain the node, empty `containerd.root`, and render and install with `--force`."
            }
            _ => {
                "To undo an upgrade, render and install with `--force`, and restore the snapshot from before it."
            }
        };
        Diagnostic::error(
            Code::Downgrade,
            format!("{name} would go back from {before} to {after}"),
        )
        .help(format!("Keep the running version. {undo}"))
    } else {
        return;
    };
    report.add(problem.at(new.path(option)));
}
