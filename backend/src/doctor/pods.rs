//! One pod on each node to test from. It has the pause image, which every node has, and the probes enter its network from the host.

use crate::{api::Api, operator::Problem};
use ipnet::IpNet;
use serde_json::json;
use shared::{
    cluster::{Host, Settings},
    components::{HostExt, containerd, kubelet},
    diagnostic::Code,
    network,
    render::File,
};
use std::{
    collections::BTreeMap,
    net::IpAddr,
    thread,
    time::{Duration, Instant},
};

const NAME: &str = "kubeloom-doctor";
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Pod<'a> {
    pub host: Host<'a>,
    pub address: IpAddr,
    /// The host's own address among its pods, where kubeloom runs the network.
    pub gateway: Option<IpAddr>,
}

impl<'a> Api<'a> {
    pub fn start_pods(&self, hosts: &[Host<'a>], problems: &mut Vec<Problem>) -> Vec<Pod<'a>> {
        let labels = json!({"app": NAME});
        let container = json!({"name": "pause", "image": self.host.cluster.get(&containerd::PAUSE_IMAGE), "imagePullPolicy": "IfNotPresent"});
        let spec = json!({"containers": [container], "tolerations": [{"operator": "Exists"}], "automountServiceAccountToken": false, "terminationGracePeriodSeconds": 1});
        let set = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": NAME}, "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}}});
        // The host runs `on-exit` also if this command is killed.
        let files = [
            File::new("pods.json", set.to_string()),
            File::new("on-exit", self.removal()),
        ];
        self.fleet.send(&self.host.node.name, &files);
        let made = self.run(&[
            "apply",
            "--server-side",
            "--validate=false",
            "--filename=pods.json",
        ]);
        if !made.ok {
            problems.push(Problem::of_cluster(
                Code::HostUnhealthy,
                "the API takes no pod to test from",
                made.lines.join("\n"),
            ));
            return Vec::new();
        }
        let nodes = Vec::from_iter(
            hosts
                .iter()
                .copied()
                .filter(|host| host.get(&kubelet::ENABLE)),
        );
        let (addresses, subnets) = (
            self.await_pods(&nodes),
            BTreeMap::from_iter(
                self.table(&["nodes"], [".metadata.name", ".spec.podCIDR"])
                    .into_iter()
                    .flatten()
                    .map(<(_, _)>::from),
            ),
        );
        let pod = |host: Host<'a>| {
            let gateway = subnets
                .get(&host.node_name())
                .and_then(|net| network::nth(&net.parse::<IpNet>().ok()?, 1));
            let address = addresses.get(&host.node_name()).copied();
            if address.is_none() {
                let help = "See `journalctl -u kubelet -u containerd` there: the pause image, or the pod network, may be missing.";
                problems.push(Problem::on(
                    &host.node.name,
                    Code::PodNetwork,
                    "no pod gets an address on it",
                    help,
                ));
            }
            Some(Pod {
                host,
                address: address?,
                gateway,
            })
        };
        nodes.into_iter().filter_map(pod).collect()
    }

    /// By node. Those of an earlier run may still be ending.
    fn await_pods(&self, nodes: &[Host]) -> BTreeMap<String, IpAddr> {
        let (deadline, selector) = (Instant::now() + PATIENCE, format!("--selector=app={NAME}"));
        loop {
            let rows = self.table(
                &["pods", &selector],
                [
                    ".spec.nodeName",
                    ".status.podIP",
                    ".metadata.deletionTimestamp",
                ],
            );
            let living = rows
                .into_iter()
                .flatten()
                .filter(|[.., deleted]| deleted.is_empty());
            let found = BTreeMap::from_iter(
                living.filter_map(|[node, address, _]| Some((node, address.parse().ok()?))),
            );
            if Instant::now() > deadline
                || nodes
                    .iter()
                    .all(|host| found.contains_key(&host.node_name()))
            {
                return found;
            }
            thread::sleep(Duration::from_secs(1));
        }
    }

    fn removal(&self) -> String {
        self.command(&[
            "delete",
            "daemonset",
            NAME,
            "--ignore-not-found",
            "--wait=false",
        ])
    }

    pub fn remove_pods(&self) {
        let gone = self.command(&[
            "delete",
            "pods",
            &format!("--selector=app={NAME}"),
            "--timeout=15s",
        ]);
        self.fleet.run(
            &self.host.node.name,
            &format!("{}; rm on-exit; {gone}", self.removal()),
        );
    }

    pub fn failed_pulls(&self) -> Vec<Problem> {
        let waiting = |field| {
            format!(
                ".status['containerStatuses', 'initContainerStatuses'][*].state.waiting.{field}"
            )
        };
        let fields = [
            ".metadata.namespace",
            ".metadata.name",
            ".spec.nodeName",
            &waiting("reason"),
            &waiting("message"),
        ];
        let failed = |[namespace, name, node, reason, message]: [String; 5]| {
            let help = "Check the image's name, and `containerd.registryMirrors`, `containerd.registries` and `httpProxy`.";
            let host = self
                .host
                .cluster
                .hosts()
                .find(|host| host.node_name() == node);
            let problem = Problem::on(
                host.map_or(&node, |it| &it.node.name),
                Code::ImagePull,
                format!("the pod {namespace}/{name} gets no image: {message}"),
                help,
            );
            reason.contains("Image").then_some(problem)
        };
        self.table(&["pods", "--all-namespaces"], fields)
            .into_iter()
            .flatten()
            .filter_map(failed)
            .collect()
    }
}
