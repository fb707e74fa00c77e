//! Tests what workloads need, and names the cause of what fails. A test is left out where its failure would only be an echo.

mod network;
mod pods;

use crate::{
    api::Api,
    failure::{At, Outcome},
    fleet::{
        Fleet, {self},
    },
    operator::{Operator, Problem},
    ports::{
        PROBE, {self},
    },
    status::{
        Status, {self},
    },
    target::Place,
};
use lifecycle::bundle::archive::Archive;
use shared::{
    cluster::{Cluster, Host, Settings},
    components::{ClusterExt, containerd, etcd, kubelet},
    description,
    diagnostic::Code,
    render::File,
};
use std::{fs, os::unix::fs::OpenOptionsExt, path::Path};

/// The kubelet evicts pods from 90 percent on, but disks of a few terabytes are still usable then.
const FULL_PERCENT: u8 = 95;

/// Units hold no secret and log none. Keys, kubeconfigs and pods' logs are left out.
const EVIDENCE: &str = "uname -a; cat /etc/os-release; ip -brief address; ip route; ip -6 route; df -h; systemctl list-units --all --no-pager 'kube*' 'etcd*' 'flannel*' 'containerd*' 'coredns*'; journalctl --no-pager --lines 1000 --unit 'kube*' --unit 'etcd*' --unit 'flannel*' --unit 'coredns*'";

pub fn doctor(place: &Place, report: Option<&Path>, operator: &dyn Operator) -> Outcome<Status> {
    let stored = place.open()?;
    let (described, mut fleet) = (status::described(&stored)?, Fleet::new(operator));
    let (mut status, cluster) = status::look(&stored, &described, &mut fleet)?;
    status
        .problems
        .retain(|problem| ![Code::Drift, Code::ClusterDns].contains(&problem.code));
    // A lost member makes requests fail all over the cluster.
    if status
        .problems
        .iter()
        .any(|it| it.code == Code::EtcdMemberLost)
    {
        status.problems.retain(|it| it.code != Code::HostUnhealthy);
    }
    for node in status.nodes.iter().filter(|node| node.version.is_empty()) {
        fleet.let_go(&node.name);
    }
    let hosts = Vec::from_iter(cluster.hosts());
    status.problems.extend(
        fleet
            .each(&hosts, |host| full_disks(&fleet, host))
            .into_values()
            .flatten(),
    );
    status
        .problems
        .extend(ports::closed(&fleet, &cluster, |_| true));

    let ready = Vec::from_iter(
        hosts
            .iter()
            .zip(&status.nodes)
            .filter(|(_, node)| node.ready)
            .map(|(host, _)| *host),
    );
    match Api::among(&fleet, &ready) {
        Some(api) => {
            let is_full = |host: &Host| {
                let mut problems = status.problems.iter();
                problems.any(|it| {
                    it.code == Code::DiskFull && it.node.as_ref() == Some(&host.node.name)
                })
            };
            let roomy = Vec::from_iter(ready.iter().copied().filter(|host| !is_full(host)));
            let pods = api.start_pods(&roomy, &mut status.problems);
            status
                .problems
                .extend(network::test(&fleet, &cluster, &pods));
            status.problems.extend(api.failed_pulls());
            api.remove_pods();
        }
        None if status.problems.is_empty() => {
            status.problems.push(Problem::of_cluster(
                Code::HostUnhealthy,
                "no control plane is ready, so no pod was tried",
                "Run `kubeloom apply`.",
            ));
        }
        None => {}
    }
    let status = status.settled();
    if let Some(path) = report {
        write_report(path, &fleet, &cluster, &status).at(path)?;
    }
    Ok(status)
}

fn full_disks(fleet: &Fleet, host: Host) -> Vec<Problem> {
    let folders =
        [&kubelet::ROOT_DIR, &containerd::ROOT, &etcd::DATA_DIR].map(|folder| host.get(folder));
    let arguments = ["disks", "/", "/var/log"]
        .into_iter()
        .chain(folders.iter().map(String::as_str));
    let full = |line: String| {
        let mut words = line.split_whitespace();
        let used = words
            .by_ref()
            .take(2)
            .filter_map(|percent| percent.parse::<u8>().ok())
            .max()?;
        let message = format!(
            "the file system at {} is {used}% full",
            words.collect::<Vec<_>>().join(" ")
        );
        let help = "Make room there. `crictl rmi --prune` drops unused images, and `journalctl --vacuum-size=200M` old logs.";
        (used >= FULL_PERCENT).then(|| Problem::on(&host.node.name, Code::DiskFull, message, help))
    };
    fleet
        .run(&host.node.name, &fleet::command(PROBE, arguments))
        .lines
        .into_iter()
        .filter_map(full)
        .collect()
}

fn write_report(
    path: &Path,
    fleet: &Fleet,
    cluster: &Cluster,
    status: &Status,
) -> std::io::Result<()> {
    let file = fs::File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)?;
    let mut zip = Archive::new(file, &format!("{}-report", cluster.name()));
    zip.add(&File::new(
        "doctor.json",
        serde_json::to_string_pretty(status)?,
    ))?;
    zip.add(&File::new("cluster.yaml", description::pinned(cluster)))?;
    let evidence = |host: Host| {
        fleet
            .run(&host.node.name, &format!("set +e; {EVIDENCE}"))
            .lines
            .join("\n")
    };
    for (name, text) in fleet.each(&Vec::from_iter(cluster.hosts()), evidence) {
        zip.add(&File::new(format!("hosts/{name}.txt"), text))?;
    }
    zip.finish().map(drop)
}
