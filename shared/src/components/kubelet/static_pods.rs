//! Static pods run without the API, so the kubelet drops one that refers to an object of it.

use super::options::MANIFESTS;
use crate::components::{addons, prelude::*};

const CONTAINERS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];
const VOLUMES_OF_THE_API: [&str; 7] = [
    "azureFile",
    "configMap",
    "csi",
    "ephemeral",
    "glusterfs",
    "persistentVolumeClaim",
    "secret",
];

const NEEDLESS_TO_START: [&str; 4] = [
    "serviceAccountName",
    "serviceAccount",
    "imagePullSecrets",
    "csi",
];

pub fn check(host: Host, report: &mut Report) {
    for (name, manifest) in host.get(&MANIFESTS) {
        let path = host.entry_path(&MANIFESTS, &name);
        let is_pod = |pod: &Value| {
            pod["kind"] == "Pod" && items(&pod["spec"]["containers"]).next().is_some()
        };
        let is_file = manifest.is_string();
        let problem = match addons::objects(manifest).as_slice() {
            [] if !is_file => None,
            [pod] if is_pod(pod) => {
                vet::manifest(pod, &path, report);
                reference(&pod["spec"]).map(|field| {
                    let message = format!("a static pod cannot use `{field}`, which refers to an object of the API");
                    let is_dropped = release::drops_static_pods_with_references(&host.get(&general::KUBERNETES_VERSION));
                    let report = if is_dropped || !NEEDLESS_TO_START.contains(&field) { Diagnostic::error } else { Diagnostic::warning };
                    report(Code::InvalidManifest, message)
                        .help("Use a `hostPath` volume or a plain value, or run it as a DaemonSet in `addons.manifests`.")
                })
            }
            _ => Some(
                Diagnostic::error(
                    Code::InvalidManifest,
                    "a static pod is one object of `kind: Pod`, with containers",
                )
                .help("Put other kinds of object in `addons.manifests`."),
            ),
        };
        if let Some(problem) = problem {
            report.add(problem.at(path));
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn first_of(object: &Value, fields: &[&'static str]) -> Option<&'static str> {
    let is_set = |field: &&str| {
        let value = &object[*field];
        value.is_object() || !value::is_empty(value) && *value != ""
    };
    fields.iter().copied().find(is_set)
}

/// The first field that names an object of the API.
fn reference(spec: &Value) -> Option<&'static str> {
    let of_container = |container: &Value| {
        let of_variable = |variable: &Value| {
            first_of(&variable["valueFrom"], &["secretKeyRef", "configMapKeyRef"])
        };
        let of_source = |source| first_of(source, &["secretRef", "configMapRef"]);
        (items(&container["env"]).find_map(of_variable))
            .or_else(|| items(&container["envFrom"]).find_map(of_source))
    };
    let of_volume = |volume: &Value| {
        let projected = [
            "secret",
            "configMap",
            "serviceAccountToken",
            "clusterTrustBundle",
            "podCertificate",
        ];
        let mut sources = volume
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        first_of(volume, &VOLUMES_OF_THE_API)
            .or_else(|| sources.find_map(|source| first_of(source, &["secretRef"])))
            .or_else(|| {
                items(&volume["projected"]["sources"])
                    .find_map(|source| first_of(source, &projected))
            })
    };
    let mut containers = CONTAINERS.into_iter().flat_map(|field| items(&spec[field]));
    first_of(
        spec,
        &[
            "serviceAccountName",
            "serviceAccount",
            "imagePullSecrets",
            "resourceClaims",
        ],
    )
    .or_else(|| containers.find_map(of_container))
    .or_else(|| items(&spec["volumes"]).find_map(of_volume))
}
