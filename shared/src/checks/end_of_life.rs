//! Releases that get no more fixes from upstream. `today` begins with the date, as `2027-01-31`.

use crate::{
    cluster::{Cluster, Host, Opt, Settings},
    components::{containerd, etcd, general::KUBERNETES_VERSION},
    diagnostic::Code,
    release::{Project, Version},
    report::Report,
};

pub fn check_cluster(cluster: &Cluster, today: &str, report: &mut Report) {
    check(
        Project::Kubernetes,
        &KUBERNETES_VERSION,
        cluster,
        today,
        report,
    );
    if !etcd::is_external(cluster) {
        check(Project::Etcd, &etcd::VERSION, cluster, today, report);
    }
}

pub fn check_host(host: Host, today: &str, report: &mut Report) {
    check(
        Project::Kubernetes,
        &KUBERNETES_VERSION,
        &host,
        today,
        report,
    );
    if host.get(&containerd::ENABLE) {
        check(
            Project::Containerd,
            &containerd::VERSION,
            &host,
            today,
            report,
        );
    }
}

fn check(
    project: Project,
    option: &Opt<Version>,
    settings: &impl Settings,
    today: &str,
    report: &mut Report,
) {
    let ended = |version: &Version| project.end_of_life(version).filter(|end| *end < today);
    let (version, default) = (settings.get(option), project.default_version());
    let Some(end) = ended(&version) else {
        return;
    };
    let message = format!(
        "{} {}.{} reached its end of life on {end}, and gets no more security fixes",
        project.name(),
        version.major,
        version.minor
    );
    let help = match ended(&default) {
        Some(_) => "Upgrade kubeloom: this one has no newer default.".to_owned(),
        None => format!(
            "Use {default} for a new cluster. `kubeloom plan` gives the steps for a running one."
        ),
    };
    report.warning(Code::EndOfLife, settings.path(option), message, help);
}
