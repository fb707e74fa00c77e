//! Carries a host list's rows into the draft.

use crate::{
    draft::{Draft, Host, Target},
    host_list::HostList,
    source::Source,
    tree,
};

pub fn read(source: &Source, list: HostList, draft: &mut Draft) {
    if let Some(range) = list.pod_range() {
        let reason = format!("`clusterCidr` is {range}, which holds every pod subnet of this list");
        draft.assume("clusterCidr", tree::text(range, source.start), Some(reason));
    }
    for remark in list.remarks {
        draft.remark(source.place_of_line(remark.line.unwrap_or(1)), remark);
    }
    for row in list.rows {
        let at = source.place_of_line(row.line);
        let node = Target::Node(draft.add_host(Host {
            at,
            name: row.name,
            aliases: row.aliases,
            addresses: row.addresses,
            roles: row.roles,
            groups: row.groups,
            pod_nets: row.pod_nets,
            is_listed: true,
        }));
        let labels = row
            .labels
            .into_iter()
            .map(|(key, value)| tree::entry(key, tree::text(value, at)));
        draft.set(node, "kubelet.labels", "labels", &tree::map(labels, at));
        draft.set(
            node,
            "kubelet.taints",
            "taints",
            &tree::texts(row.taints, at),
        );
    }
}
