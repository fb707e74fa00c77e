use crate::*;

#[test]
fn v1beta4_with_the_kubelets_document() {
    let imported = one(include_str!("../files/kubeadm.yaml"));
    assert_description(
        &imported,
        "
        name: quarry
        kubernetesVersion: 1.33.4
        clusterCidr: 10.50.0.0/16
        serviceCidr: 10.60.0.0/20
        apiserverAddress: https://k8s.example.net:7443
        apiserver:
          securePort: 7443
          extraSANs: [k8s.example.net]
          enableAdmissionPlugins: [NodeRestriction, AlwaysPullImages]
          nodePorts: {first: 20000, last: 22000}
          extraOpts: {event-ttl: 2h}
        kubelet: {maxPods: 60, swap: allow, extraConfig: {evictionHard: {memory.available: 200Mi}}}
        proxy: {enable: false}
        nodes: [{name: cp1, address: 192.168.5.1, roles: [control-plane, worker]}]",
    );
    assert_remarks(
        &imported,
        &[
            "file:19: `featureGates` was left out: these are kubeadm's own",
            "file:3: `bootstrapTokens` was left out",
        ],
    );
    assert_accepted(&imported);
}

#[test]
fn v1beta2_and_v1beta3_with_external_etcd_and_kube_proxys_document() {
    for version in ["v1beta2", "v1beta3"] {
        let imported = one(&format!(
            "\
apiVersion: kubeadm.k8s.io/{version}
kind: ClusterConfiguration
kubernetesVersion: stable-1.34
etcd:
  external: {{endpoints: ['https://10.0.0.9:2379'], caFile: /etc/etcd/ca.crt}}
controllerManager:
  extraArgs: {{bind-address: 0.0.0.0, node-cidr-mask-size: '25', feature-gates: 'A=true,B=false'}}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: ipvs
metricsBindAddress: 0.0.0.0:10249
hostnameOverride: ''
ipvs: {{strictARP: true, scheduler: ''}}
"
        ));
        assert_description(&imported, &format!("
            kubernetesVersion: {}
            nodeCidrMaskSize: 25
            etcd: {{servers: ['https://10.0.0.9:2379'], caFile: /etc/etcd/ca.crt}}
            controllerManager: {{bindAddress: 0.0.0.0, featureGates: {{A: true, B: false}}}}
            proxy: {{mode: ipvs, metricsAddress: 0.0.0.0, metricsPort: 10249, extraConfig: {{ipvs: {{strictARP: true}}}}}}",
            shared::release::with_newest_patch("1.34")));
        assert_remarks(&imported, &[]);
    }
}

#[test]
fn every_flag_that_an_option_writes_becomes_that_option() {
    use shared::{cluster::Becomes, components::table, kind::Kind};
    let mut tried = 0;
    for spec in table::below("apiserver.").filter(|spec| spec.kind == Kind::CREDENTIAL) {
        let Becomes::Flag(flag) = spec.becomes else {
            continue;
        };
        let imported = one(&format!(
            "apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\napiServer: {{extraArgs: {{{flag}: /srv/own.pem}}}}"
        ));
        let value = description(&imported).pointer(&format!("/{}", spec.key.replace('.', "/")));
        assert_eq!(value, Some(&"/srv/own.pem".into()), "{flag}");
        tried += 1;
    }
    assert!(tried > 10);
}

#[test]
fn the_config_map_of_a_running_cluster_is_read() {
    let text = "apiVersion: v1\nkind: ConfigMap\ndata:\n  ClusterConfiguration: |\n    apiVersion: kubeadm.k8s.io/v1beta3\n    kind: ClusterConfiguration\n    networking: {dnsDomain: k8s.test}\n";
    assert_description(&one(text), "dns: {domain: k8s.test}");
}

#[test]
fn placeholders_are_not_taken_for_facts() {
    let imported = one("\
apiVersion: kubeadm.k8s.io/v1beta3
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 1.2.3.4}
nodeRegistration: {name: '${HOSTNAME}'}
---
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
kubernetesVersion: stable
networking: {podSubnet: '{{ pods }}'}
");
    assert_description(&imported, "nodes: [{roles: [control-plane]}]");
    assert_remarks(&imported, &["file:3:", "file:4:", "file:8:", "file:9:"]);
}

#[test]
fn a_placeholder_spoils_no_other_name() {
    let imported = one("\
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 1.2.3.4}
nodeRegistration: {name: node}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
apiServer: {certSANs: ['${HOST}', k8s.test]}
");
    assert_description(
        &imported,
        "{apiserver: {extraSANs: [k8s.test]}, nodes: [{roles: [control-plane]}]}",
    );
    assert_remarks(
        &imported,
        &["file:3:", "file:8: `apiServer.certSANs` was left out"],
    );
}

#[test]
fn an_audit_log_does_not_take_over_a_folder_of_the_system() {
    let imported = one(
        "apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\napiServer: {extraArgs: {audit-log-path: /var/log/audit.log}}",
    );
    assert_description(&imported, "apiserver: {audit: {enable: true}}");
    assert_remarks(&imported, &["file:3:"]);
}

#[test]
fn an_audit_policy_is_carried_over_or_asked_for() {
    let kubeadm = (
        "kubeadm.yaml",
        "apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\napiServer: {extraArgs: {audit-policy-file: /etc/kubernetes/audit-policy.yaml, audit-log-path: /var/log/k8s/audit.log}}",
    );
    assert_remarks(
        &import(&[kubeadm]),
        &["kubeadm.yaml:3: `--audit-policy-file` was left out: kubeloom's own policy"],
    );
    let policy = (
        "policy.yaml",
        "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: RequestResponse}]\n",
    );
    let imported = import(&[kubeadm, policy]);
    assert_description(
        &imported,
        "apiserver: {audit: {enable: true, directory: /var/log/k8s, policy: {omitStages: [], rules: [{level: RequestResponse}]}}}",
    );
    assert_remarks(&imported, &[]);
}
