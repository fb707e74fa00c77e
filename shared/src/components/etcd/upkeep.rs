//! etcd never gives back the space of what was deleted, and refuses writes once its file reaches the quota.

use super::{admin_files, binary, local_url};
use crate::components::{prelude::*, system};

pub static COMPONENT: Component = Component {
    title: "etcd upkeep",
    options: OPTIONS,
    phase: Phase::Etcd,
    runs_on: |host| host.get(&super::ENABLE) && host.get(&DEFRAGMENT),
    build,
    ..Component::EMPTY
};

options! {
    /// Whether each member is defragmented once a day, if that would halve its file. Members take turns.
    DEFRAGMENT: bool = ("etcd.defragment", Kind::Bool).default("true");
}

fn build(host: Host, out: &mut Artifacts) {
    let start = [
        out.helper("etcd-defragment"),
        binary(out, "etcdctl"),
        local_url(host).to_string(),
    ];
    let words = start.into_iter().chain(admin_files(out)).collect();
    let when = system::on_calendar("daily");
    system::timer(out, "etcd-defragment", "Defragment etcd", &when, words);
}
