use super::{admin_files, binary, local_url};
use crate::components::{prelude::*, system};

pub static COMPONENT: Component = Component {
    title: "etcd snapshots",
    options: OPTIONS,
    phase: Phase::Etcd,
    runs_on: |host| host.get(&super::ENABLE) && host.get(&ENABLE),
    build,
    ..Component::EMPTY
};

options! {
    /// Whether etcd's members save snapshots on a timer.
    ENABLE: bool = ("etcd.snapshots.enable", Kind::Bool).default("true");
    /// How often a snapshot is saved.
    SCHEDULE: String = ("etcd.snapshots.schedule", Kind::Choice(&["hourly", "daily", "weekly"])).default("daily");
    /// How many of each member's snapshots are kept.
    KEEP: u16 = ("etcd.snapshots.keep", Kind::Integer { min: 1, max: 10_000 }).default("7");
    /// Where they are saved.
    DIRECTORY: String = ("etcd.snapshots.directory", Kind::FOLDER).default("/var/backups/etcd").sensitive();
    /// A place off the host for a copy: a mounted folder, or `user@host:/folder` that root can reach by SSH.
    COPY_TO: Option<String> = ("etcd.snapshots.copyTo", Kind::Text(Format::Destination)).sensitive();
}

fn build(host: Host, out: &mut Artifacts) {
    let start = [
        out.helper("etcd-snapshot"),
        host.node.name.clone(),
        binary(out, "etcdctl"),
        local_url(host).to_string(),
    ];
    let mut words: Vec<String> = (start.into_iter().chain(admin_files(out)))
        .chain([host.get(&DIRECTORY), host.get(&KEEP).to_string()])
        .chain(host.get(&COPY_TO))
        .collect();
    let schedule = host.get(&SCHEDULE);
    let when = system::on_calendar(&schedule);
    system::timer(
        out,
        "etcd-snapshot",
        "Save a snapshot of etcd",
        &when,
        words.clone(),
    );
    words.insert(1, "--first".to_owned());
    let soon = [("OnActiveSec", "1min"), ("AccuracySec", "1s")];
    system::timer(
        out,
        "etcd-first-snapshot",
        "Save a first snapshot of etcd",
        &soon,
        words,
    );
}
