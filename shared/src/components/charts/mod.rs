//! Helm charts: the user's own, and those of the add-ons. Each control plane can install them, and they take turns.

mod checks;
mod entry;
mod pull;

pub use pull::{Pull, pulls};

use super::{addons, http_proxy, prelude::*};
use crate::artifact::HELPER_DIR;
use entry::Entry;

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "Charts",
    options: OPTIONS,
    downloads: &["helm"],
    phase: Phase::Controllers,
    runs_on: |host| host.get(&addons::ENABLE) && uses_helm(host.cluster),
    check_cluster: checks::cluster,
    build,
    ..Component::EMPTY
};

const NAME: &str = "kube-charts";
const FOLDER: &str = "/etc/kubernetes/charts";

options! {
    /// Helm charts, by the name of each release. `chart` is `oci://…`, a name in `repository`, an archive's URL, or
    /// `charts/FILE.tgz` in the bundle. Secret values go into `valuesFile`. An add-on's name here changes its values.
    CHARTS: BTreeMap<String, Value> = ("addons.charts", Kind::Map(Format::Name, &entry::KIND)).cluster_wide().sensitive();
    /// The version of Helm. A cluster that has had a chart keeps Helm, which also removes them.
    HELM_VERSION: Version = ("addons.helmVersion", Kind::VERSION).default(release::DEFAULT_HELM).cluster_wide().pinned_if(uses_helm);
}

pub fn uses_helm(cluster: &Cluster) -> bool {
    cluster.is_set(&HELM_VERSION) || !all(cluster).is_empty()
}

fn of_addons(cluster: &Cluster) -> BTreeMap<String, Chart> {
    let components = super::ALL.iter();
    let charts = components.flat_map(|component| (component.charts)(cluster));
    charts.map(|chart| (chart.name.clone(), chart)).collect()
}

/// Sorted by name.
pub fn all(cluster: &Cluster) -> Vec<Chart> {
    let mut charts = of_addons(cluster);
    for (name, written) in cluster.get(&CHARTS) {
        if let Some(chart) = Entry(&written).chart(&name, charts.remove(&name)) {
            charts.insert(name, chart);
        }
    }
    charts.into_values().collect()
}

/// `system` is as Go names it.
pub fn helm(cluster: &Cluster, system: &str) -> Download {
    let version = cluster.get(&HELM_VERSION);
    let location = format!("get.helm.sh/helm-v{version}-{system}-{{arch}}.tar.gz");
    Download::new(&version, location)
        .checked_by_suffix(".sha256sum")
        .member(format!("{system}-{{arch}}/helm"))
}

fn build(host: Host, out: &mut Artifacts) {
    // Not in `binDir`, where the administrator may have a Helm of their own.
    let program = format!("{HELPER_DIR}/helm");
    let (helper, kubectl) = (out.helper("apply-charts"), out.kubectl());
    let description = "Install, upgrade and remove Helm charts";
    let mut service = Service::new(out, NAME, description, "exec", User::Kubernetes);
    service
        .relate("After", "kube-apiserver.service")
        .set("RuntimeDirectory", NAME)
        .fetches(&program, helm(host.cluster, "linux"));
    let kubeconfig = service.kubeconfig(&addons::CLIENT);
    http_proxy::for_helper(host, &mut service);

    let metadata = json!({"apiVersion": "v2", "name": "objects", "version": "1.0.0"});
    service.config_at(format!("{FOLDER}/objects/Chart.yaml"), Body::Yaml(metadata));
    let template = "{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}\n";
    service.config_at(
        format!("{FOLDER}/objects/templates/objects.yaml"),
        Body::Text(template.to_owned()),
    );
    let charts = all(host.cluster).into_iter();
    let rows = charts.flat_map(|chart| rows(host, chart, &mut service));
    let rows = Body::Table(rows.collect());
    service.config_at(format!("{FOLDER}/charts.tsv"), rows);
    let words = [
        &helper,
        &program,
        &kubectl,
        &kubeconfig,
        FOLDER,
        &host.node.name,
    ];
    service.run_words(words.map(str::to_owned).into());
}

/// The chart's own row, and one for each place to pull it from. `apply-charts` names the columns.
fn rows(host: Host, chart: Chart, service: &mut Service) -> Vec<Vec<String>> {
    let (name, origin) = (chart.name, chart.origin);
    service.config_at(
        format!("{FOLDER}/{name}.values.yaml"),
        Body::Yaml(chart.values),
    );
    let crds = chart.crds.map(|(file, download)| {
        let path = format!("{FOLDER}/{file}");
        service.fetches(&path, download);
        path
    });
    let own = [
        Some("chart".to_owned()),
        Some(name.clone()),
        Some(chart.namespace),
        origin.archive(),
        origin.packed(),
        chart.values_file.map(|file| service.reads(file)),
        crds,
        chart.after.map(str::to_owned),
    ];
    let pull = |pull: Pull| {
        let login = pull.login.clone().map(|file| service.reads(file));
        let flags = pull.flags(|file| service.reads(file.clone()));
        let start = [
            "pull".to_owned(),
            name.clone(),
            pull.reference,
            pull.version,
            pull.server,
            login.unwrap_or_default(),
        ];
        start.into_iter().chain(flags).collect()
    };
    let own = own.map(Option::unwrap_or_default).into();
    let others = pulls(host, &origin).into_iter().map(pull);
    [own].into_iter().chain(others).collect()
}
