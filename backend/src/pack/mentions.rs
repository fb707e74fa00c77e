//! Finds the images that manifests name.

use super::Job;
use crate::failure::{Failure, Outcome};
use serde_json::Value;
use shared::{
    artifact::Credential,
    cluster::Settings,
    components::{addons, containerd, kubelet},
    kind::Format,
    render,
    text::{self, Node},
};
use std::collections::BTreeSet;

type Images = BTreeSet<String>;

/// All but the charts'.
pub(super) fn of_description(job: &Job) -> Outcome<Images> {
    let mut images = Images::new();
    for host in job
        .cluster
        .hosts_and_pools()
        .filter(|host| host.get(&kubelet::ENABLE))
    {
        images.insert(host.get(&containerd::PAUSE_IMAGE));
        host.get(&kubelet::MANIFESTS)
            .values()
            .for_each(|pod| collect(pod, &mut images));
    }
    for file in render::component_files(job.cluster).filter(|file| file.path.ends_with(".yaml")) {
        images.extend(of_manifests(&file.contents, &file.path)?);
    }
    for (name, manifest) in job.cluster.get(&addons::MANIFESTS) {
        if let Some(file) = manifest.as_str().and_then(Credential::of_user) {
            images.extend(of_manifests(job.secret(&file)?.unwrap_or_default(), &name)?);
        }
    }
    Ok(images)
}

/// The parser's message is left out, since it may quote a secret.
pub(super) fn of_manifests(yaml: &str, source: &str) -> Outcome<Images> {
    let mut images = Images::new();
    // CRDs are the largest by far, and their `image` is a field's name.
    let is_crd = |text: &&str| {
        text.lines()
            .any(|line| line.trim_end() == "kind: CustomResourceDefinition")
    };
    for text in yaml
        .trim_start_matches('\u{feff}')
        .split("\n---")
        .filter(|text| !is_crd(text))
    {
        match text::parse_all(text) {
            Ok(documents) => documents
                .iter()
                .map(Node::to_json)
                .for_each(|it| collect(&it, &mut images)),
            // Kubernetes takes a key twice, and charts do write one twice.
            Err(problem) if problem.code == shared::diagnostic::Code::DuplicateKey => {
                in_lines(text, &mut images)
            }
            Err(_) => {
                return Err(Failure::Refused(format!(
                    "the objects of {source} are not YAML, so their images are unknown."
                )));
            }
        }
    }
    Ok(images)
}

fn collect(value: &Value, images: &mut Images) {
    match value {
        Value::Object(entries) => {
            images.extend(
                entries
                    .get("image")
                    .and_then(Value::as_str)
                    .and_then(|it| Format::Image.read(it).ok()),
            );
            entries.values().for_each(|inner| collect(inner, images));
        }
        Value::Array(items) => items.iter().for_each(|item| collect(item, images)),
        Value::String(text) => in_lines(text, images),
        _ => {}
    }
}

/// Operators start pods whose image is in a flag, or in a manifest within a ConfigMap. Only a name with a version counts there.
fn in_lines(text: &str, images: &mut Images) {
    for line in text.lines() {
        let named = line
            .split_once("image: ")
            .or_else(|| line.split_once("image="));
        let image = named.map(|(_, rest)| rest.trim().trim_matches(['"', '\'']));
        images.extend(
            image
                .filter(|it| it.contains(':'))
                .and_then(|it| Format::Image.read(it).ok()),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::of_manifests;

    #[test]
    fn images_are_found_in_pods_flags_and_embedded_manifests() {
        let yaml = r#"---
kind: Pod
spec: {containers: [{image: nginx, args: ["--solver-image=quay.io/a/solver:v1", "--image=IfNotPresent"]}]}
--- # Source: a
kind: ConfigMap
data:
  pod.yaml: |
    containers:
      - image: "busybox:1.37.0"
  help: "image: the one that you want"
---
kind: CustomResourceDefinition
spec: {default: {image: "unused:1"}}
---
kind: Deployment
kind: Deployment
containers:
  - image: twice:1
"#;
        for text in [
            yaml.to_owned(),
            format!("\u{feff}{}", yaml.replace('\n', "\r\n")),
        ] {
            let images = Vec::from_iter(of_manifests(&text, "a").unwrap());
            assert_eq!(
                images,
                ["busybox:1.37.0", "nginx", "quay.io/a/solver:v1", "twice:1"]
            );
        }
    }
}
