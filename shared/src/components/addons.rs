//! Keeps RBAC, add-ons, the user's manifests and nodes' labels and taints in step with the bundle.

use super::{apiserver, kubelet, prelude::*};
use crate::{artifact::Client, kind::Typed};

pub static COMPONENT: Component = Component {
    service: NAME,
    title: "Add-ons",
    options: OPTIONS,
    phase: Phase::Controllers,
    runs_on,
    certificates: |_| vec![identity()],
    check_cluster,
    build,
    common: user_manifests,
    tables: |cluster| {
        vec![CommonFile::new(
            NODES_TABLE,
            Body::Table(node_rows(cluster)),
        )]
    },
    ..Component::EMPTY
};

const NAME: &str = "kube-addon-manager";
const NODES_TABLE: &str = "common/nodes.tsv";

options! {
    /// Whether this host applies the bundle's manifests, labels and taints.
    ENABLE: bool = ("addons.enable", Kind::Bool).inherits(&apiserver::ENABLE);
    /// Your own Kubernetes objects, by a name for each object or list of them. They are applied
    /// once the API answers, and deleted when they leave the description. Objects that hold a secret go
    /// into a file, which is named here as `secrets/user/NAME`.
    MANIFESTS: BTreeMap<String, Value> = ("addons.manifests", Kind::Map(Format::Name, &Kind::Manifest)).cluster_wide().sensitive();
    /// Where it reaches the API.
    SERVER: Url = ("addons.kubeconfig.server", Kind::API_ENDPOINT)
        .of_host("this host's own API server", |host| {
            let url = if host.get(&apiserver::ENABLE) { apiserver::url(host) } else { host.api_endpoint() };
            url.to_string().into()
        })
        .sensitive().also_used(apiserver::runs_on);
    /// The CA certificates by which it knows the API.
    CA_FILE: Credential = ("addons.kubeconfig.caFile", Kind::CREDENTIAL).inherits(&general::CA_FILE).sensitive().also_used(apiserver::runs_on);
    /// A certificate in the group `system:masters`: it creates the very first RBAC objects.
    CERT_FILE: Credential = ("addons.kubeconfig.certFile", Kind::CREDENTIAL).issued("addon-manager.crt").sensitive().also_used(apiserver::runs_on);
    /// That certificate's key.
    KEY_FILE: Credential = ("addons.kubeconfig.keyFile", Kind::CREDENTIAL).issued("addon-manager.key").sensitive().also_used(apiserver::runs_on);
}

pub(super) static CLIENT: Client = Client {
    name: "addon-manager",
    server: &SERVER,
    ca_file: &CA_FILE,
    cert_file: &CERT_FILE,
    key_file: &KEY_FILE,
};

pub fn runs_on(host: Host) -> bool {
    host.get(&ENABLE)
}

/// The objects of one entry of a `manifests` option, which `false` switches off. A file's are not known.
pub fn objects(manifest: Value) -> Vec<Value> {
    if manifest == false || manifest.is_string() {
        Vec::new()
    } else {
        Vec::read(manifest).unwrap_or_default()
    }
}

fn check_cluster(cluster: &Cluster, report: &mut Report) {
    for (name, manifest) in cluster.get(&MANIFESTS) {
        for object in objects(manifest) {
            vet::manifest(&object, &cluster.entry_path(&MANIFESTS, &name), report);
        }
    }
    if let Some(first) = cluster.apiservers().first()
        && !cluster.hosts().any(|host| host.get(&ENABLE))
    {
        report.warning(
            Code::MissingComponent,
            first.path(&ENABLE),
            "no host applies the RBAC rules that flannel, DNS, logs and exec need",
            "Apply `manifests/` yourself, or leave this unset.",
        );
    }
}

pub(super) fn identity() -> Request {
    Request::client(CLIENT.name, "kubeloom:addon-manager").in_group("system:masters")
}

pub(super) fn kubeconfig_for_root(host: Host, out: &mut Artifacts) -> Value {
    let reader = if host.get(&ENABLE) {
        User::Kubernetes
    } else {
        User::Root
    };
    let files =
        [&CA_FILE, &CERT_FILE, &KEY_FILE].map(|file| out.credential(host.get(file), reader));
    CLIENT.kubeconfig(out, files)
}

fn build(host: Host, out: &mut Artifacts) {
    let (folder, table) = (
        format!("{CONFIG_DIR}/addons"),
        format!("{CONFIG_DIR}/nodes.tsv"),
    );
    for file in super::ALL
        .iter()
        .flat_map(|component| (component.common)(host.cluster))
    {
        if let Some(name) = file.path.strip_prefix("manifests/") {
            out.common_file(format!("{folder}/{name}"), &file.path);
        }
    }
    out.common_file(&table, NODES_TABLE);
    let (helper, kubectl) = (out.helper("apply-addons"), out.kubectl());
    let mut service = Service::new(
        out,
        NAME,
        "Apply Kubernetes add-ons, labels and taints",
        "exec",
        User::Kubernetes,
    );
    service
        .relate("After", "kube-apiserver.service")
        .writes_to(host.get(&general::DATA_DIR), 0o750);
    let kubeconfig = service.kubeconfig(&CLIENT);
    service.out.facts.admin_kubeconfig = Some(kubeconfig.clone());
    service.set("RuntimeDirectory", NAME);
    // The service does not wait for these, so that one which is late holds up no other add-on.
    let files = host.get(&MANIFESTS).into_values();
    let files = files.filter_map(|manifest| Credential::of_user(manifest.as_str()?));
    let mut words = vec![helper, kubectl, kubeconfig, folder, table];
    words.extend(files.map(|file| service.out.credential(file, User::Kubernetes)));
    service.run_words(words);
}

fn user_manifests(cluster: &Cluster) -> Vec<CommonFile> {
    let mut files = Vec::new();
    for (name, manifest) in cluster.get(&MANIFESTS) {
        let mut objects = objects(manifest);
        for object in &mut objects {
            let (key, kubeloom) = rbac::MANAGED_BY;
            value::merge(
                object,
                &json!({"metadata": {"labels": {key: kubeloom}}}),
                usize::MAX,
            );
        }
        if !objects.is_empty() {
            files.push(CommonFile::new(
                format!("manifests/user-{name}.yaml"),
                Body::Objects(objects),
            ));
        }
    }
    files
}

/// A node's labels and its taints, as `apply-addons` takes them and notes them on the Node.
pub(super) fn labels_and_taints(host: Host) -> [String; 2] {
    let labels = kubelet::labels(host).into_iter();
    [
        value::joined(labels.map(|(key, value)| format!("{key}={value}")), ","),
        value::joined(kubelet::taints(host), ","),
    ]
}

/// Plain workers have no row, so that adding one changes nothing on the control planes.
fn node_rows(cluster: &Cluster) -> Vec<Vec<String>> {
    let row = |host: Host| {
        let (pool, [labels, taints]) = (host.node.pool.as_ref(), labels_and_taints(host));
        let name = pool.map_or_else(|| host.node_name(), |pool| format!("pool:{pool}"));
        vec![
            name,
            labels,
            taints,
            value::joined(&host.node.pod_nets, ","),
        ]
    };
    let mut rows: Vec<Vec<String>> = cluster
        .hosts_and_pools()
        .filter(|host| host.get(&kubelet::ENABLE))
        .map(row)
        .collect();
    rows.retain(|row| row[1..].iter().any(|field| !field.is_empty()));
    rows.sort();
    rows.dedup();
    rows
}
