//! Feature gates whose code waits for an API, which the host's apiserver must then serve.

use super::{Subject, apis, demands::Given};
use crate::{
    components::{
        apiserver::NAME as APISERVER, controller_manager::NAME as CONTROLLERS,
        scheduler::NAME as SCHEDULER,
    },
    diagnostic::{Code, Diagnostic},
    path::Path,
    release::{OLDEST, RELEASES},
    report::Report,
};

struct Wait {
    gate: &'static str,
    group: &'static str,
    /// One for each release, oldest first. Empty where nothing waits.
    versions: [&'static str; RELEASES.len()],
    /// Each program that waits, with a term of the rules that must hold as well.
    programs: &'static [(&'static str, Option<&'static str>)],
    /// Whether the whole program waits, or only the gate's own feature.
    stalls: bool,
}

#[rustfmt::skip]
const WAITS: [Wait; 16] = [
    Wait { gate: "MultiCIDRServiceAllocator", group: "networking.k8s.io", stalls: true,
        versions: ["v1beta1", "v1beta1", "", "", "", "", ""],
        programs: &[(APISERVER, None)] },
    Wait { gate: "MutatingAdmissionPolicy", group: "admissionregistration.k8s.io", stalls: true,
        versions: ["", "v1alpha1", "v1alpha1", "v1beta1", "v1beta1", "", ""],
        programs: &[(APISERVER, None)] },
    Wait { gate: "DynamicResourceAllocation", group: "resource.k8s.io", stalls: true,
        versions: ["v1alpha3", "v1beta1", "v1beta1", "v1", "v1", "v1", "v1"],
        programs: &[(APISERVER, None), (SCHEDULER, None)] },
    Wait { gate: "DRADeviceTaints", group: "resource.k8s.io", stalls: true,
        versions: ["", "", "v1alpha3", "v1alpha3", "", "", ""],
        programs: &[(SCHEDULER, Some("gate:DynamicResourceAllocation"))] },
    Wait { gate: "DRADeviceTaintRules", group: "resource.k8s.io", stalls: true,
        versions: ["", "", "", "", "v1alpha3", "v1beta2", "v1"],
        programs: &[(SCHEDULER, None)] },
    Wait { gate: "StorageVersionAPI", group: "internal.apiserver.k8s.io", stalls: true,
        versions: ["v1alpha1"; 7],
        programs: &[(APISERVER, Some("gate:APIServerIdentity"))] },
    Wait { gate: "CoordinatedLeaderElection", group: "coordination.k8s.io", stalls: true,
        versions: ["v1alpha1", "v1alpha2", "v1beta1", "v1beta1", "v1beta1", "v1beta1", "v1beta1"],
        programs: &[(APISERVER, None), (CONTROLLERS, Some("leader-elect")), (SCHEDULER, Some("leader-elect"))] },
    Wait { gate: "PodCertificateRequest", group: "certificates.k8s.io", stalls: true,
        versions: ["", "", "", "v1alpha1", "v1beta1", "v1beta1", "v1"],
        programs: &[(APISERVER, None)] },
    Wait { gate: "ClusterTrustBundle", group: "certificates.k8s.io", stalls: true,
        versions: ["", "v1alpha1", "", "", "", "", ""],
        programs: &[(CONTROLLERS, None)] },
    Wait { gate: "GenericWorkload", group: "scheduling.k8s.io", stalls: true,
        versions: ["", "", "", "", "v1alpha1", "", ""],
        programs: &[(SCHEDULER, Some("gate:GangScheduling"))] },
    Wait { gate: "GenericWorkload", group: "scheduling.k8s.io", stalls: true,
        versions: ["", "", "", "", "", "v1alpha2", ""],
        programs: &[(APISERVER, None)] },
    Wait { gate: "GenericWorkload", group: "scheduling.k8s.io", stalls: true,
        versions: ["", "", "", "", "", "v1alpha2", "v1beta1"],
        programs: &[(CONTROLLERS, Some("gate:WorkloadWithJob")), (SCHEDULER, None)] },
    Wait { gate: "CompositePodGroup", group: "scheduling.k8s.io", stalls: true,
        versions: ["", "", "", "", "", "", "v1alpha3"],
        programs: &[(SCHEDULER, None)] },
    Wait { gate: "VolumeAttributesClass", group: "storage.k8s.io", stalls: false,
        versions: ["v1beta1", "v1beta1", "v1beta1", "", "", "", ""],
        programs: &[(APISERVER, None)] },
    Wait { gate: "StorageVersionMigrator", group: "storagemigration.k8s.io", stalls: false,
        versions: ["v1alpha1", "v1alpha1", "v1alpha1", "v1alpha1", "v1beta1", "v1beta1", "v1"],
        programs: &[(CONTROLLERS, None)] },
    Wait { gate: "DRAResourcePoolStatus", group: "resource.k8s.io", stalls: false,
        versions: ["", "", "", "", "", "v1alpha3", "v1alpha3"],
        programs: &[(CONTROLLERS, None)] },
];

/// An API that the apiserver does not serve.
pub struct Missing {
    wait: &'static Wait,
    api: String,
    /// If not, `runtimeConfig` leaves it off.
    lacks_gate: bool,
    /// What turns it off, for a gate that is on by default.
    place: Option<Path>,
}

/// Called for each program of a host in turn. The apiserver comes first, and fills `missing`.
pub fn check(subject: &Subject, given: &Given, missing: &mut Vec<Missing>, report: &mut Report) {
    // Where no cluster could work, what else waits is only an echo.
    if subject.name() == APISERVER && apis::lacking_essential(subject, given).is_none() {
        let lacks = |wait| missing_from(given, wait);
        missing.extend(WAITS.iter().filter_map(lacks));
    }
    for missing in missing {
        let Missing { wait, api, .. } = &*missing;
        let gate = wait.gate;
        let is_waiting = |&(program, term): &(&str, Option<&str>)| {
            program == subject.name() && term.is_none_or(|term| given.holds(term))
        };
        if given.gates.state(gate) == Some(true)
            && wait.programs.iter().any(is_waiting)
            && let Some(path) = given.gates.place(gate).or_else(|| missing.place.clone())
        {
            let message = format!("`{gate}` waits for the API `{api}`, which is off");
            let help = if missing.lacks_gate {
                let program = subject.name();
                format!("Turn `{gate}` on for the apiserver too, or off for {program}.")
            } else {
                format!("Add `{api}=true` to `apiserver.runtimeConfig`.")
            };
            let problem = if wait.stalls {
                Diagnostic::error(Code::RuntimeConfig, message)
            } else {
                Diagnostic::warning(Code::RuntimeConfig, message)
            };
            report.add(problem.at(path).help(help));
        }
    }
}

fn missing_from(apiserver: &Given, wait: &'static Wait) -> Option<Missing> {
    let index = usize::from(apiserver.view.minor.checked_sub(OLDEST.minor)?);
    let version = wait.versions.get(index).filter(|it| !it.is_empty())?;
    let api = format!("{}/{version}", wait.group);
    let lacks_gate = apiserver.gates.state(wait.gate) == Some(false);
    let place = if lacks_gate {
        apiserver.gates.place(wait.gate)
    } else {
        apiserver.place("runtime-config")
    };
    (lacks_gate || !apis::is_enabled(apiserver, &api)).then_some(Missing {
        wait,
        api,
        lacks_gate,
        place,
    })
}
