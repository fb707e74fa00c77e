//! Values with a language of their own: plugins, controllers, labels and taints. Also what is unwise.

use super::{
    Subject, apis,
    demands::{Given, Setting},
    names::{Name, OTHER, PLUGIN},
    reach,
};
use crate::{
    catalogue,
    components::kubelet,
    diagnostic::{Code, Diagnostic, quoted},
    kind::{Format, Taint},
    path::Path,
    report::Report,
};

/// The flags whose options take any word, and leave the judging to the catalogue.
pub const UNVETTED: [&str; 3] = [
    "enable-admission-plugins",
    "disable-admission-plugins",
    "runtime-config",
];

#[rustfmt::skip]
const INSECURE: [(&str, &str); 8] = [
    ("authentication.anonymous.enabled", "anyone who reaches the kubelet is let in without credentials"),
    ("authorization.mode=AlwaysAllow", "anyone whom the kubelet lets in can run commands in its pods"),
    ("readOnlyPort", "the read-only port shows every pod's specification to anyone who reaches it"),
    ("tls-min-version=VersionTLS10", "TLS 1.0 is broken"),
    ("tls-min-version=VersionTLS11", "TLS 1.1 is broken"),
    ("disable-admission-plugins=PodSecurity", "without PodSecurity, no namespace can keep out privileged pods"),
    ("use-service-account-credentials=false", "every controller would act as the controller manager itself, which RBAC allows too little"),
    ("unsafe-no-fsync", "without fsync, a power cut can destroy etcd's data"),
];

/// The short names that `--controllers` takes beside the catalogue's.
const CONTROLLER_ALIASES: &str = "attachdetach bootstrapsigner clusterrole-aggregation cronjob \
    csrapproving csrcleaner csrsigning daemonset deployment disruption endpoint endpointslice endpointslicemirroring \
    ephemeral-volume garbagecollector horizontalpodautoscaling job legacy-service-account-token-cleaner namespace \
    nodeipam nodelifecycle persistentvolume-binder persistentvolume-expander podgc pv-protection pvc-protection \
    replicaset replicationcontroller resource-claim-controller resourcequota root-ca-cert-publisher \
    serviceaccount serviceaccount-token statefulset storage-version-gc svm tokencleaner ttl ttl-after-finished *";

/// A short name goes with its controller, and these controllers are not in every release.
fn long_name(name: &str) -> &str {
    match name {
        "cloud-node-lifecycle" => "cloud-node-lifecycle-controller",
        "route" => "node-route-controller",
        "service" => "service-lb-controller",
        name => name,
    }
}

pub fn check(subject: &Subject, given: &Given, report: &mut Report) {
    for (term, message) in INSECURE {
        if let Some(path) = given.place(term).filter(|_| given.holds(term)) {
            report.warning(Code::Insecure, path, message, "Remove this.");
        }
    }
    for (&key, setting) in &given.settings {
        let Some(path) = &setting.path else { continue };
        match key {
            "enable-admission-plugins" | "disable-admission-plugins" => {
                plugins(subject, setting, path, report)
            }
            "controllers" => controllers(subject, setting, path, report),
            "node-labels" => labels(setting, path, report),
            "registerWithTaints" => taints(setting, path, report),
            _ => {
                if let Some(problem) = reach::problem(subject, key, setting) {
                    report.add(problem.at(path.clone()));
                }
            }
        }
    }
    if given.view.table.name == catalogue::APISERVER.name {
        apis::check(subject, given, report);
    }
}

fn plugins(subject: &Subject, setting: &Setting, path: &Path, report: &mut Report) {
    let view = catalogue::ADMISSION_PLUGINS.at(&subject.version);
    for (index, text) in setting.items.iter().enumerate() {
        if view.get(text).is_none() && !subject.is_forced(text) && !report.is_full() {
            let path = &path.index(index);
            report.add(
                match (Name {
                    sort: &PLUGIN,
                    view,
                    text,
                    path,
                })
                .absent()
                {
                    (problem, Some(meant)) if !path.to_string().contains("extraOpts") => {
                        problem.fix_with(meant)
                    }
                    (problem, _) => problem,
                },
            );
        }
    }
}

fn controllers(subject: &Subject, setting: &Setting, path: &Path, report: &mut Report) {
    let view = catalogue::CONTROLLERS.at(&subject.version);
    let names = setting
        .items
        .iter()
        .map(|item| item.strip_prefix('-').unwrap_or(item));
    let is_known = |name: &&str| {
        view.get(name).is_some() || CONTROLLER_ALIASES.split(' ').any(|alias| alias == *name)
    };
    if let Some(text) = names
        .filter(|name| !subject.is_forced(name))
        .map(long_name)
        .find(|name| !is_known(name))
    {
        report.add(
            Name {
                sort: &OTHER,
                view,
                text,
                path,
            }
            .absent()
            .0,
        );
    } else if !setting.items.iter().any(|item| item == "*") {
        report.warning(
            Code::MissingComponent,
            path.clone(),
            "without `*`, only the controllers named here run",
            "Begin the list with `*,`.",
        );
    }
}

fn labels(setting: &Setting, path: &Path, report: &mut Report) {
    for (key, value) in setting.keys.iter().zip(&setting.items) {
        let problem = match Format::LabelKey
            .read(key)
            .and_then(|_| Format::LabelValue.read(value))
        {
            Err(rejection) => {
                Diagnostic::error(rejection.code, rejection.message).help(rejection.help)
            }
            Ok(_) if kubelet::may_give_itself(key) => continue,
            Ok(_) => Diagnostic::error(
                Code::InvalidValue,
                format!(
                    "the kubelet exits when it is to give itself {}",
                    quoted(key)
                ),
            )
            .help("Put the label in `kubelet.labels`: it is then applied through the API."),
        };
        report.add(problem.at(path.clone()));
    }
}

fn taints(setting: &Setting, path: &Path, report: &mut Report) {
    for taint in &setting.items {
        if let Err(rejection) = taint.parse::<Taint>() {
            report.error(
                rejection.code,
                path.clone(),
                rejection.message,
                rejection.help,
            );
        }
    }
}
