//! Properties of the whole option table.
#![cfg(test)]

use kubeloom_generator::{Sampler, Versions, generate, is_accepted, with_option};
use lifecycle::{
    bundle,
    lock::Lock,
    pki,
    pki::Secrets,
    plan::{
        Running, {self},
    },
};
use serde_json::{Value, json};
use shared::{
    analyse,
    catalogue::{Kind, Table, View, below},
    cluster::{Cluster, Settings},
    components,
    components::{etcd, general::KUBERNETES_VERSION, table},
    release::{DEFAULT_ETCD, DEFAULT_KUBERNETES, RELEASES},
};
use std::collections::{BTreeMap, BTreeSet};

const DEFAULTS: Versions = Versions {
    kubernetes: DEFAULT_KUBERNETES,
    etcd: DEFAULT_ETCD,
};

/// Options that steer the checks, and not the files.
const NO_OUTPUT: [&str; 2] = ["checks.ignore", "checks.force"];

/// Clusters that between them run every component, with every feature on that has options of its own.
fn bases() -> [Value; 3] {
    let node = |name, number, roles| json!({"name": name, "address": format!("192.168.1.{number}"), "roles": roles});
    let nodes = [node("a", 10, "control-plane"), node("b", 11, "worker")];
    [
        json!({"nodes": nodes}),
        json!({
            "nodes": [node("a", 10, "control-plane"), node("b", 11, "control-plane"), node("c", 12, "control-plane,worker")],
            "apiserver": {"audit": {"enable": true}, "authorizationMode": "Node,RBAC,ABAC,Webhook", "webhookConfig": "/a",
                "oidc": {"issuerUrl": "https://a.example.net", "clientId": "a"}},
            "keepalived": {"virtualAddress": "192.168.1.99"},
            "etcd": {"snapshots": {"enable": true}},
            "httpProxy": {"http": "http://proxy.example.net:3128"},
            "dns": {"mode": "host"},
            "flannel": {"backend": "wireguard"},
            "addons": {"storage": {"enable": true}, "gateway": {"enable": true},
                "loadBalancer": {"enable": true, "addresses": "192.168.1.240-250"}},
        }),
        json!({
            "nodes": [{"name": "a", "address": "192.168.1.10, fd00:1::10", "roles": "control-plane,worker"}],
            "clusterCidr": "10.244.0.0/16, fd00:10:244::/56",
            "podNetwork": "external",
            "haproxy": {"enable": true},
        }),
    ]
}

/// All that a description gives, but for the copies of the description itself.
/// Issuing is slow, so but for `pki.*` the requests stand for the certificates.
fn output(description: &Value, key: &str) -> Option<Vec<String>> {
    let analysis = analyse(&description.to_string());
    let cluster = analysis.accepted()?;
    let mut files: Vec<_> = bundle::files(cluster).collect();
    if key.starts_with("pki.") {
        let entropy = pki::Entropy {
            now: 1_800_000_000,
            seed: [7; 32],
        };
        files.extend(
            bundle::keys_and_lock(cluster, &Default::default(), &Default::default(), entropy)
                .unwrap()
                .files,
        );
    }
    files.retain(|file| ![bundle::DESCRIPTION, bundle::LOCK].contains(&file.path.as_str()));
    let requests = cluster
        .hosts()
        .map(|host| format!("{:?}", components::artifacts(host).requests));
    Some(
        files
            .into_iter()
            .map(|file| file.path + &file.contents)
            .chain(requests)
            .collect(),
    )
}

#[test]
fn changing_any_option_changes_the_output() {
    let bases = bases();
    assert!(bases.iter().all(is_accepted));
    let mut sampler = Sampler::new(1, DEFAULTS);
    let options: Vec<_> = table::all().collect();
    let mut changes_it = |spec: &shared::cluster::Spec| {
        bases.iter().cycle().take(120).any(|base| {
            with_option(base, "", spec, &options, &mut sampler).is_some_and(|changed| {
                // Where its neighbours had to come too, they stay, unless they cannot do without it.
                let mut without = changed.clone();
                shared::value::set(&mut without, spec.key, Value::Null);
                let before = output(&without, spec.key).or_else(|| output(base, spec.key));
                output(&changed, spec.key) != before
            })
        })
    };
    let idle = table::all().filter(|spec| !NO_OUTPUT.contains(&spec.key) && !changes_it(spec));
    assert_eq!(idle.map(|spec| spec.key).collect::<Vec<_>>(), [""; 0]);
}

/// By host and path there, what the installer would put in place, with the keys that follow `secrets`.
fn installed(cluster: &Cluster, secrets: &Secrets) -> BTreeMap<(String, String), String> {
    let keys = secrets
        .iter()
        .map(|(path, text)| (format!("secrets/{path}"), text.clone()));
    let files: BTreeMap<String, String> = bundle::files(cluster)
        .map(|file| (file.path, file.contents))
        .chain(keys)
        .collect();
    let mut all = BTreeMap::new();
    for name in cluster.nodes.iter().map(|node| &node.name) {
        let mut add = |path: &str, text: &str| {
            all.entry((name.clone(), path.to_owned()))
                .or_insert_with(String::new)
                .push_str(text)
        };
        add(
            "/etc/kubeloom/firewall.nft",
            &files[&format!("nodes/{name}/firewall.nft")],
        );
        for row in files[&format!("nodes/{name}/install.tsv")].lines() {
            match row.split('\t').collect::<Vec<_>>()[..] {
                ["file", path, mode, owner, source, ..] => {
                    add(path, &format!("{mode} {owner} {:?}", files.get(source)))
                }
                ["binary", path, version, ..] => add(path, version),
                ["hosts", ..] => add("/etc/hosts", row),
                _ => {}
            }
        }
    }
    all
}

#[test]
fn for_every_option_the_plan_names_exactly_the_files_that_differ() {
    let entropy = |seed| pki::Entropy {
        now: 1_800_000_000,
        seed: [seed; 32],
    };
    let starts = bases().map(|base| {
        let cluster = analyse(&base.to_string()).cluster.unwrap();
        let secrets = pki::issue(&cluster, &Secrets::new(), None, entropy(1)).unwrap();
        let mut issued =
            bundle::keys_and_lock(&cluster, &secrets, &Default::default(), entropy(1)).unwrap();
        let lock = Lock::read(&issued.files.pop().unwrap().contents).unwrap();
        (base, installed(&cluster, &secrets), cluster, secrets, lock)
    });
    let (mut sampler, options) = (Sampler::new(2, DEFAULTS), Vec::from_iter(table::all()));
    let mut with_changes = 0;
    for spec in &options {
        let changes = starts.iter().cycle().take(30).filter_map(|start| {
            Some((
                start,
                with_option(&start.0, "", spec, &options, &mut sampler)?,
            ))
        });
        // Each start in turn, until the option shows on a host.
        for ((_, before, old, secrets, lock), changed) in changes.take(3) {
            let new = analyse(&changed.to_string()).cluster.unwrap();
            let issued = pki::issue(&new, secrets, Some(&lock.authorities), entropy(2)).unwrap();
            let after = installed(&new, &issued);
            let differ: BTreeSet<_> = before
                .keys()
                .chain(after.keys())
                .filter(|key| before.get(key) != after.get(key))
                .cloned()
                .collect();
            let mut running = Running::new(old, Some(lock), Box::new(|_| None));
            let named =
                plan::changes(&mut running, &new, &pki::replaced(secrets, &issued)).into_iter();
            let named = named.flat_map(|node| {
                node.files
                    .into_iter()
                    .map(move |path| (node.name.clone(), path))
            });
            assert_eq!(BTreeSet::from_iter(named), differ, "{}", spec.key);
            if !differ.is_empty() {
                with_changes += 1;
                break;
            }
        }
    }
    assert!(with_changes * 10 > options.len() * 8, "{with_changes}");
}

fn assert_current(view: View, name: &str) {
    let place = format!("{name} of {} {}", view.table.name, view.release(view.minor));
    assert!(view.get(name).is_some(), "there is no {place}");
    assert!(!view.is_deprecated(name), "{place} is deprecated");
}

fn assert_current_fields(view: View, field: &str, config: &Value) {
    for (key, value) in config.as_object().into_iter().flatten() {
        let name = below(field, key);
        assert_current(view, &name);
        if view.get(&name).unwrap().kind() == Kind::Object {
            assert_current_fields(view, &name, value);
        }
    }
}

#[test]
fn kubeloom_writes_no_deprecated_or_unknown_flag_or_field_for_any_release() {
    let mut checked = 0;
    for (release, etcd) in RELEASES
        .iter()
        .zip(["3.5.16", "3.6.18", "3.7.5"].iter().cycle())
    {
        let version = format!("1.{}.{}", release.minor, release.newest_patch);
        let versions = Versions {
            kubernetes: &version,
            etcd,
        };
        let generated = (0..4).map(|seed| generate(seed + u64::from(release.minor) * 4, versions));
        for mut description in bases().into_iter().chain(generated) {
            description["kubernetesVersion"] = version.as_str().into();
            description["etcd"]["version"] = (*etcd).into();
            let cluster = analyse(&description.to_string()).cluster.unwrap();
            for host in cluster.hosts() {
                let artifacts = components::artifacts(host);
                let view = |name: &str| {
                    let version = if name == "etcd" {
                        &etcd::VERSION
                    } else {
                        &KUBERNETES_VERSION
                    };
                    Some(Table::named(name)?.at(&host.get(version)))
                };
                for (service, flags) in &artifacts.managed_flags {
                    for (view, (name, _)) in view(service).into_iter().cycle().zip(&flags.0) {
                        assert_current(view, name);
                        checked += 1;
                    }
                }
                for (service, config) in &artifacts.managed_config {
                    if let Some(view) = view(&format!("{service}-config")) {
                        assert_current_fields(view, "", config);
                    }
                }
            }
        }
    }
    assert!(checked > 1000);
}

#[test]
fn the_pinned_description_gives_the_same_bundle() {
    for seed in 0..12 {
        let analysis = analyse(&generate(seed, DEFAULTS).to_string());
        let first: Vec<_> = bundle::files(analysis.accepted().unwrap()).collect();
        let pinned = &first
            .iter()
            .find(|file| file.path == bundle::DESCRIPTION)
            .unwrap()
            .contents;
        let again = analyse(pinned);
        assert!(
            bundle::files(again.accepted().expect(pinned)).eq(first.clone()),
            "{pinned}"
        );
    }
}
