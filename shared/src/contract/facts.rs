//! What the installer's own code needs to know of a host. It reads each as `FACT[name]`.

use crate::kind::Typed;
use serde::Serialize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub cluster: String,
    pub node: String,
    pub kubernetes_version: String,
    pub bin_dir: String,
    pub secrets_path: String,
    pub pod_network: String,
    pub api_endpoint: String,
    pub dns_mode: Option<String>,
    /// Of NetworkPolicies: kubeloom, others or nobody.
    pub policy_enforcer: Option<String>,
    pub local_api_endpoint: Option<String>,
    pub admin_kubeconfig: Option<String>,
    /// Its name in Kubernetes.
    pub node_name: Option<String>,
    /// That of a machine which joined by itself.
    pub pool: Option<String>,
    pub kubelet_dir: Option<String>,
    pub kubelet_kubeconfig: Option<String>,
    pub runtime_endpoint: Option<String>,
    pub cni_bin_dir: Option<&'static str>,
    pub etcd_data_dir: Option<String>,
    /// This and the three files are for root's etcdctl.
    pub etcd_endpoint: Option<String>,
    pub etcd_ca: Option<String>,
    pub etcd_cert: Option<String>,
    pub etcd_key: Option<String>,
    pub http_proxy: Option<String>,
    pub https_proxy: Option<String>,
    pub no_proxy: Option<String>,
    pub proxy_login: Option<String>,
}

impl Facts {
    /// Every name, with its value where the host has one.
    pub fn entries(&self) -> Vec<(String, Option<String>)> {
        let Ok(serde_json::Value::Object(entries)) = serde_json::to_value(self) else {
            return Vec::new();
        };
        let entry = |(name, value)| (name, String::read(value));
        entries.into_iter().map(entry).collect()
    }
}
