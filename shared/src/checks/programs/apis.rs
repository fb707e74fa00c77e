//! `runtimeConfig`: API versions that exist, and none turned off that the cluster relies on.

use super::{
    Subject,
    demands::Given,
    names::{API, Name},
};
use crate::{
    catalogue::{
        Scalar, View, {self},
    },
    diagnostic::{Code, Diagnostic, quoted},
    report::Report,
};

const STAGES: [&str; 4] = ["api/all", "api/ga", "api/beta", "api/alpha"];

/// Without one of these, the apiserver never gets ready, or the controllers or the scheduler never start.
const ESSENTIAL: &str = "v1 apps/v1 authentication.k8s.io/v1 authorization.k8s.io/v1 coordination.k8s.io/v1 \
    discovery.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1 policy/v1 rbac.authorization.k8s.io/v1 scheduling.k8s.io/v1 \
    storage.k8s.io/v1 admissionregistration.k8s.io/v1 apiextensions.k8s.io/v1 apiregistration.k8s.io/v1 \
    networking.k8s.io/v1 node.k8s.io/v1";

pub fn check(subject: &Subject, given: &Given, report: &mut Report) {
    if let Some(setting) = given.settings.get("runtime-config")
        && let Some(path) = &setting.path
    {
        let view = catalogue::APIS.at(&subject.version);
        let entries = setting.keys.iter().zip(&setting.items);
        for (key, value) in entries.filter(|(key, _)| !subject.is_forced(key)).take(100) {
            if let Some(problem) = entry(view, key, value, path) {
                report.add(problem);
            }
        }
        if let Some(api) = lacking_essential(subject, given) {
            report.error(
                Code::RuntimeConfig,
                path.clone(),
                format!("this turns off `{api}`, without which no cluster works"),
                "Turn off only alpha and beta APIs.",
            );
        }
    }
}

pub fn lacking_essential(subject: &Subject, apiserver: &Given) -> Option<&'static str> {
    let mut essential = ESSENTIAL.split(' ').filter(|api| !subject.is_forced(api));
    essential.find(|api| !is_enabled(apiserver, api))
}

/// A key is a stage, an API version, or one resource of a version. The core group's name is empty.
fn version_of(key: &str) -> &str {
    let end = key
        .match_indices('/')
        .nth(1)
        .map_or(key.len(), |(at, _)| at);
    key[..end].trim_start_matches('/')
}

fn entry(view: View, key: &str, value: &str, path: &crate::path::Path) -> Option<Diagnostic> {
    let refusal = |message: String, help: &str| {
        Some(
            Diagnostic::error(Code::RuntimeConfig, message)
                .at(path.clone())
                .help(help),
        )
    };
    let is_stage = STAGES.contains(&key);
    if is_stage && !["true", "false"].contains(&value)
        || !value.is_empty() && !Scalar::Bool.takes(value)
    {
        return refusal(
            format!("{} is set to {}", quoted(key), quoted(value)),
            "Write `=true` or `=false` after it.",
        );
    }
    let text = version_of(key);
    let is_known = is_stage || ["api/v1", "api/legacy"].contains(&key) || view.get(text).is_some();
    (!is_known).then(|| {
        Name {
            sort: &API,
            view,
            text,
            path,
        }
        .absent()
        .0
    })
}

/// The most particular key decides. Only stable APIs are on by default.
pub fn is_enabled(apiserver: &Given, api: &str) -> bool {
    let stage = ["alpha", "beta"]
        .into_iter()
        .find(|stage| api.contains(stage))
        .unwrap_or("ga");
    let state = |wanted: &str| {
        let setting = apiserver.settings.get("runtime-config")?;
        let mut entries = setting.keys.iter().zip(&setting.items);
        let (_, value) = entries.rfind(|(key, _)| {
            key.trim_start_matches('/') == wanted || (wanted == "v1" && *key == "api/v1")
        })?;
        Some(Scalar::Bool.normal_form(value) != "false")
    };
    state(api)
        .or_else(|| state(&format!("api/{stage}")))
        .or_else(|| state("api/all"))
        .unwrap_or(stage == "ga")
}
