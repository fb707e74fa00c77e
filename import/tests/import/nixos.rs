use crate::*;

#[test]
fn a_master_and_a_worker_make_a_cluster() {
    let imported = import(&[
        ("master.nix", include_str!("../files/master.nix")),
        ("worker.nix", include_str!("../files/worker.nix")),
    ]);
    assert_description(&imported, "
        clusterCidr: 10.1.0.0/16
        serviceCidr: 10.0.0.0/24
        apiserverAddress: https://192.168.77.10:8443
        apiserver: {securePort: 8443, extraSANs: [api.lab]}
        kubelet: {swap: allow}
        nodes:
        - {name: anvil, address: 192.168.77.10, roles: [control-plane]}
        - {name: bellows, address: 192.168.77.11, roles: [worker], kubelet: {labels: {forge: hot}}}");
    assert_remarks(
        &imported,
        &[
            "master.nix:1: `clusterCidr` is 10.1.0.0/16: the files leave it unset",
            "master.nix:1: `serviceCidr` is 10.0.0.0/24",
            "master.nix:15: `api.lab` became 192.168.77.10",
        ],
    );
    assert_accepted(&imported);
}

#[test]
fn options_are_renamed_converted_or_listed() {
    let imported = one(r#"{ pkgs, ... }: {
        services.kubernetes = {
          package = pkgs.kubernetes;
          pki.genCfsslAPIToken = false;
          apiserver.serviceClusterIpRange = "10.32.0.0/24";
          apiserver.apiAudiences = "api,vault";
          apiserver.tlsCertFile = ./api.pem;
          apiserver.tokenAuthFile = /etc/tokens.csv;
          kubelet.taints.gpu = { value = "a100"; effect = "NoSchedule"; };
          kubelet.extraConfig = { maxPods = 50; cpuManagerPolicy = "static"; logging.format = pkgs.x; };
          addons.dns.clusterDomain = "k8s.test";
          addons.dashboard.enable = true;
        };
        services.flannel.backend = { Type = "host-gw"; };
        services.etcd.extraConf.SNAPSHOT_COUNT = "500";
    }"#);
    assert_description(&imported, "
        serviceCidr: 10.32.0.0/24
        etcd: {extraOpts: {snapshot-count: '500'}}
        apiserver: {apiAudiences: [api, vault], tokenAuthFile: /etc/tokens.csv}
        kubelet: {taints: ['gpu=a100:NoSchedule'], maxPods: 50, extraConfig: {cpuManagerPolicy: static}}
        flannel: {backend: host-gw}
        dns: {domain: k8s.test}");
    assert_remarks(
        &imported,
        &[
            "file:3: `services.kubernetes.package` was left out",
            "file:7: `services.kubernetes.apiserver.tlsCertFile` was left out: it needs the file `./api.pem`",
            "file:10: `services.kubernetes.kubelet.extraConfig.logging` was left out: it needs `pkgs.x`",
            "file:12: `services.kubernetes.addons.dashboard.enable` was left out",
            "file:4: `services.kubernetes.pki.genCfsslAPIToken` was left out: no cfssl",
        ],
    );
}

#[test]
fn former_names_are_read_and_braces_may_be_missing() {
    let imported = one(
        r#"services.kubernetes.etcdServers = [ "etcd.example.net:2379" ];
        services.kubernetes.apiserver = { portalNet = "10.10.10.0/24"; admissionControl = [ "LimitRanger" ]; };
        services.kubernetes.featureGates = [ "InPlacePodVerticalScaling" ];
        services.kubernetes.verbose = true;"#,
    );
    assert_description(
        &imported,
        "
        serviceCidr: 10.10.10.0/24
        featureGates: {InPlacePodVerticalScaling: true}
        etcd: {servers: ['https://etcd.example.net:2379']}
        apiserver: {enableAdmissionPlugins: [LimitRanger]}",
    );
    assert_remarks(
        &imported,
        &["file:4: `services.kubernetes.verbose` was left out: Use each component's `verbosity`"],
    );
}

const LIBRARY: &str = r#"{ config, lib, ... }: with lib; let cfg = config.site.k8s; in {
    options.site.k8s = { enable = mkEnableOption "k8s"; role = mkOption { default = "node"; }; };
    config = mkIf cfg.enable {
      services.kubernetes.roles = [ cfg.role ];
      services.kubernetes.clusterCidr = "10.8.0.0/16";
      services.kubernetes.apiserver.serviceClusterIpRange = "10.9.0.0/16";
    };
}"#;

#[test]
fn hosts_take_the_modules_that_they_import_with_or_without_folders() {
    let host = |name: &str, more: &str| {
        format!(
            r#"{{ imports = [ ../lib/k8s.nix ./disks.nix ]; networking.hostName = "{name}"; site.k8s.enable = true; {more} }}"#
        )
    };
    let (a, b) = (host("a", r#"site.k8s.role = "master";"#), host("b", ""));
    for names in [
        ["lib/k8s.nix", "hosts/a.nix", "hosts/b.nix"],
        ["k8s.nix", "a.nix", "b.nix"],
    ] {
        let imported = import(&[(names[0], LIBRARY), (names[1], &a), (names[2], &b)]);
        assert_description(
            &imported,
            "{clusterCidr: 10.8.0.0/16, serviceCidr: 10.9.0.0/16, nodes: [{name: a, roles: [control-plane]}, {name: b, roles: [worker]}]}",
        );
        assert!(
            imported
                .remarks
                .iter()
                .all(|remark| remark.to_string().contains("`./disks.nix` was left out"))
        );
        assert_eq!(imported.remarks.len(), 2);
    }
}

#[test]
fn a_module_that_nothing_enables_is_listed_and_not_guessed_at() {
    let imported = one(LIBRARY);
    assert_eq!(imported.description, None);
    assert_remarks(
        &imported,
        &[
            "file:4: `services.kubernetes.roles` was left out: its condition is not known, as it needs `config.site.k8s.enable`",
            "file:5:",
            "file:6:",
            "nothing about a cluster",
        ],
    );
}

#[test]
fn a_flake_names_its_hosts() {
    let imported = one(r#"{
        outputs = { nixpkgs, ... }: let
          hosts = { a = { ip = "192.168.1.1"; role = "master"; }; b = { ip = "192.168.1.2"; role = "node"; }; };
          system = name: host: nixpkgs.lib.nixosSystem {
            specialArgs = { inherit host; };
            modules = [ ({ host, ... }: { services.kubernetes = { roles = [ host.role ]; kubelet.nodeIp = host.ip; masterAddress = hosts.a.ip; }; }) ];
          };
        in { nixosConfigurations = builtins.mapAttrs system hosts; };
    }"#);
    let nodes = serde_json::json!([
        {"name": "a", "address": "192.168.1.1", "roles": ["control-plane"]},
        {"name": "b", "address": "192.168.1.2", "roles": ["worker"]},
    ]);
    assert_eq!(description(&imported)["nodes"], nodes);
    assert_eq!(
        description(&imported)["apiserverAddress"],
        "https://192.168.1.1:6443"
    );
    assert_accepted(&imported);
}

#[test]
fn a_range_that_is_set_but_unknown_gets_no_default() {
    let imported = one(
        r#"{ site, ... }: { services.kubernetes = { roles = [ "node" ]; clusterCidr = site.pods; flannel.enable = false; }; }"#,
    );
    assert_description(
        &imported,
        "{serviceCidr: 10.0.0.0/24, podNetwork: external, nodes: [{roles: [worker]}]}",
    );
}

#[test]
fn a_master_on_loopback_gets_no_address() {
    let imported = one(r#"a: b: c: d: { ... }: {
        services.kubernetes = { roles = [ "master" ]; masterAddress = "localhost"; apiserver.advertiseAddress = "127.0.0.1"; };
        services.flannel.backend.type = "host-gw";
    }"#);
    assert_description(
        &imported,
        "{clusterCidr: 10.1.0.0/16, serviceCidr: 10.0.0.0/24, flannel: {backend: host-gw}, nodes: [{roles: [control-plane]}]}",
    );
}

#[test]
fn each_role_module_is_one_node_however_it_is_split() {
    let imported = import(&[
        (
            "api.nix",
            "{ services.kubernetes.apiserver.enable = true; }",
        ),
        ("master.nix", "{ imports = [ ./api.nix ./empty.nix ]; }"),
        ("empty.nix", "{ ... }: { }"),
        ("etcd.nix", "{ services.etcd.enable = true; }"),
        (
            "worker.nix",
            "{ services.kubernetes.kubelet.enable = true; }",
        ),
        (
            "deploy.nix",
            "{ hosts = deploy [ ./master.nix ./etcd.nix ./worker.nix ]; }",
        ),
    ]);
    assert_eq!(
        description(&imported)["nodes"],
        serde_json::json!([{"roles": ["control-plane"]}, {"roles": ["etcd"]}, {"roles": ["worker"]}])
    );
    assert!(
        !imported
            .remarks
            .iter()
            .any(|remark| remark.diagnostic.is_error())
    );
}

#[test]
fn a_module_that_takes_arguments_of_its_own_is_a_node_with_gaps() {
    let imported = one(
        "host: pods: { config, ... }: { services.kubernetes = { roles = host.roles; clusterCidr = pods; }; }",
    );
    assert_description(&imported, "nodes: [{}]");
    assert_remarks(
        &imported,
        &[
            "file:1: `services.kubernetes.roles` was left out: it needs `host.roles`",
            "file:1: `services.kubernetes.clusterCidr` was left out: it needs `pods`",
        ],
    );
}

#[test]
fn a_hosts_own_settings_that_bear_on_the_cluster_are_carried_or_listed() {
    let imported = one(r#"{
        services.kubernetes.kubelet.verbosity = 2;
        networking.proxy = { default = "http://p.corp:3128"; noProxy = "a.corp,b.corp"; };
        networking.firewall = { enable = true; allowedTCPPorts = [ 80 ]; trustedInterfaces = [ "wg0" ]; };
        services.openssh.ports = [ 2222 ];
        virtualisation.containerd.settings.plugins."io.containerd.grpc.v1.cri" = {
          registry.mirrors."docker.io".endpoint = [ "https://mirror.corp" ];
          containerd.snapshotter = "zfs";
        };
        environment.etc."containerd/certs.d/quay.io/hosts.toml".text = "";
        systemd.services.kubelet.serviceConfig.Nice = 5;
    }"#);
    assert_description(
        &imported,
        "
        ssh: {port: 2222}
        kubelet: {verbosity: 2}
        containerd: {registryMirrors: {docker.io: ['https://mirror.corp']}}
        httpProxy: {http: 'http://p.corp:3128', noProxy: [a.corp, b.corp]}
        firewall: {sshPorts: [2222], extraTcpPorts: [80]}",
    );
    assert_remarks(
        &imported,
        &[
            "file:4: `networking.firewall.trustedInterfaces`",
            "file:8: `virtualisation.containerd.settings.plugins.io.containerd.grpc.v1.cri.containerd.snapshotter`",
            "file:10: `environment.etc.",
            "file:11: `systemd.services.kubelet`",
            "file:4: `networking.firewall.enable`",
        ],
    );
}
